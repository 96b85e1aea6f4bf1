//! The numbers that describe an emitter.

use crate::colour::Colour;
use crate::math::{DVec3, Plane};

/// A source of particles. Their state is a pure function of these numbers and the time.
///
/// Each `[f64; 2]` is a range from which every particle draws its own value. Units are metres,
/// seconds and radians. The particles live in the node's space, so they move with it; `gravity`
/// and `planes` are in its parent's space, so turning the node aims the emitter and nothing else.
#[derive(Clone, Debug, PartialEq)]
pub struct Emitter {
    /// Chooses the particles.
    pub seed: u64,
    /// Particles born each second.
    pub rate: f64,
    /// Particles born all at once, at `start` or else at time 0.
    pub burst: u32,
    /// When births begin. With `None` they always have, so that time 0 is already in full flow.
    pub start: Option<f64>,
    /// When births end.
    pub stop: Option<f64>,
    /// How long a particle lives.
    pub lifetime: [f64; 2],
    /// Where it is born.
    pub source: Birthplace,
    /// The middle of the cone that it sets off in.
    pub direction: DVec3,
    /// The angle from that cone's middle to its edge. π is every direction.
    pub spread: f64,
    /// How fast it sets off.
    pub speed: [f64; 2],
    /// Its acceleration. With drag, this also serves as a wind of `gravity / drag`.
    pub gravity: DVec3,
    /// How quickly the air slows it: with no gravity, its speed is multiplied by `exp(-drag * seconds)`.
    pub drag: f64,
    /// How far it strays from its path, in slow curves of its own.
    pub wander: f64,
    /// What it bounces off. It stays on the emitter's side of each.
    pub planes: Vec<Plane>,
    /// The share of its speed towards a plane that it leaves with.
    pub bounce: f64,
    /// The share of its speed along a plane that it loses in a bounce. With none, it ends by sliding.
    pub friction: f64,
    /// Its size at even steps from birth to death.
    pub sizes: Vec<f32>,
    /// Multiplies `sizes`.
    pub size_factor: [f64; 2],
    /// Its colour at even steps from birth to death, mixed in linear light.
    pub colours: Vec<Colour>,
    /// Its turn on the screen at birth.
    pub rotation: [f64; 2],
    /// How fast it turns.
    pub spin: [f64; 2],
    /// Which frame of a sprite sheet it shows.
    pub frames: FrameOrder,
}

/// The space, centred on an emitter's node, in which particles are born.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Birthplace {
    /// A box of this size. A side of 0 makes it a rectangle, a line or a point.
    Box(DVec3),
    /// A ball of this radius.
    Sphere(f64),
    /// A circle of this radius, across the emitter's direction.
    Disc(f64),
}

/// How particles go through a sprite sheet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FrameOrder {
    /// Each shows all frames in order, once in its life.
    #[default]
    OverLife,
    /// Each keeps one frame, chosen by chance.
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
