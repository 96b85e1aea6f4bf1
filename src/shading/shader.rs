//! The trait that every shading model implements.

use super::{Illumination, Lights};
use crate::lanes::{Floats, PerFragment, Simd, Vec3s, kernel, vector_starts};
use fearless_simd::{Level, dispatch};
use std::{fmt, sync::Arc};

/// A shading model: how much of each light a surface reflects towards the eye.
///
/// The pipeline samples the material's maps before it calls `shade`, and adds ambient and emitted
/// light afterwards. Mark `shade` and all that it calls `#[inline(always)]`; see
/// [`lanes`](crate::lanes).
///
/// ```
/// use kawara::lanes::{FloatsExt, Simd, SimdFloat, Vec3s};
/// use kawara::shading::{Lights, Shader, Shading, Surface};
///
/// /// Lambert in a few flat bands.
/// struct Toon { bands: f32 }
///
/// impl Shader for Toon {
///     #[inline(always)]
///     fn shade<S: Simd>(&self, surface: &Surface<S>, lights: Lights<S>) -> Vec3s<S> {
///         let mut sum = surface.black();
///         for light in lights {
///             let cosine = surface.normal.dot(light.to_light).at_least(0.0);
///             sum += light.colour * light.strength * ((cosine * self.bands).ceil() / self.bands);
///         }
///         sum * surface.base * std::f32::consts::FRAC_1_PI
///     }
/// }
///
/// let material = kawara::Material::new(Shading::custom(Toon { bands: 3.0 }), kawara::Colour::WHITE);
/// ```
pub trait Shader: Send + Sync + 'static {
    /// The linear light that 16 fragments reflect. Each lane's result must depend on that lane alone.
    fn shade<S: Simd>(&self, surface: &Surface<S>, lights: Lights<S>) -> Vec3s<S>;
}

/// Sixteen fragments of one material, in view space.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Surface<S: Simd> {
    /// The base colour, multiplied by its map and the vertex colours.
    pub base: Vec3s<S>,
    /// The material's `reflectance_map`, or white.
    pub reflectance: Vec3s<S>,
    /// The unit normal of the visible side, with the normal map applied.
    pub normal: Vec3s<S>,
    /// The unit vector towards the eye.
    pub to_eye: Vec3s<S>,
    /// The position, in metres.
    pub position: Vec3s<S>,
    /// The mesh's first texture coordinates.
    pub uv: [Floats<S>; 2],
}

impl<S: Simd> Surface<S> {
    /// Zero in every lane: the initial value for a sum over the lights.
    #[inline(always)]
    pub fn black(&self) -> Vec3s<S> {
        Vec3s::splat(self.base.x.simd, glam::Vec3::ZERO)
    }
}

/// A packet of [`Surface`]s.
pub(crate) struct SurfacePacket<'a> {
    pub len: usize,
    pub base: &'a [PerFragment; 4],
    pub reflectance: Option<&'a [PerFragment; 4]>,
    pub normal: &'a [PerFragment; 3],
    pub to_eye: &'a [PerFragment; 3],
    pub position: &'a [PerFragment; 3],
    pub uv: &'a [PerFragment; 2],
}

/// Adds the light that each fragment of `packet` reflects to `colour`.
pub(super) fn shade_packet<S: Simd, M: Shader>(
    simd: S,
    shader: &M,
    packet: &SurfacePacket,
    illumination: Illumination,
    colour: &mut [PerFragment; 4],
) {
    kernel!(simd, {
        for at in vector_starts(packet.len) {
            let surface = Surface {
                base: Vec3s::load(simd, packet.base, at),
                reflectance: match packet.reflectance {
                    Some(reflectance) => Vec3s::load(simd, reflectance, at),
                    None => Vec3s::splat(simd, glam::Vec3::ONE),
                },
                normal: Vec3s::load(simd, packet.normal, at),
                to_eye: Vec3s::load(simd, packet.to_eye, at),
                position: Vec3s::load(simd, packet.position, at),
                uv: [packet.uv[0].load(simd, at), packet.uv[1].load(simd, at)],
            };
            let reflected = shader.shade(&surface, Lights::new(simd, illumination, at));
            (Vec3s::load(simd, colour, at) + reflected).store(colour, at);
        }
    });
}

type PacketShader =
    dyn Fn(Level, &SurfacePacket, Illumination, &mut [PerFragment; 4]) + Send + Sync;

/// A [`Shader`] of any type, compiled for every instruction set. It costs one indirect call for each packet.
#[derive(Clone)]
pub struct CustomShader {
    name: &'static str,
    shade: Arc<PacketShader>,
}

impl CustomShader {
    pub(super) fn new<M: Shader>(shader: M) -> Self {
        let shade = move |level: Level,
                          packet: &SurfacePacket,
                          light: Illumination,
                          colour: &mut [PerFragment; 4]| {
            dispatch!(level, simd => shade_packet(simd, &shader, packet, light, colour));
        };
        Self {
            name: std::any::type_name::<M>(),
            shade: Arc::new(shade),
        }
    }

    pub(super) fn shade(
        &self,
        level: Level,
        packet: &SurfacePacket,
        light: Illumination,
        colour: &mut [PerFragment; 4],
    ) {
        (self.shade)(level, packet, light, colour);
    }
}

impl fmt::Debug for CustomShader {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name)
    }
}
