//! The estimating equations, evaluated on every lane: the inner loop of the package.

use fearless_simd::prelude::*;

use super::cells::{BLOCK, Cells, Term, packed};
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
    /// For each block, `w v (1/2 - mu)` and `w v r`.
    skew: Vec<[V; BLOCK]>,
    tilt: Vec<[V; BLOCK]>,
}

impl<V: Copy> Evaluation<V> {
    pub fn new(cells: &Cells<impl Real>, zero: V) -> Self {
        let (p, blocks) = (cells.columns.all, cells.blocks().len());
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
            skew: vec![[zero; BLOCK]; blocks],
            tilt: vec![[zero; BLOCK]; blocks],
        }
    }
}

/// One regression in each lane.
pub struct Problem<'a, S: Simd, T: Real> {
    pub equation: Equation,
    pub cells: &'a Cells<T>,
    pub sums: &'a Sums<T::Lanes<S>>,
    /// If the start is the root without the trait: its [`shares`], which all permutations have in
    /// common. The first step then needs no exponential, and leaves the penalty out.
    pub null_shares: Option<&'a [[T::Lanes<S>; BLOCK]]>,
}

/// `mu` and `1 - mu` on the cells of a block.
#[inline(always)]
fn block_shares<S: Simd, T: Real>(
    simd: S,
    columns: &[Term<T>],
    b: &[T::Lanes<S>],
) -> [[T::Lanes<S>; BLOCK]; 2] {
    let one = T::splat(simd, 1.0);
    let (mut mu, mut rest) = (combine(columns, b, T::splat(simd, 0.0)), [one; BLOCK]);
    for i in 0..BLOCK {
        let odds = T::exp(simd, mu[i]);
        rest[i] = one / (one + odds);
        mu[i] = odds * rest[i];
    }
    [mu, rest]
}

/// `mu` of each cell.
pub fn shares<S: Simd, T: Real>(
    simd: S,
    cells: &Cells<T>,
    b: &[T::Lanes<S>],
) -> Vec<[T::Lanes<S>; BLOCK]> {
    let of_block = |(columns, _)| {
        simd.vectorize(
            #[inline(always)]
            || block_shares(simd, columns, b)[0],
        )
    };
    cells.blocks().map(of_block).collect()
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
    let sandwich = matches!(equation, Equation::Sandwich { .. });
    let (score, inverse) = (out.score.as_mut_slice(), out.inverse.as_mut_slice());
    let (skew, tilt) = (out.skew.as_mut_slice(), out.tilt.as_mut_slice());
    score.fill(zero);
    inverse.fill(zero);
    if sandwich {
        out.spread.fill(zero);
    }

    let mut misfit = [zero; 2];
    let data = sums.linear.as_chunks::<BLOCK>().0;
    for (block, ((columns, products), data)) in cells.blocks().zip(data).enumerate() {
        let [mu, rest] = match null_shares {
            Some(shares) => {
                let mut rest = shares[block];
                for rest in &mut rest {
                    *rest = one - *rest;
                }
                [shares[block], rest]
            }
            None => block_shares(simd, columns, b),
        };
        let [mut residual, mut variance] = [[zero; BLOCK]; 2];
        for i in 0..BLOCK {
            let [weight, observed] = data[i];
            let expected = weight * mu[i];
            residual[i] = observed - expected;
            variance[i] = expected * rest[i];
            misfit[i % 2] = residual[i].mul_add(residual[i], misfit[i % 2]);
        }
        if equation != Equation::Plain {
            let skew = &mut skew[block];
            for i in 0..BLOCK {
                skew[i] = variance[i] * (half - mu[i]);
            }
        }
        if sandwich {
            let mut squares = [zero; BLOCK];
            for i in 0..BLOCK {
                let [square] = sums.square[block * BLOCK + i];
                squares[i] = square - mu[i] * (data[i][1] + residual[i]);
                tilt[block][i] = mu[i] * rest[i] * residual[i];
            }
            accumulate(products, &squares, &mut out.spread);
        }
        accumulate(columns, &residual, score);
        accumulate(products, &variance, inverse);
    }
    if null_shares.is_some() {
        // The start solves its own equation in the other columns, penalty and all.
        score[..b.len() - cells.columns.traits].fill(zero);
    }
    out.misfit = misfit[0] + misfit[1];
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
        Equation::Firth => {
            as_form(inverse, b.len(), one, &mut out.spread);
            add_correction(cells, &out.spread, skew, score, zero);
        }
        Equation::Sandwich { n } => {
            let per_sample = T::splat(simd, 1.0 / n);
            out.product.resize(b.len() * b.len(), zero);
            for (k, row) in out.product.chunks_exact_mut(b.len()).enumerate() {
                copy_column(inverse, k, &mut out.column);
                multiply(&out.spread, &out.column, row, zero);
            }
            for (k, row) in out.product.chunks_exact(b.len()).enumerate() {
                multiply(inverse, row, &mut out.column, zero);
                for j in 0..=k {
                    let entry = inverse[packed(k, j)].mul_add(per_sample, out.column[j]);
                    out.spread[packed(k, j)] =
                        if j < k { entry + entry } else { entry } * per_sample;
                }
            }
            add_correction(cells, &out.spread, skew, score, zero);
            as_form(inverse, b.len(), per_sample, &mut out.spread);
            add_correction(cells, &out.spread, tilt, score, zero);
        }
    }
    multiply(inverse, score, &mut out.step, zero);
}

/// `sum over terms of coefficients[slot] x`, for each cell of a block.
#[inline(always)]
fn combine<S: Simd, V: SimdFloat<S>>(
    terms: &[Term<V::Element>],
    coefficients: &[V],
    zero: V,
) -> [V; BLOCK] {
    let mut sums = [zero; BLOCK];
    for term in terms {
        let coefficient = coefficients[term.slot];
        for (sum, &x) in sums.iter_mut().zip(&term.x) {
            *sum = coefficient.mul_add(x, *sum);
        }
    }
    sums
}

/// `totals[slot] += sum over the block's cells of values x`, for each term.
#[inline(always)]
fn accumulate<S: Simd, V: SimdFloat<S>>(
    terms: &[Term<V::Element>],
    values: &[V; BLOCK],
    totals: &mut [V],
) {
    for term in terms {
        let mut sums = [values[0] * term.x[0], values[1] * term.x[1]];
        for i in 2..BLOCK {
            sums[i % 2] = values[i].mul_add(term.x[i], sums[i % 2]);
        }
        totals[term.slot] += sums[0] + sums[1];
    }
}

/// `score += sum factor (x' M x) x`, where `form` holds the coefficients of that quadratic form.
#[inline(always)]
fn add_correction<S: Simd, T: Real>(
    cells: &Cells<T>,
    form: &[T::Lanes<S>],
    factors: &[[T::Lanes<S>; BLOCK]],
    score: &mut [T::Lanes<S>],
    zero: T::Lanes<S>,
) {
    for ((columns, products), factors) in cells.blocks().zip(factors) {
        let mut values = combine(products, form, zero);
        for (value, &factor) in values.iter_mut().zip(factors) {
            *value *= factor;
        }
        accumulate(columns, &values, score);
    }
}

/// The coefficients of `scale x' M x`: those off the diagonal count twice.
#[inline(always)]
fn as_form<S: Simd, V: SimdFloat<S>>(matrix: &[V], p: usize, scale: V, form: &mut [V]) {
    for (coefficient, &entry) in form.iter_mut().zip(matrix) {
        *coefficient = entry * (scale + scale);
    }
    for k in 0..p {
        form[packed(k, k)] = matrix[packed(k, k)] * scale;
    }
}

#[inline(always)]
fn copy_column<V: Copy>(matrix: &[V], k: usize, column: &mut [V]) {
    for (i, entry) in column.iter_mut().enumerate() {
        *entry = matrix[packed(i.max(k), i.min(k))];
    }
}

/// `out = M x`, for a packed symmetric `M`.
#[inline(always)]
fn multiply<S: Simd, V: SimdFloat<S>>(matrix: &[V], x: &[V], out: &mut [V], zero: V) {
    for (i, out) in out.iter_mut().enumerate() {
        *out = zero;
        for (k, &x) in x.iter().enumerate() {
            *out = matrix[packed(i.max(k), i.min(k))].mul_add(x, *out);
        }
    }
}

/// Inverts a packed positive definite matrix in place, by the sweep operator.
#[inline(always)]
fn invert<S: Simd, V: SimdFloat<S>>(matrix: &mut [V], column: &mut [V], zero: V, one: V) {
    for k in 0..column.len() {
        copy_column(matrix, k, column);
        let reciprocal = one / column[k];
        for (i, &entry) in column.iter().enumerate() {
            // Indicators of different levels never meet, so a factor leaves most rows alone.
            if entry.simd_eq(zero).all_true() {
                continue;
            }
            let ratio = entry * reciprocal;
            for (cell, &other) in matrix[packed(i, 0)..=packed(i, i)].iter_mut().zip(&*column) {
                *cell = (-ratio).mul_add(other, *cell);
            }
        }
        for (i, &entry) in column.iter().enumerate() {
            matrix[packed(i.max(k), i.min(k))] = entry * reciprocal;
        }
        matrix[packed(k, k)] = -reciprocal;
    }
    for cell in matrix {
        *cell = -*cell;
    }
}
