//! Tables laid out for SIMD, and sweeps over their rows that give the same sums on any threads.

use std::ops::{Deref, DerefMut, Range};

use ndarray::{Array1, ArrayView1, ArrayView2, ArrayViewMut1, ShapeBuilder};
use rayon::prelude::*;

/// Rows are padded to whole vectors of the widest SIMD level.
const LANES: usize = 8;
const MIN_BLOCK_CELLS: usize = 1 << 15;
const MIN_BLOCK_ROWS: usize = 8;
const MAX_BLOCKS: usize = 256;

/// Numbers that start on a cache line, so that no vector of a padded row straddles two.
pub struct Aligned {
    memory: Vec<f64>,
    used: Range<usize>,
}

impl Aligned {
    pub fn zeros(length: usize) -> Self {
        let memory = vec![0.0; length + LANES];
        let start = memory.as_ptr().align_offset(LANES * size_of::<f64>()) % LANES;
        let used = start..start + length;
        Self { memory, used }
    }
}

impl Deref for Aligned {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        &self.memory[self.used.clone()]
    }
}

impl DerefMut for Aligned {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.memory[self.used.clone()]
    }
}

/// A table stored by row.
pub struct Cells {
    values: Aligned,
    pub rows: usize,
    pub columns: usize,
    /// The length of a row with its padding.
    pub width: usize,
}

impl Cells {
    /// `fill(i, row)` writes row `i`, whose padding stays at `padding`.
    pub fn from_rows(
        (rows, columns): (usize, usize),
        padding: f64,
        fill: impl Fn(usize, &mut [f64]) + Sync,
    ) -> Self {
        let width = columns.next_multiple_of(LANES);
        let mut cells = Self {
            values: Aligned::zeros(rows * width),
            rows,
            columns,
            width,
        };
        cells.update(|i, row| {
            let (inside, outside) = row.split_at_mut(columns);
            outside.fill(padding);
            fill(i, inside);
        });
        cells
    }

    pub fn from_fn(
        shape: (usize, usize),
        padding: f64,
        cell: impl Fn(usize, usize) -> f64 + Sync,
    ) -> Self {
        Self::from_rows(shape, padding, |i, row| {
            for (j, value) in row.iter_mut().enumerate() {
                *value = cell(i, j);
            }
        })
    }

    pub fn shape(&self) -> (usize, usize) {
        (self.rows, self.columns)
    }

    pub fn row(&self, i: usize) -> &[f64] {
        &self.padded_row(i)[..self.columns]
    }

    #[inline(always)]
    pub fn padded_row(&self, i: usize) -> &[f64] {
        &self.values[i * self.width..][..self.width]
    }

    pub fn block(&self, rows: Range<usize>) -> ArrayView2<'_, f64> {
        let shape = (rows.len(), self.columns).strides((self.width, 1));
        let values = &self.values[rows.start * self.width..];
        ArrayView2::from_shape(shape, values).expect("the rows are in the table")
    }

    /// The columns and values of row `i` that are not missing.
    pub fn observed(&self, i: usize) -> impl Iterator<Item = (usize, f64)> {
        let cells = self.row(i).iter().copied().enumerate();
        cells.filter(|(_, value)| !value.is_nan())
    }

    /// One value for each column, padded with zeros.
    pub fn pad(&self, values: ArrayView1<f64>) -> Aligned {
        let mut padded = Aligned::zeros(self.width);
        ArrayViewMut1::from(&mut padded[..self.columns]).assign(&values);
        padded
    }

    /// Lets `change(i, row)` change each padded row.
    pub fn update(&mut self, change: impl Fn(usize, &mut [f64]) + Sync) {
        let (block, width) = (self.block_rows(), self.width);
        let blocks = self.values.par_chunks_mut(block * width);
        blocks.enumerate().for_each(|(b, rows)| {
            for (i, row) in rows.chunks_mut(width).enumerate() {
                change(b * block + i, row);
            }
        });
    }

    /// Depends on the shape alone, so that rounding does not depend on the threads.
    fn block_rows(&self) -> usize {
        let rows = MIN_BLOCK_ROWS.max(MIN_BLOCK_CELLS / self.width);
        rows.max(self.rows.div_ceil(MAX_BLOCKS))
    }

    /// Calls `visit(rows, sums)` on blocks of rows. It returns a value for each of its rows, and
    /// adds to `N` padded sums for each column.
    pub fn sweep<T: Send, const N: usize>(
        &self,
        visit: impl Fn(Range<usize>, [&mut [f64]; N]) -> Vec<T> + Sync,
    ) -> (Vec<T>, [Array1<f64>; N]) {
        let mut sums: [Aligned; N] = std::array::from_fn(|_| Aligned::zeros(self.width));
        let values = self.sweep_blocks(0..self.rows, &mut sums, &visit);
        let unpad = |sum: Aligned| Array1::from(sum[..self.columns].to_vec());
        (values, sums.map(unpad))
    }

    fn sweep_blocks<T: Send, const N: usize>(
        &self,
        rows: Range<usize>,
        sums: &mut [Aligned; N],
        visit: &(impl Fn(Range<usize>, [&mut [f64]; N]) -> Vec<T> + Sync),
    ) -> Vec<T> {
        if rows.len() <= self.block_rows() {
            return visit(rows, sums.each_mut().map(|sum| &mut sum[..]));
        }
        let middle = rows.start + rows.len() / 2;
        let (mut values, (later, later_sums)) = rayon::join(
            || self.sweep_blocks(rows.start..middle, sums, visit),
            || {
                let mut sums = std::array::from_fn(|_| Aligned::zeros(self.width));
                (self.sweep_blocks(middle..rows.end, &mut sums, visit), sums)
            },
        );
        values.extend(later);
        for (sum, later) in sums.iter_mut().zip(later_sums) {
            sum.iter_mut().zip(later.iter()).for_each(|(a, b)| *a += b);
        }
        values
    }

    /// For each column, the sums of `terms(i, j, value)` over its observed cells.
    pub fn column_sums<const N: usize>(
        &self,
        terms: impl Fn(usize, usize, f64) -> [f64; N] + Sync,
    ) -> [Array1<f64>; N] {
        let add = |rows: Range<usize>, mut sums: [&mut [f64]; N]| {
            for i in rows {
                for (j, value) in self.observed(i) {
                    for (sum, term) in sums.iter_mut().zip(terms(i, j, value)) {
                        sum[j] += term;
                    }
                }
            }
            Vec::<()>::new()
        };
        self.sweep(add).1
    }

    /// For each row, the sums of `terms(i, j, value)` over its observed cells.
    pub fn row_sums<const N: usize>(
        &self,
        terms: impl Fn(usize, usize, f64) -> [f64; N] + Sync,
    ) -> [Array1<f64>; N] {
        let sum_row = |i| {
            self.observed(i).fold([0.0; N], |sums, (j, value)| {
                let terms = terms(i, j, value);
                std::array::from_fn(|k| sums[k] + terms[k])
            })
        };
        let (sums, []) = self.sweep(|rows, []| rows.map(sum_row).collect());
        std::array::from_fn(|k| sums.iter().map(|row| row[k]).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_skip_missing_cells_across_blocks() {
        let cell = |i: usize, j: usize| if i == j { f64::NAN } else { (i + j) as f64 };
        let cells = Cells::from_fn((300, 501), 7.0, cell);
        let [columns] = cells.column_sums(|_, _, x| [x]);
        let [rows] = cells.row_sums(|_, _, x| [x]);
        assert_eq!(columns[10], (299 * 150 + 3000 - 20) as f64);
        assert_eq!(rows[299], (250 * 501 + 299 * 501 - 598) as f64);
    }
}
