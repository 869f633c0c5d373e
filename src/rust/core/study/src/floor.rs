//! The least count that a pipeline reports: DADA2 drops singletons, and Bracken counts under ten.

use crate::Table;

/// The highest floor that is looked for.
const HIGHEST: usize = 100;

/// The least count that is about half as frequent as the commonest small one. Where nothing was
/// dropped that is 1, since no count is commoner.
pub fn find_floor(table: &Table) -> usize {
    // Zeros come first, and all that is too large last.
    let mut cells = [0_usize; HIGHEST + 2];
    for &taxon in &table.taxa {
        table.for_each_read(taxon, |_, reads| {
            let count = ((reads + 0.5) as u32).max(u32::from(reads > 0.0)) as usize;
            cells[count.min(HIGHEST + 1)] += 1;
        });
    }
    let zeros = table.samples.len() * table.taxa.len() - cells[1..].iter().sum::<usize>();
    let small = &cells[1..=HIGHEST];
    // Less two standard errors, so that a table with few small counts gets no floor by chance.
    let half = small.iter().max().map_or(0.0, |&most| most as f64 / 2.0);
    let enough = half - 2.0 * half.sqrt();
    let rare = small.iter().take_while(|&&n| (n as f64) < enough).count();
    // A floor turns small counts into zeros. Without those, the taxa are just abundant.
    if zeros > small[..rare].iter().sum() {
        rare + 1
    } else {
        1
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::Counts;

    /// The floor of a table that has each count from 0 on so many `times`.
    fn floor_of(times: &[usize]) -> usize {
        let cells = (0..).zip(times).flat_map(|(k, &n)| vec![f64::from(k); n]);
        let n = times.iter().sum();
        let counts = Array2::from_shape_vec((n, 1), cells.collect()).unwrap();
        let counts = Counts::Dense(counts.view());
        find_floor(&Table::new(counts, (0..n).collect(), vec![0], false))
    }

    #[test]
    fn a_floor_needs_small_counts_to_be_clearly_rare() {
        assert_eq!(floor_of(&[500, 300, 150, 100]), 1);
        assert_eq!(floor_of(&[500, 3, 150, 100]), 2);
        assert_eq!(floor_of(&[500, 0, 10, 30, 80, 100, 90]), 4);
        assert_eq!(floor_of(&[500, 0, 0, 1, 5, 2]), 1);
        assert_eq!(floor_of(&[2, 0, 10, 30, 80, 100, 90]), 1);
    }
}
