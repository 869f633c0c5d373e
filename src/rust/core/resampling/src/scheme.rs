//! Which units are independent, and how a replicate rearranges them.

use std::hash::Hash;

use statrs::function::factorial::ln_factorial;

use crate::{Error, Groups, Shuffler};

/// A version of the data. Units are known by their places: see [`Scheme::place`].
#[derive(Debug, Clone, Copy)]
pub enum Replicate<'a> {
    Observed,
    /// The unit in each place takes the trait of the unit whose place is given there.
    Permuted(&'a [u32]),
    /// The unit in each place keeps its trait's residuals (0), or changes their sign (1).
    Flipped(&'a [u32]),
    /// The observed data without one of [`Scheme::units`], for a jackknife.
    Without(usize),
}

impl Replicate<'_> {
    pub fn without(self) -> Option<usize> {
        match self {
            Self::Without(unit) => Some(unit),
            _ => None,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Scheme {
    /// The independent units: samples, or clusters of them.
    pub units: Groups,
    /// The place of each sample's unit.
    places: Vec<usize>,
    /// The number of units in each exchangeable block. `None` if signs are flipped instead.
    blocks: Option<Vec<usize>>,
}

impl Scheme {
    /// Whole `units` are exchanged, among those of one stratum and one kind. `strata` has a label
    /// for each sample, and `kind` gives one to each unit.
    pub fn permuting<K: Ord>(
        units: Groups,
        strata: Option<&[usize]>,
        kind: impl Fn(usize) -> K,
    ) -> Result<Self, Error> {
        let stratum = |sample: usize| strata.map_or(0, |of| of[sample]);
        let astray = |&i: &usize| stratum(i) != stratum(units.first[units.of[i]]);
        let samples: Vec<usize> = (0..units.of.len()).filter(astray).collect();
        if !samples.is_empty() {
            return Err(Error::ClustersSpanStrata { samples });
        }

        // Within a block units keep their order, as the seed's meaning needs.
        let block = |&unit: &usize| (stratum(units.first[unit]), kind(unit));
        let mut order: Vec<usize> = (0..units.len()).collect();
        order.sort_by_key(block);
        let mut place = vec![0; units.len()];
        for (i, &unit) in order.iter().enumerate() {
            place[unit] = i;
        }
        let blocks = order.chunk_by(|a, b| block(a) == block(b));
        Ok(Self {
            places: units.of.iter().map(|&unit| place[unit]).collect(),
            blocks: Some(blocks.map(<[_]>::len).collect()),
            units,
        })
    }

    /// Samples are exchanged within their `groups`. That allows for a skewed or unbalanced trait,
    /// but not for samples that are correlated in time.
    pub fn shuffling_within(groups: &Groups) -> Self {
        let samples = Groups::new(0..groups.of.len());
        Self::permuting(samples, Some(&groups.of), |_| ()).expect("a sample has one group")
    }

    /// The trait's residuals, centred within `clusters`, change sign in whole clusters. That allows
    /// for samples that are correlated in time, but takes each cluster's sum to be symmetric. Unless
    /// the residuals [are](Groups::are_symmetric), a test needs [`Self::shuffling_within`] too.
    pub fn flipping(clusters: Groups) -> Self {
        Self {
            places: clusters.of.clone(),
            units: clusters,
            blocks: None,
        }
    }

    pub fn flips(&self) -> bool {
        self.blocks.is_none()
    }

    /// The place of a sample's unit in a replicate. Units that may be exchanged are neighbours.
    pub fn place(&self, sample: usize) -> usize {
        self.places[sample]
    }

    /// How many places a replicate has.
    pub fn places(&self) -> usize {
        let blocks = self.blocks.as_ref();
        blocks.map_or(self.units.len(), |sizes| sizes.iter().sum())
    }

    /// The next `count` replicates, one after another, in the memory of `drawn`. Each block draws
    /// all of its own in turn.
    pub fn draw(&self, shuffler: &mut Shuffler, count: usize, mut drawn: Vec<u32>) -> Vec<u32> {
        let places: Vec<u32> = (0..self.places() as u32).collect();
        drawn.resize(count * places.len(), 0);
        let Some(blocks) = &self.blocks else {
            shuffler.toss(&mut drawn);
            return drawn;
        };
        let mut start = 0;
        for size in blocks {
            let block = start..start + size;
            for permutation in drawn.chunks_exact_mut(places.len()) {
                shuffler.shuffle(&places[block.clone()], &mut permutation[block.clone()]);
            }
            start = block.end;
        }
        drawn
    }

    /// The number of units in each exchangeable block, in the order of their places.
    pub fn blocks(&self) -> Option<&[usize]> {
        self.blocks.as_deref()
    }

    /// The replicates that [`Self::draw`] gave.
    pub fn replicates<'a>(&self, drawn: &'a [u32]) -> Vec<Replicate<'a>> {
        let replicate = if self.flips() {
            Replicate::Flipped
        } else {
            Replicate::Permuted
        };
        drawn.chunks(self.places()).map(replicate).collect()
    }

    /// How many distinct replicates there are. `held` stands for the trait's values in each place,
    /// and `is_zero` says of one whether a change of sign leaves it as it is.
    pub fn arrangements<K: Hash + Eq>(
        &self,
        mut held: impl Iterator<Item = K>,
        is_zero: impl Fn(&K) -> bool,
    ) -> f64 {
        let Some(blocks) = &self.blocks else {
            return (held.filter(|values| !is_zero(values)).count() as f64).exp2();
        };
        let in_block = |&size: &usize| {
            let repeats = Groups::new(held.by_ref().take(size)).sizes();
            let ln_repeats: f64 = repeats.iter().map(|&k| ln_factorial(k as u64)).sum();
            ln_factorial(size as u64) - ln_repeats
        };
        blocks.iter().map(in_block).sum::<f64>().exp().round()
    }
}
