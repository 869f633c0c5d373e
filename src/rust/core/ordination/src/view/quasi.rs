//! The quasi-likelihood of a count, which has no closed form, as a table of cubic pieces.
//!
//! With `t = log pi` and `k = pi / v(pi)`, a count `x` at depth `s` has the quasi-likelihood
//! `q(t) = x A(t) - s B(t)`, where `A' = k` and `B' = pi k`. One look-up gives `q` and both of its
//! derivatives, for less than the trend itself would cost.

use crate::baseline::Trend;

/// Pieces for each unit of `t`. Where the trend is smooth, `q'` is then right to about 1e-6.
pub const PIECES_PER_UNIT: f64 = 16.0;
/// How far the table goes below the rarest feature. Beyond that, `q` is straight.
const TAIL: f64 = 20.0;

/// The coefficients of `A` and of `B`, in the distance from the piece's centre in pieces.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Piece {
    pub a: [f64; 4],
    pub b: [f64; 4],
}

#[derive(Clone)]
pub struct QuasiLikelihood {
    /// The centre of the first piece.
    pub origin: f64,
    pub pieces: Vec<Piece>,
}

impl QuasiLikelihood {
    /// Tabulates up to `t = top`.
    pub fn new(trend: &Trend, top: f64) -> Self {
        let origin = (trend.lower - TAIL).floor();
        let count = ((top - origin) * PIECES_PER_UNIT) as usize + 2;
        let slopes = |position: f64| {
            let t = origin + position / PIECES_PER_UNIT;
            let k = trend.efficiency(t) / PIECES_PER_UNIT;
            [k, k * t.exp()]
        };
        let mut pieces = vec![Piece::default(); count];
        let mut left = slopes(0.5);
        pieces[0].a[1] = left[0];
        for (index, piece) in pieces.iter_mut().enumerate().skip(1) {
            let (centre, right) = (slopes(index as f64), slopes(index as f64 + 0.5));
            // The integral of the parabola through the three slopes.
            [piece.a, piece.b] = [0, 1].map(|f| {
                let bend = (left[f] + right[f] - 2.0 * centre[f]) * 2.0 / 3.0;
                [0.0, centre[f], (right[f] - left[f]) / 2.0, bend]
            });
            left = right;
        }
        // Each integral starts at the end where its slope is least, which keeps its digits.
        for k in 1..count {
            pieces[k].b[0] = cubic(pieces[k - 1].b, 0.5) - cubic(pieces[k].b, -0.5);
        }
        for k in (0..count - 1).rev() {
            pieces[k].a[0] = cubic(pieces[k + 1].a, -0.5) - cubic(pieces[k].a, 0.5);
        }
        Self { origin, pieces }
    }

    /// `q`, `q'` and `q''` at `t`.
    pub fn at(&self, count: f64, depth: f64, t: f64) -> [f64; 3] {
        let position = (t - self.origin) * PIECES_PER_UNIT;
        let index = ((position + 0.5) as usize).min(self.pieces.len() - 1);
        let (Piece { a, b }, u) = (&self.pieces[index], position - index as f64);
        let c: [f64; 4] = std::array::from_fn(|k| count * a[k] - depth * b[k]);
        [
            cubic(c, u),
            (c[1] + u * (2.0 * c[2] + 3.0 * u * c[3])) * PIECES_PER_UNIT,
            (2.0 * c[2] + 6.0 * u * c[3]) * PIECES_PER_UNIT.powi(2),
        ]
    }

    /// The largest `q` that a count can have.
    pub fn saturated(&self, count: f64, depth: f64) -> f64 {
        match count > 0.0 {
            true => self.at(count, depth, (count / depth).ln())[0],
            false => 0.0,
        }
    }
}

fn cubic([a, b, c, d]: [f64; 4], u: f64) -> f64 {
    a + u * (b + u * (c + u * d))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::baseline::TrendShape;
    use ndarray::Array1;

    #[test]
    fn the_poisson_trend_gives_the_poisson_deviance_and_score() {
        let shares = Array1::linspace(-9.0, -2.0, 30).exp();
        let table = QuasiLikelihood::new(&Trend::fit(&shares, &shares, TrendShape::Spline), 0.0);
        for (x, t) in [(0.0, -4.0), (3.0, -7.77), (900.0, -0.01), (2.0, -45.0)] {
            let mean = 1e3 * f64::exp(t);
            let [q, slope, _] = table.at(x, 1e3, t);
            let deviance = x * f64::ln(f64::max(x, 1.0) / mean) - x + mean;
            assert!((table.saturated(x, 1e3) - q - deviance).abs() < 1e-4);
            assert!((slope - (x - mean)).abs() < 1e-5 * (1.0 + mean));
        }
    }
}
