//! The root without a few rows, in a time that does not grow with the other rows.
//!
//! At the observed root the score is zero, so that of the other rows is minus that of the few, and
//! their information is a difference too. In a large study one Newton step from there is mostly
//! precise enough, which keeps the jackknife from growing with the square of the samples.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::equation::{Equation, Moments, shares};
use super::packed::{invert, multiply, packed};

use super::solver::{CURVATURE, NEARLY_LINEAR, tolerance};
use super::{Cells, Real, Root};

/// Rows with more leverage than this leave too few digits in the difference.
const MOST_LEVERAGE: f64 = 0.1;
/// A penalty changes with the rows too. That moves the root by at most this many times their
/// leverage times its own size: for Firth's, the trace of the inverse information.
const PENALTY: f64 = 6.0;

/// The plain equation's score and information, at the coefficients `b`.
pub fn moments<S: Simd, T: Real>(
    simd: S,
    cells: &Cells<T>,
    data: &[[T::Lanes<S>; 2]],
    b: &[T::Lanes<S>],
) -> Moments<T::Lanes<S>> {
    let (mut moments, mu) = (
        Moments::new(b.len(), T::splat(simd, 0.0)),
        shares(simd, cells, b),
    );
    for block in &cells.blocks {
        let own = block.cells.clone();
        moments.add(simd, block, &data[own.clone()], &mu[own]);
    }
    moments
}

/// Takes `cells`, with their `data`, from a fit that has this `root` and `information`. A lane that
/// has not settled still has a good start for the solver.
#[simd]
pub fn downdate<S: Simd, T: Real>(
    simd: S,
    root: &[T::Lanes<S>],
    information: &[T::Lanes<S>],
    cells: &Cells<T>,
    data: &[[T::Lanes<S>; 2]],
    equation: Equation,
    penalised: T::Lanes<S>,
) -> Root<T::Lanes<S>> {
    let (zero, one) = (T::splat(simd, 0.0), T::splat(simd, 1.0));
    let Moments {
        score,
        information: own,
    } = moments(simd, cells, data, root);
    let (mut inverse, mut step) = (information.to_vec(), root.to_vec());
    for (entry, &own) in inverse.iter_mut().zip(&own) {
        *entry -= own;
    }
    invert(&mut inverse, &mut step, zero, one);
    multiply(&inverse, &score, &mut step, zero);

    let [mut size, mut trace, mut leverage] = [zero; 3];
    for (k, step) in step.iter().enumerate() {
        size = size.max(step.abs());
        trace += inverse[packed(k, k)].abs();
        for j in 0..k + 1 {
            let product = inverse[packed(k, j)] * own[packed(k, j)];
            leverage += if j < k { product + product } else { product };
        }
    }
    // NaN fails these comparisons.
    let is_near = leverage.abs().simd_le(T::of(MOST_LEVERAGE)) & size.simd_lt(T::of(NEARLY_LINEAR));
    let penalty = match equation {
        // One term is Firth's over `n^2`. The others go with the variance over `n`, and what a row
        // adds to that is about the square of its step.
        Equation::Sandwich { n } => trace * T::of(1.0 / (n * n)),
        _ => trace,
    };
    let mut change = penalty * leverage.abs().mul_add(T::of(PENALTY), size);
    if let Equation::Sandwich { n } = equation {
        change += (size + leverage.abs()) * T::of(PENALTY / n);
    }
    let error = size * size * T::of(CURVATURE) + change * penalised;
    for (step, &b) in step.iter_mut().zip(root) {
        *step = is_near.select(b - *step, b);
    }
    Root {
        coefficients: step,
        settled: (is_near & error.simd_le(T::of(tolerance::<T>() / 2.0))).to_bitmask(),
        error,
    }
}
