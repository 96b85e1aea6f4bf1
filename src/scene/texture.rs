//! Textures: images that materials sample.

use super::Encoding;
use crate::colour::LightingSpace;
use crate::derived::{Levels, MAX_TEXTURE_SIDE, MipFilter, TextureCache};
use crate::large_array::OutOfMemory;
use image::DynamicImage;
use std::sync::Arc;

/// The kinds of value in an image's alpha channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opacity {
    /// Every texel is opaque.
    Solid,
    /// Every texel is opaque or fully transparent, and some are transparent.
    Cutout,
    /// Some texels are partly transparent.
    Translucent,
}

/// How a texture's mipmaps hold its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TexelFormat {
    /// Whether alpha is the opacity of the colours, and not data.
    pub alpha_is_opacity: bool,
    /// Whether sRGB colours are decoded to linear light.
    pub is_decoded: bool,
}

impl TexelFormat {
    #[inline]
    pub fn new(alpha_is_opacity: bool, space: LightingSpace) -> Self {
        Self {
            alpha_is_opacity,
            is_decoded: space == LightingSpace::Linear,
        }
    }
}

/// An image for a [`Map`](super::Map).
pub struct Texture {
    image: Arc<DynamicImage>,
    encoding: Encoding,
    pub(super) mip_filter: MipFilter,
    /// The mipmaps for each [`TexelFormat`]. Usually only one of them is built.
    caches: [[TextureCache; 2]; 2],
}

impl Texture {
    /// The longest side that is read, in texels. A larger image is halved until it fits.
    pub const MAX_SIDE: u32 = MAX_TEXTURE_SIDE;

    /// Takes ownership of an image, and converts it to 8 bits a channel. An empty image is sampled as
    /// white.
    pub fn new(image: impl Into<DynamicImage>, encoding: Encoding) -> Self {
        let image = match image.into() {
            image if image.color().has_alpha() => image.into_rgba8().into(),
            image => image.into_rgb8().into(),
        };
        Self {
            image: Arc::new(image),
            encoding,
            mip_filter: MipFilter::default(),
            caches: Default::default(),
        }
    }

    /// The same image, with its mipmaps computed by another filter.
    #[must_use]
    pub fn with_mip_filter(self, mip_filter: MipFilter) -> Self {
        Self {
            mip_filter,
            caches: Default::default(),
            ..self
        }
    }

    /// The 8-bit image that it was made from.
    #[cfg(any(feature = "import", feature = "serialise"))]
    pub(crate) fn image(&self) -> &DynamicImage {
        &self.image
    }

    #[cfg(feature = "serialise")]
    pub(super) fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// Width and height, in texels.
    pub fn size(&self) -> [u32; 2] {
        [self.image.width(), self.image.height()]
    }

    /// What its alpha channel holds. This reads every texel.
    pub fn opacity(&self) -> Opacity {
        let alphas = || {
            self.image
                .as_rgba8()
                .into_iter()
                .flat_map(|image| image.pixels())
                .map(|texel| texel[3])
        };
        if alphas().all(|alpha| alpha == 255) {
            Opacity::Solid
        } else if alphas().all(|alpha| alpha == 0 || alpha == 255) {
            Opacity::Cutout
        } else {
            Opacity::Translucent
        }
    }

    /// The largest alpha of any texel.
    #[cfg(feature = "import")]
    pub(crate) fn max_alpha(&self) -> u8 {
        let texels = self
            .image
            .as_rgba8()
            .into_iter()
            .flat_map(|image| image.pixels());
        texels.map(|texel| texel[3]).max().unwrap_or(255)
    }

    #[inline]
    pub(crate) fn cache(&self, format: TexelFormat) -> &TextureCache {
        let is_decoded = format.is_decoded && self.encoding == Encoding::Srgb;
        let has_opacity = format.alpha_is_opacity && self.image.color().has_alpha();
        &self.caches[usize::from(is_decoded)][usize::from(has_opacity)]
    }

    pub(crate) fn build_mipmaps(
        &self,
        format: TexelFormat,
        levels: Levels,
    ) -> Result<(), OutOfMemory> {
        let encoding = if format.is_decoded {
            self.encoding
        } else {
            Encoding::Linear
        };
        self.cache(format)
            .build(
                &self.image,
                encoding,
                self.mip_filter,
                format.alpha_is_opacity,
                levels,
            )
            .map(drop)
    }
}

impl std::fmt::Debug for Texture {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_struct("Texture")
            .field("size", &self.size())
            .field("encoding", &self.encoding)
            .finish()
    }
}
