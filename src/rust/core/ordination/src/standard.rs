//! A view's standard values, which are free of units, depth and heavy tails.
//!
//! A count becomes a bounded score. Then, for any view, each feature loses its mean and its
//! confounders and is divided by its standard deviation, and each sample loses its mean.

use combiseq_compute::{Interrupted, Monitor, math};
use fearless_simd::prelude::*;
use ndarray::{Array1, Array2, ArrayView2, Zip};

use crate::baseline::{Baseline, Noise, least_squares, subtract_confounders};
use crate::cells::Cells;
use crate::linear::typical_positive;
use crate::sums::{column_sums, one, row_sums};

/// A taxon's level is at least this many reads, at this quantile of the depths.
const LEAST_READS: f64 = 2.0;
const SHALLOW: f64 = 0.1;
/// What a count is set against, in a sample too shallow to show the level.
const LEAST_RIVAL: f64 = 0.25;
/// No sample has more say than one whose mean square is this many times the typical one.
const LOUDEST: f64 = 2.0;
/// A feature is constant if its standard deviation is under this share of its root mean square.
const CONSTANT: f64 = 1e-9;

/// Takes any samples of a view to their standard values.
#[derive(Clone, Debug)]
pub struct Scaling {
    /// For counts, the share at which each taxon scores a half.
    pub levels: Option<Array1<f64>>,
    pub centres: Array1<f64>,
    /// The confounders' effects.
    pub coefficients: Option<Array2<f64>>,
    /// One over each feature's standard deviation, or 0 if it is constant.
    pub factors: Array1<f64>,
    /// The median sample's mean square.
    pub typical: f64,
}

pub(crate) struct Standard {
    pub values: Cells,
    /// Each sample's say in the loadings.
    pub weights: Array1<f64>,
    /// The degrees of freedom that each feature has spent.
    pub spent: usize,
}

impl Scaling {
    pub(crate) fn fit(
        mut values: Cells,
        baseline: &Baseline,
        design: Option<ArrayView2<f64>>,
        monitor: &Monitor,
    ) -> Result<(Self, Standard), Interrupted> {
        let is_counts = matches!(baseline.noise, Noise::Trend(_));
        let levels = is_counts.then(|| levels(&values, &baseline.samples));
        if let Some(levels) = &levels {
            bound(&mut values, baseline, levels);
        }
        let [totals, sizes, observed] =
            column_sums!(values, [], [], |x, [], []| [x, x * x, one(x)]);
        let centres = totals / observed.mapv(|count| count.max(1.0));
        values.update((&baseline.samples, &centres), |x, _, centre| x - centre);
        let mut coefficients = None;
        if let Some(design) = design {
            let effects = coefficients.insert(least_squares(&values, design, monitor)?);
            subtract_confounders(&mut values, design, effects);
        }
        let [squares] = column_sums!(values, [], [], |x, [], []| [x * x]);
        let features = Zip::from(&squares).and(&observed).and(&sizes);
        let factors =
            features.map_collect(
                |square, count, size| match *square > CONSTANT.powi(2) * size {
                    true => (count / square).sqrt(),
                    false => 0.0,
                },
            );
        let mean_squares = scale(&mut values, &factors);
        let scaling = Self {
            levels,
            centres,
            coefficients,
            factors,
            typical: typical_positive(mean_squares.clone()),
        };
        let standard = scaling.weigh(values, mean_squares, design);
        Ok((scaling, standard))
    }

    /// The `baseline` has the depths of these samples.
    pub(crate) fn apply(
        &self,
        mut values: Cells,
        baseline: &Baseline,
        design: Option<ArrayView2<f64>>,
    ) -> Standard {
        if let Some(levels) = &self.levels {
            bound(&mut values, baseline, levels);
        }
        values.update((&baseline.samples, &self.centres), |x, _, centre| {
            x - centre
        });
        if let (Some(design), Some(effects)) = (design, &self.coefficients) {
            subtract_confounders(&mut values, design, effects);
        }
        let mean_squares = scale(&mut values, &self.factors);
        self.weigh(values, mean_squares, design)
    }

    fn weigh(
        &self,
        values: Cells,
        mean_squares: Array1<f64>,
        design: Option<ArrayView2<f64>>,
    ) -> Standard {
        let most = LOUDEST * self.typical;
        Standard {
            values,
            weights: mean_squares.mapv_into(|own| most / own.max(most)),
            spent: design.map_or(1, |design| design.ncols()),
        }
    }
}

/// The geometric mean of each taxon's positive shares, if most samples are deep enough to show it.
fn levels(counts: &Cells, depths: &Array1<f64>) -> Array1<f64> {
    let [logs, carriers] = column_sums!(counts, [&depths.recip()], [], |x, [r], []| {
        let (seen, unit) = (x.simd_gt(0.0), one(x));
        [
            math::ln(x.token(), seen.select(x * r, unit)),
            seen.select(unit, unit * 0.0),
        ]
    });
    let [totals] = row_sums!(counts, [], [], |x, [], []| [x]);
    let present = depths
        .iter()
        .zip(&totals)
        .filter(|(_, total)| **total > 0.0);
    let mut depths: Vec<f64> = present.map(|(depth, _)| *depth).collect();
    depths.sort_by(f64::total_cmp);
    let shallow = depths.get((SHALLOW * depths.len() as f64) as usize);
    let least = LEAST_READS / shallow.unwrap_or(&1.0);
    (logs / carriers).mapv_into(|log| log.exp().max(least))
}

/// Turns counts into scores from 0 to 1 that stand for `share / (share + level)`. With one read
/// taken from the level, their mean under Poisson sampling is close to that at any depth.
fn bound(counts: &mut Cells, baseline: &Baseline, levels: &Array1<f64>) {
    counts.update((&baseline.samples, levels), |x, depth, level| {
        x / (x + (depth * level - 1.0).max(LEAST_RIVAL))
    });
}

/// Multiplies the features by their `factors`, and centres each sample over those that vary.
/// Returns each sample's mean square, which is NaN if it has no cell.
fn scale(values: &mut Cells, factors: &Array1<f64>) -> Array1<f64> {
    let varies = factors.mapv(|factor| f64::from(factor > 0.0));
    let [sums, squares, cells] = row_sums!(*values, [], [factors, &varies], |x, [], [f, v]| [
        x * f,
        x * f * x * f,
        v
    ]);
    let means = sums / cells.mapv(|count| count.max(1.0));
    values.update((&means, factors), |x, mean, factor| {
        x * factor - if factor > 0.0 { mean } else { 0.0 }
    });
    squares / cells - means.pow2()
}
