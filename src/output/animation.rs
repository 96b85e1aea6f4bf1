//! Many frames: in one GIF or APNG file, or in numbered files.

use super::file::spool_for;
use super::png_stream::{self, png_error};
use super::{Capture, Format, OutputError, write_whole};
use crate::pipeline::Picture;
use rayon::prelude::*;
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

/// The palette is learnt from one pixel in this many.
const GIF_SAMPLING: i32 = 10;
/// Frames wait for their palettes, which are found in parallel, until they hold this many bytes.
const GIF_BATCH_BYTES: usize = 64 << 20;

/// Writes a looping GIF or APNG frame by frame. The file appears when [`finish`](Self::finish) is called.
pub struct AnimationWriter {
    path: PathBuf,
    spool: File,
    encoder: Encoder,
    size: [u32; 2],
    frames: u32,
    added: u32,
    frames_per_second: f64,
}

enum Encoder {
    Gif { gif: gif::Encoder<BufWriter<File>>, waiting: Vec<(Picture, u16)> },
    Apng(Box<png::Writer<BufWriter<File>>>),
}

impl std::fmt::Debug for AnimationWriter {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("AnimationWriter").field("path", &self.path).finish_non_exhaustive()
    }
}

impl AnimationWriter {
    /// Starts an animation of `frames` pictures of one `size`, in the format that the extension of `path` names.
    ///
    /// # Errors
    /// If that format is not animated, or the file cannot be written.
    pub fn new(
        path: impl AsRef<Path>,
        size: [u32; 2],
        frames: u32,
        frames_per_second: f64,
    ) -> Result<Self, OutputError> {
        let path = path.as_ref();
        let format = Format::of(path)?;
        if !format.is_animated() {
            return Err(OutputError::NotAnimated(path.into()));
        }
        let spool = spool_for(path)?;
        let start = |file: File| {
            if format == Format::Gif {
                let mut gif = gif_encoder(BufWriter::new(file), size[0], size[1])?;
                gif.set_repeat(gif::Repeat::Infinite).map_err(io::Error::other)?;
                Ok(Encoder::Gif { gif, waiting: Vec::new() })
            } else {
                let mut png = png_stream::encoder(BufWriter::new(file), size[0], size[1]);
                png.set_animated(frames, 0).map_err(png_error)?;
                Ok(Encoder::Apng(Box::new(png_stream::start(png)?)))
            }
        };
        let encoder = spool.try_clone().and_then(start).map_err(OutputError::writing(path))?;
        Ok(Self { path: path.into(), spool, encoder, size, frames, added: 0, frames_per_second })
    }

    /// Records in an APNG how its first frame is made. A GIF records nothing.
    ///
    /// # Errors
    /// If the disk is full.
    pub fn describe(&mut self, first: &Capture) -> Result<(), OutputError> {
        let Encoder::Apng(png) = &mut self.encoder else { return Ok(()) };
        png_stream::annotate(png, &first.notes()).map_err(OutputError::writing(&self.path))
    }

    /// Adds the next frame.
    ///
    /// # Errors
    /// If it has another size or is one too many, or the disk is full.
    pub fn add(&mut self, picture: &Picture) -> Result<(), OutputError> {
        self.encode(picture).map_err(OutputError::writing(&self.path))
    }

    /// Puts the file in place.
    ///
    /// # Errors
    /// If frames are missing, or the file cannot be written.
    pub fn finish(self) -> Result<(), OutputError> {
        let Self { path, mut spool, encoder, frames, added, .. } = self;
        write_whole(path, |file| {
            if added < frames {
                return Err(io::Error::other(format!("only {added} of its {frames} frames were added")));
            }
            match encoder {
                Encoder::Gif { gif, .. } => gif.into_inner().map_err(io::Error::other)?.flush()?,
                Encoder::Apng(png) => png.finish().map_err(png_error)?,
            }
            spool.rewind()?;
            io::copy(&mut spool, file).map(drop)
        })
    }

    fn encode(&mut self, picture: &Picture) -> io::Result<()> {
        let (frames, [width, height]) = (self.frames, self.size);
        if picture.dimensions() != (width, height) || self.added == frames {
            return Err(io::Error::other(format!("it was to have {frames} frames of {width}x{height}")));
        }
        // Each delay is a difference of rounded times, so that rounding does not add up.
        let (frame, rate) = (f64::from(self.added), self.frames_per_second);
        let ticks = |per_second: f64| {
            (((frame + 1.0) * per_second / rate).round() - (frame * per_second / rate).round()) as u16
        };
        self.added += 1;
        match &mut self.encoder {
            Encoder::Gif { gif, waiting } => {
                // Browsers show a delay of less than two hundredths of a second as ten.
                waiting.push((picture.clone(), ticks(100.0).max(2)));
                if self.added == frames || waiting.len() * picture.len() >= GIF_BATCH_BYTES {
                    let timed = |(picture, delay)| gif::Frame { delay, ..gif_frame(picture) };
                    for frame in waiting.par_drain(..).map(timed).collect::<Vec<_>>() {
                        gif.write_lzw_pre_encoded_frame(&frame).map_err(io::Error::other)?;
                    }
                }
                Ok(())
            }
            Encoder::Apng(png) => {
                png.set_frame_delay(ticks(1000.0).max(1), 1000).map_err(png_error)?;
                png.write_image_data(picture).map_err(png_error)
            }
        }
    }
}

/// The file for one of many frames. The number takes the place of the last run of `#` in the name, padded
/// to its length; without one, `walk.png` becomes `walk-0007.png`.
pub fn numbered_path(path: &Path, frame: u32) -> PathBuf {
    let mut stem = path.file_stem().unwrap_or_default().to_owned();
    match stem.to_str().and_then(|stem| stem.rsplit_once('#')) {
        Some((before, after)) => {
            let start = before.trim_end_matches('#');
            stem = format!("{start}{frame:0digits$}{after}", digits = before.len() - start.len() + 1).into();
        }
        None => stem.push(format!("-{frame:04}")),
    }
    path.with_file_name(stem).with_added_extension(path.extension().unwrap_or_default())
}

pub(super) fn gif_encoder<W: Write>(writer: W, width: u32, height: u32) -> io::Result<gif::Encoder<W>> {
    match (u16::try_from(width), u16::try_from(height)) {
        (Ok(width @ 1..), Ok(height @ 1..)) => gif::Encoder::new(writer, width, height, &[]).map_err(io::Error::other),
        _ => Err(io::Error::other(format!("a GIF cannot be {width}x{height}"))),
    }
}

/// A compressed frame with its own palette. [`gif_encoder`] must have accepted the picture's size.
pub(super) fn gif_frame(mut picture: Picture) -> gif::Frame<'static> {
    for pixel in picture.pixels_mut().filter(|pixel| pixel[3] < 128) {
        pixel.0 = [0; 4];
    }
    let (width, height) = (picture.width() as u16, picture.height() as u16);
    let mut frame = gif::Frame::from_rgba_speed(width, height, &mut picture, GIF_SAMPLING);
    frame.dispose = gif::DisposalMethod::Background;
    frame.make_lzw_pre_encoded();
    frame
}
