//! A view's place in the joint equations.

use ndarray::{Array1, Array2};

use crate::restrictions::Restrictions;
use crate::view::View;

/// The slope of the evidence of a view that shows nothing but noise. It keeps a sample that has no
/// other view in place.
const LEAST_SLOPE: f64 = 0.01;

/// A view with what its next dimension must obey.
pub struct Member {
    pub view: View,
    pub restrictions: Restrictions,
    pub sample_weights: Array1<f64>,
    /// Without it, the view adds its gain to the objective as that is.
    pub evidence: Option<Evidence>,
    /// A penalty on a Gaussian view's squared loadings.
    pub ridge: f64,
    /// The view's leading singular vectors, if they are known and still of use as starts.
    pub leading: Option<Array2<f64>>,
}

impl Member {
    pub fn new(view: View, restrictions: Restrictions) -> Self {
        Self {
            sample_weights: Array1::ones(view.samples()),
            evidence: None,
            ridge: 0.0,
            leading: None,
            view,
            restrictions,
        }
    }
}

/// Sets a view's gain from a dimension against chance.
#[derive(Clone, Copy)]
pub struct Evidence {
    /// The gain from scores that have nothing to do with the view.
    pub chance: f64,
    pub worth: f64,
}

impl Evidence {
    /// `worth * (r - 1 - log r)` for `r = gain / chance`, and its derivative by the gain.
    ///
    /// If loadings are normal around zero, that is the most that the log-likelihood can be with
    /// them integrated out, for a worth of half their number. `1 - 1 / r` is the share of their
    /// variance that is signal.
    pub fn of(self, gain: f64) -> (f64, f64) {
        let ratio = gain / self.chance;
        let bounded = ratio.max(1.0 / (1.0 - LEAST_SLOPE));
        let slope = 1.0 - bounded.recip();
        let value = bounded - 1.0 - bounded.ln() + slope * (ratio - bounded);
        (self.worth * value, self.worth * slope / self.chance)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_weight_is_the_derivative_of_the_evidence() {
        let evidence = Evidence {
            chance: 50.0,
            worth: 7.0,
        };
        for gain in [-30.0, 40.0, 50.6, 400.0] {
            let slope = (evidence.of(gain + 1e-5).0 - evidence.of(gain).0) / 1e-5;
            assert!((slope - evidence.of(gain).1).abs() < 1e-6);
        }
    }
}
