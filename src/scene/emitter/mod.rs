//! Particle emitters.
//!
//! Nothing is stepped from frame to frame. Particle number `n` has its own dice, which say when it is
//! born and how it sets off, and its flight is a formula. So any moment can be drawn alone.

mod description;

mod flight;

mod births;

pub use description::{Birthplace, Emitter, FrameOrder};
