//! The pictures of a lesson. The renderer draws all of them: each is a scene with lines and labels added.

mod diagram;
mod frustum;
mod layers;
mod magnified;
mod ndc_scene;
mod screen;
mod spaces;

pub use frustum::outside_view;
pub(super) use frustum::{Frustum, depth_of_interest};
pub(super) use layers::{filtered, is_translucent};
pub(super) use screen::ScreenFigures;
pub(super) use spaces::SpaceFigures;

type PictureResult = Result<crate::Picture, crate::RenderError>;
