//! Count tables of partly the same samples, by the model of the Com-2seq paper.
//!
//! In table k, taxon j of sample i has an expected share in proportion to
//!
//! ```text
//! baseline(i, j) exp(bias(k, j) + effect(j) trait(i) + effect'(j) confounder(i) + batch(i, j)).
//! ```

use combiseq_compute::{Interrupted, Monitor};
use ndarray::{Array2, ArrayView2, Axis, ShapeBuilder};
use rand::Rng;
use rand::seq::SliceRandom;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::random::{Seed, dirichlet, dirichlet_multinomial};

const MISSING_BIAS: f64 = -5.0;
const DOMINANT_BIAS: f64 = 1.0;
const LEAST_DEPTH: f64 = 2000.0;

/// Taxa that respond to a variable: one of `candidates`, at random, for each of `effects`.
pub struct Responders {
    pub candidates: Vec<usize>,
    /// Log fold changes. With as many as candidates, they go to the candidates in order.
    pub effects: Vec<f64>,
}

pub struct Community<'a> {
    /// Rows of shares. Each subject varies around one of them.
    pub profiles: ArrayView2<'a, f64>,
    /// Overdispersion between subjects.
    pub between: f64,
    /// Overdispersion between the samples of a subject.
    pub within: f64,
    pub causal: Responders,
    pub confounded: Responders,
}

/// Distortions of the true shares, on the log scale.
pub struct Bias {
    pub table_sd: f64,
    pub batch_sd: f64,
    /// The share of the causal taxa that each table all but misses.
    pub missing_causal: f64,
    /// The same share of the other taxa.
    pub missing_other: f64,
}

pub struct Sample {
    pub trait_value: f64,
    /// `None` draws it uniformly, within 1 of the trait.
    pub confounder: Option<f64>,
    pub subject: usize,
    pub batch: usize,
}

pub struct Table {
    /// Each sample's mean depth, which is 0 where the table lacks the sample.
    pub depths: Vec<f64>,
    pub overdispersion: f64,
}

pub struct Design<'a> {
    pub community: Community<'a>,
    pub bias: Bias,
    pub samples: Vec<Sample>,
    pub tables: Vec<Table>,
}

pub struct Truth {
    pub effects: Vec<f64>,
    pub confounder_effects: Vec<f64>,
    /// Tables by taxa.
    pub bias: Array2<f64>,
}

pub struct Study {
    /// Each table's own samples, in order, by taxa.
    pub tables: Vec<Array2<f64>>,
    pub confounder: Vec<f64>,
    pub truth: Truth,
}

/// Each part has its own seeds, so that changing one leaves the draws of the others as they were.
enum Part {
    Causal,
    Confounded,
    Bias,
    Batches,
    Profiles,
    Confounder,
    Subjects,
    Samples,
}

impl Part {
    fn of(self, seed: Seed) -> Seed {
        seed.child(self as usize)
    }
}

impl Responders {
    /// The chosen taxa, and the effect of every taxon.
    fn draw(&self, taxa: usize, seed: Seed) -> (Vec<usize>, Vec<f64>) {
        let mut chosen = self.candidates.clone();
        if chosen.len() > self.effects.len() {
            chosen.shuffle(&mut seed.stream());
            chosen.truncate(self.effects.len());
        }
        let mut effects = vec![0.0; taxa];
        for (&taxon, &effect) in chosen.iter().zip(&self.effects) {
            effects[taxon] = effect;
        }
        (chosen, effects)
    }
}

fn normals(shape: (usize, usize), sd: f64, rng: &mut impl Rng) -> Array2<f64> {
    Array2::from_shape_simple_fn(shape, || sd * rng.sample::<f64, _>(StandardNormal))
}

/// Normal, with a third of the mean as its standard deviation, and truncated on the left.
fn draw_depth(mean: f64, rng: &mut impl Rng) -> u64 {
    let least = LEAST_DEPTH.min(mean / 5.0);
    loop {
        let depth = mean * (1.0 + rng.sample::<f64, _>(StandardNormal) / 3.0);
        if depth >= least {
            return depth.ceil() as u64;
        }
    }
}

impl Design<'_> {
    pub fn simulate(&self, seed: Seed, monitor: &Monitor) -> Result<Study, Interrupted> {
        let truth = self.draw_truth(seed);
        let efficiency = truth.bias.mapv(f64::exp);
        let batches = self.samples.iter().map(|sample| sample.batch + 1).max();
        let batch_effects = normals(
            (batches.unwrap_or(0), self.taxa()),
            self.bias.batch_sd,
            &mut Part::Batches.of(seed).stream(),
        );
        let mut profiles: Vec<usize> = (0..self.community.profiles.nrows()).collect();
        profiles.shuffle(&mut Part::Profiles.of(seed).stream());
        let confounder = self.draw_confounder(seed);

        let draw_sample = |(i, sample): (usize, &Sample)| {
            monitor.check()?;
            let mut rng = Part::Samples.of(seed).child(i).stream();
            let profile = profiles[sample.subject % profiles.len()];
            let mut shares = self.draw_baseline(profile, sample.subject, seed);
            dirichlet(&mut rng, &mut shares, self.community.within);
            tilt(&mut shares, |j| {
                truth.effects[j] * sample.trait_value
                    + truth.confounder_effects[j] * confounder[i]
                    + batch_effects[[sample.batch, j]]
            });
            Ok(self.sequence(i, &shares, &efficiency, &mut rng))
        };
        let samples = self.samples.par_iter().enumerate();
        let counts: Vec<_> = samples.map(draw_sample).collect::<Result<_, _>>()?;

        let gather = |k: usize| {
            let rows: Vec<&Vec<f64>> = counts.iter().flat_map(|sample| &sample[k]).collect();
            Array2::from_shape_fn((rows.len(), self.taxa()).f(), |(i, j)| rows[i][j])
        };
        Ok(Study {
            tables: (0..self.tables.len()).map(gather).collect(),
            confounder,
            truth,
        })
    }

    fn taxa(&self) -> usize {
        self.community.profiles.ncols()
    }

    fn draw_truth(&self, seed: Seed) -> Truth {
        let Community {
            causal, confounded, ..
        } = &self.community;
        let (chosen, effects) = causal.draw(self.taxa(), Part::Causal.of(seed));
        Truth {
            effects,
            confounder_effects: confounded.draw(self.taxa(), Part::Confounded.of(seed)).1,
            bias: self.draw_bias(&chosen, &mut Part::Bias.of(seed).stream()),
        }
    }

    fn draw_bias(&self, causal: &[usize], rng: &mut impl Rng) -> Array2<f64> {
        let totals = self.community.profiles.sum_axis(Axis(0));
        let dominant = (0..self.taxa())
            .min_by(|&a, &b| totals[b].total_cmp(&totals[a]))
            .expect("there are taxa");
        let mut is_causal = vec![false; self.taxa()];
        causal.iter().for_each(|&j| is_causal[j] = true);
        let (mut hits, mut others): (Vec<_>, Vec<_>) = (0..self.taxa())
            .filter(|&j| j != dominant)
            .partition(|&j| is_causal[j]);
        let count = |share: f64, taxa: usize| (share * taxa as f64).round() as usize;
        let missed_hits = count(self.bias.missing_causal, causal.len());
        let missed_others = count(self.bias.missing_other, self.taxa() - causal.len());

        // Tables miss different causal taxa, for as long as there are enough.
        hits.shuffle(rng);
        let mut hits = hits.iter().cycle();
        let mut bias = normals((self.tables.len(), self.taxa()), self.bias.table_sd, rng);
        for mut table in bias.rows_mut() {
            let (missed, _) = others.partial_shuffle(rng, missed_others);
            for &j in missed.iter() {
                table[j] = MISSING_BIAS;
            }
            for &j in hits.by_ref().take(missed_hits) {
                table[j] = MISSING_BIAS;
            }
            table[dominant] = DOMINANT_BIAS;
        }
        bias
    }

    fn draw_confounder(&self, seed: Seed) -> Vec<f64> {
        let mut rng = Part::Confounder.of(seed).stream();
        let value = |sample: &Sample| {
            let near_trait = || sample.trait_value + rng.random_range(-1.0..1.0);
            sample.confounder.unwrap_or_else(near_trait)
        };
        self.samples.iter().map(value).collect()
    }

    /// Every sample of a subject repeats this draw, from the subject's own seed.
    fn draw_baseline(&self, profile: usize, subject: usize, seed: Seed) -> Vec<f64> {
        let mut shares = self.community.profiles.row(profile).to_vec();
        let mut rng = Part::Subjects.of(seed).child(subject).stream();
        dirichlet(&mut rng, &mut shares, self.community.between);
        shares
    }

    /// One sample's counts, for each table that has it.
    fn sequence(
        &self,
        sample: usize,
        shares: &[f64],
        efficiency: &Array2<f64>,
        rng: &mut impl Rng,
    ) -> Vec<Option<Vec<f64>>> {
        let tables = self.tables.iter().zip(efficiency.rows());
        let counts = tables.map(|(table, efficiency)| {
            (table.depths[sample] > 0.0).then(|| {
                let mut cells: Vec<f64> =
                    shares.iter().zip(efficiency).map(|(p, e)| p * e).collect();
                let reads = draw_depth(table.depths[sample], rng);
                dirichlet_multinomial(rng, &mut cells, table.overdispersion, reads);
                cells
            })
        });
        counts.collect()
    }
}

/// Multiplies each share by `exp(log_factor)`, over a constant that keeps them all in range.
fn tilt(shares: &mut [f64], log_factor: impl Fn(usize) -> f64) {
    let present = (0..shares.len()).filter(|&j| shares[j] > 0.0);
    let largest = present.map(&log_factor).fold(f64::MIN, f64::max);
    for (j, share) in shares.iter_mut().enumerate() {
        if *share > 0.0 {
            *share *= (log_factor(j) - largest).exp();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tilting_keeps_ratios_under_factors_that_would_overflow() {
        let mut shares = [0.5, 0.25, 0.0, 0.25];
        tilt(&mut shares, |j| [1000.0, 1001.0, 9000.0, 0.0][j]);
        assert!((shares[1] / shares[0] - 0.5 * 1f64.exp()).abs() < 1e-12);
        assert_eq!(shares[2..], [0.0, 0.0]);
    }

    #[test]
    fn depths_are_truncated_at_2000_or_at_a_fifth_of_a_shallow_mean() {
        let mut rng = Seed(1).stream();
        for (mean, least) in [(500.0, 100), (10_000.0, 2000), (12_000.0, 2000)] {
            let depths = (0..100_000).map(|_| draw_depth(mean, &mut rng));
            assert!((least..least + 20).contains(&depths.min().unwrap()));
        }
    }
}
