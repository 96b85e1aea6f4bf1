//! Cameras in OpenCV's terms.
//!
//! OpenCV's camera space is view space with the y axis pointing down: `camera = rotation * world + translation`. Its pixel
//! centres are at integer coordinates, so its `(u, v)` is the screen's `(u + 0.5, v + 0.5)`.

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
    /// A camera with the default projection and OpenCV's pose. For a Rodrigues vector, `rotation` is
    /// `DMat3::from_quat(DQuat::from_scaled_axis(rvec))`.
    ///
    /// A rounded matrix is replaced by the nearest rotation. `None` if it is far from any rotation.
    pub fn from_opencv_pose(mut rotation: DMat3, translation: DVec3) -> Option<Self> {
        let is_orthonormal = |matrix: DMat3, tolerance| {
            (matrix * matrix.transpose()).abs_diff_eq(DMat3::IDENTITY, tolerance)
        };
        if !is_orthonormal(rotation, 0.02) {
            return None;
        }
        // Newton's method for the polar decomposition. Each step squares the error.
        while !is_orthonormal(rotation, 1e-9) {
            rotation = (rotation + rotation.inverse().transpose()) * 0.5;
        }
        let inverse_rotation = rotation.transpose();
        let world_from_view = Transform::from_mat3_translation(
            inverse_rotation * FLIP_Y,
            -(inverse_rotation * translation),
        );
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

    /// OpenCV's `[fx, fy, cx, cy]` for the pixels of `viewport`. `None` for an orthographic camera.
    pub fn opencv_intrinsics(&self, viewport: Rect) -> Option<[f64; 4]> {
        let size = viewport.size();
        let projection = self.projection(viewport);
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
