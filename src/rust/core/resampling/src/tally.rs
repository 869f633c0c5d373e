//! What is remembered of the replicates of one value.

use crate::Sides;

/// Joint counts are exact up to this count of a single component, however many replicates there are.
pub const TAIL_REACH: usize = 250;
/// A run of ties that starts within reach and is cut off here is, on average, out of reach.
const TAIL: usize = 2 * TAIL_REACH + 1;

/// `value`, unless it is within `tie` of the observed one or of zero, which then takes its place.
/// A replicate with no value of its own (NaN) is a tie too.
#[inline]
pub fn snap(value: f64, observed: f64, tie: f64) -> f64 {
    match ((value - observed).abs() > tie, value.abs() > tie) {
        (false, _) => observed,
        (true, false) => 0.0,
        (true, true) => value,
    }
}

#[derive(Debug, Clone)]
pub struct Tally {
    pub observed: f32,
    /// The first replicates, as many as there is room for.
    pub stored: Vec<f32>,
    pub sides: Sides,
    room: usize,
    seen: usize,
    at_or_below: usize,
    at_or_above: usize,
    tail: Tail,
}

impl Tally {
    pub fn new(observed: f32, sides: Sides, room: usize) -> Self {
        Self {
            observed,
            stored: Vec::new(),
            sides,
            room,
            seen: 0,
            at_or_below: 0,
            at_or_above: 0,
            tail: Tail::default(),
        }
    }

    pub fn add(&mut self, replicates: &[f32]) {
        let (below, above) = sides(self.observed, replicates);
        self.at_or_below += below;
        self.at_or_above += above;
        self.seen += replicates.len();
        let (fitting, rest) =
            replicates.split_at(replicates.len().min(self.room - self.stored.len()));
        // Address space is reserved once, so nothing is copied. Memory is used only as it fills.
        self.stored.reserve_exact(self.room - self.stored.len());
        self.stored.extend_from_slice(fitting);
        if !rest.is_empty() {
            self.catch_up();
            self.tail.add(rest);
        }
    }

    /// The replicates that are as extreme as the observed value, and one for itself.
    pub fn count(&self) -> usize {
        self.count_of(self.at_or_below, self.at_or_above)
    }

    /// Two sides count as twice the smaller, and a tie counts on both.
    fn count_of(&self, below: usize, above: usize) -> usize {
        match self.sides {
            Sides::Both => 2 * below.min(above) + 1,
            Sides::Upper => above + 1,
        }
    }

    /// [`Self::count`] among the stored replicates alone.
    pub fn stored_count(&self) -> usize {
        if self.seen == self.stored.len() {
            return self.count();
        }
        let (below, above) = sides(self.observed, &self.stored);
        self.count_of(below, above)
    }

    /// Most tails are never looked at, so they are filled from the store only when needed.
    fn catch_up(&mut self) {
        self.tail
            .add(self.stored.get(self.tail.seen..).unwrap_or_default());
    }

    /// The replicates whose depth, the tie-averaged number that are larger in size plus a half, is
    /// at most `count`.
    fn outermost(&mut self, count: usize) -> impl Iterator<Item = u32> {
        self.catch_up();
        self.tail.prune();
        self.tail
            .entries
            .sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let mut larger = 0;
        let within = move |ties: &&[(f32, u32)]| {
            larger += ties.len();
            2 * larger - ties.len() <= 2 * count
        };
        let ties = self.tail.entries.chunk_by(|a, b| a.0 == b.0);
        ties.take_while(within).flatten().map(|entry| entry.1)
    }
}

/// The number of replicates that are as deep in the tail of some component as `count`, which is
/// at most [`TAIL_REACH`].
pub fn joint_count(components: &mut [Tally], count: usize) -> usize {
    let mut replicates: Vec<u32> = components
        .iter_mut()
        .flat_map(|c| c.outermost(count))
        .collect();
    replicates.sort_unstable();
    replicates.dedup();
    replicates.len()
}

fn sides(observed: f32, replicates: &[f32]) -> (usize, usize) {
    let (below, above) = replicates
        .iter()
        .fold((0, 0), |(below, above): (u32, u32), &x| {
            (
                below + u32::from(x <= observed),
                above + u32::from(x >= observed),
            )
        });
    (below as usize, above as usize)
}

/// The replicates that are largest in size, with their numbers.
#[derive(Debug, Clone, Default)]
struct Tail {
    entries: Vec<(f32, u32)>,
    /// No replicate of this size or less can enter.
    floor: Option<f32>,
    seen: usize,
}

impl Tail {
    fn add(&mut self, replicates: &[f32]) {
        for (number, x) in (self.seen..).zip(replicates) {
            if self.floor.is_none_or(|floor| x.abs() > floor) {
                self.entries.push((x.abs(), number as u32));
                if self.entries.len() == 2 * TAIL {
                    self.prune();
                }
            }
        }
        self.seen += replicates.len();
    }

    fn prune(&mut self) {
        if self.entries.len() > TAIL {
            let (_, last, _) = self
                .entries
                .select_nth_unstable_by(TAIL - 1, |a, b| b.0.total_cmp(&a.0));
            self.floor = Some(last.0);
            self.entries.truncate(TAIL);
        }
    }
}
