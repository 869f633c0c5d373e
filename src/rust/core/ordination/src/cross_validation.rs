//! How well fits with more and more dimensions predict cells that they have not seen.

use combiseq_compute::{Interrupted, Monitor};
use ndarray::{Array2, Array3, Axis};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::cells::Cells;
use crate::fit::{Covariates, Model, Settings, Table};
use crate::progress;

/// Deals each sample's cells evenly over the folds.
fn deal(table: &Table, folds: u8, rng: &mut Xoshiro256PlusPlus) -> Array2<u8> {
    let fold = |(i, j): (usize, usize)| ((i + j) % usize::from(folds)) as u8;
    let mut dealt = Array2::from_shape_fn(table.values.dim(), fold);
    for mut row in dealt.rows_mut() {
        row.as_slice_mut()
            .expect("rows are contiguous")
            .shuffle(rng);
    }
    dealt
}

/// The damped quasi-deviance of the held-out cells, by fold, view and number of dimensions from 0.
/// It is NaN for a dimension that does not exist. Each fold has a baseline of its own.
pub fn cross_validate(
    tables: &[Table],
    covariates: Option<&Covariates>,
    settings: &Settings,
    (folds, seed): (u8, u64),
    monitor: &Monitor,
) -> Result<Array3<f64>, Interrupted> {
    monitor.expect(u64::from(folds) * settings.dimensions as u64 * progress::DIMENSION);
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
    let dealt: Vec<_> = tables.iter().map(|table| deal(table, folds, rng)).collect();
    let validate = |fold: u8| {
        let cells = |index: usize, table: &Table, held_out: bool| {
            Cells::copy(table.values, |i, j| {
                (dealt[index][[i, j]] == fold) == held_out
            })
        };
        let mut model = Model::new(tables, |k, table| cells(k, table, false), settings, monitor)?;
        let mut deviances = Array2::from_elem((tables.len(), settings.dimensions + 1), f64::NAN);
        model.add_dimensions(covariates, monitor)?;
        let fit = model.fit;
        drop(model.members);
        for (index, table) in tables.iter().enumerate() {
            let mut view = table.view(cells(index, table, true), &fit.baselines[index]);
            deviances[[index, 0]] = view.damped_deviance();
            for (m, dimension) in fit.dimensions.iter().enumerate() {
                view.absorb(&dimension.scores, &dimension.views[index].loadings);
                deviances[[index, m + 1]] = view.damped_deviance();
            }
        }
        Ok(deviances)
    };
    let by_fold: Result<Vec<_>, Interrupted> = (0..folds).into_par_iter().map(validate).collect();
    let by_fold = by_fold?;
    let by_fold: Vec<_> = by_fold.iter().map(Array2::view).collect();
    Ok(ndarray::stack(Axis(0), &by_fold).expect("the folds have one shape"))
}
