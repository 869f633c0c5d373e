//! A pass over a count view at a candidate dimension, in either precision.
//!
//! The shares `softmax(sum z theta)` are worked out for one sample at a time, which is quicker than
//! reading them from memory. Each step has a loop of its own, since the processor cannot overlap
//! the long chains that one loop would have.

use std::ops::Range;

use combiseq_compute::Real;
use fearless_simd::prelude::*;
use ndarray::{Array1, ArrayView1};

use super::Equation;
use super::quasi::{Quasi, QuasiLikelihood};
use crate::cells::Cells;
use crate::linear::largest_magnitude;
use crate::memory::{Aligned, Number};
use combiseq_compute::lanes::{Lanes, load, slots, totals, vectors};

/// The log share of the cells that pad a row.
const PADDING: f64 = -1e6;

/// A dimension's or a confounder's part in the log shares: its scores and its loadings.
pub type Term = (Array1<f64>, Array1<f64>);

/// What a count view expects so far.
pub struct Expectation {
    pub depths: Array1<f64>,
    /// The log shares, up to a constant, before the `terms`.
    pub features: Array1<f64>,
    pub terms: Vec<Term>,
}

/// The counts and their quasi-likelihood, in one precision.
pub struct Data<T> {
    pub counts: Cells<T>,
    pub quasi: QuasiLikelihood<T>,
}

pub struct Pass<'a, T> {
    counts: &'a Cells<T>,
    depths: &'a Array1<f64>,
    quasi: &'a QuasiLikelihood<T>,
    features: Aligned<T>,
    terms: Vec<(&'a Array1<f64>, Aligned<T>)>,
    /// The candidate.
    scores: &'a Array1<f64>,
    loadings: Aligned<T>,
}

/// One sample's cells, as far as the loops have come.
struct Row<T> {
    /// The shares are `odds * scale`.
    odds: Aligned<T>,
    scale: f64,
    /// The mean of the candidate's loadings under the shares.
    centre: T,
    /// Where the log shares lie in the table of the quasi-likelihood.
    pieces: Aligned<T>,
    offsets: Aligned<T>,
}

/// A vector's worth of one sample's cells.
pub struct Run<S: Simd, T: Real> {
    pub sample: usize,
    pub depth: T,
    pub count: Lanes<S, T>,
    pub share: Lanes<S, T>,
    pub mean: Lanes<S, T>,
    /// The loadings less their mean, which is the derivative of the log shares by the score.
    pub spread: Lanes<S, T>,
    pub q: Quasi<S, T>,
}

impl<'a, T: Number> Pass<'a, T> {
    pub fn new(
        Data { counts, quasi }: &'a Data<T>,
        expected: &'a Expectation,
        (scores, loadings): (&'a Array1<f64>, ArrayView1<f64>),
    ) -> Self {
        let mut features = Aligned::padded(expected.features.view());
        features[counts.columns..].fill(T::of(PADDING));
        let padded = |(scores, loadings): &'a Term| (scores, Aligned::padded(loadings.view()));
        Self {
            counts,
            depths: &expected.depths,
            quasi,
            features,
            terms: expected.terms.iter().map(padded).collect(),
            scores,
            loadings: Aligned::padded(loadings),
        }
    }

    /// For each sample, the sums of `terms` over its observed cells.
    pub fn row_sums<S: Simd, const N: usize>(
        &self,
        simd: S,
        terms: impl Fn(&Run<S, T>) -> [Lanes<S, T>; N] + Sync,
    ) -> [Array1<f64>; N] {
        self.counts.by_row(|rows| {
            let row = &mut self.row::<S>();
            let sum_row = |i| {
                simd.vectorize(
                    #[inline(always)]
                    || {
                        let mut sums = [T::splat(simd, 0.0); N];
                        self.visit(
                            simd,
                            i,
                            row,
                            0..usize::MAX,
                            #[inline(always)]
                            |run, _| {
                                run.add(terms(&run), &mut sums);
                            },
                        );
                        totals::<S, T, N>(sums)
                    },
                )
            };
            rows.map(sum_row).collect()
        })
    }

    /// The table of `cell`.
    pub fn table<S: Simd>(
        &self,
        simd: S,
        cell: impl Fn(&Run<S, T>) -> Lanes<S, T> + Sync,
    ) -> Cells<T> {
        Cells::from_blocks(self.counts.shape(), |rows, block, width| {
            let row = &mut self.row::<S>();
            for (i, values) in rows.zip(block.chunks_mut(width)) {
                simd.vectorize(
                    #[inline(always)]
                    || {
                        self.visit(
                            simd,
                            i,
                            row,
                            slots(simd, values),
                            #[inline(always)]
                            |run, slot| {
                                cell(&run).store_slice(slot);
                            },
                        );
                    },
                );
            }
        })
    }

    /// Each sample's equation, whose gain is its whole quasi-likelihood, with the size of the
    /// numbers that went into that. Then the features' slopes and curvatures, under the `weights`.
    pub fn equations<S: Simd>(
        &self,
        simd: S,
        weights: &Array1<f64>,
    ) -> (Vec<(Equation, f64)>, [Array1<f64>; 2]) {
        // Scores can be too small for single precision to hold their squares.
        let unit = largest_magnitude(self.scores.view()).max(f64::MIN_POSITIVE);
        let (samples, [slopes, curvatures]) = self.counts.sweep(|rows, sums| {
            simd.vectorize(
                #[inline(always)]
                || self.block(simd, rows, weights, unit, sums),
            )
        });
        (samples, [slopes * unit, curvatures * unit.powi(2)])
    }

    /// With `e = q'`, the slope by a cell's linear predictor is `e - pi sum(e)`. The curvatures use
    /// `|q''|` and leave out the softmax's own, so they are positive: they only steer the solver.
    #[inline(always)]
    fn block<S: Simd>(
        &self,
        simd: S,
        rows: Range<usize>,
        weights: &Array1<f64>,
        unit: f64,
        [slopes, curvatures]: [&mut [T]; 2],
    ) -> Vec<(Equation, f64)> {
        let row = &mut self.row::<S>();
        let mut samples = vec![Default::default(); rows.len()];
        for (i, sample) in rows.zip(&mut samples) {
            let z = self.scores[i] / unit;
            let (by_slope, by_curvature) = (weights[i] * z, weights[i] * z * z);
            let mut sums = [T::splat(simd, 0.0); 5];
            let features = slots(simd, slopes).zip(slots(simd, curvatures));
            self.visit(
                simd,
                i,
                row,
                features,
                #[inline(always)]
                |run, (slope, curvature)| {
                    let ([value, along, bend], e, h) =
                        (run.equation(), run.q.slope, run.q.bend.abs());
                    let [.., e, h] = run.add([value, along, bend, e, h], &mut sums);
                    e.mul_add(T::of(by_slope), load(simd, slope))
                        .store_slice(slope);
                    let own = run
                        .share
                        .mul_add(T::of(-2.0 * by_curvature), T::of(by_curvature));
                    h.mul_add(own, load(simd, curvature)).store_slice(curvature);
                },
            );
            let [gain, slope, curvature, e_sum, h_sum] = totals::<S, T, 5>(sums);
            *sample = (
                Equation {
                    gain,
                    slope,
                    curvature,
                },
                gain.abs() + h_sum,
            );

            let by_odds = T::of(-by_slope * e_sum * row.scale);
            let by_square = T::of(by_curvature * h_sum * row.scale.powi(2));
            let features = slots(simd, slopes).zip(slots(simd, curvatures));
            for (odds, (slope, curvature)) in vectors(simd, &row.odds).zip(features) {
                odds.mul_add(by_odds, load(simd, slope)).store_slice(slope);
                let sum = (odds * odds).mul_add(by_square, load(simd, curvature));
                sum.store_slice(curvature);
            }
        }
        samples
    }

    /// Room for any sample's cells, in whole vectors.
    fn row<S: Simd>(&self) -> Row<T> {
        let width = self.counts.columns.next_multiple_of(Lanes::<S, T>::LEN);
        Row {
            odds: Aligned::zeros(width),
            scale: 1.0,
            centre: T::of(0.0),
            pieces: Aligned::zeros(width),
            offsets: Aligned::zeros(width),
        }
    }

    /// Calls `each` on the runs of sample `i`, with the items of `along`.
    #[inline(always)]
    fn visit<S: Simd, X>(
        &self,
        simd: S,
        i: usize,
        row: &mut Row<T>,
        along: impl Iterator<Item = X>,
        mut each: impl FnMut(Run<S, T>, X),
    ) {
        self.softmax(simd, i, row);
        let (lanes, centre, table) = (Lanes::<S, T>::LEN, row.centre, self.quasi.pieces());
        let [depth, scale, to_mean] =
            [self.depths[i], row.scale, row.scale * self.depths[i]].map(T::of);
        let counts = vectors(simd, self.counts.padded_row(i));
        let features = vectors(simd, &self.loadings).zip(vectors(simd, &row.odds));
        let places = row
            .pieces
            .chunks_exact(lanes)
            .zip(vectors(simd, &row.offsets));
        for (((count, (theta, odds)), place), item) in counts.zip(features).zip(places).zip(along) {
            let mean = odds * to_mean;
            let run = Run {
                sample: i,
                depth,
                count,
                share: odds * scale,
                mean,
                spread: theta - centre,
                q: table.at(simd, count, mean, depth, place),
            };
            each(run, item);
        }
    }

    /// Works out the shares of sample `i`.
    #[inline(always)]
    fn softmax<S: Simd>(&self, simd: S, i: usize, row: &mut Row<T>) {
        let (link, z) = (&mut row.offsets[..], T::of(self.scores[i]));
        let mut most = T::splat(simd, f64::NEG_INFINITY);
        let cells = vectors(simd, &self.features).zip(vectors(simd, &self.loadings));
        for ((feature, theta), slot) in cells.zip(slots(simd, link)) {
            let t = theta.mul_add(z, feature);
            t.store_slice(slot);
            most = most.max(t);
        }
        for (scores, loadings) in self.terms.iter().filter(|(scores, _)| scores[i] != 0.0) {
            let z = T::of(scores[i]);
            most = T::splat(simd, f64::NEG_INFINITY);
            for (theta, slot) in vectors(simd, loadings).zip(slots(simd, link)) {
                let t = theta.mul_add(z, load(simd, slot));
                t.store_slice(slot);
                most = most.max(t);
            }
        }

        // Lesser odds count as this, so that no square is subnormal.
        let (most, negligible) = (most.reduce_max(), T::of(T::EPSILON.ln() * 2.0));
        let mut sums = [T::splat(simd, 0.0); 2];
        let cells = vectors(simd, link).zip(vectors(simd, &self.loadings));
        for ((t, theta), slot) in cells.zip(slots(simd, &mut row.odds)) {
            let odds = T::exp(simd, (t - most).max(negligible));
            odds.store_slice(slot);
            sums = [sums[0] + odds, odds.mul_add(theta, sums[1])];
        }
        let [total, moment] = totals::<S, T, 2>(sums);
        let shift = T::of(-total.ln() - most.get());
        // The shares follow the shift as it was rounded, so that they agree with their logarithms.
        row.scale = (1.0 + (shift.get() + most.get() + total.ln())) / total;
        row.centre = T::of(moment / total);

        let table = self.quasi.pieces();
        for (slot, piece) in slots(simd, link).zip(slots(simd, &mut row.pieces)) {
            let (index, offset) = table.locate::<S>(load(simd, slot) + shift);
            index.store_slice(piece);
            offset.store_slice(slot);
        }
    }
}

impl<S: Simd, T: Real> Run<S, T> {
    /// The terms of the sample's quasi-likelihood, and of its slope and curvature by the score.
    #[inline(always)]
    pub fn equation(&self) -> [Lanes<S, T>; 3] {
        let curvature = self.q.bend.abs() * self.spread * self.spread;
        [self.q.value, self.q.slope * self.spread, curvature]
    }

    /// Adds the `terms` of the observed cells to the `sums`, and returns what it added.
    #[inline(always)]
    fn add<const N: usize>(
        &self,
        mut terms: [Lanes<S, T>; N],
        sums: &mut [Lanes<S, T>; N],
    ) -> [Lanes<S, T>; N] {
        let zero = T::splat(self.count.token(), 0.0);
        for (term, sum) in terms.iter_mut().zip(sums) {
            *term = self.count.simd_eq(self.count).select(*term, zero);
            *sum += *term;
        }
        terms
    }
}

impl<S: Simd> Run<S, f64> {
    #[inline(always)]
    pub fn saturated(&self, quasi: &QuasiLikelihood<f64>) -> S::f64s {
        quasi.saturated::<S>(self.count, self.depth)
    }
}
