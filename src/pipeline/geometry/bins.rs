//! Binning: which clusters each tile has to look at.
//!
//! Clusters are binned, not triangles. A cluster that lies across several tiles is transformed once for each,
//! which costs less than storing and reloading its triangles; and one that turns out to be hidden is
//! never transformed at all.

use super::cull::{Eye, Outlines, outline};
use super::{Coverage, Draw, Faces, Projector};
use crate::lanes::{Simd, set_bits};
use crate::pipeline::Break;
use crate::pipeline::screen::Screen;
use crate::pipeline::tiles::TileGrid;
use crate::scene::{ClusterGroup, Topology};
use fearless_simd::dispatch;
use rayon::prelude::*;
use std::ops::Range;

/// One cluster or sprite of one draw.
#[derive(Clone, Copy, Debug)]
pub(in crate::pipeline) struct Entry {
    pub draw: u32,
    /// For a sprite, its own number; and after sorting, that of its batch in the [`Queue`](super::Queue).
    pub first_batch: u32,
    pub(super) batch_count: u8,
    pub faces: Faces,
    pub blended: bool,
    pub(super) is_sprite: bool,
    /// The first and last column and row that it may touch, within the area that is drawn.
    pub first: [u16; 2],
    pub last: [u16; 2],
    /// No part of it is nearer.
    pub nearness: f32,
    /// The view-space z that it is sorted by.
    pub(super) z: f32,
}

impl Entry {
    /// Stands for both.
    #[inline]
    pub(super) fn union(self, other: Self) -> Self {
        Self {
            first: [0, 1].map(|axis| self.first[axis].min(other.first[axis])),
            last: [0, 1].map(|axis| self.last[axis].max(other.last[axis])),
            nearness: self.nearness.max(other.nearness),
            ..self
        }
    }

    pub fn batches(&self) -> Range<usize> {
        self.first_batch as usize..self.first_batch as usize + usize::from(self.batch_count)
    }
}

/// For each share of the culling, and then for each tile, the clusters that may touch it.
#[derive(Default)]
pub(in crate::pipeline) struct Bins {
    shares: Vec<Vec<Vec<Entry>>>,
    in_use: usize,
}

impl Bins {
    pub fn fill(&mut self, draws: &[Draw], screen: &Screen) {
        const LEAST_GROUPS: usize = 32;
        let groups = draws
            .last()
            .map_or(0, |draw| draw.first_group as usize + draw.groups());
        self.in_use = groups
            .div_ceil(LEAST_GROUPS)
            .clamp(1, 2 * rayon::current_num_threads());
        if self.shares.len() < self.in_use {
            self.shares.resize_with(self.in_use, Vec::new);
        }
        let per_share = groups.div_ceil(self.in_use);
        self.shares[..self.in_use]
            .par_iter_mut()
            .enumerate()
            .for_each(|(share, bins)| {
                bins.resize_with(bins.len().max(screen.tiles.len()), Vec::new);
                bins[..screen.tiles.len()].iter_mut().for_each(Vec::clear);
                let groups = share * per_share..(share + 1) * per_share;
                dispatch!(screen.level, simd => bin_groups(simd, draws, groups, screen, bins));
            });
    }

    pub fn of(&self, tile: usize) -> impl Iterator<Item = &[Entry]> {
        self.shares[..self.in_use]
            .iter()
            .map(move |bins| &bins[tile][..])
    }

    /// How many clusters may touch a tile.
    pub fn count(&self, tile: usize) -> usize {
        self.of(tile).map(<[_]>::len).sum()
    }
}

/// Culls and bins a range of the groups of all draws.
fn bin_groups<S: Simd>(
    simd: S,
    draws: &[Draw],
    groups: Range<usize>,
    screen: &Screen,
    bins: &mut [Vec<Entry>],
) {
    let first_draw = draws
        .partition_point(|draw| draw.first_group as usize <= groups.start)
        .saturating_sub(1);
    let (mut outlines, mut of_sprites) = (Outlines::default(), ClusterGroup::default());
    for (number, draw) in draws.iter().enumerate().skip(first_draw) {
        let Some(end) = groups.end.checked_sub(draw.first_group as usize) else {
            break;
        };
        let start = groups.start.saturating_sub(draw.first_group as usize);
        let projector = Projector::new(draw, screen);
        let (blended, is_sprite) = (draw.coverage == Coverage::Blended, draw.sprites.is_some());
        let unsorted = blended && screen.settings.broken.has(Break::AlphaSorting);
        // Back faces sorted by their farthest point and front faces by their nearest put a glass ball,
        // and whatever is inside it, in the right order.
        let sides_apart = blended && projector.topology == Topology::Triangles && !is_sprite;

        let eye = if is_sprite {
            Eye::Ignored
        } else {
            Eye::of(draw, &projector, sides_apart)
        };
        for index in start..end.min(draw.groups()) {
            let group = match &draw.sprites {
                Some(sprites) => {
                    sprites.outline(index, &mut of_sprites);
                    &of_sprites
                }
                None => &draw.clusters.groups[index],
            };
            outline(simd, group, &projector, eye, screen, &mut outlines);
            let fronts = if draw.faces.front { outlines.fronts } else { 0 };
            let backs = if draw.faces.back { outlines.backs } else { 0 };
            let lists = match sides_apart {
                true => [
                    (fronts, Faces::FRONT, &outlines.least_z),
                    (backs, Faces::BACK, &outlines.most_z),
                ],
                false => [
                    (fronts | backs, draw.faces, &outlines.least_z),
                    (0, Faces::NONE, &outlines.most_z),
                ],
            };
            for (lanes, faces, z) in lists {
                for lane in set_bits(lanes) {
                    let first_batch = group.first_batch.0[lane];
                    let in_scene_order =
                        draw.first_id + if is_sprite { 2 * first_batch } else { 0 };
                    let entry = Entry {
                        draw: number as u32,
                        first_batch,
                        batch_count: group.batch_count.0[lane] as u8,
                        faces,
                        blended,
                        is_sprite,
                        first: outlines.first.each_ref().map(|first| first.0[lane] as u16),
                        last: outlines.last.each_ref().map(|last| last.0[lane] as u16),
                        nearness: outlines.nearness.0[lane],
                        z: if unsorted {
                            -(in_scene_order as f32)
                        } else {
                            z.0[lane]
                        },
                    };
                    bin(entry, &screen.tiles, bins);
                }
            }
        }
    }
}

#[inline]
fn bin(entry: Entry, grid: &TileGrid, bins: &mut [Vec<Entry>]) {
    let tiles = |axis: usize| {
        usize::from(entry.first[axis] >> grid.shift[axis])
            ..usize::from(entry.last[axis] >> grid.shift[axis]) + 1
    };
    for column in tiles(0) {
        for row in tiles(1) {
            bins[grid.number(column, row)].push(entry);
        }
    }
}
