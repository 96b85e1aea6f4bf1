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

mod objects;
mod perceptual;
mod tolerance;

pub use objects::ChangedObject;
pub use tolerance::{ParsePixelsError, Pixels, Tolerance};

use crate::math::Rect;
use crate::pipeline::Picture;
use image::ImageDecoder;
use rayon::prelude::*;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// Why two pictures could not be compared pixel by pixel.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum CompareError {
    #[error("the sizes differ: {}x{} before, {}x{} after", before.0, before.1, after.0, after.1)]
    Sizes { before: (u32, u32), after: (u32, u32) },
    #[error("the mask is {}x{}, but the pictures are {}x{}", mask.0, mask.1, pictures.0, pictures.1)]
    MaskSize { mask: (u32, u32), pictures: (u32, u32) },
    #[error("the mask hides every pixel; paint white the ones to compare")]
    AllMasked,
    #[error("cannot read the picture {}: {cause}", path.display())]
    Read { path: PathBuf, cause: image::ImageError },
    #[error("{} has more than 8 bits in a channel, and rounding it could hide a difference", .0.display())]
    TooDeep(PathBuf),
    #[error("{} has {pixels} pixels, past the limit of {allowed}; `diff` takes --limit pixels=VALUE", path.display())]
    TooLarge { path: PathBuf, pixels: u64, allowed: u64 },
}

/// The most pixels that goldens and masks may have: 16384x16384.
pub(crate) const MOST_PIXELS: u64 = 1 << 28;

/// Reads a picture file of 8 bits in each channel.
///
/// # Errors
/// If it is no such file, or has more than `most_pixels`.
pub fn read_picture(path: impl AsRef<Path>, most_pixels: u64) -> Result<Picture, CompareError> {
    let path = path.as_ref();
    let unreadable = |cause| CompareError::Read { path: path.into(), cause };
    let reader = image::ImageReader::open(path).and_then(image::ImageReader::with_guessed_format);
    let mut reader = reader.map_err(|error| unreadable(error.into()))?;
    reader.no_limits();
    let decoder = reader.into_decoder().map_err(unreadable)?;
    let ((width, height), kind) = (decoder.dimensions(), decoder.color_type());
    match u64::from(width) * u64::from(height) {
        pixels if pixels > most_pixels => {
            Err(CompareError::TooLarge { path: path.into(), pixels, allowed: most_pixels })
        }
        _ if kind.bytes_per_pixel() > kind.channel_count() => Err(CompareError::TooDeep(path.into())),
        _ => Ok(image::DynamicImage::from_decoder(decoder).map_err(unreadable)?.into_rgba8()),
    }
}

/// Two pictures of one size, held against a [`Tolerance`]. It shows as one line of figures.
///
/// The *distance* between two pixels is the greatest difference in red, green, blue or alpha, from 0 to 255.
/// The colour of a wholly clear pixel counts as black.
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

#[derive(Clone, Copy, Debug)]
struct Pair<'a> {
    before: &'a Picture,
    after: &'a Picture,
    tolerance: &'a Tolerance,
}

type Rgba = [u8; 4];

fn row(picture: &Picture, y: u32) -> &[Rgba] {
    &picture.as_chunks().0[y as usize * picture.width() as usize..][..picture.width() as usize]
}

fn differences([before, after]: [Rgba; 2]) -> Rgba {
    let seen = |pixel: Rgba| if pixel[3] == 0 { [0; 4] } else { pixel };
    std::array::from_fn(|channel| seen(before)[channel].abs_diff(seen(after)[channel]))
}

fn distance(pixels: [Rgba; 2]) -> u8 {
    let [r, g, b, a] = differences(pixels);
    r.max(g).max(b).max(a)
}

fn is_white([r, g, b, a]: Rgba) -> bool {
    a >= 128 && r.max(g).max(b) >= 128
}

impl Pair<'_> {
    /// Each pixel of a row, before and after; `None` where the mask hides it.
    fn row(&self, y: u32) -> impl Iterator<Item = Option<[Rgba; 2]>> {
        let mask = self.tolerance.mask.as_ref().map(|mask| row(mask, y));
        let pixels = row(self.before, y).iter().zip(row(self.after, y)).enumerate();
        pixels.map(move |(x, (&before, &after))| mask.is_none_or(|mask| is_white(mask[x])).then_some([before, after]))
    }

    fn tally(&self, y: u32) -> Tally {
        let (before, after) = (row(self.before, y), row(self.after, y));
        let mut tally = Tally::default();
        if self.tolerance.mask.is_none() && before == after {
            let alpha = before.iter().fold(u32::MAX, |all, &pixel| all & u32::from_le_bytes(pixel)) >> 24;
            return Tally { compared: before.len() as u64, has_alpha: alpha < 255, ..tally };
        }
        for (pixels, x) in self.row(y).zip(0..).filter_map(|(pixels, x)| Some((pixels?, x))) {
            tally.compared += 1;
            tally.has_alpha |= pixels[0][3] & pixels[1][3] < 255;
            if pixels[0] != pixels[1] && distance(pixels) > 0 {
                tally.changed += 1;
                tally.beyond += u64::from(distance(pixels) > self.tolerance.distance);
                tally.distance = tally.distance.max(distance(pixels));
                tally.squares += differences(pixels).iter().map(|&step| u64::from(step).pow(2)).sum::<u64>();
                tally.columns = Some([tally.columns.map_or(x, |[first, _]| first), x]);
            }
        }
        tally
    }
}

/// The figures of one row.
#[derive(Default)]
struct Tally {
    compared: u64,
    changed: u64,
    beyond: u64,
    distance: u8,
    squares: u64,
    has_alpha: bool,
    /// The first and the last that changed.
    columns: Option<[u32; 2]>,
}

impl<'a> Comparison<'a> {
    /// Compares the pictures.
    ///
    /// # Errors
    /// If their sizes differ, or the mask has another size or hides everything.
    pub fn new(before: &'a Picture, after: &'a Picture, tolerance: &'a Tolerance) -> Result<Self, CompareError> {
        let size = before.dimensions();
        if after.dimensions() != size {
            return Err(CompareError::Sizes { before: size, after: after.dimensions() });
        }
        if let Some(mask) = tolerance.mask.as_ref().filter(|mask| mask.dimensions() != size) {
            return Err(CompareError::MaskSize { mask: mask.dimensions(), pictures: size });
        }
        let pair = Pair { before, after, tolerance };
        let rows: Vec<Tally> = (0..size.1).into_par_iter().with_min_len(16).map(|y| pair.tally(y)).collect();
        let total = |figure: fn(&Tally) -> u64| rows.iter().map(figure).sum::<u64>();
        let (compared, squares) = (total(|row| row.compared), total(|row| row.squares));
        if compared == 0 && tolerance.mask.is_some() {
            return Err(CompareError::AllMasked);
        }
        let samples = compared * if rows.iter().any(|row| row.has_alpha) { 4 } else { 3 };
        let boxes = rows.iter().zip(0..).filter_map(|(row, y)| row.columns.map(|[first, last]| [first, y, last, y]));
        let bounds = boxes.reduce(|above, row| [above[0].min(row[0]), above[1], above[2].max(row[2]), row[3]]);
        Ok(Self {
            compared,
            changed: total(|row| row.changed),
            beyond: total(|row| row.beyond),
            distance: rows.iter().map(|row| row.distance).max().unwrap_or(0),
            bounds: bounds.map(|[x, y, last_x, last_y]| Rect { x, y, width: last_x - x + 1, height: last_y - y + 1 }),
            psnr: 10.0 * libm::log10(255.0 * 255.0 * samples.max(1) as f64 / squares as f64),
            pair,
            flip: OnceLock::new(),
        })
    }

    /// Whether the pictures are as alike as the tolerance asks.
    pub fn passes(&self) -> bool {
        let Tolerance { distance, pixels, psnr, flip, mask: _ } = *self.pair.tolerance;
        let only_scores = distance == 0 && pixels.is_none() && (psnr.is_some() || flip.is_some());
        (only_scores || self.beyond <= pixels.map_or(0, |pixels| pixels.out_of(self.compared)))
            && psnr.is_none_or(|least| self.psnr >= least)
            && flip.is_none_or(|most| self.flip() <= most)
    }

    /// The mean error by FLIP (Andersson and others, 2020): 0 if the eye sees no change, and at most 1.
    /// It is computed at the first call.
    pub fn flip(&self) -> f64 {
        let compute = || self.bounds.map_or(0.0, |bounds| perceptual::total(self.pair, bounds) / self.compared as f64);
        crate::scene::build_once(&self.flip, compute).to_owned()
    }

    /// The later picture, faded, with changes in red, those within the tolerance's distance in amber, and
    /// what the mask hides in blue.
    pub fn picture(&self) -> Picture {
        let Pair { after, tolerance, .. } = self.pair;
        let mut picture = Picture::new(after.width(), after.height());
        let rows = picture.as_chunks_mut().0.par_chunks_mut((after.width() as usize).max(1));
        rows.enumerate().with_min_len(16).for_each(|(y, shown)| {
            for ((shown, pixels), after) in shown.iter_mut().zip(self.pair.row(y as u32)).zip(row(after, y as u32)) {
                let [r, g, b, a] = after.map(u32::from);
                let faded = (255 - (255 - (r + 2 * g + b) / 4) * a / 1024) as u8;
                *shown = match pixels.map(|pixels| if pixels[0] == pixels[1] { 0 } else { distance(pixels) }) {
                    None => [faded - 60, faded - 30, faded, 255],
                    Some(0) => [faded, faded, faded, 255],
                    Some(distance) if distance <= tolerance.distance => [255, 190, 0, 255],
                    Some(_) => [220, 0, 30, 255],
                };
            }
        });
        picture
    }
}

impl fmt::Display for Comparison<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { compared, changed, beyond, distance, psnr, .. } = *self;
        let Some(Rect { x, y, width, height }) = self.bounds else { return f.write_str("no pixel differs") };
        let verb = if changed == 1 { "differs" } else { "differ" };
        write!(f, "{changed} of {compared} pixels {verb}, by up to {distance}")?;
        if self.pair.tolerance.distance > 0 {
            write!(f, " ({beyond} by more than {})", self.pair.tolerance.distance)?;
        }
        write!(f, ", in the region {x},{y},{width},{height}; PSNR {psnr:.2} dB, FLIP {:.6}", self.flip())
    }
}
