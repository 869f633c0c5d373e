//! Counts to p- and q-values, and when there are enough permutations.

/// One test of every item.
#[derive(Debug, Clone, PartialEq)]
pub struct Test {
    pub name: &'static str,
    pub p: Vec<f64>,
    pub q: Vec<f64>,
    pub global: f64,
}

impl Test {
    pub fn new(name: &'static str, p: Vec<f64>, global: f64) -> Self {
        Self {
            name,
            q: q_values(&p),
            p,
            global,
        }
    }
}

/// The sequential stopping rule of Sandve and others (2011).
#[derive(Debug, Clone, Copy)]
pub struct Stopping {
    /// The nominal false discovery rate.
    pub fdr: f64,
    /// An item with a count this large has a precise enough p-value.
    pub rejections: f64,
    /// The rule is not applied before this many permutations.
    pub at_least: usize,
    pub at_most: usize,
}

impl Stopping {
    /// Whether every item has either a precise p-value or a small q-value.
    pub(crate) fn is_met(&self, counts: &[f64], replicates: usize) -> bool {
        let p = p_values(counts, replicates);
        let null_share = (2.0 * p.iter().sum::<f64>() / p.len() as f64).min(1.0);
        let mut items = counts.iter().zip(q_values(&p));
        items.all(|(&count, q)| count >= self.rejections || null_share * q <= self.fdr)
    }
}

pub fn p_values(counts: &[f64], replicates: usize) -> Vec<f64> {
    let all = replicates as f64 + 1.0;
    counts
        .iter()
        .map(|count| count.clamp(1.0, all) / all)
        .collect()
}

/// Benjamini and Hochberg's adjustment.
pub fn q_values(p: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p.len()).collect();
    order.sort_unstable_by(|&a, &b| p[a].total_cmp(&p[b]));
    let mut q = vec![0.0; p.len()];
    let mut least: f64 = 1.0;
    for (rank, &i) in order.iter().enumerate().rev() {
        least = least.min(p.len() as f64 / (rank + 1) as f64 * p[i]);
        q[i] = least;
    }
    q
}
