//! One score for each unit and taxon, from those of the tables.

use combiseq_compute::vectors::to_single;
use combiseq_study::TableSet;

use super::levels::{ABUNDANCE, Mixture, SCORES, joint_reliability};
use super::table::{Score, TableScorer, TableTaxon};
use super::weights::best_weights;
use crate::Context;
use crate::prepare::{Layout, Term};

/// Scores any taxon for one term. It stores no scores, so memory does not grow with the taxa.
#[derive(Debug)]
pub struct Scorer<'a> {
    pub layout: &'a Layout,
    pub tables: Vec<TableScorer<'a>>,
    pub context: Context<'a>,
    /// For each kind of unit, its part in the variance of the term's residuals.
    masses: Vec<f64>,
}

/// One taxon, in each table that has it.
pub struct Taxon<'a> {
    pub tables: Vec<Option<TableTaxon<'a>>>,
}

impl<'a> Scorer<'a> {
    pub fn new(
        layout: &'a Layout,
        term: &Term,
        tables: Vec<TableScorer<'a>>,
        context: Context<'a>,
    ) -> Self {
        let variances = to_single(&term.variances);
        let mass = |(_, members): &(_, Vec<f32>)| context.vectors.sum([members, &variances]);
        Self {
            masses: layout.kinds.iter().map(mass).collect(),
            layout,
            tables,
            context,
        }
    }

    pub fn taxon(&self, taxon: usize) -> Taxon<'a> {
        Taxon {
            tables: self.tables.iter().map(|table| table.taxon(taxon)).collect(),
        }
    }

    pub fn reliability(&self, taxon: usize) -> f64 {
        let carriers = self
            .tables
            .iter()
            .map(|table| table.mixtures[taxon].carriers);
        joint_reliability(carriers, self.layout, self.context.constants)
    }

    /// Its two scores.
    pub fn scores(&self, taxon: &Taxon) -> [Score; SCORES] {
        let mut own = [Vec::new(), Vec::new()];
        for (table, taxon) in self.tables.iter().zip(&taxon.tables) {
            let scores = taxon
                .as_ref()
                .map(|x| table.scores::<SCORES>(x, x.mixture, 0.0).map(Some));
            for (own, score) in own.iter_mut().zip(scores.unwrap_or_default()) {
                own.push(score);
            }
        }
        let mut kinds = 0..;
        own.map(|own| {
            let own = self.in_layout(own);
            let weights = self.table_weights(&own, kinds.next() == Some(ABUNDANCE));
            self.add_up(own, &weights)
        })
    }

    /// The [`Self::table_weights`] of its abundance score.
    pub fn abundance_weights(&self, taxon: &Taxon) -> Vec<f64> {
        match self.tables.len() {
            1 => Vec::new(),
            _ => self.table_weights(&self.trial(taxon, 0.0, |_, x| Some(x.clone())), true),
        }
    }

    /// Each table's first score, [`Self::in_layout`], once a log fold change of `effect` is thinned
    /// away. `choose` takes a table's number and the taxon's mixture there, and gives the one to use.
    pub fn trial(
        &self,
        taxon: &Taxon,
        effect: f64,
        choose: impl Fn(usize, &Mixture) -> Option<Mixture>,
    ) -> Vec<Option<Score>> {
        let score = |(t, (table, taxon)): (usize, (&TableScorer, &Option<TableTaxon>))| {
            let taxon = taxon.as_ref()?;
            let [score] = table.scores(taxon, &choose(t, taxon.mixture)?, effect);
            Some(score)
        };
        self.in_layout(
            self.tables
                .iter()
                .zip(&taxon.tables)
                .enumerate()
                .map(score)
                .collect(),
        )
    }

    /// Each table's score, along all of the layout's units.
    fn in_layout(&self, mut scores: Vec<Option<Score>>) -> Vec<Option<Score>> {
        for (score, table) in scores.iter_mut().zip(&self.tables) {
            let units = &table.frame.units;
            if let Some(score) = score
                .as_mut()
                .filter(|_| units.len() < self.layout.units.len())
            {
                let mut values = vec![0.0; self.layout.projection.len()];
                units
                    .iter()
                    .zip(&score.values)
                    .for_each(|(&unit, &x)| values[unit] = x);
                score.values = values;
            }
        }
        scores
    }

    /// For each kind of unit, the weight of each table, if there are several. One that all but misses
    /// the taxon gets none, and two that agree do not count twice.
    fn table_weights(&self, scores: &[Option<Score>], of_abundance: bool) -> Vec<f64> {
        let (vectors, tables) = (self.context.vectors, scores.len());
        if tables == 1 {
            return Vec::new();
        }
        let mut weights = vec![0.0; self.layout.kinds.len() * tables];
        for ((kind, _), weights) in self.layout.kinds.iter().zip(weights.chunks_mut(tables)) {
            let own: Vec<_> = kind
                .iter()
                .filter_map(|t| Some((t, scores[t].as_ref()?)))
                .collect();
            let (mut signals, mut deviations) = (Vec::new(), Vec::new());
            for &(t, score) in &own {
                let units = self.tables[t].frame.units.len() as f64;
                let deviation = (vectors.sum([&score.values[..]; 2]) / units + 1e-14).sqrt();
                deviations.push(deviation);
                // A change of presence shows in a table whatever its slope under thinning.
                signals.push(if of_abundance {
                    score.slope
                } else {
                    (score.slope * deviation).sqrt()
                });
            }
            let of_pair = |i: usize| match (i / own.len(), i % own.len()) {
                (a, b) if a < b => self.correlation(own[a], own[b]),
                _ => 0.0,
            };
            let correlations: Vec<f64> = (0..own.len().pow(2)).map(of_pair).collect();
            let correlation = |a: usize, b: usize| correlations[a.min(b) * own.len() + a.max(b)];
            let best = best_weights(&signals, &deviations, correlation);
            own.iter()
                .zip(best)
                .for_each(|(&(t, _), weight)| weights[t] = weight);
        }
        weights
    }

    /// Of two tables' scores, over the units that both have.
    fn correlation(&self, (s, a): (usize, &Score), (t, b): (usize, &Score)) -> f64 {
        let (vectors, both) = (self.context.vectors, TableSet::default().with(s).with(t));
        let squares = |x: &Score| -> f64 {
            let kinds = self
                .layout
                .kinds
                .iter()
                .filter(|(kind, _)| both.iter().all(|t| kind.iter().any(|own| own == t)));
            kinds
                .map(|(_, members)| vectors.sum([members, &x.values, &x.values]))
                .sum()
        };
        (vectors.sum([&a.values, &b.values]) / (squares(a) * squares(b) + 1e-60).sqrt())
            .clamp(0.0, 1.0)
    }

    /// Each table's mean weight, over its units' parts in the variance.
    pub fn table_shares(&self, weights: &[f64]) -> Vec<f64> {
        let tables = self.tables.len();
        let share = |t: usize| {
            let (mut sum, mut all) = (0.0, 1e-300);
            for (k, ((kind, _), mass)) in self.layout.kinds.iter().zip(&self.masses).enumerate() {
                if kind.iter().any(|own| own == t) {
                    (sum, all) = (
                        sum + mass * weights.get(k * tables + t).unwrap_or(&1.0),
                        all + mass,
                    );
                }
            }
            sum / all
        };
        (0..tables).map(share).collect()
    }

    /// The sum of scores [`Self::in_layout`], with [`Self::table_weights`].
    pub fn add_up(&self, mut scores: Vec<Option<Score>>, weights: &[f64]) -> Score {
        if let [only @ Some(_)] = scores.as_mut_slice() {
            return only.take().expect("it was just matched");
        }
        let mut sum = Score {
            values: vec![0.0; self.layout.projection.len()],
            slope: 0.0,
            hidden: 0.0,
            of_shift: 0.0,
            range: None,
        };
        for (t, (score, share)) in scores.iter().zip(self.table_shares(weights)).enumerate() {
            let Some(score) = score else { continue };
            let own = weights.iter().skip(t).step_by(scores.len());
            for ((_, members), &weight) in self.layout.kinds.iter().zip(own).filter(|x| *x.1 > 0.0)
            {
                let each = sum.values.iter_mut().zip(members).zip(&score.values);
                each.for_each(|((sum, member), x)| *sum += weight as f32 * member * x);
            }
            sum.slope += share * score.slope * self.tables[t].term.mass;
            if let Some(range) = &score.range {
                sum.range = Some(sum.range.map_or(range * share, |sum| sum + range * share));
            }
            sum.of_shift += share * share * score.of_shift;
            sum.hidden += share * share * score.hidden;
        }
        self.layout
            .projection
            .apply(self.context.vectors, &mut sum.values);
        sum
    }
}
