//! Adds up the rows that a replicate puts in the same cell.

use std::ops::{Add, Sub};

use super::Sums;

/// Rows are taken in stretches, which stay in the fastest cache while they serve every replicate.
const STRETCH: usize = 256;
/// A stretch is longer if that is needed to give each cell this many rows.
const ROWS_PER_CELL: usize = 16;

/// Which rows make up each cell.
#[derive(Debug)]
pub struct Merging {
    cells: usize,
    /// The rows, by stretch and then cell. Those that are left out come after the last cell.
    members: Vec<u32>,
    /// Where each such part starts, and where the last one ends.
    starts: Vec<u32>,
    largest: usize,
}

impl Merging {
    /// A row whose cell is `cells` is left out.
    pub fn new(cell_of: &[u32], cells: usize) -> Self {
        let stretch = STRETCH.max(ROWS_PER_CELL * cells);
        let stretches = cell_of.len().div_ceil(stretch);
        // A counting sort of each stretch.
        let mut starts = vec![0; stretches * (cells + 1) + 1];
        let (mut members, mut sizes) = (vec![0; cell_of.len()], vec![0; cells]);
        let parts = starts[1..].chunks_exact_mut(cells + 1);
        for ((first, cell_of), ends) in (0..)
            .step_by(stretch)
            .zip(cell_of.chunks(stretch))
            .zip(parts)
        {
            cell_of.iter().for_each(|&cell| ends[cell as usize] += 1);
            sizes
                .iter_mut()
                .zip(&*ends)
                .for_each(|(size, count)| *size += count);
            ends.iter_mut()
                .fold(first, |start, end| start + std::mem::replace(end, start));
            for (row, &cell) in (first..).zip(cell_of) {
                let end = &mut ends[cell as usize];
                members[*end as usize] = row;
                *end += 1;
            }
        }
        let largest = (0..cells).max_by_key(|&cell| sizes[cell]).unwrap_or(0);
        Self {
            cells,
            members,
            starts,
            largest,
        }
    }

    fn stretches(&self) -> usize {
        self.starts.len() / (self.cells + 1)
    }

    #[inline(always)]
    fn part(&self, stretch: usize, cell: usize) -> &[u32] {
        let part = stretch * (self.cells + 1) + cell;
        &self.members[self.starts[part] as usize..self.starts[part + 1] as usize]
    }
}

/// Sums `rows` over the cells of each of `mergings`, into `merged`.
#[inline(always)]
pub fn merge<V: Copy + Add<Output = V> + Sub<Output = V>>(
    rows: &Sums<V>,
    mergings: &[&Merging],
    zero: V,
    merged: &mut [Sums<V>],
) {
    let Some(first) = mergings.first() else {
        return;
    };
    let has_squares = !rows.square.is_empty();
    for sums in &mut *merged {
        sums.linear.clear();
        sums.linear.resize(first.cells + 1, [zero; 2]);
        sums.square.clear();
        sums.square
            .resize(if has_squares { first.cells } else { 0 }, [zero]);
    }
    for stretch in 0..first.stretches() {
        for (merging, sums) in mergings.iter().zip(&mut *merged) {
            for (cell, sum) in sums.linear.iter_mut().enumerate() {
                if rows.exact_totals.is_none() || cell != merging.largest {
                    add(sum, &rows.linear, merging.part(stretch, cell));
                }
            }
            for (cell, sum) in sums.square.iter_mut().enumerate() {
                add(sum, &rows.square, merging.part(stretch, cell));
            }
        }
    }
    for (merging, sums) in mergings.iter().zip(merged) {
        // Where sums are exact, the largest cell is what the others leave of the total.
        if let Some(mut left) = rows.exact_totals {
            for sum in &sums.linear {
                left = [left[0] - sum[0], left[1] - sum[1]];
            }
            sums.linear[merging.largest] = left;
        }
        sums.linear.pop();
        sums.observed = zero;
        for sum in &sums.linear {
            sums.observed = sums.observed + sum[1];
        }
    }
}

#[inline(always)]
fn add<V: Copy + Add<Output = V>, const N: usize>(
    total: &mut [V; N],
    rows: &[[V; N]],
    members: &[u32],
) {
    let (pairs, last) = members.as_chunks::<2>();
    let mut sum = *total;
    for &[a, b] in pairs {
        let (a, b) = (&rows[a as usize], &rows[b as usize]);
        for k in 0..N {
            sum[k] = sum[k] + (a[k] + b[k]);
        }
    }
    for &row in last {
        for k in 0..N {
            sum[k] = sum[k] + rows[row as usize][k];
        }
    }
    *total = sum;
}
