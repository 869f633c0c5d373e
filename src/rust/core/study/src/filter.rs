//! Which taxa are tested.

use combiseq_compute::Monitor;
use rayon::prelude::*;

use crate::Error;
use crate::study::{Table, TableSet};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Selection {
    /// The kept taxa: those that most tables list come first.
    pub taxa: Vec<usize>,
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
    TableSet::all(tables)?;
    let end = |ids: &[usize]| ids.iter().max().map_or(0, |last| last + 1);
    let n_taxa = tables.iter().map(|t| end(&t.taxa)).max().unwrap_or(0);
    let n_samples = tables.iter().map(|t| end(&t.samples)).max().unwrap_or(0);
    let listing = |taxon| TableSet::listing(tables, taxon);

    let is_kept =
        |&taxon: &usize| monitor.check().is_ok() && is_common(tables, taxon, n_samples, prevalence);
    let mut taxa: Vec<usize> = (0..n_taxa).into_par_iter().filter(is_kept).collect();
    monitor.check()?;
    taxa.sort_by_cached_key(|&taxon| listing(taxon).order());

    Ok(Selection {
        empty_rows: tables.iter().map(|t| empty_rows(t, &taxa)).collect(),
        taxa,
    })
}

fn empty_rows(table: &Table, taxa: &[usize]) -> Vec<usize> {
    let mut is_empty = vec![true; table.samples.len()];
    for &taxon in taxa {
        table.for_each(taxon, |row, count| is_empty[row] &= count == 0.0);
        // The first few taxa mostly settle it.
        if !is_empty.contains(&true) {
            break;
        }
    }
    (0..is_empty.len()).filter(|&row| is_empty[row]).collect()
}

fn is_common(tables: &[Table], taxon: usize, n_samples: usize, prevalence: f64) -> bool {
    let enough = |present: usize, n: usize| present > 0 && present as f64 / n as f64 >= prevalence;
    let listing = TableSet::listing(tables, taxon);
    let common_in = |table: &Table| enough(table.carriers(taxon), table.samples.len());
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
