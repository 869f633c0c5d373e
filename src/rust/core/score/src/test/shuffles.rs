//! Shuffles within blocks, as independent draws that the saddlepoint can add up.

use std::ops::Range;

use combiseq_compute::Vectors;
use combiseq_compute::vectors::to_single;
use combiseq_resampling::basis::dot;

use super::saddlepoint::{Draws, Tail, tail};
use crate::Constants;
use crate::constants::OUTCOMES;
use crate::prepare::{Layout, variances};

/// The shuffles of one column of residuals.
#[derive(Debug, Clone)]
pub struct Shuffled {
    pub variances: Vec<f32>,
    units: Draws,
    /// The blocks in which one unit stands out, as the case of a matched set does. Each draws which
    /// unit that is, and adds its score times this.
    sets: Vec<(Range<usize>, f64)>,
}

impl Shuffled {
    pub fn new(
        residuals: &[f64],
        chances: Option<&[f64]>,
        layout: &Layout,
        constants: &Constants,
    ) -> Self {
        let squares: Vec<f64> = residuals.iter().map(|x| x * x).collect();
        let mut variances = variances(&squares, chances, layout);
        let (mut units, mut sets) = (Draws::new(residuals.len()), Vec::new());
        for block in &layout.projection.blocks {
            let (own, size) = (&residuals[block.clone()], block.len() as f64);
            let furthest = own.iter().fold(
                0.0,
                |most: f64, &x| if x.abs() > most.abs() { x } else { most },
            );
            let stands_out =
                furthest.powi(2) * size > constants.stands_out * (size - 1.0) * dot(own, own);
            if own.len() <= OUTCOMES && stands_out {
                let total: f64 = variances[block.clone()].iter().sum();
                variances[block.clone()].fill(total / size);
                sets.push((block.clone(), total.sqrt().copysign(furthest)));
                continue;
            }
            let pool = if chances.is_some() {
                Vec::new()
            } else {
                pool(own)
            };
            for i in block.clone() {
                let two = chances.map(|x| {
                    [
                        (-(x[i] / (1.0 - x[i])).sqrt(), 1.0 - x[i]),
                        (((1.0 - x[i]) / x[i]).sqrt(), x[i]),
                    ]
                });
                let outcomes = two.as_ref().map_or(&pool[..], |two| two);
                units.set(
                    i,
                    outcomes
                        .iter()
                        .map(|&(value, chance)| (value * variances[i].sqrt(), chance)),
                );
            }
        }
        Self {
            variances: to_single(&variances),
            units,
            sets,
        }
    }

    pub fn tail(&self, score: &[f32], z: f64, variance: f64, vectors: Vectors) -> Tail {
        let mut sets = Draws::new(self.sets.len());
        for (i, (block, factor)) in self.sets.iter().enumerate() {
            let chance = (block.len() as f64).recip();
            sets.set(
                i,
                score[block.clone()]
                    .iter()
                    .map(|&x| (factor * f64::from(x), chance)),
            );
        }
        let ones = to_single(&vec![1.0; self.sets.len()]);
        tail(
            (&self.units, score),
            (&sets, &ones),
            z,
            variance.sqrt(),
            vectors,
        )
    }
}

/// A few values with their chances, which stand for a block's residuals at a variance of one: the
/// means of equal ranges.
fn pool(residuals: &[f64]) -> Vec<(f64, f64)> {
    let ends = |(low, high): (f64, f64), &x: &f64| (low.min(x), high.max(x));
    let (low, high) = residuals.iter().fold((0.0, 0.0), ends);
    let per_bin = (OUTCOMES as f64 - 0.01) / (high - low).max(1e-30);
    let mut bins = vec![(0.0, 0.0); OUTCOMES];
    for x in residuals {
        let bin = &mut bins[((x - low) * per_bin) as usize];
        *bin = (bin.0 + x, bin.1 + 1.0);
    }
    bins.retain(|bin| bin.1 > 0.0);
    let size = residuals.len() as f64;
    let deviation = (bins
        .iter()
        .map(|(sum, count)| sum * sum / count)
        .sum::<f64>()
        / size)
        .sqrt();
    let outcome = |&(sum, count): &(f64, f64)| (sum / count / deviation.max(1e-30), count / size);
    bins.iter().map(outcome).collect()
}
