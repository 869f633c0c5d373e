//! What a feature is compared across, and the taxa's scores there.

use combiseq_resampling::Groups;
use combiseq_study::Study;

use super::covariates::Covariates;
use super::taxa::TaxonScores;
use crate::space::Projection;
use crate::vectors::{Vectors, padded};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    /// Independent samples.
    Samples,
    /// The samples of one cluster with each other.
    Within,
    /// The clusters' means.
    Between,
}

impl Comparison {
    pub(super) fn all(study: &Study) -> Vec<Self> {
        match study.units().len() < study.traits.nrows() {
            true => vec![Self::Within, Self::Between],
            false => vec![Self::Samples],
        }
    }
}

/// The rows of one comparison, for the samples that have a feature.
#[derive(Debug, Clone)]
pub struct Part {
    pub comparison: Comparison,
    /// The samples in the order of their rows, and the row of each.
    pub samples: Vec<usize>,
    row_of: Vec<usize>,
    /// How many samples each row has.
    sizes: Vec<usize>,
    /// The number of the study's samples.
    all: usize,
    pub projection: Projection,
}

/// By taxon and then score, along a part's rows, with the part's covariates regressed out.
#[derive(Debug)]
pub struct PartScores {
    values: Vec<f32>,
    len: usize,
    /// Each score's sum of squares over the part's degrees of freedom.
    pub variances: Vec<f64>,
    pub skewness: Vec<f64>,
}

impl PartScores {
    pub fn get(&self, i: usize) -> &[f32] {
        &self.values[i * self.len..][..self.len]
    }
}

impl Part {
    pub fn new(
        study: &Study,
        covariates: &Covariates,
        comparison: Comparison,
        is_known: impl Fn(usize) -> bool,
    ) -> Self {
        let (all, kinds) = (study.traits.nrows(), &covariates.kinds);
        let group = |&sample: &usize| match (&study.clusters, comparison) {
            (Some(clusters), Comparison::Within | Comparison::Between) => clusters[sample],
            _ => kinds.of[sample],
        };
        let mut samples: Vec<usize> = (0..all).filter(|&sample| is_known(sample)).collect();
        samples.sort_by_key(group);
        if comparison == Comparison::Within {
            let clusters = samples.chunk_by(|a, b| group(a) == group(b));
            samples = clusters
                .filter(|x| x.len() > 1)
                .flatten()
                .copied()
                .collect();
        }
        let groups = Groups::new(samples.iter().map(group));
        let (row_of, sizes, blocks) = match comparison {
            Comparison::Between => (groups.of.clone(), groups.sizes(), vec![0; groups.len()]),
            _ => (
                (0..samples.len()).collect(),
                vec![1; samples.len()],
                groups.of,
            ),
        };
        let mut part = Self {
            projection: Projection::new(&blocks, &[]),
            comparison,
            samples,
            row_of,
            sizes,
            all,
        };
        let column = |of: &dyn Fn(usize) -> f64| part.means(part.samples.iter().map(|&i| of(i)));
        let own = covariates.columns(part.projection.freedom());
        let mut columns: Vec<_> = own.map(|x| column(&|i| x[i])).collect();
        columns.extend((1..kinds.len()).map(|kind| column(&|i| f64::from(kinds.of[i] == kind))));
        // The mean of fewer samples varies more.
        columns.push(part.sizes.iter().map(|&m| (m as f64).recip()).collect());
        part.projection = Projection::new(&blocks, &columns);
        part
    }

    pub fn rows(&self) -> usize {
        self.sizes.len()
    }

    /// The degrees of freedom that the blocks and the covariates leave.
    pub fn freedom(&self) -> usize {
        (self.projection.freedom()).saturating_sub(self.projection.covariates.len())
    }

    /// Each row's mean of values along [`Self::samples`].
    pub fn means(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut sums = vec![0.0; self.rows()];
        values
            .zip(&self.row_of)
            .for_each(|(x, &row)| sums[row] += x);
        let each = sums.iter().zip(&self.sizes);
        each.map(|(sum, &size)| sum / size as f64).collect()
    }

    /// Weights along all of the study's samples that act as these do on the rows' means.
    pub fn spread_out(&self, weights: &[f32]) -> Vec<f64> {
        let mut spread = vec![0.0; self.all];
        for (&sample, &row) in self.samples.iter().zip(&self.row_of) {
            spread[sample] = f64::from(weights[row]) / self.sizes[row] as f64;
        }
        spread
    }

    pub fn scores(&self, scores: &TaxonScores, vectors: Vectors) -> PartScores {
        let (len, rows) = (padded(self.rows().max(1)), self.rows() as f64);
        let source = |(&sample, &row): (&usize, &usize)| {
            (scores.place[sample], row, (self.sizes[row] as f32).recip())
        };
        let sources: Vec<_> = self.samples.iter().zip(&self.row_of).map(source).collect();
        let mut values = vec![0.0; scores.slopes.len() * len];
        let moments = values.chunks_mut(len).zip(scores.each()).map(|(out, own)| {
            for &(place, row, weight) in &sources {
                out[row] += weight * own[place];
            }
            self.projection.apply(vectors, out);
            let squares = vectors.sum([out, out]);
            let skewness = vectors.sum([out, out, out]) * rows.sqrt() / (squares.powf(1.5) + 1e-30);
            (squares / self.freedom().max(1) as f64, skewness)
        });
        let (variances, skewness) = moments.unzip();
        PartScores {
            values,
            len,
            variances,
            skewness,
        }
    }
}
