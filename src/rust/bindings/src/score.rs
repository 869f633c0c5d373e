//! The entry point of the score test.

use combiseq_compute::{Monitor, Vectors, simd};
use combiseq_score::{
    self as core, Against, Agreement, Analysis, Constants, Context, Effect, Effects, Options,
    Scoring, Stopping,
};
use extendr_api::prelude::*;

use crate::convert::{Reply, field, malformed, positions, positions_to_r, reply};
use crate::job;
use crate::study::with_study;

#[extendr]
fn score_abundance(study: List, options: List, control: List) -> List {
    reply(|| {
        let (constants, options) = (constants_from_r(&options)?, options_from_r(&options)?);
        let analysis = with_study(&study, |study| {
            job::run(&control, |monitor| {
                core::analyse(study, &options, context(&constants, monitor))
            })
        })?;
        Ok(analysis_to_r(&analysis))
    })
}

pub(crate) fn context<'a>(constants: &'a Constants, monitor: &'a Monitor) -> Context<'a> {
    Context {
        vectors: Vectors(simd::level()),
        constants,
        monitor,
    }
}

/// The method's own, but for those that a study of it has moved.
pub(crate) fn constants_from_r(options: &List) -> Reply<Constants> {
    let (mut constants, moved) = (Constants::default(), field::<List>(options, "constants")?);
    for (name, _) in moved.iter() {
        *constants.named(name).ok_or_else(|| malformed(name))? = field(&moved, name)?;
    }
    Ok(constants)
}

pub(crate) fn scoring_from_r(options: &List) -> Reply<Scoring> {
    let (sizes, range): (Robj, Robj) = (field(options, "sizes")?, field(options, "range")?);
    let of_table = |sizes: Robj| sizes.as_real_vector().ok_or_else(|| malformed("sizes"));
    Ok(Scoring {
        against: match (
            sizes.as_list().filter(|tables| !tables.is_empty()),
            range.as_real_slice(),
        ) {
            (Some(tables), _) => {
                Against::Sizes(tables.values().map(of_table).collect::<Reply<_>>()?)
            }
            (_, Some(&[low, high])) => Against::Range([low, high]),
            _ => Against::Auto,
        },
        taxa: positions(&field(options, "taxa")?)?,
        variables: positions(&field(options, "variables")?)?,
        main_effect: positions(&field(options, "main_effect")?)?,
    })
}

fn options_from_r(options: &List) -> Reply<Options> {
    let stopping = Stopping {
        hits: field(options, "hits")?,
        at_most: field(options, "at_most")?,
        seed: field(options, "seed")?,
    };
    Ok(Options {
        scoring: scoring_from_r(options)?,
        is_product: field(options, "is_product")?,
        global: field::<bool>(options, "global")?.then_some(stopping),
        weighs: field(options, "weighs")?,
        confidence: field::<Robj>(options, "confidence")?.as_real(),
    })
}

fn analysis_to_r(analysis: &Analysis) -> List {
    let effect = |which: fn(&Effects) -> &Effect| {
        let each =
            |of: fn(&Effect) -> f64| analysis.effects.iter().map(which).map(of).collect_robj();
        list!(
            estimate = each(|e| e.estimate),
            error = each(|e| e.error),
            low = each(|e| e.low),
            high = each(|e| e.high),
            p = each(|e| e.p)
        )
    };
    let agreement = |of: fn(&Agreement) -> f64| analysis.agreement.iter().map(of).collect_robj();
    list!(
        taxa = positions_to_r(&analysis.taxa),
        p = &analysis.p,
        weighted = &analysis.weighted_p,
        by_prevalence = analysis.by_prevalence.iter().copied().collect_robj(),
        direction = &analysis.signs,
        global = analysis.global.map(|global| global.p),
        permutations = analysis
            .global
            .map_or(0.0, |global| global.replicates as f64),
        log_fold = effect(|e| &e.log_fold),
        presence = effect(|e| &e.presence),
        agreement = list!(
            heterogeneity = agreement(|a| a.heterogeneity),
            i_squared = agreement(|a| a.i_squared),
            replicated = agreement(|a| a.replicated),
            rests_on_one = agreement(|a| a.rests_on_one.into())
        ),
        typical = &analysis.typical,
        range = analysis.range.to_vec(),
        steady = analysis.steady,
        samples = positions_to_r(&analysis.samples),
        is_small = analysis.is_small,
        arrangements = analysis.arrangements
    )
}

extendr_module! {
    mod score;
    fn score_abundance;
}
