//! The built-in shading models. Below, n is the normal, l points to the light, v to the eye, and h halfway between.

use super::{Lights, Shader, Surface};
use crate::lanes::{Floats, FloatsExt, Select, Simd, SimdBase, SimdFloat, SimdMask, Vec3s};
use glam::Vec3;
use std::f32::consts::FRAC_1_PI;

pub(super) struct Lambert;

impl Shader for Lambert {
    #[inline(always)]
    fn shade<S: Simd>(&self, surface: &Surface<S>, lights: Lights<S>) -> Vec3s<S> {
        let mut received = surface.black();
        for light in lights {
            received +=
                light.colour * (surface.normal.dot(light.to_light).at_least(0.0) * light.strength);
        }
        surface.base * received * FRAC_1_PI
    }
}

/// Phong and Blinn, as the common profile of COLLADA defines them.
pub(super) struct Glossy {
    pub highlight: Highlight,
    pub specular: Vec3,
    pub shininess: f32,
}

pub(super) enum Highlight {
    Phong,
    Blinn,
}

impl Shader for Glossy {
    #[inline(always)]
    fn shade<S: Simd>(&self, surface: &Surface<S>, lights: Lights<S>) -> Vec3s<S> {
        let (n, v) = (surface.normal, surface.to_eye);
        let (mut diffuse, mut specular) = (surface.black(), surface.black());
        for light in lights {
            let l = light.to_light;
            let n_l = n.dot(l);
            diffuse += light.colour * (n_l.at_least(0.0) * light.strength);
            if self.specular != Vec3::ZERO {
                let alignment = match self.highlight {
                    Highlight::Phong => (n * (2.0 * n_l) - l).dot(v),
                    Highlight::Blinn => n.dot((l + v).normalize()),
                };
                let highlight = alignment.saturated().power(self.shininess);
                specular += light.colour
                    * n_l
                        .simd_gt(0.0)
                        .select(highlight * light.strength, Floats::splat(n_l.simd, 0.0));
            }
        }
        (surface.base * diffuse + surface.finish * self.specular * specular) * FRAC_1_PI
    }
}

/// Appendix B of the glTF 2.0 specification: GGX microfacets, Smith's masking and Schlick's Fresnel term.
pub(super) struct MetallicRoughness {
    pub metallic: f32,
    pub roughness: f32,
}

/// A perfect mirror would show a point of light in no pixel at all.
const LEAST_ROUGHNESS: f32 = 0.045;
/// What paint, plastic and stone reflect head-on.
const DIELECTRIC_REFLECTANCE: f32 = 0.04;

impl Shader for MetallicRoughness {
    #[inline(always)]
    fn shade<S: Simd>(&self, surface: &Surface<S>, lights: Lights<S>) -> Vec3s<S> {
        let (n, v) = (surface.normal, surface.to_eye);
        let metallic = surface.finish.z * self.metallic;
        let roughness = (surface.finish.y * self.roughness).at_least(LEAST_ROUGHNESS);
        let alpha2 = (roughness * roughness) * (roughness * roughness);
        let n_v = n.dot(v);
        let from_eye = masking(n_v.abs(), alpha2);

        let mut sum = surface.black();
        if let Some(mirrored) = lights.surroundings(n * (2.0 * n_v) - v) {
            sum = surface.base * (metallic * mirrored.lerp(0.25, roughness));
        }
        let diffuse = surface.base * ((1.0 - metallic) * (1.0 - DIELECTRIC_REFLECTANCE));
        let head_on = surface.base * metallic + (1.0 - metallic) * DIELECTRIC_REFLECTANCE;
        for light in lights {
            let n_l = n.dot(light.to_light);
            let lit = (n_l * light.strength).simd_gt(0.0);
            if !lit.any_true() {
                continue;
            }
            // h = (l + v) / |l + v| is never needed itself: only |l + v|² and n·(l + v) are.
            let halfway = light.to_light + v;
            let length2 = halfway.dot(halfway);
            let n_halfway = (n_l + n_v).at_least(0.0);

            // `microfacets` is π·D·V. D's divisor is the square of `spread / length2`, and V's is the two maskings.
            let spread =
                (length2 - n_halfway * n_halfway).at_least(0.0) + n_halfway * n_halfway * alpha2;
            let divisor = spread * spread * from_eye * masking(n_l, alpha2);
            let microfacets = alpha2 * length2 * length2 / divisor.at_least(f32::MIN_POSITIVE);

            // v·h = |l + v| / 2.
            let grazing = 1.0 - 0.5 * length2.sqrt();
            let fresnel = (grazing * grazing) * (grazing * grazing) * grazing;
            let received = n_l * (light.strength * FRAC_1_PI);
            let glancing = received * fresnel;
            let entering = received - glancing;
            let with_light = sum
                + light.colour * diffuse * entering
                + light.colour * (head_on * entering + glancing) * microfacets;
            // Each lane gets what it would if it were alone, even from a light that is not finite.
            sum = Vec3s::select(lit, with_light, sum);
        }
        sum
    }
}

#[inline(always)]
fn masking<S: Simd>(cosine: Floats<S>, alpha2: Floats<S>) -> Floats<S> {
    cosine + (alpha2 + (1.0 - alpha2) * cosine * cosine).sqrt()
}
