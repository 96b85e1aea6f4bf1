//! Materials, and the textures that they use.

use super::document::{self, Document, Index, SpecularGlossiness, TextureUse};
use super::entries::optional_entry;
use super::file::Gltf;
use crate::colour::Colour;
use crate::import::ImportError;
use crate::import::textures::{
    ImageId, LEFT_OUT, OpacityChannel, TextureId, TextureLoader, Textures, Usage,
};
use crate::math::{Vec2, Vec3};
use crate::scene::{AlphaMode, Filter, Map, Material, Sampler, Wrap};
use crate::shading::Shading;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The materials that are in use, by their index in the file. `None` is the default material.
pub(super) type Materials = BTreeMap<Option<usize>, Arc<Material>>;

/// Materials that wait for their textures to be decoded.
pub(super) struct Pending<'a>(BTreeMap<Option<usize>, PendingMaterial<'a>>);

struct PendingMaterial<'a> {
    material: Material,
    maps: Vec<PendingMap<'a>>,
    /// Whether its glow depends on a texture.
    glows_by_map: bool,
}

/// Picks one of a material's maps.
type Slot = fn(&mut Material) -> &mut Option<Map>;

struct PendingMap<'a> {
    slot: Slot,
    texture: TextureId,
    sampler: Sampler,
    source: &'a TextureUse,
}

/// Reads the materials of the `used` meshes, and the files of their images.
pub(super) fn request<'a>(
    gltf: &'a Gltf,
    used: &[bool],
) -> Result<(Pending<'a>, TextureLoader<'a>), ImportError> {
    let Gltf {
        context, document, ..
    } = gltf;
    let mut images = Images {
        gltf,
        loader: TextureLoader::default(),
        known: BTreeMap::new(),
    };
    let mut pending = BTreeMap::new();
    for (number, mesh) in document
        .meshes
        .iter()
        .enumerate()
        .filter(|&(number, _)| used[number])
    {
        for key in mesh
            .primitives
            .iter()
            .map(|primitive| primitive.material.and_then(Index::get))
        {
            if pending.contains_key(&key) {
                continue;
            }
            let place = format_args!("meshes[{number}]");
            let source = key.and_then(|index| {
                optional_entry(context, &document.materials, "material", index, place)
            });
            let place = format!("materials[{}]", key.unwrap_or(0));
            let mut maps = Vec::new();
            for (slot, usage, texture) in source
                .into_iter()
                .flat_map(|source| texture_uses(document, source))
            {
                maps.extend(images.request(slot, usage, texture, &place)?);
            }
            let glow_map = source.and_then(|it| it.emissive_texture.as_ref());
            let glows_by_map =
                glow_map.is_some_and(|map| map.index.is_none_or(|index| index.get().is_some()));
            let material = factors(document, source.unwrap_or(&document::Material::default()));
            pending.insert(
                key,
                PendingMaterial {
                    material,
                    maps,
                    glows_by_map,
                },
            );
        }
    }
    Ok((Pending(pending), images.loader))
}

impl Pending<'_> {
    pub fn finish(self, textures: &Textures) -> Materials {
        let finish = |(
            key,
            PendingMaterial {
                mut material,
                maps,
                glows_by_map,
            },
        )| {
            for PendingMap {
                slot,
                texture,
                sampler,
                source,
            } in maps
            {
                let (uv_set, uv_transform) = (uv_set(source), uv_transform(source));
                *slot(&mut material) = textures[texture].clone().map(|texture| Map {
                    texture,
                    sampler,
                    uv_set,
                    uv_transform,
                });
            }
            // A lost glow, taken as white, would outshine the rest.
            if glows_by_map && material.emissive_map.is_none() {
                material.emissive = Vec3::ZERO;
            }
            (key, Arc::new(material))
        };
        self.0.into_iter().map(finish).collect()
    }
}

/// The set of texture coordinates that a material's normal map lies on, if it has one.
pub(super) fn normal_map_set(document: &Document, material: usize) -> Option<usize> {
    let material = document
        .materials
        .get(material)
        .filter(|material| material.extensions.unlit.is_none())?;
    material.normal_texture.as_ref().map(uv_set)
}

/// The sets of texture coordinates that a material's maps lie on.
pub(super) fn uv_sets(document: &Document, material: usize) -> impl Iterator<Item = usize> {
    document
        .materials
        .get(material)
        .into_iter()
        .flat_map(|source| texture_uses(document, source))
        .map(|(.., texture)| uv_set(texture))
}

fn texture_uses<'a>(
    document: &Document,
    source: &'a document::Material,
) -> impl Iterator<Item = (Slot, Usage, &'a TextureUse)> + use<'a> {
    let pbr = &source.pbr_metallic_roughness;
    let (base, finish, finish_usage) = match glossy(document, source) {
        Some(glossy) => (
            &glossy.diffuse_texture,
            &glossy.specular_glossiness_texture,
            Usage::Colour,
        ),
        None => (
            &pbr.base_color_texture,
            &pbr.metallic_roughness_texture,
            Usage::Data,
        ),
    };
    let clearness = clearness(source);
    // Glass is blended, which must not bring to light an alpha channel that its alpha mode ignores.
    let ignores_alpha = clearness > 0.0 && alpha_mode(source) == AlphaMode::Opaque;
    let base_usage = if ignores_alpha {
        Usage::SolidColour
    } else {
        Usage::Colour
    };
    let clear = if clearness > 0.0 {
        &source.extensions.transmission.transmission_texture
    } else {
        &None
    };
    let clear_usage = Usage::Transparency {
        channel: OpacityChannel::Red,
        amount: (clearness * 255.0).round() as u8,
    };
    let uses: [(Slot, _, _); 6] = [
        (|material| &mut material.base_map, base_usage, base),
        (|material| &mut material.opacity_map, clear_usage, clear),
        (|material| &mut material.finish_map, finish_usage, finish),
        (
            |material| &mut material.normal_map,
            Usage::Data,
            &source.normal_texture,
        ),
        (
            |material| &mut material.occlusion_map,
            Usage::Data,
            &source.occlusion_texture,
        ),
        (
            |material| &mut material.emissive_map,
            Usage::Colour,
            &source.emissive_texture,
        ),
    ];
    let shown = if source.extensions.unlit.is_some() {
        1
    } else {
        uses.len()
    };
    uses.into_iter()
        .take(shown)
        .filter_map(|(slot, usage, texture)| Some((slot, usage, texture.as_ref()?)))
}

/// The older specular-glossiness form. It is drawn only roughly, so a fallback with a base colour comes first.
fn glossy<'a>(
    document: &Document,
    source: &'a document::Material,
) -> Option<&'a SpecularGlossiness> {
    let pbr = &source.pbr_metallic_roughness;
    let is_required = || {
        document
            .extensions_required
            .iter()
            .any(|name| name == "KHR_materials_pbrSpecularGlossiness")
    };
    let has_fallback = pbr.base_color_texture.is_some() || pbr.base_color_factor.is_some();
    source
        .extensions
        .glossy
        .as_ref()
        .filter(|_| !has_fallback || is_required())
}

/// Everything but the maps.
fn factors(document: &Document, source: &document::Material) -> Material {
    let (pbr, extensions) = (&source.pbr_metallic_roughness, &source.extensions);
    let base = glossy(document, source)
        .map_or(&pbr.base_color_factor, |glossy| &glossy.diffuse_factor)
        .as_deref();
    let [metallic, roughness] =
        [pbr.metallic_factor, pbr.roughness_factor].map(|it| it.unwrap_or(1.0).clamp(0.0, 1.0));
    let mut material = Material {
        name: source.name.clone().unwrap_or_default(),
        shading: Shading::MetallicRoughness {
            metallic,
            roughness,
        },
        base: Colour::from(std::array::from_fn(|i| {
            base.and_then(|base| base.get(i)).copied().unwrap_or(1.0)
        })),
        alpha: alpha_mode(source),
        emissive: Vec3::from(source.emissive_factor)
            * extensions.emission.emissive_strength.unwrap_or(1.0),
        normal_scale: source
            .normal_texture
            .as_ref()
            .and_then(|it| it.scale)
            .unwrap_or(1.0),
        occlusion_strength: source
            .occlusion_texture
            .as_ref()
            .and_then(|it| it.strength)
            .unwrap_or(1.0),
        double_sided: source.double_sided,
        ..Material::default()
    };
    if let Some(glossy) = glossy(document, source) {
        convert_glossy(glossy, &mut material);
    }
    let clearness = clearness(source);
    if clearness > 0.0 {
        // The alpha mode says how much of the surface is there. Transmission sees through what is.
        let coverage = match material.alpha {
            AlphaMode::Opaque => 1.0,
            AlphaMode::Mask(cutoff) => f32::from(material.base.a >= cutoff),
            _ => material.base.a,
        };
        let opacity = if extensions.transmission.transmission_texture.is_some() {
            1.0
        } else {
            1.0 - clearness
        };
        (material.alpha, material.base.a) = (AlphaMode::Blend, coverage * opacity);
    }
    if extensions.unlit.is_some() {
        (material.shading, material.emissive) = (Shading::Unlit, Vec3::ZERO);
    }
    material
}

fn alpha_mode(source: &document::Material) -> AlphaMode {
    match source
        .alpha_mode
        .as_deref()
        .map(str::to_ascii_uppercase)
        .as_deref()
    {
        Some("MASK") => AlphaMode::Mask(source.alpha_cutoff.unwrap_or(0.5)),
        Some("BLEND") => AlphaMode::Blend,
        _ => AlphaMode::Opaque,
    }
}

/// How much opacity `KHR_materials_transmission` takes away, where its texture is full.
///
/// Light is not refracted, so glass is blended. It keeps a quarter of its opacity, to show its tint and gleam.
fn clearness(source: &document::Material) -> f32 {
    let (pbr, extensions) = (&source.pbr_metallic_roughness, &source.extensions);
    if extensions.unlit.is_some() {
        return 0.0;
    }
    // Metal lets no light through. Where a texture says which parts are metal, none is taken to be.
    let metallic = if pbr.metallic_roughness_texture.is_some() {
        0.0
    } else {
        pbr.metallic_factor.unwrap_or(1.0)
    };
    0.75 * extensions.transmission.transmission_factor.clamp(0.0, 1.0)
        * (1.0 - metallic.clamp(0.0, 1.0))
}

/// Gives a material whose base is the diffuse colour the nearest shading to specular-glossiness.
fn convert_glossy(glossy: &SpecularGlossiness, material: &mut Material) {
    /// What a non-metal reflects head on.
    const DIELECTRIC: f32 = 0.04;
    let specular = glossy
        .specular_factor
        .map_or(Vec3::ONE, Vec3::from)
        .clamp(Vec3::ZERO, Vec3::ONE);
    let glossiness = glossy.glossiness_factor.unwrap_or(1.0).clamp(0.0, 1.0);
    if glossy.specular_glossiness_texture.is_some() {
        // Only Blinn takes a map of specular colours. A middling glossiness stands in for the map's.
        let roughness = (1.0 - glossiness * 0.6).min(0.9);
        let alpha = roughness * roughness;
        material.shading = Shading::Blinn {
            specular,
            shininess: 2.0 / (alpha * alpha) - 2.0,
        };
        return;
    }
    // With n = 1 - metallic, solve diffuse = n base and specular = n DIELECTRIC + (1 - n) base.
    let diffuse = material.base.rgb() * (1.0 - specular.max_element());
    let (d, s) = (diffuse.max_element().max(0.0), specular.max_element());
    let n = if s > DIELECTRIC {
        2.0 * d / (s + d + ((s + d) * (s + d) - 4.0 * DIELECTRIC * d).max(0.0).sqrt())
    } else {
        1.0
    };
    material.base = Colour::from(diffuse + (specular - n * DIELECTRIC).max(Vec3::ZERO))
        .with_alpha(material.base.a);
    material.shading = Shading::MetallicRoughness {
        metallic: (1.0 - n).max(0.0),
        roughness: 1.0 - glossiness,
    };
}

fn uv_set(source: &TextureUse) -> usize {
    source
        .extensions
        .transform
        .tex_coord
        .unwrap_or(source.tex_coord)
        .0
}

/// Scale, then a turn that is anticlockwise in the image (where v points down), then offset.
fn uv_transform(source: &TextureUse) -> [Vec2; 3] {
    let transform = &source.extensions.transform;
    let ([width, height], (sin, cos)) = (
        transform.scale.unwrap_or([1.0; 2]),
        libm::sincosf(transform.rotation),
    );
    [
        Vec2::new(cos, 0.0 - sin) * width,
        Vec2::new(sin, cos) * height,
        transform.offset.into(),
    ]
}

/// Reads OpenGL's codes. Where there is none, filtering is trilinear.
fn sampler(source: &document::Sampler) -> Sampler {
    let wrap = [source.wrap_s, source.wrap_t].map(|code| match code.0 {
        33071 => Wrap::Clamp,
        33648 => Wrap::Mirror,
        _ => Wrap::Repeat,
    });
    let (minify, mipmaps) = match source.min_filter.0 {
        9728 => (Filter::Nearest, None),
        9729 => (Filter::Linear, None),
        9984 => (Filter::Nearest, Some(Filter::Nearest)),
        9985 => (Filter::Linear, Some(Filter::Nearest)),
        9986 => (Filter::Nearest, Some(Filter::Linear)),
        _ => (Filter::Linear, Some(Filter::Linear)),
    };
    Sampler {
        wrap,
        magnify: if source.mag_filter.0 == 9728 {
            Filter::Nearest
        } else {
            Filter::Linear
        },
        minify,
        mipmaps,
    }
}

/// Hands each of the file's images to the texture loader once.
struct Images<'a> {
    gltf: &'a Gltf<'a>,
    loader: TextureLoader<'a>,
    known: BTreeMap<usize, ImageId>,
}

impl<'a> Images<'a> {
    fn request(
        &mut self,
        slot: Slot,
        usage: Usage,
        source: &'a TextureUse,
        place: &str,
    ) -> Result<Option<PendingMap<'a>>, ImportError> {
        let Gltf {
            context, document, ..
        } = self.gltf;
        if source.index.is_none() {
            context.warn(
                place,
                format_args!("a material's map has no index; {LEFT_OUT}"),
            );
        }
        let Some(index) = source.index.and_then(Index::get) else {
            return Ok(None);
        };
        let Some(texture) = optional_entry(context, &document.textures, "texture", index, place)
        else {
            return Ok(None);
        };
        let place = format!("textures[{index}]");
        let Some(image) = texture
            .extensions
            .webp
            .source
            .or(texture.source)
            .and_then(Index::get)
        else {
            context.warn(
                place,
                format_args!("a texture has no PNG, JPEG or WebP image; {LEFT_OUT}"),
            );
            return Ok(None);
        };
        let image = match self.known.get(&image) {
            Some(&known) => known,
            None => self
                .add(image, &place)
                .inspect(|&id| _ = self.known.insert(image, id))?,
        };
        let sampling = texture.sampler.and_then(Index::get);
        let sampling = sampling.and_then(|index| {
            optional_entry(context, &document.samplers, "sampler", index, &place)
        });
        let (texture, sampler) = (
            self.loader.request(image, usage),
            sampling.map(sampler).unwrap_or_default(),
        );
        Ok(Some(PendingMap {
            slot,
            texture,
            sampler,
            source,
        }))
    }

    fn add(&mut self, index: usize, named_at: &str) -> Result<ImageId, ImportError> {
        let Gltf {
            context,
            document,
            buffers,
        } = self.gltf;
        let place = format!("images[{index}]");
        let Some(image) = optional_entry(context, &document.images, "image", index, named_at)
        else {
            return Ok(ImageId::default());
        };
        if let Some(view) = image.buffer_view
            && let Some(bytes) = context.tolerate(buffers.view(context, view, &place), LEFT_OUT)?
        {
            return self.loader.embedded(context, &place, &place, bytes);
        }
        if let Some(uri) = &image.uri {
            return self.loader.file(context, &place, &uri.0);
        }
        if image.buffer_view.is_none() {
            context.warn(
                place,
                format_args!("an image has neither a uri nor a buffer view; {LEFT_OUT}"),
            );
        }
        Ok(ImageId::default())
    }
}
