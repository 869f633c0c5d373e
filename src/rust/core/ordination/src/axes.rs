//! The scores of scaled views: the directions for which their standard values have most evidence.

use combiseq_compute::{Interrupted, Monitor};
use ndarray::Array1;

use crate::baseline::Noise;
use crate::estimates::{Dimension, Part};
use crate::input::{Covariates, Settings};
use crate::progress::{self, Allowance};
use crate::restrictions::Restrictions;
use crate::solver::{Evidence, Member, Problem, ScoreSpace, decompose, solve};
use crate::standard::Standard;
use crate::view::View;

/// How much a sample that a view lacks holds its loadings back, beside one that it has. Without
/// that, the scores of the samples that it has could shrink to nothing while its loadings grow.
const ABSENT_WEIGHT: f64 = 0.05;
/// What is left of the worth of a view whose first dimension is no stronger than that of noise.
const LEAST_TRUST: f64 = 0.05;
/// The dimensions for which the singular vectors of the whole views give the starts.
const SERVED: usize = 3;

/// What sets a view's gains against chance, and against the other views' gains.
struct Footing {
    /// The samples that it has, less the degrees of freedom that are spent.
    freedom: f64,
    /// One over the share of its cells that those samples have.
    sparseness: f64,
    worth: f64,
}

/// Returns each view's sum of squares, and the dimensions, whose loadings are those of the standard
/// values.
pub fn find_axes(
    views: Vec<Standard>,
    covariates: Option<&Covariates>,
    settings: &Settings,
    monitor: &Monitor,
) -> Result<(Vec<f64>, Vec<Dimension>), Interrupted> {
    let (mut members, mut footings) = (Vec::new(), Vec::new());
    for standard in views {
        let (mut member, mut footing) = enrol(standard);
        member.view.narrow();
        footing.worth = worth(&mut member, &footing, monitor)?;
        members.push(member);
        footings.push(footing);
    }
    let squares = members.iter().map(|m| m.view.deviances().sum()).collect();
    let (samples, allowance) = (members[0].view.samples(), &Allowance::default());
    let mut dimensions: Vec<Dimension> = Vec::new();
    while dimensions.len() < settings.dimensions {
        let earlier = dimensions.iter().map(|d| (&d.scores, &d.gradient));
        let space = &ScoreSpace::next(samples, covariates, earlier, true);
        if space.restrictions.freedom() == 0 {
            break;
        }
        for (member, footing) in members.iter_mut().zip(&footings) {
            let freedom = (footing.freedom - dimensions.len() as f64).max(1.0);
            member.evidence = Some(Evidence {
                chance: weighted_squares(member) * footing.sparseness / freedom / 2.0,
                worth: footing.worth,
            });
            member.view.narrow();
            if covariates.is_some() || dimensions.len() >= SERVED {
                member.leading = None;
            }
        }
        allowance.renew();
        let problem = Problem {
            members: &members,
            space,
            allowance,
            scale_views: true,
        };
        let mut climb = solve(&problem, &settings.further_starts, settings, monitor)?;
        let mut dimension = climb.dimension(&problem, settings);
        let own = climb
            .point
            .loadings
            .into_iter()
            .zip(climb.point.view_weights);
        for (member, (loadings, weight)) in members.iter_mut().zip(own) {
            let information = member.view.information(&dimension.scores, &loadings);
            dimension.views.push(Part {
                information: weight * information.dot(&member.sample_weights),
                explained: member.view.absorb(&dimension.scores, &loadings),
                noise: Noise::Variances(Array1::ones(loadings.len())),
                standard_loadings: None,
                dispersion: None,
                loadings,
                weight,
            });
        }
        dimensions.push(dimension);
        allowance.spend(progress::DIMENSION, monitor);
    }
    Ok((squares, dimensions))
}

fn enrol(standard: Standard) -> (Member, Footing) {
    let features = standard.values.columns;
    let view = View::standard(standard.values, standard.spent);
    let observed = view.observed();
    let present = observed.iter().filter(|&&cells| cells > 0.0).count() as f64;
    let member = Member {
        sample_weights: standard.weights,
        ridge: ABSENT_WEIGHT * (observed.len() as f64 - present),
        ..Member::new(view, Restrictions::new(Array1::ones(features), None))
    };
    let footing = Footing {
        freedom: (present - standard.spent as f64).max(1.0),
        sparseness: (present * features as f64 / observed.sum()).max(1.0),
        worth: 1.0,
    };
    (member, footing)
}

/// It is never 0, even if nothing is left to explain.
fn weighted_squares(member: &Member) -> f64 {
    member.view.deviances().dot(&member.sample_weights) + 1e-9
}

/// One over the strength of a view's own first dimension, as in multiple factor analysis, times the
/// share of that which is beyond the reach of noise (Marchenko and Pastur 1967).
fn worth(member: &mut Member, footing: &Footing, monitor: &Monitor) -> Result<f64, Interrupted> {
    let mean = weighted_squares(member) / footing.freedom;
    let strength = (decompose(member, monitor)? / mean).max(1.0);
    let features = member.restrictions.freedom() as f64 - 1.0;
    let noise = (1.0 + (footing.freedom / features).sqrt()).powi(2);
    Ok((1.0 - noise / strength).max(LEAST_TRUST) / strength)
}
