//! The core's types, from the lists that `R/ordination-*.R` builds.

use combiseq_ordination::baseline::{Baseline, Noise, Trend};
use combiseq_ordination::estimates::Part;
use combiseq_ordination::fitted::FittedView;
use combiseq_ordination::input::{Covariates, Family, Settings, Table, TrendShape, Weighting};
use combiseq_ordination::permutation::Shuffles;
use combiseq_ordination::standard::Scaling;
use combiseq_resampling::Groups;
use extendr_api::prelude::*;
use ndarray::{Array1, ArrayView2};

use crate::convert::{Reply, field, malformed, matrix, positions};

/// A list whose elements are held, so that the core can borrow its matrices.
pub struct Fields {
    list: List,
    held: Vec<(&'static str, Robj)>,
}

impl Fields {
    pub fn of(list: &List) -> Self {
        Self {
            list: list.clone(),
            held: list.iter().collect(),
        }
    }

    pub fn get<T: TryFrom<Robj>>(&self, name: &str) -> Reply<T> {
        field(&self.list, name)
    }

    pub fn vector(&self, name: &str) -> Reply<Array1<f64>> {
        Ok(self.get::<Vec<f64>>(name)?.into())
    }

    /// What `read` makes of the element `name`, unless that is absent or `NULL`.
    fn optional<T>(&self, name: &str, read: impl FnOnce() -> Reply<T>) -> Reply<Option<T>> {
        (!self.get::<Robj>(name)?.is_null()).then(read).transpose()
    }

    fn optional_vector(&self, name: &str) -> Reply<Option<Array1<f64>>> {
        self.optional(name, || self.vector(name))
    }

    pub fn optional_matrix(&self, name: &str) -> Reply<Option<ArrayView2<'_, f64>>> {
        let mut given = self.held.iter().filter(|(_, value)| !value.is_null());
        let found = given.find(|(key, _)| *key == name);
        found.map(|(_, value)| matrix(value)).transpose()
    }

    pub fn matrix(&self, name: &str) -> Reply<ArrayView2<'_, f64>> {
        self.optional_matrix(name)?.ok_or_else(|| malformed(name))
    }

    /// The lists in the list `name`, which may be absent.
    pub fn lists(&self, name: &str) -> Reply<Vec<Self>> {
        let lists = self.get::<Robj>(name)?.as_list().unwrap_or_default();
        let fields = |value: Robj| Ok(Self::of(&value.as_list().ok_or_else(|| malformed(name))?));
        lists.values().map(fields).collect()
    }
}

pub fn tables(views: &[Fields]) -> Reply<Vec<Table<'_>>> {
    views.iter().map(table).collect()
}

fn table(view: &Fields) -> Reply<Table<'_>> {
    Ok(Table {
        values: view.matrix("values")?,
        family: match view.get::<String>("family")?.as_str() {
            "spline" => Family::Counts(TrendShape::Spline),
            "cubic" => Family::Counts(TrendShape::Cubic),
            _ => Family::Gaussian,
        },
        weighting: match view.get("marginal")? {
            true => Weighting::Marginal,
            false => Weighting::Uniform,
        },
        confounders: view.optional_matrix("confounders")?.map(|m| m.to_owned()),
        joint_confounders: view.get("joint_confounders")?,
    })
}

pub fn settings(request: &Fields) -> Reply<Settings> {
    let starts = request.optional_matrix("starts")?;
    let starts = starts.iter().flat_map(|starts| starts.columns());
    Ok(Settings {
        dimensions: request.get("M")?,
        max_iterations: request.get("maxIt")?,
        tolerance: request.get("tol")?,
        scale_views: request.get("scaleViews")?,
        refit_trend: request.get("refitTrend")?,
        bias_reduction: request.get("biasReduction")?,
        record: request.get("record")?,
        further_starts: starts.map(|start| start.to_owned()).collect(),
    })
}

pub fn given_covariates(request: &Fields) -> Reply<Covariates<'_>> {
    let widths = request.get::<Vec<i32>>("widths")?;
    Ok(Covariates {
        design: request.matrix("design")?,
        widths: widths.iter().map(|&width| width as usize).collect(),
    })
}

pub fn covariates(request: &Fields) -> Reply<Option<Covariates<'_>>> {
    let design = request.optional_matrix("design")?;
    design.map(|_| given_covariates(request)).transpose()
}

pub fn clusters(request: &Fields) -> Reply<Option<Groups>> {
    request.optional("clusters", || {
        Ok(Groups::new(positions(&request.get("clusters")?)?))
    })
}

pub fn shuffles(request: &Fields) -> Reply<Shuffles> {
    Ok(Shuffles {
        strata: positions(&request.get("strata")?)?,
        clusters: clusters(request)?,
        count: request.get("permutations")?,
        seed: request.get("seed")?,
    })
}

pub fn noise(owner: &Fields) -> Reply<Noise> {
    if owner.get::<Robj>("trend")?.is_null() {
        return Ok(Noise::Variances(owner.vector("variances")?));
    }
    let trend: List = owner.get("trend")?;
    let polynomial: Vec<f64> = field(&trend, "polynomial")?;
    Ok(Noise::Trend(Trend {
        lower: field(&trend, "lower")?,
        upper: field(&trend, "upper")?,
        polynomial: polynomial.try_into().map_err(|_| malformed("trend"))?,
        knots: field(&trend, "knots")?,
        bends: field(&trend, "bends")?,
        decay: field(&trend, "decay")?,
        slope: field(&trend, "slope")?,
    }))
}

fn scaling(scaling: &Fields) -> Reply<Scaling> {
    Ok(Scaling {
        levels: scaling.optional_vector("levels")?,
        centres: scaling.vector("centres")?,
        coefficients: scaling
            .optional_matrix("coefficients")?
            .map(|m| m.to_owned()),
        factors: scaling.vector("factors")?,
        typical: scaling.get("typical")?,
    })
}

fn part(part: &Fields) -> Reply<Part> {
    Ok(Part {
        loadings: part.vector("loadings")?,
        standard_loadings: part.optional_vector("standard_loadings")?,
        noise: noise(part)?,
        weight: part.get("weight")?,
        dispersion: part.get("dispersion")?,
        information: part.get("information")?,
        explained: part.get("explained")?,
    })
}

pub fn fitted(views: &[Fields]) -> Reply<Vec<FittedView<'_>>> {
    views.iter().map(fitted_view).collect()
}

pub fn fitted_view(view: &Fields) -> Reply<FittedView<'_>> {
    Ok(FittedView {
        values: view.matrix("values")?,
        confounders: view.optional_matrix("confounders")?,
        baseline: Baseline {
            samples: view.vector("samples")?,
            features: view.vector("features")?,
            feature_weights: view.vector("feature_weights")?,
            coefficients: view.optional_matrix("coefficients")?.map(|m| m.to_owned()),
            noise: noise(view)?,
            trend_points: None,
        },
        scaling: view.optional("scaling", || scaling(&Fields::of(&view.get("scaling")?)))?,
        parts: view
            .lists("parts")?
            .iter()
            .map(part)
            .collect::<Reply<_>>()?,
    })
}
