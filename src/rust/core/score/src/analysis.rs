//! A whole analysis of one term.

use combiseq_compute::Monitor;
use combiseq_resampling::basis::deviation;
use combiseq_resampling::{Counts, Item, Settling, settle};
use combiseq_study::{Error, Study};
use fearless_simd::Level;
use rayon::prelude::*;

use crate::design::Design;
use crate::discoveries::{Evidence, best, weighted_p};
use crate::effects::{Effect, Inverter};
use crate::join::{Joined, join};
use crate::reads::Reads;
use crate::scores::{ABUNDANCE, SCORES, Scores, reliability};
use crate::statistic::Products;
use crate::tail::{Saddlepoint, checked};
use crate::vectors::Vectors;

/// A statistic smaller than this has a p-value that the replicates find quickly.
const MODERATE: f64 = 1.5;

#[derive(Debug, Clone)]
pub struct Options {
    /// The taxa to test.
    pub taxa: Vec<usize>,
    pub settling: Settling,
    pub seed: i32,
    /// The confidence level of the intervals. `None` for no effects.
    pub confidence: Option<f64>,
    pub level: Level,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Analysis {
    /// The taxa that were tested: those whose own tables can show the trait's effect.
    pub taxa: Vec<usize>,
    pub p: Vec<f64>,
    /// Each p-value over its weight, from which the q-values follow.
    pub weighted_p: Vec<f64>,
    /// Whether the prevalence score has the smaller p-value.
    pub by_prevalence: Vec<bool>,
    pub global: f64,
    /// For one unit of a trait of one column. Else empty.
    pub effects: Vec<Effect>,
    /// For each table, likewise, the change in the typical taxon's log share.
    pub typical: Vec<f64>,
    /// For each table, the rows that were left out to even out the samples of clusters.
    pub spare_rows: Vec<Vec<usize>>,
    /// The most that any taxon had.
    pub permutations: usize,
    /// The number of distinct ones.
    pub arrangements: f64,
}

pub fn analyse(study: &Study, options: &Options, monitor: &Monitor) -> Result<Analysis, Error> {
    let (design, vectors) = (&Design::new(study)?, Vectors(options.level));
    let tables = study
        .tables
        .par_iter()
        .zip(&design.frames)
        .map(|(table, frame)| {
            let reads = Reads::new(table, frame, &options.taxa, vectors);
            Scores::new(frame, reads, vectors, monitor)
        });
    let tables: Vec<_> = tables.collect::<Result<_, _>>()?;
    let (joined, scores) = join(design, &tables, vectors, monitor)?;
    let own = |taxon: usize| &joined[taxon * SCORES..][..SCORES];
    let tested: Vec<usize> = (0..options.taxa.len())
        .filter(|&taxon| own(taxon).iter().all(|score| score.varies))
        .collect();
    if tested.len() < 2 {
        return Err(Error::TooFewTaxa);
    }

    let score = |taxon: usize, score: usize| {
        &scores[(taxon * SCORES + score) * design.space.len()..][..design.space.len()]
    };
    let saddlepoint = Saddlepoint::new(design);
    let approximate = |&taxon: &usize| -> [Option<f64>; SCORES] {
        std::array::from_fn(|k| {
            let observed = &own(taxon)[k].observed;
            (observed.norm() > MODERATE).then(|| saddlepoint.tail(score(taxon, k), observed))
        })
    };
    let tails: Vec<_> = tested.par_iter().map(approximate).collect();
    let carried: Vec<_> = tested
        .iter()
        .map(|&taxon| carried(&tables, taxon))
        .collect();
    let item = |(tails, reliability): (&[Option<f64>; SCORES], &f64)| Item {
        weight: *reliability as f32,
        guess: tails.iter().flatten().fold(1.0, |a, &b| b.min(a)),
    };
    let items: Vec<_> = tails.iter().zip(&carried).map(item).collect();
    let of = |open: &[usize]| {
        let taxa: Vec<usize> = open.iter().map(|&i| tested[i]).collect();
        Products::new(design, (&joined, &scores), &taxa, vectors, monitor)
    };
    let counts = settle(
        of,
        &items,
        &design.scheme,
        options.seed,
        &options.settling,
        monitor,
    )?;

    let columns = design.columns();
    let weigh = |(i, &taxon): (usize, &usize)| {
        let sides = if columns == 1 { 2.0 } else { 1.0 };
        let least = least_p(design, &tables, taxon);
        let p = |k: usize| {
            let side = usize::from(own(taxon)[k].observed[0] > 0.0);
            checked(counts.values[i * SCORES + k], tails[i][k]).max(least[side])
        };
        let correlation = design
            .space
            .covariance(vectors, score(taxon, 0), score(taxon, 1));
        let p = std::array::from_fn(|k| (sides * p(k)).min(1.0));
        Evidence {
            sign: sign(&own(taxon)[best(p)]),
            p,
            // Lengths of several columns agree less in their tails than one column does.
            correlation: correlation.clamp(0.0, 1.0).powf(2.0 - 1.0 / columns as f64),
            reach: own(taxon)[ABUNDANCE].reach,
            reliability: carried[i],
        }
    };
    let evidence: Vec<_> = tested.iter().enumerate().map(weigh).collect();

    let (mut effects, mut typical) = (Vec::new(), Vec::new());
    if let Some(confidence) = options.confidence.filter(|_| columns == 1) {
        let unit = design.whitening[0] / deviation(study.traits.column(0));
        let estimate = |inverter: &mut Inverter, (&taxon, evidence)| {
            monitor.check()?;
            let effect = inverter.effect(taxon, own(taxon), evidence, 1.0 - confidence);
            Ok(Effect {
                estimate: effect.estimate * unit,
                low: effect.low * unit,
                high: effect.high * unit,
                ..effect
            })
        };
        let taxa = tested.par_iter().zip(&evidence).with_min_len(4);
        effects = taxa
            .map_init(|| Inverter::new(design, &tables, vectors), estimate)
            .collect::<Result<_, Error>>()?;
        typical.extend(tables.iter().map(|table| table.typical[0] * unit));
    }
    let spare = |row_of: &[Option<usize>]| {
        (0..row_of.len())
            .filter(|&row| row_of[row].is_none())
            .collect()
    };
    Ok(Analysis {
        taxa: tested.iter().map(|&taxon| options.taxa[taxon]).collect(),
        global: global(&counts, &evidence),
        spare_rows: design
            .frames
            .iter()
            .map(|frame| spare(&frame.row_of))
            .collect(),
        permutations: counts
            .values
            .iter()
            .map(|c| c.replicates)
            .max()
            .unwrap_or(0),
        arrangements: design.arrangements,
        p: evidence.iter().map(Evidence::p_value).collect(),
        weighted_p: weighted_p(&evidence),
        by_prevalence: evidence.iter().map(|e| best(e.p) != ABUNDANCE).collect(),
        effects,
        typical,
    })
}

fn sign(score: &Joined) -> f64 {
    match score.observed.as_slice() {
        [only] => only.signum(),
        _ => 0.0,
    }
}

/// The least p-value that a taxon's carriers allow, in the lower and the upper tail.
fn least_p(design: &Design, tables: &[Scores], taxon: usize) -> [f64; 2] {
    if design.columns() > 1 && !design.scheme.flips() {
        return [design.least_p(); 2];
    }
    let each = tables.iter().filter_map(|table| {
        let column = table.reads.column_of[taxon]?;
        let carriers = table.reads.taxa[column].carriers;
        Some(
            table
                .frame
                .chance_of_sides(table.reads.counts(column), carriers),
        )
    });
    let least = each.fold([1.0; 2], |a, b| [b[0].min(a[0]), b[1].min(a[1])]);
    least.map(|p| p.max(design.least_p()))
}

/// A taxon's [`reliability`], in the table that has it most often.
pub fn carried(tables: &[Scores], taxon: usize) -> f64 {
    let each = tables.iter().filter_map(|table| {
        let carriers = table.reads.taxa[table.reads.column_of[taxon]?].carriers;
        Some(reliability(carriers, table.frame.projection.rows()))
    });
    each.fold(0.0, f64::max)
}

/// If no replicate reaches the observed sum, the strongest taxon may show more than their count.
fn global(counts: &Counts, evidence: &[Evidence]) -> f64 {
    let least = evidence.iter().map(Evidence::p_value).fold(1.0, f64::min);
    match counts.global.hits {
        0 => counts.global.p().min(least * evidence.len() as f64),
        _ => counts.global.p(),
    }
}
