//! Uses of a finished fit: placing new samples, each feature's correlations, and the influence of
//! each observation.

use combiseq_compute::{Interrupted, Monitor};
use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::baseline::Baseline;
use crate::cells::Cells;
use crate::estimates::{Ordination, Part};
use crate::input::Covariates;
use crate::linear::inverse;
use crate::restrictions::Curvature;
use crate::solver::{ScoreSpace, best_scores};
use crate::standard::Scaling;
use crate::sums::{column_sums, one};
use crate::view::{Equation, Held, Precision, View};

/// One view of some samples, with what a fit found for it.
pub struct FittedView<'a> {
    pub values: ArrayView2<'a, f64>,
    pub confounders: Option<ArrayView2<'a, f64>>,
    /// Its `samples` are the depths or effects of these samples.
    pub baseline: Baseline,
    /// If there is one, the view's standard values place the samples.
    pub scaling: Option<Scaling>,
    pub parts: Vec<Part>,
}

impl<'a> FittedView<'a> {
    pub(crate) fn of(
        fit: &Ordination,
        index: usize,
        values: ArrayView2<'a, f64>,
        confounders: Option<ArrayView2<'a, f64>>,
    ) -> Self {
        Self {
            values,
            confounders,
            baseline: fit.baselines[index].clone(),
            scaling: fit.scalings.as_ref().map(|all| all[index].clone()),
            parts: fit
                .dimensions
                .iter()
                .map(|d| d.views[index].clone())
                .collect(),
        }
    }

    /// As [`Self::of`], for samples that were not in the fit.
    pub(crate) fn of_new(
        fit: &Ordination,
        index: usize,
        values: ArrayView2<'a, f64>,
        confounders: Option<ArrayView2<'a, f64>>,
    ) -> Self {
        Self {
            baseline: fit.baselines[index].for_samples(values, confounders),
            ..Self::of(fit, index, values, confounders)
        }
    }

    /// The view that places the samples, and their weights in it.
    fn placing(&self) -> (View, Array1<f64>) {
        let cells = Cells::copy(self.values, |_, _| true);
        let Some(scaling) = &self.scaling else {
            let equal = Array1::ones(cells.rows);
            return (View::new(cells, &self.baseline, self.confounders), equal);
        };
        let standard = scaling.apply(cells, &self.baseline, self.confounders);
        (
            View::standard(standard.values, standard.spent),
            standard.weights,
        )
    }

    fn placing_loadings(&self, dimension: usize) -> &Array1<f64> {
        let part = &self.parts[dimension];
        part.standard_loadings.as_ref().unwrap_or(&part.loadings)
    }
}

/// By dimension and feature, the correlation of the view's standard values with the `scores`. It is
/// 0 for a feature that does not vary.
pub fn correlations(
    view: &FittedView,
    scores: ArrayView2<f64>,
    monitor: &Monitor,
) -> Result<Array2<f64>, Interrupted> {
    let (cells, baseline) = (Cells::copy(view.values, |_, _| true), &view.baseline);
    let values = match &view.scaling {
        Some(scaling) => scaling.apply(cells, baseline, view.confounders).values,
        None => {
            Scaling::fit(cells, baseline, view.confounders, monitor)?
                .1
                .values
        }
    };
    let [count, total, squares] = column_sums!(values, [], [], |x, [], []| [one(x), x, x * x]);
    let spread = squares - total.pow2() / &count;
    let mut found = Array2::zeros((scores.ncols(), values.columns));
    for (mut row, scores) in found.rows_mut().into_iter().zip(scores.columns()) {
        let [products, sums, own] = column_sums!(values, [&scores.to_owned()], [], |x, [z], []| [
            x * z,
            z,
            z * z
        ]);
        let scale = ((own - sums.pow2() / &count) * &spread).sqrt();
        row.assign(&((products - sums * &total / &count) / scale));
    }
    Ok(found.mapv_into(|r| {
        if r.is_finite() {
            r.clamp(-1.0, 1.0)
        } else {
            0.0
        }
    }))
}

/// The views, as the dimensions are added to them one by one.
struct Replay<'a, 'b> {
    fitted: &'a [FittedView<'b>],
    views: Vec<View>,
    /// For each view, its samples' weights: in any dimension, and in the present one.
    standing: Vec<Array1<f64>>,
    weights: Vec<Array1<f64>>,
    dimension: usize,
}

impl<'a, 'b> Replay<'a, 'b> {
    fn new(fitted: &'a [FittedView<'b>]) -> Self {
        let (views, standing) = fitted.iter().map(FittedView::placing).unzip();
        let mut replay = Self {
            fitted,
            views,
            standing,
            weights: Vec::new(),
            dimension: 0,
        };
        replay.prepare();
        replay
    }

    /// Readies the views for the present dimension's equations.
    fn prepare(&mut self) {
        self.weights.clear();
        for ((fitted, view), standing) in
            self.fitted.iter().zip(&mut self.views).zip(&self.standing)
        {
            let Some(part) = fitted.parts.get(self.dimension) else {
                return;
            };
            if fitted.scaling.is_none() {
                view.set_noise(&part.noise);
            }
            self.weights.push(match part.dispersion {
                Some(_) => view.sample_precisions(part.dispersion) * part.weight,
                None => standing * part.weight,
            });
        }
    }

    fn absorb(&mut self, scores: &Array1<f64>) {
        for (view, fitted) in self.views.iter_mut().zip(self.fitted) {
            view.absorb(scores, fitted.placing_loadings(self.dimension));
        }
        self.dimension += 1;
        self.prepare();
    }

    /// Each view with its loadings and its samples' weights, in the present dimension.
    fn each(&self) -> impl Iterator<Item = (&View, &Array1<f64>, &Array1<f64>)> {
        let loadings = self
            .fitted
            .iter()
            .map(|view| view.placing_loadings(self.dimension));
        let views = self.views.iter().zip(loadings).zip(&self.weights);
        views.map(|((view, loadings), weights)| (view, loadings, weights))
    }

    fn equations(&self) -> Held<'_> {
        let held = self
            .each()
            .map(|(view, loadings, weights)| (view.equations(loadings), weights));
        Equation::sum(held.collect())
    }

    fn slopes(&self, scores: &Array1<f64>) -> Array1<f64> {
        let samples = self.equations()(scores, Precision::Double);
        samples.iter().map(|sample| sample.slope).collect()
    }
}

fn with_intercept(scores: ArrayView2<f64>, dimensions: usize) -> Array2<f64> {
    let cell = |(i, k): (usize, usize)| if k == 0 { 1.0 } else { scores[[i, k - 1]] };
    Array2::from_shape_fn((scores.nrows(), dimensions + 1), cell)
}

/// A sample's equation can have a root on either side, so it starts from both `ends` and from zero.
fn highest_roots(
    equations: &Held,
    ends: [f64; 2],
    pull: &Array1<f64>,
    monitor: &Monitor,
) -> Result<Array1<f64>, Interrupted> {
    let reach = (ends[1] - ends[0]) / 8.0;
    let climb = |precision, start| best_scores(equations, precision, start, reach, pull, monitor);
    let explore = |start| climb(Precision::Single, Array1::from_elem(pull.len(), start));
    let (mut best, mut heights) = explore(0.0)?;
    for start in ends {
        let (found, reached) = explore(start)?;
        for i in 0..best.len() {
            if reached[i] > heights[i] {
                (best[i], heights[i]) = (found[i], reached[i]);
            }
        }
    }
    Ok(climb(Precision::Double, best)?.0)
}

/// The scores of `new` samples, with the loadings held.
///
/// The restrictions on the fit's own `scores` pull on each sample, by their Lagrange multipliers.
/// Given the `training` data, the new samples feel the same pull, so that a training sample gets
/// its own score back.
pub fn place(
    new: &[FittedView],
    training: Option<&[FittedView]>,
    scores: ArrayView2<f64>,
    monitor: &Monitor,
) -> Result<Array2<f64>, Interrupted> {
    let (mut new, mut training) = (Replay::new(new), training.map(Replay::new));
    let mut placed = Array2::zeros((new.views[0].samples(), scores.ncols()));
    for (m, own) in scores.columns().into_iter().enumerate() {
        let mut pull = Array1::zeros(placed.nrows());
        if let Some(training) = &mut training {
            let (own, earlier) = (own.to_owned(), with_intercept(scores, m));
            let slopes = training.slopes(&own);
            let multipliers = inverse(&earlier.t().dot(&earlier)).dot(&slopes.dot(&earlier));
            pull = with_intercept(placed.view(), m).dot(&multipliers);
            training.absorb(&own);
        }
        let (least, most) = own.fold((0.0, 0.0), |(a, b), x| (x.min(a), x.max(b)));
        let best = highest_roots(&new.equations(), [least, most], &pull, monitor)?;
        new.absorb(&best);
        placed.column_mut(m).assign(&best);
    }
    Ok(placed)
}

/// The influence of cell `ij` on parameter `k` is `terms[ij] * response[ik]`.
pub struct Influence {
    /// For each view, each observation's term in its sample's equation.
    pub terms: Vec<Array2<f64>>,
    /// Minus the inverse Jacobian under the restrictions. It has one column for free scores, for
    /// the sample's own, and otherwise a column for each entry of the gradient.
    pub response: Array2<f64>,
}

/// The influence of each observation on the last dimension of `scores`, or on the last of the
/// covariates' gradients.
pub fn influence(
    views: &[FittedView],
    scores: ArrayView2<f64>,
    constraint: Option<(&Covariates, ArrayView2<f64>)>,
) -> Influence {
    let columns = |matrix: ArrayView2<f64>| -> Vec<_> {
        matrix.columns().into_iter().map(|c| c.to_owned()).collect()
    };
    let mut earlier = columns(scores);
    let own = earlier.pop().expect("there is a dimension");
    let mut replay = Replay::new(views);
    earlier.iter().for_each(|scores| replay.absorb(scores));
    let (mut terms, mut curvatures) = (Vec::new(), Array1::zeros(own.len()));
    for (view, loadings, weights) in replay.each() {
        let (cells, own_curvatures) = view.terms(&own, loadings);
        curvatures += &(own_curvatures * weights);
        terms.push(&cells.matrix() * &weights.view().insert_axis(Axis(1)));
    }
    let Some((covariates, gradients)) = constraint else {
        let standard = views[0].scaling.is_some() || views[0].parts[0].dispersion.is_some();
        let restrictions = ScoreSpace::free(own.len(), earlier.iter(), standard).restrictions;
        let inverse = restrictions.invert_at(own.view(), Curvature::Diagonal(curvatures));
        let response = inverse.diagonal().insert_axis(Axis(1));
        return Influence { terms, response };
    };
    let space = ScoreSpace::constrained(covariates, columns(gradients)[..earlier.len()].iter());
    let parameters = space.closest(own.view());
    let mut slopes = space.slopes(replay.slopes(&own));
    let outwards = space.restrictions.release(parameters.view(), &mut slopes);
    let mut curvature = space.curvature(curvatures);
    curvature.add_diagonal(outwards, &space.restrictions.weights);
    let inverse = space.restrictions.invert_at(parameters.view(), curvature);
    let mut response = Array2::zeros(covariates.design.dim());
    for (i, mut row) in response.rows_mut().into_iter().enumerate() {
        let unit = Array1::from_shape_fn(own.len(), |k| f64::from(k == i));
        let step = inverse.times(space.slopes(unit).view());
        row.assign(
            &space
                .gradient(step.view())
                .expect("the scores are constrained"),
        );
    }
    Influence { terms, response }
}
