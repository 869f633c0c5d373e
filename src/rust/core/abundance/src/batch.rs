//! Refits every regression of a model on replicates, with the fits packed into SIMD lanes.

use combiseq_compute::{Interrupted, Monitor};
use fearless_simd::{Level, dispatch, prelude::*};
use rayon::prelude::*;

use crate::layout::{Arrangement, Layout};
use crate::logistic::{Cells, Equation, Problem, Real, Root, Saturated, Solver, Sums, shares};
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
    /// The trait's coefficients by replicate, fit and column. NaN where there are none.
    fn refit(&self, replicates: &[Replicate]) -> Result<Vec<f64>, Interrupted>;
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

struct Batch<'a, 'data, S: Simd, T: Real> {
    simd: S,
    model: &'a Model<'a, 'data>,
    monitor: &'a Monitor,
    groups: Vec<Group<'a, S, T>>,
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
        Ok(Self {
            groups: by_layout.map(group).collect::<Result<_, _>>()?,
            simd,
            model,
            monitor,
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

    /// Fits a group on each replicate. A pack's data stay in the cache while it meets them all.
    fn refit_group(
        &self,
        group: &Group<S, T>,
        replicates: &[Replicate],
        out: &mut [f64],
    ) -> Result<(), Interrupted> {
        let (simd, each) = (self.simd, out.len() / replicates.len());
        let arrangements: Vec<_> = replicates
            .iter()
            .map(|&r| group.layout.arrange(r))
            .collect();
        let own_cells = |arrangement| group.layout.cells(arrangement, &group.cells);
        let own_cells: Vec<_> = arrangements.iter().map(own_cells).collect();
        let mut solver = Solver::<S, T>::new(simd, &group.cells);
        let mut merged = Sums::empty(T::splat(simd, 0.0));
        for pack in &group.packs {
            for (r, out) in out.chunks_exact_mut(each).enumerate() {
                self.monitor.check()?;
                let mut sums = &pack.rows;
                if let Arrangement::Merged { members, ends } = &arrangements[r] {
                    simd.vectorize(
                        #[inline(always)]
                        || merged.merge(sums, members, ends, T::splat(simd, 0.0)),
                    );
                    sums = &merged;
                }
                let (start, null_shares) = match replicates[r] {
                    Replicate::Without(_) => (&pack.observed, None),
                    _ => (&pack.null, Some(pack.null_shares.as_slice())),
                };
                match (&group.saturated, pack.equation) {
                    (Some(saturated), Equation::Plain | Equation::Firth) => simd.vectorize(
                        #[inline(always)]
                        || saturated.solve(simd, pack.penalised, sums, &mut solver.root),
                    ),
                    (_, equation) => {
                        let cells = own_cells[r].as_ref().unwrap_or(&group.cells);
                        solver.root.coefficients.copy_from_slice(start);
                        solver.solve(
                            Problem {
                                equation,
                                penalised: pack.penalised,
                                cells,
                                sums,
                                null_shares,
                            },
                            ITERATIONS,
                        );
                    }
                }
                self.collect(pack, &solver.root, start, &arrangements[r], out);
            }
        }
        Ok(())
    }

    /// Writes the trait's coefficients of each lane to its fit's place in `out`. A lane that is
    /// not precise enough is fitted again, alone.
    fn collect(
        &self,
        pack: &Pack<T::Lanes<S>>,
        root: &Root<T::Lanes<S>>,
        start: &[T::Lanes<S>],
        arrangement: &Arrangement,
        out: &mut [f64],
    ) {
        let traits = self.model.traits();
        let first = start.len() - traits;
        for (k, coefficient) in root.coefficients[first..].iter().enumerate() {
            for (&fit, value) in pack.fits.iter().zip(coefficient.as_slice()) {
                out[fit * traits + k] = value.get();
            }
        }
        for (lane, (&fit, error)) in pack.fits.iter().zip(root.error.as_slice()).enumerate() {
            let is_within = |tolerance| root.settled >> lane & 1 == 1 && error.get() <= tolerance;
            if is_within(T::TOLERANCE) {
                continue;
            }
            let from = if is_within(1e-3) {
                &root.coefficients
            } else {
                start
            };
            let from: Vec<f64> = from.iter().map(|b| b[lane].get()).collect();
            let out = &mut out[fit * traits..][..traits];
            match self
                .model
                .refit(&self.model.fits[fit], arrangement, &from, self.simd.level())
            {
                Some(root) => out.copy_from_slice(&root[first..]),
                None => out.fill(f64::NAN),
            }
        }
    }
}

impl<S: Simd, T: Real> Refit for Batch<'_, '_, S, T> {
    fn refit(&self, replicates: &[Replicate]) -> Result<Vec<f64>, Interrupted> {
        let each = self.model.fits.len() * self.model.traits();
        let mut out = vec![0.0; replicates.len() * each];
        for group in &self.groups {
            let at_once = (DESIGN_BYTES / group.cells.bytes()).clamp(1, replicates.len());
            for (replicates, out) in replicates
                .chunks(at_once)
                .zip(out.chunks_mut(at_once * each))
            {
                self.refit_group(group, replicates, out)?;
            }
        }
        Ok(out)
    }
}
