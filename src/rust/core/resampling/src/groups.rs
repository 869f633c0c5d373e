//! Samples, or anything else, in groups.

use std::collections::HashMap;
use std::hash::Hash;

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
