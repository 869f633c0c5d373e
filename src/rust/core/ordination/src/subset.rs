//! Some of the samples, as the input of a fit of their own.

use combiseq_compute::{Interrupted, Monitor};
use ndarray::{Array1, Array2, Axis};

use crate::estimates::Ordination;
use crate::fit::ordinate_cells;
use crate::input::{Covariates, Settings, Table};

pub struct Subset<'a, 'b> {
    whole: &'a [Table<'b>],
    rows: &'a [usize],
    /// For each view, features by samples.
    values: Vec<Array2<f64>>,
    design: Option<(Array2<f64>, &'a [usize])>,
    /// What was taken from each column of the covariates' design.
    pub centres: Array1<f64>,
}

impl<'a, 'b> Subset<'a, 'b> {
    /// The covariates' design has the same column means on these `rows` as on all samples.
    pub fn new(
        whole: &'a [Table<'b>],
        covariates: Option<&'a Covariates>,
        rows: &'a [usize],
    ) -> Self {
        let take = |table: &Table| {
            let shape = (table.values.ncols(), rows.len());
            Array2::from_shape_fn(shape, |(j, i)| table.values[[rows[i], j]])
        };
        let mut centres = Array1::zeros(0);
        let design = covariates.map(|covariates| {
            let (all, own) = (covariates.design, covariates.design.select(Axis(0), rows));
            centres = own.sum_axis(Axis(0)) / rows.len() as f64
                - all.sum_axis(Axis(0)) / all.nrows() as f64;
            (own - &centres, &covariates.widths[..])
        });
        Self {
            whole,
            rows,
            values: whole.iter().map(take).collect(),
            design,
            centres,
        }
    }

    pub fn tables(&self) -> Vec<Table<'_>> {
        let views = self.whole.iter().zip(&self.values);
        let tables = views.map(|(table, values)| Table {
            values: values.t(),
            family: table.family,
            weighting: table.weighting,
            confounders: table
                .design()
                .map(|design| design.select(Axis(0), self.rows)),
            joint_confounders: table.joint_confounders,
        });
        tables.collect()
    }

    pub fn ordinate(
        &self,
        settings: &Settings,
        monitor: &Monitor,
    ) -> Result<Ordination, Interrupted> {
        let (covariates, all) = (self.covariates(), |_, table: &Table| table.cells());
        ordinate_cells(&self.tables(), all, covariates.as_ref(), settings, monitor)
    }

    fn covariates(&self) -> Option<Covariates<'_>> {
        self.design.as_ref().map(|(design, widths)| Covariates {
            design: design.view(),
            widths: widths.to_vec(),
        })
    }
}
