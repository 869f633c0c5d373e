//! Resampling: which units are independent, which may be exchanged, and what trait values each
//! replicate gives to the rows.

use ndarray::{Array2, ArrayView1};
use statrs::function::factorial::ln_factorial;

use crate::Error;
use crate::basis::Basis;
use crate::design::{Design, Groups, rounded, standardise};
use crate::shuffle::Shuffler;
use crate::study::{Study, TableSet};

/// A version of the data to fit.
#[derive(Debug, Clone, Copy)]
pub enum Replicate<'a> {
    Observed,
    /// The mover in each place of the scheme gives its trait to the mover that belongs there.
    Permuted(&'a [u32]),
    /// The observed data without one independent unit.
    Without(usize),
}

impl Replicate<'_> {
    pub fn without(self) -> Option<usize> {
        match self {
            Self::Without(unit) => Some(unit),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub struct Scheme {
    /// The independent units: samples, or clusters of them.
    pub units: Groups,
    /// Whether the trait varies within clusters, and is permuted there.
    pub within: bool,
    /// The mover of each sample: itself, or its cluster if clusters move as wholes. Movers are
    /// numbered so that those that may be exchanged are neighbours.
    mover_of: Vec<usize>,
    /// The number of movers in each exchangeable block.
    blocks: Vec<usize>,
}

impl Scheme {
    pub fn new(study: &Study) -> Result<Self, Error> {
        let n = study.traits.nrows();
        let label =
            |labels: &Option<Vec<usize>>, or: usize, i: usize| labels.as_ref().map_or(or, |l| l[i]);
        let units = Groups::new((0..n).map(|i| label(&study.clusters, i, i)));
        let stratum = |sample| label(&study.strata, 0, sample);
        let within = varies_within(study, &units)?;
        let movers = if within {
            Groups::new(0..n)
        } else {
            units.clone()
        };

        let astray = |&i: &usize| stratum(i) != stratum(movers.first[movers.of[i]]);
        let samples: Vec<usize> = (0..n).filter(astray).collect();
        if !samples.is_empty() {
            return Err(Error::ClustersSpanStrata { samples });
        }

        // Within a block, movers follow the first table that has them, as the seed's meaning needs.
        let mut tables = vec![TableSet::default(); movers.len()];
        let mut order = Vec::new();
        for (t, table) in study.tables.iter().enumerate() {
            for mover in table.samples.iter().map(|&sample| movers.of[sample]) {
                if tables[mover].len() == 0 {
                    order.push(mover);
                }
                tables[mover] = tables[mover].with(t);
            }
        }
        let block = |&mover: &usize| {
            let sample = movers.first[mover];
            (
                within.then_some(units.of[sample]),
                stratum(sample),
                tables[mover].order(),
            )
        };
        order.sort_by_key(block);
        let mut place = vec![0; movers.len()];
        order
            .iter()
            .enumerate()
            .for_each(|(i, &mover)| place[mover] = i);
        let scheme = Self {
            mover_of: movers.of.iter().map(|&mover| place[mover]).collect(),
            blocks: order
                .chunk_by(|a, b| block(a) == block(b))
                .map(<[_]>::len)
                .collect(),
            within,
            units,
        };
        Ok(scheme)
    }

    pub fn movers(&self) -> usize {
        self.blocks.iter().sum()
    }

    /// The next `count` permutations, one after another, in the memory of `permutations`.
    /// Each block draws all of its own in turn.
    pub fn draw(
        &self,
        shuffler: &mut Shuffler,
        count: usize,
        mut permutations: Vec<u32>,
    ) -> Vec<u32> {
        let movers: Vec<u32> = (0..self.movers() as u32).collect();
        permutations.resize(count * movers.len(), 0);
        let mut start = 0;
        for size in &self.blocks {
            let block = start..start + size;
            for permutation in permutations.chunks_exact_mut(movers.len()) {
                shuffler.shuffle(&movers[block.clone()], &mut permutation[block.clone()]);
            }
            start = block.end;
        }
        permutations
    }

    /// The logarithm of the number of distinct ways to deal out `values`, one for each mover.
    fn ln_arrangements<K: std::hash::Hash + Eq>(&self, mut values: impl Iterator<Item = K>) -> f64 {
        let in_block = |&size: &usize| {
            let repeats = Groups::new(values.by_ref().take(size)).sizes();
            let ln_repeats: f64 = repeats.iter().map(|&k| ln_factorial(k as u64)).sum();
            ln_factorial(size as u64) - ln_repeats
        };
        self.blocks.iter().map(in_block).sum()
    }

    /// How many distinct replicates there are, given the values of the design of all tables.
    pub fn arrangements(&self, values: &TraitValues) -> f64 {
        let by_mover = values.held.columns().into_iter().map(|ids| ids.to_vec());
        self.ln_arrangements(by_mover).exp().round()
    }

    pub fn can_change_trait(&self, study: &Study) -> bool {
        let mut traits = vec![Vec::new(); self.movers()];
        for (&mover, row) in self.mover_of.iter().zip(study.traits.rows()) {
            traits[mover] = row.iter().map(|x| (x + 0.0).to_bits()).collect();
        }
        self.ln_arrangements(traits.into_iter()) > 0.0
    }
}

fn varies_within(study: &Study, clusters: &Groups) -> Result<bool, Error> {
    // The rank counts, and not the columns: levels may vary within clusters while their sum does not.
    let mut within = Basis::default();
    for column in study.traits.columns() {
        within.add(clusters.deviations(&standardise(column)));
    }
    match within.rank() {
        0 => Ok(false),
        all if all == study.traits.ncols() => Ok(true),
        _ => Err(Error::TraitPartlyWithinClusters),
    }
}

/// A design's residuals, split into what moves in a replicate and what stays.
///
/// What moves is a mover's mean in each table. What stays is nothing, unless whole clusters move
/// and a confounder varies within them.
#[derive(Debug)]
pub struct TraitValues {
    /// Rows by trait columns.
    pub staying: Array2<f64>,
    /// The distinct values that move, by trait columns. Those of one table are neighbours.
    pub pool: Array2<f64>,
    /// For each table, its rows of `pool`.
    pub pool_of_table: Vec<std::ops::Range<usize>>,
    /// Tables by movers: the row of `pool` that each holds in the observed data.
    held: Array2<u32>,
    /// The table and the mover of each row.
    places: Vec<(usize, usize)>,
}

impl TraitValues {
    pub fn new(design: &Design, scheme: &Scheme, n_tables: usize) -> Self {
        let places: Vec<_> = design
            .rows
            .iter()
            .map(|r| (r.table, scheme.mover_of[r.sample]))
            .collect();
        let groups = Groups::new(&places);
        let mut staying = design.residuals.clone();
        for mut column in staying.columns_mut() {
            let deviations = groups.deviations(&column.to_vec());
            column.assign(&ArrayView1::from(&deviations));
        }
        let moving = &design.residuals - &staying;
        let distinct = Groups::new(
            places
                .iter()
                .zip(moving.rows())
                .map(|(p, v)| (p.0, rounded(v))),
        );

        let mut held = Array2::from_elem((n_tables, scheme.movers()), u32::MAX);
        places
            .iter()
            .zip(&distinct.of)
            .for_each(|(&place, &id)| held[place] = id as u32);
        let before = |table| distinct.first.partition_point(|&row| places[row].0 < table);
        Self {
            pool: moving
                .select(ndarray::Axis(0), &distinct.first)
                .as_standard_layout()
                .into_owned(),
            pool_of_table: (0..n_tables).map(|t| before(t)..before(t + 1)).collect(),
            staying,
            held,
            places,
        }
    }

    /// The row of `pool` that a row of the design has in the observed data.
    pub fn own(&self, row: usize) -> u32 {
        self.held[self.places[row]]
    }

    /// The row of `pool` that each row of the design gets.
    pub fn dealt(&self, replicate: Replicate) -> Vec<u32> {
        let (held, movers) = (
            self.held.as_slice().expect("stored by row"),
            self.held.ncols(),
        );
        let places = self.places.iter();
        match replicate {
            Replicate::Permuted(givers) => places
                .map(|&(table, mover)| held[table * movers + givers[mover] as usize])
                .collect(),
            _ => places
                .map(|&(table, mover)| held[table * movers + mover])
                .collect(),
        }
    }
}
