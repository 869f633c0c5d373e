//! Every taxon against one term.

use combiseq_study::{Error, Study};
use rayon::prelude::*;

use crate::Context;
use crate::engine::{Centred, Engine, Scoring};
use crate::estimate::{Agreement, Effects, Estimator};
use crate::prepare::{Comparison, Term, Trait};
use crate::score::{PREVALENCE, Scorer};
use crate::test::{Evidence, Global, Null, Stopping, global_test, pool_relabellings, weighted_p};

#[derive(Debug, Clone)]
pub struct Options {
    pub scoring: Scoring,
    /// Whether the trait is an interaction.
    pub is_product: bool,
    /// `None` for no global test.
    pub global: Option<Stopping>,
    /// Whether the q-values have weights.
    pub weighs: bool,
    /// The confidence level of the intervals. `None` for no effects.
    pub confidence: Option<f64>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Analysis {
    /// The taxa that were tested: those whose own tables can show the trait's effect.
    pub taxa: Vec<usize>,
    pub p: Vec<f64>,
    /// Each p-value over its weight, from which the q-values follow.
    pub weighted_p: Vec<f64>,
    /// Whether the prevalence score has the smaller p-value, and the sign of the score that has.
    pub by_prevalence: Vec<bool>,
    pub signs: Vec<f64>,
    pub global: Option<Global>,
    /// For one unit of a trait of one column. Else empty.
    pub effects: Vec<Effects>,
    /// Likewise, if there are several tables.
    pub agreement: Vec<Agreement>,
    /// For each table, likewise, the change in the typical taxon's log share.
    pub typical: Vec<f64>,
    /// As in [`Centred`].
    pub range: [f64; 2],
    pub steady: Option<f64>,
    /// The samples that took part.
    pub samples: Vec<usize>,
    /// The number of distinct relabellings.
    pub arrangements: f64,
    /// Whether the taxa pooled theirs.
    pub is_small: bool,
}

pub fn analyse(study: &Study, options: &Options, context: Context) -> Result<Analysis, Error> {
    let (engine, constants) = (
        Engine::new(study, &options.scoring, context)?,
        context.constants,
    );
    let values = match study.traits.ncols() == 1 && !options.is_product {
        true => Trait::number(study.traits.column(0), constants),
        false => Trait::new(study.traits.view()),
    };
    let comparison = match (&study.clusters, study.within) {
        (None, _) => Comparison::Samples,
        (_, true) => Comparison::Within,
        (_, false) => study.scheme().map(|_| Comparison::Between)?,
    };
    let layout = values.layout(&engine.samples, comparison, constants);
    let (term, mixtures) = (
        Term::new(&values, &layout, constants)?,
        engine.mixtures(&layout)?,
    );
    let nulls = Null::all(&layout, &term, context.vectors);
    let Centred {
        scorer,
        range,
        steady,
        shifts,
    } = engine.centred((&layout, &term, &nulls), &mixtures)?;
    let (taxa, evidence) = test(&scorer, &nulls)?;
    if taxa.len() < 2 {
        return Err(Error::TooFewTaxa);
    }

    let tested = (&taxa[..], &evidence[..]);
    let p: Vec<f64> = evidence.iter().map(Evidence::p_value).collect();
    let mut analysis = Analysis {
        taxa: taxa.iter().map(|&j| options.scoring.taxa[j]).collect(),
        weighted_p: if options.weighs {
            weighted_p(&scorer, &nulls[0], tested)?
        } else {
            p.clone()
        },
        by_prevalence: evidence.iter().map(|x| x.best() == PREVALENCE).collect(),
        signs: evidence.iter().map(Evidence::sign).collect(),
        global: options
            .global
            .map(|rule| global_test(&scorer, &nulls, tested, rule))
            .transpose()?,
        samples: layout
            .units
            .iter()
            .flat_map(|unit| unit.samples.clone())
            .collect(),
        arrangements: nulls
            .iter()
            .map(Null::arrangements)
            .fold(f64::INFINITY, f64::min),
        is_small: nulls.iter().any(|null| is_small(null, context)),
        p,
        range,
        steady,
        ..Analysis::default()
    };
    if let Some(confidence) = options.confidence.filter(|_| term.columns() == 1) {
        let (estimator, unit) = (
            Estimator::new(&scorer, &nulls, confidence),
            values.unit.recip(),
        );
        let estimate = |(&taxon, evidence): (&usize, &Evidence)| {
            context.monitor.check()?;
            let (effects, agreement) = estimator.estimate(taxon, evidence);
            Ok((effects.times(unit), agreement))
        };
        let all = taxa.par_iter().zip(&evidence).map(estimate);
        let (effects, agreement): (_, Vec<_>) = all.collect::<Result<_, Error>>()?;
        (analysis.effects, analysis.agreement) =
            (effects, agreement.into_iter().flatten().collect());
        analysis.typical = shifts.iter().map(|shift| shift[0] * unit).collect();
    }
    Ok(analysis)
}

fn is_small(null: &Null, context: Context) -> bool {
    null.freedom() < context.constants.small_study
}

/// The taxa that can be tested, and what they show.
fn test(scorer: &Scorer, nulls: &[Null]) -> Result<(Vec<usize>, Vec<Evidence>), Error> {
    let (small, large): (Vec<&Null>, _) = nulls
        .iter()
        .partition(|null| is_small(null, scorer.context));
    let one = |taxon: usize| {
        scorer.context.monitor.check()?;
        let scores = scorer.scores(&scorer.taxon(taxon));
        Ok(
            Evidence::untested(&scores, scorer.reliability(taxon), nulls).map(|mut evidence| {
                for (outcome, score) in evidence.scores.iter_mut().zip(&scores) {
                    outcome.test(score, large.iter().copied());
                }
                (taxon, evidence)
            }),
        )
    };
    let all = (0..scorer.tables[0].mixtures.len())
        .into_par_iter()
        .map(one);
    let (taxa, mut evidence): (Vec<_>, Vec<_>) = all
        .collect::<Result<Vec<_>, Error>>()?
        .into_iter()
        .flatten()
        .unzip();
    for null in small {
        pool_relabellings(scorer, null, (&taxa, &mut evidence))?;
    }
    Ok((taxa, evidence))
}
