//! The score test of differential abundance. docs/score-test.md has the method.
//!
//! `design` lays a study out. `scores` turns each table's `reads` into two bounded scores
//! for each sample and taxon, from which `shift` takes what most taxa share. `join` adds the tables
//! up, `statistic` resamples, `tail` and `discoveries` give p- and q-values, and `effects` inverts
//! the test.

#![forbid(unsafe_code)]

mod analysis;
mod design;
mod discoveries;
mod effects;
mod frame;
mod join;
pub mod links;
mod reads;
mod scores;
mod shift;
mod space;
mod statistic;
mod tail;
mod thinning;
mod vectors;
mod weights;

pub use analysis::{Analysis, Options, analyse};
pub use effects::Effect;
