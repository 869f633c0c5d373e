//! The share of each sample's reads that is kept, so that size no longer goes with the trait.

use std::ops::Range;
use std::sync::OnceLock;

use combiseq_compute::Vectors;
use combiseq_compute::lanes::{load_at, splat, steps, store_at};
use combiseq_compute::math::{exp_single, ln_single};
use fearless_simd::{dispatch, prelude::*};

/// The log shares at which a taxon can be scored. At the lowest, any read scores one.
pub const GRID: Range<i32> = -32..8;
/// No sample keeps less than `exp` of this.
const LEAST_KEPT: f32 = -14.0;

/// Along a frame's units.
#[derive(Debug)]
pub struct Thinning {
    pub keep: Vec<f32>,
    log_keep: Vec<f32>,
    /// After thinning.
    pub log_sizes: Vec<f32>,
    /// For each level, once some taxon has needed them.
    rates: Vec<OnceLock<Rates>>,
    vectors: Vectors,
}

/// What one read does at one level, where it scores `hit = 1 - exp(-1 / (level size))` if it is kept.
///
/// For each vector of units in turn: `keep hit`, `ln(1 - keep hit)`, and what the first gains for a
/// unit of log depth.
#[derive(Debug)]
pub struct Rates(Vec<f32>);

impl Rates {
    #[inline(always)]
    pub fn at<S: Simd>(&self, simd: S, at: usize) -> [S::f32s; 3] {
        let lanes = S::f32s::LEN;
        let own = &self.0[3 * at..3 * (at + lanes)];
        [
            load_at(simd, own, 0),
            load_at(simd, own, lanes),
            load_at(simd, own, 2 * lanes),
        ]
    }
}

impl Thinning {
    pub fn new(mut log_keep: Vec<f32>, mut log_sizes: Vec<f32>, vectors: Vectors) -> Self {
        let mut keep = vec![0.0; log_keep.len()];
        dispatch!(vectors.0, simd => for at in steps(simd, keep.len()) {
            let own = load_at(simd, &log_keep, at).max(LEAST_KEPT).min(0.0);
            store_at(simd, own, &mut log_keep, at);
            store_at(simd, exp_single(simd, own).min(1.0), &mut keep, at);
            store_at(simd, load_at(simd, &log_sizes, at) + own, &mut log_sizes, at);
        });
        Self {
            rates: GRID.map(|_| OnceLock::new()).collect(),
            keep,
            log_keep,
            log_sizes,
            vectors,
        }
    }

    /// Thins further, until a taxon that follows this `trend` of log abundance no longer does.
    pub fn against(&self, trend: &[f32]) -> Self {
        let (mut log_keep, mut log_sizes) = (self.log_keep.clone(), self.log_sizes.clone());
        self.vectors.add(&mut log_sizes, -1.0, &log_keep);
        self.vectors.add(&mut log_sizes, 1.0, trend);
        self.vectors.add(&mut log_keep, -1.0, trend);
        let least = self.vectors.least(trend);
        log_keep.iter_mut().for_each(|x| *x += least);
        Self::new(log_keep, log_sizes, self.vectors)
    }

    pub fn rates(&self, level: i32) -> &Rates {
        let place = &self.rates[(level - GRID.start) as usize];
        place.get_or_init(|| dispatch!(self.vectors.0, simd => self.rates_at(simd, level as f32)))
    }

    #[inline(always)]
    fn rates_at<S: Simd>(&self, simd: S, level: f32) -> Rates {
        let (one, len) = (splat(simd, 1.0), self.keep.len());
        let mut rates = vec![0.0; 3 * len];
        for at in steps(simd, len) {
            let rate = exp_single(simd, -load_at(simd, &self.log_sizes, at) - level).min(30.0);
            let (keep, missed) = (load_at(simd, &self.keep, at), exp_single(simd, -rate));
            // Near zero, 1 - exp(-x) and ln(1 - x) need their series.
            let series = horner(simd, rate, [1.0 / 120.0, -1.0 / 24.0, 1.0 / 6.0, -0.5, 1.0]);
            let own = rate.simd_lt(0.25).select(series, one - missed);
            let step = keep * own;
            let series = horner(simd, step, [-0.2, -0.25, -1.0 / 3.0, -0.5, -1.0]);
            let log = ln_single(simd, (one - step).max(1e-7));
            let all = [
                step,
                step.simd_lt(0.05).select(series, log),
                keep * (own - rate * missed),
            ];
            for (k, lanes) in all.into_iter().enumerate() {
                store_at(simd, lanes, &mut rates, 3 * at + k * S::f32s::LEN);
            }
        }
        Rates(rates)
    }
}

/// The polynomial with no constant term and these coefficients, from the highest power down.
#[inline(always)]
fn horner<S: Simd, const N: usize>(simd: S, x: S::f32s, terms: [f32; N]) -> S::f32s {
    let mut sum = splat(simd, terms[0]);
    for &term in &terms[1..] {
        sum = sum.mul_add(x, term);
    }
    sum * x
}
