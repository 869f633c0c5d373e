//! What is settled before a test: the depths, and what the choice of reference and centre rests on.

mod depth;
mod reference;
mod screen;
mod sizes;

pub use depth::{Thinned, balance_depth};
pub use reference::rank_references;
pub use screen::{Screen, screen};
