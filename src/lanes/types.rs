//! The SIMD vector types.

/// The number of lanes in a vector.
pub const LANES: usize = 16;

/// Sixteen floats. Arithmetic works lane by lane, and mixes freely with plain `f32`.
pub type Floats<S> = fearless_simd::f32x16<S>;
/// Sixteen integers. Arithmetic wraps.
pub type Ints<S> = fearless_simd::i32x16<S>;
/// Sixteen results of a comparison. `mask.select(a, b)` takes `a` in the true lanes and `b` in the others.
pub type Mask<S> = fearless_simd::mask32x16<S>;
pub(crate) type Uints<S> = fearless_simd::u32x16<S>;
