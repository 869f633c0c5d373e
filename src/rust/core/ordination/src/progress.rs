//! Progress is counted in passes over the data, so that the length of a run shows in its first
//! seconds. These are rough costs, which only the bar and that warning use.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use combiseq_compute::Monitor;

pub const PASS: u64 = 1 << 16;
pub const BASELINE: u64 = 20 * PASS;
pub const DIMENSION: u64 = 100 * PASS;
pub const PERMUTATION: u64 = PASS;

/// What the Poisson regression of one of some `features` costs, on a design with these `columns`.
pub fn regression(features: usize, columns: usize) -> u64 {
    ((80 + columns.pow(2) as u64 / 2) * PASS).div_ceil(features as u64)
}

/// The progress that is left to report of a dimension, whose steps cannot be foreseen.
#[derive(Default)]
pub struct Allowance(AtomicU64);

impl Allowance {
    pub fn renew(&self) {
        self.0.store(DIMENSION, Relaxed);
    }

    /// Reports this much `work`, or what is left.
    pub fn spend(&self, work: u64, monitor: &Monitor) {
        let work = work.min(self.0.load(Relaxed));
        if work > 0 {
            self.0.fetch_sub(work, Relaxed);
            monitor.advance(work);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dimension_reports_its_steps_and_no_more_than_was_expected() {
        let (allowance, monitor) = (Allowance::default(), &Monitor::default());
        allowance.renew();
        allowance.spend(PASS, monitor);
        assert_eq!(monitor.progress().0, PASS);
        (0..500).for_each(|_| allowance.spend(PASS, monitor));
        assert_eq!(monitor.progress().0, DIMENSION);
    }
}
