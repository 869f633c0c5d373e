//! What one taxon's scores say.

use super::Null;
use crate::normal::{self, either};
use crate::score::{ABUNDANCE, PREVALENCE, SCORES, Score};

/// A score with less variance than this, relative to its slope, is constant but for rounding.
const CONSTANT: f64 = 1e-11;

/// The test of one score.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Outcome {
    /// Its [`Null::statistic`], or for several columns the length of that.
    pub statistic: f64,
    /// The largest of the null distributions' variances, with what the score hides.
    pub variance: f64,
    /// Two-sided, and the largest of the distributions' that it was tested against.
    pub p: f64,
}

impl Outcome {
    pub fn untested(score: &Score, nulls: &[Null]) -> Self {
        let variance = |null: &Null| null.covariance(&score.values, &score.values);
        let statistic = nulls[0].statistic(score);
        Self {
            statistic: if statistic.len() == 1 {
                statistic[0]
            } else {
                statistic.norm()
            },
            variance: nulls.iter().map(variance).fold(0.0, f64::max) + score.hidden + 1e-30,
            p: 0.0,
        }
    }

    pub fn tested(score: &Score, nulls: &[Null]) -> Self {
        let mut outcome = Self::untested(score, nulls);
        outcome.test(score, nulls);
        outcome
    }

    pub fn test<'a>(&mut self, score: &Score, nulls: impl IntoIterator<Item = &'a Null<'a>>) {
        for null in nulls {
            self.p = self.p.max(null.p_value(score, &null.statistic(score)));
        }
    }

    pub fn z(&self) -> f64 {
        self.statistic / self.variance.sqrt()
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Evidence {
    pub scores: [Outcome; SCORES],
    /// Between the scores.
    pub correlation: f64,
    /// The z-value that a log fold change of one would give, for a trait of unit length.
    pub precision: f64,
    /// From 0 to 1, by how many units carry the taxon.
    pub reliability: f64,
    columns: usize,
}

impl Evidence {
    /// `None` if the scores do not vary where the trait does.
    pub fn untested(scores: &[Score; SCORES], reliability: f64, nulls: &[Null]) -> Option<Self> {
        let covariance =
            |a: usize, b: usize| nulls[0].covariance(&scores[a].values, &scores[b].values);
        let variances = [ABUNDANCE, PREVALENCE].map(|k| covariance(k, k));
        let varies = |k: usize| variances[k] > CONSTANT * scores[k].slope.max(1.0).powi(2);
        if !varies(ABUNDANCE) || !varies(PREVALENCE) {
            return None;
        }
        let correlation = covariance(ABUNDANCE, PREVALENCE) / (variances[0] * variances[1]).sqrt();
        let (outcomes, columns) = (
            scores.each_ref().map(|x| Outcome::untested(x, nulls)),
            nulls[0].columns(),
        );
        Some(Self {
            // Lengths of several columns agree less in their tails than one column does.
            correlation: correlation.clamp(0.0, 1.0).powf(2.0 - 1.0 / columns as f64),
            precision: scores[ABUNDANCE].slope / outcomes[ABUNDANCE].variance.sqrt(),
            scores: outcomes,
            columns,
            reliability,
        })
    }

    /// The score with the smaller p-value.
    pub fn best(&self) -> usize {
        match self.scores[PREVALENCE].p < self.scores[ABUNDANCE].p {
            true => PREVALENCE,
            false => ABUNDANCE,
        }
    }

    /// That of the best score's statistic: 0 for a trait of several columns.
    pub fn sign(&self) -> f64 {
        f64::from(self.columns == 1) * self.scores[self.best()].statistic.signum()
    }

    /// The chance that either score does as well as the better one.
    pub fn p_value(&self) -> f64 {
        self.p_with(0.5)
    }

    /// The score with the larger z-value, for scores that were not tested.
    pub fn larger(&self) -> usize {
        usize::from(self.scores[PREVALENCE].z().abs() > self.scores[ABUNDANCE].z().abs())
    }

    /// [`Self::p_value`] by the normal distribution.
    pub fn normal_p(&self) -> f64 {
        let size = self.scores[self.larger()].z().abs();
        either([normal::p_value(size, self.columns); 2], self.correlation)
    }

    /// The same, if the abundance score gets this `share` of the level.
    pub fn p_with(&self, share: f64) -> f64 {
        let level =
            (self.scores[ABUNDANCE].p / share).min(self.scores[PREVALENCE].p / (1.0 - share));
        either([level * share, level * (1.0 - share)], self.correlation)
    }
}
