//! Step 1: the tables as `reads`, the `layout` of the units that are compared, and a `term` in it.

mod balance;
mod layout;
mod projection;
mod reads;
mod term;
mod traits;
mod units;

pub use balance::balance;
pub use layout::{Frame, Layout};
pub use projection::Projection;
pub use reads::{MOST_FLOOR, Reads};
pub use term::{TableTerm, Term, variances};
pub use traits::Trait;
pub use units::{Comparison, Samples};
