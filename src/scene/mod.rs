//! What there is to draw: a hierarchy of [`Node`]s that carry meshes, particles, cameras and lights.
//!
//! A renderer sees a scene as it stands at one moment. Meshes, materials and textures are shared
//! through `Arc`, so instancing them, or cloning the whole scene, copies no geometry.

mod animation;
mod calibration;
mod camera;
mod clusters;
mod deform;
mod emitter;
mod framing;
mod graph;
mod light;
mod material;
mod mesh;
mod mipmaps;
mod node;
mod outline;
mod overlay;
mod particles;
mod partition;
pub(crate) mod ramp;
mod random;
mod shape;
mod terrain;
mod texture;

pub use crate::shading::lights::Falloff;
pub use animation::{
    Animation, Channel, Interpolation, Operation, Repeat, Rig, Target, Track, TrackError, UnknownAnimation,
};
pub use camera::{Camera, View, Viewport};
pub(crate) use clusters::{Batch, ClusterGroup, Clusters, Vertices};
pub use deform::{Deformer, Influences, Joint, MorphTarget};
pub use emitter::{Emitter, Frames, Source};
pub use framing::Framing;
pub use graph::Scene;
pub use light::{Light, LightKind};
pub use material::{AlphaMode, Filter, Map, Material, Sampler, Wrap};
pub use mesh::{Mesh, MeshData, MeshError, Topology};
pub(crate) use mipmaps::{Mipmaps, TEXEL_ONE};
pub use node::{Node, NodeId, Part};
pub use overlay::{Anchor, Figure, Font, FontError, Overlay, Place, Text};
pub use particles::{Particles, Sprite};
pub use shape::Shape;
pub use terrain::{Ground, Noise, Terrain, TerrainError};
pub use texture::{Encoding, Opacity, Texture};

/// `OnceLock::get_or_init` for a `build` that uses rayon. While it waits, a thread takes on other jobs, and one
/// of those could ask for the same cell; so the lock is not held, at the price of a rare second build.
#[inline]
pub(crate) fn build_once<T>(cell: &std::sync::OnceLock<T>, build: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let built = build();
        cell.get_or_init(|| built)
    })
}
