//! A compositional count view: `mean = depth * softmax(log_shares + z theta)`.

use std::ops::Range;

use combiseq_compute::{math, simd};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use ndarray::{Array1, ArrayView1};

use super::lanes::{load, slots, vectors};
use super::quasi::{PIECES_PER_UNIT, QuasiLikelihood};
use super::{Equation, Equations};
use crate::baseline::{Trend, count_variances};
use crate::cells::{Aligned, Cells};

/// A log share below this counts as this in the softmax, so that no square is subnormal.
const NEGLIGIBLE: f64 = -300.0;
const PADDING: f64 = -1e6;
/// Adding this rounds a small number to an integer, and leaves that integer in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;
/// Cells whose look-ups are made together; few enough to stay in the fastest cache.
const STRIP: usize = 128;

pub struct Counts {
    pub counts: Cells,
    /// What the baseline and the dimensions so far expect.
    pub log_shares: Cells,
    pub depths: Array1<f64>,
    pub trend: Trend,
    quasi: QuasiLikelihood,
    /// Each sample's quasi-likelihood now, and the most that it can be.
    current: Array1<f64>,
    saturated: Array1<f64>,
    level: Level,
}

/// A candidate's loadings, as the kernel wants them.
struct Loadings {
    padded: Aligned,
    least: f64,
    most: f64,
}

/// What the kernel keeps of a row between its loops.
#[repr(C, align(64))]
struct Scratch {
    indices: [u64; STRIP],
    offsets: [f64; STRIP],
    cubics: [[f64; 4]; STRIP],
    odds: Aligned,
    slopes: Aligned,
    curvatures: Aligned,
}

impl Counts {
    /// `link(i, row)` writes a sample's log shares, up to a constant.
    pub fn new(
        counts: Cells,
        depths: Array1<f64>,
        trend: Trend,
        link: impl Fn(usize, &mut [f64]) + Sync,
    ) -> Self {
        let mut view = Self {
            log_shares: Cells::from_rows(counts.shape(), PADDING, link),
            quasi: QuasiLikelihood {
                origin: 0.0,
                pieces: Vec::new(),
            },
            current: Array1::zeros(counts.rows),
            saturated: Array1::zeros(counts.rows),
            counts,
            depths,
            trend: trend.clone(),
            level: simd::level(),
        };
        view.normalise();
        view.set_trend(trend);
        view
    }

    pub fn set_trend(&mut self, trend: Trend) {
        let [totals] = self.counts.row_sums(|_, _, x| [x]);
        let top = (totals / &self.depths).fold(1.0, |a, &b| b.max(a)).ln();
        self.quasi = QuasiLikelihood::new(&trend, top);
        self.trend = trend;
        let saturated = |i: usize, _, x| [self.quasi.saturated(x, self.depths[i])];
        [self.saturated] = self.counts.row_sums(saturated);
        self.settle();
    }

    fn normalise(&mut self) {
        let level = self.level;
        let normalise = |_, row: &mut [f64]| dispatch!(level, simd => log_softmax(simd, row));
        self.log_shares.update(normalise);
    }

    fn settle(&mut self) {
        let (scores, loadings) = (self.counts.rows, self.counts.columns);
        let (scores, loadings) = (Array1::zeros(scores), Array1::zeros(loadings));
        let gains = self.equations(&scores, loadings.view(), &scores).samples;
        self.current += &Array1::from_iter(gains.iter().map(|sample| sample.gain));
    }

    /// Adds a dimension to what the view expects.
    pub fn absorb(&mut self, scores: &Array1<f64>, loadings: &Array1<f64>) {
        self.log_shares.update(|i, row| {
            let add = |(t, loading): (&mut f64, &f64)| *t += scores[i] * loading;
            row.iter_mut().zip(loadings).for_each(add);
        });
        self.normalise();
        self.settle();
    }

    pub fn deviances(&self) -> Array1<f64> {
        ((&self.saturated - &self.current) * 2.0).mapv_into(|d| d.max(0.0))
    }

    pub fn cell_deviance(&self, i: usize, j: usize, count: f64) -> f64 {
        let (depth, t) = (self.depths[i], self.log_shares.row(i)[j]);
        2.0 * (self.quasi.saturated(count, depth) - self.quasi.at(count, depth, t)[0])
    }

    /// The mean squared Pearson residual, under sample `weights`. No cell counts for more than a
    /// whole feature.
    pub fn pearson(&self, weights: &Array1<f64>) -> f64 {
        let [squares, cells] = self.counts.row_sums(|i, j, x| {
            let (depth, t) = (self.depths[i], self.log_shares.row(i)[j]);
            let (slope, information) = (
                self.quasi.at(x, depth, t)[1],
                -self.quasi.at(0.0, depth, t)[1],
            );
            let square = weights[i] * slope * slope / information;
            [square.max(0.0).min(weights.len() as f64), 1.0]
        });
        squares.sum() / cells.sum()
    }

    /// The log shares with a candidate dimension.
    fn log_shares_with(&self, scores: &Array1<f64>, loadings: &Array1<f64>) -> Cells {
        let link = |i: usize, j: usize| self.log_shares.row(i)[j] + scores[i] * loadings[j];
        let mut shares = Cells::from_fn(self.counts.shape(), PADDING, link);
        shares.update(|_, row| dispatch!(self.level, simd => log_softmax(simd, row)));
        shares
    }

    /// Each feature's variance around the means that a candidate dimension gives.
    pub fn variances_with(
        &self,
        scores: &Array1<f64>,
        loadings: &Array1<f64>,
        spent: usize,
    ) -> Array1<f64> {
        let shares = self.log_shares_with(scores, loadings);
        let share = |i, j: usize| shares.row(i)[j].exp();
        count_variances(&self.counts, &self.depths, spent, share)
    }

    /// Each cell's term in its sample's equation, with each sample's exact curvature.
    pub fn terms(&self, scores: &Array1<f64>, loadings: &Array1<f64>) -> (Cells, Array1<f64>) {
        let shares = self.log_shares_with(scores, loadings);
        let moments = |_, j: usize, t: f64| [1, 2].map(|power| t.exp() * loadings[j].powi(power));
        let [mean, square] = shares.row_sums(moments);
        let at = |i: usize, j: usize, x| self.quasi.at(x, self.depths[i], shares.row(i)[j]);
        let term =
            |i: usize, j: usize| at(i, j, self.counts.row(i)[j])[1] * (loadings[j] - mean[i]);
        let [curvatures] = self.counts.row_sums(|i, j, x| {
            let [_, slope, bend] = at(i, j, x);
            [slope * (square[i] - mean[i].powi(2)) - bend * (loadings[j] - mean[i]).powi(2)]
        });
        (Cells::from_fn(shares.shape(), 0.0, term), curvatures)
    }

    /// `log((x + 1) / (mean + 1))`, which is near to linear in a dimension.
    pub fn log_ratios(&self) -> Cells {
        let copy = |i, row: &mut [f64]| row.copy_from_slice(self.counts.row(i));
        let mut ratios = Cells::from_rows(self.counts.shape(), f64::NAN, copy);
        ratios.update(|i, row| {
            let (shares, depth) = (self.log_shares.padded_row(i), self.depths[i]);
            dispatch!(self.level, simd => log_ratios(simd, row, shares, depth));
        });
        ratios
    }

    /// The estimating equations at a candidate dimension. The features' are sums over samples with
    /// the given `weights`.
    pub fn equations(
        &self,
        scores: &Array1<f64>,
        loadings: ArrayView1<f64>,
        weights: &Array1<f64>,
    ) -> Equations {
        self.sweep::<false>(scores, loadings, weights)
    }

    /// Each sample's expected (Fisher) information on its score.
    pub fn information(&self, scores: &Array1<f64>, loadings: ArrayView1<f64>) -> Array1<f64> {
        let samples = self.sweep::<true>(scores, loadings, scores).samples;
        samples.iter().map(|sample| sample.curvature).collect()
    }

    fn sweep<const EXPECTED: bool>(
        &self,
        scores: &Array1<f64>,
        loadings: ArrayView1<f64>,
        weights: &Array1<f64>,
    ) -> Equations {
        let loadings = &Loadings {
            padded: self.counts.pad(loadings),
            least: loadings.fold(0.0, |a, &b| if b < a { b } else { a }),
            most: loadings.fold(0.0, |a, &b| if b > a { b } else { a }),
        };
        let (samples, [slopes, curvatures]) = self.counts.sweep(|rows, sums| {
            dispatch!(self.level, simd => {
                self.block::<_, EXPECTED>(simd, rows, scores, loadings, weights, sums)
            })
        });
        Equations {
            samples,
            slopes,
            curvatures,
        }
    }

    /// With `e = q'`, the slope by a cell's linear predictor is `e - pi sum(e)`. The curvatures use
    /// `|q''|` and leave out the softmax's own, so they are positive: they only steer the solver.
    /// If `EXPECTED`, each count is taken at its mean, where they are the Fisher information.
    #[inline(always)]
    fn block<S: Simd, const EXPECTED: bool>(
        &self,
        simd: S,
        rows: Range<usize>,
        scores: &Array1<f64>,
        loadings: &Loadings,
        weights: &Array1<f64>,
        [slopes, curvatures]: [&mut [f64]; 2],
    ) -> Vec<Equation> {
        let width = self.counts.width;
        let mut scratch = Scratch {
            odds: Aligned::zeros(width),
            slopes: Aligned::zeros(width),
            curvatures: Aligned::zeros(width),
            indices: [0; STRIP],
            offsets: [0.0; STRIP],
            cubics: [[0.0; 4]; STRIP],
        };
        let mut samples = Vec::with_capacity(rows.len());
        for i in rows {
            let z = scores[i];
            let (sample, [scale, slope_sum, curvature_sum]) =
                self.row::<S, EXPECTED>(simd, i, z, loadings, &mut scratch);
            samples.push(sample);
            let by_slope = weights[i] * z * PIECES_PER_UNIT;
            let by_curvature = by_slope * z * 2.0 * PIECES_PER_UNIT;
            let cells = vectors(simd, &scratch.odds)
                .zip(vectors(simd, &scratch.slopes))
                .zip(vectors(simd, &scratch.curvatures));
            let sums = slots::<S>(slopes).zip(slots::<S>(curvatures));
            for (((odds, e), h), (slope, curvature)) in cells.zip(sums) {
                let share = odds * scale;
                let own = share.mul_add(-slope_sum, e);
                own.mul_add(by_slope, load(simd, slope)).store_slice(slope);
                let own = share.mul_add(share.mul_sub(curvature_sum, h + h), h);
                let sum = own.mul_add(by_curvature, load(simd, curvature));
                sum.store_slice(curvature);
            }
        }
        samples
    }

    /// One sample's equation, with what turns its odds into shares and the sums of its cells'
    /// slopes and half curvatures. Those are by piece of the table, as in `scratch`.
    #[inline(always)]
    fn row<S: Simd, const EXPECTED: bool>(
        &self,
        simd: S,
        i: usize,
        z: f64,
        loadings: &Loadings,
        scratch: &mut Scratch,
    ) -> (Equation, [f64; 3]) {
        let zero = S::f64s::splat(simd, 0.0);
        let (counts, before) = (self.counts.padded_row(i), self.log_shares.padded_row(i));
        let (theta, depth, pieces) = (&loadings.padded[..], self.depths[i], &self.quasi.pieces[..]);

        let shift = (z * loadings.least).max(z * loadings.most);
        let (mut total, mut moment) = (zero, zero);
        let cells = vectors(simd, before).zip(vectors(simd, theta));
        for ((before, theta), slot) in cells.zip(slots::<S>(&mut scratch.odds)) {
            let odds = math::exp(simd, theta.mul_add(z, before - shift).max(NEGLIGIBLE));
            odds.store_slice(slot);
            total += odds;
            moment = odds.mul_add(theta, moment);
        }
        let scale = total.reduce_sum().recip();
        let mean = moment.reduce_sum() * scale;
        let start = (scale.ln() - shift - self.quasi.origin) * PIECES_PER_UNIT;
        let last = pieces.len().checked_sub(1).expect("the table has pieces");

        let [mut value, mut slope, mut curvature, mut e_sum, mut h_sum] = [zero; 5];
        for first in (0..counts.len()).step_by(STRIP) {
            let strip = first..counts.len().min(first + STRIP);
            let (counts, theta) = (&counts[strip.clone()], &theta[strip.clone()]);

            let cells = vectors(simd, &before[strip.clone()]).zip(vectors(simd, theta));
            let indices = scratch.indices.chunks_exact_mut(S::f64s::LEN);
            let found = indices.zip(slots::<S>(&mut scratch.offsets));
            for ((before, theta), (index, offset)) in cells.zip(found) {
                let position = theta.mul_add(z, before).mul_add(PIECES_PER_UNIT, start);
                let rounded = position.max(0.0) + ROUNDER;
                rounded.to_bits().store_slice(index);
                (position - (rounded - ROUNDER)).store_slice(offset);
            }

            let cells = counts.iter().zip(&scratch.odds[strip.clone()]);
            let found = scratch.indices.iter().zip(&mut scratch.cubics);
            for ((&count, odds), (&index, cubic)) in cells.zip(found) {
                let count = if EXPECTED {
                    depth * odds * scale
                } else {
                    count
                };
                let piece = &pieces[(index as u32 as usize).min(last)];
                let a = fearless_simd::f64x4::load_array_ref(simd, &piece.a);
                let b = fearless_simd::f64x4::load_array_ref(simd, &piece.b);
                a.mul_sub(count, b * depth).store_array(cubic);
            }

            let cubics = scratch.cubics.as_flattened().chunks_exact(4 * S::f64s::LEN);
            let cells = vectors(simd, counts).zip(vectors(simd, theta));
            let found = cubics.zip(vectors(simd, &scratch.offsets));
            let kept = slots::<S>(&mut scratch.slopes[strip.clone()])
                .zip(slots::<S>(&mut scratch.curvatures[strip]));
            for (((count, theta), (cubics, u)), (e_slot, h_slot)) in cells.zip(found).zip(kept) {
                let [c0, c1, c2, c3] = transpose(simd, cubics);
                let missing = count.is_nan();
                let quadratic = c3.mul_add(u, c2);
                let linear = quadratic.mul_add(u, c1);
                let inner = c3.mul_add(u, quadratic);
                let e = missing.select(zero, inner.mul_add(u, linear));
                let h = missing.select(zero, c3.mul_add(u, inner).abs());
                value += missing.select(zero, linear.mul_add(u, c0));
                let spread = theta - mean;
                slope = e.mul_add(spread, slope);
                curvature = (h * spread).mul_add(spread, curvature);
                e_sum += e;
                h_sum += h;
                e.store_slice(e_slot);
                h.store_slice(h_slot);
            }
        }
        let sample = Equation {
            gain: value.reduce_sum() - self.current[i],
            slope: slope.reduce_sum() * PIECES_PER_UNIT,
            curvature: curvature.reduce_sum() * 2.0 * PIECES_PER_UNIT.powi(2),
        };
        (sample, [scale, e_sum.reduce_sum(), h_sum.reduce_sum()])
    }
}

/// Turns a vector's worth of cubics, one after another, into a vector for each coefficient.
#[inline(always)]
fn transpose<S: Simd>(simd: S, cubics: &[f64]) -> [S::f64s; 4] {
    let lanes = S::f64s::LEN;
    let (even_a, odd_a) =
        load(simd, &cubics[..lanes]).deinterleave(load(simd, &cubics[lanes..2 * lanes]));
    let (even_b, odd_b) =
        load(simd, &cubics[2 * lanes..3 * lanes]).deinterleave(load(simd, &cubics[3 * lanes..]));
    let ((c0, c2), (c1, c3)) = (even_a.deinterleave(even_b), odd_a.deinterleave(odd_b));
    [c0, c1, c2, c3]
}

#[inline(always)]
fn log_softmax<S: Simd>(simd: S, row: &mut [f64]) {
    let mut most = S::f64s::splat(simd, f64::MIN);
    for t in vectors(simd, row) {
        most = most.max(t);
    }
    let most = most.reduce_max();
    let mut total = S::f64s::splat(simd, 0.0);
    for t in vectors(simd, row) {
        total += math::exp(simd, t - most);
    }
    let shift = most + total.reduce_sum().ln();
    row.iter_mut().for_each(|t| *t -= shift);
}

#[inline(always)]
fn log_ratios<S: Simd>(simd: S, counts: &mut [f64], log_shares: &[f64], depth: f64) {
    for (slot, t) in slots::<S>(counts).zip(vectors(simd, log_shares)) {
        let count = load(simd, slot);
        let ratio = (count + 1.0) / math::exp(simd, t).mul_add(depth, 1.0);
        let log_ratio = count.is_nan().select(count, math::ln(simd, ratio));
        log_ratio.store_slice(slot);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::baseline::TrendShape;

    #[test]
    fn every_simd_level_agrees_with_the_plain_formulas() {
        let count = |i: usize, j: usize| match (i * 7 + j * 13) % 23 {
            0 => f64::NAN,
            k => (k * k / 9 * (j % 5)) as f64,
        };
        let shares = Array1::linspace(-9.0, -2.0, 141).exp();
        let trend = Trend::fit(&shares, &(shares.powf(1.6) * 2e3), TrendShape::Spline);
        let link = |_, row: &mut [f64]| row.copy_from_slice(shares.ln().as_slice().unwrap());
        let counts = Cells::from_fn((5, 141), f64::NAN, count);
        let mut view = Counts::new(counts, Array1::linspace(2e3, 9e3, 5), trend.clone(), link);
        let (z, theta) = (Array1::linspace(-1.0, 2.0, 5), shares.ln().sin());
        let weights = Array1::linspace(0.5, 1.5, 5);

        let (mut by_score, mut by_loading) = (Array1::<f64>::zeros(5), Array1::<f64>::zeros(141));
        for i in 0..5 {
            let odds = &shares * (&theta * z[i]).exp();
            let pi = &odds / odds.sum();
            let e = Array1::from_shape_fn(141, |j| {
                let e = (count(i, j) - view.depths[i] * pi[j]) * trend.efficiency(pi[j].ln());
                if e.is_nan() { 0.0 } else { e }
            });
            let g = &e - &pi * e.sum();
            by_score[i] = g.dot(&theta);
            by_loading.scaled_add(weights[i] * z[i], &g);
        }
        for (name, level) in simd::levels() {
            view.level = level;
            let found = view.equations(&z, theta.view(), &weights);
            let nudged = view.equations(&(&z + 1e-6), theta.view(), &weights);
            let close = |a: f64, b: f64| (a - b).abs() < 1e-3 * (1.0 + b.abs());
            for (i, (sample, nudged)) in found.samples.iter().zip(nudged.samples).enumerate() {
                assert!(close(sample.slope, by_score[i]), "{name}");
                assert!(
                    close((nudged.gain - sample.gain) / 1e-6, by_score[i]),
                    "{name}"
                );
            }
            let mut pairs = found.slopes.iter().zip(&by_loading);
            assert!(pairs.all(|(&a, &b)| close(a, b)), "{name}");
        }
    }
}
