//! The entry point of the test of links between taxa and features.

use combiseq_score::links::{self as core, Comparison, Link, Links, Options};
use extendr_api::prelude::*;

use crate::convert::{positions, reply};
use crate::job;
use crate::study::with_study;

#[extendr]
fn link_features(study: List, taxa: Robj, control: List) -> List {
    reply(|| {
        let options = Options {
            taxa: positions(&taxa)?,
            level: combiseq_compute::simd::level(),
        };
        let links = with_study(&study, |study| {
            job::run(&control, |monitor| core::link(study, &options, monitor))
        })?;
        Ok(links_to_r(&links))
    })
}

fn links_to_r(links: &Links) -> List {
    let (columns, taxa) = (&links.columns, links.reliability.len());
    let pairs = || (0..columns.len() * taxa).map(|i| &columns[i / taxa].links[i % taxa]);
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
        units = columns.iter().map(|x| x.units as i32).collect_robj(),
        rescored = columns.iter().map(|x| x.rescored).collect_robj(),
        comparisons = links.comparisons.iter().map(name).collect_robj(),
        reliability = &links.reliability
    )
}

extendr_module! {
    mod links;
    fn link_features;
}
