//! A view's place in the joint equations.

use ndarray::Array1;

use crate::linear::Restrictions;
use crate::view::{Precision, View};

/// How much a sample that a scaled view lacks holds its loadings back, beside one that it has.
const ABSENT_WEIGHT: f64 = 0.05;

/// A view with what its next dimension must obey.
pub struct Member {
    pub view: View,
    pub restrictions: Restrictions,
    pub sample_weights: Array1<f64>,
    /// Twice what each feature gains from scores that have nothing to do with it.
    pub chance_gain: f64,
    /// A penalty on the squared loadings of a scaled view that lacks some samples. Without it, the
    /// scores of the samples that it has could shrink to nothing while its loadings grow.
    pub ridge: Option<Array1<f64>>,
}

impl Member {
    pub fn new(view: View, restrictions: Restrictions) -> Self {
        Self {
            sample_weights: Array1::ones(view.samples()),
            chance_gain: 1.0,
            ridge: None,
            view,
            restrictions,
        }
    }

    /// Readies a scaled view for its next dimension, and returns its typical dispersion.
    pub fn weigh_samples(&mut self) -> f64 {
        let observed = self.view.observed();
        let typical;
        (self.sample_weights, typical) = self.view.sample_precisions(&observed, None);
        let weights = &self.sample_weights;
        // The weights bring the deviance to 1 for each cell, which understates the noise in
        // sparse counts.
        if let View::Counts(view) = &self.view {
            self.chance_gain = (view.pearson(weights) / observed.sum()).max(1.0);
        }
        let present = observed.mapv_into(|cells| cells.min(1.0));
        let absent = present.len() as f64 - present.sum();
        self.ridge = (absent > 0.0).then(|| {
            let features = self.restrictions.weights.len();
            let curvatures = match &self.view {
                View::Counts(view) => {
                    let none = Array1::zeros(features);
                    view.equations(&present, none.view(), weights, Precision::Double)
                        .curvatures
                }
                View::Gaussian(_) => Array1::from_elem(features, present.dot(weights)),
            };
            curvatures * (ABSENT_WEIGHT * absent / present.sum())
        });
        typical
    }
}
