//! Step 5: each taxon's `effects` for a trait of one column, and the tables' `agreement` on them.

mod agreement;
mod effects;

pub use agreement::Agreement;
pub use effects::{Effect, Effects, Estimator};
