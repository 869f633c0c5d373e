//! Entry points of the simulators.

use combiseq_simulate::random::Seed;
use combiseq_simulate::study::{Bias, Community, Design, Responders, Sample, Table};
use combiseq_simulate::views;
use extendr_api::prelude::*;

use crate::convert::{Reply, array_to_r, field, matrix, positions, reply};
use crate::job;

fn seed(request: &List) -> Reply<Seed> {
    Ok(Seed(field::<i32>(request, "seed")? as u64))
}

fn responders(request: &List) -> Reply<Responders> {
    Ok(Responders {
        candidates: positions(&field(request, "candidates")?)?,
        effects: field(request, "effects")?,
    })
}

fn samples(request: &List) -> Reply<Vec<Sample>> {
    let trait_values: Vec<f64> = field(request, "trait")?;
    let confounder: Option<Vec<f64>> = field(request, "confounder")?;
    let subjects = positions(&field(request, "subject")?)?;
    let batches = positions(&field(request, "batch")?)?;
    let sample = |i: usize| Sample {
        trait_value: trait_values[i],
        confounder: confounder.as_ref().map(|values| values[i]),
        subject: subjects[i],
        batch: batches[i],
    };
    Ok((0..trait_values.len()).map(sample).collect())
}

fn tables(request: &List) -> Reply<Vec<Table>> {
    let depths: Robj = field(request, "depths")?;
    let tau: Vec<f64> = field(request, "tau")?;
    let depths = matrix(&depths)?;
    let columns = depths.columns().into_iter().zip(tau);
    let tables = columns.map(|(depths, overdispersion)| Table {
        depths: depths.to_vec(),
        overdispersion,
    });
    Ok(tables.collect())
}

#[extendr]
fn simulate_study(request: List, control: List) -> List {
    reply(|| {
        let profiles: Robj = field(&request, "profiles")?;
        let design = Design {
            community: Community {
                profiles: matrix(&profiles)?,
                between: field(&request, "theta")?,
                within: field(&request, "theta_within")?,
                causal: responders(&field(&request, "causal")?)?,
                confounded: responders(&field(&request, "confounded")?)?,
            },
            bias: Bias {
                table_sd: field(&request, "bias_sd")?,
                batch_sd: field(&request, "batch_sd")?,
                missing_causal: field(&request, "missing_causal")?,
                missing_other: field(&request, "missing_other")?,
            },
            samples: samples(&request)?,
            tables: tables(&request)?,
        };
        let seed = seed(&request)?;
        let study = job::run(&control, |monitor| design.simulate(seed, monitor))?;
        Ok(list!(
            tables = List::from_values(study.tables.iter().map(array_to_r)),
            confounder = study.confounder,
            effects = study.truth.effects,
            confounder_effects = study.truth.confounder_effects,
            bias = array_to_r(&study.truth.bias.t())
        ))
    })
}

fn view(request: &List, samples: usize, seed: Seed) -> Reply<views::View> {
    let (counts, features) = (field(request, "counts")?, field(request, "features")?);
    let (means, spreads) = match field::<Option<Vec<f64>>>(request, "means")? {
        Some(means) => {
            let spreads: Vec<f64> = field(request, "spreads")?;
            let drawn = views::resample(means.len(), features, seed.child(0));
            let pick = |pool: &[f64]| drawn.iter().map(|&j| pool[j]).collect();
            (pick(&means), pick(&spreads))
        }
        None => views::typical_features(counts, features, seed.child(0)),
    };
    let depth = [
        field(request, "least_depth")?,
        field(request, "most_depth")?,
    ];
    let distribution = match counts {
        true => views::Distribution::Counts {
            depths: views::depths(samples, depth, seed.child(1)),
            compensation: field(request, "compensation")?,
        },
        false => views::Distribution::Gaussian,
    };
    Ok(views::View {
        distribution,
        means,
        spreads,
        responders: field(request, "responders")?,
        effects: field(request, "effects")?,
    })
}

#[extendr]
fn simulate_view(request: List, control: List) -> List {
    reply(|| {
        let scores: Robj = field(&request, "scores")?;
        let scores = matrix(&scores)?;
        let seed = seed(&request)?.child(field(&request, "index")?);
        let view = view(&request, scores.nrows(), seed)?;
        let drawn = job::run(&control, |monitor| {
            view.simulate(scores, seed.child(2), monitor)
        })?;
        Ok(list!(
            values = array_to_r(&drawn.values),
            loadings = array_to_r(&drawn.loadings),
            means = view.means.to_vec()
        ))
    })
}

extendr_module! {
    mod simulate;
    fn simulate_view;
    fn simulate_study;
}
