//! A trait in a layout: its residuals, and how much each would vary if it were drawn again.

use std::ops::Range;

use combiseq_compute::Vectors;
use combiseq_compute::vectors::to_single;
use combiseq_resampling::basis::{add_scaled, dot};
use combiseq_study::Error;
use nalgebra::{DMatrix, DVector};

use super::traits::{gram, products, with_sum};
use super::units::has_two_values;
use super::{Comparison, Frame, Layout, Trait};
use crate::Constants;

#[derive(Debug)]
pub struct Term {
    /// Along the layout's units. They are orthonormal.
    pub residuals: Vec<Vec<f64>>,
    /// For a trait of two values, each unit's fitted chance of the higher one.
    pub chances: Option<Vec<f64>>,
    /// What each unit's residual would vary by, in the mean of the columns.
    pub variances: Vec<f64>,
    pub tables: Vec<TableTerm>,
}

/// A term along one table's frame.
#[derive(Debug)]
pub struct TableTerm {
    /// What the frame's projection leaves of the trait.
    pub residuals: Vec<Vec<f32>>,
    /// The same before they were made orthonormal, [`with_sum`].
    pub sides: Vec<Vec<f32>>,
    /// As the term's, and the mean square of the residuals that were observed.
    pub variances: Vec<f32>,
    pub squares: Vec<f32>,
    /// The sum of the squares: one if the table has all units.
    pub mass: f64,
    /// The blocks, if their units may be alike in time.
    pub series: Vec<Range<usize>>,
    /// A statistic's third moment is this times the sum of the score's cubes.
    pub skew: DVector<f64>,
    /// Centred in each block.
    pub doses: Vec<Vec<f32>>,
    /// The products of the residuals with the doses.
    pub information: DMatrix<f64>,
    /// Its pseudo-inverse, which turns a statistic into slopes. A table may lack a level of the trait.
    pub per_statistic: DMatrix<f64>,
}

impl TableTerm {
    /// That of a score's statistic in this table, in the mean of the columns.
    pub fn variance(&self, score: &[f32], vectors: Vectors) -> f64 {
        let of = |r: &Vec<f32>| -> f64 {
            let sum =
                |units: &Range<usize>| vectors.sum([&r[units.clone()], &score[units.clone()]]);
            self.series.iter().map(|units| sum(units).powi(2)).sum()
        };
        let of_series = self.residuals.iter().map(of).sum::<f64>() / self.residuals.len() as f64;
        vectors.sum([&self.variances, score, score]).max(of_series)
    }
}

impl Term {
    pub fn new(values: &Trait, layout: &Layout, constants: &Constants) -> Result<Self, Error> {
        if layout.units.is_empty() {
            return Err(Error::NothingToPermute);
        }
        let raw = values.residuals(layout);
        let whitening = whitening(&raw)?;
        if layout.projection.freedom() < raw.len() {
            return Err(Error::TraitDetermined);
        }
        let residuals = times(&raw, &whitening);
        let bounded: Vec<_> = values.bounded.iter().map(|x| layout.means(x)).collect();
        let doses: Vec<_> = values.doses.iter().map(|x| layout.means(x)).collect();
        let chances = (raw.len() == 1 && has_two_values(&bounded[0]))
            .then(|| chances(&bounded[0], &raw[0], layout, constants))
            .flatten();
        let variances = variances(&mean_squares(&residuals), chances.as_deref(), layout);

        let in_table = |frame: &Frame| {
            let projection = &frame.projection;
            let residual = |x: &Vec<f64>| projection.residual(&frame.of_layout(x));
            let sides: Vec<_> = bounded.iter().map(residual).collect();
            let residuals = times(&sides, &whitening);
            let centred = |x: &Vec<f64>| projection.centred(&frame.of_layout(x));
            let (doses, squares): (Vec<_>, _) = (
                doses.iter().map(centred).collect(),
                mean_squares(&residuals),
            );
            let single = |columns: &[Vec<f64>]| columns.iter().map(|x| to_single(x)).collect();
            let skew = residuals
                .iter()
                .map(|x| dot(x, &squares) / x.len().max(1) as f64);
            let information = products(&residuals, &doses);
            TableTerm {
                per_statistic: information
                    .clone()
                    .pseudo_inverse(1e-9)
                    .expect("a positive threshold"),
                information,
                skew: DVector::from_iterator(residuals.len(), skew),
                residuals: single(&residuals),
                sides: single(&with_sum(sides)),
                variances: to_single(&frame.of_layout(&variances)),
                squares: to_single(&squares),
                series: if layout.comparison == Comparison::Within {
                    projection.blocks.clone()
                } else {
                    Vec::new()
                },
                mass: squares.iter().sum(),
                doses: single(&doses),
            }
        };
        Ok(Self {
            tables: layout.frames.iter().map(in_table).collect(),
            residuals,
            chances,
            variances,
        })
    }

    pub fn columns(&self) -> usize {
        self.residuals.len()
    }
}

/// The chances are those of the linear fit. If a number all but separates the two groups, that leaves
/// the range of a chance, and promises more variance than the residuals have. There are none then.
fn chances(
    values: &[f64],
    residuals: &[f64],
    layout: &Layout,
    constants: &Constants,
) -> Option<Vec<f64>> {
    let end = |pick: fn(f64, f64) -> f64| values.iter().copied().fold(values[0], pick);
    let (low, range) = (end(f64::min), end(f64::max) - end(f64::min));
    let in_block = |block: &Range<usize>| {
        // No chance is under half of one in its block.
        let (least, most) = (0.5 / block.len() as f64, 1.0 - 0.5 / block.len() as f64);
        let fitted = move |i: usize| (values[i] - residuals[i] - low) / range;
        block.clone().map(move |i| fitted(i).clamp(least, most))
    };
    let chances: Vec<f64> = layout.projection.blocks.iter().flat_map(in_block).collect();
    let promised: f64 = chances.iter().map(|x| x * (1.0 - x)).sum();
    (promised * range * range < constants.most_promised * dot(residuals, residuals))
        .then_some(chances)
}

/// Shares each block's sum of `squares` out among its units: evenly, or by their `chances`. Scores
/// lose as many degrees of freedom as the residuals did, which the variances make up for.
pub fn variances(squares: &[f64], chances: Option<&[f64]>, layout: &Layout) -> Vec<f64> {
    let projection = &layout.projection;
    let lost = 1.0 + projection.columns.len() as f64 / projection.freedom().max(1) as f64;
    let weight = |i: usize| chances.map_or(1.0, |chances| chances[i] * (1.0 - chances[i]));
    let in_block = |block: &Range<usize>| {
        let size = block.len() as f64;
        let sum = squares[block.clone()].iter().sum::<f64>() * lost * size / (size - 1.0).max(1.0);
        let all: f64 = block.clone().map(weight).sum();
        block.clone().map(move |i| sum * weight(i) / all)
    };
    projection.blocks.iter().flat_map(in_block).collect()
}

fn mean_squares(columns: &[Vec<f64>]) -> Vec<f64> {
    let sum = |i: usize| columns.iter().map(|x| x[i] * x[i]).sum::<f64>();
    (0..columns[0].len())
        .map(|i| sum(i) / columns.len() as f64)
        .collect()
}

/// The matrix that makes these columns orthonormal.
fn whitening(columns: &[Vec<f64>]) -> Result<DMatrix<f64>, Error> {
    let eigen = gram(columns).symmetric_eigen();
    if eigen.eigenvalues.min() < 1e-12 * columns[0].len() as f64 {
        return Err(Error::TraitDetermined);
    }
    let scales = DMatrix::from_diagonal(&eigen.eigenvalues.map(|x| x.sqrt().recip()));
    Ok(&eigen.eigenvectors * scales * eigen.eigenvectors.transpose())
}

fn times(columns: &[Vec<f64>], matrix: &DMatrix<f64>) -> Vec<Vec<f64>> {
    let product = |k: usize| {
        let mut sum = vec![0.0; columns[0].len()];
        for (column, &factor) in columns.iter().zip(&matrix.column(k)) {
            add_scaled(&mut sum, factor, column);
        }
        sum
    };
    (0..matrix.ncols()).map(product).collect()
}
