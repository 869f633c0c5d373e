//! The levels at which each taxon is scored, and their weights in its two scores. They know no trait.

use combiseq_compute::Interrupted;
use combiseq_compute::lanes::{load_at, splat, steps, totals};
use combiseq_compute::math::ln_single;
use combiseq_compute::quantiles::weighted_quantile;
use combiseq_compute::vectors::to_single;
use fearless_simd::{dispatch, prelude::*};
use rayon::prelude::*;

use super::psi::{Counts, LEVELS, Weights};
use super::thinning::{GRID, Thinning};
use super::weights::best_weights;
use crate::prepare::{Frame, Layout, Reads};
use crate::{Constants, Context};

/// A taxon's scores, in this order.
pub const ABUNDANCE: usize = 0;
pub const PREVALENCE: usize = 1;
pub const SCORES: usize = 2;

/// One taxon in one table.
#[derive(Debug, Clone, Default)]
pub struct Mixture {
    /// The units that have it.
    pub carriers: f64,
    /// The mean of its positive log shares.
    pub centre: f64,
    /// Log shares: from one that scores presence to one at which the score is nearly linear.
    pub levels: [i32; LEVELS],
    pub recipes: [Recipe; SCORES],
}

/// One score.
#[derive(Debug, Clone, Copy, Default)]
pub struct Recipe {
    pub weights: [f32; LEVELS],
    /// By what share of its slope it falls faster than thinning would have it, if the taxon is
    /// crowded out.
    pub steepness: f64,
}

impl Mixture {
    /// The same taxon with this score first.
    pub fn starting_with(&self, score: usize) -> Self {
        let mut swapped = self.clone();
        swapped.recipes.swap(0, score);
        swapped
    }

    /// The same taxon with a score of its presence first.
    pub fn of_presence(&self) -> Self {
        let mut presence = self.clone();
        presence.recipes[ABUNDANCE] = Recipe {
            weights: [1.0, 0.0, 0.0, 0.0, 0.0],
            steepness: 0.0,
        };
        presence
    }
}

/// From 0 to 1, by how many of so many units carry a taxon: a few say little.
pub fn reliability(carriers: f64, units: f64, constants: &Constants) -> f64 {
    (carriers / (units / 2.0).min(constants.enough_carriers).max(1.0))
        .min(1.0)
        .powi(2)
}

/// The same from each table's `carriers`. A unit in several tables counts once.
pub fn joint_reliability(
    carriers: impl Iterator<Item = f64>,
    layout: &Layout,
    constants: &Constants,
) -> f64 {
    let (mut sum, mut rows, mut most) = (0.0, 0.0, 0.0f64);
    for (own, frame) in carriers.zip(&layout.frames).filter(|(own, _)| *own > 0.0) {
        (sum, rows, most) = (sum + own, rows + frame.units.len() as f64, most.max(own));
    }
    let units = layout.units.len() as f64;
    reliability(most.max(sum * (units / rows).min(1.0)), units, constants)
}

/// What a first scoring shows of a taxon.
#[derive(Default)]
struct Survey {
    mixture: Mixture,
    /// The variance of its shares, beyond that of counting, over their mean.
    clump: f64,
    means: [f64; LEVELS],
    slopes: [f64; LEVELS],
}

pub fn mixtures(
    reads: &Reads,
    frame: &Frame,
    context: Context,
) -> Result<Vec<Mixture>, Interrupted> {
    let log_sizes = frame.log_sums(&reads.sizes);
    let per_read: Vec<f32> = log_sizes.iter().map(|x| (-x).exp()).collect();
    let unthinned = Thinning::new(vec![0.0; log_sizes.len()], log_sizes, context.vectors);
    let (constants, units) = (context.constants, frame.units.len() as f64);
    let even = to_single(&vec![units.recip(); frame.units.len()]);
    let weights = Weights {
        variances: &even,
        squares: &even,
        total: 1.0,
    };
    let survey = |taxon: usize| {
        context.monitor.check()?;
        let counts = Counts::new(reads, taxon, frame);
        Ok(survey(
            &counts,
            frame,
            (&unthinned, &per_read),
            weights,
            context,
        ))
    };
    let surveys = (0..reads.cells.len())
        .into_par_iter()
        .with_min_len(8)
        .map(survey);
    let surveys: Vec<Survey> = surveys.collect::<Result<_, _>>()?;

    let clump = |x: &Survey| (x.clump, reliability(x.mixture.carriers, units, constants));
    let molecule = weighted_quantile(surveys.iter().map(clump), constants.smoothest);
    let size = context.vectors.sum([&even, &unthinned.log_sizes]).exp();
    Ok(surveys
        .into_iter()
        .map(|x| x.with_steepness(molecule, size))
        .collect())
}

fn survey(
    counts: &Counts,
    frame: &Frame,
    (unthinned, per_read): (&Thinning, &[f32]),
    even: Weights,
    Context {
        vectors, constants, ..
    }: Context,
) -> Survey {
    let sizes = [&unthinned.log_sizes[..], per_read];
    let [carriers, centre, spread, shares, pairs] =
        dispatch!(vectors.0, simd => describe(simd, &counts.totals, sizes));
    if carriers == 0.0 {
        return Survey::default();
    }
    let (low, high) = (centre - spread, centre + spread);
    let on_grid = |x: f64| (x.round() as i32).clamp(GRID.start, GRID.end - 1);
    let levels = [f64::MIN, low, centre, high, high + 1.0].map(on_grid);

    let (mut means, mut slopes) = ([0.0; LEVELS], [0.0; LEVELS]);
    let scores: [Vec<f32>; LEVELS] = std::array::from_fn(|l| {
        let [mut cells] = counts.score([(levels[l], [1.0])].into_iter(), unthinned, even, vectors);
        (means[l], slopes[l]) = (vectors.sum([&cells.values, even.variances]), cells.slope);
        vectors.add(&mut cells.values, -cells.by_depth, &unthinned.log_sizes);
        frame.projection.apply(vectors, &mut cells.values);
        cells.values
    });
    let mut products = [[0.0; LEVELS]; LEVELS];
    for (a, b) in (0..LEVELS).flat_map(|a| (0..=a).map(move |b| (a, b))) {
        products[a][b] =
            vectors.sum([&scores[a], &scores[b]]) + f64::from(a == b) * constants.unseen;
        products[b][a] = products[a][b];
    }
    let lengths: [f64; LEVELS] = std::array::from_fn(|l| products[l][l].sqrt().max(1e-9));
    let correlation = |a: usize, b: usize| products[a][b] / (lengths[a] * lengths[b]);
    let abundance = best_weights(&slopes, &lengths, correlation);
    let zeros = 1.0 - carriers / frame.units.len() as f64;
    let prevalence = [zeros, 1.0, 1.0, 1.0, 0.0];
    let recipe = |weights: &[f64]| {
        let total = weights.iter().sum::<f64>().max(1e-300);
        Recipe {
            weights: std::array::from_fn(|l| (weights[l] / total) as f32),
            steepness: 0.0,
        }
    };
    Survey {
        mixture: Mixture {
            carriers,
            recipes: [recipe(&abundance), recipe(&prevalence)],
            centre,
            levels,
        },
        clump: (pairs / shares - shares / frame.units.len() as f64).max(0.0),
        means,
        slopes,
    }
}

impl Survey {
    /// If reads are copies of few molecules, a taxon that is crowded out loses whole molecules. With
    /// `u` of a molecule's reads counting at a level, the slope is then `(1 + u) ln(1 + u) / u` times
    /// that of thinning, and at most `-m ln m`, where `m` is the mean of `1 - psi`.
    fn with_steepness(mut self, molecule: f64, size: f64) -> Mixture {
        let steeper: [f64; LEVELS] = std::array::from_fn(|l| {
            let hit = -(-(-f64::from(self.mixture.levels[l])).exp() / size).exp_m1();
            let (copies, missed) = (
                molecule * size * hit + 1e-9,
                (1.0 - self.means[l]).clamp(1e-9, 1.0),
            );
            let steep = self.slopes[l] * (1.0 + copies) * copies.ln_1p() / copies;
            (steep.min(-missed * missed.ln()) - self.slopes[l]).max(0.0)
        });
        for recipe in &mut self.mixture.recipes {
            let mixed = |values: [f64; LEVELS]| -> f64 {
                values
                    .iter()
                    .zip(recipe.weights)
                    .map(|(x, w)| x * f64::from(w))
                    .sum()
            };
            recipe.steepness = mixed(steeper) / mixed(self.slopes).max(1e-30);
        }
        self.mixture
    }
}

/// The number of positive shares, and the mean and standard deviation of their logarithms. Then the
/// sum of the shares, and that of their squares beyond what counting adds.
#[inline(always)]
fn describe<S: Simd>(simd: S, counts: &[f32], [log_sizes, per_read]: [&[f32]; 2]) -> [f64; 5] {
    /// Shares are about this small. Sums around it lose fewer digits.
    const ORIGIN: f32 = -7.0;
    let zero = splat(simd, 0.0);
    let [mut carriers, mut sum, mut squares, mut shares, mut pairs] = [zero; 5];
    for at in steps(simd, counts.len()) {
        let (count, one_read) = (load_at(simd, counts, at), load_at(simd, per_read, at));
        let share = ln_single(simd, count.max(1e-6)) - load_at(simd, log_sizes, at) - ORIGIN;
        let share = count.simd_gt(0.0).select(share, zero);
        carriers += count.simd_gt(0.0).select(splat(simd, 1.0), zero);
        sum += share;
        squares = share.mul_add(share, squares);
        shares = count.mul_add(one_read, shares);
        pairs = (count * one_read).mul_add((count - 1.0) * one_read, pairs);
    }
    let [carriers, sum, squares, shares, pairs] =
        totals::<S, f32, 5>([carriers, sum, squares, shares, pairs]);
    let mean = sum / carriers.max(1.0);
    let spread = (squares / carriers.max(1.0) - mean * mean).max(0.0).sqrt();
    [
        carriers,
        mean + f64::from(ORIGIN),
        spread,
        shares.max(1e-30),
        pairs,
    ]
}
