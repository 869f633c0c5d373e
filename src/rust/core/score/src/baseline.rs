//! The typical taxon is a baseline only if most taxa sit on it. If few do, as in Crohn's disease, it
//! has itself changed, and shares of the total are nearer the truth.

use combiseq_study::Error;
use rayon::prelude::*;

use crate::centre::voters;
use crate::score::Scorer;
use crate::test::{Evidence, Null};
use crate::{Context, normal};

/// The share of the taxa that do not change. `exp(-z^2 / 2)` has a mean of `1 / sqrt(2)` in those, and
/// is small in the rest.
pub fn steady(scorer: &Scorer, nulls: &[Null]) -> Result<f64, Error> {
    let centre = |j: usize| {
        scorer
            .tables
            .iter()
            .map(|table| table.mixtures[j].centre)
            .sum()
    };
    let taxa = (0..scorer.tables[0].mixtures.len()).map(|j| (scorer.reliability(j), centre(j)));
    let one = |(taxon, weight): (usize, f64)| {
        scorer.context.monitor.check()?;
        // A shift that is ill determined must not make the taxa seem to agree on it.
        let mut scores = scorer.scores(&scorer.taxon(taxon));
        scores
            .iter_mut()
            .for_each(|score| score.hidden -= score.of_shift);
        let evidence = Evidence::untested(&scores, weight, nulls);
        Ok(evidence.map(|x| (weight, (-normal::size(x.normal_p()).powi(2) / 2.0).exp())))
    };
    let all: Vec<_> = voters(taxa)
        .into_par_iter()
        .map(one)
        .collect::<Result<_, Error>>()?;
    let (sum, total) = all
        .iter()
        .flatten()
        .fold((0.0, 1e-300), |(sum, total), (w, x)| {
            (sum + w * x, total + w)
        });
    Ok(std::f64::consts::SQRT_2 * sum / total)
}

/// A clear majority of steady taxa gives the typical one, and none gives the total. If half of them are
/// steady, both must agree.
pub fn range_for(steady: f64, Context { constants, .. }: Context) -> [f64; 2] {
    let place =
        2.0 * (steady - constants.least_steady) / (constants.most_steady - constants.least_steady);
    [place - 1.0, place].map(|x| x.clamp(0.0, 1.0))
}
