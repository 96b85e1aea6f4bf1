//! How two pictures differ.
//!
//! ```
//! use kawara::compare::{Comparison, Tolerance};
//! let (before, mut after) = (kawara::Picture::new(8, 8), kawara::Picture::new(8, 8));
//! after.put_pixel(3, 4, [255, 0, 0, 255].into());
//! let exact = Tolerance::default();
//! let comparison = Comparison::new(&before, &after, &exact)?;
//! assert_eq!((comparison.passes(), comparison.changed), (false, 1));
//! # Ok::<(), kawara::compare::CompareError>(())
//! ```

mod error;
mod file;
mod objects;
mod pair;
mod perceptual;
mod tolerance;

pub use error::CompareError;
pub(crate) use file::MOST_PIXELS;
pub use file::PictureFile;
pub use objects::ChangedObject;
pub use tolerance::{ParsePixelsError, Pixels, Tolerance};

use crate::math::Rect;
use crate::pipeline::Picture;
use pair::{Pair, Side};
use rayon::prelude::*;
use std::fmt;
use std::sync::OnceLock;

/// Two pictures of one size, held against a [`Tolerance`]. It shows as one line of figures, which has the
/// slow [`flip`](Self::flip) only if the tolerance asks for it, or with `{:#}`.
///
/// The *distance* between two pixels is the greatest difference in red, green, blue or alpha, from 0 to 255.
/// The colour of a wholly clear pixel counts as black. For pictures of more than 8 bits it is on the same scale, in
/// sRGB, and rounded up, so that no difference is hidden.
#[derive(Debug)]
pub struct Comparison<'a> {
    /// The pixels that the mask leaves.
    pub compared: u64,
    /// Those of them that differ at all.
    pub changed: u64,
    /// Those whose distance is greater than the tolerance's.
    pub beyond: u64,
    /// The greatest distance.
    pub distance: u8,
    /// The box around the changed pixels.
    pub bounds: Option<Rect>,
    /// The peak signal-to-noise ratio in decibels, over RGB, and alpha unless both are solid. Infinite if none changed.
    pub psnr: f64,
    pair: Pair<'a>,
    flip: OnceLock<f64>,
}

/// The figures of one row.
#[derive(Default)]
struct Tally {
    compared: u64,
    changed: u64,
    beyond: u64,
    distance: u8,
    squares: f64,
    has_alpha: bool,
    /// The first and the last that changed.
    columns: Option<[u32; 2]>,
}

impl Tally {
    fn of_row(pair: &Pair, y: u32) -> Self {
        let mut tally = Self::default();
        if let Some(has_alpha) = pair.alpha_of_same_rows(y) {
            return Self {
                compared: pair.size().0.into(),
                has_alpha,
                ..tally
            };
        }
        for (gap, x) in pair.gaps(y).zip(0..).filter_map(|(gap, x)| Some((gap?, x))) {
            tally.compared += 1;
            tally.has_alpha |= gap.has_alpha;
            if gap.distance > 0 {
                tally.changed += 1;
                tally.beyond += u64::from(gap.distance > pair.tolerance.max_distance);
                tally.distance = tally.distance.max(gap.distance);
                tally.squares += f64::from(gap.squares);
                tally.columns = Some([tally.columns.map_or(x, |[first, _]| first), x]);
            }
        }
        tally
    }
}

impl<'a> Comparison<'a> {
    /// Compares the pictures.
    ///
    /// # Errors
    /// If their sizes differ, or the mask has another size or hides everything.
    pub fn new(
        before: &'a Picture,
        after: &'a Picture,
        tolerance: &'a Tolerance,
    ) -> Result<Self, CompareError> {
        Self::between(before.into(), after.into(), tolerance)
    }

    /// Compares the files with all the bits that they have.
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
        if let Some(mask) = tolerance
            .mask
            .as_ref()
            .filter(|mask| mask.dimensions() != size)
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
        let rows: Vec<Tally> = (0..size.1)
            .into_par_iter()
            .with_min_len(16)
            .map(|y| Tally::of_row(&pair, y))
            .collect();
        let total = |figure: fn(&Tally) -> u64| rows.iter().map(figure).sum::<u64>();
        let (compared, squares) = (
            total(|row| row.compared),
            rows.iter().fold(0.0, |sum, row| sum + row.squares),
        );
        if compared == 0 && tolerance.mask.is_some() {
            return Err(CompareError::AllMasked);
        }
        let samples = compared
            * if rows.iter().any(|row| row.has_alpha) {
                4
            } else {
                3
            };
        let boxes = rows
            .iter()
            .zip(0..)
            .filter_map(|(row, y)| row.columns.map(|[first, last]| [first, y, last, y]));
        let bounds = boxes
            .reduce(|above, row| [above[0].min(row[0]), above[1], above[2].max(row[2]), row[3]]);
        Ok(Self {
            compared,
            changed: total(|row| row.changed),
            beyond: total(|row| row.beyond),
            distance: rows.iter().map(|row| row.distance).max().unwrap_or(0),
            bounds: bounds.map(|[x, y, last_x, last_y]| Rect {
                x,
                y,
                width: last_x - x + 1,
                height: last_y - y + 1,
            }),
            psnr: 10.0 * libm::log10(255.0 * 255.0 * samples.max(1) as f64 / squares),
            pair,
            flip: OnceLock::new(),
        })
    }

    /// Whether the pictures are as alike as the tolerance asks.
    pub fn passes(&self) -> bool {
        let Tolerance {
            max_distance,
            max_pixels,
            min_psnr,
            max_flip,
            mask: _,
        } = *self.pair.tolerance;
        let only_scores =
            max_distance == 0 && max_pixels.is_none() && (min_psnr.is_some() || max_flip.is_some());
        (only_scores || self.beyond <= max_pixels.map_or(0, |pixels| pixels.out_of(self.compared)))
            && min_psnr.is_none_or(|least| self.psnr >= least)
            && max_flip.is_none_or(|most| self.flip() <= most)
    }

    /// The mean error by FLIP (Andersson and others, 2020): 0 if the eye sees no change, and at most 1.
    /// It is computed at the first call, from 8 bits.
    pub fn flip(&self) -> f64 {
        let compute = || {
            self.bounds.map_or(0.0, |bounds| {
                perceptual::total(self.pair, bounds) / self.compared as f64
            })
        };
        crate::scene::build_once(&self.flip, compute).to_owned()
    }

    /// The later picture, faded, with changes in red, those within the tolerance's distance in amber, and
    /// what the mask hides in blue.
    pub fn picture(&self) -> Picture {
        let Pair {
            after: after @ Side { picture: later, .. },
            tolerance,
            ..
        } = self.pair;
        let mut picture = Picture::new(later.width(), later.height());
        let rows = picture
            .as_chunks_mut()
            .0
            .par_chunks_mut((later.width() as usize).max(1));
        rows.enumerate().with_min_len(16).for_each(|(y, shown)| {
            for ((shown, gap), after) in shown
                .iter_mut()
                .zip(self.pair.gaps(y as u32))
                .zip(after.row(y as u32))
            {
                let [r, g, b, a] = after.map(u32::from);
                let faded = (255 - (255 - (r + 2 * g + b) / 4) * a / 1024) as u8;
                *shown = match gap.map(|gap| gap.distance) {
                    None => [faded - 60, faded - 30, faded, 255],
                    Some(0) => [faded, faded, faded, 255],
                    Some(distance) if distance <= tolerance.max_distance => [255, 190, 0, 255],
                    Some(_) => [220, 0, 30, 255],
                };
            }
        });
        picture
    }
}

impl fmt::Display for Comparison<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            compared,
            changed,
            beyond,
            distance,
            psnr,
            ..
        } = *self;
        let Some(Rect {
            x,
            y,
            width,
            height,
        }) = self.bounds
        else {
            return f.write_str("no pixel differs");
        };
        let verb = if changed == 1 { "differs" } else { "differ" };
        write!(
            f,
            "{changed} of {compared} pixels {verb}, by up to {distance}"
        )?;
        if self.pair.tolerance.max_distance > 0 {
            write!(
                f,
                " ({beyond} by more than {})",
                self.pair.tolerance.max_distance
            )?;
        }
        write!(
            f,
            ", in the region {x},{y},{width},{height}; PSNR {psnr:.2} dB"
        )?;
        if f.alternate() || self.pair.tolerance.max_flip.is_some() {
            write!(f, ", FLIP {:.6}", self.flip())?;
        }
        Ok(())
    }
}
