//! The solver's view of the data, which enter only through sums over the rows of each cell.

use std::ops::{Add, Sub};

use super::Real;

/// With weight `w` and the taxon's share `y`. `V` is one number, or one for each lane.
#[derive(Debug, Clone)]
pub struct Sums<V> {
    /// For each cell, the sums of `w` and `w y`.
    pub linear: Vec<[V; 2]>,
    /// For each cell, the sum of `w y^2`. Empty unless the equation needs it.
    pub square: Vec<[V; 1]>,
    /// The sum of `w y` over all cells.
    pub observed: V,
    /// The totals of `linear`, if no sum of its entries is ever rounded.
    pub exact_totals: Option<[V; 2]>,
}

impl Sums<f64> {
    pub fn of_rows(linear: Vec<[f64; 2]>, square: Vec<[f64; 1]>) -> Self {
        let observed = linear.iter().map(|row| row[1]).sum();
        Self {
            linear,
            square,
            observed,
            exact_totals: None,
        }
    }

    pub fn weight(&self) -> f64 {
        self.linear.iter().map(|cell| cell[0]).sum()
    }

    /// Whether these are whole numbers, and few enough for `T` to add them without rounding.
    pub fn is_exact<T: Real>(&self) -> bool {
        let is_whole = |&x: &f64| x == (x as i64) as f64;
        self.weight() <= 2.0 / T::EPSILON && self.linear.iter().flatten().all(is_whole)
    }
}

impl<V: Copy + Add<Output = V> + Sub<Output = V>> Sums<V> {
    pub fn empty(zero: V) -> Self {
        Self {
            linear: Vec::new(),
            square: Vec::new(),
            observed: zero,
            exact_totals: None,
        }
    }

    /// Sets the data of several fits side by side. `lanes` makes a vector from each fit's value.
    pub fn in_lanes(fits: &[Sums<f64>], lanes: impl Fn(&dyn Fn(usize) -> f64) -> V) -> Self {
        let linear = |cell: usize| [0, 1].map(|k| lanes(&|fit| fits[fit].linear[cell][k]));
        let square = |cell: usize| [lanes(&|fit| fits[fit].square[cell][0])];
        Self {
            linear: (0..fits[0].linear.len()).map(linear).collect(),
            square: (0..fits[0].square.len()).map(square).collect(),
            observed: lanes(&|fit| fits[fit].observed),
            exact_totals: None,
        }
    }

    /// Becomes the sums of `rows` over each cell. Cell `c` has `members[ends[c - 1]..ends[c]]`, and
    /// the members after the last cell are left out.
    #[inline(always)]
    pub fn merge(&mut self, rows: &Self, members: &[u32], ends: &[u32], zero: V) {
        let cell =
            |c: usize| &members[if c == 0 { 0 } else { ends[c - 1] as usize }..ends[c] as usize];
        // Where sums are exact, the largest cell is what the others leave of the total.
        let largest = rows
            .exact_totals
            .and_then(|_| (0..ends.len()).max_by_key(|&c| cell(c).len()));
        let mut taken = sum(
            &rows.linear,
            &members[ends[ends.len() - 1] as usize..],
            zero,
        );
        self.observed = zero;
        self.linear.clear();
        self.square.clear();
        for c in 0..ends.len() {
            let sums = sum(
                &rows.linear,
                if Some(c) == largest { &[] } else { cell(c) },
                zero,
            );
            self.linear.push(sums);
            taken = [taken[0] + sums[0], taken[1] + sums[1]];
            self.observed = self.observed + sums[1];
            if !rows.square.is_empty() {
                self.square.push(sum(&rows.square, cell(c), zero));
            }
        }
        if let (Some(c), Some(totals)) = (largest, rows.exact_totals) {
            self.linear[c] = [totals[0] - taken[0], totals[1] - taken[1]];
            self.observed = self.observed + self.linear[c][1];
        }
    }
}

#[inline(always)]
fn sum<V: Copy + Add<Output = V>, const N: usize>(
    rows: &[[V; N]],
    members: &[u32],
    zero: V,
) -> [V; N] {
    let (pairs, last) = members.as_chunks::<2>();
    let mut sum = last.first().map_or([zero; N], |&row| rows[row as usize]);
    for &[a, b] in pairs {
        let (a, b) = (&rows[a as usize], &rows[b as usize]);
        for k in 0..N {
            sum[k] = sum[k] + (a[k] + b[k]);
        }
    }
    sum
}
