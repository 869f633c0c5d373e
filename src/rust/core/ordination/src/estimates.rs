//! What a fit finds.

use ndarray::{Array1, Array2};

use crate::baseline::{Baseline, Noise};
use crate::linear::largest_magnitude;
use crate::standard::Scaling;

pub struct Ordination {
    pub baselines: Vec<Baseline>,
    /// How each view was standardised, if views are scaled.
    pub scalings: Option<Vec<Scaling>>,
    /// For each view, the weights in the restrictions on its loadings.
    pub weights: Vec<Array1<f64>>,
    /// For each view, what there is to explain: the quasi-deviance around its baseline, or the sum
    /// of its squared standard values.
    pub deviances: Vec<f64>,
    /// For each view, which samples it has.
    pub present: Vec<Vec<bool>>,
    pub dimensions: Vec<Dimension>,
}

pub struct Dimension {
    pub scores: Array1<f64>,
    pub gradient: Option<Array1<f64>>,
    pub views: Vec<Part>,
    pub objective: f64,
    pub iterations: usize,
    pub converged: bool,
    pub history: Vec<Snapshot>,
}

/// A view's part in a dimension.
#[derive(Clone)]
pub struct Part {
    pub loadings: Array1<f64>,
    /// The loadings of the view's standard values, if those place the samples.
    pub standard_loadings: Option<Array1<f64>>,
    pub noise: Noise,
    /// The view's weight in the scores' equation.
    pub weight: f64,
    /// The typical sample's dispersion, if that equation weighs samples by theirs. Scaled fits that
    /// were stored in format 1 do.
    pub dispersion: Option<f64>,
    /// The Fisher information on all scores.
    pub information: f64,
    /// The fall in the view's deviance.
    pub explained: f64,
}

/// The estimates at the end of an iteration.
#[derive(Clone)]
pub struct Snapshot {
    /// The scores, or the gradient if they are constrained.
    pub latent: Array1<f64>,
    pub loadings: Vec<Array1<f64>>,
}

impl Ordination {
    /// Samples by dimensions.
    pub fn scores(&self) -> Array2<f64> {
        let shape = (self.present[0].len(), self.dimensions.len());
        Array2::from_shape_fn(shape, |(i, m)| self.dimensions[m].scores[i])
    }

    /// The `columns` of the covariates' design by dimensions.
    pub fn gradients(&self, columns: usize) -> Array2<f64> {
        let gradients: Vec<_> = self.dimensions.iter().flat_map(|d| &d.gradient).collect();
        Array2::from_shape_fn((columns, gradients.len()), |(k, m)| gradients[m][k])
    }
}

impl Dimension {
    /// Puts the sample furthest from the origin on the positive side. If both sides reach as far,
    /// as with one factor of two levels, the furthest feature of the first view decides.
    pub(crate) fn orient(&mut self) {
        let lean = |values: &Array1<f64>| {
            let (least, most) = values.fold((0.0, 0.0), |(a, b), x| (x.min(a), x.max(b)));
            (least + most) / largest_magnitude(values.view())
        };
        let leans = [lean(&self.scores), lean(&self.views[0].loadings)];
        if leans.into_iter().find(|lean| lean.abs() > 1e-9) >= Some(0.0) {
            return;
        }
        let history = self.history.iter_mut();
        let history = history.flat_map(|past| past.loadings.iter_mut().chain([&mut past.latent]));
        let parts = self.views.iter_mut();
        let loadings = parts.flat_map(|p| p.standard_loadings.iter_mut().chain([&mut p.loadings]));
        let all = history.chain(loadings).chain(&mut self.gradient);
        all.chain([&mut self.scores])
            .for_each(|values| *values *= -1.0);
    }
}
