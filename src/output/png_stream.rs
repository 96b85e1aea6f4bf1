//! Writes a PNG a band of rows at a time, or an APNG a frame at a time, so that the whole file is never in memory.

use super::png_data::PngData;
use super::provenance::SOFTWARE;
use png::chunk;
use std::io::{self, Write};

/// Longer text is compressed. Shorter text stays readable with any tool.
const MAX_UNCOMPRESSED_NOTE: usize = 4096;

/// Writes a PNG. `fill` receives a function, and calls it with each band of rows from the top.
pub(crate) fn write_png<T>(
    writer: impl Write,
    size: [u32; 2],
    notes: &[(&str, String)],
    fill: impl FnOnce(&mut dyn FnMut(&[[u8; 4]]) -> io::Result<()>) -> io::Result<T>,
) -> io::Result<T> {
    let mut png = Png::start(writer, size, None)?;
    png.annotate(notes)?;
    let mut data = PngData::new(size[0], |piece| png.chunk(chunk::IDAT, piece))?;
    let filled = fill(&mut |rows| data.add(rows))?;
    data.finish()?;
    png.finish().map(|()| filled)
}

pub(super) struct Png<W: Write> {
    writer: png::Writer<W>,
    size: [u32; 2],
    /// The sequence number of an APNG's next chunk.
    sequence: u32,
}

impl<W: Write> Png<W> {
    /// Writes the header, which names this release. With a number of `frames`, the file is a looping APNG.
    pub fn start(
        writer: W,
        size @ [width, height]: [u32; 2],
        frames: Option<u32>,
    ) -> io::Result<Self> {
        let mut encoder = png::Encoder::new(writer, width, height);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
        if let Some(frames) = frames {
            encoder.set_animated(frames, 0).map_err(png_error)?;
        }
        encoder
            .add_text_chunk("Software".into(), SOFTWARE.into())
            .map_err(png_error)?;
        Ok(Self {
            writer: encoder.write_header().map_err(png_error)?,
            size,
            sequence: 0,
        })
    }

    pub fn annotate(&mut self, notes: &[(&str, String)]) -> io::Result<()> {
        for (keyword, text) in notes {
            let mut chunk = png::text_metadata::ITXtChunk::new(*keyword, text);
            chunk.compressed = text.len() > MAX_UNCOMPRESSED_NOTE;
            self.writer.write_text_chunk(&chunk).map_err(png_error)?;
        }
        Ok(())
    }

    /// Adds a frame that completely replaces the previous one.
    pub fn add_frame(&mut self, pixels: &[[u8; 4]], milliseconds: u16) -> io::Result<()> {
        let is_first = self.sequence == 0;
        let [width, height] = self.size;
        let region = [width, height, 0, 0].map(u32::to_be_bytes);
        let delay = [milliseconds, 1000].map(u16::to_be_bytes);
        let operations = [png::DisposeOp::None as u8, png::BlendOp::Source as u8];
        self.numbered_chunk(
            chunk::fcTL,
            &[region.as_flattened(), delay.as_flattened(), &operations].concat(),
        )?;
        // The first frame is an ordinary IDAT, which programs without APNG support show.
        let mut data = PngData::new(width, |piece| {
            if is_first {
                self.chunk(chunk::IDAT, piece)
            } else {
                self.numbered_chunk(chunk::fdAT, piece)
            }
        })?;
        data.add(pixels)?;
        data.finish()
    }

    pub fn finish(self) -> io::Result<()> {
        self.writer.finish().map_err(png_error)
    }

    fn chunk(&mut self, kind: chunk::ChunkType, bytes: &[u8]) -> io::Result<()> {
        self.writer.write_chunk(kind, bytes).map_err(png_error)
    }

    fn numbered_chunk(&mut self, kind: chunk::ChunkType, bytes: &[u8]) -> io::Result<()> {
        let number = self.sequence.to_be_bytes();
        self.sequence += 1;
        self.chunk(kind, &[&number, bytes].concat())
    }
}

/// Preserves the kind of an I/O error, so that callers can detect a closed pipe.
fn png_error(error: png::EncodingError) -> io::Error {
    match error {
        png::EncodingError::IoError(error) => error,
        error => io::Error::other(error),
    }
}
