//! The quasi-likelihood of a count, which has no closed form, from a table.
//!
//! With `t = log pi` and `k = pi / v(pi)`, a count `x` at depth `s` has the quasi-likelihood
//! `q(t) = x A(t) - s B(t)`, where `A' = k` and `B' = pi k`. The table joins values of `k` by
//! straight pieces. On each, `A` is a parabola and `B` is `pi (k - k')` plus a constant. So four
//! numbers give `q` and both of its derivatives, for less than the trend itself would cost.

use combiseq_compute::Real;
use fearless_simd::prelude::*;

use crate::baseline::Trend;
use crate::memory::{Aligned, Number};
use combiseq_compute::lanes::{Lanes, load};

/// The length of a piece. Where the trend is smooth, `k` is then right to about 1e-5 of itself.
const STEP: f64 = 1.0 / 64.0;
/// How far the table goes below the rarest feature. Beyond that, `k` is constant.
const TAIL: f64 = 20.0;
/// The most pieces. With so few, a mask on an index takes the place of a check.
const PIECES: usize = 1 << 12;

pub struct QuasiLikelihood<T> {
    /// The centre of the first piece.
    origin: f64,
    /// For each piece: `A`, `k` and `k'` at its centre, and the constant in `B`.
    numbers: Aligned<T>,
}

/// The table, as a loop holds it.
#[derive(Clone, Copy)]
pub struct Pieces<'a, T> {
    numbers: &'a [T; 4 * PIECES],
    origin: T,
    /// Where a piece centred on zero would start, plus [`Real::ROUNDER`].
    first: T,
}

/// `q`, `q'` and `q''` of some counts, and the expectation of `-q''`.
pub struct Quasi<S: Simd, T: Real> {
    pub value: Lanes<S, T>,
    pub slope: Lanes<S, T>,
    pub bend: Lanes<S, T>,
    pub information: Lanes<S, T>,
}

impl QuasiLikelihood<f64> {
    /// Tabulates up to `t = top`.
    pub fn new(trend: &Trend, top: f64) -> Self {
        let origin = (trend.lower - TAIL)
            .max(top + 2.0 - PIECES as f64 * STEP)
            .floor();
        let mut numbers = Aligned::zeros(4 * PIECES);
        let pieces = &mut numbers.as_chunks_mut().0[..((top - origin) / STEP) as usize + 2];
        let end = |index: usize| origin + (index as f64 + 0.5) * STEP;
        let (mut left, mut share) = (trend.efficiency(end(0)), (end(0) - STEP).exp());
        let (mut last_slope, mut constant, growth) = (0.0, 0.0, STEP.exp());
        for (index, piece) in pieces.iter_mut().enumerate() {
            let right = trend.efficiency(end(index));
            let slope = (right - left) / STEP;
            constant += share * (slope - last_slope);
            *piece = [0.0, (left + right) / 2.0, slope, constant];
            (left, last_slope, share) = (right, slope, share * growth);
        }
        // `A` starts at the top, where its slope is least, which keeps its digits.
        let mut at_end = 0.0;
        for [centre, k, slope, _] in pieces.iter_mut().rev() {
            *centre = at_end - (*k + *slope * STEP / 4.0) * STEP / 2.0;
            at_end -= *k * STEP;
        }
        Self { origin, numbers }
    }

    pub fn single(&self) -> QuasiLikelihood<f32> {
        QuasiLikelihood {
            origin: self.origin,
            numbers: Aligned::padded(self.numbers[..].into()),
        }
    }

    /// The largest `q` that counts can have.
    #[inline(always)]
    pub fn saturated<S: Simd>(&self, count: S::f64s, depth: f64) -> S::f64s {
        let (simd, share) = (
            count.token(),
            count.mul_add(depth.recip(), f64::MIN_POSITIVE),
        );
        let (piece, offset) = self.pieces().locate::<S>(<f64 as Real>::ln(simd, share));
        self.pieces()
            .at(simd, count, count, depth, (piece.as_slice(), offset))
            .value
    }
}

impl<T: Number> QuasiLikelihood<T> {
    #[inline(always)]
    pub fn pieces(&self) -> Pieces<'_, T> {
        Pieces {
            numbers: self
                .numbers
                .first_chunk()
                .expect("the table has all its pieces"),
            origin: T::of(self.origin),
            first: T::of(T::ROUNDER - 4.0 * self.origin / STEP),
        }
    }
}

impl<T: Real> Pieces<'_, T> {
    /// Where the pieces of these log shares start in the table, and their offsets from the centres.
    #[inline(always)]
    pub fn locate<S: Simd>(self, t: Lanes<S, T>) -> (Lanes<S, T>, Lanes<S, T>) {
        let rounder = T::of(T::ROUNDER);
        let position = t.max(self.origin).mul_add(T::of(STEP.recip()), rounder) - rounder;
        let start = position.mul_add(T::of(4.0), self.first);
        (start, position.mul_add(T::of(-STEP), t))
    }

    /// The quasi-likelihood of counts with this `mean`, whose log share has been located.
    #[inline(always)]
    pub fn at<S: Simd>(
        self,
        simd: S,
        count: Lanes<S, T>,
        mean: Lanes<S, T>,
        depth: T,
        (pieces, offset): (&[T], Lanes<S, T>),
    ) -> Quasi<S, T> {
        let [centre, level, slope, constant] = self.look_up(simd, pieces);
        let k = slope.mul_add(offset, level);
        let a = (k + level).mul_add(offset * T::of(0.5), centre);
        let (residual, information) = (count - mean, mean * k);
        Quasi {
            value: count.mul_add(
                a,
                constant.mul_add(-depth, mean.mul_sub(slope, information)),
            ),
            slope: residual * k,
            bend: residual.mul_sub(slope, information),
            information,
        }
    }

    /// A vector for each of the four numbers of a vector's worth of `pieces`.
    #[inline(always)]
    fn look_up<S: Simd>(self, simd: S, pieces: &[T]) -> [Lanes<S, T>; 4] {
        let mut found = [[T::of(0.0); 4]; 16];
        for (found, piece) in found.iter_mut().zip(pieces) {
            let start = usize::from(piece.integer()) & (4 * PIECES - 4);
            found.copy_from_slice(&self.numbers[start..start + 4]);
        }
        let (found, lanes) = (found.as_flattened(), Lanes::<S, T>::LEN);
        let (even_a, odd_a) =
            load(simd, &found[..lanes]).deinterleave(load(simd, &found[lanes..2 * lanes]));
        let (even_b, odd_b) = load(simd, &found[2 * lanes..3 * lanes])
            .deinterleave(load(simd, &found[3 * lanes..4 * lanes]));
        let ((c0, c2), (c1, c3)) = (even_a.deinterleave(even_b), odd_a.deinterleave(odd_b));
        [c0, c1, c2, c3]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::TrendShape;
    use fearless_simd::{Level, dispatch};
    use ndarray::Array1;

    /// How far `q` is below its most, and `q'`, at a depth of 1,000.
    fn shortfall_and_slope<S: Simd>(
        simd: S,
        table: &QuasiLikelihood<f64>,
        x: f64,
        t: f64,
    ) -> [f64; 2] {
        let [x, mean, t] = [x, 1e3 * t.exp(), t].map(|value| S::f64s::splat(simd, value));
        let (piece, offset) = table.pieces().locate::<S>(t);
        let q = table
            .pieces()
            .at(simd, x, mean, 1e3, (piece.as_slice(), offset));
        [table.saturated::<S>(x, 1e3)[0] - q.value[0], q.slope[0]]
    }

    fn at(table: &QuasiLikelihood<f64>, x: f64, t: f64) -> [f64; 2] {
        dispatch!(Level::new(), simd => shortfall_and_slope(simd, table, x, t))
    }

    #[test]
    fn the_poisson_trend_gives_the_poisson_deviance_and_score() {
        let shares = Array1::linspace(-9.0, -2.0, 30).exp();
        let table = QuasiLikelihood::new(&Trend::fit(&shares, &shares, TrendShape::Spline), 0.0);
        for (x, t) in [(0.0, -4.0), (3.0, -7.77), (900.0, -0.01), (2.0, -45.0)] {
            let mean = 1e3 * f64::exp(t);
            let [shortfall, slope] = at(&table, x, t);
            let deviance = x * f64::ln(f64::max(x, 1.0) / mean) - x + mean;
            assert!((shortfall - deviance).abs() < 1e-4);
            assert!((slope - (x - mean)).abs() < 1e-5 * (1.0 + mean));
        }
    }

    #[test]
    fn a_variance_in_proportion_to_the_squared_share_gives_the_gamma_deviance() {
        let shares = Array1::linspace(-9.0, -2.0, 30).exp();
        let trend = Trend::fit(&shares, &(shares.pow2() * 1e4), TrendShape::Spline);
        let table = QuasiLikelihood::new(&trend, 0.0);
        for (x, t) in [(1.0, -4.0), (3.0, -7.77), (900.0, -2.01), (2.0, -0.3)] {
            let ratio = x / (1e3 * f64::exp(t));
            let [shortfall, slope] = at(&table, x, t);
            assert!((10.0 * shortfall / (ratio - 1.0 - ratio.ln()) - 1.0).abs() < 5e-5);
            assert!((10.0 * slope / (ratio - 1.0) - 1.0).abs() < 5e-5);
        }
    }
}
