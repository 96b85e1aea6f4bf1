//! Incident light: the direction and attenuation of each light at each fragment.

use crate::lanes::{
    Floats, FloatsExt, PerFragment, Simd, SimdBase, SimdFloat, Vec3s, kernel, vector_starts,
};
use glam::Vec3;

/// Distance attenuation: at distance d, a light is divided by `constant + linear * d + quadratic *
/// d²`. The default is the inverse-square law.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Falloff {
    /// The constant term.
    pub constant: f32,
    /// The coefficient of d, per metre.
    pub linear: f32,
    /// The coefficient of d², per square metre.
    pub quadratic: f32,
    /// The distance at which the light has faded smoothly to zero, as in glTF.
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
    pub specular: Vec3,
    pub ambient: Vec3,
    /// The index of its shadow map in the frame.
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

/// A spot light's cone. The cosines are those of the inner and outer angles from the axis.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cone {
    pub axis: Vec3,
    pub inner_cosine: f32,
    pub outer_cosine: f32,
    pub exponent: f32,
}

/// The incident light from one source, for a packet of fragments.
#[derive(Clone, Debug, Default)]
pub(crate) struct IncidentPacket {
    colour: Vec3,
    specular: Vec3,
    /// The direction to the light, if it is the same for all fragments and there is no attenuation.
    /// `to_light` and `strength` are then unused.
    uniform: Option<Vec3>,
    to_light: [PerFragment; 3],
    pub strength: PerFragment,
}

/// The incident light from one source at 16 fragments. A surface that faces the light receives
/// `colour * strength`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Incident<S: Simd> {
    /// The unit vector towards the light, in view space.
    pub to_light: Vec3s<S>,
    /// The light's own colour and intensity.
    pub colour: Vec3s<S>,
    /// The colour of its highlights. It is usually the same.
    pub specular: Vec3s<S>,
    /// The attenuation factor: the product of the distance, spot cone and shadow terms.
    pub strength: Floats<S>,
}

/// The incident light from all sources, for a packet of fragments.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Illumination<'a> {
    pub lights: &'a [IncidentPacket],
    pub is_studio: bool,
}

/// An iterator over the directional, point and spot lights at 16 fragments.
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

    /// The environment light from `direction`, for reflections. The studio lights have a smooth
    /// gradient as their environment. With a scene's own lights there is none.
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
        let simd = self.simd;
        let at = self.at;
        let incident = self.illumination.lights.split_off_first()?;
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
            specular: Vec3s::splat(simd, incident.specular),
            strength,
        })
    }
}

impl ViewLight {
    /// The unit vector towards the light from 16 points, and its attenuation there, without shadows.
    #[inline(always)]
    pub(super) fn at<S: Simd>(&self, points: Vec3s<S>) -> (Vec3s<S>, Floats<S>) {
        let simd = points.x.simd;
        match self.source {
            LightSource::Directional { to_light } => {
                (Vec3s::splat(simd, to_light), Floats::splat(simd, 1.0))
            }
            LightSource::Positional {
                position,
                falloff,
                cone,
            } => {
                let (to_light, mut strength) = falloff.towards(position, points);
                if let Some(cone) = cone {
                    strength *= cone.attenuation(to_light.dot(Vec3s::splat(simd, -cone.axis)));
                }
                (to_light, strength)
            }
        }
    }

    /// Computes the direction and attenuation of the light at `len` fragments, without shadows.
    pub fn illuminate<S: Simd>(
        &self,
        simd: S,
        positions: &[PerFragment; 3],
        len: usize,
        incident: &mut IncidentPacket,
    ) {
        kernel!(simd, {
            incident.colour = self.colour;
            incident.specular = self.specular;
            incident.uniform = None;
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
                        let (to_light, strength) =
                            falloff.towards(position, Vec3s::load(simd, positions, at));
                        to_light.store(&mut incident.to_light, at);
                        incident.strength.store(at, strength);
                    }
                    let Some(cone) = cone else { return };
                    for at in vector_starts(len) {
                        let cosine = Vec3s::load(simd, &incident.to_light, at)
                            .dot(Vec3s::splat(simd, -cone.axis));
                        incident.strength.store(
                            at,
                            incident.strength.load(simd, at) * cone.attenuation(cosine),
                        );
                    }
                }
            }
        });
    }
}

impl Falloff {
    /// The unit vector from 16 points towards a light at `position`, and its distance attenuation.
    #[inline(always)]
    fn towards<S: Simd>(&self, position: Vec3, points: Vec3s<S>) -> (Vec3s<S>, Floats<S>) {
        let offset = Vec3s::splat(points.x.simd, position) - points;
        let distance_squared = offset.dot(offset).at_least(f32::MIN_POSITIVE);
        let inv_distance = 1.0 / distance_squared.sqrt();
        (
            offset * inv_distance,
            self.attenuation(distance_squared, inv_distance),
        )
    }

    /// Distance attenuation at distance d. The window is that of glTF's KHR_lights_punctual.
    ///
    /// ```text
    /// attenuation = window / (constant + linear * d + quadratic * d²)
    /// window      = max(1 - (d / range)⁴, 0), or 1 without a range
    /// ```
    #[inline(always)]
    fn attenuation<S: Simd>(
        &self,
        distance_squared: Floats<S>,
        inv_distance: Floats<S>,
    ) -> Floats<S> {
        let strength = if (self.constant, self.linear, self.quadratic) == (0.0, 0.0, 1.0) {
            inv_distance * inv_distance
        } else {
            1.0 / (self.constant + distance_squared * (self.linear * inv_distance + self.quadratic))
        };
        let Some(range) = self.range else {
            return strength;
        };
        let ratio_squared = distance_squared * (1.0 / (range * range));
        strength * (1.0 - ratio_squared * ratio_squared).at_least(0.0)
    }
}

impl Cone {
    /// Spot attenuation, at an angle θ from the axis. `ramp²` is the soft edge of glTF's
    /// KHR_lights_punctual, and the power is COLLADA's falloff exponent.
    ///
    /// ```text
    /// attenuation = ramp² * cos(θ) ^ exponent
    /// ramp        = clamp((cos θ - cos outer) / (cos inner - cos outer), 0, 1)
    /// ```
    #[inline(always)]
    fn attenuation<S: Simd>(&self, cosine: Floats<S>) -> Floats<S> {
        let ramp = ((cosine - self.outer_cosine)
            * (1.0 / (self.inner_cosine - self.outer_cosine).max(1e-3)))
        .saturated();
        let cosine_power = if self.exponent > 0.0 {
            cosine.power(self.exponent)
        } else {
            Floats::splat(cosine.simd, 1.0)
        };
        ramp * ramp * cosine_power
    }
}
