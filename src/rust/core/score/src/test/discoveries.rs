//! From each score's p-value to each taxon's p- and q-value.
//!
//! A taxon's p-value rests on its own reads. Its q-value also draws on the *other* taxa, which show
//! where discoveries lie in this study: among common or rare taxa, up or down, in abundance or in
//! presence. Each taxon's share of the false discovery rate follows that (weighted Benjamini-Hochberg).

use combiseq_resampling::q_values;

use super::Evidence;
use crate::score::{ABUNDANCE, PREVALENCE, SCORES};

/// A taxon counts as a whole discovery at a q-value of zero, and as none from this one on.
const PROMISING: f64 = 0.3;
/// How many times the weights are learned from the last q-values.
const ROUNDS: usize = 2;
/// The made-up discoveries that are added to the real ones, so that a few decide little: spread
/// over the taxa by their reliability, in each direction, and for each score.
const PRIOR_TAXA: f64 = 3.0;
const PRIOR_DIRECTION: f64 = 1.5;
const PRIOR_SCORES: [f64; SCORES] = [1.2, 0.8];
/// The two scores agree so well that the better one gains more than its share of discoveries.
const SHARPNESS: f64 = 1.5;
/// Taxa are neighbours if the logarithms of their precision differ by about this.
const BANDWIDTH: f64 = 0.3;

/// Each taxon's p-value over its weight. Benjamini and Hochberg's adjustment of these is its q-value.
pub fn weighted_p(taxa: &[Evidence]) -> Vec<f64> {
    let count = taxa.len() as f64;
    let all: f64 = taxa.iter().map(|taxon| taxon.reliability).sum();
    let prior = |taxon: &Evidence| taxon.reliability / all;
    let first = |taxon: &Evidence| (taxon.p_value() / (prior(taxon) * count)).min(1.0);
    let mut weighted: Vec<f64> = taxa.iter().map(first).collect();

    let neighbours = Neighbours::new(taxa);
    let crowds = neighbours.sums(&vec![1.0; taxa.len()]);
    for _ in 0..ROUNDS {
        let promise = |q: f64| (1.0 - q / PROMISING).max(0.0);
        let found: Vec<f64> = q_values(&weighted).into_iter().map(promise).collect();
        // Each discovery spreads its weight over its neighbours, and keeps none.
        let spread = found
            .iter()
            .zip(&crowds)
            .map(|(x, crowd)| x / (crowd + 1.0));
        let near = neighbours.sums(&spread.collect::<Vec<_>>());
        let weight = |j: usize| PRIOR_TAXA * prior(&taxa[j]) + near[j];
        // Weight that goes to real discoveries can give no false ones.
        let at_risk: f64 = (0..taxa.len()).map(|j| weight(j) * (1.0 - found[j])).sum();

        let total = |of: &dyn Fn(&Evidence) -> f64| -> f64 {
            taxa.iter()
                .zip(&found)
                .map(|(taxon, x)| x * of(taxon))
                .sum()
        };
        let of_abundance = |taxon: &Evidence| taxon.scores[PREVALENCE].p / taxon.scores.iter().map(|x| x.p).sum::<f64>();
        let (all, balance, abundant) = (total(&|_| 1.0), total(&|t| t.sign()), total(&of_abundance));
        for (j, taxon) in taxa.iter().enumerate() {
            let others = all - found[j];
            let balance = taxon.sign() * (balance - found[j] * taxon.sign());
            let direction = 1.0 + balance / (others + 2.0 * PRIOR_DIRECTION);
            let abundant = abundant - found[j] * of_abundance(taxon);
            let odds = (PRIOR_SCORES[PREVALENCE] + others - abundant)
                / (PRIOR_SCORES[ABUNDANCE] + abundant);
            let p = taxon.p_with(1.0 / (1.0 + odds.powf(SHARPNESS)));
            weighted[j] = (p * at_risk.max(weight(j)) / (direction * weight(j) * count)).min(1.0);
        }
    }
    weighted
}

/// A Gaussian kernel on the taxa's log precision, as the product of their nearness to a grid.
struct Neighbours {
    /// For each taxon, the first node near it, and its nearness to that and the next ones.
    nodes: Vec<(usize, [f64; Self::NEAR])>,
}

impl Neighbours {
    const NEAR: usize = 7;
    /// The grid's step, in bandwidths.
    const STEP: f64 = 0.7;

    fn new(taxa: &[Evidence]) -> Self {
        let most = taxa.iter().map(|taxon| taxon.precision).fold(1e-300, f64::max);
        let nodes = |taxon: &Evidence| {
            let place = (most / taxon.precision.max(most / 1e3)).ln() / (BANDWIDTH * Self::STEP);
            let distance = |k: usize| {
                (k as f64 - (Self::NEAR / 2) as f64 + place.round() - place) * Self::STEP
            };
            let near: [f64; Self::NEAR] = std::array::from_fn(|k| (-distance(k).powi(2)).exp());
            let length = near.iter().map(|x| x * x).sum::<f64>().sqrt();
            (place.round() as usize, near.map(|x| x / length))
        };
        Self {
            nodes: taxa.iter().map(nodes).collect(),
        }
    }

    /// For each taxon, the kernel's sum of the other taxa's `values`.
    fn sums(&self, values: &[f64]) -> Vec<f64> {
        let last = self.nodes.iter().map(|node| node.0).max().unwrap_or(0);
        let mut grid = vec![0.0; last + Self::NEAR];
        for ((first, near), value) in self.nodes.iter().zip(values) {
            for (sum, near) in grid[*first..].iter_mut().zip(near) {
                *sum += near * value;
            }
        }
        let sum = |((first, near), own): (&(usize, [f64; Self::NEAR]), &f64)| {
            let all: f64 = near.iter().zip(&grid[*first..]).map(|(a, b)| a * b).sum();
            (all - own).max(0.0)
        };
        self.nodes.iter().zip(values).map(sum).collect()
    }
}
