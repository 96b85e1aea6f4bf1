//! Images made ready for filtering.

use super::texels::{Decoder, MAX_SIDE};
use super::{Encoding, Levels, Mipmaps, build_once};
use image::DynamicImage;
use std::sync::{Arc, OnceLock};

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
    image: Arc<DynamicImage>,
    encoding: Encoding,
    /// For alpha as data, and as opacity, of which usually only one is ever built; then by [`Levels`].
    mipmaps: [[OnceLock<Mipmaps>; 2]; 2],
}

impl Texture {
    /// The longest side that is read, in texels. A larger image is halved until it fits.
    pub const MAX_SIDE: u32 = MAX_SIDE;

    /// Takes over an image, at 8 bits a channel. One without texels reads as white.
    pub fn new(image: impl Into<DynamicImage>, encoding: Encoding) -> Self {
        let image = match image.into() {
            image if image.color().has_alpha() => image.into_rgba8().into(),
            image => image.into_rgb8().into(),
        };
        Self {
            image: Arc::new(image),
            encoding,
            mipmaps: Default::default(),
        }
    }

    /// The 8-bit image that it was made from.
    #[cfg(feature = "import")]
    pub(crate) fn image(&self) -> &DynamicImage {
        &self.image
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

    /// The texels as the pipeline reads them. `alpha_hides` if alpha is used as opacity.
    pub(crate) fn mipmaps(&self, alpha_hides: bool) -> &Mipmaps {
        let [all, coarse] = &self.mipmaps[usize::from(self.can_hide(alpha_hides))];
        all.get()
            .or(coarse.get())
            .unwrap_or_else(|| self.prepare(alpha_hides, Levels::All))
    }

    /// Whether it has all its levels, or the coarse ones have been enough so far.
    pub(crate) fn is_prepared(&self, alpha_hides: bool) -> bool {
        let [all, coarse] = &self.mipmaps[usize::from(self.can_hide(alpha_hides))];
        all.get().is_some() || coarse.get().is_some_and(|coarse| !coarse.has_missed())
    }

    /// Builds `levels`; or all of them, if it is small or the coarse ones are there already.
    pub(crate) fn prepare(&self, alpha_hides: bool, levels: Levels) -> &Mipmaps {
        let alpha_hides = self.can_hide(alpha_hides);
        let [all, coarse] = &self.mipmaps[usize::from(alpha_hides)];
        let is_small = self.size().iter().all(|&side| side <= 256);
        let (cell, levels) = if levels == Levels::All || is_small || coarse.get().is_some() {
            (all, Levels::All)
        } else {
            (coarse, levels)
        };
        build_once(cell, || {
            Mipmaps::of(
                Decoder::new(&self.image, self.encoding, alpha_hides),
                levels,
            )
        })
    }

    fn can_hide(&self, alpha_hides: bool) -> bool {
        alpha_hides && self.image.color().has_alpha()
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
