//! Quantiles and ranks.

/// Of pairs of a value and its weight, the value that has this `share` of the weights at or below
/// it. Zero if there are none.
pub fn weighted_quantile(values: impl Iterator<Item = (f64, f64)>, share: f64) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = values.iter().map(|value| value.1).sum::<f64>() * share;
    let found = values.iter().find(|value| {
        left -= value.1;
        left <= 0.0
    });
    found.map_or(0.0, |value| value.0)
}

/// Each value's rank over one more than their number. Ties share the mean of their ranks.
pub fn scaled_ranks(values: &[f64]) -> Vec<f64> {
    let mut order: Vec<(f64, usize)> = values.iter().copied().zip(0..).collect();
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut ranks, mut below) = (vec![0.0; values.len()], 0);
    for tied in order.chunk_by(|a, b| a.0 == b.0) {
        let rank = below as f64 + (tied.len() + 1) as f64 / 2.0;
        for &(_, i) in tied {
            ranks[i] = rank / (values.len() + 1) as f64;
        }
        below += tied.len();
    }
    ranks
}
