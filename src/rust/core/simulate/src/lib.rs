//! Generators of studies with a known truth.
