//! Stage 7, blend.
//!
//! In: a tile's translucent meshlets and billboards, and its opaque colours. Out: a colour at each
//! sample, in linear light with premultiplied alpha.
//!
//! Fragments are composited back to front with the "over" operator, in `colour_buffer.rs`. Sorting
//! meshlets gives the right order in most blocks of pixels, and those are blended directly. The
//! rasterizer detects the blocks where it does not, and `layers.rs` sorts those at each sample.
//!
//! `mirror.rs` adds the reflections of planar mirrors first.
//!
//! Guarantee: the order is exact at every sample (order-independent transparency).

mod colour_buffer;
mod layers;
mod mirror;

pub(super) use colour_buffer::{ColourBuffer, Rgbas};
pub(super) use layers::Layers;
pub(super) use mirror::{
    MAX_MIRRORS, Reflection, add_reflections, prepare_reflections, trace_reflection,
};

use super::frame::{BlockSet, Frame, MAX_BLOCKS, Tile, Worker};
use super::rasterize::CoverageList;
use super::{RenderError, draw_meshlets, shade};
use crate::lanes::Simd;

/// The most translucent triangles that can be sorted in one block of 4x4 pixels.
pub(super) const MAX_LAYERS: usize = 2 * CoverageList::CAPACITY;

/// Rasterizes, shades and blends the translucent entries of the tile's queue.
pub(super) fn translucent<S: Simd, const SAMPLES: usize>(
    simd: S,
    worker: &mut Worker,
    frame: &Frame,
    tile: &Tile,
) -> Result<(), RenderError> {
    let mut entries = worker.queue.translucent();
    if entries.is_empty() {
        return Ok(());
    }
    worker.hierarchical_z.update::<S, SAMPLES>(
        simd,
        &worker.rasterizer.depth,
        &worker.centres,
        &worker.coverage,
    );
    worker.order.clear::<S, SAMPLES>(simd, tile);
    worker.coverage.clear();
    // Everything is rasterized before anything is blended, to learn where the order is wrong.
    draw_meshlets::<S, SAMPLES>(simd, worker, frame, tile, &mut entries);
    if entries.is_empty() {
        let out_of_order = blocks_to_sort(worker, frame);
        return shade_and_blend::<S, SAMPLES>(simd, worker, frame, tile, &out_of_order);
    }

    // There are too many layers to store at once. Count them, and then draw the tile in passes.
    let mut layers = vec![0; MAX_BLOCKS];
    loop {
        for coverage in worker.coverage.entries() {
            layers[coverage.block()] += 1;
        }
        worker.coverage.clear();
        if entries.is_empty() {
            return in_passes::<S, SAMPLES>(simd, worker, frame, tile, &layers);
        }
        draw_meshlets::<S, SAMPLES>(simd, worker, frame, tile, &mut entries);
    }
}

/// By block: whether its fragments must be sorted.
fn blocks_to_sort(worker: &Worker, frame: &Frame) -> [bool; MAX_BLOCKS] {
    let mut out_of_order = [false; MAX_BLOCKS];
    if !frame.view.settings.broken.affects_blend_order() {
        out_of_order.copy_from_slice(&worker.order.out_of_order);
    }
    out_of_order
}

/// Blends a tile with bounded memory, given the number of `layers` in each block. Each pass draws all
/// translucent entries, but only in some blocks.
#[cold]
fn in_passes<S: Simd, const SAMPLES: usize>(
    simd: S,
    worker: &mut Worker,
    frame: &Frame,
    tile: &Tile,
    layers: &[usize],
) -> Result<(), RenderError> {
    let out_of_order = blocks_to_sort(worker, frame);
    let covered = (0..MAX_BLOCKS).filter(|&block| layers[block] > 0);
    let (to_sort, in_order): (Vec<_>, Vec<_>) = covered.partition(|&block| out_of_order[block]);
    if to_sort.iter().any(|&block| layers[block] > MAX_LAYERS) {
        return Err(RenderError::TooManyLayers);
    }
    let mut draw_pass = |blocks: &[usize], needs_sorting: bool| {
        worker.hierarchical_z.excluded = BlockSet::all_but(blocks);
        let mut entries = worker.queue.translucent();
        while !entries.is_empty() {
            draw_meshlets::<S, SAMPLES>(simd, worker, frame, tile, &mut entries);
            // Sorting needs all of a block's fragments. Those that are in order need no memory.
            if entries.is_empty() || !needs_sorting {
                shade_and_blend::<S, SAMPLES>(simd, worker, frame, tile, &out_of_order)?;
                worker.coverage.clear();
            }
        }
        Ok::<_, RenderError>(())
    };

    draw_pass(&in_order, false)?;
    let mut rest = &to_sort[..];
    while !rest.is_empty() {
        let mut total = 0;
        let fitting = rest.iter().take_while(|&&block| {
            total += layers[block];
            total <= CoverageList::CAPACITY
        });
        let (blocks, later) = rest.split_at(fitting.count().max(1));
        draw_pass(blocks, true)?;
        rest = later;
    }
    Ok(())
}

/// Shades the fragments in the coverage list, and blends them into the colour buffer.
fn shade_and_blend<S: Simd, const SAMPLES: usize>(
    simd: S,
    worker: &mut Worker,
    frame: &Frame,
    tile: &Tile,
    out_of_order: &[bool],
) -> Result<(), RenderError> {
    let Worker {
        queue,
        coverage,
        packer,
        shader,
        colour_buffer,
        layers,
        seen,
        ..
    } = worker;
    let needs_sorting = out_of_order.contains(&true);
    if needs_sorting {
        layers.reserve(coverage.len())?;
    }
    let input = shade::Input::new(frame, tile, coverage, queue);
    packer.for_each_packet(simd, input, shade::Purpose::Colour, &mut |packet| {
        shader.compute_colour(simd, &packet, frame);
        if !seen.any_visible {
            let opacities = &shader.base[3].0[..packet.fragments.len];
            seen.any_visible = opacities.iter().any(|&opacity| opacity > 0.0);
        }
        let (entries, colour) = (packet.entries, &shader.colour);
        colour_buffer.blend::<S, SAMPLES>(simd, coverage, entries.clone(), colour, out_of_order);
        if needs_sorting {
            layers.store(simd, coverage, entries, colour, out_of_order);
        }
    });
    Ok(layers.sort_and_blend::<S, SAMPLES>(simd, coverage, colour_buffer)?)
}
