//! The trait values that each replicate gives to the rows of a design.

use combiseq_resampling::{Groups, Replicate, Scheme};
use combiseq_study::{Design, Row};
use ndarray::{Array2, ArrayView1, Axis};

/// A key under which standardised values that differ by rounding are nearly always equal.
pub fn rounded(values: ArrayView1<f64>) -> Vec<i64> {
    values.iter().map(|x| (x * 1e13).round() as i64).collect()
}

/// A design's residuals, split into what moves in a replicate and what stays.
///
/// Where units are permuted, what moves is a unit's mean in each table. What stays is nothing,
/// unless they are clusters and a confounder varies within them. Where signs flip, all moves.
#[derive(Debug)]
pub struct TraitValues {
    /// Rows by trait columns.
    pub staying: Array2<f64>,
    /// The distinct values that move, by trait columns. Those of one table are neighbours.
    pub pool: Array2<f64>,
    /// For each table, its rows of `pool`.
    pub pool_of_table: Vec<std::ops::Range<usize>>,
    /// Tables by places: the row of `pool` that each holds in the observed data.
    held: Array2<u32>,
    /// The table and the place of each row.
    places: Vec<(usize, usize)>,
    /// Each row's own value of `pool`, and then the one with the other sign, if signs flip.
    own: Array2<u32>,
}

impl TraitValues {
    pub fn new(design: &Design, scheme: &Scheme, n_tables: usize) -> Self {
        let place = |row: &Row| (row.table, scheme.place(row.sample));
        let places: Vec<_> = design.rows.iter().map(place).collect();
        let mut staying = Array2::zeros(design.residuals.dim());
        if !scheme.flips() {
            let groups = Groups::new(&places);
            for (mut column, all) in staying
                .columns_mut()
                .into_iter()
                .zip(design.residuals.columns())
            {
                column.assign(&ArrayView1::from(&groups.deviations(&all.to_vec())));
            }
        }
        let (moving, signs) = (
            &design.residuals - &staying,
            1 + usize::from(scheme.flips()),
        );
        let signed = Array2::from_shape_fn((places.len() * signs, moving.ncols()), |(i, k)| {
            moving[(i / signs, k)] * [1.0, -1.0][i % signs]
        });
        let table_of = |i: usize| places[i / signs].0;
        let values = signed.rows().into_iter().enumerate();
        let distinct = Groups::new(values.map(|(i, value)| (table_of(i), rounded(value))));
        let own = Array2::from_shape_fn((places.len(), signs), |(row, sign)| {
            distinct.of[row * signs + sign] as u32
        });

        let mut held = Array2::from_elem((n_tables, scheme.places()), u32::MAX);
        places
            .iter()
            .zip(own.column(0))
            .for_each(|(&place, &id)| held[place] = id);
        let before = |table| distinct.first.partition_point(|&i| table_of(i) < table);
        let pool = signed.select(Axis(0), &distinct.first);
        Self {
            pool: pool.as_standard_layout().into_owned(),
            pool_of_table: (0..n_tables).map(|t| before(t)..before(t + 1)).collect(),
            staying,
            held,
            places,
            own,
        }
    }

    /// How many distinct replicates there are.
    pub fn arrangements(&self, scheme: &Scheme) -> f64 {
        if !scheme.flips() {
            return scheme.arrangements(self.held.columns().into_iter(), |_| false);
        }
        let mut is_zero = vec![true; scheme.places()];
        for (&(_, place), own) in self.places.iter().zip(self.own.rows()) {
            is_zero[place] &= own[0] == own[1];
        }
        scheme.arrangements(is_zero.into_iter(), |&is_zero| is_zero)
    }

    /// The row of `pool` that a row of the design has in the observed data.
    pub fn own(&self, row: usize) -> u32 {
        self.own[(row, 0)]
    }

    /// The row of `pool` that each row of the design gets.
    pub fn dealt(&self, replicate: Replicate) -> Vec<u32> {
        let (held, width) = (
            self.held.as_slice().expect("stored by row"),
            self.held.ncols(),
        );
        let places = self.places.iter();
        match replicate {
            Replicate::Permuted(givers) => places
                .map(|&(table, place)| held[table * width + givers[place] as usize])
                .collect(),
            Replicate::Flipped(flips) => places
                .enumerate()
                .map(|(row, &(_, place))| self.own[(row, flips[place] as usize)])
                .collect(),
            Replicate::Observed | Replicate::Without(_) => self.own.column(0).to_vec(),
        }
    }
}
