//! Data outputs: depth, normals, positions and ids.
//!
//! In: a visibility buffer with one sample, at each pixel's centre. It and the attributes of the
//! visible fragments fill a G-buffer (geometry buffer) for the tile, and each output is made from that.

use super::{TilePixels, first_pixel};
use crate::lanes::{
    Floats, LANES, Lanes, Mask, PerFragment, Select, Simd, SimdBase, SimdFloat, SimdMask, Uints,
    Vec3s, expand, kernel, mask_from_bits,
};
use crate::math::{DVec2, DVec3, Vec2, Vec3};
use crate::pipeline::frame::{
    BLOCK, BLOCK_STRIDE, Frame, MAX_TILE, MIDDLE, SelectArray, Target, Tile, ViewState, Wanted,
    Worker, write_block,
};
use crate::pipeline::rasterize::{CoverageList, CoveredBatch, VisibilityBuffer};
use crate::pipeline::shade::{Input, Packet, Purpose};
use crate::pipeline::transform::{Draw, VertexTransform};
use crate::pipeline::viewport::GUARD_BAND;
use crate::pipeline::{Break, Hit};
use std::array::from_fn;

/// One tile's data, by block. Where nothing is hit, only `depth` and `draw` have a meaning.
#[derive(Default)]
pub(in crate::pipeline) struct GBuffer {
    /// View-space z, or infinity.
    depth: Vec<Lanes<f32>>,
    /// The index of the draw, or [`NO_DRAW`].
    draw: Vec<Lanes<u32>>,
    /// In view space, not normalized.
    normal: [Vec<Lanes<f32>>; 3],
    uv: [Vec<Lanes<f32>>; 2],
}

const NO_DRAW: u32 = u32::MAX;

/// Writes the data of the surfaces that are in the worker's visibility buffer.
pub(in crate::pipeline) fn write_data<S: Simd>(
    simd: S,
    worker: &mut Worker,
    frame: &Frame,
    tile: &Tile,
    target: &Target,
) {
    let wanted = target.wanted;
    let needs_attributes = wanted.normals || wanted.hits;
    // Depth alone usually needs nothing but the depth buffer.
    let draws = worker.coverage.batches.chunk_by(|a, b| a.draw == b.draw);
    let is_exact = |batches: &[CoveredBatch]| {
        has_exact_depth(&frame.draws[batches[0].draw as usize], &frame.view)
    };
    if wanted.any_ids() || needs_attributes || !draws.into_iter().all(is_exact) {
        worker.find_visible::<S, 1>(simd, frame);
    } else {
        worker.visible.clear();
    }
    let Worker {
        packer,
        visible,
        rasterizer,
        queue,
        g_buffer,
        pixels,
        seen,
        ..
    } = worker;
    g_buffer.clear(tile, wanted);
    if wanted.any_ids() {
        g_buffer.write_draws(simd, visible);
    }
    if wanted.depth || wanted.positions || needs_attributes {
        seen.any_visible |= g_buffer.read_depth_buffer(simd, &rasterizer.depth, tile, frame);
        let draw_of = |batch: &CoveredBatch| &frame.draws[batch.draw as usize];
        for batches in visible.batches.chunk_by(|a, b| a.draw == b.draw) {
            let needs_depth = !has_exact_depth(draw_of(&batches[0]), &frame.view);
            if needs_attributes || needs_depth {
                let purpose = if needs_attributes {
                    Purpose::Geometry
                } else {
                    Purpose::Depth
                };
                let input = Input {
                    batches,
                    ..Input::new(frame, tile, visible, queue)
                };
                packer.for_each_packet(simd, input, purpose, &mut |packet| {
                    g_buffer.write_packet(simd, visible, &packet, wanted, needs_depth);
                });
            }
        }
    }

    let g_buffer = &*g_buffer;
    let mut writer = Writer {
        simd,
        pixels,
        tile,
        target,
    };
    let ids = rasterizer.depth.blocks::<1>();
    // The draw and its primitive at one pixel.
    let surface = |block: usize, lane: usize| {
        let index = g_buffer.draw[block].0[lane] as usize;
        let draw = frame.draws.get(index)?;
        let triangle = ids[block][0].id.0[lane] - draw.first_id;
        Some((
            index,
            draw,
            triangle >> draw.mesh.topology().triangles().ilog2(),
        ))
    };
    if wanted.depth {
        let background = Floats::splat(simd, frame.view.settings.background_depth);
        writer.write(
            |outputs| &mut outputs.depth,
            #[inline(always)]
            |block| {
                let depth = g_buffer.depth[block].load(simd);
                *depth.simd_eq(f32::INFINITY).select(background, depth)
            },
        );
    }
    if wanted.normals {
        writer.write(
            |outputs| &mut outputs.normals,
            #[inline(always)]
            |block| g_buffer.world_normals(simd, block, frame),
        );
    }
    if wanted.positions {
        let positions = |block| g_buffer.world_positions(block, frame, tile);
        writer.write(|outputs| &mut outputs.positions, positions);
    }
    let node_at = |draw: u32| frame.draws.get(draw as usize).map(|draw| draw.node.index());
    if wanted.nodes {
        let node = |draw| node_at(draw).map_or(-1, |node| node as i32);
        writer.write(
            |outputs| &mut outputs.nodes,
            |block| g_buffer.draw[block].0.map(node),
        );
    }
    if wanted.labels {
        let labels = frame.objects.labels();
        let label = |draw| node_at(draw).map_or(-1, |node| labels[node]);
        writer.write(
            |outputs| &mut outputs.labels,
            |block| g_buffer.draw[block].0.map(label),
        );
    }
    if wanted.triangles {
        let (parts, first_numbers) = (&frame.objects.list.parts, frame.objects.first_numbers());
        let number = |block, lane| match surface(block, lane) {
            Some((index, _, primitive)) => {
                let listed = parts[index].item.listed_number(primitive);
                listed.unwrap_or(first_numbers[index] + primitive) as i32
            }
            None => -1,
        };
        writer.write(
            |outputs| &mut outputs.triangles,
            |block| from_fn(|lane| number(block, lane)),
        );
    }
    if wanted.hits {
        let mut hits = vec![None; tile.block_counts()[1] * BLOCK * MAX_TILE];
        for block in tile.block_rows().flatten() {
            let normals = kernel!(simd, { g_buffer.world_normals(simd, block, frame) });
            let positions = g_buffer.world_positions(block, frame, tile);
            let hit = |lane| {
                let (_, draw, primitive) = surface(block, lane)?;
                Some(Hit {
                    node: draw.node,
                    part: draw.part,
                    primitive,
                    depth: g_buffer.depth[block].0[lane],
                    position: positions[lane],
                    normal: normals[lane],
                    uv: Vec2::from_array(g_buffer.uv.each_ref().map(|axis| axis[block].0[lane])),
                })
            };
            write_block(&mut hits[first_pixel(block)..], &from_fn(hit));
        }
        target.write(tile, &hits, |outputs| &mut outputs.hits);
    }
}

/// Whether the depth buffer holds a draw's true depth. Back faces and lines have a depth bias, and
/// the vertices that clipping makes are snapped again. For those, z is interpolated instead.
fn has_exact_depth(draw: &Draw, view: &ViewState) -> bool {
    let [min_z, max_z] = draw.z_range();
    let transform = VertexTransform::new(draw, view);
    let in_clip_space = draw
        .mesh
        .bounds()
        .transformed(&transform.clip_from_model.as_daffine3());
    let max_xy = in_clip_space
        .min
        .abs()
        .max(in_clip_space.max.abs())
        .truncate()
        .as_vec2();
    let max_pixels = (max_xy * view.pixels_per_ndc.abs()).max_element();
    let is_unclipped = min_z >= transform.near
        && max_z <= transform.far
        && max_pixels <= (GUARD_BAND / 2) as f32 * view.projection.clip_w(min_z, 1.0);
    is_unclipped && !draw.faces.back && !view.settings.broken.has(Break::DepthTest)
}

/// Writes the values of the depth buffer as they are, for a shadow map.
pub(in crate::pipeline) fn write_depth_buffer<S: Simd>(
    simd: S,
    worker: &mut Worker,
    tile: &Tile,
    target: &Target,
) {
    let blocks = worker.rasterizer.depth.blocks::<1>();
    let mut writer = Writer {
        simd,
        pixels: &mut worker.pixels,
        tile,
        target,
    };
    writer.write(
        |outputs| &mut outputs.depth,
        |block| blocks[block][0].depth.0,
    );
}

/// Converts a tile from blocks to rows, and copies it to the target.
struct Writer<'a, 'b, S> {
    simd: S,
    pixels: &'a mut TilePixels,
    tile: &'a Tile,
    target: &'a Target<'b>,
}

impl<S: Simd> Writer<'_, '_, S> {
    fn write<T: bytemuck::Pod>(
        &mut self,
        array: SelectArray<T>,
        values: impl Fn(usize) -> [T; LANES],
    ) {
        let (simd, tile) = (self.simd, self.tile);
        let pixels = self.pixels.of_tile(tile);
        let rows = &mut *pixels;
        kernel!(simd, {
            for row in tile.block_rows() {
                for block in row {
                    write_block(&mut rows[first_pixel(block)..], &values(block));
                }
            }
        });
        self.target.write(tile, pixels, array);
    }
}

impl GBuffer {
    fn clear(&mut self, tile: &Tile, wanted: Wanted) {
        for values in self
            .normal
            .iter_mut()
            .chain(&mut self.uv)
            .chain([&mut self.depth])
        {
            values.resize(values.len().max(tile.block_limit()), Lanes::default());
        }
        self.draw.resize(self.depth.len(), Lanes::default());
        if wanted.any_ids() {
            for row in tile.block_rows() {
                self.draw[row].fill(Lanes::splat(NO_DRAW));
            }
        }
    }

    /// The depth buffer holds 1/z or -z, and each of those functions is its own inverse. Returns
    /// whether anything is hit.
    fn read_depth_buffer<S: Simd>(
        &mut self,
        simd: S,
        buffer: &VisibilityBuffer,
        tile: &Tile,
        frame: &Frame,
    ) -> bool {
        kernel!(simd, {
            let mut is_hit = Mask::splat(simd, false);
            let blocks = buffer.blocks::<1>();
            let infinity = Floats::splat(simd, f32::INFINITY);
            for row in tile.block_rows() {
                for block in row {
                    let stored = blocks[block][0].depth.load(simd);
                    let z = frame.view.projection.stored_depth(stored, 1.0 / stored);
                    self.depth[block].store(stored.simd_eq(f32::NEG_INFINITY).select(infinity, z));
                    is_hit |= stored.abs().simd_lt(infinity);
                }
            }
            is_hit.any_true()
        })
    }

    fn write_draws<S: Simd>(&mut self, simd: S, visible: &CoverageList) {
        kernel!(simd, {
            for batch in &visible.batches {
                for coverage in &visible.entries()[batch.entries()] {
                    let pixels = mask_from_bits(simd, coverage.pixels);
                    self.draw[coverage.block()].replace(pixels, Uints::splat(simd, batch.draw));
                }
            }
        });
    }

    fn write_packet<S: Simd>(
        &mut self,
        simd: S,
        list: &CoverageList,
        packet: &Packet,
        wanted: Wanted,
        needs_depth: bool,
    ) {
        let write = |blocks: &mut [Lanes<f32>], values: &PerFragment| {
            kernel!(simd, {
                for (_, coverage, at) in list.in_packet(packet.entries.clone()) {
                    let values = expand(simd, values.window(at), coverage.pixels);
                    blocks[coverage.block()]
                        .merge(mask_from_bits(simd, coverage.pixels).to_vector(), values);
                }
            });
        };
        let fragments = packet.fragments;
        if needs_depth {
            write(&mut self.depth, &fragments.view_z);
        }
        if wanted.normals || wanted.hits {
            for (blocks, values) in self.normal.iter_mut().zip(&fragments.normal) {
                write(blocks, values);
            }
        }
        if wanted.hits {
            for (blocks, values) in self.uv.iter_mut().zip(&fragments.channels[0].uv) {
                write(blocks, values);
            }
        }
    }

    /// Unit normals in world space. One that has no direction points at the camera.
    #[inline(always)]
    fn world_normals<S: Simd>(&self, simd: S, block: usize, frame: &Frame) -> [Vec3; LANES] {
        let world_from_view = frame.view.camera.world_from_view.matrix3.as_mat3();
        let [x, y, z] = &self.normal;
        let normal = Vec3s::from_lanes(simd, &[x[block], y[block], z[block]]);
        let normal = normal.transform_vector(&world_from_view);
        let inv_length = 1.0 / normal.dot(normal).sqrt();
        let has_direction = inv_length.simd_gt(0.0) & inv_length.simd_lt(f32::INFINITY);
        let to_camera = Vec3s::splat(simd, -world_from_view.z_axis);
        let normal = Vec3s::select(has_direction, normal * inv_length, to_camera);
        let is_background = self.depth[block].load(simd).simd_eq(f32::INFINITY);
        let normal = Vec3s::select(is_background, Vec3s::splat(simd, Vec3::ZERO), normal);
        from_fn(|lane| normal.lane(lane))
    }

    /// The point at each pixel's depth, on the ray through its centre. They are in `f64`, because
    /// the camera may be far from the origin.
    #[inline(always)]
    fn world_positions(&self, block: usize, frame: &Frame, tile: &Tile) -> [DVec3; LANES] {
        let view = &frame.view;
        let corner = DVec2::new((block % BLOCK_STRIDE) as f64, (block / BLOCK_STRIDE) as f64);
        let corner = tile.middle.as_dvec2() + corner * BLOCK as f64 - f64::from(MIDDLE);
        // A ray's x depends only on the column and its y only on the row, so four rays give all 16.
        let diagonal: [_; BLOCK] = from_fn(|step| {
            let ndc = (corner + step as f64) / view.viewport.pixels_per_ndc();
            view.projection.ray_through(ndc)
        });
        from_fn(|lane| {
            let z = f64::from(self.depth[block].0[lane]);
            if z == f64::INFINITY {
                return DVec3::NAN;
            }
            let point = diagonal[lane % BLOCK]
                .at(z)
                .with_y(diagonal[lane / BLOCK].at(z).y);
            view.camera.world_from_view.transform_point3(point)
        })
    }
}
