//! The safeguard against a depth that goes with the trait: that which is left to the typical taxon.
//!
//! A permutation test needs samples that are exchangeable when there is no effect. If one group is
//! much shallower, its rare taxa are noisier than in any shuffled mixture of deep and shallow
//! samples, and the penalty lifts them further, so null taxa look significant. It is worst when the
//! shallow group is also the smaller, as with unequal variances in a t-test. No weighting mends
//! that, since the noise is in the counts. Thinning the deeper samples does, and costs little,
//! because the shallow ones limit the precision of the comparison anyway.

use combiseq_resampling::Groups;
use combiseq_resampling::basis::{Basis, dot, standardise};
use combiseq_study::Study;
use nalgebra::{DMatrix, DVector};
use ndarray::{ArrayView1, Axis};
use rand::{Rng, SeedableRng};
use rand_distr::Binomial;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use super::sizes::Sizes;

/// Depths are balanced when they differ with the trait by at least this factor...
const RATIO: f64 = 1.4;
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
    let sizes = Sizes::new(&study.tables[table]);
    let (ratio, keep) = shares_to_keep(&depth_trend(study, table, &sizes.log_depths())?)?;
    let read = &sizes.read;
    let (table, keep) = (&study.tables[table], &keep);
    let thin_column = |column: usize| {
        // Each taxon's stream comes from its own counts, so the order of taxa does not matter.
        let mut cells = Vec::new();
        table.for_each(table.taxa[column], |row, value| {
            cells.push((row, whole(value / read[row])))
        });
        let mix = |hash: u64, x: u64| Xoshiro256PlusPlus::seed_from_u64(hash ^ x).random();
        let present = cells.iter().filter(|cell| cell.1 > 0.0);
        let hash = present.fold(seed as u64, |hash, &(row, count)| {
            mix(hash, count.to_bits() ^ row as u64)
        });
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(hash);
        cells.into_iter().map(move |(row, count)| {
            thin(count, keep[row], &mut rng) * read[row] / table.scale(row)
        })
    };
    let values = (0..table.taxa.len())
        .into_par_iter()
        .flat_map_iter(thin_column)
        .collect();
    Some(Thinned { ratio, values })
}

/// A number of reads that comes from shares is whole only up to rounding.
fn whole(reads: f64) -> f64 {
    if (reads - reads.round()).abs() < 1e-9 * reads {
        reads.round()
    } else {
        reads
    }
}

/// Keeps each read with probability `keep`. A fraction of a read is kept or lost as one.
fn thin(count: f64, keep: f64, rng: &mut impl Rng) -> f64 {
    if count == 0.0 || keep >= 1.0 {
        return count;
    }
    let reads = rng.sample(Binomial::new(count as u64, keep).expect("a probability"));
    reads as f64 + count.fract() * f64::from(count.fract() > 0.0 && rng.random_bool(keep))
}

/// The trait's part in each row's log depth, given the confounders, unless chance explains it.
fn depth_trend(study: &Study, table: usize, log_depths: &[f64]) -> Option<Vec<f64>> {
    let confounders = study
        .confounders
        .slice_axis(Axis(0), study.stacked_rows(table).into());
    let table = &study.tables[table];
    // Samples are compared with all others, or with their cluster if the trait varies there.
    let units = study.units();
    let group = |&sample: &usize| study.within.then_some(units.of[sample]);
    let groups = Groups::new(table.samples.iter().map(group));
    let centred = |column: ArrayView1<f64>| groups.deviations(&standardise(column));

    let mut nuisance = Basis::default();
    for column in confounders.columns() {
        nuisance.add(centred(column));
    }
    let traits = study.traits.select(Axis(0), &table.samples);
    let mut traits: Vec<_> = traits.columns().into_iter().map(centred).collect();
    // A table may lack a level of the trait.
    let mut full = nuisance.clone();
    traits.retain(|column| full.add(column.clone()).is_some());

    let depth = groups.deviations(log_depths);
    let [adjusted, left] = [&nuisance, &full].map(|basis| basis.residual(depth.clone()));
    let [before, after] = [&adjusted, &left].map(|residuals| dot(residuals, residuals));
    let (columns, df) = (
        traits.len() as f64,
        (depth.len() - groups.len() - full.rank()) as f64,
    );
    let f = (before - after).max(0.0) / columns / (after / df);
    if f.is_nan() || FisherSnedecor::new(columns, df).ok()?.sf(f) >= SIGNIFICANCE {
        return None;
    }

    // The slopes go on the trait itself, so two groups get two values whatever the confounders.
    let matrix =
        |columns: Vec<Vec<f64>>| DMatrix::from_vec(depth.len(), columns.len(), columns.concat());
    let x = matrix(
        traits
            .iter()
            .map(|column| nuisance.residual(column.clone()))
            .collect(),
    );
    let slopes = x
        .tr_mul(&x)
        .cholesky()?
        .solve(&x.tr_mul(&DVector::from_vec(adjusted)));
    Some((matrix(traits) * slopes).data.into())
}

/// The ratio of depths, and the share of each row's reads that takes the trend out of its depth.
fn shares_to_keep(trend: &[f64]) -> Option<(f64, Vec<f64>)> {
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
    let matters = ratio >= RATIO || inflation(trend, centre) >= INFLATION;
    matters.then(|| (ratio, trend.iter().map(|t| (target - t).exp()).collect()))
}

/// A count's noise goes with one over its depth. The observed effect weighs that by each sample's
/// leverage, and replicates weigh it evenly: this is the ratio of the two means.
fn inflation(log_depths: &[f64], centre: f64) -> f64 {
    let sum = |of: fn(f64) -> f64| log_depths.iter().map(|t| of(t - centre)).sum::<f64>();
    let by_leverage = sum(|t| t * t * (-t).exp()) / sum(|t| t * t);
    by_leverage / (sum(|t| (-t).exp()) / log_depths.len() as f64)
}
