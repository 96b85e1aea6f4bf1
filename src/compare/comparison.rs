//! The statistics of a comparison, and the picture of the difference.

use super::pair::{Pair, Side};
use super::{CompareError, PictureFile, Tolerance, perceptual};
use crate::math::Rect;
use crate::pipeline::Picture;
use rayon::prelude::*;
use std::fmt;
use std::sync::OnceLock;

/// Two pictures of one size, compared under a [`Tolerance`]. It displays as one line of statistics, which includes
/// the slow [`flip`](Self::flip) only if the tolerance limits it, or with `{:#}`.
///
/// The *distance* between two pixels is the maximum difference in red, green, blue or alpha, from 0 to 255.
/// The colour of a fully transparent pixel counts as black. For pictures of more than 8 bits the distance is on the
/// same scale, in sRGB, and rounded up, so that no difference is hidden.
#[derive(Debug)]
pub struct Comparison<'a> {
    /// The number of pixels that the mask does not hide.
    pub compared: u64,
    /// The number of those that differ at all.
    pub changed: u64,
    /// The number whose distance exceeds [`Tolerance::max_distance`].
    pub beyond: u64,
    /// The maximum distance.
    pub distance: u8,
    /// The bounding box of the changed pixels.
    pub bounds: Option<Rect>,
    /// The peak signal-to-noise ratio in decibels, over RGB, and alpha too unless both pictures are opaque.
    /// Infinite if no pixel changed.
    pub psnr: f64,
    pub(super) pair: Pair<'a>,
    flip: OnceLock<f64>,
}

/// The numbers of a [`Comparison`] without its pictures, as `--json` prints them.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, serde::Serialize)]
#[non_exhaustive]
#[allow(
    missing_docs,
    reason = "each is the field of `Comparison` with the same name"
)]
pub struct Statistics {
    pub compared: u64,
    pub changed: u64,
    pub beyond: u64,
    pub distance: u8,
    /// The bounding box of the changed pixels: x, y, width and height.
    pub region: Option<[u32; 4]>,
    /// `None` if no pixel changed.
    pub psnr: Option<f64>,
}

/// Sums over one or more rows.
#[derive(Default)]
struct Totals {
    compared: u64,
    changed: u64,
    beyond: u64,
    distance: u8,
    squared_error: f64,
    has_alpha: bool,
    /// The bounding box of the changed pixels: min x, min y, max x and max y.
    bounds: Option<[u32; 4]>,
}

impl Totals {
    fn of_row(pair: &Pair, y: u32) -> Self {
        let mut totals = Self::default();
        if pair.is_row_identical(y) {
            return Self {
                compared: pair.size().0.into(),
                has_alpha: pair.row_has_alpha(y),
                ..totals
            };
        }
        for (x, difference) in (0..).zip(pair.differences(y)) {
            let Some(difference) = difference else {
                continue;
            };
            totals.compared += 1;
            totals.has_alpha |= difference.has_alpha;
            if difference.distance > 0 {
                totals.changed += 1;
                totals.beyond += u64::from(difference.distance > pair.tolerance.max_distance);
                totals.distance = totals.distance.max(difference.distance);
                totals.squared_error += f64::from(difference.squared_error);
                let min_x = totals.bounds.map_or(x, |[min_x, ..]| min_x);
                totals.bounds = Some([min_x, y, x, y]);
            }
        }
        totals
    }

    /// Adds rows that lie below these.
    fn add(self, below: Self) -> Self {
        let bounds = match (self.bounds, below.bounds) {
            (Some([min_x, min_y, max_x, _]), Some([left, _, right, max_y])) => {
                Some([min_x.min(left), min_y, max_x.max(right), max_y])
            }
            (upper, lower) => upper.or(lower),
        };
        Self {
            compared: self.compared + below.compared,
            changed: self.changed + below.changed,
            beyond: self.beyond + below.beyond,
            distance: self.distance.max(below.distance),
            squared_error: self.squared_error + below.squared_error,
            has_alpha: self.has_alpha || below.has_alpha,
            bounds,
        }
    }

    /// PSNR = 10 log10(255² / mean squared error).
    fn psnr(&self) -> f64 {
        let channels = if self.has_alpha { 4 } else { 3 };
        let samples = (self.compared * channels).max(1);
        10.0 * libm::log10(255.0 * 255.0 * samples as f64 / self.squared_error)
    }
}

impl<'a> Comparison<'a> {
    /// Compares the pictures.
    ///
    /// # Errors
    /// If their sizes differ, or the mask has a different size or hides every pixel.
    pub fn new(
        before: &'a Picture,
        after: &'a Picture,
        tolerance: &'a Tolerance,
    ) -> Result<Self, CompareError> {
        Self::between(before.into(), after.into(), tolerance)
    }

    /// Compares the files at their full bit depth.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn of_files(
        before: &'a PictureFile,
        after: &'a PictureFile,
        tolerance: &'a Tolerance,
    ) -> Result<Self, CompareError> {
        Self::between(before.into(), after.into(), tolerance)
    }

    pub(crate) fn between(
        before: Side<'a>,
        after: Side<'a>,
        tolerance: &'a Tolerance,
    ) -> Result<Self, CompareError> {
        let size = before.picture.dimensions();
        if after.picture.dimensions() != size {
            return Err(CompareError::Sizes {
                before: size,
                after: after.picture.dimensions(),
            });
        }
        if let Some(mask) = &tolerance.mask
            && mask.dimensions() != size
        {
            return Err(CompareError::MaskSize {
                mask: mask.dimensions(),
                pictures: size,
            });
        }
        let pair = Pair {
            before,
            after,
            tolerance,
        };
        let rows = (0..size.1).into_par_iter().with_min_len(16);
        let rows: Vec<Totals> = rows.map(|y| Totals::of_row(&pair, y)).collect();
        // The rows are added in order, so that the result does not depend on the number of threads.
        let totals = rows.into_iter().fold(Totals::default(), Totals::add);
        if totals.compared == 0 && tolerance.mask.is_some() {
            return Err(CompareError::AllMasked);
        }
        Ok(Self {
            compared: totals.compared,
            changed: totals.changed,
            beyond: totals.beyond,
            distance: totals.distance,
            bounds: totals.bounds.map(|[x, y, max_x, max_y]| Rect {
                x,
                y,
                width: max_x - x + 1,
                height: max_y - y + 1,
            }),
            psnr: totals.psnr(),
            pair,
            flip: OnceLock::new(),
        })
    }

    /// Whether the difference is within the tolerance.
    pub fn passes(&self) -> bool {
        let Tolerance {
            max_distance,
            max_pixels,
            min_psnr,
            max_flip,
            mask: _,
        } = *self.pair.tolerance;
        let limits_only_scores =
            max_distance == 0 && max_pixels.is_none() && (min_psnr.is_some() || max_flip.is_some());
        let allowed_pixels = max_pixels.map_or(0, |pixels| pixels.out_of(self.compared));
        (limits_only_scores || self.beyond <= allowed_pixels)
            && min_psnr.is_none_or(|min| self.psnr >= min)
            && max_flip.is_none_or(|max| self.flip() <= max)
    }

    /// The numbers, without the pictures.
    pub fn statistics(&self) -> Statistics {
        Statistics {
            compared: self.compared,
            changed: self.changed,
            beyond: self.beyond,
            distance: self.distance,
            region: self
                .bounds
                .map(|bounds| [bounds.x, bounds.y, bounds.width, bounds.height]),
            psnr: self.psnr.is_finite().then_some(self.psnr),
        }
    }

    /// The mean FLIP error (Andersson et al., 2020): 0 if no change is perceptible, and at most 1.
    /// It is computed at the first call, from 8-bit values.
    pub fn flip(&self) -> f64 {
        let compute = || match self.bounds {
            Some(bounds) => perceptual::total_error(self.pair, bounds) / self.compared as f64,
            None => 0.0,
        };
        let Ok(&flip) =
            crate::once::build_once(&self.flip, || Ok::<_, std::convert::Infallible>(compute()));
        flip
    }

    /// The later picture, faded, with changed pixels in red, those within the tolerance's distance in amber, and
    /// masked pixels in blue.
    pub fn picture(&self) -> Picture {
        const RED: [u8; 4] = [220, 0, 30, 255];
        const AMBER: [u8; 4] = [255, 190, 0, 255];
        let (width, height) = self.pair.size();
        let mut picture = Picture::new(width, height);
        let rows = picture
            .as_chunks_mut()
            .0
            .par_chunks_mut((width as usize).max(1));
        rows.enumerate().with_min_len(16).for_each(|(y, row)| {
            let sources = self
                .pair
                .differences(y as u32)
                .zip(self.pair.after.row(y as u32));
            for (pixel, (difference, after)) in row.iter_mut().zip(sources) {
                // The luma at a quarter of its contrast, over white.
                let [r, g, b, a] = after.map(u32::from);
                let faded = (255 - (255 - (r + 2 * g + b) / 4) * a / 1024) as u8;
                *pixel = match difference.map(|difference| difference.distance) {
                    None => [faded - 60, faded - 30, faded, 255],
                    Some(0) => [faded, faded, faded, 255],
                    Some(distance) if distance <= self.pair.tolerance.max_distance => AMBER,
                    Some(_) => RED,
                };
            }
        });
        picture
    }
}

impl fmt::Display for Comparison<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(Rect {
            x,
            y,
            width,
            height,
        }) = self.bounds
        else {
            return f.write_str("no pixel differs");
        };
        let tolerance = self.pair.tolerance;
        let verb = if self.changed == 1 {
            "differs"
        } else {
            "differ"
        };
        write!(
            f,
            "{} of {} pixels {verb}, by up to {}",
            self.changed, self.compared, self.distance
        )?;
        if tolerance.max_distance > 0 {
            write!(
                f,
                " ({} by more than {})",
                self.beyond, tolerance.max_distance
            )?;
        }
        write!(
            f,
            ", in the region {x},{y},{width},{height}; PSNR {:.2} dB",
            self.psnr
        )?;
        if f.alternate() || tolerance.max_flip.is_some() {
            write!(f, ", FLIP {:.6}", self.flip())?;
        }
        Ok(())
    }
}
