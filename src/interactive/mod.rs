//! For programs with a window: cameras that follow the hand, and a renderer that input never waits for.
//!
//! | Controller | Holds | Good for |
//! |---|---|---|
//! | [`Orbit`] | a pivot | looking at a thing |
//! | [`Walk`] | heading and pitch | standing in a place, with the horizon level |
//! | [`Flight`] | a quaternion | any attitude, loops included |
//!
//! Each starts from a [`Camera`](crate::Camera) and gives one back, so it is easy to change between them.
//! They mean the same in every kind of world: a positive heading turns right and a positive pitch looks up.
//! Angles are in radians, and a move that is not finite is ignored.

mod attitude;
mod flight;
mod orbit;
mod render_thread;
mod walk;

pub use flight::Flight;
pub use orbit::Orbit;
pub use render_thread::{Frame, RenderThread, Snapshot};
pub use walk::Walk;
