//! The kinds of pixel that a view can be drawn into, and how each is read from a finished tile.

use super::{encode_colour, resolve_block, srgb};
use crate::colour::{Colour, linear_from_srgb};
use crate::lanes::{LANES, Lanes, Simd, kernel};
use crate::math::DVec2;
use crate::pipeline::Hit;
use crate::pipeline::blend::Rgbas;
use crate::pipeline::frame::{
    BLOCK, BLOCK_STRIDE, Frame, MAX_TILE, MIDDLE, Pass, Tile, ViewState, Worker, write_block,
};
use crate::pipeline::shade::{Input, Purpose};
use fearless_simd::Level;

pub(in crate::pipeline) trait Pixel: Copy + Send + Sync {
    const PASS: Pass;

    /// A pixel in which nothing is drawn.
    fn background(level: Level, colour: Colour) -> Self;

    /// The same pixels, if they are sRGB bytes.
    fn as_srgb(_: &mut [Self]) -> Option<&mut [[u8; 4]]> {
        None
    }

    /// Fills the tile's rows of `pixels`, which are [`MAX_TILE`] apart.
    fn read_tile<S: Simd, const SAMPLES: usize>(
        simd: S,
        worker: &mut Worker,
        frame: &Frame,
        tile: &Tile,
        pixels: &mut [Self],
    );
}

/// The index of a block's top left pixel.
#[inline(always)]
fn first_pixel(block: usize) -> usize {
    (block / BLOCK_STRIDE * MAX_TILE + block % BLOCK_STRIDE) * BLOCK
}

/// [`resolve_block`], in linear light even if a break has made the tile work in sRGB.
#[inline(always)]
fn resolve_to_linear<S: Simd, const SAMPLES: usize>(
    simd: S,
    worker: &Worker,
    frame: &Frame,
    block: usize,
) -> Option<Rgbas<S>> {
    #[cold]
    fn decode_srgb([r, g, b, a]: &mut [Lanes<f32>; 4]) {
        for channel in [r, g, b] {
            for (value, alpha) in channel.0.iter_mut().zip(a.0) {
                let alpha = if alpha > 0.0 { alpha } else { 1.0 };
                *value = linear_from_srgb(*value / alpha) * alpha;
            }
        }
    }
    let colour = resolve_block::<S, SAMPLES>(simd, &worker.colour_buffer, block)?;
    if !frame.view.works_in_srgb() {
        return Some(colour);
    }
    let mut stored = Default::default();
    colour.store(&mut stored);
    decode_srgb(&mut stored);
    Some(Rgbas::load(simd, &stored))
}

/// 8-bit sRGB with straight alpha.
impl Pixel for [u8; 4] {
    const PASS: Pass = Pass::SRGB;

    fn as_srgb(pixels: &mut [Self]) -> Option<&mut [[u8; 4]]> {
        Some(pixels)
    }

    fn background(level: Level, colour: Colour) -> Self {
        encode_colour(level, colour.premultiplied())
    }

    fn read_tile<S: Simd, const SAMPLES: usize>(
        simd: S,
        worker: &mut Worker,
        frame: &Frame,
        tile: &Tile,
        pixels: &mut [Self],
    ) {
        kernel!(simd, {
            let background =
                [Self::background(simd.level(), frame.view.settings.background); LANES];
            for row in tile.block_rows() {
                for block in row {
                    let pixels = &mut pixels[first_pixel(block)..];
                    match resolve_to_linear::<S, SAMPLES>(simd, worker, frame, block) {
                        Some(colour) => write_block(pixels, &bytemuck::cast(*srgb::encode(colour))),
                        None => write_block(pixels, &background),
                    }
                }
            }
        });
    }
}

/// Linear light with premultiplied alpha.
impl Pixel for [f32; 4] {
    const PASS: Pass = Pass::Colour { max: 1e30 };

    fn background(_: Level, colour: Colour) -> Self {
        colour.premultiplied()
    }

    fn read_tile<S: Simd, const SAMPLES: usize>(
        simd: S,
        worker: &mut Worker,
        frame: &Frame,
        tile: &Tile,
        pixels: &mut [Self],
    ) {
        kernel!(simd, {
            let background = [frame.view.settings.background.premultiplied(); LANES];
            for block in tile.block_rows().flatten() {
                let lanes = match resolve_to_linear::<S, SAMPLES>(simd, worker, frame, block) {
                    Some(Rgbas([r, g, b, a])) => std::array::from_fn(|i| [r[i], g[i], b[i], a[i]]),
                    None => background,
                };
                write_block(&mut pixels[first_pixel(block)..], &lanes);
            }
        });
    }
}

/// A texel of a shadow map: the value in the depth buffer.
impl Pixel for f32 {
    const PASS: Pass = Pass::Shadow;

    fn background(_: Level, _: Colour) -> Self {
        f32::NEG_INFINITY
    }

    fn read_tile<S: Simd, const SAMPLES: usize>(
        _: S,
        worker: &mut Worker,
        _: &Frame,
        tile: &Tile,
        pixels: &mut [Self],
    ) {
        let blocks = worker.rasterizer.depth.blocks::<SAMPLES>();
        for block in tile.block_rows().flatten() {
            write_block(&mut pixels[first_pixel(block)..], &blocks[block][0].depth.0);
        }
    }
}

impl Pixel for Option<Hit> {
    const PASS: Pass = Pass::Hits;

    fn background(_: Level, _: Colour) -> Self {
        None
    }

    fn read_tile<S: Simd, const SAMPLES: usize>(
        simd: S,
        worker: &mut Worker,
        frame: &Frame,
        tile: &Tile,
        pixels: &mut [Self],
    ) {
        pixels.fill(None);
        worker.find_visible::<S, SAMPLES>(simd, frame);
        let Worker {
            packer,
            visible,
            rasterizer,
            queue,
            ..
        } = worker;
        let blocks = rasterizer.depth.blocks::<SAMPLES>();
        let ViewState {
            projection,
            camera,
            viewport,
            ..
        } = &frame.view;
        let world_from_view = camera.world_from_view.matrix3.as_mat3();
        // One draw at a time, so that all fragments of a packet have the same node and part.
        for batches in visible.batches.chunk_by(|a, b| a.draw == b.draw) {
            let draw = &frame.draws[batches[0].draw as usize];
            let input = Input {
                batches,
                ..Input::new(frame, tile, visible, queue)
            };
            packer.for_each_packet(simd, input, Purpose::Geometry, &mut |packet| {
                let fragments = packet.fragments;
                for i in 0..fragments.len {
                    let [x, y] = fragments.pixel(i);
                    let block = y / BLOCK * BLOCK_STRIDE + x / BLOCK;
                    let lane = y % BLOCK * BLOCK + x % BLOCK;
                    let triangle = blocks[block][0].id.0[lane] - draw.first_id;
                    let screen =
                        tile.middle.as_dvec2() + DVec2::new(x as f64, y as f64) - f64::from(MIDDLE);
                    let ray = projection.ray_through(screen / viewport.pixels_per_ndc());
                    let z = fragments.view_z.0[i];
                    let normal = world_from_view * fragments.normal_at(i);
                    pixels[y * MAX_TILE + x] = Some(Hit {
                        node: draw.node,
                        part: draw.part,
                        primitive: triangle / draw.mesh.topology().triangles() as u32,
                        depth: z,
                        position: camera.world_from_view.transform_point3(ray.at(z.into())),
                        normal: normal.normalize_or(-world_from_view.z_axis),
                        uv: fragments.channels[0].at(i),
                    });
                }
            });
        }
    }
}
