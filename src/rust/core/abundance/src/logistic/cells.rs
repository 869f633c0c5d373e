//! The solver's view of a regression. A cell is a row, or several rows with the same covariates.

use super::Real;

/// Cells are handled this many at a time, which hides the exponential's latency.
pub const BLOCK: usize = 4;

/// The data of each cell: sums over its rows, with weight w and the taxon's share y.
#[derive(Debug, Clone)]
pub struct Sums<V> {
    /// The sums of `w` and `w y`.
    pub linear: Vec<[V; 2]>,
    /// The sum of `w y^2`. Empty unless the equation needs it.
    pub square: Vec<[V; 1]>,
}

impl<V> Default for Sums<V> {
    fn default() -> Self {
        Self {
            linear: Vec::new(),
            square: Vec::new(),
        }
    }
}

impl<V: Copy + std::ops::Add<Output = V>> Sums<V> {
    /// Fills the last block with cells of no weight.
    pub fn pad(&mut self, zero: V) {
        self.linear
            .resize(self.linear.len().next_multiple_of(BLOCK), [zero; 2]);
        self.square
            .resize(self.square.len().next_multiple_of(BLOCK), [zero]);
    }

    /// Becomes the sums of `rows` over each cell: cell `c` has `members[ends[c - 1]..ends[c]]`.
    #[inline(always)]
    pub fn merge(&mut self, rows: &Self, members: &[u32], ends: &[u32], zero: V) {
        merge(&mut self.linear, &rows.linear, members, ends, zero);
        merge(&mut self.square, &rows.square, members, ends, zero);
        self.pad(zero);
    }
}

#[inline(always)]
fn merge<V: Copy + std::ops::Add<Output = V>, const N: usize>(
    cells: &mut Vec<[V; N]>,
    rows: &[[V; N]],
    members: &[u32],
    ends: &[u32],
    zero: V,
) {
    cells.clear();
    if rows.is_empty() {
        return;
    }
    let mut start = 0;
    for &end in ends {
        let (pairs, last) = members[start as usize..end as usize].as_chunks::<2>();
        let mut sum = last.first().map_or([zero; N], |&row| rows[row as usize]);
        for &[a, b] in pairs {
            let (a, b) = (&rows[a as usize], &rows[b as usize]);
            for k in 0..N {
                sum[k] = sum[k] + (a[k] + b[k]);
            }
        }
        cells.push(sum);
        start = end;
    }
}

/// One column, or one product of two columns, on the cells of a block.
#[derive(Debug, Clone, Copy)]
pub struct Term<T> {
    /// The column, or the product's place in a packed lower triangle.
    pub slot: usize,
    pub x: [T; BLOCK],
}

/// A design matrix by blocks of cells. Terms that are zero throughout a block are left out, so a
/// factor costs little more than one column, whatever its number of levels.
#[derive(Debug, Clone, Default)]
pub struct Cells<T> {
    pub width: usize,
    columns: Vec<Term<T>>,
    products: Vec<Term<T>>,
    /// Where each block starts in `columns` and `products`, and where the last one ends.
    starts: Vec<[usize; 2]>,
}

/// The place of `(row, column)` in a packed lower triangle.
#[inline(always)]
pub fn packed(row: usize, column: usize) -> usize {
    row * (row + 1) / 2 + column
}

impl<T: Real> Cells<T> {
    /// `x` holds `width` values for one cell after another.
    pub fn new(x: &[f64], width: usize) -> Self {
        let blocks = x.len().div_ceil(BLOCK * width);
        let mut columns = Vec::with_capacity(blocks * width.min(8));
        let mut products = Vec::with_capacity(blocks * packed(width.min(8), 0));
        let mut starts = Vec::with_capacity(blocks + 1);
        starts.push([0, 0]);
        for block in x.chunks(BLOCK * width) {
            let first = columns.len();
            for slot in 0..width {
                let x =
                    std::array::from_fn(|i| T::of(*block.get(i * width + slot).unwrap_or(&0.0)));
                if x != [T::default(); BLOCK] {
                    columns.push(Term { slot, x });
                }
            }
            for (k, a) in columns[first..].iter().enumerate() {
                for b in &columns[first..=first + k] {
                    let x = std::array::from_fn(|i| a.x[i] * b.x[i]);
                    if x != [T::default(); BLOCK] {
                        products.push(Term {
                            slot: packed(a.slot, b.slot),
                            x,
                        });
                    }
                }
            }
            starts.push([columns.len(), products.len()]);
        }
        Self {
            width,
            columns,
            products,
            starts,
        }
    }

    /// The columns and the products of each block.
    #[inline(always)]
    pub fn blocks(&self) -> impl ExactSizeIterator<Item = (&[Term<T>], &[Term<T>])> {
        self.starts.windows(2).map(|span| {
            let (from, to) = (span[0], span[1]);
            (
                &self.columns[from[0]..to[0]],
                &self.products[from[1]..to[1]],
            )
        })
    }
}
