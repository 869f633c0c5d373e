//! Seeded streams, and the draws that the generators share.

use rand::{Rng, RngCore, SeedableRng};
use rand_distr::{Binomial, Exp1, Gamma};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

/// A share under `exp(-36)` of the largest is lost in the rounding of their sum.
const LOG_NEGLIGIBLE: f64 = -36.0;

/// A node in a tree of seeds. Each task takes its own, so no result depends on who runs it.
#[derive(Debug, Clone, Copy)]
pub struct Seed(pub u64);

impl Seed {
    pub fn child(self, index: usize) -> Self {
        let mixed = SplitMix64::seed_from_u64(self.0).next_u64();
        Self(mixed.wrapping_add(index as u64))
    }

    pub fn stream(self) -> Xoshiro256PlusPlus {
        Xoshiro256PlusPlus::seed_from_u64(self.0)
    }
}

/// Replaces `weights`, of which one at least is positive, by a Dirichlet draw around their shares.
///
/// A share p has variance `overdispersion p (1 - p)`, for an overdispersion in [0, 1).
pub fn dirichlet(rng: &mut impl Rng, weights: &mut [f64], overdispersion: f64) {
    let concentration = (1.0 - overdispersion) / overdispersion;
    normalise(weights);
    if !concentration.is_finite() {
        return;
    }
    // Below a shape of 1, Gamma(a) = Gamma(a + 1) exp(-E / a) with E exponential. Most shapes are
    // tiny, and there the second factor shows that the first is not worth drawing.
    let log_factor = |share: &f64| match share * concentration {
        0.0 => f64::NEG_INFINITY,
        shape if shape < 1.0 => -rng.sample::<f64, _>(Exp1) / shape,
        _ => 0.0,
    };
    let log_factors: Vec<f64> = weights.iter().map(log_factor).collect();
    let largest = log_factors.iter().copied().fold(f64::MIN, f64::max);
    for (weight, log_factor) in weights.iter_mut().zip(log_factors) {
        *weight = if log_factor - largest < LOG_NEGLIGIBLE {
            0.0
        } else {
            let shape = *weight * concentration;
            let raised = if shape < 1.0 { shape + 1.0 } else { shape };
            let gamma = Gamma::new(raised, 1.0).expect("the shape is positive");
            rng.sample(gamma) * (log_factor - largest).exp()
        };
    }
    normalise(weights);
}

/// Replaces `weights` by the counts of `reads` reads that fall in proportion to them.
pub fn multinomial(rng: &mut impl Rng, weights: &mut [f64], mut reads: u64) {
    // A cell's share of itself and all before it is its chance of a read that later cells left.
    let mut total = 0.0;
    for weight in weights.iter_mut().filter(|weight| **weight > 0.0) {
        total += *weight;
        *weight /= total;
    }
    for cell in weights.iter_mut().rev().filter(|chance| **chance > 0.0) {
        let count = rng.sample(Binomial::new(reads, *cell).expect("a share is at most 1"));
        reads -= count;
        *cell = count as f64;
    }
}

/// Replaces `weights` by Dirichlet-multinomial counts that sum to `reads`.
pub fn dirichlet_multinomial(
    rng: &mut impl Rng,
    weights: &mut [f64],
    overdispersion: f64,
    reads: u64,
) {
    dirichlet(rng, weights, overdispersion);
    multinomial(rng, weights, reads);
}

fn normalise(weights: &mut [f64]) {
    let scale = weights.iter().sum::<f64>().recip();
    weights.iter_mut().for_each(|weight| *weight *= scale);
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHARES: [f64; 6] = [0.02, 0.6, 0.0, 0.3, 0.075, 0.005];

    fn draws(overdispersion: f64, reads: u64) -> ndarray::Array2<f64> {
        let mut rng = Seed(1).stream();
        let draw = |_| {
            let mut cells = SHARES.map(|share| 7.0 * share);
            dirichlet_multinomial(&mut rng, &mut cells, overdispersion, reads);
            cells
        };
        (0..100_000).map(draw).collect::<Vec<_>>().into()
    }

    #[test]
    fn counts_have_the_dirichlet_multinomial_mean_and_variance() {
        for overdispersion in [0.0, 0.01, 0.3, 0.999] {
            let counts = draws(overdispersion, 500);
            assert!(counts.rows().into_iter().all(|row| row.sum() == 500.0));
            for (column, p) in counts.columns().into_iter().zip(SHARES) {
                let variance = 500.0 * p * (1.0 - p) * (1.0 + 499.0 * overdispersion);
                let standard_error = (variance / column.len() as f64).sqrt();
                assert!((column.mean().unwrap() - 500.0 * p).abs() <= 4.0 * standard_error);
                assert!((column.var(1.0) - variance).abs() <= 0.15 * variance);
            }
        }
    }

    #[test]
    fn a_rare_taxon_is_absent_as_often_as_the_beta_binomial_says() {
        let (reads, concentration) = (1000, 9.0);
        let counts = draws(1.0 / (1.0 + concentration), reads);
        let others = concentration * (1.0 - SHARES[5]);
        let missed = |read| (others + read as f64) / (concentration + read as f64);
        let expected: f64 = (0..reads).map(missed).product();
        let zeros = counts.column(5).mapv(|count| f64::from(count == 0.0));
        assert!((zeros.mean().unwrap() - expected).abs() < 0.005);
    }

    #[test]
    fn nearby_nodes_of_the_tree_have_different_streams() {
        let nodes = (0..20).flat_map(|seed| (0..400).map(move |i| (seed, i / 20, i % 20)));
        let first = |(seed, a, b)| Seed(seed).child(a).child(b).stream().next_u64();
        let firsts: std::collections::HashSet<u64> = nodes.map(first).collect();
        assert_eq!(firsts.len(), 8000);
    }
}
