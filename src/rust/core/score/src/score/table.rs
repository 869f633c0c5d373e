//! One table's scores for one term.

use std::ops::Range;

use combiseq_compute::vectors::to_single;
use nalgebra::DVector;

use super::levels::Mixture;
use super::main_effect::{Fitted, MainEffect};
use super::psi::{Cells, Counts, RowWeights};
use super::thinning::{Thinning, balance};
use crate::Context;
use crate::prepare::{Frame, Layout, Reads, TableTerm};

#[derive(Debug)]
pub struct TableScorer<'a> {
    pub frame: &'a Frame,
    pub term: &'a TableTerm,
    pub mixtures: &'a [Mixture],
    reads: &'a Reads,
    main_effect: MainEffect,
    /// The next five are along the rows.
    blocks: Vec<Range<usize>>,
    weights: RowWeights,
    residuals: Vec<Vec<f32>>,
    thinning: Thinning,
    /// The logarithm of each size over its total.
    crowding: Vec<f32>,
    /// For each cluster that is averaged, what the variance of its samples adds to the statistic's.
    within_weights: Vec<f64>,
    /// The score of the typical taxon for a slope of one, along the units. Every score is rid of it.
    pub typical: Vec<f32>,
    /// The variance of that score's statistic which it does not show itself.
    pub typical_variance: f64,
    context: Context<'a>,
}

/// A taxon that is ready to be scored.
pub struct TableTaxon<'a> {
    pub mixture: &'a Mixture,
    counts: Counts,
    main_effect: Option<Fitted>,
}

#[derive(Debug, Clone)]
pub struct Score {
    /// Along the units, with the blocks and covariates regressed out.
    pub values: Vec<f32>,
    /// Its mean change for a unit of log abundance.
    pub slope: f64,
    /// The variance of its statistic that these values do not show.
    pub hidden: f64,
}

impl<'a> TableScorer<'a> {
    /// `main` are the covariates that make up an interaction's [`MainEffect`].
    pub fn new(
        (layout, frame, term): (&Layout, &'a Frame, &'a TableTerm),
        (reads, mixtures): (&'a Reads, &'a [Mixture]),
        main: &[usize],
        context: Context<'a>,
    ) -> Self {
        let total = term.variances.iter().sum::<f64>().max(1e-300);
        let shares: Vec<f64> = term.variances.iter().map(|x| x / total).collect();
        let by_row = |x: &Vec<f32>| frame.by_row(&x.iter().map(|&x| x.into()).collect::<Vec<_>>(), 1);
        let mut new = Self {
            main_effect: MainEffect::new(main, layout, frame, term),
            blocks: frame.row_blocks(),
            weights: RowWeights {
                shares: frame.by_row(&shares, 1),
                variances: frame.by_row(&term.variances, 2),
                squares: frame.by_row(&term.squares, 2),
            },
            residuals: term.residuals.iter().map(by_row).collect(),
            thinning: Thinning::new(Vec::new(), Vec::new(), context.vectors),
            crowding: Vec::new(),
            within_weights: within_weights(frame, term),
            typical: Vec::new(),
            typical_variance: 0.0,
            frame,
            term,
            mixtures,
            reads,
            context,
        };
        new.shift_sizes(&DVector::zeros(term.doses.len()));
        new
    }

    /// Balances the sizes, once they are multiplied by `exp(shift dose)`.
    pub fn shift_sizes(&mut self, shift: &DVector<f64>) {
        let (frame, vectors) = (self.frame, self.context.vectors);
        let mut log_sizes = frame.of_table(&self.reads.log_sizes);
        for (dose, &shift) in self.term.doses.iter().zip(shift) {
            vectors.add(&mut log_sizes, shift, dose);
        }
        self.crowding.clone_from(&log_sizes);
        vectors.add(&mut self.crowding, -1.0, &frame.of_table(&self.reads.log_totals));
        let sides: Vec<_> = self.term.sides.iter().map(|x| frame.by_row(x, 1)).collect();
        self.thinning = Thinning::new(balance(&log_sizes, &sides, &self.blocks), log_sizes, vectors);
    }

    /// The statistic of the log share of the reads that is left to the typical taxon.
    pub fn crowding(&self) -> DVector<f64> {
        let each = self.residuals.iter().map(|r| self.context.vectors.sum([r, &self.crowding]));
        DVector::from_iterator(self.residuals.len(), each)
    }

    /// `None` if no unit has it.
    pub fn taxon(&self, taxon: usize) -> Option<TableTaxon<'a>> {
        let mixture = Some(&self.mixtures[taxon]).filter(|x| x.carriers > 0.0)?;
        let counts = Counts::new(self.reads, taxon, self.frame);
        let scored = (&counts, mixture.levels[3]);
        Some(TableTaxon {
            main_effect: self.main_effect.fit(scored, &self.thinning, &self.weights, self.context.vectors),
            mixture,
            counts,
        })
    }

    /// The first `N` scores of a `mixture`, once a log fold change of `effect` for a unit of the dose
    /// is thinned away.
    pub fn scores<const N: usize>(&self, taxon: &TableTaxon, mixture: &Mixture, effect: f64) -> [Score; N] {
        let vectors = self.context.vectors;
        let mut thinning = taxon.main_effect.as_ref().map_or(&self.thinning, |x| &x.thinning);
        let without_effect;
        if effect != 0.0 {
            let mut trend = self.term.doses[0].clone();
            vectors.scale(&mut trend, effect);
            without_effect = thinning.against(&trend, &self.blocks);
            thinning = &without_effect;
        }
        let weights = |l: usize| std::array::from_fn(|k| mixture.recipes[k].weights[l]);
        let levels = mixture.levels.iter().enumerate().map(|(l, &level)| (level, weights(l)));
        let cells: [Cells; N] = taxon.counts.score(levels, thinning, &self.weights, vectors);
        let mut recipes = mixture.recipes.iter();
        cells.map(|cells| {
            let steepness = recipes.next().map_or(0.0, |recipe| recipe.steepness);
            self.finish(cells, steepness, thinning, taxon.main_effect.as_ref())
        })
    }

    fn finish(&self, mut cells: Cells, steepness: f64, thinning: &Thinning, main: Option<&Fitted>) -> Score {
        let Context { vectors, constants, .. } = self.context;
        // The observed statistic is rid of chance differences in size, so its null must be too.
        vectors.add(&mut cells.values, -cells.by_depth, &thinning.log_sizes);
        let steeper = constants.of_molecules * steepness * cells.slope;
        vectors.add(&mut cells.values, -steeper, &self.crowding);
        let crowding = self.residuals.iter().map(|r| vectors.sum([r, &self.crowding]).powi(2));
        let crowding = crowding.sum::<f64>() / self.residuals.len() as f64;

        let mut hidden = cells.hidden.max(0.0)
            + self.hidden_in_clusters(&cells.values).max(0.0)
            + (constants.misfit * steeper).powi(2) * crowding
            + self.typical_variance * cells.slope.powi(2);
        if let Some(fitted) = main {
            hidden += self.main_effect.error(fitted, &cells, &self.residuals, vectors);
        }
        let mut values = self.frame.by_unit(cells.values);
        self.frame.projection.apply(vectors, &mut values);
        vectors.add(&mut values, -cells.slope, &self.typical);
        Score {
            slope: cells.slope,
            values,
            hidden,
        }
    }

    fn hidden_in_clusters(&self, values: &[f32]) -> f64 {
        let of = |(rows, weight): (&Range<usize>, &f64)| {
            let own = &values[rows.clone()];
            let mean = own.iter().sum::<f32>() / own.len() as f32;
            let squares: f32 = own.iter().map(|x| (x - mean).powi(2)).sum();
            weight * f64::from(squares) / (own.len() - 1).max(1) as f64
        };
        self.frame.rows_of.iter().zip(&self.within_weights).map(of).sum()
    }

    /// A score's statistic in this table alone, and its variance.
    pub fn statistic(&self, score: &Score) -> (DVector<f64>, f64) {
        let (vectors, residuals) = (self.context.vectors, &self.term.residuals);
        let each = residuals.iter().map(|r| vectors.sum([r, &score.values]));
        let variance = vectors.sum([&self.term.unit_variances, &score.values, &score.values]);
        (DVector::from_iterator(residuals.len(), each), variance + score.hidden)
    }
}

/// A mean of more samples varies less. As with reads, this hides the variance that leaving samples
/// out, until their number no longer went with the trait, would have shown.
fn within_weights(frame: &Frame, term: &TableTerm) -> Vec<f64> {
    if !frame.averages() {
        return Vec::new();
    }
    let sizes: Vec<f64> = frame.rows_of.iter().map(|rows| rows.len() as f64).collect();
    let logs: Vec<f64> = sizes.iter().map(|x| x.ln()).collect();
    let sides: Vec<_> = term.sides.iter().map(|x| to_single(x)).collect();
    let log_keep = balance(&to_single(&logs), &sides, &frame.projection.blocks);
    let weight = |i: usize| {
        let keep = f64::from(log_keep[i]).exp();
        (1.0 - keep) / (keep * sizes[i]) * (term.variances[i] - term.squares[i] * keep)
    };
    (0..sizes.len()).map(weight).collect()
}
