//! LOCOM, LOCOM2 and Com-2seq on one engine.
//!
//! [`rank_references`] lists the candidates for the reference, and [`analyse`] estimates and tests
//! each taxon's effect. The safeguards, [`balance_depth`] and [`screen`], come before the test.

mod analysis;
mod batch;
mod effects;
mod jackknife;
mod joint;
mod layout;
mod logistic;
mod model;
mod pack;
mod safeguards;
mod spread;
#[cfg(test)]
mod tests;
mod values;
mod wald;

pub use analysis::{Analysis, Options, Permutations, analyse};
pub use jackknife::Jackknife;
pub use model::Weighting;
pub use safeguards::{Screen, Thinned, balance_depth, rank_references, screen};
pub use wald::Wald;
