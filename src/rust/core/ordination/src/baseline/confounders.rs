//! Regressions of each feature on the confounders. A design's first column is the intercept, and
//! the coefficients have a column for each feature.

use combiseq_compute::{Interrupted, Monitor};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, Zip};
use rayon::prelude::*;

use crate::cells::Cells;
use crate::linear::{inverse, largest_magnitude, weighted_gram};
use crate::progress;

const MAX_STEPS: usize = 200;
const TOLERANCE: f64 = 1e-7;
/// The most by which one step may change a log mean.
const LONGEST_STEP: f64 = 2.0;

/// A feature's values with zeros for the missing ones, and which are observed.
fn feature(cells: &Cells, j: usize) -> (Array1<f64>, Array1<f64>) {
    let values: Array1<f64> = (0..cells.rows).map(|i| cells.row(i)[j]).collect();
    let observed = values.mapv(|x| f64::from(!x.is_nan()));
    let values = values.mapv_into(|x| if x.is_nan() { 0.0 } else { x });
    (values, observed)
}

fn by_column(features: &[Array1<f64>]) -> Array2<f64> {
    Array2::from_shape_fn((features[0].len(), features.len()), |(k, j)| features[j][k])
}

/// Adds the `effects` of one sample's confounders to its `row`.
pub fn add(row: &mut [f64], sign: f64, values: ArrayView1<f64>, effects: &Array2<f64>) {
    for (value, effects) in values.iter().zip(effects.rows()) {
        let add = |(cell, effect): (&mut f64, &f64)| *cell += sign * value * effect;
        row.iter_mut().zip(effects).for_each(add);
    }
}

pub fn subtract_confounders(cells: &mut Cells, design: ArrayView2<f64>, effects: &Array2<f64>) {
    cells.update_rows(|i, row| add(row, -1.0, design.row(i), effects));
}

pub fn least_squares(
    residuals: &Cells,
    design: ArrayView2<f64>,
    monitor: &Monitor,
) -> Result<Array2<f64>, Interrupted> {
    let complete = inverse(&design.t().dot(&design));
    let fit = |j| {
        monitor.check()?;
        let (values, observed) = feature(residuals, j);
        let products = design.t().dot(&values);
        Ok(match observed.sum() as usize == residuals.rows {
            true => complete.dot(&products),
            false => inverse(&weighted_gram(design, &observed)).dot(&products),
        })
    };
    let features: Result<Vec<_>, _> = (0..residuals.columns).into_par_iter().map(fit).collect();
    Ok(by_column(&features?))
}

/// Poisson regressions with the offsets `log(depth * share)`.
pub struct Poisson<'a> {
    pub counts: &'a Cells,
    pub shares: &'a Array1<f64>,
    pub design: ArrayView2<'a, f64>,
    /// Adds half of each count's leverage to it (Firth 1993), which keeps every estimate finite.
    pub bias_reduction: bool,
    pub monitor: &'a Monitor,
}

/// One feature's regression after a step.
struct Step {
    coefficients: Array1<f64>,
    /// The counts with their adjustment, and their means before the step.
    counts: Array1<f64>,
    means: Array1<f64>,
    /// The change in the log means, to set against the tolerance.
    change: f64,
}

impl Poisson<'_> {
    fn step(&self, j: usize, depths: &Array1<f64>, coefficients: ArrayView1<f64>) -> Step {
        let (mut counts, observed) = feature(self.counts, j);
        let means = self.design.dot(&coefficients).exp() * depths * observed * self.shares[j];
        let covariance = inverse(&weighted_gram(self.design, &means));
        if self.bias_reduction {
            let leverage = (self.design.dot(&covariance) * self.design).sum_axis(Axis(1)) * &means;
            counts.scaled_add(0.5, &leverage);
        }
        let step = covariance.dot(&self.design.t().dot(&(&counts - &means)));
        let change = largest_magnitude(self.design.dot(&step).view());
        Step {
            coefficients: step * (LONGEST_STEP / change).min(1.0) + coefficients,
            counts,
            means,
            change,
        }
    }

    /// Fits each feature by itself.
    pub fn separately(&self, depths: &Array1<f64>) -> Result<Array2<f64>, Interrupted> {
        let work = progress::regression(self.counts.columns, self.design.ncols());
        self.monitor.expect(work * self.counts.columns as u64);
        let fit = |j| {
            let mut coefficients = Array1::zeros(self.design.ncols());
            for _ in 0..MAX_STEPS {
                self.monitor.check()?;
                let step = self.step(j, depths, coefficients.view());
                coefficients = step.coefficients;
                if step.change < TOLERANCE {
                    break;
                }
            }
            self.monitor.advance(work);
            Ok(coefficients)
        };
        let features = (0..self.counts.columns).into_par_iter().map(fit);
        Ok(by_column(&features.collect::<Result<Vec<_>, _>>()?))
    }

    /// Fits all features through the softmax, which is to give each sample a free depth.
    pub fn jointly(&self, depths: &Array1<f64>) -> Result<Array2<f64>, Interrupted> {
        let mut coefficients = self.separately(depths)?;
        let mut depths = depths.clone();
        for _ in 0..MAX_STEPS {
            let step = |j| {
                self.monitor.check()?;
                Ok(self.step(j, &depths, coefficients.column(j)))
            };
            let steps = (0..self.counts.columns).into_par_iter().map(step);
            let steps = steps.collect::<Result<Vec<_>, Interrupted>>()?;
            let mut totals = Array1::<f64>::zeros(depths.len());
            let (mut expected, mut change) = (totals.clone(), 0.0_f64);
            for (mut old, step) in coefficients.columns_mut().into_iter().zip(&steps) {
                totals += &step.counts;
                expected += &(self.design.dot(&(&step.coefficients - &old)).exp() * &step.means);
                change = change.max(step.change);
                old.assign(&step.coefficients);
            }
            let rescale = |depth: &mut f64, total: &f64, &expected: &f64| {
                if expected > 0.0 {
                    *depth *= total / expected;
                    change = change.max((total / expected - 1.0).abs());
                }
            };
            let samples = Zip::from(&mut depths).and(&totals).and(&expected);
            samples.for_each(rescale);
            if change < TOLERANCE {
                break;
            }
        }
        Ok(coefficients)
    }
}
