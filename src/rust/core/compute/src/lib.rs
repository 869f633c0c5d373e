//! SIMD chosen at run time, threads, progress and cancellation, and the numerics that crates share.

pub mod job;
pub mod lanes;
pub mod math;
pub mod quantiles;
mod real;
mod root;
pub mod simd;
pub mod vectors;

pub use job::{Interrupted, Monitor};
pub use real::Real;
pub use root::Search;
pub use vectors::Vectors;
