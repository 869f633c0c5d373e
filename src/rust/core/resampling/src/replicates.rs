//! The replicates of every value, and the counts and global p-values that they give.

use std::sync::Mutex;

use combiseq_compute::{Interrupted, Monitor};
use rayon::prelude::*;

use crate::ranks::Ranker;
use crate::tally::{TAIL_REACH, Tally, joint_count};
use crate::{Block, Family};

/// The memory that all threads together may use for ranking.
const RANKING_BYTES: usize = 300_000_000;
/// A ratio of counts is taken no further out among the stored replicates than this.
const STEADY_COUNT: usize = 100;

pub struct Replicates {
    pub completed: usize,
    pub family: Family,
    /// One for each value.
    pub tallies: Vec<Tally>,
    /// For each item and test: its count over its components' least count, when last ranked.
    ratios: Vec<f64>,
}

impl Replicates {
    pub fn new(tallies: Vec<Tally>, family: Family) -> Self {
        Self {
            completed: tallies[0].stored.len(),
            ratios: vec![1.0; tallies.len() / family.components * family.tests.len()],
            tallies,
            family,
        }
    }

    pub fn add(&mut self, block: &Block) {
        self.completed += block.replicates;
        self.tallies
            .par_iter_mut()
            .enumerate()
            .for_each_init(Vec::new, |values, (i, tally)| {
                values.clear();
                block.append(i, values);
                tally.add(values);
            });
    }

    /// Each item's count in a test. A large joint count rests on the last ranking, so it is exact
    /// straight after one, if every replicate is stored.
    pub fn estimate(&mut self, test: usize) -> Vec<f64> {
        let range = &self.family.tests[test].components;
        let count = |(tallies, ratios): (&mut [Tally], &[f64])| {
            let tallies = &mut tallies[range.clone()];
            match least_count(tallies) {
                least if range.len() == 1 => least as f64,
                least if least <= TAIL_REACH => joint_count(tallies, least) as f64,
                least => (ratios[test] * least as f64).round(),
            }
        };
        let items = self.tallies.par_chunks_mut(self.family.components);
        items
            .zip(self.ratios.par_chunks(self.family.tests.len()))
            .with_min_len(16)
            .map(count)
            .collect()
    }

    /// Each test's counts and global p-value.
    pub fn rank(&mut self, monitor: &Monitor) -> Result<(Vec<Vec<f64>>, Vec<f64>), Interrupted> {
        let stored = self.tallies[0].stored.len();
        let (tests, completed) = (&self.family.tests, self.completed);
        // A ranker is as large as many values' stores, so threads may have to take turns.
        let affordable = RANKING_BYTES / Ranker::bytes(stored, self.family.components, tests.len());
        let rankers =
            (0..affordable.clamp(1, rayon::current_num_threads())).map(|_| Mutex::default());
        let rankers: Vec<Mutex<Ranker>> = rankers.collect();
        let rank_item = |(tallies, ratios): (&[Tally], &mut [f64])| {
            monitor.check()?;
            let ranker = &rankers[rayon::current_thread_index().unwrap_or(0) % rankers.len()];
            ranker
                .lock()
                .expect("no ranker panics")
                .add(tallies, tests, |test, at_most| {
                    let least = least_count(&tallies[tests[test].components.clone()]);
                    let level = (least * stored / completed).max(STEADY_COUNT.min(least));
                    ratios[test] = at_most(level) as f64 / level as f64;
                });
            Ok(())
        };
        let items = self.tallies.par_chunks(self.family.components);
        items
            .zip(self.ratios.par_chunks_mut(tests.len()))
            .with_max_len(1)
            .try_for_each(rank_item)?;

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
            (0..self.family.tests.len())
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
