//! Which taxa are tested, and which of them serves as the reference.

use combiseq_compute::Monitor;
use rayon::prelude::*;

use crate::Error;
use crate::study::{Table, TableSet};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Selection {
    /// The kept taxa: those that most tables list come first.
    pub taxa: Vec<usize>,
    /// The kept taxa that every table lists, the best reference first.
    pub references: Vec<usize>,
    /// For each table, the rows with no count in a kept taxon.
    pub empty_rows: Vec<Vec<usize>>,
}

/// Keeps the taxa that are present in at least the share `prevalence` of some table's samples, or
/// of the samples of all the tables that list them.
pub fn select_taxa(
    tables: &[Table],
    prevalence: f64,
    monitor: &Monitor,
) -> Result<Selection, Error> {
    let all = TableSet::all(tables)?;
    let end = |ids: &[usize]| ids.iter().max().map_or(0, |last| last + 1);
    let n_taxa = tables.iter().map(|t| end(&t.taxa)).max().unwrap_or(0);
    let n_samples = tables.iter().map(|t| end(&t.samples)).max().unwrap_or(0);
    let listing = |taxon| TableSet::listing(tables, taxon);

    let is_kept =
        |&taxon: &usize| monitor.check().is_ok() && is_common(tables, taxon, n_samples, prevalence);
    let mut taxa: Vec<usize> = (0..n_taxa).into_par_iter().filter(is_kept).collect();
    monitor.check()?;
    taxa.sort_by_cached_key(|&taxon| listing(taxon).order());

    let shared = &taxa[..taxa.partition_point(|&taxon| listing(taxon) == all)];
    let empty_rows = |table: &Table| {
        let totals = table.totals(&taxa);
        (0..totals.len())
            .filter(|&row| totals[row] == 0.0)
            .collect()
    };
    Ok(Selection {
        references: rank_references(tables, shared),
        empty_rows: tables.iter().map(empty_rows).collect(),
        taxa,
    })
}

fn is_common(tables: &[Table], taxon: usize, n_samples: usize, prevalence: f64) -> bool {
    let enough = |present: usize, n: usize| present > 0 && present as f64 / n as f64 >= prevalence;
    let listing = TableSet::listing(tables, taxon);
    let common_in = |table: &Table| {
        let mut present = 0;
        table.for_each(taxon, |_, count| present += usize::from(count > 0.0));
        enough(present, table.samples.len())
    };
    let common_in_union = || {
        let (mut sequenced, mut present) = (vec![false; n_samples], vec![false; n_samples]);
        for table in listing.iter().map(|t| &tables[t]) {
            table
                .samples
                .iter()
                .for_each(|&sample| sequenced[sample] = true);
            table.for_each(taxon, |row, count| {
                present[table.samples[row]] |= count > 0.0
            });
        }
        let count = |flags: &[bool]| flags.iter().filter(|&&flag| flag).count();
        enough(count(&present), count(&sequenced))
    };
    tables.iter().any(common_in) || (listing.len() > 1 && common_in_union())
}

/// Orders `shared` by mean share. With several tables the share's standard deviation is
/// subtracted, which passes over a taxon that only one platform measures well.
fn rank_references(tables: &[Table], shared: &[usize]) -> Vec<usize> {
    let totals: Vec<Vec<f64>> = tables.iter().map(|table| table.totals(shared)).collect();
    let n = totals
        .iter()
        .flatten()
        .filter(|&&total| total > 0.0)
        .count() as f64;
    let merit = |taxon: usize| {
        let (mut sum, mut squares) = (0.0, 0.0);
        for (table, totals) in tables.iter().zip(&totals) {
            table.for_each(taxon, |row, count| {
                let share = count / totals[row].max(f64::MIN_POSITIVE);
                sum += share;
                squares += share * share;
            });
        }
        let deviation = ((squares - sum * sum / n) / (n - 1.0)).max(0.0).sqrt();
        sum / n - if tables.len() > 1 { deviation } else { 0.0 }
    };
    let mut ranked: Vec<_> = shared
        .par_iter()
        .map(|&taxon| (merit(taxon), taxon))
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().map(|(_, taxon)| taxon).collect()
}
