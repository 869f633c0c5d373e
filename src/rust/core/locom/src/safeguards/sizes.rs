//! The depth that is left to the typical taxon.
//!
//! A sample's total does not show it: a bloom takes the others' reads and leaves the total as it was.

use combiseq_study::Table;

use crate::effects::median;

/// Only taxa that are present in this share of the samples have a say.
const COMMON: f64 = 0.25;
/// A taxon counts for at most this many times what the sample's size would give it.
const CAP: f64 = 4.0;

/// A table's rows, with no regard to the trait.
pub struct Sizes {
    /// What one read adds to each row.
    pub read: Vec<f64>,
    pub totals: Vec<f64>,
    /// Each row's total, had all taxa fared as the typical one did.
    pub typical: Vec<f64>,
}

impl Sizes {
    pub fn new(table: &Table) -> Self {
        let n = table.samples.len();
        let totals = table.totals(&table.taxa);
        let read = table.one_read();
        let inverse: Vec<f64> = totals
            .iter()
            .map(|t| 1.0 / t.max(f64::MIN_POSITIVE))
            .collect();
        let mean_share = |&taxon: &usize| {
            let (mut present, mut sum) = (0, 0.0);
            table.for_each(taxon, |row, value| {
                present += usize::from(value > 0.0);
                sum += value * inverse[row];
            });
            (present as f64 >= COMMON * n as f64).then_some((taxon, sum / n as f64))
        };
        let common: Vec<_> = table.taxa.iter().filter_map(mean_share).collect();
        // The more abundant half of the taxa have a weight of one, and the others less.
        let floor = median(common.iter().map(|taxon| taxon.1), &mut Vec::new());
        if floor.is_nan() {
            return Self {
                typical: totals.clone(),
                read,
                totals,
            };
        }
        let total_weight: f64 = common
            .iter()
            .map(|(_, share)| share / share.max(floor))
            .sum();
        let mut typical = vec![f64::INFINITY; n];
        for _ in 0..2 {
            let mut sums = vec![0.0; n];
            for &(taxon, share) in &common {
                let weight = 1.0 / share.max(floor);
                table.for_each(taxon, |row, value| {
                    sums[row] += (value * weight).min(CAP * typical[row] + read[row] * weight);
                });
            }
            let size = |(sum, read): (&f64, &f64)| (sum / total_weight).max(*read);
            typical = sums.iter().zip(&read).map(size).collect();
        }
        Self {
            read,
            totals,
            typical,
        }
    }

    pub fn log_depths(&self) -> Vec<f64> {
        let depths = self
            .typical
            .iter()
            .zip(&self.read)
            .map(|(size, read)| size / read);
        depths.map(|depth| depth.max(1.0).ln()).collect()
    }
}
