//! How much two pictures may differ.

use crate::pipeline::Picture;
use std::str::FromStr;

/// How much two pictures may differ. The default allows nothing, and every limit that is set must hold.
///
/// If only `min_psnr` or `max_flip` is set, any number of pixels may differ.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tolerance {
    /// The difference that is allowed in each channel of a pixel, out of 255.
    pub max_distance: u8,
    /// The number of pixels that may exceed `max_distance`.
    pub max_pixels: Option<Pixels>,
    /// The minimum peak signal-to-noise ratio, in decibels.
    pub min_psnr: Option<f64>,
    /// The maximum [`flip`](super::Comparison::flip) error.
    pub max_flip: Option<f64>,
    /// Pixels are compared only where this is light, and not where it is dark or transparent.
    pub mask: Option<Picture>,
}

/// A number of pixels. It parses from `12` or `0.5%`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pixels {
    /// An absolute number.
    Count(u64),
    /// A percentage of the pixels that are compared.
    Percent(f64),
}

impl Pixels {
    pub(super) fn out_of(self, compared: u64) -> u64 {
        match self {
            Self::Count(count) => count,
            // Without the epsilon, 0.57% of 10,000 would round down to 56.
            Self::Percent(percent) => (compared as f64 * percent / 100.0 + 1e-6) as u64,
        }
    }
}

/// Text that is not a number of [`Pixels`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0:?} is not a number of pixels; write a whole number such as 12, or a percentage such as 0.5%"
)]
pub struct ParsePixelsError(String);

impl FromStr for Pixels {
    type Err = ParsePixelsError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let pixels = match text.trim().strip_suffix('%') {
            Some(percent) => percent
                .trim()
                .parse()
                .ok()
                .filter(|percent| (0.0..=100.0).contains(percent))
                .map(Self::Percent),
            None => text.trim().parse().ok().map(Self::Count),
        };
        pixels.ok_or_else(|| ParsePixelsError(text.into()))
    }
}
