//! Permutation tests: of each covariate, and of the structure that two views share.

use combiseq_compute::{Interrupted, Monitor};
use ndarray::{Array2, ArrayView2, Axis, concatenate, s};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::fit::{Covariates, Model, Settings, Table};
use crate::linear::{centred, positive_eigen, residuals, span};
use crate::progress::PERMUTATION;
use crate::solver::{ScoreSpace, solve};

/// Samples are shuffled within their strata.
pub struct Shuffles {
    /// Each sample's stratum, from 0.
    pub strata: Vec<usize>,
    pub count: u64,
    pub seed: u64,
}

pub struct Test {
    pub df: usize,
    pub statistic: f64,
    pub p_value: f64,
}

impl Shuffles {
    /// Sets `statistic(order)` of the samples as they are against that of shuffled ones. Values
    /// within the relative `tolerance` are ties.
    fn test(
        &self,
        df: usize,
        tolerance: f64,
        monitor: &Monitor,
        statistic: impl Fn(&[usize]) -> Result<f64, Interrupted> + Sync,
    ) -> Result<Test, Interrupted> {
        let unshuffled: Vec<_> = (0..self.strata.len()).collect();
        let observed = statistic(&unshuffled)?;
        let mut grouped = unshuffled.clone();
        grouped.sort_by_key(|&i| self.strata[i]);
        let reaches = |replicate: u64| {
            monitor.check()?;
            let rng = &mut Xoshiro256PlusPlus::seed_from_u64(self.seed << 32 ^ replicate);
            let (mut shuffled, mut order) = (grouped.clone(), unshuffled.clone());
            let strata = shuffled.chunk_by_mut(|&a, &b| self.strata[a] == self.strata[b]);
            strata.for_each(|stratum| stratum.shuffle(rng));
            grouped
                .iter()
                .zip(shuffled)
                .for_each(|(&i, k)| order[i] = k);
            let value = statistic(&order)?;
            monitor.advance(PERMUTATION);
            Ok(u64::from(value >= observed - tolerance * observed.abs()))
        };
        let replicates = (0..self.count).into_par_iter().map(reaches);
        let reached = replicates.try_reduce(|| 0, |a, b| Ok(a + b))?;
        Ok(Test {
            df,
            statistic: observed,
            p_value: (reached + 1) as f64 / (self.count + 1) as f64,
        })
    }
}

/// An intercept, and orthogonal columns of mean square 1 that span the rest of the `designs`.
fn adjustment<'a>(designs: impl Iterator<Item = ArrayView2<'a, f64>>) -> Array2<f64> {
    let all = concatenate(Axis(1), &designs.collect::<Vec<_>>()).expect("the samples are the same");
    let samples = all.nrows();
    let mut columns = centred(all.view());
    for mut column in columns.columns_mut() {
        let norm = column.dot(&column).sqrt();
        column *= if norm > 0.0 { norm.recip() } else { 0.0 };
    }
    let basis = span(columns.view()) * (samples as f64).sqrt();
    concatenate![Axis(1), Array2::ones((samples, 1)), basis]
}

/// Orthonormal columns for what `term` adds to the orthonormal `basis`.
fn added(term: ArrayView2<f64>, basis: &Array2<f64>) -> Array2<f64> {
    let left = residuals(term, basis);
    let (values, vectors) = positive_eigen(&left.t().dot(&left));
    let least = 1e-9 * term.pow2().sum();
    let rank = values.iter().filter(|&&value| value > least).count();
    left.dot(&(vectors / values.sqrt()).slice(s![.., ..rank]))
}

/// Tests each covariate, given the others and the confounders. One that they determine has no test.
///
/// The others join the baseline. The statistic is the objective of one dimension of scaled views
/// along what they leave of the covariate, and that remainder is what is shuffled.
pub fn test_covariates(
    tables: &[Table],
    covariates: &Covariates,
    settings: &Settings,
    shuffles: &Shuffles,
    monitor: &Monitor,
) -> Result<Vec<Option<Test>>, Interrupted> {
    monitor.expect(shuffles.count * covariates.widths.len() as u64 * PERMUTATION);
    let settings = &Settings {
        scale_views: true,
        bias_reduction: true,
        record: false,
        // The objective is flat at a root, so it is right to the square of this.
        tolerance: 0.05,
        ..settings.clone()
    };
    let design = covariates.design.view();
    let mut tests = Vec::new();
    for term in covariates.terms() {
        let others: Vec<_> = (0..design.ncols()).filter(|k| !term.contains(k)).collect();
        let others = design.select(Axis(1), &others);
        let given = |tables: &[Table]| {
            let confounders = tables.iter().flat_map(|table| &table.confounders);
            adjustment(confounders.chain([&others]).map(Array2::view))
        };
        let basis = given(tables) / (design.nrows() as f64).sqrt();
        let own = added(design.slice(s![.., term]), &basis);
        if own.ncols() == 0 {
            monitor.advance(shuffles.count * PERMUTATION);
            tests.push(None);
            continue;
        }
        let mut adjusted = tables.to_vec();
        for table in &mut adjusted {
            let design = given(std::slice::from_ref(table));
            table.confounders = (design.ncols() > 1).then_some(design);
        }
        let mut model = Model::new(&adjusted, |_, table| table.cells(), settings, monitor)?;
        model.prepare();
        let statistic = |order: &[usize]| {
            let scores = added(own.select(Axis(0), order).view(), &basis);
            let rank = scores.ncols();
            if rank == 0 {
                return Ok(f64::MIN);
            }
            let space = ScoreSpace::spanned(scores, Array2::eye(rank));
            Ok(solve(&model.problem(&space), &[], settings, monitor)?
                .point
                .objective)
        };
        tests.push(Some(shuffles.test(
            own.ncols(),
            1e-5,
            monitor,
            statistic,
        )?));
    }
    Ok(tests)
}

/// Tests the RV coefficient (Escoufier 1973) between two sets of scores of the same samples.
pub fn test_rv(
    first: ArrayView2<f64>,
    second: ArrayView2<f64>,
    shuffles: &Shuffles,
    monitor: &Monitor,
) -> Result<Test, Interrupted> {
    monitor.expect(shuffles.count * PERMUTATION);
    let (first, second) = (centred(first), centred(second));
    let inertia = |a: &Array2<f64>, b: &Array2<f64>| a.t().dot(b).pow2().sum();
    let scale = (inertia(&first, &first) * inertia(&second, &second)).sqrt();
    let statistic = |order: &[usize]| Ok(inertia(&first, &second.select(Axis(0), order)) / scale);
    shuffles.test(first.ncols() * second.ncols(), 1e-12, monitor, statistic)
}
