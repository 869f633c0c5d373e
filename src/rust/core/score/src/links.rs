//! Every taxon against every feature, each of which is a term of its own.

use combiseq_study::{Error, Study};
use ndarray::ArrayView1;
use rayon::prelude::*;

use crate::Context;
use crate::engine::{Centred, Engine, Scoring};
use crate::normal::either;
use crate::prepare::{Comparison, Layout, Term, Trait};
use crate::score::{Mixture, PREVALENCE, joint_reliability};
use crate::test::{Evidence, Null};

/// A comparison needs this many degrees of freedom.
const LEAST_FREEDOM: usize = 4;

#[derive(Debug, Clone, Copy)]
pub struct Link {
    /// Of the feature with the score that has the smaller p-value, given the covariates and the shift.
    pub correlation: f64,
    /// Two-sided, and for the better of two scores. NaN if the pair was not tested.
    pub p: f64,
    pub by_prevalence: bool,
}

const UNTESTED: Link = Link {
    correlation: f64::NAN,
    p: f64::NAN,
    by_prevalence: false,
};

/// One feature in one comparison.
#[derive(Debug, Clone, Copy)]
pub struct Compared {
    /// The samples that were compared, or the clusters if those were.
    pub units: usize,
    /// Of its baselines, from the total (0) to the typical taxon (1). NaN if it was not tested.
    pub range: [f64; 2],
}

#[derive(Debug, Clone)]
pub struct Links {
    pub comparisons: Vec<Comparison>,
    /// By feature, comparison and taxon.
    pub links: Vec<Link>,
    /// By feature and comparison.
    pub compared: Vec<Compared>,
    /// For each taxon, from 0 to 1, by how many samples carry it.
    pub reliability: Vec<f64>,
}

/// The study's traits are the features, with NaN where one is missing. No feature's links depend on
/// the other features.
pub fn link(study: &Study, scoring: &Scoring, context: Context) -> Result<Links, Error> {
    let engine = Engine::new(study, scoring, context)?;
    let comparisons = match study.units().len() < study.traits.nrows() {
        true => study
            .scheme()
            .map(|_| vec![Comparison::Within, Comparison::Between])?,
        false => vec![Comparison::Samples],
    };
    let everyone = vec![true; study.traits.nrows()];
    let whole = |comparison: Comparison| {
        let units = engine.samples.units(comparison, &everyone);
        Layout::new(&engine.samples, comparison, units, Some(context.constants))
    };
    let layouts: Vec<_> = comparisons.iter().copied().map(whole).collect();
    let mixtures: Vec<_> = layouts
        .iter()
        .map(|layout| engine.mixtures(layout))
        .collect::<Result<_, _>>()?;

    let (taxa, columns) = (scoring.taxa.len(), study.traits.ncols() * comparisons.len());
    let mut links = Vec::new();
    links.try_reserve_exact(columns * taxa)?;
    links.resize(columns * taxa, UNTESTED);
    context.monitor.expect(columns as u64);
    let column = |(i, links): (usize, &mut [Link])| {
        let (feature, k) = (
            study.traits.column(i / comparisons.len()),
            i % comparisons.len(),
        );
        let units = link_feature(
            &engine,
            feature,
            (comparisons[k], &mixtures[k]),
            links,
            context,
        );
        context.monitor.advance(1);
        units
    };
    let reliability = |taxon: usize| {
        let carriers = mixtures[0].iter().map(|table| table[taxon].carriers);
        joint_reliability(carriers, &layouts[0], context.constants)
    };
    let compared = links.par_chunks_mut(taxa).enumerate().map(column);
    Ok(Links {
        compared: compared.collect::<Result<_, _>>()?,
        reliability: (0..taxa).map(reliability).collect(),
        comparisons,
        links,
    })
}

/// Fills in one feature's `links`.
fn link_feature(
    engine: &Engine,
    feature: ArrayView1<f64>,
    (comparison, mixtures): (Comparison, &[Vec<Mixture>]),
    links: &mut [Link],
    context: Context,
) -> Result<Compared, Error> {
    let values = Trait::ranked(feature);
    let layout = values.layout(&engine.samples, comparison, context.constants);
    let term = Term::new(&values, &layout, context.constants).ok();
    let Some(term) = term.filter(|_| layout.projection.freedom() >= LEAST_FREEDOM) else {
        return Ok(Compared {
            units: layout.units.len(),
            range: [f64::NAN; 2],
        });
    };
    let nulls = Null::all(&layout, &term, context.vectors);
    let Centred { scorer, range, .. } = engine.centred((&layout, &term, &nulls), mixtures)?;
    links
        .par_iter_mut()
        .enumerate()
        .with_min_len(64)
        .try_for_each(|(taxon, link)| {
            let scores = scorer.scores(&scorer.taxon(taxon));
            if let Some(evidence) = Evidence::untested(&scores, 1.0, &nulls) {
                // Only the better score's p-value counts, so the other's is not worked out.
                let best = evidence.larger();
                let (mut outcome, score) = (evidence.scores[best], &scores[best]);
                outcome.test(score, &nulls);
                let length = context.vectors.sum([&score.values[..]; 2]).sqrt();
                *link = Link {
                    correlation: (outcome.statistic / length).clamp(-1.0, 1.0),
                    p: either([outcome.p; 2], evidence.correlation),
                    by_prevalence: best == PREVALENCE,
                };
            }
            context.monitor.check()
        })?;
    Ok(Compared {
        units: layout.units.len(),
        range,
    })
}
