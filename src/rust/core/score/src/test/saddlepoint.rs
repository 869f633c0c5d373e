//! The tail of a sum of independent draws, by Barndorff-Nielsen's saddlepoint approximation.

use combiseq_compute::lanes::{load_at, splat, steps, totals};
use combiseq_compute::math::{exp_single, ln_single};
use combiseq_compute::vectors::padded;
use combiseq_compute::{Search, Vectors};
use fearless_simd::{dispatch, prelude::*};

/// Independent draws with a mean of zero. One that was never [`Self::set`] is always zero.
#[derive(Debug, Clone)]
pub struct Draws {
    /// For each outcome, its value and its chance in each draw.
    outcomes: Vec<[Vec<f32>; 2]>,
    len: usize,
    /// The mean and the variance of the sum of their squares.
    squares: [f64; 2],
}

impl Draws {
    pub fn new(count: usize) -> Self {
        let len = padded(count);
        Self {
            outcomes: vec![[vec![0.0; len], vec![1.0; len]]],
            squares: [0.0; 2],
            len,
        }
    }

    /// Gives a draw its `outcomes`: each a value and its chance.
    pub fn set(&mut self, draw: usize, outcomes: impl Iterator<Item = (f64, f64)>) {
        let (mut second, mut fourth) = (0.0, 0.0);
        for (k, (value, chance)) in outcomes.enumerate() {
            if k == self.outcomes.len() {
                self.outcomes
                    .push([vec![0.0; self.len], vec![0.0; self.len]]);
            }
            self.outcomes[k][0][draw] = value as f32;
            self.outcomes[k][1][draw] = chance as f32;
            second += chance * value.powi(2);
            fourth += chance * value.powi(4);
        }
        self.squares[0] += second;
        self.squares[1] += fourth - second * second;
    }

    /// For the sum of the draws times `factors`, tilted by `t`: its cumulant generating function, mean
    /// and variance, and the mean of the draws' own sum of squares.
    #[inline(always)]
    fn tilted<S: Simd>(&self, simd: S, factors: &[f32], t: f32) -> [f64; 4] {
        let zero = splat(simd, 0.0);
        let mut sums = [zero; 4];
        for at in steps(simd, self.len) {
            let factor = load_at(simd, factors, at);
            let (tilt, mut largest) = (factor * t, zero);
            for [values, _] in &self.outcomes {
                largest = largest.max(tilt * load_at(simd, values, at));
            }
            let [mut all, mut first, mut second] = [zero; 3];
            for [values, chances] in &self.outcomes {
                let value = load_at(simd, values, at);
                let weight =
                    load_at(simd, chances, at) * exp_single(simd, tilt.mul_add(value, -largest));
                all += weight;
                first = weight.mul_add(value, first);
                second = (weight * value).mul_add(value, second);
            }
            let (mean, square) = (first / all, second / all);
            sums[0] += largest + ln_single(simd, all);
            sums[1] = factor.mul_add(mean, sums[1]);
            sums[2] = (factor * factor).mul_add(square - mean * mean, sums[2]);
            sums[3] += square;
        }
        totals::<S, f32, 4>(sums)
    }
}

/// Draws, and what each is multiplied by.
pub type Terms<'a> = (&'a Draws, &'a [f32]);

/// The normal value with the upper tail that `z` has in the sum of all terms, whose standard
/// `deviation` is given. Its sign is the side.
///
/// The first terms are drawn independently only for the sake of the sum: in truth they are shuffled,
/// which keeps their sum of squares. What it costs to hold that fixed is added.
pub fn normal_value(terms: &[Terms], z: f64, deviation: f64, vectors: Vectors) -> f64 {
    let (size, per_z) = (z.abs(), z.signum() / deviation);
    let (mut tilt, mut sums, mut squares) = (0.0, [0.0; 3], 0.0);
    let search = Search {
        tolerance: 0.1,
        straight: 0.02 * size,
        limit: 64.0 * size,
    };
    let root = search.root((0.0, -size), 1.0, |t| {
        (tilt, sums) = (t, [0.0; 3]);
        for (draws, factors) in terms.iter().rev() {
            let own = dispatch!(vectors.0, simd => draws.tilted(simd, factors, (t * per_z) as f32));
            sums = [
                sums[0] + own[0],
                sums[1] + own[1] * per_z,
                sums[2] + own[2] * per_z * per_z,
            ];
            squares = own[3];
        }
        sums[1] - size
    });
    let [cumulants, mean, variance] = sums;
    // At the edge of what can be drawn, there is no root.
    let rest = if root.is_finite() {
        (size - mean) * (tilt + root)
    } else {
        0.0
    };
    let [usual, spread] = terms[0].0.squares;
    let held = (squares - usual).powi(2) / (spread + 1e-6 * usual * usual + 1e-300);
    let w = (2.0 * (tilt * mean - cumulants) + rest).max(1e-6).sqrt();
    // Where few outcomes are left, the formula would make the tail larger than Chernoff's bound.
    let v = (tilt * variance.max(0.0).sqrt()).max(w.min(1.0));
    let independent = (w + (v / w).ln() / w).max(0.0);
    (independent * independent + held).sqrt()
}
