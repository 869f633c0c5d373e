//! What a test gives to be permuted.
//!
//! A statistic has the same number of *components* for each of its *items*, such as taxa. Its values
//! are listed by item, and then by component.

use std::ops::Range;

use combiseq_compute::Interrupted;
use rayon::prelude::*;

use crate::Replicate;

/// Replicates are stored side by side, this many at a time.
const TILE: usize = 8;

/// Which values speak against the null hypothesis.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sides {
    /// Those in either tail. They lie around zero.
    Both,
    /// Large ones. None is negative.
    Upper,
}

/// One test of every item. Of several components it takes the most extreme.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hypothesis {
    pub name: &'static str,
    pub components: Range<usize>,
}

/// The tests of a statistic.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Family {
    /// How many each item has.
    pub components: usize,
    pub sides: Sides,
    pub tests: Vec<Hypothesis>,
}

pub trait Statistic: Sync {
    fn family(&self) -> Family;

    /// The values on the observed data, computed exactly as a replicate's are.
    fn observed(&self) -> Result<Vec<f64>, Interrupted>;

    /// Keeps `record(index, value)` of each value in each replicate. NaN stands for no value.
    fn block(
        &self,
        replicates: &[Replicate],
        record: impl Fn(usize, f64) -> f32 + Sync,
    ) -> Result<Block, Interrupted>;
}

/// The values of several replicates.
pub struct Block {
    tiles: Vec<Vec<[f32; TILE]>>,
    pub replicates: usize,
}

impl Block {
    /// Takes the `len` values of each replicate from `values(replicate)`, in parallel.
    pub fn new<I: IntoIterator<Item = f32>>(
        replicates: usize,
        len: usize,
        values: impl Fn(usize) -> I + Sync,
    ) -> Self {
        let tile = |first: usize| {
            let mut tile = vec![[0.0; TILE]; len];
            for r in first..replicates.min(first + TILE) {
                for (kept, value) in tile.iter_mut().zip(values(r)) {
                    kept[r - first] = value;
                }
            }
            tile
        };
        let firsts = (0..replicates).into_par_iter().step_by(TILE);
        Self {
            tiles: firsts.map(tile).collect(),
            replicates,
        }
    }

    /// One block after another. All but the last hold a multiple of eight replicates.
    pub fn concat(blocks: Vec<Self>) -> Self {
        assert!(
            blocks
                .iter()
                .rev()
                .skip(1)
                .all(|b| b.replicates % TILE == 0)
        );
        Self {
            replicates: blocks.iter().map(|block| block.replicates).sum(),
            tiles: blocks.into_iter().flat_map(|block| block.tiles).collect(),
        }
    }

    /// Appends one value of every replicate to `out`.
    pub fn append(&self, index: usize, out: &mut Vec<f32>) {
        let start = out.len();
        out.resize(start + self.tiles.len() * TILE, 0.0);
        for (values, tile) in out[start..].as_chunks_mut().0.iter_mut().zip(&self.tiles) {
            *values = tile[index];
        }
        out.truncate(start + self.replicates);
    }
}
