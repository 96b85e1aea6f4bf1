//! A triangle's depth over the screen.

use crate::lanes::{Floats, FloatsExt, Simd};
use crate::pipeline::Samples;
use crate::pipeline::tiles::{BLOCK, BLOCK_STRIDE, MIDDLE, pixels_of_block};
use std::ops::{Add, Mul};

/// What is stored is nearness: 1/w, or -z for an orthographic camera.
#[derive(Clone, Copy, Debug)]
pub(in crate::pipeline) struct DepthPlane {
    /// The first corner, in pixels from the tile's middle, and the nearness there.
    pub origin: [f32; 2],
    pub nearness: f32,
    /// Per column and per row.
    pub slope: [f32; 2],
    /// That of the nearest corner, which rounding must not take a sample past.
    pub nearest: f32,
    pub id: u32,
}

impl DepthPlane {
    /// At the centres of a block's pixels.
    #[inline(always)]
    pub fn at_pixels<S: Simd>(&self, simd: S, block: usize) -> Floats<S> {
        let [x, y] = pixels_of_block(simd, block);
        (x - self.origin[0]) * self.slope[0] + (y - self.origin[1]) * self.slope[1] + self.nearness
    }

    /// At the centre of one of them.
    #[inline(always)]
    pub fn at_pixel(&self, block: usize, lane: usize) -> f32 {
        let pixel = [
            block % BLOCK_STRIDE * BLOCK + lane % BLOCK,
            block / BLOCK_STRIDE * BLOCK + lane / BLOCK,
        ];
        let [x, y] = [0, 1].map(|axis| (pixel[axis] as i32 - MIDDLE) as f32 - self.origin[axis]);
        rise(self.slope, [x, y]) + self.nearness
    }

    /// At one sample of each of those pixels.
    #[inline(always)]
    pub fn at_sample<S: Simd, const SAMPLES: usize>(
        &self,
        at_pixels: Floats<S>,
        sample: usize,
    ) -> Floats<S> {
        self.raised::<S, SAMPLES>(
            at_pixels,
            rise(
                self.slope,
                const { Samples::of_count(SAMPLES) }.offset(sample),
            ),
        )
    }

    /// The same, given that sample's [`rise`].
    #[inline(always)]
    pub(super) fn raised<S: Simd, const SAMPLES: usize>(
        &self,
        at_pixels: Floats<S>,
        rise: f32,
    ) -> Floats<S> {
        if SAMPLES > 1 {
            at_pixels + rise
        } else {
            at_pixels
        }
        .at_most(self.nearest)
    }
}

/// How much nearer a plane is at an offset, for one plane or 16.
#[inline(always)]
pub(super) fn rise<T: Mul<f32, Output = T> + Add<Output = T>>(
    [per_column, per_row]: [T; 2],
    [x, y]: [f32; 2],
) -> T {
    per_column * x + per_row * y
}
