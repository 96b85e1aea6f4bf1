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
//! A [`Scene`] says what there is, a [`Camera`] where it is seen from, and [`Settings`] how the picture is made.
//! A [`Renderer`] draws it. The `import` feature reads scenes from files, and `output` writes and compares pictures.

// Each module depends only on those listed before it.

pub mod math;

pub mod colour;

mod bulk;

#[cfg(any(feature = "import", feature = "output"))]
pub mod digest;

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

#[cfg(feature = "output")]
pub mod compare;

#[cfg(feature = "output")]
pub mod golden;

#[cfg(all(feature = "import", feature = "output"))]
pub mod batch;

pub use colour::Colour;
pub use pipeline::{Picture, RenderError, Renderer, Samples, Settings};
pub use scene::{Camera, Material, Mesh, Node, NodeId, Scene};

#[cfg(all(doctest, feature = "import"))]
#[doc = concat!(include_str!("../README.md"), include_str!("../docs/library.md"))]
struct ExamplesInTheManual;
