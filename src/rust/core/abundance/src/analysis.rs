//! A whole analysis: estimates, their jackknife, and the permutation tests.

use combiseq_compute::Monitor;
use fearless_simd::Level;
use ndarray::{Array3, ArrayView1};
use rayon::prelude::*;

use crate::batch::{Precision, batch};
use crate::design::deviation;
use crate::effects::Effects;
use crate::inference::{Jackknife, Permutations, Stopping, Wald, jackknife, permute};
use crate::model::{Model, Weighting};
use crate::{Error, Study};

/// With fewer distinct replicates than this, different arrangements with equal effects (mirror
/// images, say) are common enough to matter, and only double precision shows them to be ties.
const FEW_ARRANGEMENTS: f64 = 1e7;

#[derive(Debug, Clone)]
pub struct Options {
    /// The taxa to test, with the reference.
    pub taxa: Vec<usize>,
    /// A taxon that every table lists.
    pub reference: usize,
    /// [`Weighting::Share`] stands alone, and brings the Wald test.
    pub weightings: Vec<Weighting>,
    /// A taxon that is present in less than this share of its rows has a penalised equation.
    pub penalise_below: f64,
    /// The most degrees of freedom that a variance may have. `None` for no jackknife.
    pub jackknife: Option<f64>,
    /// `None` for no permutations.
    pub stopping: Option<Stopping>,
    pub seed: i32,
    /// How many replicate effects are stored for ranking, at four bytes each.
    pub room: usize,
    pub level: Level,
}

impl Options {
    /// One gigabyte.
    pub const ROOM: usize = 250_000_000;
}

#[derive(Debug, Clone, PartialEq)]
pub struct Analysis {
    /// The taxa that were tested. Those whose own tables cannot show the trait's effect are not.
    pub taxa: Vec<usize>,
    /// Taxa by weightings by trait columns, for one unit of the trait.
    pub effects: Array3<f64>,
    /// By taxon and then weighting; empty if not asked for.
    pub jackknife: Vec<Jackknife>,
    pub permutations: Option<Permutations>,
    /// By taxon; empty unless the weighting is LOCOM2's and there are permutations.
    pub wald: Vec<Wald>,
    /// The number of distinct permutations.
    pub arrangements: f64,
    /// Whether the trait varies within clusters.
    pub within_clusters: bool,
}

pub fn analyse(study: &Study, options: &Options, monitor: &Monitor) -> Result<Analysis, Error> {
    let model = Model::new(study, options, monitor)?;
    let (scheme, traits) = (&model.scheme, model.traits());
    if options.stopping.is_some() && !scheme.can_change_trait(study) {
        return Err(Error::NothingToPermute);
    }
    let refits = options.jackknife.map_or(0, |_| scheme.units.len());
    monitor.expect((refits + options.stopping.map_or(0, |s| s.at_most)) as u64);

    let arrangements = scheme.arrangements(&model.layouts[0].values);
    let precision = if arrangements < FEW_ARRANGEMENTS {
        Precision::Double
    } else {
        Precision::Single
    };
    let effects = Effects::new(
        &model,
        batch(&model, options.level, precision, monitor)?,
        monitor,
    );
    let coefficients = model
        .fits
        .iter()
        .flat_map(|fit| &fit.observed[fit.observed.len() - traits..]);
    let observed = effects.centre(&coefficients.copied().collect::<Vec<_>>());
    let deviations: Vec<f64> = study.traits.columns().into_iter().map(deviation).collect();

    let mut jackknife = match options.jackknife {
        Some(most_df) => jackknife(&model, &effects, &observed, most_df)?,
        None => Vec::new(),
    };
    for Jackknife { covariance, .. } in &mut jackknife {
        *covariance = covariance.map_with_location(|a, b, x| x / deviations[a] / deviations[b]);
    }

    let (mut permutations, mut wald) = (None, Vec::new());
    if let Some(stopping) = &options.stopping {
        let (tests, replicates) = permute(
            &effects,
            scheme,
            options.seed,
            stopping,
            options.room,
            monitor,
        )?;
        permutations = Some(tests);
        if options.weightings == [Weighting::Share] {
            let scales: Vec<f64> = study
                .traits
                .columns()
                .into_iter()
                .map(|c| range(c) / deviation(c))
                .collect();
            let taxa = observed
                .par_chunks(traits)
                .zip(replicates.par_chunks(traits));
            wald = taxa
                .map(|(observed, replicates)| {
                    Wald::new(observed, replicates, &scales, options.level)
                })
                .collect();
        }
    }

    let shape = (model.taxa.len(), options.weightings.len(), traits);
    let standardised =
        Array3::from_shape_vec(shape, observed).expect("an effect for each component");
    Ok(Analysis {
        effects: standardised / ArrayView1::from(&deviations),
        taxa: model.taxa.clone(),
        jackknife,
        permutations,
        wald,
        arrangements,
        within_clusters: scheme.within,
    })
}

fn range(column: ArrayView1<f64>) -> f64 {
    column.fold(f64::MIN, |a, &b| a.max(b)) - column.fold(f64::MAX, |a, &b| a.min(b))
}
