//! Frustum and back-face culling, for 16 clusters at a time.
//!
//! In: clusters in model space. Out: for each that may show, the pixels that it may touch and how near it
//! may come. Both err on the safe side, rounding included.

use super::place::ROUNDING;
use super::{Draw, Faces, Projector};
use crate::lanes::{
    Floats, FloatsExt, Ints, Lanes, Mask, MaskExt, Select, Simd, SimdBase, SimdFloat, SimdMask,
    Vec3s, kernel,
};
use crate::math::Vec3;
use crate::pipeline::Break;
use crate::pipeline::screen::Screen;
use crate::scene::ClusterGroup;

/// What is known of 16 clusters without a look at their triangles.
#[derive(Default)]
pub(super) struct Outlines {
    /// The clusters in view that may show front faces, and those that may show back faces.
    pub fronts: u16,
    pub backs: u16,
    /// The first and last column and row, within the area that is drawn.
    pub first: [Lanes<i32>; 2],
    pub last: [Lanes<i32>; 2],
    pub least_z: Lanes<f32>,
    pub most_z: Lanes<f32>,
    pub nearness: Lanes<f32>,
}

/// The eye in a draw's model space, where the clusters' cones are.
#[derive(Clone, Copy)]
pub(super) enum Eye {
    At(Vec3),
    /// An orthographic camera, looking this way.
    Along(Vec3),
    /// No cluster is to be culled by its cone.
    Ignored,
}

impl Eye {
    pub fn of(draw: &Draw, projector: &Projector, sides_apart: bool) -> Self {
        let view_from_model = draw.view_from_model.as_daffine3();
        if draw.faces == Faces::BOTH && !sides_apart || view_from_model.matrix3.determinant() == 0.0
        {
            return Self::Ignored;
        }
        let model_from_view = view_from_model.matrix3.inverse();
        if projector.perspective {
            Self::At((model_from_view * -view_from_model.translation).as_vec3())
        } else {
            Self::Along(model_from_view.z_axis.normalize().as_vec3())
        }
    }
}

pub(super) fn outline<S: Simd>(
    simd: S,
    group: &ClusterGroup,
    projector: &Projector,
    eye: Eye,
    screen: &Screen,
    outlines: &mut Outlines,
) {
    kernel!(simd, {
        let (centre, half_size) = (
            Vec3s::from_lanes(simd, &group.centre),
            Vec3s::from_lanes(simd, &group.half_size),
        );
        let matrix = &projector.clip_from_model;
        let clip_centre = centre.transformed(matrix);
        let reach = half_size.turned(&matrix.matrix3.abs());
        let error = (centre.abs().turned(&matrix.matrix3.abs()) + reach + matrix.translation.abs())
            * ROUNDING;
        let (least, most) = (clip_centre - reach - error, clip_centre + reach + error);
        let mut hidden = most.z.simd_lt(projector.near) | least.z.simd_gt(projector.far);

        let least_z = least.z.at_least(projector.near);
        let per_least_w = 1.0
            / projector.w(Vec3s {
                z: least_z,
                ..least
            });
        let [mut low, mut high] = [[least.x, least.y], [most.x, most.y]];
        if projector.perspective {
            let per_most_w = 1.0 / most.z;
            // The corners give a tighter range. But those of a box that reaches behind the near plane cannot be
            // divided, and those of one with no depth, such as a particle's, tell nothing new.
            let by_corners = least.z.simd_ge(projector.near) & reach.z.simd_gt(0.0);
            let [tight_low, tight_high] = if by_corners.any_true() {
                corner_range(clip_centre, half_size, projector)
            } else {
                [low, high]
            };
            for axis in 0..2 {
                let loose_low = low[axis] * low[axis].simd_lt(0.0).select(per_least_w, per_most_w);
                let loose_high =
                    high[axis] * high[axis].simd_gt(0.0).select(per_least_w, per_most_w);
                let slack = ([error.x, error.y][axis] + error.z) * per_least_w;
                low[axis] = by_corners.select(tight_low[axis] - slack, loose_low);
                high[axis] = by_corners.select(tight_high[axis] + slack, loose_high);
            }
        }

        let snapping = match projector.broken {
            broken if broken.has(Break::NearClipping) => {
                hidden = Mask::splat(simd, false);
                f32::INFINITY
            }
            broken if broken.has(Break::SubPixelPrecision) => 1.0,
            _ => 1.0 / 64.0,
        };
        let (grid, margin) = (&screen.tiles, projector.half_stroke * 1.5 + snapping);
        // The screen's y runs the other way.
        let (from, to) = ([low[0], high[1]], [high[0], low[1]]);
        for (axis, pixels) in [grid.area.width as f32, grid.area.height as f32]
            .into_iter()
            .enumerate()
        {
            let (scale, corner, reach) = (
                projector.pixels_per_ndc[axis],
                grid.corner[axis],
                screen.samples.reach() + margin,
            );
            let first = (from[axis] * scale - (corner + 0.5 + reach))
                .ceil()
                .at_least(0.0);
            let last = (to[axis] * scale - (corner + 0.5 - reach))
                .floor()
                .at_most(pixels - 1.0);
            hidden |= first.simd_gt(last);
            outlines.first[axis].store(first.to_int::<Ints<S>>());
            outlines.last[axis].store(last.to_int::<Ints<S>>());
        }
        outlines.least_z.store(least_z);
        outlines.most_z.store(most.z);
        // Without near clipping or the depth test, nothing is known to be hidden.
        let is_bounded =
            !projector.broken.has(Break::NearClipping) && !projector.broken.has(Break::DepthTest);
        outlines.nearness.store(if is_bounded {
            projector.nearness(least_z, per_least_w)
        } else {
            Floats::splat(simd, f32::MAX)
        });

        let shown = group.batch_count.load(simd).simd_gt(0) & !hidden;
        let [all_front, all_back] = facing(group, centre, half_size, eye);
        outlines.fronts = (shown & !all_back).bits();
        outlines.backs = (shown & !all_front).bits();
    });
}

/// The least and greatest NDC x and y of each box's eight corners.
#[inline(always)]
fn corner_range<S: Simd>(
    clip_centre: Vec3s<S>,
    half_size: Vec3s<S>,
    projector: &Projector,
) -> [[Floats<S>; 2]; 2] {
    let (simd, matrix) = (half_size.x.simd, &projector.clip_from_model.matrix3);
    let x = Vec3s::splat(simd, matrix.x_axis) * half_size.x;
    let y = Vec3s::splat(simd, matrix.y_axis) * half_size.y;
    let z = Vec3s::splat(simd, matrix.z_axis) * half_size.z;
    let mut low = [Floats::splat(simd, f32::INFINITY); 2];
    let mut high = [Floats::splat(simd, f32::NEG_INFINITY); 2];
    for face in [clip_centre - x, clip_centre + x] {
        for edge in [face - y, face + y] {
            for corner in [edge - z, edge + z] {
                let ndc = corner * (1.0 / corner.z);
                low = [ndc.x.at_most(low[0]), ndc.y.at_most(low[1])];
                high = [ndc.x.at_least(high[0]), ndc.y.at_least(high[1])];
            }
        }
    }
    [low, high]
}

/// The clusters whose triangles all face the eye, and those whose triangles all face away.
#[inline(always)]
fn facing<S: Simd>(
    group: &ClusterGroup,
    centre: Vec3s<S>,
    half_size: Vec3s<S>,
    eye: Eye,
) -> [Mask<S>; 2] {
    /// Snapping can turn a triangle over that is nearly edge-on, so those are left to the exact test.
    const MARGIN: f32 = 0.02;
    let simd = centre.x.simd;
    let (sight, radius) = match eye {
        Eye::At(eye) => (centre - eye, half_size.dot(half_size).sqrt()),
        Eye::Along(direction) => (Vec3s::splat(simd, direction), Floats::splat(simd, 0.0)),
        Eye::Ignored => return [Mask::splat(simd, false); 2],
    };
    // Every normal points away if the angle between the line of sight and the axis is under 90° less the cone's half
    // angle: if its cosine is above the cone's sine. `radius` allows for triangles that are not at the box's centre.
    let along = sight.dot(Vec3s::from_lanes(simd, &group.cone_axis));
    let clear = (group.cone_sine.load(simd) + MARGIN) * sight.dot(sight).sqrt() + radius;
    [(-along).simd_gt(clear), along.simd_gt(clear)]
}
