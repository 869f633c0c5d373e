//! Memory that suits SIMD loops.

use std::ops::{Deref, DerefMut, Range};

use bytemuck::Pod;
use combiseq_compute::Real;
use memmap2::MmapMut;
use ndarray::ArrayView1;

/// Rows are padded to a multiple of this, which is the most lanes that a vector has.
pub const LANES: usize = 16;
const CACHE_LINE: usize = 64;
const HUGE_PAGE: usize = 1 << 21;

/// Single or double precision.
pub trait Number: Real + Pod {}

impl<T: Real + Pod> Number for T {}

/// Numbers that start on a cache line, so that no vector of a padded row straddles two.
pub struct Aligned<T = f64> {
    memory: Memory<T>,
    used: Range<usize>,
}

enum Memory<T> {
    Heap(Vec<T>),
    Pages(MmapMut),
}

impl<T: Number> Aligned<T> {
    pub fn zeros(length: usize) -> Self {
        let (memory, alignment) = match huge_pages(length * size_of::<T>()) {
            Some(pages) => (Memory::Pages(pages), HUGE_PAGE),
            None => (Memory::Heap(vec![T::of(0.0); length + LANES]), CACHE_LINE),
        };
        let address = memory.all().as_ptr().addr();
        let start = (address.next_multiple_of(alignment) - address) / size_of::<T>();
        let used = start..start + length;
        Self { memory, used }
    }

    /// The `values`, and then zeros to the length of a padded row.
    pub fn padded(values: ArrayView1<f64>) -> Self {
        let mut padded = Self::zeros(values.len().next_multiple_of(LANES));
        let values = values.as_standard_layout();
        let values = values.as_slice().expect("the layout is standard");
        (padded.iter_mut().zip(values)).for_each(|(slot, &value)| *slot = T::of(value));
        padded
    }
}

/// Room for many `bytes` from the start of a huge page. In small pages, the first touch of a table
/// costs as much as several passes over it.
#[cfg(target_os = "linux")]
fn huge_pages(bytes: usize) -> Option<MmapMut> {
    if bytes < HUGE_PAGE / 4 {
        return None;
    }
    let pages = MmapMut::map_anon(bytes.next_multiple_of(HUGE_PAGE) + HUGE_PAGE).ok()?;
    pages.advise(memmap2::Advice::HugePage).ok()?;
    Some(pages)
}

#[cfg(not(target_os = "linux"))]
fn huge_pages(_: usize) -> Option<MmapMut> {
    None
}

impl<T: Number> Memory<T> {
    #[inline(always)]
    fn all(&self) -> &[T] {
        match self {
            Self::Heap(values) => values,
            Self::Pages(bytes) => bytemuck::cast_slice(bytes),
        }
    }
}

impl<T: Number> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.memory.all()[self.used.clone()]
    }
}

impl<T: Number> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        let all = match &mut self.memory {
            Memory::Heap(values) => &mut values[..],
            Memory::Pages(bytes) => bytemuck::cast_slice_mut(bytes),
        };
        &mut all[self.used.clone()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_and_large_runs_are_aligned_zeros() {
        for length in [1, 33, 1_000_003] {
            let mut numbers = Aligned::<f32>::zeros(length);
            numbers[length - 1] = 2.0;
            assert_eq!((numbers.len(), numbers.iter().sum()), (length, 2.0));
            assert_eq!(numbers.as_ptr().addr() % CACHE_LINE, 0);
        }
    }
}
