//! The file formats for pictures and for data.

use crate::colour::Colour;

/// A file format for pictures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Lossless, with alpha.
    Png,
    /// Lossy, without alpha.
    Jpeg,
    /// Lossless, with alpha.
    WebP,
    /// Animated, with 256 colours in each frame. A pixel is fully opaque or fully transparent.
    Gif,
    /// Animated PNG.
    Apng,
    /// OpenEXR: linear light in 32-bit floats, with premultiplied alpha.
    Exr,
}

pub(super) const EXTENSIONS: &[(&str, Format)] = &[
    ("png", Format::Png),
    ("jpg", Format::Jpeg),
    ("jpeg", Format::Jpeg),
    ("webp", Format::WebP),
    ("gif", Format::Gif),
    ("apng", Format::Apng),
    ("exr", Format::Exr),
];

impl Format {
    /// Whether one file holds many frames.
    pub fn is_animated(self) -> bool {
        matches!(self, Self::Gif | Self::Apng)
    }

    /// The background to draw on for this format: `wanted`, composited over white if the format has no partial alpha.
    pub fn background(self, wanted: Colour) -> Colour {
        match self {
            Self::Jpeg | Self::Gif if wanted.a < 1.0 => {
                Colour::WHITE.rgb().lerp(wanted.rgb(), wanted.a).into()
            }
            _ => wanted,
        }
    }

    pub(super) fn extensions() -> String {
        EXTENSIONS
            .iter()
            .map(|(extension, _)| format!(".{extension}"))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

/// A file format for a [`DataImage`](super::DataImage).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DataFormat {
    /// A NumPy array of height x width, or height x width x 3.
    Npy,
    /// OpenEXR, with 32 bits for each number.
    Exr,
    /// A false-colour picture, for viewing only.
    Png,
}
