//! P-values against draws from the null distribution.

use nalgebra::DVector;
use ndarray::Array2;
use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{Data, column, in_context};
use crate::Against;
use crate::engine::Engine;
use crate::normal::{either, size};
use crate::prepare::{Comparison, Term, Trait};
use crate::score::Score;
use crate::test::Null;

const DRAWS: usize = 1_000_000;

/// For each score and side, from 0.05 to 0.0001: the p-value over the mid-p of a million draws.
fn assert_tails_hold(data: &Data) {
    // With equal sizes, all samples that lack a taxon score the same, and a rare one's null is discrete.
    let equal = data
        .counts
        .rows()
        .into_iter()
        .map(|row| 300.0 / row.sum())
        .collect();
    in_context(|context| {
        let (study, scoring) = (data.study(), data.scoring(Against::Sizes(vec![equal])));
        let (engine, values) = (
            Engine::new(&study, &scoring, context).unwrap(),
            Trait::new(study.traits),
        );
        let comparison = if study.within {
            Comparison::Within
        } else {
            Comparison::Samples
        };
        let layout = values.layout(&engine.samples, comparison, context.constants);
        let term = Term::new(&values, &layout, context.constants).unwrap();
        let (nulls, mixtures) = (
            Null::all(&layout, &term, context),
            engine.mixtures(&layout).unwrap(),
        );
        let (scorer, null) = (
            engine
                .centred((&layout, &term, &nulls), &mixtures)
                .unwrap()
                .scorer,
            &nulls[0],
        );
        let taxa = (0..scoring.taxa.len()).filter(|&j| mixtures[0][j].carriers >= 3.0);
        let scores = taxa.flat_map(|j| scorer.scores(&scorer.taxon(j)));
        let scores: Vec<_> = scores
            .map(|score| Score {
                hidden: 0.0,
                ..score
            })
            .collect();
        assert!(
            mixtures[0]
                .iter()
                .any(|taxon| (3.0..12.0).contains(&taxon.carriers))
        );

        let (mut rng, columns) = (Xoshiro256PlusPlus::seed_from_u64(1), null.columns());
        let mut drawn = vec![Vec::with_capacity(DRAWS * columns); scores.len()];
        for _ in 0..DRAWS {
            let residuals = null.draw(&mut rng);
            for (drawn, score) in drawn.iter_mut().zip(&scores) {
                let each = residuals.chunks(score.values.len());
                drawn.extend(each.map(|own| context.vectors.sum([own, &score.values]) as f32));
            }
        }
        let sides: &[f32] = if columns == 1 { &[1.0, -1.0] } else { &[1.0] };
        for ((score, drawn), side) in scores
            .iter()
            .zip(&drawn)
            .flat_map(|x| sides.iter().map(move |s| (x, s)))
        {
            let length = |own: &[f32]| {
                if columns == 1 {
                    side * own[0]
                } else {
                    own.iter().map(|x| x * x).sum()
                }
            };
            let mut drawn: Vec<_> = drawn
                .chunks(columns)
                .map(|own| (length(own), own))
                .collect();
            drawn.select_nth_unstable_by(DRAWS / 10, |a, b| b.0.total_cmp(&a.0));
            drawn[..DRAWS / 10].sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
            for level in [0.05, 0.01, 0.001, 0.0001] {
                let place = (level * DRAWS as f64) as usize / sides.len();
                let (value, tie) = (drawn[place].0, 1e-4 * drawn[place].0);
                let beyond = |x: f32| drawn.iter().filter(|own| own.0 > x).count() as f64;
                let mid_p = (beyond(value - tie) + beyond(value + tie)) / 2.0 * sides.len() as f64
                    / DRAWS as f64;
                if mid_p > 0.06 {
                    continue;
                }
                let statistic =
                    DVector::from_iterator(columns, drawn[place].1.iter().map(|&x| x.into()));
                let ratio = null.p_value(score, &statistic) / mid_p;
                assert!(
                    (0.5..2.0).contains(&ratio),
                    "{ratio} at {mid_p}, side {side}"
                );
            }
        }
    });
}

fn with_trait(traits: Array2<f64>) -> Data {
    Data::new(7, traits, 8, |_, j| if j == 7 { -0.6 } else { 0.0 })
}

#[test]
fn the_tail_holds_for_two_equal_groups() {
    assert_tails_hold(&with_trait(column(100, |i| (i % 2) as f64)));
}

#[test]
fn the_tail_holds_for_ten_against_ninety() {
    assert_tails_hold(&with_trait(column(100, |i| f64::from(i < 10))));
}

#[test]
fn the_tail_holds_for_a_number() {
    assert_tails_hold(&with_trait(column(100, |i| (i as f64 / 50.0).exp())));
}

#[test]
fn the_tail_holds_for_pairs() {
    assert_tails_hold(&Data {
        clusters: Some((0..100).map(|i| i / 2).collect()),
        ..with_trait(column(100, |i| (i % 2) as f64))
    });
}

#[test]
fn the_tail_holds_for_matched_sets() {
    assert_tails_hold(&Data {
        strata: Some((0..100).map(|i| i / 5).collect()),
        ..with_trait(column(100, |i| f64::from(i % 5 == 0)))
    });
}

#[test]
fn the_tail_holds_for_a_factor() {
    assert_tails_hold(&with_trait(Array2::from_shape_fn((99, 2), |(i, k)| {
        f64::from(i % 3 == k)
    })));
}

#[test]
fn the_chance_that_either_test_rejects_is_that_of_normal_draws() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
    let levels = [0.02, 0.05];
    let [h, k] = levels.map(size);
    for correlation in [0.0, 0.6, 0.97f64] {
        let rejects = |_: &usize| {
            let [x, y]: [f64; 2] = [(); 2].map(|()| rng.sample(StandardNormal));
            x.abs() > h || (correlation * x + (1.0 - correlation.powi(2)).sqrt() * y).abs() > k
        };
        let share = (0..400_000).filter(rejects).count() as f64 / 4e5;
        assert!((either(levels, correlation) - share).abs() < 1.2e-3);
    }
}
