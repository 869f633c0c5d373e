//! The weights behind the q-values.
//!
//! A taxon's p-value rests on its own reads. Its q-value also draws on the *other* taxa, which show
//! where discoveries lie in this study. One conditional logit says which taxon, in which direction
//! and by which score, is a discovery. Each taxon's share of the false discovery rate follows that
//! (weighted Benjamini-Hochberg).

use combiseq_compute::Interrupted;
use combiseq_resampling::q_values;
use nalgebra::{SMatrix, SVector};
use rayon::prelude::*;

use super::{Evidence, Null};
use crate::Constants;
use crate::score::{ABUNDANCE, PREVALENCE, Scorer};

/// How often the weights are learned from the last q-values, and Newton's steps each time.
const ROUNDS: usize = 3;
const STEPS: usize = 4;
/// Sums over taxa are taken in batches of this many, so that no sum depends on the threads.
const BATCH: usize = 16;

/// The direction's agreement with the neighbours, the direction, the precision, how unusual that is,
/// and the score.
type Features = SVector<f64, 5>;

/// Each taxon's p-value over its weight. Benjamini and Hochberg's adjustment of these is its q-value.
pub fn weighted_p(
    scorer: &Scorer,
    null: &Null,
    (taxa, evidence): (&[usize], &[Evidence]),
) -> Result<Vec<f64>, Interrupted> {
    let (constants, count) = (scorer.context.constants, taxa.len() as f64);
    let all: f64 = evidence.iter().map(|taxon| taxon.reliability).sum();
    let first = |taxon: &Evidence| (taxon.p_value() * all / (taxon.reliability * count)).min(1.0);
    let mut weighted: Vec<f64> = evidence.iter().map(first).collect();
    let promise = |weighted: &[f64]| -> Vec<f64> {
        q_values(weighted)
            .iter()
            .map(|q| (1.0 - q / constants.promising).max(0.0))
            .collect()
    };

    let found = promise(&weighted);
    let votes: Vec<f64> = evidence
        .iter()
        .zip(&found)
        .map(|(taxon, x)| taxon.sign() * x)
        .collect();
    let hints = standardised(neighbours(scorer, null, taxa, &votes)?, evidence);
    let logs: Vec<f64> = evidence
        .iter()
        .map(|taxon| taxon.precision.max(1e-30).ln())
        .collect();
    let usual = evidence
        .iter()
        .zip(&logs)
        .map(|(taxon, x)| taxon.reliability * x)
        .sum::<f64>()
        / all;
    let precisions = standardised(logs.iter().map(|x| x - usual).collect(), evidence);
    let model = Model {
        evidence,
        hints,
        precisions,
    };
    for _ in 0..ROUNDS {
        weighted = model.weigh(&promise(&weighted), constants);
    }
    Ok(weighted
        .iter()
        .map(|p| (p * constants.neighbours_cost).min(1.0))
        .collect())
}

/// For each taxon, the sum of the others' `votes`, each times the correlation of their scores apart
/// from the trait. Taxa that live together change together.
fn neighbours(
    scorer: &Scorer,
    null: &Null,
    taxa: &[usize],
    votes: &[f64],
) -> Result<Vec<f64>, Interrupted> {
    let (vectors, len, residuals) = (
        scorer.context.vectors,
        scorer.layout.projection.len(),
        null.observed(),
    );
    let direction = |taxon: usize| {
        scorer.context.monitor.check()?;
        let [_, prevalence] = scorer.scores(&scorer.taxon(taxon));
        let mut values = prevalence.values;
        let along = vectors.sum([&values, &residuals]);
        vectors.add(&mut values, -along, &residuals);
        let length = vectors.sum([&values, &values]).sqrt().max(1e-9);
        vectors.scale(&mut values, length.recip());
        Ok(values)
    };
    let voters: Vec<_> = taxa
        .iter()
        .zip(votes)
        .filter(|(_, vote)| **vote != 0.0)
        .collect();
    if voters.is_empty() {
        return Ok(vec![0.0; taxa.len()]);
    }
    let batch = |voters: &[(&usize, &f64)]| {
        let mut sum = vec![0.0; len];
        for &(&taxon, &vote) in voters {
            vectors.add(&mut sum, vote, &direction(taxon)?);
        }
        Ok(sum)
    };
    let mut sum = vec![0.0; len];
    for part in voters
        .par_chunks(BATCH)
        .map(batch)
        .collect::<Result<Vec<_>, _>>()?
    {
        vectors.add(&mut sum, 1.0, &part);
    }
    let hint = |(&taxon, vote): (&usize, &f64)| Ok(vectors.sum([&direction(taxon)?, &sum]) - vote);
    taxa.par_iter().zip(votes).map(hint).collect()
}

/// Over their root mean square among the reliable taxa, with the far ones pulled in.
fn standardised(values: Vec<f64>, evidence: &[Evidence]) -> Vec<f64> {
    let weights = evidence.iter().map(|taxon| taxon.reliability);
    let squares: f64 = weights
        .clone()
        .zip(&values)
        .map(|(weight, x)| weight * x * x)
        .sum();
    let size = (squares / weights.sum::<f64>() + 1e-9).sqrt();
    values.iter().map(|x| (x / size).asinh()).collect()
}

struct Model<'a> {
    evidence: &'a [Evidence],
    hints: Vec<f64>,
    precisions: Vec<f64>,
}

impl Model<'_> {
    /// `score` is 1 for abundance and -1 for prevalence.
    fn features(&self, j: usize, direction: f64, score: f64) -> Features {
        let direction = direction * self.evidence[j].sign().abs();
        let precision = self.precisions[j];
        Features::new(
            direction * self.hints[j],
            direction,
            precision,
            precision.abs(),
            score,
        )
    }

    /// Taxon `j`'s four ways of being a discovery, each with its weight at these `coefficients`.
    fn ways(&self, j: usize, coefficients: &Features) -> [(Features, f64); 4] {
        [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)].map(|(direction, score)| {
            let features = self.features(j, direction, score);
            (
                features,
                self.evidence[j].reliability * features.dot(coefficients).exp(),
            )
        })
    }

    /// Fits the model to how far each taxon is `found`, and gives its p-value over its weight.
    fn weigh(&self, found: &[f64], constants: &Constants) -> Vec<f64> {
        let (taxa, discoveries) = (0..found.len(), found.iter().sum::<f64>());
        let observed = |j: usize| {
            let [abundance, prevalence] =
                [ABUNDANCE, PREVALENCE].map(|k| self.evidence[j].scores[k].p);
            self.features(
                j,
                self.evidence[j].sign(),
                (prevalence - abundance) / (prevalence + abundance),
            )
        };
        let sum: Features = taxa.clone().map(|j| observed(j) * found[j]).sum();
        let (mut coefficients, mut mean) = (Features::zeros(), Features::zeros());
        let mut penalties = Features::repeat(constants.penalty);
        penalties[0] = constants.neighbours_penalty;
        let mut inverse = SMatrix::zeros();
        for _ in 0..STEPS {
            let (mut total, mut squares) = (0.0, SMatrix::<f64, 5, 5>::zeros());
            mean.fill(0.0);
            for (features, weight) in taxa.clone().flat_map(|j| self.ways(j, &coefficients)) {
                total += weight;
                mean += features * weight;
                squares.ger(weight, &features, &features, 1.0);
            }
            mean /= total;
            let information = (squares / total - mean * mean.transpose()) * discoveries
                + SMatrix::from_diagonal(&penalties);
            inverse = information.try_inverse().expect("the penalty is positive");
            let step =
                inverse * (sum - mean * discoveries - coefficients.component_mul(&penalties));
            coefficients += step / step.norm().max(1.0);
        }

        // Each taxon gets the fit without itself, by one step back.
        let without = |j: usize| coefficients - inverse * (observed(j) - mean) * found[j];
        let ways: Vec<_> = taxa
            .clone()
            .map(|j| self.ways(j, &without(j)).map(|way| way.1))
            .collect();
        let total = |j: usize| ways[j].iter().sum::<f64>();
        // Weight that goes to real discoveries can give no false ones.
        let at_risk: f64 = taxa.clone().map(|j| total(j) * (1.0 - found[j])).sum();
        let weighted = |j: usize| {
            let own = &ways[j][if self.evidence[j].sign() < 0.0 { 2 } else { 0 }..];
            let (weight, at_risk) = (2.0 * (own[0] + own[1]), at_risk + found[j] * total(j));
            let p = self.evidence[j].p_with(own[0] / (own[0] + own[1]));
            (p * at_risk / (weight * found.len() as f64)).min(1.0)
        };
        taxa.map(weighted).collect()
    }
}
