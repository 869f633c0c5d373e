//! The inner loop: the mean score of a count over all of its thinnings.
//!
//! Keep each of `x` reads with the chance `keep`, and score the `y` that are left as
//! `g(y) = 1 - (1 - hit)^y`. The mean of that is
//!
//! ```text
//! psi = 1 - (1 - keep hit)^x
//! ```
//!
//! If the table has a floor, a `y` under it would not have been reported, so those terms of the
//! mean are taken away again.

use combiseq_compute::Vectors;
use combiseq_compute::lanes::{load_at, splat, steps, store_at};
use combiseq_compute::math::{exp_single, ln_single};
use fearless_simd::{dispatch, prelude::*};

use super::thinning::{Rates, Thinning};
use crate::prepare::{Frame, MOST_FLOOR, Reads};

/// The most levels that a score mixes.
pub const LEVELS: usize = 5;

/// A taxon's counts along a frame's units.
pub struct Counts {
    pub totals: Vec<f32>,
    /// If a floor was applied before they were added up, the counts that it was applied to.
    parts: Vec<Vec<f32>>,
    floor: usize,
}

/// What each unit counts for in the sums over them.
#[derive(Debug, Clone, Copy)]
pub struct Weights<'a> {
    /// The variance of its residual under the null distribution, and its observed square.
    pub variances: &'a [f32],
    pub squares: &'a [f32],
    /// The sum of the variances.
    pub total: f64,
}

/// A mixture of `psi` at several levels.
#[derive(Debug, Clone, Default)]
pub struct Cells {
    pub values: Vec<f32>,
    /// What each gains for a unit of log abundance, and the mean of that.
    pub slopes: Vec<f32>,
    pub slope: f64,
    /// The mean gain for a unit of log depth.
    pub by_depth: f64,
    /// The variance that the statistic has, and that scores which are means over thinnings hide.
    pub hidden: f64,
}

impl Counts {
    pub fn new(reads: &Reads, taxon: usize, frame: &Frame) -> Self {
        // The last place takes the rows that the frame lacks.
        let zeros = || vec![0.0; frame.projection.len() + 1];
        let (mut totals, mut parts) = (zeros(), Vec::<Vec<f32>>::new());
        let place = |&(row, count): &(u32, f32)| (frame.places[row as usize] as usize, count);
        let cells = reads.cells[taxon].iter().map(place);
        cells.clone().for_each(|(row, count)| totals[row] += count);
        totals.pop();
        if reads.floor > 1 && (reads.has_parts || frame.has_sums) {
            for (row, count) in cells.filter(|cell| cell.0 < totals.len()) {
                let free = parts.partition_point(|part| part[row] > 0.0);
                if free == parts.len() {
                    parts.push(zeros());
                }
                parts[free][row] = count;
            }
        }
        Self {
            floor: reads.floor,
            totals,
            parts,
        }
    }

    /// `N` mixtures of the same levels, each of which comes with its weight in them.
    pub fn score<const N: usize>(
        &self,
        levels: impl Iterator<Item = (i32, [f32; N])>,
        thinning: &Thinning,
        units: Weights,
        vectors: Vectors,
    ) -> [Cells; N] {
        let used = levels.filter(|(_, weights)| weights.iter().any(|&x| x != 0.0));
        let levels: Vec<_> = used
            .map(|(level, weights)| (thinning.rates(level), weights))
            .collect();
        let mut out = [(); N].map(|()| Cells {
            values: vec![0.0; self.totals.len()],
            slopes: vec![0.0; self.totals.len()],
            ..Cells::default()
        });
        dispatch!(vectors.0, simd => self.mix(simd, &levels, &thinning.keep, units, &mut out));
        out
    }

    #[inline(always)]
    fn mix<S: Simd, const N: usize>(
        &self,
        simd: S,
        levels: &[(&Rates, [f32; N])],
        keeps: &[f32],
        units: Weights,
        out: &mut [Cells; N],
    ) {
        let zero = splat(simd, 0.0);
        let mut sums = [[zero; 3]; N];
        for at in steps(simd, self.totals.len()) {
            let (count, keep) = (load_at(simd, &self.totals, at), load_at(simd, keeps, at));
            let mut mixed = [[zero; 3]; N];
            if self.floor > 1
                && (!self.parts.is_empty() || is_near_floor::<S>(count, keep, self.floor))
            {
                let floored = self.floored(simd, levels, keep, at);
                for (own, (_, weights)) in floored.into_iter().zip(levels) {
                    add::<S, N>(&mut mixed, own, weights);
                }
            } else {
                for (rates, weights) in levels {
                    add::<S, N>(&mut mixed, psi(simd, count, rates.at(simd, at)), weights);
                }
            }
            // One thinning would add `slope^2 (1 - keep) / (keep x)` to a score's variance. The null
            // distribution has all of that. The observed statistic is rid of it, but a rare taxon
            // that the shallow samples lack shows no noise there either, so that counts by `keep`.
            let share = load_at(simd, units.variances, at);
            let weight = share - load_at(simd, units.squares, at) * keep;
            let noise = weight * (splat(simd, 1.0) - keep) / (keep * count.max(1.0));
            for ((out, sums), [value, slope, by_depth]) in out.iter_mut().zip(&mut sums).zip(mixed)
            {
                store_at(simd, value, &mut out.values, at);
                store_at(simd, slope, &mut out.slopes, at);
                sums[0] = slope.mul_add(share, sums[0]);
                sums[1] = by_depth.mul_add(share, sums[1]);
                sums[2] = (slope * slope).mul_add(noise, sums[2]);
            }
        }
        for (out, sums) in out.iter_mut().zip(sums) {
            out.slope = f64::from(sums[0].reduce_sum()) / units.total;
            out.by_depth = f64::from(sums[1].reduce_sum()) / units.total;
            out.hidden = sums[2].reduce_sum().into();
        }
    }

    /// As [`psi`] at each level, with the floor applied to each part after thinning.
    #[inline(always)]
    fn floored<S: Simd, const N: usize>(
        &self,
        simd: S,
        levels: &[(&Rates, [f32; N])],
        keep: S::f32s,
        at: usize,
    ) -> [[S::f32s; 3]; LEVELS] {
        let (zero, one, floor) = (splat(simd, 0.0), splat(simd, 1.0), self.floor);
        let (per_step, mut all) = (one / keep, [[zero; 3]; LEVELS]);
        let parts = if self.parts.is_empty() {
            std::slice::from_ref(&self.totals)
        } else {
            &self.parts
        };
        for part in parts {
            let count = load_at(simd, part, at);
            let chances = binomial(simd, count, keep, floor);
            for (all, (rates, _)) in all.iter_mut().zip(levels) {
                let rates = rates.at(simd, at);
                let [value, slope, by_depth] = psi(simd, count, rates);
                let (hit, miss) = (rates[0] * per_step, one - rates[0] * per_step);
                // What the counts under the floor add to the mean, and to its slope.
                let [mut lost, mut less_steep, mut score, mut gain] = [zero, zero, zero, hit];
                for (y, &chance) in chances.iter().enumerate().take(floor).skip(1) {
                    score += gain;
                    lost = chance.mul_add(score, lost);
                    less_steep = (chance * y as f32).mul_add(gain, less_steep);
                    gain = (gain * miss).max(LEAST);
                }
                // A count on the floor loses all of its score with one read.
                let edge = chances[floor] * floor as f32 * score;
                let (value, missed) = (value - lost, one - all[0]);
                all[1] = all[1] * (one - value) + (slope - less_steep + edge) * missed;
                all[2] = all[2] * (one - value) + (by_depth + edge) * missed;
                all[0] += value * missed;
            }
        }
        all
    }
}

/// Keeps products of many small numbers clear of those that processors are slow with.
const LEAST: f32 = 1e-18;

/// `psi`, and what it gains for a unit of log abundance and of log depth.
#[inline(always)]
fn psi<S: Simd>(simd: S, count: S::f32s, [step, log_miss, by_depth]: [S::f32s; 3]) -> [S::f32s; 3] {
    let one = splat(simd, 1.0);
    // Less than one read counts as the chance of one.
    let others = exp_single(simd, (count - 1.0).max(0.0) * log_miss);
    let each = count * others;
    [
        count.min(1.0) * others.mul_add(step - 1.0, one),
        each * step,
        each * by_depth,
    ]
}

#[inline(always)]
fn add<S: Simd, const N: usize>(
    mixed: &mut [[S::f32s; 3]; N],
    own: [S::f32s; 3],
    weights: &[f32; N],
) {
    for (mixed, &weight) in mixed.iter_mut().zip(weights) {
        for (mixed, own) in mixed.iter_mut().zip(own) {
            *mixed = own.mul_add(weight, *mixed);
        }
    }
}

/// Whether any of these counts has a chance of over 1e-5 of being thinned to the floor.
#[inline(always)]
fn is_near_floor<S: Simd>(count: S::f32s, keep: S::f32s, floor: usize) -> bool {
    let (kept, floor) = (count * keep, floor as f32);
    let bound = (-keep + 1.0).sqrt() * (12.0 + floor) + (floor + 0.5);
    (count.simd_gt(0.0) & kept.simd_lt(bound)).any_true()
}

/// The chances that 0 to `most` of so many reads are kept.
#[inline(always)]
fn binomial<S: Simd>(
    simd: S,
    count: S::f32s,
    keep: S::f32s,
    most: usize,
) -> [S::f32s; MOST_FLOOR + 1] {
    let (one, lost) = (splat(simd, 1.0), (splat(simd, 1.0) - keep).max(1e-7));
    let mut chances = [one; MOST_FLOOR + 1];
    for y in 1..=most {
        let ways = ((count - (y - 1) as f32).max(0.0) * keep).min(50.0) * (y as f32).recip();
        chances[y] = (chances[y - 1] * ways).max(LEAST);
    }
    let mut rest = exp_single(simd, (count - most as f32).max(0.0) * ln_single(simd, lost));
    for chance in chances[..=most].iter_mut().rev() {
        rest = rest.max(LEAST);
        *chance *= rest;
        rest *= lost;
    }
    chances
}
