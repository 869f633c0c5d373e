//! The solver's view of a design. A cell is a row, or several rows with the same covariates.

use super::Real;

/// Cells are handled this many at a time, which hides the exponential's latency.
pub const BLOCK: usize = 8;

/// One column, or one product of two columns, on the cells of a block.
#[derive(Debug, Clone, Copy)]
pub struct Term<T> {
    /// The column, or the product's place in a packed lower triangle.
    pub slot: usize,
    pub x: [T; BLOCK],
}

/// How many columns a design has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Columns {
    pub all: usize,
    /// The first so many add up to one.
    pub indicators: usize,
    /// The last so many are the trait.
    pub traits: usize,
}

/// A design matrix by blocks of cells. Terms that are zero throughout a block are left out, so a
/// factor costs little more than one column, whatever its number of levels.
#[derive(Debug, Clone)]
pub struct Cells<T> {
    pub columns: Columns,
    terms: Vec<Term<T>>,
    products: Vec<Term<T>>,
    /// Where each block starts in `terms` and `products`, and where the last one ends.
    starts: Vec<[usize; 2]>,
}

/// The place of `(row, column)` in a packed lower triangle.
#[inline(always)]
pub fn packed(row: usize, column: usize) -> usize {
    row * (row + 1) / 2 + column
}

impl<T: Real> Cells<T> {
    /// `x` holds the values of one cell after another.
    pub fn new(x: &[f64], columns: Columns) -> Self {
        let width = columns.all;
        let blocks = x.len().div_ceil(BLOCK * width);
        let mut terms: Vec<Term<T>> = Vec::with_capacity(blocks * width.min(8));
        let mut products = Vec::with_capacity(blocks * packed(width.min(8), 0));
        let mut starts = Vec::with_capacity(blocks + 1);
        starts.push([0, 0]);

        let is_used = |x: &[T; BLOCK]| x.iter().fold(false, |any, &x| any | (x != T::default()));
        let whole = x.chunks_exact(BLOCK * width);
        let mut last = whole.remainder().to_vec();
        last.resize(last.len().next_multiple_of(BLOCK * width), 0.0);
        for block in whole.chain(last.chunks_exact(BLOCK * width)) {
            let first = terms.len();
            for slot in 0..width {
                let x = std::array::from_fn(|i| T::of(block[i * width + slot]));
                if is_used(&x) {
                    terms.push(Term { slot, x });
                }
            }
            for (k, a) in terms[first..].iter().enumerate() {
                for b in &terms[first..=first + k] {
                    let x = std::array::from_fn(|i| a.x[i] * b.x[i]);
                    if is_used(&x) {
                        products.push(Term {
                            slot: packed(a.slot, b.slot),
                            x,
                        });
                    }
                }
            }
            starts.push([terms.len(), products.len()]);
        }
        Self {
            columns,
            terms,
            products,
            starts,
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.terms.as_slice()) + size_of_val(self.products.as_slice())
    }

    /// The columns and the products of each block.
    #[inline(always)]
    pub fn blocks(&self) -> impl ExactSizeIterator<Item = (&[Term<T>], &[Term<T>])> {
        self.starts.windows(2).map(|span| {
            let (from, to) = (span[0], span[1]);
            (&self.terms[from[0]..to[0]], &self.products[from[1]..to[1]])
        })
    }
}
