//! The light that arrives at a surface.

use super::Illumination;
use crate::lanes::{Floats, FloatsExt, Simd, SimdBase, SimdFloat, Vec3s};
use glam::Vec3;

/// At distance d a light is divided by `constant + linear * d + quadratic * d²`. The default is physical.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Falloff {
    /// The part that ignores distance.
    pub constant: f32,
    /// Per metre.
    pub linear: f32,
    /// Per square metre.
    pub quadratic: f32,
    /// The distance at which the light has faded smoothly to nothing, as in glTF.
    pub range: Option<f32>,
}

impl Default for Falloff {
    fn default() -> Self {
        Self { constant: 0.0, linear: 0.0, quadratic: 1.0, range: None }
    }
}

/// A light in view space, ready for one frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lamp {
    pub source: Source,
    pub colour: Vec3,
    /// Which of the frame's shadow maps is this lamp's.
    pub shadow: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Source {
    Distant { to_light: Vec3 },
    Near { position: Vec3, falloff: Falloff, cone: Option<Cone> },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cone {
    pub axis: Vec3,
    pub inner_cosine: f32,
    pub outer_cosine: f32,
    pub exponent: f32,
}

/// What one light gives to 16 fragments.
#[derive(Clone, Copy, Debug)]
pub struct Incident<S: Simd> {
    /// Of length 1, in view space.
    pub to_light: Vec3s<S>,
    /// What is left of the light after distance, cone and shadow, on a surface that faces it.
    pub colour: Vec3s<S>,
}

/// An iterator over the directional, point and spot lights, as 16 fragments see them.
#[derive(Clone, Debug)]
pub struct Lights<'a, S: Simd> {
    illumination: Illumination<'a>,
    position: Vec3s<S>,
    at: usize,
}

impl<'a, S: Simd> Lights<'a, S> {
    #[inline(always)]
    pub(crate) fn new(illumination: Illumination<'a>, position: Vec3s<S>, at: usize) -> Self {
        Self { illumination, position, at }
    }

    /// What a mirror would show in `direction`: the studio's soft walls. A scene's own lights have no such thing.
    #[inline(always)]
    pub fn surroundings(&self, direction: Vec3s<S>) -> Option<Floats<S>> {
        if !self.illumination.studio {
            return None;
        }
        let above_horizon = (direction.y * 2.5 + 0.5).saturated();
        Some(0.04 + above_horizon * (0.4 - 0.2 * direction.x))
    }
}

impl<S: Simd> Iterator for Lights<'_, S> {
    type Item = Incident<S>;

    #[inline(always)]
    fn next(&mut self) -> Option<Incident<S>> {
        let lamp = self.illumination.lamps.split_off_first()?;
        let mut incident = lamp.unshadowed(self.position);
        if let Some(map) = lamp.shadow {
            incident.colour = incident.colour * self.illumination.unshadowed[map].load(self.position.x.simd, self.at);
        }
        Some(incident)
    }
}

impl Lamp {
    #[inline(always)]
    pub fn unshadowed<S: Simd>(&self, surface: Vec3s<S>) -> Incident<S> {
        let simd = surface.x.simd;
        let colour = Vec3s::splat(simd, self.colour);
        match &self.source {
            Source::Distant { to_light } => Incident { to_light: Vec3s::splat(simd, *to_light), colour },
            Source::Near { position, falloff, cone } => {
                let offset = Vec3s::splat(simd, *position) - surface;
                let distance_squared = offset.dot(offset).at_least(f32::MIN_POSITIVE);
                let per_distance = 1.0 / distance_squared.sqrt();
                let to_light = offset * per_distance;
                let mut strength = falloff.strength(distance_squared, per_distance);
                if let Some(cone) = cone {
                    strength *= cone.strength(-to_light.dot(Vec3s::splat(simd, cone.axis)));
                }
                Incident { to_light, colour: colour * strength }
            }
        }
    }
}

impl Falloff {
    #[inline(always)]
    fn strength<S: Simd>(&self, distance_squared: Floats<S>, per_distance: Floats<S>) -> Floats<S> {
        let strength = if (self.constant, self.linear, self.quadratic) == (0.0, 0.0, 1.0) {
            per_distance * per_distance
        } else {
            1.0 / (self.constant + distance_squared * (self.linear * per_distance + self.quadratic))
        };
        let Some(range) = self.range else { return strength };
        let reach = distance_squared * (1.0 / (range * range));
        strength * (1.0 - reach * reach).at_least(0.0)
    }
}

impl Cone {
    /// The soft edge of KHR_lights_punctual, times COLLADA's power of the cosine.
    #[inline(always)]
    fn strength<S: Simd>(&self, cosine: Floats<S>) -> Floats<S> {
        let inside =
            ((cosine - self.outer_cosine) * (1.0 / (self.inner_cosine - self.outer_cosine).max(1e-3))).saturated();
        let focus = if self.exponent > 0.0 { cosine.power(self.exponent) } else { Floats::splat(cosine.simd, 1.0) };
        inside * inside * focus
    }
}
