//! Samples, or anything else, in groups.

use std::collections::HashMap;
use std::hash::Hash;

use ndarray::ArrayView2;

use crate::basis::norm;

/// Numbers items by their key, in order of first appearance.
#[derive(Debug, Clone)]
pub struct Groups {
    /// The group of each item.
    pub of: Vec<usize>,
    /// The first item of each group.
    pub first: Vec<usize>,
}

impl Groups {
    pub fn new<K: Hash + Eq>(keys: impl IntoIterator<Item = K>) -> Self {
        let mut seen = HashMap::new();
        let mut first = Vec::new();
        let number = |(item, key)| {
            *seen.entry(key).or_insert_with(|| {
                first.push(item);
                first.len() - 1
            })
        };
        let of = keys.into_iter().enumerate().map(number).collect();
        Self { of, first }
    }

    pub fn len(&self) -> usize {
        self.first.len()
    }

    pub fn is_empty(&self) -> bool {
        self.first.is_empty()
    }

    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.len()];
        self.of.iter().for_each(|&group| sizes[group] += 1);
        sizes
    }

    /// Whether a change of sign only reorders each group's rows of `values`, as it does for centred
    /// pairs or evenly spaced times. It is then one of the shuffles within that group.
    pub fn are_symmetric(&self, values: ArrayView2<f64>) -> bool {
        let step = 1e-9 * values.fold(f64::MIN_POSITIVE, |most, x| most.max(x.abs()));
        let sorted = |sign: f64| {
            let round = |x: &f64| (sign * x / step).round() as i64;
            let rows = values.rows().into_iter();
            let rows = rows.map(|row| row.iter().map(round).collect::<Vec<_>>());
            let mut rows: Vec<_> = self.of.iter().zip(rows).collect();
            rows.sort_unstable();
            rows
        };
        sorted(1.0) == sorted(-1.0)
    }

    /// Each value less its group's mean: exactly zero where a group is constant up to rounding.
    pub fn deviations(&self, values: &[f64]) -> Vec<f64> {
        let offset = |(value, &group): (&f64, &usize)| value - values[self.first[group]];
        let offsets: Vec<f64> = values.iter().zip(&self.of).map(offset).collect();
        if norm(&offsets) <= 1e-10 * norm(values) {
            return vec![0.0; values.len()];
        }
        let sizes = self.sizes();
        let mut sums = vec![0.0; self.len()];
        offsets
            .iter()
            .zip(&self.of)
            .for_each(|(x, &group)| sums[group] += x);
        let centre = |(x, &group): (&f64, &usize)| x - sums[group] / sizes[group] as f64;
        offsets.iter().zip(&self.of).map(centre).collect()
    }
}
