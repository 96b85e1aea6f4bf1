//! Materials, texture maps and samplers.

use super::{CubeMap, Texture};
use crate::colour::Colour;
use crate::math::{Vec2, Vec3};
use crate::shading::Shading;
use std::sync::Arc;

/// The appearance of a surface. Each map multiplies the factor that it is named after.
///
/// ```
/// use kawara::Material;
/// use kawara::image::RgbImage;
/// use kawara::scene::{Encoding, Map, Texture};
///
/// let squares = RgbImage::from_fn(8, 8, |x, y| [if (x + y) % 2 == 0 { 255 } else { 40 }; 3].into());
/// let board = Material { base_map: Some(Map::new(Texture::new(squares, Encoding::Srgb))), ..Material::default() };
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Material {
    /// A name to display.
    pub name: String,
    /// The shading model.
    pub shading: Shading,
    /// The diffuse colour and the opacity. Vertex colours multiply it.
    pub base: Colour,
    /// Multiplies all four channels of `base`.
    pub base_map: Option<Map>,
    /// Multiplies the colour of `base`. It is sampled with each point's position in model space, so
    /// the mesh needs no texture coordinates.
    pub cube_map: Option<CubeMap>,
    /// Its alpha channel multiplies the opacity.
    pub opacity_map: Option<Map>,
    /// How the opacity is used.
    pub alpha: AlphaMode,
    /// Light that the surface emits, in linear light.
    pub emissive: Vec3,
    /// Multiplies `emissive`.
    pub emissive_map: Option<Map>,
    /// The reflectance for the scene's ambient lights, as in COLLADA. `None` uses the base colour.
    pub ambient: Option<Vec3>,
    /// For metallic-roughness, green multiplies roughness and blue metallic. For Phong and Blinn, it
    /// multiplies the specular colour.
    pub reflectance_map: Option<Map>,
    /// Normals in tangent space, with green pointing up the image, as in glTF.
    pub normal_map: Option<Map>,
    /// Multiplies the x and y of the normals in `normal_map`.
    pub normal_scale: f32,
    /// Ambient occlusion: its red channel multiplies ambient light.
    pub occlusion_map: Option<Map>,
    /// The weight of `occlusion_map`, from 0 to 1.
    pub occlusion_strength: f32,
    /// Whether back faces are drawn too.
    pub double_sided: bool,
    /// The width of lines and points, in pixels.
    pub stroke_width: f32,
    /// Whether it casts shadows. With `None`, it does where it is at least half opaque.
    pub casts_shadows: Option<bool>,
    /// Whether shadows darken it.
    pub receives_shadows: bool,
    /// Makes an opaque, flat mesh a planar mirror.
    pub mirror: Option<Mirror>,
    /// Whether mirrors show it.
    pub is_reflected: bool,
}

impl Default for Material {
    /// Diffuse, white, opaque and single-sided.
    fn default() -> Self {
        Self {
            name: String::new(),
            shading: Shading::default(),
            base: Colour::WHITE,
            base_map: None,
            cube_map: None,
            opacity_map: None,
            alpha: AlphaMode::Opaque,
            emissive: Vec3::ZERO,
            emissive_map: None,
            ambient: None,
            reflectance_map: None,
            normal_map: None,
            normal_scale: 1.0,
            occlusion_map: None,
            occlusion_strength: 1.0,
            double_sided: false,
            stroke_width: 2.0,
            casts_shadows: None,
            receives_shadows: true,
            mirror: None,
            is_reflected: true,
        }
    }
}

impl Material {
    /// A plain material, blended if `base` is not opaque.
    pub fn new(shading: Shading, base: Colour) -> Self {
        let alpha = if base.a < 1.0 {
            AlphaMode::Blend
        } else {
            AlphaMode::Opaque
        };
        Self {
            shading,
            base,
            alpha,
            ..Self::default()
        }
    }

    /// Whether the alpha channel of `map`, which is one of its maps, is the opacity of that map's
    /// own colours.
    pub(crate) fn alpha_is_opacity(&self, map: &Map) -> bool {
        let uses_alpha = match self.alpha {
            AlphaMode::Opaque => false,
            // A cutoff of 0 keeps every texel, so the colour of a transparent one is seen.
            AlphaMode::Mask(cutoff) => cutoff > 0.0,
            AlphaMode::Blend | AlphaMode::Add => true,
        };
        uses_alpha
            && self
                .base_map
                .as_ref()
                .is_some_and(|base| std::ptr::eq(base, map))
    }

    pub(crate) fn may_cast_shadows(&self) -> bool {
        self.casts_shadows != Some(false) && !matches!(self.shading, Shading::ShadowCatcher)
    }

    /// The maps that it has, with the faces of its cube map.
    pub fn maps(&self) -> impl Iterator<Item = &Map> {
        let Self {
            base_map,
            opacity_map,
            emissive_map,
            reflectance_map,
            normal_map,
            occlusion_map,
            ..
        } = self;
        [
            base_map,
            opacity_map,
            emissive_map,
            reflectance_map,
            normal_map,
            occlusion_map,
        ]
        .into_iter()
        .flatten()
        .chain(self.cube_map.iter().flat_map(CubeMap::faces))
    }
}

/// A planar mirror. It adds what it reflects to its own colour, so a perfect one is black.
///
/// The scene is drawn a second time for each mirror's plane. A mirror shows no other mirror's
/// reflection.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Mirror {
    /// The fraction of the light that it reflects.
    pub reflectance: f32,
    /// Whether it reflects the background too. Otherwise it shows only objects.
    pub shows_background: bool,
}

impl Default for Mirror {
    /// Reflects everything.
    fn default() -> Self {
        Self {
            reflectance: 1.0,
            shows_background: true,
        }
    }
}

/// How a material's opacity is used.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum AlphaMode {
    /// The opacity is ignored.
    #[default]
    Opaque,
    /// The alpha test: a fragment is opaque if its opacity is at least this cutoff, and is discarded
    /// otherwise.
    Mask(f32),
    /// Alpha blending with what is behind the surface, as for glass or smoke.
    Blend,
    /// Additive blending: colour times opacity is added to what is behind the surface, as for sparks.
    Add,
}

impl AlphaMode {
    /// Whether the surface is blended with what is behind it, so that the order of drawing matters.
    pub fn is_blended(self) -> bool {
        matches!(self, Self::Blend | Self::Add)
    }
}

/// A texture mapped onto a surface. Texture coordinate (0, 0) is the image's top left corner.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Map {
    /// The image.
    #[cfg_attr(feature = "serialise", serde(with = "crate::serialise::shared"))]
    pub texture: Arc<Texture>,
    /// The filters and wrap modes.
    pub sampler: Sampler,
    /// Which of the mesh's sets of texture coordinates it uses. A set that the mesh lacks reads (0, 0).
    pub uv_set: usize,
    /// The image is sampled at `u * uv_transform[0] + v * uv_transform[1] + uv_transform[2]`.
    pub uv_transform: [Vec2; 3],
}

impl Map {
    /// The [`uv_transform`](Self::uv_transform) that is the identity.
    pub const UV_IDENTITY: [Vec2; 3] = [Vec2::X, Vec2::Y, Vec2::ZERO];

    /// A trilinear, repeating map on the first set of texture coordinates.
    pub fn new(texture: impl Into<Arc<Texture>>) -> Self {
        Self {
            texture: texture.into(),
            sampler: Sampler::default(),
            uv_set: 0,
            uv_transform: Self::UV_IDENTITY,
        }
    }
}

/// How a texture is sampled. The default is trilinear and repeating.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Sampler {
    /// The wrap modes for u and for v.
    pub wrap: [Wrap; 2],
    /// The magnification filter, for texels that are larger than a pixel.
    pub magnify: Filter,
    /// The minification filter, for texels that are smaller than a pixel.
    pub minify: Filter,
    /// The filter between mip levels. `None` always samples the full-size image.
    pub mipmaps: Option<Filter>,
}

impl Sampler {
    /// The nearest texel of the full-size image.
    pub const NEAREST: Self = Self {
        magnify: Filter::Nearest,
        minify: Filter::Nearest,
        ..Self::BILINEAR
    };
    /// Interpolates four texels of the full-size image.
    pub const BILINEAR: Self = Self {
        mipmaps: None,
        ..Self::TRILINEAR
    };
    /// Interpolates four texels from each of two mip levels.
    pub const TRILINEAR: Self = Self {
        wrap: [Wrap::Repeat; 2],
        magnify: Filter::Linear,
        minify: Filter::Linear,
        mipmaps: Some(Filter::Linear),
    };
}

impl Default for Sampler {
    fn default() -> Self {
        Self::TRILINEAR
    }
}

/// How to sample between two texels, or two mip levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub enum Filter {
    /// Use the nearer one.
    Nearest,
    /// Interpolate linearly.
    Linear,
}

/// A wrap mode: how texture coordinates outside 0 to 1 are treated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Wrap {
    /// The texture repeats.
    Repeat,
    /// The coordinates are clamped to the edge.
    Clamp,
    /// The texture repeats, and every second copy is mirrored.
    Mirror,
}
