//! Step 3: takes out the shift that most taxa share.

mod shift;

use combiseq_compute::Interrupted;
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use crate::Context;
use crate::constants::MOST_VOTERS;
use crate::score::{ABUNDANCE, Score, TableScorer, Typical, reliability};
use shift::{Shift, TaxonStatistic};

const MOST_ROUNDS: usize = 6;

/// Moves a table's sizes with the trait until the typical taxon does not change, and has it take the
/// rest of the shift from every score. Gives the statistic of the typical taxon's log share.
pub fn centre(table: &mut TableScorer, context: Context) -> Result<DVector<f64>, Interrupted> {
    let units = table.frame.units.len() as f64;
    let taxa = table
        .mixtures
        .iter()
        .map(|x| (reliability(x.carriers, units, context.constants), x.centre));
    let (voters, term) = (voters(taxa), table.term);
    for round in 1.. {
        let score = |&(taxon, reliability): &(usize, f64)| {
            context.monitor.check()?;
            let taxon = table.taxon(taxon).expect("a voter has carriers");
            let [score] = table.scores(&taxon, taxon.mixture, 0.0);
            let (vectors, values) = (context.vectors, &score.values[..]);
            let own = TaxonStatistic {
                statistic: table.statistic(values),
                variance: term.variance(values, vectors) + score.hidden + 1e-14,
                cubes: vectors.sum([values; 3]),
                slope: score.slope.max(1e-30),
                steepness: taxon.mixture.recipes[ABUNDANCE].steepness,
                reliability,
            };
            Ok((own, score))
        };
        let scored = voters.par_iter().with_min_len(8).map(score);
        let (statistics, scores): (Vec<_>, Vec<_>) = scored.collect::<Result<_, _>>()?;
        let shift = Shift::new(&statistics, &term.skew, &table.crowding, context.constants);
        if shift.is_negligible || round == MOST_ROUNDS {
            table.typical = typical(table, &shift, &scores, context);
            return Ok(&table.crowding + shift.statistic);
        }
        table.shift += &term.per_statistic * shift.statistic;
        table.balance_sizes(1.0);
    }
    unreachable!("the last round returns")
}

/// The taxa that stand for all, with their reliability. `taxa` has that, and each one's mean log
/// share. If there are many, they are evenly spaced among the most reliable.
pub fn voters(taxa: impl Iterator<Item = (f64, f64)>) -> Vec<(usize, f64)> {
    let mut taxa: Vec<_> = taxa
        .enumerate()
        .filter(|(_, (reliability, _))| *reliability > 0.0)
        .collect();
    taxa.sort_by(|a, b| b.1.partial_cmp(&a.1).expect("they are finite"));
    let count = taxa.len().min(MOST_VOTERS);
    let among = taxa
        .partition_point(|(_, (reliability, _))| *reliability == 1.0)
        .max(count);
    let chosen = (0..count).map(|i| taxa[i * among / count]);
    chosen
        .map(|(taxon, (reliability, _))| (taxon, reliability))
        .collect()
}

/// Taxa share their noise, so the shift errs as the mean of their scores does. With each unit's part
/// in that taken from its scores, the null distribution carries the error.
fn typical(table: &TableScorer, shift: &Shift, scores: &[Score], context: Context) -> Typical {
    let (vectors, term) = (context.vectors, table.term);
    let sum = |columns: &mut dyn Iterator<Item = (&Vec<f32>, &f64)>| {
        let mut sum = vec![0.0; table.frame.projection.len()];
        columns.for_each(|(column, &factor)| vectors.add(&mut sum, factor, column));
        sum
    };
    let trend = |statistic: &DVector<f64>| {
        sum(&mut term.doses.iter().zip(&(&term.per_statistic * statistic)))
    };
    let mut noise = sum(&mut scores.iter().map(|score| &score.values).zip(&shift.weights));
    let product = |a: usize, b: usize| vectors.sum([&term.residuals[a], &term.residuals[b]]);
    let products = DMatrix::from_fn(term.doses.len(), term.doses.len(), product);
    let along =
        products.pseudo_inverse(1e-6).expect("a positive threshold") * table.statistic(&noise);
    vectors.add(
        &mut noise,
        -1.0,
        &sum(&mut term.residuals.iter().zip(&along)),
    );

    let (crowding, [of_molecules, variance]) =
        (&table.crowding + &shift.statistic, shift.of_molecules);
    let square = crowding.norm_squared() / crowding.len() as f64;
    let misfit = (context.constants.misfit * of_molecules).powi(2) * square;
    Typical {
        trends: [trend(&shift.statistic), trend(&(crowding * of_molecules))],
        steep_variances: [misfit, variance * square],
        // A misfit of the usual steepness ends up in the shift.
        variance: shift.variance + misfit * shift.usual_steepness.powi(2),
        usual: shift.usual_steepness,
        range: None,
        noise,
    }
}
