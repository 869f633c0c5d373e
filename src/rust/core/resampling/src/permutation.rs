//! The permutation tests: of each item, alone and jointly over components, and of all items at once.

use combiseq_compute::{Interrupted, Monitor};

use crate::{
    ROUND, Replicates, Scheme, Shuffler, Statistic, Stopping, Tally, Test, p_values, snap,
};

/// Values that are this close are equal, so a statistic should be on a scale of about one.
const TIE: f64 = 1e-8;
/// No more replicates than this are stored, however few the taxa.
const MOST_STORED: usize = 1_000_000;

/// Runs the tests of the statistic's family, storing at most `room` values.
pub fn permute(
    statistic: &impl Statistic,
    scheme: &Scheme,
    seed: i32,
    stopping: &Stopping,
    room: usize,
    monitor: &Monitor,
) -> Result<(Vec<Test>, Replicates), Interrupted> {
    let mut observed = statistic.observed()?;
    observed.iter_mut().for_each(|x| *x = snap(*x, 0.0, TIE));
    let record = |i: usize, value: f64| snap(value, observed[i], TIE) as f32;
    let room = (room / observed.len())
        .clamp(ROUND, MOST_STORED)
        .min(stopping.at_most);
    let family = statistic.family();
    let tallies = observed
        .iter()
        .map(|&x| Tally::new(x as f32, family.sides, room));
    let mut all = Replicates::new(tallies.collect(), family);

    let mut shuffler = Shuffler::new(seed);
    let mut draw = |done: usize, memory| {
        scheme.draw(&mut shuffler, ROUND.min(stopping.at_most - done), memory)
    };
    let (mut drawn, mut spare) = (draw(0, Vec::new()), Vec::new());
    loop {
        let replicates = scheme.replicates(&drawn);
        let done = all.completed + replicates.len();
        let (next, block) = rayon::join(
            || draw(done, spare),
            || statistic.block(&replicates, record),
        );
        all.add(&block?);
        spare = std::mem::replace(&mut drawn, next);

        // Ranking everything is the costly step, so a cheap estimate decides when to try it.
        let is_last = done == stopping.at_most;
        let looks_met = |all: &mut Replicates| {
            (0..all.family.tests.len()).all(|t| stopping.is_met(&all.estimate(t), done))
        };
        if is_last || (done >= stopping.at_least && looks_met(&mut all)) {
            let (counts, global) = all.rank(monitor)?;
            if is_last || counts.iter().all(|counts| stopping.is_met(counts, done)) {
                let tests = all.family.tests.iter().zip(&counts).zip(global);
                let tests = tests.map(|((test, counts), global)| {
                    Test::new(test.name, p_values(counts, done), global)
                });
                return Ok((tests.collect(), all));
            }
        }
    }
}
