//! The COLLADA 1.4 and 1.5 reader.
//!
//! ```text
//! bytes --xml, library--> elements --plan--> node templates, counted before any node is built
//!     --geometry, effect--> meshes and materials --assemble, controller, animation--> Scene
//! ```
//!
//! Only what the scene uses is read, so a defect in an unused part of a library has no effect.

mod address;
mod animation;
mod archive;
mod assemble;
mod asset;
mod controller;
mod dae;
mod document;
mod effect;
mod faces;
mod geometry;
mod ignored;
mod library;
mod materials;
mod morph;
mod numbers;
mod operation;
mod optics;
mod parameters;
mod plan;
mod rigging;
mod sampler;
mod skeletons;
mod skin;
mod source;
mod transparency;
mod vertex_data;

pub(super) use archive::read as read_archive;
pub(super) use dae::read;
