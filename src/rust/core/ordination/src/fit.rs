//! Fits the baselines, and then the dimensions in turn.

use std::ops::Range;

use combiseq_compute::{Interrupted, Monitor};
use fearless_simd::prelude::*;
use ndarray::{Array1, Array2, ArrayView2};

use crate::baseline::{Baseline, Noise, Trend, TrendShape, precisions};
use crate::cells::Cells;
use crate::linear::{Restrictions, largest_magnitude};
use crate::progress::{self, Allowance};
pub use crate::solver::Snapshot;
use crate::solver::{
    Climb, Member, Problem, STEPS_PER_ITERATION, ScoreSpace, align_incomplete, solve,
};
use crate::sums::column_sums;
use crate::view::{Precision, View};

const MAX_TREND_REFITS: usize = 200;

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

    pub(crate) fn view(&self, cells: Cells, baseline: &Baseline) -> View {
        View::new(cells, baseline, self.confounders.as_ref().map(Array2::view))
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
    pub scale_views: bool,
    pub refit_trend: bool,
    pub bias_reduction: bool,
    pub record: bool,
    /// Scores to start from in each dimension, besides the usual ones.
    pub further_starts: Vec<Array1<f64>>,
}

pub struct Ordination {
    pub baselines: Vec<Baseline>,
    /// For each view, the weights in the restrictions on its loadings.
    pub weights: Vec<Array1<f64>>,
    /// For each view, the quasi-deviance around its baseline.
    pub deviances: Vec<f64>,
    /// For each view, which samples it has.
    pub present: Vec<Vec<bool>>,
    pub dimensions: Vec<Dimension>,
}

pub struct Dimension {
    pub scores: Array1<f64>,
    pub gradient: Option<Array1<f64>>,
    pub views: Vec<Part>,
    pub objective: f64,
    pub iterations: usize,
    pub converged: bool,
    pub history: Vec<Snapshot>,
}

/// A view's part in a dimension.
#[derive(Clone)]
pub struct Part {
    pub loadings: Array1<f64>,
    /// The noise that the scores' equation assumes.
    pub noise: Noise,
    /// The view's weight in that equation.
    pub weight: f64,
    /// The typical sample's dispersion, if samples are weighted by theirs.
    pub dispersion: Option<f64>,
    /// The Fisher information on all scores.
    pub information: f64,
    /// The fall in quasi-deviance, under the baseline's noise.
    pub explained: f64,
}

impl Part {
    /// Readies `view` for this dimension's equations, and returns each sample's weight in them.
    pub(crate) fn prepare(&self, view: &mut View) -> Array1<f64> {
        view.set_noise(&self.noise);
        match self.dispersion {
            Some(_) => view.sample_precisions(&view.observed(), self.dispersion).0 * self.weight,
            None => Array1::from_elem(view.samples(), self.weight),
        }
    }
}

/// A fit on its way: the views with what the dimensions so far leave of them.
pub(crate) struct Model<'a> {
    families: Vec<Family>,
    pub settings: &'a Settings,
    pub members: Vec<Member>,
    dispersions: Vec<Option<f64>>,
    allowance: Allowance,
    pub fit: Ordination,
}

pub fn ordinate(
    tables: &[Table],
    covariates: Option<&Covariates>,
    settings: &Settings,
    monitor: &Monitor,
) -> Result<Ordination, Interrupted> {
    monitor.expect(settings.dimensions as u64 * progress::DIMENSION);
    let mut model = Model::new(tables, |_, table| table.cells(), settings, monitor)?;
    model.add_dimensions(covariates, monitor)?;
    Ok(model.fit)
}

impl<'a> Model<'a> {
    /// Fits the baseline of each table to `cells(index, table)`.
    pub fn new(
        tables: &[Table],
        cells: impl Fn(usize, &Table) -> Cells,
        settings: &'a Settings,
        monitor: &Monitor,
    ) -> Result<Self, Interrupted> {
        let (mut members, mut baselines) = (Vec::new(), Vec::new());
        let work = progress::BASELINE / tables.len() as u64;
        monitor.expect(work * tables.len() as u64);
        for (index, table) in tables.iter().enumerate() {
            let cells = cells(index, table);
            let baseline = Baseline::fit(&cells, table, settings, monitor)?;
            let weights = match (&baseline.noise, table.weighting) {
                (Noise::Variances(variances), _) if settings.scale_views => precisions(variances),
                (_, Weighting::Uniform) => Array1::ones(cells.columns),
                (Noise::Trend(_), Weighting::Marginal) => baseline.features.exp(),
                (Noise::Variances(_), Weighting::Marginal) => {
                    let [totals] = column_sums!(cells, [], [], |x, [], []| [x.abs()]);
                    &totals / totals.sum() + f64::EPSILON
                }
            };
            let squared_norm = (!settings.scale_views).then_some(1.0);
            let restrictions = Restrictions::new(weights, squared_norm).centred();
            members.push(Member::new(table.view(cells, &baseline), restrictions));
            baselines.push(baseline);
            monitor.advance(work);
        }
        let fit = Ordination {
            baselines,
            weights: members
                .iter()
                .map(|m| m.restrictions.weights.clone())
                .collect(),
            deviances: members.iter().map(|m| m.view.deviances().sum()).collect(),
            present: members
                .iter()
                .map(|m| (0..m.view.samples()).map(|i| m.view.has(i)).collect())
                .collect(),
            dimensions: Vec::new(),
        };
        Ok(Self {
            families: tables.iter().map(|table| table.family).collect(),
            settings,
            dispersions: vec![None; members.len()],
            members,
            allowance: Allowance::default(),
            fit,
        })
    }

    pub fn problem<'b>(&'b self, space: &'b ScoreSpace) -> Problem<'b> {
        Problem {
            members: &self.members,
            space,
            allowance: &self.allowance,
            scale_views: self.settings.scale_views,
        }
    }

    /// Readies the views for the next dimension, and weighs their samples if they are scaled.
    pub fn prepare(&mut self) {
        for member in &mut self.members {
            if let View::Gaussian(view) = &mut member.view {
                view.narrow();
            }
        }
        if self.settings.scale_views {
            let members = self.members.iter_mut();
            self.dispersions = members.map(|member| Some(member.weigh_samples())).collect();
        }
    }

    /// Fits the dimensions that are wanted, or as many as there is room for.
    pub fn add_dimensions(
        &mut self,
        covariates: Option<&Covariates>,
        monitor: &Monitor,
    ) -> Result<(), Interrupted> {
        for _ in 0..self.settings.dimensions {
            self.allowance.renew();
            let Some(dimension) = self.next_dimension(covariates, monitor)? else {
                break;
            };
            self.fit.dimensions.push(dimension);
            self.allowance.spend(progress::DIMENSION, monitor);
        }
        Ok(())
    }

    fn next_dimension(
        &mut self,
        covariates: Option<&Covariates>,
        monitor: &Monitor,
    ) -> Result<Option<Dimension>, Interrupted> {
        let (settings, earlier) = (self.settings, self.fit.dimensions.iter());
        let samples = self.members[0].view.samples();
        let space = match covariates {
            Some(covariates) => {
                ScoreSpace::constrained(covariates, earlier.flat_map(|d| &d.gradient))
            }
            None => ScoreSpace::free(samples, earlier.map(|d| &d.scores), settings.scale_views),
        };
        let loadings = self.members.iter().map(|member| &member.restrictions);
        if loadings
            .chain([&space.restrictions])
            .any(|r| r.freedom() == 0)
        {
            return Ok(None);
        }
        self.prepare();
        let mut climb = solve(
            &self.problem(&space),
            &settings.further_starts,
            settings,
            monitor,
        )?;
        let mut settled =
            !settings.refit_trend || self.refit_trends(&mut climb, &space, monitor)?;

        let problem = self.problem(&space);
        if covariates.is_none() && !settings.scale_views {
            settled &= align_incomplete(&problem, &mut climb.point, settings, monitor)?;
        }
        let last = climb.snapshot(&problem);
        let mut dimension = Dimension {
            gradient: space.gradient(problem.parameters(&climb.point)),
            scores: climb.point.scores.clone(),
            views: Vec::new(),
            objective: climb.point.objective,
            iterations: climb.steps.div_ceil(STEPS_PER_ITERATION),
            converged: settled && climb.converged(settings),
            history: climb.history.take().unwrap_or_default(),
        };
        dimension.history.extend(settings.record.then_some(last));
        let point = climb.point;
        for (index, loadings) in point.loadings.into_iter().enumerate() {
            let part = self.absorb(index, &point.scores, loadings, point.view_weights[index]);
            dimension.views.push(part);
        }
        dimension.orient();
        Ok(Some(dimension))
    }

    /// Fits the trends and the dimension in turn. Returns whether they came to rest.
    fn refit_trends(
        &mut self,
        climb: &mut Climb,
        space: &ScoreSpace,
        monitor: &Monitor,
    ) -> Result<bool, Interrupted> {
        let (mut rough, mut distance) = (self.settings.clone(), 1.0_f64);
        let spent = self.fit.dimensions.len() + 2;
        let mut variances = vec![None; self.members.len()];
        // The share of the way to their new values that the variances go. It falls if the trends
        // and the dimension chase each other round.
        let mut pace = 1.0;
        for _ in 0..MAX_TREND_REFITS {
            for (index, member) in self.members.iter_mut().enumerate() {
                if let (View::Counts(view), Family::Counts(shape)) =
                    (&mut member.view, self.families[index])
                {
                    let point = &climb.point;
                    let new = view.variances_with(&point.scores, &point.loadings[index], spent);
                    let held: &mut Array1<f64> = variances[index].get_or_insert(new.clone());
                    *held = held.powf(1.0 - pace) * new.powf(pace);
                    let abundances = self.fit.baselines[index].features.exp();
                    view.set_trend(Trend::fit(&abundances, held, shape));
                }
            }
            self.prepare();
            let (problem, before) = (self.problem(space), climb.point.unknowns.clone());
            climb.resume(&problem);
            // There is no use in being exact while the trends still move.
            rough.tolerance = self.settings.tolerance.max(distance) * pace;
            climb.finish(&problem, &rough, monitor)?;
            let change = problem.relative_size(&climb.point, &(before - &climb.point.unknowns));
            let previous = std::mem::replace(&mut distance, change / pace);
            if distance < self.settings.tolerance / 2.0 && climb.converged(self.settings) {
                return Ok(true);
            }
            pace = (pace * if distance > previous { 0.6 } else { 1.1 }).clamp(0.1, 1.0);
        }
        Ok(false)
    }

    /// Adds a dimension to one view, and says what part the view had in it.
    fn absorb(
        &mut self,
        index: usize,
        scores: &Array1<f64>,
        loadings: Array1<f64>,
        weight: f64,
    ) -> Part {
        let member = &mut self.members[index];
        let view = &mut member.view;
        let before = view.noise();
        let after = match view {
            View::Counts(_) => before.clone(),
            View::Gaussian(view) => {
                let regression =
                    view.regress(scores, &Array1::ones(scores.len()), Precision::Double);
                Noise::Variances(view.variances_with(&regression, &loadings))
            }
        };
        let noise = if self.settings.scale_views {
            &before
        } else {
            &after
        };
        view.set_noise(noise);
        let information = weight
            * view
                .information(scores, &loadings)
                .dot(&member.sample_weights);
        view.set_noise(&self.fit.baselines[index].noise);
        let explained = view.absorb(scores, &loadings);
        view.set_noise(&after);
        member.restrictions.exclude(loadings.clone());
        Part {
            loadings,
            noise: noise.clone(),
            weight,
            dispersion: self.dispersions[index],
            information,
            explained,
        }
    }
}

impl Dimension {
    /// Puts the sample furthest from the origin on the positive side. If both sides reach as far,
    /// as with one factor of two levels, the furthest feature of the first view decides.
    fn orient(&mut self) {
        let lean = |values: &Array1<f64>| {
            let (least, most) = values.fold((0.0, 0.0), |(a, b), x| (x.min(a), x.max(b)));
            (least + most) / largest_magnitude(values.view())
        };
        let leans = [lean(&self.scores), lean(&self.views[0].loadings)];
        if leans.into_iter().find(|lean| lean.abs() > 1e-9) >= Some(0.0) {
            return;
        }
        let history = self.history.iter_mut();
        let history = history.flat_map(|past| past.loadings.iter_mut().chain([&mut past.latent]));
        let loadings = self.views.iter_mut().map(|part| &mut part.loadings);
        let all = history.chain(loadings).chain(&mut self.gradient);
        all.chain([&mut self.scores])
            .for_each(|values| *values *= -1.0);
    }
}
