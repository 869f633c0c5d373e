//! Effects: the trait's coefficients, centred on their median over the central taxa.
//!
//! A *component* is one trait column under one weighting. Effects are listed by taxon, then
//! weighting, then column.

use std::collections::HashSet;
use std::ops::Range;

use combiseq_compute::{Interrupted, Monitor};
use combiseq_resampling::basis::deviation;
use combiseq_resampling::{Block, Family, Hypothesis, Replicate, Sides, Statistic};
use rayon::prelude::*;

use crate::Options;
use crate::batch::Refit;
use crate::logistic::Equation;
use crate::model::{Model, Weighting};
use crate::spread::Spread;

/// The data are read from memory once for this many replicates.
const SWEEP: usize = 32;

pub struct Effects<'a> {
    batch: Box<dyn Refit + 'a>,
    monitor: &'a Monitor,
    options: &'a Options,
    /// How many components belong to each weighting.
    pub traits: usize,
    /// Where each effect's coefficient is among those of one replicate. The reference has none.
    sources: Vec<Option<u32>>,
    /// The first effect of each taxon that has a say in the median.
    central: Vec<usize>,
    /// The standard deviation of each trait column.
    pub deviations: Vec<f64>,
    pub spread: Spread,
    /// For each taxon and weighting.
    is_penalised: Vec<bool>,
}

impl<'a> Effects<'a> {
    pub fn new(model: &Model<'a, '_>, batch: Box<dyn Refit + 'a>, monitor: &'a Monitor) -> Self {
        let (traits, options) = (model.traits(), model.options);
        let columns = |fit: &Option<usize>| {
            let fit = *fit;
            (0..traits).map(move |k| Some((fit? * traits + k) as u32))
        };
        let aside: HashSet<_> = options.set_aside.iter().collect();
        let central = (0..model.taxa.len()).filter(|&j| !aside.contains(&model.taxa[j]));
        Self {
            batch,
            monitor,
            options,
            traits,
            spread: Spread::new(model.layouts[0].design.residuals.view()),
            is_penalised: model
                .fit_of
                .iter()
                .flatten()
                .map(|fit| fit.is_some_and(|fit| model.fits[fit].equation != Equation::Plain))
                .collect(),
            sources: model.fit_of.iter().flatten().flat_map(columns).collect(),
            central: central
                .map(|j| j * options.weightings.len() * traits)
                .collect(),
            deviations: model
                .study
                .traits
                .columns()
                .into_iter()
                .map(deviation)
                .collect(),
        }
    }

    /// The effects of one replicate, from its coefficients by fit and then trait column.
    pub fn centre(&self, coefficient: impl Fn(usize) -> f64) -> Vec<f64> {
        let raw = |source: &Option<u32>| source.map_or(0.0, |i| coefficient(i as usize));
        let mut effects: Vec<f64> = self.sources.iter().map(raw).collect();
        let (components, mut keys) = (self.options.weightings.len() * self.traits, Vec::new());
        let mut centres = Vec::with_capacity(components);
        for component in 0..components {
            let values = self.central.iter().map(|first| effects[first + component]);
            centres.push(median(values, &mut keys));
        }
        for first in (0..components).step_by(self.traits) {
            for levels in &self.options.factors {
                let centres = &mut centres[first..][levels.clone()];
                self.centre_factor(&effects[first..], levels.clone(), centres, &mut keys);
            }
        }
        for taxon in effects.chunks_exact_mut(components) {
            taxon
                .iter_mut()
                .zip(&centres)
                .for_each(|(effect, centre)| *effect -= centre);
        }
        effects
    }

    /// Medians of differences from the first level would depend on which is first. So each level's
    /// median is taken of its difference from the mean of all levels.
    fn centre_factor(
        &self,
        coefficients: &[f64],
        levels: Range<usize>,
        centres: &mut [f64],
        keys: &mut Vec<i64>,
    ) {
        let level = |first: usize, k: usize| coefficients[first + k] / self.deviations[k];
        let mean = |&first: &usize| {
            levels.clone().map(|k| level(first, k)).sum::<f64>() / (levels.len() + 1) as f64
        };
        let means: Vec<f64> = self.central.iter().map(mean).collect();
        let baseline = median(means.iter().map(|mean| -mean), keys);
        for (k, centre) in levels.clone().zip(centres) {
            let taxa = self.central.iter().zip(&means);
            let own = median(taxa.map(|(&first, mean)| level(first, k) - mean), keys);
            *centre = (own - baseline) * self.deviations[k];
        }
    }

    /// A penalty stands in for counts that were not seen, and does not follow the typical taxon when
    /// that moves. The move would then decide among replicates that all but tie, so only as much of
    /// a penalised effect is tested as it cannot explain.
    pub fn less_leeway(&self, mut effects: Vec<f64>) -> Vec<f64> {
        let taxa = effects
            .chunks_exact_mut(self.traits)
            .zip(&self.is_penalised);
        for (own, _) in taxa.filter(|taxon| *taxon.1 && self.options.leeway > 0.0) {
            let kept = (1.0 - self.options.leeway / self.spread.of(own)).max(0.0);
            own.iter_mut().for_each(|effect| *effect *= kept);
        }
        effects
    }

    /// Whether a taxon's effects are tested by their [`Spread`].
    pub fn is_joint(&self) -> bool {
        !self.options.factors.is_empty()
    }

    /// The tests, if each weighting has `width` components: one of each, and an omnibus of several.
    pub fn family_of(&self, width: usize, sides: Sides) -> Family {
        let weightings = &self.options.weightings;
        let test = |(w, weighting): (usize, &Weighting)| Hypothesis {
            name: weighting.name(),
            components: w * width..(w + 1) * width,
        };
        let components = weightings.len() * width;
        let omnibus = (weightings.len() > 1).then_some(Hypothesis {
            name: "omnibus",
            components: 0..components,
        });
        Family {
            components,
            sides,
            tests: weightings
                .iter()
                .enumerate()
                .map(test)
                .chain(omnibus)
                .collect(),
        }
    }

    /// Fits `replicates` in parallel, and keeps the `len` values that each one's effects give.
    pub fn block_of<I: IntoIterator<Item = f32>>(
        &self,
        replicates: &[Replicate],
        len: usize,
        values: impl Fn(Vec<f64>) -> I + Sync,
    ) -> Result<Block, Interrupted> {
        let sweep = |replicates: &[Replicate]| {
            let coefficients = self.batch.refit(replicates)?;
            self.monitor.advance(replicates.len() as u64);
            Ok(Block::new(replicates.len(), len, |r| {
                values(self.centre(|i| coefficients.get(r, i)))
            }))
        };
        let sweeps = replicates.par_chunks(SWEEP).with_max_len(1).map(sweep);
        Ok(Block::concat(sweeps.collect::<Result<_, _>>()?))
    }

    pub fn len(&self) -> usize {
        self.sources.len()
    }
}

impl Statistic for Effects<'_> {
    fn family(&self) -> Family {
        self.family_of(self.traits, Sides::Both)
    }

    fn observed(&self) -> Result<Vec<f64>, Interrupted> {
        let coefficients = self.batch.refit(&[Replicate::Observed])?;
        Ok(self.less_leeway(self.centre(|i| coefficients.get(0, i))))
    }

    fn block(
        &self,
        replicates: &[Replicate],
        record: impl Fn(usize, f64) -> f32 + Sync,
    ) -> Result<Block, Interrupted> {
        self.block_of(replicates, self.len(), |effects| {
            effects
                .into_iter()
                .enumerate()
                .map(|(i, effect)| record(i, effect))
        })
    }
}

/// Turns a float's bits into an integer that sorts as the float does, which is twice as quick, and
/// turns that back.
fn in_order(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

/// The median of the values that are not NaN. One alone, such as the reference's, is compared with
/// nothing, and has none. `keys` is room to work in.
pub fn median(values: impl ExactSizeIterator<Item = f64>, keys: &mut Vec<i64>) -> f64 {
    keys.resize(values.len(), 0);
    let mut known = 0;
    for value in values {
        keys[known] = in_order(value.to_bits() as i64);
        known += usize::from(!value.is_nan());
    }
    if known < 2 {
        return f64::NAN;
    }
    let keys = &mut keys[..known];
    let value = |key: i64| f64::from_bits(in_order(key) as u64);
    let is_odd = keys.len() % 2 == 1;
    let (below, &mut middle, _) = keys.select_nth_unstable(keys.len() / 2);
    let other = if is_odd {
        None
    } else {
        below.iter().copied().max()
    };
    (value(other.unwrap_or(middle)) + value(middle)) / 2.0
}
