//! The difference between two pictures of one size, pixel by pixel.

use super::file::FloatPixels;
use super::{PictureFile, Tolerance};
use crate::colour::srgb_from_linear;
use crate::pipeline::Picture;

pub(super) type Rgba = [u8; 4];

#[derive(Clone, Copy, Debug)]
pub(super) struct Pair<'a> {
    pub before: Side<'a>,
    pub after: Side<'a>,
    pub tolerance: &'a Tolerance,
}

/// One of the two pictures.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Side<'a> {
    pub(super) picture: &'a Picture,
    /// Its pixels at full precision, if it has more than 8 bits in a channel.
    floats: Option<&'a FloatPixels>,
}

/// How one pixel differs, on a scale of 0 to 255.
#[derive(Clone, Copy, Default)]
pub(super) struct PixelDifference {
    /// The maximum difference in any channel, rounded up.
    pub distance: u8,
    /// The sum of the channels' squared differences.
    pub squared_error: f32,
    /// Whether the pixel is not opaque in either picture.
    pub has_alpha: bool,
}

impl<'a> From<&'a Picture> for Side<'a> {
    fn from(picture: &'a Picture) -> Self {
        Self {
            picture,
            floats: None,
        }
    }
}

impl<'a> From<&'a PictureFile> for Side<'a> {
    fn from(file: &'a PictureFile) -> Self {
        Self {
            picture: file.picture(),
            floats: file.floats.as_ref(),
        }
    }
}

impl<'a> Side<'a> {
    pub(super) fn row(self, y: u32) -> &'a [Rgba] {
        let width = self.picture.width() as usize;
        &self.picture.as_chunks().0[y as usize * width..][..width]
    }

    fn float_row(self, y: u32) -> Option<&'a [[f32; 4]]> {
        let width = self.picture.width() as usize;
        self.floats
            .map(|floats| &floats.pixels[y as usize * width..][..width])
    }

    fn is_linear(self) -> bool {
        self.floats.is_some_and(|floats| floats.is_linear)
    }

    /// A pixel at full precision.
    fn float_pixel(self, x: usize, y: u32) -> [f32; 4] {
        let pixel = match self.float_row(y) {
            Some(pixels) => pixels[x],
            None => self.row(y)[x].map(|value| f32::from(value) / 255.0),
        };
        if pixel[3] == 0.0 && !self.is_linear() {
            [0.0; 4]
        } else {
            pixel
        }
    }
}

impl Pair<'_> {
    pub fn size(&self) -> (u32, u32) {
        self.before.picture.dimensions()
    }

    /// Whether the mask, if there is one, is white here.
    pub fn is_compared(&self, x: usize, y: u32) -> bool {
        let is_white = |[r, g, b, a]: Rgba| a >= 128 && r.max(g).max(b) >= 128;
        self.tolerance
            .mask
            .as_ref()
            .is_none_or(|mask| is_white(Side::from(mask).row(y)[x]))
    }

    /// The difference at each pixel of a row; `None` where the mask hides it.
    pub fn differences(&self, y: u32) -> impl Iterator<Item = Option<PixelDifference>> {
        let has_floats = self.before.floats.is_some() || self.after.floats.is_some();
        let pixels = self.before.row(y).iter().zip(self.after.row(y));
        pixels.enumerate().map(move |(x, (&before, &after))| {
            if !self.is_compared(x, y) {
                None
            } else if has_floats {
                Some(self.float_difference(x, y))
            } else {
                Some(byte_difference(before, after))
            }
        })
    }

    /// A fast test for the common case: a row with no mask that is the same in both pictures.
    pub fn is_row_identical(&self, y: u32) -> bool {
        self.tolerance.mask.is_none()
            && self.before.is_linear() == self.after.is_linear()
            && self.before.row(y) == self.after.row(y)
            && self.before.float_row(y) == self.after.float_row(y)
    }

    /// Whether any pixel in this row of the earlier picture is not opaque.
    pub fn row_has_alpha(&self, y: u32) -> bool {
        match self.before.float_row(y) {
            Some(pixels) => pixels.iter().any(|pixel| pixel[3] < 1.0),
            None => {
                // A fold with no early exit is vectorised.
                let pixels = self.before.row(y).iter();
                let all = pixels.fold(u32::MAX, |all, &pixel| all & u32::from_le_bytes(pixel));
                all.to_le_bytes()[3] < 255
            }
        }
    }

    #[inline(never)]
    fn float_difference(&self, x: usize, y: u32) -> PixelDifference {
        let is_equal = |a: f32, b: f32| a == b || (a.is_nan() && b.is_nan());
        let before = self.before.float_pixel(x, y);
        let after = self.after.float_pixel(x, y);
        let has_alpha = before[3].min(after[3]) < 1.0;
        let same_encoding = self.before.is_linear() == self.after.is_linear();
        if same_encoding && (0..4).all(|channel| is_equal(before[channel], after[channel])) {
            return PixelDifference {
                has_alpha,
                ..PixelDifference::default()
            };
        }

        let before = to_srgb(before, self.before.is_linear());
        let after = to_srgb(after, self.after.is_linear());
        // `min` turns a NaN into the maximum difference.
        let error = |a: f32, b: f32| {
            if is_equal(a, b) {
                0.0
            } else {
                ((a - b).abs() * 255.0).min(255.0)
            }
        };
        let errors = [0, 1, 2, 3].map(|channel| error(before[channel], after[channel]));
        // Without the epsilon, a rounding error could make a difference of exactly 1 count as 2.
        let distance = (errors.into_iter().fold(0.0, f32::max) - 1e-3).ceil() as u8;
        PixelDifference {
            // With the same encoding, the pixels are known to differ, however slightly.
            distance: if same_encoding {
                distance.max(1)
            } else {
                distance
            },
            squared_error: errors.iter().map(|error| error * error).sum(),
            has_alpha,
        }
    }
}

/// Converts to sRGB with straight alpha, without rounding or clamping. Additive light has an alpha of 0, and is
/// not divided by it.
fn to_srgb(pixel @ [r, g, b, a]: [f32; 4], is_linear: bool) -> [f32; 4] {
    if !is_linear {
        return pixel;
    }
    let [r, g, b] =
        [r, g, b].map(|light| srgb_from_linear(if a > 0.0 { light / a } else { light }));
    [r, g, b, a]
}

fn byte_difference(before: Rgba, after: Rgba) -> PixelDifference {
    let has_alpha = before[3].min(after[3]) < 255;
    if before == after {
        return PixelDifference {
            has_alpha,
            ..PixelDifference::default()
        };
    }
    // The colour of a fully transparent pixel is ignored.
    let [before, after] = [before, after].map(|pixel| if pixel[3] == 0 { [0; 4] } else { pixel });
    let errors @ [r, g, b, a] =
        [0, 1, 2, 3].map(|channel| before[channel].abs_diff(after[channel]));
    let squared_error: u32 = errors
        .into_iter()
        .map(|error| u32::from(error).pow(2))
        .sum();
    PixelDifference {
        distance: r.max(g).max(b).max(a),
        squared_error: squared_error as f32,
        has_alpha,
    }
}
