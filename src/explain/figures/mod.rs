//! The pictures of a lesson. The renderer draws them all: each is a scene with lines and labels added.

mod frustum;
mod screen;
mod sketch;
mod spaces;
mod warp;

pub use frustum::outside_view;
pub(super) use frustum::{Frustum, depth_of_interest};
pub(super) use screen::{Screen, is_translucent, keeping};
pub(super) use spaces::Spaces;

type Drawn = Result<crate::Picture, crate::RenderError>;
