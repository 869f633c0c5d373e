//! The main effect that is thinned away before an interaction is tested.
//!
//! Scores are bounded, so a taxon that is rarer in one arm also changes less with time there, which
//! would pass for arm by time. Once its reads are thinned until it is equally common in all arms,
//! the arms are alike but for an interaction, whatever time does.

use std::ops::Range;

use combiseq_compute::Vectors;
use combiseq_compute::vectors::to_single;
use combiseq_resampling::basis::dot;

use super::psi::{Cells, Counts, Weights};
use super::thinning::Thinning;
use crate::prepare::{Comparison, Frame, Layout, Projection, TableTerm};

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
    /// Groups of units that are independent of each other.
    independent: Vec<Range<usize>>,
}

/// One taxon's.
pub struct Fitted {
    pub thinning: Thinning,
    /// Those of its slopes.
    variances: Vec<f64>,
}

impl MainEffect {
    /// Of the `chosen` covariates.
    pub fn new(chosen: &[usize], layout: &Layout, frame: &Frame, term: &TableTerm) -> Self {
        let (mut new, covariates) = (Self::default(), &frame.covariates);
        let as_one = vec![0; frame.units.len()];
        let double = |x: &Vec<f32>| x[..as_one.len()].iter().map(|&x| x.into()).collect();
        let sides: Vec<Vec<f64>> = term.sides.iter().map(double).collect();
        for &k in chosen {
            let mut column = Projection::new(&as_one, &[]).centred(&covariates[k]);
            let end = |side: f64| column.iter().fold(0.0, |end: f64, x| end.max(side * x));
            let range = (end(1.0) + end(-1.0)).max(1e-9);
            column.iter_mut().for_each(|x| *x /= range);
            let others = [&covariates[..k], &covariates[k + 1..], &sides].concat();
            let left = Projection::new(&as_one, &others).residual(&column);
            let squares = dot(&left, &left);
            if squares > 1e-6 {
                let dual: Vec<f64> = left.iter().map(|x| x / squares).collect();
                new.columns.push(to_single(&column));
                new.duals.push(to_single(&dual));
            }
        }
        if !chosen.is_empty() {
            new.independent = match layout.comparison {
                Comparison::Within => frame.projection.blocks.clone(),
                _ => (0..as_one.len()).map(|i| i..i + 1).collect(),
            };
        }
        new
    }

    /// Finds a taxon's main effect on its score at one `level`, and thins it away.
    pub fn fit(
        &self,
        (counts, level): (&Counts, i32),
        thinning: &Thinning,
        weights: Weights,
        vectors: Vectors,
    ) -> Option<Fitted> {
        let all = 0..self.independent.last()?.end;
        let (mut trend, mut thinned) = (vec![0.0; counts.totals.len()], None);
        let mut cells = Cells::default();
        for _ in 0..STEPS {
            let current = thinned.as_ref().unwrap_or(thinning);
            [cells] = counts.score([(level, [1.0])].into_iter(), current, weights, vectors);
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
        vectors.centre(&mut cells.values, std::slice::from_ref(&all));
        let variance = |dual: &Vec<f32>| {
            let part = |rows: &Range<usize>| {
                vectors.sum([&dual[rows.clone()], &cells.values[rows.clone()]])
            };
            let squares: f64 = self.independent.iter().map(|rows| part(rows).powi(2)).sum();
            squares / cells.slope.max(1e-9).powi(2)
        };
        Some(Fitted {
            variances: self.duals.iter().map(variance).collect(),
            thinning: thinned?,
        })
    }

    /// The variance that the fit's error adds to the statistic of a score.
    pub fn error(
        &self,
        fitted: &Fitted,
        cells: &Cells,
        residuals: &[Vec<f32>],
        vectors: Vectors,
    ) -> f64 {
        let each = self
            .columns
            .iter()
            .zip(&fitted.variances)
            .map(|(column, variance)| {
                let moves = residuals
                    .iter()
                    .map(|r| vectors.sum([r, column, &cells.slopes]).powi(2));
                variance * moves.sum::<f64>()
            });
        each.sum::<f64>() / residuals.len() as f64
    }
}
