//! A 3D renderer that needs no GPU, and draws the same bytes on every machine.
//!
//! Each module depends only on those listed before it.

pub mod math;

pub mod colour;

mod bulk;

pub mod lanes;

pub mod shading;

pub mod scene;

pub mod overlay;

pub mod pipeline;

pub mod interactive;

#[cfg(feature = "import")]
pub mod import;

#[cfg(feature = "output")]
pub mod output;

#[cfg(feature = "output")]
pub mod explain;

pub use colour::Colour;
pub use pipeline::{Picture, RenderError, Renderer, Samples, Settings};
pub use scene::{Camera, Material, Mesh, Node, NodeId, Scene};
