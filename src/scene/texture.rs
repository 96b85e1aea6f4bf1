//! Images made ready for filtering.

use super::{Encoding, Mipmaps, build_once};
use image::DynamicImage;
use std::sync::OnceLock;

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
pub struct Texture {
    image: DynamicImage,
    encoding: Encoding,
    /// For alpha as data, and as opacity. Usually only one is ever built.
    mipmaps: [OnceLock<Mipmaps>; 2],
}

impl Texture {
    /// The longest side that is read, in texels. A larger image is halved until it fits.
    pub const MAX_SIDE: u32 = Mipmaps::MAX_SIDE;

    /// Takes over an image, at 8 bits a channel. One without texels reads as white.
    pub fn new(image: impl Into<DynamicImage>, encoding: Encoding) -> Self {
        let image = match image.into() {
            image if image.color().has_alpha() => image.into_rgba8().into(),
            image => image.into_rgb8().into(),
        };
        Self { image, encoding, mipmaps: Default::default() }
    }

    /// Width and height, in texels.
    pub fn size(&self) -> [u32; 2] {
        [self.image.width(), self.image.height()]
    }

    /// What its alpha channel holds. This reads every texel.
    pub fn opacity(&self) -> Opacity {
        let alphas = || self.image.as_rgba8().into_iter().flat_map(|image| image.pixels()).map(|texel| texel[3]);
        if alphas().all(|alpha| alpha == 255) {
            Opacity::Solid
        } else if alphas().all(|alpha| alpha == 0 || alpha == 255) {
            Opacity::Cutout
        } else {
            Opacity::Translucent
        }
    }

    /// The texels as the pipeline reads them, built at the first call. `alpha_hides` if alpha is used as opacity.
    pub(crate) fn mipmaps(&self, alpha_hides: bool) -> &Mipmaps {
        let alpha_hides = self.can_hide(alpha_hides);
        build_once(&self.mipmaps[usize::from(alpha_hides)], || Mipmaps::of(&self.image, self.encoding, alpha_hides))
    }

    pub(crate) fn has_mipmaps(&self, alpha_hides: bool) -> bool {
        self.mipmaps[usize::from(self.can_hide(alpha_hides))].get().is_some()
    }

    fn can_hide(&self, alpha_hides: bool) -> bool {
        alpha_hides && self.image.color().has_alpha()
    }
}

impl std::fmt::Debug for Texture {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Texture").field("size", &self.size()).field("encoding", &self.encoding).finish()
    }
}
