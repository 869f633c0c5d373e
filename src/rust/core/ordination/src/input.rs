//! What a fit is given.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2};

use crate::cells::Cells;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrendShape {
    Spline,
    Cubic,
}

#[derive(Clone, Copy, Debug)]
pub enum Family {
    Counts(TrendShape),
    Gaussian,
}

/// The weights in the restrictions on a view's loadings.
#[derive(Clone, Copy, Debug)]
pub enum Weighting {
    /// Each feature's share of the view's total.
    Marginal,
    Uniform,
}

/// One view's data. All views have the same samples, in the same order.
#[derive(Clone)]
pub struct Table<'a> {
    pub values: ArrayView2<'a, f64>,
    pub family: Family,
    pub weighting: Weighting,
    /// A design whose first column is the intercept.
    pub confounders: Option<Array2<f64>>,
    /// Fits a count view's confounders through the softmax.
    pub joint_confounders: bool,
}

impl Table<'_> {
    pub(crate) fn cells(&self) -> Cells {
        Cells::copy(self.values, |_, _| true)
    }

    pub(crate) fn design(&self) -> Option<ArrayView2<'_, f64>> {
        self.confounders.as_ref().map(Array2::view)
    }
}

/// What constrains the scores.
pub struct Covariates<'a> {
    pub design: ArrayView2<'a, f64>,
    /// The columns of each covariate in turn: one for a number, and one for each level of a factor.
    pub widths: Vec<usize>,
}

impl Covariates<'_> {
    pub(crate) fn terms(&self) -> impl Iterator<Item = Range<usize>> {
        self.widths.iter().scan(0, |end, width| {
            *end += width;
            Some(*end - width..*end)
        })
    }
}

#[derive(Clone)]
pub struct Settings {
    /// Fewer are fitted if the covariates have no more.
    pub dimensions: usize,
    pub max_iterations: usize,
    /// The relative error that is allowed in scores and loadings.
    pub tolerance: f64,
    /// Finds the scores in the standardised views, and not by the published model.
    pub scale_views: bool,
    pub refit_trend: bool,
    pub bias_reduction: bool,
    pub record: bool,
    /// Scores to start from in each dimension, besides the usual ones.
    pub further_starts: Vec<Array1<f64>>,
}
