//! Whether a trait is compared within clusters or between them.

use ndarray::{ArrayView1, ArrayView2};

use crate::basis::{Basis, dot, standardise};
use crate::{Error, Groups};

/// Less than this share of a trait's variance is none.
const NOTHING: f64 = 1e-12;

/// The share of the trait's variance that lies within clusters, after the confounders. Both have a
/// row for each sample. For several columns it is the mean share, which no coding changes.
pub fn share_within(
    traits: ArrayView2<f64>,
    confounders: ArrayView2<f64>,
    clusters: &Groups,
) -> Result<f64, Error> {
    // A confounder may act otherwise within clusters than between them.
    let mut nuisance = [Basis::default(), Basis::default()];
    for column in confounders.columns() {
        for (basis, part) in nuisance.iter_mut().zip(parts(column, clusters)) {
            basis.add(part);
        }
    }
    let (mut whole, mut within) = (Basis::default(), Vec::new());
    for column in traits.columns() {
        let [inner, outer] = parts(column, clusters);
        let left = [nuisance[0].residual(inner), nuisance[1].residual(outer)].concat();
        if dot(&left, &left) > NOTHING * column.len() as f64 {
            within.extend(whole.add(left).map(<[f64]>::to_vec));
        }
    }
    let n = traits.nrows();
    let sum: f64 = within.iter().map(|unit| dot(&unit[..n], &unit[..n])).sum();
    let share = sum / within.len().max(1) as f64;

    // Levels may vary within clusters while their sum does not, so the rank counts.
    let mut tested = Basis::default();
    for unit in &within {
        let part = if is_most(share) {
            &unit[..n]
        } else {
            &unit[n..]
        };
        if dot(part, part) < NOTHING || tested.add(part.to_vec()).is_none() {
            return Err(Error::TraitPartlyWithinClusters);
        }
    }
    Ok(share)
}

/// Whether the part within clusters is the one to test, given its [`share_within`].
pub fn is_most(share: f64) -> bool {
    share >= 0.5 - NOTHING
}

/// A standardised column's deviations from its clusters' means, and those means.
fn parts(column: ArrayView1<f64>, clusters: &Groups) -> [Vec<f64>; 2] {
    let column = standardise(column);
    let inner = clusters.deviations(&column);
    let mean = |(x, deviation): (&f64, &f64)| x - deviation;
    let mut outer: Vec<f64> = column.iter().zip(&inner).map(mean).collect();
    if dot(&outer, &outer) < NOTHING * column.len() as f64 {
        outer.fill(0.0);
    }
    [inner, outer]
}
