//! Small experiments. Five mice against five have 126 relabellings, so no taxon can pass a false
//! discovery rate on its own. Each is therefore set against the relabellings of all taxa.

use std::collections::HashSet;

use combiseq_compute::Interrupted;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::{Evidence, Null};
use crate::score::{SCORES, Score, Scorer};

/// Relabellings are found by so many draws, which are the same for every seed.
const DRAWS: usize = 2048;
/// Statistics that are this close are equal.
const TIE: f64 = 1e-4;

/// Raises each score's p-value to its share of all `taxa`'s relabellings under `null`.
pub fn pool_relabellings(
    scorer: &Scorer,
    null: &Null,
    (taxa, evidence): (&[usize], &mut [Evidence]),
) -> Result<(), Interrupted> {
    let (context, len) = (scorer.context, scorer.layout.projection.len());
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let (mut relabellings, mut seen) = (vec![null.observed()], HashSet::new());
    relabellings.extend((0..DRAWS).map(|_| null.draw(&mut rng)));
    relabellings.retain(|x| {
        seen.insert(
            x.iter()
                .map(|x| (x * 1e4).round() as i32)
                .collect::<Vec<_>>(),
        )
    });

    let scores = |&taxon: &usize| scorer.scores(&scorer.taxon(taxon));
    let scores: Vec<[Score; SCORES]> = taxa.par_iter().map(scores).collect();
    let weights: Vec<f64> = evidence.iter().map(|taxon| taxon.reliability).collect();
    for k in 0..SCORES {
        let z_square = |score: &Score, variance: f64, residuals: &[f32]| {
            let square = |column: &[f32]| context.vectors.sum([column, &score.values]).powi(2);
            residuals.chunks(len).map(square).sum::<f64>() / variance
        };
        let variance = |score: &Score| null.covariance(&score.values, &score.values) + 1e-300;
        let observed = |own: &[Score; SCORES]| {
            null.statistic(&own[k]).norm_squared() / (variance(&own[k]) + own[k].hidden)
                * (1.0 - TIE)
        };
        let observed: Vec<f64> = scores.iter().map(observed).collect();
        let mut steps = observed.clone();
        steps.sort_unstable_by(f64::total_cmp);

        // Entry `i` has the weight of the relabellings that reach `i` of the steps, or later, more.
        let mut reach = vec![0.0; steps.len() + 1];
        for (own, weight) in scores.iter().zip(&weights) {
            context.monitor.check()?;
            let variance = variance(&own[k]);
            for value in relabellings.iter().map(|x| z_square(&own[k], variance, x)) {
                reach[steps.partition_point(|&step| step <= value)] += weight;
            }
        }
        (0..steps.len())
            .rev()
            .for_each(|i| reach[i] += reach[i + 1]);
        for (taxon, value) in evidence.iter_mut().zip(observed) {
            let p = reach[steps.partition_point(|&step| step <= value)] / reach[0];
            taxon.scores[k].p = taxon.scores[k].p.max(p);
        }
    }
    Ok(())
}
