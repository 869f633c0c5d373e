//! Two effects, each with the interval of its own test.
//!
//! A taxon whose log fold change is `b` looks unchanged once its reads are thinned in proportion to
//! `exp(-b dose)`. The estimate is the `b` that brings its abundance score's statistic to zero, and
//! the interval holds those that the test accepts. The difference in presence is a slope.

use combiseq_compute::Search;

use super::{Agreement, agreement::agreement};
use crate::constants::FURTHEST;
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

impl Effects {
    /// For a unit that is this many times as large.
    pub fn times(self, unit: f64) -> Self {
        let times = |effect: Effect| Effect {
            estimate: effect.estimate * unit,
            error: effect.error * unit,
            low: effect.low * unit,
            high: effect.high * unit,
            p: effect.p,
        };
        Self {
            log_fold: times(self.log_fold),
            presence: times(self.presence),
        }
    }
}

/// A score's test, once some effect is thinned away.
#[derive(Debug, Clone, Copy)]
struct Trial {
    effect: f64,
    /// Its z-values against the baselines: the highest, the middle and the lowest.
    z: [f64; 3],
    /// How fast they fall with the effect.
    slope: f64,
}

/// Places in [`Trial::z`]. An interval's low end is where even the lowest z-value is too high.
const HIGHEST: usize = 0;
const MIDDLE: usize = 1;
const LOWEST: usize = 2;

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
                straight: 0.06 / span,
                limit: FURTHEST / span,
            },
            information: information / terms().map(|term| term.mass).sum::<f64>(),
            scorer,
            nulls,
        }
    }

    /// Also says how far the tables agree, if there are several.
    pub fn estimate(&self, taxon: usize, evidence: &Evidence) -> (Effects, Option<Agreement>) {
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
        (effects, (self.scorer.tables.len() > 1).then(compare))
    }

    fn trial(&self, score: &Score, effect: f64) -> Trial {
        let deviation = Outcome::untested(score, self.nulls).variance.sqrt();
        let (statistic, range) = (
            self.nulls[0].products(score)[0],
            score.range.as_ref().map_or(0.0, |x| x[0]),
        );
        Trial {
            z: [range.max(0.0), range / 2.0, range.min(0.0)].map(|x| (statistic + x) / deviation),
            slope: score.slope * self.information / deviation,
            effect,
        }
    }

    fn log_fold(&self, taxon: &Taxon, weights: &[f64], evidence: &Evidence) -> Effect {
        let (observed, shares) = (
            evidence.scores[ABUNDANCE],
            self.scorer.table_shares(weights),
        );
        let trial = |effect: f64| {
            let own = self
                .scorer
                .trial(taxon, effect, |t, x| (shares[t] > 0.0).then(|| x.clone()));
            self.trial(&self.scorer.add_up(own, weights), effect)
        };
        let has_range = self.scorer.tables[0].typical.range.is_some();
        let mut known = vec![match has_range {
            true => trial(0.0),
            false => Trial {
                effect: 0.0,
                z: [observed.z(); 3],
                slope: evidence.precision * self.information,
            },
        }];
        // Each search starts from the trial that is nearest its target so far, and gives the same.
        let mut solve = |which: usize, target: f64| {
            let nearest = |known: &[Trial]| {
                let distance = |trial: &Trial| (trial.z[which] - target).abs();
                *known
                    .iter()
                    .min_by(|a, b| distance(a).total_cmp(&distance(b)))
                    .expect("one is known")
            };
            let start = nearest(&known);
            let root = self.search.root(
                (start.effect, target - start.z[which]),
                start.slope,
                |effect| {
                    known.push(trial(effect));
                    target - known[known.len() - 1].z[which]
                },
            );
            (root, nearest(&known))
        };
        let ((estimate, there), [low, high]) = (solve(MIDDLE, 0.0), self.targets(observed));
        Effect {
            error: if estimate.is_finite() {
                there.slope.recip().min(self.search.limit)
            } else {
                f64::NAN
            },
            low: solve(LOWEST, low).0.min(estimate),
            high: solve(HIGHEST, high).0.max(estimate),
            p: observed.p,
            estimate,
        }
    }

    fn presence(&self, taxon: &Taxon, weights: &[f64]) -> Effect {
        let own = self
            .scorer
            .trial(taxon, 0.0, |_, x| Some(Mixture::of_presence(x)));
        let tables = self
            .scorer
            .tables
            .iter()
            .zip(self.scorer.table_shares(weights))
            .zip(&own);
        let tables = tables.filter(|(_, own)| own.is_some());
        let information: f64 = tables
            .map(|((table, share), _)| share * table.term.information[0])
            .sum();
        let score = self.scorer.add_up(own, weights);
        let mut observed = Outcome::tested(&score, self.nulls);
        let [highest, middle, lowest] = self
            .trial(&score, 0.0)
            .z
            .map(|z| z * observed.variance.sqrt());
        // The effect is no noise. But a taxon that all of a few samples have may be missing in the next.
        let (units, freedom) = (
            self.scorer.layout.units.len() as f64,
            self.nulls[0].freedom(),
        );
        let unseen = self.scorer.context.constants.unseen / 2.0 / units
            * (information / self.information).powi(2);
        observed.variance = (observed.variance - middle * middle / freedom).max(0.0) + unseen;
        let (deviation, [low, high]) = (observed.variance.sqrt(), self.targets(observed));
        Effect {
            estimate: middle / information,
            error: deviation / information,
            low: (lowest - low * deviation) / information,
            high: (highest - high * deviation) / information,
            p: observed.p,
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
