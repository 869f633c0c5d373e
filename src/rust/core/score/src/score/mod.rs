//! Step 2: two bounded scores for each unit and taxon.
//!
//! `thinning` says what share of each sample's reads balances the depth, and `psi` scores a count
//! as if only that share were left. `levels` mixes such scores, `table` turns one table's into a
//! value for each unit, and `join` adds the tables up.

mod join;
mod levels;
mod main_effect;
mod psi;
mod table;
mod thinning;
mod weights;

pub use join::{Scorer, Taxon};
pub use levels::{
    ABUNDANCE, Mixture, PREVALENCE, SCORES, joint_reliability, mixtures, reliability,
};
pub use table::{Score, TableScorer, Typical};
pub use weights::RIDGE;
#[cfg(test)]
pub use {
    psi::{Counts, Weights},
    thinning::Thinning,
};
