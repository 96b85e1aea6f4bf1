//! The results of rendering, other than pixels.

use crate::math::{DVec3, Vec2, Vec3};
use crate::scene::NodeId;
use std::time::Duration;

/// Statistics of a frame.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameStats {
    /// The time spent in each stage, in the order that they run.
    pub stages: Vec<(&'static str, Duration)>,
    /// The triangles in the scene, with instances counted each time.
    pub triangles: u64,
    /// Whether no surface is visible. [`Renderer::why_empty`](crate::Renderer::why_empty) gives the cause.
    pub empty: bool,
}

/// Why a picture is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is the description")]
pub enum EmptyReason {
    #[error(
        "no view has a pixel among those that are drawn; give a camera, or a viewport inside the picture"
    )]
    NoView,
    #[error("the scene has no geometry")]
    NoGeometry,
    #[error(
        "every object has zero size, or coordinates that are not finite; look for a scale of 0"
    )]
    Degenerate,
    #[error("everything is behind the camera; point the camera at the scene")]
    BehindCamera,
    #[error("everything is nearer than the near plane; move the camera back or lower `near`")]
    BeforeNear,
    #[error("everything is beyond the far plane; raise `far`")]
    BeyondFar,
    #[error("everything is outside the view; aim the camera at the scene")]
    OutsideView,
    #[error("only back faces are in view, and they are culled; reverse the winding, or cull none")]
    BackFaces,
    #[error("only front faces are in view, and they are the ones culled")]
    FrontFaces,
    #[error("everything in view is transparent")]
    Transparent,
    #[error("everything in view is too small, or too nearly edge-on, to cover a sample")]
    TooSmall,
}

/// The result of picking: the nearest surface at a pixel's centre. Translucent surfaces count; particles do not.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The object.
    pub node: NodeId,
    /// The index of the node's part.
    pub part: u32,
    /// The index of the triangle, line or point in that part's mesh.
    pub primitive: u32,
    /// View-space z, in metres.
    pub depth: f32,
    /// In world space.
    pub position: DVec3,
    /// The interpolated normal in world space, of length 1, on the side that is visible.
    /// The normal map is not applied.
    pub normal: Vec3,
    /// From the mesh's first set of texture coordinates.
    pub uv: Vec2,
}
