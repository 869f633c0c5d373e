//! Where a rising function is zero, in as few evaluations as may be.

const MOST_STEPS: usize = 24;

/// The secant method, held within a bracket as soon as there is one.
#[derive(Debug, Clone, Copy)]
pub struct Search {
    /// From a value this near zero, one more step is taken on trust...
    pub tolerance: f64,
    /// ...if it is no longer than three times this. One no longer than this always is.
    pub straight: f64,
    /// A root beyond this, on either side of zero, is infinite.
    pub limit: f64,
}

impl Search {
    /// Starts from a point at which the function is known, and a guess at its slope.
    pub fn root(
        &self,
        (mut x, mut y): (f64, f64),
        mut slope: f64,
        mut function: impl FnMut(f64) -> f64,
    ) -> f64 {
        let (mut low, mut high) = (f64::NEG_INFINITY, f64::INFINITY);
        for _ in 0..MOST_STEPS {
            *(if y < 0.0 { &mut low } else { &mut high }) = x;
            let step = -y / slope.max(f64::MIN_POSITIVE);
            let trusted = self.straight * if y.abs() < self.tolerance { 3.0 } else { 1.0 };
            if step.abs() <= trusted {
                return (x + step).clamp(low, high);
            }
            if x * step.signum() >= self.limit {
                return x * f64::INFINITY;
            }
            let longest = x.abs().max(self.limit / 4.0);
            let mut next = (x + step.clamp(-longest, longest)).clamp(-self.limit, self.limit);
            if next <= low || next >= high {
                next = low.midpoint(high);
            }
            let value = function(next);
            (x, y, slope) = (next, value, (value - y) / (next - x));
        }
        x
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SEARCH: Search = Search {
        tolerance: 1e-3,
        straight: 1e-3,
        limit: 10.0,
    };

    #[test]
    fn a_root_is_found_from_a_poor_slope() {
        for slope in [0.01, 1.0, 50.0] {
            let function = |x: f64| (x + 3.0).tanh() + 0.5;
            let root = SEARCH.root((0.0, function(0.0)), slope, function);
            assert!((root + 3.0 + 0.5f64.atanh()).abs() < 1e-3, "{root}");
        }
    }

    #[test]
    fn a_function_that_only_nears_zero_has_an_infinite_root() {
        let root = SEARCH.root((0.0, -1.0), 1.0, |x| -(-x).exp());
        assert_eq!(root, f64::INFINITY);
    }
}
