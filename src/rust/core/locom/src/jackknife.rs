//! Standard errors and large-sample p-values, from leaving out one independent unit at a time.

use combiseq_compute::Interrupted;
use combiseq_resampling::{ROUND, Replicate, Statistic};
use nalgebra::DMatrix;
use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use crate::effects::Effects;
use crate::model::Model;
use crate::spread::Spread;
use crate::wald::mahalanobis;

/// One taxon under one weighting. Values are NaN where a refit has no estimate.
#[derive(Debug, Clone, PartialEq)]
pub struct Jackknife {
    /// Of the effects of the trait's columns.
    pub covariance: DMatrix<f64>,
    /// The degrees of freedom of each column's variance.
    pub df: Vec<f64>,
    /// For all columns together.
    pub p: f64,
}

/// The jackknife of the centred effects, by taxon and then weighting.
pub fn jackknife(
    model: &Model,
    effects: &Effects,
    observed: &[f64],
    most_df: f64,
) -> Result<Vec<Jackknife>, Interrupted> {
    let spread = effects.is_joint().then_some(&effects.spread);
    let (n, traits) = (model.scheme.units.len(), effects.traits);
    let mut moments = vec![Moments::new(traits); observed.len() / traits];
    for start in (0..n).step_by(ROUND) {
        let replicates: Vec<_> = (start..n.min(start + ROUND))
            .map(Replicate::Without)
            .collect();
        let block = effects.block(&replicates, |i, effect| (effect - observed[i]) as f32)?;
        moments
            .par_iter_mut()
            .enumerate()
            .for_each_init(Vec::new, |shifts, (i, moments)| {
                shifts.clear();
                (0..traits).for_each(|column| block.append(i * traits + column, shifts));
                moments.add(shifts, spread);
            });
    }
    let fits: Vec<_> = model.fit_of.iter().flatten().collect();
    let summarise = |(i, moments): (usize, &Moments)| {
        let layout = &model.layouts[fits[i].map_or(0, |fit| model.fits[fit].layout)];
        let residual_df = layout.units().saturating_sub(layout.columns().all).max(1);
        moments.summarise(
            &observed[i * traits..][..traits],
            n as f64,
            most_df.min(residual_df as f64),
        )
    };
    Ok(moments.par_iter().enumerate().map(summarise).collect())
}

/// Sums over refits of how far each column's effect shifts.
#[derive(Debug, Clone)]
struct Moments {
    /// For each column, the sums of the first to fourth powers.
    powers: Vec<[f64; 4]>,
    products: DMatrix<f64>,
    /// For a joint test that no coding changes: the second and fourth powers of the shifts' spread.
    spreads: Option<[f64; 2]>,
}

impl Moments {
    fn new(traits: usize) -> Self {
        Self {
            powers: vec![[0.0; 4]; traits],
            products: DMatrix::zeros(traits, traits),
            spreads: None,
        }
    }

    /// `shifts` holds one column after another.
    fn add(&mut self, shifts: &[f32], spread: Option<&Spread>) {
        let traits = self.powers.len();
        let shifts = shifts.iter().map(|&d| f64::from(d));
        let shifts = DMatrix::from_iterator(shifts.len() / traits, traits, shifts);
        self.products += shifts.tr_mul(&shifts);
        if let Some(spread) = spread {
            let [second, fourth] = self.spreads.get_or_insert_default();
            for shift in shifts.transpose().as_slice().chunks(traits) {
                let square = spread.of(shift).powi(2);
                *second += square;
                *fourth += square * square;
            }
        }
        for (sums, column) in self.powers.iter_mut().zip(shifts.column_iter()) {
            for &d in column {
                *sums = [
                    sums[0] + d,
                    sums[1] + d * d,
                    sums[2] + d * d * d,
                    sums[3] + d * d * d * d,
                ];
            }
        }
    }

    fn summarise(&self, effect: &[f64], n: f64, residual_df: f64) -> Jackknife {
        let mean = |column: usize| self.powers[column][0] / n;
        let squares = self
            .products
            .map_with_location(|a, b, sum| sum - n * mean(a) * mean(b));
        // Heavy tails make a variance less certain: Satterthwaite's degrees of freedom.
        let df = |column: usize| {
            let ([_, second, third, fourth], m) = (self.powers[column], mean(column));
            let fourth = fourth - 4.0 * m * third + 6.0 * m * m * second - 3.0 * n * m.powi(4);
            (3.0 * squares[(column, column)].powi(2) / fourth).min(residual_df)
        };
        let df: Vec<f64> = (0..effect.len()).map(df).collect();
        let covariance = &squares * ((n - 1.0) / n);
        let columns = effect.len() as f64;
        let test = || {
            let joint_df = match self.spreads {
                Some([second, fourth]) => {
                    ((1.0 + 2.0 / columns) * second * second / fourth).min(residual_df)
                }
                None => df.iter().copied().reduce(f64::min)?,
            };
            let f = FisherSnedecor::new(columns, joint_df).ok()?;
            Some(f.sf(mahalanobis(effect, &covariance)? / columns))
        };
        // The median taxon may be so in every refit, and then has no variance and no effect.
        let is_median = effect.iter().all(|&x| x == 0.0);
        let p = if is_median {
            1.0
        } else {
            test().unwrap_or(f64::NAN)
        };
        Jackknife { covariance, df, p }
    }
}
