//! The chores on whole views that come before and after a fit.

use combiseq_compute::Interrupted;
use combiseq_ordination::columns::{Survey, TASK_CELLS, fill_columns};
use extendr_api::prelude::*;

use super::request::{self, Fields};
use crate::convert::{Reply, malformed, positions, reply};
use crate::job;

/// Starting threads takes longer than a small table does.
fn run<T: Send>(cells: usize, control: &List, work: impl FnOnce() -> T + Send) -> Reply<T> {
    match cells <= TASK_CELLS {
        true => Ok(work()),
        false => job::run(control, |_| Ok::<_, Interrupted>(work())),
    }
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
            (Some(values), _) => run(x.len(), &control, || Survey::of(values, rows)),
            (_, Some(values)) => run(x.len(), &control, || Survey::of(values, rows)),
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

/// Some `columns` of `x`, as doubles.
#[extendr]
fn take_features(x: Robj, columns: Robj, dimnames: Robj, control: List) -> List {
    reply(|| {
        let (columns, na) = (positions(&columns)?, f64::na());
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
                            *slot = if x.is_na() { na } else { x.into() };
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
    fn take_features;
    fn repeat_row;
    fn pearson_residuals;
}
