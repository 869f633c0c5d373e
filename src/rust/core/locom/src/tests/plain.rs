//! The estimating equations as they are written down: row by row, with no merging and no SIMD.

use nalgebra::{DMatrix, DVector};

use crate::logistic::Equation;

/// `(w, y, x)`
pub type Row = (f64, f64, DVector<f64>);

/// The scoring step at `b`.
pub fn step(equation: Equation, rows: &[Row], b: &DVector<f64>) -> Option<DVector<f64>> {
    let share = |x: &DVector<f64>| 1.0 / (1.0 + (-x.dot(b)).exp());
    let outer = |factor: &dyn Fn(f64, f64) -> f64| -> DMatrix<f64> {
        rows.iter()
            .map(|(w, y, x)| x * x.transpose() * (w * factor(*y, share(x))))
            .sum()
    };
    let inverse = outer(&|_, mu| mu * (1.0 - mu)).cholesky()?.inverse();
    let sandwich = &inverse * outer(&|y, mu| (y - mu).powi(2)) * &inverse;
    let term = |(w, y, x): &Row| {
        let mu = share(x);
        let (r, v) = (y - mu, mu * (1.0 - mu));
        let (l, g) = (x.dot(&(&inverse * x)), x.dot(&(&sandwich * x)));
        x * *w
            * match equation {
                Equation::Plain => r,
                Equation::Firth => r + v * l * (0.5 - mu),
                Equation::Sandwich { n } => r + v * ((0.5 - mu) * (g + l / n) + r * l) / n,
            }
    };
    Some(&inverse * rows.iter().map(term).sum::<DVector<f64>>())
}

/// Scoring in short steps.
pub fn solve(equation: Equation, rows: &[Row], start: &[f64]) -> Option<DVector<f64>> {
    let mut b = DVector::from_column_slice(start);
    for _ in 0..5000 {
        let step = step(equation, rows, &b)?;
        if step.amax() < 1e-10 {
            return Some(b);
        }
        b += &step * (0.5 / step.amax().max(1.0));
    }
    None
}
