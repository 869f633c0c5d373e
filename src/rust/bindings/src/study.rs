//! What all tests of differential abundance share: the study, its filter and its errors.

use combiseq_resampling::{self as resampling, Groups, Test};
use combiseq_study::{self as core, Counts, Error, Study, Table};
use extendr_api::prelude::*;

use crate::convert::{Failure, Reply, field, matrix, positions, positions_to_r, reply};
use crate::job;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Interrupted(interrupted) => interrupted.into(),
            Error::Scheme(error) => error.into(),
            _ => Self::new("study", error),
        }
    }
}

impl From<resampling::Error> for Failure {
    fn from(error: resampling::Error) -> Self {
        match &error {
            resampling::Error::ClustersSpanStrata { samples } => Self {
                index: samples.clone(),
                ..Self::new("cluster", &error)
            },
            _ => Self::new("study", error),
        }
    }
}

/// R's objects behind one table, held so that the core can borrow their memory.
struct TableRequest {
    values: Robj,
    /// The compressed columns' starts and rows, for a sparse table.
    starts: Robj,
    rows: Robj,
    request: List,
}

impl TableRequest {
    fn all(tables: &List) -> Reply<Vec<Self>> {
        let one = |table: Robj| {
            let request = table.as_list().unwrap_or_default();
            Ok(Self {
                values: field(&request, "values")?,
                starts: field(&request, "starts")?,
                rows: field(&request, "rows")?,
                request,
            })
        };
        tables.values().map(one).collect()
    }

    fn table(&self) -> Reply<Table<'_>> {
        let sparse = (
            self.starts.as_integer_slice(),
            self.rows.as_integer_slice(),
            self.values.as_real_slice(),
        );
        let counts = match sparse {
            (Some(starts), Some(rows), Some(values)) => Counts::Sparse {
                starts,
                rows,
                values,
            },
            _ => Counts::Dense(matrix(&self.values)?),
        };
        let ids = |name| positions(&field(&self.request, name)?);
        Ok(Table::new(
            counts,
            ids("samples")?,
            ids("taxa")?,
            field(&self.request, "relative")?,
        ))
    }
}

/// Calls `body` with the tables that `table_requests()` in R describes.
pub(crate) fn with_tables<T>(tables: &List, body: impl FnOnce(Vec<Table>) -> Reply<T>) -> Reply<T> {
    let tables = TableRequest::all(tables)?;
    body(
        tables
            .iter()
            .map(TableRequest::table)
            .collect::<Reply<_>>()?,
    )
}

/// Calls `body` with the study that `study_request()` in R describes.
pub(crate) fn with_study<T>(request: &List, body: impl FnOnce(&Study) -> Reply<T>) -> Reply<T> {
    let tables = TableRequest::all(&field(request, "tables")?)?;
    let (traits, confounders) = (field(request, "trait")?, field(request, "confounders")?);
    let labels = |name| {
        let labels: Robj = field(request, name)?;
        (!labels.is_null()).then(|| positions(&labels)).transpose()
    };
    body(&Study {
        tables: tables
            .iter()
            .map(TableRequest::table)
            .collect::<Reply<_>>()?,
        traits: matrix(&traits)?,
        confounders: matrix(&confounders)?,
        clusters: labels("cluster")?,
        within: field(request, "within")?,
        strata: labels("strata")?,
    })
}

#[extendr]
fn select_taxa(tables: List, prevalence: f64, control: List) -> List {
    reply(|| {
        let selection = with_tables(&tables, |tables| {
            job::run(&control, |monitor| {
                core::select_taxa(&tables, prevalence, monitor)
            })
        })?;
        Ok(list!(
            taxa = positions_to_r(&selection.taxa),
            empty = List::from_values(selection.empty_rows.iter().map(|rows| positions_to_r(rows)))
        ))
    })
}

#[extendr]
fn table_depths(tables: List) -> List {
    reply(|| {
        with_tables(&tables, |tables| {
            Ok(List::from_values(tables.iter().map(Table::depths)))
        })
    })
}

#[extendr]
fn cluster_part(traits: Robj, confounders: Robj, clusters: Robj) -> List {
    reply(|| {
        let clusters = Groups::new(positions(&clusters)?);
        let share = resampling::share_within(matrix(&traits)?, matrix(&confounders)?, &clusters)?;
        Ok(list!(within = resampling::is_most(share), share = share))
    })
}

/// A list of the tests, by name.
pub(crate) fn tests_to_r(tests: &[Test]) -> List {
    let each = tests
        .iter()
        .map(|test| list!(p = &test.p, q = &test.q, global = test.global));
    List::from_names_and_values(tests.iter().map(|test| test.name), each)
        .expect("a name for each test")
}

extendr_module! {
    mod study;
    fn select_taxa;
    fn table_depths;
    fn cluster_part;
}
