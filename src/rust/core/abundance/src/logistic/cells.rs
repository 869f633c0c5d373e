//! The solver's view of a design. A cell is a row, or several rows with the same covariates.

use std::ops::Range;

use super::Real;

/// Slopes are handled this many at a time, so that their sums fit in sixteen registers.
pub const TILE: usize = 3;
/// Sums are carried over at most this many cells at a time, which limits their rounding error.
const LONGEST_RUN: usize = 128;

/// How many columns a design has. Those after the indicators are the slopes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Columns {
    pub all: usize,
    /// The first so many add up to one.
    pub indicators: usize,
    /// The last so many are the trait.
    pub traits: usize,
}

/// A design matrix by runs of cells that agree in every indicator. Within a run those act as one
/// intercept, so tables and factors cost little, whatever their number of levels.
#[derive(Debug, Clone)]
pub struct Cells<T> {
    pub columns: Columns,
    /// The slopes of every cell, for one tile after another. There is at least one tile.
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
        let len = x.len() / columns.all;
        let tiles = (columns.all - columns.indicators).div_ceil(TILE).max(1);
        let mut cells = Self {
            columns,
            slopes: vec![[T::default(); TILE]; tiles * len],
            indicators: Vec::new(),
            starts: Vec::new(),
        };
        let (mut pattern, mut start): (&[f64], _) = (&[], 0);
        for (cell, x) in x.chunks_exact(columns.all).enumerate() {
            let own = &x[..columns.indicators];
            if own != pattern || cell - start == LONGEST_RUN {
                (pattern, start) = (own, cell);
                cells.starts.push([cell, cells.indicators.len()]);
                let used = own.iter().enumerate().filter(|(_, x)| **x != 0.0);
                cells
                    .indicators
                    .extend(used.map(|(column, &x)| (column, T::of(x))));
            }
        }
        cells.starts.push([len, cells.indicators.len()]);
        for column in columns.indicators..columns.all {
            cells.set_slope(column, x.chunks_exact(columns.all).map(|x| x[column]));
        }
        cells
    }

    /// Gives each cell a value in a column that is no indicator.
    pub fn set_slope(&mut self, column: usize, values: impl Iterator<Item = f64>) {
        let (slope, len) = (column - self.columns.indicators, self.len());
        for (cell, x) in self.slopes[slope / TILE * len..][..len]
            .iter_mut()
            .zip(values)
        {
            cell[slope % TILE] = T::of(x);
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.starts[self.starts.len() - 1][0]
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.slopes.as_slice()) + size_of_val(self.indicators.as_slice())
    }

    /// The cells of each run, and its indicators.
    #[inline(always)]
    pub fn runs(&self) -> impl Iterator<Item = (Range<usize>, &[(usize, T)])> {
        self.starts.windows(2).map(|span| {
            let (from, to) = (span[0], span[1]);
            (from[0]..to[0], &self.indicators[from[1]..to[1]])
        })
    }

    #[inline(always)]
    pub fn tiles(&self) -> usize {
        (self.columns.all - self.columns.indicators)
            .div_ceil(TILE)
            .max(1)
    }

    /// All but the last are full.
    #[inline(always)]
    pub fn tile(&self, tile: usize) -> Tile<'_, T> {
        let first = self.columns.indicators + tile * TILE;
        Tile {
            first,
            width: TILE.min(self.columns.all - first),
            x: &self.slopes[tile * self.len()..][..self.len()],
        }
    }
}
