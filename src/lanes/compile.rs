//! Choosing the instruction set that a piece of code is compiled for.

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
