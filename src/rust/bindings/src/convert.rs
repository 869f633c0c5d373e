//! R's values to Rust's and back.

use combiseq_compute::Interrupted;
use extendr_api::prelude::*;
use ndarray::{ArrayBase, ArrayView2, Data, Dimension, ShapeBuilder};

/// An error on its way to R. It travels as data, because extendr would use its text as a C format.
pub struct Failure {
    /// Lets R choose its own words.
    pub kind: &'static str,
    pub message: String,
    /// The tables, samples or columns at fault, from 0.
    pub index: Vec<usize>,
}

impl Failure {
    pub fn new(kind: &'static str, message: impl ToString) -> Self {
        Self {
            kind,
            message: message.to_string(),
            index: Vec::new(),
        }
    }
}

impl From<Interrupted> for Failure {
    fn from(error: Interrupted) -> Self {
        Self::new("interrupted", error)
    }
}

pub type Reply<T> = std::result::Result<T, Failure>;

/// Runs an entry point's body, and gives `list(value = )` or `list(error = )` for `from_core()`.
pub fn reply<T: Into<Robj>>(body: impl FnOnce() -> Reply<T>) -> List {
    match body() {
        Ok(value) => list!(value = value.into()),
        Err(failure) => list!(
            error = list!(
                kind = failure.kind,
                message = failure.message,
                index = positions_to_r(&failure.index)
            )
        ),
    }
}

pub fn malformed(what: &str) -> Failure {
    Failure::new("request", format!("Internal error: malformed {what}."))
}

/// The element `name` of a list, as a `T`. One that is absent reads as `NULL`.
pub fn field<T: TryFrom<Robj>>(list: &List, name: &str) -> Reply<T> {
    let found = list.iter().find(|(key, _)| *key == name);
    let value = found.map_or_else(|| ().into(), |(_, value)| value);
    T::try_from(value).map_err(|_| malformed(name))
}

/// A view of a matrix of doubles, in R's own memory.
pub fn matrix(value: &Robj) -> Reply<ArrayView2<'_, f64>> {
    let view = || {
        let shape = (value.nrows(), value.ncols()).f();
        let cells = match value.len() {
            0 => &[],
            _ => value.as_real_slice()?,
        };
        ArrayView2::from_shape(shape, cells).ok()
    };
    view().ok_or_else(|| malformed("matrix"))
}

/// R's positions, which start at 1, as indices from 0.
pub fn positions(value: &Robj) -> Reply<Vec<usize>> {
    let index = |&position: &i32| usize::try_from(position).ok()?.checked_sub(1);
    let all = || -> Option<_> { value.as_integer_slice()?.iter().map(index).collect() };
    all().ok_or_else(|| malformed("positions"))
}

pub fn positions_to_r(indices: &[usize]) -> Robj {
    indices.iter().map(|&i| i as i32 + 1).collect_robj()
}

/// An R array of the same shape.
pub fn array_to_r(array: &ArrayBase<impl Data<Elem = f64>, impl Dimension>) -> Robj {
    let mut value = array.t().iter().copied().collect_robj();
    let dim = array.shape().iter().map(|&n| n as i32).collect_robj();
    value
        .set_attrib("dim", dim)
        .expect("the shape fits the cells");
    value
}
