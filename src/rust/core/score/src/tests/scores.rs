//! The scores against their definitions, in double precision and with no shortcuts.

use combiseq_compute::vectors::to_single;
use combiseq_compute::{Vectors, simd};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use statrs::distribution::{Binomial, Discrete};

use super::{Data, column, in_context};
use crate::prepare::{Comparison, Layout, Reads, Samples, balance};
use crate::score::{Counts, Thinning, Weights};

/// The mean of `1 - exp(-rate reads)` over every thinning of the `parts`, each under a `floor`.
fn psi(parts: &[f64], keep: f64, rate: f64, floor: u64) -> f64 {
    let missed = |&count: &f64| -> f64 {
        let thinned = Binomial::new(keep, count as u64).expect("a chance");
        let seen = |kept: u64| if kept < floor { 0.0 } else { kept as f64 };
        (0..=count as u64)
            .map(|kept| thinned.pmf(kept) * (-rate * seen(kept)).exp())
            .sum()
    };
    1.0 - parts.iter().map(missed).product::<f64>()
}

#[test]
fn a_score_and_its_slope_are_means_over_all_thinnings_at_every_level() {
    const N: usize = 37;
    let data = Data::new(1, column(N, |i| i as f64), 2, |_, _| 0.0);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
    let cases = [(1, 1), (2, 1), (10, 1), (2, 3), (10, 2)];
    for ((name, level), (floor, parts)) in simd::levels()
        .into_iter()
        .flat_map(|x| cases.map(|case| (x, case)))
    {
        let mut count = || match rng.random_range(0..4) {
            0 => 0.0,
            size => f64::from(floor + rng.random_range(0..6u32.pow(size))),
        };
        let counts: Vec<Vec<f64>> = (0..N)
            .map(|_| (0..parts).map(|_| count()).collect())
            .collect();
        let cells = (0..)
            .zip(&counts)
            .flat_map(|(row, own)| own.iter().map(move |&x| (row, x as f32)));
        let reads = [Reads {
            cells: vec![cells.filter(|cell| cell.1 > 0.0).collect()],
            has_parts: parts > 1,
            floor: floor as usize,
            totals: (0..N).map(|i| i as f64).collect(),
            sizes: vec![1.0; N],
        }];
        let samples =
            in_context(|x| Samples::new(&data.study(), &[], &reads, x.constants)).unwrap();
        let layout = Layout::new(
            &samples,
            Comparison::Samples,
            samples.units(Comparison::Samples, &[true; N]),
            None,
        );

        let log_keep: Vec<f64> = (0..N)
            .map(|_| rng.random_range(-3.0..1.0f64).min(0.0))
            .collect();
        let (vectors, even) = (Vectors(level), to_single(&[1.0; N]));
        let thinning = Thinning::new(to_single(&log_keep), to_single(&[8.0; N]), vectors);
        let weights = Weights {
            variances: &even,
            squares: &even,
            total: N as f64,
        };
        for share in [-11, -6, -2] {
            let own = Counts::new(&reads[0], 0, &layout.frames[0]);
            let [cells] = own.score([(share, [1.0])].into_iter(), &thinning, weights, vectors);
            for (i, (counts, log_keep)) in counts.iter().zip(&log_keep).enumerate() {
                let rate = (-8.0 - log_keep - f64::from(share)).exp();
                let at = |less: f64| psi(counts, (log_keep - less).exp(), rate, floor.into());
                let what = format!("{name}, floor {floor}, {counts:?}");
                assert!(
                    (f64::from(cells.values[i]) - at(0.0)).abs() < 1e-4,
                    "{what}"
                );
                assert!(
                    (f64::from(cells.slopes[i]) - (at(0.0) - at(1e-6)) / 1e-6).abs() < 2e-3,
                    "{what}"
                );
            }
        }
    }
}

#[test]
fn balanced_sizes_are_distributed_alike_and_only_ever_lowered() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
    // A third of the cases are far shallower, which no shift of all of them would mend.
    let size = |i: usize| rng.random::<f32>() - if i.is_multiple_of(6) { 5.0 } else { 0.0 };
    let sizes: Vec<f32> = (0..60).map(size).collect();
    let residuals = vec![(0..60).map(|i| 0.5 - (i % 2) as f32).collect()];
    let changes = balance(&sizes, &residuals, &[0..24, 24..60]);
    assert!(changes.iter().all(|&x| x <= 0.0));
    for block in [0..24, 24..60] {
        let [cases, controls] = [0, 1].map(|side| {
            let mut own: Vec<f32> = block
                .clone()
                .skip(side)
                .step_by(2)
                .map(|i| sizes[i] + changes[i])
                .collect();
            own.sort_by(f32::total_cmp);
            own
        });
        assert!(
            cases
                .iter()
                .zip(controls)
                .all(|(a, b)| (a - b).abs() < 1e-5)
        );
        assert!(cases[cases.len() - 1] > 0.5);
    }
}
