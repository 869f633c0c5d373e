//! How a replicate's rows become the solver's cells.

use combiseq_resampling::{Groups, Replicate, Scheme};
use combiseq_study::{Design, Row};
use ndarray::{Axis, concatenate};

use crate::logistic::{Cells, Columns, Merging, Real, Regression, Sums, merge};
use crate::values::{TraitValues, rounded};

/// Rows are merged when that leaves at most this many cells for each of them.
const WORTH_MERGING: f64 = 0.6;

/// A design with its resampling.
#[derive(Debug)]
pub struct Layout {
    pub design: Design,
    pub values: TraitValues,
    /// The covariates of one row after another, without the part of the trait that moves.
    fixed: Vec<f64>,
    rows_of_unit: Vec<Vec<usize>>,
    grid: Option<Grid>,
}

/// A cell for every pairing of a row's fixed covariates with a trait value that it can be dealt.
/// Two groups without confounders make two cells a table, whatever the number of samples.
#[derive(Debug)]
struct Grid {
    /// The covariates of one cell after another. They are the same in every replicate.
    x: Vec<f64>,
    /// A row that is dealt value `v` of the pool goes to cell `offsets[row] + v`.
    offsets: Vec<i32>,
}

/// One replicate on one layout.
#[derive(Debug)]
pub enum Arrangement {
    /// The value of the pool that each row is dealt, and the unit that is left out.
    Rows {
        dealt: Vec<u32>,
        without: Option<usize>,
    },
    /// The rows, in the cells of the grid.
    Merged(Merging),
}

impl Arrangement {
    pub fn merging(&self) -> Option<&Merging> {
        match self {
            Self::Rows { .. } => None,
            Self::Merged(merging) => Some(merging),
        }
    }
}

impl Layout {
    pub fn new(design: Design, scheme: &Scheme, n_tables: usize) -> Self {
        let values = TraitValues::new(&design, scheme, n_tables);
        let mut rows_of_unit = vec![Vec::new(); scheme.units.len()];
        for (i, row) in design.rows.iter().enumerate() {
            rows_of_unit[scheme.units.of[row.sample]].push(i);
        }
        let fixed = concatenate![Axis(1), design.nuisance, values.staying]
            .iter()
            .copied()
            .collect();
        let mut layout = Self {
            design,
            values,
            fixed,
            rows_of_unit,
            grid: None,
        };
        layout.grid = layout.grid_if_small();
        layout
    }

    pub fn columns(&self) -> Columns {
        let traits = self.design.residuals.ncols();
        Columns {
            all: self.design.nuisance.ncols() + traits,
            indicators: self.design.indicators,
            traits,
        }
    }

    /// How many independent units have rows here.
    pub fn units(&self) -> usize {
        self.rows_of_unit
            .iter()
            .filter(|rows| !rows.is_empty())
            .count()
    }

    fn grid_if_small(&self) -> Option<Grid> {
        let (design, values) = (&self.design, &self.values);
        let fixed = |(i, row): (usize, &Row)| {
            (
                row.table,
                rounded(design.nuisance.row(i)),
                rounded(values.staying.row(i)),
            )
        };
        let kinds = Groups::new(design.rows.iter().enumerate().map(fixed));
        let pool = |row: usize| values.pool_of_table[design.rows[row].table].clone();
        let cells: usize = kinds.first.iter().map(|&row| pool(row).len()).sum();
        if cells as f64 > WORTH_MERGING * design.rows.len() as f64 {
            return None;
        }
        let width = self.columns().all;
        let (mut x, mut offsets) = (Vec::new(), Vec::new());
        for &row in &kinds.first {
            offsets.push((x.len() / width) as i32 - pool(row).start as i32);
            x.extend(self.row_covariates(pool(row).map(|value| (row, value as u32))));
        }
        Some(Grid {
            x,
            offsets: kinds.of.iter().map(|&kind| offsets[kind]).collect(),
        })
    }

    /// Adds `value` of the pool to a row's fixed covariates.
    #[inline(always)]
    fn add_trait(&self, value: usize, x: &mut [f64]) {
        let first = x.len() - self.values.pool.ncols();
        for (k, x) in x[first..].iter_mut().enumerate() {
            *x += self.values.pool[(value, k)];
        }
    }

    pub fn arrange(&self, replicate: Replicate) -> Arrangement {
        let width = self.columns().all;
        let mut dealt = self.values.dealt(replicate);
        let without = replicate.without();
        let Some(grid) = &self.grid else {
            return Arrangement::Rows { dealt, without };
        };

        let n_cells = grid.x.len() / width;
        dealt
            .iter_mut()
            .zip(&grid.offsets)
            .for_each(|(value, &offset)| *value = value.wrapping_add_signed(offset));
        self.rows_of(without)
            .iter()
            .for_each(|&row| dealt[row] = n_cells as u32);
        Arrangement::Merged(Merging::new(&dealt, n_cells))
    }

    /// The covariates of the cells, if rows merge.
    pub fn grid(&self) -> Option<&[f64]> {
        Some(&self.grid.as_ref()?.x)
    }

    pub fn rows_of(&self, unit: Option<usize>) -> &[usize] {
        unit.map_or(&[], |unit| &self.rows_of_unit[unit])
    }

    /// The covariates of one cell after another: zeros for a row that is left out.
    pub fn covariates(&self, arrangement: &Arrangement) -> Vec<f64> {
        let Arrangement::Rows { dealt, without } = arrangement else {
            return self.grid().expect("rows merge on a grid").to_vec();
        };
        let (mut x, width) = (
            self.row_covariates(dealt.iter().copied().enumerate()),
            self.columns().all,
        );
        for row in self.rows_of(*without) {
            x[row * width..][..width].fill(0.0);
        }
        x
    }

    /// The covariates of some rows, each with the value of the pool that it is dealt.
    fn row_covariates(&self, rows: impl Iterator<Item = (usize, u32)>) -> Vec<f64> {
        let (mut x, width) = (Vec::new(), self.columns().all);
        for (row, value) in rows {
            let start = x.len();
            x.extend_from_slice(&self.fixed[row * width..][..width]);
            self.add_trait(value as usize, &mut x[start..]);
        }
        x
    }

    /// A unit's rows in the observed data.
    pub fn cells_of<T: Real>(&self, unit: usize) -> Cells<T> {
        let rows = self.rows_of_unit[unit]
            .iter()
            .map(|&row| (row, self.values.own(row)));
        Cells::new(&self.row_covariates(rows), self.columns())
    }

    /// The cells of an arrangement, unless they are the `observed` ones.
    pub fn cells<T: Real>(
        &self,
        arrangement: &Arrangement,
        observed: &Cells<T>,
    ) -> Option<Cells<T>> {
        match arrangement {
            Arrangement::Merged(_) => None,
            Arrangement::Rows {
                dealt,
                without: None,
            } => {
                let (mut cells, Columns { all, traits, .. }) = (observed.clone(), observed.columns);
                for k in 0..traits {
                    let (staying, pool) =
                        (self.values.staying.column(k), self.values.pool.column(k));
                    cells.set_slope(all - traits + k, |row| {
                        staying[row] + pool[dealt[row] as usize]
                    });
                }
                Some(cells)
            }
            _ => Some(Cells::new(&self.covariates(arrangement), observed.columns)),
        }
    }

    /// The regression of one taxon, whose data by row are `rows`. Only the observed design is known
    /// to have independent columns.
    pub fn regression(
        &self,
        arrangement: &Arrangement,
        is_observed: bool,
        rows: &Sums<f64>,
    ) -> Regression {
        let mut sums = Sums::empty(0.0);
        match arrangement {
            Arrangement::Rows { .. } => sums.clone_from(rows),
            Arrangement::Merged(merging) => {
                merge(rows, &[merging], 0.0, std::slice::from_mut(&mut sums))
            }
        }
        Regression {
            x: self.covariates(arrangement),
            columns: self.columns(),
            sums,
            has_full_rank: is_observed && rows.linear.iter().all(|row| row[0] > 0.0),
        }
    }
}
