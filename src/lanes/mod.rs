//! Sixteen values at a time.
//!
//! Every kernel works on vectors of 16 lanes: 16 triangles, or 16 pixels. It is written once, generic
//! over `S: Simd`, and compiled for each instruction set; a narrower one takes several steps per vector.
//!
//! Two rules keep that fast and exact:
//! - A function or closure that handles lanes is `#[inline(always)]`, or its body is a `kernel!`. Otherwise it is
//!   compiled without the instruction set, and runs thirty times slower.
//! - Only operations that give the same bits everywhere are used. For floats, `min`, `max`, `mul_add` and
//!   `approximate_recip` do not: write [`at_most`](FloatsExt::at_most), [`at_least`](FloatsExt::at_least),
//!   `a * b + c` and `1.0 / x`.

mod functions;
mod memory;
mod shuffles;
mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use fearless_simd::prelude::*;
pub use functions::FloatsExt;
pub(crate) use functions::{
    MaskExt, dot_of_halves, lane_numbers, mask_of, prefetch, prefetch_item, set_bits, share_of_halves,
};
pub(crate) use memory::{Lanes, STRIP, Strip, fetch_pairs, fours, pairs, quartets, vector_starts};
pub(crate) use shuffles::{
    lookup, pack, repeat_in_quartets, shuffle_quartets, shuffles_are_cheap, transpose_quartets, unpack, zip_quartets,
};
pub use vector::Vec3s;

/// The number of lanes in a vector.
pub const LANES: usize = 16;

/// Sixteen floats. Arithmetic works lane by lane, and mixes freely with plain `f32`.
pub type Floats<S> = fearless_simd::f32x16<S>;
/// Sixteen integers. Arithmetic wraps.
pub type Ints<S> = fearless_simd::i32x16<S>;
/// Sixteen results of a comparison. `mask.select(a, b)` is the `if` of lanes.
pub type Mask<S> = fearless_simd::mask32x16<S>;
pub(crate) type Uints<S> = fearless_simd::u32x16<S>;

/// Compiles a block with the instruction set of `simd`, so that any function may call the one that holds it.
///
/// The `#[simd]` attribute of `fearless_simd_macros` does the same, but takes several times as long to compile.
macro_rules! kernel {
    ($simd:ident, $body:block) => {
        $simd.vectorize(
            #[inline(always)]
            move || {
                // One aligned value makes the compiler align the stack, so that no spilled vector lies across cache lines.
                std::hint::black_box(&mut std::mem::MaybeUninit::<$crate::lanes::Lanes<f32>>::uninit());
                $body
            },
        )
    };
}
pub(crate) use kernel;
