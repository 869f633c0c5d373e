use combiseq_compute::{Monitor, simd};
use combiseq_resampling::{Replicate, Shuffler};
use nalgebra::DVector;
use ndarray::{Array2, Axis};
use proptest::prelude::*;

use super::{Example, options, plain, seeded};
use crate::batch::{Precision, batch};
use crate::logistic::{Columns, Equation, Regression, Sums};
use crate::model::{Fit, Model};
use crate::{Options, Weighting};

fn plain_rows(model: &Model, fit: &Fit, replicate: Replicate) -> Vec<plain::Row> {
    let layout = &model.layouts[fit.layout];
    let (design, values) = (&layout.design, &layout.values);
    let data = model.rows(fit.taxon, fit.weighting, fit.layout).linear;
    let dealt = values.dealt(replicate);
    let is_in = |&i: &usize| {
        let unit = model.scheme.units.of[design.rows[i].sample];
        data[i][0] > 0.0 && !matches!(replicate, Replicate::Without(left_out) if left_out == unit)
    };
    let row = |i: usize| {
        let traits = &values.staying.row(i) + &values.pool.row(dealt[i] as usize);
        let x = design
            .nuisance
            .row(i)
            .iter()
            .chain(&traits)
            .copied()
            .collect();
        (data[i][0], data[i][1] / data[i][0], DVector::from_vec(x))
    };
    (0..data.len()).filter(is_in).map(row).collect()
}

fn has_finite_root(rows: &[plain::Row]) -> bool {
    let regression = Regression {
        x: rows.iter().flat_map(|row| &row.2).copied().collect(),
        columns: Columns {
            all: rows[0].2.len(),
            indicators: 0,
            traits: 0,
        },
        has_full_rank: false,
        sums: Sums::of_rows(
            rows.iter().map(|(w, y, _)| [*w, w * y]).collect(),
            Vec::new(),
        ),
    };
    regression.has_finite_root()
}

fn plain_root(model: &Model, fit: &Fit, replicate: Replicate) -> Option<DVector<f64>> {
    let rows = plain_rows(model, fit, replicate);
    let equation = match (fit.equation, fit.weighting) {
        (Equation::Plain, _) if has_finite_root(&rows) => Equation::Plain,
        (_, Weighting::Share) if !model.options.mend_locom2 => Equation::Sandwich {
            n: model.layouts[fit.layout].design.rows.len() as f64,
        },
        _ => Equation::Firth,
    };
    let is_jackknife = matches!(replicate, Replicate::Without(_));
    plain::solve(
        equation,
        &rows,
        if is_jackknife {
            &fit.observed
        } else {
            &fit.null
        },
    )
}

/// Of the fits that the twin solves: how many there are, and how many some fast path gets wrong.
fn compare(example: &Example, weightings: &[Weighting]) -> (usize, usize) {
    compare_under(example, &options(weightings))
}

fn compare_under(example: &Example, options: &Options) -> (usize, usize) {
    let (study, monitor) = (example.study(), Monitor::default());
    let Ok(model) = Model::new(&study, options, &monitor) else {
        return (0, 0);
    };
    let drawn = model.scheme.draw(&mut Shuffler::new(1), 3, Vec::new());
    let mut replicates = model.scheme.replicates(&drawn);
    replicates.push(Replicate::Observed);
    replicates.extend(
        (1..model.scheme.units.len())
            .step_by(150)
            .map(Replicate::Without),
    );
    let mut paths = Vec::new();
    for (_, level) in simd::levels() {
        for (precision, tolerance) in [(Precision::Single, 1e-5), (Precision::Double, 1e-6)] {
            let batch = batch(&model, level, precision, &monitor).unwrap();
            let (found, each) = (
                batch.refit(&replicates).unwrap(),
                model.fits.len() * model.traits(),
            );
            let found = (0..replicates.len() * each).map(|i| found.get(i / each, i % each));
            paths.push((found.collect(), tolerance));
        }
    }
    let traits = model.traits();
    let (mut solved, mut wrong) = (0, 0);
    let each = replicates
        .iter()
        .flat_map(|&r| model.fits.iter().map(move |fit| (r, fit)));
    for (i, (replicate, fit)) in each.enumerate() {
        let Some(root) = plain_root(&model, fit, replicate) else {
            continue;
        };
        let expected = &root.as_slice()[root.len() - traits..];
        let agrees = |(found, tolerance): &(Vec<f64>, f64)| {
            found[i * traits..]
                .iter()
                .zip(expected)
                .all(|(a, b)| (a - b).abs() <= *tolerance)
        };
        solved += 1;
        wrong += usize::from(!paths.iter().all(agrees));
    }
    (solved, wrong)
}

proptest! {
    #![proptest_config(seeded(6))]

    /// Here the jackknife mostly stops after its first step, and rows merge in several stretches.
    #[test]
    fn large_studies_agree_with_the_twin(seed: u64, n in 2000..4000usize, tables in 1..=2usize) {
        let (solved, wrong) = compare(&Example::random(seed, n, tables), &[Weighting::Count]);
        prop_assert!(solved >= 100 && wrong == 0, "{wrong} of {solved}");
    }

    #[test]
    fn large_studies_agree_with_the_twin_under_locom2(seed: u64, n in 2000..4000usize) {
        let (solved, wrong) = compare(&Example::random(seed, n, 1), &[Weighting::Share]);
        prop_assert!(solved >= 100 && wrong == 0, "{wrong} of {solved}");
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    /// Studies of a dozen samples are left out: there a penalised equation may have several roots.
#[test] fn every_level_and_precision_agrees_with_the_twin(seed: u64, n in 30..80usize, tables in 1..=2usize) {
        let (solved, wrong) = compare(&Example::random(seed, n, tables), &[Weighting::Count, Weighting::Equal]);
        prop_assert!(solved >= 40 && wrong == 0, "{wrong} of {solved}");
    }

    /// Several tiles of slopes, and tables of more than one run of cells.
    #[test]
    fn wide_and_long_designs_agree_with_the_twin(seed: u64, n in 100..200usize, extra in 1..8usize, is_share: bool) {
        let mut example = Example::random(seed, n, if is_share { 1 } else { 2 });
        let rows = example.confounders.nrows();
        let noise = Array2::from_shape_fn((rows, extra), |(i, k)| ((i * i * (k + 2)) as f64).sin());
        example.confounders.append(Axis(1), noise.view()).unwrap();
        let (solved, wrong) = compare(&example, &[if is_share { Weighting::Share } else { Weighting::Count }]);
        prop_assert!(solved >= 30 && wrong == 0, "{wrong} of {solved}");
    }

    #[test]
    fn flipped_clusters_agree_with_the_twin(seed: u64, n in 40..80usize, tables in 1..=2usize) {
        let clusters = Some((0..n).map(|i| i / 4).collect());
        let example = Example { clusters, within: true, ..Example::random(seed, n, tables) };
        let (solved, wrong) = compare(&example, &[Weighting::Count]);
        prop_assert!(solved >= 30 && wrong == 0, "{wrong} of {solved}");
    }

    #[test]
    fn locom2_agrees_with_the_twin(seed: u64, n in 30..80usize, mend_locom2: bool) {
        let options = Options { mend_locom2, ..options(&[Weighting::Share]) };
        let (solved, wrong) = compare_under(&Example::random(seed, n, 1), &options);
        prop_assert!(solved >= 30 && wrong == 0, "{wrong} of {solved}");
    }

    /// On a line, a root is missing exactly when a threshold parts the zeros from the ones and
    /// every other row lies on it.
    #[test]
    fn existence_matches_the_rule_for_one_covariate(rows in prop::collection::vec((0..4, 0..3), 2..7)) {
        prop_assume!(rows.iter().any(|row| row.0 != rows[0].0));
        let separates = |(threshold, sign): (i32, i32)| {
            rows.iter().all(|&(x, y)| match (sign * (x - threshold), y) {
                (side, 0) => side <= 0,
                (side, 1) => side == 0,
                (side, _) => side >= 0,
            })
        };
        let is_separated = (0..4).flat_map(|threshold| [(threshold, 1), (threshold, -1)]).any(separates);
        let row = |&(x, y): &(i32, i32)| (2.0, f64::from(y) / 2.0, DVector::from_vec(vec![1.0, x.into()]));
        prop_assert_eq!(has_finite_root(&rows.iter().map(row).collect::<Vec<_>>()), !is_separated);
    }
}
