//! The solver's view of a design. A cell is a row, or several rows with the same covariates.

use std::ops::Range;

use super::Real;

/// Slopes are handled this many at a time, so that their sums fit in sixteen registers.
pub const TILE: usize = 3;
/// Cells are handled this many at a time, so that one pass finds another's results in the fastest
/// cache. It limits the rounding error of their sums too.
pub const BLOCK: usize = 192;

/// How many columns a design has. Those after the indicators are the slopes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Columns {
    pub all: usize,
    /// The first so many add up to one.
    pub indicators: usize,
    /// The last so many are the trait.
    pub traits: usize,
}

impl Columns {
    /// There is one even if there are no slopes.
    #[inline(always)]
    pub fn tiles(self) -> usize {
        (self.all - self.indicators).div_ceil(TILE).max(1)
    }
}

/// A design matrix, by blocks of cells.
#[derive(Debug, Clone)]
pub struct Cells<T> {
    pub columns: Columns,
    pub blocks: Vec<Block<T>>,
}

/// Cells by runs that agree in every indicator. Within a run those act as one intercept, so tables
/// and factors cost little, whatever their number of levels.
#[derive(Debug, Clone)]
pub struct Block<T> {
    pub columns: Columns,
    /// Which cells of the design these are.
    pub cells: Range<usize>,
    /// The slopes of every cell, for one tile after another.
    slopes: Vec<[T; TILE]>,
    /// The column and value of the indicators that are not zero, for one run after another.
    indicators: Vec<(usize, T)>,
    /// Where each run starts among the cells and in `indicators`, and where the last one ends.
    starts: Vec<[usize; 2]>,
}

/// Up to [`TILE`] columns of slopes.
#[derive(Clone, Copy)]
pub struct Tile<'a, T> {
    /// The first column, and how many there are.
    pub first: usize,
    pub width: usize,
    /// Each cell's values, padded with zeros.
    pub x: &'a [[T; TILE]],
}

impl<T: Real> Cells<T> {
    /// `x` holds the values of one cell after another.
    pub fn new(x: &[f64], columns: Columns) -> Self {
        let blocks = (0..).step_by(BLOCK).zip(x.chunks(BLOCK * columns.all));
        let blocks = blocks
            .map(|(first, x)| Block::new(first, x, columns))
            .collect();
        let mut cells = Self { columns, blocks };
        for column in columns.indicators..columns.all {
            cells.set_slope(column, |cell| x[cell * columns.all + column]);
        }
        cells
    }

    /// Gives each cell its `value` in a column that is no indicator.
    pub fn set_slope(&mut self, column: usize, value: impl Fn(usize) -> f64) {
        let slope = column - self.columns.indicators;
        for block in &mut self.blocks {
            let tile = &mut block.slopes[slope / TILE * block.cells.len()..];
            for (cell, x) in block.cells.clone().zip(tile) {
                x[slope % TILE] = T::of(value(cell));
            }
        }
    }

    pub fn len(&self) -> usize {
        self.blocks.last().map_or(0, |block| block.cells.end)
    }

    pub fn bytes(&self) -> usize {
        let bytes = |block: &Block<T>| {
            size_of_val(block.slopes.as_slice()) + size_of_val(block.indicators.as_slice())
        };
        self.blocks.iter().map(bytes).sum()
    }
}

impl<T: Real> Block<T> {
    /// Finds the runs of `x`, and leaves the slopes zero.
    fn new(first: usize, x: &[f64], columns: Columns) -> Self {
        let (mut indicators, mut starts, mut pattern) = (Vec::new(), Vec::new(), None);
        for (cell, x) in x.chunks_exact(columns.all).enumerate() {
            let own = &x[..columns.indicators];
            if pattern.replace(own) != Some(own) {
                starts.push([cell, indicators.len()]);
                let used = own.iter().enumerate().filter(|(_, x)| **x != 0.0);
                indicators.extend(used.map(|(column, &x)| (column, T::of(x))));
            }
        }
        let len = x.len() / columns.all;
        starts.push([len, indicators.len()]);
        Self {
            cells: first..first + len,
            slopes: vec![[T::default(); TILE]; columns.tiles() * len],
            columns,
            indicators,
            starts,
        }
    }

    /// The cells of each run, and its indicators.
    #[inline(always)]
    pub fn runs(&self) -> impl Iterator<Item = (Range<usize>, &[(usize, T)])> {
        self.starts.windows(2).map(|span| {
            let (from, to) = (span[0], span[1]);
            (from[0]..to[0], &self.indicators[from[1]..to[1]])
        })
    }

    /// All but the last are full.
    #[inline(always)]
    pub fn tile(&self, tile: usize) -> Tile<'_, T> {
        let first = self.columns.indicators + tile * TILE;
        Tile {
            first,
            width: TILE.min(self.columns.all - first),
            x: &self.slopes[tile * self.cells.len()..][..self.cells.len()],
        }
    }
}
