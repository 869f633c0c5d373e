//! LOCOM2's Wald test: the replicates are made normal, and the observed effect is set among them.

use combiseq_compute::math;
use combiseq_resampling::basis::dot;
use combiseq_resampling::{ROUND, Replicates, Sides, Tally};
use fearless_simd::{Level, dispatch, prelude::*};
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;
use statrs::distribution::{ChiSquared, ContinuousCDF};

/// With fewer replicates than this, the normal curve claims no more than they show.
const HANDFUL: usize = 100;
/// P-values under this are in the tails.
const TAIL: f64 = 0.1;

#[derive(Debug, Clone, PartialEq)]
pub struct Wald {
    /// The transformed effect of each trait column, less the replicates' mean.
    pub effect: Vec<f64>,
    /// That of the transformed replicates.
    pub covariance: DMatrix<f64>,
    pub p: f64,
}

pub struct WaldTest {
    /// For each trait column, what turns its effects into those of a trait of range one.
    pub scales: Vec<f64>,
    /// The smallest p-value that the design allows.
    pub least_p: f64,
    /// Whether p-values in the tails come from the replicates themselves.
    pub counts_tails: bool,
    pub level: Level,
}

impl WaldTest {
    /// Tests each taxon's `observed` effects, against its first round of replicates.
    pub fn run(&self, observed: &[f64], replicates: &Replicates) -> Vec<Wald> {
        let least_p = match replicates.completed {
            few @ ..HANDFUL => self.least_p.max(1.0 / (few + 1) as f64),
            _ => self.least_p,
        };
        let traits = self.scales.len();
        let taxa = observed
            .par_chunks(traits)
            .zip(replicates.tallies.par_chunks(traits));
        taxa.map(|(observed, tallies)| self.taxon(observed, tallies, least_p))
            .collect()
    }

    fn taxon(&self, observed: &[f64], tallies: &[Tally], least_p: f64) -> Wald {
        let Self { scales, level, .. } = self;
        let n = tallies[0].stored.len().min(ROUND);
        let mut effect = Vec::new();
        let mut centred = DMatrix::zeros(n, observed.len());
        for (k, mut column) in centred.column_iter_mut().enumerate() {
            let scaled = tallies[k].stored[..n]
                .iter()
                .map(|&x| f64::from(x) * scales[k]);
            let mut sample = Sample::new(scaled.chain([observed[k] * scales[k]]), n);
            dispatch!(*level, simd => sample.normalise(simd));
            column.copy_from_slice(&sample.transformed[..n]);
            let mean = column.mean();
            column.add_scalar_mut(-mean);
            effect.push(sample.transformed[n] - mean);
        }
        let covariance = centred.tr_mul(&centred) / (n as f64 - 1.0);
        let sides = tallies[0].sides;
        let curve = |value: &[f64]| {
            let distance = mahalanobis(value, &covariance)?;
            let beyond = ChiSquared::new(value.len() as f64).ok()?.sf(distance);
            Some(match sides {
                Sides::Both => beyond,
                Sides::Upper if value[0] > 0.0 => beyond / 2.0,
                Sides::Upper => 1.0 - beyond / 2.0,
            })
        };
        let test = || {
            let p = curve(&effect)?;
            if !self.counts_tails {
                return Some(p);
            }
            let tail = Tail::new(tallies, &centred, &effect, &covariance)?;
            let counted = match tail.beyond {
                0 => tail.step * (p / curve(&tail.outermost)?.max(f64::MIN_POSITIVE)).min(1.0),
                beyond => (tail.step * (beyond as f64 + 0.5)).min(1.0),
            };
            Some(if p.min(counted) < TAIL { counted } else { p })
        };
        Wald {
            p: test().unwrap_or(1.0).max(least_p),
            effect,
            covariance,
        }
    }
}

/// Where the observed value lies among the replicates. The fitted curve can miss their tails by far,
/// either way, so there they are counted, and it only leads on from the outermost.
struct Tail {
    /// How many replicates are as far out as the observed value.
    beyond: usize,
    /// The chance that one replicate stands for.
    step: f64,
    outermost: Vec<f64>,
}

impl Tail {
    /// `replicates` and `observed` are transformed and centred.
    fn new(
        tallies: &[Tally],
        replicates: &DMatrix<f64>,
        observed: &[f64],
        covariance: &DMatrix<f64>,
    ) -> Option<Self> {
        let n = replicates.nrows();
        if let [tally] = tallies {
            let is_up = observed[0] > 0.0 || tally.sides == Sides::Upper;
            let is_beyond = |&&x: &&f32| {
                if is_up {
                    x >= tally.observed
                } else {
                    x <= tally.observed
                }
            };
            let sides = if tally.sides == Sides::Both { 2.0 } else { 1.0 };
            return Some(Self {
                beyond: tally.stored[..n].iter().filter(is_beyond).count(),
                step: sides / (n + 1) as f64,
                outermost: vec![if is_up {
                    replicates.max()
                } else {
                    replicates.min()
                }],
            });
        }
        let inverse = covariance.clone().cholesky()?.inverse();
        let distances = (replicates * inverse)
            .component_mul(replicates)
            .column_sum();
        // The observed value has more digits than a replicate that ties with it.
        let least = mahalanobis(observed, covariance)? * (1.0 - 1e-4);
        Some(Self {
            beyond: distances
                .iter()
                .filter(|&&distance| distance >= least)
                .count(),
            step: 1.0 / (n + 1) as f64,
            outermost: replicates.row(distances.imax()).iter().copied().collect(),
        })
    }
}

/// `x' covariance^-1 x`, if the covariance is positive definite.
pub fn mahalanobis(x: &[f64], covariance: &DMatrix<f64>) -> Option<f64> {
    let x = DVector::from_column_slice(x);
    let distance = x.dot(&covariance.clone().cholesky()?.solve(&x));
    distance.is_finite().then_some(distance.max(0.0))
}

/// Values under Yeo and Johnson's transformation, `((1 + |x|)^k - 1) / k` with the sign of `x`,
/// where `k` is the power for positive `x`, and two less the power for negative `x`.
struct Sample {
    /// `ln(1 + |x|)` with the sign of `x`, padded to whole vectors.
    logs: Vec<f64>,
    /// One for each value that the power is fitted to, and zero for the others.
    fitted: Vec<f64>,
    transformed: Vec<f64>,
}

impl Sample {
    /// The power will be fitted to the first `n` values.
    fn new(values: impl Iterator<Item = f64>, n: usize) -> Self {
        const WIDEST_VECTOR: usize = 8;
        let mut logs: Vec<f64> = values.map(|x| x.abs().ln_1p().copysign(x)).collect();
        logs.resize(logs.len().next_multiple_of(WIDEST_VECTOR), 0.0);
        let fitted = (0..logs.len()).map(|i| f64::from(i < n)).collect();
        Self {
            transformed: logs.clone(),
            logs,
            fitted,
        }
    }

    /// Transforms with the power of greatest likelihood.
    #[inline(always)]
    fn normalise<S: Simd>(&mut self, simd: S) {
        let n: f64 = self.fitted.iter().sum();
        let mean_log = dot(&self.logs, &self.fitted) / n;
        let mut likelihood = |power: f64| {
            let variance = simd.vectorize(
                #[inline(always)]
                || self.transform(simd, power, n),
            );
            (power - 1.0) * mean_log - variance.ln() / 2.0
        };
        let power = maximise(&mut likelihood);
        likelihood(power);
    }

    /// Fills `transformed`, and gives its variance.
    #[inline(always)]
    fn transform<S: Simd>(&mut self, simd: S, power: f64, n: f64) -> f64 {
        let lanes = S::f64s::LEN;
        let splat = |x: f64| S::f64s::splat(simd, x);
        // Near zero the quotient loses its digits, and its limit is as good.
        let [up, down] = [power, power - 2.0].map(|k| if k.abs() < 1e-7 { 1e-7 } else { k });
        let (mut sum, mut squares) = (splat(0.0), splat(0.0));
        let values = self
            .logs
            .chunks_exact(lanes)
            .zip(self.fitted.chunks_exact(lanes));
        for ((logs, fitted), out) in values.zip(self.transformed.chunks_exact_mut(lanes)) {
            let logs = S::f64s::from_slice(simd, logs);
            let k = logs.simd_ge(0.0).select(splat(up), splat(down));
            let value = (math::exp(simd, k * logs) - 1.0) / k;
            value.store_slice(out);
            let value = value * S::f64s::from_slice(simd, fitted);
            sum += value;
            squares = value.mul_add(value, squares);
        }
        squares.reduce_sum() / n - (sum.reduce_sum() / n).powi(2)
    }
}

/// The maximum of a concave function, by golden sections of a bracket that grows outward from one.
fn maximise(f: &mut dyn FnMut(f64) -> f64) -> f64 {
    const GOLDEN: f64 = 1.618_033_988_749_895;
    let mut at = |x: f64| (x, Some(f(x)).filter(|y| y.is_finite()).unwrap_or(f64::MIN));
    let (mut near, mut best) = (at(0.5), at(1.0));
    if near.1 > best.1 {
        std::mem::swap(&mut near, &mut best);
    }
    let mut far = at(best.0 + GOLDEN * (best.0 - near.0));
    while far.1 > best.1 {
        (near, best) = (best, far);
        far = at(best.0 + GOLDEN * (best.0 - near.0));
    }
    // `far` is always the end of the longer side.
    while (far.0 - near.0).abs() > 1e-5 * (1.0 + best.0.abs()) {
        let probe = at(best.0 + (2.0 - GOLDEN) * (far.0 - best.0));
        if probe.1 > best.1 {
            (near, best) = (best, probe);
        } else {
            (far, near) = (near, probe);
        }
    }
    best.0
}
