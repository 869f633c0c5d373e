//! What goes in: tables whose samples and taxa are already matched, and what is known of the samples.

use std::cmp::Reverse;

use combiseq_resampling::{Groups, Scheme};
use ndarray::ArrayView2;

use crate::{Error, Reads};

/// Each sample of a table of relative abundances is rescaled to this total.
const RELATIVE_TOTAL: f64 = 10_000.0;

/// Samples in rows and taxa in columns.
#[derive(Debug, Clone, Copy)]
pub enum Counts<'a> {
    Dense(ArrayView2<'a, f64>),
    /// Compressed columns: column `j` has the cells `starts[j]..starts[j + 1]`.
    Sparse {
        starts: &'a [i32],
        rows: &'a [i32],
        values: &'a [f64],
    },
}

impl Counts<'_> {
    /// The same cells for a shorter time, which `ndarray`'s views must be asked for.
    pub(crate) fn reborrow(&self) -> Counts<'_> {
        match *self {
            Self::Dense(cells) => Counts::Dense(cells.reborrow()),
            Self::Sparse {
                starts,
                rows,
                values,
            } => Counts::Sparse {
                starts,
                rows,
                values,
            },
        }
    }

    /// Visits the row and value of each stored cell of a column, in order. Some may be zero.
    #[inline]
    pub fn for_each(&self, column: usize, mut visit: impl FnMut(usize, f64)) {
        match self {
            Self::Dense(cells) => {
                let cells = cells.column(column).into_iter().enumerate();
                cells.for_each(|(row, &value)| visit(row, value));
            }
            Self::Sparse {
                starts,
                rows,
                values,
            } => {
                let cells = starts[column] as usize..starts[column + 1] as usize;
                cells.for_each(|cell| visit(rows[cell] as usize, values[cell]));
            }
        }
    }
}

#[derive(Debug, Clone)]
pub struct Table<'a> {
    pub counts: Counts<'a>,
    /// The sample of each row.
    pub samples: Vec<usize>,
    /// The taxon of each column.
    pub taxa: Vec<usize>,
    column_of: Vec<Option<usize>>,
    /// The factor that turns each row into counts.
    scale: Vec<f64>,
    pub(crate) reads: Reads<'a>,
}

impl<'a> Table<'a> {
    /// `samples` and `taxa` number the rows and columns, alike in all tables of a study.
    pub fn new(counts: Counts<'a>, samples: Vec<usize>, taxa: Vec<usize>, relative: bool) -> Self {
        let mut column_of = vec![None; taxa.iter().max().map_or(0, |last| last + 1)];
        for (column, &taxon) in taxa.iter().enumerate() {
            column_of[taxon] = Some(column);
        }
        let scale = vec![1.0; samples.len()];
        let mut table = Self {
            counts,
            samples,
            taxa,
            column_of,
            reads: Reads::default(),
            scale,
        };
        if relative {
            let totals = table.totals(&table.taxa);
            let factor = |total: f64| {
                if total > 0.0 {
                    RELATIVE_TOTAL / total
                } else {
                    0.0
                }
            };
            table.scale = totals.into_iter().map(factor).collect();
        }
        table
    }

    pub fn with_reads(self, reads: Reads<'a>) -> Self {
        Self { reads, ..self }
    }

    pub fn column(&self, taxon: usize) -> Option<usize> {
        self.column_of.get(taxon).copied().flatten()
    }

    /// Visits the row and count of a taxon's stored cells, if this table lists it.
    #[inline]
    pub fn for_each(&self, taxon: usize, mut visit: impl FnMut(usize, f64)) {
        if let Some(column) = self.column(taxon) {
            self.counts
                .for_each(column, |row, value| visit(row, value * self.scale[row]));
        }
    }

    /// The factor between a row's stored cells and the values that [`Self::for_each`] gives.
    pub fn scale(&self, row: usize) -> f64 {
        self.scale[row]
    }

    /// How many rows have a taxon.
    pub fn carriers(&self, taxon: usize) -> usize {
        let mut carriers = 0;
        self.for_each(taxon, |_, value| carriers += usize::from(value > 0.0));
        carriers
    }

    /// Each row's total over `taxa`.
    pub fn totals(&self, taxa: &[usize]) -> Vec<f64> {
        let mut totals = vec![0.0; self.samples.len()];
        for &taxon in taxa {
            self.for_each(taxon, |row, count| totals[row] += count);
        }
        totals
    }
}

/// The tables, and what is known of their samples.
#[derive(Debug, Clone)]
pub struct Study<'a> {
    pub tables: Vec<Table<'a>>,
    pub traits: ArrayView2<'a, f64>,
    /// A row for each row of each table in turn, since a sample's batch, say, may differ between
    /// tables. Includes the indicators of the strata, where they are wanted in the model.
    pub confounders: ArrayView2<'a, f64>,
    pub clusters: Option<Vec<usize>>,
    /// Whether the trait is compared within the clusters, and not between them.
    pub within: bool,
    pub strata: Option<Vec<usize>>,
}

impl Study<'_> {
    /// The independent units: the clusters, or else the samples.
    pub fn units(&self) -> Groups {
        let label = |sample: usize| self.clusters.as_ref().map_or(sample, |of| of[sample]);
        Groups::new((0..self.traits.nrows()).map(label))
    }

    /// The tables that have each of some groups of samples.
    pub fn tables_of(&self, groups: &Groups) -> Vec<TableSet> {
        let mut sets = vec![TableSet::default(); groups.len()];
        for (t, table) in self.tables.iter().enumerate() {
            for group in table.samples.iter().map(|&sample| groups.of[sample]) {
                sets[group] = sets[group].with(t);
            }
        }
        sets
    }

    /// A trait that is compared within clusters changes sign in whole clusters. Any other moves
    /// between units of the same stratum and tables.
    pub fn scheme(&self) -> Result<Scheme, Error> {
        let units = self.units();
        if self.within {
            return Ok(Scheme::flipping(units));
        }
        let tables = self.tables_of(&units);
        let kind = |unit: usize| tables[unit].order();
        Ok(Scheme::permuting(units, self.strata.as_deref(), kind)?)
    }

    /// Whether any replicate of `scheme` differs from the observed data.
    pub fn can_change_trait(&self, scheme: &Scheme) -> bool {
        if scheme.flips() {
            return true;
        }
        let mut traits = vec![Vec::new(); scheme.places()];
        for (sample, row) in self.traits.rows().into_iter().enumerate() {
            traits[scheme.place(sample)] = row.iter().map(|x| (x + 0.0).to_bits()).collect();
        }
        scheme.arrangements(traits.into_iter(), |_| false) > 1.0
    }

    /// The places of a table's rows among those of all tables.
    pub fn stacked_rows(&self, table: usize) -> std::ops::Range<usize> {
        let start = self.tables[..table].iter().map(|t| t.samples.len()).sum();
        start..start + self.tables[table].samples.len()
    }
}

/// The tables that have a sample, or that list a taxon.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct TableSet(u64);

impl TableSet {
    pub const CAPACITY: usize = 64;

    pub fn all(tables: &[Table]) -> Result<Self, Error> {
        if tables.len() > Self::CAPACITY {
            return Err(Error::TooManyTables);
        }
        Ok((0..tables.len()).fold(Self::default(), Self::with))
    }

    pub fn listing(tables: &[Table], taxon: usize) -> Self {
        let listing = (0..tables.len()).filter(|&t| tables[t].column(taxon).is_some());
        listing.fold(Self::default(), Self::with)
    }

    pub fn with(self, table: usize) -> Self {
        Self(self.0 | 1 << table)
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        let end = Self::CAPACITY - self.0.leading_zeros() as usize;
        (0..end).filter(move |table| self.0 >> table & 1 == 1)
    }

    /// Sorts larger sets first, then sets of earlier tables: both, the first only, the second only.
    pub fn order(self) -> Reverse<(usize, u64)> {
        Reverse((self.len(), self.0.reverse_bits()))
    }
}
