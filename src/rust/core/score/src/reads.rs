//! A table's counts, and what they say without the trait: each sample's size, and each taxon's levels.

use combiseq_compute::math::ln_single;
use combiseq_study::Table;
use fearless_simd::{dispatch, prelude::*};
use rayon::prelude::*;

use crate::frame::Frame;
use crate::vectors::{Vectors, load, splat, steps};

/// The most reads that a sample counts as having, which keeps single precision in range.
const DEEPEST: f64 = 1e12;
/// The reads of a sample of shares that shows no depth.
const DEEP: f64 = 1e9;
/// Sums over taxa are taken in batches of this many, so that no sum depends on the threads.
pub const BATCH: usize = 32;

#[derive(Debug)]
pub struct Reads {
    /// One taxon's after another, by the frame's rows.
    counts: Vec<f32>,
    len: usize,
    /// The place of each of the tested taxa here, if it has reads.
    pub column_of: Vec<Option<usize>>,
    pub taxa: Vec<Taxon>,
    pub log_total: Vec<f32>,
    /// The reads of the taxa that are not tested.
    untested: Vec<f32>,
    /// The reads of the taxa that do not clearly change. Shares are taken of this.
    pub log_size: Vec<f32>,
    /// Whether the sizes were given, so that effects are measured against them.
    pub has_given_sizes: bool,
    /// The total of each of the table's own rows.
    depths: Vec<f64>,
}

/// What is known of a taxon's positive shares.
#[derive(Debug, Clone, Copy, Default)]
pub struct Taxon {
    pub carriers: f64,
    /// The mean and the standard deviation of their logarithms.
    pub centre: f64,
    pub spread: f64,
}

impl Reads {
    pub fn new(table: &Table, frame: &Frame, taxa: &[usize], vectors: Vectors) -> Self {
        let totals = table.totals(&table.taxa);
        let one_read = table.one_read(&totals);
        // Where no taxon is ever missed, the least share is no single read, and depth sets no limit.
        let is_deep = one_read.is_some() && !has_zeros(table);
        let read = |row: usize| match &one_read {
            Some(_) if is_deep => totals[row] / DEEP,
            Some(reads) => reads[row],
            None => 1.0,
        };
        let per_value = |row: usize| read(row).max(totals[row] / DEEPEST).recip();
        let scale: Vec<f64> = (0..totals.len()).map(per_value).collect();
        let mut depths = vec![0.0; frame.len()];
        for (row, &place) in frame.row_of.iter().enumerate() {
            place.inspect(|&i| depths[i] += totals[row] * scale[row]);
        }

        let listed: Vec<usize> = (0..taxa.len())
            .filter(|&j| table.column(taxa[j]).is_some())
            .collect();
        let mut counts = vec![0.0; listed.len() * frame.len()];
        let columns = counts.par_chunks_mut(frame.len()).zip(&listed);
        columns.for_each(|(counts, &j)| {
            table.for_each(taxa[j], |row, value| {
                frame.row_of[row].inspect(|&i| counts[i] += (value * scale[row]) as f32);
            });
        });
        let log_total: Vec<f32> = depths.iter().map(|x| x.max(1.0).ln() as f32).collect();
        let column = |column: usize| &counts[column * frame.len()..][..frame.len()];
        let tested = Self::weighted_sum(vectors, frame.len(), &vec![1.0; listed.len()], column);
        let rest = depths.iter().zip(tested);
        let mut reads = Self {
            untested: rest
                .map(|(&all, tested)| (all as f32 - tested).max(0.0))
                .collect(),
            taxa: vec![Taxon::default(); listed.len()],
            column_of: vec![None; taxa.len()],
            len: frame.len(),
            log_size: log_total.clone(),
            has_given_sizes: false,
            depths: totals
                .iter()
                .zip(&scale)
                .map(|(total, scale)| total * scale)
                .collect(),
            log_total,
            counts,
        };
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

    pub fn counts(&self, column: usize) -> &[f32] {
        &self.counts[column * self.len..][..self.len]
    }

    fn describe_taxa(&mut self, vectors: Vectors) {
        let columns = self
            .taxa
            .par_iter_mut()
            .zip(self.counts.par_chunks(self.len));
        columns.with_min_len(BATCH).for_each(|(taxon, counts)| {
            *taxon = dispatch!(vectors.0, simd => describe(simd, counts, &self.log_size));
        });
    }

    /// The sum over the taxa of their counts, or of anything else by row, times their `weights`.
    pub fn weighted_sum<'a>(
        vectors: Vectors,
        len: usize,
        weights: &[f64],
        of: impl Fn(usize) -> &'a [f32] + Sync,
    ) -> Vec<f32> {
        let batch = |first: usize| {
            let mut sum = vec![0.0; len];
            for (column, &weight) in weights.iter().enumerate().skip(first).take(BATCH) {
                vectors.add(&mut sum, weight, of(column));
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
        let kept = Self::weighted_sum(vectors, self.len, weights, |column| self.counts(column));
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

fn has_zeros(table: &Table) -> bool {
    let is_missed = |&taxon: &usize| (1..table.samples.len()).contains(&table.carriers(taxon));
    table.taxa.iter().any(is_missed)
}

#[inline(always)]
fn describe<S: Simd>(simd: S, counts: &[f32], log_size: &[f32]) -> Taxon {
    /// Shares are about this small. Sums around it lose fewer digits.
    const ORIGIN: f32 = -7.0;
    let zero = splat(simd, 0.0);
    let [mut carriers, mut sum, mut squares] = [zero; 3];
    for at in steps(simd, counts.len()) {
        let count = load(simd, counts, at);
        let share = ln_single(simd, count.max(1e-6)) - load(simd, log_size, at) - ORIGIN;
        let share = count.simd_gt(0.0).select(share, zero);
        carriers += count.simd_gt(0.0).select(splat(simd, 1.0), zero);
        sum += share;
        squares = share.mul_add(share, squares);
    }
    let carriers = f64::from(carriers.reduce_sum());
    let mean = f64::from(sum.reduce_sum()) / carriers.max(1.0);
    let square = f64::from(squares.reduce_sum()) / carriers.max(1.0);
    Taxon {
        carriers,
        centre: mean + f64::from(ORIGIN),
        spread: (square - mean * mean).max(0.0).sqrt(),
    }
}
