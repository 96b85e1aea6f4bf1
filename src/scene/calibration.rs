//! Cameras in OpenCV's terms.
//!
//! OpenCV's camera space is view space with y turned down: `camera = rotation * world + translation`. Its pixel
//! centres are at whole numbers, so its `(u, v)` is the screen's `(u + 0.5, v + 0.5)`.

use super::Camera;
use crate::math::{DMat3, DVec2, DVec3, Lens, Rect, Transform};

const FLIP_Y: DMat3 = DMat3::from_diagonal(DVec3::new(1.0, -1.0, 1.0));

impl Lens {
    /// OpenCV's `[fx, fy, cx, cy]`, for an image of this width and height.
    pub fn calibrated([fx, fy, cx, cy]: [f64; 4], image_size: [f64; 2]) -> Self {
        Self::Calibrated {
            focal: DVec2::new(fx, fy),
            principal_point: DVec2::new(cx, cy),
            image_size: image_size.into(),
        }
    }
}

impl Camera {
    /// A camera with the default lens and OpenCV's pose. For a Rodrigues vector, `rotation` is
    /// `DMat3::from_quat(DQuat::from_scaled_axis(rvec))`.
    ///
    /// A matrix that was rounded for print is taken to the nearest rotation. `None` if there is none near.
    pub fn from_opencv_pose(mut rotation: DMat3, translation: DVec3) -> Option<Self> {
        let is_within = |matrix: DMat3, error| {
            (matrix * matrix.transpose()).abs_diff_eq(DMat3::IDENTITY, error)
        };
        if !is_within(rotation, 0.02) {
            return None;
        }
        // Newton's method for the polar decomposition. Each step squares the error.
        while !is_within(rotation, 1e-9) {
            rotation = (rotation + rotation.inverse().transpose()) * 0.5;
        }
        let back = rotation.transpose();
        let world_from_view =
            Transform::from_mat3_translation(back * FLIP_Y, -(back * translation));
        Some(Self {
            world_from_view,
            ..Self::default()
        })
    }

    /// OpenCV's rotation and translation. In a left-handed world the matrix includes a mirror.
    pub fn opencv_pose(&self) -> (DMat3, DVec3) {
        let rotation = FLIP_Y * self.world_from_view.matrix3.transpose();
        (rotation, DVec3::ZERO - rotation * self.eye())
    }

    /// OpenCV's `[fx, fy, cx, cy]` for the pixels of `viewport`. `None` for an orthographic lens.
    pub fn opencv_intrinsics(&self, viewport: Rect) -> Option<[f64; 4]> {
        let (size, projection) = (viewport.size(), self.projection(viewport));
        let (focal, centre) = match self.lens {
            Lens::Orthographic(_) => return None,
            Lens::Calibrated {
                focal,
                principal_point,
                image_size,
            } if image_size == size => (focal, principal_point),
            _ => (
                projection.scale * size / 2.0,
                Rect {
                    x: 0,
                    y: 0,
                    ..viewport
                }
                .screen_from_ndc(projection.centre)
                    - 0.5,
            ),
        };
        Some([focal.x, focal.y, centre.x, centre.y])
    }
}
