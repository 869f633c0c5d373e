//! Padded rows as runs of SIMD vectors.

use std::slice::ChunksExactMut;

use fearless_simd::prelude::*;

#[inline(always)]
pub fn load<S: Simd>(simd: S, slot: &[f64]) -> S::f64s {
    S::f64s::from_slice(simd, slot)
}

#[inline(always)]
pub fn vectors<S: Simd>(simd: S, row: &[f64]) -> impl Iterator<Item = S::f64s> {
    row.chunks_exact(S::f64s::LEN).map(
        #[inline(always)]
        move |slot| load(simd, slot),
    )
}

#[inline(always)]
pub fn slots<S: Simd>(row: &mut [f64]) -> ChunksExactMut<'_, f64> {
    row.chunks_exact_mut(S::f64s::LEN)
}
