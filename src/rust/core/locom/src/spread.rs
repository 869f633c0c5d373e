//! One size for the effects of several trait columns, which no coding of the trait changes.

use ndarray::{Array2, ArrayView2};

/// The covariance of the trait's residuals.
pub struct Spread(Array2<f64>);

impl Spread {
    pub fn new(residuals: ArrayView2<f64>) -> Self {
        Self(residuals.t().dot(&residuals) / residuals.nrows() as f64)
    }

    /// The standard deviation, over the rows, of what the trait adds to a taxon's log abundance.
    pub fn of(&self, effects: &[f64]) -> f64 {
        let terms = self
            .0
            .indexed_iter()
            .map(|((a, b), x)| x * effects[a] * effects[b]);
        terms.sum::<f64>().abs().sqrt()
    }
}
