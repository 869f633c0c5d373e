//! One feature against every taxon.

use combiseq_resampling::basis::{dot, norm};
use nalgebra::DVector;
use ndarray::ArrayView1;

use super::covariates::normal_scores;
use super::draws::Draws;
use super::part::{Comparison, Part, PartScores};
use super::taxa::Slope;
use crate::discoveries::best;
use crate::reads::Reads;
use crate::scores::{ABUNDANCE, BY_CHANCE, PREVALENCE, SCORES};
use crate::shift::{Shift, Vote};
use crate::tail::{Atoms, TINY, either, normal_tail, saddlepoint, saddlepoint_of};
use crate::vectors::{Vectors, to_single};

/// A comparison needs this many degrees of freedom.
const LEAST_FREEDOM: usize = 4;
/// A feature or a score with less than this share of its variance left is constant but for rounding.
const CONSTANT: f64 = 1e-8;
/// No row's variance is taken to be less than this share of its block's.
const LEAST_VARIANCE: f64 = 0.05;
/// Up to this many standard errors, a p-value is the normal one.
const MODERATE: f64 = 2.0;
/// The saddlepoint sees the feature and the score as this many values each.
const BINS: usize = 16;
/// A shift that moves the typical z-value by more than this is not taken out by the slopes alone.
const LARGE_SHIFT: f64 = 2.0;
/// A feature goes with something if their correlation is this many standard errors from zero.
const CLEAR: f64 = 4.0;

#[derive(Debug, Clone, Copy)]
pub struct Link {
    /// Of the feature with the score that has the smaller p-value, given the covariates and the shift.
    pub correlation: f64,
    /// Two-sided, and for the better of two scores. NaN if the pair was not tested.
    pub p: f64,
    pub by_prevalence: bool,
}

impl Link {
    pub(super) const UNTESTED: Self = Self {
        correlation: f64::NAN,
        p: f64::NAN,
        by_prevalence: false,
    };
}

/// One score of a taxon, rid of the shift.
#[derive(Clone, Copy)]
struct Contrast<'a> {
    score: &'a [f32],
    statistic: f64,
    /// The statistic's variance beyond what the score shows.
    doubt: f64,
}

/// A feature along a part's rows.
pub struct Feature<'a> {
    part: &'a Part,
    /// What the covariates leave of its normal scores, at a length of one.
    residual: Vec<f32>,
    /// Each row's variance of that, as the covariates predict it, and the root of that.
    variances: Vec<f32>,
    deviations: Vec<f32>,
    /// The residuals over their deviations.
    draws: Draws,
    /// How many normal values' sum of squares would vary as little as that of the draws.
    freedom: f64,
    vectors: Vectors,
}

impl<'a> Feature<'a> {
    /// `None` if the feature does not vary in the part, beside the covariates.
    pub fn new(part: &'a Part, values: ArrayView1<f64>, vectors: Vectors) -> Option<Self> {
        let projection = &part.projection;
        if part.freedom() < LEAST_FREEDOM {
            return None;
        }
        let values: Vec<f64> = part.samples.iter().map(|&i| values[i]).collect();
        let scores = normal_scores(&values);
        let mut residual = projection.residual(&part.means(scores.iter().copied()));
        let length = norm(&residual);
        if length * length <= CONSTANT * dot(&scores, &scores) {
            return None;
        }
        residual.iter_mut().for_each(|x| *x /= length);

        // A confounder may widen both sides at once, which would make their products vary more.
        let squares: Vec<f64> = residual.iter().map(|x| x * x).collect();
        let unexplained = projection.residual(&squares);
        let mut variances = projection.block_means(&squares);
        let lost = projection.freedom() as f64 / part.freedom() as f64;
        for block in &projection.blocks {
            let factor = lost * block.len() as f64 / (block.len() - 1).max(1) as f64;
            for i in block.clone() {
                let fitted = squares[i] - unexplained[i];
                variances[i] = factor * fitted.max(LEAST_VARIANCE * variances[i]);
            }
        }
        let deviations: Vec<f64> = variances.iter().map(|x| x.sqrt()).collect();
        let dealt = residual.iter().zip(&deviations).filter(|x| *x.1 > 1e-7);
        let draws = standardised(dealt.map(|(x, deviation)| x / deviation).collect());
        let fourth = draws.iter().map(|x| x.powi(4)).sum::<f64>() / draws.len() as f64;
        Some(Self {
            residual: to_single(&residual),
            variances: to_single(&variances),
            deviations: to_single(&deviations),
            draws: Draws::new(Atoms::new(draws.iter().map(|&x| x as f32), BINS)),
            freedom: part.freedom() as f64 * 2.0 / (fourth - 1.0).clamp(1e-3, 2.0),
            part,
            vectors,
        })
    }

    /// The residual along all of the study's samples, as a trait for the score test.
    pub fn by_sample(&self) -> Vec<f64> {
        self.part.spread_out(&self.residual)
    }

    /// Whether the feature clearly goes with these values along the study's samples.
    pub fn goes_with(&self, values: &[f64]) -> bool {
        let means = self
            .part
            .means(self.part.samples.iter().map(|&i| values[i]));
        let left = self.part.projection.residual(&means);
        let along = self.vectors.sum([&self.residual, &to_single(&left)]);
        along.abs() * (self.part.freedom() as f64).sqrt() > CLEAR * norm(&left) + 1e-6
    }

    /// The links with scores that still have the shift in them. `whole` are the same scores with no
    /// sample missing. `None` if the shift is too large for that.
    pub fn links(
        &self,
        scores: &PartScores,
        whole: &PartScores,
        slopes: &[Slope],
        reliability: &[f64],
    ) -> Option<Vec<Link>> {
        let (vectors, len) = (self.vectors, self.residual.len());
        let vote = |i: usize| {
            let score = scores.get(i);
            let variance = vectors.sum([&self.variances, score, score]);
            let varies = f64::from(scores.variances[i] > CONSTANT);
            // A taxon that is scarce where the feature varies has less of a slope there.
            let seen = varies * (variance / whole.variances[i].max(CONSTANT)).min(1.0);
            Vote {
                statistic: DVector::repeat(1, vectors.sum([&self.residual, score])),
                variance: variance + 1e-14,
                skewness: scores.skewness[i],
                slope: slopes[i].plain * seen,
                steeper: slopes[i].steeper * seen,
                weight: reliability[i / SCORES] * varies,
            }
        };
        let votes: Vec<Vote> = (0..slopes.len()).map(vote).collect();
        let skew = DVector::repeat(1, vectors.sum([&self.residual[..]; 3]));
        let mut shifts = Vec::new();
        for score in 0..SCORES {
            let votes: Vec<_> = votes.iter().skip(score).step_by(SCORES).collect();
            let shift = Shift::new(&votes, &skew, &DVector::zeros(1), 0.0);
            if score == ABUNDANCE && is_large(&shift, &votes) {
                return None;
            }
            let of = |taxon: usize| scores.get(taxon * SCORES + score);
            shifts.push((Reads::weighted_sum(vectors, len, &shift.parts, of), shift));
        }
        // There is one typical taxon, so the prevalence scores' shift may differ only by chance.
        let mut apart = shifts[PREVALENCE].0.clone();
        vectors.add(&mut apart, -1.0, &shifts[ABUNDANCE].0);
        let trend = vectors.sum([&self.residual, &apart]);
        vectors.add(&mut apart, -trend, &self.residual);
        let limit = BY_CHANCE * vectors.sum([&self.variances, &apart, &apart]).sqrt();
        let typical = shifts[ABUNDANCE].1.common[0];
        let own = &mut shifts[PREVALENCE].1.common[0];
        *own = own.max(typical - limit).min(typical + limit);

        let mut room = [vec![0.0; len], vec![0.0; len]];
        let link = |taxon: usize| {
            let mut room = room.iter_mut().zip(&shifts);
            let contrasts = [ABUNDANCE, PREVALENCE].map(|k| {
                let (score, (common, shift)) = room.next().expect("room for each score");
                let vote = &votes[taxon * SCORES + k];
                score.copy_from_slice(scores.get(taxon * SCORES + k));
                vectors.add(score, -vote.slope, common);
                let (offset, doubt) = shift.expected(vote);
                Contrast {
                    statistic: vote.statistic[0] - vote.slope * shift.common[0] - offset[0],
                    score,
                    doubt,
                }
            });
            self.link(scores, taxon, contrasts)
        };
        Some((0..reliability.len()).map(link).collect())
    }

    /// The links with scores that are rid of the shift, and have these `statistics`.
    pub fn links_of(&self, scores: &PartScores, statistics: &[f64]) -> Vec<Link> {
        let contrast = |i: usize| Contrast {
            score: scores.get(i),
            statistic: statistics[i],
            doubt: 0.0,
        };
        let own = |taxon: usize| std::array::from_fn(|k| contrast(taxon * SCORES + k));
        let taxa = 0..statistics.len() / SCORES;
        taxa.map(|j| self.link(scores, j, own(j))).collect()
    }

    fn link(&self, scores: &PartScores, taxon: usize, contrasts: [Contrast; SCORES]) -> Link {
        let covariance = |a: usize, b: usize| {
            let [a, b] = [a, b].map(|k| contrasts[k].score);
            self.vectors.sum([&self.variances, a, b])
        };
        let variances = [ABUNDANCE, PREVALENCE].map(|k| covariance(k, k));
        let mut all = scores.variances[taxon * SCORES..][..SCORES]
            .iter()
            .chain(&variances);
        if all.any(|&variance| variance <= CONSTANT) {
            return Link::UNTESTED;
        }
        let correlations = contrasts.map(|x| {
            let length = self.vectors.sum([x.score, x.score]).sqrt();
            (x.statistic / length).clamp(-1.0, 1.0)
        });
        let p = std::array::from_fn(|k| self.p_value(contrasts[k], variances[k], correlations[k]));
        let agreement = covariance(0, 1) / (variances[0] * variances[1]).sqrt();
        let best = best(p);
        Link {
            correlation: correlations[best],
            p: either([p[best]; 2], agreement.max(0.0)),
            by_prevalence: best == PREVALENCE,
        }
    }

    /// Two-sided. `variance` is the statistic's if the rows are independent.
    fn p_value(&self, contrast: Contrast, variance: f64, correlation: f64) -> f64 {
        let Contrast {
            score,
            statistic,
            doubt,
        } = contrast;
        let mut z = statistic.abs() / (variance + doubt).sqrt();
        if z > MODERATE {
            let scale = (statistic.signum() / variance.sqrt()) as f32;
            let terms = score.iter().zip(&self.deviations).take(self.part.rows());
            let terms = Atoms::new(terms.map(|(x, deviation)| x * deviation * scale), BINS);
            let independent = saddlepoint_of(&terms, |t| self.draws.cumulants(t), z);
            z = independent * self.without_replacement(z.min(independent), correlation);
        }
        if self.part.comparison == Comparison::Within {
            z = z.min(self.flipped(contrast));
        }
        (2.0 * normal_tail(z)).clamp(TINY, 1.0)
    }

    /// The p-value of one score, if every row had the mean of the variances.
    #[cfg(test)]
    pub fn shuffled_p(&self, score: &[f32], statistic: f64) -> f64 {
        let variance = self.vectors.sum([&self.variances, score, score]);
        let correlation = statistic / self.vectors.sum([score, score]).sqrt();
        // Shuffles ignore which rows vary more, so the statistic is put on their scale.
        let even = self.vectors.sum([score, score]) / self.part.freedom() as f64;
        let statistic = statistic * (variance / even).sqrt();
        self.p_value(
            Contrast {
                score,
                statistic,
                doubt: 0.0,
            },
            variance,
            correlation,
        )
    }

    /// The normal value of the test that flips the signs of the clusters' sums. That one allows for
    /// samples that are alike in time, and shuffling allows for skew, so a link must pass both.
    fn flipped(&self, contrast: Contrast) -> f64 {
        let projection = &self.part.projection;
        let sums = projection.blocks.iter().map(|block| {
            let pairs = self.residual[block.clone()]
                .iter()
                .zip(&contrast.score[block.clone()]);
            pairs.map(|(r, x)| r * x).sum::<f32>()
        });
        let squares: f64 = sums.clone().map(|x| f64::from(x).powi(2)).sum();
        let variance = squares * projection.freedom() as f64 / self.part.freedom() as f64;
        let z = contrast.statistic.abs() / (variance + contrast.doubt + 1e-30).sqrt();
        if z <= MODERATE {
            return z;
        }
        let scale = (squares + 1e-30).sqrt().recip() as f32;
        let sizes = Atoms::new(sums.map(|x| x.abs() * scale), BINS);
        saddlepoint(&sizes, &Atoms::new([-1.0, 1.0].into_iter(), 2), z)
    }

    /// Shuffling keeps the feature's length, which independent draws do not. This is the factor that
    /// turns their normal value into the shuffles', as Fisher's does for a correlation.
    fn without_replacement(&self, z: f64, correlation: f64) -> f64 {
        let share = (z * z / self.freedom).min(correlation * correlation);
        let share = share.clamp(1e-9, 0.99);
        (-(-share).ln_1p() / share * (1.0 - 1.5 / self.freedom)).sqrt()
    }
}

fn standardised(mut values: Vec<f64>) -> Vec<f64> {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    values.iter_mut().for_each(|x| *x -= mean);
    let deviation = norm(&values) / count.sqrt();
    values.iter().map(|x| x / deviation).collect()
}

/// Whether the shift moves most taxa's z-values far, each counting by its weight.
fn is_large(shift: &Shift, votes: &[&Vote]) -> bool {
    let is_moved =
        |vote: &Vote| (shift.common[0] * vote.slope).abs() > LARGE_SHIFT * vote.variance.sqrt();
    let sides = votes.iter().map(|vote| match is_moved(vote) {
        true => vote.weight,
        false => -vote.weight,
    });
    sides.sum::<f64>() > 0.0
}
