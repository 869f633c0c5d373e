//! The columns of the regressions: intercepts, confounders and the trait's residuals.

use combiseq_resampling::Groups;
use combiseq_resampling::basis::{Basis, add_scaled, standardise};
use ndarray::{Array2, ArrayView1};

use crate::study::{Study, TableSet};

/// One sample in one table.
#[derive(Debug, Clone, Copy)]
pub struct Row {
    pub table: usize,
    /// Its row in that table.
    pub index: usize,
    pub sample: usize,
    /// Its place among the rows of all tables.
    pub stacked: usize,
}

/// The design of the taxa that one set of tables lists.
#[derive(Debug, Clone)]
pub struct Design {
    pub rows: Vec<Row>,
    /// Spans the intercepts and confounders. Estimates of the trait's effect do not depend on
    /// which basis this is, so it is chosen to have many zeros.
    pub nuisance: Array2<f64>,
    /// The first this many columns of `nuisance` add up to one.
    pub indicators: usize,
    /// The standardised trait's residuals on `nuisance`.
    pub residuals: Array2<f64>,
}

impl Design {
    /// `None` if the nuisance determines the trait on these rows. Within clusters, only
    /// the trait's deviations from its cluster's mean are used.
    pub fn new(study: &Study, tables: TableSet) -> Option<Self> {
        let within = study.clusters.as_ref().filter(|_| study.within);
        let rows = sorted_rows(study, tables);
        let groups = within.map(|of| Groups::new(rows.iter().map(|r| (r.table, of[r.sample]))));
        let on_rows = |column: ArrayView1<f64>, place: fn(&Row) -> usize| {
            let standard = standardise(column);
            rows.iter()
                .map(|row| standard[place(row)])
                .collect::<Vec<_>>()
        };
        let intercept = |table| rows.iter().map(|r| f64::from(r.table == table)).collect();
        let mut discrete: Vec<Vec<f64>> = tables.iter().map(intercept).collect();
        let mut continuous = Vec::new();
        for column in study.confounders.columns() {
            let column = on_rows(column, |row| row.stacked);
            // A confounder may act otherwise within clusters than between them.
            continuous.extend(groups.as_ref().map(|groups| groups.deviations(&column)));
            match as_indicator(&column) {
                Some(indicator) => discrete.push(indicator),
                None => continuous.push(column),
            }
        }

        let mut basis = Basis::default();
        discrete.retain(|column| basis.add(column.clone()).is_some());
        reduce_to_indicators(&mut discrete);
        let indicators = discrete.len();
        let mut nuisance = discrete;
        let root_n = (rows.len() as f64).sqrt();
        for column in continuous {
            let unit = basis.add(column);
            nuisance.extend(unit.map(|unit| unit.iter().map(|x| x * root_n).collect()));
        }

        let mut residuals = Vec::new();
        let mut with_traits = basis.clone();
        for column in study.traits.columns() {
            let column = on_rows(column, |row| row.sample);
            let column = groups
                .as_ref()
                .map_or(column.clone(), |g| g.deviations(&column));
            residuals.push(basis.residual(column.clone()));
            with_traits.add(column)?;
        }
        let matrix = |columns: &[Vec<f64>]| {
            Array2::from_shape_fn((rows.len(), columns.len()), |(i, j)| columns[j][i])
        };
        Some(Self {
            nuisance: matrix(&nuisance),
            indicators,
            residuals: matrix(&residuals),
            rows,
        })
    }
}

/// The rows of `tables`. Those that agree in every two-valued confounder stand together, so that
/// neighbours have their zeros in the same columns.
fn sorted_rows(study: &Study, tables: TableSet) -> Vec<Row> {
    let mut rows = Vec::new();
    for table in tables.iter() {
        let before = study.stacked_rows(table).start;
        let samples = study.tables[table].samples.iter().enumerate();
        rows.extend(samples.map(|(index, &sample)| Row {
            table,
            index,
            sample,
            stacked: before + index,
        }));
    }
    let columns = study.confounders.columns().into_iter();
    let indicators: Vec<_> = columns.filter_map(|c| as_indicator(&c.to_vec())).collect();
    rows.sort_by_cached_key(|row| {
        let pattern: Vec<bool> = indicators.iter().map(|c| c[row.stacked] > 0.0).collect();
        (row.table, pattern)
    });
    rows
}

/// A column of at most two values, as 0 where it has its first value and 1 elsewhere.
fn as_indicator(column: &[f64]) -> Option<Vec<f64>> {
    let mut others = column.iter().filter(|&&x| x != column[0]);
    let second = others.next();
    let two_valued = others.all(|x| Some(x) == second);
    two_valued.then(|| column.iter().map(|&x| f64::from(x != column[0])).collect())
}

/// Gauss-Jordan elimination on independent columns. It turns an intercept and a factor's contrasts
/// into one indicator for each level, which is sparser and better conditioned.
fn reduce_to_indicators(columns: &mut [Vec<f64>]) {
    for k in 0..columns.len() {
        let mut column = std::mem::take(&mut columns[k]);
        let by_size = |&a: &usize, &b: &usize| column[b].abs().total_cmp(&column[a].abs());
        let row = (0..column.len())
            .min_by(by_size)
            .expect("a design has rows");
        let pivot = column[row];
        column.iter_mut().for_each(|x| *x /= pivot);
        for other in columns.iter_mut().filter(|other| !other.is_empty()) {
            let factor = -other[row];
            add_scaled(other, factor, &column);
        }
        columns[k] = column;
    }
}
