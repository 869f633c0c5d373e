//! Effects: the trait's coefficients, centred on their median over the taxa.
//!
//! A *component* is one trait column under one weighting. Effects are listed by taxon, then
//! weighting, then column.

use combiseq_compute::{Interrupted, Monitor};
use combiseq_resampling::{Block, Family, Hypothesis, Replicate, Sides, Statistic};
use rayon::prelude::*;

use crate::batch::Refit;
use crate::model::{Model, Weighting};

/// The data are read from memory once for this many replicates.
const SWEEP: usize = 32;

pub struct Effects<'a> {
    batch: Box<dyn Refit + 'a>,
    monitor: &'a Monitor,
    weightings: Vec<Weighting>,
    /// The number of components of each taxon.
    pub components: usize,
    /// How many of them belong to each weighting.
    pub traits: usize,
    /// Where each effect's coefficient is among those of one replicate. The reference has none.
    sources: Vec<Option<u32>>,
}

impl<'a> Effects<'a> {
    pub fn new(model: &Model, batch: Box<dyn Refit + 'a>, monitor: &'a Monitor) -> Self {
        let traits = model.traits();
        let columns = |fit: &Option<usize>| {
            let fit = *fit;
            (0..traits).map(move |k| Some((fit? * traits + k) as u32))
        };
        Self {
            batch,
            monitor,
            weightings: model.weightings.clone(),
            components: model.fit_of[0].len() * traits,
            traits,
            sources: model.fit_of.iter().flatten().flat_map(columns).collect(),
        }
    }

    /// The effects of one replicate, from its coefficients by fit and then trait column.
    pub fn centre(&self, coefficient: impl Fn(usize) -> f64) -> Vec<f64> {
        let raw = |source: &Option<u32>| source.map_or(0.0, |i| coefficient(i as usize));
        let mut effects: Vec<f64> = self.sources.iter().map(raw).collect();
        let mut keys = Vec::new();
        for component in 0..self.components {
            let taxa = effects.chunks_exact(self.components);
            let median = median(taxa.map(|taxon| taxon[component]), &mut keys);
            for taxon in effects.chunks_exact_mut(self.components) {
                taxon[component] -= median;
            }
        }
        effects
    }
}

impl Statistic for Effects<'_> {
    /// Each weighting has a test, and several have an omnibus test too.
    fn family(&self) -> Family {
        let test = |(w, weighting): (usize, &Weighting)| Hypothesis {
            name: weighting.name(),
            components: w * self.traits..(w + 1) * self.traits,
        };
        let omnibus = (self.weightings.len() > 1).then_some(Hypothesis {
            name: "omnibus",
            components: 0..self.components,
        });
        Family {
            components: self.components,
            sides: Sides::Both,
            tests: self
                .weightings
                .iter()
                .enumerate()
                .map(test)
                .chain(omnibus)
                .collect(),
        }
    }

    fn observed(&self) -> Result<Vec<f64>, Interrupted> {
        let coefficients = self.batch.refit(&[Replicate::Observed])?;
        Ok(self.centre(|i| coefficients.get(0, i)))
    }

    fn block(
        &self,
        replicates: &[Replicate],
        record: impl Fn(usize, f64) -> f32 + Sync,
    ) -> Result<Block, Interrupted> {
        let sweep = |replicates: &[Replicate]| {
            let coefficients = self.batch.refit(replicates)?;
            self.monitor.advance(replicates.len() as u64);
            Ok(Block::new(replicates.len(), self.sources.len(), |r| {
                let effects = self.centre(|i| coefficients.get(r, i)).into_iter();
                effects.enumerate().map(|(i, effect)| record(i, effect))
            }))
        };
        let sweeps = replicates.par_chunks(SWEEP).with_max_len(1).map(sweep);
        Ok(Block::concat(sweeps.collect::<Result<_, _>>()?))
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
