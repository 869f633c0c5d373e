//! What is regressed out of both sides, and the ranks that stand for a feature.
//!
//! Whatever a confounder leaves in both a taxon and a feature looks like a link between them. So each
//! number is taken out as a curve, and not only as a line.

use combiseq_resampling::Groups;
use combiseq_resampling::basis::standardise;
use combiseq_study::{Study, Table};

use crate::tail::normal_size;

/// Bends are added while the model has this many degrees of freedom for each of its columns.
const ROWS_A_COLUMN: usize = 5;

/// Columns along the samples.
#[derive(Debug)]
pub struct Covariates {
    /// Samples of one kind are in the same tables.
    pub kinds: Groups,
    /// The confounders, and any depths.
    lines: Vec<Vec<f64>>,
    /// For each of those with more than two values: its ranks, and their squares.
    bends: Vec<Vec<f64>>,
}

impl Covariates {
    pub fn new(study: &Study, depths: &[Vec<f64>]) -> Self {
        let samples = study.traits.nrows();
        let mut lines = vec![vec![0.0; samples]; study.confounders.ncols()];
        let confounders = study.confounders.columns().into_iter().map(standardise);
        for (line, stacked) in lines.iter_mut().zip(confounders) {
            let owners = study.tables.iter().flat_map(|table| &table.samples);
            owners.zip(stacked).for_each(|(&i, x)| line[i] = x);
        }
        lines.extend_from_slice(depths);
        Self {
            kinds: Groups::new(study.tables_of(&Groups::new(0..samples))),
            bends: lines.iter().flat_map(|line| bends_of(line)).collect(),
            lines,
        }
    }

    /// The columns of a model whose blocks leave this much `freedom`.
    pub fn columns(&self, freedom: usize) -> impl Iterator<Item = &Vec<f64>> {
        let room = (freedom / ROWS_A_COLUMN).saturating_sub(self.lines.len());
        self.lines.iter().chain(self.bends.iter().take(room))
    }
}

/// For each table, the log depth of each sample, or zero if it lacks that.
pub fn log_depths(study: &Study) -> Vec<Vec<f64>> {
    let of = |table: &Table| {
        let mut depths = vec![0.0; study.traits.nrows()];
        for (&sample, reads) in table.samples.iter().zip(table.depths()) {
            // Depths that differ only by rounding are equal, and share a rank.
            depths[sample] = (reads.max(1.0).ln() * 1e6).round() / 1e6;
        }
        depths
    };
    study.tables.iter().map(of).collect()
}

fn bends_of(values: &[f64]) -> Vec<Vec<f64>> {
    if Groups::new(values.iter().map(|x| x.to_bits())).len() <= 2 {
        return Vec::new();
    }
    let ranks: Vec<f64> = quantiles(values).iter().map(|u| u - 0.5).collect();
    vec![ranks.iter().map(|u| u * u).collect(), ranks]
}

/// Each value's rank over one more than their number. Ties share the mean of their ranks.
fn quantiles(values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
    let (mut quantiles, mut below) = (vec![0.0; values.len()], 0);
    for tied in order.chunk_by(|&a, &b| values[a] == values[b]) {
        let rank = below as f64 + (tied.len() + 1) as f64 / 2.0;
        let quantile = rank / (values.len() + 1) as f64;
        tied.iter().for_each(|&i| quantiles[i] = quantile);
        below += tied.len();
    }
    quantiles
}

/// The normal values with the same ranks (van der Waerden's scores).
pub fn normal_scores(values: &[f64]) -> Vec<f64> {
    let score = |u: f64| normal_size(2.0 * u.min(1.0 - u)).copysign(u - 0.5);
    quantiles(values).into_iter().map(score).collect()
}
