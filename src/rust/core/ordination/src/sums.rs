//! Sums of a formula over the observed cells of each row, or of each column.
//!
//! `row_sums!(cells, [&a], [&b, &c], |x, [a], [b, c]| [a * x, b * c])` gives two sums for each row.
//! The formula takes a cell `x`, its row's entry in `a`, and its column's entries in `b` and `c`,
//! all as SIMD vectors.

use std::array::from_fn;
use std::ops::Range;

use combiseq_compute::Real;
use fearless_simd::prelude::*;
use ndarray::Array1;
use rayon::prelude::*;

use crate::cells::{Cells, block_rows, sweep};
use crate::memory::{Aligned, LANES, Number};
use combiseq_compute::lanes::{Lanes, load, totals};

/// The columns that one task sums, and the rows that it adds while their sums are in registers.
const STRIP: usize = 1024;
const GROUP: usize = 8;

macro_rules! row_sums {
    ($($arguments:tt)*) => { $crate::sums::sums!(by_row, $($arguments)*) };
}

macro_rules! column_sums {
    ($($arguments:tt)*) => { $crate::sums::sums!(by_column, $($arguments)*) };
}

/// A closure cannot be generic, so the formula is written out for each SIMD level.
macro_rules! sums {
    (
        $method:ident, $cells:expr, $rows:expr, $columns:expr,
        |$x:pat_param, $a:pat_param, $b:pat_param| $terms:expr
    ) => {{
        let formula = $crate::sums::Formula::new(&$cells, $rows, $columns);
        fearless_simd::dispatch!(formula.cells.level, simd => {
            formula.$method(simd, #[inline(always)] |$x, $a, $b| $terms)
        })
    }};
}

pub(crate) use {column_sums, row_sums, sums};

/// A table, with the numbers that a formula takes from a cell's row and column.
pub struct Formula<'a, T, const R: usize, const C: usize> {
    pub cells: &'a Cells<T>,
    of_rows: Vec<[T; R]>,
    of_columns: [Aligned<T>; C],
}

impl<'a, T: Number, const R: usize, const C: usize> Formula<'a, T, R, C> {
    pub fn new(cells: &'a Cells<T>, rows: [&Array1<f64>; R], columns: [&Array1<f64>; C]) -> Self {
        Self {
            cells,
            of_rows: (0..cells.rows).map(|i| rows.map(|x| T::of(x[i]))).collect(),
            of_columns: columns.map(|values| Aligned::padded(values.view())),
        }
    }

    pub fn by_row<S: Simd, const N: usize>(
        &self,
        simd: S,
        terms: impl Fn(Lanes<S, T>, [Lanes<S, T>; R], [Lanes<S, T>; C]) -> [Lanes<S, T>; N] + Sync,
    ) -> [Array1<f64>; N] {
        self.cells.by_row(|rows| {
            simd.vectorize(
                #[inline(always)]
                || {
                    let count = self.cells.width / LANES;
                    let of_columns = self.of_columns.each_ref().map(|x| &runs(x)[..count]);
                    // A `push` would keep the sums out of registers, in case it has to grow.
                    let mut found = vec![[0.0; N]; rows.len()];
                    for (i, found) in rows.zip(&mut found) {
                        let row = runs(self.cells.padded_row(i));
                        let of_row = splats(simd, &self.of_rows[i]);
                        let mut sums = [T::splat(simd, 0.0); N];
                        for (j, run) in (0..count).zip(row) {
                            for at in (0..LANES).step_by(Lanes::<S, T>::LEN) {
                                let x = part(simd, run, at);
                                let terms = terms(x, of_row, parts(simd, &of_columns, j, at));
                                sums = add_observed(x, terms, sums);
                            }
                        }
                        *found = totals::<S, T, N>(sums);
                    }
                    found
                },
            )
        })
    }

    pub fn by_column<S: Simd, const N: usize>(
        &self,
        simd: S,
        terms: impl Fn(Lanes<S, T>, [Lanes<S, T>; R], [Lanes<S, T>; C]) -> [Lanes<S, T>; N] + Sync,
    ) -> [Array1<f64>; N] {
        let Cells { rows, width, .. } = *self.cells;
        let strip = |first: usize| {
            let columns = first..width.min(first + STRIP);
            let add = |rows, sums: [&mut [T]; N]| {
                simd.vectorize(
                    #[inline(always)]
                    || self.add_tile(simd, rows, columns.clone(), &terms, sums),
                );
                Vec::<()>::new()
            };
            let block = block_rows(rows, columns.len());
            sweep(0..rows, block, columns.len(), &add).1
        };
        let strips: Vec<_> = match width <= STRIP {
            true => vec![strip(0)],
            false => (0..width)
                .into_par_iter()
                .step_by(STRIP)
                .map(strip)
                .collect(),
        };
        from_fn(|k| self.cells.unpad(strips.iter().map(|sums| &sums[k])))
    }

    #[inline(always)]
    fn add_tile<S: Simd, const N: usize>(
        &self,
        simd: S,
        rows: Range<usize>,
        columns: Range<usize>,
        terms: &impl Fn(Lanes<S, T>, [Lanes<S, T>; R], [Lanes<S, T>; C]) -> [Lanes<S, T>; N],
        totals: [&mut [T]; N],
    ) {
        let (first, count) = (columns.start / LANES, columns.len() / LANES);
        let stride = self.cells.width / LANES;
        let of_columns = self
            .of_columns
            .each_ref()
            .map(|x| &runs(x)[first..][..count]);
        let mut totals = totals.map(|total| &mut total.as_chunks_mut::<LANES>().0[..count]);
        let groups = self.of_rows[rows.clone()].chunks(GROUP);
        for (group, top) in groups.zip(rows.step_by(GROUP)) {
            let values = &runs(self.cells.rows_from(top))[first..];
            for j in 0..count {
                for at in (0..LANES).step_by(Lanes::<S, T>::LEN) {
                    let mut sums = parts(simd, &totals, j, at);
                    let of_columns = parts(simd, &of_columns, j, at);
                    for (i, of_row) in group.iter().enumerate() {
                        let x = part(simd, &values[i * stride + j], at);
                        sums = add_observed(x, (*terms)(x, splats(simd, of_row), of_columns), sums);
                    }
                    for (sum, total) in sums.iter().zip(&mut totals) {
                        sum.store_slice(&mut total[j][at..at + Lanes::<S, T>::LEN]);
                    }
                }
            }
        }
    }
}

/// The term that counts the cells `x`.
#[inline(always)]
pub fn one<S: Simd, V: SimdFloat<S, Element: Real>>(x: V) -> V {
    V::splat(x.token(), Real::of(1.0))
}

#[inline(always)]
fn add_observed<S: Simd, V: SimdFloat<S>, const N: usize>(
    x: V,
    terms: [V; N],
    mut sums: [V; N],
) -> [V; N] {
    for (sum, &term) in sums.iter_mut().zip(&terms) {
        *sum = x.simd_eq(x).select(*sum + term, *sum);
    }
    sums
}

#[inline(always)]
fn splats<S: Simd, T: Real, const N: usize>(simd: S, values: &[T; N]) -> [Lanes<S, T>; N] {
    let mut found = [T::splat(simd, 0.0); N];
    for (found, &value) in found.iter_mut().zip(values) {
        *found = Lanes::<S, T>::splat(simd, value);
    }
    found
}

#[inline(always)]
fn runs<T>(values: &[T]) -> &[[T; LANES]] {
    values.as_chunks().0
}

#[inline(always)]
fn part<S: Simd, T: Real>(simd: S, run: &[T; LANES], at: usize) -> Lanes<S, T> {
    load(simd, &run[at..at + Lanes::<S, T>::LEN])
}

/// The same part of run `j` of each of the `rows`.
#[inline(always)]
fn parts<S: Simd, T: Real, const N: usize>(
    simd: S,
    rows: &[impl AsRef<[[T; LANES]]>; N],
    j: usize,
    at: usize,
) -> [Lanes<S, T>; N] {
    let mut found = [T::splat(simd, 0.0); N];
    for (found, row) in found.iter_mut().zip(rows) {
        *found = part(simd, &row.as_ref()[j], at);
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use combiseq_compute::simd;
    use ndarray::Array2;

    #[test]
    fn sums_skip_missing_cells_across_blocks() {
        let values = Array2::from_shape_fn((300, 501), |(i, j)| (i + j) as f64);
        let cells = Cells::copy(values.view(), |i, j| i != j);
        let [columns] = column_sums!(cells, [], [], |x, [], []| [x]);
        let [rows] = row_sums!(cells, [], [], |x, [], []| [x]);
        assert_eq!(columns[10], (299 * 150 + 3000 - 20) as f64);
        assert_eq!(rows[299], (250 * 501 + 299 * 501 - 598) as f64);
    }

    #[test]
    fn every_simd_level_and_precision_agrees_with_matrix_products() {
        let values = Array2::from_shape_fn((77, 2101), |(i, j)| ((i * 7 + j * 13) % 23) as f64);
        let [a, b] = [77, 2101].map(|n| Array1::from_shape_fn(n, |k| (k % 5) as f64));
        let mut double = Cells::copy(values.view(), |_, _| true);
        let mut single = double.map((&a, &b), |x, _, _| x as f32);
        let (across, down) = ([values.dot(&b) * &a], [a.dot(&values) * &b]);
        for (_, level) in simd::levels() {
            (double.level, single.level) = (level, level);
            assert_eq!(
                row_sums!(double, [&a], [&b], |x, [a], [b]| [x * a * b]),
                across
            );
            assert_eq!(
                row_sums!(single, [&a], [&b], |x, [a], [b]| [x * a * b]),
                across
            );
            assert_eq!(
                column_sums!(double, [&a], [&b], |x, [a], [b]| [x * a * b]),
                down
            );
            assert_eq!(
                column_sums!(single, [&a], [&b], |x, [a], [b]| [x * a * b]),
                down
            );
        }
    }
}
