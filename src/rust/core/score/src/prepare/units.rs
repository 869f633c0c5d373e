//! What is known of the samples, and which of them form the units that are compared.

use std::collections::{BTreeSet, HashMap};

use combiseq_compute::quantiles::scaled_ranks;
use combiseq_resampling::Groups;
use combiseq_resampling::basis::standardise;
use combiseq_study::{Error, Study, TableSet};

use super::Reads;
use crate::Constants;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    /// Independent samples.
    Samples,
    /// The samples of one cluster with each other.
    Within,
    /// The clusters' means.
    Between,
}

/// All but the counts and the trait.
#[derive(Debug)]
pub struct Samples {
    /// In an order that the order of the input does not change, so that no sum or replicate does.
    order: Vec<usize>,
    clusters: Vec<usize>,
    strata: Vec<usize>,
    /// For each table and sample, its row there.
    pub rows: Vec<Vec<Option<usize>>>,
    /// For each table, columns along its rows: the covariates, then the squared rank of each number
    /// among them, and then its rank.
    pub columns: Vec<Vec<Vec<f64>>>,
    /// How many of those are the covariates.
    pub covariates: usize,
    /// The columns of each adjusted factor, and then those of the numbers with few values, such as a
    /// visit's month.
    groupings: Vec<Vec<usize>>,
    /// How many of those are factors.
    pub factors: usize,
}

/// A sample, or a cluster that is compared as a whole.
#[derive(Debug, Clone)]
pub struct Unit {
    pub samples: Vec<usize>,
    pub tables: TableSet,
    pub cluster: usize,
    /// Units are compared only with those that have the same.
    pub block: usize,
    /// Its level of each of the [`Samples::groupings`], and last that of its number of samples.
    pub levels: Vec<usize>,
}

impl Unit {
    /// Its mean of values along the samples.
    pub fn mean(&self, values: &[f64]) -> f64 {
        mean(self.samples.iter().map(|&sample| values[sample]))
    }
}

impl Samples {
    /// `variables` says of each confounder's column which variable it comes from.
    pub fn new(
        study: &Study,
        variables: &[usize],
        reads: &[Reads],
        constants: &Constants,
    ) -> Result<Self, Error> {
        TableSet::all(&study.tables)?;
        let count = study.traits.nrows();
        let (mut rows, mut keys) = (
            vec![vec![None; count]; reads.len()],
            vec![(0.0, 0.0); count],
        );
        for (t, (table, reads)) in study.tables.iter().zip(reads).enumerate() {
            for (row, &sample) in table.samples.iter().enumerate() {
                rows[t][sample] = Some(row);
                keys[sample].0 += reads.totals[row] as f32;
                keys[sample].1 += reads.sizes[row] as f32;
            }
        }
        let clusters = study.clusters.clone().unwrap_or_else(|| vec![0; count]);
        let mut order: Vec<usize> = (0..count).collect();
        order.sort_by(|&a, &b| {
            let [a, b] = [a, b].map(|i| (clusters[i], keys[i]));
            a.partial_cmp(&b).expect("sizes are finite")
        });

        let columns = study.confounders.columns().into_iter().map(standardise);
        let mut columns: Vec<_> = columns.collect();
        let all: Vec<usize> = (0..variables.len()).collect();
        let (factors, numbers): (Vec<&[usize]>, Vec<_>) = all
            .chunk_by(|&a, &b| variables[a] == variables[b])
            .partition(|own| own.iter().all(|&k| has_two_values(&columns[k])));
        let numbers = numbers.concat();
        let has_few_values = |&&k: &&usize| {
            Groups::new(columns[k].iter().map(|x| x.to_bits())).len() as f64 * constants.least_block
                <= count as f64
        };
        let graded = numbers.iter().filter(has_few_values).map(|&k| vec![k]);
        let groupings = factors
            .iter()
            .map(|own| own.to_vec())
            .chain(graded)
            .collect();
        let ranks: Vec<_> = numbers.iter().map(|&k| scaled_ranks(&columns[k])).collect();
        for power in [2, 1] {
            columns.extend(
                ranks
                    .iter()
                    .map(|x| x.iter().map(|x| (x - 0.5).powi(power)).collect()),
            );
        }
        let of_table = |t: usize| {
            columns
                .iter()
                .map(|x| x[study.stacked_rows(t)].to_vec())
                .collect()
        };
        Ok(Self {
            columns: (0..reads.len()).map(of_table).collect(),
            covariates: variables.len(),
            factors: factors.len(),
            groupings,
            strata: study.strata.clone().unwrap_or_else(|| vec![0; count]),
            order,
            clusters,
            rows,
        })
    }

    /// The units of the samples that `take_part`.
    pub fn units(&self, comparison: Comparison, take_part: &[bool]) -> Vec<Unit> {
        let samples: Vec<usize> = self
            .order
            .iter()
            .copied()
            .filter(|&i| take_part[i])
            .collect();
        let together = |&a: &usize, &b: &usize| {
            comparison == Comparison::Between && self.clusters[a] == self.clusters[b]
        };
        let (mut blocks, mut levels) = (HashMap::new(), HashMap::new());
        let unit = |samples: &[usize]| {
            let has = |t: &usize| samples.iter().any(|&i| self.rows[*t][i].is_some());
            let tables = (0..self.rows.len()).filter(has);
            let tables = tables.fold(TableSet::default(), TableSet::with);
            let (cluster, stratum) = (self.clusters[samples[0]], self.strata[samples[0]]);
            let block = match comparison {
                Comparison::Within => (cluster, TableSet::default()),
                _ => (stratum, tables),
            };
            // A cluster's level is the set of its samples' levels, such as the visits that it came to.
            let level = |columns: &Vec<usize>| {
                let of = |i: &usize| -> Vec<u64> {
                    columns
                        .iter()
                        .map(|&k| self.mean(&[*i], k).to_bits())
                        .collect()
                };
                let (own, next): (BTreeSet<_>, _) =
                    (samples.iter().map(of).collect(), levels.len());
                *levels.entry(own).or_insert(next)
            };
            let (next, size) = (blocks.len(), samples.len().ilog2() as usize);
            Unit {
                levels: self.groupings.iter().map(level).chain([size]).collect(),
                block: *blocks.entry(block).or_insert(next),
                samples: samples.to_vec(),
                tables,
                cluster,
            }
        };
        samples.chunk_by(together).map(unit).collect()
    }

    /// The mean of a column over some samples, as the first table that has each gives it.
    pub fn mean(&self, samples: &[usize], column: usize) -> f64 {
        let of = |&sample: &usize| {
            let mut tables = self.rows.iter().zip(&self.columns);
            tables.find_map(|(rows, columns)| Some(columns[column][rows[sample]?]))
        };
        mean(samples.iter().filter_map(of))
    }
}

/// Splits the blocks by each of the units' levels, since the trait may be spread otherwise in each.
/// Levels with fewer than `least` units stay together.
pub fn split_blocks(mut units: Vec<Unit>, least: usize) -> Vec<Unit> {
    for k in 0..units.first().map_or(0, |unit| unit.levels.len()) {
        let cells = Groups::new(units.iter().map(|unit| (unit.block, unit.levels[k])));
        let sizes = cells.sizes();
        let label =
            |(unit, &cell): (&Unit, &usize)| (unit.block, (sizes[cell] >= least).then_some(cell));
        let blocks = Groups::new(units.iter().zip(&cells.of).map(label));
        for (unit, block) in units.iter_mut().zip(blocks.of) {
            unit.block = block;
        }
    }
    units
}

pub fn has_two_values(column: &[f64]) -> bool {
    let mut others = column.iter().filter(|&&x| x != column[0]);
    let second = others.next();
    others.all(|x| Some(x) == second)
}

/// Exactly the first value, if all are the same.
pub fn mean(mut values: impl Iterator<Item = f64>) -> f64 {
    let first = values.next().unwrap_or(0.0);
    let (sum, count) = values.fold((0.0, 1.0), |(sum, n), x| (sum + (x - first), n + 1.0));
    first + sum / count
}
