//! LOCOM, LOCOM2 and Com-2seq on one engine.
//!
//! [`rank_references`] lists the candidates for the reference, and [`analyse`] estimates and tests
//! each taxon's effect. [`balance_depth`] may come before both.

#![forbid(unsafe_code)]

mod analysis;
mod batch;
mod depth;
mod effects;
mod jackknife;
mod layout;
mod logistic;
mod lopsided;
mod model;
mod pack;
mod reference;
#[cfg(test)]
mod tests;
mod values;
mod wald;

pub use analysis::{Analysis, Options, Permutations, analyse};
pub use depth::{Thinned, balance_depth};
pub use jackknife::Jackknife;
pub use lopsided::Lopsided;
pub use model::Weighting;
pub use reference::rank_references;
pub use wald::Wald;
