//! How much a fit's dimensions, loadings and correlations owe to the samples that it happens to have.
//!
//! A replicate has as many units as a bootstrap sample has distinct ones, each once. A sample that
//! came several times would, in a wide table, be worth a dimension of its own.

use combiseq_compute::{Interrupted, Monitor};
use combiseq_resampling::{Groups, Shuffler};
use ndarray::{Array2, Array3, ArrayView2, Axis};
use rayon::prelude::*;

use crate::fit::expect;
use crate::fitted::{FittedView, correlations, place};
use crate::input::{Covariates, Settings, Table};
use crate::linear::correlation;
use crate::subset::Subset;

/// `1 - 1 / e`
const KEPT: f64 = 0.632;
/// The replicates whose estimates are held at once.
const BATCH: usize = 32;
/// Keeps Fisher's z of a correlation finite.
const CLOSEST: f64 = 1.0 - 1e-9;

pub struct Resamples {
    /// Samples, or clusters of them.
    pub units: Groups,
    pub count: usize,
    pub seed: i32,
}

pub struct Bootstrap {
    /// By replicate and dimension, the correlation between where the replicate and the fit place
    /// the samples that it left out. It is 0 if the replicate has too few dimensions.
    pub agreement: Array2<f64>,
    /// For each view, by dimension and feature, the standard errors of the loading and of Fisher's
    /// z of the correlation.
    pub errors: Vec<Array3<f64>>,
}

/// For each view, by dimension and feature, the loading and Fisher's z of the correlation.
fn estimates(
    views: &[FittedView],
    scores: ArrayView2<f64>,
    monitor: &Monitor,
) -> Result<Vec<Array3<f64>>, Interrupted> {
    let of_view = |view: &FittedView| {
        let correlations = correlations(view, scores, monitor)?;
        let shape = (scores.ncols(), view.values.ncols(), 2);
        Ok(Array3::from_shape_fn(shape, |(m, j, kind)| match kind {
            0 => view.parts[m].loadings[j],
            _ => correlations[[m, j]].clamp(-CLOSEST, CLOSEST).atanh(),
        }))
    };
    views.iter().map(of_view).collect()
}

/// For each column of `scores` in turn, the closest of the `found` ones that is still free, and its
/// correlation.
fn pair_up(scores: ArrayView2<f64>, found: ArrayView2<f64>) -> Vec<(usize, f64)> {
    let mut free: Vec<_> = (0..found.ncols()).collect();
    let pairs = scores.columns().into_iter().map_while(|own| {
        let with = |&k: &usize| (k, correlation(own, found.column(k)));
        let best = free
            .iter()
            .map(with)
            .max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))?;
        free.retain(|&k| k != best.0);
        Some(best)
    });
    pairs.collect()
}

/// `fitted` and `scores` are the fit of all samples of the `tables`.
pub fn bootstrap(
    tables: &[Table],
    covariates: Option<&Covariates>,
    settings: &Settings,
    (fitted, scores): (&[FittedView], ArrayView2<f64>),
    resamples: &Resamples,
    monitor: &Monitor,
) -> Result<Bootstrap, Interrupted> {
    expect(resamples.count as u64, settings, monitor);
    let (units, whole) = (&resamples.units, estimates(fitted, scores, monitor)?);
    let kept = (KEPT * units.len() as f64).round() as usize;
    let placed = place(fitted, None, scores, monitor)?;
    let replicate = |(rows, others): &(Vec<usize>, Vec<usize>)| {
        let subset = Subset::new(tables, covariates, rows);
        let fit = subset.ordinate(settings, monitor)?;
        let (own, found) = (subset.tables(), fit.scores());
        let view = |k: usize| FittedView::of(&fit, k, own[k].values, own[k].design());
        let views: Vec<_> = (0..own.len()).map(view).collect();

        let left_out = Subset::new(tables, None, others);
        let new = left_out.tables();
        let view = |k: usize| FittedView::of_new(&fit, k, new[k].values, new[k].design());
        let new: Vec<_> = (0..new.len()).map(view).collect();
        let (theirs, ours) = (
            place(&new, None, found.view(), monitor)?,
            placed.select(Axis(0), others),
        );
        let pairs = pair_up(scores.select(Axis(0), rows).view(), found.view());
        let agree = |(m, (k, closeness)): (usize, (usize, f64))| {
            let sign = closeness.signum();
            (
                k,
                sign,
                sign * correlation(ours.column(m), theirs.column(k)),
            )
        };
        let pairs: Vec<_> = pairs.into_iter().enumerate().map(agree).collect();
        Ok((pairs, estimates(&views, found.view(), monitor)?))
    };

    let mut agreement = Array2::zeros((resamples.count, scores.ncols()));
    let mut squares: Vec<_> = whole.iter().map(|own| Array3::zeros(own.dim())).collect();
    let mut seen = Array3::<f64>::zeros((scores.ncols(), 1, 1));
    let mut shuffler = Shuffler::new(resamples.seed);
    let in_order: Vec<u32> = (0..units.len() as u32).collect();
    let mut ranks = in_order.clone();
    for mut batch in agreement.axis_chunks_iter_mut(Axis(0), BATCH) {
        let draw = |_| {
            shuffler.shuffle(&in_order, &mut ranks);
            let is_kept = |&i: &usize| (ranks[units.of[i]] as usize) < kept;
            (0..units.of.len()).partition(is_kept)
        };
        let drawn: Vec<_> = (0..batch.nrows()).map(draw).collect();
        let found: Result<Vec<_>, Interrupted> = drawn.par_iter().map(replicate).collect();
        for ((pairs, estimates), mut agreement) in found?.into_iter().zip(batch.rows_mut()) {
            for (m, (k, sign, closeness)) in pairs.into_iter().enumerate() {
                agreement[m] = closeness;
                seen[[m, 0, 0]] += 1.0;
                for ((sums, own), whole) in squares.iter_mut().zip(&estimates).zip(&whole) {
                    let turned = &own.index_axis(Axis(0), k) * sign;
                    let deviations = turned - whole.index_axis(Axis(0), m);
                    sums.index_axis_mut(Axis(0), m)
                        .scaled_add(1.0, &deviations.pow2());
                }
            }
        }
    }
    // The delete-d jackknife (Shao and Wu 1989).
    let inflation = kept as f64 / (units.len() - kept) as f64;
    let errors = squares
        .into_iter()
        .map(|sums: Array3<f64>| (sums / &seen * inflation).sqrt());
    Ok(Bootstrap {
        agreement,
        errors: errors.collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::array;

    #[test]
    fn dimensions_are_paired_whatever_their_order_and_sign() {
        let scores = array![[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]];
        let swapped = scores.dot(&array![[0.0, -2.0], [3.0, 0.0]]);
        assert_eq!(
            pair_up(scores.view(), swapped.view()),
            [(1, -1.0), (0, 1.0)]
        );
        assert_eq!(
            pair_up(scores.view(), scores.select(Axis(1), &[0]).view()),
            [(0, 1.0)]
        );
    }
}
