//! The parameters of an emitter.

use crate::colour::Colour;
use crate::math::{DVec3, Plane};

/// A source of particles. Their state is a pure function of these parameters and the time.
///
/// Each `[f64; 2]` is a range from which every particle takes a random value. Units are metres,
/// seconds and radians. The particles are in the node's space, so they move with it. `gravity` and
/// `planes` are in its parent's space, so rotating the node aims the emitter but does not rotate
/// them.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Emitter {
    /// The random seed.
    pub seed: u64,
    /// Particles born each second.
    pub rate: f64,
    /// Particles born all at once, at `start` or else at time 0.
    pub burst: u32,
    /// When emission starts. With `None` it has always been running, so it is in a steady state at
    /// time 0.
    pub start: Option<f64>,
    /// When emission stops.
    pub stop: Option<f64>,
    /// How long a particle lives.
    pub lifetime: [f64; 2],
    /// Where it is born.
    pub source: Birthplace,
    /// The axis of the cone that contains its initial velocity.
    pub direction: DVec3,
    /// The half-angle of that cone. π allows every direction.
    pub spread: f64,
    /// Its initial speed.
    pub speed: [f64; 2],
    /// Its acceleration. With drag, this also serves as a wind of `gravity / drag`.
    pub gravity: DVec3,
    /// The linear drag coefficient: with no gravity, its speed is multiplied by `exp(-drag *
    /// seconds)`.
    pub drag: f64,
    /// Turbulence: the amplitude of a slow, random offset from its path.
    pub wander: f64,
    /// Collision planes. It stays on the emitter's side of each.
    pub planes: Vec<Plane>,
    /// The coefficient of restitution: the fraction of its speed towards a plane that it keeps in a
    /// bounce.
    pub bounce: f64,
    /// The fraction of its speed along a plane that it loses in a bounce. With 0, it slides after the
    /// last bounce.
    pub friction: f64,
    /// Its size at even steps from birth to death.
    pub sizes: Vec<f32>,
    /// Multiplies `sizes`.
    pub size_factor: [f64; 2],
    /// Its colour at even steps from birth to death, interpolated in linear light.
    pub colours: Vec<Colour>,
    /// Its rotation on the screen at birth.
    pub rotation: [f64; 2],
    /// Its angular velocity.
    pub spin: [f64; 2],
    /// Which frame of a sprite sheet it shows.
    pub frames: FrameOrder,
}

/// The spawn volume: the region, centred on an emitter's node, in which particles are born.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Birthplace {
    /// A box of this size. A side of 0 makes it a rectangle, a line or a point.
    Box(DVec3),
    /// A sphere of this radius.
    Sphere(f64),
    /// A disc of this radius, perpendicular to the emitter's direction.
    Disc(f64),
}

/// How particles go through a sprite sheet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum FrameOrder {
    /// Each shows all frames in order, once in its life.
    #[default]
    OverLife,
    /// Each keeps one frame, chosen at random.
    Random,
}

impl Default for Emitter {
    /// A gentle upward jet of small white particles.
    fn default() -> Self {
        Self {
            seed: 0,
            rate: 100.0,
            burst: 0,
            start: None,
            stop: None,
            lifetime: [2.0; 2],
            source: Birthplace::Box(DVec3::ZERO),
            direction: DVec3::Y,
            spread: 15f64.to_radians(),
            speed: [1.0; 2],
            gravity: DVec3::ZERO,
            drag: 0.0,
            wander: 0.0,
            planes: Vec::new(),
            bounce: 0.5,
            friction: 0.2,
            sizes: vec![0.1],
            size_factor: [1.0; 2],
            colours: vec![Colour::WHITE],
            rotation: [0.0; 2],
            spin: [0.0; 2],
            frames: FrameOrder::default(),
        }
    }
}
