//! SIMD chosen at run time, threads, progress and cancellation.

pub mod job;
pub mod math;
pub mod simd;

pub use job::{Interrupted, Monitor};
