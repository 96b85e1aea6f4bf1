//! The look of a surface.

use super::Texture;
use crate::colour::Colour;
use crate::math::{Vec2, Vec3};
use crate::shading::Shading;
use std::sync::Arc;

/// The look of a surface. Each map multiplies the factor that it is named after.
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
pub struct Material {
    /// For people.
    pub name: String,
    /// How it answers to light.
    pub shading: Shading,
    /// The diffuse colour and the opacity. Vertex colours multiply it.
    pub base: Colour,
    /// Multiplies all four channels of `base`.
    pub base_map: Option<Map>,
    /// Its alpha channel multiplies the opacity.
    pub opacity_map: Option<Map>,
    /// What the opacity does.
    pub alpha: AlphaMode,
    /// Light that the surface gives off, in linear light.
    pub emissive: Vec3,
    /// Multiplies `emissive`.
    pub emissive_map: Option<Map>,
    /// What it reflects of the scene's ambient lights, if not its base colour. COLLADA sets this apart.
    pub ambient: Option<Vec3>,
    /// For metallic-roughness, green multiplies roughness and blue metallic. For Phong and Blinn, it
    /// multiplies the specular colour.
    pub reflectance_map: Option<Map>,
    /// Normals in tangent space, with green pointing up the image, as in glTF.
    pub normal_map: Option<Map>,
    /// Multiplies the tilt of `normal_map`.
    pub normal_scale: f32,
    /// Its red channel dims ambient light.
    pub occlusion_map: Option<Map>,
    /// How far `occlusion_map` counts, from 0 to 1.
    pub occlusion_strength: f32,
    /// Whether back faces are drawn too.
    pub double_sided: bool,
    /// The width of lines and points, in pixels.
    pub stroke_width: f32,
}

impl Default for Material {
    /// Matt, white, opaque and one-sided.
    fn default() -> Self {
        Self {
            name: String::new(),
            shading: Shading::default(),
            base: Colour::WHITE,
            base_map: None,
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
        }
    }
}

impl Material {
    /// A plain material, blended if `base` is not solid.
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
        let hides = match self.alpha {
            AlphaMode::Opaque => false,
            // A cutoff of 0 keeps every texel, so the colour of a transparent one is seen.
            AlphaMode::Mask(cutoff) => cutoff > 0.0,
            AlphaMode::Blend | AlphaMode::Add => true,
        };
        hides
            && self
                .base_map
                .as_ref()
                .is_some_and(|base| std::ptr::eq(base, map))
    }

    /// The maps that it has.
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
    }
}

/// What a material's opacity does.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum AlphaMode {
    /// Nothing: the surface is solid.
    #[default]
    Opaque,
    /// The alpha test: solid where the opacity reaches this cutoff, absent elsewhere.
    Mask(f32),
    /// The surface is mixed with what lies behind it, like glass or smoke.
    Blend,
    /// The surface's colour times its opacity is added to what lies behind it, like sparks.
    Add,
}

impl AlphaMode {
    /// Whether what lies behind shows through, so that order matters.
    pub fn is_blended(self) -> bool {
        matches!(self, Self::Blend | Self::Add)
    }
}

/// A texture laid on a surface. Texture coordinate (0, 0) is the image's top left corner.
#[derive(Clone, Debug)]
pub struct Map {
    /// The image.
    pub texture: Arc<Texture>,
    /// How it is filtered and continued past its edges.
    pub sampler: Sampler,
    /// Which of the mesh's sets of texture coordinates it uses. A set that the mesh lacks reads (0, 0).
    pub uv_set: usize,
    /// The image is read at `u * uv_transform[0] + v * uv_transform[1] + uv_transform[2]`.
    pub uv_transform: [Vec2; 3],
}

impl Map {
    /// The [`uv_transform`](Self::uv_transform) that changes nothing.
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

/// How a texture is read. The default is trilinear and repeating.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// Past the left and right edges, then past the top and bottom.
    pub wrap: [Wrap; 2],
    /// Between texels that are larger than a pixel.
    pub magnify: Filter,
    /// Between texels that are smaller than a pixel.
    pub minify: Filter,
    /// Between mip levels. `None` always reads the full-size image.
    pub mipmaps: Option<Filter>,
}

impl Sampler {
    /// The nearest texel of the full-size image.
    pub const NEAREST: Self = Self {
        magnify: Filter::Nearest,
        minify: Filter::Nearest,
        ..Self::BILINEAR
    };
    /// A mix of four texels of the full-size image.
    pub const BILINEAR: Self = Self {
        mipmaps: None,
        ..Self::TRILINEAR
    };
    /// A mix of four texels from each of two mip levels.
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

/// How to read between two texels, or two mip levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Filter {
    /// Take the nearer.
    Nearest,
    /// Mix the two.
    Linear,
}

/// How a texture goes on past its edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wrap {
    /// It starts again.
    Repeat,
    /// Its edge is drawn out.
    Clamp,
    /// It runs backwards, then forwards again.
    Mirror,
}
