//! SIMD (single instruction, multiple data): arithmetic on 16 values at a time.
//!
//! A *lane* is one element of a SIMD vector, and a *kernel* is a function that works on such vectors.
//! Every vector here has 16 lanes: 16 triangles, or 16 pixels. A kernel is written once, generic over
//! `S: Simd`, and compiled for each instruction set. Where the registers are narrower than 16 lanes,
//! a vector takes several of them.
//!
//! Two rules keep that fast and exact:
//! - A function or closure that handles lanes is `#[inline(always)]`, or its body is a `kernel!`. Otherwise it is
//!   compiled without the instruction set, and runs thirty times slower.
//! - Only operations that give the same bits everywhere are used. For floats, `min`, `max`, `mul_add` and
//!   `approximate_recip` do not: write [`at_most`](FloatsExt::at_most), [`at_least`](FloatsExt::at_least),
//!   `a * b + c` and `1.0 / x`.

mod compile;
mod fetch;
mod functions;
mod memory;
mod shuffles;
mod types;
mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;

pub(crate) use compile::kernel;
pub use fearless_simd::prelude::*;
pub(crate) use fetch::{gather_pairs, gather_quartets, gather_vec2, gather_vec4};
pub use functions::FloatsExt;
pub(crate) use functions::{
    MaskExt, dot_i16_pairs, lane_numbers, mask_from_bits, mul_high_u16, prefetch, prefetch_item,
    set_bits,
};
pub(crate) use memory::{Lanes, PACKET, PerFragment, vector_starts};
pub(crate) use shuffles::{
    broadcast_in_quartets, compress, expand, lookup, shuffle_quartets, shuffles_are_cheap,
    transpose_quartets, zip_quartets,
};
pub(crate) use types::Uints;
pub use types::{Floats, Ints, LANES, Mask};
pub use vector::Vec3s;
