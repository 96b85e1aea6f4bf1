//! Two pictures of one size, pixel by pixel.

use super::file::Deep;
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

#[derive(Clone, Copy, Debug)]
pub(crate) struct Side<'a> {
    pub(super) picture: &'a Picture,
    deep: Option<&'a Deep>,
}

/// How one pixel differs, in 255ths.
#[derive(Clone, Copy, Default)]
pub(super) struct Gap {
    /// The greatest difference in a channel, rounded up.
    pub distance: u8,
    /// The sum of the differences' squares.
    pub squares: f32,
    /// Whether it is less than solid on either side.
    pub has_alpha: bool,
}

impl<'a> From<&'a Picture> for Side<'a> {
    fn from(picture: &'a Picture) -> Self {
        Self {
            picture,
            deep: None,
        }
    }
}

impl<'a> From<&'a PictureFile> for Side<'a> {
    fn from(file: &'a PictureFile) -> Self {
        Self {
            picture: file.picture(),
            deep: file.deep.as_ref(),
        }
    }
}

impl<'a> Side<'a> {
    pub(super) fn row(self, y: u32) -> &'a [Rgba] {
        let width = self.picture.width() as usize;
        &self.picture.as_chunks().0[y as usize * width..][..width]
    }

    /// Whether it is linear, and its pixels.
    fn deep_row(self, y: u32) -> Option<(bool, &'a [[f32; 4]])> {
        let width = self.picture.width() as usize;
        self.deep
            .map(|deep| (deep.is_linear, &deep.pixels[y as usize * width..][..width]))
    }

    fn is_linear(self) -> bool {
        self.deep.is_some_and(|deep| deep.is_linear)
    }

    /// A pixel with all its bits.
    fn exact(self, x: usize, y: u32) -> [f32; 4] {
        let pixel = match self.deep_row(y) {
            Some((_, pixels)) => pixels[x],
            None => self.row(y)[x].map(|code| f32::from(code) / 255.0),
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

    /// Each pixel of a row; `None` where the mask hides it.
    pub fn gaps(&self, y: u32) -> impl Iterator<Item = Option<Gap>> {
        let (pixels, is_deep) = (
            self.before.row(y).iter().zip(self.after.row(y)),
            self.is_deep(),
        );
        pixels.enumerate().map(move |(x, (&before, &after))| {
            self.is_compared(x, y).then(|| {
                if is_deep {
                    self.deep_gap(x, y)
                } else {
                    gap(before, after)
                }
            })
        })
    }

    /// The quick way through a row that is plainly the same on both sides: whether any of it is less than solid.
    pub fn alpha_of_same_rows(&self, y: u32) -> Option<bool> {
        let row = self.before.row(y);
        let deep = self.before.deep_row(y);
        let is_same = self.tolerance.mask.is_none()
            && row == self.after.row(y)
            && deep == self.after.deep_row(y);
        is_same.then(|| match deep {
            Some((_, pixels)) => pixels.iter().any(|pixel| pixel[3] < 1.0),
            None => {
                row.iter()
                    .fold(u32::MAX, |all, &pixel| all & u32::from_le_bytes(pixel))
                    >> 24
                    < 255
            }
        })
    }

    fn is_deep(&self) -> bool {
        self.before.deep.is_some() || self.after.deep.is_some()
    }

    #[inline(never)]
    fn deep_gap(&self, x: usize, y: u32) -> Gap {
        let alike = |a: f32, b: f32| a == b || a.is_nan() && b.is_nan();
        let (before, after) = (self.before.exact(x, y), self.after.exact(x, y));
        let (has_alpha, one_scale) = (
            before[3].min(after[3]) < 1.0,
            self.before.is_linear() == self.after.is_linear(),
        );
        if one_scale && (0..4).all(|channel| alike(before[channel], after[channel])) {
            return Gap {
                has_alpha,
                ..Gap::default()
            };
        }
        let (before, after) = (
            encoded(before, self.before.is_linear()),
            encoded(after, self.after.is_linear()),
        );
        // `min` takes NaN to the greatest difference.
        let step = |a: f32, b: f32| {
            if alike(a, b) {
                0.0
            } else {
                ((a - b).abs() * 255.0).min(255.0)
            }
        };
        let steps = [0, 1, 2, 3].map(|channel| step(before[channel], after[channel]));
        // Without the nudge, rounding in the last bit could make a whole step count as two.
        let distance = (steps.into_iter().fold(0.0, f32::max) - 1e-3).ceil() as u8;
        Gap {
            distance: distance.max(one_scale.into()),
            squares: steps.iter().map(|it| it * it).sum(),
            has_alpha,
        }
    }
}

/// A deep pixel in sRGB with straight alpha, neither rounded nor clamped. Added light has no alpha to divide by.
fn encoded(pixel @ [r, g, b, a]: [f32; 4], is_linear: bool) -> [f32; 4] {
    if !is_linear {
        return pixel;
    }
    let [r, g, b] =
        [r, g, b].map(|light| srgb_from_linear(if a > 0.0 { light / a } else { light }));
    [r, g, b, a]
}

fn gap(before: Rgba, after: Rgba) -> Gap {
    let has_alpha = before[3] & after[3] < 255;
    if before == after {
        return Gap {
            has_alpha,
            ..Gap::default()
        };
    }
    let [before, after] = [before, after].map(|pixel| if pixel[3] == 0 { [0; 4] } else { pixel });
    let steps @ [r, g, b, a] = [0, 1, 2, 3].map(|channel| before[channel].abs_diff(after[channel]));
    let squares: u32 = steps.into_iter().map(|step| u32::from(step).pow(2)).sum();
    Gap {
        distance: r.max(g).max(b).max(a),
        squares: squares as f32,
        has_alpha,
    }
}
