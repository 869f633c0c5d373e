//! Finds one dimension. Its equations have several roots, so several starts are followed for a way,
//! and the best of them to the end.

mod climb;
mod member;
mod placing;
mod problem;
mod scores;
mod starts;

use combiseq_compute::{Interrupted, Monitor};
use ndarray::Array1;

use crate::estimates::Dimension;
use crate::input::Settings;
use crate::progress::PASS;
use crate::view::Precision;
pub use climb::Climb;
use climb::STEPS_PER_ITERATION;
pub use member::{Evidence, Member};
pub use placing::{align_incomplete, best_scores};
pub use problem::Problem;
pub use scores::ScoreSpace;
pub use starts::decompose;

/// Starts are compared once their steps are this small, and again at each smaller size.
/// At each size, those more than its share below the best objective are dropped.
const HEATS: [(f64, f64); 4] = [(0.3, 0.35), (0.1, 0.15), (0.03, 0.04), (0.005, 0.0)];
/// A start whose scores come this close to those of a better one is heading for the same root.
const SAME_ROOT: f64 = 0.99;
/// A step understates the distance to the root, most of all along a ridge.
const SAFETY: f64 = 0.02;

impl Climb {
    fn advance(
        &mut self,
        problem: &Problem,
        settings: &Settings,
        monitor: &Monitor,
        arrived: impl Fn(&Self) -> bool,
    ) -> Result<(), Interrupted> {
        let limit = settings.max_iterations.saturating_mul(STEPS_PER_ITERATION);
        while self.steps < limit && !self.stuck && !arrived(self) {
            monitor.check()?;
            self.step(problem);
            problem.allowance.spend(PASS, monitor);
        }
        Ok(())
    }

    /// Goes on to the root.
    pub fn finish(
        &mut self,
        problem: &Problem,
        settings: &Settings,
        monitor: &Monitor,
    ) -> Result<(), Interrupted> {
        self.advance(problem, settings, monitor, |climb| {
            climb.converged(settings)
        })
    }

    pub fn converged(&self, settings: &Settings) -> bool {
        self.distance() <= settings.tolerance * if self.stuck { 1.0 } else { SAFETY }
    }

    /// Where the climb has come to, as yet without the views' parts.
    pub fn dimension(&mut self, problem: &Problem, settings: &Settings) -> Dimension {
        Dimension {
            scores: self.point.scores.clone(),
            gradient: problem.space.gradient(problem.parameters(&self.point)),
            views: Vec::new(),
            objective: self.point.objective,
            iterations: self.steps.div_ceil(STEPS_PER_ITERATION),
            converged: self.converged(settings),
            history: self.take_history(problem),
        }
    }

    fn trails(&self, other: &Self) -> bool {
        let (a, b) = (&self.point.scores, &other.point.scores);
        self.point.objective <= other.point.objective
            && a.dot(b).powi(2) > SAME_ROOT.powi(2) * a.dot(a) * b.dot(b)
            && self.distance() < HEATS[0].0 / 2.0
    }
}

fn best_first(climbs: &mut [Climb]) {
    let rank = |climb: &Climb| climb.point.objective.max(f64::MIN);
    climbs.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
}

/// Follows the `climbs` until one is clearly the best. Those that head
/// for the same scores as a better one stop early, if `merge`.
fn race(
    mut climbs: Vec<Climb>,
    merge: bool,
    problem: &Problem,
    settings: &Settings,
    monitor: &Monitor,
) -> Result<Climb, Interrupted> {
    for (size, margin) in HEATS {
        best_first(&mut climbs);
        let mut ahead: Vec<Climb> = Vec::new();
        for mut climb in climbs {
            let follows = |climb: &Climb| merge && ahead.iter().any(|other| climb.trails(other));
            let arrived = |climb: &Climb| climb.distance() <= size || follows(climb);
            climb.advance(problem, settings, monitor, arrived)?;
            if !follows(&climb) {
                ahead.push(climb);
            }
        }
        best_first(&mut ahead);
        let best = ahead[0].point.objective;
        let close = |climb: &&Climb| climb.point.objective > best - margin * best.abs();
        ahead.truncate(ahead.iter().filter(close).count().max(1));
        climbs = ahead;
    }
    Ok(climbs.swap_remove(0))
}

/// The best root from the usual starts, and from any `further` ones, which are all followed to the
/// end.
pub fn solve(
    problem: &Problem,
    further: &[Array1<f64>],
    settings: &Settings,
    monitor: &Monitor,
) -> Result<Climb, Interrupted> {
    let start = |guess: &Array1<f64>| Climb::new(problem.start(guess.view()), settings.record);
    let starts = starts::guesses(problem, monitor)?
        .iter()
        .map(start)
        .collect();
    let mut best = race(starts, true, problem, settings, monitor)?;
    // Constrained scores on a shared scale cannot grow, so the features compete for the norm.
    if !problem.scale_views && problem.space.restrictions.squared_norm.is_some() {
        let resume = |unknowns| {
            Climb::new(
                problem.evaluate(unknowns, Precision::Single),
                settings.record,
            )
        };
        let releases = starts::releases(problem, &best.point);
        let climbs = releases.iter().map(resume).chain([best]).collect();
        best = race(climbs, false, problem, settings, monitor)?;
    }
    let mut climbs: Vec<_> = [best]
        .into_iter()
        .chain(further.iter().map(start))
        .collect();
    for climb in &mut climbs {
        climb.finish(problem, settings, monitor)?;
    }
    best_first(&mut climbs);
    let root = climbs.iter().position(|climb| climb.converged(settings));
    Ok(climbs.swap_remove(root.unwrap_or(0)))
}
