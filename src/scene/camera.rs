//! Cameras, and the rectangles of the picture that they draw into.

use super::NodeId;
use crate::math::{Axes, DVec2, DVec3, Lens, Projection, Ray, Rect, Transform, rigid_inverse};
use std::borrow::Cow;

/// A pose and a projection.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Camera {
    /// Its columns are the picture's right, up and forward, and the eye. The axes must be
    /// orthonormal; in a right-handed world they include a mirror. On a node, "world" is the node's space.
    pub world_from_view: Transform,
    /// The projection type and the field of view.
    pub lens: Lens,
    /// The distance to the near plane, in metres. Fitted to the scene if `None`.
    pub near: Option<f64>,
    /// The distance to the far plane, in metres. Fitted to the scene if `None`.
    pub far: Option<f64>,
}

impl Camera {
    /// A camera with the default projection at `eye`, looking at `target` in a world with these `axes`.
    pub fn look_at(eye: impl Into<DVec3>, target: impl Into<DVec3>, axes: Axes) -> Self {
        Self {
            world_from_view: axes.look_at(eye.into(), target.into()),
            ..Self::default()
        }
    }

    /// The same camera with another projection.
    #[must_use]
    pub fn with_lens(self, lens: Lens) -> Self {
        Self { lens, ..self }
    }

    /// Where the camera is.
    pub fn eye(&self) -> DVec3 {
        self.world_from_view.translation
    }

    /// The view matrix.
    pub fn view_from_world(&self) -> Transform {
        rigid_inverse(&self.world_from_view)
    }

    /// The camera transformed by `transform`. Scale and shear move it but do not distort its picture.
    #[must_use]
    pub fn moved_by(&self, transform: &Transform) -> Self {
        let moved = *transform * self.world_from_view;
        // Gram-Schmidt orthonormalisation, which keeps the forward direction and the handedness.
        let forward = moved.z_axis.normalize_or(DVec3::Z);
        let up = moved
            .y_axis
            .reject_from_normalized(forward)
            .normalize_or(forward.any_orthonormal_vector());
        let right = up.cross(forward);
        let right = if right.dot(moved.x_axis) < 0.0 {
            -right
        } else {
            right
        };
        Self {
            world_from_view: Transform::from_cols(right, up, forward, moved.translation),
            ..*self
        }
    }

    /// The projection for `viewport`. Near and far planes that are `None` become 0 and infinity.
    pub fn projection(&self, viewport: Rect) -> Projection {
        Projection::new(
            self.lens,
            viewport.aspect(),
            self.near.unwrap_or(0.0),
            self.far.unwrap_or(f64::INFINITY),
        )
    }

    /// Projects a world-space point to the screen, in pixels; `None` if it is behind the camera.
    pub fn screen_from_world(&self, point: DVec3, viewport: Rect) -> Option<DVec2> {
        let clip = self
            .projection(viewport)
            .clip_from_view(self.view_from_world().transform_point3(point));
        (clip.z > 0.0).then(|| viewport.screen_from_ndc(clip.ndc()))
    }

    /// The world-space ray through a point of the screen. `ray.at(z)` is at view depth `z`.
    pub fn ray_through(&self, screen: DVec2, viewport: Rect) -> Ray {
        self.projection(viewport)
            .ray_through(viewport.ndc_from_screen(screen))
            .transformed(&self.world_from_view)
    }
}

/// One camera drawing into one rectangle of a picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// The camera, posed in the world.
    pub camera: Camera,
    /// Its pixels, which also give it its aspect ratio.
    pub viewport: Rect,
}

/// What a picture is seen through: a [`Camera`], which fills it, or any number of [`View`]s, drawn in order.
pub trait Views {
    /// The views, when the whole picture is `picture`.
    fn over(&self, picture: Rect) -> Cow<'_, [View]>;
}

impl Views for Camera {
    fn over(&self, picture: Rect) -> Cow<'_, [View]> {
        vec![View {
            camera: *self,
            viewport: picture,
        }]
        .into()
    }
}

impl Views for View {
    fn over(&self, _: Rect) -> Cow<'_, [View]> {
        std::slice::from_ref(self).into()
    }
}

impl Views for [View] {
    fn over(&self, _: Rect) -> Cow<'_, [View]> {
        self.into()
    }
}

impl<const N: usize> Views for [View; N] {
    fn over(&self, _: Rect) -> Cow<'_, [View]> {
        self.into()
    }
}

impl Views for Vec<View> {
    fn over(&self, _: Rect) -> Cow<'_, [View]> {
        self.into()
    }
}

/// The fraction of a picture that one of a scene's cameras draws into.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Viewport {
    /// The node that has the camera.
    pub camera: NodeId,
    /// The top left corner, as fractions of the picture's width and height.
    pub corner: DVec2,
    /// The width and height, as fractions of the picture's.
    pub size: DVec2,
}

impl Viewport {
    /// Its pixels, clamped to the picture. Viewports that touch share no pixel and leave no gap.
    pub fn within(&self, picture: Rect) -> Rect {
        let pixels = picture.size();
        let [start, end] =
            [self.corner, self.corner + self.size].map(|corner| (corner * pixels).round());
        let [start, end] = [start, end].map(|corner| corner.max(DVec2::ZERO).min(pixels));
        let (x, y) = (
            picture.x.saturating_add(start.x as u32),
            picture.y.saturating_add(start.y as u32),
        );
        Rect {
            x,
            y,
            width: (end.x - start.x) as u32,
            height: (end.y - start.y) as u32,
        }
    }
}
