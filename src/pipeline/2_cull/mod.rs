//! Stage 2, cull and bin.
//!
//! In: meshlets, each with a bounding box and a normal cone in model space. Out: for each tile of
//! the screen, the meshlets that may be visible in it, in drawing order.
//!
//! | File                | Removes or arranges                                              |
//! |---------------------|------------------------------------------------------------------|
//! | `frustum.rs`        | meshlets outside the view frustum, and those that face away      |
//! | `bins.rs`           | lists the rest by tile                                           |
//! | `queue.rs`          | sorts one tile's list by depth                                   |
//! | `hierarchical_z.rs` | meshlets behind what the tile has drawn so far (occlusion culling) |
//!
//! Every test is conservative: it may keep something invisible, but never removes anything visible.
//! Single triangles that face away are removed later, in triangle setup.

mod bins;
mod frustum;
mod hierarchical_z;
mod queue;

pub(super) use bins::{BinEntry, Bins};
pub(super) use hierarchical_z::{HierarchicalZ, Visibility};
pub(super) use queue::{Queue, sort_key};
