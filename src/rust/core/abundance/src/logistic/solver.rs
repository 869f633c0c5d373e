//! Damped Fisher scoring on every lane at once. No lane's path depends on its neighbours.

use fearless_simd::prelude::*;

use super::cells::{Cells, Sums, packed};
use super::equation::{Equation, Evaluation, evaluate};
use super::real::Real;

/// No coefficient moves further than this in one step.
const REACH: f64 = 2.0;
/// A move is halved when the slope along it has turned and regained this share of its size.
const OVERSHOOT: f64 = 0.9;
/// Below this step, a penalised equation is nearly linear and its steps can be extrapolated.
const NEARLY_LINEAR: f64 = 0.1;

pub struct Solver<S: Simd, T: Real> {
    simd: S,
    /// The start before [`Self::solve`], and the root after it.
    pub coefficients: Vec<T::Lanes<S>>,
    /// After [`Self::solve`], a bound on the error in the trait's coefficients. It may be NaN.
    pub error: T::Lanes<S>,
    last_move: Vec<T::Lanes<S>>,
    last_step: Vec<T::Lanes<S>>,
    at: Evaluation<T::Lanes<S>>,
}

impl<S: Simd, T: Real> Solver<S, T> {
    pub fn new(simd: S, cells: &Cells<T>) -> Self {
        let zero = T::splat(simd, 0.0);
        Self {
            simd,
            coefficients: vec![zero; cells.width],
            error: zero,
            last_move: vec![zero; cells.width],
            last_step: vec![zero; cells.width],
            at: Evaluation::new(cells, zero),
        }
    }

    /// Seeks the root in at most `iterations` steps. The last `traits` columns are the trait.
    #[inline(never)]
    pub fn solve(
        &mut self,
        equation: Equation,
        cells: &Cells<T>,
        sums: &Sums<T::Lanes<S>>,
        traits: usize,
        iterations: usize,
    ) {
        self.simd.vectorize(
            #[inline(always)]
            || self.iterate(equation, cells, sums, traits, iterations),
        );
    }

    #[inline(always)]
    fn iterate(
        &mut self,
        equation: Equation,
        cells: &Cells<T>,
        sums: &Sums<T::Lanes<S>>,
        traits: usize,
        iterations: usize,
    ) {
        let simd = self.simd;
        let (zero, one) = (T::splat(simd, 0.0), T::splat(simd, 1.0));
        let p = cells.width;
        let (b, at) = (&mut self.coefficients[..p], &mut self.at);
        let (last_move, last_step) = (&mut self.last_move[..p], &mut self.last_step[..p]);
        last_move.fill(zero);
        let mut total = zero;
        for cell in &sums.linear {
            total += cell[1];
        }

        let mut active = zero.simd_eq(zero);
        let mut error = T::splat(simd, f64::INFINITY);
        let (mut last_size, mut last_slope) = (error, zero);
        for _ in 0..iterations {
            evaluate(simd, equation, cells, sums, b, at);
            let (score, step) = (&at.score[..p], &at.step[..p]);
            let [mut size, mut slope, mut ascent, mut trace, mut variance] = [zero; 5];
            for k in 0..p {
                size = size.max(step[k].abs());
                slope = score[k].mul_add(last_move[k], slope);
                ascent = score[k].mul_add(step[k], ascent);
                trace += at.inverse[packed(k, k)].abs();
                if k + traits >= p {
                    variance = variance.max(at.inverse[packed(k, k)].abs());
                }
            }
            // NaN fails these comparisons, so a breakdown is a retreat too.
            let sound = ascent.simd_ge(zero) & ascent.is_finite();
            let linear =
                size.simd_lt(T::of(NEARLY_LINEAR)) & last_size.simd_lt(T::of(NEARLY_LINEAR));
            let advance = sound & (linear | slope.simd_ge(last_slope * T::of(-OVERSHOOT)));

            // The penalty is left out of the Jacobian, so penalised steps shrink only at a constant
            // rate. Anderson's extrapolation from the last two of them removes the slowest mode.
            let mut extrapolation = zero;
            if equation != Equation::Plain {
                let [mut along, mut change] = [zero; 2];
                for k in 0..p {
                    let difference = step[k] - last_step[k];
                    along = difference.mul_add(step[k], along);
                    change = difference.mul_add(difference, change);
                }
                let ratio = along / change;
                let stable = ratio.simd_lt(one) & ratio.simd_gt(T::of(-20.0));
                extrapolation = (linear & stable).select(ratio, zero);
            }

            let reach = size * T::of(1.0 / REACH);
            let damping = one / reach.mul_add(reach, one).sqrt();
            let mut next_slope = zero;
            for k in 0..p {
                let shift = last_move[k] + (step[k] - last_step[k]);
                let forward = linear.select(step[k] - extrapolation * shift, step[k] * damping);
                let halved = last_move[k] * T::of(0.5);
                b[k] = active.select(b[k] + advance.select(forward, -halved), b[k]);
                last_move[k] = advance.select(forward, halved);
                last_step[k] = step[k];
                next_slope = score[k].mul_add(forward, next_slope);
            }
            last_slope = advance.select(next_slope, last_slope * T::of(0.5));
            last_size = advance.select(size, T::splat(simd, f64::INFINITY));

            // What this step leaves: Newton's quadratic term, and the share that the penalty lags.
            let lag = match equation {
                Equation::Plain => zero,
                Equation::Firth => trace.min(one),
                Equation::Sandwich { .. } => one,
            };
            let left = size * (size * T::of(4.0) + lag * (one + extrapolation.abs()));
            // What rounding leaves: in summing the score, and in each fitted share.
            let noise =
                (at.misfit.sqrt() * variance + (total * variance).sqrt()) * T::of(T::EPSILON);
            error = (active & advance).select(left + noise, error);
            active &= !(advance & left.simd_le(noise.max(T::of(T::TOLERANCE / 2.0))));
            if active.all_false() {
                break;
            }
        }
        self.error = error;
    }
}
