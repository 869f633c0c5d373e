//! Entry points of the ordination.

mod answer;
mod request;
mod views;

use combiseq_compute::Interrupted;
use combiseq_ordination::{cross_validation, fit, fitted, permutation};
use extendr_api::prelude::*;

use crate::convert::{array_to_r, field, reply};
use crate::job;
use request::Fields;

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
        let folds = (field(&request, "folds")?, request::seed(&request)?);
        let request = Fields::of(&request);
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
    fn test_covariates;
    fn test_rv;
    fn place_samples;
    fn influence;
}
