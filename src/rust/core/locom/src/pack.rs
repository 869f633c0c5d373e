//! Fits that share a layout, side by side in the lanes of a vector.

use std::sync::OnceLock;

use combiseq_compute::{Interrupted, Monitor};
use combiseq_resampling::Replicate;
use fearless_simd::prelude::*;

use crate::layout::{Arrangement, Layout};
use crate::logistic::{
    Cells, Equation, Moments, Problem, Real, Root, Saturated, Solver, Sums, downdate, merge,
    moments, shares, tolerance,
};
use crate::model::{Fit, Model};

/// A lane that needs more than this is better served alone.
const ITERATIONS: usize = 40;

/// What the packs of one layout have in common.
pub struct Frame<'a, 'data, S: Simd, T: Real> {
    simd: S,
    model: &'a Model<'a, 'data>,
    layout: &'a Layout,
    observed: Arrangement,
    /// The cells of the observed data. Where rows merge, they serve every replicate.
    pub cells: Cells<T>,
    saturated: Option<Saturated<T>>,
}

/// A fit in each lane. Spare lanes repeat the last one.
pub struct Pack<V> {
    pub fits: Vec<usize>,
    /// That of the first fit. Any other has the same one, or the plain one.
    equation: Equation,
    penalised: V,
    rows: Sums<V>,
    /// The root without the trait, and its fitted shares.
    null: Vec<V>,
    null_shares: Vec<V>,
    /// The root on the observed data, and its information, which only the jackknife needs.
    observed: Vec<V>,
    information: OnceLock<Vec<V>>,
}

/// One replicate, for every pack of a layout.
pub struct Trial<'a, T> {
    replicate: Replicate<'a>,
    /// The cells that the jackknife leaves out.
    left_out: Option<Cells<T>>,
    /// With the cells, unless they are the frame's. The jackknife can mostly do without.
    arranged: OnceLock<(Arrangement, Option<Cells<T>>)>,
}

/// A trial that needs the solver, with the jackknife's first step and the place of its coefficients.
struct Open<'t, T, V> {
    trial: &'t Trial<'t, T>,
    step: Option<Root<V>>,
    out: &'t mut [f64],
}

/// A thread's room to work in.
pub struct Room<S: Simd, T: Real> {
    solver: Solver<S, T>,
    merged: Vec<Sums<T::Lanes<S>>>,
    at_null: Vec<Moments<T::Lanes<S>>>,
}

impl<'a, 'data, S: Simd, T: Real> Frame<'a, 'data, S, T> {
    pub fn new(simd: S, model: &'a Model<'a, 'data>, layout: &'a Layout) -> Self {
        let (observed, columns) = (layout.arrange(Replicate::Observed), layout.columns());
        Self {
            cells: Cells::new(&layout.covariates(&observed), columns),
            saturated: layout.grid().and_then(|x| Saturated::new(x, columns.all)),
            simd,
            model,
            layout,
            observed,
        }
    }

    /// `members` are at most as many as the lanes, and the penalised come first.
    pub fn pack(&self, members: &[usize]) -> Pack<T::Lanes<S>> {
        let Self {
            simd,
            model,
            ref cells,
            ..
        } = *self;
        let fits: Vec<&Fit> = members.iter().map(|&f| &model.fits[f]).collect();
        let rows_of = |fit: &&Fit| model.rows(fit.taxon, fit.weighting, fit.layout);
        let data: Vec<_> = fits.iter().map(rows_of).collect();
        let lanes = |value: &dyn Fn(usize) -> f64| {
            T::Lanes::from_fn(simd, |lane| T::of(value(lane.min(fits.len() - 1))))
        };
        let mut rows = Sums::in_lanes(&data, lanes);
        if fits[0].equation == Equation::Plain {
            rows.square = Vec::new();
        }
        if data.iter().all(Sums::is_exact::<T>) {
            rows.exact_totals = Some([lanes(&|f| data[f].weight()), rows.observed]);
        }
        let root = |of: fn(&Fit) -> &[f64]| -> Vec<_> {
            (0..cells.columns.all)
                .map(|k| lanes(&|f| of(fits[f])[k]))
                .collect()
        };
        let (null, observed) = (root(|fit| &fit.null), root(|fit| &fit.observed));
        Pack {
            fits: members.to_vec(),
            equation: fits[0].equation,
            penalised: lanes(&|f| f64::from(fits[f].equation != Equation::Plain)),
            null_shares: shares(simd, cells, &null),
            rows,
            null,
            observed,
            information: OnceLock::new(),
        }
    }

    pub fn trial<'r>(&self, replicate: Replicate<'r>) -> Trial<'r, T> {
        let trial = Trial {
            left_out: replicate.without().map(|unit| self.layout.cells_of(unit)),
            arranged: OnceLock::new(),
            replicate,
        };
        if trial.left_out.is_none() {
            self.arranged(&trial);
        }
        trial
    }

    fn arranged<'t>(&self, trial: &'t Trial<T>) -> &'t (Arrangement, Option<Cells<T>>) {
        trial.arranged.get_or_init(|| {
            let arrangement = self.layout.arrange(trial.replicate);
            let cells = self.layout.cells(&arrangement, &self.cells);
            (arrangement, cells)
        })
    }

    fn cells_in<'t>(&'t self, trial: &'t Trial<T>) -> &'t Cells<T> {
        self.arranged(trial).1.as_ref().unwrap_or(&self.cells)
    }

    pub fn room(&self) -> Room<S, T> {
        Room {
            solver: Solver::new(self.simd, &self.cells),
            merged: Vec::new(),
            at_null: Vec::new(),
        }
    }

    /// Fits a pack on each trial in turn, so that its data stay in the cache. Writes the trait's
    /// coefficients by trial, column and lane.
    pub fn refit(
        &self,
        pack: &Pack<T::Lanes<S>>,
        trials: &[Trial<T>],
        Room {
            solver,
            merged,
            at_null,
        }: &mut Room<S, T>,
        monitor: &Monitor,
        out: &mut [f64],
    ) -> Result<(), Interrupted> {
        let simd = self.simd;
        let out = out.chunks_exact_mut(self.model.traits() * T::Lanes::<S>::LEN);
        let mut open = Vec::with_capacity(trials.len());
        for (trial, out) in trials.iter().zip(out) {
            match self.first_step(pack, trial) {
                Some(root) if root.settled.count_ones() as usize == T::Lanes::<S>::LEN => {
                    self.collect(pack, &root, &pack.observed, trial, out)
                }
                step => open.push(Open { trial, step, out }),
            }
        }
        monitor.check()?;
        let arrangements = open.iter().map(|open| &self.arranged(open.trial).0);
        merge_lanes::<S, T>(simd, &pack.rows, arrangements, merged);
        if self.closed_form(pack.equation).is_none() {
            self.null_moments(pack, &open, merged, at_null);
        }

        for (r, Open { trial, step, out }) in open.iter_mut().enumerate() {
            monitor.check()?;
            let problem = Problem {
                equation: pack.equation,
                penalised: pack.penalised,
                cells: self.cells_in(trial),
                sums: merged.get(r).unwrap_or(&pack.rows),
                at_null: at_null.get(r).filter(|_| step.is_none()),
            };
            let start = step.as_ref().map_or(&pack.null, |step| &step.coefficients);
            self.solve(problem, start, solver);
            if let Some(step) = step.as_ref() {
                // No lane may depend on whether its neighbours needed the solver.
                simd.vectorize(
                    #[inline(always)]
                    || solver.root.prefer(simd, step),
                );
            }
            self.collect(pack, &solver.root, start, trial, out);
        }
        Ok(())
    }

    /// The moments at the root without the trait, of each trial that starts there. A block of the
    /// data serves them all while it is in the cache.
    fn null_moments(
        &self,
        pack: &Pack<T::Lanes<S>>,
        trials: &[Open<T, T::Lanes<S>>],
        merged: &[Sums<T::Lanes<S>>],
        out: &mut Vec<Moments<T::Lanes<S>>>,
    ) {
        let zero = T::splat(self.simd, 0.0);
        out.resize_with(trials.len(), || Moments::new(pack.null.len(), zero));
        out.iter_mut().for_each(|moments| moments.clear(zero));
        for block in 0..self.cells.blocks.len() {
            for (r, (Open { trial, .. }, moments)) in trials.iter().zip(&mut *out).enumerate() {
                if trial.left_out.is_none() {
                    let (cells, sums) = (self.cells_in(trial), merged.get(r).unwrap_or(&pack.rows));
                    let (block, own) = (&cells.blocks[block], cells.blocks[block].cells.clone());
                    moments.add(
                        self.simd,
                        block,
                        &sums.linear[own.clone()],
                        &pack.null_shares[own],
                    );
                }
            }
        }
    }

    fn closed_form(&self, equation: Equation) -> Option<&Saturated<T>> {
        self.saturated
            .as_ref()
            .filter(|_| matches!(equation, Equation::Plain | Equation::Firth))
    }

    fn information(&self, pack: &Pack<T::Lanes<S>>) -> Vec<T::Lanes<S>> {
        let mut merged = Vec::new();
        merge_lanes::<S, T>(self.simd, &pack.rows, [&self.observed], &mut merged);
        let sums = merged.first().unwrap_or(&pack.rows);
        moments(self.simd, &self.cells, &sums.linear, &pack.observed).information
    }

    /// The jackknife's step from the observed root.
    fn first_step(&self, pack: &Pack<T::Lanes<S>>, trial: &Trial<T>) -> Option<Root<T::Lanes<S>>> {
        let cells = trial.left_out.as_ref()?;
        let rows = self.layout.rows_of(trial.replicate.without());
        let data: Vec<_> = rows.iter().map(|&row| pack.rows.linear[row]).collect();
        Some(downdate(
            self.simd,
            &pack.observed,
            pack.information.get_or_init(|| self.information(pack)),
            cells,
            &data,
            pack.equation,
            pack.penalised,
        ))
    }

    fn solve(&self, problem: Problem<S, T>, start: &[T::Lanes<S>], solver: &mut Solver<S, T>) {
        match self.closed_form(problem.equation) {
            Some(saturated) => self.simd.vectorize(
                #[inline(always)]
                || saturated.solve(self.simd, problem.penalised, problem.sums, &mut solver.root),
            ),
            None => {
                solver.root.coefficients.copy_from_slice(start);
                solver.solve(problem, ITERATIONS);
            }
        }
    }

    /// Writes the trait's coefficients to `out`. A lane that is not precise enough is fitted again,
    /// alone.
    fn collect(
        &self,
        pack: &Pack<T::Lanes<S>>,
        root: &Root<T::Lanes<S>>,
        start: &[T::Lanes<S>],
        trial: &Trial<T>,
        out: &mut [f64],
    ) {
        let (first, lanes) = (start.len() - self.model.traits(), T::Lanes::<S>::LEN);
        for (out, coefficient) in out.chunks_exact_mut(lanes).zip(&root.coefficients[first..]) {
            out.iter_mut()
                .zip(coefficient.as_slice())
                .for_each(|(out, x)| *out = x.get());
        }
        let within = |most| {
            root.settled
                & self.simd.vectorize(
                    #[inline(always)]
                    || root.error.simd_le(T::of(most)).to_bitmask(),
                )
        };
        let precise = within(tolerance::<T>());
        if precise.count_ones() as usize == lanes {
            return;
        }
        for (lane, &fit) in pack.fits.iter().enumerate() {
            if precise >> lane & 1 == 1 {
                continue;
            }
            let is_near = within(1e-3) >> lane & 1 == 1;
            let from = if is_near { &root.coefficients } else { start };
            let from: Vec<f64> = from.iter().map(|b| b[lane].get()).collect();
            let root = self.model.refit(
                &self.model.fits[fit],
                &self.arranged(trial).0,
                &from,
                self.simd.level(),
            );
            for (k, out) in out.chunks_exact_mut(lanes).enumerate() {
                out[lane] = root.as_ref().map_or(f64::NAN, |root| root[first + k]);
            }
        }
    }
}

/// Sums `rows` over the cells of each arrangement. Leaves `merged` empty if rows do not merge.
fn merge_lanes<'a, S: Simd, T: Real>(
    simd: S,
    rows: &Sums<T::Lanes<S>>,
    arrangements: impl IntoIterator<Item = &'a Arrangement>,
    merged: &mut Vec<Sums<T::Lanes<S>>>,
) {
    let mergings: Vec<_> = arrangements
        .into_iter()
        .flat_map(Arrangement::merging)
        .collect();
    let zero = T::splat(simd, 0.0);
    merged.resize(mergings.len(), Sums::empty(zero));
    simd.vectorize(
        #[inline(always)]
        || merge(rows, &mergings, zero, merged),
    );
}
