//! The core's results, as lists. A view's list can be sent back, to `request::fitted`.

use combiseq_ordination::baseline::Noise;
use combiseq_ordination::estimates::{Dimension, Ordination, Part, Snapshot};
use combiseq_ordination::permutation::Test;
use combiseq_ordination::standard::Scaling;
use extendr_api::prelude::*;
use ndarray::{Array1, Array2, Array3};

use crate::convert::array_to_r;

fn or_null<T: Into<Robj>>(value: Option<T>) -> Robj {
    value.map_or_else(|| ().into(), Into::into)
}

fn vector_or_null(values: &Option<Array1<f64>>) -> Robj {
    or_null(values.as_ref().map(Array1::to_vec))
}

fn scaling(scaling: &Scaling) -> List {
    list!(
        levels = vector_or_null(&scaling.levels),
        centres = scaling.centres.to_vec(),
        coefficients = or_null(scaling.coefficients.as_ref().map(array_to_r)),
        factors = scaling.factors.to_vec(),
        typical = scaling.typical
    )
}

/// The trend and the variances, of which one is `NULL`.
fn noise(noise: &Noise) -> (Robj, Robj) {
    match noise {
        Noise::Variances(variances) => (().into(), variances.to_vec().into()),
        Noise::Trend(trend) => {
            let trend = list!(
                lower = trend.lower,
                upper = trend.upper,
                polynomial = trend.polynomial.to_vec(),
                knots = trend.knots.clone(),
                bends = trend.bends.clone(),
                decay = trend.decay,
                slope = trend.slope
            );
            (trend.into(), ().into())
        }
    }
}

fn part(part: &Part) -> List {
    let (trend, variances) = noise(&part.noise);
    list!(
        loadings = part.loadings.to_vec(),
        standard_loadings = vector_or_null(&part.standard_loadings),
        trend = trend,
        variances = variances,
        weight = part.weight,
        information = part.information,
        explained = part.explained
    )
}

fn view(fit: &Ordination, index: usize) -> List {
    let baseline = &fit.baselines[index];
    let (trend, variances) = noise(&baseline.noise);
    list!(
        samples = baseline.samples.to_vec(),
        features = baseline.features.to_vec(),
        feature_weights = baseline.feature_weights.to_vec(),
        coefficients = or_null(baseline.coefficients.as_ref().map(array_to_r)),
        trend = trend,
        variances = variances,
        points = vector_or_null(&baseline.trend_points),
        scaling = or_null(fit.scalings.as_ref().map(|all| scaling(&all[index]))),
        weights = fit.weights[index].to_vec(),
        deviance = fit.deviances[index],
        parts = List::from_values(fit.dimensions.iter().map(|d| part(&d.views[index])))
    )
}

/// A column for each dimension.
fn by_dimension(fit: &Ordination, column: fn(&Dimension) -> Option<&Array1<f64>>) -> Robj {
    let columns: Vec<_> = fit.dimensions.iter().filter_map(column).collect();
    let matrix = |first: &&Array1<f64>| {
        Array2::from_shape_fn((first.len(), columns.len()), |(i, m)| columns[m][i])
    };
    or_null(columns.first().map(matrix).as_ref().map(array_to_r))
}

/// Estimates by entry, dimension and iteration. A dimension that ended sooner keeps its last.
fn record(fit: &Ordination, estimates: impl Fn(&Snapshot) -> &Array1<f64>) -> Option<Array3<f64>> {
    let entries = estimates(fit.dimensions.first()?.history.first()?).len();
    let iterations = fit.dimensions.iter().map(|d| d.history.len()).max()?;
    let shape = (entries, fit.dimensions.len(), iterations);
    Some(Array3::from_shape_fn(shape, |(k, m, iteration)| {
        let history = &fit.dimensions[m].history;
        estimates(&history[iteration.min(history.len() - 1)])[k]
    }))
}

pub fn ordination(fit: &Ordination) -> List {
    let (views, dimensions) = (0..fit.baselines.len(), fit.dimensions.iter());
    let loadings = |index: usize| {
        let record = record(fit, |past| &past.loadings[index]);
        or_null(record.map(|record| array_to_r(&record.permuted_axes([1, 0, 2]))))
    };
    list!(
        scores = by_dimension(fit, |d| Some(&d.scores)),
        gradients = by_dimension(fit, |d| d.gradient.as_ref()),
        views = List::from_values(views.clone().map(|index| view(fit, index))),
        present = List::from_values(
            fit.present
                .iter()
                .map(|has| has.iter().copied().collect_robj())
        ),
        objective = dimensions.clone().map(|d| d.objective).collect_robj(),
        iterations = dimensions
            .clone()
            .map(|d| d.iterations as i32)
            .collect_robj(),
        converged = dimensions.map(|d| d.converged).collect_robj(),
        latent_record = or_null(record(fit, |past| &past.latent).as_ref().map(array_to_r)),
        loading_records = List::from_values(views.map(loadings))
    )
}

/// The degrees of freedom, the statistic, the p-value, and whether clusters changed sign.
pub fn test(test: Option<&Test>) -> Vec<f64> {
    test.map_or(vec![0.0, f64::na(), f64::na(), 0.0], |test| {
        vec![
            test.df as f64,
            test.statistic,
            test.p_value,
            test.flipped.into(),
        ]
    })
}
