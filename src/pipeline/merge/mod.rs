//! Where fragments meet what is already there: the tile's colours, blending, and the final pixels.

mod canvas;
mod layers;
mod resolve;

pub(super) use canvas::{Canvas, Rgbas};
pub(super) use layers::Layers;
pub(super) use resolve::{encode_one, encode_srgb, encode_strip};
