//! A view as the solver sees it: what is left to explain, and the equations of one more dimension.

mod counts;
mod gaussian;
mod lanes;
mod quasi;

use ndarray::{Array1, ArrayView2};

use crate::baseline::{Baseline, Noise};
use crate::cells::Cells;
use crate::linear::median;
pub use counts::Counts;
pub use gaussian::Gaussian;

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
}

pub enum View {
    Counts(Counts),
    Gaussian(Gaussian),
}

impl View {
    pub fn new(mut cells: Cells, baseline: &Baseline, design: Option<ArrayView2<f64>>) -> Self {
        let link = |i, row: &mut [f64]| baseline.link(design.as_ref().map(|d| d.row(i)), row);
        match baseline.noise.clone() {
            Noise::Trend(trend) => {
                Self::Counts(Counts::new(cells, baseline.samples.clone(), trend, link))
            }
            Noise::Variances(variances) => {
                cells.update(|i, row| {
                    let mut means = vec![0.0; variances.len()];
                    link(i, &mut means);
                    let subtract = |(x, mean): (&mut f64, f64)| *x -= baseline.samples[i] + mean;
                    row.iter_mut().zip(means).for_each(subtract);
                });
                let spent = design.map_or(1, |design| design.ncols());
                Self::Gaussian(Gaussian::new(cells, variances, spent))
            }
        }
    }

    fn cells(&self) -> &Cells {
        match self {
            Self::Counts(view) => &view.counts,
            Self::Gaussian(view) => &view.residuals,
        }
    }

    pub fn samples(&self) -> usize {
        self.cells().rows
    }

    /// Whether sample `i` has any cell.
    pub fn has(&self, i: usize) -> bool {
        self.cells().observed(i).next().is_some()
    }

    pub fn noise(&self) -> Noise {
        match self {
            Self::Counts(view) => Noise::Trend(view.trend.clone()),
            Self::Gaussian(view) => Noise::Variances(view.variances.clone()),
        }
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

    /// Adds a dimension to what the view expects.
    pub fn absorb(&mut self, scores: &Array1<f64>, loadings: &Array1<f64>) {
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
        let [sums] = self.cells().row_sums(|i, j, value| {
            let deviance = match self {
                Self::Counts(view) => view.cell_deviance(i, j, value),
                Self::Gaussian(view) => value * value / view.variances[j],
            };
            [DAMPING * (deviance / DAMPING).ln_1p()]
        });
        sums.sum()
    }

    /// Each sample's equation for its score, with the loadings held.
    pub fn equations(&self, scores: &Array1<f64>, loadings: &Array1<f64>) -> Vec<Equation> {
        match self {
            Self::Counts(view) => view.equations(scores, loadings.view(), scores).samples,
            Self::Gaussian(view) => view.equations(scores, loadings, &view.variances),
        }
    }

    /// Each sample's Fisher information on its score.
    pub fn information(&self, scores: &Array1<f64>, loadings: &Array1<f64>) -> Array1<f64> {
        match self {
            Self::Counts(view) => view.information(scores, loadings.view()),
            Self::Gaussian(_) => {
                let samples = self.equations(scores, loadings);
                samples.iter().map(|sample| sample.curvature).collect()
            }
        }
    }

    /// Each cell's term in its sample's equation, with each sample's exact curvature.
    pub fn terms(&self, scores: &Array1<f64>, loadings: &Array1<f64>) -> (Cells, Array1<f64>) {
        match self {
            Self::Counts(view) => view.terms(scores, loadings),
            Self::Gaussian(view) => {
                let term = |i: usize, j: usize| {
                    let residual = view.residuals.row(i)[j] - scores[i] * loadings[j];
                    residual * loadings[j] / view.variances[j]
                };
                let terms = Cells::from_fn(view.residuals.shape(), 0.0, term);
                (terms, self.information(scores, loadings))
            }
        }
    }

    /// The number of cells that each sample has.
    pub fn observed(&self) -> Array1<f64> {
        let [observed] = self.cells().row_sums(|_, _, _| [1.0]);
        observed
    }

    /// The median sample's deviance for each cell.
    pub fn typical_dispersion(&self) -> f64 {
        let dispersions = self.deviances() / self.observed();
        match median(dispersions.into_iter().filter(|&d| d > 0.0).collect()) {
            0.0 => 1.0,
            typical => typical,
        }
    }

    /// One over each sample's deviance for each cell, shrunk to the `typical` one. With these
    /// weights no sample, however deep or noisy, is worth a dimension of its own.
    pub fn sample_precisions(&self, typical: f64) -> Array1<f64> {
        (self.observed() + PRIOR_CELLS) / (self.deviances() + PRIOR_CELLS * typical)
    }
}
