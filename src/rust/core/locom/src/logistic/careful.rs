//! One fit, in double precision, with nothing assumed about its design or its root.

use fearless_simd::prelude::*;

use super::existence::has_finite_root;
use super::solver::ACCEPTABLE;
use super::{Cells, Columns, Equation, Problem, Solver, Sums};
use combiseq_resampling::basis::Basis;

const ITERATIONS: usize = 2000;

/// One taxon's data on one design.
#[derive(Debug, Clone)]
pub struct Regression {
    /// The covariates of one cell after another.
    pub x: Vec<f64>,
    pub columns: Columns,
    pub sums: Sums<f64>,
    /// Whether the columns are known to be independent on the cells that have weight.
    pub has_full_rank: bool,
}

impl Regression {
    pub fn has_finite_root(&self) -> bool {
        has_finite_root(&self.x, self.columns.all, &self.sums.linear)
    }

    pub fn without_trait(&self) -> Self {
        self.select(&(0..self.columns.all - self.columns.traits).collect::<Vec<_>>())
    }

    fn select(&self, kept: &[usize]) -> Self {
        let Columns {
            all,
            indicators,
            traits,
        } = self.columns;
        let before = |end: usize| kept.partition_point(|&k| k < end);
        let mut x = Vec::with_capacity(self.x.len());
        self.x
            .chunks_exact(all)
            .for_each(|cell| x.extend(kept.iter().map(|&k| cell[k])));
        Self {
            x,
            columns: Columns {
                all: kept.len(),
                indicators: before(indicators),
                traits: kept.len() - before(all - traits),
            },
            sums: self.sums.clone(),
            has_full_rank: self.has_full_rank,
        }
    }

    /// The columns that the earlier ones do not determine, on the cells that have weight.
    fn independent_columns(&self) -> Vec<usize> {
        let cells = || self.x.chunks_exact(self.columns.all).zip(&self.sums.linear);
        let column = |k: usize| {
            cells()
                .filter(|cell| cell.1[0] > 0.0)
                .map(|cell| cell.0[k])
                .collect()
        };
        let mut basis = Basis::default();
        (0..self.columns.all)
            .filter(|&k| self.has_full_rank || basis.add(column(k)).is_some())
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
    let traits = regression.columns.traits;
    let kept = regression.independent_columns();
    let regression = regression.select(&kept);
    if regression.columns.indicators == 0 || regression.columns.traits < traits {
        return None;
    }
    let diverges = equation == Equation::Plain && !regression.has_finite_root();
    let equation = if diverges { penalised } else { equation };

    let cells = &Cells::<f64>::new(&regression.x, regression.columns);
    let splat = |value: f64| S::f64s::splat(simd, value);
    let sums = &Sums::in_lanes(&[regression.sums], |value| splat(value(0)));
    let mut solver = Solver::new(simd, cells);
    solver.root.coefficients = kept.iter().map(|&k| splat(start[k])).collect();
    solver.solve(
        Problem {
            equation,
            penalised: splat(1.0),
            cells,
            sums,
            at_null: None,
        },
        ITERATIONS,
    );

    let mut root = vec![0.0; start.len()];
    for (&k, coefficient) in kept.iter().zip(&solver.root.coefficients) {
        root[k] = coefficient[0];
    }
    (solver.root.error[0] <= ACCEPTABLE).then_some(root)
}
