//! The steps that every test on scores shares, up to the scores of one term.

use combiseq_study::{Error, Study};
use nalgebra::DVector;
use rayon::prelude::*;

use crate::Context;
use crate::centre::centre;
use crate::prepare::{Layout, Reads, Samples, Term};
use crate::score::{Mixture, Scorer, TableScorer, mixtures};

/// What is scored, and against what.
#[derive(Debug, Clone, Default)]
pub struct Scoring {
    /// The taxa to test.
    pub taxa: Vec<usize>,
    /// For each table and row, its size over its total. `None` to measure effects against the typical
    /// taxon.
    pub sizes: Option<Vec<Vec<f64>>>,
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
            let sizes = scoring.sizes.as_ref().map(|sizes| &sizes[t][..]);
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
        tables.map(|(reads, frame)| Ok(mixtures(reads, frame, self.context)?)).collect()
    }

    /// Also gives, for each table that is centred on the typical taxon, the slopes of that taxon's
    /// log share.
    pub fn scorer<'b>(
        &'b self,
        layout: &'b Layout,
        term: &'b Term,
        mixtures: &'b [Vec<Mixture>],
    ) -> Result<(Scorer<'b>, Vec<DVector<f64>>), Error> {
        let (mut tables, mut shifts) = (Vec::new(), Vec::new());
        for (t, reads) in self.reads.iter().enumerate() {
            let design = (layout, &layout.frames[t], &term.tables[t]);
            let mut table = TableScorer::new(design, (reads, &mixtures[t]), &self.scoring.main_effect, self.context);
            if self.scoring.sizes.is_none() {
                shifts.push(centre(&mut table, self.context)?);
            }
            tables.push(table);
        }
        Ok((Scorer::new(layout, term, tables, self.context), shifts))
    }
}
