//! The stages that work on whole objects and clusters: from the scene to a sorted list of clusters for each tile.

mod bins;
mod cull;
mod objects;
mod place;
mod projector;
mod queue;
mod sprites;

pub(super) use bins::{Bins, Entry};
pub(super) use objects::Objects;
pub(super) use place::{Coverage, Draw, Faces, Triangles, depth_ranges, place};
pub(super) use projector::Projector;
pub(super) use queue::{Queue, sortable};
pub(super) use sprites::{Handful, SpriteBatch};
