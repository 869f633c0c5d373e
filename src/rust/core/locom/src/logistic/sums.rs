//! The solver's view of the data, which enter only through sums over the rows of each cell.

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

impl<V: Copy> Sums<V> {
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
}
