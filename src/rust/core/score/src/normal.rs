//! The normal distribution.

use std::f64::consts::{PI, SQRT_2};

use combiseq_compute::quantiles::scaled_ranks;
use statrs::function::erf::{erfc, erfc_inv};
use statrs::function::gamma::gamma_ur;

/// The least p-value that is given.
pub const TINY: f64 = 1e-300;

/// The chance that so many independent normal values are together longer than `length`.
pub fn p_value(length: f64, columns: usize) -> f64 {
    let p = match columns {
        1 => erfc(length / SQRT_2),
        _ => gamma_ur(columns as f64 / 2.0, length.max(1e-6).powi(2) / 2.0),
    };
    p.clamp(TINY, 1.0)
}

/// The size of a normal value with this two-sided p-value.
pub fn size(p: f64) -> f64 {
    SQRT_2 * erfc_inv(p.clamp(TINY, 1.0))
}

/// The normal values with the same ranks (van der Waerden's scores).
pub fn scores(values: &[f64]) -> Vec<f64> {
    let score = |rank: f64| size(2.0 * rank.min(1.0 - rank)).copysign(rank - 0.5);
    scaled_ranks(values).into_iter().map(score).collect()
}

/// The chance that one or both of two normal tests with this `correlation` reject, at these
/// two-sided levels.
pub fn either(levels: [f64; 2], correlation: f64) -> f64 {
    const NODES: usize = 8;
    let [a, b] = levels.map(|level| level.min(1.0));
    let h = size(a);
    let k = if a == b { h } else { size(b) };
    // Plackett's integral over the angle of the correlation.
    let step = correlation.abs().min(1.0).asin() / NODES as f64;
    let ((mut sine, mut cosine), mut both) = ((step / 2.0).sin_cos(), a * b);
    let turn = (2.0 * sine * cosine, cosine * cosine - sine * sine);
    for _ in 0..NODES {
        let density = |cross: f64| (-(h * h + k * k + cross) / (2.0 * cosine * cosine)).exp();
        both += (density(-2.0 * h * k * sine) - density(2.0 * h * k * sine)) * step / PI;
        (sine, cosine) = (
            sine * turn.1 + cosine * turn.0,
            cosine * turn.1 - sine * turn.0,
        );
    }
    (a + b - both).clamp(a.max(b), 1.0)
}
