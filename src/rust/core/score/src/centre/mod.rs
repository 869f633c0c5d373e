//! Step 3: takes out the shift that most taxa share.

mod shift;

use combiseq_compute::Interrupted;
use nalgebra::DVector;
use rayon::prelude::*;

use crate::Context;
use crate::score::{Score, TableScorer, reliability};
use shift::{Shift, TaxonStatistic};

const MOST_ROUNDS: usize = 6;

/// Moves a table's sizes with the trait until the typical taxon does not change, and has it take the
/// rest of the shift from every score. Gives the slopes of the typical taxon's log share.
pub fn centre(table: &mut TableScorer, context: Context) -> Result<DVector<f64>, Interrupted> {
    let (voters, term) = (voters(table, context), table.term);
    let per_statistic = term.information.clone().pseudo_inverse(1e-9).expect("a positive threshold");
    let mut applied = DVector::zeros(term.doses.len());
    for round in 1.. {
        let score = |&(taxon, reliability): &(usize, f64)| {
            context.monitor.check()?;
            let taxon = table.taxon(taxon).expect("a voter has carriers");
            let [score] = table.scores(&taxon, taxon.mixture, 0.0);
            let (statistic, variance) = table.statistic(&score);
            let own = TaxonStatistic {
                variance: variance + 1e-14,
                slope: score.slope.max(1e-30),
                statistic,
                reliability,
            };
            Ok((own, score))
        };
        let scored = voters.par_iter().with_min_len(8).map(score);
        let (statistics, scores): (Vec<_>, Vec<_>) = scored.collect::<Result<_, _>>()?;
        let shift = Shift::new(&statistics, applied.len(), context.constants);
        if shift.is_negligible || round == MOST_ROUNDS {
            take_out(table, &shift, &scores, context);
            return Ok(per_statistic * (table.crowding() + shift.statistic));
        }
        applied += &per_statistic * shift.statistic;
        table.shift_sizes(&applied);
    }
    unreachable!("the last round returns")
}

/// The taxa that show the shift, with their reliability. If there are many, they are evenly spaced
/// among the most reliable.
fn voters(table: &TableScorer, Context { constants, .. }: Context) -> Vec<(usize, f64)> {
    let (mixtures, units) = (table.mixtures, table.frame.units.len() as f64);
    let mut taxa: Vec<usize> = (0..mixtures.len()).filter(|&j| mixtures[j].carriers > 0.0).collect();
    let key = |&j: &usize| (-mixtures[j].carriers, -mixtures[j].centre);
    taxa.sort_by(|a, b| key(a).partial_cmp(&key(b)).expect("they are finite"));
    let weight = |&j: &usize| reliability(mixtures[j].carriers, units, constants);
    let count = taxa.len().min(constants.most_voters as usize);
    let among = taxa.partition_point(|j| weight(j) == 1.0).max(count);
    let chosen = (0..count).map(|i| taxa[i * among / count]);
    chosen.map(|j| (j, weight(&j))).collect()
}

/// Taxa share their noise, so the shift errs as the mean of their scores does. With each unit's part
/// in that taken from its scores, the null distribution carries the error.
fn take_out(table: &mut TableScorer, shift: &Shift, scores: &[Score], Context { vectors, .. }: Context) {
    let mut mean = Score {
        values: vec![0.0; table.frame.projection.len()],
        slope: 1.0,
        hidden: 0.0,
    };
    for (score, &weight) in scores.iter().zip(&shift.weights) {
        vectors.add(&mut mean.values, weight, &score.values);
    }
    let residuals = &table.term.residuals;
    let product = |a: usize, b: usize| vectors.sum([&residuals[a], &residuals[b]]);
    let products = nalgebra::DMatrix::from_fn(residuals.len(), residuals.len(), product);
    let inverse = products.pseudo_inverse(1e-6).expect("a positive threshold");
    let missing = inverse * (&shift.statistic - table.statistic(&mean).0);
    for (residuals, &factor) in residuals.iter().zip(&missing) {
        vectors.add(&mut mean.values, factor, residuals);
    }
    (table.typical, table.typical_variance) = (mean.values, shift.variance);
}
