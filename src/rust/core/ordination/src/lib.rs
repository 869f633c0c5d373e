//! Joint ordination of several views of the same samples (COMBI, Hawinkel et al. 2020).
//!
//! [`baseline`] fits what each view expects before any dimension. [`fit`] then adds dimensions in
//! turn: the `solver` finds each one, and asks the `view`s for their estimating equations.
//! [`fitted`], [`cross_validation`] and [`permutation`] use a fit or repeat it. [`columns`] has
//! the chores on whole tables that come before and after.
//!
//! Tables have samples in rows, and NaN for a missing cell.

pub mod baseline;
mod cells;
pub mod columns;
pub mod cross_validation;
pub mod fit;
pub mod fitted;
mod lanes;
mod linear;
mod memory;
pub mod permutation;
mod progress;
mod solver;
mod sums;
mod view;

pub use baseline::{Baseline, Noise, Trend, TrendShape};
pub use fit::{Covariates, Dimension, Family, Ordination, Settings, Table, Weighting};
