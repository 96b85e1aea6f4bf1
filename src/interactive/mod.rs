//! For programs with a window: camera controllers, and a render thread that never blocks input.
//!
//! | Controller | State | Good for |
//! |---|---|---|
//! | [`Orbit`] | a pivot | inspecting an object |
//! | [`Walk`] | heading and pitch | first-person movement with a level horizon |
//! | [`Flight`] | a quaternion | any orientation, loops included |
//!
//! Each starts from a [`Camera`](crate::Camera) and returns one, so it is easy to switch between them.
//! Angles mean the same for every handedness and up axis: a positive heading rotates right and a positive pitch looks up.
//! Angles are in radians, and a move that is not finite is ignored.

mod flight;
mod orbit;
mod orientation;
mod render_thread;
mod walk;

pub use flight::Flight;
pub use orbit::Orbit;
pub use render_thread::{Frame, RenderThread, Snapshot};
pub use walk::Walk;
