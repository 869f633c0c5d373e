//! Effects and intervals, from inverting the test.
//!
//! A taxon whose log fold change is `b` looks unchanged once its reads are thinned in proportion to
//! `exp(-b trait)`. The estimate is the `b` that brings its statistic to zero, and the interval
//! holds those that the test accepts.

use nalgebra::DVector;

use crate::design::Design;
use crate::discoveries::{Evidence, best};
use crate::join::{Joined, add_up};
use crate::scores::{LEVELS, PREVALENCE, SCORES, Scores, levels};
use crate::tail::normal_size;
use crate::thinning::{Cells, Thinning};
use crate::vectors::Vectors;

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

/// What of a taxon is tested.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Aspect {
    /// The score that gave its p-value.
    Score,
    Presence,
    /// Its abundance where it is present.
    Carriers,
}

/// A thread's means of testing taxa at any effect, for a trait of one column.
pub struct Inverter<'a> {
    design: &'a Design,
    tables: &'a [Scores<'a>],
    vectors: Vectors,
    thinning: Thinning,
    /// For each table: room for one level, and for their mixture.
    cells: Vec<[Cells; 2]>,
    joined: Vec<f32>,
    limit: f64,
}

impl<'a> Inverter<'a> {
    pub fn new(design: &'a Design, tables: &'a [Scores<'a>], vectors: Vectors) -> Self {
        let cells = |frame| [Cells::new(frame), Cells::new(frame)];
        let traits = design.frames.iter().flat_map(|frame| &frame.traits[0]);
        let mean = |side: f32| {
            let values = traits.clone().map(|x| side * x).filter(|&x| x > 0.0);
            f64::from(values.clone().sum::<f32>()) / values.count() as f64
        };
        Self {
            limit: FURTHEST / (mean(1.0) + mean(-1.0)),
            cells: design.frames.iter().map(cells).collect(),
            joined: vec![0.0; design.space.len()],
            thinning: Thinning::default(),
            design,
            tables,
            vectors,
        }
    }

    /// For one unit of the frames' trait, with an interval that misses with the chance `alpha`.
    pub fn effect(
        &mut self,
        taxon: usize,
        joined: &[Joined],
        evidence: &Evidence,
        alpha: f64,
    ) -> Effect {
        let (score, limit) = (best(evidence.p), self.limit);
        let joined = &joined[score];
        let mut curve = Curve {
            points: Vec::new(),
            slope: joined.reach.max(1.0 / limit),
            limit,
        };
        let mut at = |effect: f64| self.statistic(taxon, score, joined, Aspect::Score, effect);
        let observed = at(0.0);
        curve.points.push((0.0, observed));
        let estimate = curve.solve(0.0, &mut at);

        // Where the normal curve and the replicates disagree about no effect, the replicates decide.
        let (critical, by_replicates) = (normal_size(alpha), normal_size(evidence.p_value()));
        let near = match (observed.abs() > critical) == (by_replicates > critical) {
            true => critical,
            false => critical * observed.abs() / by_replicates.max(0.5),
        };
        let side = observed.signum();
        let near = curve.solve(side * near, &mut at);
        let mut far = curve.solve(-side * critical, &mut at);

        // A fold change would leave no difference in presence once it is thinned away, and a change
        // of presence none among the carriers.
        let mut misfit =
            |aspect, effect| side * self.statistic(taxon, score, joined, aspect, effect);
        let of_presence = estimate.is_infinite()
            || (score == PREVALENCE
                && evidence.p_value() < TELLING
                && misfit(Aspect::Presence, estimate) > misfit(Aspect::Carriers, 0.0).max(0.5));
        if of_presence {
            far = side * f64::INFINITY;
        }
        let near = if near * side == f64::INFINITY {
            side * limit
        } else {
            near
        };
        Effect {
            low: near.min(far).min(estimate),
            high: near.max(far).max(estimate),
            estimate,
            of_presence,
        }
    }

    /// A score's standardised statistic, with `effect` thinned away.
    fn statistic(
        &mut self,
        taxon: usize,
        score: usize,
        joined: &Joined,
        aspect: Aspect,
        effect: f64,
    ) -> f64 {
        let (vectors, space) = (self.vectors, &self.design.space);
        let (mut offset, mut extra, mut scores) = (0.0, 0.0, Vec::new());
        let tables = self.tables.iter().zip(&mut self.cells).zip(&joined.shares);
        for ((table, [cells, mixed]), &share) in tables {
            let Some(column) = table.reads.column_of[taxon].filter(|_| share > 0.0) else {
                scores.push(None);
                continue;
            };
            let (mixture, counts) = (
                &table.mixtures[column * SCORES + score],
                table.reads.counts(column),
            );
            let shift = DVector::repeat(1, table.applied[0] + effect);
            self.thinning
                .set(vectors, table.frame, &table.reads.log_size, &shift);
            mixed.clear();
            let levels = levels(&table.reads.taxa[column]);
            let mut add = |level: usize, weight: &dyn Fn(f64) -> f64| {
                self.thinning.score(vectors, counts, levels[level], cells);
                mixed.add(vectors, weight(cells.mean), cells);
                cells.mean
            };
            match aspect {
                Aspect::Score => {
                    for level in (0..LEVELS).filter(|&level| mixture.weights[level] > 0.0) {
                        add(level, &|_| mixture.weights[level]);
                    }
                }
                Aspect::Presence => _ = add(0, &|_| 1.0),
                Aspect::Carriers => {
                    let mean = add(2, &|_| 1.0);
                    add(0, &|present| -mean / present.max(1e-30));
                }
            }
            // The shift's part shrinks with the slope, as the taxon is thinned away.
            let left = (mixed.slope / mixture.vote.slope.max(1e-30)).min(1.0);
            let lost = self.thinning.lost_variance(vectors, counts, mixed);
            let steeper = table.steepness[score] * (mixed.steep_slope - mixed.slope);
            offset +=
                share * (left * mixture.offset[0] + steeper * effect * table.frame.information());
            extra += share * share * (lost + left * left * mixture.doubt);
            table.frame.to_score(vectors, &mut mixed.score);
            vectors.add(&mut mixed.score, -mixed.slope, &table.common[score]);
            scores.push(Some(mixed.score.as_slice()));
        }
        self.joined.fill(0.0);
        add_up(
            self.design,
            &joined.weights,
            &scores,
            vectors,
            &mut self.joined,
        );
        let variance = space.covariance(vectors, &self.joined, &self.joined) / space.share + extra;
        (space.statistic(vectors, &self.joined)[0] - offset) / (variance + 1e-30).sqrt()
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
