//! Least squares on blocks of neighbouring units, and on covariates.

use std::ops::Range;

use combiseq_compute::Vectors;
use combiseq_compute::quantiles::scaled_ranks;
use combiseq_compute::vectors::{padded, to_single};
use combiseq_resampling::basis::dot;
use combiseq_resampling::{Basis, Groups};

use crate::Constants;

#[derive(Debug, Clone)]
pub struct Projection {
    pub blocks: Vec<Range<usize>>,
    groups: Groups,
    basis: Basis,
    /// The covariates: orthonormal, and centred in each block.
    pub columns: Vec<Vec<f32>>,
}

impl Projection {
    /// `blocks` has a label for each unit.
    pub fn new(blocks: &[usize], covariates: &[Vec<f64>]) -> Self {
        let groups = Groups::new(blocks);
        let starts = groups.first.iter().zip(groups.sizes());
        let mut new = Self {
            blocks: starts.map(|(&start, size)| start..start + size).collect(),
            basis: Basis::default(),
            columns: Vec::new(),
            groups,
        };
        covariates.iter().for_each(|column| new.add(column));
        new
    }

    /// Whatever a covariate leaves in both a taxon and the trait passes for an effect, and it moves
    /// a bounded score along a curve. So each also enters by its squared rank, and then by its rank,
    /// as far as the degrees of freedom allow.
    pub fn with_curves(mut self, covariates: &[Vec<f64>], constants: &Constants) -> Self {
        let most =
            ((self.units() - self.blocks.len()) as f64 / constants.freedom_a_column) as usize;
        let ranks: Vec<_> = covariates.iter().map(|x| scaled_ranks(x)).collect();
        for power in [2, 1] {
            let mut curved = self.clone();
            for ranks in &ranks {
                let curve: Vec<f64> = ranks.iter().map(|x| (x - 0.5).powi(power)).collect();
                let (all, new) = (self.centred(&curve), self.residual(&curve));
                if dot(&new, &new) > constants.least_bend * dot(&all, &all) {
                    curved.add(&curve);
                }
            }
            if curved.columns.len() <= most {
                self = curved;
            }
        }
        self
    }

    fn add(&mut self, column: &[f64]) {
        let added = self.basis.add(self.groups.deviations(column));
        self.columns.extend(added.map(to_single));
    }

    pub fn units(&self) -> usize {
        self.groups.of.len()
    }

    /// The length of a vector of units, with its padding.
    pub fn len(&self) -> usize {
        padded(self.units())
    }

    /// The degrees of freedom that the blocks and the covariates leave.
    pub fn freedom(&self) -> usize {
        (self.units() - self.blocks.len()).saturating_sub(self.columns.len())
    }

    /// Each value less the mean of its block.
    pub fn centred(&self, values: &[f64]) -> Vec<f64> {
        self.groups.deviations(values)
    }

    pub fn residual(&self, values: &[f64]) -> Vec<f64> {
        self.basis.residual(self.centred(values))
    }

    /// [`Self::residual`] in place, on a padded vector.
    pub fn apply(&self, vectors: Vectors, values: &mut [f32]) {
        values[self.units()..].fill(0.0);
        vectors.centre(values, &self.blocks);
        for column in &self.columns {
            vectors.add(values, -vectors.sum([column, values]), column);
        }
    }
}
