use combiseq_compute::Monitor;
use combiseq_resampling::Error::ClustersSpanStrata;
use combiseq_resampling::{Replicate, Shuffler};
use combiseq_study::Error;
use ndarray::Array2;

use super::{Example, options};
use crate::Weighting;
use crate::model::Model;

/// 24 samples in two tables, in clusters of one to three.
fn clustered(trait_of: impl Fn(usize, usize) -> f64) -> Example {
    let clusters: Vec<usize> = (0..24)
        .map(|i| i / 6 * 3 + [0, 1, 1, 2, 2, 2][i % 6])
        .collect();
    Example {
        traits: Array2::from_shape_fn((24, 1), |(i, _)| trait_of(i, clusters[i])),
        confounders: Array2::zeros((44, 0)),
        clusters: Some(clusters),
        ..Example::random(1, 24, 2)
    }
}

/// A row's table, sample and trait value.
type Dealt = (usize, usize, f64);

/// The rows of each of some replicates.
fn dealt(example: &Example) -> Result<Vec<Vec<Dealt>>, Error> {
    let study = example.study();
    let options = options(&[Weighting::Count]);
    let model = Model::new(&study, &options, &Monitor::default())?;
    let layout = &model.layouts[0];
    let rows = |replicate: Replicate| {
        let rows = layout
            .design
            .rows
            .iter()
            .zip(layout.values.dealt(replicate));
        rows.map(|(row, value)| {
            (
                row.table,
                row.sample,
                layout.values.pool[(value as usize, 0)],
            )
        })
        .collect()
    };
    let drawn = model.scheme.draw(&mut Shuffler::new(1), 20, Vec::new());
    let permuted = model.scheme.replicates(&drawn);
    Ok([Replicate::Observed]
        .into_iter()
        .chain(permuted)
        .map(rows)
        .collect())
}

#[test]
fn whole_clusters_move_within_their_stratum() {
    let mut example = clustered(|_, cluster| cluster as f64);
    example.strata = Some((0..24).map(|i| i / 12).collect());
    let clusters = example.clusters.clone().unwrap();
    let replicates = dealt(&example).unwrap();
    assert!(replicates.iter().any(|rows| *rows != replicates[0]));
    for rows in &replicates {
        // Each cluster has its own trait value, which tells whose a row was dealt.
        let giver = |&(table, _, value): &(usize, usize, f64)| {
            let mut observed = replicates[0].iter();
            clusters[observed
                .find(|row| row.0 == table && row.2 == value)
                .unwrap()
                .1]
        };
        for (a, b) in rows.iter().flat_map(|a| rows.iter().map(move |b| (a, b))) {
            assert_eq!(clusters[a.1] == clusters[b.1], giver(a) == giver(b));
            assert_eq!(giver(a) / 6, a.1 / 12);
        }
    }
}

#[test]
fn a_trait_that_varies_within_clusters_is_centred_and_flips_in_whole_clusters() {
    let mut example = clustered(|i, _| (i * i) as f64);
    example.within = true;
    let clusters = example.clusters.clone().unwrap();
    let replicates = dealt(&example).unwrap();
    assert!(replicates.iter().any(|rows| *rows != replicates[0]));
    for rows in &replicates {
        let mut sums = Array2::<f64>::zeros((2, 12));
        rows.iter()
            .for_each(|&(table, sample, value)| sums[(table, clusters[sample])] += value);
        assert!(sums.iter().all(|sum| sum.abs() < 1e-12));
        let mut signs = [0.0; 12];
        for (row, observed) in rows
            .iter()
            .zip(&replicates[0])
            .filter(|pair| pair.1.2.abs() > 1e-9)
        {
            let (sign, seen) = (row.2 / observed.2, &mut signs[clusters[row.1]]);
            assert!((sign.abs() - 1.0).abs() < 1e-9 && sign * *seen >= 0.0);
            *seen = sign;
        }
    }
}

#[test]
fn an_unbalanced_trait_is_also_shuffled_within_each_cluster_and_table() {
    let (options, monitor) = (options(&[Weighting::Count]), Monitor::default());
    let in_clusters_of = |size: usize| Example {
        clusters: Some((0..24).map(|i| i / size).collect()),
        within: true,
        ..clustered(|i, _| (i * i) as f64)
    };
    let (pairs, sixes) = (in_clusters_of(2), in_clusters_of(6));
    let (pairs, sixes) = (pairs.study(), sixes.study());
    assert!(
        Model::new(&pairs, &options, &monitor)
            .unwrap()
            .shuffled()
            .is_none()
    );

    let model = Model::new(&sixes, &options, &monitor)
        .unwrap()
        .shuffled()
        .unwrap();
    let layout = &model.layouts[0];
    let by_group = |replicate| {
        let groups = layout
            .design
            .rows
            .iter()
            .map(|row| (row.table, row.sample / 6));
        let mut values: Vec<_> = groups.zip(layout.values.dealt(replicate)).collect();
        values.sort_unstable();
        values
    };
    let drawn = model.scheme.draw(&mut Shuffler::new(1), 20, Vec::new());
    assert!(model.arrangements() > 1.0);
    for replicate in model.scheme.replicates(&drawn) {
        assert_eq!(by_group(replicate), by_group(Replicate::Observed));
    }
}

#[test]
fn clusters_that_span_strata_are_refused() {
    let mut crossed = clustered(|_, cluster| (cluster % 2) as f64);
    crossed.strata = Some((0..24).map(|i| usize::from(i == 2)).collect());
    assert_eq!(
        dealt(&crossed),
        Err(ClustersSpanStrata { samples: vec![2] }.into())
    );
}
