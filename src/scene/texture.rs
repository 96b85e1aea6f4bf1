//! Images made ready for filtering.

use image::RgbaImage;

/// What the numbers in an image stand for. Alpha is always linear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// Colours, as photographs and paint programs store them.
    Srgb,
    /// Data such as normals and roughness.
    Linear,
}

/// What is found in an image's alpha channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opacity {
    /// Every texel is solid.
    Solid,
    /// Every texel is solid or clear, and some are clear.
    Cutout,
    /// Some texels are in between.
    Translucent,
}

/// An image for a [`Map`](super::Map).
#[derive(Debug)]
pub struct Texture {
    image: RgbaImage,
    encoding: Encoding,
}

impl Texture {
    /// The longest side that is read, in texels. A larger image is read from its first mip level that fits.
    pub const MAX_SIDE: u32 = 16_384;

    /// Takes over an image. One without texels reads as white.
    pub fn new(image: impl Into<image::DynamicImage>, encoding: Encoding) -> Self {
        Self { image: image.into().into_rgba8(), encoding }
    }

    /// Width and height, in texels.
    pub fn size(&self) -> [u32; 2] {
        [self.image.width(), self.image.height()]
    }

    /// What its numbers stand for.
    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// Reads through the alpha channel.
    pub fn opacity(&self) -> Opacity {
        let alphas = || self.image.pixels().map(|texel| texel[3]);
        if alphas().all(|alpha| alpha == 255) {
            Opacity::Solid
        } else if alphas().all(|alpha| alpha == 0 || alpha == 255) {
            Opacity::Cutout
        } else {
            Opacity::Translucent
        }
    }
}
