//! Colours in linear light, and the sRGB transfer function that files and screens use.

use glam::Vec3;
use std::str::FromStr;

/// A colour in linear light, with straight alpha. It parses from CSS: `"#ff8800".parse()`, `"teal".parse()`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Colour {
    /// Red.
    pub r: f32,
    /// Green.
    pub g: f32,
    /// Blue.
    pub b: f32,
    /// Opacity: 0 is transparent, 1 is opaque.
    pub a: f32,
}

impl Colour {
    /// Opaque white.
    pub const WHITE: Self = Self::linear(1.0, 1.0, 1.0);
    /// Opaque black.
    pub const BLACK: Self = Self::linear(0.0, 0.0, 0.0);
    /// Fully transparent black.
    pub const TRANSPARENT: Self = Self::BLACK.with_alpha(0.0);

    /// An opaque colour from linear RGB values.
    pub const fn linear(r: f32, g: f32, b: f32) -> Self {
        Self { r, g, b, a: 1.0 }
    }

    /// An opaque colour from sRGB values between 0 and 1, as colour pickers show them.
    pub fn srgb(r: f32, g: f32, b: f32) -> Self {
        Self::linear(
            linear_from_srgb(r),
            linear_from_srgb(g),
            linear_from_srgb(b),
        )
    }

    /// A colour from 8-bit sRGB codes and alpha, as a picture's pixel holds them.
    pub fn from_srgb8(codes: [u8; 4]) -> Self {
        let [r, g, b, a] = codes.map(|code| f32::from(code) / 255.0);
        Self::srgb(r, g, b).with_alpha(a)
    }

    /// The same colour with another opacity.
    #[must_use]
    pub const fn with_alpha(self, a: f32) -> Self {
        Self { a, ..self }
    }

    /// The colour without its alpha.
    pub const fn rgb(self) -> Vec3 {
        Vec3::new(self.r, self.g, self.b)
    }

    /// Red, green, blue and alpha.
    pub const fn to_array(self) -> [f32; 4] {
        [self.r, self.g, self.b, self.a]
    }

    /// The colour with premultiplied alpha. Each channel is clamped to its valid range first.
    pub(crate) fn premultiplied(self) -> [f32; 4] {
        let clamp = |value: f32| {
            if value > 0.0 {
                value.min(f32::MAX)
            } else {
                0.0
            }
        };
        let [r, g, b, a] = self.to_array().map(clamp);
        let a = a.min(1.0);
        [r * a, g * a, b * a, a]
    }

    /// The sRGB values, and alpha.
    pub fn to_srgb(self) -> [f32; 4] {
        let [r, g, b] = self.rgb().to_array().map(srgb_from_linear);
        [r, g, b, self.a]
    }

    /// The nearest 8-bit sRGB codes, and alpha.
    pub fn to_srgb8(self) -> [u8; 4] {
        self.to_srgb().map(|value| (value * 255.0 + 0.5) as u8)
    }
}

impl From<[f32; 4]> for Colour {
    fn from([r, g, b, a]: [f32; 4]) -> Self {
        Self { r, g, b, a }
    }
}

impl From<Colour> for [f32; 4] {
    fn from(colour: Colour) -> Self {
        colour.to_array()
    }
}

impl From<Vec3> for Colour {
    fn from(light: Vec3) -> Self {
        Self::linear(light.x, light.y, light.z)
    }
}

/// Text that is not a CSS colour.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0:?} is not a colour; write a CSS colour such as \"#ff8800\", \"teal\" or \"rgb(255 136 0 / 50%)\""
)]
pub struct ParseColourError(String);

impl FromStr for Colour {
    type Err = ParseColourError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let css = csscolorparser::parse(text)
            .map_err(|_| ParseColourError(text.into()))?
            .clamp();
        Ok(Self::srgb(css.r, css.g, css.b).with_alpha(css.a))
    }
}

/// How an image's values are encoded. Alpha is always linear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub enum Encoding {
    /// Colours, as photographs and paint programs store them.
    Srgb,
    /// Data such as normals and roughness.
    Linear,
}

/// The values that texture filtering, lighting, blending and the MSAA resolve work on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub enum LightingSpace {
    /// Linear light, which is physically correct.
    #[default]
    Linear,
    /// sRGB values, as in fixed-function OpenGL. Mixtures of colours are darker.
    Display,
}

impl LightingSpace {
    /// Converts a colour from linear light to this space.
    #[inline]
    pub(crate) fn convert(self, colour: Colour) -> Colour {
        match self {
            Self::Linear => colour,
            Self::Display => colour.to_srgb().into(),
        }
    }
}

/// Decodes an sRGB value to linear light (IEC 61966-2-1).
pub(crate) fn linear_from_srgb(value: f32) -> f32 {
    if value <= 0.04045 {
        value / 12.92
    } else {
        libm::powf((value + 0.055) / 1.055, 2.4)
    }
}

/// Encodes linear light as an sRGB value (IEC 61966-2-1).
pub(crate) fn srgb_from_linear(light: f32) -> f32 {
    if light <= 0.003_130_8 {
        light * 12.92
    } else {
        1.055 * libm::powf(light, 1.0 / 2.4) - 0.055
    }
}
