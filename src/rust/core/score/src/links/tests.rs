//! The links against plain twins: dense least squares in double precision, and real shuffles.

use combiseq_compute::{Monitor, simd};
use combiseq_study::{Counts, Study, Table};
use nalgebra::{DMatrix, DVector};
use ndarray::Array2;
use rand::prelude::*;
use rand_distr::{Poisson, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;
use statrs::distribution::{ContinuousCDF, Normal};

use super::*;
use crate::scores::SCORES;
use crate::shift::{Shift, Vote};
use crate::tail::{Atoms, either, normal_tail};

const SAMPLES: usize = 60;
const TAXA: usize = 24;

struct Data {
    counts: Array2<f64>,
    features: Array2<f64>,
    confounders: Array2<f64>,
}

impl Data {
    /// Taxa run from rare to common. The features are skewed, mostly zero, binary, and partly missing.
    fn new(seed: u64, confounders: usize) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut normal = |columns| {
            Array2::from_shape_simple_fn((SAMPLES, columns), || {
                rng.sample::<f64, _>(StandardNormal)
            })
        };
        let (logs, raw, confounders) = (normal(TAXA), normal(4), normal(confounders));
        let features = Array2::from_shape_fn(raw.dim(), |(i, k)| match (k, raw[(i, k)]) {
            (0, x) => (2.0 * x).exp(),
            (1, x) => (x - 0.7).max(0.0),
            (2, x) => f64::from(x > 0.0),
            (_, x) if i % 5 > 0 => x,
            _ => f64::NAN,
        });
        let counts = Array2::from_shape_fn(logs.dim(), |(i, j)| {
            let mean = (logs[(i, j)] + j as f64 / 3.0 - 2.0).exp();
            rng.sample(Poisson::new(mean).unwrap())
        });
        Self {
            counts,
            features,
            confounders,
        }
    }

    fn study(&self, clusters: Option<Vec<usize>>) -> Study<'_> {
        let (samples, taxa) = ((0..SAMPLES).collect(), (0..TAXA).collect());
        Study {
            tables: vec![Table::new(
                Counts::Dense(self.counts.view()),
                samples,
                taxa,
                false,
            )],
            traits: self.features.view(),
            confounders: self.confounders.view(),
            within: false,
            strata: None,
            clusters,
        }
    }
}

fn shared_scores(study: &Study, covariates: &Covariates) -> (TaxonScores, Vec<f64>) {
    let (taxa, monitor) = (Vec::from_iter(0..TAXA), Monitor::default());
    let scorer = Scorer::new(study, covariates, &taxa, Vectors(simd::level()), &monitor);
    scorer.shared().unwrap()
}

fn plain_normal_scores(values: &[f64]) -> DVector<f64> {
    let score = |x: &f64| {
        let below = values.iter().filter(|y| *y < x).count() as f64;
        let tied = values.iter().filter(|y| *y == x).count() as f64;
        Normal::standard().inverse_cdf((below + (tied + 1.0) / 2.0) / (values.len() + 1) as f64)
    };
    DVector::from_iterator(values.len(), values.iter().map(score))
}

/// For each taxon and score: the correlation, the z-value, and the scores' agreement.
fn plain_links(study: &Study, feature: usize, comparison: Comparison) -> Vec<[[f64; 3]; SCORES]> {
    let covariates = Covariates::new(study, &log_depths(study));
    let (shared, reliability) = shared_scores(study, &covariates);
    let cluster = |i: usize| study.clusters.as_ref().map_or(0, |of| of[i]);
    let clusters = cluster(SAMPLES - 1) + 1;

    // The samples' weights in each row, the rows' blocks, the model, and what it leaves.
    let layout = |known: &[usize]| {
        let of_cluster = DMatrix::from_fn(known.len(), clusters, |i, c| {
            f64::from(cluster(known[i]) == c)
        });
        let (means, blocks) = match comparison {
            Comparison::Between => {
                let size = |c: usize| of_cluster.column(c).sum();
                let means =
                    DMatrix::from_fn(clusters, known.len(), |c, i| of_cluster[(i, c)] / size(c));
                (means, DMatrix::repeat(clusters, 1, 1.0))
            }
            _ => (DMatrix::identity(known.len(), known.len()), of_cluster),
        };
        let rows = means.nrows();
        let mut columns: Vec<DVector<f64>> = blocks.column_iter().map(Into::into).collect();
        for x in covariates.columns(rows - blocks.ncols()) {
            columns.push(&means * DVector::from_fn(known.len(), |i, _| x[known[i]]));
        }
        columns.push(DVector::from_fn(rows, |row, _| means.row(row).max()));
        let model = DMatrix::from_columns(&columns);
        let left =
            DMatrix::identity(rows, rows) - &model * model.clone().pseudo_inverse(1e-7).unwrap();
        let of =
            |x: &[f32]| DVector::from_fn(known.len(), |i, _| f64::from(x[shared.place[known[i]]]));
        let scores: Vec<_> = shared.each().map(|x| &left * (&means * of(x))).collect();
        (means, blocks, left, scores)
    };
    let values = study.traits.column(feature);
    let known: Vec<usize> = (0..SAMPLES).filter(|&i| !values[i].is_nan()).collect();
    let (means, blocks, left, scores) = layout(&known);
    let (_, _, whole_left, whole) = layout(&Vec::from_iter(0..SAMPLES));

    let values: Vec<f64> = known.iter().map(|&i| values[i]).collect();
    let r = (&left * means * plain_normal_scores(&values)).normalize();
    let (rows, squares) = (r.len() as f64, r.component_mul(&r));
    let lost = (rows - blocks.ncols() as f64) / left.trace();
    let together = &blocks * blocks.transpose();
    let (fitted, sums) = (&squares - &left * &squares, &together * &squares);
    let v = DVector::from_fn(r.len(), |i, _| {
        let size = together.row(i).sum();
        fitted[i].max(0.05 * sums[i] / size) * lost * size / (size - 1.0)
    });
    let covariance = |a: &DVector<f64>, b: &DVector<f64>| v.component_mul(a).dot(b);
    let vote = |(i, s): (usize, &DVector<f64>)| {
        let seen = (covariance(s, s) * whole_left.trace() / whole[i].norm_squared()).min(1.0);
        Vote {
            statistic: DVector::repeat(1, r.dot(s)),
            variance: covariance(s, s),
            skewness: s.normalize().map(|x| x.powi(3)).sum() * rows.sqrt(),
            slope: shared.slopes[i].plain * seen,
            steeper: shared.slopes[i].steeper * seen,
            weight: reliability[i / SCORES],
        }
    };
    let votes: Vec<_> = scores.iter().enumerate().map(vote).collect();
    let mut typical: Option<(DVector<f64>, f64)> = None;
    let contrasts = [0, 1].map(|k| {
        let own: Vec<_> = votes.iter().skip(k).step_by(SCORES).collect();
        let skew = DVector::repeat(1, r.dot(&squares));
        let mut shift = Shift::new(&own, &skew, &DVector::zeros(1), 0.0);
        let common: DVector<f64> = (0..TAXA)
            .map(|j| &scores[j * SCORES + k] * shift.parts[j])
            .sum();
        let (first, centre) = typical.get_or_insert((common.clone(), shift.common[0]));
        let apart = &common - &*first;
        let apart = &apart - &r * r.dot(&apart);
        let limit = 3.0 * covariance(&apart, &apart).sqrt();
        shift.common[0] = shift.common[0].clamp(*centre - limit, *centre + limit);
        let contrast = |(j, vote): (usize, &&Vote)| {
            let (offset, doubt) = shift.expected(vote);
            let statistic = vote.statistic[0] - vote.slope * shift.common[0] - offset[0];
            (
                &scores[j * SCORES + k] - &common * vote.slope,
                statistic,
                doubt,
            )
        };
        own.iter().enumerate().map(contrast).collect::<Vec<_>>()
    });
    let link = |j: usize| {
        let (a, b) = (&contrasts[0][j].0, &contrasts[1][j].0);
        let agreement = covariance(a, b) / (covariance(a, a) * covariance(b, b)).sqrt();
        [0, 1].map(|k| {
            let (t, statistic, doubt) = &contrasts[k][j];
            let mut variance = covariance(t, t);
            if comparison == Comparison::Within {
                variance = variance.max(blocks.tr_mul(&r.component_mul(t)).norm_squared() * lost);
            }
            [
                statistic / t.norm(),
                statistic / (variance + doubt).sqrt(),
                agreement,
            ]
        })
    };
    (0..TAXA).map(link).collect()
}

#[test]
fn links_are_those_of_dense_least_squares() {
    let mut compared = [0; 2];
    for (seed, (_, level)) in simd::levels().into_iter().cycle().take(4).enumerate() {
        let data = Data::new(seed as u64, seed % 2);
        let study = data.study((seed > 1).then(|| (0..SAMPLES).map(|i| i / 3).collect()));
        let options = Options {
            taxa: (0..TAXA).collect(),
            level,
        };
        let links = link(&study, &options, &Monitor::default()).unwrap();
        let parts = links.comparisons.len();
        for (i, column) in links.columns.iter().enumerate().filter(|x| !x.1.rescored) {
            let plain = plain_links(&study, i / parts, links.comparisons[i % parts]);
            for (link, plain) in column.links.iter().zip(plain) {
                let [correlation, z, agreement] = plain[usize::from(link.by_prevalence)];
                assert!(
                    (link.correlation - correlation).abs() < 1e-3,
                    "{link:?} {plain:?}"
                );
                compared[0] += 1;
                if z.abs() < 1.7 {
                    let p = either([2.0 * normal_tail(z.abs()); 2], agreement.max(0.0));
                    assert!((link.p / p - 1.0).abs() < 5e-3, "{link:?} {p}");
                    compared[1] += 1;
                }
            }
        }
    }
    assert!(compared[0] > 450 && compared[1] > 400, "{compared:?}");
}

#[test]
fn small_p_values_are_those_of_shuffles() {
    const SHUFFLES: usize = 100_000;
    const BEYOND: usize = 50;
    let (data, vectors) = (Data::new(7, 0), Vectors(simd::level()));
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let study = data.study(None);
    let covariates = Covariates::new(&study, &log_depths(&study));
    let part = Part::new(&study, &covariates, Comparison::Samples, |_| true);
    let scores = part.scores(&shared_scores(&study, &covariates).0, vectors);
    for (k, taxon) in [
        (0, 0),
        (0, TAXA - 1),
        (1, 0),
        (1, TAXA - 1),
        (2, 0),
        (2, TAXA - 1),
    ] {
        let feature = Feature::new(&part, study.traits.column(k), vectors).unwrap();
        let mut dealt = crate::vectors::to_single(&feature.by_sample());
        let mut shuffle = |_| {
            dealt[..SAMPLES].shuffle(&mut rng);
            let lost = part
                .projection
                .covariates
                .iter()
                .map(|x| vectors.sum([x, &dealt]).powi(2));
            let length = (1.0 - lost.sum::<f64>()).sqrt();
            vectors.sum([scores.get(taxon * SCORES), &dealt]) / length
        };
        let mut statistics: Vec<f64> = (0..SHUFFLES).map(&mut shuffle).collect();
        statistics.sort_unstable_by(f64::total_cmp);
        for statistic in [statistics[BEYOND], statistics[SHUFFLES - BEYOND]] {
            let p = feature.shuffled_p(scores.get(taxon * SCORES), statistic);
            let ratio = p / 2.0 / (BEYOND as f64 / SHUFFLES as f64);
            assert!(ratio > 0.5, "{k} {taxon} {statistic} {ratio}");
            // A rare taxon's tail with a tied feature ends abruptly, and the p-value is larger.
            let is_smooth = k == 0 || taxon > 0;
            assert!(ratio < 2.5 || !is_smooth, "{k} {taxon} {statistic} {ratio}");
        }
    }
}

#[test]
fn tabulated_cumulants_are_the_direct_ones() {
    let skewed = (0..100).map(|i| if i < 4 { 4.9 } else { -0.2 });
    let atoms = Atoms::new(skewed, 16);
    let draws = draws::Draws::new(atoms.clone());
    for t in (-500..500).map(|i| f64::from(i) * 0.0123) {
        let pairs = draws.cumulants(t).into_iter().zip(atoms.cumulants(t));
        for ((tabulated, direct), error) in pairs.zip([1e-5, 1e-3, 3e-2]) {
            assert!(
                (tabulated - direct).abs() < error,
                "{t} {tabulated} {direct}"
            );
        }
    }
}
