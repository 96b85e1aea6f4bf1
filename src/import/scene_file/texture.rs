//! The textures of materials and particles: image files, checkerboards and the default particle dot.

use super::table::Table;
use super::value::Value;
use crate::import::Limit;
use crate::import::context::Context;
use crate::import::messages::Result;
use crate::import::textures::{OpacityChannel, TextureId, TextureLoader, Textures, Usage};
use crate::math::{Axes, DVec2, Vec2};
use crate::scene::{CubeMap, Encoding, Map, Sampler, Texture, Wrap};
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

/// All the textures of one scene file.
pub(super) struct TextureSet {
    decoded: Textures,
    axes: Axes,
    /// Each image file's texture, by the byte offset of its name in the scene file.
    by_offset: BTreeMap<usize, TextureId>,
    /// Procedural textures: checkerboards by their two colours, and the soft dot under `None`.
    generated: BTreeMap<Option<[[u8; 4]; 2]>, Arc<Texture>>,
}

impl TextureSet {
    /// Decodes all the image files that these tables name, in parallel.
    pub fn decode<'a>(
        context: &Context,
        axes: Axes,
        tables: impl Iterator<Item = Value<'a>>,
        skybox: Option<Value<'a>>,
    ) -> Result<Self> {
        let mut loader = TextureLoader::default();
        let mut by_offset = BTreeMap::new();
        let mut request = |file: Value, usage| {
            let image = loader.file(context, file.place(), file.text()?)?;
            by_offset.insert(file.offset(), loader.request(image, usage));
            Ok(())
        };
        let mut cubes = Vec::from_iter(skybox.and_then(|value| value.open().ok()?.get("faces")));
        for mut table in tables.filter_map(|value| value.open().ok()) {
            for &(key, usage) in MAPS {
                let file = match table.get(key) {
                    Some(value) if value.is_table() => value.open()?.get("file"),
                    file => file,
                };
                if let Some(file) = file {
                    request(file, usage)?;
                }
            }
            cubes.extend(table.get("cube_texture"));
        }
        for face in cubes.into_iter().flat_map(Value::items) {
            request(face, Usage::OpaqueColour)?;
        }
        Ok(Self {
            decoded: loader.decode(context)?,
            axes,
            by_offset,
            generated: BTreeMap::new(),
        })
    }

    /// The texture under `key`: a file's name, or a table. Also `None` if its file could not be loaded.
    pub fn map(&mut self, table: &mut Table, key: &'static str, wrap: Wrap) -> Result<Option<Map>> {
        let Some(value) = table.get(key) else {
            return Ok(None);
        };
        let mut sampler = Sampler::default();
        let mut wrap = [wrap; 2];
        if !value.is_table() {
            return Ok(self.texture(value).map(|texture| Map {
                sampler: Sampler { wrap, ..sampler },
                ..Map::new(texture)
            }));
        }
        value.table(|table| {
            let source = table.require_one_of(&["file", "checker"])?;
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
                value.one_or_array(|value| value.choice(&wraps))
            })?;
            let scale = DVec2::from(
                table
                    .read("scale", |value| value.one_or_array(Value::number))?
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

    /// Six files: right, left, up, down, front and back. `None` if one could not be loaded.
    pub fn cube_map(&self, files: Value) -> Result<Option<CubeMap>> {
        let faces: [_; 6] = files.array(|file| Ok(self.texture(file)))?;
        let faces: Vec<_> = faces.into_iter().flatten().collect();
        let upright_from_world = self.axes.world_from_upright().transpose().as_mat3();
        let cube_map = <[_; 6]>::try_from(faces).ok().map(CubeMap::new);
        Ok(cube_map.map(|it| it.with_transform(upright_from_world)))
    }

    fn texture(&self, file: Value) -> Option<Arc<Texture>> {
        self.decoded[*self.by_offset.get(&file.offset())?].clone()
    }

    /// A checkerboard of two squares by two.
    fn checker(&mut self, value: Value) -> Result<Arc<Texture>> {
        const SQUARE: u32 = 64;
        let colours = value.array(|value| Ok(value.colour()?.to_srgb8()))?;
        if !self.generated.contains_key(&Some(colours)) {
            value
                .document
                .context
                .spend(Limit::TotalTexels, 4 * SQUARE * SQUARE)?;
        }
        Ok(self.generate(Some(colours), 2 * SQUARE, |x, y| {
            colours[(x / SQUARE + y / SQUARE) as usize % 2]
        }))
    }

    /// A white dot that fades to its edge, for particles that name no texture.
    pub fn soft_dot(&mut self) -> Map {
        const SIDE: u32 = 64;
        let texture = self.generate(None, SIDE, |x, y| {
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

    fn generate(
        &mut self,
        key: Option<[[u8; 4]; 2]>,
        side: u32,
        texel: impl Fn(u32, u32) -> [u8; 4],
    ) -> Arc<Texture> {
        let generate = || {
            Texture::new(
                RgbaImage::from_fn(side, side, |x, y| texel(x, y).into()),
                Encoding::Srgb,
            )
            .into()
        };
        self.generated.entry(key).or_insert_with(generate).clone()
    }
}
