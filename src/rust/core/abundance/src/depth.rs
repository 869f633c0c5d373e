//! The guard against a sequencing depth that goes with the trait.
//!
//! A permutation test needs samples that are exchangeable when there is no effect. If one group is
//! much shallower, its rare taxa are noisier than in any shuffled mixture of deep and shallow
//! samples, and the penalty lifts them further, so null taxa look significant. It is worst when the
//! shallow group is also the smaller, as with unequal variances in a t-test. No weighting mends
//! that, since the noise is in the counts. Thinning the deeper samples does, and costs little,
//! because the shallow ones limit the precision of the comparison anyway.

use rand::{Rng, SeedableRng};
use rand_distr::Binomial;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use crate::Study;
use crate::basis::{Basis, add_scaled, dot};
use crate::design::Design;
use crate::study::TableSet;

/// Depths are balanced when they differ with the trait by at least this factor...
const RATIO: f64 = 2.0;
/// ...or make a rare taxon's effect this many times as variable as its replicates...
const INFLATION: f64 = 1.1;
/// ...and chance would do that less often than this.
const SIGNIFICANCE: f64 = 0.01;

#[derive(Debug, Clone, PartialEq)]
pub struct Thinned {
    /// How many times deeper the samples on the deep side of the trait were than the others.
    pub ratio: f64,
    /// The table's stored cells after thinning, column by column.
    pub values: Vec<f64>,
}

/// Thins the table, if its depth goes with the trait enough to matter.
pub fn balance_depth(study: &Study, table: usize, seed: i32) -> Option<Thinned> {
    let (ratio, keep) = shares_to_keep(study, table)?;
    let (table, keep) = (&study.tables[table], &keep);
    let thin_column = |column: usize| {
        // Each taxon's stream comes from its own counts, so the order of taxa does not matter.
        let mut cells = Vec::new();
        table
            .counts
            .for_each(column, |row, count| cells.push((row, count)));
        let mix = |hash: u64, x: u64| Xoshiro256PlusPlus::seed_from_u64(hash ^ x).random();
        let present = cells.iter().filter(|cell| cell.1 > 0.0);
        let hash = present.fold(seed as u64, |hash, &(row, count)| {
            mix(hash, count.to_bits() ^ row as u64)
        });
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(hash);
        cells
            .into_iter()
            .map(move |(row, count)| thin(count, keep[row], &mut rng))
    };
    let values = (0..table.taxa.len())
        .into_par_iter()
        .flat_map_iter(thin_column)
        .collect();
    Some(Thinned { ratio, values })
}

/// Keeps each read with probability `keep`. A fraction of a read is kept or lost as one.
fn thin(count: f64, keep: f64, rng: &mut impl Rng) -> f64 {
    if count == 0.0 || keep >= 1.0 {
        return count;
    }
    let reads = rng.sample(Binomial::new(count as u64, keep).expect("a probability"));
    reads as f64 + count.fract() * f64::from(count.fract() > 0.0 && rng.random_bool(keep))
}

/// Regresses log depth on the trait, given the confounders. Gives the ratio of depths, and the
/// share of each row's reads that takes the trait's part out of its depth.
fn shares_to_keep(study: &Study, table: usize) -> Option<(f64, Vec<f64>)> {
    let design = Design::new(study, TableSet::default().with(table), None)?;
    let table = &study.tables[table];
    let totals = table.totals(&table.taxa);
    let depth: Vec<f64> = design
        .rows
        .iter()
        .map(|row| totals[row.index].max(1.0).ln())
        .collect();
    let (n, traits) = design.residuals.dim();

    let mut basis = Basis::default();
    design
        .nuisance
        .columns()
        .into_iter()
        .for_each(|column| _ = basis.add(column.to_vec()));
    let adjusted = basis.residual(depth);
    design
        .residuals
        .columns()
        .into_iter()
        .for_each(|column| _ = basis.add(column.to_vec()));
    let unexplained = basis.residual(adjusted.clone());
    let mut explained = adjusted;
    add_scaled(&mut explained, -1.0, &unexplained);
    let df = (n - basis.rank()) as f64;
    let f = dot(&explained, &explained) / traits as f64 / (dot(&unexplained, &unexplained) / df);
    let is_chance =
        f.is_nan() || FisherSnedecor::new(traits as f64, df).ok()?.sf(f) >= SIGNIFICANCE;
    if is_chance {
        return None;
    }

    // The same slopes, on the trait itself: two groups then get two values, whatever the confounders.
    let residuals = nalgebra::DMatrix::from_fn(n, traits, |i, k| design.residuals[(i, k)]);
    let moments = residuals.tr_mul(&nalgebra::DVector::from_vec(explained));
    let slopes = residuals.tr_mul(&residuals).cholesky()?.solve(&moments);
    let mut trend = vec![0.0; n];
    for (column, slope) in study.traits.columns().into_iter().zip(&slopes) {
        let standard = crate::design::standardise(column);
        trend
            .iter_mut()
            .zip(&table.samples)
            .for_each(|(t, &sample)| *t += slope * standard[sample]);
    }
    let mean = |keep: &dyn Fn(f64) -> bool| {
        let values: Vec<f64> = trend.iter().copied().filter(|&t| keep(t)).collect();
        values.iter().sum::<f64>() / values.len() as f64
    };
    let centre = mean(&|_| true);
    let (low, high) = (mean(&|t| t <= centre), mean(&|t| t > centre));
    let ratio = (high - low).exp();
    // One outlying value of the trait must not drag every other sample down to its depth.
    let target = trend
        .iter()
        .copied()
        .fold(f64::INFINITY, f64::min)
        .max(low - (high - low));
    let matters = ratio >= RATIO || inflation(&trend, centre) >= INFLATION;
    matters.then(|| (ratio, trend.iter().map(|t| (target - t).exp()).collect()))
}

/// A count's noise goes with one over its depth. The observed effect weighs that by each sample's
/// leverage, and replicates weigh it evenly: this is the ratio of the two means.
fn inflation(log_depths: &[f64], centre: f64) -> f64 {
    let sum = |of: fn(f64) -> f64| log_depths.iter().map(|t| of(t - centre)).sum::<f64>();
    let by_leverage = sum(|t| t * t * (-t).exp()) / sum(|t| t * t);
    by_leverage / (sum(|t| (-t).exp()) / log_depths.len() as f64)
}
