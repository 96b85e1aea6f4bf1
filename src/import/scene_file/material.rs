//! Materials and their textures.

use super::suggestion::suggestion;
use super::table::Table;
use super::value::Value;
use crate::colour::Colour;
use crate::import::Limit;
use crate::import::context::Context;
use crate::import::messages::Result;
use crate::import::textures::{
    Opacities, OpacityChannel, TextureId, TextureLoader, Textures, Usage,
};
use crate::math::{DVec2, Vec2, Vec3};
use crate::scene::{AlphaMode, Encoding, Map, Material, Sampler, Texture, Wrap};
use crate::shading::Shading;
use image::RgbaImage;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Each key that takes a texture, and what its image is for.
const MAPS: &[(&str, Usage)] = &[
    ("texture", Usage::Colour),
    ("emissive_texture", Usage::Colour),
    ("specular_texture", Usage::Colour),
    ("metallic_roughness_texture", Usage::Data),
    ("occlusion_texture", Usage::Data),
    ("normal_texture", Usage::Bump),
    ("opacity_texture", Usage::Opacity(OpacityChannel::Either)),
];

const SHADINGS: &[&str] = &[
    "unlit",
    "lambert",
    "phong",
    "blinn",
    "metallic-roughness",
    "shadow-catcher",
];

pub(super) struct Materials<'a> {
    named: BTreeMap<&'a str, Arc<Material>>,
    /// For whatever names no material.
    plain: Arc<Material>,
    textures: Textures,
    /// By where the file's name stands in the text.
    requests: BTreeMap<usize, TextureId>,
    /// Textures that are drawn rather than read, by their two colours. `None` is the soft dot.
    drawn: BTreeMap<Option<[[u8; 4]; 2]>, Arc<Texture>>,
    opacities: Opacities,
}

impl<'a> Materials<'a> {
    /// Decodes all of the file's textures at once, in parallel, then reads its named materials.
    pub fn read(
        context: &Context,
        named: Option<Value<'a>>,
        nodes: impl Iterator<Item = Value<'a>> + Clone,
    ) -> Result<Self> {
        let named = match named {
            Some(list) if list.is_list() => {
                return Err(list.error("a material is written [material.NAME]"));
            }
            Some(table) => table.open()?.entries(),
            None => Vec::new(),
        };
        if let Some(stray) = named.iter().find(|material| !material.is_table()) {
            return Err(
                stray.error("a material is written [material.NAME], with its keys under that")
            );
        }
        let inline = nodes
            .clone()
            .filter_map(|node| node.open().ok()?.get("material"))
            .filter(|it| it.is_table());
        let (mut loader, mut requests) = (TextureLoader::default(), BTreeMap::new());
        for mut table in named
            .iter()
            .copied()
            .chain(nodes)
            .chain(inline)
            .filter_map(|value| value.open().ok())
        {
            for (value, usage) in MAPS
                .iter()
                .filter_map(|&(key, usage)| Some((table.get(key)?, usage)))
            {
                let file = if value.is_table() {
                    value.open()?.get("file")
                } else {
                    Some(value)
                };
                if let Some(file) = file {
                    let image = loader.file(context, file.place(), file.text()?)?;
                    requests.insert(file.offset(), loader.request(image, usage));
                }
            }
        }
        let (textures, plain) = (loader.decode(context)?, Arc::default());
        let (drawn, opacities) = Default::default();
        let mut materials = Self {
            named: BTreeMap::new(),
            plain,
            textures,
            requests,
            drawn,
            opacities,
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

    /// The material that a node's table asks for, or else a plain one.
    pub fn of(&mut self, node: &mut Table<'a>) -> Result<Arc<Material>> {
        Ok(node
            .read("material", |value| self.get(value))?
            .unwrap_or_else(|| self.plain.clone()))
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
        material.base_map = self.map(table, "texture", Wrap::Repeat)?;
        material.opacity_map = self.map(table, "opacity_texture", Wrap::Repeat)?;
        material.normal_map = self.map(table, "normal_texture", Wrap::Repeat)?;
        material.occlusion_map = self.map(table, "occlusion_texture", Wrap::Repeat)?;
        material.emissive_map = self.map(table, "emissive_texture", Wrap::Repeat)?;
        let unstated = if material.emissive_map.is_some() {
            Colour::WHITE
        } else {
            Colour::BLACK
        };
        material.emissive = table
            .read("emissive", Value::colour)?
            .unwrap_or(unstated)
            .rgb()
            * table
                .read("emissive_intensity", Value::not_negative)?
                .unwrap_or(1.0) as f32;
        material.ambient = table.read("ambient", Value::colour)?.map(Colour::rgb);
        table.set_f32("normal_scale", &mut material.normal_scale, Value::number)?;
        table.set_f32(
            "occlusion_strength",
            &mut material.occlusion_strength,
            Value::fraction,
        )?;
        table.set_f32("stroke_width", &mut material.stroke_width, |value| {
            value.within(0.0..=256.0)
        })?;
        table.set("double_sided", &mut material.double_sided, Value::flag)?;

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
                let is_see_through =
                    material.base.a < 1.0 || matches!(material.shading, Shading::ShadowCatcher);
                self.opacities.alpha_mode(
                    is_see_through,
                    material.base_map.iter().chain(&material.opacity_map),
                )
            }
        };
        Ok(material)
    }

    fn shading(&mut self, table: &mut Table<'a>, material: &mut Material) -> Result<()> {
        let mut first_look = table.value.open()?;
        let mut has =
            |keys: [&'static str; 3]| keys.iter().any(|key| first_look.get(key).is_some());
        let names: Vec<_> = SHADINGS.iter().map(|&name| (name, name)).collect();
        let stated = table.read("shading", |value| value.choice(&names))?;
        let name = match stated {
            Some(name) => name,
            None if has(["specular", "shininess", "specular_texture"]) => "blinn",
            None if has(["metallic", "roughness", "metallic_roughness_texture"]) => {
                "metallic-roughness"
            }
            None => {
                // These are absent, but a slip may have been meant for one of them.
                ["metallic", "roughness", "specular", "shininess"]
                    .into_iter()
                    .for_each(|key| _ = table.get(key));
                "lambert"
            }
        };
        table.describe_as(name);
        material.shading = match name {
            "unlit" => Shading::Unlit,
            "phong" | "blinn" => {
                material.finish_map = self.map(table, "specular_texture", Wrap::Repeat)?;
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
                    _ => Shading::Blinn {
                        specular,
                        shininess,
                    },
                }
            }
            "metallic-roughness" => {
                material.finish_map =
                    self.map(table, "metallic_roughness_texture", Wrap::Repeat)?;
                let (mut metallic, mut roughness) = if material.finish_map.is_some() {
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

    /// The texture under `key`: a file's name, or a table. `None` also if its file could not be had.
    pub fn map(
        &mut self,
        table: &mut Table<'a>,
        key: &'static str,
        wrap: Wrap,
    ) -> Result<Option<Map>> {
        let Some(value) = table.get(key) else {
            return Ok(None);
        };
        let (mut sampler, mut wrap) = (Sampler::default(), [wrap; 2]);
        if !value.is_table() {
            return Ok(self.texture(value).map(|texture| Map {
                sampler: Sampler { wrap, ..sampler },
                ..Map::new(texture)
            }));
        }
        value.table(|table| {
            let source = table.need_one_of(&["file", "checker"])?;
            let texture = if source.key == "file" {
                self.texture(source)
            } else {
                Some(self.checker(source)?)
            };
            let filters = [
                ("nearest", Sampler::NEAREST),
                ("bilinear", Sampler::BILINEAR),
                ("trilinear", Sampler::TRILINEAR),
            ];
            table.set("filter", &mut sampler, |value| value.choice(&filters))?;
            let wraps = [
                ("repeat", Wrap::Repeat),
                ("clamp", Wrap::Clamp),
                ("mirror", Wrap::Mirror),
            ];
            table.set("wrap", &mut wrap, |value| {
                value.each(|value| value.choice(&wraps))
            })?;
            let scale = DVec2::from(
                table
                    .read("scale", |value| value.each(Value::number))?
                    .unwrap_or([1.0; 2]),
            );
            let offset = table.read("offset", Value::pair)?.unwrap_or_default();
            let uv_transform =
                [scale * DVec2::X, scale * DVec2::Y, offset].map(|column| column.as_vec2());
            Ok(texture.map(|texture| Map {
                texture,
                sampler: Sampler { wrap, ..sampler },
                uv_set: 0,
                uv_transform,
            }))
        })
    }

    fn texture(&self, file: Value) -> Option<Arc<Texture>> {
        self.textures[*self.requests.get(&file.offset())?].clone()
    }

    /// Two squares by two.
    fn checker(&mut self, value: Value) -> Result<Arc<Texture>> {
        const SQUARE: u32 = 64;
        let colours = value.array(|value| Ok(value.colour()?.to_srgb8()))?;
        if !self.drawn.contains_key(&Some(colours)) {
            value
                .document
                .context
                .spend(Limit::TotalTexels, 4 * SQUARE * SQUARE)?;
        }
        Ok(self.draw(Some(colours), 2 * SQUARE, |x, y| {
            colours[(x / SQUARE + y / SQUARE) as usize % 2]
        }))
    }

    /// A white dot that fades to its edge, for particles that name no texture.
    pub fn soft_dot(&mut self) -> Map {
        const SIDE: u32 = 64;
        let texture = self.draw(None, SIDE, |x, y| {
            let from_centre = (Vec2::new(x as f32, y as f32) + 0.5) / SIDE as f32 * 2.0 - 1.0;
            let fade = (1.0 - from_centre.length_squared()).max(0.0);
            [255, 255, 255, (fade * fade * fade * 255.0).round() as u8]
        });
        Map {
            sampler: Sampler {
                wrap: [Wrap::Clamp; 2],
                ..Sampler::default()
            },
            ..Map::new(texture)
        }
    }

    fn draw(
        &mut self,
        key: Option<[[u8; 4]; 2]>,
        side: u32,
        texel: impl Fn(u32, u32) -> [u8; 4],
    ) -> Arc<Texture> {
        let draw = || {
            Texture::new(
                RgbaImage::from_fn(side, side, |x, y| texel(x, y).into()),
                Encoding::Srgb,
            )
            .into()
        };
        self.drawn.entry(key).or_insert_with(draw).clone()
    }
}
