//! Parts of the pipeline that can be switched off, to show why they are there.

/// One thing to switch off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Break {
    /// Attributes are interpolated linearly on the screen (affine texture mapping), so textures bend.
    PerspectiveCorrection,
    /// Whatever comes later in the scene covers what came before.
    DepthTest,
    /// What is behind the eye is divided by its negative w, and appears inverted on the screen.
    NearClipping,
    /// Back faces are drawn.
    BackFaceCulling,
    /// A sample exactly on an edge belongs to neither triangle, so cracks appear.
    FillRule,
    /// Vertices snap to whole pixels, so shapes wobble.
    SubPixelPrecision,
    /// Textures are always read at full size, so distant ones alias.
    Mipmaps,
    /// Translucent objects and particles are blended in scene order.
    AlphaSorting,
    /// Translucent objects are sorted, but not their fragments, which is wrong where they intersect.
    PerPixelAlphaOrder,
    /// Lighting, blending and resolving work on sRGB values, which darkens mixtures.
    LinearLight,
}

/// A set of [`Break`]s. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Breaks(u16);

impl Break {
    /// All of them.
    pub const ALL: &[Self] = &[
        Self::PerspectiveCorrection,
        Self::DepthTest,
        Self::NearClipping,
        Self::BackFaceCulling,
        Self::FillRule,
        Self::SubPixelPrecision,
        Self::Mipmaps,
        Self::AlphaSorting,
        Self::PerPixelAlphaOrder,
        Self::LinearLight,
    ];
}

impl Breaks {
    /// Whether `part` is switched off.
    #[inline(always)]
    pub const fn has(self, part: Break) -> bool {
        (self.0 >> part as u16) & 1 == 1
    }

    /// The same set with `part` switched the other way.
    #[must_use]
    pub const fn toggled(self, part: Break) -> Self {
        Self(self.0 ^ (1 << part as u16))
    }

    /// What is switched off.
    pub fn iter(self) -> impl Iterator<Item = Break> {
        Break::ALL
            .iter()
            .copied()
            .filter(move |&part| self.has(part))
    }

    #[inline(always)]
    pub(in crate::pipeline) const fn affects_blend_order(self) -> bool {
        self.has(Break::AlphaSorting) || self.has(Break::PerPixelAlphaOrder)
    }
}

impl FromIterator<Break> for Breaks {
    fn from_iter<I: IntoIterator<Item = Break>>(parts: I) -> Self {
        Self(
            parts
                .into_iter()
                .fold(0, |bits, part| bits | (1 << part as u16)),
        )
    }
}

impl From<Break> for Breaks {
    fn from(part: Break) -> Self {
        Self::default().toggled(part)
    }
}
