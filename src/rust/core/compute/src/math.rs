//! The exponential and the logarithm, on every lane of a vector.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::prelude::*;

/// Adding this rounds a small number to an integer, and leaves that integer in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// `1 / k!`
const EXP_SERIES: [f64; 13] = {
    let mut terms = [1.0; 13];
    let mut k = 1;
    while k < terms.len() {
        terms[k] = terms[k - 1] / k as f64;
        k += 1;
    }
    terms
};

/// `exp(x)`, to a relative error of `2e-16 (2 + |x|)`. Beyond ±700 it stays at `exp(±700)`.
#[inline(always)]
pub fn exp<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    let x = x.max(-700.0).min(700.0);
    let rounded = x.mul_add(LOG2_E, ROUNDER);
    let r = (rounded - ROUNDER).mul_add(-LN_2, x);
    let mut sum = S::f64s::splat(simd, EXP_SERIES[12]);
    for &term in EXP_SERIES[..12].iter().rev() {
        sum = sum.mul_add(r, term);
    }
    S::f64s::from_bits(sum.to_bits() + (rounded.to_bits() << 52))
}

/// `exp(x)` in single precision, to a relative error of `1.5e-7 (2 + |x|)`. Beyond ±55 it stays
/// near `exp(±55)`.
#[inline(always)]
pub fn exp_single<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    const ROUNDER: f32 = (3u32 << 22) as f32;
    // The polynomial with the least relative error for 2^f on [-1/2, 1/2], from the top down.
    const SERIES: [f32; 6] = [
        1.326_472_7e-3,
        9.671_513e-3,
        5.550_733_6e-2,
        0.240_222_42,
        std::f32::consts::LN_2 - 2e-7,
        1.0,
    ];
    let power = (x * std::f32::consts::LOG2_E).max(-80.0).min(80.0);
    let rounded = power + ROUNDER;
    let f = power - (rounded - ROUNDER);
    let mut sum = S::f32s::splat(simd, SERIES[0]);
    for &term in &SERIES[1..] {
        sum = sum.mul_add(f, term);
    }
    S::f32s::from_bits(sum.to_bits() + (rounded.to_bits() << 23))
}

/// `1 / (1 + 2^x)` in single precision, to a relative error of 3e-7. Beyond ±80 it stays as there.
#[inline(always)]
pub fn share_single<S: Simd>(_: S, x: S::f32s) -> S::f32s {
    const ROUNDER: f32 = (3u32 << 22) as f32;
    // Padé's 2^f = (even + f odd) / (even - f odd) shares its division with the result.
    const A: f32 = (12.0 * LOG2_E) as f32;
    const B: f32 = (60.0 * LOG2_E * LOG2_E) as f32;
    const C: f32 = (120.0 * LOG2_E * LOG2_E * LOG2_E) as f32;
    let x = x.max(-80.0).min(80.0);
    let rounded = x + ROUNDER;
    let f = x - (rounded - ROUNDER);
    let square = f * f;
    let (even, odd) = (square.mul_add(A, C), square + B);
    let (above, below) = (f.mul_add(odd, even), (-f).mul_add(odd, even));
    below / (below + S::f32s::from_bits(above.to_bits() + (rounded.to_bits() << 23)))
}

/// `ln(x)` for positive, normal `x`, to a relative error of 1e-15.
#[inline(always)]
pub fn ln<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    // x = 2^k m with m in [1/sqrt(2), sqrt(2)), and ln m = 2 atanh((m - 1) / (m + 1)).
    let shifted = x.to_bits() + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let k = S::f64s::from_bits((shifted >> 52) + ROUNDER.to_bits()) - (ROUNDER + 1023.0);
    let m = S::f64s::from_bits((shifted & ((1u64 << 52) - 1)) + FRAC_1_SQRT_2.to_bits());
    let s = (m - 1.0) / (m + 1.0);
    let square = s * s;
    let mut sum = S::f64s::splat(simd, 2.0 / 19.0);
    for term in (0..9).rev() {
        sum = sum.mul_add(square, 2.0 / f64::from(2 * term + 1));
    }
    k.mul_add(LN_2, s * sum)
}

/// `ln(x)` in single precision for positive, normal `x`, to a relative error of 3e-7.
#[inline(always)]
pub fn ln_single<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    use std::f32::consts::{FRAC_1_SQRT_2, LN_2};
    let shifted = x.to_bits() + (1f32.to_bits() - FRAC_1_SQRT_2.to_bits());
    let k = (shifted >> 23).to_float::<S::f32s>() - 127.0;
    let m = S::f32s::from_bits((shifted & ((1u32 << 23) - 1)) + FRAC_1_SQRT_2.to_bits());
    let s = (m - 1.0) / (m + 1.0);
    let mut sum = S::f32s::splat(simd, 2.0 / 9.0);
    for term in [7.0, 5.0, 3.0, 1.0] {
        sum = sum.mul_add(s * s, 2.0 / term);
    }
    k.mul_add(LN_2, s * sum)
}

#[cfg(test)]
mod tests {
    use super::*;
    use fearless_simd::dispatch;

    #[inline(always)]
    fn exp_and_ln<S: Simd>(simd: S, x: f64) -> (f64, f64) {
        let splat = |x| S::f64s::splat(simd, x);
        (exp(simd, splat(x))[0], ln(simd, splat(x.exp()))[0])
    }

    #[test]
    fn every_level_agrees_with_the_standard_library() {
        for (name, level) in crate::simd::levels() {
            for x in (-2000..=2000).map(|i| (f64::from(i) / 225.4).powi(3)) {
                let (exp, ln) = dispatch!(level, simd => exp_and_ln(simd, x));
                let (want_exp, want_ln) = (x.exp(), x.exp().ln());
                let error = (exp / want_exp - 1.0).abs();
                assert!(error <= 2e-16 * (2.0 + x.abs()) + 1e-16, "{name}: exp({x})");
                assert!((ln - want_ln).abs() <= 1e-15 * want_ln.abs(), "{name}: ln");
            }
        }
    }

    #[test]
    fn single_precision_keeps_its_bound() {
        for (name, level) in crate::simd::levels() {
            for x in (-5000..=5000i16).map(|i| f32::from(i) / 91.3) {
                let exp = dispatch!(level, simd => exp_single(simd, x.simd_into(simd))[0]);
                let ln = dispatch!(level, simd => ln_single(simd, exp.simd_into(simd))[0]);
                let want_ln = f64::from(exp).ln();
                assert!(
                    (f64::from(ln) - want_ln).abs() <= 3e-7 * want_ln.abs(),
                    "{name}: ln({exp})"
                );
                let share = dispatch!(level, simd => share_single(simd, x.simd_into(simd))[0]);
                let error = (f64::from(share) * (1.0 + f64::from(x).exp2()) - 1.0).abs();
                assert!(error <= 3e-7, "{name}: share({x})");
                let error = (f64::from(exp) / f64::from(x).exp() - 1.0).abs();
                assert!(
                    error <= 1.5e-7 * f64::from(2.0 + x.abs()),
                    "{name}: exp({x})"
                );
            }
        }
    }
}
