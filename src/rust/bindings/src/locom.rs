//! Entry points of the published tests.

use combiseq_locom::{self as core, Analysis, Options, Weighting};
use combiseq_resampling::Stopping;
use combiseq_study::Error;
use extendr_api::prelude::*;

use crate::convert::{Reply, array_to_r, field, malformed, positions, positions_to_r, reply};
use crate::job;
use crate::study::{tests_to_r, with_study, with_tables};

#[extendr]
fn rank_references(tables: List, taxa: Robj, control: List) -> List {
    reply(|| {
        let taxa = positions(&taxa)?;
        let ranked = with_tables(&tables, |tables| {
            job::run(&control, |_| {
                Ok::<_, Error>(core::rank_references(&tables, &taxa))
            })
        })?;
        Ok(positions_to_r(&ranked))
    })
}

#[extendr]
fn balance_depth(study: List, tables: Robj, seed: i32, control: List) -> List {
    reply(|| {
        let tables = positions(&tables)?;
        let thinned = with_study(&study, |study| {
            let each = || {
                tables
                    .iter()
                    .map(|&t| core::balance_depth(study, t, seed))
                    .collect()
            };
            job::run(&control, |_| Ok::<Vec<_>, Error>(each()))
        })?;
        Ok(List::from_values(thinned.into_iter().map(
            |thinned| match thinned {
                Some(thinned) => list!(ratio = thinned.ratio, values = thinned.values).into(),
                None => Robj::from(()),
            },
        )))
    })
}

#[extendr]
fn screen_taxa(study: List, taxa: Robj, control: List) -> List {
    reply(|| {
        let taxa = positions(&taxa)?;
        let screen = with_study(&study, |study| {
            job::run(&control, |monitor| core::screen(study, &taxa, monitor))
        })?;
        Ok(list!(
            change = screen.change,
            steady = screen.is_steady,
            p = screen.p,
            presence = screen.presence,
            misled = screen.misled,
            shift = screen.shift,
            shift_p = screen.shift_p
        ))
    })
}

#[extendr]
fn analyse_locom(study: List, options: List, control: List) -> List {
    reply(|| {
        let options = options_from_r(&options)?;
        let analysis = with_study(&study, |study| {
            job::run(&control, |monitor| core::analyse(study, &options, monitor))
        })?;
        Ok(analysis_to_r(&analysis))
    })
}

fn options_from_r(options: &List) -> Reply<Options> {
    let weighting = |name: &String| match name.as_str() {
        "count" => Ok(Weighting::Count),
        "equal" => Ok(Weighting::Equal),
        "share" => Ok(Weighting::Share),
        _ => Err(malformed("weightings")),
    };
    let stopping = |rule: List| -> Reply<_> {
        Ok(Stopping {
            fdr: field(&rule, "fdr")?,
            rejections: field(&rule, "rejections")?,
            at_least: field(&rule, "at_least")?,
            at_most: field(&rule, "at_most")?,
        })
    };
    let stopping = field::<Robj>(options, "stopping")?
        .as_list()
        .filter(|rule| !rule.is_empty())
        .map(stopping)
        .transpose()?;
    let columns = |columns: Robj| -> Reply<_> {
        let columns = positions(&columns)?;
        Ok(columns[0]..columns[0] + columns.len())
    };
    Ok(Options {
        taxa: positions(&field(options, "taxa")?)?,
        reference: field::<usize>(options, "reference")? - 1,
        weightings: field::<Vec<String>>(options, "weightings")?
            .iter()
            .map(weighting)
            .collect::<Reply<_>>()?,
        penalise_below: field(options, "penalise_below")?,
        jackknife: field::<Robj>(options, "jackknife_df")?.as_real(),
        leeway: field(options, "leeway")?,
        set_aside: positions(&field(options, "set_aside")?)?,
        factors: field::<List>(options, "factors")?
            .values()
            .map(columns)
            .collect::<Reply<_>>()?,
        mend_locom2: field(options, "mend_locom2")?,
        stopping,
        seed: field(options, "seed")?,
        room: Options::ROOM,
        level: combiseq_compute::simd::level(),
    })
}

/// Values that have several indices come as flat vectors, the trait's column running fastest.
fn analysis_to_r(analysis: &Analysis) -> List {
    fn flat<'a, T>(items: &'a [T], values: impl Fn(&'a T) -> &'a [f64]) -> Vec<f64> {
        items.iter().flat_map(values).copied().collect()
    }
    let (jackknife, permutations) = (&analysis.jackknife, &analysis.permutations);
    let wald = &permutations.wald;
    list!(
        taxa = positions_to_r(&analysis.taxa),
        effects = array_to_r(&analysis.effects.t()),
        jackknife = list!(
            covariance = flat(jackknife, |j| j.covariance.as_slice()),
            df = flat(jackknife, |j| &j.df),
            p = flat(jackknife, |j| std::slice::from_ref(&j.p))
        ),
        wald = list!(
            effect = flat(wald, |w| &w.effect),
            covariance = flat(wald, |w| w.covariance.as_slice())
        ),
        tests = tests_to_r(&permutations.tests),
        permutations = permutations.completed as f64,
        arrangements = analysis.arrangements,
        shuffles = analysis.shuffles.map_or(Robj::from(()), Robj::from),
        least_p = analysis.least_p
    )
}

extendr_module! {
    mod locom;
    fn rank_references;
    fn balance_depth;
    fn screen_taxa;
    fn analyse_locom;
}
