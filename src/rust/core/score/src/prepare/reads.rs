//! A table's counts, and each sample's size. They know no design.

use combiseq_compute::quantiles::weighted_quantile;
use combiseq_study::{Error, Table};
use rayon::prelude::*;

use crate::Context;

/// A table with a higher floor is counted in larger units than reads, in which it is this.
pub const MOST_FLOOR: usize = 10;
/// The most reads that a sample counts as having, which keeps single precision in range.
const DEEPEST: f64 = 1e12;
/// The most taxa of a sample that count as dominant.
const MOST_DOMINANT: usize = 8;

#[derive(Debug)]
pub struct Reads {
    /// For each tested taxon, the row and count of its positive cells. A row comes once for each
    /// count that the floor was applied to.
    pub cells: Vec<Vec<(u32, f32)>>,
    /// Whether any row does come more than once.
    pub has_parts: bool,
    /// The least count that can be seen.
    pub floor: usize,
    pub totals: Vec<f64>,
    /// Shares are taken of these.
    pub sizes: Vec<f64>,
}

impl Reads {
    /// `sizes` has each row's size over its total, if those are known.
    pub fn new(
        table: &Table,
        taxa: &[usize],
        sizes: Option<&[f64]>,
        context: Context,
    ) -> Result<Self, Error> {
        let (floor, mut totals) = (table.floor().min(MOST_FLOOR), table.depths());
        let unit = floor as f64 / table.floor() as f64;
        let scales: Vec<f64> = totals.iter().map(|x| unit.min(DEEPEST / x)).collect();
        totals.iter_mut().zip(&scales).for_each(|(x, s)| *x *= s);
        let least = table.floor() as f64 - 0.5;
        let least = if floor > 1 { least } else { 0.0 };

        let column = |found: &mut Vec<(u32, f32)>, &taxon: &usize| {
            context.monitor.check()?;
            found.clear();
            table.for_each_read(taxon, |row, reads| {
                if reads > least {
                    found.push((row as u32, (reads * scales[row]) as f32));
                }
            });
            let mut cells = Vec::new();
            cells.try_reserve_exact(found.len())?;
            cells.extend_from_slice(found);
            Ok(cells)
        };
        let cells = taxa.par_iter().map_init(Vec::new, column);
        let cells = cells.collect::<Result<Vec<_>, Error>>()?;
        let sizes = match sizes {
            Some(factors) => totals.iter().zip(factors).map(|(x, f)| x * f).collect(),
            None => winsorised(&cells, &totals, context.constants.dominant_share),
        };
        let repeats = |cells: &Vec<(u32, f32)>| !cells.is_sorted_by(|a, b| a.0 < b.0);
        Ok(Self {
            has_parts: floor > 1 && cells.iter().any(repeats),
            sizes,
            totals,
            cells,
            floor,
        })
    }
}

/// Each row's total, if its dominant taxa had only as many reads as the next one. A taxon that takes
/// over a sample then makes it shallow, and leaves the others' shares as they were.
fn winsorised(cells: &[Vec<(u32, f32)>], totals: &[f64], dominant_share: f64) -> Vec<f64> {
    let mut largest = vec![[0.0f32; MOST_DOMINANT + 1]; totals.len()];
    let mut richness = vec![0u32; totals.len()];
    for &(row, count) in cells.iter().flatten() {
        let own = &mut largest[row as usize];
        richness[row as usize] += 1;
        if count > own[MOST_DOMINANT] {
            let place = own.partition_point(|&x| x >= count);
            own.copy_within(place..MOST_DOMINANT, place + 1);
            own[place] = count;
        }
    }
    let typical = weighted_quantile(richness.iter().map(|&x| (x.into(), 1.0)), 0.5);
    let dominant = ((typical * dominant_share).ceil() as usize).min(MOST_DOMINANT);
    let size = |((own, &richness), total): ((&[f32; MOST_DOMINANT + 1], &u32), &f64)| {
        let dominant = dominant.min(richness.saturating_sub(1) as usize);
        let cap = f64::from(own[dominant]);
        let excess = own[..dominant].iter().map(|&x| f64::from(x) - cap);
        (total - excess.sum::<f64>()).max(cap)
    };
    largest
        .iter()
        .zip(&richness)
        .zip(totals)
        .map(size)
        .collect()
}
