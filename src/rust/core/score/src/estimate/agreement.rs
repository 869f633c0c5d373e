//! Whether the tables agree on a taxon's effect. They may share samples.

use nalgebra::{DMatrix, DVector};

use crate::normal::{self, either};
use crate::score::{ABUNDANCE, Mixture, Score, Scorer, Taxon};
use crate::test::{Evidence, Null, Outcome};

/// A table needs this many carriers to have a say in the heterogeneity.
const ENOUGH_CARRIERS: f64 = 5.0;
/// A taxon rests on one table if the others together fall short of this z-value (one-sided 0.05).
const SUPPORT: f64 = 1.645;
/// Added to the tables' variances, relatively, since two of them can be nearly the same.
const RIDGE: f64 = 0.02;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Agreement {
    /// The p-value of the test that the effect is the same in all tables. NaN if only one shows it.
    pub heterogeneity: f64,
    /// The share of the variation between tables that chance does not explain.
    pub i_squared: f64,
    /// The p-value of the test that fewer than two tables have an effect in the joint direction.
    pub replicated: f64,
    pub rests_on_one: bool,
}

/// `estimate` is the joint log fold change.
pub fn agreement(
    scorer: &Scorer,
    nulls: &[Null],
    taxon: &Taxon,
    evidence: &Evidence,
    estimate: f64,
) -> Agreement {
    let scores = scorer.trial(taxon, 0.0, |_, x| Some(x.starting_with(evidence.best())));
    let mut at_none = Statistics::new(scorer, nulls, &scores);
    at_none.z *= evidence.sign();
    let own_p = |(&t, &z): (&usize, &f64)| {
        let score = scores[t].as_ref().filter(|_| z > 0.0)?;
        // The score is the better of two.
        Some(either(
            [Outcome::tested(score, nulls).p; 2],
            evidence.correlation,
        ))
    };
    let each = at_none.tables.iter().zip(&at_none.z);
    let mut p: Vec<f64> = each.map(|table| own_p(table).unwrap_or(1.0)).collect();
    p.sort_unstable_by(f64::total_cmp);
    let mut agreement = Agreement {
        // Bonferroni's partial conjunction test holds under any dependence.
        replicated: p
            .get(1)
            .map_or(f64::NAN, |second| (second * (p.len() - 1) as f64).min(1.0)),
        rests_on_one: p.len() < 2 || at_none.without(at_none.z.imax()).common() < SUPPORT,
        heterogeneity: f64::NAN,
        i_squared: f64::NAN,
    };
    if p.len() > 1 && estimate.is_finite() {
        let has_a_say =
            |_, x: &Mixture| (x.carriers >= ENOUGH_CARRIERS).then(|| x.starting_with(ABUNDANCE));
        let at_estimate = Statistics::new(scorer, nulls, &scorer.trial(taxon, estimate, has_a_say));
        if let freedom @ 1.. = at_estimate.tables.len().saturating_sub(1) {
            let q = at_estimate.cochran().max(1e-12);
            agreement.heterogeneity = normal::p_value(q.sqrt(), freedom);
            agreement.i_squared = (1.0 - freedom as f64 / q).max(0.0);
        }
    }
    agreement
}

/// The standardised statistics of the tables that can show an effect.
struct Statistics {
    tables: Vec<usize>,
    z: DVector<f64>,
    /// How a common effect would move each.
    slopes: DVector<f64>,
    correlation: DMatrix<f64>,
}

impl Statistics {
    fn new(scorer: &Scorer, nulls: &[Null], scores: &[Option<Score>]) -> Self {
        let each = scores.iter().enumerate().filter_map(|(t, score)| {
            let (score, mass) = (score.as_ref()?, scorer.tables[t].term.mass);
            let outcome = Outcome::untested(score, nulls);
            (mass > 1e-9 && outcome.variance > 1e-12 * mass).then_some((t, score, outcome))
        });
        let own: Vec<_> = each.collect();
        let slope = |(t, score, outcome): (usize, &Score, Outcome)| {
            score.slope * scorer.tables[t].term.information[0] / outcome.variance.sqrt()
        };
        let correlation = |a: usize, b: usize| {
            let (a, b, null) = (own[a], own[b], nulls.last().expect("there is a null"));
            match a.0 == b.0 {
                true => 1.0 + RIDGE,
                false => {
                    null.covariance(&a.1.values, &b.1.values) / (a.2.variance * b.2.variance).sqrt()
                }
            }
        };
        Self {
            tables: own.iter().map(|own| own.0).collect(),
            z: DVector::from_fn(own.len(), |a, _| own[a].2.z()),
            slopes: DVector::from_fn(own.len(), |a, _| slope(own[a])),
            correlation: DMatrix::from_fn(own.len(), own.len(), correlation),
        }
    }

    fn without(&self, a: usize) -> Self {
        Self {
            tables: [&self.tables[..a], &self.tables[a + 1..]].concat(),
            z: self.z.clone().remove_row(a),
            slopes: self.slopes.clone().remove_row(a),
            correlation: self.correlation.clone().remove_row(a).remove_column(a),
        }
    }

    /// `x' correlation^-1 y`
    fn product(&self, x: &DVector<f64>, y: &DVector<f64>) -> f64 {
        let solved = self.correlation.clone().lu().solve(y);
        solved.map_or(0.0, |solved| x.dot(&solved))
    }

    /// The z-value of a common effect.
    fn common(&self) -> f64 {
        let information = self.product(&self.slopes, &self.slopes);
        self.product(&self.slopes, &self.z) / information.max(1e-300).sqrt()
    }

    /// What a common effect leaves of the sum of squares.
    fn cochran(&self) -> f64 {
        self.product(&self.z, &self.z) - self.common().powi(2)
    }
}
