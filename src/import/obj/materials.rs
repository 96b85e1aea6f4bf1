//! Converts MTL definitions to materials.

use super::library::{Definition, Values};
use super::map_statement::Slot;
use crate::colour::Colour;
use crate::import::context::Context;
use crate::import::exporter::Exporter;
use crate::import::textures::{ImageId, Opacities, TextureId, TextureLoader, Textures};
use crate::import::{ImportError, plain};
use crate::math::Vec3;
use crate::scene::{AlphaMode, Map, Material, Mesh};
use crate::shading::Shading;
use std::collections::HashMap;
use std::sync::Arc;

/// A material whose textures have been requested, but not yet decoded.
pub(super) struct Requested<'a> {
    pub definition: &'a Definition,
    textures: Vec<(Slot, ImageId, TextureId)>,
}

impl<'a> Requested<'a> {
    /// Reads the material's image files, and warns of its unsupported statements.
    pub fn new(
        context: &Context,
        definition: &'a Definition,
        loader: &mut TextureLoader,
    ) -> Result<Self, ImportError> {
        let context = context.in_file(&definition.library);
        let warn_ignored = |name: &str, line: usize| {
            let message = format_args!("{name} is not supported; it is ignored");
            context.warn(format_args!("line {line}"), message);
        };
        for &(name, line) in &definition.ignored {
            warn_ignored(name, line);
        }
        if let Some(ambient) = definition.map(Slot::Ambient)
            && let Some(diffuse) = definition.map(Slot::Diffuse)
            && ambient.reference != diffuse.reference
        {
            warn_ignored("a map_Ka that differs from map_Kd", ambient.line);
        }

        let mut textures = Vec::new();
        for slot in [
            Slot::Diffuse,
            Slot::Specular,
            Slot::Emissive,
            Slot::Opacity,
            Slot::Normal,
        ] {
            if let Some(map) = definition.map(slot) {
                let image =
                    loader.file(&context, format_args!("line {}", map.line), &map.reference)?;
                // The diffuse map's alpha is applied already, and its brightness is not meant as an opacity.
                let is_diffuse_image =
                    matches!(textures[..], [(Slot::Diffuse, diffuse, _), ..] if diffuse == image);
                if slot != Slot::Opacity || !is_diffuse_image {
                    textures.push((slot, image, loader.request(image, map.usage())));
                }
            }
        }
        Ok(Self {
            definition,
            textures,
        })
    }

    pub fn has_diffuse_image(&self) -> bool {
        matches!(self.textures[..], [(Slot::Diffuse, image, _), ..] if image.exists())
    }

    fn map(&self, slot: Slot, textures: &Textures) -> Option<Map> {
        let &(.., texture) = self.textures.iter().find(|it| it.0 == slot)?;
        Some(
            self.definition
                .map(slot)?
                .to_map(textures[texture].clone()?),
        )
    }

    fn to_material(&self, textures: &Textures, opacities: &mut Opacities) -> Material {
        let definition = self.definition;
        let values = &definition.values;
        let names_map = |slot| definition.map(slot).is_some();
        let base_map = self.map(Slot::Diffuse, textures);
        let specular_map = self.map(Slot::Specular, textures);
        let emissive_map = self.map(Slot::Emissive, textures);
        let opacity_map = self.map(Slot::Opacity, textures);

        // In these programs a texture replaces the colour, which they still write.
        let map_replaces_colour = matches!(
            definition.exporter,
            Exporter::Blender | Exporter::Max | Exporter::SketchUp
        );
        let base = if base_map.is_some() && map_replaces_colour {
            Vec3::ONE
        } else {
            factor(values.diffuse, names_map(Slot::Diffuse)).unwrap_or(Vec3::ONE)
        };
        // A missing emissive map counts as black. White would hide everything else.
        let emissive = if names_map(Slot::Emissive) && emissive_map.is_none() {
            Vec3::ZERO
        } else {
            factor(values.emissive, emissive_map.is_some()).unwrap_or_default()
        };
        let opacity = match (values.dissolve, values.transparency) {
            (Some(0.0), _) if names_map(Slot::Opacity) => 1.0,
            (Some(dissolve), _) => dissolve,
            (None, transparency) => 1.0 - transparency.unwrap_or(0.0),
        };
        let specular = factor(values.specular, specular_map.is_some()).unwrap_or_default();
        let shading = shading(definition, specular);
        Material {
            name: String::from_utf8_lossy(&definition.name).into(),
            base: Colour::from(base).with_alpha(opacity),
            alpha: opacities.alpha_mode(opacity < 1.0, base_map.iter().chain(&opacity_map)),
            reflectance_map: specular_map.filter(|_| matches!(shading, Shading::Blinn { .. })),
            normal_map: self.map(Slot::Normal, textures),
            normal_scale: definition
                .map(Slot::Normal)
                .map_or(1.0, |map| map.bump_scale),
            double_sided: true,
            shading,
            base_map,
            emissive,
            emissive_map,
            opacity_map,
            ..Material::default()
        }
    }
}

/// The colour that multiplies a map. Exporters leave it black or omit it where they mean the map alone.
fn factor(colour: Option<Vec3>, has_map: bool) -> Option<Vec3> {
    match colour {
        None | Some(Vec3::ZERO) if has_map => Some(Vec3::ONE),
        colour => colour,
    }
}

fn shading(definition: &Definition, specular: Vec3) -> Shading {
    let Values {
        metallic,
        roughness,
        shininess,
        illumination,
        ..
    } = definition.values;
    let illumination = illumination.unwrap_or(2.0);
    // An exponent of 1 or less spreads the highlight over the whole surface. Exporters write it for "fully rough".
    let shininess = shininess.unwrap_or(0.0);
    if metallic.is_some() || roughness.is_some() {
        Shading::MetallicRoughness {
            metallic: metallic.unwrap_or(0.0),
            roughness: roughness.unwrap_or(0.5),
        }
    } else if illumination == 0.0 && definition.exporter != Exporter::Tinkercad {
        // Tinkercad writes `illum 0` in every material, and means them to be lit.
        Shading::Unlit
    } else if illumination >= 2.0 && specular != Vec3::ZERO && shininess > 1.0 {
        Shading::Blinn {
            specular,
            shininess,
        }
    } else {
        Shading::Lambert
    }
}

/// Makes each material once, so that meshes share it.
pub(super) struct Materials {
    textures: Textures,
    opacities: Opacities,
    made: HashMap<Variant, Arc<Material>>,
}

#[derive(PartialEq, Eq, Hash)]
struct Variant {
    /// The address of the definition. `None` is the default material.
    definition: Option<usize>,
    is_default_with_vertex_colours: bool,
    has_vertex_alpha: bool,
}

impl Materials {
    pub fn new(textures: Textures) -> Self {
        Self {
            textures,
            opacities: Opacities::default(),
            made: HashMap::new(),
        }
    }

    pub fn for_mesh(&mut self, requested: Option<&Requested>, mesh: &Mesh) -> Arc<Material> {
        let has_vertex_alpha = plain::has_alpha(mesh);
        let variant = Variant {
            definition: requested.map(|it| std::ptr::from_ref(it.definition).addr()),
            is_default_with_vertex_colours: requested.is_none() && !mesh.colours().is_empty(),
            has_vertex_alpha,
        };
        let material = self.made.entry(variant).or_insert_with(|| {
            let mut material = match requested {
                Some(requested) => requested.to_material(&self.textures, &mut self.opacities),
                None => plain::material_for(mesh),
            };
            if has_vertex_alpha {
                material.alpha = AlphaMode::Blend;
            }
            Arc::new(material)
        });
        material.clone()
    }
}
