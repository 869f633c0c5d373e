//! The permutations that R's `sample.int()` gives after `set.seed()`, with its default generator.
//! The original packages use these, so a seed reproduces their replicates.

use rand_mt::Mt;

#[derive(Debug)]
pub struct Shuffler {
    twister: Mt,
    remaining: Vec<u32>,
}

impl Shuffler {
    pub fn new(seed: i32) -> Self {
        // R fills the state from a congruential generator, after passing over 51 of its values.
        let mut x = seed as u32;
        let mut next = || {
            x = x.wrapping_mul(69069).wrapping_add(1);
            x
        };
        (0..51).for_each(|_| _ = next());
        // `Mt` takes a state as the outputs that it would have given.
        let outputs: [u32; 624] = std::array::from_fn(|_| temper(next()));
        Self {
            twister: Mt::from(outputs),
            remaining: Vec::new(),
        }
    }

    /// Writes `items` to `out` in the next random order.
    pub fn shuffle(&mut self, items: &[u32], out: &mut [u32]) {
        self.remaining.clear();
        self.remaining.extend_from_slice(items);
        let (twister, remaining) = (&mut self.twister, self.remaining.as_mut_slice());
        let n = items.len();
        let mut left = n;
        while left > 0 {
            // R draws as many bits as `left` needs, 16 at a time, and rejects what is too large.
            let range = left.next_power_of_two();
            while left > range / 2 {
                let mut draw = twister.next_u32() as usize >> 16;
                if range >= 1 << 16 {
                    draw = draw << 16 | twister.next_u32() as usize >> 16;
                }
                draw &= range - 1;
                // A rejected draw takes the last item and puts it back: there is no branch to miss.
                let pick = draw.min(left - 1);
                out[n - left] = remaining[pick];
                remaining[pick] = remaining[left - 1];
                left -= usize::from(draw < left);
            }
        }
    }

    /// Fills `out` with fair zeros and ones.
    pub fn toss(&mut self, out: &mut [u32]) {
        for coins in out.chunks_mut(32) {
            let bits = self.twister.next_u32();
            (0..).zip(coins).for_each(|(k, coin)| *coin = bits >> k & 1);
        }
    }
}

fn temper(mut x: u32) -> u32 {
    x ^= x >> 11;
    x ^= (x << 7) & 0x9d2c_5680;
    x ^= (x << 15) & 0xefc6_0000;
    x ^ (x >> 18)
}
