//! One fit, in double precision, with nothing assumed about its design or its root.

use fearless_simd::prelude::*;

use super::existence::has_finite_root;
use super::{Cells, Equation, Solver, Sums};
use crate::basis::Basis;

const ITERATIONS: usize = 2000;
/// An ill-conditioned fit may miss the solver's tolerance, but must meet this one.
const ACCEPTABLE: f64 = 1e-6;

/// One taxon's data on one design.
#[derive(Debug, Clone)]
pub struct Regression {
    /// `width` values for each cell.
    pub x: Vec<f64>,
    pub width: usize,
    /// How many of the columns, at the end, are the trait.
    pub traits: usize,
    pub sums: Sums<f64>,
}

impl Regression {
    pub fn has_finite_root(&self) -> bool {
        has_finite_root(&self.x, self.width, &self.sums.linear)
    }

    pub fn without_trait(&self) -> Self {
        let width = self.width - self.traits;
        let x = self
            .x
            .chunks_exact(self.width)
            .flat_map(|cell| &cell[..width])
            .copied()
            .collect();
        Self {
            x,
            width,
            traits: 0,
            sums: self.sums.clone(),
        }
    }

    /// The columns that the earlier ones do not determine, on the cells that have weight.
    fn independent_columns(&self) -> Vec<usize> {
        let cells = || self.x.chunks_exact(self.width).zip(&self.sums.linear);
        let column = |k: usize| {
            cells()
                .filter(|cell| cell.1[0] > 0.0)
                .map(|cell| cell.0[k])
                .collect()
        };
        let mut basis = Basis::default();
        (0..self.width)
            .filter(|&k| basis.add(column(k)).is_some())
            .collect()
    }
}

/// The root that damped scoring reaches from `start`. If `equation` is plain and has no finite
/// root, `penalised` takes its place. `None` if the other columns determine the trait, or if no
/// root is found.
pub fn fit_carefully<S: Simd>(
    simd: S,
    regression: &Regression,
    equation: Equation,
    penalised: Equation,
    start: &[f64],
) -> Option<Vec<f64>> {
    let Regression {
        x,
        width,
        traits,
        sums,
    } = regression;
    let kept = regression.independent_columns();
    if kept.is_empty() || (width - traits..*width).any(|k| !kept.contains(&k)) {
        return None;
    }
    let diverges = equation == Equation::Plain && !regression.has_finite_root();
    let equation = if diverges { penalised } else { equation };

    let x: Vec<f64> = x
        .chunks_exact(*width)
        .flat_map(|cell| kept.iter().map(|&k| cell[k]))
        .collect();
    let cells = Cells::<f64>::new(&x, kept.len());
    let splat = |value: f64| S::f64s::splat(simd, value);
    let mut lanes = Sums {
        linear: sums.linear.iter().map(|cell| cell.map(splat)).collect(),
        square: sums.square.iter().map(|cell| cell.map(splat)).collect(),
    };
    lanes.pad(splat(0.0));
    let mut solver = Solver::new(simd, &cells);
    solver.coefficients = kept.iter().map(|&k| splat(start[k])).collect();
    solver.solve(equation, &cells, &lanes, *traits, ITERATIONS);

    let mut root = vec![0.0; *width];
    for (&k, coefficient) in kept.iter().zip(&solver.coefficients) {
        root[k] = coefficient[0];
    }
    (solver.error[0] <= ACCEPTABLE).then_some(root)
}
