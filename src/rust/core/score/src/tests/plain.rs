//! The definitions, in double precision and with no shortcuts, for one table with given sizes.

use nalgebra::{DMatrix, DVector};
use statrs::distribution::{Binomial, Discrete};

/// The mean of `1 - exp(-share / level)` over every thinning of `count` reads.
pub fn psi(count: f64, size: f64, keep: f64, level: f64) -> f64 {
    let thinned = Binomial::new(keep, count as u64).expect("a chance");
    let score = |kept: u64| 1.0 - (-(kept as f64) / (size * keep) / level).exp();
    (0..=count as u64)
        .map(|kept| thinned.pmf(kept) * score(kept))
        .sum()
}

pub fn residual(columns: &DMatrix<f64>, x: &DVector<f64>) -> DVector<f64> {
    let slopes = columns.clone().svd(true, true).solve(x, 1e-12);
    x - columns * slopes.expect("both factors were computed")
}

pub struct Plain {
    pub nuisance: DMatrix<f64>,
    /// The trait's residuals, of length one.
    pub contrast: DVector<f64>,
    sizes: DVector<f64>,
    keep: DVector<f64>,
}

impl Plain {
    /// `nuisance` has the intercepts too.
    pub fn new(trait_values: &DVector<f64>, nuisance: DMatrix<f64>, sizes: DVector<f64>) -> Self {
        let left = residual(&nuisance, trait_values);
        let trend = trait_values * (left.dot(&sizes.map(f64::ln)) / left.norm_squared());
        Self {
            keep: trend.map(|x| (trend.min() - x).exp()),
            contrast: left.normalize(),
            nuisance,
            sizes,
        }
    }

    /// A taxon's score at these levels with these weights, with the nuisance regressed out.
    pub fn score(&self, counts: &[f64], levels: &[f64], weights: &[f64]) -> DVector<f64> {
        let each = levels.iter().zip(weights);
        let sum = each
            .map(|(level, &weight)| self.level(counts, level.exp()) * weight)
            .sum();
        residual(&self.nuisance, &sum)
    }

    /// `psi`, less its part in chance differences of size, and less the covariates' curve.
    fn level(&self, counts: &[f64], level: f64) -> DVector<f64> {
        let n = counts.len();
        let at = |less: f64| {
            DVector::from_fn(n, |i, _| {
                psi(counts[i], self.sizes[i], self.keep[i] * less, level)
            })
        };
        let (mean, by_depth) = (
            at(1.0).mean(),
            (at(1.0) - at((-1e-5f64).exp())).mean() / 1e-5,
        );
        let balanced = self.sizes.component_mul(&self.keep).map(f64::ln);
        let score = at(1.0) - balanced.add_scalar(-balanced.mean()) * by_depth;

        let left = residual(&self.nuisance, &score);
        let index = (&score - &left).add_scalar(-mean);
        let covariates = self.nuisance.ncols() as f64 - 1.0;
        let variance = left.norm_squared() / (n as f64 - 1.0 - covariates);
        let beyond_chance = (1.0 - (covariates + 3.0) * variance / index.norm_squared()).max(0.0);
        if index.norm() / (n as f64).sqrt() < 0.15 * mean * (1.0 - mean) {
            return score;
        }
        // Three steps of logistic regression on the index.
        let x = DMatrix::from_columns(&[DVector::repeat(n, 1.0), index]);
        let mut line = DVector::from_vec(vec![
            (mean / (1.0 - mean)).ln(),
            1.0 / (mean * (1.0 - mean)),
        ]);
        let fitted = |line: &DVector<f64>| (&x * line).map(|logit| 1.0 / (1.0 + (-logit).exp()));
        for _ in 0..3 {
            let weights = DMatrix::from_diagonal(&fitted(&line).map(|m| m * (1.0 - m)));
            let step = (x.tr_mul(&weights) * &x)
                .lu()
                .solve(&x.tr_mul(&(&score - fitted(&line))));
            let (step, unit) = (step.expect("the index varies"), 1.0 / (mean * (1.0 - mean)));
            line[0] += step[0].clamp(-1.0, 1.0);
            line[1] += step[1].clamp(-0.5 * unit, unit);
        }
        &score - fitted(&line) * beyond_chance
    }
}
