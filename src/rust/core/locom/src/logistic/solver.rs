//! Damped Fisher scoring on every lane at once. No lane's path depends on its neighbours.

use fearless_simd::prelude::*;

use super::Real;
use super::cells::Cells;
use super::equation::{Equation, Evaluation, Problem, evaluate};
use super::packed::packed;

/// Steps shrink smoothly so that no coefficient moves much further than this.
const MAX_STEP: f64 = 2.0;
/// A move is halved when the slope along it has turned and regained this share of its size.
const OVERSHOOT: f64 = 0.9;
/// Below this step, an equation is nearly linear.
pub const NEARLY_LINEAR: f64 = 0.1;
/// A fit whose steps are this small is not running off to infinity.
const AT_REST: f64 = 0.01;
/// A step of size `s` leaves an error of at most this many times `s^2`, apart from the penalty.
pub const CURVATURE: f64 = 3.0;

/// An ill-conditioned fit may miss [`tolerance`], but must meet this one...
pub const ACCEPTABLE: f64 = 1e-6;
/// ...which ends its search after this many steps.
const PATIENCE: usize = 60;

/// The error allowed in a coefficient of the standardised trait.
#[inline(always)]
pub fn tolerance<T: Real>() -> f64 {
    if T::EPSILON > f64::EPSILON {
        1e-5
    } else {
        1e-10
    }
}

/// What a solver finds, in each lane.
pub struct Root<V> {
    pub coefficients: Vec<V>,
    /// A bound on the error in the trait's coefficients. It may be NaN.
    pub error: V,
    /// A bit for each lane that came to rest, and so has a finite root.
    pub settled: u64,
}

impl<V> Root<V> {
    /// Takes the lanes of `other` that have settled.
    #[inline(always)]
    pub fn prefer<S: Simd>(&mut self, simd: S, other: &Self)
    where
        V: SimdFloat<S>,
    {
        let chosen = V::Mask::from_bitmask(simd, other.settled);
        for (b, &other) in self.coefficients.iter_mut().zip(&other.coefficients) {
            *b = chosen.select(other, *b);
        }
        self.error = chosen.select(other.error, self.error);
        self.settled |= other.settled;
    }
}

pub struct Solver<S: Simd, T: Real> {
    simd: S,
    /// Its coefficients are the start before [`Self::solve`].
    pub root: Root<T::Lanes<S>>,
    last_move: Vec<T::Lanes<S>>,
    last_step: Vec<T::Lanes<S>>,
    at: Evaluation<T::Lanes<S>>,
}

impl<S: Simd, T: Real> Solver<S, T> {
    /// A solver for any cells with as many rows and columns as these.
    pub fn new(simd: S, cells: &Cells<T>) -> Self {
        let zero = T::splat(simd, 0.0);
        let vector = vec![zero; cells.columns.all];
        Self {
            simd,
            root: Root {
                coefficients: vector.clone(),
                error: zero,
                settled: 0,
            },
            last_move: vector.clone(),
            last_step: vector,
            at: Evaluation::new(cells, zero),
        }
    }

    /// Seeks the root in at most `iterations` steps.
    #[inline(never)]
    pub fn solve(&mut self, problem: Problem<S, T>, iterations: usize) {
        self.simd.vectorize(
            #[inline(always)]
            || self.iterate(problem, iterations),
        );
    }

    #[inline(always)]
    fn iterate(&mut self, mut problem: Problem<S, T>, iterations: usize) {
        let simd = self.simd;
        let [zero, one, infinity] = [
            T::splat(simd, 0.0),
            T::splat(simd, 1.0),
            T::splat(simd, f64::INFINITY),
        ];
        let (equation, columns) = (problem.equation, problem.cells.columns);
        let p = columns.all;
        let (b, at) = (&mut self.root.coefficients[..p], &mut self.at);
        let (last_move, last_step) = (&mut self.last_move[..p], &mut self.last_step[..p]);
        last_move.fill(zero);

        let mut active = zero.simd_eq(zero);
        let mut settled = !active;
        let [mut error, mut last_size] = [infinity; 2];
        let [mut last_slope, mut slowest] = [zero; 2];
        for iteration in 0..iterations {
            let enough = if iteration < PATIENCE {
                tolerance::<T>()
            } else {
                tolerance::<T>().max(ACCEPTABLE)
            };
            evaluate(simd, &problem, b, at);
            let is_rough = problem.at_null.take().is_some();
            let (score, step) = (&at.moments.score[..p], &mut at.step[..p]);
            let [mut size, mut slope, mut ascent, mut excess] = [zero; 4];
            let [mut trace, mut variance, mut inflation] = [zero; 3];
            for k in 0..p {
                size = size.max(step[k].abs());
                slope = score[k].mul_add(last_move[k], slope);
                ascent = score[k].mul_add(step[k], ascent);
                let diagonal = at.moments.information[packed(k, k)].abs();
                trace += diagonal;
                inflation = inflation.max(diagonal * at.diagonal[k]);
                if k + columns.traits >= p || columns.traits == 0 {
                    variance = variance.max(diagonal);
                }
                if k < columns.indicators {
                    excess += score[k];
                }
            }
            // NaN fails these comparisons, so a breakdown is a retreat too.
            let sound = ascent.simd_ge(zero) & ascent.is_finite();
            let linear = size.max(last_size).simd_lt(T::of(NEARLY_LINEAR));
            let advance = sound & (linear | slope.simd_ge(last_slope * T::of(-OVERSHOOT)));

            // The Jacobian leaves the penalty out, so a step may leave this multiple of itself undone.
            let lag = match equation {
                Equation::Plain => zero,
                Equation::Firth => trace.min(problem.penalised),
                Equation::Sandwich { .. } => problem.penalised * T::of(6.0),
            };
            let shape = Shape {
                size,
                ascent,
                excess,
                information: at.information,
                observed: problem.sums.observed,
            };
            shape.bend(&mut step[..], columns.indicators, one);
            let mut extrapolation = zero;
            if equation != Equation::Plain {
                let lags = linear & lag.simd_gt(last_size * T::of(2.0));
                extrapolation = lags.select(anderson(step, last_step, one), zero);
            }

            let mut next_slope = zero;
            for k in 0..p {
                let change = last_move[k] + (step[k] - last_step[k]);
                let forward = linear.select(step[k] - extrapolation * change, step[k]);
                let halved = last_move[k] * T::of(0.5);
                b[k] = active.select(b[k] + advance.select(forward, -halved), b[k]);
                last_move[k] = advance.select(forward, halved);
                last_step[k] = step[k];
                next_slope = score[k].mul_add(forward, next_slope);
            }
            last_slope = advance.select(next_slope, last_slope * T::of(0.5));
            last_size = advance.select(size, infinity);
            if is_rough {
                // That step was for another equation, so it is no guide to the next.
                [last_size, last_slope] = [infinity; 2];
                continue;
            }

            // A step where there is little information hardly moves the trait's coefficients.
            let bearing = size.min((ascent * variance).sqrt());
            slowest = slowest.max(extrapolation.abs());
            let left = bearing * size.mul_add(T::of(CURVATURE), slowest.mul_add(T::of(2.0), lag));
            // What rounding leaves: in summing the score, and in each fitted share.
            let noise = at
                .misfit
                .sqrt()
                .mul_add(variance, (at.information * variance).sqrt())
                * T::of(1.5 * T::EPSILON);
            error = (active & advance).select(left + noise, error);
            // Without a finite root, some coefficient runs on until the information is singular.
            let at_rest = size.simd_le(T::of(AT_REST));
            let is_regular = inflation.simd_le(T::of(0.01 / T::EPSILON));
            let is_precise = advance & left.simd_le(noise.max(T::of(enough / 2.0)));
            settled |= active & is_precise & at_rest & is_regular;
            active &= !(is_precise & (at_rest | !is_regular));
            if active.all_false() {
                break;
            }
        }
        (self.root.error, self.root.settled) = (error, settled.to_bitmask());
    }
}

/// What is known of a scoring step.
struct Shape<V> {
    /// The largest change in a coefficient.
    size: V,
    /// `step' I step`
    ascent: V,
    /// `sum w r`, `sum w v` and `sum w y`
    excess: V,
    information: V,
    observed: V,
}

impl<V> Shape<V> {
    /// Corrects a step for the curvature of the logistic function, and damps a long one.
    ///
    /// Shares are mostly small, so they grow exponentially with the linear predictor. The mean
    /// change in that should then be a logarithm, less half the variance of the changes, which
    /// raises the total too. This saves about one iteration in four, and needs no pass over the data.
    #[inline(always)]
    fn bend<S: Simd, T: Real>(&self, step: &mut [V], indicators: usize, one: V)
    where
        V: SimdFloat<S, Element = T>,
    {
        let half = T::of(0.5);
        let mean = self.excess / self.information;
        let spread = self.ascent / self.information - mean * mean;
        // The mean of 1 - 2 mu, which is one in the exponential limit.
        let skew = (self.information * T::of(2.0) / (self.observed - self.excess) - one)
            .min(one)
            .max(-one);
        let growth = (skew * mean).max(T::of(-0.9));
        let length = self.size * T::of(1.0 / MAX_STEP);
        let scale = one
            / length
                .mul_add(length, (one + growth) * (one + growth))
                .sqrt();
        let level = (mean / growth.mul_add(half, one))
            .min(T::of(MAX_STEP))
            .max(T::of(-MAX_STEP));
        let shift = level - scale * (mean + skew * spread * scale * half);
        for (k, step) in step.iter_mut().enumerate() {
            *step = if k < indicators {
                step.mul_add(scale, shift)
            } else {
                *step * scale
            };
        }
    }
}

/// Anderson's coefficient, with which the last two steps remove the slowest mode of a linear
/// iteration. It is zero where that mode is unstable, and leads away from the root.
#[inline(always)]
fn anderson<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(
    step: &[V],
    last_step: &[V],
    one: V,
) -> V {
    let zero = one * T::of(0.0);
    let [mut along, mut change] = [zero; 2];
    for (&step, &last) in step.iter().zip(last_step) {
        along = (step - last).mul_add(step, along);
        change = (step - last).mul_add(step - last, change);
    }
    let ratio = along / change;
    (ratio.simd_lt(one) & ratio.simd_gt(T::of(-20.0))).select(ratio, zero)
}
