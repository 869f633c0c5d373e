//! Generators of studies with a known truth.

#![forbid(unsafe_code)]

pub mod random;
pub mod study;
pub mod views;
