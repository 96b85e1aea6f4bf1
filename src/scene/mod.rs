//! The scene graph: a hierarchy of [`Node`]s that hold meshes, particles, cameras and lights.
//!
//! A renderer draws a scene at one moment in time. Meshes, materials and textures are shared
//! through `Arc`, so instancing them, or cloning the whole scene, copies no geometry.
//!
//! This module holds only what users describe. What the renderer computes from it, such as meshlets
//! and mipmaps, is in the private module `derived`.

// Each group depends only on those before it.

pub(crate) mod id;
pub(crate) mod ramp;
mod random;

// Geometry and materials.
mod cube_map;
pub(crate) mod material;
pub(crate) mod mesh;
mod texture;
mod vertex_update;

// The other contents of nodes and scenes.
mod animation;
mod atmosphere;
mod calibration;
pub(crate) mod camera;
mod deform;
mod emitter;
mod light;
mod overlay;
mod particles;
mod reorient;
pub(crate) mod robot;
mod shape;
mod terrain;

// The hierarchy.
mod edit;
pub(crate) mod graph;
mod hierarchy;
pub(crate) mod node;

// Operations on a whole scene.
mod framing;
mod ground;
mod hull;
pub(crate) mod outliers;
mod pose;
#[cfg(feature = "serialise")]
mod serialise;
mod skeleton;

pub use crate::colour::Encoding;
pub use crate::derived::MipFilter;
pub use crate::math::topology::Topology;
pub use crate::shading::lights::Falloff;
pub use animation::{
    Animation, Channel, Interpolation, Operation, Repeat, Rig, Target, Track, TrackError,
};
pub use atmosphere::{Fog, Skybox};
pub use camera::{View, Viewport, Views};
pub use cube_map::CubeMap;
pub use deform::{Deformer, Influences, Joint, MorphOrder, MorphTarget};
pub use emitter::{Birthplace, Emitter, FrameOrder};
pub use framing::Framing;
pub use ground::Ground;
pub use light::{Light, LightKind};
pub use material::{AlphaMode, Filter, Map, Mirror, Sampler, Wrap};
pub use mesh::{MeshData, MeshError};
pub use node::Part;
pub use overlay::{Anchor, Figure, Font, FontError, Overlay, Place, Text};
pub use particles::{Particles, Sprite};
pub use pose::UnknownAnimationError;
pub use robot::{JointError, JointKind, Mimic, Robot, RobotJoint};
pub use shape::Shape;
pub use terrain::{Noise, Terrain, TerrainError};
pub(crate) use texture::TexelFormat;
pub use texture::{Opacity, Texture};

// Users find these at the crate's root.
pub(crate) use {
    camera::Camera, graph::Scene, id::NodeId, material::Material, mesh::Mesh, node::Node,
};
