//! Writes many frames into one GIF or APNG file.

use super::file::temporary_file_for;
use super::gif_frame::{gif_encoder, gif_error, gif_frame};
use super::png_stream::Png;
use super::{Capture, Format, OutputError, pixels_of, write_whole};
use crate::pipeline::Picture;
use rayon::prelude::*;
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

/// GIF frames are buffered up to this many bytes, and then quantised in parallel.
const GIF_BATCH_BYTES: usize = 64 << 20;

/// Writes a looping GIF or APNG frame by frame. The file appears when [`finish`](Self::finish) is called.
pub struct AnimationWriter {
    path: PathBuf,
    /// The encoded frames so far, in an unnamed file.
    temporary: File,
    encoder: Encoder,
    size: [u32; 2],
    frames: u32,
    added: u32,
    frames_per_second: f64,
}

enum Encoder {
    Gif {
        gif: gif::Encoder<BufWriter<File>>,
        buffered: Vec<(Picture, u16)>,
    },
    Apng(Png<BufWriter<File>>),
}

impl std::fmt::Debug for AnimationWriter {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("AnimationWriter")
            .field("path", &self.path)
            .finish_non_exhaustive()
    }
}

impl AnimationWriter {
    /// Starts an animation of `frames` pictures of one `size`, in the format that the extension of `path` names.
    ///
    /// # Errors
    /// If that format is not animated, there are no frames or no rate, or the file cannot be written.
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
        if frames == 0 || !(f64::MIN_POSITIVE..=f64::MAX).contains(&frames_per_second) {
            return Err(OutputError::Timing {
                frames,
                frames_per_second,
            });
        }
        let temporary = temporary_file_for(path)?;
        let start = |file: File| {
            if format == Format::Gif {
                let mut gif = gif_encoder(BufWriter::new(file), size)?;
                gif.set_repeat(gif::Repeat::Infinite).map_err(gif_error)?;
                Ok(Encoder::Gif {
                    gif,
                    buffered: Vec::new(),
                })
            } else {
                Png::start(BufWriter::new(file), size, Some(frames)).map(Encoder::Apng)
            }
        };
        let encoder = temporary
            .try_clone()
            .and_then(start)
            .map_err(OutputError::writing(path))?;
        Ok(Self {
            path: path.into(),
            temporary,
            encoder,
            size,
            frames,
            added: 0,
            frames_per_second,
        })
    }

    /// Records in an APNG the notes of its first frame. A GIF records nothing.
    ///
    /// # Errors
    /// If the disk is full.
    pub fn describe(&mut self, first: &Capture) -> Result<(), OutputError> {
        let Encoder::Apng(png) = &mut self.encoder else {
            return Ok(());
        };
        png.annotate(&first.notes())
            .map_err(OutputError::writing(&self.path))
    }

    /// Adds the next frame.
    ///
    /// # Errors
    /// If it has another size or is one too many, or the disk is full.
    pub fn add(&mut self, picture: &Picture) -> Result<(), OutputError> {
        self.encode(picture)
            .map_err(OutputError::writing(&self.path))
    }

    /// Puts the file in place.
    ///
    /// # Errors
    /// If frames are missing, or the file cannot be written.
    pub fn finish(self) -> Result<(), OutputError> {
        write_whole(self.path.clone(), |file| self.finish_into(file))
    }

    /// Like [`finish`](Self::finish), into any writer. No file is created at the path.
    ///
    /// # Errors
    /// If frames are missing, or `writer` fails.
    pub fn finish_into(mut self, mut writer: impl Write) -> io::Result<()> {
        if self.added < self.frames {
            let message = format!(
                "only {} of its {} frames were added",
                self.added, self.frames
            );
            return Err(io::Error::other(message));
        }
        match self.encoder {
            Encoder::Gif { gif, .. } => gif.into_inner().map_err(gif_error)?.flush()?,
            Encoder::Apng(png) => png.finish()?,
        }
        self.temporary.rewind()?;
        io::copy(&mut self.temporary, &mut writer)?;
        writer.flush()
    }

    fn encode(&mut self, picture: &Picture) -> io::Result<()> {
        let frames = self.frames;
        let [width, height] = self.size;
        if picture.dimensions() != (width, height) || self.added == frames {
            return Err(io::Error::other(format!(
                "it must have {frames} frames of {width}x{height}"
            )));
        }
        // Each delay is a difference of rounded times, so that rounding errors do not accumulate.
        let frame = f64::from(self.added);
        let rate = self.frames_per_second;
        let ticks = |ticks_per_second: f64| {
            let start_of = |frame: f64| (frame * ticks_per_second / rate).round();
            (start_of(frame + 1.0) - start_of(frame)) as u16
        };
        self.added += 1;
        match &mut self.encoder {
            Encoder::Gif { gif, buffered } => {
                // Browsers replace a delay of less than 0.02 s with 0.1 s.
                buffered.push((picture.clone(), ticks(100.0).max(2)));
                if self.added == frames || buffered.len() * picture.len() >= GIF_BATCH_BYTES {
                    let timed = |(picture, delay)| gif::Frame {
                        delay,
                        ..gif_frame(&picture)
                    };
                    for frame in buffered.par_drain(..).map(timed).collect::<Vec<_>>() {
                        gif.write_lzw_pre_encoded_frame(&frame).map_err(gif_error)?;
                    }
                }
                Ok(())
            }
            Encoder::Apng(png) => png.add_frame(pixels_of(picture), ticks(1000.0).max(1)),
        }
    }
}
