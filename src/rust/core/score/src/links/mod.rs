//! Every taxon against every feature. docs/links.md has the method.
//!
//! `taxa` scores the tables once for all features, with the `covariates` regressed out. A `part` is
//! what is compared: samples, samples within clusters, or clusters. `pairs` tests one feature there.

mod covariates;
mod draws;
mod pairs;
mod part;
mod taxa;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use combiseq_compute::Monitor;
use combiseq_study::{Error, Study};
use fearless_simd::Level;
use ndarray::ArrayView1;
use rayon::prelude::*;

use crate::vectors::Vectors;
use covariates::{Covariates, log_depths};
use pairs::Feature;
pub use pairs::Link;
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
    /// Whether the taxa were scored for this feature alone, as it goes with depth or a large shift.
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
    let (comparisons, depths) = (Comparison::all(study), log_depths(study));
    let model = |depths| Model::new(study, depths, &options.taxa, vectors, monitor);
    let (sized, plain) = (model(&depths), model(&[]));
    let (shared, reliability) = sized.scorer.shared()?;
    let linker = Linker {
        wholes: sized
            .wholes
            .iter()
            .map(|part| part.scores(&shared, vectors))
            .collect(),
        reliability: &reliability,
        shared,
        depths: &depths,
        sized,
        plain,
        vectors,
    };

    let count = study.traits.ncols() * comparisons.len();
    monitor.expect(count as u64);
    let parts = comparisons.len();
    let values = |i: usize| study.traits.column(i / parts);
    let first = (0..count).into_par_iter().map(|i| {
        monitor.check()?;
        let column = linker.with_shared_scores(values(i), i % parts);
        monitor.advance(column.is_some().into());
        Ok(column)
    });
    let first: Vec<_> = first.collect::<Result<_, Error>>()?;
    // Scoring is parallel in itself, and this way only one further set of scores is held at a time.
    let columns = first.into_iter().enumerate().map(|(i, done)| match done {
        Some(done) => Ok(done),
        None => linker
            .with_own_scores(values(i), i % parts)
            .inspect(|_| monitor.advance(1)),
    });
    Ok(Links {
        columns: columns.collect::<Result<_, Error>>()?,
        comparisons,
        reliability,
    })
}

/// One choice of covariates.
struct Model<'a, 'b> {
    study: &'a Study<'b>,
    covariates: Covariates,
    scorer: Scorer<'a, 'b>,
    /// For each comparison, the part with every sample.
    wholes: Vec<Part>,
}

impl<'a, 'b> Model<'a, 'b> {
    fn new(
        study: &'a Study<'b>,
        depths: &[Vec<f64>],
        taxa: &'a [usize],
        vectors: Vectors,
        monitor: &'a Monitor,
    ) -> Self {
        let covariates = Covariates::new(study, depths);
        let whole = |comparison| Part::new(study, &covariates, comparison, |_| true);
        Self {
            scorer: Scorer::new(study, &covariates, taxa, vectors, monitor),
            wholes: Comparison::all(study).into_iter().map(whole).collect(),
            covariates,
            study,
        }
    }

    /// The part with the samples that have these values.
    fn part(&self, values: ArrayView1<f64>, comparison: usize) -> Cow<'_, Part> {
        let (whole, is_known) = (&self.wholes[comparison], |i: usize| !values[i].is_nan());
        match (0..values.len()).all(is_known) {
            true => Cow::Borrowed(whole),
            false => Cow::Owned(Part::new(
                self.study,
                &self.covariates,
                whole.comparison,
                is_known,
            )),
        }
    }
}

struct Linker<'a, 'b> {
    /// The shared scores have the depths as covariates. A feature's own are thinned instead, which
    /// also holds where a depth follows from the taxa, as in a table that was rarefied and then cut.
    sized: Model<'a, 'b>,
    plain: Model<'a, 'b>,
    depths: &'a [Vec<f64>],
    shared: TaxonScores,
    /// For each comparison, the shared scores of every sample.
    wholes: Vec<PartScores>,
    reliability: &'a [f64],
    vectors: Vectors,
}

impl Linker<'_, '_> {
    /// `None` if the feature needs scores of its own.
    fn with_shared_scores(&self, values: ArrayView1<f64>, comparison: usize) -> Option<Column> {
        let [part, plain] = [&self.sized, &self.plain].map(|model| model.part(values, comparison));
        let column = |links| Column {
            units: part.rows(),
            rescored: false,
            links,
        };
        let features = [&part, &plain].map(|part| Feature::new(part, values, self.vectors));
        let [Some(feature), Some(plain)] = features else {
            return Some(column(vec![Link::UNTESTED; self.reliability.len()]));
        };
        if self.depths.iter().any(|depths| plain.goes_with(depths)) {
            return None;
        }
        let whole = &self.wholes[comparison];
        let scores = match &part {
            Cow::Owned(part) => &part.scores(&self.shared, self.vectors),
            Cow::Borrowed(_) => whole,
        };
        feature
            .links(scores, whole, &self.shared.slopes, self.reliability)
            .map(column)
    }

    fn with_own_scores(&self, values: ArrayView1<f64>, comparison: usize) -> Result<Column, Error> {
        let part = self.plain.part(values, comparison);
        let feature = Feature::new(&part, values, self.vectors).expect("it was seen to vary");
        let (scores, statistics) = self.plain.scorer.for_trait(&feature.by_sample())?;
        Ok(Column {
            links: feature.links_of(&part.scores(&scores, self.vectors), &statistics),
            units: part.rows(),
            rescored: true,
        })
    }
}
