//! The skybox: a background that depends on the direction of each pixel's ray.
//!
//! In: the visibility buffer of the opaque triangles. Out: a colour in each block of pixels that they
//! do not cover completely.

use super::cube_map::{CubeMapUnit, Directions};
use crate::lanes::{Floats, LANES, Lanes, PACKET, Simd, SimdBase, Vec3s, kernel, vector_starts};
use crate::math::{Vec2, Vec3};
use crate::pipeline::blend::{ColourBuffer, Rgbas};
use crate::pipeline::frame::{Frame, Tile, pixels_of_block};
use crate::pipeline::rasterize::VisibilityBuffer;
use crate::scene::Skybox;

#[derive(Default)]
pub(in crate::pipeline) struct SkyboxShader {
    blocks: Vec<usize>,
    /// Allocated when a skybox is first drawn.
    arrays: Option<Box<(Directions, CubeMapUnit)>>,
}

impl SkyboxShader {
    /// Draws the frame's skybox, if it has one, into a colour buffer that has just been cleared.
    pub(super) fn draw<S: Simd, const SAMPLES: usize>(
        &mut self,
        simd: S,
        frame: &Frame,
        tile: &Tile,
        depth: &VisibilityBuffer,
        colour_buffer: &mut ColourBuffer,
    ) {
        let Some(skybox) = &frame.lighting.skybox else {
            return;
        };
        let blocks = &mut self.blocks;
        kernel!(simd, {
            blocks.clear();
            for block in tile.block_rows().flatten() {
                let mut shows_background = false;
                for sample in &depth.blocks::<SAMPLES>()[block] {
                    shows_background |= sample.shows_background(simd);
                }
                if shows_background {
                    blocks.push(block);
                }
            }
        });
        self.shade_blocks(simd, skybox, frame, tile, colour_buffer);
    }

    /// The colour of the first pixel that the last tile drew, if it drew any. A trace has one pixel.
    pub fn first_colour(&self) -> Option<[f32; 4]> {
        let (_, unit) = self.arrays.as_deref().filter(|_| !self.blocks.is_empty())?;
        let [r, g, b, _] = unit.colour.each_ref().map(|channel| channel.0[0]);
        Some([r, g, b, 1.0])
    }

    fn shade_blocks<S: Simd>(
        &mut self,
        simd: S,
        skybox: &Skybox,
        frame: &Frame,
        tile: &Tile,
        colour_buffer: &mut ColourBuffer,
    ) {
        let (directions, unit) = &mut **self.arrays.get_or_insert_default();
        let [per_x, per_y, at_centre] = direction_plane(skybox, frame);
        let fog = frame.lighting.fog.zip(skybox.fog_depth);
        let blocks = &self.blocks;
        kernel!(simd, {
            for blocks in blocks.chunks(PACKET / LANES) {
                let len = blocks.len() * LANES;
                for (at, &block) in vector_starts(len).zip(blocks) {
                    let [x, y] = pixels_of_block(simd, block);
                    let (per_x, per_y) = (Vec3s::splat(simd, per_x), Vec3s::splat(simd, per_y));
                    let direction =
                        per_x * (x + tile.middle.x) + per_y * (y + tile.middle.y) + at_centre;
                    direction.store(&mut directions.value, at);
                    per_x.store(&mut directions.derivatives[0], at);
                    per_y.store(&mut directions.derivatives[1], at);
                }
                unit.sample(simd, &skybox.cube_map, frame, directions, len);
                for (at, &block) in vector_starts(len).zip(blocks) {
                    let mut colour = Vec3s::load(simd, &unit.colour, at);
                    if let Some((fog, z)) = fog {
                        let weight = fog.weight(Floats::splat(simd, z));
                        colour = colour
                            .lerp(Vec3s::splat(simd, fog.colour), weight)
                            .clamp(0.0, frame.view.max_colour());
                        colour.store(&mut unit.colour, at);
                    }
                    let mut stored = [Lanes::default(); 4];
                    Rgbas([colour.x, colour.y, colour.z, Floats::splat(simd, 1.0)])
                        .store(&mut stored);
                    colour_buffer.set_pixels(block, stored);
                }
            }
        });
    }
}

/// `[a, b, c]`, such that the cube map's direction is `a * x + b * y + c`, with x and y in pixels from
/// the viewport's centre. All rays of an orthographic camera have the same direction.
fn direction_plane(skybox: &Skybox, frame: &Frame) -> [Vec3; 3] {
    let view = &frame.view;
    let [per_pixel, at_centre] = if view.projection.perspective {
        super::surface::view_from_screen(view)
    } else {
        [Vec2::ZERO; 2]
    };
    let cube_from_view = skybox.cube_map.transform * view.camera.world_from_view.matrix3.as_mat3();
    [
        Vec3::X * per_pixel.x,
        Vec3::Y * per_pixel.y,
        at_centre.extend(1.0),
    ]
    .map(|vector| cube_from_view * vector)
}
