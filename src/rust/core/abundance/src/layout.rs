//! How a replicate's rows become the solver's cells.

use ndarray::ArrayView1;

use crate::design::{Design, Groups, rounded};
use crate::logistic::{Regression, Sums};
use crate::scheme::{Replicate, Scheme, TraitValues};

/// Rows are merged when that leaves at most this many cells for each of them.
const WORTH_MERGING: f64 = 0.6;

/// A design with its resampling.
#[derive(Debug)]
pub struct Layout {
    pub design: Design,
    pub values: TraitValues,
    /// The independent unit of each row.
    units: Vec<usize>,
    n_units: usize,
    pub grid: Option<Grid>,
}

/// A cell for every pairing of a row's fixed covariates with a trait value that it can be dealt.
/// Two groups without confounders make two cells a table, whatever the number of samples.
#[derive(Debug)]
pub struct Grid {
    /// The covariates of one cell after another. They are the same in every replicate.
    pub x: Vec<f64>,
    /// A row that is dealt value `v` of the pool goes to cell `offsets[row] + v`.
    offsets: Vec<isize>,
}

/// One replicate on one layout.
#[derive(Debug)]
pub enum Arrangement {
    /// The covariates of one row after another: zeros for a row that is left out.
    Rows(Vec<f64>),
    /// The rows in order of their cell of the grid, and where each cell ends.
    Merged { members: Vec<u32>, ends: Vec<u32> },
}

impl Layout {
    pub fn new(design: Design, scheme: &Scheme, n_tables: usize) -> Self {
        let values = TraitValues::new(&design, scheme, n_tables);
        let units: Vec<_> = design
            .rows
            .iter()
            .map(|row| scheme.units.of[row.sample])
            .collect();
        let mut layout = Self {
            design,
            values,
            n_units: Groups::new(&units).len(),
            units,
            grid: None,
        };
        layout.grid = layout.grid_if_small();
        layout
    }

    /// How many independent units have rows here.
    pub fn units(&self) -> usize {
        self.n_units
    }

    fn grid_if_small(&self) -> Option<Grid> {
        let (design, values) = (&self.design, &self.values);
        let fixed = |(i, row): (usize, &crate::design::Row)| {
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
        let (mut x, mut offsets) = (Vec::new(), Vec::new());
        for &row in &kinds.first {
            offsets.push((x.len() / design.columns()) as isize - pool(row).start as isize);
            pool(row).for_each(|value| self.push_covariates(row, value, &mut x));
        }
        Some(Grid {
            x,
            offsets: kinds.of.iter().map(|&kind| offsets[kind]).collect(),
        })
    }

    #[inline]
    fn push_covariates(&self, row: usize, value: usize, x: &mut Vec<f64>) {
        fn slice(row: ArrayView1<'_, f64>) -> &[f64] {
            row.to_slice().expect("rows are contiguous")
        }
        x.extend_from_slice(slice(self.design.nuisance.row(row)));
        let moving = slice(self.values.pool.row(value));
        x.extend(
            slice(self.values.staying.row(row))
                .iter()
                .zip(moving)
                .map(|(a, b)| a + b),
        );
    }

    pub fn arrange(&self, replicate: Replicate) -> Arrangement {
        let (n, width) = (self.units.len(), self.design.columns());
        let is_in =
            |row: usize| !matches!(replicate, Replicate::Without(unit) if unit == self.units[row]);
        let Some(grid) = &self.grid else {
            let mut x = Vec::with_capacity(n * width);
            for row in 0..n {
                if is_in(row) {
                    self.push_covariates(row, self.values.dealt(row, replicate), &mut x);
                }
                x.resize((row + 1) * width, 0.0);
            }
            return Arrangement::Rows(x);
        };
        // A counting sort: `ends` holds each cell's size, then its start, then its end.
        let mut ends = vec![0; grid.x.len() / width];
        let mut placed = Vec::with_capacity(n);
        for row in (0..n).filter(|&row| is_in(row)) {
            let cell = self
                .values
                .dealt(row, replicate)
                .wrapping_add_signed(grid.offsets[row]);
            placed.push((row as u32, cell as u32));
            ends[cell] += 1;
        }
        ends.iter_mut()
            .fold(0, |start, end| start + std::mem::replace(end, start));
        let mut members = vec![0; placed.len()];
        for (row, cell) in placed {
            members[ends[cell as usize] as usize] = row;
            ends[cell as usize] += 1;
        }
        Arrangement::Merged { members, ends }
    }

    /// The regression of one taxon, whose data by row are `rows`.
    pub fn regression(&self, arrangement: &Arrangement, rows: &Sums<f64>) -> Regression {
        let (x, sums) = match (arrangement, &self.grid) {
            (Arrangement::Rows(x), _) => (x, rows.clone()),
            (Arrangement::Merged { members, ends }, grid) => {
                let mut sums = Sums::default();
                sums.merge(rows, members, ends, 0.0);
                (&grid.as_ref().expect("rows merge on a grid").x, sums)
            }
        };
        Regression {
            x: x.clone(),
            width: self.design.columns(),
            traits: self.design.residuals.ncols(),
            sums,
        }
    }
}
