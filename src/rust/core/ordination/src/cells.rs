//! Tables laid out for SIMD, and sweeps over their rows that give the same sums on any threads.

use std::array::from_fn;
use std::ops::Range;

use combiseq_compute::simd;
use fearless_simd::{Level, dispatch};
use ndarray::{Array1, ArrayView2, ShapeBuilder};
use rayon::prelude::*;

use crate::memory::{Aligned, LANES, Number};

const MIN_BLOCK_CELLS: usize = 1 << 16;
const MIN_BLOCK_ROWS: usize = 8;
const MAX_BLOCKS: usize = 256;
/// The columns that are copied together.
const GROUP: usize = 8;

/// A table stored by row. Its rows are padded with missing cells.
pub struct Cells<T = f64> {
    values: Aligned<T>,
    pub rows: usize,
    pub columns: usize,
    /// The length of a row with its padding.
    pub width: usize,
    pub level: Level,
}

impl Cells {
    /// The cells of a matrix that `keep(i, j)`. The others are missing.
    pub fn copy(values: ArrayView2<f64>, keep: impl Fn(usize, usize) -> bool + Sync) -> Self {
        let (shape, by_column) = (values.dim(), values.reversed_axes());
        let values = by_column.as_standard_layout();
        let values = values.as_slice().expect("the layout is standard");
        // R's matrices are stored by column, so a few columns are read side by side.
        Self::from_blocks(shape, |rows, block, width| {
            for (columns, first) in values.chunks(GROUP * shape.0).zip((0..).step_by(GROUP)) {
                let count = columns.len() / shape.0;
                for (i, row) in rows.clone().zip(block.chunks_mut(width)) {
                    for (j, slot) in row[first..first + count].iter_mut().enumerate() {
                        *slot = if keep(i, first + j) {
                            columns[j * shape.0 + i]
                        } else {
                            f64::NAN
                        };
                    }
                }
            }
        })
    }

    pub fn single(&self) -> Cells<f32> {
        let unused = (&Array1::zeros(self.rows), &Array1::zeros(self.columns));
        self.map(unused, |x, _, _| x as f32)
    }

    pub fn matrix(&self) -> ArrayView2<'_, f64> {
        let shape = self.shape().strides((self.width, 1));
        ArrayView2::from_shape(shape, &self.values).expect("the rows are in the table")
    }
}

impl<T: Number> Cells<T> {
    /// `fill(rows, block, width)` writes these rows, which start `width` apart.
    pub fn from_blocks(
        (rows, columns): (usize, usize),
        fill: impl Fn(Range<usize>, &mut [T], usize) + Sync,
    ) -> Self {
        let width = columns.next_multiple_of(LANES);
        let mut cells = Self {
            values: Aligned::zeros(rows * width),
            rows,
            columns,
            width,
            level: simd::level(),
        };
        cells.update_blocks(|rows, block| {
            fill(rows, block, width);
            (block.chunks_mut(width)).for_each(|row| row[columns..].fill(T::of(f64::NAN)));
        });
        cells
    }

    /// `fill(i, row)` writes row `i`.
    pub fn from_rows(shape: (usize, usize), fill: impl Fn(usize, &mut [T]) + Sync) -> Self {
        Self::from_blocks(shape, |rows, block, width| {
            (rows.zip(block.chunks_mut(width))).for_each(|(i, row)| fill(i, &mut row[..shape.1]));
        })
    }

    pub fn shape(&self) -> (usize, usize) {
        (self.rows, self.columns)
    }

    pub fn row(&self, i: usize) -> &[T] {
        &self.padded_row(i)[..self.columns]
    }

    #[inline(always)]
    pub fn padded_row(&self, i: usize) -> &[T] {
        &self.values[i * self.width..][..self.width]
    }

    /// The padded rows from row `i` on.
    #[inline(always)]
    pub fn rows_from(&self, i: usize) -> &[T] {
        &self.values[i * self.width..]
    }

    fn update_blocks(&mut self, change: impl Fn(Range<usize>, &mut [T]) + Sync) {
        let (rows, width) = (block_rows(self.rows, self.width), self.width);
        let blocks = self.values.par_chunks_mut(rows * width).enumerate();
        blocks.for_each(|(b, block)| change(b * rows..b * rows + block.len() / width, block));
    }

    /// Lets `change(i, row)` change each row.
    pub fn update_rows(&mut self, change: impl Fn(usize, &mut [T]) + Sync) {
        let (columns, width) = (self.columns, self.width);
        self.update_blocks(|rows, block| {
            (rows.zip(block.chunks_mut(width))).for_each(|(i, row)| change(i, &mut row[..columns]));
        });
    }

    /// Replaces each cell by `cell(value, of_row, of_column)`.
    pub fn update(
        &mut self,
        (by_row, by_column): (&Array1<f64>, &Array1<f64>),
        cell: impl Fn(T, T, T) -> T + Sync,
    ) {
        let (level, by_column) = (self.level, Aligned::padded(by_column.view()));
        self.update_rows(|i, row| {
            let (of_row, cells) = (T::of(by_row[i]), row.iter_mut().zip(by_column.iter()));
            dispatch!(level, _ => for (x, &of_column) in cells {
                *x = cell(*x, of_row, of_column);
            });
        });
    }

    /// The table of `cell(value, of_row, of_column)`.
    pub fn map<U: Number>(
        &self,
        (by_row, by_column): (&Array1<f64>, &Array1<f64>),
        cell: impl Fn(T, T, T) -> U + Sync,
    ) -> Cells<U> {
        let by_column = Aligned::padded(by_column.view());
        Cells::from_rows(self.shape(), |i, row| {
            let (of_row, cells) = (T::of(by_row[i]), self.row(i).iter().zip(by_column.iter()));
            dispatch!(self.level, _ => for (slot, (&x, &of_column)) in row.iter_mut().zip(cells) {
                *slot = cell(x, of_row, of_column);
            });
        })
    }

    /// Calls `visit(rows, sums)` on blocks of rows. It returns a value for each of its rows, and
    /// adds to `N` padded sums for each column.
    pub fn sweep<U: Number, V: Send, const N: usize>(
        &self,
        visit: impl Fn(Range<usize>, [&mut [U]; N]) -> Vec<V> + Sync,
    ) -> (Vec<V>, [Array1<f64>; N]) {
        let block = block_rows(self.rows, self.width);
        let (values, sums) = sweep(0..self.rows, block, self.width, &visit);
        (values, from_fn(|k| self.unpad([&sums[k]])))
    }

    pub fn unpad<'a, U: Number>(
        &self,
        strips: impl IntoIterator<Item = &'a Aligned<U>>,
    ) -> Array1<f64> {
        let mut all: Vec<f64> = Vec::with_capacity(self.width);
        (strips.into_iter()).for_each(|strip| all.extend(strip.iter().map(|&x| x.get())));
        all.truncate(self.columns);
        all.into()
    }

    /// The `N` numbers that `visit` gives for each row of a block.
    pub fn by_row<const N: usize>(
        &self,
        visit: impl Fn(Range<usize>) -> Vec<[f64; N]> + Sync,
    ) -> [Array1<f64>; N] {
        let (rows, []) = self.sweep::<T, _, 0>(|rows, []| visit(rows));
        from_fn(|k| rows.iter().map(|row| row[k]).collect())
    }
}

/// Depends on the shape alone, so that rounding does not depend on the threads.
pub fn block_rows(rows: usize, width: usize) -> usize {
    let least = (MIN_BLOCK_CELLS / width).max(rows.div_ceil(MAX_BLOCKS));
    least.max(1).next_multiple_of(MIN_BLOCK_ROWS)
}

/// [`Cells::sweep`], for sums of any `width`.
pub fn sweep<T: Number, V: Send, const N: usize>(
    rows: Range<usize>,
    block: usize,
    width: usize,
    visit: &(impl Fn(Range<usize>, [&mut [T]; N]) -> Vec<V> + Sync),
) -> (Vec<V>, [Aligned<T>; N]) {
    if rows.len() <= block {
        let mut sums: [_; N] = from_fn(|_| Aligned::zeros(width));
        return (visit(rows, sums.each_mut().map(|sum| &mut sum[..])), sums);
    }
    let middle = rows.start + rows.len().div_ceil(block) / 2 * block;
    let ((mut values, mut sums), (later, later_sums)) = rayon::join(
        || sweep(rows.start..middle, block, width, visit),
        || sweep(middle..rows.end, block, width, visit),
    );
    values.extend(later);
    for (sum, later) in sums.iter_mut().zip(later_sums) {
        sum.iter_mut().zip(later.iter()).for_each(|(a, &b)| *a += b);
    }
    (values, sums)
}
