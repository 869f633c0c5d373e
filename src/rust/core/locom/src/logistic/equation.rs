//! The estimating equations, evaluated on every lane.

use fearless_simd::prelude::*;

use super::Real;
use super::cells::{BLOCK, Block, Cells};
use super::packed::{as_form, copy_column, invert, multiply, packed};
use super::passes::{self, add_moments, add_scores, quadratic};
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
    /// The score with its penalty, and the inverse of `I` in the place of `I`.
    pub moments: Moments<V>,
    /// `I^-1 score`
    pub step: Vec<V>,
    /// The diagonal of `I`.
    pub diagonal: Vec<V>,
    /// `sum (w r)^2`, which sets the size of the score's rounding error.
    pub misfit: V,
    /// `sum w v`
    pub information: V,
    spread: Vec<V>,
    product: Vec<V>,
    column: Vec<V>,
    /// The fitted share of each cell.
    mu: Vec<V>,
    /// A value for each cell of a block.
    room: Vec<V>,
}

impl<V: Copy> Evaluation<V> {
    pub fn new(cells: &Cells<impl Real>, zero: V) -> Self {
        let p = cells.columns.all;
        Self {
            moments: Moments::new(p, zero),
            step: vec![zero; p],
            diagonal: vec![zero; p],
            misfit: zero,
            information: zero,
            spread: vec![zero; packed(p, 0)],
            product: Vec::new(),
            column: vec![zero; p],
            mu: vec![zero; cells.len()],
            room: vec![zero; cells.len().min(BLOCK)],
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
    /// If the start is the root without the trait: the moments there, whose [`shares`] all
    /// permutations have in common. The first step then leaves the penalty out.
    pub at_null: Option<&'a Moments<T::Lanes<S>>>,
}

/// The plain equation's score, and its information as a packed lower triangle.
#[derive(Clone)]
pub struct Moments<V> {
    pub score: Vec<V>,
    pub information: Vec<V>,
}

impl<V: Copy> Moments<V> {
    pub fn new(columns: usize, zero: V) -> Self {
        Self {
            score: vec![zero; columns],
            information: vec![zero; packed(columns, 0)],
        }
    }

    pub fn clear(&mut self, zero: V) {
        self.score.fill(zero);
        self.information.fill(zero);
    }

    /// Adds a block of cells, with their own `data` and `mu`. Gives `sum (w r)^2`.
    #[inline(always)]
    pub fn add<S: Simd, T: Real<Lanes<S> = V>>(
        &mut self,
        simd: S,
        block: &Block<T>,
        data: &[[V; 2]],
        mu: &[V],
    ) -> V
    where
        V: SimdFloat<S, Element = T>,
    {
        add_moments(
            simd,
            block,
            fitted(data, mu),
            &mut self.score,
            &mut self.information,
        )
    }
}

/// `mu` of each cell.
pub fn shares<S: Simd, T: Real>(simd: S, cells: &Cells<T>, b: &[T::Lanes<S>]) -> Vec<T::Lanes<S>> {
    let mut mu = vec![T::splat(simd, 0.0); cells.len()];
    for block in &cells.blocks {
        passes::shares(simd, block, b, &mut mu[block.cells.clone()]);
    }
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
        at_null,
        penalised,
        ..
    } = problem;
    let equation = if at_null.is_some() {
        Equation::Plain
    } else {
        problem.equation
    };
    let [zero, half, one] = [
        T::splat(simd, 0.0),
        T::splat(simd, 0.5),
        T::splat(simd, 1.0),
    ];
    let data = sums.linear.as_slice();
    out.moments.clear(zero);
    out.misfit = zero;
    if let Some(moments) = at_null {
        // The start solves its own equation in the other columns, penalty and all.
        let first = b.len() - cells.columns.traits;
        out.moments.score[first..].copy_from_slice(&moments.score[first..]);
        out.moments
            .information
            .copy_from_slice(&moments.information);
    } else {
        for block in &cells.blocks {
            let own = block.cells.clone();
            // Only a penalty needs the shares again.
            let first = if equation == Equation::Plain {
                0
            } else {
                own.start
            };
            let mu = &mut out.mu[first..][..own.len()];
            passes::shares(simd, block, b, mu);
            out.misfit += out.moments.add(simd, block, &data[own], mu);
        }
    }

    let (score, inverse) = (
        out.moments.score.as_mut_slice(),
        out.moments.information.as_mut_slice(),
    );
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

    let (mu, room) = (out.mu.as_slice(), out.room.as_mut_slice());
    let fitted = fitted(data, mu);
    match equation {
        Equation::Plain => {}
        Equation::Firth => as_form(inverse, b.len(), penalised, &mut out.spread),
        Equation::Sandwich { n } => {
            let (per_sample, square) = (T::splat(simd, 1.0 / n), sums.square.as_slice());
            let scale = penalised * per_sample;
            as_form(inverse, b.len(), scale, &mut out.spread);
            add_correction(
                simd,
                cells,
                &out.spread,
                #[inline(always)]
                |i| mu[i] * (one - mu[i]) * fitted(i)[0],
                room,
                score,
            );

            out.spread.fill(zero);
            for block in &cells.blocks {
                add_moments(
                    simd,
                    block,
                    #[inline(always)]
                    |cell| {
                        let i = block.cells.start + cell;
                        [zero, square[i][0] - mu[i] * (data[i][1] + fitted(i)[0])]
                    },
                    &mut out.column,
                    &mut out.spread,
                );
            }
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
        add_correction(
            simd,
            cells,
            &out.spread,
            #[inline(always)]
            move |i| fitted(i)[1] * (half - mu[i]),
            room,
            score,
        );
    }
    multiply(inverse, score, &mut out.step, zero);
}

/// `score += sum factor(cell) (x' M x) x`, where `form` has the coefficients of that quadratic form.
#[inline(always)]
fn add_correction<S: Simd, T: Real>(
    simd: S,
    cells: &Cells<T>,
    form: &[T::Lanes<S>],
    factor: impl Fn(usize) -> T::Lanes<S> + Copy,
    room: &mut [T::Lanes<S>],
    score: &mut [T::Lanes<S>],
) {
    for block in &cells.blocks {
        let (first, values) = (block.cells.start, &mut room[..block.cells.len()]);
        quadratic(simd, block, form, values);
        let values = &*values;
        add_scores(
            simd,
            block,
            #[inline(always)]
            move |cell| factor(first + cell) * values[cell],
            score,
        );
    }
}

/// Each cell's `w r` and `w v`, from its `w` and `w y`.
#[inline(always)]
fn fitted<'a, S: Simd, V: SimdFloat<S>>(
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
