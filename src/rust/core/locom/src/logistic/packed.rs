//! Small symmetric matrices, one in each lane, stored as their lower triangle row after row.

use fearless_simd::prelude::*;

/// The place of `(row, column)`, for `column <= row`.
#[inline(always)]
pub const fn packed(row: usize, column: usize) -> usize {
    row * (row + 1) / 2 + column
}

/// The coefficients of `scale x' M x`: those off the diagonal count twice.
#[inline(always)]
pub fn as_form<S: Simd, V: SimdFloat<S>>(matrix: &[V], p: usize, scale: V, form: &mut [V]) {
    for (coefficient, &entry) in form.iter_mut().zip(matrix) {
        *coefficient = entry * (scale + scale);
    }
    for k in 0..p {
        form[packed(k, k)] = matrix[packed(k, k)] * scale;
    }
}

#[inline(always)]
pub fn copy_column<V: Copy>(matrix: &[V], k: usize, column: &mut [V]) {
    for (i, entry) in column.iter_mut().enumerate() {
        *entry = matrix[packed(i.max(k), i.min(k))];
    }
}

/// `out = M x`, for a packed symmetric `M`.
#[inline(always)]
pub fn multiply<S: Simd, V: SimdFloat<S>>(matrix: &[V], x: &[V], out: &mut [V], zero: V) {
    for (i, out) in out.iter_mut().enumerate() {
        *out = zero;
        for (k, &x) in x.iter().enumerate() {
            *out = matrix[packed(i.max(k), i.min(k))].mul_add(x, *out);
        }
    }
}

/// Inverts a packed positive definite matrix in place. `column` is room for one of its columns.
#[inline(always)]
pub fn invert<S: Simd, V: SimdFloat<S>>(matrix: &mut [V], column: &mut [V], zero: V, one: V) {
    // The commonest sizes are unrolled.
    match column.len() {
        2 => sweep(matrix, &mut [zero; 2], zero, one),
        3 => sweep(matrix, &mut [zero; 3], zero, one),
        4 => sweep(matrix, &mut [zero; 4], zero, one),
        _ => sweep(matrix, column, zero, one),
    }
}

#[inline(always)]
fn sweep<S: Simd, V: SimdFloat<S>>(matrix: &mut [V], column: &mut [V], zero: V, one: V) {
    let p = column.len();
    let matrix = &mut matrix[..packed(p, 0)];
    for k in 0..p {
        copy_column(matrix, k, column);
        let reciprocal = one / column[k];
        for i in 0..p {
            // Indicators of different levels never meet, so a factor leaves most rows alone.
            if i == k || p > 8 && column[i].simd_eq(zero).all_true() {
                continue;
            }
            let ratio = column[i] * reciprocal;
            for (cell, &other) in matrix[packed(i, 0)..][..i + 1].iter_mut().zip(&*column) {
                *cell = (-ratio).mul_add(other, *cell);
            }
        }
        for i in 0..p {
            matrix[packed(i.max(k), i.min(k))] = column[i] * reciprocal;
        }
        matrix[packed(k, k)] = -reciprocal;
    }
    for cell in matrix {
        *cell = -*cell;
    }
}
