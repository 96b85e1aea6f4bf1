//! Particle emitters.
//!
//! Nothing is stepped from frame to frame. Particle number `n` has its own dice, which say when it is
//! born and how it sets off, and its flight is a formula. So any moment can be drawn alone.

mod flight;

use super::random::Dice;
use super::{Material, Node, Particles, Sprite, ramp};
use crate::colour::Colour;
use crate::math::{DVec3, Plane, Transform};
use flight::{Flight, Surroundings};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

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
    pub source: Source,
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
    pub turn: [f64; 2],
    /// How fast it turns.
    pub spin: [f64; 2],
    /// Which frame of a sprite sheet it shows.
    pub frames: Frames,
}

/// The space, centred on an emitter's node, in which particles are born.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    /// A box of this size. A side of 0 makes it a rectangle, a line or a point.
    Box(DVec3),
    /// A ball of this radius.
    Sphere(f64),
    /// A circle of this radius, across the emitter's direction.
    Disc(f64),
}

/// How particles go through a sprite sheet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Frames {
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
            source: Source::Box(DVec3::ZERO),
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
            turn: [0.0; 2],
            spin: [0.0; 2],
            frames: Frames::default(),
        }
    }
}

impl Emitter {
    /// The most particles that one emitter keeps in its stream, and in its burst. The oldest go first.
    pub const MAX_PARTICLES: u32 = 1 << 24;

    /// About the most particles that are alive at once.
    pub fn most_alive(&self) -> f64 {
        let running = self.stop.unwrap_or(f64::INFINITY) - self.start.unwrap_or(f64::NEG_INFINITY);
        (self.rate * self.longest_life().min(running)).max(0.0) + f64::from(self.burst)
    }

    /// The living particles at `time`, on a node with the transform `parent_from_node` whose
    /// sprite sheet has `frames` frames. [`Scene::set_time`](super::Scene::set_time) calls this.
    pub fn sprites_at(&self, time: f64, parent_from_node: &Transform, frames: u32) -> Vec<Sprite> {
        const BATCH: i64 = 512;
        let launcher = Launcher::new(self, parent_from_node, frames);
        let clock = time - self.start.unwrap_or(0.0);
        let last_birth = self.stop.map_or(clock, |stop| clock.min(stop - self.start.unwrap_or(0.0)));
        let stream = self.stream(clock, last_birth);
        let burst_lives = (0.0..self.longest_life()).contains(&clock);
        let burst = if burst_lives { i64::from(self.burst.min(Self::MAX_PARTICLES)) } else { 0 };

        // The burst's particles are numbered apart from the stream's, so that neither changes the other.
        let particle = |slot: i64| {
            if slot < burst {
                return launcher.particle(Dice::new(!self.seed, slot as u64), clock);
            }
            let number = stream.start + (slot - burst);
            let mut dice = Dice::new(self.seed, number as u64);
            let birth = (number as f64 + dice.unit()) / self.rate;
            if birth <= last_birth { launcher.particle(dice, clock - birth) } else { None }
        };
        let slots = burst + (stream.end - stream.start);
        let batch = |index: i64| {
            let mut born = (Vec::with_capacity(BATCH as usize), Vec::with_capacity(BATCH as usize));
            born.extend((index * BATCH..slots.min((index + 1) * BATCH)).filter_map(particle));
            let (mut sprites, flights): (Vec<Sprite>, _) = born;
            for (sprite, position) in sprites.iter_mut().zip(launcher.surroundings.fly(flights)) {
                sprite.position = position.as_vec3();
            }
            sprites
        };
        (0..(slots + BATCH - 1) / BATCH).into_par_iter().map(batch).collect::<Vec<_>>().concat()
    }

    /// The numbers of the particles that may be alive. Number `n` is born within the `n`th `1 / rate` seconds.
    fn stream(&self, clock: f64, last_birth: f64) -> Range<i64> {
        if !(self.rate > 0.0 && self.rate.is_finite() && clock.is_finite()) {
            return 0..0;
        }
        let number_at = |time: f64| (time * self.rate).floor().clamp(-1e18, 1e18) as i64;
        let end = number_at(last_birth) + 1;
        let first = number_at(clock - self.longest_life()).max(end - i64::from(Self::MAX_PARTICLES));
        let first = if self.start.is_some() { first.max(0) } else { first };
        first.min(end)..end
    }

    fn longest_life(&self) -> f64 {
        self.lifetime[0].max(self.lifetime[1]).max(0.0)
    }
}

/// What all of an emitter's particles share at one moment.
struct Launcher<'a> {
    emitter: &'a Emitter,
    surroundings: Surroundings,
    /// Two directions across the cone, then its middle.
    axes: [DVec3; 3],
    /// The height of the cap that the cone cuts from a unit sphere.
    cap: f64,
    frames: u32,
}

impl<'a> Launcher<'a> {
    fn new(emitter: &'a Emitter, parent_from_node: &Transform, frames: u32) -> Self {
        let middle = emitter.direction.normalize_or(DVec3::Y);
        let (across, other) = middle.any_orthonormal_pair();
        let cap = 1.0 - libm::cos(emitter.spread.abs().min(std::f64::consts::PI));
        let surroundings = Surroundings::new(emitter, parent_from_node);
        Self { emitter, surroundings, axes: [across, other, middle], cap, frames: frames.max(1) }
    }

    /// The particle with these dice, if it is alive at this age: its look, and the flight that will place it.
    fn particle(&self, mut dice: Dice, age: f64) -> Option<(Sprite, Flight)> {
        let emitter = self.emitter;
        let lifetime = dice.between(emitter.lifetime);
        if !(0.0..lifetime).contains(&age) {
            return None;
        }
        let life = (age / lifetime) as f32;
        let size_factor = dice.between(emitter.size_factor) as f32;
        let turn = dice.between(emitter.turn) + age * dice.between(emitter.spin);
        let through_sheet = match (dice.unit(), emitter.frames) {
            (chance, Frames::Random) => chance,
            (_, Frames::OverLife) => life.into(),
        };
        let velocity = dice.between(emitter.speed) * self.within_cap(&mut dice, self.cap);
        let origin = self.birthplace(&mut dice);
        let flight = self.surroundings.launch(origin, velocity, age, dice.bits());

        let (size, colour) = (ramp::number(&emitter.sizes, life), ramp::colour(&emitter.colours, life));
        let frame = ((through_sheet * f64::from(self.frames)) as u32).min(self.frames - 1);
        Some((
            Sprite { position: origin.as_vec3(), size: size * size_factor, turn: turn as f32, colour, frame },
            flight,
        ))
    }

    /// A direction within a cap of this height, by Lambert's equal-area map from the circle.
    fn within_cap(&self, dice: &mut Dice, cap: f64) -> DVec3 {
        let (point, [across, other, middle]) = (dice.in_circle(), self.axes);
        let drop = cap * point.length_squared();
        (across * point.x + other * point.y) * (cap * (2.0 - drop)).sqrt() + middle * (1.0 - drop)
    }

    fn birthplace(&self, dice: &mut Dice) -> DVec3 {
        match self.emitter.source {
            Source::Box(size) => DVec3::new(dice.signed(), dice.signed(), dice.signed()) * size / 2.0,
            // The largest of three even chances is spread as the cube root of one is.
            Source::Sphere(radius) => {
                self.within_cap(dice, 2.0) * radius * dice.unit().max(dice.unit()).max(dice.unit())
            }
            Source::Disc(radius) => {
                let point = dice.in_circle() * radius;
                self.axes[0] * point.x + self.axes[1] * point.y
            }
        }
    }
}

impl Node {
    /// A node whose sprites come from an emitter, as they stand at time 0.
    /// For a sprite sheet, set [`Particles::sheet`] before the next [`set_time`](super::Scene::set_time).
    pub fn emitter(emitter: impl Into<Arc<Emitter>>, material: impl Into<Arc<Material>>) -> Self {
        let drawn = Self::particles(Particles { material: material.into(), ..Particles::default() });
        let mut node = Self { emitter: Some(emitter.into()), ..drawn };
        node.emit(0.0);
        node
    }

    /// Replaces the sprites with those that the node's emitter has at `time`.
    pub(crate) fn emit(&mut self, time: f64) {
        if let Some(emitter) = &self.emitter {
            let particles = self.particles.get_or_insert_default();
            let frames = particles.sheet[0].saturating_mul(particles.sheet[1]);
            particles.sprites = Arc::new(emitter.sprites_at(time, &self.transform, frames));
        }
    }
}
