use combiseq_compute::Monitor;
use combiseq_resampling::{Stopping, permute};
use proptest::prelude::*;

use super::{Example, options, seeded};
use crate::batch::{Precision, batch};
use crate::effects::Effects;
use crate::model::Model;
use crate::{Options, Permutations, Weighting};

/// Ascending ranks, with ties averaged.
fn ranks(values: &[f64]) -> Vec<f64> {
    let count =
        |holds: &dyn Fn(f64) -> bool| values.iter().filter(|&&other| holds(other)).count() as f64;
    values
        .iter()
        .map(|&x| count(&|other| other < x) + (count(&|other| other == x) + 1.0) / 2.0)
        .collect()
}

/// A taxon's count, and its `u` in each replicate and last in the observed data. Each component
/// has the replicates' effects and then the observed one.
fn plain_test(components: &[Vec<f64>]) -> (f64, Vec<f64>) {
    let b = components[0].len() - 1;
    let count = |c: &Vec<f64>| {
        let side = |sign: f64| c[..b].iter().filter(|&&x| sign * x <= sign * c[b]).count();
        (2 * side(1.0).min(side(-1.0)) + 1) as f64
    };
    let least = components.iter().map(count).fold(f64::INFINITY, f64::min);
    if let [only] = components {
        return (
            least,
            ranks(only)
                .iter()
                .map(|&r| 2.0 * r.min(b as f64 + 2.0 - r) - 1.5)
                .collect(),
        );
    }
    let mut statistics = vec![f64::INFINITY; b];
    for component in components {
        let sizes: Vec<f64> = component[..b].iter().map(|x| x.abs()).collect();
        statistics
            .iter_mut()
            .zip(ranks(&sizes))
            .for_each(|(s, rank)| *s = s.min(b as f64 + 0.5 - rank));
    }
    let joint = statistics.iter().filter(|&&s| s <= least).count() as f64;
    statistics.push(least);
    (joint, ranks(&statistics).iter().map(|r| r - 0.5).collect())
}

/// The tests, and the effects of each component in the replicates and then the observed data.
fn run(
    example: &Example,
    stopping: Stopping,
    room: usize,
) -> Option<(Permutations, Vec<Vec<f64>>)> {
    let (study, monitor) = (example.study(), Monitor::default());
    let options = options(&[Weighting::Count, Weighting::Equal]);
    let model = Model::new(&study, &options, &monitor).ok()?;
    let effects = Effects::new(
        &model,
        batch(&model, options.level, Precision::Double, &monitor).unwrap(),
        &monitor,
    );
    let nulls = [(effects, &model.scheme)];
    let (tests, all) = permute(&nulls, 1, &stopping, room, &monitor).unwrap();
    let all = &all[0];
    let columns = all.tallies.iter().map(|tally| {
        let values = tally.stored.iter().chain([&tally.observed]);
        values.map(|&x| f64::from(x)).collect()
    });
    let found = Permutations {
        completed: all.completed,
        tests,
        ..Permutations::default()
    };
    Some((found, columns.collect()))
}

fn exactly(permutations: usize) -> Stopping {
    Stopping {
        fdr: 0.1,
        rejections: 100.0,
        at_least: permutations,
        at_most: permutations,
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    /// The smallest studies have many ties.
    #[test]
    fn counts_and_ranks_agree_with_the_twin(seed: u64, n in 6..24usize, b in 1..400usize) {
        let example = Example::random(seed, n, 2);
        let Some((found, columns)) = run(&example, exactly(b), Options::ROOM) else { return Ok(()) };
        let traits = example.traits.ncols();
        for (test, range) in found.tests.iter().zip([0..traits, traits..2 * traits, 0..2 * traits]) {
            let mut sums = vec![0.0; b + 1];
            for (taxon, &p) in columns.chunks(2 * traits).zip(&test.p) {
                let (count, u) = plain_test(&taxon[range.clone()]);
                prop_assert_eq!(p, (count.max(1.0) / (b as f64 + 1.0)).min(1.0));
                sums.iter_mut().zip(u).for_each(|(sum, u)| *sum += 1.0 / u);
            }
            let extreme = sums.iter().filter(|&&sum| sum >= sums[b] - 1e-13).count();
            prop_assert_eq!(test.global, extreme as f64 / (b as f64 + 1.0));
        }
    }
}

/// The first taxon after the reference has a clear effect, and the others a slight one or none.
fn with_effects() -> Example {
    let mut example = Example::random(3, 40, 2);
    for (counts, samples, _) in &mut example.tables {
        for (mut row, &sample) in counts.rows_mut().into_iter().zip(&*samples) {
            row[1] *= (2.0 * example.traits[(sample, 0)]).exp();
        }
    }
    example
}

#[test]
fn a_full_store_leaves_small_p_values_exact_and_large_ones_close() {
    let example = with_effects();
    let [all, some] = [Options::ROOM, 0].map(|room| run(&example, exactly(8000), room).unwrap().0);

    assert!(all.tests[2].p[1] < 0.03);
    for (all, some) in all.tests.iter().zip(&some.tests) {
        for (&exact, &found) in all.p.iter().zip(&some.p) {
            assert!(if exact < 0.03 {
                found == exact
            } else {
                (found / exact - 1.0).abs() < 0.1
            });
        }
        assert!((all.global - some.global).abs() < 0.03);
    }
}

#[test]
fn permutations_stop_at_the_first_block_that_meets_the_rule() {
    let example = with_effects();
    let rule = Stopping {
        fdr: 0.001,
        rejections: 30.0,
        at_least: 0,
        at_most: 100_000,
    };
    let stopped = run(&example, rule, Options::ROOM).unwrap().0;
    let is_met = |permutations: usize| {
        let tests = run(&example, exactly(permutations), Options::ROOM)
            .unwrap()
            .0
            .tests;
        tests.iter().all(|test| {
            let null_share = (2.0 * test.p.iter().sum::<f64>() / test.p.len() as f64).min(1.0);
            let count = |p: f64| (p * (permutations + 1) as f64).round();
            test.p
                .iter()
                .zip(&test.q)
                .all(|(&p, q)| count(p) >= 30.0 || null_share * q <= 0.001)
        })
    };
    assert!(
        (2000..100_000).contains(&stopped.completed),
        "{}",
        stopped.completed
    );
    assert!(is_met(stopped.completed) && !is_met(stopped.completed - 1000));
}
