//! The score test of differential abundance. docs/score-test.md has the method.
//!
//! Each folder is a step, and uses only those before it: `prepare`, `score`, `centre`, `test` and
//! `estimate`. The `engine` runs the first three for any term, and chooses its `baseline`. `analysis` tests one term on it, and
//! `links` a term for each feature.

mod analysis;
mod baseline;
mod centre;
mod constants;
mod context;
mod engine;
mod estimate;
mod links;
mod normal;
mod prepare;
mod score;
mod test;

pub use analysis::{Analysis, Options, analyse};
pub use constants::Constants;
pub use context::Context;
pub use engine::{Against, Scoring};
pub use estimate::{Agreement, Effect, Effects};
pub use links::{Link, Links, link};
pub use prepare::Comparison;
pub use test::Stopping;
