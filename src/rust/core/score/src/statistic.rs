//! The scores' statistics in replicates, which are one matrix product.

use std::borrow::Cow;

use combiseq_compute::{Interrupted, Monitor};
use combiseq_resampling::{Block, Family, Hypothesis, Replicate, Sides, Statistic};
use nalgebra::DMatrix;
use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

use crate::design::Design;
use crate::join::Joined;
use crate::scores::SCORES;
use crate::space::Projection;
use crate::vectors::Vectors;

/// A task multiplies at most this many scores...
const SCORES_A_TASK: usize = 256;
/// ...by replicates that hold about this many values together.
const VALUES_A_TASK: usize = 1 << 22;

/// The scores of some taxa. A trait of one column has a signed statistic, and one of several the
/// length of their statistics, which no coding of a factor changes.
pub struct Products<'a> {
    design: &'a Design,
    scores: Cow<'a, [f32]>,
    observed: Vec<f64>,
    vectors: Vectors,
    monitor: &'a Monitor,
}

/// The value of a statistic with these columns. Its mean square is one.
#[inline]
pub fn value(mut columns: impl ExactSizeIterator<Item = f64>) -> f64 {
    match columns.len() {
        1 => columns.next().unwrap_or_default(),
        many => (columns.map(|x| x * x).sum::<f64>() / many as f64).sqrt(),
    }
}

impl<'a> Products<'a> {
    pub fn new(
        design: &'a Design,
        (joined, scores): (&[Joined], &'a [f32]),
        taxa: &[usize],
        vectors: Vectors,
        monitor: &'a Monitor,
    ) -> Self {
        let len = SCORES * design.space.len();
        let own = taxa.iter().map(|&taxon| &scores[taxon * len..][..len]);
        let joined = taxa
            .iter()
            .flat_map(|&taxon| &joined[taxon * SCORES..][..SCORES]);
        Self {
            scores: match taxa.len() * len == scores.len() {
                true => scores.into(),
                false => own.collect::<Vec<_>>().concat().into(),
            },
            observed: joined.map(|x| value(x.observed.iter().copied())).collect(),
            design,
            vectors,
            monitor,
        }
    }

    /// What each score is multiplied by: a row for each replicate and trait column.
    fn contrasts(&self, replicates: &[Replicate]) -> Array2<f32> {
        let (space, columns) = (&self.design.space, self.design.columns());
        let mut all = vec![0.0; replicates.len() * columns * space.len()];
        let each = all.par_chunks_mut(columns * space.len()).zip(replicates);
        each.with_min_len(32).for_each(|(out, replicate)| {
            let rows = out.chunks_mut(space.len()).zip(&space.contrasts);
            for (k, (out, own)) in rows.enumerate() {
                match *replicate {
                    Replicate::Permuted(givers) => {
                        let pairs = out.iter_mut().zip(givers);
                        pairs.for_each(|(out, &giver)| *out = own[giver as usize]);
                    }
                    Replicate::Flipped(flips) => {
                        let pairs = out[k * flips.len()..].iter_mut().zip(flips);
                        pairs.for_each(|(out, &flip)| *out = 1.0 - 2.0 * flip as f32);
                    }
                    Replicate::Observed | Replicate::Without(_) => out.copy_from_slice(own),
                }
            }
            if let Some(projection) = &self.design.projection {
                stretch(self.vectors, projection, out, columns);
            }
        });
        Array2::from_shape_vec((replicates.len() * columns, space.len()), all)
            .expect("a row for each replicate and column")
    }

    fn products(&self, replicates: &[Replicate]) -> Result<Array2<f32>, Interrupted> {
        let contrasts = self.contrasts(replicates);
        let shape = (self.observed.len(), contrasts.ncols());
        let scores = ArrayView2::from_shape(shape, &self.scores).expect("a row for each score");
        let mut products = Array2::zeros((contrasts.nrows(), scores.nrows()));
        let tasks = products.axis_chunks_iter_mut(Axis(1), SCORES_A_TASK);
        let tasks: Vec<_> = tasks
            .zip(scores.axis_chunks_iter(Axis(0), SCORES_A_TASK))
            .collect();
        tasks.into_par_iter().try_for_each(|(mut out, scores)| {
            ndarray::linalg::general_mat_mul(1.0, &contrasts, &scores.t(), 0.0, &mut out);
            self.monitor.check()
        })?;
        Ok(products)
    }
}

/// Makes a replicate's columns orthonormal once the covariates are out of them. The scores are rid
/// of the covariates already, so the columns may keep theirs.
fn stretch(vectors: Vectors, projection: &Projection, contrasts: &mut [f32], columns: usize) {
    let (covariates, len) = (&projection.covariates, contrasts.len() / columns);
    if covariates.is_empty() {
        return;
    }
    let along = |c: usize, k: usize| vectors.sum([&covariates[c], &contrasts[k * len..]]);
    if columns == 1 {
        let lost: f64 = (0..covariates.len()).map(|c| along(c, 0).powi(2)).sum();
        return vectors.scale(contrasts, (1.0 - lost).max(1e-6).sqrt().recip());
    }
    let along = DMatrix::from_fn(covariates.len(), columns, along);
    let left = DMatrix::identity(columns, columns) * (1.0 + 1e-6) - along.tr_mul(&along);
    let Some(factor) = left.cholesky().map(|factor| factor.unpack()) else {
        return;
    };
    for k in 0..columns {
        let (earlier, own) = contrasts[..(k + 1) * len].split_at_mut(k * len);
        for (before, earlier) in earlier.chunks(len).enumerate() {
            vectors.add(own, -factor[(k, before)], earlier);
        }
        vectors.scale(own, factor[(k, k)].recip());
    }
}

impl Statistic for Products<'_> {
    fn family(&self) -> Family {
        Family {
            components: SCORES,
            sides: match self.design.columns() {
                1 => Sides::Both,
                _ => Sides::Upper,
            },
            tests: vec![Hypothesis {
                name: "score",
                components: 0..SCORES,
            }],
        }
    }

    fn observed(&self) -> Result<Vec<f64>, Interrupted> {
        Ok(self.observed.clone())
    }

    fn block(
        &self,
        replicates: &[Replicate],
        record: impl Fn(usize, f64) -> f32 + Sync,
    ) -> Result<Block, Interrupted> {
        let (columns, len) = (self.design.columns(), self.observed.len());
        let at_once =
            (VALUES_A_TASK / (columns * self.design.space.len() + 1) + 1).next_multiple_of(8);
        let part = |replicates: &[Replicate]| {
            let products = self.products(replicates)?;
            let (products, record) = (products.as_slice().expect("stored by row"), &record);
            Ok(Block::new(replicates.len(), len, |r| {
                let own = &products[r * columns * len..][..columns * len];
                let of = move |i: usize| (0..columns).map(move |k| f64::from(own[k * len + i]));
                (0..len).map(move |i| record(i, value(of(i))))
            }))
        };
        let parts = replicates.chunks(at_once).map(part);
        Ok(Block::concat(parts.collect::<Result<_, _>>()?))
    }
}
