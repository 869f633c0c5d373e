//! The guard against many taxa that change the same way.
//!
//! They pull the median after them, so that taxa that did not change seem to go the other way.
//! Those must also differ from the median of the rest. Centring comes after fitting, so the stored
//! replicates serve again.

use combiseq_compute::{Interrupted, Monitor};
use combiseq_resampling::{Replicates, Sides, Tally, Test, p_values, snap};
use rayon::prelude::*;

use crate::effects::median;
use crate::wald::WaldTest;

/// Taxa with a p-value under this decide whether the guard acts...
const CHANGED: f64 = 0.01;
/// ...and those under this are set aside.
const MOVED: f64 = 0.05;
/// Stored effects are rounded to single precision, so their differences tie when this close.
const STORED_TIE: f64 = 1e-6;

/// When the guard acts.
#[derive(Debug, Clone, Copy)]
pub struct Lopsided {
    /// By how many the changed taxa of one side must outnumber those of the other.
    pub excess: f64,
    /// A taxon of the other side must have a q-value under this.
    pub fdr: f64,
}

/// Raises the p-values of the smaller side, and gives the taxa that were set aside for that: none
/// if nothing is detected there, and `None` if the sides are even. The last of `tests` decides.
pub fn discount_lopsided(
    rule: Lopsided,
    tests: &mut [Test],
    replicates: Replicates,
    reference: usize,
    wald: Option<&WaldTest>,
    monitor: &Monitor,
) -> Result<Option<Vec<usize>>, Interrupted> {
    let Some(sides) = sides(tests, &replicates, rule.excess) else {
        return Ok(None);
    };
    let (headline, taxa) = (&tests[tests.len() - 1], 0..sides.len());
    let is_opposed: Vec<bool> = sides.iter().map(|&side| side < 0).collect();
    if !taxa
        .clone()
        .any(|j| is_opposed[j] && headline.q[j] < rule.fdr)
    {
        return Ok(Some(Vec::new()));
    }
    let stays = |j: usize| sides[j] <= 0 || headline.p[j] >= MOVED || j == reference;
    let stays: Vec<bool> = taxa.clone().map(stays).collect();

    let again = recentre(replicates, &is_opposed, &stays);
    for (test, again) in tests.iter_mut().zip(p_values_of(again, wald, monitor)?) {
        let mut p = std::mem::take(&mut test.p);
        let opposed = taxa.clone().filter(|&j| is_opposed[j]);
        opposed
            .zip(again)
            .for_each(|(j, again)| p[j] = p[j].max(again));
        *test = Test::new(test.name, p, test.global);
    }
    Ok(Some(taxa.filter(|&j| !stays[j]).collect()))
}

/// 1 for each taxon that goes the way of the many and -1 for the others, in the trait column where
/// they are furthest ahead, if that is by `excess`.
fn sides(tests: &[Test], replicates: &Replicates, excess: f64) -> Option<Vec<i32>> {
    let (components, traits) = (
        replicates.family.components,
        replicates.family.tests[0].components.len(),
    );
    let headline = &tests[tests.len() - 1].p;
    // A taxon's direction is that of the weighting with its smallest p-value.
    let sign = |taxon: usize, column: usize| {
        let by_p = |&a: &usize, &b: &usize| tests[a].p[taxon].total_cmp(&tests[b].p[taxon]);
        let weighting = (0..components / traits).min_by(by_p).unwrap_or(0);
        let effect = replicates.tallies[taxon * components + weighting * traits + column].observed;
        i32::from(effect > 0.0) - i32::from(effect < 0.0)
    };
    let lead = |column: usize| {
        let changed = (0..headline.len()).filter(|&j| headline[j] < CHANGED);
        (column, changed.map(|j| sign(j, column)).sum::<i32>())
    };
    let (column, lead) = (0..traits).map(lead).min_by_key(|(_, lead)| -lead.abs())?;
    let sides = (0..headline.len()).map(|j| sign(j, column) * lead.signum());
    (f64::from(lead.abs()) >= excess).then(|| sides.collect())
}

fn p_values_of(
    mut replicates: Replicates,
    wald: Option<&WaldTest>,
    monitor: &Monitor,
) -> Result<Vec<Vec<f64>>, Interrupted> {
    // Only joint counts need ranks.
    let counts = match replicates.family.components {
        1 => vec![replicates.estimate(0)],
        _ => replicates.rank(monitor)?.0,
    };
    let permuted = counts
        .iter()
        .map(|counts| p_values(counts, replicates.completed));
    let observed: Vec<f64> = replicates
        .tallies
        .iter()
        .map(|t| t.observed.into())
        .collect();
    let normal = wald.map(|test| {
        test.run(&observed, &replicates)
            .iter()
            .map(|w| w.p)
            .collect()
    });
    Ok(permuted.chain(normal).collect())
}

/// The stored replicates of the `chosen` taxa, centred on the median of the `central` ones.
fn recentre(all: Replicates, chosen: &[bool], central: &[bool]) -> Replicates {
    let components = all.family.components;
    let medians: Vec<_> = (0..components)
        .map(|component| {
            let taxa = all.tallies.chunks(components).zip(central);
            let central = taxa.filter(|taxon| *taxon.1);
            medians(&central.map(|taxon| &taxon.0[component]).collect::<Vec<_>>())
        })
        .collect();
    let recentre = |(i, tally): (usize, Tally)| {
        let (centre, medians) = &medians[i % components];
        let observed = snap(f64::from(tally.observed) - centre, 0.0, STORED_TIE);
        let shifted = |(&x, median): (&f32, &f64)| {
            let is_tie = x == tally.observed;
            let effect = if is_tie {
                observed
            } else {
                f64::from(x) - median
            };
            snap(effect, observed, STORED_TIE) as f32
        };
        let mut again = Tally::new(observed as f32, Sides::Both, medians.len());
        again.add(
            &tally
                .stored
                .iter()
                .zip(medians)
                .map(shifted)
                .collect::<Vec<_>>(),
        );
        again
    };
    let tallies = all.tallies.into_par_iter().enumerate();
    let tallies = tallies.filter(|(i, _)| chosen[i / components]);
    Replicates::new(tallies.map(recentre).collect(), all.family)
}

/// The median over `tallies` of the observed effect, and of each stored replicate.
fn medians(tallies: &[&Tally]) -> (f64, Vec<f64>) {
    let of = |keys: &mut _, value: &dyn Fn(&Tally) -> f32| {
        median(tallies.iter().map(|tally| f64::from(value(tally))), keys)
    };
    let replicates = (0..tallies[0].stored.len())
        .into_par_iter()
        .map_init(Vec::new, |keys, r| of(keys, &|tally| tally.stored[r]));
    (
        of(&mut Vec::new(), &|tally| tally.observed),
        replicates.collect(),
    )
}
