//! Padded rows as runs of SIMD vectors.

use std::slice::ChunksExactMut;

use fearless_simd::prelude::*;

use crate::Real;

pub type Lanes<S, T> = <T as Real>::Lanes<S>;

#[inline(always)]
pub fn load<S: Simd, T: Real>(simd: S, slot: &[T]) -> Lanes<S, T> {
    Lanes::<S, T>::from_slice(simd, slot)
}

/// Where each whole vector of a row of this length starts.
#[inline(always)]
pub fn steps<S: Simd>(_: S, len: usize) -> impl Iterator<Item = usize> {
    (0..len / S::f32s::LEN).map(
        #[inline(always)]
        |step| step * S::f32s::LEN,
    )
}

#[inline(always)]
pub fn load_at<S: Simd>(simd: S, row: &[f32], at: usize) -> S::f32s {
    load(simd, &row[at..at + S::f32s::LEN])
}

#[inline(always)]
pub fn store_at<S: Simd>(_: S, lanes: S::f32s, row: &mut [f32], at: usize) {
    lanes.store_slice(&mut row[at..at + S::f32s::LEN]);
}

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f32) -> S::f32s {
    S::f32s::splat(simd, value)
}

#[inline(always)]
pub fn vectors<S: Simd, T: Real>(simd: S, row: &[T]) -> impl Iterator<Item = Lanes<S, T>> {
    row.chunks_exact(Lanes::<S, T>::LEN).map(
        #[inline(always)]
        move |slot| load(simd, slot),
    )
}

#[inline(always)]
pub fn slots<S: Simd, T: Real>(_: S, row: &mut [T]) -> ChunksExactMut<'_, T> {
    row.chunks_exact_mut(Lanes::<S, T>::LEN)
}

#[inline(always)]
pub fn totals<S: Simd, T: Real, const N: usize>(sums: [Lanes<S, T>; N]) -> [f64; N] {
    let mut totals = [0.0; N];
    for (total, sum) in totals.iter_mut().zip(&sums) {
        *total = sum.reduce_sum().get();
    }
    totals
}

/// `a' b`, of any length.
#[inline(always)]
pub fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let mut sum = S::f64s::splat(simd, 0.0);
    for (a, b) in vectors(simd, a).zip(vectors(simd, b)) {
        sum = a.mul_add(b, sum);
    }
    let whole = a.len() - a.len() % S::f64s::LEN;
    let rest: f64 = a[whole..].iter().zip(&b[whole..]).map(|(a, b)| a * b).sum();
    sum.reduce_sum() + rest
}
