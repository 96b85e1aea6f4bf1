//! The projection transform, for 16 points at a time.
//!
//! In: model space. Out: clip space. This is [`Projection::clip_from_view`](crate::math::Projection::clip_from_view)
//! folded into the draw's matrix. Since `w` is either `z` or 1, the result is still only 4x3.

use super::Draw;
use crate::lanes::{Floats, Simd, SimdBase, Vec3s};
use crate::math::{Vec2, Vec3};
use crate::pipeline::screen::Screen;
use crate::pipeline::{Break, Breaks};
use crate::scene::Topology;
use glam::{Affine3, Mat3};

/// All that takes one draw's vertices to the screen.
#[derive(Clone, Copy, Debug)]
pub(in crate::pipeline) struct Projector {
    /// Gives clip x, y and z.
    pub clip_from_model: Affine3,
    pub perspective: bool,
    pub near: f32,
    pub far: f32,
    pub pixels_per_ndc: Vec2,
    pub topology: Topology,
    /// Half the width of a line or point, in pixels; 0 for triangles.
    pub half_stroke: f32,
    /// Brings lines forward by their own width, so that the faces that they outline do not hide them.
    lift: f32,
    pub broken: Breaks,
}

impl Projector {
    #[inline]
    pub fn new(draw: &Draw, screen: &Screen) -> Self {
        let (triangles, topology) = (
            Self::of_triangles(&draw.view_from_model, screen),
            draw.mesh.topology(),
        );
        if topology == Topology::Triangles {
            return triangles;
        }
        let stroke = draw.material.stroke_width.clamp(0.0, 1000.0);
        let metres_per_pixel = 1.0 / (screen.projection.scale.x as f32 * screen.pixels_per_ndc.x);
        let lift = if topology == Topology::Lines {
            stroke * metres_per_pixel
        } else {
            0.0
        };
        Self {
            topology,
            half_stroke: stroke / 2.0,
            lift,
            ..triangles
        }
    }

    #[inline]
    pub fn of_triangles(view_from_model: &Affine3, screen: &Screen) -> Self {
        let projection = &screen.projection;
        let (scale, centre) = (projection.scale.as_vec2(), projection.centre.as_vec2());
        // `w` is what the centre is multiplied by: z for a perspective lens, and otherwise the 1 that only points have.
        let project = |view: Vec3, one: f32| {
            (view.truncate() * scale + centre * if projection.perspective { view.z } else { one })
                .extend(view.z)
        };
        let Affine3 {
            matrix3:
                Mat3 {
                    x_axis,
                    y_axis,
                    z_axis,
                },
            translation,
        } = *view_from_model;
        let [x, y, z] = [
            project(x_axis, 0.0),
            project(y_axis, 0.0),
            project(z_axis, 0.0),
        ];
        let broken = screen.settings.broken;
        Self {
            clip_from_model: Affine3::from_cols(x, y, z, project(translation, 1.0)),
            perspective: projection.perspective,
            near: if broken.has(Break::NearClipping) {
                f32::MIN
            } else {
                projection.near as f32
            },
            far: (projection.far as f32).min(f32::MAX),
            pixels_per_ndc: screen.pixels_per_ndc,
            topology: Topology::Triangles,
            half_stroke: 0.0,
            lift: 0.0,
            broken,
        }
    }

    /// The fourth coordinate of clip space.
    #[inline(always)]
    pub fn w<S: Simd>(&self, clip: Vec3s<S>) -> Floats<S> {
        if self.perspective {
            clip.z
        } else {
            Floats::splat(clip.z.simd, 1.0)
        }
    }

    /// The value that the depth buffer holds: linear on screen, and greater for nearer points.
    #[inline(always)]
    pub fn nearness<S: Simd>(&self, z: Floats<S>, per_w: Floats<S>) -> Floats<S> {
        if self.perspective {
            per_w * (1.0 + self.lift)
        } else {
            self.lift - z
        }
    }
}
