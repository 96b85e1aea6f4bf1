//! From a geom's colour, material and texture to a [`Material`].

use super::Visual;
use super::assets::{Assets, ModelTexture, OWN_UVS, PLANAR_UVS};
use super::records::{Geom, Kind, Texturing};
use kawara::math::{Mat3, Vec2, Vec3};
use kawara::scene::{AlphaMode, Map, Mirror};
use kawara::shading::Shading;
use kawara::{Colour, Material};

/// Everything that a material is made from. Equal appearances share one material.
#[derive(Clone, Copy, Default)]
pub struct Appearance {
    pub rgba: [f32; 4],
    /// The emission, specular and shininess factors. `None` if it is unlit.
    pub lighting: Option<[f32; 3]>,
    pub mapping: Option<Mapping>,
    pub alpha: AlphaMode,
    pub double_sided: bool,
    pub casts_shadows: bool,
    /// The haze is not seen in a mirror.
    pub is_haze: bool,
    pub mirror: f32,
    pub line_width: f32,
}

/// A texture, and the transform from a mesh's coordinates to the texture's.
#[derive(Clone, Copy)]
pub struct Mapping {
    texture: usize,
    uv_set: usize,
    scale: Vec3,
    offset: Vec2,
}

pub type AppearanceKey = [u32; 17];

impl Appearance {
    pub fn key(&self) -> AppearanceKey {
        let [r, g, b, a] = self.rgba;
        let [emission, specular, shininess] = self.lighting.unwrap_or_default();
        let (texture, uv_set, Vec3 { x, y, z }, offset) = match self.mapping {
            Some(mapping) => (
                mapping.texture as u32,
                mapping.uv_set as u32,
                mapping.scale,
                mapping.offset,
            ),
            None => (u32::MAX, 0, Vec3::ZERO, Vec2::ZERO),
        };
        let switches = [
            self.lighting.is_some(),
            self.alpha == AlphaMode::Blend,
            self.alpha == AlphaMode::Add,
            self.double_sided,
            self.casts_shadows,
            self.is_haze,
        ];
        let switches = switches
            .iter()
            .fold(0, |bits, &switch| 2 * bits + u32::from(switch));
        let numbers = [
            r,
            g,
            b,
            a,
            emission,
            specular,
            shininess,
            x,
            y,
            z,
            offset.x,
            offset.y,
            self.mirror,
            self.line_width,
        ];
        let mut key = [texture; 17];
        key[1..3].copy_from_slice(&[uv_set, switches]);
        key[3..].copy_from_slice(&numbers.map(f32::to_bits));
        key
    }

    pub fn material(&self, assets: &Assets) -> Material {
        let [r, g, b, a] = self.rgba;
        let mut material = Material {
            shading: Shading::Unlit,
            base: Colour::srgb(r, g, b).with_alpha(a),
            alpha: self.alpha,
            double_sided: self.double_sided,
            casts_shadows: Some(self.casts_shadows),
            receives_shadows: !self.alpha.is_blended(),
            stroke_width: self.line_width,
            mirror: (self.mirror > 0.0).then_some(Mirror {
                reflectance: self.mirror,
                shows_background: false,
            }),
            is_reflected: !self.is_haze,
            ..Material::default()
        };
        if let Some([emission, specular, shininess]) = self.lighting {
            material.emissive = Vec3::new(r, g, b) * emission;
            material.shading = Shading::Gouraud {
                specular: Vec3::splat(specular),
                shininess: (128.0 * shininess).clamp(0.0, 128.0),
            };
        }
        if let Some(Mapping {
            texture,
            uv_set,
            scale,
            offset,
        }) = self.mapping
        {
            match assets.textures.get(&texture) {
                Some(ModelTexture::Flat { texture, .. }) => {
                    material.base_map = Some(Map {
                        uv_set,
                        uv_transform: [Vec2::X * scale.x, Vec2::Y * scale.y, offset],
                        ..Map::new(texture.clone())
                    });
                }
                Some(ModelTexture::Cube(cube_map)) => {
                    material.cube_map =
                        Some(cube_map.clone().with_transform(Mat3::from_diagonal(scale)));
                }
                Some(ModelTexture::Missing) | None => {}
            }
        }
        material
    }
}

impl Mapping {
    pub fn new(geom: &Geom, assets: &Assets, visual: &Visual) -> Option<Self> {
        let Texturing {
            id: texture,
            is_uniform,
            mut repeat,
        } = geom.texturing?;
        if let ModelTexture::Cube(_) = assets.textures.get(&texture)? {
            let scale = if is_uniform { geom.size } else { Vec3::ONE };
            return Some(Self {
                texture,
                uv_set: OWN_UVS,
                scale,
                offset: Vec2::ZERO,
            });
        }
        let is_deformable = matches!(geom.kind, Kind::Skin | Kind::Flex);

        // The other meshes have their real size, and not a unit one.
        let is_primitive =
            !is_deformable && !matches!(geom.kind, Kind::Plane | Kind::HeightField | Kind::Mesh);
        let has_canonical_uvs = visual.has_primitive_uvs
            && (geom.has_uvs || !matches!(geom.kind, Kind::HeightField | Kind::Mesh));
        if has_canonical_uvs {
            repeat = Vec2::select(repeat.cmpgt(Vec2::ZERO), repeat, Vec2::ONE);
        }
        let is_finite = geom.size.truncate().cmpgt(Vec2::ZERO);
        let size = Vec2::select(is_finite, geom.size.truncate(), Vec2::ONE);
        if is_uniform && !is_deformable {
            repeat *= size;
        }

        let (uv_set, scale, offset) = if has_canonical_uvs && geom.kind != Kind::Plane {
            (OWN_UVS, repeat, Vec2::ZERO)
        } else if geom.has_uvs {
            (OWN_UVS, Vec2::ONE, Vec2::ZERO)
        } else {
            // The texture is projected along z.
            let mut offset = Vec2::splat(-0.5);
            if has_canonical_uvs {
                // Along a finite side of a plane it starts at the edge.
                let from_edge = Vec2::select(is_finite, repeat / 2.0, Vec2::ZERO);
                offset = if is_finite.all() {
                    from_edge
                } else {
                    from_edge + offset
                };
            }
            let per_unit = if is_primitive { repeat } else { repeat / size };
            (PLANAR_UVS, per_unit * Vec2::new(0.5, -0.5), offset)
        };
        Some(Self {
            texture,
            uv_set,
            scale: scale.extend(0.0),
            offset,
        })
    }
}

/// The colour that `mjRND_SEGMENT` gives to a geom: its id plus 1 as three bytes, or a point of the
/// Halton sequence.
pub fn segment_colour(id: usize, shows_id: bool) -> [f32; 4] {
    let halton = |base: usize| {
        let digits = std::iter::successors(Some(id + 10), |rest| {
            Some(rest / base).filter(|&rest| rest > 0)
        });
        let digits: Vec<_> = digits.map(|rest| (rest % base) as f32).collect();
        digits
            .iter()
            .rev()
            .fold(0.0, |sum, digit| (sum + digit) / base as f32)
    };
    let [r, g, b] = if shows_id {
        [0, 8, 16].map(|shift| f32::from(((id + 1) >> shift) as u8) / 255.0)
    } else {
        [2, 3, 5].map(|base| 0.1 + 0.8 * halton(base))
    };
    [r, g, b, 1.0]
}
