//! Fits the baselines, and then the dimensions in turn.

use std::ops::Range;

use combiseq_compute::{Interrupted, Monitor};
use fearless_simd::prelude::*;
use ndarray::Array1;

use crate::axes::find_axes;
use crate::baseline::{Baseline, Noise, Trend, precisions};
use crate::cells::Cells;
use crate::estimates::{Dimension, Ordination, Part, Snapshot};
use crate::input::{Covariates, Family, Settings, Table, Weighting};
use crate::progress::{self, Allowance};
use crate::restrictions::Restrictions;
use crate::solver::{Climb, Member, Problem, ScoreSpace, align_incomplete, solve};
use crate::standard::Scaling;
use crate::sums::column_sums;
use crate::view::{Precision, View};

const MAX_TREND_REFITS: usize = 200;
/// A quasi-deviance that only rounding keeps from zero.
const EXACT: f64 = 1e-4;

pub fn ordinate(
    tables: &[Table],
    covariates: Option<&Covariates>,
    settings: &Settings,
    monitor: &Monitor,
) -> Result<Ordination, Interrupted> {
    expect(1, settings, monitor);
    ordinate_cells(
        tables,
        |_, table| table.cells(),
        covariates,
        settings,
        monitor,
    )
}

/// Tells the monitor of so many `fits` to come.
pub(crate) fn expect(fits: u64, settings: &Settings, monitor: &Monitor) {
    monitor.expect(fits * (progress::BASELINE + settings.dimensions as u64 * progress::DIMENSION));
}

/// Fits `cells(index, table)` in place of each table's values.
pub(crate) fn ordinate_cells(
    tables: &[Table],
    cells: impl Fn(usize, &Table) -> Cells,
    covariates: Option<&Covariates>,
    settings: &Settings,
    monitor: &Monitor,
) -> Result<Ordination, Interrupted> {
    let (mut data, mut baselines, mut standardised) = (Vec::new(), Vec::new(), Vec::new());
    for (index, table) in tables.iter().enumerate() {
        let cells = cells(index, table);
        let baseline = Baseline::fit(&cells, table, settings, monitor)?;
        if settings.scale_views {
            standardised.push(Scaling::fit(cells, &baseline, table.design(), monitor)?);
        } else {
            data.push(cells);
        }
        baselines.push(baseline);
    }
    monitor.advance(progress::BASELINE);
    if !settings.scale_views {
        let mut model = Model::new(tables, data, baselines, settings);
        model.fit.deviances = model
            .members
            .iter()
            .map(|m| m.view.deviances().sum())
            .collect();
        while model.fit.dimensions.len() < settings.dimensions
            && model.add_root(covariates, monitor)?
        {}
        return Ok(model.fit);
    }
    let (scalings, standards) = standardised.into_iter().unzip();
    let (deviances, axes) = find_axes(standards, covariates, settings, monitor)?;
    // Reading the tables again costs less than holding them beside their standard values.
    data.extend(
        tables
            .iter()
            .enumerate()
            .map(|(index, table)| cells(index, table)),
    );
    let mut model = Model::new(tables, data, baselines, settings);
    (model.fit.scalings, model.fit.deviances) = (Some(scalings), deviances);
    for axis in axes {
        model.follow(axis, monitor)?;
    }
    Ok(model.fit)
}

/// A fit on its way: the views with what the dimensions so far leave of them.
struct Model<'a> {
    families: Vec<Family>,
    settings: &'a Settings,
    members: Vec<Member>,
    allowance: Allowance,
    fit: Ordination,
}

impl<'a> Model<'a> {
    fn new(
        tables: &[Table],
        data: Vec<Cells>,
        baselines: Vec<Baseline>,
        settings: &'a Settings,
    ) -> Self {
        let member = |((table, cells), baseline): ((&Table, Cells), &Baseline)| {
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
            Member::new(View::new(cells, baseline, table.design()), restrictions)
        };
        let members: Vec<_> = tables
            .iter()
            .zip(data)
            .zip(&baselines)
            .map(member)
            .collect();
        let present = |m: &Member| (0..m.view.samples()).map(|i| m.view.has(i)).collect();
        let fit = Ordination {
            baselines,
            scalings: None,
            weights: members
                .iter()
                .map(|m| m.restrictions.weights.clone())
                .collect(),
            deviances: Vec::new(),
            present: members.iter().map(present).collect(),
            dimensions: Vec::new(),
        };
        Self {
            families: tables.iter().map(|table| table.family).collect(),
            settings,
            members,
            allowance: Allowance::default(),
            fit,
        }
    }

    fn problem<'b>(&'b self, views: Range<usize>, space: &'b ScoreSpace) -> Problem<'b> {
        Problem {
            members: &self.members[views],
            space,
            allowance: &self.allowance,
            scale_views: self.settings.scale_views,
        }
    }

    /// Adds a dimension of the published model. Returns whether there was room for one.
    fn add_root(
        &mut self,
        covariates: Option<&Covariates>,
        monitor: &Monitor,
    ) -> Result<bool, Interrupted> {
        let (settings, all) = (self.settings, 0..self.members.len());
        let earlier = self.fit.dimensions.iter().map(|d| (&d.scores, &d.gradient));
        let space = ScoreSpace::next(self.members[0].view.samples(), covariates, earlier, false);
        let loadings = self.members.iter().map(|member| &member.restrictions);
        if loadings
            .chain([&space.restrictions])
            .any(|r| r.freedom() == 0)
        {
            return Ok(false);
        }
        self.allowance.renew();
        self.members
            .iter_mut()
            .for_each(|member| member.view.narrow());
        let problem = self.problem(all.clone(), &space);
        let mut climb = solve(&problem, &settings.further_starts, settings, monitor)?;
        let mut settled = self.refit_trends(all.clone(), &mut climb, &space, monitor)?;
        let problem = self.problem(all, &space);
        if covariates.is_none() {
            settled &= align_incomplete(&problem, &mut climb.point, settings, monitor)?;
        }
        let mut dimension = climb.dimension(&problem, settings);
        dimension.converged &= settled;
        for (index, loadings) in climb.point.loadings.into_iter().enumerate() {
            let scores = &dimension.scores;
            let noise = self.noise_with(index, scores, &loadings);
            let Member {
                view, restrictions, ..
            } = &mut self.members[index];
            view.set_noise(&noise);
            let information = view.information(scores, &loadings).sum();
            view.set_noise(&self.fit.baselines[index].noise);
            let explained = view.absorb(scores, &loadings);
            view.set_noise(&noise);
            restrictions.exclude(loadings.clone());
            dimension.views.push(Part {
                loadings,
                standard_loadings: None,
                noise,
                weight: 1.0,
                dispersion: None,
                information,
                explained,
            });
        }
        self.keep(dimension);
        self.allowance.spend(progress::DIMENSION, monitor);
        Ok(true)
    }

    /// Adds a dimension that the standard values have given: with its scores held, each view gets
    /// the loadings of its own model.
    fn follow(&mut self, mut dimension: Dimension, monitor: &Monitor) -> Result<(), Interrupted> {
        let (settings, space) = (self.settings, ScoreSpace::held(dimension.scores.clone()));
        let mut paths = Vec::new();
        for index in 0..self.members.len() {
            let member = &mut self.members[index];
            member.sample_weights = member.view.sample_precisions(None);
            let problem = self.problem(index..index + 1, &space);
            let mut climb = Climb::new(problem.start(dimension.scores.view()), settings.record);
            // Gaussian loadings are exact from the start, and so are those of nothing to explain.
            let view = &self.members[index].view;
            if matches!(view, View::Counts(counts) if counts.deviances().sum() > EXACT) {
                climb.finish(&problem, settings, monitor)?;
                let settled = self.refit_trends(index..index + 1, &mut climb, &space, monitor)?;
                dimension.converged &= settled && climb.converged(settings);
            }
            let own = climb.dimension(&self.problem(index..index + 1, &space), settings);
            dimension.iterations = dimension.iterations.max(own.iterations);
            paths.push(own.history);

            let loadings = climb.point.loadings.swap_remove(0);
            let noise = self.noise_with(index, &dimension.scores, &loadings);
            let view = &mut self.members[index].view;
            view.absorb(&dimension.scores, &loadings);
            view.set_noise(&noise);
            let part = &mut dimension.views[index];
            part.standard_loadings = Some(std::mem::replace(&mut part.loadings, loadings));
            part.noise = noise;
        }
        if settings.record {
            dimension.history = side_by_side(&dimension.history, &paths, dimension.iterations);
        }
        self.keep(dimension);
        Ok(())
    }

    fn keep(&mut self, mut dimension: Dimension) {
        dimension.orient();
        self.fit.dimensions.push(dimension);
    }

    /// A view's noise around a dimension that it has not yet absorbed.
    fn noise_with(&self, index: usize, scores: &Array1<f64>, loadings: &Array1<f64>) -> Noise {
        match &self.members[index].view {
            View::Counts(view) => Noise::Trend(view.trend.clone()),
            View::Gaussian(view) => {
                let regression =
                    view.regress(scores, &Array1::ones(scores.len()), Precision::Double);
                Noise::Variances(view.variances_with(&regression, loadings))
            }
        }
    }

    /// Fits the trends of some `views` and the dimension in turn, if that is wanted. Returns
    /// whether they came to rest.
    fn refit_trends(
        &mut self,
        views: Range<usize>,
        climb: &mut Climb,
        space: &ScoreSpace,
        monitor: &Monitor,
    ) -> Result<bool, Interrupted> {
        if !self.settings.refit_trend {
            return Ok(true);
        }
        let (mut rough, mut distance) = (self.settings.clone(), 1.0_f64);
        let spent = self.fit.dimensions.len() + 2;
        let mut variances = vec![None; self.members.len()];
        // The share of the way to their new values that the variances go. It falls if the trends
        // and the dimension chase each other round.
        let mut pace = 1.0;
        for _ in 0..MAX_TREND_REFITS {
            for (index, loadings) in views.clone().zip(&climb.point.loadings) {
                if let (View::Counts(view), Family::Counts(shape)) =
                    (&mut self.members[index].view, self.families[index])
                {
                    let new = view.variances_with(&climb.point.scores, loadings, spent);
                    let held: &mut Array1<f64> = variances[index].get_or_insert(new.clone());
                    *held = held.powf(1.0 - pace) * new.powf(pace);
                    let abundances = self.fit.baselines[index].features.exp();
                    view.set_trend(Trend::fit(&abundances, held, shape));
                }
            }
            let (problem, before) = (
                self.problem(views.clone(), space),
                climb.point.unknowns.clone(),
            );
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
}

/// One history, from that of the scores and that of each view's loadings. One that ended sooner
/// keeps its last estimates.
fn side_by_side(scores: &[Snapshot], views: &[Vec<Snapshot>], iterations: usize) -> Vec<Snapshot> {
    fn at(history: &[Snapshot], iteration: usize) -> &Snapshot {
        &history[iteration.min(history.len() - 1)]
    }
    let snapshot = |k| Snapshot {
        latent: at(scores, k).latent.clone(),
        loadings: views
            .iter()
            .map(|own| at(own, k).loadings[0].clone())
            .collect(),
    };
    (0..iterations.max(1)).map(snapshot).collect()
}
