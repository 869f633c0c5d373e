//! Padded rows as runs of SIMD vectors.

use std::slice::ChunksExactMut;

use combiseq_compute::Real;
use fearless_simd::prelude::*;

pub type Lanes<S, T> = <T as Real>::Lanes<S>;

#[inline(always)]
pub fn load<S: Simd, T: Real>(simd: S, slot: &[T]) -> Lanes<S, T> {
    Lanes::<S, T>::from_slice(simd, slot)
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
