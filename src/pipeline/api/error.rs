//! The reasons why a frame cannot be drawn. Each message says what to do.

use crate::large_array::OutOfMemory;
use crate::math::{DMat3, Lens, Projection, Rect, Span};
use crate::pipeline::blend::{MAX_LAYERS, MAX_MIRRORS};
use crate::pipeline::shade::MAX_LIGHTS;
use crate::pipeline::{Settings, SimdLevel};
use crate::scene::{Camera, NodeId};

/// Why a frame could not be drawn.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum RenderError {
    /// A picture has no pixels, or it or a viewport has a side over [`Settings::MAX_SIDE`].
    #[error(
        "a picture or viewport of {width}x{height} is past the limit: sides run from 1 to {}",
        Settings::MAX_SIDE
    )]
    Size { width: u32, height: u32 },
    /// [`Settings::region`] is not a part of the picture.
    #[error("the region {},{},{},{} is empty or reaches outside the picture", .0.x, .0.y, .0.width, .0.height)]
    Region(Rect),
    /// The caller's buffer is not as large as [`Settings::drawn`].
    #[error(
        "the buffer holds {found} pixels, but {needed} are drawn; give it `settings.drawn().area()` for each picture"
    )]
    BufferLength { found: usize, needed: usize },
    /// The system refused the memory for a new picture.
    #[error("there is no memory for a picture of {width}x{height}; draw it one region at a time")]
    OutOfMemory { width: u32, height: u32 },
    /// One of the cameras is not valid.
    #[error("the camera cannot take a picture: {0}")]
    Camera(CameraError),
    /// [`Settings::simd`] names an instruction set that is not [available](SimdLevel::available).
    #[error("this processor does not have {0:?}; choose the automatic level")]
    Simd(SimdLevel),
    /// The triangles cannot all be numbered in 32 bits.
    #[error("the scene has {0} triangles, past the limit of {max} in one frame; draw fewer", max = u32::MAX - 1)]
    TooManyTriangles(u64),
    /// The frame's estimated work exceeds [`Settings::work_limit`].
    #[error(
        "the frame would take too long: its triangles, layers, lights and overlays are past the limit \
         of {limit} units of work; draw less, or raise the limit (`--limit frame-work=N`, or `Settings::work_limit`)"
    )]
    TooMuchWork { limit: u64 },
    /// The scene has too many lights.
    #[error("the scene has {0} lights, past the limit of {MAX_LIGHTS}; remove some")]
    TooManyLights(usize),
    /// Too many translucent triangles would have to be sorted in one place.
    #[error(
        "the translucent triangles in one block of 4x4 pixels are past the limit of {MAX_LAYERS}; \
         draw a larger picture, or make them opaque"
    )]
    TooManyLayers,
    /// A material has a [`Mirror`](crate::scene::Mirror), but is translucent or its mesh is not flat.
    #[error("node {} has a mirror that is not flat or not opaque; use a plane with an opaque material", node.index())]
    Mirror { node: NodeId },
    /// The scene has too many mirrors.
    #[error("the scene's mirrors are past the limit of {MAX_MIRRORS} planes; remove some")]
    TooManyMirrors,
    /// The system refused the memory for the scene's meshlets, mipmaps or lists.
    #[error("there is not enough memory to draw this scene")]
    SceneOutOfMemory,
}

impl From<OutOfMemory> for RenderError {
    fn from(_: OutOfMemory) -> Self {
        Self::SceneOutOfMemory
    }
}

/// What is wrong with a camera.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum CameraError {
    /// Its pose holds an infinity or a NaN.
    #[error("its position or direction is not finite")]
    NotFinite,
    /// Its pose is not a rigid transform: it scales or shears. [`Camera::moved_by`] removes scale and
    /// shear.
    #[error("its axes must be of length 1 and at right angles; take the scale out of its pose")]
    NotRigid,
    /// Its angle is out of range. Degrees given as radians are the usual cause.
    #[error("its field of view must lie between 0 and 180 degrees (in code, π radians)")]
    FieldOfView,
    /// Its extent, focal length or image size is zero, negative or not finite.
    #[error("its lens must have a finite size above 0")]
    LensSize,
    /// The principal point of a calibrated projection is not finite.
    #[error("its principal point is not finite")]
    PrincipalPoint,
    /// A perspective camera's `near` is negative.
    #[error("its near plane must not be behind it")]
    NearBehindEye,
    /// `near` is not less than `far`.
    #[error("its near plane must be nearer than its far plane")]
    DepthRange,
}

impl Settings {
    /// Whether a frame can be drawn with these settings.
    ///
    /// # Errors
    /// If the size, the region or the instruction set is not valid.
    pub fn check(&self) -> Result<(), RenderError> {
        let (width, height) = (self.width, self.height);
        if width.min(height) == 0 || width.max(height) > Self::MAX_SIDE {
            return Err(RenderError::Size { width, height });
        }
        if self.drawn().intersection(self.picture()) != Some(self.drawn()) {
            return Err(RenderError::Region(self.drawn()));
        }
        self.level().map(drop)
    }

    pub(crate) fn level(&self) -> Result<fearless_simd::Level, RenderError> {
        self.simd.detect().ok_or(RenderError::Simd(self.simd))
    }
}

pub(in crate::pipeline) fn check_camera(
    camera: &Camera,
    projection: &Projection,
) -> Result<(), RenderError> {
    /// The tolerance of the test for orthonormal axes. It allows values that were typed with a few
    /// digits.
    const SKEW: f64 = 0.01;
    let axes = camera.world_from_view.matrix3;
    let fault = match camera.lens {
        _ if !camera.world_from_view.is_finite() => CameraError::NotFinite,
        _ if !(axes.transpose() * axes).abs_diff_eq(DMat3::IDENTITY, SKEW) => CameraError::NotRigid,
        Lens::Perspective(
            Span::Vertical(angle)
            | Span::Horizontal(angle)
            | Span::Fit {
                vertical: angle, ..
            },
        ) if !(angle > 0.0 && angle < std::f64::consts::PI) => CameraError::FieldOfView,
        _ if !(projection.scale.as_vec2().is_finite() && projection.scale.min_element() > 0.0) => {
            CameraError::LensSize
        }
        _ if !projection.centre.is_finite() => CameraError::PrincipalPoint,
        _ if projection.perspective && projection.near < 0.0 => CameraError::NearBehindEye,
        _ if projection.near < projection.far => return Ok(()),
        _ => CameraError::DepthRange,
    };
    Err(RenderError::Camera(fault))
}
