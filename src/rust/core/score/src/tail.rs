//! P-values beyond the replicates' reach.

use std::f64::consts::{PI, SQRT_2};

use combiseq_resampling::Count;
use nalgebra::DVector;
use statrs::function::erf::{erfc, erfc_inv};
use statrs::function::gamma::gamma_ur;

use crate::design::Design;
use crate::space::Space;

/// With this many replicates as extreme as the observed value, their count is the p-value.
const ENOUGH_HITS: usize = 20;
/// The least p-value that is given.
pub const TINY: f64 = 1e-300;

pub fn normal_tail(z: f64) -> f64 {
    erfc(z / SQRT_2) / 2.0
}

/// The size of a normal value with this two-sided p-value.
pub fn normal_size(p: f64) -> f64 {
    SQRT_2 * erfc_inv(p.clamp(TINY, 1.0))
}

/// The count's p-value if that is precise. Else `approximation`, as far as the count allows it.
pub fn checked(count: Count, approximation: Option<f64>) -> f64 {
    let (hits, replicates) = (count.hits as f64, count.replicates as f64 + 1.0);
    match approximation {
        Some(p) if count.replicates == 0 => p,
        Some(p) if count.hits < ENOUGH_HITS => {
            let (least, most) = (hits - hits.sqrt() / 2.0, hits + 1.0 + (hits + 1.0).sqrt());
            p.clamp(least / replicates, (most / replicates).min(1.0))
        }
        _ => count.p(),
    }
}

/// A few values, with how often each occurs, that stand for many.
#[derive(Debug, Clone)]
pub struct Atoms(Vec<(f64, f64)>);

impl Atoms {
    /// The means of `bins` equal ranges, stretched to keep the sum of squares.
    pub fn new(values: impl Iterator<Item = f32> + Clone, bins: usize) -> Self {
        let range = |(low, high): (f32, f32), x: f32| (low.min(x), high.max(x));
        let (low, high) = values.clone().fold((0.0, 0.0), range);
        let per_bin = (bins as f32 - 0.01) / (high - low).max(1e-30);
        let (mut atoms, mut squares) = (vec![(0.0, 0.0); bins], 0.0);
        for x in values {
            let (sum, count) = &mut atoms[((x - low) * per_bin) as usize];
            *sum += f64::from(x);
            *count += 1.0;
            squares += f64::from(x * x);
        }
        atoms.retain(|atom| atom.1 > 0.0);
        let kept: f64 = atoms.iter().map(|(sum, count)| sum * sum / count).sum();
        let stretch = (squares / kept.max(TINY)).sqrt();
        Self(
            atoms
                .iter()
                .map(|&(sum, count)| (stretch * sum / count, count))
                .collect(),
        )
    }

    /// The cumulant generating function of one draw at `t`, and its first two derivatives.
    pub fn cumulants(&self, t: f64) -> [f64; 3] {
        let ends = [self.0[0].0, self.0[self.0.len() - 1].0];
        let largest = (t * ends[0]).max(t * ends[1]);
        let [mut all, mut sum, mut first, mut second] = [0.0; 4];
        for &(x, count) in &self.0 {
            let weight = count * (t * x - largest).exp();
            all += count;
            sum += weight;
            first += weight * x;
            second += weight * x * x;
        }
        let mean = first / sum;
        [largest + (sum / all).ln(), mean, second / sum - mean * mean]
    }
}

/// The saddlepoint approximation, as if each unit drew its trait from all units' independently.
pub struct Saddlepoint<'a> {
    design: &'a Design,
    space: &'a Space,
    /// The scale of the trait that each unit is dealt.
    scales: Vec<f32>,
    /// What a trait of one column draws from, which is the same for every score.
    draws: Option<Atoms>,
}

impl<'a> Saddlepoint<'a> {
    pub fn new(design: &'a Design) -> Self {
        Self::in_space(design, &design.space)
    }

    /// For scores in the design's own space, or in that of one of its frames.
    pub fn in_space(design: &'a Design, space: &'a Space) -> Self {
        let mut new = Self {
            space,
            scales: space.spread.iter().map(|x| x.sqrt()).collect(),
            draws: None,
            design,
        };
        new.draws = (design.columns() == 1).then(|| new.draws_along(&DVector::repeat(1, 1.0)));
        new
    }

    /// The trait's values in one direction, with a variance of one.
    fn draws_along(&self, direction: &DVector<f64>) -> Atoms {
        if self.design.scheme.flips() {
            return Atoms(vec![(-1.0, 1.0), (1.0, 1.0)]);
        }
        let along = self.along(direction, |k| &self.space.contrasts[k]);
        let dealt = along
            .iter()
            .zip(&self.scales)
            .filter(|(_, scale)| **scale > 1e-6);
        let mut atoms = Atoms::new(dealt.map(|(x, scale)| x / scale), 8);
        if atoms.0.len() < 2 {
            return Atoms(vec![(0.0, 1.0)]);
        }
        let deviation = atoms.cumulants(0.0)[2].sqrt();
        atoms.0.iter_mut().for_each(|atom| atom.0 /= deviation);
        atoms
    }

    fn along<'b>(&self, direction: &DVector<f64>, column: impl Fn(usize) -> &'b [f32]) -> Vec<f32> {
        let mut sum = vec![0.0; self.design.scheme.places()];
        for (k, &weight) in direction.iter().enumerate() {
            sum.iter_mut()
                .zip(column(k))
                .for_each(|(sum, x)| *sum += weight as f32 * x);
        }
        sum
    }

    /// The chance of a replicate as extreme as `observed`: on its side, if that has one column.
    /// Several columns are judged along the observed direction, and then as a chi-square.
    pub fn tail(&self, score: &[f32], observed: &DVector<f64>) -> f64 {
        let (size, columns) = (observed.norm(), observed.len());
        let direction = observed / size.max(TINY);
        let terms = match self.design.scheme.flips() {
            true => {
                let units = self.design.scheme.places();
                Atoms::new(
                    self.along(&direction, |k| &score[k * units..]).into_iter(),
                    32,
                )
            }
            false => {
                let side = if columns == 1 {
                    direction[0] as f32
                } else {
                    1.0
                };
                let terms = score
                    .iter()
                    .zip(&self.scales)
                    .map(|(x, scale)| side * x * scale);
                Atoms::new(terms, 32)
            }
        };
        let z = match &self.draws {
            Some(draws) => saddlepoint(&terms, draws, size),
            None => saddlepoint(&terms, &self.draws_along(&direction), size),
        };
        let p = match columns {
            1 => normal_tail(z),
            _ => gamma_ur(columns as f64 / 2.0, z.max(1e-6).powi(2) / 2.0),
        };
        p.max(self.design.least_p())
    }
}

/// The normal value with the same upper tail as `size` has in a sum of `terms` times `draws`
/// (Barndorff-Nielsen's `r*`).
pub fn saddlepoint(terms: &Atoms, draws: &Atoms, size: f64) -> f64 {
    saddlepoint_of(terms, |t| draws.cumulants(t), size)
}

/// The same, for draws with these [`Atoms::cumulants`].
pub fn saddlepoint_of(terms: &Atoms, cumulants: impl Fn(f64) -> [f64; 3], size: f64) -> f64 {
    let at = |t: f64| {
        let mut sums = [0.0; 3];
        for &(x, count) in &terms.0 {
            let [k, first, second] = cumulants(t * x);
            sums[0] += count * k;
            sums[1] += count * first * x;
            sums[2] += count * second * x * x;
        }
        sums
    };
    if size < 0.5 {
        return size;
    }
    // Newton's steps, within a bracket. At the edge of the support there is no root.
    let (mut t, mut low, mut high) = (size, 0.0, 64.0 * size);
    let mut sums = at(t);
    for _ in 0..30 {
        if (sums[1] - size).abs() < 1e-3 * sums[2].sqrt() {
            break;
        }
        *(if sums[1] < size { &mut low } else { &mut high }) = t;
        t += (size - sums[1]) / sums[2].max(TINY);
        if !(t > low && t < high) {
            t = (low + high) / 2.0;
        }
        sums = at(t);
    }
    let w = (2.0 * (t * size.min(sums[1]) - sums[0])).max(1e-6).sqrt();
    // Where few arrangements are left, the formula would make the tail larger than Chernoff's bound.
    w + ((t * sums[2].sqrt()).max(1.0_f64.min(w)) / w).ln() / w
}

/// The chance that one or both of two normal tests with this `correlation` reject, at these
/// two-sided levels.
pub fn either(levels: [f64; 2], correlation: f64) -> f64 {
    const NODES: usize = 12;
    let [a, b] = levels.map(|level| level.min(1.0));
    let [h, k] = [a, b].map(normal_size);
    // Plackett's integral over the angle of the correlation.
    let step = correlation.abs().min(1.0).asin() / NODES as f64;
    let mut both = a * b;
    for node in 0..NODES {
        let (sine, cosine) = ((node as f64 + 0.5) * step).sin_cos();
        let density = |cross: f64| (-(h * h + k * k + cross) / (2.0 * cosine * cosine)).exp();
        both += (density(-2.0 * h * k * sine) - density(2.0 * h * k * sine)) * step / PI;
    }
    (a + b - both).clamp(a.max(b), 1.0)
}
