//! The chores on whole views that come before and after a fit.

use combiseq_compute::Interrupted;
use combiseq_ordination::columns::{Shape, Survey, TASK_CELLS, fill_columns};
use extendr_api::prelude::*;

use super::request::{self, Fields};
use crate::convert::{Reply, malformed, matrix, positions, reply};
use crate::job;

/// Starting threads takes longer than a small table does.
fn run<T: Send>(cells: usize, control: &List, work: impl FnOnce() -> T + Send) -> Reply<T> {
    match cells <= TASK_CELLS {
        true => Ok(work()),
        false => job::run(control, |_| Ok::<_, Interrupted>(work())),
    }
}

/// R's `NA` for a missing double, by its bits, so that loops need not ask R for it.
const NA: f64 = f64::from_bits(0x7FF8_0000_0000_07A2);

#[inline(always)]
fn as_double(x: i32) -> f64 {
    if x == i32::MIN { NA } else { x.into() }
}

/// A matrix whose columns `fill(j, column)` writes.
fn filled(
    (rows, columns): (usize, usize),
    dimnames: Robj,
    control: &List,
    fill: impl Fn(usize, &mut [f64]) + Sync + Send,
) -> Reply<Robj> {
    let mut matrix: Robj = RMatrix::<f64>::new(rows, columns).into();
    if rows * columns > 0 {
        let values = matrix
            .as_real_slice_mut()
            .ok_or_else(|| malformed("matrix"))?;
        run(values.len(), control, || fill_columns(values, rows, fill))?;
    }
    matrix
        .set_attrib("dimnames", dimnames)
        .map_err(|_| malformed("dimnames"))?;
    Ok(matrix)
}

#[extendr]
fn survey_view(control: List, x: Robj) -> List {
    reply(|| {
        let rows = x.nrows();
        let survey = match (x.as_integer_slice(), x.as_real_slice()) {
            (Some(values), _) => run(x.len(), &control, || Survey::of(values, rows, as_double)),
            (_, Some(values)) => run(x.len(), &control, || Survey::of(values, rows, |x| x)),
            _ => Err(malformed("matrix")),
        }?;
        let by_column = |k: usize| survey.columns.iter().map(|sums| sums[k]).collect_robj();
        let [row_totals, row_cells] = survey.rows;
        Ok(list!(
            least = survey.least,
            most = survey.most,
            row_totals = row_totals,
            row_cells = row_cells,
            totals = by_column(0),
            cells = by_column(1),
            zeros = by_column(2)
        ))
    })
}

/// For each column of doubles, its `least` positive value, and whether it is `skewed`.
#[extendr]
fn positive_shapes(x: Robj, control: List) -> List {
    reply(|| {
        let (values, rows) = (
            x.as_real_slice().ok_or_else(|| malformed("matrix"))?,
            x.nrows(),
        );
        let shapes = run(values.len(), &control, || Shape::of_columns(values, rows))?;
        Ok(list!(
            least = shapes.iter().map(|shape| shape.least).collect_robj(),
            skewed = shapes.iter().map(|shape| shape.skewed).collect_robj()
        ))
    })
}

/// The logarithms of `x`, in which no value counts as less than its column's floor.
#[extendr]
fn log_above(x: Robj, floors: &[f64], control: List) -> List {
    reply(|| {
        let (values, dimnames) = (matrix(&x)?, x.get_attrib("dimnames").unwrap_or_default());
        filled(values.dim(), dimnames, &control, |j, column| {
            for (slot, &x) in column.iter_mut().zip(values.column(j)) {
                *slot = if x.is_nan() { x } else { x.max(floors[j]).ln() };
            }
        })
    })
}

/// The variances of one read at these `shares`, under a count view's trend.
#[extendr]
fn trend_variances(view: List, shares: Vec<f64>) -> List {
    reply(|| {
        let noise = request::noise(&Fields::of(&view))?;
        Ok(shares
            .iter()
            .map(|&share| noise.variance(0, share, 1.0))
            .collect_robj())
    })
}

/// Some `columns` of `x`, as doubles.
#[extendr]
fn take_features(x: Robj, columns: Robj, dimnames: Robj, control: List) -> List {
    reply(|| {
        let columns = positions(&columns)?;
        let (integers, doubles) = (x.as_integer_slice(), x.as_real_slice());
        filled(
            (x.nrows(), columns.len()),
            dimnames,
            &control,
            |j, column| {
                let source = columns[j] * column.len()..(columns[j] + 1) * column.len();
                match (integers, doubles) {
                    (Some(values), _) => {
                        for (slot, &x) in column.iter_mut().zip(&values[source]) {
                            *slot = as_double(x);
                        }
                    }
                    (_, values) => column.copy_from_slice(&values.unwrap_or_default()[source]),
                }
            },
        )
    })
}

/// A matrix like `x`, each of whose rows is `row`.
#[extendr]
fn repeat_row(row: &[f64], x: Robj, control: List) -> List {
    reply(|| {
        let dimnames = x.get_attrib("dimnames").unwrap_or_default();
        filled((x.nrows(), row.len()), dimnames, &control, |j, column| {
            column.fill(row[j])
        })
    })
}

/// The residuals `x - means` over their standard deviations, under a view's noise.
#[extendr]
fn pearson_residuals(request: List, control: List) -> List {
    reply(|| {
        let request = Fields::of(&request);
        let (x, means) = (request.matrix("x")?, request.matrix("means")?);
        let (noise, depths) = (request::noise(&request)?, request.vector("depths")?);
        filled(x.dim(), request.get("dimnames")?, &control, |j, column| {
            let cells = x.column(j).into_iter().zip(means.column(j)).zip(&depths);
            for (slot, ((x, &mean), &depth)) in column.iter_mut().zip(cells) {
                *slot = (x - mean) / noise.variance(j, mean, depth).sqrt();
            }
        })
    })
}

extendr_module! {
    mod views;
    fn survey_view;
    fn positive_shapes;
    fn log_above;
    fn trend_variances;
    fn take_features;
    fn repeat_row;
    fn pearson_residuals;
}
