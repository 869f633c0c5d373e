//! What every test of differential abundance starts from: the tables, their filter and their design.

mod design;
mod filter;
mod floor;
mod reads;
mod shares;
mod study;

pub use design::{Design, Row};
pub use filter::{Selection, select_taxa};
pub use floor::find_floor;
pub use reads::{Parts, Reads};
pub use shares::find_one_read;
pub use study::{Counts, Study, Table, TableSet};

/// Why a study cannot be analysed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("At most {} tables can be analysed together.", TableSet::CAPACITY)]
    TooManyTables,
    #[error("The trait is constant, or the confounders and the tables determine it.")]
    TraitDetermined,
    #[error("Fewer than two taxa have an effect that can be estimated.")]
    TooFewTaxa,
    #[error(
        "No permutation changes the trait: it is constant among the samples that may be \
         exchanged, which are those in the same tables and stratum."
    )]
    NothingToPermute,
    #[error("There is not enough memory for this analysis. Test fewer taxa, or free some.")]
    OutOfMemory(#[from] std::collections::TryReserveError),
    #[error(transparent)]
    Scheme(#[from] combiseq_resampling::Error),
    #[error(transparent)]
    Interrupted(#[from] combiseq_compute::Interrupted),
}
