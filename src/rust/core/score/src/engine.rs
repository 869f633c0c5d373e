//! The steps that every test on scores shares, up to the scores of one term.

use combiseq_study::{Error, Study};
use nalgebra::DVector;
use rayon::prelude::*;

use crate::Context;
use crate::baseline::{range_for, steady};
use crate::centre::centre;
use crate::prepare::{Layout, Reads, Samples, Term};
use crate::score::{Mixture, Scorer, TableScorer, mixtures};
use crate::test::Null;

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

/// A term's scores against its `range` of baselines.
pub struct Centred<'a> {
    pub scorer: Scorer<'a>,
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
        let table = |t: usize| {
            let design = (layout, &layout.frames[t], &term.tables[t]);
            TableScorer::new(design, (&self.reads[t], &mixtures[t]), main, context)
        };
        let mut scorer = Scorer::new(
            layout,
            term,
            (0..self.reads.len()).map(table).collect(),
            context,
        );
        let is_centred = !matches!(
            self.scoring.against,
            Against::Sizes(_) | Against::Range([_, 0.0])
        );
        let shift = |table: &mut TableScorer| match is_centred {
            true => centre(table, context),
            false => Ok(DVector::zeros(term.columns())),
        };
        let shifts: Vec<_> = scorer
            .tables
            .iter_mut()
            .map(shift)
            .collect::<Result<_, _>>()?;
        let (steady, range) = match self.scoring.against {
            Against::Auto => {
                steady(&scorer, nulls).map(|steady| (Some(steady), range_for(steady, context)))?
            }
            Against::Range(range) => (None, range),
            Against::Sizes(_) => (None, [1.0; 2]),
        };
        for (table, shift) in scorer.tables.iter_mut().zip(&shifts) {
            table.measure_against(range, shift);
        }
        let slopes = term
            .tables
            .iter()
            .zip(shifts)
            .map(|(term, shift)| &term.per_statistic * shift);
        Ok(Centred {
            shifts: slopes.filter(|_| is_centred).collect(),
            scorer,
            range,
            steady,
        })
    }
}
