//! Effects and intervals, from inverting the test.
//!
//! A taxon whose log fold change is `b` looks unchanged once its reads are thinned in proportion to
//! `exp(-b trait)`. The estimate is the `b` that brings its statistic to zero, and the interval
//! holds those that the test accepts.

use crate::design::Design;
use crate::discoveries::Evidence;
use crate::join::Joined;
use crate::scores::PREVALENCE;
use crate::tail::normal_size;
use crate::trial::{Aspect, Subject, Trials};

/// A log fold change beyond this, between the trait's low and high values, counts as infinite.
const FURTHEST: f64 = 10.0;
/// A point whose statistic is this near the target is near enough to interpolate from.
const NEAR: f64 = 0.1;
/// With a p-value under this, it is asked whether the difference is one of presence.
const TELLING: f64 = 0.1;

/// A natural-log fold change against the typical taxon. Any of its numbers may be infinite.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Effect {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
    /// Whether a change of presence alone explains the data better than a fold change does. The
    /// interval's far end is then open.
    pub of_presence: bool,
}

impl Effect {
    /// For a unit that is this many times as large.
    pub fn times(self, unit: f64) -> Self {
        Self {
            estimate: self.estimate * unit,
            low: self.low * unit,
            high: self.high * unit,
            ..self
        }
    }
}

/// Finds effects for one unit of the frames' trait, which has one column.
pub struct Inverter {
    /// The size that an interval's test accepts.
    critical: f64,
    limit: f64,
}

impl Inverter {
    pub fn new(design: &Design, confidence: f64) -> Self {
        let traits = design.frames.iter().flat_map(|frame| &frame.traits[0]);
        let mean = |side: f32| {
            let values = traits.clone().map(|x| side * x).filter(|&x| x > 0.0);
            f64::from(values.clone().sum::<f32>()) / values.count() as f64
        };
        Self {
            critical: normal_size(1.0 - confidence),
            limit: FURTHEST / (mean(1.0) + mean(-1.0)),
        }
    }

    pub fn effect(
        &self,
        trials: &mut Trials,
        subject: Subject,
        joined: &Joined,
        evidence: &Evidence,
    ) -> Effect {
        let Self { critical, limit } = *self;
        let mut at = |effect: f64| trials.joint(subject, joined, Aspect::Score, effect);
        let (observed, p) = (at(0.0), evidence.p_value());
        let mut curve = Curve {
            points: vec![(0.0, observed)],
            slope: joined.reach.max(1.0 / limit),
            limit,
        };
        let estimate = curve.solve(0.0, &mut at);

        // Where the normal curve and the replicates disagree about no effect, the replicates decide.
        let (side, by_replicates) = (observed.signum(), normal_size(p));
        let near = match (observed.abs() > critical) == (by_replicates > critical) {
            true => critical,
            false => critical * observed.abs() / by_replicates.max(0.5),
        };
        let near = side * (side * curve.solve(side * near, &mut at)).min(limit);
        let mut far = curve.solve(-side * critical, &mut at);

        // A fold change would leave no difference in presence once it is thinned away, and a change
        // of presence none among the carriers.
        let mut misfit = |aspect, effect| side * trials.joint(subject, joined, aspect, effect);
        let of_presence = estimate.is_infinite()
            || (subject.score == PREVALENCE
                && p < TELLING
                && misfit(Aspect::Presence, estimate) > misfit(Aspect::Carriers, 0.0).max(0.5));
        if of_presence {
            far = side * f64::INFINITY;
        }
        Effect {
            low: near.min(far).min(estimate),
            high: near.max(far).max(estimate),
            estimate,
            of_presence,
        }
    }
}

/// What is known so far of a falling function.
struct Curve {
    /// In ascending order of their first value.
    points: Vec<(f64, f64)>,
    /// A guess at how fast it falls.
    slope: f64,
    limit: f64,
}

impl Curve {
    /// Where the function is `target`: infinite if that is nowhere within the limit.
    fn solve(&mut self, target: f64, at: &mut impl FnMut(f64) -> f64) -> f64 {
        let mut guess = 0.0;
        for _ in 0..12 {
            let (points, last) = (&self.points, self.points.len() - 1);
            let after = points.iter().position(|point| point.1 <= target);
            let after = after.unwrap_or(last + 1);
            let (a, b) = (
                points[after.clamp(1, last.max(1)) - 1],
                points[after.max(1).min(last)],
            );
            let nearest = if (a.1 - target).abs() < (b.1 - target).abs() {
                a
            } else {
                b
            };
            let secant = (a.1 - b.1) / (b.0 - a.0);
            if (1..=last).contains(&after) {
                guess = a.0 + (a.1 - target) / secant;
                if (nearest.1 - target).abs() < NEAR {
                    break;
                }
                // Steps to the very edge of a bracket would creep.
                let margin = (b.0 - a.0) / 20.0;
                guess = guess.clamp(a.0 + margin, b.0 - margin);
            } else {
                let end = if after == 0 { a } else { b };
                let slope = if last == 0 {
                    self.slope
                } else {
                    secant.max(1e-9)
                };
                let longest = (2.0 * (points[last].0 - points[0].0)).max(self.limit / 5.0);
                guess = end.0 + ((end.1 - target) / slope).clamp(-longest, longest);
                if (end.1 - target).abs() < NEAR && (guess - end.0).abs() < self.limit / 50.0 {
                    break;
                }
                if end.0.abs() >= self.limit {
                    return end.0 * f64::INFINITY;
                }
                guess = guess.clamp(-self.limit, self.limit);
            }
            let place = self.points.partition_point(|point| point.0 < guess);
            self.points.insert(place, (guess, at(guess)));
        }
        guess
    }
}
