//! Every taxon against every feature. docs/links.md has the method.
//!
//! `taxa` scores the tables once for all features, with the `covariates` regressed out. A `part` is
//! what is compared: samples, samples within clusters, or clusters. `pairs` tests one feature there.

mod covariates;
mod pairs;
mod part;
mod taxa;
#[cfg(test)]
mod tests;

use combiseq_compute::Monitor;
use combiseq_study::{Error, Study};
use fearless_simd::Level;
use ndarray::ArrayView1;
use rayon::prelude::*;

use crate::vectors::Vectors;
use covariates::Covariates;
pub use pairs::Link;
use pairs::{Feature, Outcome};
pub use part::Comparison;
use part::{Part, PartScores};
use taxa::{Scorer, TaxonScores};

#[derive(Debug, Clone)]
pub struct Options {
    /// The taxa to test.
    pub taxa: Vec<usize>,
    pub level: Level,
}

/// One feature's links in one comparison.
#[derive(Debug, Clone)]
pub struct Column {
    /// Along the taxa.
    pub links: Vec<Link>,
    /// The samples that were compared, or the clusters if those were.
    pub units: usize,
    /// Whether the feature goes with so large a shift that the taxa were scored for it alone.
    pub rescored: bool,
}

#[derive(Debug, Clone)]
pub struct Links {
    pub comparisons: Vec<Comparison>,
    /// By feature and then comparison.
    pub columns: Vec<Column>,
    /// For each taxon, from 0 to 1, by how many samples carry it.
    pub reliability: Vec<f64>,
}

/// The study's traits are the features, with NaN where one is missing. No feature's links depend on
/// the other features.
pub fn link(study: &Study, options: &Options, monitor: &Monitor) -> Result<Links, Error> {
    let vectors = Vectors(options.level);
    let covariates = Covariates::new(study);
    let scorer = Scorer::new(study, &covariates, &options.taxa, vectors, monitor);
    let (shared, reliability) = scorer.shared()?;
    let comparisons = Comparison::all(study);
    let whole = |&comparison: &Comparison| {
        let part = Part::new(study, &covariates, comparison, |_| true);
        (part.scores(&shared, vectors), part)
    };
    let linker = Linker {
        wholes: comparisons.iter().map(whole).collect(),
        reliability: &reliability,
        shared: &shared,
        covariates: &covariates,
        scorer: &scorer,
        study,
        vectors,
    };

    let count = study.traits.ncols() * comparisons.len();
    monitor.expect(count as u64);
    let column = |i: usize, may_rescore: bool| {
        monitor.check()?;
        let values = study.traits.column(i / comparisons.len());
        let column = linker.column(values, i % comparisons.len(), may_rescore)?;
        monitor.advance(column.is_some().into());
        Ok(column)
    };
    let first = (0..count).into_par_iter().map(|i| column(i, false));
    let first: Vec<_> = first.collect::<Result<_, Error>>()?;
    // Scoring is parallel in itself, and this way only one further set of scores is held at a time.
    let finish = |(i, done): (usize, Option<Column>)| match done {
        Some(done) => Ok(done),
        None => Ok(column(i, true)?.expect("it may be scored again")),
    };
    let columns = first.into_iter().enumerate().map(finish);
    Ok(Links {
        columns: columns.collect::<Result<_, Error>>()?,
        comparisons,
        reliability,
    })
}

struct Linker<'a, 'b> {
    study: &'a Study<'b>,
    covariates: &'a Covariates,
    scorer: &'a Scorer<'a, 'b>,
    shared: &'a TaxonScores,
    reliability: &'a [f64],
    /// For each comparison: the shared scores in the part with every sample, and that part.
    wholes: Vec<(PartScores, Part)>,
    vectors: Vectors,
}

impl Linker<'_, '_> {
    /// `None` if the feature needs scores of its own, and may not have them.
    fn column(
        &self,
        values: ArrayView1<f64>,
        comparison: usize,
        may_rescore: bool,
    ) -> Result<Option<Column>, Error> {
        let (whole_scores, whole) = &self.wholes[comparison];
        let own = values.iter().any(|x| x.is_nan()).then(|| {
            let is_known = |sample: usize| !values[sample].is_nan();
            Part::new(self.study, self.covariates, whole.comparison, is_known)
        });
        let part = own.as_ref().unwrap_or(whole);
        let column = |links, rescored| {
            let units = part.rows();
            Ok(Some(Column {
                links,
                units,
                rescored,
            }))
        };
        let Some(feature) = Feature::new(part, values, self.vectors) else {
            return column(vec![Link::UNTESTED; self.reliability.len()], false);
        };
        if may_rescore {
            let (scores, statistics) = self.scorer.for_trait(&feature.by_sample())?;
            let scores = part.scores(&scores, self.vectors);
            return column(feature.links_of(&scores, &statistics), true);
        }
        let own_scores = own
            .as_ref()
            .map(|own| own.scores(self.shared, self.vectors));
        let scores = own_scores.as_ref().unwrap_or(whole_scores);
        match feature.links(scores, whole_scores, &self.shared.slopes, self.reliability) {
            Outcome::Links(links) => column(links, false),
            Outcome::LargeShift => Ok(None),
        }
    }
}
