//! One thread's buffers. They are sized for one tile, so they stay in the cache, and they are reused
//! from tile to tile and from frame to frame.

use super::{Frame, Seen, Tile, Timer};
use crate::lanes::{MaskExt, Simd, SimdBase, kernel, prefetch};
use crate::pipeline::blend::{ColourBuffer, Layers};
use crate::pipeline::cull::{BinEntry, HierarchicalZ, Queue};
use crate::pipeline::rasterize::{Centres, CoverageList, OrderCheck, Rasterizer};
use crate::pipeline::resolve::{GBuffer, TilePixels};
use crate::pipeline::shade::{FragmentShader, Packer};
use crate::scene::AlphaMode;
use std::mem::swap;

#[derive(Default)]
pub(in crate::pipeline) struct Worker {
    pub queue: Queue,
    pub hierarchical_z: HierarchicalZ,
    pub rasterizer: Rasterizer,
    pub order: OrderCheck,
    /// All coverage that passed the depth test when it was drawn.
    pub coverage: CoverageList,
    /// The opaque coverage that no later triangle has hidden.
    pub visible: CoverageList,
    pub centres: Centres,
    pub packer: Packer,
    pub shader: FragmentShader,
    pub colour_buffer: ColourBuffer,
    pub layers: Layers,
    pub g_buffer: GBuffer,
    pub pixels: TilePixels,
    /// Draws the same tile as a mirror shows it.
    pub for_reflections: Option<Box<Self>>,
    pub timer: Timer,
    pub seen: Seen,
}

impl Worker {
    /// Prepares for the opaque triangles of a new tile.
    pub fn clear_depth<S: Simd, const SAMPLES: usize>(&mut self, simd: S, tile: &Tile) {
        self.rasterizer.depth.clear::<S, SAMPLES>(simd, tile);
        self.hierarchical_z.clear(tile);
        self.coverage.clear();
    }

    /// Fills `visible`, grouped by material, with the samples of `coverage` at which the visibility
    /// buffer still holds the same triangle.
    pub fn find_visible<S: Simd, const SAMPLES: usize>(&mut self, simd: S, frame: &Frame) {
        kernel!(simd, {
            let Self {
                queue,
                coverage,
                visible,
                rasterizer,
                ..
            } = self;
            let blocks = rasterizer.depth.blocks::<SAMPLES>();
            let material = |draw: u32| std::ptr::from_ref(frame.draws[draw as usize].material);
            coverage
                .batches
                .sort_unstable_by_key(|covered| material(covered.draw));
            visible.clear();
            for covered in &coverage.batches {
                let draw = &frame.draws[covered.draw as usize];
                let batch = draw.batch(covered.batch as usize, &queue.billboard_sets);
                let numbers = &batch.positions().numbers;
                let entries = &coverage.entries()[covered.entries()];
                let start = visible.start_batch();
                let lanes = visible.extend(
                    entries.len(),
                    #[inline(always)]
                    |index, kept: &mut [u16; SAMPLES]| {
                        let entry = entries[index];
                        let id = draw.first_id.wrapping_add(numbers[entry.lane()]);
                        for (kept, nearest) in kept.iter_mut().zip(&blocks[entry.block()]) {
                            *kept = nearest.id.load(simd).simd_eq(id).bits();
                        }
                    },
                    |index| entries[index],
                );
                visible.end_batch(start, covered.draw, covered.batch, lanes);
                if let Some(indices) = draw.meshlets.indices.get(covered.batch as usize) {
                    prefetch(simd, indices);
                }
            }
            self.seen.any_visible |= !self.visible.is_empty();
        });
    }

    /// After the colour: makes the pixels' centres the visibility buffer, and leaves in the queue
    /// the surfaces that it still lacks.
    pub fn switch_to_centres<S: Simd, const SAMPLES: usize>(
        &mut self,
        simd: S,
        frame: &Frame,
        tile: &Tile,
    ) {
        let draw_of = |entry: &BinEntry| &frame.draws[entry.draw as usize];
        let opaque = &self.queue.entries[self.queue.opaque()];
        if SAMPLES == 1 && !opaque.iter().any(|entry| entry.is_billboard) {
            // The colour's one sample is the centre.
            swap(&mut self.coverage, &mut self.visible);
            self.queue
                .retain_as_opaque(|entry| entry.is_translucent && draw_of(entry).is_surface());
        } else if self.centres.is_active {
            swap(&mut self.coverage, &mut self.centres.coverage);
            swap(&mut self.rasterizer.depth, &mut self.centres.depth);
            self.queue.retain_as_opaque(|entry| {
                draw_of(entry).alpha_mode != AlphaMode::Opaque && draw_of(entry).is_surface()
            });
        } else {
            self.clear_depth::<S, 1>(simd, tile);
            self.queue
                .retain_as_opaque(|entry| draw_of(entry).is_surface());
        }
        self.hierarchical_z.clear(tile);
    }

    /// Makes room in a full `coverage`, by keeping only what is still visible.
    #[cold]
    pub fn discard_hidden_coverage<S: Simd, const SAMPLES: usize>(
        &mut self,
        simd: S,
        frame: &Frame,
    ) {
        self.hierarchical_z.update::<S, SAMPLES>(
            simd,
            &self.rasterizer.depth,
            &self.centres,
            &self.coverage,
        );
        self.find_visible::<S, SAMPLES>(simd, frame);
        swap(&mut self.coverage, &mut self.visible);
        self.hierarchical_z.entries_seen = self.coverage.len();
    }
}
