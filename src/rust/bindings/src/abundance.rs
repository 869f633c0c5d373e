//! Entry points of the differential abundance tests.

use combiseq_abundance::{
    self as core, Analysis, Counts, Error, Lopsided, Options, Stopping, Study, Table, Weighting,
};
use extendr_api::prelude::*;

use crate::convert::{
    Failure, Reply, array_to_r, field, malformed, matrix, positions, positions_to_r, reply,
};
use crate::job;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match &error {
            Error::Interrupted(interrupted) => (*interrupted).into(),
            Error::ClustersSpanStrata { samples } => Self {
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

/// Calls `body` with the study that `request` describes.
fn with_study<T>(request: &List, body: impl FnOnce(&Study) -> Reply<T>) -> Reply<T> {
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
        strata: labels("strata")?,
    })
}

#[extendr]
fn select_taxa(tables: List, prevalence: f64, control: List) -> List {
    reply(|| {
        let tables = TableRequest::all(&tables)?;
        let tables: Vec<_> = tables
            .iter()
            .map(TableRequest::table)
            .collect::<Reply<_>>()?;
        let selection = job::run(&control, |monitor| {
            core::select_taxa(&tables, prevalence, monitor)
        })?;
        Ok(list!(
            taxa = positions_to_r(&selection.taxa),
            references = positions_to_r(&selection.references),
            empty = List::from_values(selection.empty_rows.iter().map(|rows| positions_to_r(rows)))
        ))
    })
}

#[extendr]
fn balance_depth(study: List, tables: Robj, seed: i32, control: List) -> List {
    reply(|| {
        let tables = positions(&tables)?;
        let thinned = with_study(&study, |study| {
            let each = || {
                tables
                    .iter()
                    .map(|&t| core::balance_depth(study, t, seed))
                    .collect()
            };
            job::run(&control, |_| Ok::<Vec<_>, Error>(each()))
        })?;
        Ok(List::from_values(thinned.into_iter().map(
            |thinned| match thinned {
                Some(thinned) => list!(ratio = thinned.ratio, values = thinned.values).into(),
                None => Robj::from(()),
            },
        )))
    })
}

#[extendr]
fn analyse_abundance(study: List, options: List, control: List) -> List {
    reply(|| {
        let options = options_from_r(&options)?;
        let analysis = with_study(&study, |study| {
            job::run(&control, |monitor| core::analyse(study, &options, monitor))
        })?;
        Ok(analysis_to_r(&analysis))
    })
}

fn options_from_r(options: &List) -> Reply<Options> {
    let weighting = |name: &String| match name.as_str() {
        "count" => Ok(Weighting::Count),
        "equal" => Ok(Weighting::Equal),
        "share" => Ok(Weighting::Share),
        _ => Err(malformed("weightings")),
    };
    let stopping = |rule: List| -> Reply<_> {
        Ok(Stopping {
            fdr: field(&rule, "fdr")?,
            rejections: field(&rule, "rejections")?,
            at_least: field(&rule, "at_least")?,
            at_most: field(&rule, "at_most")?,
        })
    };
    let stopping = field::<Robj>(options, "stopping")?
        .as_list()
        .filter(|rule| !rule.is_empty())
        .map(stopping)
        .transpose()?;
    let excess = field::<Robj>(options, "lopsided")?.as_real();
    Ok(Options {
        taxa: positions(&field(options, "taxa")?)?,
        reference: field::<usize>(options, "reference")? - 1,
        weightings: field::<Vec<String>>(options, "weightings")?
            .iter()
            .map(weighting)
            .collect::<Reply<_>>()?,
        penalise_below: field(options, "penalise_below")?,
        jackknife: field::<Robj>(options, "jackknife_df")?.as_real(),
        lopsided: stopping
            .zip(excess)
            .map(|(Stopping { fdr, .. }, excess)| Lopsided { excess, fdr }),
        stopping,
        seed: field(options, "seed")?,
        room: Options::ROOM,
        level: combiseq_compute::simd::level(),
    })
}

/// Values that have several indices come as flat vectors, the trait's column running fastest.
fn analysis_to_r(analysis: &Analysis) -> List {
    fn flat<'a, T>(items: &'a [T], values: impl Fn(&'a T) -> &'a [f64]) -> Vec<f64> {
        items.iter().flat_map(values).copied().collect()
    }
    let (jackknife, permutations) = (&analysis.jackknife, &analysis.permutations);
    let wald = &permutations.wald;
    let tests: Vec<List> = permutations
        .tests
        .iter()
        .map(|test| list!(p = &test.p, q = &test.q, global = test.global))
        .collect();
    list!(
        taxa = positions_to_r(&analysis.taxa),
        effects = array_to_r(&analysis.effects.t()),
        jackknife = list!(
            covariance = flat(jackknife, |j| j.covariance.as_slice()),
            df = flat(jackknife, |j| &j.df),
            p = flat(jackknife, |j| std::slice::from_ref(&j.p))
        ),
        wald = list!(
            effect = flat(wald, |w| &w.effect),
            covariance = flat(wald, |w| w.covariance.as_slice())
        ),
        tests = List::from_values(tests),
        permutations = permutations.completed as f64,
        is_lopsided = permutations.lopsided.is_some(),
        set_aside = positions_to_r(permutations.lopsided.as_deref().unwrap_or_default()),
        arrangements = analysis.arrangements,
        least_p = analysis.least_p,
        within_clusters = analysis.within_clusters
    )
}

extendr_module! {
    mod abundance;
    fn select_taxa;
    fn balance_depth;
    fn analyse_abundance;
}
