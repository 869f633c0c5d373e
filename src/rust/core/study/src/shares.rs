//! The depth that a table of shares shows: a sample's least positive share stands for one read.

use crate::Table;

impl Table<'_> {
    /// What one read adds to each row's values, as [`Self::for_each`] gives them. `None` for a
    /// table of counts. `totals` are those over all of the table's taxa.
    pub fn one_read(&self, totals: &[f64]) -> Option<Vec<f64>> {
        self.holds_shares(totals).then(|| {
            let mut least = vec![f64::INFINITY; self.samples.len()];
            for &taxon in &self.taxa {
                self.for_each(taxon, |row, value| {
                    if value > 0.0 {
                        least[row] = least[row].min(value);
                    }
                });
            }
            least
        })
    }

    /// Visits the row and the number of reads of each of a taxon's cells. A row comes once for each
    /// count that the [`Self::floor`] was applied to.
    pub fn for_each_read(&self, taxon: usize, mut visit: impl FnMut(usize, f64)) {
        self.for_each(taxon, |row, value| visit(row, value * self.reads[row]));
    }

    /// The least count that the pipeline reports.
    pub fn floor(&self) -> usize {
        1
    }

    /// Each row's number of reads.
    pub fn depths(&self) -> Vec<f64> {
        let mut totals = self.totals(&self.taxa);
        let reads = self.one_read(&totals).unwrap_or_default();
        for (total, read) in totals.iter_mut().zip(reads) {
            *total /= read;
        }
        totals
    }

    /// Proportions and percentages are declared. Counts per million are known by their sums, even if
    /// they were rounded or some taxa were left out, and so are fractions of any other one total.
    fn holds_shares(&self, totals: &[f64]) -> bool {
        if self.relative {
            return true;
        }
        let mut totals = totals.to_vec();
        totals.sort_unstable_by(f64::total_cmp);
        let (middle, most) = (totals[(totals.len() - 1) / 2], totals[totals.len() - 1]);
        let has_fraction = |&taxon: &usize| {
            let mut found = false;
            self.for_each(taxon, |_, value| found |= value.fract() != 0.0);
            found
        };
        let is_per_million = (most / 1e6 - 1.0).abs() < 0.01 && middle >= 0.8 * most;
        is_per_million || (middle >= 0.99 * most && self.taxa.iter().any(has_fraction))
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, Axis, array};

    use crate::{Counts, Table};

    fn depths(values: &Array2<f64>, relative: bool) -> Option<Vec<f64>> {
        let table = Table::new(
            Counts::Dense(values.view()),
            vec![0, 1],
            vec![0, 1, 2],
            relative,
        );
        let totals = table.totals(&table.taxa);
        Some(
            totals
                .iter()
                .zip(table.one_read(&totals)?)
                .map(|(total, read)| (total / read).round())
                .collect(),
        )
    }

    #[test]
    fn shares_show_their_depth_and_counts_are_left_alone() {
        let counts = array![[1.0, 0.0, 29.0], [500.0, 199.0, 1.0]];
        let shares = &counts / &counts.sum_axis(Axis(1)).insert_axis(Axis(1));
        for (total, relative) in [(100.0, true), (1e4, false), (1e6, false)] {
            assert_eq!(
                depths(&(&shares * total), relative),
                Some(vec![30.0, 700.0])
            );
        }
        assert_eq!(depths(&counts, false), None);
        assert_eq!(depths(&(&counts * 1.5), false), None);
        assert_eq!(
            depths(&array![[2.0, 8.0, 0.0], [5.0, 0.0, 5.0]], false),
            None
        );
    }
}
