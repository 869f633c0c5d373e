//! The scores that a dimension may have, and the parameters that give them.

use ndarray::{Array1, Array2, ArrayView1, Axis};

use crate::input::Covariates;
use crate::linear::{inverse, positive_eigen, residuals, span, weighted_gram};
use crate::restrictions::{Curvature, Restrictions};

/// Free scores are their own parameters. Constrained ones are `design * parameters`.
pub struct ScoreSpace {
    pub restrictions: Restrictions,
    constrained: Option<Constrained>,
}

struct Constrained {
    /// Orthonormal columns that span the allowed gradients.
    gradients: Array2<f64>,
    /// The scores that each of them gives.
    design: Array2<f64>,
    /// Takes scores to the parameters that come closest to them.
    regression: Array2<f64>,
}

impl ScoreSpace {
    /// What is left for a dimension after the `earlier` ones, each as its scores and its gradient.
    pub fn next<'a>(
        samples: usize,
        covariates: Option<&Covariates>,
        earlier: impl Iterator<Item = (&'a Array1<f64>, &'a Option<Array1<f64>>)>,
        standard: bool,
    ) -> Self {
        match covariates {
            Some(covariates) => Self::constrained(covariates, earlier.flat_map(|d| d.1)),
            None => Self::free(samples, earlier.map(|d| d.0), standard),
        }
    }

    /// Centred scores, orthogonal to the `earlier` ones, and with a mean square of 1 if `standard`.
    pub fn free<'a>(
        samples: usize,
        earlier: impl Iterator<Item = &'a Array1<f64>>,
        standard: bool,
    ) -> Self {
        let squared_norm = standard.then_some(samples as f64);
        let mut restrictions = Restrictions::new(Array1::ones(samples), squared_norm).centred();
        earlier.for_each(|scores| restrictions.exclude(scores.clone()));
        Self {
            restrictions,
            constrained: None,
        }
    }

    /// Scores from a gradient of unit length, which is orthogonal to the `earlier` ones and sums to
    /// zero over the levels of each factor.
    pub fn constrained<'a>(
        covariates: &Covariates,
        earlier: impl Iterator<Item = &'a Array1<f64>>,
    ) -> Self {
        let columns = covariates.design.ncols();
        let mut excluded = Array2::zeros((columns, 0));
        let factors = covariates.terms().filter(|term| term.len() > 1);
        let levels =
            factors.map(|term| (0..columns).map(|k| f64::from(term.contains(&k))).collect());
        for direction in levels.chain(earlier.cloned()) {
            let pushed = excluded.push_column(direction.view());
            pushed.expect("a gradient has an entry for each column");
        }
        let projector = residuals(Array2::eye(columns).view(), &span(excluded.view()));
        let (values, allowed) = positive_eigen(&projector);
        let kept: Vec<_> = (0..values.len()).filter(|&k| values[k] > 0.5).collect();
        let allowed = allowed.select(Axis(1), &kept);
        // A gradient along which collinear covariates cancel would move no sample.
        let scores = covariates.design.dot(&allowed);
        let (values, moving) = positive_eigen(&scores.t().dot(&scores));
        let least = 1e-10 * covariates.design.pow2().sum();
        let kept: Vec<_> = (0..values.len()).filter(|&k| values[k] > least).collect();
        let gradients = allowed.dot(&moving.select(Axis(1), &kept));
        Self::spanned(covariates.design.dot(&gradients), gradients)
    }

    /// These scores and no others. They are the one column of a design, whose parameter is 1.
    pub fn held(scores: Array1<f64>) -> Self {
        Self::spanned(scores.insert_axis(Axis(1)), Array2::eye(1))
    }

    /// Scores `design * a`, which stand for the gradient `gradients * a`, with `a` of unit length.
    fn spanned(design: Array2<f64>, gradients: Array2<f64>) -> Self {
        Self {
            restrictions: Restrictions::new(Array1::ones(design.ncols()), Some(1.0)),
            constrained: Some(Constrained {
                regression: inverse(&design.t().dot(&design)).dot(&design.t()),
                design,
                gradients,
            }),
        }
    }

    pub fn scores(&self, parameters: ArrayView1<f64>) -> Array1<f64> {
        match &self.constrained {
            Some(space) => space.design.dot(&parameters),
            None => parameters.to_owned(),
        }
    }

    /// The covariates' gradient, if the scores are constrained.
    pub fn gradient(&self, parameters: ArrayView1<f64>) -> Option<Array1<f64>> {
        let space = self.constrained.as_ref()?;
        Some(space.gradients.dot(&parameters))
    }

    /// The parameters, within the linear restrictions, that come closest to these `scores`.
    pub fn closest(&self, scores: ArrayView1<f64>) -> Array1<f64> {
        let mut parameters = match &self.constrained {
            Some(space) => space.regression.dot(&scores),
            None => scores.to_owned(),
        };
        self.restrictions.project(&mut parameters);
        parameters
    }

    /// Turns slopes by the scores into slopes by the parameters.
    pub fn slopes(&self, slopes: Array1<f64>) -> Array1<f64> {
        match &self.constrained {
            Some(space) => slopes.dot(&space.design),
            None => slopes,
        }
    }

    /// Turns curvatures by the scores into the curvature by the parameters.
    pub fn curvature(&self, curvatures: Array1<f64>) -> Curvature {
        match &self.constrained {
            Some(space) => Curvature::Dense(weighted_gram(space.design.view(), &curvatures)),
            None => Curvature::Diagonal(curvatures),
        }
    }
}
