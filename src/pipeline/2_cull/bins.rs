//! Binning: for each tile, the list of meshlets whose bounding rectangle overlaps it.
//!
//! Meshlets are binned, not triangles. A meshlet that overlaps several tiles is transformed once for
//! each, which costs less than storing and reloading its triangles. One that turns out to be
//! occluded is never transformed at all.

use super::frustum::{self, Eye, ScreenBounds};
use crate::derived::MeshletGroup;
use crate::lanes::{Simd, set_bits};
use crate::large_array::OutOfMemory;
use crate::math::Topology;
use crate::pipeline::frame::{MeshletMeter, Tile, TileGrid, ViewState, Work};
use crate::pipeline::transform::{Draw, Faces, VertexTransform};
use crate::pipeline::{Break, RenderError};
use fearless_simd::dispatch;
use rayon::prelude::*;
use std::ops::Range;

/// One meshlet or one billboard of one draw.
#[derive(Clone, Copy, Debug)]
pub(in crate::pipeline) struct BinEntry {
    pub draw: u32,
    /// For a billboard this is its index. After sorting it is an index into
    /// [`Queue::billboard_sets`](super::Queue::billboard_sets).
    pub first_batch: u32,
    pub(super) batch_count: u8,
    pub faces: Faces,
    pub is_translucent: bool,
    pub is_billboard: bool,
    /// The first and last column and row of its bounding rectangle, within the area that is drawn.
    pub first: [u16; 2],
    pub last: [u16; 2],
    /// The depth-buffer value of its nearest point.
    pub nearest_depth: f32,
    /// The depth-buffer value that it is sorted by.
    pub(super) sort_depth: f32,
}

impl BinEntry {
    /// An entry whose bounds contain both.
    #[inline]
    pub(super) fn union(self, other: Self) -> Self {
        Self {
            first: [0, 1].map(|axis| self.first[axis].min(other.first[axis])),
            last: [0, 1].map(|axis| self.last[axis].max(other.last[axis])),
            nearest_depth: self.nearest_depth.max(other.nearest_depth),
            ..self
        }
    }

    pub fn batches(&self) -> Range<usize> {
        self.first_batch as usize..self.first_batch as usize + usize::from(self.batch_count)
    }
}

#[derive(Default)]
pub(in crate::pipeline) struct Bins {
    /// By parallel task and then by tile. Each task has its own lists, so no lock is needed.
    lists: Vec<Vec<Vec<BinEntry>>>,
    tasks: usize,
}

impl Bins {
    /// Culls and bins all meshlets, and adds the cost of drawing them to `work`. `lights` is the
    /// number of lights.
    pub fn fill(
        &mut self,
        draws: &[Draw],
        view: &ViewState,
        lights: usize,
        work: &mut Work,
    ) -> Result<(), RenderError> {
        const MIN_GROUPS_PER_TASK: usize = 32;
        let groups = draws
            .last()
            .map_or(0, |draw| draw.first_group as usize + draw.group_count());
        let tasks = groups
            .div_ceil(MIN_GROUPS_PER_TASK)
            .clamp(1, 2 * rayon::current_num_threads());
        let groups_per_task = groups.div_ceil(tasks);
        self.tasks = tasks;
        self.lists
            .resize_with(self.lists.len().max(tasks), Vec::new);

        let meter = MeshletMeter::new(work, draws, groups, lights);
        self.lists[..tasks].par_iter_mut().enumerate().try_for_each(|(task, bins)| {
            bins.resize_with(bins.len().max(view.tiles.len()), Vec::new);
            bins[..view.tiles.len()].iter_mut().for_each(Vec::clear);
            let groups = task * groups_per_task..(task + 1) * groups_per_task;
            dispatch!(view.level, simd => cull_and_bin(simd, draws, groups, view, meter.clone(), bins))
        })
    }

    /// The entries of one tile, in a few slices.
    fn of_tile(&self, tile: usize) -> impl Iterator<Item = &[BinEntry]> {
        self.lists[..self.tasks]
            .iter()
            .map(move |bins| &bins[tile][..])
    }

    /// The entries of a tile's bin that overlap it. It may be only a part of the bin's tile.
    pub fn overlapping(&self, tile: &Tile) -> impl Iterator<Item = &BinEntry> + use<'_> {
        let pixels = tile.pixels;
        self.of_tile(tile.number).flatten().filter(move |entry| {
            let [left, top] = entry.first.map(u32::from);
            let [right, bottom] = entry.last.map(u32::from);
            left < pixels.right()
                && right >= pixels.x
                && top < pixels.bottom()
                && bottom >= pixels.y
        })
    }

    pub fn count(&self, tile: usize) -> usize {
        self.of_tile(tile).map(<[_]>::len).sum()
    }
}

/// Culls and bins a range of groups. Groups are numbered through all draws.
fn cull_and_bin<S: Simd>(
    simd: S,
    draws: &[Draw],
    groups: Range<usize>,
    view: &ViewState,
    mut meter: MeshletMeter,
    bins: &mut [Vec<BinEntry>],
) -> Result<(), RenderError> {
    let mut bounds = ScreenBounds::default();
    let mut billboard_group = MeshletGroup::default();
    let started = draws.partition_point(|draw| draw.first_group as usize <= groups.start);
    for (number, draw) in draws.iter().enumerate().skip(started.saturating_sub(1)) {
        let Some(end) = groups.end.checked_sub(draw.first_group as usize) else {
            break;
        };
        if draw.faces == Faces::NONE {
            continue;
        }
        let start = groups.start.saturating_sub(draw.first_group as usize);
        let transform = VertexTransform::new(draw, view);
        let is_translucent = draw.alpha_mode.is_blended();
        let is_billboard = draw.billboards.is_some();
        let in_scene_order = is_translucent && view.settings.broken.has(Break::AlphaSorting);
        // A translucent meshlet is listed twice: its back faces by their farthest point, and its
        // front faces by their nearest. That puts a glass ball, and what is inside it, in order.
        let split_faces =
            is_translucent && transform.topology == Topology::Triangles && !is_billboard;
        let uses_cones = !is_billboard && (draw.faces != Faces::BOTH || split_faces);
        let eye = if uses_cones {
            Eye::in_model_space(draw, view)
        } else {
            None
        };

        for index in start..end.min(draw.group_count()) {
            let group = match &draw.billboards {
                Some(billboards) => {
                    billboards.as_meshlets(index, &mut billboard_group);
                    &billboard_group
                }
                None => &draw.meshlets.groups[index],
            };
            frustum::cull(simd, group, &transform, eye, view, &mut bounds);
            let fronts = if draw.faces.front {
                bounds.with_front_faces
            } else {
                0
            };
            let backs = if draw.faces.back {
                bounds.with_back_faces
            } else {
                0
            };
            let lists = if split_faces {
                [
                    (fronts, Faces::FRONT, &bounds.min_z),
                    (backs, Faces::BACK, &bounds.max_z),
                ]
            } else {
                [
                    (fronts | backs, draw.faces, &bounds.min_z),
                    (0, Faces::NONE, &bounds.max_z),
                ]
            };
            for (lanes, faces, z) in lists {
                for lane in set_bits(lanes) {
                    let first_batch = group.first_batch.0[lane];
                    let first_id = draw.first_id + if is_billboard { 2 * first_batch } else { 0 };
                    // A billboard is sorted by exactly the depth that its fragments will have.
                    let z = if is_billboard {
                        group.centre[2].0[lane]
                    } else {
                        z.0[lane]
                    };
                    let depth = view.projection.stored_depth(z, 1.0 / z);
                    let entry = BinEntry {
                        draw: number as u32,
                        first_batch,
                        batch_count: group.batch_count.0[lane] as u8,
                        faces,
                        is_translucent,
                        is_billboard,
                        first: bounds.first.each_ref().map(|first| first.0[lane] as u16),
                        last: bounds.last.each_ref().map(|last| last.0[lane] as u16),
                        nearest_depth: bounds.nearest_depth.0[lane],
                        sort_depth: if in_scene_order {
                            first_id as f32
                        } else {
                            depth
                        },
                    };
                    meter.add(simd, &entry, draw, view)?;
                    add_to_bins(entry, &view.tiles, bins)?;
                }
            }
        }
    }
    meter.flush()
}

#[inline]
fn add_to_bins(
    entry: BinEntry,
    grid: &TileGrid,
    bins: &mut [Vec<BinEntry>],
) -> Result<(), OutOfMemory> {
    let tiles = |axis: usize| {
        let shift = grid.log2_size[axis];
        usize::from(entry.first[axis] >> shift)..usize::from(entry.last[axis] >> shift) + 1
    };
    for column in tiles(0) {
        for row in tiles(1) {
            let bin = &mut bins[grid.number(column, row)];
            bin.try_reserve(1)?;
            bin.push(entry);
        }
    }
    Ok(())
}
