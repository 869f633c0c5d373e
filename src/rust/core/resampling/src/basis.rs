//! An orthonormal basis that grows one vector at a time.
//!
//! Each entry of a residual depends on its own row alone, so equal rows get equal residuals to the
//! last bit. Merging rows relies on that, and Householder reflections do not give it.

use ndarray::ArrayView1;

/// A vector lies in the span when less than this share of its length is left over.
const DEPENDENT: f64 = 1e-7;

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn norm(a: &[f64]) -> f64 {
    dot(a, a).sqrt()
}

/// `y += factor x`
pub fn add_scaled(y: &mut [f64], factor: f64, x: &[f64]) {
    y.iter_mut().zip(x).for_each(|(y, x)| *y += factor * x);
}

/// The standard deviation, safe from overflow.
pub fn deviation(column: ArrayView1<f64>) -> f64 {
    let size = column.fold(f64::MIN_POSITIVE, |size, x| size.max(x.abs()));
    (&column / size).std(1.0) * size
}

pub fn standardise(column: ArrayView1<f64>) -> Vec<f64> {
    if column.iter().all(|&x| x == column[0]) {
        return vec![0.0; column.len()];
    }
    let (mean, deviation) = (column.mean().unwrap_or(0.0), deviation(column));
    column.iter().map(|x| (x - mean) / deviation).collect()
}

#[derive(Debug, Clone, Default)]
pub struct Basis(Vec<Vec<f64>>);

impl Basis {
    pub fn rank(&self) -> usize {
        self.0.len()
    }

    /// What least squares on the basis leaves of `x`.
    pub fn residual(&self, mut x: Vec<f64>) -> Vec<f64> {
        for unit in &self.0 {
            let along = dot(unit, &x);
            add_scaled(&mut x, -along, unit);
        }
        x
    }

    /// The direction in which `x` leaves the span, at unit length, if it does.
    pub fn departure(&self, x: Vec<f64>) -> Option<Vec<f64>> {
        let length = norm(&x);
        let mut residual = self.residual(x);
        let mut left = norm(&residual);
        if left <= DEPENDENT * length {
            return None;
        }
        if left < 0.01 * length {
            // So much cancelled that one pass does not give orthogonality.
            residual = self.residual(residual);
            left = norm(&residual);
        }
        residual.iter_mut().for_each(|value| *value /= left);
        Some(residual)
    }

    /// Adds `x`, and gives the new unit vector, unless the basis spans it already.
    pub fn add(&mut self, x: Vec<f64>) -> Option<&[f64]> {
        self.0.push(self.departure(x)?);
        self.0.last().map(Vec::as_slice)
    }
}
