//! Cameras. In Python a camera's pose has OpenCV's axes: x right, y down, z forward.

use crate::arrays::{to_matrix, to_transform};
use crate::errors::value_error;
use crate::pickle;
use kawara::math::{Axes, DMat3, DQuat, DVec3, Lens, Rect, Span, Transform, UpAxis};
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;

#[pyclass(frozen, module = "kawara._native")]
pub struct Camera(pub kawara::Camera);

impl Camera {
    fn posed(&self, name: &str, rotation: DMat3, translation: DVec3) -> PyResult<Self> {
        let Some(posed) = kawara::Camera::from_opencv_pose(rotation, translation) else {
            return Err(value_error(format!(
                "{name} must be a rotation, without scale or shear"
            )));
        };
        if rotation.determinant() < 0.0 {
            return Err(value_error(format!(
                "{name} must be a rotation, but its determinant is -1: it mirrors"
            )));
        }
        Ok(Self(kawara::Camera {
            world_from_view: posed.world_from_view,
            ..self.0
        }))
    }
}

fn with_lens(lens: Lens) -> Camera {
    Camera(kawara::Camera::default().with_lens(lens))
}

#[pymethods]
impl Camera {
    #[new]
    fn from_bytes(py: Python, bytes: &[u8]) -> PyResult<Self> {
        pickle::from_bytes(py, bytes).map(Self)
    }

    fn __getnewargs__(&self, py: Python) -> PyResult<(Vec<u8>,)> {
        pickle::to_bytes(py, &self.0)
    }

    #[staticmethod]
    fn calibrated(intrinsics: [f64; 4], size: [f64; 2]) -> Self {
        with_lens(Lens::calibrated(intrinsics, size))
    }

    #[staticmethod]
    fn perspective(vertical_degrees: f64) -> Self {
        with_lens(Lens::Perspective(Span::Vertical(
            vertical_degrees.to_radians(),
        )))
    }

    #[staticmethod]
    fn orthographic(height: f64) -> Self {
        with_lens(Lens::Orthographic(Span::Vertical(height)))
    }

    /// `rotation` has the rows of a matrix, or is a Rodrigues vector.
    fn with_extrinsics(&self, rotation: Vec<f64>, translation: [f64; 3]) -> PyResult<Self> {
        let rotation = match rotation[..] {
            [x, y, z] => DMat3::from_quat(DQuat::from_scaled_axis(DVec3::new(x, y, z))),
            _ => DMat3::from_cols_array(rotation[..].try_into()?).transpose(),
        };
        self.posed("R", rotation, translation.into())
    }

    fn with_pose(&self, pose: PyReadonlyArray2<f64>) -> PyResult<Self> {
        let pose = to_transform("pose", &pose)?;
        let Self(mut camera) = self.posed(
            "the 3x3 part of pose",
            pose.matrix3.transpose(),
            DVec3::ZERO,
        )?;
        camera.world_from_view.translation = pose.translation;
        Ok(Self(camera))
    }

    fn looking_at(&self, eye: [f64; 3], target: [f64; 3], up: [f64; 3]) -> Self {
        let axes = Axes::right_handed(if up[2].abs() > up[1].abs() {
            UpAxis::Z
        } else {
            UpAxis::Y
        });
        let world_from_view = axes.look_at_with_up(eye.into(), target.into(), up.into());
        Self(kawara::Camera {
            world_from_view,
            ..self.0
        })
    }

    fn with_clip_planes(&self, near: Option<f64>, far: Option<f64>) -> Self {
        Self(kawara::Camera {
            near,
            far,
            ..self.0
        })
    }

    fn clip_planes(&self) -> (Option<f64>, Option<f64>) {
        (self.0.near, self.0.far)
    }

    fn intrinsics(&self, size: [u32; 2]) -> Option<[f64; 4]> {
        self.0.opencv_intrinsics(Rect::of_size(size[0], size[1]))
    }

    /// `camera_from_world`.
    fn extrinsics<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let (rotation, translation) = self.0.opencv_pose();
        to_matrix(py, Transform::from_mat3_translation(rotation, translation))
    }

    /// `world_from_camera`.
    fn pose<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let (rotation, _) = self.0.opencv_pose();
        to_matrix(
            py,
            Transform::from_mat3_translation(rotation.transpose(), self.0.eye()),
        )
    }
}
