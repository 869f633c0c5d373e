//! Each fast path against a plain twin, on random studies.

mod fits;
mod plain;
mod pvalues;
mod resampling;

use combiseq_compute::simd;
use combiseq_study::{Counts, Study, Table};
use ndarray::Array2;
use proptest::test_runner::{Config, RngSeed};
use rand::{Rng, SeedableRng};
use rand_distr::{Poisson, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{Options, Weighting};

fn seeded(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    }
}

const TAXA: usize = 9;

/// The data behind a [`Study`].
struct Example {
    /// Each table's counts, samples and taxa.
    tables: Vec<(Array2<f64>, Vec<usize>, Vec<usize>)>,
    traits: Array2<f64>,
    confounders: Array2<f64>,
    clusters: Option<Vec<usize>>,
    within: bool,
    strata: Option<Vec<usize>>,
}

impl Example {
    /// Overdispersed taxa, from common to rare. A second table lacks some samples and taxa. The
    /// trait is binary, continuous or of three levels, and a confounder binary or continuous.
    fn random(seed: u64, n: usize, tables: usize) -> Self {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let normal = |rng: &mut Xoshiro256PlusPlus| rng.sample::<f64, _>(StandardNormal);
        let traits = match rng.random_range(0..3) {
            0 => Array2::from_shape_fn((n, 1), |(i, _)| (i % 2) as f64),
            1 => Array2::from_shape_fn((n, 1), |_| normal(rng)),
            _ => Array2::from_shape_fn((n, 2), |(i, level)| f64::from(i % 3 == level)),
        };
        let is_binary: Vec<bool> = (0..rng.random_range(0..3)).map(|_| rng.random()).collect();
        let confounders = Array2::from_shape_fn((n, is_binary.len()), |(_, k)| {
            if is_binary[k] {
                f64::from(rng.random::<bool>())
            } else {
                normal(rng)
            }
        });
        let table = |t: usize| {
            let samples: Vec<usize> = (0..n).filter(|i| t == 0 || i % 5 != 4).collect();
            let taxa: Vec<usize> = (0..TAXA).filter(|j| t == 0 || j % 4 != 3).collect();
            let counts = Array2::from_shape_fn((samples.len(), taxa.len()), |(i, j)| {
                let mean = (6.0 - taxa[j] as f64 + 1.2 * normal(rng)).exp();
                rng.sample(Poisson::new(mean).unwrap()) + f64::from(i == j)
            });
            (counts, samples, taxa)
        };
        let tables: Vec<_> = (0..tables).map(table).collect();
        let rows: Vec<usize> = tables.iter().flat_map(|table| table.1.clone()).collect();
        Self {
            tables,
            traits,
            confounders: confounders.select(ndarray::Axis(0), &rows),
            clusters: None,
            within: false,
            strata: None,
        }
    }

    fn study(&self) -> Study<'_> {
        let tables = self.tables.iter().map(|(counts, samples, taxa)| {
            Table::new(
                Counts::Dense(counts.view()),
                samples.clone(),
                taxa.clone(),
                false,
            )
        });
        Study {
            tables: tables.collect(),
            traits: self.traits.view(),
            confounders: self.confounders.view(),
            clusters: self.clusters.clone(),
            within: self.within,
            strata: self.strata.clone(),
        }
    }
}

fn options(weightings: &[Weighting]) -> Options {
    Options {
        taxa: (0..TAXA).collect(),
        reference: 0,
        weightings: weightings.to_vec(),
        penalise_below: 0.4,
        jackknife: None,
        stopping: None,
        leeway: 0.0,
        set_aside: Vec::new(),
        factors: Vec::new(),
        mend_locom2: false,
        seed: 1,
        room: Options::ROOM,
        level: simd::level(),
    }
}
