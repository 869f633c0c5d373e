//! The units in their blocks, what is regressed out of them, and each table's rows among them. A
//! layout knows no trait.

use std::ops::Range;

use combiseq_compute::vectors::{padded, to_single};
use combiseq_resampling::Groups;
use combiseq_study::TableSet;

use super::units::{Unit, has_two_values, mean, split_blocks};
use super::{Comparison, Projection, Samples};
use crate::Constants;

#[derive(Debug, Clone)]
pub struct Layout {
    pub comparison: Comparison,
    /// Block by block.
    pub units: Vec<Unit>,
    pub projection: Projection,
    /// Each set of tables that units are in, and a vector that is one for those units.
    pub kinds: Vec<(TableSet, Vec<f32>)>,
    pub frames: Vec<Frame>,
}

/// One table's part of a layout: the units that it has, and their rows in that order.
#[derive(Debug, Clone)]
pub struct Frame {
    /// Their places in the layout.
    pub units: Vec<usize>,
    /// The rows of each. There are several only if clusters are compared.
    pub rows_of: Vec<Range<usize>>,
    /// The table's own number for each row.
    pub sources: Vec<usize>,
    /// The row for each of those, or else the one after the padding.
    pub places: Vec<u32>,
    pub covariates: Vec<Vec<f64>>,
    pub projection: Projection,
}

impl Layout {
    /// A `flexible` one lets adjusted factors interact, and numbers act along curves.
    pub fn new(
        samples: &Samples,
        comparison: Comparison,
        mut units: Vec<Unit>,
        flexible: Option<&Constants>,
    ) -> Self {
        if let Some(constants) = flexible {
            split_blocks(&mut units, constants.least_block as usize);
        }
        // The blocks of one cluster stay neighbours.
        let within = usize::from(comparison == Comparison::Within);
        units.sort_by_key(|unit| (within * unit.cluster, unit.block));
        let tables = 0..samples.rows.len();
        let frames: Vec<_> = tables.map(|t| Frame::new(samples, t, &units, flexible)).collect();

        let kinds = Groups::new(units.iter().map(|unit| unit.tables));
        let kind = |(k, &first): (usize, &usize)| {
            let members: Vec<f64> = kinds.of.iter().map(|&own| f64::from(own == k)).collect();
            (units[first].tables, to_single(&members))
        };
        Self {
            kinds: kinds.first.iter().enumerate().map(kind).collect(),
            projection: match frames.as_slice() {
                [only] => only.projection.clone(),
                _ => {
                    let blocks: Vec<usize> = units.iter().map(|unit| unit.block).collect();
                    project(&blocks, &joint_covariates(samples, &units, &frames), flexible)
                }
            },
            comparison,
            units,
            frames,
        }
    }

    /// The units of each cluster, if samples are compared within those.
    pub fn clusters(&self) -> Vec<Range<usize>> {
        ranges(self.units.chunk_by(|a, b| a.cluster == b.cluster).map(<[_]>::len))
    }

    /// Each unit's mean of values along the samples.
    pub fn means(&self, values: &[f64]) -> Vec<f64> {
        self.units.iter().map(|unit| unit.mean(values)).collect()
    }
}

impl Frame {
    fn new(samples: &Samples, table: usize, all: &[Unit], flexible: Option<&Constants>) -> Self {
        let row = |&sample: &usize| samples.rows[table][sample];
        let rows = |unit: usize| all[unit].samples.iter().filter_map(row);
        let units: Vec<usize> = (0..all.len()).filter(|&unit| rows(unit).next().is_some()).collect();
        let sources: Vec<usize> = units.iter().flat_map(|&unit| rows(unit)).collect();
        let mut places = vec![padded(sources.len()) as u32; samples.rows[table].len()];
        (0..).zip(&sources).for_each(|(i, &row)| places[row] = i);

        let means = |x: &Vec<f64>| {
            let of = |&unit: &usize| mean(rows(unit).map(|row| x[row]));
            units.iter().map(of).collect()
        };
        let covariates: Vec<_> = samples.covariates[table].iter().map(means).collect();
        let blocks: Vec<usize> = units.iter().map(|&unit| all[unit].block).collect();
        Self {
            rows_of: ranges(units.iter().map(|&unit| rows(unit).count())),
            projection: project(&blocks, &covariates, flexible),
            units,
            sources,
            places,
            covariates,
        }
    }

    /// The length of a vector of rows, with its padding.
    pub fn len(&self) -> usize {
        padded(self.sources.len())
    }

    /// Whether any unit has several rows.
    pub fn averages(&self) -> bool {
        self.sources.len() > self.units.len()
    }

    /// The rows of each block.
    pub fn row_blocks(&self) -> Vec<Range<usize>> {
        let rows = |units: &Range<usize>| {
            self.rows_of[units.start].start..self.rows_of[units.end - 1].end
        };
        self.projection.blocks.iter().map(rows).collect()
    }

    /// Values along the table's own rows, along these.
    pub fn of_table(&self, values: &[f64]) -> Vec<f32> {
        to_single(&self.sources.iter().map(|&row| values[row]).collect::<Vec<_>>())
    }

    /// Values along the layout's units, along these.
    pub fn of_layout(&self, values: &[f64]) -> Vec<f64> {
        self.units.iter().map(|&unit| values[unit]).collect()
    }

    /// Gives each row its unit's value, over this `power` of the unit's number of rows.
    pub fn by_row(&self, values: &[f64], power: i32) -> Vec<f32> {
        let each = |(rows, value): (&Range<usize>, &f64)| {
            std::iter::repeat_n(value / (rows.len() as f64).powi(power), rows.len())
        };
        to_single(&self.rows_of.iter().zip(values).flat_map(each).collect::<Vec<_>>())
    }

    /// Each unit's mean of values along the rows.
    pub fn by_unit(&self, values: Vec<f32>) -> Vec<f32> {
        if !self.averages() {
            return values;
        }
        let mean = |rows: &Range<usize>| values[rows.clone()].iter().sum::<f32>() / rows.len() as f32;
        let mut means: Vec<f32> = self.rows_of.iter().map(mean).collect();
        means.resize(self.projection.len(), 0.0);
        means
    }
}

fn project(blocks: &[usize], covariates: &[Vec<f64>], flexible: Option<&Constants>) -> Projection {
    let straight = Projection::new(blocks, covariates);
    let numbers = covariates.iter().filter(|x| !has_two_values(x)).cloned();
    match flexible {
        Some(constants) => {
            straight.with_curves(&numbers.collect::<Vec<_>>(), constants.freedom_a_column)
        }
        None => straight,
    }
}

/// Each unit's covariates, and then how each table's differ from those, as a batch may.
fn joint_covariates(samples: &Samples, units: &[Unit], frames: &[Frame]) -> Vec<Vec<f64>> {
    let column = |k| units.iter().map(move |unit| samples.covariate(&unit.samples, k));
    let count = frames[0].covariates.len();
    let mut columns: Vec<Vec<f64>> = (0..count).map(|k| column(k).collect()).collect();
    for frame in frames {
        for (k, own) in frame.covariates.iter().enumerate() {
            let mut difference = vec![0.0; units.len()];
            for (&unit, x) in frame.units.iter().zip(own) {
                difference[unit] = x - columns[k][unit];
            }
            if difference.iter().any(|x| x.abs() > 1e-9) {
                columns.push(difference);
            }
        }
    }
    columns
}

/// Neighbouring ranges of these lengths.
fn ranges(lengths: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let next = |end: &mut usize, len: usize| {
        *end += len;
        Some(*end - len..*end)
    };
    lengths.scan(0, next).collect()
}
