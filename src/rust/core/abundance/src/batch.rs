//! Refits every regression of a model on replicates, with the fits packed into SIMD lanes.

use combiseq_compute::{Interrupted, Monitor};
use fearless_simd::{Level, dispatch, prelude::*};
use rayon::prelude::*;

use crate::layout::{Arrangement, Layout};
use crate::logistic::{
    Cells, Equation, Problem, Real, Root, Saturated, Solver, Sums, merge, shares,
};
use crate::model::{Fit, Model};
use crate::scheme::Replicate;

/// A lane that needs more than this is better served alone.
const ITERATIONS: usize = 40;
/// The bytes of design matrices that a task holds at once, unless one alone is larger.
const DESIGN_BYTES: usize = 1 << 19;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    Single,
    Double,
}

pub trait Refit: Sync {
    fn refit(&self, replicates: &[Replicate]) -> Result<Coefficients<'_>, Interrupted>;
}

/// The trait's coefficients in some replicates.
pub struct Coefficients<'a> {
    /// By pack, replicate, trait column and lane.
    values: Vec<f64>,
    replicates: usize,
    /// How many values a pack has in one replicate.
    each: usize,
    places: &'a [Place],
}

/// A coefficient's pack, and its place among that pack's values in one replicate.
type Place = [u32; 2];

impl Coefficients<'_> {
    /// `index` counts by fit and then trait column. NaN if the fit has no root.
    #[inline]
    pub fn get(&self, replicate: usize, index: usize) -> f64 {
        let [pack, place] = self.places[index].map(|i| i as usize);
        self.values[(pack * self.replicates + replicate) * self.each + place]
    }
}

pub fn batch<'a>(
    model: &'a Model<'a, '_>,
    level: Level,
    precision: Precision,
    monitor: &'a Monitor,
) -> Result<Box<dyn Refit + 'a>, Interrupted> {
    dispatch!(level, simd => match precision {
        Precision::Single => Ok(Box::new(Batch::<_, f32>::new(simd, model, monitor)?) as _),
        Precision::Double => Ok(Box::new(Batch::<_, f64>::new(simd, model, monitor)?) as _),
    })
}

/// Fits with one layout, a lane each. Spare lanes repeat the last fit.
struct Pack<V> {
    fits: Vec<usize>,
    /// That of the first fit. Any other has the same one, or the plain one.
    equation: Equation,
    penalised: V,
    rows: Sums<V>,
    null: Vec<V>,
    null_shares: Vec<V>,
    observed: Vec<V>,
}

/// The fits on one layout.
struct Group<'a, S: Simd, T: Real> {
    layout: &'a Layout,
    /// The cells of the observed data. Where rows merge, they serve every replicate.
    cells: Cells<T>,
    saturated: Option<Saturated<T>>,
    packs: Vec<Pack<T::Lanes<S>>>,
}

/// One replicate, ready for a group's fits.
struct Trial<T> {
    is_jackknife: bool,
    arrangement: Arrangement,
    /// `None` if they are the group's.
    cells: Option<Cells<T>>,
}

impl<S: Simd, T: Real> Group<'_, S, T> {
    fn trial(&self, replicate: Replicate) -> Trial<T> {
        let arrangement = self.layout.arrange(replicate);
        Trial {
            is_jackknife: matches!(replicate, Replicate::Without(_)),
            cells: self.layout.cells(&arrangement, &self.cells),
            arrangement,
        }
    }
}

struct Batch<'a, 'data, S: Simd, T: Real> {
    simd: S,
    model: &'a Model<'a, 'data>,
    monitor: &'a Monitor,
    groups: Vec<Group<'a, S, T>>,
    places: Vec<Place>,
}

impl<'a, 'data, S: Simd, T: Real> Batch<'a, 'data, S, T> {
    fn new(
        simd: S,
        model: &'a Model<'a, 'data>,
        monitor: &'a Monitor,
    ) -> Result<Self, Interrupted> {
        let fits = &model.fits;
        let is_plain = |f: usize| fits[f].equation == Equation::Plain;
        let mut order: Vec<usize> = (0..fits.len()).collect();
        // Fits that take the most iterations come first, and share their packs.
        order.sort_by_key(|&f| {
            (
                fits[f].layout,
                is_plain(f),
                !fits[f].concentration.to_bits(),
            )
        });
        let group = |members: &[usize]| {
            let layout = &model.layouts[fits[members[0]].layout];
            let (observed, columns) =
                (layout.arrange(Replicate::Observed), layout.design.columns());
            let cells = Cells::new(&layout.covariates(&observed), columns);
            let pack = |members| {
                monitor
                    .check()
                    .map(|()| Self::pack(simd, model, &cells, members))
            };
            Ok(Group {
                packs: members
                    .par_chunks(T::Lanes::<S>::LEN)
                    .map(pack)
                    .collect::<Result<_, _>>()?,
                saturated: layout.grid().and_then(|x| Saturated::new(x, columns.all)),
                layout,
                cells,
            })
        };
        let by_layout = order.chunk_by(|&a, &b| fits[a].layout == fits[b].layout);
        let groups: Vec<Group<S, T>> = by_layout.map(group).collect::<Result<_, _>>()?;
        let mut places = vec![[0; 2]; fits.len() * model.traits()];
        for (pack, members) in groups.iter().flat_map(|group| &group.packs).enumerate() {
            for (lane, &fit) in members.fits.iter().enumerate() {
                for k in 0..model.traits() {
                    places[fit * model.traits() + k] =
                        [pack, k * T::Lanes::<S>::LEN + lane].map(|i| i as u32);
                }
            }
        }
        Ok(Self {
            simd,
            model,
            monitor,
            groups,
            places,
        })
    }

    fn pack(simd: S, model: &Model, cells: &Cells<T>, members: &[usize]) -> Pack<T::Lanes<S>> {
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
        let null = root(|fit| &fit.null);
        Pack {
            fits: members.to_vec(),
            equation: fits[0].equation,
            penalised: lanes(&|f| f64::from(fits[f].equation != Equation::Plain)),
            rows,
            null_shares: shares(simd, cells, &null),
            null,
            observed: root(|fit| &fit.observed),
        }
    }

    /// Fits a pack on each replicate in turn, so that its data stay in the cache.
    fn refit_pack(
        &self,
        group: &Group<S, T>,
        pack: &Pack<T::Lanes<S>>,
        trials: &[Trial<T>],
        (solver, merged): &mut (Solver<S, T>, Vec<Sums<T::Lanes<S>>>),
        out: &mut [f64],
    ) -> Result<(), Interrupted> {
        let (simd, zero) = (self.simd, T::splat(self.simd, 0.0));
        let mergings: Vec<_> = trials
            .iter()
            .flat_map(|t| t.arrangement.merging())
            .collect();
        merged.resize(mergings.len(), Sums::empty(zero));
        simd.vectorize(
            #[inline(always)]
            || merge(&pack.rows, &mergings, zero, merged),
        );
        for (r, (trial, out)) in trials
            .iter()
            .zip(out.chunks_exact_mut(self.each()))
            .enumerate()
        {
            self.monitor.check()?;
            let sums = merged.get(r).unwrap_or(&pack.rows);
            let (start, null_shares) = match trial.is_jackknife {
                true => (&pack.observed, None),
                false => (&pack.null, Some(pack.null_shares.as_slice())),
            };
            match (&group.saturated, pack.equation) {
                (Some(saturated), Equation::Plain | Equation::Firth) => simd.vectorize(
                    #[inline(always)]
                    || saturated.solve(simd, pack.penalised, sums, &mut solver.root),
                ),
                (_, equation) => {
                    let cells = trial.cells.as_ref().unwrap_or(&group.cells);
                    solver.root.coefficients.copy_from_slice(start);
                    let problem = Problem {
                        equation,
                        penalised: pack.penalised,
                        cells,
                        sums,
                        null_shares,
                    };
                    solver.solve(problem, ITERATIONS);
                }
            }
            self.collect(pack, &solver.root, start, &trial.arrangement, out);
        }
        Ok(())
    }

    /// How many values a pack has in one replicate.
    fn each(&self) -> usize {
        self.model.traits() * T::Lanes::<S>::LEN
    }

    /// Writes the trait's coefficients to `out`. A lane that is not precise enough is fitted again,
    /// alone.
    fn collect(
        &self,
        pack: &Pack<T::Lanes<S>>,
        root: &Root<T::Lanes<S>>,
        start: &[T::Lanes<S>],
        arrangement: &Arrangement,
        out: &mut [f64],
    ) {
        let (first, lanes) = (start.len() - self.model.traits(), T::Lanes::<S>::LEN);
        for (out, coefficient) in out.chunks_exact_mut(lanes).zip(&root.coefficients[first..]) {
            out.iter_mut()
                .zip(coefficient.as_slice())
                .for_each(|(out, x)| *out = x.get());
        }
        let within = |tolerance| {
            root.settled
                & self.simd.vectorize(
                    #[inline(always)]
                    || root.error.simd_le(T::of(tolerance)).to_bitmask(),
                )
        };
        let precise = within(T::TOLERANCE);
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
            let root =
                self.model
                    .refit(&self.model.fits[fit], arrangement, &from, self.simd.level());
            for (k, out) in out.chunks_exact_mut(lanes).enumerate() {
                out[lane] = root.as_ref().map_or(f64::NAN, |root| root[first + k]);
            }
        }
    }
}

impl<S: Simd, T: Real> Refit for Batch<'_, '_, S, T> {
    fn refit(&self, replicates: &[Replicate]) -> Result<Coefficients<'_>, Interrupted> {
        let (each, packs) = (self.each(), self.groups.iter().map(|g| g.packs.len()));
        let per_pack = replicates.len() * each;
        let mut values = vec![0.0; packs.sum::<usize>() * per_pack];
        let mut rest = values.as_mut_slice();
        for group in &self.groups {
            let out = rest
                .split_off_mut(..group.packs.len() * per_pack)
                .expect("room for every pack");
            let at_once = (DESIGN_BYTES / group.cells.bytes()).max(1);
            for (done, replicates) in (0..).step_by(at_once).zip(replicates.chunks(at_once)) {
                let trials: Vec<_> = replicates.par_iter().map(|&r| group.trial(r)).collect();
                let room = || (Solver::new(self.simd, &group.cells), Vec::new());
                let packs = group.packs.par_iter().zip(out.par_chunks_mut(per_pack));
                packs.try_for_each_init(room, |room, (pack, out)| {
                    self.refit_pack(group, pack, &trials, room, &mut out[done * each..])
                })?;
            }
        }
        Ok(Coefficients {
            values,
            replicates: replicates.len(),
            each,
            places: &self.places,
        })
    }
}
