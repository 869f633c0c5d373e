//! The passes over a block of cells: the inner loops of the package.
//!
//! Each takes one tile of slopes, or a pair, and is compiled for each width `W` of a tile, so that
//! its sums stay in registers. The loops are short, which lets the processor overlap many cells.

use std::iter::zip;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::Real;
use super::cells::{Block, TILE, Tile};
use super::packed::packed;

/// Evaluates `body` with the constant `W` set to the width of `tile`.
macro_rules! by_width {
    ($tile:expr, $w:ident => $body:expr) => {
        match $tile.width {
            0 => {
                const $w: usize = 0;
                $body
            }
            1 => {
                const $w: usize = 1;
                $body
            }
            2 => {
                const $w: usize = 2;
                $body
            }
            _ => {
                const $w: usize = TILE;
                $body
            }
        }
    };
}

/// `mu` of each cell, with `logit(mu) = x'b`.
#[simd]
pub fn shares<S: Simd, T: Real>(
    simd: S,
    block: &Block<T>,
    b: &[T::Lanes<S>],
    mu: &mut [T::Lanes<S>],
) {
    let (zero, to_power) = (T::splat(simd, 0.0), T::of(-std::f64::consts::LOG2_E));
    let last = block.tile(block.columns.tiles() - 1);
    let is_wide = block.columns.tiles() > 1;
    if is_wide {
        mu.fill(zero);
    }
    for tile in 0..block.columns.tiles() - 1 {
        let tile = block.tile(tile);
        let slopes: [_; TILE] = array(
            zero,
            #[inline(always)]
            |k| b[tile.first + k] * to_power,
        );
        for (power, x) in zip(&mut *mu, tile.x) {
            *power = linear(*power, &slopes, x);
        }
    }
    by_width!(last, W => {
        let slopes: [_; W] = array(zero, #[inline(always)] |k| b[last.first + k] * to_power);
        for (run, indicators) in block.runs() {
            let intercept = gather(b, indicators, zero) * to_power;
            for (mu, x) in zip(&mut mu[run.clone()], &last.x[run]) {
                let start = if is_wide { intercept + *mu } else { intercept };
                *mu = T::share(simd, linear(start, &slopes, x));
            }
        }
    });
}

/// `score += sum r x` and `matrix += sum v x x'`, where `values(cell)` is `[r, v]`. Gives `sum r^2`.
#[simd]
pub fn add_moments<S: Simd, T: Real>(
    simd: S,
    block: &Block<T>,
    values: impl Fn(usize) -> [T::Lanes<S>; 2],
    score: &mut [T::Lanes<S>],
    matrix: &mut [T::Lanes<S>],
) -> T::Lanes<S> {
    let mut squares = T::splat(simd, 0.0);
    for t in 0..block.columns.tiles() {
        let tile = block.tile(t);
        by_width!(tile, W => {
            squares = add_own::<S, T, W>(simd, block, tile, &values, score, matrix);
            for other in 0..t {
                add_crossed::<S, T, W>(simd, tile, block.tile(other), &values, matrix);
            }
        });
    }
    squares
}

/// The moments of one tile, with itself and the indicators. The first adds the indicators' own too.
#[inline(always)]
fn add_own<S: Simd, T: Real, const W: usize>(
    simd: S,
    block: &Block<T>,
    tile: Tile<T>,
    values: &impl Fn(usize) -> [T::Lanes<S>; 2],
    score: &mut [T::Lanes<S>],
    matrix: &mut [T::Lanes<S>],
) -> T::Lanes<S> {
    let zero = T::splat(simd, 0.0);
    let (mut squares, mut xx) = (zero, [[zero; W]; W]);
    for (run, indicators) in block.runs() {
        let ([mut r_sum, mut v_sum], [mut rx, mut vx]) = ([zero; 2], [[zero; W]; 2]);
        for (cell, x) in zip(run.clone(), &tile.x[run]) {
            let [r, v] = values(cell);
            r_sum += r;
            v_sum += v;
            squares = r.mul_add(r, squares);
            for a in 0..W {
                let scaled = v * x[a];
                rx[a] = r.mul_add(x[a], rx[a]);
                vx[a] += scaled;
                for b in 0..a + 1 {
                    xx[a][b] = scaled.mul_add(x[b], xx[a][b]);
                }
            }
        }
        for a in 0..W {
            score[tile.first + a] += rx[a];
            scatter(vx[a], indicators, &mut matrix[packed(tile.first + a, 0)..]);
        }
        if tile.first == block.columns.indicators {
            scatter(r_sum, indicators, score);
            for (k, &(column, x)) in indicators.iter().enumerate() {
                scatter(
                    v_sum * x,
                    &indicators[..k + 1],
                    &mut matrix[packed(column, 0)..],
                );
            }
        }
    }
    for a in 0..W {
        for b in 0..a + 1 {
            matrix[packed(tile.first + a, tile.first + b)] += xx[a][b];
        }
    }
    squares
}

/// The moments of a tile with an earlier one.
#[inline(always)]
fn add_crossed<S: Simd, T: Real, const W: usize>(
    simd: S,
    tile: Tile<T>,
    other: Tile<T>,
    values: &impl Fn(usize) -> [T::Lanes<S>; 2],
    matrix: &mut [T::Lanes<S>],
) {
    let mut sums = [[T::splat(simd, 0.0); TILE]; W];
    for (cell, (x, y)) in zip(tile.x, other.x).enumerate() {
        let [_, v] = values(cell);
        for a in 0..W {
            let scaled = v * x[a];
            for b in 0..TILE {
                sums[a][b] = scaled.mul_add(y[b], sums[a][b]);
            }
        }
    }
    for a in 0..W {
        for b in 0..TILE {
            matrix[packed(tile.first + a, other.first + b)] += sums[a][b];
        }
    }
}

/// `x' M x` of each cell, where `form` has the coefficients of that quadratic form.
#[simd]
pub fn quadratic<S: Simd, T: Real>(
    simd: S,
    block: &Block<T>,
    form: &[T::Lanes<S>],
    out: &mut [T::Lanes<S>],
) {
    let zero = T::splat(simd, 0.0);
    for t in 0..block.columns.tiles() {
        let tile = block.tile(t);
        let row =
            |a: usize| &form[packed(tile.first + a, 0)..=packed(tile.first + a, tile.first + a)];
        by_width!(tile, W => {
            let own: [[_; W]; W] = array([zero; W], |a| array(zero, |b| row(a)[tile.first + b.min(a)]));
            for (run, indicators) in block.runs() {
                let slopes: [_; W] = array(zero, #[inline(always)] |a| gather(row(a), indicators, zero));
                let mut constant = zero;
                for (k, &(column, x)) in indicators.iter().enumerate() {
                    constant = gather(&form[packed(column, 0)..], &indicators[..k + 1], zero).mul_add(x, constant);
                }
                for (out, x) in zip(&mut out[run.clone()], &tile.x[run]) {
                    let rows: [_; W] = array(zero, #[inline(always)] |a| linear(slopes[a], &own[a][..a + 1], x));
                    *out = linear(if t == 0 { constant } else { *out }, &rows, x);
                }
            }
            for other in 0..t {
                let other = block.tile(other);
                let crossed: [[_; W]; TILE] = array([zero; W], |b| array(zero, |a| row(a)[other.first + b]));
                for (out, (x, y)) in zip(&mut *out, zip(tile.x, other.x)) {
                    let rows: [_; TILE] = array(zero, #[inline(always)] |b| linear(zero, &crossed[b], x));
                    *out = linear(*out, &rows, y);
                }
            }
        });
    }
}

/// `score += sum values(cell) x`
#[simd]
pub fn add_scores<S: Simd, T: Real>(
    simd: S,
    block: &Block<T>,
    values: impl Fn(usize) -> T::Lanes<S>,
    score: &mut [T::Lanes<S>],
) {
    let zero = T::splat(simd, 0.0);
    for t in 0..block.columns.tiles() {
        let tile = block.tile(t);
        by_width!(tile, W => {
            let mut sums = [zero; W];
            for (run, indicators) in block.runs() {
                let mut sum = zero;
                for (cell, x) in zip(run.clone(), &tile.x[run]) {
                    let value = values(cell);
                    sum += value;
                    for (sum, &x) in zip(&mut sums, x) {
                        *sum = value.mul_add(x, *sum);
                    }
                }
                if t == 0 {
                    scatter(sum, indicators, score);
                }
            }
            for (total, sum) in zip(&mut score[tile.first..][..W], sums) {
                *total += sum;
            }
        });
    }
}

/// `start + slopes' x`
#[inline(always)]
fn linear<S: Simd, V: SimdFloat<S>>(mut start: V, slopes: &[V], x: &[V::Element; TILE]) -> V {
    for k in 0..slopes.len() {
        start = slopes[k].mul_add(x[k], start);
    }
    start
}

/// `sum coefficients[column] x` over a run's indicators.
#[inline(always)]
fn gather<S: Simd, V: SimdFloat<S>>(
    coefficients: &[V],
    indicators: &[(usize, V::Element)],
    zero: V,
) -> V {
    let mut sum = zero;
    for &(column, x) in indicators {
        sum = coefficients[column].mul_add(x, sum);
    }
    sum
}

/// `totals[column] += sum x` for each of a run's indicators.
#[inline(always)]
fn scatter<S: Simd, V: SimdFloat<S>>(sum: V, indicators: &[(usize, V::Element)], totals: &mut [V]) {
    for &(column, x) in indicators {
        totals[column] = sum.mul_add(x, totals[column]);
    }
}

/// `std::array::from_fn`, which is not inlined reliably, and would lose the SIMD level.
#[inline(always)]
fn array<V: Copy, const N: usize>(zero: V, entry: impl Fn(usize) -> V) -> [V; N] {
    let mut array = [zero; N];
    for (k, value) in array.iter_mut().enumerate() {
        *value = entry(k);
    }
    array
}
