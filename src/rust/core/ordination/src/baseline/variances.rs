//! Feature variances, shrunk by empirical Bayes (Smyth 2004, sections 3 and 6.2).

use ndarray::{Array1, Zip};
use statrs::function::gamma::digamma;

use crate::linear::median;

/// Shrinks variances on given degrees of freedom, many times over.
#[derive(Clone)]
pub struct Shrinkage {
    df: Array1<f64>,
    /// `E log(s^2 / sigma^2)` of each feature.
    log_bias: Array1<f64>,
    /// The mean over features of `var log(s^2 / sigma^2)`.
    log_variance: f64,
}

impl Shrinkage {
    /// A feature with no degree of freedom left gets the prior variance.
    pub fn new(df: Array1<f64>) -> Self {
        let df = df.mapv_into(|df| df.max(0.0));
        let (mut last, mut moments) = (0.0, (0.0, 0.0));
        let (mut total, mut count) = (0.0, 0.0_f64);
        let log_bias = df.mapv(|df| {
            if df == 0.0 {
                return 0.0;
            }
            if df != last {
                (last, moments) = (df, (log_bias(df), trigamma(df / 2.0).0));
            }
            total += moments.1;
            count += 1.0;
            moments.0
        });
        Self {
            df,
            log_bias,
            log_variance: total / count.max(1.0),
        }
    }

    /// The posterior variances, from the residual sums of `squares`.
    pub fn variances(&self, squares: &Array1<f64>) -> Array1<f64> {
        let (prior, prior_df) = self.prior(squares);
        Zip::from(squares).and(&self.df).map_collect(|square, &df| {
            if prior_df.is_infinite() || df == 0.0 {
                prior
            } else {
                (square.max(0.0) + prior_df * prior) / (df + prior_df)
            }
        })
    }

    /// Matches the mean and variance of the log variances to those of a scaled F distribution.
    fn prior(&self, squares: &Array1<f64>) -> (f64, f64) {
        let usable = || (0..squares.len()).filter(|&j| self.df[j] > 0.0);
        let raw: Vec<f64> = usable().map(|j| squares[j].max(0.0) / self.df[j]).collect();
        let count = raw.len() as f64;
        let floor = match median(raw.clone()) {
            0.0 => 1e-5 * raw.iter().sum::<f64>() / count.max(1.0),
            middle => 1e-5 * middle,
        };
        if floor == 0.0 {
            return (0.0, f64::INFINITY);
        }
        let unbiased_log = |(raw, j): (&f64, usize)| raw.max(floor).ln() - self.log_bias[j];
        let logs: Array1<f64> = raw.iter().zip(usable()).map(unbiased_log).collect();
        let mean = logs.sum() / count;
        let deviations = logs - mean;
        let spread = deviations.dot(&deviations) / (count - 1.0) - self.log_variance;
        if spread > 0.0 {
            let df = 2.0 * inverse_trigamma(spread);
            ((mean + log_bias(df)).exp(), df)
        } else {
            let total: f64 = raw.iter().map(|raw| raw.max(floor)).sum();
            (total / count, f64::INFINITY)
        }
    }
}

fn log_bias(df: f64) -> f64 {
    digamma(df / 2.0) - (df / 2.0).ln()
}

/// The trigamma function and its derivative, by recurrence and the asymptotic series.
fn trigamma(mut x: f64) -> (f64, f64) {
    let (mut value, mut slope) = (0.0, 0.0);
    while x < 10.0 {
        let r = x.recip();
        value += r * r;
        slope -= 2.0 * r * r * r;
        x += 1.0;
    }
    let (r, q) = (x.recip(), (x * x).recip());
    value += r + q / 2.0 + r * q * (1.0 / 6.0 - q * (1.0 / 30.0 - q * (1.0 / 42.0 - q / 30.0)));
    slope -= q + r * q + q * q * (0.5 - q * (1.0 / 6.0 - q * (1.0 / 6.0 - 0.3 * q)));
    (value, slope)
}

/// Newton's method on `1 / trigamma`, which is convex and nearly straight.
fn inverse_trigamma(target: f64) -> f64 {
    let mut x = 0.5 + target.recip();
    for _ in 0..50 {
        let (value, slope) = trigamma(x);
        let step = value * (1.0 - value / target) / slope;
        x += step;
        if step.abs() < 1e-7 * x {
            break;
        }
    }
    x
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trigamma_has_its_known_value_and_an_inverse() {
        assert!((trigamma(1.0).0 - std::f64::consts::PI.powi(2) / 6.0).abs() < 1e-11);
        for x in [0.05, 0.7, 12.0, 4e4] {
            assert!((inverse_trigamma(trigamma(x).0) / x - 1.0).abs() < 1e-9);
        }
    }
}
