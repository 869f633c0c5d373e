//! The replicates of every effect, and the counts and global p-values that they give.

use std::ops::Range;
use std::sync::Mutex;

use combiseq_compute::{Interrupted, Monitor};
use rayon::prelude::*;

use super::ranks::Ranker;
use super::tally::{TAIL_REACH, Tally, joint_count, snap};
use crate::effects::{Block, median};

/// The memory that all threads together may use for ranking.
const RANKING_BYTES: usize = 300_000_000;
/// A ratio of counts is taken no further out among the stored replicates than this.
const STEADY_COUNT: usize = 100;
/// Stored effects are rounded to single precision, so their differences tie when this close.
const STORED_TIE: f64 = 1e-6;

pub struct Replicates {
    pub completed: usize,
    /// The number of components of each taxon.
    pub components: usize,
    /// The components of each test.
    pub tests: Vec<Range<usize>>,
    /// One for each effect.
    pub tallies: Vec<Tally>,
    /// For each taxon and test: its count over its components' least count, when last ranked.
    ratios: Vec<f64>,
}

impl Replicates {
    /// Each weighting has a test, of `traits` components, and several have an omnibus test too.
    pub fn new(tallies: Vec<Tally>, components: usize, traits: usize) -> Self {
        let mut tests: Vec<_> = (0..components)
            .step_by(traits)
            .map(|c| c..c + traits)
            .collect();
        if tests.len() > 1 {
            tests.push(0..components);
        }
        Self {
            completed: tallies[0].stored.len(),
            components,
            ratios: vec![1.0; tallies.len() / components * tests.len()],
            tallies,
            tests,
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

    /// The stored replicates of the `chosen` taxa, centred on the median of the `central` ones.
    pub fn recentre(self, chosen: &[bool], central: &[bool]) -> Self {
        let medians: Vec<_> = (0..self.components)
            .map(|component| {
                let taxa = self.tallies.chunks(self.components).zip(central);
                let central = taxa.filter(|taxon| *taxon.1);
                medians(&central.map(|taxon| &taxon.0[component]).collect::<Vec<_>>())
            })
            .collect();
        let recentre = |(i, tally): (usize, Tally)| {
            let (centre, medians) = &medians[i % self.components];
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
            let mut again = Tally::new(observed as f32, medians.len());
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
        let tallies = self.tallies.into_par_iter().enumerate();
        let tallies = tallies.filter(|(i, _)| chosen[i / self.components]);
        let traits = self.tests[0].len();
        Self::new(tallies.map(recentre).collect(), self.components, traits)
    }

    /// Each taxon's count in a test. A large joint count rests on the last ranking, so it is exact
    /// straight after one, if every replicate is stored.
    pub fn estimate(&mut self, test: usize) -> Vec<f64> {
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
    pub fn rank(&mut self, monitor: &Monitor) -> Result<(Vec<Vec<f64>>, Vec<f64>), Interrupted> {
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
