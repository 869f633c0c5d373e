//! Permutation tests: of each covariate, and of the structure that two views share.

use combiseq_compute::{Interrupted, Monitor};
use combiseq_resampling::{Groups, ROUND, Replicate, Scheme, Shuffler};
use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate};
use rayon::prelude::*;

use crate::baseline::Baseline;
use crate::cells::Cells;
use crate::input::{Covariates, Settings, Table};
use crate::linear::{centred, positive_eigen, residuals, span};
use crate::progress::PERMUTATION;
use crate::solver::Evidence;
use crate::standard::{Scaling, Standard};
use crate::sums::{column_sums, row_sums};

/// What may be exchanged, and how often.
pub struct Shuffles {
    /// Each sample's stratum, which it never leaves.
    pub strata: Vec<usize>,
    /// Samples that are not independent of each other.
    pub clusters: Option<Groups>,
    pub count: usize,
    pub seed: i32,
}

pub struct Test {
    pub df: usize,
    pub statistic: f64,
    pub p_value: f64,
    /// Whether whole clusters changed sign.
    pub flipped: bool,
}

pub enum Error {
    Interrupted,
    Scheme(combiseq_resampling::Error),
}

impl From<Interrupted> for Error {
    fn from(_: Interrupted) -> Self {
        Self::Interrupted
    }
}

impl Shuffles {
    /// Exchanges samples, or whole clusters.
    fn permuting(&self) -> Result<Scheme, Error> {
        let samples = || Groups::new(0..self.strata.len());
        let units = self.clusters.clone().unwrap_or_else(samples);
        Scheme::permuting(units, Some(&self.strata), |_| ()).map_err(Error::Scheme)
    }

    /// Sets the `statistic` of the samples' values against its replicates under each of the `nulls`,
    /// and takes the largest p-value. Replicates within the relative `tolerance` are ties.
    fn test(
        &self,
        nulls: &[Null],
        (df, tolerance): (usize, f64),
        monitor: &Monitor,
        statistic: impl Fn(Array2<f64>) -> f64 + Sync,
    ) -> Result<Test, Interrupted> {
        let observed = statistic(nulls[0].values(|_| Replicate::Observed));
        let mut most = 0;
        for null in nulls {
            let (mut shuffler, mut reached) = (Shuffler::new(self.seed), 0);
            for done in (0..self.count).step_by(ROUND) {
                let count = ROUND.min(self.count - done);
                let draw =
                    |(scheme, _): &(Scheme, _)| scheme.draw(&mut shuffler, count, Vec::new());
                let drawn: Vec<_> = null.0.iter().map(draw).collect();
                let parts = null.0.iter().zip(&drawn);
                let parts: Vec<_> = parts
                    .map(|((scheme, _), drawn)| scheme.replicates(drawn))
                    .collect();
                let reaches = |r: usize| {
                    monitor.check()?;
                    monitor.advance(PERMUTATION / nulls.len() as u64);
                    let value = statistic(null.values(|part| parts[part][r]));
                    Ok(usize::from(value >= observed - tolerance * observed.abs()))
                };
                let round = (0..count).into_par_iter().map(reaches);
                reached += round.try_reduce(|| 0, |a, b| Ok::<_, Interrupted>(a + b))?;
            }
            most = most.max(reached);
        }
        Ok(Test {
            df,
            statistic: observed,
            p_value: (most + 1) as f64 / (self.count + 1) as f64,
            flipped: nulls.iter().any(Null::flips),
        })
    }
}

/// One way to resample the samples' values: as a sum of parts, each under its own scheme.
struct Null(Vec<(Scheme, Array2<f64>)>);

impl Null {
    fn whole(scheme: Scheme, values: &Array2<f64>) -> Self {
        Self(vec![(scheme, values.clone())])
    }

    fn flips(&self) -> bool {
        self.0.iter().any(|(scheme, _)| scheme.flips())
    }

    /// The values, given the `replicate` of each part.
    fn values<'a>(&self, replicate: impl Fn(usize) -> Replicate<'a>) -> Array2<f64> {
        let parts = self.0.iter().enumerate();
        let parts = parts.map(|(k, (scheme, values))| resampled(values, scheme, replicate(k)));
        parts.reduce(|a, b| a + b).expect("there is a part")
    }
}

fn resampled(values: &Array2<f64>, scheme: &Scheme, replicate: Replicate) -> Array2<f64> {
    // The samples of a unit that is exchanged have one value, so any of them stands for it.
    let mut sample_in = vec![0; scheme.places()];
    (0..values.nrows()).for_each(|i| sample_in[scheme.place(i)] = i);
    Array2::from_shape_fn(values.dim(), |(i, k)| match replicate {
        Replicate::Permuted(givers) => values[[sample_in[givers[scheme.place(i)] as usize], k]],
        Replicate::Flipped(flips) if flips[scheme.place(i)] == 1 => -values[[i, k]],
        _ => values[[i, k]],
    })
}

/// Each value less the mean of its group.
fn deviations(values: ArrayView2<f64>, groups: &Groups) -> Array2<f64> {
    let mut deviations = values.to_owned();
    for mut column in deviations.columns_mut() {
        column.assign(&Array1::from(groups.deviations(&column.to_vec())));
    }
    deviations
}

/// Orthonormal columns for a constant, and for the rest of the `designs`.
fn adjustment<'a>(designs: impl Iterator<Item = ArrayView2<'a, f64>>) -> Array2<f64> {
    let all = concatenate(Axis(1), &designs.collect::<Vec<_>>()).expect("the samples are the same");
    let samples = all.nrows();
    let mut columns = centred(all.view());
    for mut column in columns.columns_mut() {
        let norm = column.dot(&column).sqrt();
        column *= if norm > 0.0 { norm.recip() } else { 0.0 };
    }
    let constant = Array2::from_elem((samples, 1), (samples as f64).sqrt().recip());
    concatenate![Axis(1), constant, span(columns.view())]
}

/// Orthonormal columns for what `term` adds to the orthonormal `basis`.
fn added(term: ArrayView2<f64>, basis: &Array2<f64>) -> Array2<f64> {
    let left = residuals(term, basis);
    let (values, vectors) = positive_eigen(&left.t().dot(&left));
    let least = 1e-9 * term.pow2().sum();
    let rank = values.iter().filter(|&&value| value > least).count();
    left.dot(&(vectors / values.sqrt()).slice_axis(Axis(1), (..rank).into()))
}

/// A view's weighted standard values, to be set against many scores.
struct Witness {
    values: Cells<f32>,
    /// Each sample's sum of squares.
    squares: Array1<f64>,
}

impl Witness {
    /// With `groups`, only the differences within them are kept.
    fn new(
        Standard {
            mut values,
            weights,
            ..
        }: Standard,
        groups: Option<&Groups>,
    ) -> Self {
        if let Some(groups) = groups {
            centre_within(&mut values, groups);
        }
        let unused = Array1::zeros(values.columns);
        let values = values.map((&weights, &unused), |x, weight, _| (x * weight) as f32);
        let [squares] = row_sums!(values, [], [], |x, [], []| [x * x]);
        Self { values, squares }
    }

    /// The evidence that the view follows the orthonormal columns of `scores`. Chance is what they
    /// would explain if each sample's sign were random.
    fn evidence(&self, scores: &Array2<f64>) -> f64 {
        let (mut gain, mut chance) = (0.0, f64::MIN_POSITIVE);
        for column in scores.columns() {
            let column = column.to_owned();
            let [products] = column_sums!(self.values, [&column], [], |x, [z], []| [x * z]);
            gain += products.dot(&products);
            chance += column.pow2().dot(&self.squares);
        }
        let worth = (scores.ncols() * (self.values.columns - 1)) as f64 / 2.0;
        Evidence { chance, worth }.of(gain).0
    }
}

/// Takes from each cell the mean of its feature's observed cells in its sample's group.
fn centre_within(values: &mut Cells, groups: &Groups) {
    let mut totals = vec![(0.0, 0.0); groups.len() * values.columns];
    let of = |i: usize, width: usize| groups.of[i] * width..(groups.of[i] + 1) * width;
    for i in 0..values.rows {
        let cells = totals[of(i, values.columns)].iter_mut().zip(values.row(i));
        for ((sum, count), x) in cells.filter(|(_, x)| !x.is_nan()) {
            *sum += x;
            *count += 1.0;
        }
    }
    values.update_rows(|i, row| {
        let own = &totals[of(i, row.len())];
        row.iter_mut()
            .zip(own)
            .for_each(|(x, (sum, count))| *x -= sum / count);
    });
}

/// Tests each covariate, given the others and the confounders. One that they determine has no test.
///
/// The others are taken out of the views' standard values. The statistic is the views' evidence for
/// what the others leave of the covariate, and that remainder is what is resampled. With clusters,
/// it is the part within them or the part between them, whichever holds more of its variance.
pub fn test_covariates(
    tables: &[Table],
    covariates: &Covariates,
    settings: &Settings,
    shuffles: &Shuffles,
    monitor: &Monitor,
) -> Result<Vec<Option<Test>>, Error> {
    let work = shuffles.count as u64 * PERMUTATION;
    monitor.expect(work * covariates.widths.len() as u64);
    let settings = &Settings {
        scale_views: true,
        ..settings.clone()
    };
    let baseline = |table: &Table| {
        let plain = Table {
            confounders: None,
            ..table.clone()
        };
        Baseline::fit(&table.cells(), &plain, settings, monitor)
    };
    let baselines = tables.iter().map(baseline).collect::<Result<Vec<_>, _>>()?;
    let design = covariates.design.view();
    let mut tests = Vec::new();
    for term in covariates.terms() {
        let others: Vec<_> = (0..design.ncols()).filter(|k| !term.contains(k)).collect();
        let (term, others) = (
            centred(design.slice_axis(Axis(1), term.into())),
            design.select(Axis(1), &others),
        );
        let given = |tables: &[Table]| {
            let confounders = tables.iter().flat_map(|table| &table.confounders);
            adjustment(confounders.chain([&others]).map(Array2::view))
        };
        let mut basis = given(tables);
        let mut own = added(term.view(), &basis);
        let share_within = |values: &Array2<f64>, clusters| {
            deviations(values.view(), clusters).pow2().sum() / values.pow2().sum()
        };
        let mut within = None;
        let scheme = match &shuffles.clusters {
            Some(clusters)
                if share_within(&term, clusters) > 0.0 && share_within(&own, clusters) > 0.5 =>
            {
                let groups = within.insert(Groups::new(clusters.of.iter().zip(&shuffles.strata)));
                basis = span(deviations(basis.view(), groups).view());
                own = added(deviations(term.view(), groups).view(), &basis);
                Scheme::flipping(clusters.clone())
            }
            Some(clusters) => {
                own = &own - deviations(own.view(), clusters);
                shuffles.permuting()?
            }
            None => shuffles.permuting()?,
        };
        let df = added(own.view(), &basis).ncols();
        if df == 0 {
            monitor.advance(work);
            tests.push(None);
            continue;
        }
        let mut witnesses = Vec::new();
        for (table, baseline) in tables.iter().zip(&baselines) {
            let design = given(std::slice::from_ref(table));
            let design = (design.ncols() > 1).then_some(design.view());
            let (_, standard) = Scaling::fit(table.cells(), baseline, design, monitor)?;
            witnesses.push(Witness::new(standard, within.as_ref()));
        }
        let statistic = |values: Array2<f64>| match added(values.view(), &basis) {
            scores if scores.ncols() == 0 => f64::MIN,
            scores => witnesses.iter().map(|view| view.evidence(&scores)).sum(),
        };
        let mut nulls = vec![Null::whole(scheme, &own)];
        if let Some(groups) = within.filter(|groups| !groups.are_symmetric(own.view())) {
            nulls.push(Null::whole(Scheme::shuffling_within(&groups), &own));
        }
        tests.push(Some(shuffles.test(
            &nulls,
            (df, 1e-5),
            monitor,
            statistic,
        )?));
    }
    Ok(tests)
}

/// Tests the RV coefficient (Escoufier 1973) between two sets of scores of the same samples.
///
/// Clusters may differ in size, and their samples have no order by which to pair them. So they are
/// not exchanged whole. Their scores, centred within strata, change sign, which allows for any
/// correlation within a cluster but not for skewed scores. For those, the clusters' means are
/// exchanged and the deviations from them are shuffled within each.
pub fn test_rv(
    first: ArrayView2<f64>,
    second: ArrayView2<f64>,
    shuffles: &Shuffles,
    monitor: &Monitor,
) -> Result<Test, Error> {
    monitor.expect(shuffles.count as u64 * PERMUTATION);
    let (nulls, [first, second]) = match &shuffles.clusters {
        Some(clusters) => {
            let strata = Groups::new(&shuffles.strata);
            let [first, second] = [deviations(first, &strata), deviations(second, &strata)];
            let groups = Groups::new(clusters.of.iter().zip(&shuffles.strata));
            let inner = deviations(second.view(), &groups);
            let shuffling = Scheme::shuffling_within(&groups);
            // A mean's variance depends on its cluster's size, so sizes must be within twofold.
            let sizes = groups.sizes();
            let exchanging =
                Scheme::permuting(groups, Some(&shuffles.strata), |g| sizes[g].ilog2());
            let nulls = vec![
                Null::whole(Scheme::flipping(clusters.clone()), &second),
                Null(vec![
                    (exchanging.map_err(Error::Scheme)?, &second - &inner),
                    (shuffling, inner),
                ]),
            ];
            (nulls, [first, second])
        }
        None => {
            let [first, second] = [centred(first), centred(second)];
            (
                vec![Null::whole(shuffles.permuting()?, &second)],
                [first, second],
            )
        }
    };
    let inertia = |a: &Array2<f64>, b: &Array2<f64>| a.t().dot(b).pow2().sum();
    let scale = (inertia(&first, &first) * inertia(&second, &second))
        .sqrt()
        .max(f64::MIN_POSITIVE);
    let statistic = |second: Array2<f64>| inertia(&first, &second) / scale;
    let df = first.ncols() * second.ncols();
    Ok(shuffles.test(&nulls, (df, 1e-12), monitor, statistic)?)
}
