//! The shift that most taxa share. An unchanged taxon's statistic is
//!
//! ```text
//! slope (shift + of_molecules steepness crowding)
//! ```
//!
//! The second part is there since a taxon that is crowded out may lose whole molecules, and not only
//! reads. Its rare neighbours then vanish faster than thinning would have it.

use combiseq_compute::quantiles::weighted_quantile;
use nalgebra::DVector;

use crate::Constants;

/// Steps towards a median, and then with Welsch's weights.
const STEPS: [usize; 2] = [6, 10];
/// A shift that moves the typical z-value by less than this needs no further round.
const NEGLIGIBLE: f64 = 0.5;

#[derive(Debug, Clone)]
pub struct TaxonStatistic {
    pub statistic: DVector<f64>,
    pub variance: f64,
    /// The sum of the score's cubes.
    pub cubes: f64,
    pub slope: f64,
    pub steepness: f64,
    pub reliability: f64,
}

#[derive(Debug)]
pub struct Shift {
    pub statistic: DVector<f64>,
    /// Its estimate, and the variance of that.
    pub of_molecules: [f64; 2],
    pub usual_steepness: f64,
    /// Each taxon's score times this adds up to their weighted mean, for a slope of one.
    pub weights: Vec<f64>,
    /// How much more the shift varies than that mean does.
    pub variance: f64,
    /// Whether it moves the typical taxon's z-value only a little.
    pub is_negligible: bool,
}

impl Shift {
    /// A redescending M-estimate, which starts from a median. `skew` is the trait's.
    pub fn new(
        taxa: &[TaxonStatistic],
        skew: &DVector<f64>,
        crowding: &DVector<f64>,
        constants: &Constants,
    ) -> Self {
        let precision = |taxon: &TaxonStatistic| taxon.slope.powi(2) / taxon.variance;
        let typical = weighted_quantile(taxa.iter().map(|x| (precision(x), x.reliability)), 0.5);
        let weight = |x: &TaxonStatistic| {
            x.reliability * precision(x).min(typical * constants.precision_cap)
        };
        let weights: Vec<f64> = taxa.iter().map(weight).collect();

        let (columns, prior) = (skew.len(), constants.of_molecules);
        let mut width = constants.width.powi(2) * columns as f64;
        // The estimate seeks the mode, which in a skewed statistic is not the mean.
        let off_mean = |x: &TaxonStatistic| {
            let most = x.variance.sqrt() / skew.norm().max(1e-30);
            -0.5 / (1.0 + width) * (x.cubes / x.variance).clamp(-most, most)
        };
        let own = |x: &TaxonStatistic| (&x.statistic - skew * off_mean(x)) / x.slope;
        let own: Vec<DVector<f64>> = taxa.iter().map(own).collect();

        let (mut shift, mut share) = (DVector::zeros(columns), [prior, 0.0]);
        let mut usual_steepness = 0.0;
        for step in 0..STEPS[0] + STEPS[1] {
            let crowding = crowding + &shift;
            let square = |(own, taxon): (&DVector<f64>, &TaxonStatistic)| {
                let left = |k: usize| own[k] - shift[k] - share[0] * taxon.steepness * crowding[k];
                (0..columns).map(|k| left(k).powi(2)).sum::<f64>() * precision(taxon)
            };
            let squares = || {
                own.iter()
                    .zip(taxa)
                    .map(square)
                    .zip(weights.iter().copied())
            };
            if step == STEPS[0] {
                // Where most taxa differ, the kernel widens with them.
                width *= (weighted_quantile(squares(), 0.5) / columns as f64).max(1.0);
            }
            let robust = |(square, weight): (f64, f64)| match step < STEPS[0] {
                true => weight / (0.25 * columns as f64 + square).sqrt(),
                false => weight * ((-square / (2.0 * width)).exp() + 1e-30),
            };
            // Weighted least squares on the steepness, with a prior for its coefficient.
            let (mut mean, mut sums) = (DVector::zeros(columns), [1e-300, 0.0, 0.0, 0.0]);
            for ((own, taxon), weight) in own.iter().zip(taxa).zip(squares().map(robust)) {
                let x = taxon.steepness;
                mean.axpy(weight, own, 1.0);
                sums.iter_mut()
                    .zip([1.0, x, x * x, x * own.dot(&crowding)])
                    .for_each(|(sum, x)| *sum += weight * x);
            }
            (mean, usual_steepness) = (mean / sums[0], sums[1] / sums[0]);
            let information = (sums[2] - sums[1] * usual_steepness) * crowding.norm_squared();
            let variance = prior * prior / (1.0 + prior * prior * information);
            let pull = sums[3] - sums[1] * mean.dot(&crowding) - prior * information;
            share = [(prior + variance * pull).max(0.0), variance];
            // The shift is part of the crowding.
            let steeper = share[0] * usual_steepness;
            shift = (mean - (crowding - shift) * steeper) / (1.0 + steeper);
        }

        let total = weights.iter().sum::<f64>().max(1e-300);
        let weights: Vec<f64> = weights
            .iter()
            .zip(taxa)
            .map(|(w, x)| w / total / x.slope)
            .collect();
        let of_mean: f64 = weights
            .iter()
            .zip(taxa)
            .map(|(w, x)| w * w * x.variance)
            .sum();
        // Welsch's estimate is less efficient than the mean. And a taxon far enough out to be detected
        // has no weight in it, so twice its covariance with the mean is given back to its variance.
        let narrow = constants.width.powi(-2);
        let inefficiency = (1.0 + narrow).powi(3) / (1.0 + 2.0 * narrow).powf(1.5) - 1.0;
        Self {
            is_negligible: shift.norm() * typical.sqrt() * (1.0 + share[0] * usual_steepness)
                < NEGLIGIBLE,
            statistic: shift,
            of_molecules: share,
            variance: (inefficiency + 2.0) * of_mean,
            usual_steepness,
            weights,
        }
    }
}
