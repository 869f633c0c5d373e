//! How well fits with more and more dimensions predict cells that they have not seen.

use combiseq_compute::{Interrupted, Monitor};
use combiseq_resampling::{Groups, Shuffler};
use ndarray::{Array1, Array2, Array3, ArrayView2, Axis, Zip};
use rayon::prelude::*;

use crate::cells::Cells;
use crate::estimates::Ordination;
use crate::fit::{expect, ordinate_cells};
use crate::fitted::{FittedView, place};
use crate::input::{Covariates, Settings, Table};
use crate::subset::Subset;
use crate::view::View;

pub struct Folds {
    pub count: u8,
    pub seed: i32,
    /// Clusters of samples, of which a fit sees none of those that it predicts.
    pub clusters: Option<Groups>,
}

/// A fold for each of some `items`, as evenly as can be, beginning with fold `first`.
fn deal(items: usize, folds: u8, first: usize, shuffler: &mut Shuffler) -> Vec<u8> {
    let in_turn: Vec<u32> = (first..first + items)
        .map(|k| k as u32 % u32::from(folds))
        .collect();
    let mut dealt = vec![0; items];
    shuffler.shuffle(&in_turn, &mut dealt);
    dealt.into_iter().map(|fold| fold as u8).collect()
}

/// The damped quasi-deviance of the held-out cells, by fold, view and number of dimensions from 0.
/// It is NaN for a dimension that does not exist. Each fold has a baseline of its own.
pub fn cross_validate(
    tables: &[Table],
    covariates: Option<&Covariates>,
    settings: &Settings,
    folds: &Folds,
    monitor: &Monitor,
) -> Result<Array3<f64>, Interrupted> {
    expect(folds.count.into(), settings, monitor);
    let shuffler = &mut Shuffler::new(folds.seed);
    let deal_cells = |table: &Table| {
        let (samples, features) = table.values.dim();
        let rows = (0..samples).flat_map(|i| deal(features, folds.count, i, shuffler));
        Array2::from_shape_vec((samples, features), rows.collect()).expect("each cell has a fold")
    };
    let dealt = tables.iter().map(deal_cells).collect();
    let by_sample = folds.clusters.as_ref().map(|clusters| {
        let by_cluster = deal(clusters.len(), folds.count, 0, shuffler);
        clusters
            .of
            .iter()
            .map(|&cluster| by_cluster[cluster])
            .collect::<Vec<_>>()
    });
    let validation = Validation {
        tables,
        covariates,
        settings,
        folds: folds.count,
        dealt,
        monitor,
    };
    let validate = |fold: u8| match &by_sample {
        Some(by_sample) => validation.without_samples(|i| by_sample[i] == fold),
        None => validation.without_cells(fold),
    };
    let by_fold: Result<Vec<_>, _> = (0..folds.count).into_par_iter().map(validate).collect();
    let by_fold = by_fold?;
    let by_fold: Vec<_> = by_fold.iter().map(Array2::view).collect();
    Ok(ndarray::stack(Axis(0), &by_fold).expect("the folds have one shape"))
}

struct Validation<'a, 'b, 'c> {
    tables: &'a [Table<'b>],
    covariates: Option<&'a Covariates<'c>>,
    settings: &'a Settings,
    folds: u8,
    /// For each view, the fold of each cell.
    dealt: Vec<Array2<u8>>,
    monitor: &'a Monitor,
}

impl Validation<'_, '_, '_> {
    fn without_cells(&self, fold: u8) -> Result<Array2<f64>, Interrupted> {
        let cells = |k: usize, held_out: bool| {
            Cells::copy(self.tables[k].values, |i, j| {
                (self.dealt[k][[i, j]] == fold) == held_out
            })
        };
        let known = |k, _: &Table| cells(k, false);
        let fit = ordinate_cells(
            self.tables,
            known,
            self.covariates,
            self.settings,
            self.monitor,
        )?;
        let view = |k: usize| View::new(cells(k, true), &fit.baselines[k], self.tables[k].design());
        Ok(self.deviances(&fit, view, fit.scores().view()))
    }

    /// Fits the other samples. Each fold of the cells of those that are `held_out` is then predicted
    /// from the rest of their cells, or from their covariates.
    fn without_samples(
        &self,
        held_out: impl Fn(usize) -> bool,
    ) -> Result<Array2<f64>, Interrupted> {
        let samples = 0..self.tables[0].values.nrows();
        let (tested, trained): (Vec<_>, Vec<_>) = samples.partition(|&i| held_out(i));
        let training = Subset::new(self.tables, self.covariates, &trained);
        let fit = training.ordinate(self.settings, self.monitor)?;
        let testing = Subset::new(self.tables, None, &tested);
        let tables = testing.tables();
        let dealt: Vec<_> = self
            .dealt
            .iter()
            .map(|d| d.select(Axis(0), &tested))
            .collect();
        let mut total = Array2::zeros((tables.len(), self.settings.dimensions + 1));
        for fold in 0..self.folds {
            let hide = |(table, dealt): (&Table, &Array2<u8>)| {
                let cells = Zip::from(table.values).and(dealt);
                cells.map_collect(|&x, &own| if own == fold { f64::NAN } else { x })
            };
            let known: Vec<_> = tables.iter().zip(&dealt).map(hide).collect();
            let fitted =
                |k: usize| FittedView::of_new(&fit, k, known[k].view(), tables[k].design());
            let views: Vec<_> = (0..tables.len()).map(fitted).collect();
            let scores = match self.covariates {
                None => place(&views, None, fit.scores().view(), self.monitor)?,
                Some(covariates) => {
                    let design = covariates.design.select(Axis(0), &tested) - &training.centres;
                    design.dot(&fit.gradients(design.ncols()))
                }
            };
            let view = |k: usize| {
                let cells = Cells::copy(tables[k].values, |i, j| dealt[k][[i, j]] == fold);
                View::new(cells, &views[k].baseline, tables[k].design())
            };
            total += &self.deviances(&fit, view, scores.view());
        }
        Ok(total)
    }

    /// What the dimensions of a `fit` leave of each `view`, whose samples have these `scores`.
    fn deviances(
        &self,
        fit: &Ordination,
        view: impl Fn(usize) -> View,
        scores: ArrayView2<f64>,
    ) -> Array2<f64> {
        let shape = (self.tables.len(), self.settings.dimensions + 1);
        let mut deviances = Array2::from_elem(shape, f64::NAN);
        for (k, mut row) in deviances.rows_mut().into_iter().enumerate() {
            let mut view = view(k);
            row[0] = view.damped_deviance();
            for (m, dimension) in fit.dimensions.iter().enumerate() {
                let own: Array1<f64> = scores.column(m).to_owned();
                view.absorb(&own, &dimension.views[k].loadings);
                row[m + 1] = view.damped_deviance();
            }
        }
        deviances
    }
}
