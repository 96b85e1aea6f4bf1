//! The built-in shading models.
//!
//! In the equations, n is the surface normal, l points to the light, v points to the eye, and
//! h = normalize(l + v) is the half vector. All have length 1. `n_l` is the dot product n·l.

use super::{Lights, Shader, Surface};
use crate::lanes::{Floats, FloatsExt, Select, Simd, SimdBase, SimdFloat, SimdMask, Vec3s};
use glam::Vec3;
use std::f32::consts::FRAC_1_PI;

/// Lambertian (ideal diffuse) reflection.
///
/// ```text
/// reflected = Σ light * (base / π) * max(n·l, 0)
/// ```
pub(super) struct Lambert;

impl Shader for Lambert {
    #[inline(always)]
    fn shade<S: Simd>(&self, surface: &Surface<S>, lights: Lights<S>) -> Vec3s<S> {
        let mut irradiance = surface.black();
        for light in lights {
            let n_l = surface.normal.dot(light.to_light).at_least(0.0);
            irradiance += light.colour * (n_l * light.strength);
        }
        surface.base * irradiance * FRAC_1_PI
    }
}

/// The Phong and Blinn-Phong models, as the common profile of COLLADA defines them.
///
/// ```text
/// reflected = Σ light * (base * n·l + specular * cosine^shininess) / π,   where n·l > 0
/// ```
pub(super) struct Glossy {
    pub highlight: Highlight,
    pub specular: Vec3,
    pub shininess: f32,
}

/// Which cosine sets the specular highlight.
pub(super) enum Highlight {
    /// r·v, where r = 2 (n·l) n - l is the direction of mirror reflection.
    Phong,
    /// n·h.
    Blinn,
}

impl Shader for Glossy {
    #[inline(always)]
    fn shade<S: Simd>(&self, surface: &Surface<S>, lights: Lights<S>) -> Vec3s<S> {
        let n = surface.normal;
        let v = surface.to_eye;
        let mut diffuse = surface.black();
        let mut specular = surface.black();
        for light in lights {
            let l = light.to_light;
            let n_l = n.dot(l);
            diffuse += light.colour * (n_l.at_least(0.0) * light.strength);
            if self.specular != Vec3::ZERO {
                let cosine = match self.highlight {
                    Highlight::Phong => (n * (2.0 * n_l) - l).dot(v),
                    Highlight::Blinn => n.dot((l + v).normalize()),
                };
                let highlight = cosine.saturated().power(self.shininess) * light.strength;
                let zero = Floats::splat(n_l.simd, 0.0);
                specular += light.specular * n_l.simd_gt(0.0).select(highlight, zero);
            }
        }
        (surface.base * diffuse + surface.reflectance * self.specular * specular) * FRAC_1_PI
    }
}

/// The microfacet BRDF (bidirectional reflectance distribution function) of glTF 2.0, appendix B.
///
/// ```text
/// reflected = Σ light * brdf * n·l
/// brdf      = (1 - metallic) * (1 - F(0.04)) * base / π  +  F(f0) * D * V
/// f0        = mix(0.04, base, metallic)
/// α         = roughness²
///
/// F(f0) = f0 + (1 - f0) * (1 - v·h)⁵           Fresnel term, by Schlick's approximation
/// D     = α² / (π * ((n·h)² * (α² - 1) + 1)²)  GGX distribution of microfacet normals
/// V     = 1 / (2 * (n·v * s(n·l) + n·l * s(n·v)))   height-correlated Smith visibility
/// s(x)  = sqrt(α² + (1 - α²) * x²)
/// ```
pub(super) struct MetallicRoughness {
    pub metallic: f32,
    pub roughness: f32,
}

/// With a roughness of 0, the highlight of a point light would be too small to cover any pixel.
const MIN_ROUGHNESS: f32 = 0.045;
/// The reflectance at normal incidence of a dielectric (non-metal), such as paint or stone.
const DIELECTRIC_F0: f32 = 0.04;

impl Shader for MetallicRoughness {
    #[inline(always)]
    fn shade<S: Simd>(&self, surface: &Surface<S>, lights: Lights<S>) -> Vec3s<S> {
        let n = surface.normal;
        let v = surface.to_eye;
        let metallic = surface.reflectance.z * self.metallic;
        let roughness = (surface.reflectance.y * self.roughness).at_least(MIN_ROUGHNESS);
        let alpha2 = (roughness * roughness) * (roughness * roughness);
        let n_v = n.dot(v);
        let smith_of_eye = smith_term(n_v, alpha2);

        let mut reflected = surface.black();
        if let Some(environment) = lights.surroundings(n * (2.0 * n_v) - v) {
            reflected = surface.base * (metallic * environment.lerp(0.25, roughness));
        }
        let diffuse = surface.base * ((1.0 - metallic) * (1.0 - DIELECTRIC_F0));
        let f0 = surface.base * metallic + (1.0 - metallic) * DIELECTRIC_F0;
        for light in lights {
            let n_l = n.dot(light.to_light);
            let lit = (n_l * light.strength).simd_gt(0.0);
            if !lit.any_true() {
                continue;
            }
            // h is not normalized: n·h = (n·l + n·v) / |l + v|, and v·h = |l + v| / 2.
            let h = light.to_light + v;
            let h_h = h.dot(h);
            let n_h = (n_l + n_v).at_least(0.0);

            // π * D * V, with one division. `d_root / h_h` is (n·h)² * (α² - 1) + 1.
            let d_root = (h_h - n_h * n_h).at_least(0.0) + n_h * n_h * alpha2;
            let inv_v = 2.0 * (n_v.abs() * smith_term(n_l, alpha2) + n_l * smith_of_eye);
            let denominator = (d_root * d_root * inv_v).at_least(f32::MIN_POSITIVE);
            let pi_d_v = alpha2 * h_h * h_h / denominator;

            // With p = (1 - v·h)⁵, F(f0) = f0 * (1 - p) + p, and 1 - F(0.04) = 0.96 * (1 - p).
            let one_minus_v_h = 1.0 - 0.5 * h_h.sqrt();
            let squared = one_minus_v_h * one_minus_v_h;
            let p = squared * squared * one_minus_v_h;
            let weight = n_l * (light.strength * FRAC_1_PI);
            let times_p = weight * p;
            let times_one_minus_p = weight - times_p;
            let with_light = reflected
                + light.colour * diffuse * times_one_minus_p
                + light.colour * (f0 * times_one_minus_p + times_p) * pi_d_v;
            // Selecting keeps each lane independent of the others, even if a light is not finite.
            reflected = Vec3s::select(lit, with_light, reflected);
        }
        reflected
    }
}

/// s(cosine) in the equation of V.
#[inline(always)]
fn smith_term<S: Simd>(cosine: Floats<S>, alpha2: Floats<S>) -> Floats<S> {
    (alpha2 + (1.0 - alpha2) * cosine * cosine).sqrt()
}
