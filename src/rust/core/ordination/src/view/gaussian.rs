//! A Gaussian view: `mean = earlier + z theta`. Its loadings follow from the scores in closed form.

use std::ops::Range;

use fearless_simd::prelude::*;
use ndarray::{Array1, Zip};

use super::{Equation, Precision, damp};
use crate::baseline::Shrinkage;
use crate::cells::Cells;
use crate::memory::Number;
use crate::restrictions::{Curvature, Restrictions};
use crate::sums::{column_sums, one, row_sums};

/// No variance falls below this share of its first value, so that an exact fit stays finite.
const LEAST_VARIANCE: f64 = 1e-8;
/// The variances whose sums and products fit well within single precision.
const SINGLE_RANGE: Range<f64> = 1e-16..1e16;

pub struct Gaussian {
    /// What the baseline and the dimensions so far leave.
    pub residuals: Cells,
    /// The same in single precision, while a dimension is sought, if their size allows.
    pub single: Option<Cells<f32>>,
    /// The memory of the last such copy, which the next one takes over.
    spare: Option<Cells<f32>>,
    pub variances: Array1<f64>,
    floor: Array1<f64>,
    squares: Array1<f64>,
    /// The degrees of freedom once the next dimension is fitted, and the shrinkage on them.
    next_df: Array1<f64>,
    shrinkage: Shrinkage,
}

/// Each feature's regression on some scores: `sum w z r` and `sum w z^2` over its observed cells.
pub struct Regression {
    products: Array1<f64>,
    pub squares: Array1<f64>,
}

/// Each sample's gain as a function of its score, by its derivatives at zero.
pub struct Parabolas {
    slopes: Array1<f64>,
    pub curvatures: Array1<f64>,
}

impl Parabolas {
    fn new<T: Number>(
        residuals: &Cells<T>,
        loadings: &Array1<f64>,
        variances: &Array1<f64>,
    ) -> Self {
        let weighted = loadings / variances;
        let by_column = [&weighted, &(&weighted * loadings)];
        let [slopes, curvatures] = row_sums!(residuals, [], by_column, |r, [], [a, b]| [r * a, b]);
        Self { slopes, curvatures }
    }

    pub fn at(&self, scores: &Array1<f64>) -> Vec<Equation> {
        let equation = |i: usize| {
            let (z, slope, curvature) = (scores[i], self.slopes[i], self.curvatures[i]);
            Equation {
                gain: z * (slope - z * curvature / 2.0),
                slope: slope - z * curvature,
                curvature,
            }
        };
        (0..scores.len()).map(equation).collect()
    }
}

impl Gaussian {
    /// The baseline has `spent` degrees of freedom of each feature.
    pub fn new(residuals: Cells, variances: Array1<f64>, spent: usize) -> Self {
        let [squares, observed] = column_sums!(residuals, [], [], |r, [], []| [r * r, one(r)]);
        let next_df = observed - (spent + 1) as f64;
        Self {
            residuals,
            single: None,
            spare: None,
            floor: &variances * LEAST_VARIANCE,
            variances,
            squares,
            shrinkage: Shrinkage::new(next_df.clone()),
            next_df,
        }
    }

    /// Readies the view for passes in single precision, which read half as much memory.
    pub fn narrow(&mut self) {
        if self.single.is_none() && self.variances.iter().all(|v| SINGLE_RANGE.contains(v)) {
            let refill = |mut spare: Cells<f32>| {
                spare.update_rows(|i, row| {
                    (row.iter_mut().zip(self.residuals.row(i))).for_each(|(a, &b)| *a = b as f32);
                });
                spare
            };
            let single = self.spare.take().map(refill);
            self.single = single.or_else(|| Some(self.residuals.single()));
        }
    }

    /// Adds a dimension to what the view expects, and returns the fall in deviance. The variances
    /// stay as they are.
    pub fn absorb(&mut self, scores: &Array1<f64>, loadings: &Array1<f64>) -> f64 {
        self.residuals
            .update((scores, loadings), |r, z, theta| r - z * theta);
        let [squares] = column_sums!(self.residuals, [], [], |r, [], []| [r * r]);
        let before = std::mem::replace(&mut self.squares, squares);
        self.spare = self.single.take();
        self.next_df -= 1.0;
        self.shrinkage = Shrinkage::new(self.next_df.clone());
        ((before - &self.squares) / &self.variances).sum()
    }

    pub fn deviances(&self) -> Array1<f64> {
        let precisions = [&self.variances.recip()];
        let [sums] = row_sums!(self.residuals, [], precisions, |r, [], [w]| [r * r * w]);
        sums
    }

    pub fn damped_deviances(&self) -> Array1<f64> {
        let [sums] = row_sums!(
            self.residuals,
            [],
            [&self.variances.recip()],
            |r, [], [w]| { [damp(r.token(), r * r * w)] }
        );
        sums
    }

    pub fn regress(
        &self,
        scores: &Array1<f64>,
        weights: &Array1<f64>,
        precision: Precision,
    ) -> Regression {
        match (precision, &self.single) {
            (Precision::Single, Some(single)) => Regression::new(single, scores, weights),
            _ => Regression::new(&self.residuals, scores, weights),
        }
    }

    /// The shrunken variances of what a candidate dimension leaves. The `regression` is unweighted.
    pub fn variances_with(&self, regression: &Regression, loadings: &Array1<f64>) -> Array1<f64> {
        let left = &self.squares - regression.explained(loadings);
        let mut variances = self.shrinkage.variances(&left);
        variances.zip_mut_with(&self.floor, |v, floor| *v = v.max(*floor));
        variances
    }

    /// What each sample gains with these loadings, under the given `variances`.
    pub fn parabolas(
        &self,
        loadings: &Array1<f64>,
        variances: &Array1<f64>,
        precision: Precision,
    ) -> Parabolas {
        match (precision, &self.single) {
            (Precision::Single, Some(single)) => Parabolas::new(single, loadings, variances),
            _ => Parabolas::new(&self.residuals, loadings, variances),
        }
    }

    /// Each cell's term in its sample's equation.
    pub fn terms(&self, scores: &Array1<f64>, loadings: &Array1<f64>) -> Cells {
        let mut terms = self
            .residuals
            .map((scores, loadings), |r, z, theta| r - z * theta);
        terms.update((scores, &(loadings / &self.variances)), |r, _, weighted| {
            r * weighted
        });
        terms
    }
}

impl Regression {
    fn new<T: Number>(residuals: &Cells<T>, scores: &Array1<f64>, weights: &Array1<f64>) -> Self {
        let weighted = scores * weights;
        let by_row = [&weighted, &(&weighted * scores)];
        let [products, squares] = column_sums!(residuals, by_row, [], |r, [a, b], []| [r * a, b]);
        Self { products, squares }
    }

    /// The fall in each feature's sum of squares.
    pub fn explained(&self, loadings: &Array1<f64>) -> Array1<f64> {
        let features = Zip::from(loadings).and(&self.products).and(&self.squares);
        features.map_collect(|theta, product, square| theta * (2.0 * product - theta * square))
    }

    /// The loadings of least squares within the linear restrictions, weighted by `1 / variances`.
    pub fn free_loadings(
        &self,
        restrictions: &Restrictions,
        variances: &Array1<f64>,
    ) -> Array1<f64> {
        let inverse = restrictions.invert(Curvature::Diagonal(&self.squares / variances));
        inverse.times((&self.products / variances).view())
    }

    /// The loadings of unweighted least squares within all restrictions, the unit norm included.
    ///
    /// They solve `(squares + m w) theta = products`, for the multiplier `m` that gives them their
    /// norm. `1 / norm` is nearly straight in `m` (Moré and Sorensen 1983), and exactly so without
    /// missing cells, where the first guess is the answer.
    pub fn unit_loadings(&self, restrictions: &Restrictions) -> Array1<f64> {
        let weights = &restrictions.weights;
        let mut loadings = &self.products / weights;
        restrictions.project(&mut loadings);
        let size = restrictions.norm(loadings.view());
        let ratios = &self.squares / weights;
        let least = ratios.fold(f64::MAX, |a, &b| if b < a { b } else { a });
        let excess = (ratios - least) * weights;
        let widest = (&excess / weights).fold(0.0, |a, &b| if b > a { b } else { a });
        // With `shift = m + least`, the norm is at most 1 at `high`, and at least 1 at `low`.
        let (mut low, mut high, mut shift) = (size - widest, size, size);
        let rounds = if widest > 1e-12 * size { 100 } else { 0 };
        for _ in 0..rounds {
            let inverse = restrictions.invert(Curvature::Diagonal(weights * shift + &excess));
            let mut next = f64::NAN;
            if inverse.is_positive() {
                loadings = inverse.times(self.products.view());
                let weighted = &loadings * weights;
                let norm = weighted.dot(&loadings).sqrt();
                if (norm - 1.0).abs() < 1e-11 {
                    break;
                }
                *(if norm > 1.0 { &mut low } else { &mut high }) = shift;
                let slope = inverse.times(weighted.view()).dot(&weighted);
                next = shift + (norm - 1.0) * norm * norm / slope;
            } else {
                low = shift;
            }
            let inside = low < next && next < high;
            shift = if inside { next } else { (low + high) / 2.0 };
        }
        restrictions.impose(loadings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linear::largest_magnitude;
    use ndarray::array;

    #[test]
    fn unit_loadings_solve_their_equation_when_features_have_different_samples() {
        let restrictions = Restrictions::new(Array1::ones(4), Some(1.0)).centred();
        for size in [1e-3, 1.0, 1e4] {
            let regression = Regression {
                products: array![3.0, -1.0, 0.5, 2.0] * size,
                squares: array![4.0, 9.0, 10.0, 7.0],
            };
            let loadings = regression.unit_loadings(&restrictions);
            let mut left = &regression.products - &regression.squares * &loadings;
            restrictions.release(loadings.view(), &mut left);
            assert!(largest_magnitude(left.view()) < 1e-7, "{size}");
        }
    }
}
