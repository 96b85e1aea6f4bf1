//! Particle emitters.
//!
//! There is no simulation from frame to frame. Each particle has its own random number generator,
//! which gives its time of birth and its initial state, and its motion has a closed form. So any
//! moment can be drawn independently of the others.

mod description;

mod motion;

mod spawn;

pub use description::{Birthplace, Emitter, FrameOrder};
