//! Small dense linear algebra.

use nalgebra::{DMatrix, DVector};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

/// A direction with less than this share of the largest sum of squares is rounding error.
const RANK_TOLERANCE: f64 = 1e-11;

/// The eigenvalues of a symmetric matrix that are clearly positive, the largest first, with their
/// vectors in columns.
pub fn positive_eigen(matrix: &Array2<f64>) -> (Array1<f64>, Array2<f64>) {
    let size = matrix.nrows();
    if size == 0 || matrix.iter().any(|x| !x.is_finite()) {
        return (Array1::zeros(0), Array2::zeros((size, 0)));
    }
    let eigen = DMatrix::from_fn(size, size, |i, j| matrix[[i, j]]).symmetric_eigen();
    let values = &eigen.eigenvalues;
    let least = RANK_TOLERANCE * values.max().max(0.0);
    let mut order: Vec<_> = (0..size).filter(|&k| values[k] > least).collect();
    order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    let vector = |(i, k): (usize, usize)| eigen.eigenvectors[(i, order[k])];
    let vectors = Array2::from_shape_fn((size, order.len()), vector);
    (order.iter().map(|&k| values[k]).collect(), vectors)
}

/// The inverse of a symmetric matrix. A slight ridge keeps that of a singular Gram matrix finite.
pub fn inverse(matrix: &Array2<f64>) -> Array2<f64> {
    let size = matrix.nrows();
    let ridged = |i, j| match i == j {
        true => matrix[[i, i]] * (1.0 + 1e-11) + 1e-100,
        false => matrix[[i, j]],
    };
    let inverse = DMatrix::from_fn(size, size, ridged).lu().try_inverse();
    Array2::from_shape_fn((size, size), |at| inverse.as_ref().map_or(0.0, |m| m[at]))
}

/// The coefficients of least squares, and the shortest of them if the `design` lacks rank.
pub fn regress(design: &Array2<f64>, values: &Array1<f64>) -> Array1<f64> {
    let svd =
        DMatrix::from_fn(design.nrows(), design.ncols(), |i, k| design[[i, k]]).svd(true, true);
    let least = RANK_TOLERANCE * svd.singular_values.max();
    let solution = svd.solve(&DVector::from_vec(values.to_vec()), least);
    solution
        .expect("both sets of vectors were computed")
        .iter()
        .copied()
        .collect()
}

/// `X' diag(weights) X`
pub fn weighted_gram(design: ArrayView2<f64>, weights: &Array1<f64>) -> Array2<f64> {
    (&design.t() * weights).dot(&design)
}

/// Orthonormal columns that span those of `matrix`, the direction of most spread first.
pub fn span(matrix: ArrayView2<f64>) -> Array2<f64> {
    let (values, vectors) = positive_eigen(&matrix.t().dot(&matrix));
    matrix.dot(&(vectors / values.sqrt()))
}

/// What is left of the columns of `matrix` outside the span of the orthonormal `basis`.
pub fn residuals(matrix: ArrayView2<f64>, basis: &Array2<f64>) -> Array2<f64> {
    &matrix - &basis.dot(&basis.t().dot(&matrix))
}

pub fn centred(matrix: ArrayView2<f64>) -> Array2<f64> {
    &matrix - &(matrix.sum_axis(Axis(0)) / matrix.nrows() as f64)
}

pub fn largest_magnitude(values: ArrayView1<f64>) -> f64 {
    values.fold(0.0, |most, value| value.abs().max(most))
}

/// Pearson's correlation, or 0 if either is constant.
pub fn correlation(a: ArrayView1<f64>, b: ArrayView1<f64>) -> f64 {
    let centred = |x: ArrayView1<f64>| &x - x.sum() / x.len() as f64;
    let (a, b) = (centred(a), centred(b));
    a.dot(&b) / (a.dot(&a) * b.dot(&b)).sqrt().max(f64::MIN_POSITIVE)
}

/// The median, or 0 if there are no values.
pub fn median(mut values: Vec<f64>) -> f64 {
    let count = values.len();
    if count == 0 {
        return 0.0;
    }
    let (below, &mut middle, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    match count % 2 {
        0 => (middle + below.iter().copied().fold(f64::MIN, f64::max)) / 2.0,
        _ => middle,
    }
}

/// The median of the positive values, or 1 if there are none.
pub fn typical_positive(values: Array1<f64>) -> f64 {
    match median(values.into_iter().filter(|&x| x > 0.0).collect()) {
        0.0 => 1.0,
        middle => middle,
    }
}
