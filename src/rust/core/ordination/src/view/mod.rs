//! A view as the solver sees it: what is left to explain, and the equations of one more dimension.

mod counts;
mod gaussian;
mod pass;
mod quasi;

use combiseq_compute::math;
use fearless_simd::{Level, prelude::*};
use ndarray::{Array1, ArrayView2};

use crate::baseline::{Baseline, Noise};
use crate::cells::Cells;
use crate::linear::typical_positive;
use crate::sums::{one, row_sums};
pub use counts::Counts;
pub use gaussian::Gaussian;
use pass::Expectation;

/// A sample's dispersion is shrunk to the typical one as if this many more cells had shown that.
const PRIOR_CELLS: f64 = 5.0;
const DAMPING: f64 = 4.0;

/// A sample's gain in (quasi-)log-likelihood from a dimension, and its derivatives by the score.
#[derive(Clone, Copy, Default)]
pub struct Equation {
    pub gain: f64,
    pub slope: f64,
    pub curvature: f64,
}

impl Equation {
    fn each([gains, slopes, curvatures]: [Array1<f64>; 3]) -> Vec<Self> {
        let sample = |i| Self {
            gain: gains[i],
            slope: slopes[i],
            curvature: curvatures[i],
        };
        (0..gains.len()).map(sample).collect()
    }

    /// The sum of some views' equations, under their weights for each sample.
    pub fn sum<'a>(views: Vec<(Held<'a>, &'a Array1<f64>)>) -> Held<'a> {
        Box::new(move |scores, precision| {
            let mut sums = vec![Self::default(); scores.len()];
            for (equations, weights) in &views {
                let own = equations(scores, precision);
                for ((sum, own), &weight) in sums.iter_mut().zip(&own).zip(*weights) {
                    sum.add(weight, own);
                }
            }
            sums
        })
    }

    pub fn add(&mut self, weight: f64, other: &Self) {
        self.gain += weight * other.gain;
        self.slope += weight * other.slope;
        self.curvature += weight * other.curvature;
    }
}

/// The samples' equations, and the derivatives by each feature's loading.
pub struct Equations {
    pub samples: Vec<Equation>,
    pub slopes: Array1<f64>,
    pub curvatures: Array1<f64>,
    /// About how far single precision would put the weighted sum of the gains out.
    pub rounding: f64,
}

/// Single precision takes half the time, and serves until a root is near.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    Single,
    Double,
}

#[inline(always)]
fn damp<S: Simd>(simd: S, deviance: S::f64s) -> S::f64s {
    math::ln(simd, deviance.max(0.0) / DAMPING + 1.0) * DAMPING
}

/// The samples' equations as a function of their scores.
pub type Held<'a> = Box<dyn Fn(&Array1<f64>, Precision) -> Vec<Equation> + 'a>;

pub enum View {
    Counts(Box<Counts>),
    Gaussian(Box<Gaussian>),
}

impl View {
    pub fn new(mut cells: Cells, baseline: &Baseline, design: Option<ArrayView2<f64>>) -> Self {
        match baseline.noise.clone() {
            Noise::Trend(trend) => {
                let mut terms = Vec::new();
                if let (Some(design), Some(coefficients)) = (design, &baseline.coefficients) {
                    let pairs = design.columns().into_iter().zip(coefficients.rows());
                    terms.extend(
                        pairs.map(|(values, effects)| (values.to_owned(), effects.to_owned())),
                    );
                }
                let expected = Expectation {
                    depths: baseline.samples.clone(),
                    features: baseline.features.clone(),
                    terms,
                };
                Self::Counts(Counts::new(cells, expected, trend).into())
            }
            Noise::Variances(variances) => {
                baseline.subtract(&mut cells, design);
                let spent = design.map_or(1, |design| design.ncols());
                Self::Gaussian(Gaussian::new(cells, variances, spent).into())
            }
        }
    }

    /// Standard values as a view, of which each feature has `spent` some degrees of freedom.
    pub fn standard(values: Cells, spent: usize) -> Self {
        let variances = Array1::ones(values.columns);
        Self::Gaussian(Gaussian::new(values, variances, spent).into())
    }

    /// Readies the view for passes in single precision.
    pub fn narrow(&mut self) {
        if let Self::Gaussian(view) = self {
            view.narrow();
        }
    }

    fn cells(&self) -> &Cells {
        match self {
            Self::Counts(view) => view.counts(),
            Self::Gaussian(view) => &view.residuals,
        }
    }

    pub fn level(&self) -> Level {
        self.cells().level
    }

    pub fn samples(&self) -> usize {
        self.cells().rows
    }

    /// Whether sample `i` has any cell.
    pub fn has(&self, i: usize) -> bool {
        self.cells().row(i).iter().any(|x| !x.is_nan())
    }

    pub fn set_noise(&mut self, noise: &Noise) {
        match (self, noise) {
            (Self::Counts(view), Noise::Trend(trend)) if view.trend != *trend => {
                view.set_trend(trend.clone());
            }
            (Self::Gaussian(view), Noise::Variances(variances)) => view.variances.assign(variances),
            _ => {}
        }
    }

    /// Adds a dimension to what the view expects, and returns the fall in quasi-deviance.
    pub fn absorb(&mut self, scores: &Array1<f64>, loadings: &Array1<f64>) -> f64 {
        match self {
            Self::Counts(view) => view.absorb(scores, loadings),
            Self::Gaussian(view) => view.absorb(scores, loadings),
        }
    }

    /// Each sample's quasi-deviance.
    pub fn deviances(&self) -> Array1<f64> {
        match self {
            Self::Counts(view) => view.deviances(),
            Self::Gaussian(view) => view.deviances(),
        }
    }

    /// The quasi-deviance, with each cell's term `d` damped to `c log(1 + d / c)` as under a t
    /// distribution. Undamped, the few cells that nothing could predict would decide the sum.
    pub fn damped_deviance(&self) -> f64 {
        match self {
            Self::Counts(view) => view.damped_deviances().sum(),
            Self::Gaussian(view) => view.damped_deviances().sum(),
        }
    }

    /// Each sample's equation for its score, at any scores, with these loadings held.
    pub fn equations<'a>(&'a self, loadings: &'a Array1<f64>) -> Held<'a> {
        match self {
            Self::Counts(view) => {
                Box::new(|scores, precision| view.sample_equations(scores, loadings, precision))
            }
            Self::Gaussian(view) => {
                let parabolas = view.parabolas(loadings, &view.variances, Precision::Double);
                Box::new(move |scores, _| parabolas.at(scores))
            }
        }
    }

    /// Each sample's Fisher information on its score.
    pub fn information(&self, scores: &Array1<f64>, loadings: &Array1<f64>) -> Array1<f64> {
        match self {
            Self::Counts(view) => view.information(scores, loadings),
            Self::Gaussian(view) => {
                view.parabolas(loadings, &view.variances, Precision::Double)
                    .curvatures
            }
        }
    }

    /// Each cell's term in its sample's equation, with each sample's exact curvature.
    pub fn terms(&self, scores: &Array1<f64>, loadings: &Array1<f64>) -> (Cells, Array1<f64>) {
        match self {
            Self::Counts(view) => view.terms(scores, loadings),
            Self::Gaussian(view) => (
                view.terms(scores, loadings),
                self.information(scores, loadings),
            ),
        }
    }

    /// The number of cells that each sample has.
    pub fn observed(&self) -> Array1<f64> {
        let [observed] = row_sums!(self.cells(), [], [], |x, [], []| [one(x)]);
        observed
    }

    /// One over each sample's deviance for each of its cells, shrunk to the `typical` one, which by
    /// default is the median sample's. With these weights no deep or noisy sample decides a loading.
    pub fn sample_precisions(&self, typical: Option<f64>) -> Array1<f64> {
        let (deviances, observed) = (self.deviances(), self.observed());
        let typical = typical.unwrap_or_else(|| typical_positive(&deviances / &observed));
        (observed + PRIOR_CELLS) / (deviances + PRIOR_CELLS * typical)
    }
}
