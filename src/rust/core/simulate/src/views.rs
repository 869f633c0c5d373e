//! The parametric generator of the COMBI paper: views of the same samples, in which some features
//! follow latent gradients.

use combiseq_compute::{Interrupted, Monitor};
use ndarray::{Array1, Array2, ArrayView2};
use rand::Rng;
use rand::seq::SliceRandom;
use rand_distr::{Gamma, Poisson, StandardNormal};
use rayon::prelude::*;

use crate::random::Seed;

pub enum Distribution {
    /// Negative binomial counts with these mean shares and dispersions, at these depths.
    Counts {
        depths: Vec<f64>,
        /// Some features rise and others fall, so that the rest keep their shares.
        compensation: bool,
    },
    /// Normal values with these means and standard deviations.
    Gaussian,
}

pub struct View {
    pub distribution: Distribution,
    pub means: Array1<f64>,
    pub spreads: Array1<f64>,
    /// How many features follow each gradient. No feature follows two.
    pub responders: usize,
    /// For each gradient, the change for each unit of it: a log fold change of counts, or standard
    /// deviations of normal values.
    pub effects: Vec<f64>,
}

pub struct Simulated {
    pub values: Array2<f64>,
    /// Gradients by features.
    pub loadings: Array2<f64>,
}

/// Features' means and spreads like those of real views, with no template to draw them from.
pub fn typical_features(counts: bool, features: usize, seed: Seed) -> (Array1<f64>, Array1<f64>) {
    let rng = &mut seed.stream();
    let mut normal = || Array1::from_shape_simple_fn(features, || rng.sample(StandardNormal));
    let (first, second): (Array1<f64>, Array1<f64>) = (normal(), normal());
    match counts {
        true => (
            (&first * 1.5).exp(),
            (second * 0.4 - first * 0.3 - 0.7).exp(),
        ),
        false => (first * 2.0 + 12.0, (second * 0.3 - 0.7).exp()),
    }
}

impl View {
    fn loadings(&self, seed: Seed) -> Array2<f64> {
        let mut features: Vec<_> = (0..self.means.len()).collect();
        features.shuffle(&mut seed.stream());
        let mut loadings = Array2::zeros((self.effects.len(), features.len()));
        for (m, &effect) in self.effects.iter().enumerate() {
            let group = &features[m * self.responders..][..self.responders];
            for (&j, change) in group.iter().zip(self.changes(group, effect)) {
                loadings[[m, j]] = change;
            }
        }
        loadings
    }

    fn changes(&self, group: &[usize], effect: f64) -> Vec<f64> {
        let Distribution::Counts { compensation, .. } = self.distribution else {
            let signed = group.iter().zip([effect, -effect].into_iter().cycle());
            return signed
                .map(|(&j, effect)| effect * self.spreads[j])
                .collect();
        };
        if !compensation {
            return vec![effect; group.len()];
        }
        // As many rise as the rest can make up for, with a fall by no larger a fold.
        let total: f64 = group.iter().map(|&j| self.means[j]).sum();
        let mut risen = 0.0;
        let rises = |&j: &usize| {
            let fits = risen + self.means[j] <= total / (1.0 + effect.exp());
            risen += if fits { self.means[j] } else { 0.0 };
            fits
        };
        let rises: Vec<_> = group.iter().map(rises).collect();
        let fall = (-risen * effect.exp_m1() / (total - risen)).ln_1p();
        rises
            .iter()
            .map(|&rises| if rises { effect } else { fall })
            .collect()
    }

    /// Draws the view for samples with these `scores`, which have a column for each gradient.
    pub fn simulate(
        &self,
        scores: ArrayView2<f64>,
        seed: Seed,
        monitor: &Monitor,
    ) -> Result<Simulated, Interrupted> {
        let loadings = self.loadings(seed.child(0));
        let sample = |i: usize| {
            monitor.check()?;
            let rng = &mut seed.child(1).child(i).stream();
            let shifts = scores.row(i).dot(&loadings);
            let Distribution::Counts { depths, .. } = &self.distribution else {
                let noise = self
                    .spreads
                    .mapv(|sd| sd * rng.sample::<f64, _>(StandardNormal));
                return Ok((noise + shifts + &self.means).to_vec());
            };
            let odds = shifts.exp() * &self.means;
            let means = &odds * (depths[i] / odds.sum());
            let cells = means.iter().zip(&self.spreads);
            Ok(cells
                .map(|(&mean, &dispersion)| negative_binomial(rng, mean, dispersion))
                .collect())
        };
        let rows: Result<Vec<Vec<f64>>, _> =
            (0..scores.nrows()).into_par_iter().map(sample).collect();
        let values = Array2::from_shape_vec((scores.nrows(), self.means.len()), rows?.concat());
        Ok(Simulated {
            values: values.expect("each sample has each feature"),
            loadings,
        })
    }
}

/// A count with the variance `mean + dispersion * mean^2`.
fn negative_binomial(rng: &mut impl Rng, mean: f64, dispersion: f64) -> f64 {
    let rate = match Gamma::new(dispersion.recip(), dispersion) {
        Ok(gamma) => mean * rng.sample(gamma),
        Err(_) => mean,
    };
    Poisson::new(rate).map_or(0.0, |poisson| rng.sample(poisson))
}

/// `count` draws, with replacement, from `0..size`.
pub fn resample(size: usize, count: usize, seed: Seed) -> Vec<usize> {
    let rng = &mut seed.stream();
    (0..count).map(|_| rng.random_range(0..size)).collect()
}

/// Depths whose logarithms are evenly spaced from `least` to `most`, in a random order.
pub fn depths(samples: usize, [least, most]: [f64; 2], seed: Seed) -> Vec<f64> {
    let mut depths = Array1::linspace(least.ln(), most.ln(), samples)
        .exp()
        .to_vec();
    depths.shuffle(&mut seed.stream());
    depths
}
