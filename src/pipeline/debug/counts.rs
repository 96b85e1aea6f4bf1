//! The debug shading modes that count triangles: overdraw, and triangles per tile.

use super::shading_modes::heat_map;
use crate::colour::Colour;
use crate::lanes::{LANES, Lanes, Simd, set_bits};
use crate::math::Vec3;
use crate::pipeline::frame::{BLOCK, BLOCK_STRIDE, Frame, MAX_BLOCKS, Tile, Worker};
use crate::pipeline::rasterize::{DepthMode, RasterJob};
use crate::pipeline::{ShadingMode, draw_batch};

/// Rasterizes the whole queue without writing depth, and fills the colour buffer from the counts.
pub(in crate::pipeline) fn draw_triangle_counts<S: Simd>(
    simd: S,
    worker: &mut Worker,
    frame: &Frame,
    tile: &Tile,
) {
    let Worker {
        queue,
        rasterizer,
        coverage,
        colour_buffer,
        seen,
        ..
    } = worker;
    let mut layers = vec![[0u32; LANES]; MAX_BLOCKS];
    let mut triangles = 0;
    rasterizer.depth.clear::<S, 1>(simd, tile);
    for entry in &queue.entries {
        let draw = &frame.draws[entry.draw as usize];
        let job = RasterJob::new(draw, entry.faces, &frame.view, tile, None);
        for number in entry.batches() {
            let batch = draw.batch(number, &queue.billboard_sets);
            coverage.clear();
            draw_batch::<S, 1>(
                simd,
                &job,
                batch.positions(),
                DepthMode::TestOnly,
                rasterizer,
                coverage,
            );
            let mut lanes = 0u16;
            for covered in coverage.entries() {
                lanes |= 1 << covered.lane();
                for pixel in set_bits(covered.pixels) {
                    layers[covered.block()][pixel] += 1;
                }
            }
            triangles += lanes.count_ones();
        }
    }

    let background = frame.view.background();
    colour_buffer.clear::<1>(tile, background);
    if triangles == 0 {
        return;
    }
    seen.any_covered = true;
    seen.any_visible = true;
    let tile_colour = heat_map(libm::log2f(triangles as f32) / 12.0);
    for block in tile.block_rows().flatten() {
        let mut colours = background.map(Lanes::splat);
        for (pixel, &layers) in layers[block].iter().enumerate() {
            let in_first_column = block % BLOCK_STRIDE == 0 && pixel % BLOCK == 0;
            let in_first_row = block < BLOCK_STRIDE && pixel < BLOCK;
            let srgb = match frame.view.settings.shading {
                ShadingMode::Overdraw if layers == 0 => continue,
                ShadingMode::Overdraw => heat_map(libm::log2f(layers as f32) / 5.0),
                _ if in_first_column || in_first_row => Vec3::splat(0.1),
                _ if layers == 0 => tile_colour * 0.7,
                _ => tile_colour,
            };
            let linear = Colour::srgb(srgb.x, srgb.y, srgb.z);
            for (channel, value) in colours.iter_mut().zip(linear.to_array()) {
                channel.0[pixel] = value;
            }
        }
        colour_buffer.set_pixels(block, colours);
    }
}
