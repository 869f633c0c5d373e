//! Turns the columns or the entries that a file reader has parsed into one samples x taxa matrix.
//!
//! R allocates the zeroed matrix and these functions add to it, so that running out of memory is
//! an ordinary R error. `group` gives each feature's column from 1, or 0 to leave it out.

use extendr_api::prelude::*;

use crate::convert::{Failure, Reply, field, reply};

/// Samples whose cells are written together: they are neighbours in each column of the result.
const SAMPLE_BLOCK: usize = 32;
/// Features whose columns of the result stay in the cache while a block of samples is written.
const FEATURE_BLOCK: usize = 128;

enum Column<'a> {
    Integer(&'a [i32]),
    Double(&'a [f64]),
}

impl<'a> Column<'a> {
    fn new(column: &'a Robj) -> Option<Self> {
        let integers = column.as_integer_slice().map(Self::Integer);
        integers.or_else(|| column.as_real_slice().map(Self::Double))
    }

    /// R's missing integer is negative and its missing double is NaN, so neither is a count.
    fn first_bad_cell(&self) -> Option<usize> {
        match self {
            Self::Integer(cells) if cells.iter().fold(0, |bits, &x| bits | x) >= 0 => None,
            Self::Integer(cells) => cells.iter().position(|&x| x < 0),
            Self::Double(cells) => cells.iter().position(|x| !(0.0..f64::INFINITY).contains(x)),
        }
    }

    fn visit(&self, rows: std::ops::Range<usize>, mut each: impl FnMut(usize, f64)) {
        match self {
            Self::Integer(cells) => rows
                .clone()
                .zip(&cells[rows])
                .for_each(|(i, &x)| each(i, x.into())),
            Self::Double(cells) => rows
                .clone()
                .zip(&cells[rows])
                .for_each(|(i, &x)| each(i, x)),
        }
    }
}

struct Sums<'a> {
    cells: &'a mut [f64],
    samples: usize,
    group: &'a [i32],
    feature_totals: Vec<f64>,
}

impl<'a> Sums<'a> {
    fn new(into: &'a mut Robj, group: &'a Robj) -> Self {
        let group = group.as_integer_slice().unwrap_or_default();
        Self {
            samples: into.nrows(),
            cells: into.as_real_slice_mut().unwrap_or_default(),
            group,
            feature_totals: vec![0.0; group.len()],
        }
    }

    fn add(&mut self, sample: usize, feature: usize, value: f64) {
        self.feature_totals[feature] += value;
        if let column @ 1.. = self.group[feature] as usize {
            self.cells[(column - 1) * self.samples + sample] += value;
        }
    }

    fn add_sample_columns(&mut self, columns: &[Column]) {
        let features = self.group.len();
        for start in (0..features).step_by(FEATURE_BLOCK * SAMPLE_BLOCK) {
            let stop = features.min(start + FEATURE_BLOCK * SAMPLE_BLOCK);
            for (block, columns) in columns.chunks(SAMPLE_BLOCK).enumerate() {
                for first in (start..stop).step_by(FEATURE_BLOCK) {
                    for (sample, column) in (block * SAMPLE_BLOCK..).zip(columns) {
                        let rows = first..stop.min(first + FEATURE_BLOCK);
                        column.visit(rows, |feature, value| self.add(sample, feature, value));
                    }
                }
            }
        }
    }

    fn add_feature_columns(&mut self, columns: &[Column]) {
        for (feature, column) in columns.iter().enumerate() {
            column.visit(0..self.samples, |sample, value| {
                self.add(sample, feature, value)
            });
        }
    }
}

fn checked_columns(columns: &[Robj]) -> Reply<Vec<Column<'_>>> {
    let check = |(j, column)| {
        let column = Column::new(column).ok_or_else(|| Failure::new("request", "Not numbers."))?;
        match column.first_bad_cell() {
            None => Ok(column),
            Some(i) => Err(Failure {
                index: vec![i, j],
                ..Failure::new("cell", "A value is missing, negative or infinite.")
            }),
        }
    };
    columns.iter().enumerate().map(check).collect()
}

/// Adds `columns`, which are samples or else features, to `into`. Returns each feature's total.
#[extendr]
fn add_columns(mut into: Robj, group: Robj, request: List) -> List {
    reply(|| {
        let columns: Vec<Robj> = field::<List>(&request, "columns")?.values().collect();
        let columns = checked_columns(&columns)?;
        let mut sums = Sums::new(&mut into, &group);
        match field(&request, "samples_in_columns")? {
            true => sums.add_sample_columns(&columns),
            false => sums.add_feature_columns(&columns),
        }
        Ok(sums.feature_totals)
    })
}

/// Adds the entries of a sparse table, numbered from 0, to `into`. Returns each feature's total.
#[extendr]
fn add_entries(mut into: Robj, group: Robj, sample: &[i32], feature: &[i32], value: Robj) -> List {
    reply(|| {
        let mut sums = Sums::new(&mut into, &group);
        for column in checked_columns(std::slice::from_ref(&value))? {
            column.visit(0..sample.len(), |k, value| {
                sums.add(sample[k] as usize, feature[k] as usize, value);
            });
        }
        Ok(sums.feature_totals)
    })
}

extendr_module! {
    mod tables;
    fn add_columns;
    fn add_entries;
}
