//! A 3D renderer that needs no GPU, and draws the same bytes on every machine.
//!
//! ```
//! use kawara::scene::Shape;
//! use kawara::{Material, Node, Renderer, Scene, Settings};
//!
//! let mut scene = Scene::new();
//! scene.add(Node::mesh(Shape::Sphere { radius: 1.0, segments: 48 }.mesh(), Material::default()));
//! let camera = scene.framed_camera(4.0 / 3.0);
//! let picture = Renderer::new().render(&scene, &camera, &Settings::new(320, 240))?;
//! assert_eq!(picture[(160, 120)][3], 255);
//! # Ok::<(), kawara::RenderError>(())
//! ```
//!
//! A [`Scene`] holds the objects and lights, a [`Camera`] gives the point of view, and [`Settings`]
//! has the picture's size and options. A [`Renderer`] draws the picture. The `import` feature reads
//! scenes from files, and `output` writes and compares pictures. The most used types are here at the
//! root, and the rest are in the modules.
//!
//! # Conventions
//!
//! - Lengths are in metres, angles in radians and times in seconds. Colours are in linear light.
//! - A new scene is left-handed: x right, y up, z away. A loaded one keeps its file's [`Axes`](math::Axes).
//! - Matrices are named `destination_from_source`.
//! - No argument makes a function panic. Geometry that cannot be drawn, such as a triangle with a NaN
//!   coordinate, is skipped. Settings or a camera that cannot give any picture are an error.
//! - A later release may add fields to a struct that has a default. End a literal with `..Default::default()`
//!   or a constructor.

// Each module depends only on those listed before it.

pub mod math;

mod colour;

mod large_array;

mod once;

#[cfg(any(feature = "import", feature = "output"))]
mod digest;

#[cfg(feature = "serialise")]
pub mod serialise;

pub mod lanes;

pub mod shading;

mod derived;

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

#[cfg(feature = "output")]
pub mod compare;

#[cfg(all(feature = "import", feature = "output"))]
mod discovery;

#[cfg(feature = "output")]
pub mod golden;

#[cfg(all(feature = "import", feature = "output"))]
pub mod batch;

#[cfg(feature = "cli")]
pub mod cli;

pub use colour::{Colour, ParseColourError};
#[cfg(any(feature = "import", feature = "output"))]
pub use digest::Digest;
pub use pipeline::api::error::RenderError;
pub use pipeline::api::renderer::{Picture, Renderer};
pub use pipeline::api::settings::{Samples, Settings};
pub use scene::{
    camera::Camera, graph::Scene, id::NodeId, material::Material, mesh::Mesh, node::Node,
};

// The crates whose types or threads Kawara shares with its users, in the versions that it was built with.
pub use {fearless_simd, glam, image, rayon};

#[cfg(all(doctest, feature = "import"))]
#[doc = concat!(include_str!("../README.md"), include_str!("../docs/library.md"), include_str!("../docs/animation.md"), include_str!("../docs/urdf.md"))]
struct ExamplesInTheManual;
