//! The kinds of pixel that a view can be drawn into, and how each is read out of a finished tile.

use super::Hit;
use super::fragment::{Wanted, Work};
use super::frame::Frame;
use super::merge::{Rgbas, encode_one, encode_srgb};
use super::screen::{Pass, Screen, premultiplied};
use super::tiles::{BLOCK, BLOCK_STRIDE, MAX_TILE, MIDDLE, Tile, put_block};
use super::worker::Worker;
use crate::colour::{Colour, linear_from_srgb};
use crate::lanes::{LANES, Lanes, Simd, kernel};
use crate::math::{DVec2, Vec3};

pub(super) trait Output: Copy + Send + Sync {
    const PASS: Pass;

    /// A pixel with nothing in it.
    fn background(level: fearless_simd::Level, colour: Colour) -> Self;

    /// The pixels themselves, if they are sRGB bytes.
    fn as_srgb(_: &mut [Self]) -> Option<&mut [[u8; 4]]> {
        None
    }

    /// Fills the tile's rows of `pixels`, which are [`MAX_TILE`] apart.
    fn read_out<S: Simd, const SAMPLES: usize>(
        simd: S,
        worker: &mut Worker,
        frame: &Frame,
        tile: &Tile,
        pixels: &mut [Self],
    );
}

/// The top left pixel of a block.
#[inline(always)]
fn start_of(block: usize) -> usize {
    (block / BLOCK_STRIDE * MAX_TILE + block % BLOCK_STRIDE) * BLOCK
}

#[inline(always)]
fn resolved<S: Simd, const SAMPLES: usize>(
    simd: S,
    worker: &Worker,
    frame: &Frame,
    block: usize,
) -> Option<Rgbas<S>> {
    #[cold]
    fn take_as_srgb([r, g, b, a]: &mut [Lanes<f32>; 4]) {
        for channel in [r, g, b] {
            for (value, alpha) in channel.0.iter_mut().zip(a.0) {
                let alpha = if alpha > 0.0 { alpha } else { 1.0 };
                *value = linear_from_srgb(*value / alpha) * alpha;
            }
        }
    }
    let colour = worker.canvas.resolved::<S, SAMPLES>(simd, block)?;
    if !frame.screen.ignores_linear_light() {
        return Some(colour);
    }
    let mut stored = Default::default();
    colour.store(&mut stored);
    take_as_srgb(&mut stored);
    Some(Rgbas::load(simd, &stored))
}

/// 8-bit sRGB with straight alpha.
impl Output for [u8; 4] {
    const PASS: Pass = Pass::Colour { ceiling: 1.0 };

    fn as_srgb(pixels: &mut [Self]) -> Option<&mut [[u8; 4]]> {
        Some(pixels)
    }

    fn background(level: fearless_simd::Level, colour: Colour) -> Self {
        encode_one(level, premultiplied(colour))
    }

    fn read_out<S: Simd, const SAMPLES: usize>(
        simd: S,
        worker: &mut Worker,
        frame: &Frame,
        tile: &Tile,
        pixels: &mut [Self],
    ) {
        kernel!(simd, {
            let background =
                [Self::background(simd.level(), frame.screen.settings.background); LANES];
            for row in tile.block_rows() {
                for block in row {
                    match resolved::<S, SAMPLES>(simd, worker, frame, block) {
                        Some(colour) => put_block(
                            &mut pixels[start_of(block)..],
                            &bytemuck::cast(*encode_srgb(colour)),
                        ),
                        None => put_block(&mut pixels[start_of(block)..], &background),
                    }
                }
            }
        });
    }
}

/// Linear light with premultiplied alpha.
impl Output for [f32; 4] {
    const PASS: Pass = Pass::Colour { ceiling: 1e30 };

    fn background(_: fearless_simd::Level, colour: Colour) -> Self {
        premultiplied(colour)
    }

    fn read_out<S: Simd, const SAMPLES: usize>(
        simd: S,
        worker: &mut Worker,
        frame: &Frame,
        tile: &Tile,
        pixels: &mut [Self],
    ) {
        kernel!(simd, {
            for block in tile.block_rows().flatten() {
                let mut lanes = [premultiplied(frame.screen.settings.background); LANES];
                if let Some(Rgbas([r, g, b, a])) =
                    resolved::<S, SAMPLES>(simd, worker, frame, block)
                {
                    lanes = std::array::from_fn(|lane| [r[lane], g[lane], b[lane], a[lane]]);
                }
                put_block(&mut pixels[start_of(block)..], &lanes);
            }
        });
    }
}

/// A shadow map's texel: the depth buffer as it is.
impl Output for f32 {
    const PASS: Pass = Pass::Shadow;

    fn background(_: fearless_simd::Level, _: Colour) -> Self {
        f32::NEG_INFINITY
    }

    fn read_out<S: Simd, const SAMPLES: usize>(
        _: S,
        worker: &mut Worker,
        _: &Frame,
        tile: &Tile,
        pixels: &mut [Self],
    ) {
        for block in tile.block_rows().flatten() {
            put_block(
                &mut pixels[start_of(block)..],
                &worker.depth.blocks::<SAMPLES>()[block][0].nearness.0,
            );
        }
    }
}

impl Output for Option<Hit> {
    const PASS: Pass = Pass::Hits;

    fn background(_: fearless_simd::Level, _: Colour) -> Self {
        None
    }

    fn read_out<S: Simd, const SAMPLES: usize>(
        simd: S,
        worker: &mut Worker,
        frame: &Frame,
        tile: &Tile,
        pixels: &mut [Self],
    ) {
        pixels.fill(None);
        worker.collect_visible::<S, SAMPLES>(simd, frame);
        let Worker {
            packer,
            visible,
            depth,
            ..
        } = worker;
        let Screen {
            projection,
            camera,
            viewport,
            ..
        } = &frame.screen;
        let normal_to_world = camera.world_from_view.matrix3.as_mat3();
        // One draw at a time, so that each strip belongs to one.
        for visits in visible.visits.chunk_by(|a, b| a.draw == b.draw) {
            let draw = &frame.draws[visits[0].draw as usize];
            let work = Work {
                frame,
                tile,
                visits,
                stamps: visible.stamps(),
                handfuls: &[],
                wanted: Wanted::Geometry,
            };
            packer.for_each_strip(simd, work, &mut |strip| {
                let fragments = strip.fragments;
                for i in 0..fragments.len {
                    let [x, y] = fragments.pixel(i);
                    let (block, lane) = (
                        y / BLOCK * BLOCK_STRIDE + x / BLOCK,
                        y % BLOCK * BLOCK + x % BLOCK,
                    );
                    let triangle = depth.blocks::<SAMPLES>()[block][0].id.0[lane] - draw.first_id;
                    let screen =
                        tile.middle.as_dvec2() + DVec2::new(x as f64, y as f64) - f64::from(MIDDLE);
                    let (ray, z) = (
                        projection.ray_through(screen / viewport.pixels_per_ndc()),
                        fragments.depth.0[i],
                    );
                    let normal = normal_to_world
                        * Vec3::from_array(fragments.normal.each_ref().map(|axis| axis.0[i]));
                    pixels[y * MAX_TILE + x] = Some(Hit {
                        node: draw.node,
                        part: draw.part,
                        primitive: triangle / draw.mesh.topology().triangles() as u32,
                        depth: z,
                        position: camera.world_from_view.transform_point3(ray.at(z.into())),
                        normal: normal.normalize_or(-normal_to_world.z_axis),
                        uv: fragments.channels[0].at(i),
                    });
                }
            });
        }
    }
}
