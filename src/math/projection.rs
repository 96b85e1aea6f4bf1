//! The projection: from view space to homogeneous clip space, and from there to NDC.
//!
//! View space has x to the right, y up and z forward, with the eye at the origin. NDC (normalized
//! device coordinates) run from -1 to 1 across the picture.
//!
//! Unlike OpenGL's and Direct3D's projection matrices, this one leaves z unchanged, and holds neither
//! the near nor the far distance. Those APIs remap z so that z/w fits a depth buffer's range. Our
//! depth buffer holds floats and has no fixed range, so it stores 1/w itself (reversed Z).

use super::{Plane, Ray};
use glam::{Affine3, DVec2, DVec3, Vec3};
use std::ops::{Add, Mul};

/// A field of view or an extent, along one side of the picture. The other side follows from the
/// aspect ratio.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub enum Span {
    /// From the bottom edge to the top edge.
    Vertical(f64),
    /// From the left edge to the right edge.
    Horizontal(f64),
    /// A view with its own aspect ratio. The picture shows all of it, and more along one axis.
    Fit {
        /// From the view's bottom edge to its top edge.
        vertical: f64,
        /// The view's width divided by its height.
        aspect: f64,
    },
}

/// A camera's intrinsic parameters: its kind of projection and its field of view.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub enum Lens {
    /// A pinhole camera, with its field of view in radians.
    Perspective(Span),
    /// A parallel projection, with the extent of the picture in metres.
    Orthographic(Span),
    /// A calibrated pinhole camera in OpenCV's convention: pixel centres are at integer coordinates,
    /// and y points down. A picture of another size than `image_size` shows the same field of view,
    /// scaled to fit.
    Calibrated {
        /// fx and fy, in pixels.
        focal: DVec2,
        /// cx and cy, in pixels.
        principal_point: DVec2,
        /// The width and height of the image that was calibrated.
        image_size: DVec2,
    },
}

impl Default for Lens {
    fn default() -> Self {
        Self::Perspective(Span::Vertical(45f64.to_radians()))
    }
}

/// A point in homogeneous clip space. It is inside the view frustum if `|x| <= w`, `|y| <= w` and
/// `near <= z <= far`.
///
/// The pipeline uses this type with a SIMD vector for `T`, to hold 16 points.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ClipPoint<T = f64> {
    /// Becomes NDC x when divided by `w`.
    pub x: T,
    /// Becomes NDC y when divided by `w`.
    pub y: T,
    /// View-space z, unchanged.
    pub z: T,
    /// The divisor: `z` for a perspective projection, and 1 for an orthographic one.
    pub w: T,
}

impl ClipPoint {
    /// The perspective divide, `(x / w, y / w)`. The picture spans -1 to 1 on both axes, with y up.
    pub fn ndc(self) -> DVec2 {
        DVec2::new(self.x, self.y) / self.w
    }
}

/// The projection matrix of a [`Lens`] for one aspect ratio, with the near and far planes.
///
/// ```text
///        perspective                     orthographic
/// | sx   0   cx   0 |   | x |     | sx   0   0   cx |   | x |
/// |  0  sy   cy   0 | * | y |     |  0  sy   0   cy | * | y |
/// |  0   0    1   0 |   | z |     |  0   0   1    0 |   | z |
/// |  0   0    1   0 |   | 1 |     |  0   0   0    1 |   | 1 |
/// ```
///
/// `(sx, sy)` is `scale`, and `(cx, cy)` is `centre`. For a vertical field of view θ,
/// `sy = 1 / tan(θ / 2)` and `sx = sy / aspect`. Perspective is the only step that is not affine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Projection {
    /// Whether it is a perspective projection. Otherwise it is orthographic.
    pub perspective: bool,
    /// Multiplies view-space x and y.
    pub scale: DVec2,
    /// Where the optical axis meets the picture (the principal point), in NDC.
    pub centre: DVec2,
    /// The minimum view-space z that is drawn.
    pub near: f64,
    /// The maximum view-space z that is drawn. May be infinite.
    pub far: f64,
}

impl Projection {
    /// The projection of `lens` onto a picture that is `aspect` times as wide as it is high.
    pub fn new(lens: Lens, aspect: f64, near: f64, far: f64) -> Self {
        let scale = |span, half_extent: fn(f64) -> f64| match span {
            Span::Vertical(span) => DVec2::new(1.0 / aspect, 1.0) / half_extent(span),
            Span::Horizontal(span) => DVec2::new(1.0, aspect) / half_extent(span),
            Span::Fit {
                vertical,
                aspect: own,
            } => DVec2::new(1.0 / aspect, 1.0) / (half_extent(vertical) * (own / aspect).max(1.0)),
        };
        let (scale, centre) = match lens {
            Lens::Perspective(span) => (scale(span, |angle| libm::tan(angle / 2.0)), DVec2::ZERO),
            Lens::Orthographic(span) => (scale(span, |metres| metres / 2.0), DVec2::ZERO),
            Lens::Calibrated {
                focal,
                principal_point,
                image_size,
            } => {
                let centre = (principal_point + 0.5) / image_size * 2.0 - 1.0;
                (focal / image_size * 2.0, DVec2::new(centre.x, -centre.y))
            }
        };
        let perspective = !matches!(lens, Lens::Orthographic(_));
        Self {
            perspective,
            scale,
            centre,
            near,
            far,
        }
    }

    /// The projection matrix times the homogeneous column `(x, y, z, w)`, in `f32` or `f64`.
    /// `w` is 1 for a point, and 0 for a direction.
    #[inline]
    fn project<T>(&self, [x, y, z, w]: [T; 4], from_f64: impl Fn(f64) -> T) -> ClipPoint<T>
    where
        T: Copy + Add<Output = T> + Mul<Output = T>,
    {
        let w = self.clip_w(z, w);
        ClipPoint {
            x: x * from_f64(self.scale.x) + from_f64(self.centre.x) * w,
            y: y * from_f64(self.scale.y) + from_f64(self.centre.y) * w,
            z,
            w,
        }
    }

    /// The last row of the matrix: clip-space w, from view-space z and w.
    #[inline(always)]
    pub(crate) fn clip_w<T>(&self, z: T, w: T) -> T {
        if self.perspective { z } else { w }
    }

    /// Projects a point of view space.
    pub fn clip_from_view(&self, view: DVec3) -> ClipPoint {
        self.project([view.x, view.y, view.z, 1.0], |value| value)
    }

    /// The model-view-projection matrix, `clip_from_view * view_from_model`: each column of
    /// `view_from_model`, projected. Every vertex that is drawn is multiplied by it.
    ///
    /// The result holds the rows for x, y and z. [`clip_w`](Self::clip_w) stands for the fourth,
    /// which needs no arithmetic.
    #[inline]
    pub(crate) fn clip_from_model(&self, view_from_model: &Affine3) -> Affine3 {
        let project = |column: Vec3, w: f32| {
            let clip = self.project([column.x, column.y, column.z, w], |value| value as f32);
            Vec3::new(clip.x, clip.y, clip.z)
        };
        Affine3::from_cols(
            project(view_from_model.matrix3.x_axis, 0.0),
            project(view_from_model.matrix3.y_axis, 0.0),
            project(view_from_model.matrix3.z_axis, 0.0),
            project(view_from_model.translation, 1.0),
        )
    }

    /// A plane of view space as (a, b, c, d), such that `a * x + b * y + c * z + d` is the signed
    /// distance of the point with those clip-space coordinates.
    pub(crate) fn plane_in_clip_space(&self, plane: &Plane) -> [f32; 4] {
        // View-space x is (clip.x - cx * w) / sx, and likewise y.
        let per_xy = plane.normal().truncate() / self.scale;
        let per_w = -per_xy.dot(self.centre);
        let per_z = plane.normal().z + per_w * self.clip_w(1.0, 0.0);
        let constant = plane.signed_distance(DVec3::ZERO) + per_w * self.clip_w(0.0, 1.0);
        [per_xy.x, per_xy.y, per_z, constant].map(|value| value as f32)
    }

    /// What the depth buffer holds, from view-space z and 1/w: 1/w for a perspective projection, and
    /// -z for an orthographic one. Either is linear across the screen, and greater for nearer points
    /// (reversed Z).
    #[inline(always)]
    pub(crate) fn stored_depth<T: std::ops::Neg<Output = T>>(&self, z: T, inv_w: T) -> T {
        if self.perspective { inv_w } else { -z }
    }

    /// View-space z as the third axis of NDC: 0 at the near plane, 1 at the far plane, and linear
    /// across the screen.
    pub fn ndc_depth(&self, z: f64) -> f64 {
        let [depth, near, far] = [z, self.near, self.far].map(|z| self.stored_depth(z, 1.0 / z));
        (depth - near) / (far - near)
    }

    /// The view-space ray of all points that project to `ndc`. `ray.at(z)` is at view-space z.
    pub fn ray_through(&self, ndc: DVec2) -> Ray {
        let xy = (ndc - self.centre) / self.scale;
        if self.perspective {
            Ray {
                origin: DVec3::ZERO,
                direction: xy.extend(1.0),
            }
        } else {
            Ray {
                origin: xy.extend(0.0),
                direction: DVec3::Z,
            }
        }
    }
}
