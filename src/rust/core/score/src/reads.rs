//! A table's counts, and what they say without the trait: each sample's size, and each taxon's levels.

use std::borrow::Cow;

use combiseq_compute::math::ln_single;
use combiseq_study::{Counts, Table};
use fearless_simd::{dispatch, prelude::*};
use rayon::prelude::*;

use crate::frame::Frame;
use crate::scores::reliability;
use crate::shift::weighted_quantile;
use crate::vectors::{Vectors, load, splat, steps, to_single};

/// The most reads that a sample counts as having, which keeps single precision in range.
const DEEPEST: f64 = 1e12;
/// No taxon comes in clumps smaller than a molecule's copies. Clumps are estimated, so the bound is
/// `MARGIN` times those that this share of the taxa fall below.
const SMOOTHEST: f64 = 0.1;
const MARGIN: f64 = 2.0;
/// Sums over taxa are taken in batches of this many, so that no sum depends on the threads.
pub const BATCH: usize = 32;

#[derive(Debug)]
pub struct Reads {
    columns: Vec<Column>,
    rows: usize,
    len: usize,
    /// The place of each of the tested taxa here, if it has reads.
    pub column_of: Vec<Option<usize>>,
    pub taxa: Vec<Taxon>,
    pub log_total: Vec<f32>,
    /// The reads of the taxa that are not tested.
    untested: Vec<f32>,
    /// The reads of the taxa that do not clearly change. Shares are taken of this.
    pub log_size: Vec<f32>,
    /// The most that the copies of one molecule can be, as a share of the size.
    pub molecule: f64,
    /// Whether the sizes were given, so that effects are measured against them.
    pub has_given_sizes: bool,
    /// The total of each of the table's own rows.
    depths: Vec<f64>,
}

/// A taxon's counts by the frame's rows. Those of a sparse table stay sparse.
#[derive(Debug)]
enum Column {
    Dense(Vec<f32>),
    Sparse(Vec<(u32, f32)>),
}

/// What is known of a taxon's positive shares.
#[derive(Debug, Clone, Copy, Default)]
pub struct Taxon {
    pub carriers: f64,
    /// The mean and the standard deviation of their logarithms.
    pub centre: f64,
    pub spread: f64,
    /// The variance of all its shares, beyond that of counting, over their mean:
    /// the size of the clumps that they come in.
    pub clump: f64,
}

impl Reads {
    pub fn new(table: &Table, frame: &Frame, taxa: &[usize], vectors: Vectors) -> Self {
        let totals = table.totals(&table.taxa);
        let one_read = table.one_read();
        let per_value = |row: usize| one_read[row].max(totals[row] / DEEPEST).recip();
        let scale: Vec<f64> = (0..totals.len()).map(per_value).collect();
        let mut depths = vec![0.0; frame.len()];
        for (row, &place) in frame.row_of.iter().enumerate() {
            place.inspect(|&i| depths[i] += totals[row] * scale[row]);
        }

        let listed: Vec<usize> = (0..taxa.len())
            .filter(|&j| table.column(taxa[j]).is_some())
            .collect();
        let column = |&j: &usize| {
            let mut counts = vec![0.0; frame.len()];
            table.for_each(taxa[j], |row, value| {
                frame.row_of[row].inspect(|&i| counts[i] += (value * scale[row]) as f32);
            });
            match table.counts {
                Counts::Dense(_) => Column::Dense(counts),
                Counts::Sparse { .. } => {
                    let mut cells: Vec<_> = (0..).zip(counts).filter(|cell| cell.1 > 0.0).collect();
                    cells.shrink_to_fit();
                    Column::Sparse(cells)
                }
            }
        };
        let log_total: Vec<f32> = depths.iter().map(|x| x.max(1.0).ln() as f32).collect();
        let mut reads = Self {
            columns: listed.par_iter().map(column).collect(),
            untested: to_single(&depths),
            taxa: Vec::new(),
            column_of: vec![None; taxa.len()],
            rows: frame.projection.rows(),
            len: frame.len(),
            log_size: log_total.clone(),
            molecule: 0.0,
            has_given_sizes: false,
            depths: totals
                .iter()
                .zip(&scale)
                .map(|(total, scale)| total * scale)
                .collect(),
            log_total,
        };
        let tested = reads.sums(&vec![1.0; listed.len()], vectors);
        for (rest, tested) in reads.untested.iter_mut().zip(tested) {
            *rest = (*rest - tested).max(0.0);
        }
        reads.describe_taxa(vectors);
        for (column, &j) in listed.iter().enumerate() {
            reads.column_of[j] = (reads.taxa[column].carriers > 0.0).then_some(column);
        }
        reads
    }

    /// Takes each row's total times its factor as its size, for good.
    pub fn give_sizes(&mut self, factors: &[f64], frame: &Frame, vectors: Vectors) {
        let mut sizes = vec![0.0; self.len];
        for ((place, depth), factor) in frame.row_of.iter().zip(&self.depths).zip(factors) {
            place.inspect(|&i| sizes[i] += depth * factor);
        }
        let log = |&size: &f64| if size > 0.0 { size.ln() as f32 } else { 0.0 };
        self.resize(sizes.iter().map(log).collect(), vectors);
        self.has_given_sizes = true;
    }

    pub fn counts(&self, column: usize) -> Cow<'_, [f32]> {
        match &self.columns[column] {
            Column::Dense(counts) => counts.into(),
            Column::Sparse(cells) => {
                let mut counts = vec![0.0; self.len];
                cells
                    .iter()
                    .for_each(|&(i, count)| counts[i as usize] = count);
                counts.into()
            }
        }
    }

    fn describe_taxa(&mut self, vectors: Vectors) {
        let inverse: Vec<f32> = self.log_size.iter().map(|x| (-x).exp()).collect();
        let one = |column: usize| {
            let (counts, sizes) = (self.counts(column), [&self.log_size[..], &inverse]);
            dispatch!(vectors.0, simd => describe(simd, &counts, sizes, self.rows))
        };
        let columns = (0..self.columns.len()).into_par_iter().with_min_len(BATCH);
        self.taxa = columns.map(one).collect();
        let vote = |taxon: &Taxon| (taxon.clump, reliability(taxon.carriers, self.rows));
        self.molecule = weighted_quantile(self.taxa.iter().map(vote), SMOOTHEST) * MARGIN;
    }

    /// Each row's reads, with these weights for the taxa.
    fn sums(&self, weights: &[f64], vectors: Vectors) -> Vec<f32> {
        Self::weighted_sum(vectors, self.len, weights, |column| self.counts(column))
    }

    /// The sum over the taxa of their counts, or of anything else by row, times their `weights`.
    pub fn weighted_sum<T: AsRef<[f32]>>(
        vectors: Vectors,
        len: usize,
        weights: &[f64],
        of: impl Fn(usize) -> T + Sync,
    ) -> Vec<f32> {
        let batch = |first: usize| {
            let mut sum = vec![0.0; len];
            for (column, &weight) in weights.iter().enumerate().skip(first).take(BATCH) {
                vectors.add(&mut sum, weight, of(column).as_ref());
            }
            sum
        };
        let (mut all, firsts) = (vec![0.0; len], (0..weights.len()).into_par_iter());
        for sum in firsts.step_by(BATCH).map(batch).collect::<Vec<_>>() {
            vectors.add(&mut all, 1.0, &sum);
        }
        all
    }

    /// The log sizes if each taxon's reads count with these weights, and those of untested taxa in
    /// full.
    pub fn log_sizes(&self, weights: &[f64], vectors: Vectors) -> Vec<f32> {
        let kept = self.sums(weights, vectors);
        let sizes = kept.iter().zip(&self.untested);
        sizes
            .map(|(kept, rest)| (kept + rest).max(1.0).ln())
            .collect()
    }

    pub fn resize(&mut self, log_size: Vec<f32>, vectors: Vectors) {
        self.log_size = log_size;
        self.describe_taxa(vectors);
    }
}

#[inline(always)]
fn describe<S: Simd>(
    simd: S,
    counts: &[f32],
    [log_size, inverse_size]: [&[f32]; 2],
    rows: usize,
) -> Taxon {
    /// Shares are about this small. Sums around it lose fewer digits.
    const ORIGIN: f32 = -7.0;
    let zero = splat(simd, 0.0);
    let [mut carriers, mut sum, mut squares, mut shares, mut pairs] = [zero; 5];
    for at in steps(simd, counts.len()) {
        let count = load(simd, counts, at);
        let share = ln_single(simd, count.max(1e-6)) - load(simd, log_size, at) - ORIGIN;
        let share = count.simd_gt(0.0).select(share, zero);
        carriers += count.simd_gt(0.0).select(splat(simd, 1.0), zero);
        sum += share;
        squares = share.mul_add(share, squares);
        let one_read = load(simd, inverse_size, at);
        shares = count.mul_add(one_read, shares);
        pairs = (count * one_read).mul_add((count - 1.0) * one_read, pairs);
    }
    let carriers = f64::from(carriers.reduce_sum());
    let mean = f64::from(sum.reduce_sum()) / carriers.max(1.0);
    let square = f64::from(squares.reduce_sum()) / carriers.max(1.0);
    let shares = f64::from(shares.reduce_sum()).max(1e-30);
    Taxon {
        carriers,
        centre: mean + f64::from(ORIGIN),
        spread: (square - mean * mean).max(0.0).sqrt(),
        clump: (f64::from(pairs.reduce_sum()) / shares - shares / rows as f64).max(0.0),
    }
}
