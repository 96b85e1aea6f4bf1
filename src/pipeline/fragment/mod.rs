//! Fragments: from stamps to colours.
//!
//! A fragment is one triangle in one pixel. The pixels of many stamps are packed side by side into a strip,
//! so that lanes stay full however small the triangles are:
//!
//! ```text
//! stamps   .##.  ....  ###.
//!          .#..  ..#.  ##..   ->   strip   aaabccccc...   ->   interpolate -> sample -> light
//! ```
//!
//! Each step is a short loop over the whole strip. The strip is handed on when it is full, or when the material changes.

mod attributes;
mod footprints;
mod interpolate;
mod looks;
mod recipe;
mod surface;
mod texture;
mod varyings;
mod weights;

pub(super) use footprints::mip_level;
pub(super) use interpolate::Fragments;
pub(super) use looks::{colour_by_look, heat};
pub(super) use recipe::{Recipe, Wanted};
pub(super) use surface::Shaded;

use super::frame::Frame;
use super::geometry::Handful;
use super::raster::{Stamp, Visit};
use super::tiles::Tile;
use crate::lanes::{Simd, prefetch};
use std::ops::Range;
use varyings::{Placed, Varyings};

/// A full strip, for its consumer.
pub(super) struct Packed<'a> {
    pub fragments: &'a Fragments,
    pub recipe: &'a Recipe<'a>,
    /// The stamps whose pixels these are, in order.
    pub stamps: Range<usize>,
}

impl Packed<'_> {
    /// The base map's coordinates or, without one, the first that were interpolated.
    pub fn base_coordinates(&self) -> &interpolate::Coordinates {
        &self.fragments.channels[self.recipe.base.map_or(0, |map| map.channel)]
    }
}

#[derive(Default)]
pub(super) struct Packer {
    varyings: Varyings,
    fragments: Fragments,
}

/// Some visits whose stamps follow one another, and what is wanted of their fragments.
pub(super) struct Work<'a> {
    pub frame: &'a Frame<'a>,
    pub tile: &'a Tile,
    pub visits: &'a [Visit],
    pub stamps: &'a [Stamp],
    pub handfuls: &'a [Handful],
    pub wanted: Wanted,
}

impl Packer {
    /// Packs and interpolates all the fragments of `work`, and gives them to `consume` a strip at a time.
    pub fn for_each_strip<S: Simd>(
        &mut self,
        simd: S,
        work: Work,
        consume: &mut dyn FnMut(Packed),
    ) {
        let Work {
            frame,
            tile,
            visits,
            stamps,
            handfuls,
            wanted,
        } = work;
        let Self {
            varyings,
            fragments,
        } = self;
        let draw_of = |visit: &Visit| &frame.draws[visit.draw as usize];
        for run in
            visits.chunk_by(|a, b| a.draw == b.draw || Recipe::is_shared(draw_of(a), draw_of(b)))
        {
            let recipe = &Recipe::new(draw_of(&run[0]), frame, wanted);
            let mut first = run[0].stamps().start;
            let mut later = run.iter().skip(4);
            for visits in run.chunk_by(|a, b| a.draw == b.draw) {
                let draw = draw_of(&visits[0]);
                let placed = Placed::new(draw, recipe, &frame.screen);
                for (index, visit) in visits.iter().enumerate() {
                    later.next().inspect(|later| prefetch(simd, draw_of(later)));
                    if let Some(later) = visits.get(index + 2).filter(|_| draw.sprites.is_none()) {
                        draw.batch(later.batch as usize, handfuls)
                            .fetch_ahead(simd, recipe);
                    }
                    varyings.set_up(
                        simd,
                        &placed,
                        &draw.batch(visit.batch as usize, handfuls),
                        visit.lanes,
                        recipe,
                    );
                    let mut rest = visit.stamps();
                    while !rest.is_empty() {
                        rest.start +=
                            fragments.append(simd, &stamps[rest.clone()], varyings, recipe, tile);
                        if !rest.is_empty() && fragments.is_full() {
                            consume(Packed {
                                fragments,
                                recipe,
                                stamps: first..rest.start,
                            });
                            (first, fragments.len) = (rest.start, 0);
                        }
                    }
                }
            }
            consume(Packed {
                fragments,
                recipe,
                stamps: first..run[run.len() - 1].stamps().end,
            });
            fragments.len = 0;
        }
    }
}
