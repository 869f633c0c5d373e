//! Joint ordination of several views of the same samples (COMBI, Hawinkel et al. 2020).
//!
//! Each module uses only those that are named before it here:
//!
//! 1. Tables and arithmetic: `memory`, `cells`, `sums`, `linear`, `restrictions`,
//!    `progress`, and [`columns`] for the chores that come before and after a fit.
//! 2. [`input`] is what a fit is given, [`baseline`] what a view expects before any dimension,
//!    [`standard`] a view without its units, and [`estimates`] what a fit finds.
//! 3. A `view` gives the estimating equations of one more dimension, and the `solver` solves them.
//! 4. `axes` finds the scores of scaled views, and [`fit`] adds the dimensions in turn.
//! 5. [`fitted`] uses a fit. [`cross_validation`] and [`bootstrap`] repeat it on a `subset` of the
//!    samples, and [`permutation`] tests.
//!
//! Tables have samples in rows, and NaN for a missing cell.

mod axes;
pub mod baseline;
pub mod bootstrap;
mod cells;
pub mod columns;
pub mod cross_validation;
pub mod estimates;
pub mod fit;
pub mod fitted;
pub mod input;

mod linear;
mod memory;
pub mod permutation;
mod progress;
mod restrictions;
mod solver;
pub mod standard;
mod subset;
mod sums;
mod view;
