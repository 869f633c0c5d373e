//! Makes sizes alike on the two sides of a trait.

use std::ops::Range;

/// How far to lower each of some `values` so that they are distributed alike on the two sides of
/// each of the trait's `residuals`, in each block.
///
/// Both sides are ranked, with the sizes of the residuals as weights. Where they meet, the larger
/// value comes down to the smaller.
pub fn balance(values: &[f32], residuals: &[Vec<f32>], blocks: &[Range<usize>]) -> Vec<f32> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    for block in blocks {
        order[block.clone()].sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    }
    let mut changes = vec![0.0f32; values.len()];
    for residuals in residuals {
        let mut own = vec![0.0; values.len()];
        for block in blocks {
            let side = |sign: f32| {
                let each = order[block.clone()]
                    .iter()
                    .map(move |&i| (i, f64::from(sign * residuals[i])));
                each.filter(|&(_, weight)| weight > 1e-7)
            };
            let (mut high, mut low) = (side(1.0), side(-1.0));
            let (mut first, mut second) = (high.next(), low.next());
            while let (Some((a, left_a)), Some((b, left_b))) = (first, second) {
                let (weight, larger) = (
                    left_a.min(left_b),
                    if values[a] > values[b] { a } else { b },
                );
                own[larger] -=
                    (values[a] - values[b]).abs() * weight as f32 / residuals[larger].abs();
                first = if left_a > weight {
                    Some((a, left_a - weight))
                } else {
                    high.next()
                };
                second = if left_b > weight {
                    Some((b, left_b - weight))
                } else {
                    low.next()
                };
            }
        }
        changes
            .iter_mut()
            .zip(own)
            .for_each(|(x, own)| *x = x.min(own));
    }
    changes
}
