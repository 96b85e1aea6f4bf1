//! Choosing the instruction set that a piece of code is compiled for.

/// Compiles a block with the instruction set of `simd` enabled. The function that contains the block
/// then need not be inlined into its caller.
///
/// The `#[simd]` attribute of `fearless_simd_macros` does the same, but takes several times as long to compile.
macro_rules! kernel {
    ($simd:ident, $body:block) => {
        $simd.vectorize(
            #[inline(always)]
            move || {
                // An aligned local makes the compiler align the stack, so that no spilled vector
                // crosses a cache line.
                std::hint::black_box(
                    &mut std::mem::MaybeUninit::<$crate::lanes::Lanes<f32>>::uninit(),
                );
                $body
            },
        )
    };
}
pub(crate) use kernel;
