//! A table's cells as numbers of reads, by what was settled about it at input.

use crate::{Counts, Table};

/// By default a table holds counts, of which none were dropped.
#[derive(Debug, Clone)]
pub struct Reads<'a> {
    /// For a table of shares, what one read adds to each row's stored cells.
    pub one_read: Option<Vec<f64>>,
    pub floor: usize,
    pub parts: Option<Parts<'a>>,
}

impl Default for Reads<'_> {
    fn default() -> Self {
        Self {
            one_read: None,
            floor: 1,
            parts: None,
        }
    }
}

/// The columns that a table's own are sums of, with the table's rows and in its unit.
#[derive(Debug, Clone)]
pub struct Parts<'a> {
    counts: Counts<'a>,
    of_column: Vec<Vec<usize>>,
}

impl<'a> Parts<'a> {
    /// `sums` has the table's column that each column of `counts` went into.
    pub fn new(counts: Counts<'a>, sums: &[usize]) -> Self {
        let mut of_column = vec![Vec::new(); sums.iter().max().map_or(0, |last| last + 1)];
        for (part, &column) in sums.iter().enumerate() {
            of_column[column].push(part);
        }
        Self { counts, of_column }
    }
}

impl Table<'_> {
    /// What one read adds to each row's values, as [`Self::for_each`] gives them.
    pub fn one_read(&self) -> Vec<f64> {
        let stored = |row: usize| self.reads.one_read.as_ref().map_or(1.0, |one| one[row]);
        (0..self.samples.len())
            .map(|row| stored(row) * self.scale(row))
            .collect()
    }

    /// Visits the row and the number of reads of each of a taxon's stored cells. Some may be zero.
    /// A row comes once for each count that the [`Self::floor`] was applied to.
    #[inline]
    pub fn for_each_read(&self, taxon: usize, mut visit: impl FnMut(usize, f64)) {
        let Some(column) = self.column(taxon) else {
            return;
        };
        let (counts, columns) = match &self.reads.parts {
            Some(parts) => (parts.counts.reborrow(), &parts.of_column[column][..]),
            None => (self.counts.reborrow(), &[column][..]),
        };
        for &column in columns {
            match &self.reads.one_read {
                Some(one) => counts.for_each(column, |row, x| visit(row, whole(x / one[row]))),
                None => counts.for_each(column, &mut visit),
            }
        }
    }

    /// The least count that the pipeline reports.
    pub fn floor(&self) -> usize {
        self.reads.floor
    }

    /// Each row's number of reads.
    pub fn depths(&self) -> Vec<f64> {
        let mut depths = vec![0.0; self.samples.len()];
        for &taxon in &self.taxa {
            self.for_each_read(taxon, |row, reads| depths[row] += reads);
        }
        depths
    }
}

/// Shares are rounded, and a count must not slip under the floor for that.
fn whole(reads: f64) -> f64 {
    let nearest = reads.round();
    if (reads - nearest).abs() <= crate::shares::ROUGHEST * reads {
        nearest
    } else {
        reads
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn a_sum_of_shares_gives_the_counts_of_its_parts() {
        let parts = array![[0.2, 0.5, 0.3], [0.33333, 0.0, 0.66667]];
        let sums = array![[0.5, 0.5], [1.0, 0.0]];
        let table = Table::new(Counts::Dense(sums.view()), vec![0, 1], vec![4, 2], true);
        let table = table.with_reads(Reads {
            one_read: Some(vec![0.1, 0.16667]),
            floor: 2,
            parts: Some(Parts::new(Counts::Dense(parts.view()), &[0, 1, 0])),
        });
        let mut cells = Vec::new();
        table.for_each_read(4, |row, reads| cells.push((row, reads)));
        table.for_each_read(3, |_, _| unreachable!("the table does not list it"));
        assert_eq!(cells, [(0, 2.0), (1, 2.0), (0, 3.0), (1, 4.0)]);
        assert_eq!((table.depths(), table.floor()), (vec![10.0, 6.0], 2));
    }
}
