//! The estimating equations, evaluated on every lane.

use fearless_simd::prelude::*;

use super::cells::Cells;
use super::packed::{as_form, copy_column, invert, multiply, packed};
use super::passes::{self, add_moments, add_scores, quadratic};
use super::real::Real;
use super::sums::Sums;

/// With `logit(mu) = x'b`, `r = y - mu`, `v = mu (1 - mu)`, `I = sum w v x x'` and `l = x' I^-1 x`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Equation {
    /// `sum w r x = 0`
    Plain,
    /// `sum w [r + v l (1/2 - mu)] x = 0`
    Firth,
    /// LOCOM2's correction for `n` samples and weights that add up to one, with
    /// `g = x' I^-1 (sum w r^2 x x') I^-1 x`:
    /// `sum w [r + v ((1/2 - mu) (g + l / n) + r l) / n] x = 0`
    Sandwich { n: f64 },
}

/// An equation's value and the scoring step, with the room to compute them.
pub struct Evaluation<V> {
    pub score: Vec<V>,
    /// `I^-1 score`
    pub step: Vec<V>,
    /// `I` and then its inverse, as a packed lower triangle.
    pub inverse: Vec<V>,
    /// The diagonal of `I`.
    pub diagonal: Vec<V>,
    /// `sum (w r)^2`, which sets the size of the score's rounding error.
    pub misfit: V,
    /// `sum w v`
    pub information: V,
    spread: Vec<V>,
    product: Vec<V>,
    column: Vec<V>,
    /// For each cell: its fitted share, and a quadratic form.
    mu: Vec<V>,
    leverage: Vec<V>,
}

impl<V: Copy> Evaluation<V> {
    pub fn new(cells: &Cells<impl Real>, zero: V) -> Self {
        let p = cells.columns.all;
        Self {
            score: vec![zero; p],
            step: vec![zero; p],
            inverse: vec![zero; packed(p, 0)],
            diagonal: vec![zero; p],
            misfit: zero,
            information: zero,
            spread: vec![zero; packed(p, 0)],
            product: Vec::new(),
            column: vec![zero; p],
            mu: vec![zero; cells.len()],
            leverage: vec![zero; cells.len()],
        }
    }
}

/// One regression in each lane.
pub struct Problem<'a, S: Simd, T: Real> {
    pub equation: Equation,
    /// One in the lanes that have its penalty, and zero in those that solve the plain equation.
    pub penalised: T::Lanes<S>,
    pub cells: &'a Cells<T>,
    pub sums: &'a Sums<T::Lanes<S>>,
    /// If the start is the root without the trait: its [`shares`], which all permutations have in
    /// common. The first step then needs no exponential, and leaves the penalty out.
    pub null_shares: Option<&'a [T::Lanes<S>]>,
}

/// `mu` of each cell.
pub fn shares<S: Simd, T: Real>(simd: S, cells: &Cells<T>, b: &[T::Lanes<S>]) -> Vec<T::Lanes<S>> {
    let mut mu = vec![T::splat(simd, 0.0); cells.len()];
    passes::shares(simd, cells, b, &mut mu);
    mu
}

/// Evaluates the equation at the coefficients `b`.
#[inline(always)]
pub fn evaluate<S: Simd, T: Real>(
    simd: S,
    problem: &Problem<S, T>,
    b: &[T::Lanes<S>],
    out: &mut Evaluation<T::Lanes<S>>,
) {
    let &Problem {
        cells,
        sums,
        null_shares,
        penalised,
        ..
    } = problem;
    let equation = if null_shares.is_some() {
        Equation::Plain
    } else {
        problem.equation
    };
    let [zero, half, one] = [
        T::splat(simd, 0.0),
        T::splat(simd, 0.5),
        T::splat(simd, 1.0),
    ];
    let (score, inverse) = (out.score.as_mut_slice(), out.inverse.as_mut_slice());
    if null_shares.is_none() {
        passes::shares(simd, cells, b, &mut out.mu);
    }
    let data = sums.linear.as_slice();
    let mu = &null_shares.unwrap_or(&out.mu)[..data.len()];
    let fitted = fitted(data, mu);
    let leverage = &mut out.leverage[..data.len()];
    score.fill(zero);
    inverse.fill(zero);
    out.misfit = add_moments(simd, cells, fitted, score, inverse);
    if null_shares.is_some() {
        // The start solves its own equation in the other columns, penalty and all.
        score[..b.len() - cells.columns.traits].fill(zero);
    }

    for (k, entry) in out.diagonal.iter_mut().enumerate() {
        *entry = inverse[packed(k, k)];
    }
    out.information = zero;
    for k in 0..cells.columns.indicators {
        for &entry in &inverse[packed(k, 0)..packed(k, k)] {
            out.information += entry + entry;
        }
        out.information += inverse[packed(k, k)];
    }
    invert(inverse, &mut out.column, zero, one);

    match equation {
        Equation::Plain => {}
        Equation::Firth => as_form(inverse, b.len(), penalised, &mut out.spread),
        Equation::Sandwich { n } => {
            let (per_sample, square) = (T::splat(simd, 1.0 / n), sums.square.as_slice());
            let scale = penalised * per_sample;
            as_form(inverse, b.len(), scale, &mut out.spread);
            quadratic(simd, cells, &out.spread, leverage);
            add_scores(
                simd,
                cells,
                #[inline(always)]
                |i| mu[i] * (one - mu[i]) * fitted(i)[0] * leverage[i],
                score,
            );

            out.spread.fill(zero);
            add_moments(
                simd,
                cells,
                #[inline(always)]
                |i| [zero, square[i][0] - mu[i] * (data[i][1] + fitted(i)[0])],
                &mut out.column,
                &mut out.spread,
            );
            out.product.resize(b.len() * b.len(), zero);
            for (k, row) in out.product.chunks_exact_mut(b.len()).enumerate() {
                copy_column(inverse, k, &mut out.column);
                multiply(&out.spread, &out.column, row, zero);
            }
            for (k, row) in out.product.chunks_exact(b.len()).enumerate() {
                multiply(inverse, row, &mut out.column, zero);
                for j in 0..=k {
                    let entry = inverse[packed(k, j)].mul_add(per_sample, out.column[j]);
                    out.spread[packed(k, j)] = if j < k { entry + entry } else { entry } * scale;
                }
            }
        }
    }
    if equation != Equation::Plain {
        quadratic(simd, cells, &out.spread, leverage);
        add_scores(
            simd,
            cells,
            #[inline(always)]
            |i| fitted(i)[1] * (half - mu[i]) * leverage[i],
            score,
        );
    }
    multiply(inverse, score, &mut out.step, zero);
}

/// Each cell's `w r` and `w v`, from its `w` and `w y`.
#[inline(always)]
pub fn fitted<'a, S: Simd, V: SimdFloat<S>>(
    data: &'a [[V; 2]],
    mu: &'a [V],
) -> impl Fn(usize) -> [V; 2] + Copy + use<'a, S, V> {
    let mu = &mu[..data.len()];
    #[inline(always)]
    move |cell| {
        let [weight, observed] = data[cell];
        let expected = weight * mu[cell];
        [observed - expected, (-expected).mul_add(mu[cell], expected)]
    }
}
