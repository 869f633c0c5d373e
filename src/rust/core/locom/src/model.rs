//! The regressions of a study: each taxon against the reference, under each weighting.

use combiseq_compute::Monitor;
use combiseq_resampling::{Groups, Replicate, Scheme};
use combiseq_study::{Design, Error, Row, Study, TableSet};
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use crate::Options;
use crate::layout::{Arrangement, Layout};
use crate::logistic::{Equation, Regression, Sums, fit_carefully};

/// Fitting the observed data takes as long as some hundreds of replicates. Counting it as those lets
/// a long run say so before the first replicate.
const STEPS: usize = 400;

/// The weight of a row in which the taxon and the reference have `m` together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Weighting {
    /// `m`, in reads.
    Count,
    /// The mean of `m` over the rows. A taxon that one table lists has count weights instead.
    Equal,
    /// LOCOM2's: `m`, as a share of the sample's total.
    Share,
}

impl Weighting {
    pub fn name(self) -> &'static str {
        match self {
            Self::Count => "count",
            Self::Equal => "equal",
            Self::Share => "share",
        }
    }
}

/// One taxon's regression under one weighting.
#[derive(Debug, Clone)]
pub struct Fit {
    pub taxon: usize,
    pub weighting: Weighting,
    pub layout: usize,
    pub equation: Equation,
    /// The root without the trait, whose coefficients are zero. Permutations start here.
    pub null: Vec<f64>,
    /// The root on the observed data.
    pub observed: Vec<f64>,
    /// How much single rows dominate. Fits that are alike in this take alike many iterations.
    pub concentration: f64,
}

pub struct Model<'a, 'data> {
    pub study: &'a Study<'data>,
    pub scheme: Scheme,
    /// The first is that of all tables.
    pub layouts: Vec<Layout>,
    /// The taxa whose effects can be estimated.
    pub taxa: Vec<usize>,
    pub options: &'a Options,
    pub fits: Vec<Fit>,
    /// For each of `taxa` and each weighting, its fit. The reference has none.
    pub fit_of: Vec<Vec<Option<usize>>>,
    /// For each table and row, the reference's count and the kept taxa's total.
    reference: Vec<Vec<f64>>,
    totals: Vec<Vec<f64>>,
}

impl<'a, 'data> Model<'a, 'data> {
    /// Fits the observed data.
    pub fn new(
        study: &'a Study<'data>,
        options: &'a Options,
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        let all = TableSet::all(&study.tables)?;
        let scheme = study.scheme()?;
        let (mut sets, mut layouts) = (Vec::new(), Vec::new());
        let mut layout_of = |tables: TableSet| {
            if let Some(&(_, layout)) = sets.iter().find(|(set, _)| *set == tables) {
                return layout;
            }
            let layout = Design::new(study, tables).map(|design| {
                layouts.push(Layout::new(design, &scheme, study.tables.len()));
                layouts.len() - 1
            });
            sets.push((tables, layout));
            layout
        };
        layout_of(all).ok_or(Error::TraitDetermined)?;
        let listing = |taxon| TableSet::listing(&study.tables, taxon);
        let placed = |&taxon: &usize| Some((taxon, layout_of(listing(taxon))?));
        let placed: Vec<_> = options.taxa.iter().filter_map(placed).collect();

        let totals = |taxa: &[usize]| study.tables.par_iter().map(|t| t.totals(taxa)).collect();
        let mut model = Self {
            reference: totals(&[options.reference]),
            totals: totals(&options.taxa),
            study,
            scheme,
            layouts,
            taxa: Vec::new(),
            options,
            fits: Vec::new(),
            fit_of: Vec::new(),
        };
        let observed: Vec<_> = model
            .layouts
            .iter()
            .map(|l| l.arrange(Replicate::Observed))
            .collect();
        monitor.expect(STEPS as u64);
        let steps_before = |i: usize| (i * STEPS / placed.len()) as u64;
        let fit_taxon = |(i, &(taxon, layout)): (usize, &(usize, usize))| {
            monitor.check()?;
            monitor.advance(steps_before(i + 1) - steps_before(i));
            let weightings: &[Weighting] = match options.weightings.as_slice() {
                _ if taxon == options.reference => &[],
                [Weighting::Share] => &[Weighting::Share],
                [Weighting::Equal] if study.tables.len() == 1 => &[Weighting::Equal],
                _ if listing(taxon).len() == 1 => &[Weighting::Count],
                all => all,
            };
            let fit = |&weighting| model.fit(taxon, weighting, layout, &observed[layout]);
            Ok(weightings.iter().map(fit).collect())
        };
        let fitted: Vec<Option<Vec<Fit>>> = placed
            .par_iter()
            .enumerate()
            .map(fit_taxon)
            .collect::<Result<_, Error>>()?;

        for ((taxon, _), fits) in placed.into_iter().zip(fitted) {
            let Some(fits) = fits else { continue };
            let fit = |w: usize| Some(model.fits.len() + w.min(fits.len().checked_sub(1)?));
            model
                .fit_of
                .push((0..options.weightings.len()).map(fit).collect());
            model.taxa.push(taxon);
            model.fits.extend(fits);
        }
        if model.fits.is_empty() {
            return Err(Error::TooFewTaxa);
        }
        Ok(model)
    }

    /// The same fits with the trait shuffled within clusters, if flipping their signs is not enough.
    ///
    /// With one case among four controls, a cluster's sum is mostly a little below zero and now and
    /// then far above. Flips would take a run of small negative sums for an effect.
    pub fn shuffled(&self) -> Option<Self> {
        let (study, clusters) = (self.study, &self.scheme.units.of);
        let is_symmetric = |Layout { design, .. }: &Layout| {
            let groups = design
                .rows
                .iter()
                .map(|row| (row.table, clusters[row.sample]));
            Groups::new(groups).are_symmetric(design.residuals.view())
        };
        if !self.scheme.flips() || self.layouts.iter().all(is_symmetric) {
            return None;
        }
        // A sample's rows move together, so it needs a partner in the same tables.
        let tables = study.tables_of(&Groups::new(0..clusters.len()));
        let scheme = Scheme::shuffling_within(&Groups::new(clusters.iter().zip(tables)));
        let layout = |old: &Layout| Layout::new(old.design.clone(), &scheme, study.tables.len());
        Some(Self {
            layouts: self.layouts.iter().map(layout).collect(),
            scheme,
            taxa: self.taxa.clone(),
            fits: self.fits.clone(),
            fit_of: self.fit_of.clone(),
            reference: self.reference.clone(),
            totals: self.totals.clone(),
            ..*self
        })
    }

    /// How many distinct replicates there are.
    pub fn arrangements(&self) -> f64 {
        self.layouts[0].values.arrangements(&self.scheme)
    }

    pub fn traits(&self) -> usize {
        self.study.traits.ncols()
    }

    fn fit(
        &self,
        taxon: usize,
        weighting: Weighting,
        layout: usize,
        observed: &Arrangement,
    ) -> Option<Fit> {
        let options = self.options;
        let rows = self.rows(taxon, weighting, layout);
        let full = self.layouts[layout].regression(observed, true, &rows);
        let without_trait = full.without_trait();
        let sum = |of: fn(&[f64; 2]) -> f64| rows.linear.iter().map(of).sum::<f64>();
        let (weight, total) = (rows.weight(), rows.observed);
        let presence = sum(|row| f64::from(row[1] > 0.0)) / rows.linear.len() as f64;
        let penalise = presence < options.penalise_below || !without_trait.has_finite_root();
        let penalised = self.penalised(weighting, layout);
        let equation = if penalise { penalised } else { Equation::Plain };
        let solve = |regression: &Regression, start: &[f64]| dispatch!(options.level, simd => fit_carefully(simd, regression, equation, penalised, start));

        let mut start = vec![0.0; without_trait.columns.all];
        let pooled = (total / weight).clamp(1e-12, 1.0 - 1e-12);
        start[..full.columns.indicators].fill((pooled / (1.0 - pooled)).ln());
        let mut null = solve(&without_trait, &start)?;
        null.resize(full.columns.all, 0.0);
        Some(Fit {
            observed: solve(&full, &null)?,
            concentration: sum(|row| row[1] * row[1]) / (total * total),
            taxon,
            weighting,
            layout,
            equation,
            null,
        })
    }

    /// Fits a replicate that the fast path gave up on.
    pub fn refit(
        &self,
        fit: &Fit,
        arrangement: &Arrangement,
        start: &[f64],
        level: Level,
    ) -> Option<Vec<f64>> {
        let rows = self.rows(fit.taxon, fit.weighting, fit.layout);
        let regression = self.layouts[fit.layout].regression(arrangement, false, &rows);
        let penalised = self.penalised(fit.weighting, fit.layout);
        dispatch!(level, simd => fit_carefully(simd, &regression, fit.equation, penalised, start))
    }

    fn penalised(&self, weighting: Weighting, layout: usize) -> Equation {
        match weighting {
            Weighting::Share if !self.options.mend_locom2 => Equation::Sandwich {
                n: self.layouts[layout].design.rows.len() as f64,
            },
            _ => Equation::Firth,
        }
    }

    /// A taxon's data on each row of its layout.
    pub fn rows(&self, taxon: usize, weighting: Weighting, layout: usize) -> Sums<f64> {
        let counts: Vec<_> = self
            .study
            .tables
            .iter()
            .map(|table| table.totals(&[taxon]))
            .collect();
        let pair = |row: &Row| {
            let [count, reference, total] =
                [&counts, &self.reference, &self.totals].map(|of| of[row.table][row.index]);
            match weighting {
                Weighting::Share if total > 0.0 => [(count + reference) / total, count / total],
                Weighting::Share => [0.0; 2],
                _ => [count + if reference > 0.0 { reference } else { 1.0 }, count],
            }
        };
        let mut linear: Vec<[f64; 2]> = self.layouts[layout].design.rows.iter().map(pair).collect();
        let sum: f64 = linear.iter().map(|row| row[0]).sum();
        let mean = sum / linear.len() as f64;
        let mut square = Vec::new();
        match weighting {
            Weighting::Count => {}
            Weighting::Equal => linear
                .iter_mut()
                .for_each(|row| *row = [mean, mean * row[1] / row[0]]),
            Weighting::Share if self.options.mend_locom2 => {
                let unit = pseudo_share(&linear, sum);
                linear
                    .iter_mut()
                    .for_each(|row| *row = row.map(|x| x / unit));
            }
            Weighting::Share => {
                linear
                    .iter_mut()
                    .for_each(|row| *row = row.map(|x| x / sum));
                square.extend(
                    linear
                        .iter()
                        .map(|[w, wy]| [wy * wy / w.max(f64::MIN_POSITIVE)]),
                );
            }
        }
        Sums::of_rows(linear, square)
    }
}

/// The share that counts as one read in Firth's equation, which adds half of it to each group.
///
/// LOCOM2's own penalty adds half of `weight / n^2`. That follows the reference, and can outweigh all
/// that was seen of a rare taxon, so it is held to the taxon's mean positive share.
fn pseudo_share(rows: &[[f64; 2]], weight: f64) -> f64 {
    let present = rows.iter().filter(|row| row[1] > 0.0).count();
    let mean = rows.iter().map(|row| row[1]).sum::<f64>() / present as f64;
    (weight / (rows.len() as f64).powi(2)).min(mean)
}
