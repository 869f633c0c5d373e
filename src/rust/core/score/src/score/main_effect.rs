//! The main effect that is thinned away before an interaction is tested.
//!
//! Scores are bounded, so a taxon that is rarer in one arm also changes less with time there, which
//! would pass for arm by time. Once its reads are thinned until it is equally common in all arms,
//! the arms are alike but for an interaction, whatever time does.

use combiseq_compute::Vectors;
use combiseq_compute::vectors::to_single;
use combiseq_resampling::basis::dot;

use super::psi::{Counts, Weights};
use super::thinning::Thinning;
use crate::prepare::{Frame, Projection, TableTerm};

/// Newton's steps, and how long one may be, as a log fold change over a column's range.
const STEPS: usize = 6;
const LONGEST: f64 = 1.5;
/// A step shorter than this is the last.
const SHORT: f64 = 0.02;

/// Along a frame's units. It has no columns unless the term is an interaction.
#[derive(Debug, Default)]
pub struct MainEffect {
    /// Centred, with a range of one.
    columns: Vec<Vec<f32>>,
    /// The product of one of these with a score is its slope on that column, given the rest.
    duals: Vec<Vec<f32>>,
}

impl MainEffect {
    /// Of the `chosen` covariates.
    pub fn new(chosen: &[usize], frame: &Frame, term: &TableTerm) -> Self {
        let (mut new, covariates) = (Self::default(), &frame.covariates);
        // An arm is constant within the subjects, so the blocks are left aside.
        let as_one = vec![0; frame.units.len()];
        let double = |x: &Vec<f32>| x[..as_one.len()].iter().map(|&x| x.into()).collect();
        for &k in chosen {
            let mut column = Projection::new(&as_one, &[]).centred(&covariates[k]);
            let end = |side: f64| column.iter().fold(0.0, |end: f64, x| end.max(side * x));
            let range = (end(1.0) + end(-1.0)).max(1e-9);
            column.iter_mut().for_each(|x| *x /= range);
            let mut others = [&covariates[..k], &covariates[k + 1..]].concat();
            others.extend(term.residuals.iter().map(double));
            let left = Projection::new(&as_one, &others).residual(&column);
            let squares = dot(&left, &left);
            if squares > 1e-6 {
                let dual: Vec<f64> = left.iter().map(|x| x / squares).collect();
                new.columns.push(to_single(&column));
                new.duals.push(to_single(&dual));
            }
        }
        new
    }

    /// Thins further, until a taxon's score at one `level` has no main effect.
    pub fn thin_away(
        &self,
        (counts, level): (&Counts, i32),
        thinning: &Thinning,
        weights: Weights,
        vectors: Vectors,
    ) -> Option<Thinning> {
        let (mut trend, mut thinned) = (vec![0.0; self.columns.first()?.len()], None);
        for _ in 0..STEPS {
            let current = thinned.as_ref().unwrap_or(thinning);
            let [cells] = counts.score([(level, [1.0])].into_iter(), current, weights, vectors);
            let mut longest: f64 = 0.0;
            for (column, dual) in self.columns.iter().zip(&self.duals) {
                let step = vectors.sum([dual, &cells.values]) / cells.slope.max(1e-9);
                vectors.add(&mut trend, step.clamp(-LONGEST, LONGEST), column);
                longest = longest.max(step.abs());
            }
            thinned = Some(thinning.against(&trend));
            if longest < SHORT {
                break;
            }
        }
        thinned
    }
}
