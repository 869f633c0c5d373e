//! Refits every regression of a model on replicates, with the fits packed into SIMD lanes.

use combiseq_compute::{Interrupted, Monitor};
use fearless_simd::{Level, dispatch, prelude::*};
use rayon::prelude::*;

use crate::layout::{Arrangement, Layout};
use crate::logistic::{BLOCK, Cells, Equation, Problem, Real, Saturated, Solver, Sums, shares};
use crate::model::{Fit, Model};
use crate::scheme::Replicate;

/// A lane that needs more than this is better served alone.
const ITERATIONS: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    Single,
    Double,
}

pub trait Refit: Sync {
    /// The trait's coefficients by replicate, fit and column. NaN where there are none.
    fn refit(&self, replicates: &[Replicate], monitor: &Monitor) -> Result<Vec<f64>, Interrupted>;
}

pub fn batch<'a>(
    model: &'a Model<'a, '_>,
    level: Level,
    precision: Precision,
) -> Box<dyn Refit + 'a> {
    dispatch!(level, simd => match precision {
        Precision::Single => Box::new(Batch::<_, f32>::new(simd, model)) as Box<dyn Refit>,
        Precision::Double => Box::new(Batch::<_, f64>::new(simd, model)),
    })
}

/// Fits with one layout and one equation, a lane each. Spare lanes repeat the last fit.
struct Pack<V> {
    fits: Vec<usize>,
    layout: usize,
    equation: Equation,
    rows: Sums<V>,
    null: Vec<V>,
    null_shares: Vec<[V; BLOCK]>,
    observed: Vec<V>,
}

struct Batch<'a, 'data, S: Simd, T: Real> {
    simd: S,
    model: &'a Model<'a, 'data>,
    /// In order of layout.
    packs: Vec<Pack<T::Lanes<S>>>,
    /// Each layout's cells for the observed data. Where rows merge, they serve every replicate.
    cells: Vec<Cells<T>>,
    saturated: Vec<Option<Saturated<T>>>,
}

impl<'a, 'data, S: Simd, T: Real> Batch<'a, 'data, S, T> {
    fn new(simd: S, model: &'a Model<'a, 'data>) -> Self {
        let fits = &model.fits;
        let kind = |&f: &usize| (fits[f].layout, fits[f].equation == Equation::Plain);
        let mut order: Vec<usize> = (0..fits.len()).collect();
        order.sort_by_key(|f| (kind(f), fits[*f].concentration.to_bits()));
        let kinds = order.chunk_by(|a, b| kind(a) == kind(b));
        let packs: Vec<_> = kinds
            .flat_map(|kind| kind.chunks(T::Lanes::<S>::LEN))
            .collect();
        let observed = |layout: &Layout| {
            Cells::new(
                layout.covariates(&layout.arrange(Replicate::Observed)),
                layout.design.columns(),
            )
        };
        let cells: Vec<_> = model.layouts.iter().map(observed).collect();
        Self {
            simd,
            model,
            packs: packs
                .into_par_iter()
                .map(|fits| Self::pack(simd, model, &cells, fits))
                .collect(),
            saturated: model
                .layouts
                .iter()
                .map(|l| Saturated::new(l.grid()?, l.design.columns().all))
                .collect(),
            cells,
        }
    }

    fn pack(simd: S, model: &Model, cells: &[Cells<T>], members: &[usize]) -> Pack<T::Lanes<S>> {
        let fits: Vec<&Fit> = members.iter().map(|&f| &model.fits[f]).collect();
        let data: Vec<_> = fits
            .iter()
            .map(|f| model.rows(f.taxon, f.weighting, f.layout))
            .collect();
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
        let columns = 0..fits[0].null.len();
        let null: Vec<_> = columns
            .clone()
            .map(|k| lanes(&|f| fits[f].null[k]))
            .collect();
        Pack {
            fits: members.to_vec(),
            layout: fits[0].layout,
            equation: fits[0].equation,
            rows,
            null_shares: shares(simd, &cells[fits[0].layout], &null),
            null,
            observed: columns.map(|k| lanes(&|f| fits[f].observed[k])).collect(),
        }
    }

    /// Writes the trait's coefficients of each lane to its fit's place in `out`.
    fn collect(
        &self,
        pack: &Pack<T::Lanes<S>>,
        solver: &Solver<S, T>,
        start: &[T::Lanes<S>],
        arrangement: &Arrangement,
        out: &mut [f64],
    ) {
        let traits = self.model.traits();
        let first = start.len() - traits;
        for (lane, &fit) in pack.fits.iter().enumerate() {
            let out = &mut out[fit * traits..][..traits];
            let error = if solver.root.settled >> lane & 1 == 1 {
                solver.root.error[lane].get()
            } else {
                f64::INFINITY
            };
            if error <= T::TOLERANCE {
                for (out, coefficient) in out.iter_mut().zip(&solver.root.coefficients[first..]) {
                    *out = coefficient[lane].get();
                }
                continue;
            }
            let is_near = error <= 1e-3;
            let from = if is_near {
                &solver.root.coefficients
            } else {
                start
            };
            let from: Vec<f64> = from.iter().map(|b| b[lane].get()).collect();
            let root =
                self.model
                    .refit(&self.model.fits[fit], arrangement, &from, self.simd.level());
            if let Some(root) = root {
                out.copy_from_slice(&root[first..]);
            }
        }
    }
}

impl<S: Simd, T: Real> Refit for Batch<'_, '_, S, T> {
    fn refit(&self, replicates: &[Replicate], monitor: &Monitor) -> Result<Vec<f64>, Interrupted> {
        let (simd, traits) = (self.simd, self.model.traits());
        let each = self.model.fits.len() * traits;
        let mut out = vec![f64::NAN; replicates.len() * each];
        let mut merged = Sums::empty(T::splat(simd, 0.0));
        for packs in self.packs.chunk_by(|a, b| a.layout == b.layout) {
            let layout = &self.model.layouts[packs[0].layout];
            let arrangements: Vec<_> = replicates.iter().map(|&r| layout.arrange(r)).collect();
            let own_cells = |arrangement: &Arrangement| match arrangement {
                Arrangement::Rows(x) => Some(Cells::new(x, layout.design.columns())),
                Arrangement::Merged { .. } => None,
            };
            let own: Vec<_> = arrangements.iter().map(own_cells).collect();
            let shared = &self.cells[packs[0].layout];
            let mut solver = Solver::<S, T>::new(simd, shared);
            // A pack's data stay in the cache while it meets each replicate.
            for pack in packs {
                for (r, out) in out.chunks_exact_mut(each).enumerate() {
                    monitor.check()?;
                    let sums = match &arrangements[r] {
                        Arrangement::Rows(_) => &pack.rows,
                        Arrangement::Merged { members, ends } => {
                            simd.vectorize(
                                #[inline(always)]
                                || merged.merge(&pack.rows, members, ends, T::splat(simd, 0.0)),
                            );
                            &merged
                        }
                    };
                    let (start, null_shares) = match replicates[r] {
                        Replicate::Without(_) => (&pack.observed, None),
                        _ => (&pack.null, Some(pack.null_shares.as_slice())),
                    };
                    let (equation, cells) = (pack.equation, own[r].as_ref().unwrap_or(shared));
                    if let Some(saturated) = &self.saturated[pack.layout]
                        && !matches!(equation, Equation::Sandwich { .. })
                    {
                        simd.vectorize(
                            #[inline(always)]
                            || saturated.solve(simd, equation, sums, &mut solver.root),
                        );
                    } else {
                        solver.root.coefficients.copy_from_slice(start);
                        solver.solve(
                            Problem {
                                equation,
                                cells,
                                sums,
                                null_shares,
                            },
                            ITERATIONS,
                        );
                    }
                    self.collect(pack, &solver, start, &arrangements[r], out);
                }
            }
        }
        Ok(out)
    }
}
