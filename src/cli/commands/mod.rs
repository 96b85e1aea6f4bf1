//! One module for each command: its options, and a `run` that returns the exit code.

pub mod batch;
pub mod bench;
pub mod check;
pub mod completions;
pub mod diff;
pub mod explain;
pub mod info;
pub mod render;
pub mod showcase;
#[cfg(feature = "window")]
pub mod view;
