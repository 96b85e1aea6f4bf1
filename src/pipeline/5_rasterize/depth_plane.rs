//! A triangle's depth over the screen.
//!
//! The depth buffer holds 1/w, or -z for an orthographic projection, so a greater depth is nearer
//! (reversed Z). Unlike z itself, that value is linear across the screen. It is a plane:
//!
//! ```text
//! depth(x, y) = depth(p) + gradient · ((x, y) - p),   where p is the first vertex
//! ```

use crate::lanes::{Floats, FloatsExt, Ints, Lanes, Mask, Select, Simd, SimdBase, SimdInt};
use crate::pipeline::Samples;
use crate::pipeline::frame::{BLOCK, BLOCK_STRIDE, MIDDLE, pixels_of_block};
use crate::pipeline::viewport::SUBPIXELS;
use std::ops::{Add, Mul};

/// The depth plane of one triangle.
#[derive(Clone, Copy, Debug)]
pub(in crate::pipeline) struct DepthPlane {
    /// The first vertex, in pixels from the tile's middle.
    origin: [f32; 2],
    at_origin: f32,
    /// The change per column and per row.
    gradient: [f32; 2],
    /// The depth of the nearest vertex. Rounding must not make a sample nearer than that.
    max: f32,
    pub id: u32,
}

/// The same for 16 triangles.
#[derive(Default)]
pub(super) struct DepthPlanes {
    origin: [Lanes<f32>; 2],
    at_origin: Lanes<f32>,
    gradient: [Lanes<f32>; 2],
    max: Lanes<f32>,
    /// By sample: its depth minus the depth at the centre of its pixel.
    pub sample_offset: [Lanes<f32>; 8],
    pub id: Lanes<u32>,
}

impl DepthPlanes {
    /// Fits the planes. With (dx₁, dy₁, dd₁) and (dx₂, dy₂, dd₂) for the differences in position and
    /// depth from the first vertex to the other two, Cramer's rule gives
    ///
    /// ```text
    /// ∂depth/∂x = (dd₁ * dy₂ - dd₂ * dy₁) / double_area
    /// ∂depth/∂y = (dd₂ * dx₁ - dd₁ * dx₂) / double_area
    /// ```
    #[inline(always)]
    pub fn set<S: Simd>(
        &mut self,
        origin: [Ints<S>; 2],
        [dx, dy]: [[Ints<S>; 2]; 2],
        double_area: Floats<S>,
        [p, q, r]: [Floats<S>; 3],
        samples: Samples,
    ) {
        let dx: [Floats<S>; 2] = [dx[0].to_float(), dx[1].to_float()];
        let dy: [Floats<S>; 2] = [dy[0].to_float(), dy[1].to_float()];
        let dd = [q - p, r - p];
        // Positions are in subpixels, and the gradient is per pixel.
        let scale = SUBPIXELS as f32 / double_area;
        let gradient = [
            (dd[0] * dy[1] - dd[1] * dy[0]) * scale,
            (dd[1] * dx[0] - dd[0] * dx[1]) * scale,
        ];
        for axis in 0..2 {
            self.gradient[axis].store(gradient[axis]);
            self.origin[axis]
                .store(origin[axis].to_float::<Floats<S>>() * (1.0 / SUBPIXELS as f32));
        }
        for (sample, offset) in self.sample_offset[..samples as usize]
            .iter_mut()
            .enumerate()
        {
            offset.store(change(gradient, samples.offset(sample)));
        }
        self.at_origin.store(p);
        self.max.store(p.at_least(q).at_least(r));
    }

    /// Moves back faces slightly away from the eye: a slope-scaled depth bias, or polygon offset.
    ///
    /// Many models have each face twice, back to back. The bias exceeds the difference that snapping
    /// and rounding can make between the two, so the front face always wins.
    ///
    /// ```text
    /// bias = (|∂depth/∂x| + |∂depth/∂y|) / 256 + max |depth| * 2⁻²⁰
    /// ```
    #[inline(always)]
    pub fn bias_back_faces<S: Simd>(&mut self, is_back: Mask<S>, [p, q, r]: [Floats<S>; 3]) {
        let simd = p.simd;
        let slope = self.gradient[0].load(simd).abs() + self.gradient[1].load(simd).abs();
        let magnitude = p.abs().at_least(q.abs()).at_least(r.abs());
        let bias = slope * (1.0 / SUBPIXELS as f32) + magnitude * (8.0 * f32::EPSILON);
        let bias = is_back.select(bias, Floats::splat(simd, 0.0));
        self.at_origin.store(p - bias);
        self.max.store(self.max.load(simd) - bias);
    }

    /// Gives each triangle a constant depth that grows with its id, as if there were no depth test.
    #[cold]
    pub fn set_to_scene_order(&mut self) {
        let depth = |id: u32| f32::from_bits(f32::MIN_POSITIVE.to_bits() + id.min(1 << 30));
        self.at_origin.0 = self.id.0.map(depth);
        self.max = self.at_origin;
        self.gradient = Default::default();
        self.sample_offset = Default::default();
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> DepthPlane {
        DepthPlane {
            origin: [self.origin[0].0[lane], self.origin[1].0[lane]],
            at_origin: self.at_origin.0[lane],
            gradient: [self.gradient[0].0[lane], self.gradient[1].0[lane]],
            max: self.max.0[lane],
            id: self.id.0[lane],
        }
    }
}

impl DepthPlane {
    /// The depth at the centres of a block's 16 pixels.
    #[inline(always)]
    pub fn at_pixels<S: Simd>(&self, simd: S, block: usize) -> Floats<S> {
        let [x, y] = pixels_of_block(simd, block);
        (x - self.origin[0]) * self.gradient[0]
            + (y - self.origin[1]) * self.gradient[1]
            + self.at_origin
    }

    /// The depth at the centre of one of them.
    #[inline(always)]
    pub fn at_pixel(&self, block: usize, lane: usize) -> f32 {
        let column = block % BLOCK_STRIDE * BLOCK + lane % BLOCK;
        let row = block / BLOCK_STRIDE * BLOCK + lane / BLOCK;
        let x = (column as i32 - MIDDLE) as f32 - self.origin[0];
        let y = (row as i32 - MIDDLE) as f32 - self.origin[1];
        change(self.gradient, [x, y]) + self.at_origin
    }

    /// The depth at one sample of each of those pixels.
    #[inline(always)]
    pub fn at_sample<S: Simd, const SAMPLES: usize>(
        &self,
        at_pixels: Floats<S>,
        sample: usize,
    ) -> Floats<S> {
        let offset = const { Samples::from_count(SAMPLES) }.offset(sample);
        self.with_offset::<S, SAMPLES>(at_pixels, change(self.gradient, offset))
    }

    /// The same, from a precomputed [`DepthPlanes::sample_offset`].
    #[inline(always)]
    pub(super) fn with_offset<S: Simd, const SAMPLES: usize>(
        &self,
        at_pixels: Floats<S>,
        offset: f32,
    ) -> Floats<S> {
        let depth = if SAMPLES > 1 {
            at_pixels + offset
        } else {
            at_pixels
        };
        depth.at_most(self.max)
    }
}

/// `gradient · step`, for one plane or for 16.
#[inline(always)]
fn change<T: Mul<f32, Output = T> + Add<Output = T>>(gradient: [T; 2], [x, y]: [f32; 2]) -> T {
    let [per_column, per_row] = gradient;
    per_column * x + per_row * y
}
