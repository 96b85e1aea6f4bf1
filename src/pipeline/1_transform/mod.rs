//! Stage 1, transform.
//!
//! In: vertices in model space. Out: vertices in homogeneous clip space.
//!
//! ```text
//! clip = clip_from_view * view_from_world * world_from_model * (x, y, z, 1)
//!        (projection)     (view matrix)     (model matrix)
//! ```
//!
//! The three matrices are multiplied together once for each object, so a vertex needs one product.
//!
//! | File            | Computes                                                               |
//! |-----------------|------------------------------------------------------------------------|
//! | `objects.rs`    | `world_from_model`, from the scene graph, and an id for every triangle |
//! | `draws.rs`      | `view_from_model`, the model-view matrix                               |
//! | this file       | `clip_from_model`, and its product with each vertex                    |
//! | `billboards.rs` | two triangles for each particle                                        |
//! | `strokes.rs`    | two triangles for each line and point                                  |
//! | `prepare.rs`    | the meshlets and mipmaps that are not built yet                        |

mod billboards;
mod draws;
mod objects;
mod prepare;
mod strokes;

pub(super) use billboards::{BillboardBatch, BillboardSet, union_of_ranges};
pub(super) use draws::{
    Batch, Draw, Faces, MAX_ROUNDING_ERROR, MIN_VISIBLE_OPACITY, to_view_space,
};
pub(super) use objects::Objects;

use crate::derived::TriangleBatch;
use crate::lanes::{Floats, Mask, Simd, SimdBase, Vec3s};
use crate::math::{ClipPoint, Projection, Topology, Vec2};
use crate::pipeline::frame::ViewState;
use crate::pipeline::{Break, Breaks};
use glam::Affine3;

/// Sixteen points in clip space.
pub(super) type ClipPoints<S> = ClipPoint<Floats<S>>;

/// The constants that take one draw's vertices from model space to the screen.
pub(super) struct VertexTransform<'a> {
    /// The model-view-projection matrix.
    pub clip_from_model: Affine3,
    pub projection: &'a Projection,
    /// The clip planes, as values of view-space z.
    pub near: f32,
    pub far: f32,
    /// [`ViewState::clip_plane`].
    pub clip_plane: Option<&'a [f32; 4]>,
    /// The scale of the viewport transform.
    pub pixels_per_ndc: Vec2,
    pub topology: Topology,
    /// Half the width of a line or a point, in pixels. 0 for triangles.
    pub half_stroke: f32,
    /// A line is moved towards the eye by its own width, so that the faces that it borders do not
    /// hide it. This is that width in metres, at a distance of one metre.
    pub depth_bias: f32,
    pub broken: Breaks,
}

impl<'a> VertexTransform<'a> {
    #[inline]
    pub fn new(draw: &Draw, view: &'a ViewState) -> Self {
        let for_triangles = Self::for_triangles(&draw.view_from_model, view);
        let topology = draw.mesh.topology();
        if topology == Topology::Triangles {
            return for_triangles;
        }
        let stroke = draw.material.stroke_width.clamp(0.0, 1000.0);
        let metres_per_pixel = 1.0 / (view.projection.scale.x as f32 * view.pixels_per_ndc.x);
        let depth_bias = if topology == Topology::Lines {
            stroke * metres_per_pixel
        } else {
            0.0
        };
        Self {
            topology,
            half_stroke: stroke / 2.0,
            depth_bias,
            ..for_triangles
        }
    }

    #[inline]
    pub fn for_triangles(view_from_model: &Affine3, view: &'a ViewState) -> Self {
        let projection = &view.projection;
        let broken = view.settings.broken;
        Self {
            clip_from_model: projection.clip_from_model(view_from_model),
            projection,
            near: if broken.has(Break::NearClipping) {
                f32::MIN
            } else {
                projection.near as f32
            },
            far: (projection.far as f32).min(f32::MAX),
            clip_plane: view.clip_plane.as_ref(),
            pixels_per_ndc: view.pixels_per_ndc,
            topology: Topology::Triangles,
            half_stroke: 0.0,
            depth_bias: 0.0,
            broken,
        }
    }

    /// The vertex transform, for 16 vertices.
    ///
    /// ```text
    /// clip = clip_from_model * (x, y, z, 1)
    /// ```
    #[inline(always)]
    pub fn apply<S: Simd>(&self, model: Vec3s<S>) -> ClipPoints<S> {
        let Vec3s { x, y, z } = model.transform_point(&self.clip_from_model);
        ClipPoint {
            x,
            y,
            z,
            w: self.clip_w(z),
        }
    }

    /// The three vertices of 16 triangles, in clip space.
    ///
    /// A vertex that several triangles share goes through the same arithmetic in each, so it gets
    /// the same position in each, and the mesh has no cracks.
    #[inline(always)]
    pub fn to_clip_space<S: Simd>(&self, simd: S, batch: &TriangleBatch) -> [ClipPoints<S>; 3] {
        let vertices = self.apply_to_batch(simd, batch);
        if self.topology == Topology::Triangles {
            return vertices;
        }
        strokes::widen(strokes::clip_at_near_plane(vertices, self), self)
    }

    /// The same, but lines keep their full length, which interpolation needs.
    #[inline(always)]
    pub fn to_clip_space_for_shading<S: Simd>(
        &self,
        simd: S,
        batch: &TriangleBatch,
    ) -> [ClipPoints<S>; 3] {
        let vertices = self.apply_to_batch(simd, batch);
        if self.topology == Topology::Triangles {
            vertices
        } else {
            strokes::widen(vertices, self)
        }
    }

    #[inline(always)]
    fn apply_to_batch<S: Simd>(&self, simd: S, batch: &TriangleBatch) -> [ClipPoints<S>; 3] {
        let [a, b, c] = batch.vertices(simd);
        [self.apply(a), self.apply(b), self.apply(c)]
    }

    /// Clip-space w of 16 points with this z.
    #[inline(always)]
    pub fn clip_w<S: Simd>(&self, z: Floats<S>) -> Floats<S> {
        self.projection.clip_w(z, Floats::splat(z.simd, 1.0))
    }
}

impl<S: Simd> ClipPoints<S> {
    /// The lanes that are outside a [`VertexTransform::clip_plane`].
    #[inline(always)]
    pub(super) fn are_behind(&self, &[a, b, c, d]: &[f32; 4]) -> Mask<S> {
        (self.x * a + self.y * b + self.z * c + d).simd_lt(0.0)
    }

    /// The point in one lane.
    #[inline(always)]
    pub(super) fn lane(&self, lane: usize) -> ClipPoint {
        ClipPoint {
            x: self.x[lane].into(),
            y: self.y[lane].into(),
            z: self.z[lane].into(),
            w: self.w[lane].into(),
        }
    }
}
