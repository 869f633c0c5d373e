//! Limited-memory BFGS (Nocedal and Wright 2006, section 7.2) from one start.
//!
//! No library's optimiser fits: the steps stay within the restrictions, the preconditioner changes
//! at every point, and the equations need not be the gradient of any function.

use std::collections::VecDeque;

use fearless_simd::{Level, dispatch};
use ndarray::Array1;

use super::problem::{Point, Problem};
use crate::estimates::Snapshot;
use crate::view::Precision;
use combiseq_compute::lanes::dot;

const MEMORY: usize = 8;
const MAX_BACKTRACKS: usize = 25;
/// The most by which a step may change a block, as a share of its length.
const LONGEST_STEP: f64 = 0.7;
/// Steps of a smaller share than this are taken in double precision.
const FINE_STEP: f64 = 3e-4;
/// A fall of this many times the noise is real, whatever the slopes at its ends say.
const CLEAR_FALL: f64 = 100.0;
/// Steps for each iteration that is counted and recorded.
pub const STEPS_PER_ITERATION: usize = 5;

struct Secant {
    step: Array1<f64>,
    /// The fall in the slopes over the step.
    fall: Array1<f64>,
    product: f64,
}

/// Moves `x` along `b` until `a' x / product` is at `target`, where `product` is `a' b`. Returns
/// what it was.
fn correct(
    level: Level,
    x: &mut Array1<f64>,
    (a, b): (&Array1<f64>, &Array1<f64>),
    product: f64,
    target: f64,
) -> f64 {
    let (Some(x), Some(a), Some(b)) = (x.as_slice_mut(), a.as_slice(), b.as_slice()) else {
        unreachable!("the vectors are contiguous");
    };
    dispatch!(level, simd => {
        let before = dot(simd, a, x) / product;
        x.iter_mut().zip(b).for_each(|(x, b)| *x += (target - before) * b);
        before
    })
}

pub struct Climb {
    pub point: Point,
    pub steps: usize,
    /// The relative sizes of the last two steps that were proposed.
    proposed: [f64; 2],
    /// No step leads up from here.
    pub stuck: bool,
    /// Single precision has failed to find a way up.
    wary: bool,
    secants: VecDeque<Secant>,
    scale: f64,
    history: Option<Vec<Snapshot>>,
}

impl Climb {
    pub fn new(point: Point, record: bool) -> Self {
        Self {
            point,
            steps: 0,
            proposed: [f64::INFINITY; 2],
            stuck: false,
            wary: false,
            secants: VecDeque::new(),
            scale: 1.0,
            history: record.then(Vec::new),
        }
    }

    /// Goes on from the same estimates after the problem has changed a little.
    pub fn resume(&mut self, problem: &Problem) {
        self.point = problem.evaluate(&self.point.unknowns, Precision::Double);
        self.proposed = [f64::INFINITY; 2];
        self.stuck = false;
    }

    /// How far the root seems to be, relative to the estimates.
    pub fn distance(&self) -> f64 {
        self.proposed[0].max(self.proposed[1])
    }

    fn snapshot(&self, problem: &Problem) -> Snapshot {
        let gradient = problem.space.gradient(problem.parameters(&self.point));
        Snapshot {
            latent: gradient.unwrap_or_else(|| self.point.scores.clone()),
            loadings: self.point.loadings.clone(),
        }
    }

    /// Hands over the estimates at the end of each iteration, if they were recorded.
    pub fn take_history(&mut self, problem: &Problem) -> Vec<Snapshot> {
        let mut history = self.history.take();
        history
            .iter_mut()
            .for_each(|past| past.push(self.snapshot(problem)));
        history.unwrap_or_default()
    }

    fn direction(&self, problem: &Problem) -> Array1<f64> {
        let (level, mut slopes) = (problem.members[0].view.level(), self.point.slopes.clone());
        let mut along = [0.0; MEMORY];
        for (secant, along) in self.secants.iter().zip(&mut along).rev() {
            *along = correct(
                level,
                &mut slopes,
                (&secant.step, &secant.fall),
                secant.product,
                0.0,
            );
        }
        let mut direction = problem.precondition(&self.point, &slopes) * self.scale;
        for (secant, along) in self.secants.iter().zip(along) {
            correct(
                level,
                &mut direction,
                (&secant.fall, &secant.step),
                secant.product,
                along,
            );
        }
        direction
    }

    pub fn step(&mut self, problem: &Problem) {
        if self.steps > 0 && self.steps.is_multiple_of(STEPS_PER_ITERATION) {
            let snapshot = self.history.is_some().then(|| self.snapshot(problem));
            self.history
                .iter_mut()
                .for_each(|h| h.extend(snapshot.clone()));
        }
        self.steps += 1;
        let direction = self.direction(problem);
        let size = problem.relative_size(&self.point, &direction);
        self.proposed = [size, self.proposed[0]];
        let Some(next) = self.search(problem, &direction, size) else {
            self.stuck = self.secants.is_empty() && self.point.precision == Precision::Double;
            if self.point.precision == Precision::Single {
                self.point = problem.evaluate(&self.point.unknowns, Precision::Double);
                self.wary = true;
            }
            if self.stuck {
                self.proposed = [size; 2];
            }
            self.secants.clear();
            self.scale = 1.0;
            return;
        };
        let step = &next.unknowns - &self.point.unknowns;
        let fall = &self.point.slopes - &next.slopes;
        let product = step.dot(&fall);
        self.point = next;
        if product > 1e-4 * step.dot(&self.point.slopes).abs() {
            let expected = problem.precondition(&self.point, &fall).dot(&fall);
            self.scale = (product / expected).clamp(0.2, 5.0);
            if self.secants.len() == MEMORY {
                self.secants.pop_front();
            }
            self.secants.push_back(Secant {
                step,
                fall,
                product,
            });
        } else {
            // The way up is getting steeper, so the curvatures that were learnt no longer hold.
            self.secants.clear();
            self.scale = (self.scale * 2.0).min(1e3);
        }
    }

    /// Shortens the step until it leads up.
    fn search(&self, problem: &Problem, direction: &Array1<f64>, size: f64) -> Option<Point> {
        let slope = direction.dot(&self.point.slopes);
        let mut length = (LONGEST_STEP / size).min(1.0);
        for _ in 0..MAX_BACKTRACKS {
            if slope <= 0.0 || slope.is_nan() {
                break;
            }
            let rough =
                length * size > FINE_STEP && self.point.bears_single_precision(length * size);
            let precision = if rough && !self.wary {
                Precision::Single
            } else {
                Precision::Double
            };
            let next = problem.evaluate(&(direction * length + &self.point.unknowns), precision);
            let promised = length * slope;
            let (mut rise, noise) = (next.rise_from(&self.point), self.point.noise(&next));
            // Rounding hides a tiny rise in the objective, but not in its slopes.
            if promised < noise && rise > -CLEAR_FALL * noise {
                rise = (promised + length * direction.dot(&next.slopes)) / 2.0;
            }
            if rise >= 1e-4 * promised {
                return Some(next);
            }
            // The top of the parabola through both ends, if the far one could be evaluated.
            let top = promised / (promised - rise) / 2.0;
            length *= if top > 0.1 { top.min(0.5) } else { 0.1 };
        }
        None
    }
}
