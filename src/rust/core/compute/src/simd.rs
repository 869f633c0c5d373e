//! Which SIMD instructions the kernels use.
//!
//! A kernel is written once, generic over `fearless_simd::Simd` and marked `#[inline(always)]`,
//! and is entered through `fearless_simd::dispatch!` with a level from here.

use fearless_simd::{Level, Simd};

/// The best level of this processor, or the lesser one that `COMBISEQ_SIMD` names.
pub fn level() -> Level {
    let wanted = std::env::var("COMBISEQ_SIMD").unwrap_or_default();
    let named = levels().into_iter().find(|(name, _)| *name == wanted);
    named.map_or_else(Level::new, |(_, level)| level)
}

/// Every level that this processor has, by name, the best first.
pub fn levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let known = [
        ("avx512", best.as_avx512().map(Simd::level)),
        ("avx2", best.as_avx2().map(Simd::level)),
        ("sse4.2", best.as_sse4_2().map(Simd::level)),
        ("sse2", best.as_sse2().map(Simd::level)),
    ];
    #[cfg(target_arch = "aarch64")]
    let known = [("neon", best.as_neon().map(Simd::level))];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
    let known = [("scalar", Some(best))];
    let present = |(name, level): (_, Option<_>)| Some((name, level?));
    known.into_iter().filter_map(present).collect()
}
