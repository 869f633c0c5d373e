//! How to mix several scores of one taxon.

/// Added to the diagonal of correlations, since two scores can be the same.
pub const RIDGE: f64 = 0.05;
const SWEEPS: usize = 30;

/// The weights `a >= 0` that maximise `(a' signal)^2 / a' S a`, where `S` has the standard
/// `deviations` and the `correlation`.
pub fn best_weights(
    signal: &[f64],
    deviations: &[f64],
    correlation: impl Fn(usize, usize) -> f64,
) -> Vec<f64> {
    let mut weights = vec![0.0; signal.len()];
    for _ in 0..SWEEPS {
        let (mut change, mut size) = (0.0, 0.0);
        for a in 0..weights.len() {
            let others = (0..weights.len()).filter(|&b| b != a);
            let explained: f64 = others.map(|b| correlation(a, b) * weights[b]).sum();
            let weight = (signal[a] / deviations[a] - explained).max(0.0) / (1.0 + RIDGE);
            change += (weight - weights[a]).abs();
            size += weight;
            weights[a] = weight;
        }
        if change <= 1e-3 * size {
            break;
        }
    }
    for (weight, deviation) in weights.iter_mut().zip(deviations) {
        *weight /= deviation;
    }
    weights
}
