//! The candidates for the reference taxon.

use combiseq_study::Table;
use rayon::prelude::*;

/// Those of `taxa` that every table lists, by mean share. With several tables the share's standard
/// deviation is subtracted, which passes over a taxon that only one platform measures well.
pub fn rank_references(tables: &[Table], taxa: &[usize]) -> Vec<usize> {
    let is_shared = |&taxon: &usize| tables.iter().all(|table| table.column(taxon).is_some());
    let shared: &Vec<usize> = &taxa.iter().copied().filter(is_shared).collect();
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
