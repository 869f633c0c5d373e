//! From the effects of replicates to p-values and standard errors.

mod jackknife;
mod permutation;
mod pvalues;
mod ranks;
mod tally;
mod wald;

pub use jackknife::{Jackknife, jackknife};
pub use permutation::{Permutations, Test, permute};
pub use pvalues::Stopping;
pub use wald::Wald;

/// Replicates are drawn and fitted this many at a time.
const ROUND: usize = 1000;
