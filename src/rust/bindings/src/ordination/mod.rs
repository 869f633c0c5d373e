//! Entry points of the ordination.

mod answer;
mod request;
mod views;

use combiseq_compute::Interrupted;
use combiseq_ordination::bootstrap::{self, Resamples};
use combiseq_ordination::cross_validation::{self, Folds};
use combiseq_ordination::{fit, fitted, permutation};
use extendr_api::prelude::*;

use crate::convert::{Failure, array_to_r, malformed, matrix, reply};
use crate::job;
use request::Fields;

impl From<permutation::Error> for Failure {
    fn from(error: permutation::Error) -> Self {
        match error {
            permutation::Error::Interrupted => Interrupted.into(),
            permutation::Error::Scheme(error) => error.into(),
        }
    }
}

#[extendr]
fn ordinate(request: List, control: List) -> List {
    reply(|| {
        let request = Fields::of(&request);
        let views = request.lists("views")?;
        let (tables, settings) = (request::tables(&views)?, request::settings(&request)?);
        let covariates = request::covariates(&request)?;
        let fit = job::run(&control, |monitor| {
            fit::ordinate(&tables, covariates.as_ref(), &settings, monitor)
        })?;
        Ok(answer::ordination(&fit))
    })
}

#[extendr]
fn cross_validate(request: List, control: List) -> List {
    reply(|| {
        let request = Fields::of(&request);
        let folds = &Folds {
            count: request.get("folds")?,
            seed: request.get("seed")?,
            clusters: request::clusters(&request)?,
        };
        let views = request.lists("views")?;
        let (tables, settings) = (request::tables(&views)?, request::settings(&request)?);
        let covariates = request::covariates(&request)?;
        let deviances = job::run(&control, |monitor| {
            let covariates = covariates.as_ref();
            cross_validation::cross_validate(&tables, covariates, &settings, folds, monitor)
        })?;
        Ok(array_to_r(&deviances))
    })
}

#[extendr]
fn bootstrap_ordination(request: List, control: List) -> List {
    reply(|| {
        let request = Fields::of(&request);
        let (views, training) = (request.lists("views")?, request.lists("training")?);
        let (tables, settings) = (request::tables(&views)?, request::settings(&request)?);
        let (covariates, training) = (request::covariates(&request)?, request::fitted(&training)?);
        let fit = (&training[..], request.matrix("scores")?);
        let resamples = Resamples {
            units: request::clusters(&request)?.ok_or_else(|| malformed("clusters"))?,
            count: request.get("replicates")?,
            seed: request.get("seed")?,
        };
        let found = job::run(&control, |monitor| {
            bootstrap::bootstrap(
                &tables,
                covariates.as_ref(),
                &settings,
                fit,
                &resamples,
                monitor,
            )
        })?;
        Ok(list!(
            agreement = array_to_r(&found.agreement),
            errors = List::from_values(found.errors.iter().map(array_to_r))
        ))
    })
}

#[extendr]
fn feature_correlations(view: List, scores: Robj, control: List) -> List {
    reply(|| {
        let view = Fields::of(&view);
        let (view, scores) = (request::fitted_view(&view)?, matrix(&scores)?);
        let found = job::run(&control, |monitor| {
            fitted::correlations(&view, scores, monitor)
        })?;
        Ok(array_to_r(&found))
    })
}

/// The depths or effects of a view's samples, under a fit's baseline.
#[extendr]
fn sample_effects(view: List, control: List) -> List {
    reply(|| {
        let view = Fields::of(&view);
        let view = request::fitted_view(&view)?;
        let baseline = job::run(&control, |_| {
            Ok::<_, Interrupted>(view.baseline.for_samples(view.values, view.confounders))
        })?;
        Ok(baseline.samples.to_vec())
    })
}

#[extendr]
fn test_covariates(request: List, control: List) -> List {
    reply(|| {
        let request = Fields::of(&request);
        let views = request.lists("views")?;
        let (tables, settings) = (request::tables(&views)?, request::settings(&request)?);
        let covariates = request::given_covariates(&request)?;
        let shuffles = request::shuffles(&request)?;
        let tests = job::run(&control, |monitor| {
            permutation::test_covariates(&tables, &covariates, &settings, &shuffles, monitor)
        })?;
        Ok(List::from_values(
            tests.iter().map(|test| answer::test(test.as_ref())),
        ))
    })
}

#[extendr]
fn test_rv(request: List, control: List) -> List {
    reply(|| {
        let request = Fields::of(&request);
        let (first, second) = (request.matrix("first")?, request.matrix("second")?);
        let shuffles = request::shuffles(&request)?;
        let test = job::run(&control, |monitor| {
            permutation::test_rv(first, second, &shuffles, monitor)
        })?;
        Ok(answer::test(Some(&test)))
    })
}

#[extendr]
fn place_samples(request: List, control: List) -> List {
    reply(|| {
        let request = Fields::of(&request);
        let (new, training) = (request.lists("views")?, request.lists("training")?);
        let (new, training) = (request::fitted(&new)?, request::fitted(&training)?);
        let training = (!training.is_empty()).then_some(&training[..]);
        let scores = request.matrix("scores")?;
        let placed = job::run(&control, |monitor| {
            fitted::place(&new, training, scores, monitor)
        })?;
        Ok(array_to_r(&placed))
    })
}

#[extendr]
fn influence(request: List, control: List) -> List {
    reply(|| {
        let request = Fields::of(&request);
        let views = request.lists("views")?;
        let (views, scores) = (request::fitted(&views)?, request.matrix("scores")?);
        let covariates = request::covariates(&request)?;
        let constraint = covariates
            .as_ref()
            .zip(request.optional_matrix("gradients")?);
        let influence = job::run(&control, |_| {
            Ok::<_, Interrupted>(fitted::influence(&views, scores, constraint))
        })?;
        Ok(list!(
            terms = List::from_values(influence.terms.iter().map(array_to_r)),
            response = array_to_r(&influence.response)
        ))
    })
}

extendr_module! {
    mod ordination;
    use views;
    fn ordinate;
    fn cross_validate;
    fn bootstrap_ordination;
    fn feature_correlations;
    fn sample_effects;
    fn test_covariates;
    fn test_rv;
    fn place_samples;
    fn influence;
}
