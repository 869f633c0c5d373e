//! Step 4: p-values, with the scores held fixed and the trait drawn again from its `null`
//! distribution.
//!
//! The `saddlepoint` gives each taxon's `evidence` with nothing drawn. Only a `small` study and the
//! `global` test need replicates. `discoveries` weighs the p-values for the false discovery rate.

mod discoveries;
mod evidence;
mod global;
mod null;
mod saddlepoint;
mod shuffles;
mod small;

pub use discoveries::weighted_p;
pub use evidence::{Evidence, Outcome};
pub use global::{Global, Stopping, global_test};
pub use null::Null;
pub use small::pool_relabellings;
