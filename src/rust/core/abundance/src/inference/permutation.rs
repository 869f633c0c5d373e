//! The permutation tests: of each taxon, alone and jointly over components, and of the community.

use combiseq_compute::{Interrupted, Monitor};

use super::ROUND;
use super::pvalues::{Stopping, Test, p_values};
use super::replicates::Replicates;
use super::tally::{Tally, snap};
use crate::effects::Effects;
use crate::scheme::{Replicate, Scheme};
use crate::shuffle::Shuffler;

/// Effects of the standardised trait that are this close are equal.
const TIE: f64 = 1e-8;
/// No more replicates than this are stored, however few the taxa.
const MOST_STORED: usize = 1_000_000;

/// Runs the tests, storing at most `room` effects. There is one for each weighting, and the omnibus
/// test after them if there are several.
pub fn permute(
    effects: &Effects,
    scheme: &Scheme,
    seed: i32,
    stopping: &Stopping,
    room: usize,
    monitor: &Monitor,
) -> Result<(Vec<Test>, Replicates), Interrupted> {
    let mut observed = effects.as_replicate()?;
    observed.iter_mut().for_each(|x| *x = snap(*x, 0.0, TIE));
    let record = |i: usize, effect: f64| snap(effect, observed[i], TIE) as f32;
    let room = (room / effects.len())
        .clamp(ROUND, MOST_STORED)
        .min(stopping.at_most);
    let tallies = observed.iter().map(|&x| Tally::new(x as f32, room));
    let mut all = Replicates::new(tallies.collect(), effects.components, effects.traits);

    let mut shuffler = Shuffler::new(seed);
    let mut draw = |done: usize, memory| {
        scheme.draw(&mut shuffler, ROUND.min(stopping.at_most - done), memory)
    };
    let (mut drawn, mut spare) = (draw(0, Vec::new()), Vec::new());
    loop {
        let replicates: Vec<_> = drawn
            .chunks(scheme.movers())
            .map(Replicate::Permuted)
            .collect();
        let done = all.completed + replicates.len();
        let (next, block) =
            rayon::join(|| draw(done, spare), || effects.block(&replicates, record));
        all.add(&block?);
        spare = std::mem::replace(&mut drawn, next);

        // Ranking everything is the costly step, so a cheap estimate decides when to try it.
        let is_last = done == stopping.at_most;
        let looks_met = |all: &mut Replicates| {
            (0..all.tests.len()).all(|t| stopping.is_met(&all.estimate(t), done))
        };
        if is_last || (done >= stopping.at_least && looks_met(&mut all)) {
            let (counts, global) = all.rank(monitor)?;
            if is_last || counts.iter().all(|counts| stopping.is_met(counts, done)) {
                let tests = counts.iter().zip(global);
                let tests = tests.map(|(counts, global)| Test::new(p_values(counts, done), global));
                return Ok((tests.collect(), all));
            }
        }
    }
}
