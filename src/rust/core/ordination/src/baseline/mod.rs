//! What a view expects before any dimension: sample and feature effects, confounders, and noise.

mod confounders;
mod trend;
mod variances;

use combiseq_compute::{Interrupted, Monitor};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Zip};

use crate::cells::Cells;
use crate::input::{Family, Settings, Table, TrendShape};
use crate::linear::{largest_magnitude, typical_positive};
use crate::sums::{column_sums, one, row_sums};
pub(crate) use confounders::{least_squares, subtract_confounders};
pub use trend::Trend;
pub(crate) use variances::Shrinkage;

/// Sample and feature effects are fitted in turn until they change by less than this.
const TOLERANCE: f64 = 1e-10;
/// Weighted sample effects place no sample, so they need not be as exact.
const WEIGHTED_TOLERANCE: f64 = 1e-4;
const MAX_ROUNDS: usize = 200;
/// If views are scaled, no sample has more say in a baseline than one of this many median depths.
const DEEPEST: f64 = 3.0;

#[derive(Clone, Debug)]
pub enum Noise {
    Trend(Trend),
    Variances(Array1<f64>),
}

impl Noise {
    /// The variance of a cell of this `feature`. Its `mean` and `depth` matter if it is a count.
    pub fn variance(&self, feature: usize, mean: f64, depth: f64) -> f64 {
        match self {
            Self::Trend(trend) => mean / trend.efficiency((mean / depth).ln()),
            Self::Variances(variances) => variances[feature],
        }
    }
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
    /// Each count feature's variance for one read, to which the trend was fitted.
    pub trend_points: Option<Array1<f64>>,
}

impl Baseline {
    pub(crate) fn fit(
        cells: &Cells,
        table: &Table,
        settings: &Settings,
        monitor: &Monitor,
    ) -> Result<Self, Interrupted> {
        let design = table.design();
        let Family::Counts(shape) = table.family else {
            return Self::gaussian(cells, design, settings.scale_views, monitor);
        };
        let lightened = settings.scale_views.then(|| lighten(cells)).flatten();
        let counts = lightened.as_ref().unwrap_or(cells);
        let mut baseline = Self::counts(counts, shape, monitor)?;
        if let Some(design) = design {
            let model = confounders::Poisson {
                counts,
                shares: &baseline.features.exp(),
                design: design.view(),
                bias_reduction: settings.bias_reduction,
                monitor,
            };
            baseline.coefficients = Some(match table.joint_confounders {
                true => model.jointly(&baseline.samples)?,
                false => model.separately(&baseline.samples)?,
            });
        }
        if design.is_some() || lightened.is_some() {
            baseline.samples = baseline.effects_of(cells, design);
        }
        Ok(baseline)
    }

    /// The same baseline, for other samples.
    pub fn for_samples(&self, values: ArrayView2<f64>, design: Option<ArrayView2<f64>>) -> Self {
        Self {
            samples: self.effects_of(&Cells::copy(values, |_, _| true), design),
            ..self.clone()
        }
    }

    /// Each sample's depth or effect. With confounders, depths are against the shares that those
    /// give: against the overall shares they would bring a batch back as a dimension.
    fn effects_of(&self, cells: &Cells, design: Option<ArrayView2<f64>>) -> Array1<f64> {
        let weights = &self.feature_weights;
        match (&self.noise, design) {
            (Noise::Variances(_), _) => sample_effects(cells, weights, &self.features),
            (Noise::Trend(_), None) => depths_for(cells, &self.features.exp(), weights),
            (Noise::Trend(_), Some(design)) => self.adjusted_depths(cells, design),
        }
    }

    fn adjusted_depths(&self, counts: &Cells, design: ArrayView2<f64>) -> Array1<f64> {
        let shares = Cells::from_rows(counts.shape(), |i, row: &mut [f64]| {
            self.link(design.row(i), row);
            let most = row.iter().copied().fold(f64::MIN, f64::max);
            row.iter_mut().for_each(|t| *t = (*t - most).exp());
            let total: f64 = row.iter().sum();
            for (odds, count) in row.iter_mut().zip(counts.row(i)) {
                *odds = if count.is_nan() {
                    f64::NAN
                } else {
                    *odds / total
                };
            }
        });
        let weighted =
            |cells: &Cells| row_sums!(cells, [], [&self.feature_weights], |x, [], [k]| [k * x]);
        let ([seen], [expected]) = (weighted(counts), weighted(&shares));
        depths([seen, expected])
    }

    fn counts(counts: &Cells, shape: TrendShape, monitor: &Monitor) -> Result<Self, Interrupted> {
        let depths_for = |shares: &Array1<f64>, k: &Array1<f64>| depths_for(counts, shares, k);
        // Without missing cells, the first round gives the margins and the second confirms them.
        let equal = Array1::ones(counts.columns);
        let mut shares = &equal / counts.columns as f64;
        let mut depths = depths_for(&shares, &equal);
        for _ in 0..MAX_ROUNDS {
            monitor.check()?;
            let [seen, exposure] = column_sums!(counts, [&depths], [], |x, [s], []| [x, s]);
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
        let variances_for = |depths: &Array1<f64>| {
            let sums = column_sums!(
                counts,
                [depths, &depths.recip()],
                [&shares],
                |x, [s, w], [p]| { [(x - s * p) * (x - s * p) * w, one(x)] }
            );
            count_variances(sums, 1)
        };
        let features = shares.ln();
        let first = Trend::fit(&shares, &variances_for(&depths), shape);
        let feature_weights = features.mapv(|t| first.efficiency(t));
        let samples = depths_for(&shares, &feature_weights);
        let variances = variances_for(&samples);
        Ok(Self {
            noise: Noise::Trend(Trend::fit(&shares, &variances, shape)),
            trend_points: Some(variances),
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
        let [totals, observed] = column_sums!(values, [], [], |x, [], []| [x, one(x)]);
        let divisors = observed.mapv(|count| count.max(1.0));
        let mut features = totals / &divisors;
        let mut samples = Array1::zeros(values.rows);
        let mut weights = Array1::<f64>::ones(values.columns);
        let shrinkage = Shrinkage::new(&observed - 1.0);
        let tolerance = if weighted {
            WEIGHTED_TOLERANCE
        } else {
            TOLERANCE
        };
        for round in 0..MAX_ROUNDS {
            monitor.check()?;
            let effects = sample_effects(values, &weights, &features);
            let change = largest_magnitude((&effects - &samples).view());
            samples = effects;
            let [sums, squares] = residual_sums(values, &samples, &features);
            features += &(sums / &divisors);
            if round > 0 && change <= tolerance * (squares.sum() / divisors.sum()).sqrt() {
                break;
            }
            if weighted {
                weights = precisions(&shrinkage.variances(&squares));
            }
        }
        let level = features.sum() / values.columns as f64;
        let (samples, features) = (samples + level, features - level);
        let (mut coefficients, [_, mut squares]) =
            (None, residual_sums(values, &samples, &features));
        if let Some(design) = design {
            let mut residuals = values.map((&samples, &features), |x, a, b| x - a - b);
            let fitted = least_squares(&residuals, design, monitor)?;
            subtract_confounders(&mut residuals, design, &fitted);
            [squares] = column_sums!(residuals, [], [], |r, [], []| [r * r]);
            coefficients = Some(fitted);
        }
        let spent = design.map_or(1, |design| design.ncols());
        let variances = Shrinkage::new(observed - spent as f64).variances(&squares);
        Ok(Self {
            samples,
            features,
            feature_weights: weights,
            coefficients,
            trend_points: None,
            // A view that its baseline fits exactly has no say, whatever its variances are.
            noise: Noise::Variances(variances.mapv_into(|v| if v > 0.0 { v } else { 1.0 })),
        })
    }

    /// Turns a Gaussian view's `values` into residuals.
    pub(crate) fn subtract(&self, values: &mut Cells, design: Option<ArrayView2<f64>>) {
        values.update((&self.samples, &self.features), |x, a, b| x - a - b);
        if let (Some(design), Some(coefficients)) = (design, &self.coefficients) {
            subtract_confounders(values, design, coefficients);
        }
    }

    /// Writes the feature and confounder effects of a sample with these `confounders`.
    fn link(&self, confounders: ArrayView1<f64>, row: &mut [f64]) {
        row.iter_mut()
            .zip(&self.features)
            .for_each(|(a, b)| *a = *b);
        if let Some(coefficients) = &self.coefficients {
            confounders::add(row, 1.0, confounders, coefficients);
        }
    }
}

/// Each feature's sum of residuals around these effects, and of their squares.
fn residual_sums(
    values: &Cells,
    samples: &Array1<f64>,
    features: &Array1<f64>,
) -> [Array1<f64>; 2] {
    column_sums!(values, [samples], [features], |x, [a], [b]| [
        x - a - b,
        (x - a - b) * (x - a - b)
    ])
}

/// Each sample's weighted mean around the `features`' effects, or 0 if it has no cell.
fn sample_effects(values: &Cells, weights: &Array1<f64>, features: &Array1<f64>) -> Array1<f64> {
    let [sums, total] = row_sums!(values, [], [weights, features], |x, [], [w, b]| [
        w * (x - b),
        w
    ]);
    (sums / total).mapv_into(|a| if a.is_nan() { 0.0 } else { a })
}

/// The counts with the very deep samples scaled down, if there are any.
fn lighten(counts: &Cells) -> Option<Cells> {
    let [totals] = row_sums!(counts, [], [], |x, [], []| [x]);
    let most = DEEPEST * typical_positive(totals.clone());
    let factors = totals.mapv(|total| if total > most { most / total } else { 1.0 });
    let unused = Array1::zeros(counts.columns);
    (factors.iter().any(|&factor| factor < 1.0))
        .then(|| counts.map((&factors, &unused), |x, factor, _| x * factor))
}

fn depths_for(counts: &Cells, shares: &Array1<f64>, weights: &Array1<f64>) -> Array1<f64> {
    depths(row_sums!(counts, [], [weights, shares], |x, [], [k, p]| [
        k * x,
        k * p
    ]))
}

/// `s_i = sum_j k_j x_ij / sum_j k_j pi_ij` from these two sums, and at least 1.
fn depths([seen, expected]: [Array1<f64>; 2]) -> Array1<f64> {
    (seen / expected).mapv_into(|depth| depth.max(1.0))
}

/// Weights in inverse proportion to the `variances`, with a mean of 1.
pub(crate) fn precisions(variances: &Array1<f64>) -> Array1<f64> {
    let weights = variances.mapv(|v| if v > 0.0 { v.recip() } else { 1.0 });
    &weights * (weights.len() as f64 / weights.sum())
}

/// `V_j = sum_i (x_ij - s_i pi_ij)^2 / s_i / (n_j - spent)`, from that sum and `n_j`.
pub(crate) fn count_variances([squares, observed]: [Array1<f64>; 2], spent: usize) -> Array1<f64> {
    squares / observed.mapv(|count| (count - spent as f64).max(1.0))
}
