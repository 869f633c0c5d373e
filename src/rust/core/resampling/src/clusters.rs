//! Whether a trait is compared within clusters or between them.

use ndarray::ArrayView2;

use crate::basis::{Basis, standardise};
use crate::{Error, Groups};

/// `traits` has a row for each sample.
pub fn varies_within(traits: ArrayView2<f64>, clusters: &Groups) -> Result<bool, Error> {
    // The rank counts, and not the columns: levels may vary within clusters while their sum does not.
    let mut within = Basis::default();
    for column in traits.columns() {
        within.add(clusters.deviations(&standardise(column)));
    }
    match within.rank() {
        0 => Ok(false),
        all if all == traits.ncols() => Ok(true),
        _ => Err(Error::TraitPartlyWithinClusters),
    }
}
