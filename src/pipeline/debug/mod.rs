//! Ways to look inside the pipeline. None of them costs anything while it is off.
//!
//! | File               | Provides                                                            |
//! |--------------------|---------------------------------------------------------------------|
//! | `trace/`           | the history of one point, triangle or pixel                         |
//! | `shading_modes.rs` | pictures of depth, normals, texture coordinates, mip levels, edges  |
//! | `counts.rs`        | pictures of overdraw, and of triangles per tile                     |
//! | `diagnose.rs`      | the reason why a picture is empty                                   |
//! | `breaks.rs`        | switches that turn off one part of the pipeline, to show its effect |

pub(super) mod breaks;
mod counts;
mod diagnose;
mod shading_modes;
pub mod trace;

pub(super) use counts::draw_triangle_counts;
pub(super) use shading_modes::colour_packet;
