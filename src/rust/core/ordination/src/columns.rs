//! Whole-table chores on matrices stored by column, as R's are. On one thread, they would take as
//! long as a fit does on several.

use combiseq_compute::simd;
use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use rayon::prelude::*;

/// The cells of one task. A table of no more is done on the caller's thread, without a pool.
pub const TASK_CELLS: usize = 1 << 18;

/// One of R's numbers.
pub trait Value: Copy + Sync {
    /// NaN if it is missing.
    fn get(self) -> f64;
}

impl Value for f64 {
    #[inline(always)]
    fn get(self) -> f64 {
        self
    }
}

impl Value for i32 {
    #[inline(always)]
    fn get(self) -> f64 {
        if self == i32::MIN {
            f64::NAN
        } else {
            self.into()
        }
    }
}

/// What the observed cells of a table are like.
pub struct Survey {
    pub least: f64,
    pub most: f64,
    /// For each row, its total and its number of cells.
    pub rows: [Vec<f64>; 2],
    /// For each column, its total, its number of cells, and its number of zeros.
    pub columns: Vec<[f64; 3]>,
}

impl Survey {
    pub fn of(values: &[impl Value], rows: usize) -> Self {
        let middle = values.len() / rows / 2 * rows;
        if values.len() <= TASK_CELLS || middle == 0 {
            return dispatch!(simd::level(), simd => Self::of_block(simd, values, rows));
        }
        let (left, right) = values.split_at(middle);
        let (mut all, right) = rayon::join(|| Self::of(left, rows), || Self::of(right, rows));
        (all.least, all.most) = (all.least.min(right.least), all.most.max(right.most));
        for (sums, more) in all.rows.iter_mut().zip(right.rows) {
            sums.iter_mut().zip(more).for_each(|(sum, x)| *sum += x);
        }
        all.columns.extend(right.columns);
        all
    }

    #[inline(always)]
    fn of_block<S: Simd>(simd: S, values: &[impl Value], rows: usize) -> Self {
        let lanes = S::f64s::LEN;
        let [zero, one] = [S::f64s::splat(simd, 0.0), S::f64s::splat(simd, 1.0)];
        let (mut least, mut most) = (zero + f64::INFINITY, zero - f64::INFINITY);
        let [mut totals, mut seen, mut padded] =
            [0.0, 0.0, f64::NAN].map(|x| vec![x; rows.next_multiple_of(lanes)]);
        let mut columns = Vec::with_capacity(values.len() / rows);
        for column in values.chunks_exact(rows) {
            (padded.iter_mut().zip(column)).for_each(|(slot, x)| *slot = x.get());
            let mut sums = [zero; 3];
            let by_row = totals
                .chunks_exact_mut(lanes)
                .zip(seen.chunks_exact_mut(lanes));
            for (x, (total, seen)) in padded.chunks_exact(lanes).zip(by_row) {
                let x = S::f64s::from_slice(simd, x);
                least = x.simd_lt(least).select(x, least);
                most = x.simd_gt(most).select(x, most);
                let (value, count) = (x.is_nan().select(zero, x), x.is_nan().select(zero, one));
                sums = [
                    sums[0] + value,
                    sums[1] + count,
                    sums[2] + x.simd_eq(0.0).select(one, zero),
                ];
                (S::f64s::from_slice(simd, total) + value).store_slice(total);
                (S::f64s::from_slice(simd, seen) + count).store_slice(seen);
            }
            columns.push([
                sums[0].reduce_sum(),
                sums[1].reduce_sum(),
                sums[2].reduce_sum(),
            ]);
        }
        Self {
            least: least.reduce_min(),
            most: most.reduce_max(),
            rows: [totals, seen].map(|sums| sums[..rows].to_vec()),
            columns,
        }
    }
}

/// Lets `fill(j, column)` write each column of `values`.
pub fn fill_columns(values: &mut [f64], rows: usize, fill: impl Fn(usize, &mut [f64]) + Sync) {
    let each = |(j, column)| fill(j, column);
    if values.len() <= TASK_CELLS {
        values.chunks_mut(rows.max(1)).enumerate().for_each(each);
    } else {
        values.par_chunks_mut(rows).enumerate().for_each(each);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_survey_skips_missing_cells_across_tasks() {
        let cell = |k: usize| {
            if k % 11 == 3 {
                i32::MIN
            } else {
                (k * k % 17) as i32 - 2
            }
        };
        let values: Vec<_> = (0..37 * 20_000).map(cell).collect();
        let survey = Survey::of(&values, 37);
        let plain = |cells: Vec<&i32>| {
            let seen: Vec<_> = cells.into_iter().filter(|&&x| x != i32::MIN).collect();
            let zeros = seen.iter().filter(|&&&x| x == 0).count();
            [
                f64::from(seen.iter().copied().sum::<i32>()),
                seen.len() as f64,
                zeros as f64,
            ]
        };
        assert_eq!((survey.least, survey.most), (-2.0, 14.0));
        let last_row = plain(values.iter().skip(36).step_by(37).collect());
        assert_eq!(survey.rows.map(|sums| sums[36]), last_row[..2]);
        assert_eq!(
            survey.columns[19_999],
            plain(values[37 * 19_999..].iter().collect())
        );
    }
}
