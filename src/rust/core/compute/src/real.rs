//! Single and double precision, for kernels that are written once for both.

use fearless_simd::{SimdFloatElement, prelude::*};

use crate::math;

pub trait Real: SimdFloatElement + Send + Sync + 'static {
    /// A vector of the processor's width.
    type Lanes<S: Simd>: SimdFloat<S, Element = Self>;
    const EPSILON: f64;
    /// Adding this rounds a small number to an integer, and leaves that integer in the low bits.
    const ROUNDER: f64 = 1.5 / Self::EPSILON;

    fn of(x: f64) -> Self;
    fn get(self) -> f64;
    /// The low 16 bits of the integer to which [`Self::ROUNDER`] was added.
    fn integer(self) -> u16;
    fn exp<S: Simd>(simd: S, x: Self::Lanes<S>) -> Self::Lanes<S>;
    fn ln<S: Simd>(simd: S, x: Self::Lanes<S>) -> Self::Lanes<S>;
    /// `1 / (1 + 2^x)`
    fn share<S: Simd>(simd: S, x: Self::Lanes<S>) -> Self::Lanes<S>;

    #[inline(always)]
    fn splat<S: Simd>(simd: S, x: f64) -> Self::Lanes<S> {
        Self::Lanes::splat(simd, Self::of(x))
    }
}

impl Real for f32 {
    type Lanes<S: Simd> = S::f32s;
    const EPSILON: f64 = f32::EPSILON as f64;

    #[inline(always)]
    fn of(x: f64) -> Self {
        x as f32
    }

    #[inline(always)]
    fn get(self) -> f64 {
        self.into()
    }

    #[inline(always)]
    fn integer(self) -> u16 {
        self.to_bits() as u16
    }

    #[inline(always)]
    fn exp<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
        math::exp_single(simd, x)
    }

    #[inline(always)]
    fn ln<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
        math::ln_single(simd, x)
    }

    #[inline(always)]
    fn share<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
        math::share_single(simd, x)
    }
}

impl Real for f64 {
    type Lanes<S: Simd> = S::f64s;
    const EPSILON: f64 = f64::EPSILON;

    #[inline(always)]
    fn of(x: f64) -> Self {
        x
    }

    #[inline(always)]
    fn get(self) -> f64 {
        self
    }

    #[inline(always)]
    fn integer(self) -> u16 {
        self.to_bits() as u16
    }

    #[inline(always)]
    fn exp<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
        math::exp(simd, x)
    }

    #[inline(always)]
    fn ln<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
        math::ln(simd, x)
    }

    #[inline(always)]
    fn share<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
        S::f64s::splat(simd, 1.0) / (math::exp(simd, x * std::f64::consts::LN_2) + 1.0)
    }
}
