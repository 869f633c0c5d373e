//! The abundance-variance trend: a count with depth `s` and share `pi` has variance `s v(pi)`.

use ndarray::{Array1, Array2};

use crate::input::TrendShape;
use crate::linear::regress;

const LEAST_DECAY: f64 = 0.1;
/// A curve needs this many features, over this range of log shares; a line needs half of each.
const CURVE_FEATURES: usize = 10;
const CURVE_RANGE: f64 = 2.0;
/// The quantiles of the log shares at which the natural spline has its knots.
const KNOTS: [f64; 4] = [0.0, 1.0 / 3.0, 2.0 / 3.0, 1.0];

/// The excess `log v - log pi` over the Poisson variance, as a function of `t = log pi`.
///
/// From `lower` to `upper` it is `sum c_k (t - lower)^k + sum b_k (t - knot_k)_+^3`. Below, it dies
/// out at the rate `decay`; above, it goes on at `slope`. It is never negative.
#[derive(Clone, Debug, PartialEq)]
pub struct Trend {
    pub lower: f64,
    pub upper: f64,
    pub polynomial: [f64; 4],
    pub knots: Vec<f64>,
    pub bends: Vec<f64>,
    pub decay: f64,
    pub slope: f64,
}

impl Trend {
    /// Regresses the log `variances` on the log `shares`.
    pub fn fit(shares: &Array1<f64>, variances: &Array1<f64>, shape: TrendShape) -> Self {
        let t = shares.ln();
        // A feature that follows the depths exactly would otherwise pull the curve to -infinity.
        let excess = (variances / shares).mapv(|ratio| ratio.max(0.01).ln());
        let mut sorted = t.to_vec();
        sorted.sort_by(f64::total_cmp);
        let basis = Self::basis(&sorted, shape);
        let design = Array2::from_shape_fn((t.len(), basis.len()), |(j, k)| basis[k].curve(t[j]));
        let coefficients = regress(&design, &excess);

        let mut trend = basis[0].clone();
        let combine = |part: &dyn Fn(&Self) -> f64| {
            let terms = basis.iter().zip(&coefficients);
            terms.map(|(term, c)| c * part(term)).sum()
        };
        trend.polynomial = std::array::from_fn(|k| combine(&|term| term.polynomial[k]));
        for (k, bend) in trend.bends.iter_mut().enumerate() {
            *bend = combine(&|term| term.bends[k]);
        }
        let [value, slope, ..] = trend.polynomial;
        if value > 0.0 {
            trend.decay = (slope / value).max(LEAST_DECAY);
        }
        // A variance that fell towards the Poisson line would give a few large counts all the say.
        trend.slope = trend.curve_slope(trend.upper).max(0.0);
        trend
    }

    /// The curves whose weighted sum is the trend, fewer if the `sorted` log shares are too few.
    fn basis(sorted: &[f64], shape: TrendShape) -> Vec<Self> {
        let (lower, upper) = (sorted[0], sorted[sorted.len() - 1]);
        let knots = KNOTS.map(|q| {
            let at = q * (sorted.len() - 1) as f64;
            let (below, above) = (sorted[at as usize], sorted[at.ceil() as usize]);
            below + at.fract() * (above - below)
        });
        let flat = Self {
            lower,
            upper,
            polynomial: [0.0; 4],
            knots: knots[..3].to_vec(),
            bends: vec![0.0; 3],
            decay: LEAST_DECAY,
            slope: 0.0,
        };
        let power = |k: usize| {
            let mut term = flat.clone();
            term.polynomial[k] = 1.0;
            term
        };
        // These have no curvature at either end.
        let natural = |k: usize| {
            let mut term = flat.clone();
            term.bends[k] = 1.0 / (upper - knots[k]);
            term.bends[2] = -1.0 / (upper - knots[2]);
            term
        };
        let suffice = |part: usize| {
            sorted.len() * part >= CURVE_FEATURES && (upper - lower) * part as f64 >= CURVE_RANGE
        };
        let distinct = knots.windows(2).all(|pair| pair[1] - pair[0] > 1e-3);
        match shape {
            TrendShape::Spline if suffice(1) && distinct => {
                vec![power(0), power(1), natural(0), natural(1)]
            }
            TrendShape::Cubic if suffice(1) && distinct => (0..4).map(power).collect(),
            _ if suffice(2) => vec![power(0), power(1)],
            _ => vec![power(0)],
        }
    }

    fn beyond_knots(&self, t: f64, power: i32) -> f64 {
        let term = |(knot, bend): (&f64, &f64)| bend * (t - knot).max(0.0).powi(power);
        self.knots.iter().zip(&self.bends).map(term).sum()
    }

    fn curve(&self, t: f64) -> f64 {
        let ([a, b, c, d], u) = (self.polynomial, t - self.lower);
        a + u * (b + u * (c + u * d)) + self.beyond_knots(t, 3)
    }

    fn curve_slope(&self, t: f64) -> f64 {
        let ([_, b, c, d], u) = (self.polynomial, t - self.lower);
        b + u * (2.0 * c + u * 3.0 * d) + 3.0 * self.beyond_knots(t, 2)
    }

    /// `pi / v(pi)` at `t = log pi`: 1 for Poisson counts, and less for overdispersed ones.
    pub fn efficiency(&self, t: f64) -> f64 {
        let excess = if t < self.lower {
            self.polynomial[0] * (self.decay * (t - self.lower)).exp()
        } else {
            self.curve(t.min(self.upper)) + self.slope * (t - self.upper).max(0.0)
        };
        (-excess.max(0.0)).exp()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_power_law_is_recovered_and_meets_the_poisson_line_below_the_data() {
        let shares = Array1::linspace(-9.0, -2.0, 30).exp();
        let variances = shares.powf(1.5) * 1e3;
        for shape in [TrendShape::Spline, TrendShape::Cubic] {
            let trend = Trend::fit(&shares, &variances, shape);
            for t in [-8.0, -3.3, -0.5] {
                let expected = 1e-3 * f64::exp(-0.5 * t);
                assert!((trend.efficiency(t) / expected - 1.0).abs() < 1e-6);
            }
            assert!(trend.efficiency(-60.0) > 0.999);
        }
    }
}
