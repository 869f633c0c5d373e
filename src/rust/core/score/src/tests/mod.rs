mod scores;
mod tails;

use combiseq_compute::{Monitor, Vectors, simd};
use combiseq_study::{Counts, Study, Table};
use ndarray::Array2;
use rand::{Rng, SeedableRng};
use rand_distr::{Poisson, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{Against, Analysis, Constants, Context, Options, Scoring, Stopping, analyse, link};

/// Overdispersed counts, from common taxa to ones with a few carriers.
struct Data {
    counts: Array2<f64>,
    traits: Array2<f64>,
    confounders: Array2<f64>,
    clusters: Option<Vec<usize>>,
    strata: Option<Vec<usize>>,
}

impl Data {
    /// `change` gives the log fold change of a sample and taxon.
    fn new(
        seed: u64,
        traits: Array2<f64>,
        taxa: usize,
        change: impl Fn(usize, usize) -> f64,
    ) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let count = |(i, j): (usize, usize)| {
            let noise: f64 = rng.sample(StandardNormal);
            let mean = (5.0 - 8.5 * j as f64 / taxa as f64 + change(i, j) + 0.9 * noise).exp();
            rng.sample(Poisson::new(mean).unwrap())
        };
        Self {
            counts: Array2::from_shape_fn((traits.nrows(), taxa), count),
            confounders: Array2::zeros((traits.nrows(), 0)),
            clusters: None,
            strata: None,
            traits,
        }
    }

    /// A third are cases, with half the depth, in which taxon 0 changes by `effect`.
    fn with_effect(seed: u64, n: usize, taxa: usize, effect: f64) -> Self {
        let is_case = |i: usize| f64::from(i.is_multiple_of(3));
        let change = |i: usize, j: usize| is_case(i) * (if j == 0 { effect } else { 0.0 } - 0.7);
        Self::new(seed, column(n, is_case), taxa, change)
    }

    fn study(&self) -> Study<'_> {
        let (n, taxa) = self.counts.dim();
        let counts = Counts::Dense(self.counts.view());
        Study {
            tables: vec![Table::new(
                counts,
                (0..n).collect(),
                (0..taxa).collect(),
                false,
            )],
            traits: self.traits.view(),
            confounders: self.confounders.view(),
            within: self.clusters.is_some(),
            clusters: self.clusters.clone(),
            strata: self.strata.clone(),
        }
    }

    fn scoring(&self, against: Against) -> Scoring {
        Scoring {
            taxa: (0..self.counts.ncols()).collect(),
            variables: (0..self.confounders.ncols()).collect(),
            main_effect: Vec::new(),
            against,
        }
    }

    fn analysis(&self, context: Context) -> Analysis {
        let options = Options {
            scoring: self.scoring(Against::Auto),
            is_product: false,
            global: Some(Stopping {
                hits: 50,
                at_most: 256,
                seed: 1,
            }),
            weighs: true,
            confidence: Some(0.95),
        };
        analyse(&self.study(), &options, context).unwrap()
    }
}

fn column(n: usize, value: impl Fn(usize) -> f64) -> Array2<f64> {
    Array2::from_shape_fn((n, 1), |(i, _)| value(i))
}

fn in_context<T>(body: impl FnOnce(Context) -> T) -> T {
    body(Context {
        vectors: Vectors(simd::level()),
        constants: &Constants::default(),
        monitor: &Monitor::default(),
    })
}

#[test]
fn an_effect_is_found_and_measured_although_depth_goes_with_the_trait() {
    let (mut covered, mut false_ones, mut tested, mut sum) = (0, 0, 0, 0.0);
    for seed in 0..40 {
        let analysis =
            in_context(|context| Data::with_effect(seed, 150, 30, 1.2).analysis(context));
        let effect = analysis.effects[0].log_fold;
        assert!(analysis.p[0] < 1e-3 && effect.low > 0.0);
        sum += effect.estimate;
        covered += usize::from(effect.low < 1.2 && 1.2 < effect.high);
        false_ones += analysis.p[1..].iter().filter(|&&p| p < 0.05).count();
        tested += analysis.p.len() - 1;
    }
    assert!((sum / 40.0 - 1.2).abs() < 0.1, "{sum}");
    assert!(covered >= 34);
    assert!((0.02..0.07).contains(&(false_ones as f64 / tested as f64)));
}

#[test]
fn no_result_depends_on_the_threads_and_hardly_any_on_the_simd_level() {
    let data = Data::with_effect(5, 70, 300, 0.0);
    let on = |threads| {
        let analysis =
            combiseq_compute::job::run(threads, |_| in_context(|x| data.analysis(x)), |_| ());
        format!("{:?}", analysis.unwrap())
    };
    assert_eq!(on(1), on(3));
    let best = in_context(|context| data.analysis(context));
    for (name, level) in simd::levels() {
        let vectors = Vectors(level);
        let own = in_context(|context| data.analysis(Context { vectors, ..context }));
        let ratios = own.p.iter().zip(&best.p).map(|(a, b)| (a / b).ln().abs());
        assert!(ratios.fold(0.0, f64::max) < 0.02, "{name}");
    }
}

#[test]
fn a_link_is_the_test_of_its_feature_as_a_term() {
    let data = Data::with_effect(9, 120, 40, 1.0);
    let links = in_context(|context| link(&data.study(), &data.scoring(Against::Auto), context));
    let analysis = in_context(|context| data.analysis(context));
    let (links, mut same) = (links.unwrap().links, 0);
    for (&taxon, p) in analysis.taxa.iter().zip(&analysis.p) {
        // A link has only the score with the larger z-value tested.
        assert!(links[taxon].p > 0.99 * p);
        same += usize::from(links[taxon].p < 1.01 * p);
    }
    assert!(same + 3 >= analysis.taxa.len() && links[0].correlation > 0.3);
}
