//! Refits every regression of a model on replicates, with the fits packed into SIMD lanes.

use combiseq_compute::{Interrupted, Monitor};
use combiseq_resampling::Replicate;
use fearless_simd::{Level, dispatch, prelude::*};
use rayon::prelude::*;

use crate::logistic::{Equation, Real};
use crate::model::Model;
use crate::pack::{Frame, Pack};

/// The bytes of design matrices that a task holds at once, unless one alone is larger.
const DESIGN_BYTES: usize = 1 << 22;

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

/// The fits on one layout.
struct Group<'a, 'data, S: Simd, T: Real> {
    frame: Frame<'a, 'data, S, T>,
    packs: Vec<Pack<T::Lanes<S>>>,
}

struct Batch<'a, 'data, S: Simd, T: Real> {
    traits: usize,
    monitor: &'a Monitor,
    groups: Vec<Group<'a, 'data, S, T>>,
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
            let frame = Frame::new(simd, model, &model.layouts[fits[members[0]].layout]);
            let pack = |members| monitor.check().map(|()| frame.pack(members));
            let packs = members.par_chunks(T::Lanes::<S>::LEN).map(pack);
            Ok(Group {
                packs: packs.collect::<Result<_, _>>()?,
                frame,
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
            traits: model.traits(),
            monitor,
            groups,
            places,
        })
    }
}

impl<S: Simd, T: Real> Refit for Batch<'_, '_, S, T> {
    fn refit(&self, replicates: &[Replicate]) -> Result<Coefficients<'_>, Interrupted> {
        let (each, packs) = (
            self.traits * T::Lanes::<S>::LEN,
            self.groups.iter().map(|g| g.packs.len()),
        );
        let per_pack = replicates.len() * each;
        let mut values = vec![0.0; packs.sum::<usize>() * per_pack];
        let mut rest = values.as_mut_slice();
        for Group { frame, packs } in &self.groups {
            let out = rest
                .split_off_mut(..packs.len() * per_pack)
                .expect("room for every pack");
            let at_once = (DESIGN_BYTES / frame.cells.bytes()).max(1);
            for (done, replicates) in (0..).step_by(at_once).zip(replicates.chunks(at_once)) {
                let trials: Vec<_> = replicates.par_iter().map(|&r| frame.trial(r)).collect();
                let packs = packs.par_iter().zip(out.par_chunks_mut(per_pack));
                packs.try_for_each_init(
                    || frame.room(),
                    |room, (pack, out)| {
                        frame.refit(pack, &trials, room, self.monitor, &mut out[done * each..])
                    },
                )?;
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
