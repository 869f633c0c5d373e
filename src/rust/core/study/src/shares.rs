//! The depth that a table of shares shows.
//!
//! Shares that came from counts are whole multiples of one read's share, which a sample's smallest
//! values give away. Other shares, such as MetaPhlAn's, show at most the least that can be seen.

use crate::Table;

/// How many of a sample's smallest distinct values are looked at.
const SMALLEST: usize = 10;
/// The relative errors of shares with few decimals, with five digits, and as they were computed.
/// The largest comes first, since errors of rounding have short steps of their own.
const ERRORS: [f64; 3] = [ROUGHEST, 1e-4, 1e-9];
pub(crate) const ROUGHEST: f64 = 1e-2;
/// A step counts only if values would fit it, or a longer one, this seldom by chance.
const CHANCE: f64 = 0.003;
/// The most reads that a sample's least share is tried as.
const MOST_READS: u32 = 10_000;
/// A least share is at the limit of detection if so many values lie within so many times it.
const CROWD: (usize, f64) = (4, 10.0);

/// What one read adds to each row of a table of shares. Every row must have a positive value.
pub fn find_one_read(table: &Table) -> Vec<f64> {
    let rows = Row::all(table);
    let are_most = |count: usize| 2 * count > rows.len();
    let steps: Vec<_> = rows.iter().map(Row::step).collect();
    let mut known: Vec<f64> = (steps.iter().zip(&rows))
        .filter_map(|(step, row)| step.map(|step| step / row.total))
        .collect();
    let at_limit = rows.iter().filter(|row| row.is_at_limit(table.taxa.len()));
    // A read's share where a row shows no step, unless the row has a smaller one.
    let share = if are_most(known.len()) {
        let middle = known.len() / 2;
        *known.select_nth_unstable_by(middle, f64::total_cmp).1
    } else if are_most(at_limit.count()) {
        1.0
    } else {
        // In a table of phyla, say, a row's least share is a taxon's own, and shows no depth.
        let shares = rows.iter().map(|row| row.least() / row.total);
        shares.fold(1.0, f64::min)
    };
    (steps.iter().zip(&rows))
        .map(|(step, row)| step.unwrap_or(row.least().min(share * row.total)))
        .collect()
}

#[derive(Debug, Clone, Default)]
struct Row {
    /// Distinct and positive, in rising order.
    smallest: Vec<f64>,
    present: usize,
    total: f64,
}

impl Row {
    fn all(table: &Table) -> Vec<Self> {
        let mut rows = vec![Self::default(); table.samples.len()];
        for column in 0..table.taxa.len() {
            table.counts.for_each(column, |row, x| rows[row].add(x));
        }
        rows
    }

    fn add(&mut self, value: f64) {
        if value <= 0.0 {
            return;
        }
        self.present += 1;
        self.total += value;
        let place = self.smallest.partition_point(|&x| x < value);
        if place < SMALLEST && self.smallest.get(place) != Some(&value) {
            self.smallest.insert(place, value);
            self.smallest.truncate(SMALLEST);
        }
    }

    fn least(&self) -> f64 {
        self.smallest.first().copied().unwrap_or(f64::INFINITY)
    }

    fn is_at_limit(&self, taxa: usize) -> bool {
        let is_close = |&&x: &&f64| x <= CROWD.1 * self.least();
        self.present < taxa && self.smallest.iter().filter(is_close).count() >= CROWD.0
    }

    /// The longest step of which the smallest values are whole multiples.
    fn step(&self) -> Option<f64> {
        let is_round = |x: f64| (x.log10() - x.log10().round()).abs() < 1e-4;
        ERRORS.iter().find_map(|&error| {
            let reads = self.least_reads(error)?;
            let step = self.least() / reads;
            // Any shares are multiples of the last decimal that they were written with.
            let is_decimal = reads > 1.0 && (is_round(step) || is_round(step / self.total));
            (!is_decimal).then_some(step)
        })
    }

    /// The fewest reads of the least value that make the others whole, up to a relative `error`.
    fn least_reads(&self, error: f64) -> Option<f64> {
        let mut ratios: Vec<f64> = self.smallest.iter().map(|x| x / self.least()).collect();
        ratios.dedup_by(|next, last| *next - *last <= 2.0 * error * *next);
        let ratios = ratios.get(1..)?;
        let chance = |k: f64| ratios.iter().map(move |r| (2.0 * error * k * r).min(1.0));
        (1..=MOST_READS)
            .map(f64::from)
            .take_while(|&k| k * chance(k).product::<f64>() < CHANCE)
            .find(|k| {
                let mut reads = ratios.iter().map(|ratio| k * ratio);
                reads.all(|x| (x - x.round()).abs() <= error * x)
            })
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, Axis, array};

    use super::*;
    use crate::Counts;

    fn percent(counts: &Array2<f64>) -> Array2<f64> {
        100.0 * counts / &counts.sum_axis(Axis(1)).insert_axis(Axis(1))
    }

    fn depths(shares: &Array2<f64>) -> Vec<f64> {
        let (rows, taxa) = shares.dim();
        let counts = Counts::Dense(shares.view());
        let table = Table::new(counts, (0..rows).collect(), (0..taxa).collect(), false);
        let one_read = find_one_read(&table);
        one_read.iter().map(|one| (100.0 / one).round()).collect()
    }

    #[test]
    fn shares_of_counts_show_their_depth_without_singletons() {
        let counts = array![
            [1.0, 0.0, 29.0, 4.0],
            [500.0, 199.0, 17.0, 61.0],
            [12.0, 45.0, 100.0, 70.0],
            [0.0, 0.0, 5.0, 0.0]
        ];
        let rounded = percent(&counts).mapv(|x| (x * 1e4).round() / 1e4);
        // The last row shows nothing, and gets the usual depth.
        assert_eq!(depths(&percent(&counts)), [34.0, 777.0, 227.0, 227.0]);
        assert_eq!(depths(&rounded.select(Axis(0), &[1, 2])), [777.0, 227.0]);
    }

    #[test]
    fn other_shares_have_their_own_limit_only_if_values_crowd_there() {
        let fine = array![
            [0.01, 0.01372, 0.02931, 0.05177, 0.0, 99.8952],
            [0.1, 0.17313, 0.23571, 0.71349, 0.0, 98.77767]
        ];
        assert_eq!(depths(&fine), [10_000.0, 1000.0]);
        let coarse = array![[0.01, 3.71237, 96.27763], [2.34567, 31.41592, 66.23841]];
        assert_eq!(depths(&coarse), [10_000.0, 10_000.0]);
    }
}
