//! From the effects of replicates to p-values and standard errors.

mod jackknife;
mod lopsided;
mod permutation;
mod pvalues;
mod ranks;
mod replicates;
mod tally;
mod wald;

pub use jackknife::{Jackknife, jackknife};
pub use lopsided::{Lopsided, discount_lopsided};
pub use permutation::permute;
pub use pvalues::{Stopping, Test};
pub use wald::{Wald, WaldTest};

/// Replicates are drawn and fitted this many at a time.
const ROUND: usize = 1000;
