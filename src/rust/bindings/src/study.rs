//! What all tests of differential abundance share: the study, its filter and its errors.

use combiseq_resampling::{self as resampling, Groups, Test};
use combiseq_study::{self as core, Counts, Error, Parts, Reads, Study, Table};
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

/// R's objects behind a matrix, held so that the core can borrow their memory.
struct Cells {
    values: Robj,
    /// The compressed columns' starts and rows, for a sparse matrix.
    starts: Robj,
    rows: Robj,
}

impl Cells {
    fn new(request: &List) -> Reply<Self> {
        Ok(Self {
            values: field(request, "values")?,
            starts: field(request, "starts")?,
            rows: field(request, "rows")?,
        })
    }

    fn counts(&self) -> Reply<Counts<'_>> {
        let sparse = (
            self.starts.as_integer_slice(),
            self.rows.as_integer_slice(),
            self.values.as_real_slice(),
        );
        Ok(match sparse {
            (Some(starts), Some(rows), Some(values)) => Counts::Sparse {
                starts,
                rows,
                values,
            },
            _ => Counts::Dense(matrix(&self.values)?),
        })
    }
}

struct TableRequest {
    cells: Cells,
    /// The cells before they were summed, and the column that each of their columns went into.
    parts: Option<(Cells, Vec<usize>)>,
    request: List,
}

impl TableRequest {
    fn all(tables: &List) -> Reply<Vec<Self>> {
        let one = |table: Robj| Self::new(table.as_list().unwrap_or_default());
        tables.values().map(one).collect()
    }

    fn new(request: List) -> Reply<Self> {
        let parts: List = field(&request, "parts")?;
        let parts = if parts.is_empty() {
            None
        } else {
            Some((Cells::new(&parts)?, positions(&field(&parts, "sums")?)?))
        };
        Ok(Self {
            cells: Cells::new(&request)?,
            parts,
            request,
        })
    }

    fn table(&self) -> Reply<Table<'_>> {
        let request = &self.request;
        let ids = |name| positions(&field(request, name)?);
        let reads = Reads {
            one_read: field::<Robj>(request, "one_read")?.as_real_vector(),
            floor: field(request, "floor")?,
            parts: match &self.parts {
                Some((cells, sums)) => Some(Parts::new(cells.counts()?, sums)),
                None => None,
            },
        };
        let (counts, relative) = (self.cells.counts()?, field(request, "relative")?);
        Ok(Table::new(counts, ids("samples")?, ids("taxa")?, relative).with_reads(reads))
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

/// The floor of a matrix that `core_cells()` in R describes, and for shares each row's one read.
#[extendr]
fn find_reads(cells: List, rows: usize, columns: usize, is_shares: bool) -> List {
    reply(|| {
        let cells = Cells::new(&cells)?;
        let ids = |n: usize| (0..n).collect();
        let table = Table::new(cells.counts()?, ids(rows), ids(columns), false);
        let one_read = is_shares.then(|| core::find_one_read(&table));
        let floor = core::find_floor(&table.with_reads(Reads {
            one_read: one_read.clone(),
            ..Reads::default()
        }));
        let one_read = one_read.map_or_else(|| ().into(), Robj::from);
        Ok(list!(one_read = one_read, floor = floor as i32))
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
    fn find_reads;
    fn table_depths;
    fn cluster_part;
}
