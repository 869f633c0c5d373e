//! Guesses at a dimension's scores: leading singular vectors of what the views leave.
//!
//! Nothing here is random, or depends on the order of samples or features.

use std::borrow::Borrow;
use std::ops::MulAssign;

use combiseq_compute::{Interrupted, Monitor};
use ndarray::{Array1, Array2, ArrayView2};

use super::member::Member;
use super::problem::{Point, Problem};
use super::scores::ScoreSpace;
use crate::cells::Cells;
use crate::linear::{correlation, positive_eigen, span};
use crate::sums::{column_sums, one, row_sums};
use crate::view::View;

/// The vectors that are iterated together, and how often.
const BLOCK: usize = 8;
const ROUNDS: usize = 4;
const LEADING: usize = 3;
/// The least eigenvalue of a start, as a share of the first. Beside so clear a leader, a weaker
/// start takes many steps only to arrive at the leader's root.
const WEAKEST: f64 = 0.4;
/// Scaled views often suggest the same start. One that correlates with another by more is not tried.
const ALIKE: f64 = 0.95;
const LARGE_SHARE: f64 = 0.18;
const CUT: f64 = 0.2;

pub fn guesses(problem: &Problem, monitor: &Monitor) -> Result<Vec<Array1<f64>>, Interrupted> {
    let space = problem.space;
    let any = || {
        let parameters = Array1::zeros(space.restrictions.weights.len());
        let mut unit = space.restrictions.clone();
        unit.squared_norm = Some(1.0);
        vec![space.scores(unit.impose(parameters).view())]
    };
    if space.restrictions.freedom() == 1 {
        return Ok(any());
    }
    let groups = if problem.scale_views {
        // Side by side, a wide view of noise would hide the others.
        let alone = |member| (vec![member], LEADING - 1);
        problem.members.iter().map(alone).collect()
    } else {
        let is_counts = |member: &&Member| matches!(member.view, View::Counts(_));
        let (counts, gaussian): (Vec<_>, Vec<_>) = problem.members.iter().partition(is_counts);
        let wanted = if counts.is_empty() { LEADING } else { 1 };
        vec![(counts, LEADING), (gaussian, wanted)]
    };
    let mut guesses = Vec::new();
    for (members, wanted) in groups.iter().filter(|(members, _)| !members.is_empty()) {
        let tables: Vec<_> = members.iter().map(|member| leftover(member)).collect();
        let known = members[0].leading.clone();
        let (values, vectors) = leading_vectors(&tables, known, space, monitor)?;
        let strong = values.iter().filter(|&&value| value >= WEAKEST * values[0]);
        let leading = vectors
            .columns()
            .into_iter()
            .take(strong.count().min(*wanted));
        for vector in leading {
            let repeats = |guess: &Array1<f64>| correlation(guess.view(), vector).abs() > ALIKE;
            if !(problem.scale_views && guesses.iter().any(repeats)) {
                guesses.push(vector.to_owned());
            }
        }
    }
    Ok(if guesses.is_empty() { any() } else { guesses })
}

/// Finds a view's leading singular vectors. Returns the most of its weighted sum of squares that
/// one dimension explains.
pub fn decompose(member: &mut Member, monitor: &Monitor) -> Result<f64, Interrupted> {
    let space = ScoreSpace::free(member.view.samples(), std::iter::empty(), true);
    let (values, vectors) = leading_vectors(&[leftover(member)], None, &space, monitor)?;
    member.leading = Some(vectors);
    Ok(values.first().copied().unwrap_or(0.0))
}

/// The unknowns of `root`, once for each count feature that holds much of its view's norm, with
/// that loading cut down.
///
/// Such a feature can swamp the composition at one end of the scores, and the others then settle
/// around it. The root without that has nearly the same scores, so no guess at those leads to it.
pub fn releases(problem: &Problem, root: &Point) -> Vec<Array1<f64>> {
    let mut released = Vec::new();
    let mut offset = problem.parameters(root).len();
    for (member, loadings) in problem.members.iter().zip(&root.loadings) {
        if matches!(member.view, View::Counts(_)) {
            let shares = loadings.pow2() * &member.restrictions.weights;
            for (j, _) in shares
                .indexed_iter()
                .filter(|&(_, &share)| share > LARGE_SHARE)
            {
                let mut unknowns = root.unknowns.clone();
                unknowns[offset + j] *= CUT;
                released.push(unknowns);
            }
            offset += loadings.len();
        }
    }
    released
}

/// What a view leaves, on a scale where a dimension is additive. A guess needs no more than single
/// precision.
struct Leftover<'a> {
    cells: Box<dyn Borrow<Cells<f32>> + 'a>,
    /// The factors of its rows.
    weights: Array1<f64>,
}

impl Leftover<'_> {
    fn cells(&self) -> &Cells<f32> {
        (*self.cells).borrow()
    }
}

fn leftover(member: &Member) -> Leftover<'_> {
    let weights = member.sample_weights.sqrt();
    let cells: Box<dyn Borrow<_>> = match &member.view {
        View::Counts(view) => {
            let mut ratios = view.log_ratios();
            let [sums, observed] = row_sums!(ratios, [], [], |x, [], []| [x, one(x)]);
            let by_row = sums / observed;
            let [sums, observed] =
                column_sums!(ratios, [&by_row], [], |x, [a], []| [x - a, one(x)]);
            ratios.update((&by_row, &(sums / observed)), |x, a, b| x - a - b);
            Box::new(ratios)
        }
        View::Gaussian(view) => match &view.single {
            Some(standard) if view.variances.iter().all(|&v| v == 1.0) => Box::new(standard),
            _ => {
                let by = (&weights, &view.variances.sqrt().recip());
                Box::new(view.residuals.map(by, |r, _, scale| (r * scale) as f32))
            }
        },
    };
    Leftover { cells, weights }
}

/// Subspace iteration on the `tables` side by side, from their longest columns. Vectors that are
/// `known` need only be rotated. Returns the eigenvalues, and the vectors.
fn leading_vectors(
    tables: &[Leftover],
    known: Option<Array2<f64>>,
    space: &ScoreSpace,
    monitor: &Monitor,
) -> Result<(Array1<f64>, Array2<f64>), Interrupted> {
    let allowed = |mut vectors: Array2<f64>| {
        for mut vector in vectors.columns_mut() {
            vector.assign(&space.scores(space.closest(vector.view()).view()));
        }
        span(vectors.view())
    };
    let settled = known.is_some();
    let mut vectors = allowed(known.unwrap_or_else(|| longest_columns(tables)));
    let spans_all = vectors.ncols() == space.restrictions.freedom();
    let mut rounds_left = if settled || spans_all { 0 } else { ROUNDS };
    loop {
        monitor.check()?;
        let mut images = Array2::zeros(vectors.dim());
        for table in tables {
            images += &gram_times(table, vectors.view());
        }
        if rounds_left == 0 {
            let (values, rotation) = positive_eigen(&vectors.t().dot(&images));
            return Ok((values, vectors.dot(&rotation)));
        }
        rounds_left -= 1;
        vectors = allowed(images);
    }
}

fn longest_columns(tables: &[Leftover]) -> Array2<f64> {
    let mut columns = Vec::new();
    for table in tables {
        let (cells, weights) = (table.cells(), &table.weights);
        let [squares] = column_sums!(*cells, [weights], [], |x, [w], []| [x * w * x * w]);
        columns.extend(
            squares
                .into_iter()
                .enumerate()
                .map(|(j, sum)| (sum, table, j)),
        );
    }
    let count = BLOCK.min(columns.len());
    columns.select_nth_unstable_by(count - 1, |a, b| b.0.total_cmp(&a.0));
    let cell = |(i, k): (usize, usize)| match columns[k].1.cells().row(i)[columns[k].2] {
        missing if missing.is_nan() => 0.0,
        value => f64::from(value) * columns[k].1.weights[i],
    };
    Array2::from_shape_fn((tables[0].weights.len(), count), cell)
}

#[inline(always)]
fn times<V: Copy + MulAssign>(x: V, mut factors: [V; BLOCK]) -> [V; BLOCK] {
    for factor in &mut factors {
        *factor *= x;
    }
    factors
}

/// `X X' vectors`, with 0 for a missing cell.
fn gram_times(leftover: &Leftover, vectors: ArrayView2<f64>) -> Array2<f64> {
    let (table, weights) = (leftover.cells(), &leftover.weights);
    let left: [_; BLOCK] = std::array::from_fn(|k| match k < vectors.ncols() {
        true => weights * &vectors.column(k),
        false => Array1::zeros(table.rows),
    });
    let right = column_sums!(table, left.each_ref(), [], |x, left, []| times(x, left));
    let images = row_sums!(table, [], right.each_ref(), |x, [], right| times(x, right));
    Array2::from_shape_fn(vectors.dim(), |(i, k)| images[k][i] * weights[i])
}
