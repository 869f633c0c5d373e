//! The test that no taxon goes with the term.

use combiseq_compute::Interrupted;
use ndarray::{Array2, ArrayView2};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::{Evidence, Null};
use crate::score::{SCORES, Scorer};

/// The first round has this many replicates, and no later one more than `LONGEST_ROUND`.
const FIRST_ROUND: usize = 128;
const LONGEST_ROUND: usize = 1024;
/// A round's replicates hold at most about this many values.
const MOST_VALUES: usize = 1 << 25;
/// Taxa are scored, and multiplied by the replicates, this many at a time.
const BLOCK: usize = 32;
/// Sums that are this close are equal.
const TIE: f64 = 1e-4;

/// The replicates stop at so many `hits` as extreme as the data, or else `at_most` so many.
#[derive(Debug, Clone, Copy)]
pub struct Stopping {
    pub hits: usize,
    pub at_most: usize,
    pub seed: i32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Global {
    pub p: f64,
    pub replicates: usize,
}

/// Sets a sum over the `taxa` against its replicates. The strongest taxon may show more than that
/// sum, or than the replicates can reach, so it gets a share of the level by Bonferroni's rule.
pub fn global_test(
    scorer: &Scorer,
    nulls: &[Null],
    (taxa, evidence): (&[usize], &[Evidence]),
    rule: Stopping,
) -> Result<Global, Interrupted> {
    let to_strongest = scorer.context.constants.to_strongest;
    let least = evidence.iter().map(Evidence::p_value).fold(1.0, f64::min);
    let strongest = least * taxa.len() as f64 / to_strongest;
    let of_sum =
        |hits: usize, done: usize| (hits + 1) as f64 / (done + 1) as f64 / (1.0 - to_strongest);
    let mut global = Global::default();
    if strongest <= of_sum(0, rule.at_most) {
        return Ok(Global {
            p: strongest,
            ..global
        });
    }

    scorer.context.monitor.expect(rule.at_most as u64);
    let longest = (MOST_VALUES / nulls[0].observed().len()).clamp(1, LONGEST_ROUND);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(rule.seed as u64);
    let mut hits = vec![0; nulls.len()];
    let most = |hits: &[usize]| hits.iter().copied().max().unwrap_or(0);
    while global.replicates < rule.at_most && most(&hits) < rule.hits {
        let count = (3 * global.replicates).max(FIRST_ROUND).min(longest);
        let count = count.min(rule.at_most - global.replicates);
        for (null, hits) in nulls.iter().zip(&mut hits) {
            let mut drawn = null.observed();
            (0..count).for_each(|_| drawn.extend(null.draw(&mut rng)));
            let sums = sums(scorer, null, (taxa, evidence), &drawn)?;
            *hits += sums[1..]
                .iter()
                .filter(|&&sum| sum >= sums[0] * (1.0 - TIE))
                .count();
        }
        global.replicates += count;
        scorer.context.monitor.advance(count as u64);
    }
    global.p = of_sum(most(&hits), global.replicates)
        .min(strongest)
        .min(1.0);
    Ok(global)
}

/// The global statistic of each set of residuals that was `drawn`. The first is the observed one.
fn sums(
    scorer: &Scorer,
    null: &Null,
    (taxa, evidence): (&[usize], &[Evidence]),
    drawn: &[f32],
) -> Result<Vec<f64>, Interrupted> {
    let (len, columns) = (scorer.layout.projection.len(), null.columns());
    let drawn = ArrayView2::from_shape((drawn.len() / len, len), drawn).expect("whole columns");
    let block = |(taxa, evidence): (&[usize], &[Evidence])| {
        scorer.context.monitor.check()?;
        let (mut scores, mut shown) = (Vec::with_capacity(taxa.len() * SCORES * len), Vec::new());
        for mut score in taxa
            .iter()
            .flat_map(|&taxon| scorer.scores(&scorer.taxon(taxon)))
        {
            let variance = null.covariance(&score.values, &score.values) + 1e-30;
            shown.push((variance / (variance + score.hidden)) as f32);
            scorer.context.vectors.scale(
                &mut score.values,
                (variance * columns as f64).sqrt().recip(),
            );
            scores.extend(score.values);
        }
        let scores = Array2::from_shape_vec((shown.len(), len), scores).expect("whole scores");
        let products = drawn.dot(&scores.t());
        let products = products.as_standard_layout();
        let products = products.as_slice().expect("it was just laid out");
        let sum = |(replicate, own): (usize, &[f32])| {
            let square = |i: usize| {
                let squares: f32 = own[i..].iter().step_by(shown.len()).map(|x| x * x).sum();
                if replicate == 0 {
                    squares * shown[i]
                } else {
                    squares
                }
            };
            let each = evidence.iter().enumerate().map(|(j, taxon)| {
                // About `exp(z^2 / 4)`, which finds one strong effect as well as many weak ones.
                let larger = square(SCORES * j).max(square(SCORES * j + 1));
                taxon.reliability as f32 * (1.0 + larger / 16.0).powi(4)
            });
            f64::from(each.sum::<f32>())
        };
        Ok(products
            .chunks(columns * shown.len())
            .enumerate()
            .map(sum)
            .collect())
    };
    let blocks = taxa
        .par_chunks(BLOCK)
        .zip(evidence.par_chunks(BLOCK))
        .map(block);
    let blocks: Vec<Vec<f64>> = blocks.collect::<Result<_, _>>()?;
    Ok((0..blocks[0].len())
        .map(|i| blocks.iter().map(|sums| sums[i]).sum())
        .collect())
}
