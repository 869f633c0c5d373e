//! Two effects, each with the interval of its own test.
//!
//! A taxon whose log fold change is `b` looks unchanged once its reads are thinned in proportion to
//! `exp(-b dose)`. The estimate is the `b` that brings its abundance score's statistic to zero, and
//! the interval holds those that the test accepts. The difference in presence is a slope.

use combiseq_compute::Search;

use super::{Agreement, agreement::agreement};
use crate::normal;
use crate::score::{ABUNDANCE, Mixture, Score, Scorer, Taxon};
use crate::test::{Evidence, Null, Outcome};

/// For one unit of the dose. Any of a fold change's numbers may be infinite.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Effect {
    pub estimate: f64,
    pub error: f64,
    pub low: f64,
    pub high: f64,
    pub p: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Effects {
    pub log_fold: Effect,
    pub presence: Effect,
}

/// All that is estimated of one taxon.
#[derive(Debug, Clone, Copy)]
pub struct Estimates {
    pub effects: Effects,
    /// If there are several tables.
    pub agreement: Option<Agreement>,
}

impl Estimates {
    /// Over the baselines between those of the two. The tables are compared where the effect is least.
    pub fn span(self, other: Self) -> Self {
        let (a, b) = (self.effects, other.effects);
        Self {
            agreement: if a.log_fold.p < b.log_fold.p {
                other.agreement
            } else {
                self.agreement
            },
            effects: Effects {
                log_fold: a.log_fold.span(b.log_fold),
                presence: a.presence.span(b.presence),
            },
        }
    }
}

impl Effects {
    pub fn map(self, change: impl Fn(Effect) -> Effect) -> Self {
        Self {
            log_fold: change(self.log_fold),
            presence: change(self.presence),
        }
    }
}

impl Effect {
    fn span(self, other: Self) -> Self {
        let middle = self.estimate.midpoint(other.estimate);
        Self {
            estimate: if middle.is_nan() {
                self.estimate
            } else {
                middle
            },
            error: self.error.midpoint(other.error),
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            p: if self.estimate * other.estimate > 0.0 {
                self.p.max(other.p)
            } else {
                1.0
            },
        }
    }

    /// For a unit that is this many times as large.
    pub fn times(self, unit: f64) -> Self {
        Self {
            estimate: self.estimate * unit,
            error: self.error * unit,
            low: self.low * unit,
            high: self.high * unit,
            p: self.p,
        }
    }
}

pub struct Estimator<'a> {
    scorer: &'a Scorer<'a>,
    nulls: &'a [Null<'a>],
    /// The size of a z-value that an interval's test accepts.
    critical: f64,
    search: Search,
    /// The statistic of a score that rises by one for a unit of the dose.
    information: f64,
}

impl<'a> Estimator<'a> {
    pub fn new(scorer: &'a Scorer<'a>, nulls: &'a [Null<'a>], confidence: f64) -> Self {
        let terms = || scorer.tables.iter().map(|table| table.term);
        let mean = |side: f32| {
            let doses = terms().flat_map(|term| &term.doses[0]);
            let values = doses.map(|x| f64::from(side * x)).filter(|&x| x > 0.0);
            values.clone().sum::<f64>() / values.count() as f64
        };
        // From the trait's low values to its high ones.
        let span = mean(1.0) + mean(-1.0);
        let information: f64 = terms().map(|term| term.information[0]).sum();
        Self {
            critical: normal::size(1.0 - confidence),
            search: Search {
                tolerance: 0.3,
                straight: 0.1 / span,
                limit: scorer.context.constants.furthest / span,
            },
            information: information / terms().map(|term| term.mass).sum::<f64>(),
            scorer,
            nulls,
        }
    }

    pub fn estimate(&self, taxon: usize, evidence: &Evidence) -> Estimates {
        let taxon = self.scorer.taxon(taxon);
        let weights = self.scorer.abundance_weights(&taxon);
        let effects = Effects {
            log_fold: self.log_fold(&taxon, &weights, evidence),
            presence: self.presence(&taxon, &weights),
        };
        let compare = || {
            agreement(
                self.scorer,
                self.nulls,
                &taxon,
                evidence,
                effects.log_fold.estimate,
            )
        };
        Estimates {
            agreement: (self.scorer.tables.len() > 1).then(compare),
            effects,
        }
    }

    fn log_fold(&self, taxon: &Taxon, weights: &[f64], evidence: &Evidence) -> Effect {
        let (observed, shares) = (
            evidence.scores[ABUNDANCE],
            self.scorer.table_shares(weights),
        );
        let test = |effect: f64| {
            let own = self
                .scorer
                .trial(taxon, effect, |t, x| (shares[t] > 0.0).then(|| x.clone()));
            let score = self.scorer.add_up(own, weights);
            (Outcome::untested(&score, self.nulls), score.slope)
        };
        let steepness =
            |outcome: Outcome, slope: f64| slope * self.information / outcome.variance.sqrt();
        // Each search starts from the point nearest its target that is known so far.
        let mut known = vec![(0.0, observed.z(), evidence.precision * self.information)];
        let mut solve = |target: f64| {
            let distance = |point: &(f64, f64, f64)| (point.1 - target).abs();
            let nearest = known
                .iter()
                .min_by(|a, b| distance(a).total_cmp(&distance(b)));
            let &(effect, z, slope) = nearest.expect("no effect is known");
            let root = self.search.root((effect, target - z), slope, |effect| {
                let (outcome, slope) = test(effect);
                known.push((effect, outcome.z(), steepness(outcome, slope)));
                target - outcome.z()
            });
            (root, slope)
        };
        let (estimate, _) = solve(0.0);
        let [(low, _), (high, _)] = self.targets(observed).map(&mut solve);
        let (_, slope) = solve(0.0);
        Effect {
            error: if estimate.is_finite() {
                slope.max(self.search.limit.recip()).recip()
            } else {
                f64::NAN
            },
            low: low.min(estimate),
            high: high.max(estimate),
            p: observed.p,
            estimate,
        }
    }

    fn presence(&self, taxon: &Taxon, weights: &[f64]) -> Effect {
        let own = self
            .scorer
            .trial(taxon, 0.0, |_, x| Some(Mixture::of_presence(x)));
        let shares = self.scorer.table_shares(weights);
        let tables = self.scorer.tables.iter().zip(shares).zip(&own);
        let tables = tables.filter(|(_, own)| own.is_some());
        let information: f64 = tables
            .map(|((table, share), _)| share * table.term.information[0])
            .sum();
        let score: Score = self.scorer.add_up(own, weights);
        let observed = Outcome::new(&score, self.nulls, |_| true);
        let (estimate, error) = (
            observed.statistic / information,
            observed.variance.sqrt() / information,
        );
        let [low, high] = self.targets(observed).map(|z| estimate - z * error);
        Effect {
            p: observed.p,
            estimate,
            error,
            low,
            high,
        }
    }

    /// The z-values at an interval's low and high ends. They are the normal ones, unless the p-value,
    /// which knows the tail better, judges no effect otherwise.
    fn targets(&self, observed: Outcome) -> [f64; 2] {
        let (z, size) = (observed.z(), normal::size(observed.p));
        let mut targets = [self.critical, -self.critical];
        if (z.abs() > self.critical) != (size > self.critical) {
            targets[usize::from(z < 0.0)] = self.critical * z / size.max(0.5);
        }
        targets
    }
}
