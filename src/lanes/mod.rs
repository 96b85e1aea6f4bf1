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
pub(crate) use fetch::{fetch_pairs, fours, pairs, quartets};
pub use functions::FloatsExt;
pub(crate) use functions::{
    MaskExt, dot_of_halves, lane_numbers, mask_of, prefetch, prefetch_item, set_bits,
    share_of_halves,
};
pub(crate) use memory::{Lanes, STRIP, Strip, vector_starts};
pub(crate) use shuffles::{
    lookup, pack, repeat_in_quartets, shuffles_are_cheap, transpose_quartets, unpack, zip_quartets,
};
pub(crate) use types::Uints;
pub use types::{Floats, Ints, LANES, Mask};
pub use vector::Vec3s;
