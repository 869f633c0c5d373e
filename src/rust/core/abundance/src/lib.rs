//! Differential abundance in one or several tables: LOCOM, LOCOM2 and Com-2seq on one engine.
//!
//! [`select_taxa`] filters the taxa and ranks the candidates for the reference, and [`analyse`]
//! estimates and tests each taxon's effect. [`balance_depth`] may come before both.

mod analysis;
mod basis;
mod batch;
mod depth;
mod design;
mod effects;
mod error;
mod filter;
mod inference;
mod layout;
mod logistic;
mod model;
mod pack;
mod scheme;
mod shuffle;
mod study;
#[cfg(test)]
mod tests;

pub use analysis::{Analysis, Options, Permutations, analyse};
pub use depth::{Thinned, balance_depth};
pub use error::Error;
pub use filter::{Selection, select_taxa};
pub use inference::{Jackknife, Lopsided, Stopping, Test, Wald};
pub use model::Weighting;
pub use study::{Counts, Study, Table};
