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

/// One table's part of a layout: the units that it has. A cluster's reads are added up.
#[derive(Debug, Clone)]
pub struct Frame {
    /// Their places in the layout.
    pub units: Vec<usize>,
    /// For each of the table's rows, its unit here, or else the place after the padding.
    pub places: Vec<u32>,
    /// Whether any unit has several rows.
    pub has_sums: bool,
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
        let frames: Vec<_> = tables
            .map(|t| Frame::new(samples, t, &units, flexible))
            .collect();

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
                    project(
                        &blocks,
                        &joint_covariates(samples, &units, &frames),
                        flexible,
                    )
                }
            },
            comparison,
            units,
            frames,
        }
    }

    /// The units of each cluster, if samples are compared within those.
    pub fn clusters(&self) -> Vec<Range<usize>> {
        let mut end = 0;
        let next = |units: &[Unit]| {
            end += units.len();
            end - units.len()..end
        };
        self.units
            .chunk_by(|a, b| a.cluster == b.cluster)
            .map(next)
            .collect()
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
        let units: Vec<usize> = (0..all.len())
            .filter(|&unit| rows(unit).next().is_some())
            .collect();
        let mut places = vec![padded(units.len()) as u32; samples.rows[table].len()];
        for (place, &unit) in (0..).zip(&units) {
            rows(unit).for_each(|row| places[row] = place);
        }

        let means = |x: &Vec<f64>| {
            let of = |&unit: &usize| mean(rows(unit).map(|row| x[row]));
            units.iter().map(of).collect()
        };
        let covariates: Vec<_> = samples.covariates[table].iter().map(means).collect();
        let blocks: Vec<usize> = units.iter().map(|&unit| all[unit].block).collect();
        Self {
            projection: project(&blocks, &covariates, flexible),
            has_sums: units.iter().any(|&unit| rows(unit).count() > 1),
            units,
            places,
            covariates,
        }
    }

    /// The logarithm of each unit's sum of values along the table's rows.
    pub fn log_sums(&self, values: &[f64]) -> Vec<f32> {
        let mut sums = vec![0.0; self.projection.len() + 1];
        self.places
            .iter()
            .zip(values)
            .for_each(|(&place, x)| sums[place as usize] += x);
        to_single(
            &sums[..self.units.len()]
                .iter()
                .map(|x| x.max(1e-30).ln())
                .collect::<Vec<_>>(),
        )
    }

    /// Values along the layout's units, along these.
    pub fn of_layout(&self, values: &[f64]) -> Vec<f64> {
        self.units.iter().map(|&unit| values[unit]).collect()
    }
}

fn project(blocks: &[usize], covariates: &[Vec<f64>], flexible: Option<&Constants>) -> Projection {
    let straight = Projection::new(blocks, covariates);
    let numbers = covariates.iter().filter(|x| !has_two_values(x)).cloned();
    match flexible {
        Some(constants) => straight.with_curves(&numbers.collect::<Vec<_>>(), constants),
        None => straight,
    }
}

/// Each unit's covariates, and then how each table's differ from those, as a batch may.
fn joint_covariates(samples: &Samples, units: &[Unit], frames: &[Frame]) -> Vec<Vec<f64>> {
    let column = |k| {
        units
            .iter()
            .map(move |unit| samples.covariate(&unit.samples, k))
    };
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
