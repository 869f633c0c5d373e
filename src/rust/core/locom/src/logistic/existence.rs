//! Whether the unpenalised equation has a finite root.
//!
//! It has none exactly when some `b` makes `x'b` zero where 0 < y < 1, at most zero where y = 0, at
//! least zero where y = 1, and not zero throughout. The size of an estimate is no test: finite
//! roots on real data reach linear predictors near 100.

use nalgebra::{DMatrix, DVector};

use crate::values::rounded;
use combiseq_resampling::{Basis, Groups};

const NEGLIGIBLE: f64 = 1e-8;

/// `x` holds `width` values for each cell, and `sums` its `w` and `w y`.
pub fn has_finite_root(x: &[f64], width: usize, sums: &[[f64; 2]]) -> bool {
    let cells = || {
        x.chunks_exact(width)
            .zip(sums)
            .filter(|(_, sums)| sums[0] > 0.0)
    };
    let is_inside = |&[weight, observed]: &[f64; 2]| observed > 0.0 && observed < weight;
    let mut inside = Basis::default();
    for (x, _) in cells().filter(|(_, sums)| is_inside(sums)) {
        inside.add(x.to_vec());
        if inside.rank() == width {
            return true;
        }
    }
    // What is left of each other cell, signed so that `b` would have to be at least zero on it.
    let edge = |(x, sums): (&[f64], &[f64; 2])| {
        let sign = if sums[1] > 0.0 { 1.0 } else { -1.0 };
        inside.departure(x.iter().map(|x| sign * x).collect())
    };
    let edges: Vec<_> = cells()
        .filter(|(_, sums)| !is_inside(sums))
        .filter_map(edge)
        .collect();
    let distinct = Groups::new(edges.iter().map(|edge| rounded(edge.into()))).first;
    let edges = DMatrix::from_fn(width, distinct.len(), |i, j| edges[distinct[j]][i]);
    // By Stiemke's lemma there is no such `b` exactly when positive multiples of them cancel.
    is_in_cone(&edges, &-edges.column_sum())
}

/// Whether `target` is a non-negative combination of the columns, by Lawson and Hanson's
/// non-negative least squares.
fn is_in_cone(columns: &DMatrix<f64>, target: &DVector<f64>) -> bool {
    let mut used: Vec<usize> = Vec::new();
    let mut weights = DVector::zeros(columns.ncols());
    for _ in 0..=3 * columns.ncols() {
        let residual = target - columns * &weights;
        if residual.norm() <= NEGLIGIBLE * (1.0 + weights.sum()) {
            return true;
        }
        let (best, gain) = columns.tr_mul(&residual).argmax();
        if gain <= NEGLIGIBLE * residual.norm()
            || used.contains(&best)
            || used.len() == columns.nrows()
        {
            break;
        }
        used.push(best);
        while !used.is_empty() {
            let (q, r) = columns.select_columns(&used).qr().unpack();
            let Some(free) = r.solve_upper_triangular(&q.tr_mul(target)) else {
                return false;
            };
            // Go towards the unrestricted solution as far as the weights stay non-negative.
            let blocking = (0..used.len()).filter(|&k| free[k] <= 0.0);
            let limits = blocking.map(|k| (weights[used[k]] / (weights[used[k]] - free[k]), k));
            let limit = limits.min_by(|a, b| a.0.total_cmp(&b.0));
            for (&j, free) in used.iter().zip(&free) {
                weights[j] += limit.map_or(1.0, |(share, _)| share) * (free - weights[j]);
            }
            let Some((_, blocked)) = limit else { break };
            weights[used.swap_remove(blocked)] = 0.0;
        }
    }
    false
}
