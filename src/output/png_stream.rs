//! A PNG written a band of rows at a time, so that the whole picture need never be in memory.

use super::provenance::SOFTWARE;
use std::cell::Cell;
use std::io::{self, Write};

const CHUNK_BYTES: usize = 1 << 16;

/// Writes a PNG whose RGBA rows `fill` hands, from the top, to the function that it is given.
pub(super) fn write_png<T>(
    writer: impl Write,
    [width, height]: [u32; 2],
    notes: &[(&str, String)],
    fill: impl FnOnce(&mut dyn FnMut(&[u8]) -> io::Result<()>) -> io::Result<T>,
) -> io::Result<T> {
    let failure = Cell::new(None);
    let check = || failure.take().map_or(Ok(()), Err);
    let mut png = start(encoder(Forgiving { writer, failure: &failure }, width, height))?;
    annotate(&mut png, notes)?;
    let mut rows = png.stream_writer_with_size(CHUNK_BYTES).map_err(png_error)?;
    let filled = fill(&mut |bytes| rows.write_all(bytes).and_then(|()| check()))?;
    rows.finish().and_then(|()| png.finish()).map_err(png_error)?;
    check().map(|()| filled)
}

/// Set for speed: stronger compression would take longer than drawing the picture.
pub(super) fn encoder<W: Write>(writer: W, width: u32, height: u32) -> png::Encoder<'static, W> {
    let mut encoder = png::Encoder::new(writer, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    encoder.set_compression(png::Compression::Fast);
    encoder
}

/// Writes the header, with this release's name in it.
pub(super) fn start<W: Write>(mut encoder: png::Encoder<W>) -> io::Result<png::Writer<W>> {
    encoder.add_text_chunk("Software".into(), SOFTWARE.into()).and_then(|()| encoder.write_header()).map_err(png_error)
}

pub(super) fn annotate(png: &mut png::Writer<impl Write>, notes: &[(&str, String)]) -> io::Result<()> {
    let chunks = notes.iter().map(|(keyword, text)| png::text_metadata::ITXtChunk::new(*keyword, text));
    chunks.into_iter().try_for_each(|chunk| png.write_text_chunk(&chunk)).map_err(png_error)
}

/// Keeps the kind of an I/O error, by which callers tell a closed pipe.
pub(super) fn png_error(error: png::EncodingError) -> io::Error {
    match error {
        png::EncodingError::IoError(error) => error,
        error => io::Error::other(error),
    }
}

/// Puts a failure aside instead of returning it, because the fast compressor panics at some.
struct Forgiving<'a, W> {
    writer: W,
    failure: &'a Cell<Option<io::Error>>,
}

impl<W> Forgiving<'_, W> {
    fn attempt(&mut self, action: impl FnOnce(&mut W) -> io::Result<()>) {
        self.failure.set(self.failure.take().or_else(|| action(&mut self.writer).err()));
    }
}

impl<W: Write> Write for Forgiving<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|writer| writer.write_all(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(W::flush);
        Ok(())
    }
}
