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

    /// A taxon's score at these levels with these weights, less its part in chance differences of
    /// size, and with the nuisance regressed out.
    pub fn score(&self, counts: &[f64], levels: &[f64], weights: &[f64]) -> DVector<f64> {
        let at = |less: f64| {
            DVector::from_fn(counts.len(), |i, _| {
                let one =
                    |level: f64| psi(counts[i], self.sizes[i], self.keep[i] * less, level.exp());
                levels
                    .iter()
                    .zip(weights)
                    .map(|(&level, w)| w * one(level))
                    .sum::<f64>()
            })
        };
        let by_depth = (at(1.0) - at((-1e-5f64).exp())).mean() / 1e-5;
        let balanced = self.sizes.component_mul(&self.keep).map(f64::ln);
        residual(&self.nuisance, &(at(1.0) - balanced * by_depth))
    }
}
