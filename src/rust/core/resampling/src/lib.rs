//! Resampling, for any statistic. This crate knows no taxa and no tables.
//!
//! A [`Scheme`] says which samples are independent and draws replicates, a [`Statistic`] gives its
//! values in each, and [`permute`] counts them until all p-values are settled.

pub mod basis;
mod clusters;
mod groups;
mod permutation;
mod pvalues;
mod ranks;
mod replicates;
mod scheme;
mod shuffle;
mod statistic;
mod tally;
#[cfg(test)]
mod tests;

pub use basis::Basis;
pub use clusters::{is_most, share_within};
pub use groups::Groups;
pub use permutation::permute;
pub use pvalues::{Stopping, Test, p_values, q_values};
pub use replicates::Replicates;
pub use scheme::{Replicate, Scheme};
pub use shuffle::Shuffler;
pub use statistic::{Block, Family, Hypothesis, Sides, Statistic};
pub use tally::{Tally, snap};

/// Replicates are drawn and evaluated this many at a time.
pub const ROUND: usize = 1000;

/// Why a design has no valid scheme.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error(
        "Part of the trait varies within clusters and part does not, so neither samples nor whole \
         clusters can be permuted. Test the two parts separately."
    )]
    TraitPartlyWithinClusters,
    #[error(
        "The trait is compared between clusters, so whole clusters must be permuted, but some lie \
         in more than one stratum. Give the strata as a confounder instead."
    )]
    ClustersSpanStrata { samples: Vec<usize> },
}
