//! A compositional count view: `mean = depth * softmax(earlier + z theta)`.

use combiseq_compute::{Real, math};
use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use ndarray::{Array1, ArrayView1};

use super::pass::{Data, Expectation, Pass, Term};
use super::quasi::QuasiLikelihood;
use super::{Equation, Equations, Precision, damp};
use crate::baseline::{Trend, count_variances};
use crate::cells::Cells;
use crate::sums::{column_sums, one, row_sums};

pub struct Counts {
    double: Data<f64>,
    single: Data<f32>,
    expected: Expectation,
    pub trend: Trend,
    /// The largest log share that a count can have.
    top: f64,
    /// A candidate dimension that changes nothing.
    nothing: Term,
    /// Each sample's quasi-likelihood now, and the most that it can be.
    current: Array1<f64>,
    saturated: Array1<f64>,
}

/// Calls a method of the [`Pass`] in one precision at a candidate, with a formula for each run.
macro_rules! pass {
    ($view:ident.$precision:ident, $candidate:expr, $method:ident(|$run:ident| $formula:expr)) => {{
        let (scores, loadings) = $candidate;
        let pass = Pass::new(&$view.$precision, &$view.expected, (scores, loadings.view()));
        dispatch!($view.counts().level, simd => {
            pass.$method(simd, #[inline(always)] |$run| $formula)
        })
    }};
}

impl Counts {
    pub fn new(counts: Cells, expected: Expectation, trend: Trend) -> Self {
        let [totals] = row_sums!(counts, [], [], |x, [], []| [x]);
        let top = (totals / &expected.depths).fold(1.0, |a, &b| b.max(a)).ln();
        let quasi = QuasiLikelihood::new(&trend, top);
        let mut view = Self {
            nothing: (Array1::zeros(counts.rows), Array1::zeros(counts.columns)),
            single: Data {
                counts: counts.single(),
                quasi: quasi.single(),
            },
            double: Data { counts, quasi },
            current: Array1::zeros(0),
            saturated: Array1::zeros(0),
            expected,
            trend,
            top,
        };
        view.settle();
        view
    }

    pub fn set_trend(&mut self, trend: Trend) {
        self.double.quasi = QuasiLikelihood::new(&trend, self.top);
        self.single.quasi = self.double.quasi.single();
        self.trend = trend;
        self.settle();
    }

    fn settle(&mut self) {
        [self.current, self.saturated] = pass!(
            self.double,
            &self.nothing,
            row_sums(|run| [run.q.value, run.saturated(&self.double.quasi)])
        );
    }

    pub fn counts(&self) -> &Cells {
        &self.double.counts
    }

    /// Adds a dimension to what the view expects, and returns the fall in quasi-deviance.
    pub fn absorb(&mut self, scores: &Array1<f64>, loadings: &Array1<f64>) -> f64 {
        let [values] = pass!(
            self.double,
            (scores, loadings),
            row_sums(|run| [run.q.value])
        );
        self.expected.terms.push((scores.clone(), loadings.clone()));
        let before = std::mem::replace(&mut self.current, values);
        2.0 * (&self.current - before).sum()
    }

    pub fn deviances(&self) -> Array1<f64> {
        ((&self.saturated - &self.current) * 2.0).mapv_into(|d| d.max(0.0))
    }

    pub fn damped_deviances(&self) -> Array1<f64> {
        let [sums] = pass!(
            self.double,
            &self.nothing,
            row_sums(|run| {
                let shortfall = run.saturated(&self.double.quasi) - run.q.value;
                [damp(shortfall.token(), shortfall * 2.0)]
            })
        );
        sums
    }

    /// Each feature's variance around the means that a candidate dimension gives.
    pub fn variances_with(
        &self,
        scores: &Array1<f64>,
        loadings: &Array1<f64>,
        spent: usize,
    ) -> Array1<f64> {
        let residuals = pass!(
            self.double,
            (scores, loadings),
            table(|run| run.count - run.mean)
        );
        let weights = [&self.expected.depths.recip()];
        let sums = column_sums!(residuals, weights, [], |r, [w], []| [r * r * w, one(r)]);
        count_variances(sums, spent)
    }

    /// Each cell's term in its sample's equation, with each sample's exact curvature.
    pub fn terms(&self, scores: &Array1<f64>, loadings: &Array1<f64>) -> (Cells, Array1<f64>) {
        let candidate = (scores, loadings);
        let squares = pass!(
            self.double,
            candidate,
            table(|run| run.share * run.spread * run.spread)
        );
        let [variances] = row_sums!(squares, [], [], |x, [], []| [x]);
        let [curvatures] = pass!(
            self.double,
            candidate,
            row_sums(|run| {
                [run.q.slope * variances[run.sample] - run.q.bend * run.spread * run.spread]
            })
        );
        let terms = pass!(
            self.double,
            candidate,
            table(|run| run.q.slope * run.spread)
        );
        (terms, curvatures)
    }

    /// `log((x + 1) / (mean + 1))`, which is near to linear in a dimension.
    pub fn log_ratios(&self) -> Cells<f32> {
        pass!(
            self.single,
            &self.nothing,
            table(|run| {
                let ratio = (run.count + 1.0) / (run.mean + 1.0);
                run.count
                    .is_nan()
                    .select(run.count, math::ln_single(ratio.token(), ratio))
            })
        )
    }

    /// Each sample's expected (Fisher) information on its score.
    pub fn information(&self, scores: &Array1<f64>, loadings: &Array1<f64>) -> Array1<f64> {
        let [sums] = pass!(
            self.single,
            (scores, loadings),
            row_sums(|run| [run.q.information * run.spread * run.spread])
        );
        sums
    }

    /// Each sample's equation for its score, with the loadings held.
    pub fn sample_equations(
        &self,
        scores: &Array1<f64>,
        loadings: &Array1<f64>,
        precision: Precision,
    ) -> Vec<Equation> {
        let candidate = (scores, loadings);
        let [values, slopes, curvatures] = match precision {
            Precision::Single => pass!(self.single, candidate, row_sums(|run| run.equation())),
            Precision::Double => pass!(self.double, candidate, row_sums(|run| run.equation())),
        };
        Equation::each([values - &self.current, slopes, curvatures])
    }

    /// The estimating equations at a candidate dimension. The features' are sums over samples with
    /// the given `weights`.
    pub fn equations(
        &self,
        scores: &Array1<f64>,
        loadings: ArrayView1<f64>,
        weights: &Array1<f64>,
        precision: Precision,
    ) -> Equations {
        let (expected, at) = (&self.expected, (scores, loadings));
        let (rows, [slopes, curvatures]) = dispatch!(self.counts().level, simd => match precision {
            Precision::Single => Pass::new(&self.single, expected, at).equations(simd, weights),
            Precision::Double => Pass::new(&self.double, expected, at).equations(simd, weights),
        });
        let squares = rows
            .iter()
            .zip(weights)
            .map(|((_, size), weight)| (size * weight).powi(2));
        let since_now = |(&(sample, _), current): (&(Equation, f64), &f64)| Equation {
            gain: sample.gain - current,
            ..sample
        };
        Equations {
            samples: rows.iter().zip(&self.current).map(since_now).collect(),
            slopes,
            curvatures,
            rounding: squares.sum::<f64>().sqrt() * <f32 as Real>::EPSILON,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::TrendShape;
    use combiseq_compute::simd;
    use ndarray::Array2;

    #[test]
    fn every_simd_level_agrees_with_the_plain_formulas() {
        let count = |i: usize, j: usize| match (i * 7 + j * 13) % 23 {
            0 => f64::NAN,
            k => (k * k / 9 * (j % 5)) as f64,
        };
        let shares = Array1::linspace(-9.0, -2.0, 141).exp();
        let trend = Trend::fit(&shares, &(shares.powf(1.6) * 2e3), TrendShape::Spline);
        let counts = Array2::from_shape_fn((5, 141), |(i, j)| count(i, j));
        let counts = Cells::copy(counts.view(), |_, _| true);
        let depths = Array1::linspace(2e3, 9e3, 5);
        let expected = Expectation {
            depths: depths.clone(),
            features: shares.ln(),
            terms: Vec::new(),
        };
        let mut view = Counts::new(counts, expected, trend.clone());
        let (z, theta) = (Array1::linspace(-1.0, 2.0, 5), shares.ln().sin());
        let weights = Array1::linspace(0.5, 1.5, 5);

        let (mut by_score, mut by_loading) = (Array1::<f64>::zeros(5), Array1::<f64>::zeros(141));
        for i in 0..5 {
            let odds = &shares * (&theta * z[i]).exp();
            let pi = &odds / odds.sum();
            let e = Array1::from_shape_fn(141, |j| {
                let e = (count(i, j) - depths[i] * pi[j]) * trend.efficiency(pi[j].ln());
                if e.is_nan() { 0.0 } else { e }
            });
            let g = &e - &pi * e.sum();
            by_score[i] = g.dot(&theta);
            by_loading.scaled_add(weights[i] * z[i], &g);
        }
        for (name, level) in simd::levels() {
            view.double.counts.level = level;
            let at = |z, precision| view.equations(z, theta.view(), &weights, precision);
            let (further, exact) = (&z + 1e-6, at(&z, Precision::Double));
            let nudged = at(&further, Precision::Double);
            let close = |a: f64, b: f64| (a - b).abs() < 1e-3 * (1.0 + b.abs());
            for (i, (sample, nudged)) in exact.samples.iter().zip(nudged.samples).enumerate() {
                assert!(
                    close((nudged.gain - sample.gain) / 1e-6, by_score[i]),
                    "{name}"
                );
            }
            let rough = at(&z, Precision::Single);
            let pairs = rough.samples.iter().zip(&exact.samples).zip(&weights);
            let error: f64 = pairs
                .map(|((a, b), weight)| (a.gain - b.gain) * weight)
                .sum();
            assert!(error.abs() < 8.0 * rough.rounding, "{name}");
            for found in [exact, rough] {
                let mut pairs = found.samples.iter().zip(&by_score);
                assert!(pairs.all(|(a, &b)| close(a.slope, b)), "{name}");
                let mut pairs = found.slopes.iter().zip(&by_loading);
                assert!(pairs.all(|(&a, &b)| close(a, b)), "{name}");
            }
        }
    }
}
