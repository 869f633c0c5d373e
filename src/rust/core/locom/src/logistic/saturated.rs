//! Designs with as many cells as columns, such as two groups in one table, need no iteration.
//! Each cell's fitted share is its observed one, and Firth's penalty adds a half to both counts.

use fearless_simd::prelude::*;
use nalgebra::DMatrix;

use super::{Real, Root, Sums};

/// The inverse of a square design, row after row.
#[derive(Debug, Clone)]
pub struct Saturated<T>(Vec<T>);

impl<T: Real> Saturated<T> {
    /// `x` holds `width` values for one cell after another.
    pub fn new(x: &[f64], width: usize) -> Option<Self> {
        let transposed =
            (x.len() == width * width).then(|| DMatrix::from_column_slice(width, width, x))?;
        Some(Self(
            transposed
                .try_inverse()?
                .iter()
                .map(|&entry| T::of(entry))
                .collect(),
        ))
    }

    /// `penalised` is one for Firth's equation, and zero for the plain one.
    /// A lane with a cell of all zeros has no plain root, and is left unsettled.
    #[inline(always)]
    pub fn solve<S: Simd>(
        &self,
        simd: S,
        penalised: T::Lanes<S>,
        sums: &Sums<T::Lanes<S>>,
        root: &mut Root<T::Lanes<S>>,
    ) {
        let zero = T::splat(simd, 0.0);
        let added = penalised * T::of(0.5);
        let p = root.coefficients.len();
        root.coefficients.fill(zero);
        root.error = zero;
        let mut is_finite = zero.simd_eq(zero);
        for (cell, &[weight, observed]) in sums.linear[..p].iter().enumerate() {
            let rest = weight - observed + added;
            let odds = (observed + added) / rest;
            is_finite &= weight.simd_gt(zero) & odds.simd_gt(zero) & odds.is_normal();
            root.error = (weight / rest).mul_add(T::of(2.0 * T::EPSILON), root.error);
            let logit = T::ln(simd, odds);
            for (b, row) in root.coefficients.iter_mut().zip(self.0.chunks_exact(p)) {
                *b = logit.mul_add(row[cell], *b);
            }
        }
        root.settled = is_finite.to_bitmask();
    }
}
