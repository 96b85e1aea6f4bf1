//! The light that arrives at a surface.

use crate::lanes::{
    Floats, FloatsExt, PerFragment, Simd, SimdBase, SimdFloat, Vec3s, kernel, vector_starts,
};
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
        Self {
            constant: 0.0,
            linear: 0.0,
            quadratic: 1.0,
            range: None,
        }
    }
}

/// A light in view space, ready for one frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ViewLight {
    pub source: LightSource,
    pub colour: Vec3,
    /// Which of the frame's shadow maps is this light's.
    pub shadow_map: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum LightSource {
    Directional {
        to_light: Vec3,
    },
    Positional {
        position: Vec3,
        falloff: Falloff,
        cone: Option<Cone>,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cone {
    pub axis: Vec3,
    pub inner_cosine: f32,
    pub outer_cosine: f32,
    pub exponent: f32,
}

/// How one light falls on a packet of fragments.
#[derive(Clone, Debug, Default)]
pub(crate) struct IncidentPacket {
    colour: Vec3,
    /// The way to the light, if that is the same for all and nothing weakens it. The packet are then unused.
    uniform: Option<Vec3>,
    to_light: [PerFragment; 3],
    pub strength: PerFragment,
}

/// What one light gives to 16 fragments: `colour * strength` on a surface that faces it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Incident<S: Simd> {
    /// Of length 1, in view space.
    pub to_light: Vec3s<S>,
    /// The light's own colour and intensity.
    pub colour: Vec3s<S>,
    /// The share that is left after distance, cone and shadow.
    pub strength: Floats<S>,
}

/// The lights on a packet.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Illumination<'a> {
    pub lights: &'a [IncidentPacket],
    pub is_studio: bool,
}

/// An iterator over the directional, point and spot lights, as 16 fragments see them.
#[derive(Clone, Debug)]
pub struct Lights<'a, S: Simd> {
    simd: S,
    illumination: Illumination<'a>,
    at: usize,
}

impl<'a, S: Simd> Lights<'a, S> {
    #[inline(always)]
    pub(crate) fn new(simd: S, illumination: Illumination<'a>, at: usize) -> Self {
        Self {
            simd,
            illumination,
            at,
        }
    }

    /// What a mirror would show in `direction`: the studio's soft walls. A scene's own lights have no such thing.
    #[inline(always)]
    pub fn surroundings(&self, direction: Vec3s<S>) -> Option<Floats<S>> {
        if !self.illumination.is_studio {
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
        let (simd, at, incident) = (
            self.simd,
            self.at,
            self.illumination.lights.split_off_first()?,
        );
        let (to_light, strength) = match incident.uniform {
            Some(to_light) => (Vec3s::splat(simd, to_light), Floats::splat(simd, 1.0)),
            None => (
                Vec3s::load(simd, &incident.to_light, at),
                incident.strength.load(simd, at),
            ),
        };
        Some(Incident {
            to_light,
            colour: Vec3s::splat(simd, incident.colour),
            strength,
        })
    }
}

impl ViewLight {
    /// Finds how the light falls on `len` fragments, shadows aside.
    pub fn illuminate<S: Simd>(
        &self,
        simd: S,
        surface: &[PerFragment; 3],
        len: usize,
        incident: &mut IncidentPacket,
    ) {
        kernel!(simd, {
            (incident.colour, incident.uniform) = (self.colour, None);
            match self.source {
                LightSource::Directional { to_light } if self.shadow_map.is_none() => {
                    incident.uniform = Some(to_light)
                }
                LightSource::Directional { to_light } => {
                    for at in vector_starts(len) {
                        Vec3s::splat(simd, to_light).store(&mut incident.to_light, at);
                        incident.strength.store(at, Floats::splat(simd, 1.0));
                    }
                }
                LightSource::Positional {
                    position,
                    falloff,
                    cone,
                } => {
                    for at in vector_starts(len) {
                        let offset = Vec3s::splat(simd, position) - Vec3s::load(simd, surface, at);
                        let distance_squared = offset.dot(offset).at_least(f32::MIN_POSITIVE);
                        let inv_distance = 1.0 / distance_squared.sqrt();
                        (offset * inv_distance).store(&mut incident.to_light, at);
                        incident
                            .strength
                            .store(at, falloff.strength(distance_squared, inv_distance));
                    }
                    let Some(cone) = cone else { return };
                    for at in vector_starts(len) {
                        let cosine = Vec3s::load(simd, &incident.to_light, at)
                            .dot(Vec3s::splat(simd, -cone.axis));
                        incident
                            .strength
                            .store(at, incident.strength.load(simd, at) * cone.strength(cosine));
                    }
                }
            }
        });
    }
}

impl Falloff {
    #[inline(always)]
    fn strength<S: Simd>(&self, distance_squared: Floats<S>, inv_distance: Floats<S>) -> Floats<S> {
        let strength = if (self.constant, self.linear, self.quadratic) == (0.0, 0.0, 1.0) {
            inv_distance * inv_distance
        } else {
            1.0 / (self.constant + distance_squared * (self.linear * inv_distance + self.quadratic))
        };
        let Some(range) = self.range else {
            return strength;
        };
        let reach = distance_squared * (1.0 / (range * range));
        strength * (1.0 - reach * reach).at_least(0.0)
    }
}

impl Cone {
    /// The soft edge of KHR_lights_punctual, times COLLADA's power of the cosine.
    #[inline(always)]
    fn strength<S: Simd>(&self, cosine: Floats<S>) -> Floats<S> {
        let inside = ((cosine - self.outer_cosine)
            * (1.0 / (self.inner_cosine - self.outer_cosine).max(1e-3)))
        .saturated();
        let focus = if self.exponent > 0.0 {
            cosine.power(self.exponent)
        } else {
            Floats::splat(cosine.simd, 1.0)
        };
        inside * inside * focus
    }
}
