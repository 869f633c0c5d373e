//! What a view expects before any dimension: sample and feature effects, confounders, and noise.

mod confounders;
mod trend;
mod variances;

use combiseq_compute::{Interrupted, Monitor};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Zip};

use crate::cells::Cells;
use crate::fit::{Family, Settings, Table};
use crate::linear::largest_magnitude;
pub use trend::{Trend, TrendShape};
pub(crate) use variances::Shrinkage;

/// Sample and feature effects are fitted in turn until they change by less than this.
const TOLERANCE: f64 = 1e-10;
const MAX_ROUNDS: usize = 200;

#[derive(Clone, Debug)]
pub enum Noise {
    Trend(Trend),
    Variances(Array1<f64>),
}

#[derive(Clone, Debug)]
pub struct Baseline {
    /// Each sample's depth, or its additive effect.
    pub samples: Array1<f64>,
    /// Each feature's log share, or its additive effect.
    pub features: Array1<f64>,
    /// The say of each feature in a sample's depth or effect.
    pub feature_weights: Array1<f64>,
    /// The confounders' coefficients, with a column for each feature.
    pub coefficients: Option<Array2<f64>>,
    pub noise: Noise,
}

impl Baseline {
    pub(crate) fn fit(
        cells: &Cells,
        table: &Table,
        settings: &Settings,
        monitor: &Monitor,
    ) -> Result<Self, Interrupted> {
        let design = table.confounders.as_ref().map(|design| design.view());
        let Family::Counts(shape) = table.family else {
            return Self::gaussian(cells, design, settings.scale_views, monitor);
        };
        let mut baseline = Self::counts(cells, shape, monitor)?;
        if let Some(design) = design {
            let model = confounders::Poisson {
                counts: cells,
                shares: &baseline.features.exp(),
                design: design.view(),
                bias_reduction: settings.bias_reduction,
                monitor,
            };
            baseline.coefficients = Some(match table.joint_confounders {
                true => model.jointly(&baseline.samples)?,
                false => model.separately(&baseline.samples)?,
            });
            baseline.samples = baseline.adjusted_depths(cells, design);
        }
        Ok(baseline)
    }

    /// The depths, against the shares that the confounders give. Those against the overall shares
    /// differ between batches, and would bring the batch back as a dimension.
    fn adjusted_depths(&self, counts: &Cells, design: ArrayView2<f64>) -> Array1<f64> {
        let shares = Cells::from_rows(counts.shape(), 0.0, |i, row| {
            self.link(Some(design.row(i)), row);
            let most = row.iter().copied().fold(f64::MIN, f64::max);
            row.iter_mut().for_each(|t| *t = (*t - most).exp());
            let total: f64 = row.iter().sum();
            row.iter_mut().for_each(|odds| *odds /= total);
        });
        depths(counts, &self.feature_weights, |i, j| shares.row(i)[j])
    }

    fn counts(counts: &Cells, shape: TrendShape, monitor: &Monitor) -> Result<Self, Interrupted> {
        let depths_for =
            |shares: &Array1<f64>, weights: &Array1<f64>| depths(counts, weights, |_, j| shares[j]);
        // Without missing cells, the first round gives the margins and the second confirms them.
        let equal = Array1::ones(counts.columns);
        let mut shares = &equal / counts.columns as f64;
        let mut depths = depths_for(&shares, &equal);
        for _ in 0..MAX_ROUNDS {
            monitor.check()?;
            let [seen, exposure] = counts.column_sums(|i, _, x| [x, depths[i]]);
            let share = |&seen: &f64, exposure: &f64| match seen > 0.0 {
                true => seen / exposure,
                // Held-out cells can leave a feature no count.
                false => 0.5 / exposure.max(1.0),
            };
            shares = Zip::from(&seen).and(&exposure).map_collect(share);
            shares /= shares.sum();
            let previous = std::mem::replace(&mut depths, depths_for(&shares, &equal));
            if largest_magnitude((previous / &depths - 1.0).view()) < TOLERANCE {
                break;
            }
        }
        let trend_for = |depths: &Array1<f64>| {
            let variances = count_variances(counts, depths, 1, |_, j| shares[j]);
            Trend::fit(&shares, &variances, shape)
        };
        let features = shares.ln();
        let first = trend_for(&depths);
        let feature_weights = features.mapv(|t| first.efficiency(t));
        let samples = depths_for(&shares, &feature_weights);
        Ok(Self {
            noise: Noise::Trend(trend_for(&samples)),
            samples,
            features,
            feature_weights,
            coefficients: None,
        })
    }

    /// With `weighted`, a feature's say in the sample effects is its precision.
    fn gaussian(
        values: &Cells,
        design: Option<ArrayView2<f64>>,
        weighted: bool,
        monitor: &Monitor,
    ) -> Result<Self, Interrupted> {
        let [totals, observed] = values.column_sums(|_, _, x| [x, 1.0]);
        let divisors = observed.mapv(|count| count.max(1.0));
        let mut features = totals / &divisors;
        let mut samples = Array1::zeros(values.rows);
        let mut weights = Array1::<f64>::ones(values.columns);
        let shrinkage = Shrinkage::new(&observed - 1.0);
        for round in 0..MAX_ROUNDS {
            monitor.check()?;
            let terms = |_, j: usize, x: f64| [weights[j] * (x - features[j]), weights[j]];
            let [sums, total] = values.row_sums(terms);
            let effects = (sums / total).mapv_into(|a| if a.is_nan() { 0.0 } else { a });
            let change = largest_magnitude((&effects - &samples).view());
            samples = effects;
            let [sums, squares] = values.column_sums(|i, j, x| {
                let residual = x - samples[i] - features[j];
                [residual, residual * residual]
            });
            features += &(sums / &divisors);
            if round > 0 && change <= TOLERANCE * (squares.sum() / divisors.sum()).sqrt() {
                break;
            }
            if weighted {
                weights = precisions(&shrinkage.variances(&squares));
            }
        }
        let level = features.sum() / values.columns as f64;
        let (samples, features) = (samples + level, features - level);
        let residual = |i: usize, j: usize| values.row(i)[j] - samples[i] - features[j];
        let mut residuals = Cells::from_fn(values.shape(), 0.0, residual);
        let mut coefficients = None;
        if let Some(design) = design {
            let fitted = confounders::least_squares(&residuals, design, monitor)?;
            residuals.update(|i, row| add_confounders(row, -1.0, design.row(i), &fitted));
            coefficients = Some(fitted);
        }
        let [squares] = residuals.column_sums(|_, _, r| [r * r]);
        let spent = design.map_or(1, |design| design.ncols());
        let variances = Shrinkage::new(observed - spent as f64).variances(&squares);
        Ok(Self {
            samples,
            features,
            feature_weights: weights,
            coefficients,
            // A view that its baseline fits exactly has no say, whatever its variances are.
            noise: Noise::Variances(variances.mapv_into(|v| if v > 0.0 { v } else { 1.0 })),
        })
    }

    /// Writes the feature and confounder effects of a sample with these `confounders`.
    pub(crate) fn link(&self, confounders: Option<ArrayView1<f64>>, row: &mut [f64]) {
        row.iter_mut()
            .zip(&self.features)
            .for_each(|(a, b)| *a = *b);
        if let (Some(confounders), Some(coefficients)) = (confounders, &self.coefficients) {
            add_confounders(row, 1.0, confounders, coefficients);
        }
    }
}

/// `s_i = sum_j k_j x_ij / sum_j k_j pi_ij`, and at least 1.
fn depths(
    counts: &Cells,
    weights: &Array1<f64>,
    share: impl Fn(usize, usize) -> f64 + Sync,
) -> Array1<f64> {
    let [seen, expected] = counts.row_sums(|i, j, x| [weights[j] * x, weights[j] * share(i, j)]);
    (seen / expected).mapv_into(|depth| depth.max(1.0))
}

fn add_confounders(row: &mut [f64], sign: f64, values: ArrayView1<f64>, effects: &Array2<f64>) {
    for (value, effects) in values.iter().zip(effects.rows()) {
        let add = |(cell, effect): (&mut f64, &f64)| *cell += sign * value * effect;
        row.iter_mut().zip(effects).for_each(add);
    }
}

/// Weights in inverse proportion to the `variances`, with a mean of 1.
pub(crate) fn precisions(variances: &Array1<f64>) -> Array1<f64> {
    let weights = variances.mapv(|v| if v > 0.0 { v.recip() } else { 1.0 });
    &weights * (weights.len() as f64 / weights.sum())
}

/// `V_j = sum_i (x_ij - s_i pi_ij)^2 / s_i / (n_j - spent)`
pub(crate) fn count_variances(
    counts: &Cells,
    depths: &Array1<f64>,
    spent: usize,
    share: impl Fn(usize, usize) -> f64 + Sync,
) -> Array1<f64> {
    let terms = |i: usize, j, x: f64| [(x - depths[i] * share(i, j)).powi(2) / depths[i], 1.0];
    let [squares, observed] = counts.column_sums(terms);
    squares / observed.mapv(|count| (count - spent as f64).max(1.0))
}
