//! What is regressed out of a vector of scores, and how its statistic and variance are read off.

use std::ops::Range;

use combiseq_resampling::{Basis, Groups, basis::dot};
use nalgebra::{DMatrix, DVector};

use crate::vectors::{Vectors, padded, to_single};

/// Least squares on blocks of neighbouring rows, and on covariates.
#[derive(Debug, Clone)]
pub struct Projection {
    pub blocks: Vec<Range<usize>>,
    /// Orthonormal, and centred in each block.
    pub covariates: Vec<Vec<f32>>,
    groups: Groups,
    basis: Basis,
}

impl Projection {
    /// `blocks` has a label for each row.
    pub fn new(blocks: &[usize], covariates: &[Vec<f64>]) -> Self {
        let (groups, mut basis) = (Groups::new(blocks), Basis::default());
        let add = |column: &Vec<f64>| basis.add(groups.deviations(column)).map(to_single);
        let starts = groups.first.iter().zip(groups.sizes());
        Self {
            covariates: covariates.iter().filter_map(add).collect(),
            blocks: starts.map(|(&start, size)| start..start + size).collect(),
            groups,
            basis,
        }
    }

    pub fn rows(&self) -> usize {
        self.groups.of.len()
    }

    /// The degrees of freedom that the blocks leave.
    pub fn freedom(&self) -> usize {
        self.rows() - self.blocks.len()
    }

    pub fn centred(&self, values: &[f64]) -> Vec<f64> {
        self.groups.deviations(values)
    }

    pub fn residual(&self, values: &[f64]) -> Vec<f64> {
        self.basis.residual(self.centred(values))
    }

    /// [`Self::residual`] in place, on a padded vector.
    pub fn apply(&self, vectors: Vectors, values: &mut [f32]) {
        values[self.rows()..].fill(0.0);
        vectors.centre(values, &self.blocks);
        for covariate in &self.covariates {
            vectors.add(values, -vectors.sum([covariate, values]), covariate);
        }
    }

    /// Each row's mean of `values` over its block.
    pub fn block_means(&self, values: &[f64]) -> Vec<f64> {
        let deviations = self.centred(values);
        values.iter().zip(deviations).map(|(x, d)| x - d).collect()
    }
}

/// The units that are resampled. A score has an entry for each; if signs are flipped, one for each
/// unit and trait column, column by column.
#[derive(Debug, Clone)]
pub struct Space {
    /// A score's statistic for each trait column is its product with one of these.
    pub contrasts: Vec<Vec<f32>>,
    /// The replicates' variance in one column is the sum of these times the squared entries.
    pub spread: Vec<f32>,
    /// The statistic's skewness is this times the score's.
    pub skew: DVector<f64>,
    /// The share of the observed statistic's variance that the replicates have.
    pub share: f64,
    units: usize,
}

impl Space {
    /// `residuals` are the trait's columns, and `projection` made them.
    pub fn permuting(residuals: &[Vec<f64>], projection: &Projection) -> Self {
        let leverage = leverage(residuals);
        let mut spread = projection.block_means(&leverage);
        // A replicate loses some of its length to the covariates, and is stretched again.
        let left = 1.0 - projection.covariates.len() as f64 / projection.freedom().max(1) as f64;
        for block in &projection.blocks {
            let size = block.len() as f64;
            let factor = size / (size - 1.0).max(1.0) / left.max(1e-3);
            spread[block.clone()].iter_mut().for_each(|x| *x *= factor);
        }
        let length = leverage.iter().sum::<f64>().max(1e-300).powf(1.5);
        let skew = residuals.iter().map(|r| dot(r, &leverage) / length);
        Self {
            contrasts: residuals.iter().map(|r| to_single(r)).collect(),
            spread: to_single(&spread),
            skew: DVector::from_iterator(residuals.len(), skew),
            share: 1.0,
            units: leverage.len(),
        }
    }

    pub fn flipping(clusters: usize, columns: usize, share: f64) -> Self {
        let entries = 0..clusters * columns;
        let column = |k| entries.clone().map(move |i| f64::from(i / clusters == k));
        Self {
            contrasts: (0..columns)
                .map(|k| to_single(&column(k).collect::<Vec<_>>()))
                .collect(),
            spread: to_single(&vec![1.0 / columns as f64; entries.len()]),
            skew: DVector::zeros(columns),
            share,
            units: entries.len(),
        }
    }

    /// The length of a score, with its padding.
    pub fn len(&self) -> usize {
        padded(self.units)
    }

    pub fn statistic(&self, vectors: Vectors, score: &[f32]) -> DVector<f64> {
        let each = self.contrasts.iter().map(|r| vectors.sum([r, score]));
        DVector::from_iterator(self.contrasts.len(), each)
    }

    /// The replicates' covariance between two scores.
    pub fn covariance(&self, vectors: Vectors, a: &[f32], b: &[f32]) -> f64 {
        vectors.sum([&self.spread, a, b])
    }

    pub fn skewness(&self, vectors: Vectors, score: &[f32]) -> f64 {
        let (score, n) = (&score[..self.len()], self.units as f64);
        let second = vectors.sum([score, score]) / n;
        vectors.sum([score, score, score]) / n / (second * second.sqrt() + 1e-30)
    }
}

/// Each row's mean square over the columns.
pub fn leverage(columns: &[Vec<f64>]) -> Vec<f64> {
    let square = |i: usize| columns.iter().map(|x| x[i] * x[i]).sum::<f64>();
    (0..columns[0].len())
        .map(|i| square(i) / columns.len() as f64)
        .collect()
}

pub fn gram(columns: &[Vec<f64>]) -> DMatrix<f64> {
    DMatrix::from_fn(columns.len(), columns.len(), |a, b| {
        dot(&columns[a], &columns[b])
    })
}
