//! Whole-table chores on matrices stored by column, as R's are. On one thread, they would take as
//! long as a fit does on several.

use combiseq_compute::simd;
use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use rayon::prelude::*;

/// The cells of one task. A table of no more is done on the caller's thread, without a pool.
pub const TASK_CELLS: usize = 1 << 18;
/// The least skewness that calls for logarithms.
const SKEWED: f64 = 0.5;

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
    /// `get` gives a cell as a number, and NaN if it is missing.
    pub fn of<T: Copy + Sync>(
        values: &[T],
        rows: usize,
        get: impl Fn(T) -> f64 + Copy + Send,
    ) -> Self {
        let middle = values.len() / rows / 2 * rows;
        if values.len() <= TASK_CELLS || middle == 0 {
            return dispatch!(simd::level(), simd => Self::of_block(simd, values, rows, get));
        }
        let (left, right) = values.split_at(middle);
        let (mut all, right) = rayon::join(
            move || Self::of(left, rows, get),
            move || Self::of(right, rows, get),
        );
        (all.least, all.most) = (all.least.min(right.least), all.most.max(right.most));
        for (sums, more) in all.rows.iter_mut().zip(right.rows) {
            sums.iter_mut().zip(more).for_each(|(sum, x)| *sum += x);
        }
        all.columns.extend(right.columns);
        all
    }

    #[inline(always)]
    fn of_block<S: Simd, T: Copy>(
        simd: S,
        values: &[T],
        rows: usize,
        get: impl Fn(T) -> f64,
    ) -> Self {
        let lanes = S::f64s::LEN;
        let [zero, one] = [S::f64s::splat(simd, 0.0), S::f64s::splat(simd, 1.0)];
        let (mut least, mut most) = (zero + f64::INFINITY, zero - f64::INFINITY);
        let [mut totals, mut seen, mut padded] =
            [0.0, 0.0, f64::NAN].map(|x| vec![x; rows.next_multiple_of(lanes)]);
        let mut columns = Vec::with_capacity(values.len() / rows);
        for column in values.chunks_exact(rows) {
            (padded.iter_mut().zip(column)).for_each(|(slot, &x)| *slot = get(x));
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

/// What a column's positive values are like.
pub struct Shape {
    /// NaN if there is none.
    pub least: f64,
    /// Whether they are skewed and their logarithms much less so, if there are enough to tell.
    pub skewed: Option<bool>,
}

impl Shape {
    pub fn of_columns(values: &[f64], rows: usize) -> Vec<Self> {
        match values.len() <= TASK_CELLS {
            true => values.chunks(rows).map(Self::of).collect(),
            false => values.par_chunks(rows).map(Self::of).collect(),
        }
    }

    fn of(column: &[f64]) -> Self {
        let mut positive = column.to_vec();
        positive.retain(|&x| x > 0.0);
        let raw = skewness(&positive);
        let logged = || skewness(&positive.iter().map(|x| x.ln()).collect::<Vec<_>>());
        Self {
            least: positive.iter().copied().fold(f64::NAN, f64::min),
            skewed: (!raw.is_nan()).then(|| raw > SKEWED && logged() < raw / 2.0),
        }
    }
}

fn skewness(values: &[f64]) -> f64 {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let add =
        |(squares, cubes), x: &f64| (squares + (x - mean).powi(2), cubes + (x - mean).powi(3));
    let (squares, cubes): (f64, f64) = values.iter().fold((0.0, 0.0), add);
    match values.len() {
        0..5 => f64::NAN,
        _ => count.sqrt() * cubes / squares.powf(1.5),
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
        let survey = Survey::of(
            &values,
            37,
            |x| if x == i32::MIN { f64::NAN } else { x.into() },
        );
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
