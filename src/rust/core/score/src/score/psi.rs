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

/// A taxon's counts along a frame's units.
pub struct Counts {
    pub totals: Vec<f32>,
    /// If there is a floor: the counts that it was applied to, which add up to the totals.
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
        if reads.floor > 1 {
            for (row, count) in cells.filter(|cell| cell.0 < frame.projection.len()) {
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
            for (rates, weights) in levels {
                let own = match self.floor {
                    1 => psi(simd, count, keep, rates, at),
                    _ => self.floored(simd, keep, rates, at),
                };
                for (mixed, &weight) in mixed.iter_mut().zip(weights) {
                    for (mixed, own) in mixed.iter_mut().zip(own) {
                        *mixed = own.mul_add(weight, *mixed);
                    }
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

    /// As [`psi`], with the floor applied to each part after thinning.
    #[inline(always)]
    fn floored<S: Simd>(&self, simd: S, keep: S::f32s, rates: &Rates, at: usize) -> [S::f32s; 3] {
        const {
            assert!(
                MOST_FLOOR <= 10,
                "more terms would leave single precision's range"
            )
        };
        let (zero, one) = (splat(simd, 0.0), splat(simd, 1.0));
        let (hit, log_lost) = (
            load_at(simd, &rates.hit, at),
            ln_single(simd, (one - keep).max(1e-7)),
        );
        let mut all = [zero; 3];
        for part in &self.parts {
            let count = load_at(simd, part, at);
            let [mut value, mut slope, mut by_depth] = psi(simd, count, keep, rates, at);
            let (mut ways, mut score) = (one, zero);
            for left in 1..=self.floor {
                let y = left as f32;
                ways *= ((count - (y - 1.0)).max(0.0) * keep).min(100.0) / y;
                let chance = ways * exp_single(simd, (count - y).max(0.0) * log_lost);
                // What the last of these reads is no longer worth, or on the floor is worth more.
                let gain = hit * (one - score);
                let change = if left < self.floor { -gain } else { score };
                score += gain;
                value -= if left < self.floor {
                    chance * score
                } else {
                    zero
                };
                slope = (chance * y).mul_add(change, slope);
                by_depth += if left < self.floor {
                    zero
                } else {
                    chance * y * change
                };
            }
            let (missed, own_missed) = (one - all[0], one - value);
            all[1] = all[1] * own_missed + slope * missed;
            all[2] = all[2] * own_missed + by_depth * missed;
            all[0] += value * missed;
        }
        all
    }
}

/// `psi`, and what it gains for a unit of log abundance and of log depth.
#[inline(always)]
fn psi<S: Simd>(simd: S, count: S::f32s, keep: S::f32s, rates: &Rates, at: usize) -> [S::f32s; 3] {
    let (one, step) = (splat(simd, 1.0), keep * load_at(simd, &rates.hit, at));
    // Less than one read counts as the chance of one.
    let others = exp_single(
        simd,
        (count - 1.0).max(0.0) * load_at(simd, &rates.log_miss, at),
    );
    [
        count.min(1.0) * (one - others * (one - step)),
        count * others * step,
        count * others * load_at(simd, &rates.by_depth, at),
    ]
}
