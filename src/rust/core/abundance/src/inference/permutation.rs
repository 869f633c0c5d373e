//! The permutation tests: of each taxon, alone and jointly over components, and of the community.

use std::ops::Range;
use std::sync::Mutex;

use combiseq_compute::{Interrupted, Monitor};
use rayon::prelude::*;

use super::ROUND;
use super::pvalues::{Stopping, p_values, q_values};
use super::ranks::Ranker;
use super::tally::{TAIL_REACH, Tally, joint_count};
use crate::effects::{Block, Effects};
use crate::scheme::{Replicate, Scheme};
use crate::shuffle::Shuffler;

/// Effects of the standardised trait that are this close are equal.
const TIE: f64 = 1e-8;
/// No more replicates than this are stored, however few the taxa.
const MOST_STORED: usize = 1_000_000;
/// The memory that all threads together may use for ranking.
const RANKING_BYTES: usize = 300_000_000;
/// A ratio of counts is taken no further out among the stored replicates than this.
const STEADY_COUNT: usize = 100;

/// One test of every taxon.
#[derive(Debug, Clone, PartialEq)]
pub struct Test {
    pub p: Vec<f64>,
    pub q: Vec<f64>,
    pub global: f64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Permutations {
    pub completed: usize,
    /// One for each weighting, and the omnibus test after them if there are several.
    pub tests: Vec<Test>,
}

/// Runs the tests, storing at most `room` effects, and gives each effect's first replicates too.
pub fn permute(
    effects: &Effects,
    scheme: &Scheme,
    seed: i32,
    stopping: &Stopping,
    room: usize,
    monitor: &Monitor,
) -> Result<(Permutations, Vec<Vec<f32>>), Interrupted> {
    let settle = |effect: f64| if effect.abs() > TIE { effect } else { 0.0 };
    let observed: Vec<f64> = effects.as_replicate()?.into_iter().map(settle).collect();
    // A replicate with no effect of its own (NaN) is a tie.
    let record = |i: usize, effect: f64| {
        let differs = (effect - observed[i]).abs() > TIE;
        (if differs { settle(effect) } else { observed[i] }) as f32
    };
    let room = (room / effects.len())
        .clamp(ROUND, MOST_STORED)
        .min(stopping.at_most);
    let mut run = Run::new(effects, &observed, room);

    let mut shuffler = Shuffler::new(seed);
    let mut draw = |done: usize, memory| {
        scheme.draw(&mut shuffler, ROUND.min(stopping.at_most - done), memory)
    };
    let (mut drawn, mut spare) = (draw(0, Vec::new()), Vec::new());
    let tests = loop {
        let replicates: Vec<_> = drawn
            .chunks(scheme.movers())
            .map(Replicate::Permuted)
            .collect();
        let done = run.completed + replicates.len();
        let (next, block) =
            rayon::join(|| draw(done, spare), || effects.block(&replicates, record));
        run.add(&block?, done);
        spare = std::mem::replace(&mut drawn, next);

        // Ranking everything is the costly step, so a cheap estimate decides when to try it.
        let is_last = done == stopping.at_most;
        let looks_met =
            |run: &mut Run| (0..run.tests.len()).all(|t| stopping.is_met(&run.estimate(t), done));
        if is_last || (done >= stopping.at_least && looks_met(&mut run)) {
            let (counts, global) = run.rank(monitor)?;
            if is_last || counts.iter().all(|counts| stopping.is_met(counts, done)) {
                let test = |(counts, global): (&Vec<f64>, f64)| {
                    let p = p_values(counts, done);
                    Test {
                        q: q_values(&p),
                        p,
                        global,
                    }
                };
                break counts.iter().zip(global).map(test).collect();
            }
        }
    };
    let first = |tally: Tally| tally.stored[..ROUND.min(tally.stored.len())].to_vec();
    let replicates = run.tallies.into_par_iter().map(first).collect();
    Ok((
        Permutations {
            completed: run.completed,
            tests,
        },
        replicates,
    ))
}

struct Run {
    completed: usize,
    components: usize,
    /// The components of each test.
    tests: Vec<Range<usize>>,
    /// One for each effect.
    tallies: Vec<Tally>,
    /// For each taxon and test: its count over its components' least count, when last ranked.
    ratios: Vec<f64>,
}

impl Run {
    fn new(effects: &Effects, observed: &[f64], room: usize) -> Self {
        let (components, traits) = (effects.components, effects.traits);
        let mut tests: Vec<_> = (0..components)
            .step_by(traits)
            .map(|c| c..c + traits)
            .collect();
        if tests.len() > 1 {
            tests.push(0..components);
        }
        Self {
            completed: 0,
            components,
            tallies: observed
                .iter()
                .map(|&x| Tally::new(x as f32, room))
                .collect(),
            ratios: vec![1.0; observed.len() / components * tests.len()],
            tests,
        }
    }

    fn add(&mut self, block: &Block, completed: usize) {
        self.completed = completed;
        self.tallies
            .par_iter_mut()
            .enumerate()
            .for_each_init(Vec::new, |values, (i, tally)| {
                values.clear();
                block.append(i, values);
                tally.add(values);
            });
    }

    /// Each taxon's count in a test. A large joint count rests on the last ranking, so it is exact
    /// straight after one, if every replicate is stored.
    fn estimate(&mut self, test: usize) -> Vec<f64> {
        let range = &self.tests[test];
        let count = |(tallies, ratios): (&mut [Tally], &[f64])| {
            let tallies = &mut tallies[range.clone()];
            match least_count(tallies) {
                least if range.len() == 1 => least as f64,
                least if least <= TAIL_REACH => joint_count(tallies, least) as f64,
                least => (ratios[test] * least as f64).round(),
            }
        };
        let taxa = self.tallies.par_chunks_mut(self.components);
        taxa.zip(self.ratios.par_chunks(self.tests.len()))
            .with_min_len(16)
            .map(count)
            .collect()
    }

    /// Each test's counts and global p-value.
    fn rank(&mut self, monitor: &Monitor) -> Result<(Vec<Vec<f64>>, Vec<f64>), Interrupted> {
        let stored = self.tallies[0].stored.len();
        let (tests, completed) = (&self.tests, self.completed);
        // A ranker is as large as many effects' stores, so threads may have to take turns.
        let affordable = RANKING_BYTES / Ranker::bytes(stored, self.components, tests.len());
        let rankers =
            (0..affordable.clamp(1, rayon::current_num_threads())).map(|_| Mutex::default());
        let rankers: Vec<Mutex<Ranker>> = rankers.collect();
        let rank_taxon = |(tallies, ratios): (&[Tally], &mut [f64])| {
            monitor.check()?;
            let ranker = &rankers[rayon::current_thread_index().unwrap_or(0) % rankers.len()];
            ranker
                .lock()
                .expect("no ranker panics")
                .add(tallies, tests, |test, at_most| {
                    let least = least_count(&tallies[tests[test].clone()]);
                    let level = (least * stored / completed).max(STEADY_COUNT.min(least));
                    ratios[test] = at_most(level) as f64 / level as f64;
                });
            Ok(())
        };
        let taxa = self.tallies.par_chunks(self.components);
        taxa.zip(self.ratios.par_chunks_mut(tests.len()))
            .with_max_len(1)
            .try_for_each(rank_taxon)?;

        let rankers: Vec<Ranker> = rankers.into_iter().flat_map(Mutex::into_inner).collect();
        let global = |test: usize| {
            let sum = |i: usize| {
                rankers
                    .iter()
                    .filter_map(|r| Some(r.sums.get(test)?[i]))
                    .sum::<u64>()
            };
            let observed = sum(stored);
            (0..=stored)
                .into_par_iter()
                .filter(|&i| sum(i) >= observed)
                .count() as f64
                / (stored + 1) as f64
        };
        let global = (0..tests.len()).map(global).collect();
        Ok((
            (0..self.tests.len())
                .map(|test| self.estimate(test))
                .collect(),
            global,
        ))
    }
}

fn least_count(components: &[Tally]) -> usize {
    components
        .iter()
        .map(Tally::count)
        .min()
        .expect("a test has components")
}
