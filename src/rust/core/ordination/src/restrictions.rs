//! The restrictions on scores and loadings, and Newton steps that keep them.

use ndarray::{Array1, Array2, ArrayView1};

use crate::linear::inverse;

/// Holds a vector `x` orthogonal to some others under weights `w`, and perhaps fixes `sum w x^2`.
#[derive(Clone)]
pub struct Restrictions {
    pub weights: Array1<f64>,
    pub squared_norm: Option<f64>,
    /// Each excluded direction `b`, orthonormal under the weights, with its normal `w b`.
    excluded: Vec<(Array1<f64>, Array1<f64>)>,
}

impl Restrictions {
    pub fn new(weights: Array1<f64>, squared_norm: Option<f64>) -> Self {
        Self {
            weights,
            squared_norm,
            excluded: Vec::new(),
        }
    }

    /// Adds `sum w x = 0`.
    pub fn centred(mut self) -> Self {
        self.exclude(Array1::ones(self.weights.len()));
        self
    }

    pub fn exclude(&mut self, mut direction: Array1<f64>) {
        self.project(&mut direction);
        let norm = self.norm(direction.view());
        if norm > 0.0 {
            direction /= norm;
            let normal = &direction * &self.weights;
            self.excluded.push((direction, normal));
        }
    }

    /// The dimension of the space that the linear restrictions leave.
    pub fn freedom(&self) -> usize {
        self.weights.len().saturating_sub(self.excluded.len())
    }

    pub fn norm(&self, x: ArrayView1<f64>) -> f64 {
        (&x * &self.weights).dot(&x).sqrt()
    }

    /// Meets the linear restrictions.
    pub fn project(&self, x: &mut Array1<f64>) {
        for (direction, normal) in &self.excluded {
            x.scaled_add(-normal.dot(x), direction);
        }
    }

    /// Meets all restrictions.
    pub fn impose(&self, mut x: Array1<f64>) -> Array1<f64> {
        self.project(&mut x);
        let Some(squared_norm) = self.squared_norm else {
            return x;
        };
        if self.norm(x.view()) == 0.0 {
            // No direction is better than another, so take any that is allowed.
            x = (1..=x.len()).map(|k| (k as f64).sin()).collect();
            self.project(&mut x);
        }
        let scale = squared_norm.sqrt() / self.norm(x.view());
        x * scale
    }

    /// Takes out of the `gradient` at `x` what the restrictions hold back, and returns the
    /// Lagrange multiplier of the norm.
    pub fn release(&self, x: ArrayView1<f64>, gradient: &mut Array1<f64>) -> f64 {
        for (direction, normal) in &self.excluded {
            gradient.scaled_add(-direction.dot(gradient), normal);
        }
        self.squared_norm.map_or(0.0, |squared_norm| {
            let multiplier = x.dot(gradient) / squared_norm;
            gradient.scaled_add(-multiplier, &(&x * &self.weights));
            multiplier
        })
    }

    /// The inverse of a curvature, within the linear restrictions.
    pub fn invert(&self, curvature: Curvature) -> RestrictedInverse {
        let mut inverse = RestrictedInverse::new(curvature);
        for (_, normal) in &self.excluded {
            inverse.restrict(normal);
        }
        inverse
    }

    /// The inverse of a curvature, within the steps from `x` that keep all restrictions.
    pub fn invert_at(&self, x: ArrayView1<f64>, curvature: Curvature) -> RestrictedInverse {
        let mut inverse = self.invert(curvature);
        if self.squared_norm.is_some() {
            inverse.restrict(&(&x * &self.weights));
        }
        inverse
    }
}

/// Minus a matrix of second derivatives.
#[derive(Clone)]
pub enum Curvature {
    Diagonal(Array1<f64>),
    Dense(Array2<f64>),
}

impl Curvature {
    pub fn add_diagonal(&mut self, factor: f64, diagonal: &Array1<f64>) {
        match self {
            Self::Diagonal(own) => own.scaled_add(factor, diagonal),
            Self::Dense(own) => own.diag_mut().scaled_add(factor, diagonal),
        }
    }
}

/// `D^-1 - D^-1 C (C' D^-1 C)^-1 C' D^-1`, for a curvature `D` and normals `C`.
#[derive(Clone)]
pub struct RestrictedInverse {
    plain: Curvature,
    /// Each is `(u, pivot)`, and takes `u u' / pivot` from the plain inverse.
    removed: Vec<(Array1<f64>, f64)>,
    /// The normals that are still to come before no step is left.
    freedom: usize,
}

impl RestrictedInverse {
    fn new(curvature: Curvature) -> Self {
        let reciprocal = |d: f64| if d == 0.0 { 0.0 } else { d.recip() };
        let (freedom, plain) = match curvature {
            Curvature::Diagonal(d) => (d.len(), Curvature::Diagonal(d.mapv_into(reciprocal))),
            Curvature::Dense(d) => (d.nrows(), Curvature::Dense(inverse(&d))),
        };
        Self {
            plain,
            removed: Vec::new(),
            freedom,
        }
    }

    fn restrict(&mut self, normal: &Array1<f64>) {
        let image = self.times(normal.view());
        let pivot = image.dot(normal);
        self.freedom = self.freedom.saturating_sub(1);
        if pivot != 0.0 {
            self.removed.push((image, pivot));
        }
    }

    pub fn times(&self, vector: ArrayView1<f64>) -> Array1<f64> {
        if self.freedom == 0 {
            return Array1::zeros(vector.len());
        }
        let mut product = match &self.plain {
            Curvature::Diagonal(inverse) => inverse * &vector,
            Curvature::Dense(inverse) => inverse.dot(&vector),
        };
        for (image, pivot) in &self.removed {
            product.scaled_add(-image.dot(&vector) / pivot, image);
        }
        product
    }

    pub fn diagonal(&self) -> Array1<f64> {
        let plain = match &self.plain {
            Curvature::Diagonal(inverse) => inverse.clone(),
            Curvature::Dense(inverse) => inverse.diag().to_owned(),
        };
        let remove = |left, (image, pivot): &(Array1<f64>, f64)| left - image.pow2() / *pivot;
        self.removed.iter().fold(plain, remove)
    }

    /// Whether a diagonal curvature is positive within the restrictions, by the law of inertia.
    pub fn is_positive(&self) -> bool {
        let negative = match &self.plain {
            Curvature::Diagonal(inverse) => inverse.iter().filter(|&&d| d < 0.0).count(),
            Curvature::Dense(_) => 0,
        };
        negative == self.removed.iter().filter(|(_, p)| *p < 0.0).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linear::largest_magnitude;
    use ndarray::array;

    #[test]
    fn a_restricted_step_keeps_the_restrictions_and_solves_the_rest() {
        let restrictions = Restrictions::new(array![1.0, 2.0, 3.0, 4.0], Some(1.0)).centred();
        let x = restrictions.impose(array![1.0, -2.0, 0.5, 3.0]);
        let (curvature, gradient) = (array![2.0, 1.0, 5.0, 3.0], array![1.0, 4.0, -2.0, 0.0]);
        let inverse = restrictions.invert_at(x.view(), Curvature::Diagonal(curvature.clone()));
        let step = inverse.times(gradient.view());
        assert!(step.dot(&restrictions.weights).abs() < 1e-12);
        assert!(step.dot(&(&x * &restrictions.weights)).abs() < 1e-12);
        let mut left = gradient - curvature * step;
        restrictions.release(x.view(), &mut left);
        assert!(largest_magnitude(left.view()) < 1e-12);
    }
}
