//! Packs fragments side by side, so that SIMD lanes stay full however small the triangles are.
//!
//! ```text
//! triangle   a     b     c
//! coverage   .##.  ....  ###.
//!            .#..  ..#.  ##..    ->    packet   aaabccccc...
//! ```
//!
//! A packet holds up to 256 fragments of one material. Each step of shading is a short loop over the
//! whole packet.

use super::inputs::{Purpose, ShaderInputs};
use super::interpolate::{Fragments, TextureCoordinates};
use super::varyings::{DrawConstants, Varyings};
use crate::lanes::{Simd, prefetch};
use crate::pipeline::cull::Queue;
use crate::pipeline::frame::{Frame, Tile};
use crate::pipeline::rasterize::{CoverageList, CoveredBatch};
use crate::pipeline::transform::BillboardSet;
use std::ops::Range;

/// Some consecutive batches of a coverage list, to be shaded.
pub(in crate::pipeline) struct Input<'a> {
    pub frame: &'a Frame<'a>,
    pub tile: &'a Tile,
    pub list: &'a CoverageList,
    pub batches: &'a [CoveredBatch],
    pub billboard_sets: &'a [BillboardSet],
}

impl<'a> Input<'a> {
    /// All of `list`.
    pub fn new(frame: &'a Frame, tile: &'a Tile, list: &'a CoverageList, queue: &'a Queue) -> Self {
        Self {
            frame,
            tile,
            list,
            batches: &list.batches,
            billboard_sets: &queue.billboard_sets,
        }
    }

    /// Only the last batch of `list`.
    pub fn last_batch(
        frame: &'a Frame,
        tile: &'a Tile,
        list: &'a CoverageList,
        queue: &'a Queue,
    ) -> Self {
        let batches = &list.batches[list.batches.len() - 1..];
        Self {
            batches,
            ..Self::new(frame, tile, list, queue)
        }
    }
}

/// A packet of interpolated fragments.
pub(in crate::pipeline) struct Packet<'a> {
    pub fragments: &'a Fragments,
    pub inputs: &'a ShaderInputs<'a>,
    /// The entries of the coverage list whose pixels these are, in order.
    pub entries: Range<usize>,
}

impl Packet<'_> {
    /// The texture coordinates of the base map or, without one, the first that were interpolated.
    pub fn base_coordinates(&self) -> &TextureCoordinates {
        &self.fragments.channels[self.inputs.base.map_or(0, |map| map.channel)]
    }
}

#[derive(Default)]
pub(in crate::pipeline) struct Packer {
    varyings: Varyings,
    fragments: Fragments,
}

impl Packer {
    /// Packs and interpolates all fragments of `input`. It calls `consume` whenever the packet is
    /// full, and whenever the material changes.
    pub fn for_each_packet<S: Simd>(
        &mut self,
        simd: S,
        input: Input,
        purpose: Purpose,
        consume: &mut dyn FnMut(Packet),
    ) {
        let Input {
            frame,
            tile,
            list,
            batches,
            billboard_sets,
        } = input;
        let Self {
            varyings,
            fragments,
        } = self;
        let draw_of = |batch: &CoveredBatch| &frame.draws[batch.draw as usize];
        let share_a_packet = |a: &CoveredBatch, b: &CoveredBatch| {
            a.draw == b.draw || ShaderInputs::are_equal(draw_of(a), draw_of(b))
        };
        for of_material in batches.chunk_by(share_a_packet) {
            let inputs = &ShaderInputs::new(draw_of(&of_material[0]), frame, purpose);
            let mut first_entry = of_material[0].entries().start;
            let mut to_prefetch = of_material.iter().skip(4);
            for of_draw in of_material.chunk_by(|a, b| a.draw == b.draw) {
                let draw = draw_of(&of_draw[0]);
                let constants = DrawConstants::new(draw, inputs, &frame.view);
                for (index, covered) in of_draw.iter().enumerate() {
                    if let Some(later) = to_prefetch.next() {
                        prefetch(simd, draw_of(later));
                    }
                    if draw.billboards.is_none()
                        && let Some(later) = of_draw.get(index + 2)
                    {
                        draw.batch(later.batch as usize, billboard_sets)
                            .prefetch(simd, inputs);
                    }

                    let batch = draw.batch(covered.batch as usize, billboard_sets);
                    varyings.set_up(simd, &constants, &batch, covered.lanes, inputs);
                    let mut rest = covered.entries();
                    while !rest.is_empty() {
                        let entries = &list.entries()[rest.clone()];
                        rest.start += fragments.append(simd, entries, varyings, inputs, tile);
                        if !rest.is_empty() && fragments.is_full() {
                            consume(Packet {
                                fragments,
                                inputs,
                                entries: first_entry..rest.start,
                            });
                            first_entry = rest.start;
                            fragments.len = 0;
                        }
                    }
                }
            }
            let end = of_material[of_material.len() - 1].entries().end;
            consume(Packet {
                fragments,
                inputs,
                entries: first_entry..end,
            });
            fragments.len = 0;
        }
    }
}
