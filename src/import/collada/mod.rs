//! COLLADA 1.4 and 1.5.
//!
//! ```text
//! bytes --xml, document--> elements --plan--> the nodes, counted before any is made
//!     --geometry, effect--> meshes and materials --assemble, controller, animation--> Scene
//! ```
//!
//! Only what the scene uses is read, so a defect in an unused part of a library costs nothing.

mod animation;
mod archive;
mod assemble;
mod asset;
mod controller;
mod document;
mod effect;
mod geometry;
mod materials;
mod numbers;
mod optics;
mod parameters;
mod plan;
mod source;
mod transparency;
mod xml;

pub(super) use archive::read as read_archive;

use super::context::Context;
use super::{ImportError, Loaded};
use document::Library;

type Result<T> = std::result::Result<T, ImportError>;

/// Reads a `.dae` file, and the others that it refers to.
pub(super) fn read(context: &Context, bytes: &[u8]) -> Result<Loaded> {
    let texts = typed_arena::Arena::new();
    let library = Library::open(context, bytes, &texts)?;
    let root = library.root();
    let plan = plan::Plan::new(root)?;
    let (mut scene, placements) = assemble::scene(&plan)?;
    animation::read(&mut scene, &plan, &placements)?;
    scene.select_default_animations();
    library.report_repairs();
    Ok(scene.into())
}
