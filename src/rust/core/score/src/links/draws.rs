//! A feature's cumulant generating function as a table, since every taxon's tail asks for it.

use std::cell::OnceCell;

use crate::tail::Atoms;

const STEP: f64 = 1.0 / 32.0;
/// The table has this many steps on each side of zero.
const STEPS: usize = 128;

pub struct Draws {
    atoms: Atoms,
    /// Each is filled when it is first needed.
    nodes: Vec<OnceCell<[f64; 3]>>,
}

impl Draws {
    pub fn new(atoms: Atoms) -> Self {
        Self {
            nodes: vec![OnceCell::new(); 2 * STEPS + 1],
            atoms,
        }
    }

    /// [`Atoms::cumulants`], with the second derivative taken as straight between two nodes.
    #[inline]
    pub fn cumulants(&self, t: f64) -> [f64; 3] {
        let place = t / STEP + STEPS as f64;
        if !(0.0..(2 * STEPS) as f64).contains(&place) {
            return self.atoms.cumulants(t);
        }
        let at = |i: usize| (i as f64 - STEPS as f64) * STEP;
        let node = |i: usize| *self.nodes[i].get_or_init(|| self.atoms.cumulants(at(i)));
        let below = place as usize;
        let ([value, first, second], h) = (node(below), t - at(below));
        let third = (node(below + 1)[2] - second) / STEP;
        [
            value + h * (first + h * (second / 2.0 + h * third / 6.0)),
            first + h * (second + h * third / 2.0),
            second + h * third,
        ]
    }
}
