//! The fragment shader: a material's textures, the lights, and its shading model.
//!
//! In: a packet of interpolated fragments. Out: their colours, in linear light.
//!
//! ```text
//! base   = base factor * base map * vertex colour
//! colour = ambient * base * occlusion  +  Σ reflected light  +  emission
//! ```

use super::cube_map::CubeMapUnit;
use super::inputs::ShaderInputs;
use super::shadows::ShadowLookup;
use super::skybox::SkyboxShader;
use super::texture::{ALPHA, RED, TextureUnit};
use super::{Fragments, Lighting, Packet};
use crate::colour::Colour;
use crate::lanes::{
    Floats, FloatsExt, PerFragment, Select, Simd, SimdBase, Vec3s, kernel, vector_starts,
};
use crate::math::{Vec2, Vec3};
use crate::pipeline::frame::{Frame, ViewState};
use crate::scene::{AlphaMode, Fog, Material};
use crate::shading::{Illumination, IncidentPacket, Shading, SurfacePacket};
use std::ops::Range;

/// The arrays that shading works in.
#[derive(Default)]
pub(in crate::pipeline) struct FragmentShader {
    /// The result, with premultiplied alpha.
    pub colour: [PerFragment; 4],
    /// The base colour and the opacity.
    pub base: [PerFragment; 4],
    reflectance: [PerFragment; 4],
    /// Whichever other texture was sampled last.
    texels: [PerFragment; 4],
    pub normal: [PerFragment; 3],
    to_eye: [PerFragment; 3],
    position: [PerFragment; 3],
    /// By light.
    pub incident: Vec<IncidentPacket>,
    texture_unit: TextureUnit,
    /// Allocated when a cube map is first sampled.
    cube_map_unit: Option<Box<CubeMapUnit>>,
    pub skybox: SkyboxShader,
}

const WHITE: [f32; 4] = [1.0; 4];

impl FragmentShader {
    /// Computes `colour`.
    #[inline]
    pub fn compute_colour<S: Simd>(&mut self, simd: S, packet: &Packet, frame: &Frame) {
        self.prepare(simd, packet, frame);
        if packet.inputs.is_lit {
            let lighting = &frame.lighting;
            self.add_reflected(
                simd,
                packet,
                lighting,
                0..lighting.lights.len(),
                lighting.is_studio,
            );
        }
        self.add_emission_and_premultiply(simd, packet, packet.inputs.fog, frame.view.max_colour());
    }

    /// Computes only the opacity, in `base[3]`.
    pub fn compute_opacity<S: Simd>(&mut self, simd: S, packet: &Packet) {
        kernel!(simd, {
            self.compute_base::<S, ALPHA>(simd, packet.fragments, packet.inputs);
        });
    }

    /// Samples the textures. For a lit material, it also sets `colour` to the ambient term.
    pub fn prepare<S: Simd>(&mut self, simd: S, packet: &Packet, frame: &Frame) {
        kernel!(simd, {
            self.compute_base::<S, RED>(simd, packet.fragments, packet.inputs);
            if let Some(cube_map) = packet.inputs.cube_map {
                let Fragments { cube, len, .. } = packet.fragments;
                let unit = self.cube_map_unit.get_or_insert_default();
                unit.sample(simd, cube_map, frame, cube, *len);
                for (base, texels) in self.base[..3].iter_mut().zip(&unit.colour) {
                    multiply(simd, base, texels, *len);
                }
            }
            if packet.inputs.vertex_lighting.is_some() {
                let fragments = packet.fragments;
                for at in vector_starts(fragments.len) {
                    let light = Vec3s::load(simd, &fragments.light_terms[0], at);
                    (Vec3s::load(simd, &self.base, at) * light).store(&mut self.colour, at);
                }
                if packet.inputs.needs_normals {
                    self.compute_geometry(simd, fragments, packet.inputs, &frame.view);
                }
            } else if packet.inputs.is_lit {
                self.prepare_for_lighting(simd, packet.fragments, packet.inputs, frame);
            }
        });
    }

    /// Adds to `colour` what the shading model reflects of some `lights`.
    #[inline]
    pub fn add_reflected<S: Simd>(
        &mut self,
        simd: S,
        packet: &Packet,
        lighting: &Lighting,
        lights: Range<usize>,
        is_studio: bool,
    ) {
        if let Some(at_vertices) = &packet.inputs.vertex_lighting {
            let terms = at_vertices
                .separate
                .iter()
                .zip(&packet.fragments.light_terms[1..]);
            for (&index, term) in terms.filter(|(index, _)| lights.contains(index)) {
                self.add_light_term(
                    simd,
                    packet,
                    term,
                    lighting.shadow_map(index, packet.inputs.material),
                );
            }
            return;
        }
        let surfaces = SurfacePacket {
            len: packet.fragments.len,
            base: &self.base,
            reflectance: packet.inputs.reflectance.map(|_| &self.reflectance),
            normal: &self.normal,
            to_eye: &self.to_eye,
            position: &self.position,
            uv: &packet.fragments.channels[0].uv,
        };
        let illumination = Illumination {
            lights: &self.incident[lights],
            is_studio,
        };
        packet
            .inputs
            .material
            .shading
            .shade(simd, &surfaces, illumination, &mut self.colour);
    }

    /// Adds one light's term of Gouraud shading, where it is not in shadow.
    fn add_light_term<S: Simd>(
        &mut self,
        simd: S,
        packet: &Packet,
        term: &[PerFragment; 3],
        shadow_map: Option<&ShadowLookup>,
    ) {
        let len = packet.fragments.len;
        kernel!(simd, {
            let unshadowed = &mut self.texels[0];
            for at in vector_starts(len) {
                unshadowed.store(at, Floats::splat(simd, 1.0));
            }
            if let Some(map) = shadow_map {
                map.attenuate(simd, &self.position, &self.normal, len, unshadowed);
            }
            for at in vector_starts(len) {
                let light = Vec3s::load(simd, term, at) * unshadowed.load(simd, at);
                let reflected = Vec3s::load(simd, &self.base, at) * light;
                (Vec3s::load(simd, &self.colour, at) + reflected).store(&mut self.colour, at);
            }
        });
    }

    /// Computes `incident`, from the position and the normal.
    #[inline(always)]
    pub fn compute_incident<S: Simd>(
        &mut self,
        simd: S,
        material: &Material,
        lighting: &Lighting,
        len: usize,
    ) {
        self.incident
            .resize_with(lighting.lights.len(), IncidentPacket::default);
        for (index, incident) in self.incident.iter_mut().enumerate() {
            lighting.lights[index].illuminate(simd, &self.position, len, incident);
            if let Some(map) = lighting.shadow_map(index, material) {
                map.attenuate(
                    simd,
                    &self.position,
                    &self.normal,
                    len,
                    &mut incident.strength,
                );
            }
        }
    }

    /// Adds the emitted light and the fog, clamps the colour to `max`, and multiplies it by the opacity.
    pub fn add_emission_and_premultiply<S: Simd>(
        &mut self,
        simd: S,
        packet: &Packet,
        fog: Option<&Fog>,
        max: f32,
    ) {
        kernel!(simd, {
            let Packet {
                fragments, inputs, ..
            } = *packet;
            let material = inputs.material;
            let emissive = if inputs.shows_emission {
                material.emissive
            } else {
                Vec3::ZERO
            };
            let emissive_map = if emissive == Vec3::ZERO {
                None
            } else {
                inputs.emissive
            };
            if let Some(map) = emissive_map {
                let factor = Colour::from(emissive).to_array();
                self.texture_unit
                    .sample::<S, RED>(simd, map, fragments, factor, &mut self.texels);
            }

            let is_blended =
                material.alpha.is_blended() || matches!(material.shading, Shading::ShadowCatcher);
            let is_additive = material.alpha == AlphaMode::Add;
            let max = if is_additive { f32::MAX } else { max };
            for at in vector_starts(fragments.len) {
                let reflected = if inputs.is_lit {
                    &self.colour
                } else {
                    &self.base
                };
                let reflected = Vec3s::load(simd, reflected, at);
                let emitted = match emissive_map {
                    Some(_) => Vec3s::load(simd, &self.texels, at),
                    None => Vec3s::splat(simd, emissive),
                };
                let mut colour = reflected + emitted;
                if let Some(fog) = fog {
                    // What is behind an additive surface has the fog's colour already.
                    let fog_colour = if is_additive { Vec3::ZERO } else { fog.colour };
                    let weight = fog.weight(fragments.view_z.load(simd, at));
                    colour = colour.lerp(Vec3s::splat(simd, fog_colour), weight);
                }
                let colour = colour.clamp(0.0, max);
                if is_blended {
                    let opacity = self.base[3].load(simd, at).saturated();
                    (colour * opacity).store(&mut self.colour, at);
                    // With an alpha of 0, the "over" operator is an addition.
                    let alpha = if is_additive {
                        Floats::splat(simd, 0.0)
                    } else {
                        opacity
                    };
                    self.colour[3].store(at, alpha);
                } else {
                    colour.store(&mut self.colour, at);
                    self.colour[3].store(at, Floats::splat(simd, 1.0));
                }
            }
        });
    }

    /// Computes the channels of `base` from `FIRST` on.
    #[inline(always)]
    fn compute_base<S: Simd, const FIRST: usize>(
        &mut self,
        simd: S,
        fragments: &Fragments,
        inputs: &ShaderInputs,
    ) {
        self.texture_unit.start_packet();
        let factor = inputs.base_factor;
        if let Some(map) = inputs.base {
            self.texture_unit
                .sample::<S, FIRST>(simd, map, fragments, factor, &mut self.base);
        } else {
            for at in vector_starts(fragments.len) {
                for (channel, &value) in self.base[FIRST..].iter_mut().zip(&factor[FIRST..]) {
                    channel.store(at, Floats::splat(simd, value));
                }
            }
        }
        if inputs.needs_colours {
            for (base, colour) in self.base[FIRST..]
                .iter_mut()
                .zip(&fragments.colour[FIRST..])
            {
                multiply(simd, base, colour, fragments.len);
            }
        }
        if let Some(map) = inputs.opacity {
            self.texture_unit
                .sample::<S, ALPHA>(simd, map, fragments, WHITE, &mut self.texels);
            multiply(simd, &mut self.base[3], &self.texels[3], fragments.len);
        }
    }

    #[inline(always)]
    fn prepare_for_lighting<S: Simd>(
        &mut self,
        simd: S,
        fragments: &Fragments,
        inputs: &ShaderInputs,
        frame: &Frame,
    ) {
        let material = inputs.material;
        let lighting = &frame.lighting;
        let len = fragments.len;
        self.compute_geometry(simd, fragments, inputs, &frame.view);

        if matches!(material.shading, Shading::ShadowCatcher) {
            return self.catch_shadows(simd, len, lighting);
        }
        // Shadows use the geometric normal, so they come before the normal map.
        self.compute_incident(simd, material, lighting, len);

        if let Some(map) = inputs.normal {
            self.texture_unit
                .sample::<S, RED>(simd, map, fragments, WHITE, &mut self.texels);
            self.apply_normal_map(simd, fragments, material.normal_scale);
        }
        if let Some(map) = inputs.reflectance {
            self.texture_unit
                .sample::<S, RED>(simd, map, fragments, WHITE, &mut self.reflectance);
        }
        let occlusion = match inputs.occlusion {
            None => None,
            // glTF models often pack occlusion, roughness and metallic into one texture.
            same if same == inputs.reflectance => Some(&self.reflectance[0]),
            Some(map) => {
                self.texture_unit
                    .sample::<S, RED>(simd, map, fragments, WHITE, &mut self.texels);
                Some(&self.texels[0])
            }
        };

        let (times_base, constant) = match material.ambient {
            Some(reflectance) => (Vec3::splat(lighting.fill), lighting.ambient * reflectance),
            None => (lighting.ambient + lighting.fill, Vec3::ZERO),
        };
        for at in vector_starts(len) {
            let mut ambient = Vec3s::load(simd, &self.base, at) * times_base + constant;
            if let Some(occlusion) = occlusion {
                let one = Floats::splat(simd, 1.0);
                ambient *= one.lerp(occlusion.load(simd, at), material.occlusion_strength);
            }
            ambient.store(&mut self.colour, at);
        }
    }

    /// Computes the unit normal, the direction to the eye and the position, all in view space.
    ///
    /// The position is not interpolated. It follows from the pixel and its z, by inverting the
    /// projection:
    ///
    /// ```text
    /// view.xy = w * (ndc - centre) / scale
    /// ```
    #[inline(always)]
    fn compute_geometry<S: Simd>(
        &mut self,
        simd: S,
        fragments: &Fragments,
        inputs: &ShaderInputs,
        view: &ViewState,
    ) {
        let projection = &view.projection;
        let [per_pixel, at_centre] = view_from_screen(view);
        let one = Floats::splat(simd, 1.0);
        for at in vector_starts(fragments.len) {
            Vec3s::load(simd, &fragments.normal, at)
                .normalize()
                .store(&mut self.normal, at);
            let [x, y] = fragments.screen_position(simd, at);
            let x = x * per_pixel.x + at_centre.x;
            let y = y * per_pixel.y + at_centre.y;
            if inputs.vertex_lighting.is_none() {
                let to_eye = if projection.perspective {
                    -Vec3s { x, y, z: one }.normalize()
                } else {
                    Vec3s::splat(simd, Vec3::NEG_Z)
                };
                to_eye.store(&mut self.to_eye, at);
            }
            if inputs.needs_view_z {
                let z = fragments.view_z.load(simd, at);
                let w = projection.clip_w(z, one);
                Vec3s {
                    x: x * w,
                    y: y * w,
                    z,
                }
                .store(&mut self.position, at);
            }
        }
    }

    /// Tangent-space normal mapping, with the normal map in `texels`:
    ///
    /// ```text
    /// m      = (2 * texel - 1) * (scale, scale, 1)
    /// normal = normalize(m.x * tangent + m.y * bitangent + m.z * normal)
    /// ```
    #[inline(always)]
    fn apply_normal_map<S: Simd>(&mut self, simd: S, fragments: &Fragments, scale: f32) {
        for at in vector_starts(fragments.len) {
            let normal = Vec3s::load(simd, &self.normal, at);
            let tangent = Vec3s::load(simd, &fragments.tangent, at).normalize();
            let bitangent = normal.cross(tangent) * fragments.tangent_sign.load(simd, at);
            let m =
                (Vec3s::load(simd, &self.texels, at) * 2.0 - 1.0) * Vec3::new(scale, scale, 1.0);
            (tangent * m.x + bitangent * m.y + normal * m.z)
                .normalize()
                .store(&mut self.normal, at);
        }
    }

    /// A shadow catcher is black, and its opacity is the mean darkness of the shadows on it.
    #[inline(always)]
    fn catch_shadows<S: Simd>(&mut self, simd: S, len: usize, lighting: &Lighting) {
        let [darkness, unshadowed, ..] = &mut self.texels;
        darkness.0.fill(0.0);
        self.incident
            .resize_with(lighting.lights.len(), IncidentPacket::default);
        for (light, incident) in lighting.lights.iter().zip(&mut self.incident) {
            light.illuminate(simd, &self.position, len, incident);
            let Some(index) = light.shadow_map else {
                continue;
            };
            unshadowed.0.fill(1.0);
            lighting.shadow_maps[index].attenuate(
                simd,
                &self.position,
                &self.normal,
                len,
                unshadowed,
            );
            for at in vector_starts(len) {
                let sum = darkness.load(simd, at);
                let is_reached = incident.strength.load(simd, at).simd_gt(0.0);
                let shadow = (1.0 - unshadowed.load(simd, at)) / lighting.shadow_maps.len() as f32;
                darkness.store(at, is_reached.select(sum + shadow, sum));
            }
        }
        multiply(simd, &mut self.base[3], darkness, len);
        self.colour.fill(PerFragment::default());
    }
}

/// The scale and the offset from a pixel's position, from the viewport's centre, to `view.xy / w`.
#[inline(always)]
pub(super) fn view_from_screen(view: &ViewState) -> [Vec2; 2] {
    let projection = &view.projection;
    [
        1.0 / (view.pixels_per_ndc * projection.scale.as_vec2()),
        (-projection.centre / projection.scale).as_vec2(),
    ]
}

#[inline(always)]
fn multiply<S: Simd>(simd: S, values: &mut PerFragment, factors: &PerFragment, len: usize) {
    for at in vector_starts(len) {
        values.store(at, values.load(simd, at) * factors.load(simd, at));
    }
}
