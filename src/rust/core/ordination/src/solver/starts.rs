//! Guesses at a dimension's scores: leading singular vectors of what the views leave.
//!
//! Nothing here is random, or depends on the order of samples or features.

use std::ops::MulAssign;

use combiseq_compute::{Interrupted, Monitor};
use ndarray::{Array1, Array2, ArrayView2, s};

use super::member::Member;
use super::problem::{Point, Problem};
use super::scores::ScoreSpace;
use crate::cells::Cells;
use crate::linear::{positive_eigen, span};
use crate::sums::{column_sums, one, row_sums};
use crate::view::View;

/// The vectors that are iterated together, and how often.
const BLOCK: usize = 8;
const ROUNDS: usize = 4;
const LEADING: usize = 3;
/// The least eigenvalue of a start, as a share of the first. Beside so clear a leader, a weaker
/// start takes many steps only to arrive at the leader's root.
const WEAKEST: f64 = 0.4;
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
    let is_counts = |member: &&Member| matches!(member.view, View::Counts(_));
    let (counts, gaussian): (Vec<_>, Vec<_>) = problem.members.iter().partition(is_counts);
    let mut groups = Vec::new();
    if problem.scale_views {
        // Side by side, a wide view of noise would hide the others.
        groups.extend(counts.into_iter().map(|member| (vec![member], LEADING)));
        groups.extend(
            gaussian
                .into_iter()
                .map(|member| (vec![member], LEADING - 1)),
        );
    } else {
        let wanted = if counts.is_empty() { LEADING } else { 1 };
        groups.extend([(counts, LEADING), (gaussian, wanted)]);
    }
    let mut guesses = Vec::new();
    for (members, wanted) in groups.iter().filter(|(members, _)| !members.is_empty()) {
        let tables: Vec<_> = members.iter().map(|member| leftover(member)).collect();
        let vectors = leading_vectors(&tables, space, monitor)?;
        let leading = vectors.columns().into_iter().take(*wanted);
        guesses.extend(leading.map(|vector| vector.to_owned()));
    }
    Ok(if guesses.is_empty() { any() } else { guesses })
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
fn leftover(member: &Member) -> Cells<f32> {
    match &member.view {
        View::Counts(view) => {
            let mut ratios = view.log_ratios();
            let [sums, observed] = row_sums!(ratios, [], [], |x, [], []| [x, one(x)]);
            let by_row = sums / observed;
            let [sums, observed] =
                column_sums!(ratios, [&by_row], [], |x, [a], []| [x - a, one(x)]);
            ratios.update((&by_row, &(sums / observed)), |x, a, b| x - a - b);
            ratios
        }
        View::Gaussian(view) => {
            let (scales, weights) = (view.variances.sqrt().recip(), member.sample_weights.sqrt());
            view.residuals.map((&weights, &scales), |r, weight, scale| {
                (r * scale * weight) as f32
            })
        }
    }
}

/// Subspace iteration on the `tables` side by side, from their longest columns.
fn leading_vectors(
    tables: &[Cells<f32>],
    space: &ScoreSpace,
    monitor: &Monitor,
) -> Result<Array2<f64>, Interrupted> {
    let allowed = |mut vectors: Array2<f64>| {
        for mut vector in vectors.columns_mut() {
            vector.assign(&space.scores(space.closest(vector.view()).view()));
        }
        span(vectors.view())
    };
    let mut columns = Vec::new();
    for table in tables {
        let [squares] = column_sums!(table, [], [], |x, [], []| [x * x]);
        columns.extend(
            squares
                .into_iter()
                .enumerate()
                .map(|(j, sum)| (sum, table, j)),
        );
    }
    let count = BLOCK.min(columns.len());
    columns.select_nth_unstable_by(count - 1, |a, b| b.0.total_cmp(&a.0));
    let cell = |(i, k): (usize, usize)| match columns[k].1.row(i)[columns[k].2] {
        missing if missing.is_nan() => 0.0,
        value => f64::from(value),
    };
    let mut vectors = allowed(Array2::from_shape_fn((tables[0].rows, count), cell));
    let spans_all = vectors.ncols() == space.restrictions.freedom();
    let mut rounds_left = if spans_all { 0 } else { ROUNDS };
    loop {
        monitor.check()?;
        let mut images = Array2::zeros(vectors.dim());
        for table in tables {
            images += &gram_times(table, vectors.view());
        }
        if rounds_left == 0 {
            let (values, rotation) = positive_eigen(&vectors.t().dot(&images));
            let strong = values.iter().filter(|&&value| value >= WEAKEST * values[0]);
            return Ok(vectors.dot(&rotation.slice(s![.., ..strong.count()])));
        }
        rounds_left -= 1;
        vectors = allowed(images);
    }
}

#[inline(always)]
fn times<V: Copy + MulAssign>(x: V, mut factors: [V; BLOCK]) -> [V; BLOCK] {
    for factor in &mut factors {
        *factor *= x;
    }
    factors
}

/// `X X' vectors`, with 0 for a missing cell.
fn gram_times(table: &Cells<f32>, vectors: ArrayView2<f64>) -> Array2<f64> {
    let left: [_; BLOCK] = std::array::from_fn(|k| match k < vectors.ncols() {
        true => vectors.column(k).to_owned(),
        false => Array1::zeros(table.rows),
    });
    let right = column_sums!(table, left.each_ref(), [], |x, left, []| times(x, left));
    let images = row_sums!(table, [], right.each_ref(), |x, [], right| times(x, right));
    Array2::from_shape_fn(vectors.dim(), |(i, k)| images[k][i])
}
