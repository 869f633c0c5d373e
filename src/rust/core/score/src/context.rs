//! What every step needs beside its data.

use combiseq_compute::{Monitor, Vectors};

use crate::Constants;

#[derive(Debug, Clone, Copy)]
pub struct Context<'a> {
    pub vectors: Vectors,
    pub constants: &'a Constants,
    pub monitor: &'a Monitor,
}
