//! Converts `KHR_materials_pbrSpecularGlossiness` to metallic-roughness, for factors and for each texel.

use super::document::SpecularGlossiness;
use crate::colour::{Colour, linear_from_srgb, srgb_from_linear};
use crate::import::context::Context;
use crate::import::{ImportError, Limit};
use crate::math::Vec3;
use crate::scene::{Encoding, Map, Material, Texture};
use crate::shading::Shading;
use image::imageops::FilterType;
use image::{RgbImage, RgbaImage};
use rayon::prelude::*;
use std::collections::HashMap;
use std::sync::Arc;

/// The reflectance of a dielectric at normal incidence.
const DIELECTRIC_F0: f32 = 0.04;

/// The inputs of the specular-glossiness model, in linear light.
#[derive(Clone, Copy)]
struct Inputs {
    diffuse: Vec3,
    specular: Vec3,
    glossiness: f32,
}

impl Inputs {
    /// The base colour, metallic and roughness that give the same diffuse colour and the same f0.
    ///
    /// With n = 1 - metallic, it solves these equations for the largest colour component:
    ///
    /// ```text
    /// c_diff = n base                      where c_diff = diffuse (1 - max(specular))
    /// f0     = 0.04 n + (1 - n) base       where f0     = specular
    /// ```
    ///
    /// Eliminating `base` gives the quadratic equation 0.04 n² - (f0 + c_diff) n + c_diff = 0.
    fn to_metallic_roughness(self) -> (Vec3, f32, f32) {
        let f0 = self.specular.max_element();
        let diffuse = self.diffuse * (1.0 - f0);
        let c_diff = diffuse.max_element().max(0.0);
        let n = if f0 > DIELECTRIC_F0 {
            let sum = f0 + c_diff;
            let discriminant = (sum * sum - 4.0 * DIELECTRIC_F0 * c_diff).max(0.0);
            2.0 * c_diff / (sum + discriminant.sqrt())
        } else {
            1.0
        };
        let base = diffuse + (self.specular - n * DIELECTRIC_F0).max(Vec3::ZERO);
        (base, (1.0 - n).max(0.0), 1.0 - self.glossiness)
    }
}

/// Converts materials. Those with equal textures and factors share the converted textures.
#[derive(Default)]
pub(super) struct Converter(HashMap<CacheKey, [Arc<Texture>; 2]>);

/// The addresses of the two source textures, and the bits of the factors.
type CacheKey = ([usize; 2], [u32; 7]);

impl Converter {
    /// Converts a material whose `base` and `base_map` are the diffuse colour, and whose `reflectance_map` is
    /// the specular-glossiness texture.
    pub fn convert(
        &mut self,
        context: &Context,
        extension: &SpecularGlossiness,
        material: &mut Material,
        place: &str,
    ) -> Result<(), ImportError> {
        let specular = extension.specular_factor.map_or(Vec3::ONE, Vec3::from);
        let mut factors = Inputs {
            diffuse: material.base.rgb(),
            specular: specular.clamp(Vec3::ZERO, Vec3::ONE),
            glossiness: extension.glossiness_factor.unwrap_or(1.0).clamp(0.0, 1.0),
        };
        let mut specular_map = material.reflectance_map.take();
        let diffuse_map = material.base_map.clone();
        if let Some(diffuse) = &diffuse_map
            && let Some(specular) = specular_map.take_if(|map| !has_same_layout(map, diffuse))
        {
            context.warn(
                place,
                "a specular-glossiness texture has other texture coordinates than the diffuse \
                 texture; its average is used",
            );
            spend_texels(context, specular.texture.size())?;
            let average = Colour::from_srgb8(resized(&specular.texture, [1, 1])[(0, 0)].0);
            factors.specular *= average.rgb();
            factors.glossiness *= average.a;
        }

        // A diffuse texture can stay as it is on a dielectric, where it only scales the base colour.
        let is_dielectric = factors.specular.max_element() <= DIELECTRIC_F0;
        let layout = match (&diffuse_map, &specular_map) {
            (Some(_), None) if is_dielectric => None,
            _ => diffuse_map.as_ref().or(specular_map.as_ref()),
        };
        let (base, metallic, roughness) = match layout {
            None => factors.to_metallic_roughness(),
            Some(layout) => {
                let textures =
                    [&diffuse_map, &specular_map].map(|map| Some(&map.as_ref()?.texture));
                let converted = self.converted_textures(context, factors, textures)?;
                [material.base_map, material.reflectance_map] = converted.map(|texture| {
                    Some(Map {
                        texture,
                        ..layout.clone()
                    })
                });
                (Vec3::ONE, 1.0, 1.0)
            }
        };
        material.base = Colour::from(base).with_alpha(material.base.a);
        material.shading = Shading::MetallicRoughness {
            metallic,
            roughness,
        };
        Ok(())
    }

    /// The base colour and metallic-roughness textures for a diffuse and a specular-glossiness texture.
    fn converted_textures(
        &mut self,
        context: &Context,
        factors: Inputs,
        textures: [Option<&Arc<Texture>>; 2],
    ) -> Result<[Arc<Texture>; 2], ImportError> {
        let addresses = textures.map(|texture| texture.map_or(0, |it| Arc::as_ptr(it).addr()));
        let (diffuse, specular) = (factors.diffuse, factors.specular);
        let numbers = [
            diffuse.x,
            diffuse.y,
            diffuse.z,
            specular.x,
            specular.y,
            specular.z,
            factors.glossiness,
        ];
        let key = (addresses, numbers.map(f32::to_bits));
        if let Some(converted) = self.0.get(&key) {
            return Ok(converted.clone());
        }
        let sizes = textures.iter().flatten().map(|texture| texture.size());
        let size = sizes
            .max_by_key(|&size| texel_count(size))
            .unwrap_or([1, 1]);
        let mut images = Vec::new();
        for texture in textures {
            spend_texels(context, size)?;
            images.push(match texture {
                Some(texture) => resized(texture, size),
                None => RgbaImage::from_pixel(size[0], size[1], [255; 4].into()),
            });
        }
        let mut base = images.swap_remove(0);
        let metallic_roughness = convert_texels(factors, &mut base, &images[0]);
        let converted = [
            Arc::new(Texture::new(base, Encoding::Srgb)),
            Arc::new(Texture::new(metallic_roughness, Encoding::Linear)),
        ];
        self.0.insert(key, converted.clone());
        Ok(converted)
    }
}

fn has_same_layout(a: &Map, b: &Map) -> bool {
    a.uv_set == b.uv_set && a.uv_transform == b.uv_transform
}

fn texel_count([width, height]: [u32; 2]) -> u64 {
    u64::from(width) * u64::from(height)
}

fn spend_texels(context: &Context, size: [u32; 2]) -> Result<(), ImportError> {
    /// Resizing uses a temporary image with four `f32` channels.
    const BYTES_PER_TEXEL: u64 = 24;
    context.spend(Limit::TotalTexels, texel_count(size))?;
    context.check_memory(texel_count(size) * BYTES_PER_TEXEL)
}

fn resized(texture: &Texture, [width, height]: [u32; 2]) -> RgbaImage {
    let image = texture.image();
    image
        .resize_exact(width, height, FilterType::Triangle)
        .into_rgba8()
}

/// Replaces each diffuse colour by the base colour, and returns the metallic-roughness image.
fn convert_texels(factors: Inputs, diffuse: &mut RgbaImage, specular: &RgbaImage) -> RgbImage {
    /// The encoding table is indexed by the square root of the linear value, for precision near black.
    const STEPS: f32 = 4095.0;
    let to_byte = |value: f32| (value * 255.0 + 0.5) as u8;
    let decoded: [f32; 256] = std::array::from_fn(|code| linear_from_srgb(code as f32 / 255.0));
    let encoded: [u8; STEPS as usize + 1] = std::array::from_fn(|step| {
        let root = step as f32 / STEPS;
        to_byte(srgb_from_linear(root * root))
    });
    let decode = |texel: &[u8]| Vec3::from_array([0, 1, 2].map(|i| decoded[usize::from(texel[i])]));
    let encode = |value: f32| encoded[(value.clamp(0.0, 1.0).sqrt() * STEPS + 0.5) as usize];

    let mut output = RgbImage::new(diffuse.width(), diffuse.height());
    let texels = (
        diffuse.par_chunks_exact_mut(4),
        specular.par_chunks_exact(4),
        output.par_chunks_exact_mut(3),
    );
    texels
        .into_par_iter()
        .for_each(|(diffuse, specular, output)| {
            let inputs = Inputs {
                diffuse: factors.diffuse * decode(diffuse),
                specular: factors.specular * decode(specular),
                glossiness: factors.glossiness * f32::from(specular[3]) / 255.0,
            };
            let (base, metallic, roughness) = inputs.to_metallic_roughness();
            diffuse[..3].copy_from_slice(&base.to_array().map(encode));
            output.copy_from_slice(&[255, to_byte(roughness), to_byte(metallic)]);
        });
    output
}
