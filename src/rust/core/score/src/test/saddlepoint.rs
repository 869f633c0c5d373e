//! The tail of a sum of independent draws, by a saddlepoint approximation (Barndorff-Nielsen's `r*`).

use combiseq_compute::lanes::{load_at, splat, steps, totals};
use combiseq_compute::math::{exp_single, ln_single};
use combiseq_compute::vectors::padded;
use combiseq_compute::{Search, Vectors};
use fearless_simd::{dispatch, prelude::*};

/// The most steps towards the tilt that holds the squares fixed. One that is this near, as a squared
/// z-value, is the last.
const MOST_STEPS: usize = 10;
const NEAR: f64 = 0.25;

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

    /// Tilts `U`, the sum of the draws times `factors`, by `t`, and the sum `S` of their squares by `s`.
    /// Gives the cumulant generating function, the means of `U` and `S`, and their covariances.
    #[inline(always)]
    fn tilted<S: Simd>(&self, simd: S, factors: &[f32], [t, s]: [f32; 2]) -> [f64; 6] {
        let zero = splat(simd, 0.0);
        let mut sums = [zero; 6];
        for at in steps(simd, self.len) {
            let factor = load_at(simd, factors, at);
            let (tilt, mut largest) = (factor * t, splat(simd, f32::MIN));
            for [values, _] in &self.outcomes {
                let value = load_at(simd, values, at);
                largest = largest.max(value.mul_add(s, tilt) * value);
            }
            let mut moments = [zero; 5];
            for [values, chances] in &self.outcomes {
                let value = load_at(simd, values, at);
                let mut term = load_at(simd, chances, at)
                    * exp_single(simd, value.mul_add(s, tilt).mul_add(value, -largest));
                for moment in &mut moments {
                    *moment += term;
                    term *= value;
                }
            }
            let per_all = splat(simd, 1.0) / moments[0];
            let (mean, square) = (moments[1] * per_all, moments[2] * per_all);
            sums[0] += largest + ln_single(simd, moments[0]);
            sums[1] = factor.mul_add(mean, sums[1]);
            sums[2] += square;
            sums[3] = (factor * factor).mul_add(square - mean * mean, sums[3]);
            sums[4] = factor.mul_add(moments[3] * per_all - mean * square, sums[4]);
            sums[5] += moments[4] * per_all - square * square;
        }
        totals::<S, f32, 6>(sums)
    }

    /// The cumulants of `U` at `t`, given that `S` is as usual. `s` comes in as a guess at the tilt that
    /// keeps it so, and goes out as that tilt.
    fn held(&self, factors: &[f32], t: f64, s: &mut f64, vectors: Vectors) -> Cumulants {
        let [usual, spread] = self.squares;
        // The squares of a trait of two equal groups do not vary.
        let guard = 1e-5 * usual * usual + 1e-300;
        let mut held = Cumulants::default();
        for _ in 0..MOST_STEPS {
            let [value, mean, square, variance, covariance, of_squares] =
                dispatch!(vectors.0, simd => self.tilted(simd, factors, [t as f32, *s as f32]));
            let (gap, of_squares) = (usual - square, of_squares.max(0.0) + guard);
            let is_near = gap * gap < NEAR * of_squares;
            let step = if is_near { gap / of_squares } else { 0.0 };
            held = Cumulants {
                value: value - *s * usual - step * gap / 2.0,
                mean: mean + step * covariance,
                variance: variance - covariance * covariance / of_squares,
                stretch: of_squares / (spread + guard),
            };
            let longest = s.abs().max(2.0 / (spread + guard).sqrt());
            *s += (gap / of_squares).clamp(-longest, longest);
            if is_near {
                break;
            }
        }
        held
    }
}

/// A cumulant generating function at one point.
#[derive(Debug, Clone, Copy, Default)]
struct Cumulants {
    value: f64,
    mean: f64,
    variance: f64,
    /// The variance of what is held fixed, over what that is with no tilt.
    stretch: f64,
}

/// The size of a normal value with the same tail. Beyond what can be drawn, it is that of the edge.
pub struct Tail {
    pub size: f64,
    pub can_be_drawn: bool,
}

/// Draws, and what each is multiplied by.
pub type Terms<'a> = (&'a Draws, &'a [f32]);

/// The tail that `z` has in the sum of all terms, whose standard `deviation` is
/// given. Its sign is the side.
///
/// The `shuffled` terms are drawn given their sum of squares, which a shuffle keeps (Skovgaard 1987).
/// For a trait of two values, that holds the number of cases fixed.
pub fn tail(shuffled: Terms, free: Terms, z: f64, deviation: f64, vectors: Vectors) -> Tail {
    let (size, per_z) = (z.abs(), z.signum() / deviation);
    let (mut tilts, mut sum) = ([size, 0.0], Cumulants::default());
    let search = Search {
        tolerance: 0.1,
        straight: 0.02 * size,
        limit: 64.0 * size,
    };
    let root = search.root((0.0, -size), 1.0, |t| {
        tilts = [t, tilts[1] * t / tilts[0]];
        sum = shuffled
            .0
            .held(shuffled.1, t * per_z, &mut tilts[1], vectors);
        let [value, mean, _, variance, ..] =
            dispatch!(vectors.0, simd => free.0.tilted(simd, free.1, [(t * per_z) as f32, 0.0]));
        sum.value += value;
        sum.mean = (sum.mean + mean) * per_z;
        sum.variance = (sum.variance + variance) * per_z * per_z;
        sum.mean - size
    });
    // At the edge of what can be drawn, there is no root.
    let rest = if root.is_finite() {
        (size - sum.mean) * (tilts[0] + root)
    } else {
        0.0
    };
    let w = (2.0 * (tilts[0] * sum.mean - sum.value) + rest)
        .max(1e-6)
        .sqrt();
    // Where few outcomes are left, the formula would make the tail larger than Chernoff's bound.
    let v = (tilts[0] * (sum.variance * sum.stretch).max(0.0).sqrt()).max(w.min(1.0));
    Tail {
        size: (w + (v / w).ln() / w).max(0.0),
        can_be_drawn: root.is_finite() || sum.mean > size - search.tolerance,
    }
}
