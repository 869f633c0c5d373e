//! How `U = sum(score * residual)` would vary if the trait were drawn again, given the covariates.

use std::borrow::Cow;
use std::ops::Range;

use combiseq_compute::Vectors;
use combiseq_compute::vectors::{padded, to_single};
use combiseq_resampling::Groups;
use combiseq_resampling::basis::add_scaled;
use nalgebra::DVector;
use rand::Rng;
use rand::seq::SliceRandom;
use statrs::function::factorial::ln_factorial;

use super::saddlepoint::{Draws, Tail, tail};
use super::shuffles::Shuffled;
use crate::constants::MODERATE;
use crate::prepare::{Comparison, Layout, Term};
use crate::score::Score;
use crate::{Constants, Context, normal};

#[derive(Debug)]
pub struct Null<'a> {
    layout: &'a Layout,
    term: &'a Term,
    residuals: Vec<Vec<f32>>,
    scheme: Scheme,
    vectors: Vectors,
    constants: &'a Constants,
}

#[derive(Debug)]
enum Scheme {
    /// Each unit draws the residual of another in its block. That allows for a skewed trait.
    Shuffle {
        variances: Vec<f32>,
        /// For a trait of one column.
        only: Option<Shuffled>,
    },
    /// Each cluster draws the sign of its residuals. That allows for samples that are alike in time.
    Flip {
        clusters: Vec<Range<usize>>,
        signs: Draws,
        /// The share of the clusters' variance that is left once covariates are regressed out.
        left: f64,
    },
}

impl<'a> Null<'a> {
    /// The distributions that a taxon must stand out from.
    pub fn all(layout: &'a Layout, term: &'a Term, context: Context<'a>) -> Vec<Self> {
        let Context {
            vectors, constants, ..
        } = context;
        let residuals: Vec<_> = term.residuals.iter().map(|x| to_single(x)).collect();
        let mut schemes = vec![Scheme::Shuffle {
            variances: to_single(&term.variances),
            only: (term.columns() == 1).then(|| {
                Shuffled::new(
                    &term.residuals[0],
                    term.chances.as_deref(),
                    layout,
                    constants,
                )
            }),
        }];
        if layout.comparison == Comparison::Within {
            let (clusters, mut lost) = (layout.clusters(), 0.0);
            let mut signs = Draws::new(clusters.len());
            for (i, units) in clusters.iter().enumerate() {
                signs.set(i, [(-1.0, 0.5), (1.0, 0.5)].into_iter());
                for (r, x) in residuals
                    .iter()
                    .flat_map(|r| layout.projection.columns.iter().map(move |x| (r, x)))
                {
                    lost += vectors.sum([&r[units.clone()], &x[units.clone()]]).powi(2);
                }
            }
            let left = (1.0 - lost / residuals.len() as f64).max(1e-3);
            schemes.push(Scheme::Flip {
                clusters,
                signs,
                left,
            });
        }
        let null = |scheme| Self {
            residuals: residuals.clone(),
            layout,
            term,
            scheme,
            vectors,
            constants,
        };
        schemes.into_iter().map(null).collect()
    }

    pub fn columns(&self) -> usize {
        self.residuals.len()
    }

    /// The observed `U`, for each of the trait's columns, at the end of the baselines nearest the typical
    /// taxon.
    pub fn products(&self, score: &Score) -> DVector<f64> {
        let each = self
            .residuals
            .iter()
            .map(|r| self.vectors.sum([r, &score.values]));
        DVector::from_iterator(self.columns(), each)
    }

    /// The same against the baseline that the taxon differs least from.
    pub fn statistic(&self, score: &Score) -> DVector<f64> {
        let mut statistic = self.products(score);
        if let Some(range) = &score.range {
            let nearest = -statistic.dot(range) / range.norm_squared().max(1e-300);
            statistic.axpy(nearest.clamp(0.0, 1.0), range, 1.0);
        }
        statistic
    }

    /// That of two scores' statistics, in the mean of the columns.
    pub fn covariance(&self, a: &[f32], b: &[f32]) -> f64 {
        match &self.scheme {
            Scheme::Shuffle { variances, .. } => self.vectors.sum([variances, a, b]),
            Scheme::Flip { clusters, left, .. } => {
                let of = |r: &Vec<f32>| {
                    self.vectors
                        .sum([&sums(clusters, r, a), &sums(clusters, r, b)])
                };
                self.residuals.iter().map(of).sum::<f64>() / (left * self.columns() as f64)
            }
        }
    }

    /// The two-sided p-value of a score with this [`Self::statistic`].
    ///
    /// Several columns are judged by the length of theirs. Its tail is taken as that of a chi-square at
    /// the normal value along the observed direction, in the mean of the two ways along it.
    pub fn p_value(&self, score: &Score, statistic: &DVector<f64>) -> f64 {
        let (vectors, values) = (self.vectors, &score.values[..]);
        let (size, direction) = match statistic.as_slice() {
            &[only] => (only, None),
            _ if statistic.norm() == 0.0 => return 1.0,
            _ => (statistic.norm(), Some(self.along(&statistic.normalize()))),
        };
        let p = |variance: f64, tail: &dyn Fn(f64) -> Tail| {
            let z = size / (variance + score.hidden + 1e-30).sqrt();
            match self.columns() {
                columns if z.abs() < MODERATE => normal::p_value(z.abs(), columns),
                1 => normal::p_value(tail(z).size, 1),
                columns => {
                    let [own, other] = [z, -z].map(tail);
                    let p = |tail: &Tail| normal::p_value(tail.size, columns);
                    p(&own).midpoint(if other.can_be_drawn { p(&other) } else { 0.0 })
                }
            }
        };
        match &self.scheme {
            Scheme::Shuffle { only, .. } => {
                let own = direction
                    .map(|residuals| Shuffled::new(&residuals, None, self.layout, self.constants));
                let shuffled = own
                    .as_ref()
                    .or(only.as_ref())
                    .expect("one column or a direction");
                let variance = vectors.sum([&shuffled.variances, values, values]);
                p(variance, &|z| shuffled.tail(values, z, variance, vectors))
            }
            Scheme::Flip {
                clusters,
                signs,
                left,
            } => {
                let residuals =
                    direction.map_or(Cow::from(&self.residuals[0]), |x| to_single(&x).into());
                let (sums, none) = (sums(clusters, &residuals, values), Draws::new(0));
                let variance = vectors.sum([&sums, &sums]);
                p(variance / left, &|z| {
                    tail((&none, &[]), (signs, &sums), z, variance.sqrt(), vectors)
                })
            }
        }
    }

    fn along(&self, direction: &DVector<f64>) -> Vec<f64> {
        let mut sum = vec![0.0; self.layout.units.len()];
        for (residuals, &weight) in self.term.residuals.iter().zip(direction) {
            add_scaled(&mut sum, weight, residuals);
        }
        sum
    }

    /// The largest that a squared z-value can be, if all units are alike.
    pub fn freedom(&self) -> f64 {
        match &self.scheme {
            Scheme::Shuffle { .. } => self.layout.projection.freedom() as f64,
            Scheme::Flip { clusters, left, .. } => (clusters.len() * self.columns()) as f64 * left,
        }
    }

    /// The number of distinct replicates.
    pub fn arrangements(&self) -> f64 {
        let key = |i: usize| -> Vec<i64> {
            self.term
                .residuals
                .iter()
                .map(|x| (x[i] * 1e9).round() as i64)
                .collect()
        };
        let in_block = |block: &Range<usize>| {
            let repeats = Groups::new(block.clone().map(key)).sizes();
            ln_factorial(block.len() as u64)
                - repeats.iter().map(|&k| ln_factorial(k as u64)).sum::<f64>()
        };
        match &self.scheme {
            Scheme::Shuffle { .. } => self
                .layout
                .projection
                .blocks
                .iter()
                .map(in_block)
                .sum::<f64>()
                .exp()
                .round(),
            Scheme::Flip { clusters, .. } => (clusters.len() as f64).exp2(),
        }
    }

    /// The residuals as they were observed, column after column.
    pub fn observed(&self) -> Vec<f32> {
        self.residuals.concat()
    }

    /// The same in one replicate.
    pub fn draw(&self, rng: &mut impl Rng) -> Vec<f32> {
        let (mut drawn, projection) = (self.observed(), &self.layout.projection);
        match &self.scheme {
            Scheme::Shuffle { variances, .. } => {
                let mut givers: Vec<usize> = (0..projection.units()).collect();
                projection
                    .blocks
                    .iter()
                    .for_each(|block| givers[block.clone()].shuffle(rng));
                for (drawn, own) in drawn.chunks_mut(projection.len()).zip(&self.residuals) {
                    for (i, &giver) in givers.iter().enumerate() {
                        drawn[i] = own[giver] * (variances[i] / variances[giver].max(1e-30)).sqrt();
                    }
                }
                if !projection.columns.is_empty() {
                    self.make_orthonormal(&mut drawn);
                }
            }
            Scheme::Flip { clusters, left, .. } => {
                for units in clusters {
                    let sign = if rng.random() { 1.0 } else { -1.0 } / left.sqrt() as f32;
                    for column in drawn.chunks_mut(projection.len()) {
                        column[units.clone()].iter_mut().for_each(|x| *x *= sign);
                    }
                }
            }
        }
        drawn
    }

    /// Makes a replicate's columns as the observed ones are: rid of the covariates, and orthonormal.
    fn make_orthonormal(&self, columns: &mut [f32]) {
        let (vectors, len) = (self.vectors, self.layout.projection.len());
        for k in 0..self.columns() {
            let (earlier, own) = columns[..(k + 1) * len].split_at_mut(k * len);
            self.layout.projection.apply(vectors, own);
            for earlier in earlier.chunks(len) {
                vectors.add(own, -vectors.sum([earlier, own]), earlier);
            }
            vectors.scale(own, vectors.sum([own, own]).max(1e-9).sqrt().recip());
        }
    }
}

/// Each cluster's part in `U`.
fn sums(clusters: &[Range<usize>], residuals: &[f32], score: &[f32]) -> Vec<f32> {
    let sum = |units: &Range<usize>| -> f32 {
        residuals[units.clone()]
            .iter()
            .zip(&score[units.clone()])
            .map(|(r, x)| r * x)
            .sum()
    };
    let mut sums: Vec<f32> = clusters.iter().map(sum).collect();
    sums.resize(padded(sums.len()), 0.0);
    sums
}
