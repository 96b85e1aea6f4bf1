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
mod dae;
mod document;
mod effect;
mod geometry;
mod materials;
mod numbers;
mod operation;
mod optics;
mod parameters;
mod plan;
mod rigging;
mod skeletons;
mod source;
mod transparency;
mod xml;

pub(super) use archive::read as read_archive;
pub(super) use dae::read;
