//! One table's scores for one term.

use nalgebra::DVector;

use super::levels::Mixture;
use super::main_effect::MainEffect;
use super::psi::{Cells, Counts, Weights};
use super::thinning::Thinning;
use crate::Context;
use crate::prepare::{Frame, Reads, TableTerm, balance};

#[derive(Debug)]
pub struct TableScorer<'a> {
    pub frame: &'a Frame,
    pub term: &'a TableTerm,
    pub mixtures: &'a [Mixture],
    reads: &'a Reads,
    main_effect: MainEffect,
    weights: Weights<'a>,
    thinning: Thinning,
    /// The statistic of the log share of the reads that is left to the typical taxon.
    pub crowding: DVector<f64>,
    /// The slopes that were added to the log sizes.
    pub shift: DVector<f64>,
    /// Every score is rid of this.
    pub typical: Typical,
    context: Context<'a>,
}

/// What a taxon that does not change is expected to score. The default is nothing.
#[derive(Debug, Default)]
pub struct Typical {
    /// The noise that taxa share, for a slope of one. It does not go with the trait.
    pub noise: Vec<f32>,
    /// The log abundance that goes with the trait: of any taxon, and for a steepness of one.
    pub trends: [Vec<f32>; 2],
    /// The variance that the first trend's error adds to a statistic.
    pub variance: f64,
    /// That of the second: for the square of a taxon's steepness, and for that of its distance from
    /// the `usual` one.
    pub steep_variances: [f64; 2],
    pub usual: f64,
    /// [`Score::range`] for a slope of one.
    pub range: Option<DVector<f64>>,
}

/// A taxon that is ready to be scored.
pub struct TableTaxon<'a> {
    pub mixture: &'a Mixture,
    counts: Counts,
    /// Its own, if a main effect is thinned away.
    thinning: Option<Thinning>,
}

#[derive(Debug, Clone)]
pub struct Score {
    /// Along the units, with the blocks and covariates regressed out.
    pub values: Vec<f32>,
    /// Its mean change for a unit of log abundance.
    pub slope: f64,
    /// The variance of its statistic that these values do not show.
    pub hidden: f64,
    /// The part of that which comes from the error of the shift.
    pub of_shift: f64,
    /// If there is a range of baselines, what the statistic gains at its other end.
    pub range: Option<DVector<f64>>,
}

impl<'a> TableScorer<'a> {
    /// `main` are the covariates that make up an interaction's [`MainEffect`].
    pub fn new(
        (frame, term): (&'a Frame, &'a TableTerm),
        (reads, mixtures): (&'a Reads, &'a [Mixture]),
        main: &[usize],
        context: Context<'a>,
    ) -> Self {
        let mut new = Self {
            main_effect: MainEffect::new(main, frame, term),
            weights: Weights {
                variances: &term.variances,
                squares: &term.squares,
                total: context.vectors.sum([&term.variances]).max(1e-300),
            },
            thinning: Thinning::new(Vec::new(), Vec::new(), context.vectors),
            crowding: DVector::zeros(0),
            shift: DVector::zeros(term.doses.len()),
            typical: Typical::default(),
            frame,
            term,
            mixtures,
            reads,
            context,
        };
        new.balance_sizes(1.0);
        new
    }

    /// Balances the sizes, once they are multiplied by `exp(shift dose)`. They go this `share` of the way
    /// from the totals to that.
    pub fn balance_sizes(&mut self, share: f64) {
        let (frame, vectors) = (self.frame, self.context.vectors);
        let mut log_sizes = frame.log_sums(&self.reads.sizes);
        for (dose, &shift) in self.term.doses.iter().zip(&self.shift) {
            vectors.add(&mut log_sizes, shift, dose);
        }
        let mut crowding = log_sizes.clone();
        vectors.add(&mut crowding, -1.0, &frame.log_sums(&self.reads.totals));
        self.crowding = self.statistic(&crowding);
        // Centred, so that the taxa's levels still suit.
        vectors.centre(&mut crowding, &frame.projection.blocks);
        vectors.add(&mut log_sizes, share - 1.0, &crowding);
        let log_keep = balance(&log_sizes, &self.term.sides, &frame.projection.blocks);
        self.thinning = Thinning::new(log_keep, log_sizes, vectors);
    }

    /// Measures against the baselines from `low` to `high`, as shares of the way from the total to the
    /// typical taxon. `shift` is the statistic of that taxon's log share.
    pub fn measure_against(&mut self, [low, high]: [f64; 2], shift: &DVector<f64>) {
        if high < 1.0 {
            self.balance_sizes(high);
            let Typical {
                noise,
                trends: [first, second],
                variance,
                steep_variances: [a, b],
                ..
            } = &mut self.typical;
            for values in [noise, first, second] {
                self.context.vectors.scale(values, high);
            }
            for variance in [variance, a, b] {
                *variance *= high * high;
            }
        }
        self.typical.range = (low < high).then(|| shift * (high - low));
    }

    /// `None` if no unit has it.
    pub fn taxon(&self, taxon: usize) -> Option<TableTaxon<'a>> {
        let mixture = Some(&self.mixtures[taxon]).filter(|x| x.carriers > 0.0)?;
        let counts = Counts::new(self.reads, taxon, self.frame);
        let scored = (&counts, mixture.levels[3]);
        Some(TableTaxon {
            thinning: self.main_effect.thin_away(
                scored,
                &self.thinning,
                self.weights,
                self.context.vectors,
            ),
            mixture,
            counts,
        })
    }

    /// The first `N` scores of a `mixture`, once a log fold change of `effect` for a unit of the dose
    /// is thinned away.
    pub fn scores<const N: usize>(
        &self,
        taxon: &TableTaxon,
        mixture: &Mixture,
        effect: f64,
    ) -> [Score; N] {
        let vectors = self.context.vectors;
        let mut thinning = taxon.thinning.as_ref().unwrap_or(&self.thinning);
        let without_effect;
        if effect != 0.0 {
            let mut trend = self.term.doses[0].clone();
            vectors.scale(&mut trend, effect);
            without_effect = thinning.against(&trend);
            thinning = &without_effect;
        }
        let weights = |l: usize| std::array::from_fn(|k| mixture.recipes[k].weights[l]);
        let levels = mixture
            .levels
            .iter()
            .enumerate()
            .map(|(l, &level)| (level, weights(l)));
        let cells: [Cells; N] = taxon.counts.score(levels, thinning, self.weights, vectors);
        let mut recipes = mixture.recipes.iter();
        cells.map(|cells| {
            let steepness = recipes.next().map_or(0.0, |recipe| recipe.steepness);
            self.finish(cells, steepness, thinning)
        })
    }

    fn finish(&self, cells: Cells, steepness: f64, thinning: &Thinning) -> Score {
        let (vectors, typical, slope) = (self.context.vectors, &self.typical, cells.slope);
        let [of_own, of_distance] = typical.steep_variances;
        let of_typical = typical.variance
            + of_own * steepness.powi(2)
            + of_distance * (steepness - typical.usual).powi(2);
        let mut values = cells.values;
        // The observed statistic is rid of chance differences in size, so its null must be too.
        vectors.add(&mut values, -cells.by_depth, &thinning.log_sizes);
        // By each unit's own slope, so that those which lack the taxon say nothing.
        let [shift, steep] = &typical.trends;
        for (((value, slope), shift), steep) in
            values.iter_mut().zip(&cells.slopes).zip(shift).zip(steep)
        {
            *value -= slope * (shift + steepness as f32 * steep);
        }
        self.frame.projection.apply(vectors, &mut values);
        vectors.add(&mut values, -slope, &typical.noise);
        Score {
            hidden: cells.hidden.max(0.0) + of_typical * slope * slope,
            of_shift: of_typical * slope * slope,
            range: typical.range.as_ref().map(|range| range * slope),
            values,
            slope,
        }
    }

    /// The products of the trait's residuals with some values.
    pub fn statistic(&self, values: &[f32]) -> DVector<f64> {
        let each = self
            .term
            .residuals
            .iter()
            .map(|r| self.context.vectors.sum([r, values]));
        DVector::from_iterator(self.term.residuals.len(), each)
    }
}
