//! The public types: the renderer, its settings, its results and its errors.

pub(crate) mod error;
pub(crate) mod outputs;
mod pictures;
pub(crate) mod renderer;
pub(super) mod results;
pub(crate) mod settings;
