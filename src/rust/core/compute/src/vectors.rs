//! Sums and products of single-precision vectors, at one SIMD level.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use crate::lanes::{load_at, splat, steps};

/// Vectors with an entry for each row are padded with zeros to a multiple of this.
const WIDEST: usize = 16;

pub fn padded(len: usize) -> usize {
    len.next_multiple_of(WIDEST)
}

pub fn to_single(values: &[f64]) -> Vec<f32> {
    let mut single: Vec<f32> = values.iter().map(|&x| x as f32).collect();
    single.resize(padded(values.len()), 0.0);
    single
}

/// The sum of the products of `N` vectors' entries.
#[inline(always)]
fn product_sum<S: Simd, const N: usize>(simd: S, factors: [&[f32]; N]) -> f32 {
    let (len, lanes) = (factors[0].len(), S::f32s::LEN);
    // Four sums at once hide the time that each addition takes.
    let (mut sums, mut at) = ([splat(simd, 0.0); 4], 0);
    while at + 4 * lanes <= len {
        for sum in &mut sums {
            *sum += product(simd, factors, at);
            at += lanes;
        }
    }
    while at + lanes <= len {
        sums[0] += product(simd, factors, at);
        at += lanes;
    }
    let mut total = (sums[0] + sums[1] + (sums[2] + sums[3])).reduce_sum();
    for i in at..len {
        total += factors.iter().map(|factor| factor[i]).product::<f32>();
    }
    total
}

#[inline(always)]
fn product<S: Simd, const N: usize>(simd: S, factors: [&[f32]; N], at: usize) -> S::f32s {
    let mut product = load_at(simd, factors[0], at);
    for factor in &factors[1..] {
        product *= load_at(simd, factor, at);
    }
    product
}

#[inline(always)]
fn least<S: Simd>(simd: S, values: &[f32]) -> f32 {
    let mut least = splat(simd, f32::MAX);
    for at in steps(simd, values.len()) {
        least = least.min(load_at(simd, values, at));
    }
    let rest = &values[values.len() - values.len() % S::f32s::LEN..];
    rest.iter()
        .fold(least.reduce_min(), |least, &x| least.min(x))
}

#[derive(Debug, Clone, Copy)]
pub struct Vectors(pub Level);

impl Vectors {
    /// The sum of the products of the vectors' entries, over the length of the first.
    pub fn sum<const N: usize>(self, factors: [&[f32]; N]) -> f64 {
        dispatch!(self.0, simd => product_sum(simd, factors)).into()
    }

    /// `y += factor x`
    pub fn add(self, y: &mut [f32], factor: f64, x: &[f32]) {
        let factor = factor as f32;
        dispatch!(self.0, _simd => for (y, x) in y.iter_mut().zip(x) {
            *y += factor * x;
        });
    }

    pub fn scale(self, y: &mut [f32], factor: f64) {
        let factor = factor as f32;
        dispatch!(self.0, _simd => for y in y.iter_mut() {
            *y *= factor;
        });
    }

    pub fn least(self, values: &[f32]) -> f32 {
        dispatch!(self.0, simd => least(simd, values))
    }

    /// Takes each block's mean from its values.
    pub fn centre(self, values: &mut [f32], blocks: &[Range<usize>]) {
        dispatch!(self.0, simd => for block in blocks {
            let block = &mut values[block.clone()];
            let mean = product_sum(simd, [block]) / block.len() as f32;
            for value in block {
                *value -= mean;
            }
        });
    }
}
