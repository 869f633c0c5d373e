//! Permutation tests in which each item stops when its p-value is settled (Besag and Clifford 1991).
//!
//! Nothing is stored but counts, so this suits a statistic whose items can be evaluated alone.

use combiseq_compute::{Interrupted, Monitor};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::{Scheme, Sides, Statistic};

/// Replicates are drawn this many to a task, which has a random stream of its own.
const TASK: usize = 256;
/// The most tasks between two looks at the counts.
const LONGEST_ROUND: usize = 64;
/// Values that are this close are equal. They have a scale of about one, and single precision.
const TIE: f32 = 1e-4;

/// When to stop.
#[derive(Debug, Clone, Copy)]
pub struct Settling {
    /// A p-value that rests on this many replicates as extreme as the observed value is settled.
    pub hits: usize,
    pub at_most: usize,
    /// The global test needs every item in each replicate, so it gets fewer.
    pub global_at_most: usize,
}

/// What is known of an item beforehand.
#[derive(Debug, Clone, Copy)]
pub struct Item {
    /// Its weight in the global test.
    pub weight: f32,
    /// An approximation to its p-value. If the replicates could never reach that, and the first of
    /// them agree, no more are spent.
    pub guess: f64,
}

/// How many replicates are at least as extreme as the observed value, on its own side.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Count {
    pub hits: usize,
    pub replicates: usize,
}

impl Count {
    pub fn p(self) -> f64 {
        (self.hits + 1) as f64 / (self.replicates + 1) as f64
    }

    fn add(&mut self, other: Self) {
        self.hits += other.hits;
        self.replicates += other.replicates;
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Counts {
    /// By item, and then by component.
    pub values: Vec<Count>,
    pub global: Count,
}

/// Counts replicates until every item is settled. `of(items)` gives the statistic of some items,
/// whose values have a variance of one.
pub fn settle<S: Statistic>(
    of: impl Fn(&[usize]) -> S,
    items: &[Item],
    scheme: &Scheme,
    seed: i32,
    rule: &Settling,
    monitor: &Monitor,
) -> Result<Counts, Interrupted> {
    let mut open: Vec<usize> = (0..items.len()).collect();
    let mut statistic = of(&open);
    let components = statistic.family().components;
    let mut counts = Counts {
        values: vec![Count::default(); items.len() * components],
        global: Count::default(),
    };
    let is_out_of_reach = |guess: f64, at_most: usize| guess * (at_most as f64) < 0.1;
    let least_guess = items.iter().map(|item| item.guess).fold(1.0, f64::min);
    let mut weights = Some(items.iter().map(|item| item.weight).collect::<Vec<_>>());
    monitor.expect(rule.at_most as u64);
    let mut done = 0;
    loop {
        let end = rule
            .at_most
            .min(done + done.clamp(TASK, LONGEST_ROUND * TASK));
        let task = |first: usize| {
            let stream = u64::from(seed as u32) << 32 | (first / TASK) as u64;
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(stream);
            let drawn = scheme.draw_with(&mut rng, TASK.min(end - first));
            let counts = count(&statistic, scheme, &drawn, weights.as_deref());
            monitor.advance(TASK.min(end - first) as u64);
            counts
        };
        let tasks = (done..end).into_par_iter().step_by(TASK).map(task);
        for task in tasks.collect::<Result<Vec<_>, _>>()? {
            counts.global.add(task.global);
            let values = open
                .iter()
                .flat_map(|item| item * components..(item + 1) * components);
            values
                .zip(task.values)
                .for_each(|(value, count)| counts.values[value].add(count));
        }
        done = end;

        let is_settled = |hits: usize, guess: f64, at_most: usize| {
            hits >= rule.hits || done >= at_most || (hits == 0 && is_out_of_reach(guess, at_most))
        };
        let bound = least_guess * items.len() as f64;
        if weights.is_some() && is_settled(counts.global.hits, bound, rule.global_at_most) {
            weights = None;
        }
        if weights.is_none() {
            open.retain(|&item| {
                let own = &counts.values[item * components..][..components];
                let hits = own.iter().map(|count| count.hits).min().unwrap_or(0);
                !is_settled(hits, items[item].guess, rule.at_most)
            });
            statistic = of(&open);
        }
        if open.is_empty() || done == rule.at_most {
            return Ok(counts);
        }
    }
}

/// The counts of one task. With `weights`, those of the global test too.
fn count(
    statistic: &impl Statistic,
    scheme: &Scheme,
    drawn: &[u32],
    weights: Option<&[f32]>,
) -> Result<Counts, Interrupted> {
    let family = statistic.family();
    let observed: Vec<f32> = statistic.observed()?.iter().map(|&x| x as f32).collect();
    let block = statistic.block(&scheme.replicates(drawn), |_, value| value as f32)?;
    let replicates = block.replicates;
    // The observed value follows the replicates'.
    let (mut values, mut largest) = (Vec::new(), vec![0.0f32; replicates + 1]);
    let (mut sums, mut counts) = (largest.clone(), Vec::new());
    for (index, &own) in observed.iter().enumerate() {
        values.clear();
        block.append(index, &mut values);
        let side = match family.sides {
            Sides::Both => own.signum(),
            Sides::Upper => 1.0,
        };
        let is_hit = |&x: &f32| u32::from(side * x >= side * own - TIE);
        let hits = values.iter().map(is_hit).sum::<u32>() as usize;
        counts.push(Count { hits, replicates });

        let Some(weights) = weights else { continue };
        values.push(own);
        for (largest, x) in largest.iter_mut().zip(&values) {
            *largest = if x * x > *largest { x * x } else { *largest };
        }
        if (index + 1) % family.components == 0 {
            let weight = weights[index / family.components];
            for (sum, square) in sums.iter_mut().zip(&mut largest) {
                *sum += weight * evidence(std::mem::take(square));
            }
        }
    }
    let least = sums[replicates] * (1.0 - TIE);
    let global = weights.map(|_| Count {
        hits: sums[..replicates]
            .iter()
            .filter(|&&sum| sum >= least)
            .count(),
        replicates,
    });
    Ok(Counts {
        values: counts,
        global: global.unwrap_or_default(),
    })
}

/// About `exp(z^2 / 4)`, which finds one strong effect as well as many weak ones.
#[inline]
fn evidence(square: f32) -> f32 {
    (1.0 + square / 16.0).powi(4)
}
