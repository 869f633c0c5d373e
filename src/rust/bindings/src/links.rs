//! The entry point of the test of links between taxa and features.

use combiseq_score::{self as core, Comparison, Link, Links};
use extendr_api::prelude::*;

use crate::convert::reply;
use crate::job;
use crate::score::{constants_from_r, context, scoring_from_r};
use crate::study::with_study;

#[extendr]
fn link_features(study: List, options: List, control: List) -> List {
    reply(|| {
        let (constants, scoring) = (constants_from_r(&options)?, scoring_from_r(&options)?);
        let links = with_study(&study, |study| {
            job::run(&control, |monitor| {
                core::link(study, &scoring, context(&constants, monitor))
            })
        })?;
        Ok(links_to_r(&links))
    })
}

fn links_to_r(links: &Links) -> List {
    let pairs = || links.links.iter();
    let or_missing = |x: f64| if x.is_nan() { f64::na() } else { x };
    let numbers = |of: fn(&Link) -> f64| pairs().map(|x| or_missing(of(x))).collect_robj();
    let name = |comparison: &Comparison| match comparison {
        Comparison::Samples => "samples",
        Comparison::Within => "within",
        Comparison::Between => "between",
    };
    list!(
        estimate = numbers(|link| link.correlation),
        p = numbers(|link| link.p),
        by_prevalence = pairs().map(|link| link.by_prevalence).collect_robj(),
        units = links.compared.iter().map(|x| x.units as i32).collect_robj(),
        range = links
            .compared
            .iter()
            .flat_map(|x| x.range)
            .map(or_missing)
            .collect::<Vec<_>>(),
        comparisons = links.comparisons.iter().map(name).collect_robj(),
        reliability = &links.reliability
    )
}

extendr_module! {
    mod links;
    fn link_features;
}
