//! The shift that most taxa share: an unchanged taxon's statistic is the shift times its slope.

use combiseq_compute::quantiles::weighted_quantile;
use nalgebra::DVector;

use crate::Constants;

/// Steps towards a median, and then with Welsch's weights.
const STEPS: [usize; 2] = [8, 12];

#[derive(Debug, Clone)]
pub struct TaxonStatistic {
    pub statistic: DVector<f64>,
    pub variance: f64,
    pub slope: f64,
    pub reliability: f64,
}

#[derive(Debug)]
pub struct Shift {
    /// The statistic of an unchanged taxon with a slope of one.
    pub statistic: DVector<f64>,
    /// Each taxon's score times this adds up to their weighted mean, for a slope of one.
    pub weights: Vec<f64>,
    /// How much more the shift varies than that mean does.
    pub variance: f64,
    /// Whether it moves the typical taxon's z-value only a little.
    pub is_negligible: bool,
}

impl Shift {
    /// A redescending M-estimate, which starts from a median.
    pub fn new(taxa: &[TaxonStatistic], columns: usize, constants: &Constants) -> Self {
        let precision = |taxon: &TaxonStatistic| taxon.slope.powi(2) / taxon.variance;
        let typical = weighted_quantile(taxa.iter().map(|x| (precision(x), x.reliability)), 0.5);
        let weight = |x: &TaxonStatistic| x.reliability * precision(x).min(typical * constants.precision_cap);
        let weights: Vec<f64> = taxa.iter().map(weight).collect();

        let (mut shift, mut width) = (DVector::zeros(columns), constants.width.powi(2) * columns as f64);
        for step in 0..STEPS[0] + STEPS[1] {
            let square = |taxon: &TaxonStatistic| {
                let each = taxon.statistic.iter().zip(&shift);
                each.map(|(x, shift): (_, &f64)| (x - taxon.slope * shift).powi(2)).sum::<f64>() / taxon.variance
            };
            if step == STEPS[0] {
                // Where most taxa differ, the kernel widens with them.
                let squares = taxa.iter().map(square).zip(weights.iter().copied());
                width *= (weighted_quantile(squares, 0.5) / columns as f64).max(1.0);
            }
            let (mut sum, mut total) = (DVector::zeros(columns), 1e-300);
            for (taxon, weight) in taxa.iter().zip(&weights) {
                let weight = weight * match step < STEPS[0] {
                    true => (0.25 * columns as f64 + square(taxon)).sqrt().recip(),
                    false => (-square(taxon) / (2.0 * width)).exp() + 1e-30,
                };
                sum.axpy(weight / taxon.slope, &taxon.statistic, 1.0);
                total += weight;
            }
            shift = sum / total;
        }

        let total = weights.iter().sum::<f64>().max(1e-300);
        let weights: Vec<f64> = weights.iter().zip(taxa).map(|(w, x)| w / total / x.slope).collect();
        let of_mean: f64 = weights.iter().zip(taxa).map(|(w, x)| w * w * x.variance).sum();
        // The efficiency of Welsch's estimate for normal values.
        let narrow = constants.width.powi(-2);
        let excess = (1.0 + narrow).powi(3) / (1.0 + 2.0 * narrow).powf(1.5) - 1.0;
        Self {
            is_negligible: shift.norm() * typical.sqrt() < constants.negligible,
            statistic: shift,
            variance: excess * of_mean,
            weights,
        }
    }
}
