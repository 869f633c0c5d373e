use combiseq_compute::Interrupted;

/// Why a study cannot be analysed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error(
        "At most {} tables can be analysed together.",
        crate::study::TableSet::CAPACITY
    )]
    TooManyTables,
    #[error("The trait is constant, or the confounders and the tables determine it.")]
    TraitDetermined,
    #[error("Fewer than two taxa have an effect that can be estimated.")]
    TooFewTaxa,
    #[error(
        "Part of the trait varies within clusters and part does not, so neither samples nor whole \
         clusters can be permuted. Test the two parts separately."
    )]
    TraitPartlyWithinClusters,
    #[error(
        "The trait is constant within clusters, so whole clusters must be permuted, but some lie \
         in more than one stratum. Give the strata as a confounder instead."
    )]
    ClustersSpanStrata { samples: Vec<usize> },
    #[error(
        "No permutation changes the trait: it is constant among the samples that may be \
         exchanged, which are those in the same tables, stratum and (if the trait varies within \
         clusters) cluster."
    )]
    NothingToPermute,
    #[error(transparent)]
    Interrupted(#[from] Interrupted),
}
