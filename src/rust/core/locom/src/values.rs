//! The trait values that each replicate gives to the rows of a design.

use combiseq_resampling::{Groups, Replicate, Scheme};
use combiseq_study::Design;
use ndarray::{Array2, ArrayView1};

/// A key under which standardised values that differ by rounding are nearly always equal.
pub fn rounded(values: ArrayView1<f64>) -> Vec<i64> {
    values.iter().map(|x| (x * 1e13).round() as i64).collect()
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
            .map(|r| (r.table, scheme.place(r.sample)))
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

        let mut held = Array2::from_elem((n_tables, scheme.places()), u32::MAX);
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

    /// How many distinct replicates there are.
    pub fn arrangements(&self, scheme: &Scheme) -> f64 {
        scheme.arrangements(self.held.columns().into_iter(), |_| false)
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
