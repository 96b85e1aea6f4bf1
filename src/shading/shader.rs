//! The door that every shading model comes in by.

use super::{Illumination, Lights};
use crate::lanes::{Floats, Simd, Strip, Vec3s, kernel, vector_starts};
use fearless_simd::{Level, dispatch};
use std::{fmt, sync::Arc};

/// A shading model: how much of each light a surface sends to the eye.
///
/// The pipeline does the rest: it samples the material's maps before, and adds ambient and emitted light after.
/// Mark `shade` and all that it calls `#[inline(always)]`; see [`lanes`](crate::lanes).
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
///             let facing = surface.normal.dot(light.to_light).at_least(0.0);
///             sum += light.colour * light.strength * ((facing * self.bands).ceil() / self.bands);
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
    /// The base colour, with its map and the vertex colours.
    pub base: Vec3s<S>,
    /// The material's `finish_map`, or white.
    pub finish: Vec3s<S>,
    /// Of length 1, with the normal map applied, on the side that is seen.
    pub normal: Vec3s<S>,
    /// Of length 1.
    pub to_eye: Vec3s<S>,
    /// In metres.
    pub position: Vec3s<S>,
    /// The mesh's first texture coordinates.
    pub uv: [Floats<S>; 2],
}

impl<S: Simd> Surface<S> {
    /// No light: the start of a sum.
    #[inline(always)]
    pub fn black(&self) -> Vec3s<S> {
        Vec3s::splat(self.base.x.simd, glam::Vec3::ZERO)
    }
}

/// A strip of [`Surface`]s.
pub(crate) struct SurfaceStrips<'a> {
    pub len: usize,
    pub base: &'a [Strip; 4],
    pub finish: Option<&'a [Strip; 4]>,
    pub normal: &'a [Strip; 3],
    pub to_eye: &'a [Strip; 3],
    pub position: &'a [Strip; 3],
    pub uv: &'a [Strip; 2],
}

/// Adds what `shader` gives for each fragment to `colour`.
pub(super) fn shade_strip<S: Simd, M: Shader>(
    simd: S,
    shader: &M,
    strips: &SurfaceStrips,
    illumination: Illumination,
    colour: &mut [Strip; 4],
) {
    kernel!(simd, {
        for at in vector_starts(strips.len) {
            let surface = Surface {
                base: Vec3s::load(simd, strips.base, at),
                finish: match strips.finish {
                    Some(finish) => Vec3s::load(simd, finish, at),
                    None => Vec3s::splat(simd, glam::Vec3::ONE),
                },
                normal: Vec3s::load(simd, strips.normal, at),
                to_eye: Vec3s::load(simd, strips.to_eye, at),
                position: Vec3s::load(simd, strips.position, at),
                uv: [strips.uv[0].load(simd, at), strips.uv[1].load(simd, at)],
            };
            let reflected = shader.shade(&surface, Lights::new(simd, illumination, at));
            (Vec3s::load(simd, colour, at) + reflected).store(colour, at);
        }
    });
}

type StripShader = dyn Fn(Level, &SurfaceStrips, Illumination, &mut [Strip; 4]) + Send + Sync;

/// A [`Shader`] of any type, compiled for every instruction set. It costs one indirect call for each strip.
#[derive(Clone)]
pub struct CustomShader {
    name: &'static str,
    shade: Arc<StripShader>,
}

impl CustomShader {
    pub(super) fn new<M: Shader>(shader: M) -> Self {
        let shade = move |level: Level,
                          strips: &SurfaceStrips,
                          light: Illumination,
                          colour: &mut [Strip; 4]| {
            dispatch!(level, simd => shade_strip(simd, &shader, strips, light, colour));
        };
        Self {
            name: std::any::type_name::<M>(),
            shade: Arc::new(shade),
        }
    }

    pub(super) fn shade(
        &self,
        level: Level,
        strips: &SurfaceStrips,
        light: Illumination,
        colour: &mut [Strip; 4],
    ) {
        (self.shade)(level, strips, light, colour);
    }
}

impl fmt::Debug for CustomShader {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name)
    }
}
