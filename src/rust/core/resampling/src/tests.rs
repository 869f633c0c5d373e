use combiseq_compute::{Interrupted, Monitor};
use ndarray::{Array2, array};

use crate::{
    Block, Error, Family, Groups, Hypothesis, Replicate, Scheme, Shuffler, Sides, Statistic,
    Stopping, permute, share_within,
};

#[test]
fn a_seed_gives_the_permutations_of_r() {
    let sample_int = |shuffler: &mut Shuffler, n: u32| {
        let mut out = vec![0; n as usize];
        shuffler.shuffle(&Vec::from_iter(1..=n), &mut out);
        out
    };
    let shuffler = &mut Shuffler::new(1);
    assert_eq!(sample_int(shuffler, 10), [9, 4, 7, 1, 2, 5, 3, 10, 6, 8]);
    assert_eq!(sample_int(shuffler, 1), [1]);
    assert_eq!(sample_int(shuffler, 5), [3, 1, 4, 5, 2]);
    let shuffler = &mut Shuffler::new(-82955);
    assert_eq!(
        sample_int(shuffler, 70_000)[..4],
        [13899, 974, 64141, 19221]
    );
    assert_eq!(sample_int(shuffler, 4), [1, 3, 4, 2]);
}

/// The sum of some values with their signs, or its size.
struct SignedSum(Vec<f64>, Sides);

impl SignedSum {
    fn value(&self, replicate: Replicate) -> f64 {
        let sign = |place: usize| match replicate {
            Replicate::Flipped(flips) => 1.0 - 2.0 * f64::from(flips[place]),
            _ => 1.0,
        };
        let sum: f64 = self.0.iter().enumerate().map(|(i, x)| sign(i) * x).sum();
        if self.1 == Sides::Upper {
            sum.abs()
        } else {
            sum
        }
    }
}

impl Statistic for SignedSum {
    fn family(&self) -> Family {
        Family {
            components: 1,
            sides: self.1,
            tests: vec![Hypothesis {
                name: "sum",
                components: 0..1,
            }],
        }
    }

    fn observed(&self) -> Result<Vec<f64>, Interrupted> {
        Ok(vec![self.value(Replicate::Observed)])
    }

    fn block(
        &self,
        replicates: &[Replicate],
        record: impl Fn(usize, f64) -> f32 + Sync,
    ) -> Result<Block, Interrupted> {
        Ok(Block::new(replicates.len(), 1, |r| {
            [record(0, self.value(replicates[r]))]
        }))
    }
}

/// Five sets of signs of the 32 give a sum of 9 or more, and five one of -9 or less.
#[test]
fn flipping_signs_gives_the_exact_signed_rank_test_on_one_side_or_two() {
    let scheme = Scheme::flipping(Groups::new(0..5));
    assert_eq!(
        scheme.arrangements([1, 2, 0, 4, 5].into_iter(), |&x| x == 0),
        16.0
    );
    let stopping = Stopping {
        fdr: 0.1,
        rejections: 100.0,
        at_least: 20_000,
        at_most: 20_000,
    };
    for sides in [Sides::Both, Sides::Upper] {
        let statistic = SignedSum(vec![1.0, 2.0, -3.0, 4.0, 5.0], sides);
        let (tests, _) = permute(
            &[(statistic, &scheme)],
            1,
            &stopping,
            20_000,
            &Monitor::default(),
        )
        .unwrap();
        assert_eq!(tests[0].name, "sum");
        assert!((tests[0].p[0] - 10.0 / 32.0).abs() < 0.015, "{tests:?}");
        assert!((tests[0].global - 10.0 / 32.0).abs() < 0.015, "{tests:?}");
    }
}

/// No shuffle changes a sum, so under that null every replicate ties.
#[test]
fn of_two_nulls_the_larger_p_value_counts() {
    let flipping = Scheme::flipping(Groups::new(0..20));
    let shuffling = Scheme::shuffling_within(&Groups::new((0..20).map(|i| i / 5)));
    let statistic = || SignedSum(vec![1.0; 20], Sides::Both);
    let stopping = Stopping {
        fdr: 0.1,
        rejections: 100.0,
        at_least: 0,
        at_most: 5000,
    };
    let p = |schemes: &[&Scheme]| {
        let nulls: Vec<_> = schemes
            .iter()
            .map(|&scheme| (statistic(), scheme))
            .collect();
        let (tests, _) = permute(&nulls, 1, &stopping, 20_000, &Monitor::default()).unwrap();
        [tests[0].p[0], tests[0].global]
    };
    assert!(p(&[&flipping]).iter().all(|&p| p < 0.005));
    assert_eq!(p(&[&flipping, &shuffling]), [1.0; 2]);
    assert_eq!(p(&[&shuffling, &flipping]), [1.0; 2]);
}

#[test]
fn values_are_symmetric_if_a_change_of_sign_reorders_each_group() {
    let groups = Groups::new([0, 0, 0, 1, 1, 1]);
    let column = |values: [f64; 6]| Array2::from_shape_fn((6, 1), |(i, _)| values[i]);
    assert!(groups.are_symmetric(column([-0.3, 0.0, 0.1 + 0.2, 2.0, -2.0, 0.0]).view()));
    assert!(groups.are_symmetric(column([0.0; 6]).view()));
    assert!(!groups.are_symmetric(column([2.0, -1.0, -1.0, -2.0, 1.0, 1.0]).view()));
    // Each column is symmetric, but no one order serves both.
    let rows = array![[-1.0, 0.0], [0.0, 1.0], [1.0, -1.0]];
    assert!(!Groups::new([0; 3]).are_symmetric(rows.view()));
}

#[test]
fn a_trait_is_split_into_its_parts_within_clusters_and_between_them() {
    let pairs = Groups::new((0..8).map(|i| i / 2));
    // Each column has so much of a contrast within the pairs, and so much of one between them.
    let columns = |mixes: &[[f64; 2]]| {
        Array2::from_shape_fn((8, mixes.len()), |(i, k)| {
            mixes[k][0] * (i % 2) as f64 + mixes[k][1] * (i / 4) as f64
        })
    };
    let share = |traits: &[[f64; 2]], confounders: &[[f64; 2]]| {
        let share = share_within(columns(traits).view(), columns(confounders).view(), &pairs);
        share.map(|share| (share * 1e9).round() / 1e9)
    };
    assert_eq!(share(&[[1.0, 3.0]], &[]), Ok(0.1));
    assert_eq!(share(&[[1.0, 3.0]], &[[0.0, 1.0]]), Ok(1.0));
    assert_eq!(share(&[[0.0, 1.0]], &[]), Ok(0.0));
    assert_eq!(
        share(&[[1.0, 0.0], [0.0, 1.0]], &[]),
        Err(Error::TraitPartlyWithinClusters)
    );
}
