//! Weighted logistic regressions of many taxa on one design, a taxon in each SIMD lane.
//!
//! [`Solver`] iterates all lanes at once, in either precision. A lane that it cannot vouch for
//! goes to [`fit_carefully`], which decides whether a root exists and then uses the same solver.

mod careful;
mod cells;
mod downdate;
mod equation;
mod existence;
mod merge;
mod packed;
mod passes;

mod saturated;
mod solver;
mod sums;

pub use careful::{Regression, fit_carefully};
pub use cells::{Cells, Columns};
pub use combiseq_compute::Real;
pub use downdate::{downdate, moments};
pub use equation::{Equation, Moments, Problem, shares};
pub use merge::{Merging, merge};
pub use saturated::Saturated;
pub use solver::{Root, Solver, tolerance};
pub use sums::Sums;
