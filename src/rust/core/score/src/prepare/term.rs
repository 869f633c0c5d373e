//! A trait in a layout: its residuals, and how much each would vary if it were drawn again.

use std::ops::Range;

use combiseq_compute::vectors::to_single;
use combiseq_resampling::Groups;
use combiseq_resampling::basis::{add_scaled, deviation, dot, standardise};
use combiseq_study::Error;
use nalgebra::DMatrix;
use ndarray::{ArrayView1, ArrayView2};

use super::units::{Unit, has_two_values};
use super::{Comparison, Frame, Layout, Samples};
use crate::{Constants, normal};

/// Columns along the samples.
#[derive(Debug, Clone)]
pub struct Trait {
    /// What is tested.
    bounded: Vec<Vec<f64>>,
    /// What effects are measured along.
    doses: Vec<Vec<f64>>,
    /// One of the first dose, in the trait's own unit.
    pub unit: f64,
    /// For each sample.
    is_known: Vec<bool>,
}

impl Trait {
    /// Columns that are tested as they are: those of a factor, a spline or an interaction.
    pub fn new(columns: ArrayView2<f64>) -> Self {
        let unit = deviation(columns.column(0));
        let doses: Vec<_> = columns.columns().into_iter().map(|x| &x / unit).collect();
        let centred = |x: &ndarray::Array1<f64>| (x - x.mean().unwrap_or(0.0)).to_vec();
        let doses: Vec<Vec<f64>> = doses.iter().map(centred).collect();
        Self {
            bounded: doses.clone(),
            is_known: vec![true; columns.nrows()],
            doses,
            unit,
        }
    }

    /// A number, of which only the ranks count. It is NaN where it is missing.
    pub fn ranked(values: ArrayView1<f64>) -> Self {
        let known: Vec<f64> = values.iter().copied().filter(|x| !x.is_nan()).collect();
        let mut scores = normal::scores(&known).into_iter();
        let score = |x: &f64| if x.is_nan() { None } else { scores.next() };
        let bounded: Vec<f64> = values.iter().map(score).map(|x| x.unwrap_or(0.0)).collect();
        Self {
            is_known: values.iter().map(|x| !x.is_nan()).collect(),
            doses: vec![bounded.clone()],
            bounded: vec![bounded],
            unit: 1.0,
        }
    }

    /// A number that is tested by its ranks, so that one wild value cannot decide. Its effects are
    /// in its own unit.
    pub fn number(values: ArrayView1<f64>, constants: &Constants) -> Self {
        let mut distinct = values.to_vec();
        distinct.sort_unstable_by(f64::total_cmp);
        distinct.dedup();
        let beyond = (distinct.len() as f64 * constants.wild_share) as usize;
        let (low, high) = (distinct[beyond], distinct[distinct.len() - 1 - beyond]);
        let tamed = values.mapv(|x| x.clamp(low - (high - low), high + (high - low)));
        Self {
            doses: vec![standardise(tamed.view())],
            unit: deviation(tamed.view()),
            ..Self::ranked(values)
        }
    }

    /// The layout of the samples that can show its effect.
    pub fn layout(&self, samples: &Samples, comparison: Comparison, constants: &Constants) -> Layout {
        let units = self.uncertain(samples.units(comparison, &self.is_known));
        let flexible = Layout::new(samples, comparison, units.clone(), Some(constants));
        if samples.covariates[0].is_empty() && comparison != Comparison::Between {
            return flexible;
        }
        let plain = Layout::new(samples, comparison, units, None);
        // No coding of a factor changes a ratio of determinants.
        let left = |layout: &Layout| gram(&self.residuals(layout)).determinant();
        let least = constants.least_left.powi(self.bounded.len() as i32);
        match left(&flexible) > least * left(&plain) {
            true => flexible,
            false => plain,
        }
    }

    /// Leaves out the units whose trait is certain: all in their block have the same, or all with
    /// their level of a factor.
    fn uncertain(&self, mut units: Vec<Unit>) -> Vec<Unit> {
        loop {
            let count = units.len();
            for factor in 0..=units.first().map_or(0, |unit| unit.levels.len()) {
                let level = |unit: &Unit| *unit.levels.get(factor).unwrap_or(&unit.block);
                let groups = Groups::new(units.iter().map(level));
                let mut varies = vec![false; groups.len()];
                for (unit, &group) in units.iter().zip(&groups.of) {
                    let first = &units[groups.first[group]];
                    let differs = |x: &Vec<f64>| (unit.mean(x) - first.mean(x)).abs() > 1e-9;
                    varies[group] |= self.bounded.iter().any(differs);
                }
                let mut kept = groups.of.iter().map(|&group| varies[group]);
                units.retain(|_| kept.next() == Some(true));
            }
            if units.len() == count {
                return units;
            }
        }
    }

    fn residuals(&self, layout: &Layout) -> Vec<Vec<f64>> {
        let residual = |x: &Vec<f64>| layout.projection.residual(&layout.means(x));
        self.bounded.iter().map(residual).collect()
    }
}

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

/// A term in one table's frame.
#[derive(Debug)]
pub struct TableTerm {
    /// What the frame's projection leaves of the trait, along its units.
    pub residuals: Vec<Vec<f32>>,
    /// As the term's, and the mean square of the residuals that were observed.
    pub variances: Vec<f64>,
    pub squares: Vec<f64>,
    pub unit_variances: Vec<f32>,
    /// The sum of the squares: one if the table has all units.
    pub mass: f64,
    /// The residuals of each of the trait's own columns, and of their sum. For a factor, that is
    /// each level against the rest.
    pub sides: Vec<Vec<f64>>,
    /// Along the rows, centred in each block.
    pub doses: Vec<Vec<f32>>,
    /// The products of the residuals with the doses.
    pub information: DMatrix<f64>,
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
            .then(|| chances(&bounded[0], &raw[0], layout, constants));
        let variances = variances(&mean_squares(&residuals), chances.as_deref(), layout);

        let in_table = |frame: &Frame| {
            let projection = &frame.projection;
            let residual = |x: &Vec<f64>| projection.residual(&frame.of_layout(x));
            let mut sides: Vec<_> = bounded.iter().map(residual).collect();
            let residuals = times(&sides, &whitening);
            if sides.len() > 1 {
                sides.extend(times(&sides, &DMatrix::repeat(sides.len(), 1, 1.0)));
            }
            let centred = |x: &Vec<f64>| projection.centred(&frame.of_layout(x));
            let doses: Vec<_> = doses.iter().map(centred).collect();
            let squares = mean_squares(&residuals);
            TableTerm {
                information: products(&residuals, &doses),
                doses: doses.iter().map(|x| frame.by_row(x, 0)).collect(),
                variances: frame.of_layout(&variances),
                unit_variances: to_single(&frame.of_layout(&variances)),
                mass: squares.iter().sum(),
                residuals: residuals.iter().map(|x| to_single(x)).collect(),
                squares,
                sides,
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

/// The chances are those of the linear fit. A logistic one has none to give where a number
/// separates the two groups.
fn chances(values: &[f64], residuals: &[f64], layout: &Layout, constants: &Constants) -> Vec<f64> {
    let end = |pick: fn(f64, f64) -> f64| values.iter().copied().fold(values[0], pick);
    let (low, range) = (end(f64::min), end(f64::max) - end(f64::min));
    let in_block = |block: &Range<usize>| {
        let sum: f64 = values[block.clone()].iter().map(|x| (x - low) / range).sum();
        let usual = (sum / block.len() as f64).clamp(1e-9, 1.0 - 1e-9);
        let [least, most] = [0.0, 1.0].map(|end| end + (usual - end) * constants.least_chance);
        let fitted = move |i: usize| (values[i] - residuals[i] - low) / range;
        block.clone().map(move |i| fitted(i).clamp(least, most))
    };
    layout.projection.blocks.iter().flat_map(in_block).collect()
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
    (0..columns[0].len()).map(|i| sum(i) / columns.len() as f64).collect()
}

fn products(a: &[Vec<f64>], b: &[Vec<f64>]) -> DMatrix<f64> {
    DMatrix::from_fn(a.len(), b.len(), |i, j| dot(&a[i], &b[j]))
}

fn gram(columns: &[Vec<f64>]) -> DMatrix<f64> {
    products(columns, columns)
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
