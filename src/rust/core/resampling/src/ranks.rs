//! Ranks of one item's stored replicates, for joint tests and for the global test.
//!
//! Ties share their mean rank, so ranks are kept doubled, as integers.

use std::ops::Range;

use crate::{Hypothesis, Sides, Tally};

/// Terms of the global statistic are added as whole multiples of one over this. Integer sums do not
/// depend on their order, so equal replicates tie however the items are shared out over threads.
const UNIT: f64 = (1u64 << 40) as f64;

/// `1 / u` for `u = doubled / 2`.
#[inline]
fn evidence(doubled: u32) -> u64 {
    (2.0 * UNIT / f64::from(doubled)) as i64 as u64
}

/// A sort key: the size above, then the sign, then the replicate's number.
#[inline]
fn key(x: f32, number: usize) -> u64 {
    u64::from(x.abs().to_bits()) << 32 | u64::from(x < 0.0) << 31 | number as u64
}

#[inline]
fn is_negative(key: u64) -> bool {
    key >> 31 & 1 == 1
}

#[inline]
fn number(key: u64) -> usize {
    (key & 0x7fff_ffff) as usize
}

/// Ranks one item after another, and adds up the global statistics.
#[derive(Debug, Default)]
pub struct Ranker {
    /// For each test, the sum over items of `1 / u`: for each replicate, and last for the observed.
    pub sums: Vec<Vec<u64>>,
    keys: Vec<u64>,
    spare: Vec<u64>,
    /// For each component and replicate, twice its depth in the tails.
    depths: Vec<Vec<u32>>,
    least: Vec<u32>,
    histogram: Vec<u32>,
}

impl Ranker {
    pub fn bytes(stored: usize, components: usize, tests: usize) -> usize {
        stored * (8 * tests + 4 * components + 28)
    }

    /// Adds an item. For each joint test, `inspect` gets the test's number and the number of
    /// replicates whose least depth is at most each whole count.
    pub fn add(
        &mut self,
        components: &[Tally],
        tests: &[Hypothesis],
        mut inspect: impl FnMut(usize, &dyn Fn(usize) -> usize),
    ) {
        let stored = components[0].stored.len();
        self.sums.resize_with(tests.len(), || vec![0; stored + 1]);
        self.depths.resize_with(components.len(), Vec::new);
        for (c, tally) in components.iter().enumerate() {
            self.keys.clear();
            self.keys
                .extend(tally.stored.iter().enumerate().map(|(i, &x)| key(x, i)));
            self.keys.push(key(tally.observed, stored));
            sort_by_size(&mut self.keys, &mut self.spare);
            if let Some(test) = tests.iter().position(|test| test.components == (c..c + 1)) {
                match tally.sides {
                    Sides::Both => add_two_sided(&self.keys, &mut self.sums[test]),
                    Sides::Upper => add_one_sided(&self.keys, &mut self.sums[test]),
                }
            }
            if components.len() > 1 {
                write_depths(&self.keys, &mut self.depths[c]);
            }
        }
        let ranges = tests.iter().map(|test| &test.components);
        for (t, test) in ranges.enumerate().filter(|(_, test)| test.len() > 1) {
            let observed = components[test.clone()]
                .iter()
                .map(Tally::stored_count)
                .min();
            let observed = 2 * observed.unwrap_or(0).min(stored) as u32;
            self.add_joint(t, test.clone(), observed);
            // The histogram counts the observed value too.
            inspect(t, &|count| {
                let doubled = 2 * count.min(stored);
                self.histogram[doubled + 1] as usize - usize::from(observed as usize <= doubled)
            });
        }
    }

    /// Ranks the least depth over `components`, and leaves in the histogram how many are below each.
    fn add_joint(&mut self, test: usize, components: Range<usize>, observed: u32) {
        let depths = &self.depths[components];
        self.least.clone_from(&depths[0]);
        for depths in &depths[1..] {
            self.least
                .iter_mut()
                .zip(depths)
                .for_each(|(least, &depth)| *least = depth.min(*least));
        }
        *self.least.last_mut().expect("the observed value is last") = observed;
        self.histogram.clear();
        self.histogram.resize(2 * self.least.len(), 0);
        let below = self.histogram.as_mut_slice();
        self.least
            .iter()
            .for_each(|&depth| below[depth as usize] += 1);
        below
            .iter_mut()
            .fold(0, |sum, bin| sum + std::mem::replace(bin, sum));
        for (sum, &depth) in self.sums[test].iter_mut().zip(&self.least) {
            // u = rank - 1/2
            *sum += evidence(below[depth as usize] + below[depth as usize + 1]);
        }
    }
}

/// Adds `1 / u`, with `u` the rank from the top less a half, from keys in order of size.
fn add_one_sided(keys: &[u64], sums: &mut [u64]) {
    let mut larger = 0;
    for ties in keys.chunk_by(|a, b| a >> 32 == b >> 32).rev() {
        let size = ties.len() as u32;
        for &key in ties {
            sums[number(key)] += evidence(2 * larger + size);
        }
        larger += size;
    }
}

/// Adds `1 / u` with `u = 2 min(rank, B + 2 - rank) - 3/2`, from keys in order of size.
fn add_two_sided(keys: &[u64], sums: &mut [u64]) {
    let all = 2 * keys.len() as u32;
    let mut add = |key: u64, beyond: u32, ties: u32| {
        let from_end = 2 * beyond + ties;
        sums[number(key)] += evidence(2 * from_end.min(all - from_end) - 1);
    };
    // How many positive and negative values are larger in size than those at hand.
    let (mut positive, mut negative) = (0, 0);
    for ties in keys.chunk_by(|a, b| a >> 32 == b >> 32).rev() {
        if let &[key] = ties {
            let is_negative = is_negative(key);
            add(
                key,
                std::hint::select_unpredictable(is_negative, negative, positive),
                1,
            );
            negative += u32::from(is_negative);
            positive += u32::from(!is_negative);
            continue;
        }
        let negatives = ties.iter().filter(|&&key| is_negative(key)).count() as u32;
        let positives = ties.len() as u32 - negatives;
        for &key in ties {
            match is_negative(key) {
                true => add(key, negative, negatives),
                false => add(key, positive, positives),
            }
        }
        negative += negatives;
        positive += positives;
    }
}

/// Writes twice `B + 1/2 - rank` of each replicate's size. The observed value takes no part.
fn write_depths(keys: &[u64], depths: &mut Vec<u32>) {
    depths.resize(keys.len(), 0);
    let is_replicate = |&&key: &&u64| number(key) + 1 < keys.len();
    let mut larger = 0;
    for ties in keys.chunk_by(|a, b| a >> 32 == b >> 32).rev() {
        if let [key] = ties {
            depths[number(*key)] = 2 * larger + 1;
            larger += u32::from(is_replicate(&key));
            continue;
        }
        let replicates = ties.iter().filter(is_replicate).count() as u32;
        ties.iter()
            .for_each(|&key| depths[number(key)] = 2 * larger + replicates);
        larger += replicates;
    }
}

/// A radix sort on the 31 bits of the size. It is here because ranking takes longer than fitting
/// in a two-group study, and this is three times as fast as the standard library's sort.
fn sort_by_size(keys: &mut Vec<u64>, spare: &mut Vec<u64>) {
    const BITS: usize = 11;
    let digit = |key: u64, pass: usize| (key >> (32 + BITS * pass)) as usize % (1 << BITS);
    let mut starts = [[0u32; 1 << BITS]; 3];
    for &key in keys.iter() {
        (0..3).for_each(|pass| starts[pass][digit(key, pass)] += 1);
    }
    spare.resize(keys.len(), 0);
    for (pass, starts) in starts.iter_mut().enumerate() {
        starts
            .iter_mut()
            .fold(0, |sum, bin| sum + std::mem::replace(bin, sum));
        let sorted = spare.as_mut_slice();
        for &key in keys.iter() {
            let place = &mut starts[digit(key, pass)];
            sorted[*place as usize] = key;
            *place += 1;
        }
        std::mem::swap(keys, spare);
    }
}
