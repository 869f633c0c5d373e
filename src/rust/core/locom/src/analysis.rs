//! A whole analysis: estimates, their jackknife, and the permutation tests.

use std::ops::Range;

use combiseq_compute::{Interrupted, Monitor};
use combiseq_resampling::{Scheme, Statistic, Stopping, Test, permute};
use combiseq_study::{Error, Study};
use fearless_simd::Level;
use ndarray::{Array3, ArrayView1};

use crate::batch::{Precision, batch};
use crate::effects::Effects;
use crate::jackknife::{Jackknife, jackknife};
use crate::joint::Joint;
use crate::model::{Model, Weighting};
use crate::wald::{Wald, WaldTest};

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
    /// Those of `taxa` that have no say in the median.
    pub set_aside: Vec<usize>,
    /// How far the effect of a penalised taxon may lie from zero with no change of its own, for one
    /// standard deviation of the trait's residuals.
    pub leeway: f64,
    /// The trait columns of each factor of several levels. With any, the joint test is one that no
    /// coding changes.
    pub factors: Vec<Range<usize>>,
    /// Whether LOCOM2's penalty is held to each taxon's own scale, and the tails of its Wald test to
    /// the replicates.
    pub mend_locom2: bool,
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
    pub permutations: Permutations,
    /// The number of distinct permutations. If there are both flips and shuffles, the lesser.
    pub arrangements: f64,
    /// The number of distinct shuffles within clusters, if they were needed beside the flips.
    pub shuffles: Option<f64>,
    /// The smallest p-value that they allow.
    pub least_p: f64,
}

/// All empty if there are no permutations.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Permutations {
    pub completed: usize,
    /// One for each weighting, and then the omnibus test of several, or LOCOM2's Wald test.
    pub tests: Vec<Test>,
    /// By taxon, for LOCOM2's weighting.
    pub wald: Vec<Wald>,
}

pub fn analyse(study: &Study, options: &Options, monitor: &Monitor) -> Result<Analysis, Error> {
    let at_most = options.stopping.map_or(0, |s| s.at_most) as u64;
    monitor.expect(at_most);
    let model = Model::new(study, options, monitor)?;
    let (scheme, traits) = (&model.scheme, model.traits());
    if options.stopping.is_some() && !study.can_change_trait(scheme) {
        return Err(Error::NothingToPermute);
    }
    monitor.expect(options.jackknife.map_or(0, |_| scheme.units.len()) as u64);

    let shuffled = options.stopping.and_then(|_| model.shuffled());
    monitor.expect(shuffled.as_ref().map_or(0, |_| at_most));
    let models: Vec<&Model> = [&model].into_iter().chain(&shuffled).collect();
    let nulls = models
        .iter()
        .map(|model| Ok((effects_of(model, monitor)?, &model.scheme)));
    let nulls: Vec<_> = nulls.collect::<Result<_, Interrupted>>()?;
    let effects = &nulls[0].0;
    let coefficients = model
        .fits
        .iter()
        .flat_map(|fit| &fit.observed[fit.observed.len() - traits..]);
    let coefficients: Vec<_> = coefficients.collect();
    let observed = effects.centre(|i| *coefficients[i]);
    let deviations = &effects.deviations;

    let mut jackknife = match options.jackknife {
        Some(most_df) => jackknife(&model, effects, &observed, most_df)?,
        None => Vec::new(),
    };
    for Jackknife { covariance, .. } in &mut jackknife {
        *covariance = covariance.map_with_location(|a, b, x| x / deviations[a] / deviations[b]);
    }

    let shuffles = shuffled.as_ref().map(Model::arrangements);
    let arrangements = model.arrangements().min(shuffles.unwrap_or(f64::INFINITY));
    // The observed arrangement comes up once in so many, and counts on both sides.
    let least_p = (2.0 / arrangements).min(1.0);
    let tested = effects.less_leeway(observed.clone());
    let permutations = match effects.is_joint() {
        true => {
            let joint = nulls
                .iter()
                .map(|(effects, scheme)| (Joint(effects), *scheme));
            let sizes = Joint(effects).sizes(&tested);
            test(
                options,
                &Vec::from_iter(joint),
                &sizes,
                vec![1.0],
                least_p,
                monitor,
            )?
        }
        false => {
            let ranges = study.traits.columns().into_iter().map(range);
            let scales = ranges.zip(deviations).map(|(r, d)| r / d).collect();
            test(options, &nulls, &tested, scales, least_p, monitor)?
        }
    };

    let shape = (model.taxa.len(), options.weightings.len(), traits);
    let standardised =
        Array3::from_shape_vec(shape, observed).expect("an effect for each component");
    Ok(Analysis {
        effects: standardised / ArrayView1::from(deviations),
        taxa: model.taxa.clone(),
        jackknife,
        permutations,
        arrangements,
        shuffles,
        least_p,
    })
}

fn effects_of<'a>(
    model: &'a Model<'a, '_>,
    monitor: &'a Monitor,
) -> Result<Effects<'a>, Interrupted> {
    let precision = if model.arrangements() < FEW_ARRANGEMENTS {
        Precision::Double
    } else {
        Precision::Single
    };
    let batch = batch(model, model.options.level, precision, monitor)?;
    Ok(Effects::new(model, batch, monitor))
}

/// Each p-value is the largest of those under the `nulls`. `scales` and `least_p` are those of [`WaldTest`].
fn test(
    options: &Options,
    nulls: &[(impl Statistic, &Scheme)],
    observed: &[f64],
    scales: Vec<f64>,
    least_p: f64,
    monitor: &Monitor,
) -> Result<Permutations, Interrupted> {
    let Some(stopping) = &options.stopping else {
        return Ok(Permutations::default());
    };
    let (mut tests, replicates) = permute(nulls, options.seed, stopping, options.room, monitor)?;
    let mut wald = Vec::new();
    if options.weightings == [Weighting::Share] {
        let test = WaldTest {
            scales,
            least_p,
            counts_tails: options.mend_locom2,
            level: options.level,
        };
        wald = test.run(observed, &replicates[0]);
        for other in replicates[1..]
            .iter()
            .map(|other| test.run(observed, other))
        {
            let larger = |(a, b): (Wald, Wald)| if b.p > a.p { b } else { a };
            wald = wald.into_iter().zip(other).map(larger).collect();
        }
        let p = wald.iter().map(|w| w.p).collect();
        tests.push(Test::new("wald", p, tests[0].global));
        // A joint size has no effect of its own to report.
        wald.retain(|_| options.factors.is_empty());
    }
    Ok(Permutations {
        completed: replicates[0].completed,
        tests,
        wald,
    })
}

fn range(column: ArrayView1<f64>) -> f64 {
    column.fold(f64::MIN, |a, &b| a.max(b)) - column.fold(f64::MAX, |a, &b| a.min(b))
}
