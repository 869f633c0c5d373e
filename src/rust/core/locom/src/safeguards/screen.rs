//! A quick look at which taxa go with the trait, by one linear regression for each.
//!
//! It decides nothing about a taxon's own test. It only shows which taxa are fit to be compared with:
//! the reference, and those whose median is the centre. No coding of the trait changes it.

use std::collections::HashMap;

use combiseq_compute::Monitor;
use combiseq_resampling::{Basis, Groups};
use combiseq_study::{Design, Error, Row, Study, TableSet};
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;
use statrs::distribution::{ChiSquared, ContinuousCDF, Normal};

use super::sizes::Sizes;
use crate::wald::mahalanobis;

/// Taxa with a p-value over this show where no change lies.
const STEADY: f64 = 0.05;

#[derive(Debug, Clone, PartialEq)]
pub struct Screen {
    /// For each taxon: the size of its log fold change against the typical taxon, from the samples
    /// on one side of the trait to those on the other.
    pub change: Vec<f64>,
    pub p: Vec<f64>,
    pub is_steady: Vec<bool>,
    /// For each taxon: the least share of samples that have it, over the tables that list it.
    pub presence: Vec<f64>,
    /// How many steady taxa would seem to have changed, only because the others move the median.
    pub misled: f64,
    /// How far the typical taxon's log share moves for a standard deviation of the trait's residuals.
    pub shift: f64,
    pub shift_p: f64,
}

/// A design, with the trait's residuals in coordinates that all designs of the study share.
struct Frame {
    design: Design,
    nuisance: Basis,
    /// Rows by trait columns.
    traits: DMatrix<f64>,
    units: Groups,
    /// The sum of squares of `traits` in each table, and that of their sums over each unit.
    in_table: Vec<DMatrix<f64>>,
    in_units: DMatrix<f64>,
}

struct Slope {
    estimate: DVector<f64>,
    covariance: DMatrix<f64>,
}

impl Slope {
    fn p_against(&self, centre: &DVector<f64>) -> f64 {
        let null = ChiSquared::new(centre.len() as f64).expect("a trait has columns");
        let distance = mahalanobis((&self.estimate - centre).as_slice(), &self.covariance);
        distance.map_or(1.0, |distance| null.sf(distance))
    }
}

pub fn screen(study: &Study, taxa: &[usize], monitor: &Monitor) -> Result<Screen, Error> {
    let all = TableSet::all(&study.tables)?;
    let design = Design::new(study, all).ok_or(Error::TraitDetermined)?;
    let traits = residuals(&design);
    let squares = (traits.tr_mul(&traits) / traits.nrows() as f64).cholesky();
    let whiten = squares.and_then(|squares| squares.l().transpose().try_inverse());
    let (whiten, units) = (whiten.ok_or(Error::TraitDetermined)?, study.units());
    let listing = |taxon: usize| TableSet::listing(&study.tables, taxon);
    let mut frames = HashMap::from([(all, Some(Frame::new(design, &whiten, &units, study)))]);
    for tables in taxa.iter().map(|&taxon| listing(taxon)) {
        let frame = || {
            Some(Frame::new(
                Design::new(study, tables)?,
                &whiten,
                &units,
                study,
            ))
        };
        frames.entry(tables).or_insert_with(frame);
    }

    let sizes: Vec<Sizes> = study.tables.par_iter().map(Sizes::new).collect();
    let slope = |&taxon: &usize| {
        monitor.check()?;
        let frame = frames[&listing(taxon)].as_ref();
        Ok(frame.and_then(|frame| frame.slope(study, &sizes, taxon)))
    };
    let slopes: Vec<Option<Slope>> = taxa.par_iter().map(slope).collect::<Result<_, Error>>()?;
    let (centre, p) = settle(&slopes, whiten.ncols());
    let is_steady: Vec<bool> = p.iter().map(|&p| p >= STEADY).collect();
    let steady = slopes.iter().zip(&is_steady).filter(|taxon| *taxon.1);
    let steady: Vec<&Slope> = steady.flat_map(|taxon| taxon.0).collect();

    let whole = frames[&all].as_ref().expect("the design of all tables");
    let change = |slope: &Slope| gap((&whole.traits * (&slope.estimate - &centre)).as_slice());
    let (shift, shift_p) = whole.shift(study, &sizes, &centre, &steady);
    Ok(Screen {
        change: slopes
            .iter()
            .map(|slope| slope.as_ref().map_or(f64::INFINITY, change))
            .collect(),
        presence: taxa
            .par_iter()
            .map(|&taxon| presence(study, taxon))
            .collect(),
        misled: misled(&slopes, &steady, &centre),
        p,
        is_steady,
        shift,
        shift_p,
    })
}

/// How many more of the `steady` taxa are expected to differ from the median of all than from the
/// `centre`, at a p-value of about 0.005.
fn misled(slopes: &[Option<Slope>], steady: &[&Slope], centre: &DVector<f64>) -> f64 {
    let all: Vec<_> = slopes
        .iter()
        .flatten()
        .map(|slope| &slope.estimate)
        .collect();
    let pull = spatial_median(&all, DVector::zeros(centre.len())) - centre;
    let beyond = |z: f64| Normal::standard().sf(2.8 - z) + Normal::standard().sf(2.8 + z);
    let pulls = steady
        .iter()
        .flat_map(|slope| mahalanobis(pull.as_slice(), &slope.covariance));
    pulls
        .map(|square| beyond(square.sqrt()) - beyond(0.0))
        .sum()
}

fn residuals(design: &Design) -> DMatrix<f64> {
    let (rows, columns) = design.residuals.dim();
    DMatrix::from_fn(rows, columns, |i, k| design.residuals[(i, k)])
}

fn presence(study: &Study, taxon: usize) -> f64 {
    let tables = TableSet::listing(&study.tables, taxon)
        .iter()
        .map(|t| &study.tables[t]);
    let shares = tables.map(|table| table.carriers(taxon) as f64 / table.samples.len() as f64);
    shares.fold(1.0, f64::min)
}

/// The mean of the values above their mean, less that of the others.
fn gap(values: &[f64]) -> f64 {
    let centre = values.iter().sum::<f64>() / values.len() as f64;
    let above = values.iter().filter(|&&x| x > centre);
    let (n, excess) = above.fold((0.0, 0.0), |(n, sum), x| (n + 1.0, sum + x - centre));
    if n == 0.0 {
        0.0
    } else {
        excess / n + excess / (values.len() as f64 - n)
    }
}

impl Frame {
    fn new(design: Design, whiten: &DMatrix<f64>, units: &Groups, study: &Study) -> Self {
        let mut nuisance = Basis::default();
        for column in design.nuisance.columns() {
            nuisance.add(column.to_vec());
        }
        let traits = residuals(&design) * whiten;
        let units = Groups::new(design.rows.iter().map(|row| units.of[row.sample]));
        let in_table = |table: usize| {
            let own =
                traits.map_with_location(|i, _, x| x * f64::from(design.rows[i].table == table));
            own.tr_mul(&own)
        };
        let sums = unit_sums(&traits, &units, |_| 1.0);
        Self {
            in_table: (0..study.tables.len()).map(in_table).collect(),
            in_units: sums.tr_mul(&sums),
            design,
            nuisance,
            traits,
            units,
        }
    }

    /// The change in a taxon's log abundance with the trait, from that of `x / (x + its mean)`.
    /// That is bounded, so no one sample decides it.
    fn slope(&self, study: &Study, sizes: &[Sizes], taxon: usize) -> Option<Slope> {
        let columns = self.traits.ncols();
        let mut response = DMatrix::zeros(columns, columns);
        let mut scores = vec![Vec::new(); study.tables.len()];
        for t in TableSet::listing(&study.tables, taxon).iter() {
            let (Sizes { read, typical, .. }, mut values) =
                (&sizes[t], study.tables[t].totals(&[taxon]));
            let n = values.len() as f64;
            let share = values
                .iter()
                .zip(typical)
                .map(|(x, size)| x / size)
                .sum::<f64>()
                / n;
            // Under one read the score would hardly tell one read from ten.
            let depth = typical
                .iter()
                .zip(read)
                .map(|(size, read)| size / read)
                .sum::<f64>()
                / n;
            let (share, mut rise) = (share.max(1.0 / depth), 0.0);
            for ((x, size), read) in values.iter_mut().zip(typical).zip(read) {
                let half = share * size;
                let score = *x / (*x + half);
                // What losing each read in turn would take away.
                rise += score * half / (*x + half - read).max(half);
                *x = score;
            }
            response += &self.in_table[t] * (rise / n);
            scores[t] = values;
        }
        let scores = self
            .design
            .rows
            .iter()
            .map(|row| scores[row.table][row.index]);
        self.regress(scores.collect(), response, study.within)
    }

    /// The size and the p-value of the slope of the typical taxon's log share, given its `centre`.
    fn shift(
        &self,
        study: &Study,
        sizes: &[Sizes],
        centre: &DVector<f64>,
        steady: &[&Slope],
    ) -> (f64, f64) {
        let log_share = |row: &Row| {
            let Sizes {
                typical, totals, ..
            } = &sizes[row.table];
            (typical[row.index] / totals[row.index].max(f64::MIN_POSITIVE)).ln()
        };
        let log_shares = self.design.rows.iter().map(log_share).collect();
        let Some(slope) = self.regress(log_shares, self.in_table.iter().sum(), study.within) else {
            return (0.0, 1.0);
        };
        // The error of the centre, about as if it were a mean weighted by precision.
        let precisions = steady
            .iter()
            .flat_map(|slope| slope.covariance.clone().try_inverse());
        let error = precisions
            .reduce(|a, b| a + b)
            .and_then(DMatrix::try_inverse);
        let shift = Slope {
            estimate: slope.estimate + centre,
            covariance: error.map_or(slope.covariance.clone(), |error| {
                slope.covariance + error * 2.0
            }),
        };
        (
            shift.estimate.norm(),
            shift.p_against(&DVector::zeros(centre.len())),
        )
    }

    /// `response` is how the sum of the traits times `scores` changes with the slope.
    fn regress(&self, scores: Vec<f64>, response: DMatrix<f64>, within: bool) -> Option<Slope> {
        let left = self.nuisance.residual(scores);
        let sums = unit_sums(&self.traits, &self.units, |row| left[row]);
        // The variance of the sum, were signs flipped or units permuted.
        let variance = if within {
            sums.tr_mul(&sums)
        } else {
            let spread = self.units.deviations(&left);
            let means = left
                .iter()
                .zip(spread)
                .map(|(x, deviation)| (x - deviation).powi(2));
            &self.in_units * (means.sum::<f64>() / left.len() as f64)
        };
        let inverse = response.try_inverse()?;
        Some(Slope {
            estimate: &inverse * sums.row_sum_tr(),
            covariance: &inverse * variance * &inverse,
        })
    }
}

/// Units by trait columns: the sums of `traits` times each row's `factor`.
fn unit_sums(traits: &DMatrix<f64>, units: &Groups, factor: impl Fn(usize) -> f64) -> DMatrix<f64> {
    let mut sums = DMatrix::zeros(units.len(), traits.ncols());
    for (mut sums, column) in sums.column_iter_mut().zip(traits.column_iter()) {
        for (row, (x, &unit)) in column.iter().zip(&units.of).enumerate() {
            sums[unit] += x * factor(row);
        }
    }
    sums
}

/// The median slope of the taxa that do not differ from it, and each taxon's p-value against it.
fn settle(slopes: &[Option<Slope>], columns: usize) -> (DVector<f64>, Vec<f64>) {
    let (mut centre, mut p) = (DVector::zeros(columns), vec![1.0; slopes.len()]);
    for _ in 0..3 {
        let steady = slopes.iter().zip(&p).filter(|(_, p)| **p >= STEADY);
        let steady: Vec<_> = steady
            .flat_map(|(slope, _)| Some(&slope.as_ref()?.estimate))
            .collect();
        centre = spatial_median(&steady, centre);
        let test =
            |slope: &Option<Slope>| slope.as_ref().map_or(1.0, |slope| slope.p_against(&centre));
        p = slopes.par_iter().with_min_len(256).map(test).collect();
    }
    (centre, p)
}

/// The point with the least sum of distances, by Weiszfeld's steps. Distances are rounded off near
/// zero, which makes the steps converge.
fn spatial_median(points: &[&DVector<f64>], mut centre: DVector<f64>) -> DVector<f64> {
    for _ in 0..if points.is_empty() { 0 } else { 15 } {
        let (mut sum, mut weights) = (DVector::zeros(centre.len()), 0.0);
        for &point in points {
            let weight = 1.0 / (point.metric_distance(&centre) + 0.01);
            sum.axpy(weight, point, 1.0);
            weights += weight;
        }
        centre = sum / weights;
    }
    centre
}
