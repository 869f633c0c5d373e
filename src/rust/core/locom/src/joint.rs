//! The joint test of a trait that has a factor of several levels, which no coding changes.

use combiseq_compute::Interrupted;
use combiseq_resampling::{Block, Family, Replicate, Sides, Statistic};

use crate::effects::Effects;

/// The spread of each taxon's effects, under each weighting.
pub struct Joint<'a>(pub &'a Effects<'a>);

impl Joint<'_> {
    pub fn sizes(&self, effects: &[f64]) -> Vec<f64> {
        effects
            .chunks(self.0.traits)
            .map(|own| self.0.spread.of(own))
            .collect()
    }
}

impl Statistic for Joint<'_> {
    fn family(&self) -> Family {
        self.0.family_of(1, Sides::Upper)
    }

    fn observed(&self) -> Result<Vec<f64>, Interrupted> {
        Ok(self.sizes(&self.0.observed()?))
    }

    fn block(
        &self,
        replicates: &[Replicate],
        record: impl Fn(usize, f64) -> f32 + Sync,
    ) -> Result<Block, Interrupted> {
        let len = self.0.len() / self.0.traits;
        self.0.block_of(replicates, len, |effects| {
            self.sizes(&effects)
                .into_iter()
                .enumerate()
                .map(|(i, size)| record(i, size))
        })
    }
}
