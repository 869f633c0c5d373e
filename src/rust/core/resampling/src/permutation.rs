//! The permutation tests: of each item, alone and jointly over components, and of all items at once.

use combiseq_compute::{Interrupted, Monitor};

use crate::{
    ROUND, Replicates, Scheme, Shuffler, Statistic, Stopping, Tally, Test, p_values, snap,
};

/// Values that are this close are equal, so a statistic should be on a scale of about one.
const TIE: f64 = 1e-8;
/// No more replicates than this are stored, however few the taxa.
const MOST_STORED: usize = 1_000_000;

/// Runs the tests of a statistic's family, storing at most `room` values.
///
/// Each of `nulls` is the statistic with one way to resample it. A p-value is the largest that they
/// give, so it is valid if any of them is. They stop together, when those p-values are settled.
pub fn permute<'a, S: Statistic>(
    nulls: &'a [(S, &Scheme)],
    seed: i32,
    stopping: &Stopping,
    room: usize,
    monitor: &Monitor,
) -> Result<(Vec<Test>, Vec<Replicates>), Interrupted> {
    let start = |(statistic, scheme): &'a (S, &Scheme)| {
        Run::new(
            statistic,
            scheme,
            seed,
            stopping.at_most,
            room / nulls.len(),
        )
    };
    let mut runs: Vec<Run<S>> = nulls.iter().map(start).collect::<Result<_, _>>()?;
    let hypotheses = runs[0].all.family.tests.clone();
    loop {
        runs.iter_mut().try_for_each(Run::add_round)?;
        let done = runs[0].all.completed;

        // Ranking everything is the costly step, so a cheap estimate decides when to try it.
        let is_last = done == stopping.at_most;
        let looks_met = |t| {
            let counts = largest(runs.iter_mut().map(|run| run.all.estimate(t)));
            stopping.is_met(&counts, done)
        };
        if !(is_last || (done >= stopping.at_least && (0..hypotheses.len()).all(looks_met))) {
            continue;
        }
        let ranked = runs.iter_mut().map(|run| run.all.rank(monitor));
        let (counts, global): (Vec<_>, Vec<_>) = ranked.collect::<Result<_, _>>()?;
        let of_test = |t: usize| largest(counts.iter().map(|counts| counts[t].clone()));
        let counts: Vec<_> = (0..hypotheses.len()).map(of_test).collect();
        if is_last || counts.iter().all(|counts| stopping.is_met(counts, done)) {
            let tests = hypotheses.iter().zip(&counts).zip(largest(global));
            let tests = tests.map(|((test, counts), global)| {
                Test::new(test.name, p_values(counts, done), global)
            });
            return Ok((
                tests.collect(),
                runs.into_iter().map(|run| run.all).collect(),
            ));
        }
    }
}

/// The largest value in each position of some lists.
fn largest(lists: impl IntoIterator<Item = Vec<f64>>) -> Vec<f64> {
    let larger = |a: Vec<f64>, b: Vec<f64>| a.iter().zip(b).map(|(a, b)| a.max(b)).collect();
    lists.into_iter().reduce(larger).expect("there is a null")
}

/// The replicates of a statistic under one scheme.
struct Run<'a, S> {
    statistic: &'a S,
    scheme: &'a Scheme,
    at_most: usize,
    observed: Vec<f64>,
    shuffler: Shuffler,
    /// The next round, and memory for the one after it.
    drawn: Vec<u32>,
    spare: Vec<u32>,
    all: Replicates,
}

impl<'a, S: Statistic> Run<'a, S> {
    fn new(
        statistic: &'a S,
        scheme: &'a Scheme,
        seed: i32,
        at_most: usize,
        room: usize,
    ) -> Result<Self, Interrupted> {
        let mut observed = statistic.observed()?;
        observed.iter_mut().for_each(|x| *x = snap(*x, 0.0, TIE));
        let room = (room / observed.len())
            .clamp(ROUND, MOST_STORED)
            .min(at_most);
        let family = statistic.family();
        let tallies = observed
            .iter()
            .map(|&x| Tally::new(x as f32, family.sides, room));
        let mut shuffler = Shuffler::new(seed);
        Ok(Self {
            all: Replicates::new(tallies.collect(), family),
            drawn: scheme.draw(&mut shuffler, ROUND.min(at_most), Vec::new()),
            spare: Vec::new(),
            statistic,
            scheme,
            at_most,
            observed,
            shuffler,
        })
    }

    /// Counts the round that is drawn, and meanwhile draws the next.
    fn add_round(&mut self) -> Result<(), Interrupted> {
        let replicates = self.scheme.replicates(&self.drawn);
        let left = self.at_most - self.all.completed - replicates.len();
        let record = |i: usize, value: f64| snap(value, self.observed[i], TIE) as f32;
        let spare = std::mem::take(&mut self.spare);
        let (next, block) = rayon::join(
            || self.scheme.draw(&mut self.shuffler, ROUND.min(left), spare),
            || self.statistic.block(&replicates, record),
        );
        self.all.add(&block?);
        self.spare = std::mem::replace(&mut self.drawn, next);
        Ok(())
    }
}
