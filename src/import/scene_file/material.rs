//! Materials.

use super::table::Table;
use super::texture::TextureSet;
use super::value::Value;
use crate::colour::Colour;
use crate::import::context::Context;
use crate::import::messages::Result;
use crate::import::suggestion::suggestion;
use crate::import::textures::Opacities;
use crate::math::{Axes, Vec3};
use crate::scene::{AlphaMode, Material, Mirror, Wrap};
use crate::shading::Shading;
use std::collections::BTreeMap;
use std::sync::Arc;

const SHADING_MODELS: &[&str] = &[
    "unlit",
    "lambert",
    "phong",
    "blinn",
    "gouraud",
    "metallic-roughness",
    "shadow-catcher",
];

pub(super) struct Materials<'a> {
    named: BTreeMap<&'a str, Arc<Material>>,
    /// For nodes that name no material.
    default: Arc<Material>,
    pub textures: TextureSet,
    opacities: Opacities,
}

impl<'a> Materials<'a> {
    /// Decodes all of the file's textures at once, in parallel, then reads its named materials.
    pub fn read(
        context: &Context,
        axes: Axes,
        named: Option<Value<'a>>,
        nodes: impl Iterator<Item = Value<'a>> + Clone,
        skybox: Option<Value<'a>>,
    ) -> Result<Self> {
        let named = match named {
            Some(list) if list.is_list() => {
                return Err(list.error("a material is written [material.NAME]"));
            }
            Some(table) => table.open()?.values(),
            None => Vec::new(),
        };
        if let Some(invalid) = named.iter().find(|material| !material.is_table()) {
            return Err(
                invalid.error("a material is written [material.NAME], with its keys under that")
            );
        }
        let inline = nodes
            .clone()
            .filter_map(|node| node.open().ok()?.get("material"))
            .filter(|item| item.is_table());
        let tables = named.iter().copied().chain(nodes).chain(inline);
        let textures = TextureSet::decode(context, axes, tables, skybox)?;
        let mut materials = Self {
            named: BTreeMap::new(),
            default: Arc::default(),
            textures,
            opacities: Opacities::default(),
        };
        for value in named {
            let material = value.table(|table| materials.material(table))?;
            materials.named.insert(
                value.key,
                Arc::new(Material {
                    name: value.key.into(),
                    ..material
                }),
            );
        }
        Ok(materials)
    }

    /// The material or the plain colour that a node's table gives, or else the default.
    pub fn of(&mut self, node: &mut Table<'a>) -> Result<Arc<Material>> {
        node.one_of(&["material", "colour"])?;
        if let Some(colour) = node.read("colour", Value::colour)? {
            return Ok(Arc::new(Material::new(Shading::Lambert, colour)));
        }
        Ok(node
            .read("material", |value| self.get(value))?
            .unwrap_or_else(|| self.default.clone()))
    }

    /// A material's name, or its table.
    pub fn get(&mut self, value: Value<'a>) -> Result<Arc<Material>> {
        if value.is_table() {
            return value.table(|table| self.material(table)).map(Arc::new);
        }
        let name = value
            .text()
            .map_err(|_| value.expected("a material's name, or its keys in { }"))?;
        self.named.get(name).cloned().ok_or_else(|| {
            let advice = match name.parse::<Colour>() {
                Ok(_) => format!("for a plain colour, write {{ colour = \"{name}\" }}"),
                Err(_) => suggestion(name, self.named.keys().copied()),
            };
            value.error(format_args!(
                "there is no material named \"{name}\"; {advice}"
            ))
        })
    }

    fn material(&mut self, table: &mut Table<'a>) -> Result<Material> {
        let mut material = Material::default();
        self.shading(table, &mut material)?;
        table.set("colour", &mut material.base, Value::colour)?;
        table.set_f32("opacity", &mut material.base.a, Value::fraction)?;
        material.base_map = self.textures.map(table, "texture", Wrap::Repeat)?;
        material.opacity_map = self.textures.map(table, "opacity_texture", Wrap::Repeat)?;
        material.normal_map = self.textures.map(table, "normal_texture", Wrap::Repeat)?;
        material.occlusion_map = self
            .textures
            .map(table, "occlusion_texture", Wrap::Repeat)?;
        material.emissive_map = self.textures.map(table, "emissive_texture", Wrap::Repeat)?;
        let default_emissive = if material.emissive_map.is_some() {
            Colour::WHITE
        } else {
            Colour::BLACK
        };
        let emissive = table
            .read("emissive", Value::colour)?
            .unwrap_or(default_emissive);
        let intensity = table
            .read("emissive_intensity", Value::not_negative)?
            .unwrap_or(1.0);
        material.emissive = emissive.rgb() * intensity as f32;
        material.ambient = table.read("ambient", Value::colour)?.map(Colour::rgb);
        table.set_f32("normal_scale", &mut material.normal_scale, Value::number)?;
        table.set_f32(
            "occlusion_strength",
            &mut material.occlusion_strength,
            Value::fraction,
        )?;
        table.set_f32("stroke_width", &mut material.stroke_width, |value| {
            value.number_in(0.0..=256.0)
        })?;
        table.set("double_sided", &mut material.double_sided, Value::flag)?;

        material.casts_shadows = table.read("casts_shadows", Value::flag)?;
        table.set(
            "receives_shadows",
            &mut material.receives_shadows,
            Value::flag,
        )?;
        table.set("cube_texture", &mut material.cube_map, |files| {
            self.textures.cube_map(files)
        })?;

        material.mirror = table.read("mirror", mirror)?.flatten();
        table.set("reflected", &mut material.is_reflected, Value::flag)?;

        let cutoff = table.read("cutoff", Value::fraction)?;
        let mask = AlphaMode::Mask(cutoff.unwrap_or(0.5) as f32);
        let modes = [
            ("opaque", AlphaMode::Opaque),
            ("mask", mask),
            ("blend", AlphaMode::Blend),
            ("add", AlphaMode::Add),
        ];
        material.alpha = match table.read("alpha", |value| value.choice(&modes))? {
            Some(stated) => stated,
            None if cutoff.is_some() => mask,
            None => {
                let is_translucent =
                    material.base.a < 1.0 || matches!(material.shading, Shading::ShadowCatcher);
                self.opacities.alpha_mode(
                    is_translucent,
                    material.base_map.iter().chain(&material.opacity_map),
                )
            }
        };
        Ok(material)
    }

    /// Reads the shading model and its parameters. Without a `shading` key, the other keys imply the model.
    fn shading(&mut self, table: &mut Table<'a>, material: &mut Material) -> Result<()> {
        let mut unchecked = table.value.open()?;
        let mut has = |keys: [&'static str; 3]| keys.iter().any(|key| unchecked.get(key).is_some());
        let names: Vec<_> = SHADING_MODELS.iter().map(|&name| (name, name)).collect();
        let stated = table.read("shading", |value| value.choice(&names))?;
        let name = match stated {
            Some(name) => name,
            None if has(["specular", "shininess", "specular_texture"]) => "blinn",
            None if has(["metallic", "roughness", "metallic_roughness_texture"]) => {
                "metallic-roughness"
            }
            None => {
                // These keys are absent. Looking them up lets an error suggest them for a typo.
                for key in ["metallic", "roughness", "specular", "shininess"] {
                    table.get(key);
                }
                "lambert"
            }
        };
        table.set_type_name(name);
        material.shading = match name {
            "unlit" => Shading::Unlit,
            "phong" | "blinn" | "gouraud" => {
                material.reflectance_map =
                    self.textures.map(table, "specular_texture", Wrap::Repeat)?;
                let specular = table
                    .read("specular", Value::colour)?
                    .map_or(Vec3::splat(0.5), Colour::rgb);
                let shininess = table
                    .read("shininess", Value::not_negative)?
                    .unwrap_or(32.0) as f32;
                match name {
                    "phong" => Shading::Phong {
                        specular,
                        shininess,
                    },
                    "gouraud" => Shading::Gouraud {
                        specular,
                        shininess,
                    },
                    _ => Shading::Blinn {
                        specular,
                        shininess,
                    },
                }
            }
            "metallic-roughness" => {
                material.reflectance_map =
                    self.textures
                        .map(table, "metallic_roughness_texture", Wrap::Repeat)?;
                let (mut metallic, mut roughness) = if material.reflectance_map.is_some() {
                    (1.0, 1.0)
                } else {
                    (0.0, 0.5)
                };
                table.set_f32("metallic", &mut metallic, Value::fraction)?;
                table.set_f32("roughness", &mut roughness, Value::fraction)?;
                Shading::MetallicRoughness {
                    metallic,
                    roughness,
                }
            }
            "shadow-catcher" => Shading::ShadowCatcher,
            _ => Shading::Lambert,
        };
        Ok(())
    }
}

/// `true`, a reflectance, or a table. `None` for `false`.
fn mirror(value: Value) -> Result<Option<Mirror>> {
    let mut mirror = Mirror::default();
    if let Ok(is_mirror) = value.flag() {
        return Ok(is_mirror.then_some(mirror));
    }
    if value.is_table() {
        value.table(|table| {
            table.set_f32("reflectance", &mut mirror.reflectance, Value::fraction)?;
            table.set("background", &mut mirror.shows_background, Value::flag)
        })?;
    } else {
        mirror.reflectance = value.fraction()? as f32;
    }
    Ok(Some(mirror))
}
