//! The steps that every test on scores shares, up to the scores of one term.

use combiseq_study::{Error, Study};
use nalgebra::DVector;
use rayon::prelude::*;

use crate::Context;
use crate::centre::{centre, voters};
use crate::normal;
use crate::prepare::{Layout, Reads, Samples, Term};
use crate::score::{Mixture, Scorer, TableScorer, mixtures};
use crate::test::{Evidence, Null};

/// What effects are measured against.
#[derive(Debug, Clone, Default)]
pub enum Against {
    /// The typical taxon, as far as most taxa sit on it.
    #[default]
    Auto,
    /// Every baseline in this range, from the total (0) to the typical taxon (1).
    Range([f64; 2]),
    /// For each table and row, its size over its total.
    Sizes(Vec<Vec<f64>>),
}

/// A term's scores against each end of its range of baselines, the one nearest the typical taxon first.
pub struct Centred<'a> {
    pub scorers: Vec<Scorer<'a>>,
    pub range: [f64; 2],
    /// The estimated share of the taxa that do not change against the typical one, if that chose the range.
    pub steady: Option<f64>,
    /// For each table, the slopes of the typical taxon's log share, if it was looked for.
    pub shifts: Vec<DVector<f64>>,
}

/// What is scored, and against what.
#[derive(Debug, Clone, Default)]
pub struct Scoring {
    /// The taxa to test.
    pub taxa: Vec<usize>,
    pub against: Against,
    /// For each of the confounders' columns, the variable that it comes from.
    pub variables: Vec<usize>,
    /// For an interaction, the columns that hold the main effect of one of its variables.
    pub main_effect: Vec<usize>,
}

/// A study that is ready for any trait.
pub struct Engine<'a> {
    pub samples: Samples,
    reads: Vec<Reads>,
    scoring: &'a Scoring,
    context: Context<'a>,
}

impl<'a> Engine<'a> {
    pub fn new(study: &Study, scoring: &'a Scoring, context: Context<'a>) -> Result<Self, Error> {
        let reads = |t: usize| {
            let sizes = match &scoring.against {
                Against::Sizes(sizes) => Some(&sizes[t][..]),
                _ => None,
            };
            Reads::new(&study.tables[t], &scoring.taxa, sizes, context)
        };
        let reads = (0..study.tables.len()).into_par_iter().map(reads);
        let reads: Vec<_> = reads.collect::<Result<_, _>>()?;
        Ok(Self {
            samples: Samples::new(study, &scoring.variables, &reads)?,
            reads,
            scoring,
            context,
        })
    }

    /// By table and then taxon. They serve any layout of some of the same units too.
    pub fn mixtures(&self, layout: &Layout) -> Result<Vec<Vec<Mixture>>, Error> {
        let tables = self.reads.iter().zip(&layout.frames);
        tables
            .map(|(reads, frame)| Ok(mixtures(reads, frame, self.context)?))
            .collect()
    }

    pub fn centred<'b>(
        &'b self,
        (layout, term, nulls): (&'b Layout, &'b Term, &[Null]),
        mixtures: &'b [Vec<Mixture>],
    ) -> Result<Centred<'b>, Error> {
        let (context, main) = (self.context, &self.scoring.main_effect);
        let new = || {
            let table = |t: usize| {
                TableScorer::new(
                    (layout, &layout.frames[t], &term.tables[t]),
                    (&self.reads[t], &mixtures[t]),
                    main,
                    context,
                )
            };
            Scorer::new(
                layout,
                term,
                (0..self.reads.len()).map(table).collect(),
                context,
            )
        };
        let (mut typical, mut shifts) = (new(), Vec::new());
        if !matches!(
            self.scoring.against,
            Against::Sizes(_) | Against::Range([_, 0.0])
        ) {
            shifts = typical
                .tables
                .iter_mut()
                .map(|table| centre(table, context))
                .collect::<Result<_, _>>()?;
        }
        let (steady, range) = match self.scoring.against {
            Against::Auto => {
                steady(&typical, nulls).map(|steady| (Some(steady), range_for(steady, context)))?
            }
            Against::Range(range) => (None, range),
            Against::Sizes(_) => (None, [1.0; 2]),
        };
        let against = |share: f64| {
            let mut scorer = new();
            for (table, centred) in scorer.tables.iter_mut().zip(&typical.tables) {
                table.shift = centred.shift.clone();
                table.balance_sizes(share);
                table.typical = centred.typical.clone().times(share, context.vectors);
            }
            scorer
        };
        let low = (range[0] < range[1]).then(|| against(range[0]));
        let high = if range[1] < 1.0 {
            against(range[1])
        } else {
            typical
        };
        Ok(Centred {
            scorers: [high].into_iter().chain(low).collect(),
            range,
            steady,
            shifts,
        })
    }
}

/// The share of the taxa that do not change. `exp(-z^2 / 2)` has a mean of `1 / sqrt(2)` in those, and
/// is small in the rest.
fn steady(scorer: &Scorer, nulls: &[Null]) -> Result<f64, Error> {
    let centre = |j: usize| {
        scorer
            .tables
            .iter()
            .map(|table| table.mixtures[j].centre)
            .sum()
    };
    let taxa = (0..scorer.tables[0].mixtures.len()).map(|j| (scorer.reliability(j), centre(j)));
    let one = |(taxon, weight): (usize, f64)| {
        scorer.context.monitor.check()?;
        let evidence = Evidence::new(&scorer.scores(&scorer.taxon(taxon)), weight, nulls, |_| {
            false
        });
        Ok(evidence.map(|x| (weight, (-normal::size(x.normal_p()).powi(2) / 2.0).exp())))
    };
    let all: Vec<_> = voters(taxa, scorer.context)
        .into_par_iter()
        .map(one)
        .collect::<Result<_, Error>>()?;
    let (sum, total) = all
        .iter()
        .flatten()
        .fold((0.0, 1e-300), |(sum, total), (w, x)| {
            (sum + w * x, total + w)
        });
    Ok(std::f64::consts::SQRT_2 * sum / total)
}

/// A clear majority of steady taxa gives the typical one, and none gives the total. If half of them are
/// steady, both must agree.
fn range_for(steady: f64, Context { constants, .. }: Context) -> [f64; 2] {
    let place =
        2.0 * (steady - constants.least_steady) / (constants.most_steady - constants.least_steady);
    [place - 1.0, place].map(|x| x.clamp(0.0, 1.0))
}
