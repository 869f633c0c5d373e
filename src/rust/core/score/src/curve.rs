//! The curve that covariates give a bounded score.
//!
//! A covariate that multiplies a taxon's abundance moves its score along an S-shaped curve. A straight
//! line leaves the bends in, where they pass for an effect of a correlated trait, or for an
//! interaction. So the logistic curve through the covariates' linear fit is taken out first. A weak
//! covariate's curve is straight, so this costs no degree of freedom.

use combiseq_compute::math::exp_single;
use fearless_simd::{dispatch, prelude::*};

use crate::space::Projection;
use crate::vectors::{Vectors, load, splat, steps, store};

/// The covariates' sum of squares counts as far as it exceeds their number, and this many, variances.
const BY_CHANCE: f64 = 3.0;
/// A curve whose logits have a smaller standard deviation than this is as good as straight.
const STRAIGHT: f64 = 0.15;
/// The curve is evaluated this often, with a step of Newton's between.
const STEPS: usize = 4;

/// Takes the curve from a score by row, which is a value from 0 to 1 with this `mean`, plus a constant.
pub fn straighten(vectors: Vectors, projection: &Projection, score: &mut [f32], mean: f64) {
    let Some(first) = projection.covariates.first() else {
        return;
    };
    let (score, rows) = (&mut score[..first.len()], projection.rows());
    let n = rows as f64;
    let slopes: Vec<f64> = projection
        .covariates
        .iter()
        .map(|x| vectors.sum([x, score]))
        .collect();
    let explained: f64 = slopes.iter().map(|x| x * x).sum();
    let bernoulli = mean * (1.0 - mean);
    if bernoulli < 1e-4 || (explained / n).sqrt() < STRAIGHT * bernoulli {
        return;
    }
    let mut left = score.to_vec();
    projection.apply(vectors, &mut left);
    let variance = vectors.sum([&left, &left])
        / projection.freedom().saturating_sub(slopes.len()).max(1) as f64;
    let beyond_chance = 1.0 - (slopes.len() as f64 + BY_CHANCE) * variance / explained;
    if beyond_chance <= 0.0 {
        return;
    }

    let mut index = vec![0.0; score.len()];
    for (covariate, slope) in projection.covariates.iter().zip(slopes) {
        vectors.add(&mut index, slope / bernoulli, covariate);
    }
    // Each block has its own place on the curve. The padding lies far down it.
    let origin = mean - vectors.sum([&score[..rows]]) / n;
    let mut logits = vec![-50.0; score.len()];
    for block in &projection.blocks {
        let size = block.len() as f64;
        let sum = vectors.sum([&score[block.clone()]]) + origin * size;
        let own = ((sum + mean / 2.0) / (size + 0.5)).clamp(1e-4, 1.0 - 1e-4);
        logits[block.clone()].fill((own / (1.0 - own)).ln() as f32);
    }
    let wanted = [mean * n, vectors.sum([&index, score])];
    let (mut fitted, mut line) = (left, [0.0, 1.0]);
    for _ in 0..STEPS {
        let [sum, along, a, b, c] =
            dispatch!(vectors.0, simd => logistic(simd, &logits, &index, line, &mut fitted));
        let (gaps, determinant) = (
            [wanted[0] - sum, wanted[1] - along],
            (a * c - b * b).max(1e-30),
        );
        line[0] += ((c * gaps[0] - b * gaps[1]) / determinant).clamp(-1.0, 1.0);
        line[1] += ((a * gaps[1] - b * gaps[0]) / determinant).clamp(-0.5, 1.0);
    }
    vectors.add(score, -beyond_chance, &fitted);
}

/// Fills `fitted` at `logits + line[0] + line[1] index`. Gives its sum and its product with the index,
/// and their derivatives in the line.
#[inline(always)]
fn logistic<S: Simd>(
    simd: S,
    logits: &[f32],
    index: &[f32],
    line: [f64; 2],
    fitted: &mut [f32],
) -> [f64; 5] {
    let mut sums = [splat(simd, 0.0); 5];
    for at in steps(simd, logits.len()) {
        let x = load(simd, index, at);
        let logit = x.mul_add(line[1] as f32, load(simd, logits, at)) + line[0] as f32;
        let share = splat(simd, 1.0) / (exp_single(simd, -logit) + 1.0);
        let weight = share - share * share;
        store(simd, share, fitted, at);
        for (sum, term) in
            sums.iter_mut()
                .zip([share, share * x, weight, weight * x, weight * x * x])
        {
            *sum += term;
        }
    }
    let mut totals = [0.0; 5];
    for (total, sum) in totals.iter_mut().zip(&sums) {
        *total = f64::from(sum.reduce_sum());
    }
    totals
}
