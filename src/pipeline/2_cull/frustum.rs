//! View-frustum culling and normal-cone culling, for 16 meshlets at a time.
//!
//! In: bounding boxes and normal cones in model space. Out: for each meshlet that may be visible, a
//! bounding rectangle in pixels and a range of depth. Both include a margin for rounding.

use crate::derived::MeshletGroup;
use crate::lanes::{
    Floats, FloatsExt, Ints, Lanes, Mask, MaskExt, Select, Simd, SimdBase, SimdFloat, SimdMask,
    Vec3s, kernel,
};
use crate::math::Vec3;
use crate::pipeline::Break;
use crate::pipeline::frame::ViewState;
use crate::pipeline::transform::{Draw, MAX_ROUNDING_ERROR, VertexTransform};
use crate::pipeline::viewport;

/// The result of culling 16 meshlets.
#[derive(Default)]
pub(super) struct ScreenBounds {
    /// A bit for each meshlet that is in the frustum and may have a front face.
    pub with_front_faces: u16,
    /// The same for back faces.
    pub with_back_faces: u16,
    /// The first and last column and row of pixels, within the area that is drawn.
    pub first: [Lanes<i32>; 2],
    pub last: [Lanes<i32>; 2],
    /// In view space.
    pub min_z: Lanes<f32>,
    pub max_z: Lanes<f32>,
    /// The depth-buffer value of the nearest point.
    pub nearest_depth: Lanes<f32>,
}

/// The eye in a draw's model space, where the normal cones are.
#[derive(Clone, Copy)]
pub(super) enum Eye {
    Position(Vec3),
    /// The viewing direction of an orthographic camera.
    Direction(Vec3),
}

impl Eye {
    /// `None` if the model-view matrix has no inverse.
    pub fn in_model_space(draw: &Draw, view: &ViewState) -> Option<Self> {
        let view_from_model = draw.view_from_model.as_daffine3();
        if view_from_model.matrix3.determinant() == 0.0 {
            return None;
        }
        let model_from_view = view_from_model.matrix3.inverse();
        Some(if view.projection.perspective {
            Self::Position((model_from_view * -view_from_model.translation).as_vec3())
        } else {
            Self::Direction(model_from_view.z_axis.normalize().as_vec3())
        })
    }
}

/// Without an `eye`, no meshlet is culled by its normal cone.
pub(super) fn cull<S: Simd>(
    simd: S,
    group: &MeshletGroup,
    transform: &VertexTransform,
    eye: Option<Eye>,
    view: &ViewState,
    bounds: &mut ScreenBounds,
) {
    kernel!(simd, {
        let centre = Vec3s::from_lanes(simd, &group.centre);
        let half_size = Vec3s::from_lanes(simd, &group.half_size);
        let clip_box = ClipBox::new(centre, half_size, transform);
        let mut outside =
            clip_box.max.z.simd_lt(transform.near) | clip_box.min.z.simd_gt(transform.far);

        let min_z = clip_box.min.z.at_least(transform.near);
        let inv_min_w = 1.0 / transform.clip_w(min_z);
        let [ndc_min, ndc_max] = clip_box.ndc_range(half_size, inv_min_w, transform);

        // How far snapping can move a vertex, in pixels.
        let broken = transform.broken;
        let snapping = if broken.has(Break::NearClipping) {
            outside = Mask::splat(simd, false);
            f32::INFINITY
        } else if broken.has(Break::SubPixelPrecision) {
            1.0
        } else {
            1.0 / 64.0
        };
        let margin = view.samples.max_offset() + (transform.half_stroke * 1.5 + snapping);

        // On the screen y points down, so its minimum and maximum change places.
        let from = [ndc_min[0], ndc_max[1]];
        let to = [ndc_max[0], ndc_min[1]];
        let grid = &view.tiles;
        for (axis, pixels) in [grid.area.width, grid.area.height].into_iter().enumerate() {
            let scale = transform.pixels_per_ndc[axis];
            let first_centre = grid.top_left[axis] + 0.5;
            let first = (from[axis] * scale - (first_centre + margin))
                .ceil()
                .at_least(0.0);
            let last = (to[axis] * scale - (first_centre - margin)).floor();
            let last = last.at_most(pixels as f32 - 1.0);
            outside |= first.simd_gt(last);
            bounds.first[axis].store(first.to_int::<Ints<S>>());
            bounds.last[axis].store(last.to_int::<Ints<S>>());
        }
        bounds.min_z.store(min_z);
        bounds.max_z.store(clip_box.max.z);
        // Without near clipping or the depth test, nothing is known to be hidden.
        if broken.has(Break::NearClipping) || broken.has(Break::DepthTest) {
            bounds.nearest_depth.store(Floats::splat(simd, f32::MAX));
        } else {
            bounds
                .nearest_depth
                .store(viewport::depth(min_z, inv_min_w, transform));
        }

        let in_frustum = group.batch_count.load(simd).simd_gt(0) & !outside;
        let [all_front, all_back] = match eye {
            Some(eye) => test_normal_cones(group, centre, half_size, eye),
            None => [Mask::splat(simd, false); 2],
        };
        bounds.with_front_faces = (in_frustum & !all_back).bits();
        bounds.with_back_faces = (in_frustum & !all_front).bits();
    });
}

/// The axis-aligned boxes, in clip-space x, y and z, around 16 transformed bounding boxes.
struct ClipBox<S: Simd> {
    centre: Vec3s<S>,
    half_size: Vec3s<S>,
    /// A bound on the rounding error. `min` and `max` include it.
    error: Vec3s<S>,
    min: Vec3s<S>,
    max: Vec3s<S>,
}

impl<S: Simd> ClipBox<S> {
    /// With |M| for the absolute value of each entry of a matrix M (Arvo, 1990):
    ///
    /// ```text
    /// centre' = M * centre,   half_size' = |M| * half_size
    /// ```
    #[inline(always)]
    fn new(model_centre: Vec3s<S>, model_half_size: Vec3s<S>, transform: &VertexTransform) -> Self {
        let matrix = &transform.clip_from_model;
        let absolute = matrix.matrix3.abs();
        let centre = model_centre.transform_point(matrix);
        let half_size = model_half_size.transform_vector(&absolute);
        let magnitude =
            model_centre.abs().transform_vector(&absolute) + half_size + matrix.translation.abs();
        let error = magnitude * MAX_ROUNDING_ERROR;
        let (min, max) = (centre - half_size - error, centre + half_size + error);
        Self {
            centre,
            half_size,
            error,
            min,
            max,
        }
    }

    /// The minimum and the maximum of NDC x and y.
    #[inline(always)]
    fn ndc_range(
        &self,
        model_half_size: Vec3s<S>,
        inv_min_w: Floats<S>,
        transform: &VertexTransform,
    ) -> [[Floats<S>; 2]; 2] {
        let mut min = [self.min.x, self.min.y];
        let mut max = [self.max.x, self.max.y];
        if !transform.projection.perspective {
            return [min, max];
        }
        // Projecting the eight corners gives a tighter range. That is not possible for a box that
        // crosses the near plane, and gains nothing for a box without depth, such as a billboard's.
        let use_corners = self.min.z.simd_ge(transform.near) & self.half_size.z.simd_gt(0.0);
        let [corner_min, corner_max] = if use_corners.any_true() {
            self.ndc_range_of_corners(model_half_size, transform)
        } else {
            [min, max]
        };
        let inv_max_w = 1.0 / self.max.z;
        for (axis, error) in [self.error.x, self.error.y].into_iter().enumerate() {
            let box_min = min[axis] * min[axis].simd_lt(0.0).select(inv_min_w, inv_max_w);
            let box_max = max[axis] * max[axis].simd_gt(0.0).select(inv_min_w, inv_max_w);
            let margin = (error + self.error.z) * inv_min_w;
            min[axis] = use_corners.select(corner_min[axis] - margin, box_min);
            max[axis] = use_corners.select(corner_max[axis] + margin, box_max);
        }
        [min, max]
    }

    #[inline(always)]
    fn ndc_range_of_corners(
        &self,
        model_half_size: Vec3s<S>,
        transform: &VertexTransform,
    ) -> [[Floats<S>; 2]; 2] {
        let simd = model_half_size.x.simd;
        let matrix = &transform.clip_from_model.matrix3;
        let x = Vec3s::splat(simd, matrix.x_axis) * model_half_size.x;
        let y = Vec3s::splat(simd, matrix.y_axis) * model_half_size.y;
        let z = Vec3s::splat(simd, matrix.z_axis) * model_half_size.z;
        let mut min = [Floats::splat(simd, f32::INFINITY); 2];
        let mut max = [Floats::splat(simd, f32::NEG_INFINITY); 2];
        for face in [self.centre - x, self.centre + x] {
            for edge in [face - y, face + y] {
                for corner in [edge - z, edge + z] {
                    let ndc = corner * (1.0 / corner.z);
                    min = [ndc.x.at_most(min[0]), ndc.y.at_most(min[1])];
                    max = [ndc.x.at_least(max[0]), ndc.y.at_least(max[1])];
                }
            }
        }
        [min, max]
    }
}

/// The meshlets whose triangles all face the eye, and those whose triangles all face away.
///
/// With s for the vector from the eye to the centre, and θ for the half angle of the cone, all
/// triangles face away if
///
/// ```text
/// s·axis > |s| * sin θ + radius
/// ```
///
/// The radius of the bounding box allows for triangles that are not at its centre.
#[inline(always)]
fn test_normal_cones<S: Simd>(
    group: &MeshletGroup,
    centre: Vec3s<S>,
    half_size: Vec3s<S>,
    eye: Eye,
) -> [Mask<S>; 2] {
    /// Snapping can reverse a triangle that is nearly edge-on, so those are left to triangle setup.
    const MARGIN: f32 = 0.02;
    let simd = centre.x.simd;
    let (sight, radius) = match eye {
        Eye::Position(eye) => (centre - eye, half_size.dot(half_size).sqrt()),
        Eye::Direction(direction) => (Vec3s::splat(simd, direction), Floats::splat(simd, 0.0)),
    };
    let along_axis = sight.dot(Vec3s::from_lanes(simd, &group.cone_axis));
    let threshold = (group.cone_sine.load(simd) + MARGIN) * sight.dot(sight).sqrt() + radius;
    [
        (-along_axis).simd_gt(threshold),
        along_axis.simd_gt(threshold),
    ]
}
