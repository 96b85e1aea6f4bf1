//! The lighting equation of fixed-function OpenGL, for one light at 16 vertices.
//!
//! ```text
//! reflected = attenuation * (ambient * base + (colour * base * n·l + highlight) / π)
//! highlight = light's specular * specular * (n·h)^shininess,   where n·l > 0
//! ```

use super::ViewLight;
use crate::lanes::{FloatsExt, Simd, SimdBase, SimdMask, Vec3s};
use glam::Vec3;
use std::f32::consts::FRAC_1_PI;

/// Sixteen vertices in view space.
#[derive(Clone, Copy)]
pub(crate) struct Vertices<S: Simd> {
    pub position: Vec3s<S>,
    /// Of length 1.
    pub normal: Vec3s<S>,
    /// Of length 1.
    pub to_eye: Vec3s<S>,
}

/// A material's factors in the equation.
#[derive(Clone, Copy)]
pub(crate) struct Gouraud {
    pub base: Vec3,
    pub specular: Vec3,
    pub shininess: f32,
}

impl Gouraud {
    #[inline(always)]
    pub fn reflected<S: Simd>(&self, light: &ViewLight, vertices: &Vertices<S>) -> Vec3s<S> {
        let simd = vertices.position.x.simd;
        let (l, attenuation) = light.at(vertices.position);
        let n_l = vertices.normal.dot(l);
        let diffuse = Vec3s::splat(simd, light.colour * self.base * FRAC_1_PI);
        let mut reflected = diffuse * n_l.at_least(0.0) + light.ambient * self.base;

        let specular = light.specular * self.specular * FRAC_1_PI;
        if specular != Vec3::ZERO {
            let n_h = vertices.normal.dot((l + vertices.to_eye).normalize());
            // xˢ <= exp(s * (x - 1)), so the highlight is under e⁻⁹ elsewhere, and the power is skipped.
            let has_highlight = n_l.simd_gt(0.0) & ((n_h - 1.0) * self.shininess).simd_gt(-9.0);
            if has_highlight.any_true() {
                let highlight = n_h.saturated().power(self.shininess);
                let with_highlight = reflected + Vec3s::splat(simd, specular) * highlight;
                reflected = Vec3s::select(has_highlight, with_highlight, reflected);
            }
        }
        reflected * attenuation
    }
}
