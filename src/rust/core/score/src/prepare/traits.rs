//! A trait, and the layout that suits it.

use combiseq_compute::vectors::to_single;
use combiseq_resampling::Groups;
use combiseq_resampling::basis::{deviation, dot, standardise};
use nalgebra::DMatrix;
use ndarray::{ArrayView1, ArrayView2};

use super::units::Unit;
use super::{Comparison, Layout, Samples, balance};
use crate::{Constants, normal};

/// Columns along the samples.
#[derive(Debug, Clone)]
pub struct Trait {
    /// What is tested.
    pub bounded: Vec<Vec<f64>>,
    /// What effects are measured along.
    pub doses: Vec<Vec<f64>>,
    /// One of the first dose, in the trait's own unit.
    pub unit: f64,
    /// For each sample.
    is_known: Vec<bool>,
}

impl Trait {
    /// Columns that are tested as they are: those of a factor, a spline or an interaction.
    pub fn new(columns: ArrayView2<f64>) -> Self {
        let unit = deviation(columns.column(0));
        let doses: Vec<_> = columns.columns().into_iter().map(|x| &x / unit).collect();
        let centred = |x: &ndarray::Array1<f64>| (x - x.mean().unwrap_or(0.0)).to_vec();
        let doses: Vec<Vec<f64>> = doses.iter().map(centred).collect();
        Self {
            bounded: doses.clone(),
            is_known: vec![true; columns.nrows()],
            doses,
            unit,
        }
    }

    /// A number, of which only the ranks count. It is NaN where it is missing.
    pub fn ranked(values: ArrayView1<f64>) -> Self {
        let known: Vec<f64> = values.iter().copied().filter(|x| !x.is_nan()).collect();
        let mut scores = normal::scores(&known).into_iter();
        let score = |x: &f64| if x.is_nan() { None } else { scores.next() };
        let bounded: Vec<f64> = values.iter().map(score).map(|x| x.unwrap_or(0.0)).collect();
        Self {
            is_known: values.iter().map(|x| !x.is_nan()).collect(),
            doses: vec![bounded.clone()],
            bounded: vec![bounded],
            unit: 1.0,
        }
    }

    /// A number whose effects are in its own unit, once wild values are pulled in. Taxa may follow a
    /// skewed one as it is, or more nearly its logarithm, so it is tested as the sum of that dose
    /// and its normal scores.
    pub fn number(values: ArrayView1<f64>, constants: &Constants) -> Self {
        let mut distinct = values.to_vec();
        distinct.sort_unstable_by(f64::total_cmp);
        distinct.dedup();
        let beyond = (distinct.len() as f64 * constants.wild_share) as usize;
        let (low, high) = (distinct[beyond], distinct[distinct.len() - 1 - beyond]);
        let tamed = values.mapv(|x| x.clamp(low - (high - low), high + (high - low)));
        let (dose, ranked) = (standardise(tamed.view()), Self::ranked(values));
        let both = ranked.bounded[0]
            .iter()
            .zip(&dose)
            .map(|(score, dose)| score + dose);
        Self {
            bounded: vec![both.collect()],
            doses: vec![dose],
            unit: deviation(tamed.view()),
            ..ranked
        }
    }

    /// The layout in which it is tested.
    ///
    /// Two refinements make the null distribution more nearly right, and cost little as a rule. Each
    /// is left out if it would take most of the trait's variance. The trait is then itself made of the
    /// covariates, as a product of arm and time is, and only the model as it was given can show it.
    pub fn layout(
        &self,
        samples: &Samples,
        comparison: Comparison,
        constants: &Constants,
    ) -> Layout {
        let layout = |units: Vec<Unit>, flexible| Layout::new(samples, comparison, units, flexible);
        let refine = |given: Layout, refined: Layout, least: f64| {
            // No coding of a factor changes a ratio of determinants.
            let left = |layout: &Layout| gram(&self.residuals(layout)).determinant();
            if left(&refined) > least.powi(self.bounded.len() as i32) * left(&given) {
                refined
            } else {
                given
            }
        };
        let mut best = layout(samples.units(comparison, &self.is_known), None);
        if let Some(take_part) = self.evened_out(&best, constants) {
            best = layout(samples.units(comparison, &take_part), None);
        }
        let uncertain = self.uncertain(best.units.clone());
        if uncertain.len() < best.units.len() {
            best = refine(best, layout(uncertain, None), constants.least_kept);
        }
        if samples.covariates[0].is_empty() && comparison != Comparison::Between {
            return best;
        }
        let flexible = layout(best.units.clone(), Some(constants));
        refine(best, flexible, constants.least_left)
    }

    /// More samples show more taxa, however shallow they are. So if the number that a cluster has goes
    /// with the trait beyond chance, it is balanced as depth is. Gives the samples that then take part.
    fn evened_out(&self, layout: &Layout, constants: &Constants) -> Option<Vec<bool>> {
        if layout.comparison != Comparison::Between {
            return None;
        }
        let logs: Vec<f64> = layout
            .units
            .iter()
            .map(|unit| (unit.samples.len() as f64).ln())
            .collect();
        let (left, sides) = (
            layout.projection.residual(&logs),
            with_sum(self.residuals(layout)),
        );
        let by_chance = constants.beyond_chance.powi(2) * dot(&left, &left)
            / layout.projection.freedom() as f64;
        if !sides
            .iter()
            .any(|side| dot(side, &left).powi(2) > by_chance * dot(side, side) + 1e-12)
        {
            return None;
        }
        let sides: Vec<_> = sides.iter().map(|side| to_single(side)).collect();
        let log_keep = balance(&to_single(&logs), &sides, &layout.projection.blocks);
        let mut take_part = vec![false; self.is_known.len()];
        for (Unit { samples, .. }, log_keep) in layout.units.iter().zip(log_keep) {
            let kept = ((samples.len() as f32 * log_keep.exp()).round() as usize).max(1);
            (0..kept)
                .for_each(|i| take_part[samples[(2 * i + 1) * samples.len() / (2 * kept)]] = true);
        }
        Some(take_part)
    }

    /// Leaves out the units whose trait is certain: all in their block have the same, or all with
    /// their level of a factor.
    fn uncertain(&self, mut units: Vec<Unit>) -> Vec<Unit> {
        loop {
            let count = units.len();
            for factor in 0..=units.first().map_or(0, |unit| unit.levels.len()) {
                let level = |unit: &Unit| *unit.levels.get(factor).unwrap_or(&unit.block);
                let groups = Groups::new(units.iter().map(level));
                let mut varies = vec![false; groups.len()];
                for (unit, &group) in units.iter().zip(&groups.of) {
                    let first = &units[groups.first[group]];
                    let differs = |x: &Vec<f64>| (unit.mean(x) - first.mean(x)).abs() > 1e-9;
                    varies[group] |= self.bounded.iter().any(differs);
                }
                let mut kept = groups.of.iter().map(|&group| varies[group]);
                units.retain(|_| kept.next() == Some(true));
            }
            if units.len() == count {
                return units;
            }
        }
    }

    pub fn residuals(&self, layout: &Layout) -> Vec<Vec<f64>> {
        let residual = |x: &Vec<f64>| layout.projection.residual(&layout.means(x));
        self.bounded.iter().map(residual).collect()
    }
}

/// Several columns and their sum. Of a factor's residuals, that is each level against the rest.
pub fn with_sum(mut columns: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    if columns.len() > 1 {
        let sum = |i: usize| columns.iter().map(|column| column[i]).sum();
        columns.push((0..columns[0].len()).map(sum).collect());
    }
    columns
}

pub fn products(a: &[Vec<f64>], b: &[Vec<f64>]) -> DMatrix<f64> {
    DMatrix::from_fn(a.len(), b.len(), |i, j| dot(&a[i], &b[j]))
}

pub fn gram(columns: &[Vec<f64>]) -> DMatrix<f64> {
    products(columns, columns)
}
