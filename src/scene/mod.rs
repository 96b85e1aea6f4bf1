//! What there is to draw: a hierarchy of [`Node`]s that carry meshes, particles, cameras and lights.
//!
//! A renderer sees a scene as it stands at one moment. Meshes, materials and textures are shared
//! through `Arc`, so instancing them, or cloning the whole scene, copies no geometry.

mod animation;
mod camera;
mod deform;
mod emitter;
mod framing;
mod graph;
mod light;
mod material;
mod mesh;
mod node;
mod outline;
mod overlay;
mod particles;
pub(crate) mod ramp;
mod random;
mod shape;
mod terrain;
mod texture;

pub use animation::{
    Animation, Channel, Interpolation, Operation, Repeat, Rig, Target, Track, TrackError, UnknownAnimation,
};
pub use camera::{Camera, View, Viewport};
pub use deform::{Deformer, Influences, Joint, MorphTarget};
pub use emitter::{Emitter, Frames, Source};
pub use framing::Framing;
pub use graph::Scene;
pub use light::{Falloff, Light, LightKind};
pub use material::{AlphaMode, Filter, Map, Material, Sampler, Wrap};
pub use mesh::{Mesh, MeshData, MeshError, Topology};
pub use node::{Node, NodeId, Part};
pub use overlay::{Anchor, Figure, Font, FontError, Overlay, Place, Text};
pub use particles::{Particles, Sprite};
pub use shape::Shape;
pub use terrain::{Ground, Noise, Terrain, TerrainError};
pub use texture::{Encoding, Opacity, Texture};
