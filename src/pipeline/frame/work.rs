//! The limit on a frame's work, so that no scene can draw without bound.
//!
//! Work is estimated before the tiles are drawn, in units of about one opaque fragment. The estimate
//! is a sum of integers that depends only on the scene, the views and the settings. So a frame is
//! accepted or refused alike on every machine, with any number of threads.

use super::{Pass, ViewState};
use crate::derived::TriangleBatch;
use crate::lanes::{
    Floats, FloatsExt, Ints, LANES, Mask, Select, Simd, SimdBase, SimdInt, SimdMask, kernel,
};
use crate::math::Vec2;
use crate::pipeline::cull::BinEntry;
use crate::pipeline::shade::Lighting;
use crate::pipeline::transform::{Draw, Objects, VertexTransform};
use crate::pipeline::viewport::{self, SUBPIXELS, ScreenPoints};
use crate::pipeline::{RenderError, Settings, clip};
use crate::scene::AlphaMode;
use crate::shading::Shading;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The limit grows by this much for each pixel that is drawn.
const ALLOWED_PER_PIXEL: u64 = 1 << 16;

// The cost of each thing. `docs/rasterization.md` lists these too.
const VIEW: u64 = 1 << 16;
const OBJECT_IN_VIEW: u64 = 128;
const PARTICLE_IN_VIEW: u64 = 32;
/// These two are charged for each square of 64x64 pixels in a meshlet's bounding rectangle.
const MESHLET: u64 = 128;
const TRIANGLE: u64 = 4;
const ALPHA_TESTED_FRAGMENT: u64 = 4;
/// Billboards are parallel, so where nothing else is translucent they arrive in the right order.
const ORDERED_FRAGMENT: u64 = 8;
/// Translucent meshes may intersect anything, and all fragments must then be sorted at each sample.
const SORTED_FRAGMENT: u64 = 128;
const LIGHT_ON_FRAGMENT: u64 = 2;

/// The work of one frame so far, over all its views and shadow maps.
pub(in crate::pipeline) struct Work {
    limit: u64,
    counted: AtomicU64,
    /// An upper bound on the fragments that were too few to be worth counting.
    uncounted: AtomicU64,
    max_uncounted: u64,
}

impl Work {
    pub fn new(settings: &Settings) -> Self {
        let for_pixels = ALLOWED_PER_PIXEL.saturating_mul(settings.drawn().area() as u64);
        // The cap leaves room to add without overflow.
        let limit = settings
            .work_limit
            .saturating_add(for_pixels)
            .min(u64::MAX / 4);
        Self {
            limit,
            counted: 0.into(),
            uncounted: 0.into(),
            max_uncounted: limit,
        }
    }

    /// A new count, for one of `count` parts of the frame. It does not depend on the work so far, so
    /// a part that several views share costs the same whichever of them draws it.
    pub fn for_part(&self, count: usize) -> Self {
        Self {
            limit: self.limit,
            counted: 0.into(),
            uncounted: 0.into(),
            max_uncounted: self.limit / 8 / count as u64,
        }
    }

    /// Adds the work of such a part.
    pub fn add_all(&self, part: &Self) -> Result<(), RenderError> {
        let uncounted = part.uncounted.load(Relaxed);
        let room = self
            .max_uncounted
            .saturating_sub(self.uncounted.load(Relaxed));
        self.uncounted.fetch_add(uncounted.min(room), Relaxed);
        self.add(part.counted.load(Relaxed) + uncounted.saturating_sub(room))
    }

    pub fn add(&self, amount: u64) -> Result<(), RenderError> {
        let total = self
            .counted
            .fetch_add(amount, Relaxed)
            .saturating_add(amount);
        if total > self.limit {
            Err(RenderError::TooMuchWork { limit: self.limit })
        } else {
            Ok(())
        }
    }

    /// Adds the cost of transforming each object, and of filling the viewport.
    pub fn add_view(&self, objects: &Objects, view: &ViewState) -> Result<(), RenderError> {
        let list = &objects.list;
        let count = list.parts.len() + list.particles.len() + list.lights.len();
        let particles: usize = list.particles.iter().map(|it| it.item.sprites.len()).sum();
        self.add(
            VIEW + count as u64 * OBJECT_IN_VIEW
                + u64::from(list.meshlet_groups) * OBJECT_IN_VIEW
                + if view.pass == Pass::Shadow {
                    0
                } else {
                    particles as u64 * PARTICLE_IN_VIEW
                }
                + view.tiles.area.area() as u64,
        )
    }

    /// Adds the cost of lighting each pixel once, and of fitting each shadow map to the draws.
    pub fn add_lights(
        &self,
        lighting: &Lighting,
        draws: &[Draw],
        view: &ViewState,
    ) -> Result<(), RenderError> {
        let lit = lighting.lights.len() as u64 * view.tiles.area.area() as u64;
        let fitted = lighting.casting.len() as u64 * draws.len() as u64;
        self.add(lit * LIGHT_ON_FRAGMENT + fitted * OBJECT_IN_VIEW)
    }
}

/// One thread's count of the work for the meshlets that it bins.
#[derive(Clone)]
pub(in crate::pipeline) struct MeshletMeter<'a> {
    work: &'a Work,
    lights: u64,
    per_blended_fragment: u64,
    /// Counting a meshlet's fragments means transforming its triangles. That is skipped if an upper
    /// bound on their cost is under this threshold, which in an ordinary scene it nearly always is.
    threshold: u64,
    counted: u64,
    uncounted: u64,
}

impl<'a> MeshletMeter<'a> {
    pub fn new(work: &'a Work, draws: &[Draw], groups: usize, lights: usize) -> Self {
        // Particles come last, so most frames need not look at the other draws.
        let has_particles = draws.last().is_some_and(|draw| draw.billboards.is_some());
        let is_ordered = |draw: &Draw| draw.billboards.is_some() || !draw.alpha_mode.is_blended();
        let all_ordered = has_particles && draws.iter().all(is_ordered);
        // A meshlet can be binned twice, once for each facing.
        let max_entries = 2 * (LANES * groups.max(1)) as u64;
        let threshold = work
            .max_uncounted
            .saturating_sub(work.uncounted.load(Relaxed))
            / max_entries;
        Self {
            work,
            lights: lights as u64,
            per_blended_fragment: if all_ordered {
                ORDERED_FRAGMENT
            } else {
                SORTED_FRAGMENT
            },
            threshold,
            counted: 0,
            uncounted: 0,
        }
    }

    #[inline]
    pub fn add<S: Simd>(
        &mut self,
        simd: S,
        entry: &BinEntry,
        draw: &Draw,
        view: &ViewState,
    ) -> Result<(), RenderError> {
        let [width, height] =
            [0, 1].map(|axis| u64::from(entry.last[axis] - entry.first[axis]) + 1);
        let squares = width.div_ceil(64) * height.div_ceil(64);
        let triangles = if entry.is_billboard {
            2
        } else {
            (entry.batches().len() * LANES) as u64
        };
        self.counted += squares * (MESHLET + triangles * TRIANGLE);

        let per_fragment = self.cost_of_fragment(draw);
        let of_rectangle = width * height * per_fragment;
        if entry.is_billboard {
            self.counted += of_rectangle;
        } else if triangles * of_rectangle <= self.threshold {
            self.uncounted += triangles * of_rectangle;
        } else {
            let transform = VertexTransform::new(draw, view);
            let windings = entry.faces.windings(draw.mirrored);
            for batch in &draw.meshlets.batches[entry.batches()] {
                self.counted += fragments(simd, batch, windings, &transform, view) * per_fragment;
            }
        }
        if self.counted > 1 << 26 {
            self.flush()
        } else {
            Ok(())
        }
    }

    /// Adds this thread's count to the frame's.
    pub fn flush(&mut self) -> Result<(), RenderError> {
        self.work
            .uncounted
            .fetch_add(std::mem::take(&mut self.uncounted), Relaxed);
        self.work.add(std::mem::take(&mut self.counted))
    }

    /// An opaque fragment is shaded only if it stays visible, which [`Work::add_lights`] counts.
    #[inline]
    fn cost_of_fragment(&self, draw: &Draw) -> u64 {
        let lights = if matches!(draw.material.shading, Shading::Unlit) {
            0
        } else {
            self.lights
        };
        match draw.alpha_mode {
            AlphaMode::Opaque => 1,
            AlphaMode::Mask(_) => ALPHA_TESTED_FRAGMENT,
            AlphaMode::Blend | AlphaMode::Add => {
                self.per_blended_fragment + lights * LIGHT_ON_FRAGMENT
            }
        }
    }
}

/// About how many pixels the rasterizer will visit for one batch.
#[inline(never)]
fn fragments<S: Simd>(
    simd: S,
    batch: &TriangleBatch,
    windings: [bool; 2],
    transform: &VertexTransform,
    view: &ViewState,
) -> u64 {
    kernel!(simd, {
        let area = view.tiles.area;
        let size = Vec2::new(area.width as f32, area.height as f32);
        let bounds = [view.tiles.top_left, view.tiles.top_left + size];
        let clip_space = transform.to_clip_space(simd, batch);
        let screen_space = viewport::to_screen_space(clip_space, transform);
        let unclipped = viewport::all_inside(screen_space);
        let mut sum = visited_pixels(screen_space, unclipped, windings, bounds);

        let needs_clipping = clip::select(clip_space, !unclipped, transform, bounds);
        if needs_clipping != 0 {
            let mut pieces = Vec::new();
            clip::clip_batch(simd, batch, needs_clipping, transform, &mut pieces);
            for pieces in pieces.chunks(LANES) {
                let (clip_space, present) = clip::load_pieces(simd, pieces);
                let screen_space = viewport::to_screen_space(clip_space, transform);
                sum += visited_pixels(screen_space, present, windings, bounds);
            }
        }
        sum
    })
}

/// The area of each triangle, but at most that of its bounding box within `bounds`, plus a term for
/// the blocks along its edges, which are most of the cost of a thin triangle.
#[inline(always)]
fn visited_pixels<S: Simd>(
    [p, q, r]: [ScreenPoints<S>; 3],
    present: Mask<S>,
    [clockwise, counterclockwise]: [bool; 2],
    [min, max]: [Vec2; 2],
) -> u64 {
    let zero = Floats::splat(p.x.simd, 0.0);
    let mut sides = [zero; 2];
    let mut edges = [[zero; 2]; 2];
    for (axis, [p, q, r]) in [[p.x, q.x, r.x], [p.y, q.y, r.y]].into_iter().enumerate() {
        let from = in_pixels(p.min(q).min(r)).at_least(min[axis]);
        let to = in_pixels(p.max(q).max(r)).at_most(max[axis]);
        sides[axis] = to - from;
        edges[axis] = [in_pixels(q - p), in_pixels(r - p)];
    }
    let ([width, height], [dx, dy]) = (sides, edges);
    let area = (dx[0] * dy[1] - dx[1] * dy[0]) * 0.5;
    let is_drawn = (area.simd_ge(0.0) & Mask::splat(zero.simd, clockwise))
        | (area.simd_le(0.0) & Mask::splat(zero.simd, counterclockwise));
    let visited = area.abs().at_most(width * height) + (width + height) * 2.0;
    let overlaps = present & is_drawn & width.simd_ge(0.0) & height.simd_ge(0.0);
    overlaps
        .select(visited, zero)
        .iter()
        .map(|&pixels| pixels as u64)
        .sum()
}

#[inline(always)]
fn in_pixels<S: Simd>(subpixels: Ints<S>) -> Floats<S> {
    subpixels.to_float::<Floats<S>>() * (1.0 / SUBPIXELS as f32)
}
