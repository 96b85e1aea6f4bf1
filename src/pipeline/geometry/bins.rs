//! Binning: which clusters each tile has to look at, and in what order.
//!
//! Clusters are binned, not triangles. A cluster that lies across several tiles is transformed once for each,
//! which costs less than storing and reloading its triangles; and one that turns out to be hidden is
//! never transformed at all.

use super::cull::{Eye, Outlines, outline};
use super::{Coverage, Draw, Faces, Projector};
use crate::lanes::{LANES, Lanes, Simd, set_bits};
use crate::pipeline::Break;
use crate::pipeline::screen::Screen;
use crate::pipeline::tiles::{Tile, TileGrid};
use crate::scene::{ClusterGroup, Topology};
use fearless_simd::dispatch;
use rayon::prelude::*;
use std::ops::Range;

/// One cluster of one draw.
#[derive(Clone, Copy, Debug)]
pub(in crate::pipeline) struct Entry {
    pub draw: u32,
    first_batch: u32,
    batch_count: u8,
    pub faces: Faces,
    blended: bool,
    /// The first and last column and row that it may touch, within the area that is drawn.
    pub first: [u16; 2],
    pub last: [u16; 2],
    /// No part of it is nearer.
    pub nearness: f32,
    /// The view-space z that it is sorted by.
    z: f32,
}

impl Entry {
    #[inline]
    fn new(
        (number, draw): (usize, &Draw),
        group: &ClusterGroup,
        outlines: &Outlines,
        lane: usize,
        screen: &Screen,
    ) -> Self {
        Self {
            draw: number as u32,
            first_batch: group.first_batch.0[lane],
            batch_count: group.batch_count.0[lane] as u8,
            faces: draw.faces,
            blended: draw.coverage == Coverage::Blended,
            first: [outlines.first[0].0[lane] as u16, outlines.first[1].0[lane] as u16],
            last: [outlines.last[0].0[lane] as u16, outlines.last[1].0[lane] as u16],
            nearness: outlines.nearness.0[lane],
            z: if is_unsorted(draw, screen) { -(draw.first_id as f32) } else { outlines.least_z.0[lane] },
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
        let groups = draws.last().map_or(0, |draw| draw.first_group as usize + draw.clusters.groups.len());
        self.in_use = groups.div_ceil(LEAST_GROUPS).clamp(1, 2 * rayon::current_num_threads());
        if self.shares.len() < self.in_use {
            self.shares.resize_with(self.in_use, Vec::new);
        }
        let per_share = groups.div_ceil(self.in_use);
        self.shares[..self.in_use].par_iter_mut().enumerate().for_each(|(share, bins)| {
            bins.resize_with(bins.len().max(screen.tiles.len()), Vec::new);
            bins[..screen.tiles.len()].iter_mut().for_each(Vec::clear);
            let groups = share * per_share..(share + 1) * per_share;
            dispatch!(screen.level, simd => bin_groups(simd, draws, groups, screen, bins));
        });
    }

    fn of(&self, tile: usize) -> impl Iterator<Item = &[Entry]> {
        self.shares[..self.in_use].iter().map(move |bins| &bins[tile][..])
    }

    /// How many clusters may touch a tile.
    pub fn count(&self, tile: usize) -> usize {
        self.of(tile).map(<[_]>::len).sum()
    }
}

/// Culls and bins a range of the groups of all draws.
fn bin_groups<S: Simd>(simd: S, draws: &[Draw], groups: Range<usize>, screen: &Screen, bins: &mut [Vec<Entry>]) {
    let first_draw = draws.partition_point(|draw| draw.first_group as usize <= groups.start).saturating_sub(1);
    let mut outlines = Outlines::default();
    for (number, draw) in draws.iter().enumerate().skip(first_draw) {
        let Some(end) = groups.end.checked_sub(draw.first_group as usize) else { break };
        if draw.sprite.is_some() {
            // From here on all are particles, of one group each.
            return bin_sprites(simd, draws, number..draws.len().min(number + end), screen, bins);
        }
        let start = groups.start.saturating_sub(draw.first_group as usize);
        let projector = Projector::new(draw, screen);
        let blended = draw.coverage == Coverage::Blended;
        // Back faces sorted by their farthest point and front faces by their nearest put a glass ball,
        // and whatever is inside it, in the right order.
        let sides_apart = blended && projector.topology == Topology::Triangles;

        let eye = Eye::of(draw, &projector, sides_apart);
        for group in draw.clusters.groups.iter().take(end).skip(start) {
            outline(simd, group, &projector, eye, screen, &mut outlines);
            let fronts = if draw.faces.front { outlines.fronts } else { 0 };
            let backs = if draw.faces.back { outlines.backs } else { 0 };
            let lists = match sides_apart {
                true => [(fronts, Faces::FRONT, &outlines.least_z), (backs, Faces::BACK, &outlines.most_z)],
                false => [(fronts | backs, draw.faces, &outlines.least_z), (0, Faces::NONE, &outlines.most_z)],
            };
            for (lanes, faces, z) in lists {
                for lane in set_bits(lanes) {
                    let entry = Entry::new((number, draw), group, &outlines, lane, screen);
                    bin(
                        Entry { faces, z: if is_unsorted(draw, screen) { entry.z } else { z.0[lane] }, ..entry },
                        &screen.tiles,
                        bins,
                    );
                }
            }
        }
    }
}

/// Particles are culled 16 at a time, as the clusters of one group in view space.
fn bin_sprites<S: Simd>(simd: S, draws: &[Draw], numbers: Range<usize>, screen: &Screen, bins: &mut [Vec<Entry>]) {
    let projector = Projector::of_triangles(&glam::Affine3::IDENTITY, screen);
    let (mut group, mut outlines) = (ClusterGroup::default(), Outlines::default());
    for (first, sprites) in numbers.clone().step_by(LANES).zip(draws[numbers].chunks(LANES)) {
        group.batch_count = Lanes::default();
        for (lane, Draw { view_from_model: square, .. }) in sprites.iter().enumerate() {
            Lanes::set_vector(&mut group.centre, lane, square.translation);
            Lanes::set_vector(
                &mut group.half_size,
                lane,
                (square.matrix3.x_axis.abs() + square.matrix3.y_axis.abs()) / 2.0,
            );
            group.batch_count.0[lane] = 1;
        }
        outline(simd, &group, &projector, Eye::Ignored, screen, &mut outlines);
        for lane in set_bits(outlines.fronts) {
            bin(Entry::new((first + lane, &sprites[lane]), &group, &outlines, lane, screen), &screen.tiles, bins);
        }
    }
}

fn is_unsorted(draw: &Draw, screen: &Screen) -> bool {
    draw.coverage == Coverage::Blended && screen.settings.broken.has(Break::AlphaSorting)
}

#[inline]
fn bin(entry: Entry, grid: &TileGrid, bins: &mut [Vec<Entry>]) {
    let tiles = |axis: usize| {
        usize::from(entry.first[axis] >> grid.shift[axis])..usize::from(entry.last[axis] >> grid.shift[axis]) + 1
    };
    for column in tiles(0) {
        for row in tiles(1) {
            bins[grid.number(column, row)].push(entry);
        }
    }
}

/// One tile's clusters in drawing order. The order only saves work, unless a break makes it show.
#[derive(Default)]
pub(in crate::pipeline) struct Queue {
    entries: Vec<Entry>,
    /// A depth in the high half, and an index into `entries` in the low half.
    opaque: Vec<u64>,
    blended: Vec<u64>,
}

impl Queue {
    pub fn sort(&mut self, bins: &Bins, tile: &Tile) {
        self.entries.clear();
        self.opaque.clear();
        self.blended.clear();
        bins.of(tile.number).for_each(|entries| self.entries.extend_from_slice(entries));
        for (index, entry) in self.entries.iter().enumerate() {
            // Flipping these bits makes floats sort as whole numbers.
            let bits = entry.z.to_bits();
            let depth = bits ^ ((bits as i32 >> 31) as u32 | 1 << 31);
            if entry.blended { &mut self.blended } else { &mut self.opaque }
                .push(u64::from(depth) << 32 | index as u64);
        }
        self.opaque.sort_unstable();
        self.blended.sort_unstable();
    }

    /// Near first, so that what is hidden can be skipped.
    pub fn opaque(&self) -> impl Iterator<Item = &Entry> + Clone {
        self.opaque.iter().map(|&key| &self.entries[key as u32 as usize])
    }

    /// Alpha objects and particles, merged, far first.
    pub fn blended(&self) -> impl ExactSizeIterator<Item = &Entry> + Clone {
        self.blended.iter().rev().map(|&key| &self.entries[key as u32 as usize])
    }
}
