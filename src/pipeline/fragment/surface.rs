//! Shading: a material's maps, then its shading model.
//!
//! In: a strip of interpolated fragments. Out: their colours in linear light.

use super::texture::{ALPHA, RED, TextureUnit};
use super::{Fragments, Packed, Recipe};
use crate::colour::{Colour, srgb_from_linear};
use crate::lanes::{
    Floats, FloatsExt, Select, Simd, SimdBase, Strip, Vec3s, kernel, vector_starts,
};
use crate::math::Vec3;
use crate::pipeline::frame::Frame;
use crate::pipeline::lighting::Lighting;
use crate::pipeline::screen::Screen;
use crate::scene::AlphaMode;
use crate::shading::{Arrival, Illumination, Shading, SurfaceStrips};
use std::ops::Range;

/// The strips that shading works in.
#[derive(Default)]
pub(in crate::pipeline) struct Shaded {
    /// The result, with premultiplied alpha.
    pub colour: [Strip; 4],
    /// The base colour and the opacity.
    pub base: [Strip; 4],
    finish: [Strip; 4],
    /// Whichever other map was sampled last.
    texels: [Strip; 4],
    pub normal: [Strip; 3],
    to_eye: [Strip; 3],
    position: [Strip; 3],
    /// By lamp.
    pub arrivals: Vec<Arrival>,
    texture_unit: TextureUnit,
}

const WHITE: [f32; 4] = [1.0; 4];

impl Shaded {
    /// Finds only the opacity, in `base[3]`.
    pub fn find_opacity<S: Simd>(&mut self, simd: S, strip: &Packed) {
        kernel!(simd, {
            self.find_base::<S, ALPHA>(simd, strip.fragments, strip.recipe);
        });
    }

    /// Finds `colour`, no brighter than `ceiling`.
    #[inline]
    pub fn find_colour<S: Simd>(&mut self, simd: S, strip: &Packed, frame: &Frame, ceiling: f32) {
        self.prepare(simd, strip, frame);
        if strip.recipe.lit {
            self.reflect(
                simd,
                strip,
                0..frame.lighting.lamps.len(),
                frame.lighting.studio,
            );
        }
        self.finish(simd, strip, ceiling);
    }

    /// Samples the maps and, for a lit material, starts `colour` with the ambient light.
    pub fn prepare<S: Simd>(&mut self, simd: S, strip: &Packed, frame: &Frame) {
        kernel!(simd, {
            self.find_base::<S, RED>(simd, strip.fragments, strip.recipe);
            if frame.screen.ignores_linear_light() {
                self.base[..3]
                    .iter_mut()
                    .flat_map(|strip| &mut strip.0)
                    .for_each(|value| *value = srgb_from_linear(*value));
            }
            if strip.recipe.lit {
                self.prepare_for_light(simd, strip.fragments, strip.recipe, frame);
            }
        });
    }

    /// Adds what the shading model makes of `lamps` to `colour`.
    #[inline]
    pub fn reflect<S: Simd>(&mut self, simd: S, strip: &Packed, lamps: Range<usize>, studio: bool) {
        let surfaces = SurfaceStrips {
            len: strip.fragments.len,
            base: &self.base,
            finish: strip.recipe.finish.map(|_| &self.finish),
            normal: &self.normal,
            to_eye: &self.to_eye,
            position: &self.position,
            uv: &strip.fragments.channels[0].uv,
        };
        let illumination = Illumination {
            arrivals: &self.arrivals[lamps],
            studio,
        };
        strip
            .recipe
            .material
            .shading
            .shade(simd, &surfaces, illumination, &mut self.colour);
    }

    /// Adds emitted light, clamps, and multiplies by the opacity.
    pub fn finish<S: Simd>(&mut self, simd: S, strip: &Packed, ceiling: f32) {
        kernel!(simd, {
            let Packed {
                fragments, recipe, ..
            } = *strip;
            let material = recipe.material;
            let emissive = if recipe.emits {
                material.emissive
            } else {
                Vec3::ZERO
            };
            let emissive_map = recipe.emissive.filter(|_| emissive != Vec3::ZERO);
            if let Some(map) = emissive_map {
                self.texture_unit.sample::<S, RED>(
                    simd,
                    map,
                    fragments,
                    Colour::from(emissive).to_array(),
                    &mut self.texels,
                );
            }

            let blended =
                material.alpha.is_blended() || matches!(material.shading, Shading::ShadowCatcher);
            let ceiling = if material.alpha == AlphaMode::Add {
                f32::MAX
            } else {
                ceiling
            };
            for at in vector_starts(fragments.len) {
                let reflected =
                    Vec3s::load(simd, if recipe.lit { &self.colour } else { &self.base }, at);
                let emitted = if emissive_map.is_some() {
                    Vec3s::load(simd, &self.texels, at)
                } else {
                    Vec3s::splat(simd, emissive)
                };
                let colour = (reflected + emitted).clamp(0.0, ceiling);
                if blended {
                    let opacity = self.base[3].load(simd, at).saturated();
                    (colour * opacity).store(&mut self.colour, at);
                    // Light that is only added hides nothing.
                    self.colour[3].store(
                        at,
                        if material.alpha == AlphaMode::Add {
                            Floats::splat(simd, 0.0)
                        } else {
                            opacity
                        },
                    );
                } else {
                    colour.store(&mut self.colour, at);
                    self.colour[3].store(at, Floats::splat(simd, 1.0));
                }
            }
        });
    }

    /// The base factor, times its map, the vertex colours and the opacity map: the channels from `FIRST` on.
    #[inline(always)]
    fn find_base<S: Simd, const FIRST: usize>(
        &mut self,
        simd: S,
        fragments: &Fragments,
        recipe: &Recipe,
    ) {
        let factor = recipe.material.base.to_array();
        match recipe.base {
            Some(map) => {
                self.texture_unit
                    .sample::<S, FIRST>(simd, map, fragments, factor, &mut self.base)
            }
            None => {
                for at in vector_starts(fragments.len) {
                    for (strip, &value) in self.base[FIRST..].iter_mut().zip(&factor[FIRST..]) {
                        strip.store(at, Floats::splat(simd, value));
                    }
                }
            }
        }
        if recipe.needs_colours {
            for (base, colour) in self.base[FIRST..]
                .iter_mut()
                .zip(&fragments.colour[FIRST..])
            {
                multiply(simd, base, colour, fragments.len);
            }
        }
        if let Some(map) = recipe.opacity {
            self.texture_unit
                .sample::<S, ALPHA>(simd, map, fragments, WHITE, &mut self.texels);
            multiply(simd, &mut self.base[3], &self.texels[3], fragments.len);
        }
    }

    #[inline(always)]
    fn prepare_for_light<S: Simd>(
        &mut self,
        simd: S,
        fragments: &Fragments,
        recipe: &Recipe,
        frame: &Frame,
    ) {
        let (material, lighting, len) = (recipe.material, &frame.lighting, fragments.len);
        self.find_geometry(simd, fragments, recipe, &frame.screen);

        self.arrivals
            .resize_with(lighting.lamps.len(), Arrival::default);
        if matches!(material.shading, Shading::ShadowCatcher) {
            return self.catch_shadows(simd, len, lighting);
        }
        // Shadows are looked up before the normal map bends the normals.
        for (lamp, arrival) in lighting.lamps.iter().zip(&mut self.arrivals) {
            lamp.shine(simd, &self.position, len, arrival);
            if let Some(map) = lamp.shadow {
                lighting.shadows[map].look_up(
                    simd,
                    &self.position,
                    &self.normal,
                    len,
                    &mut arrival.strength,
                );
            }
        }

        if let Some(map) = recipe.normal {
            self.texture_unit
                .sample::<S, RED>(simd, map, fragments, WHITE, &mut self.texels);
            self.bend_normals(simd, fragments, material.normal_scale);
        }
        if let Some(map) = recipe.finish {
            self.texture_unit
                .sample::<S, RED>(simd, map, fragments, WHITE, &mut self.finish);
        }
        let occlusion = match (recipe.occlusion, recipe.finish) {
            (None, _) => None,
            // glTF models often keep occlusion, roughness and metal in one image.
            (Some(occlusion), Some(finish)) if occlusion.reads_like(finish) => {
                Some(&self.finish[0])
            }
            (Some(map), _) => {
                self.texture_unit
                    .sample::<S, RED>(simd, map, fragments, WHITE, &mut self.texels);
                Some(&self.texels[0])
            }
        };

        let (on_base, fixed) = match material.ambient {
            Some(reflects) => (Vec3::splat(lighting.fill), lighting.ambient * reflects),
            None => (lighting.ambient + lighting.fill, Vec3::ZERO),
        };
        for at in vector_starts(len) {
            let mut ambient = Vec3s::load(simd, &self.base, at) * on_base + fixed;
            if let Some(occlusion) = occlusion {
                ambient *= Floats::splat(simd, 1.0)
                    .lerp(occlusion.load(simd, at), material.occlusion_strength);
            }
            ambient.store(&mut self.colour, at);
        }
    }

    /// A fragment lies on its pixel's ray, so its position needs no attribute but depth.
    #[inline(always)]
    fn find_geometry<S: Simd>(
        &mut self,
        simd: S,
        fragments: &Fragments,
        recipe: &Recipe,
        screen: &Screen,
    ) {
        let projection = &screen.projection;
        let per_pixel = 1.0 / (screen.pixels_per_ndc * projection.scale.as_vec2());
        let at_centre = (-projection.centre / projection.scale).as_vec2();
        for at in vector_starts(fragments.len) {
            Vec3s::load(simd, &fragments.normal, at)
                .normalize()
                .store(&mut self.normal, at);
            let [x, y] = fragments.on_screen(simd, at);
            let ray = Vec3s {
                x: x * per_pixel.x + at_centre.x,
                y: y * per_pixel.y + at_centre.y,
                z: Floats::splat(simd, 1.0),
            };
            let to_eye = if projection.perspective {
                -ray.normalize()
            } else {
                Vec3s::splat(simd, Vec3::NEG_Z)
            };
            to_eye.store(&mut self.to_eye, at);
            if recipe.needs_depth {
                let z = fragments.depth.load(simd, at);
                if projection.perspective {
                    ray * z
                } else {
                    Vec3s { z, ..ray }
                }
                .store(&mut self.position, at);
            }
        }
    }

    /// Applies the normal map in `texels`.
    #[inline(always)]
    fn bend_normals<S: Simd>(&mut self, simd: S, fragments: &Fragments, scale: f32) {
        for at in vector_starts(fragments.len) {
            let normal = Vec3s::load(simd, &self.normal, at);
            let tangent = Vec3s::load(simd, &fragments.tangent, at).normalize();
            let bitangent = normal.cross(tangent) * fragments.hand.load(simd, at);
            let bump =
                (Vec3s::load(simd, &self.texels, at) * 2.0 - 1.0) * Vec3::new(scale, scale, 1.0);
            (tangent * bump.x + bitangent * bump.y + normal * bump.z)
                .normalize()
                .store(&mut self.normal, at);
        }
    }

    /// Black, and as opaque as the shadows are deep.
    #[inline(always)]
    fn catch_shadows<S: Simd>(&mut self, simd: S, len: usize, lighting: &Lighting) {
        let [depth, unshadowed, ..] = &mut self.texels;
        depth.0.fill(0.0);
        for (lamp, arrival) in lighting.lamps.iter().zip(&mut self.arrivals) {
            lamp.shine(simd, &self.position, len, arrival);
            let Some(map) = lamp.shadow else { continue };
            unshadowed.0.fill(1.0);
            lighting.shadows[map].look_up(simd, &self.position, &self.normal, len, unshadowed);
            for at in vector_starts(len) {
                let (so_far, reaches) = (
                    depth.load(simd, at),
                    arrival.strength.load(simd, at).simd_gt(0.0),
                );
                let shadow = (1.0 - unshadowed.load(simd, at)) / lighting.shadows.len() as f32;
                depth.store(at, reaches.select(so_far + shadow, so_far));
            }
        }
        multiply(simd, &mut self.base[3], depth, len);
        self.colour.fill(Strip::default());
    }
}

#[inline(always)]
fn multiply<S: Simd>(simd: S, strip: &mut Strip, factor: &Strip, len: usize) {
    for at in vector_starts(len) {
        strip.store(at, strip.load(simd, at) * factor.load(simd, at));
    }
}
