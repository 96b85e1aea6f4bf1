//! Files that hold numbers exactly: NumPy's `.npy`, and OpenEXR.

use super::provenance::SOFTWARE;
use exr::block::UncompressedBlock;
use exr::block::writer::ChunksWriter;
use exr::meta::attribute::{ChannelDescription, LineOrder, SampleType, Text};
use exr::meta::{BlockDescription, header::Header};
use rayon::prelude::*;
use std::io::{self, Write};

const _: () = assert!(
    cfg!(target_endian = "little"),
    "numbers are written as they lie in memory"
);

/// So many rows of an EXR are compressed before they are added to the file.
const ROWS_AT_ONCE: usize = 256;

/// Writes version 1.0 of the NPY format. `kind` is NumPy's name for the type, such as `f4`.
pub(super) fn write_npy(
    mut writer: impl Write,
    kind: &str,
    shape: &[u32],
    bytes: &[u8],
) -> io::Result<()> {
    const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
    /// With the magic, the length and a newline, this aligns the numbers to 64 bytes.
    const PADDED: usize = 128 - MAGIC.len() - 3;
    let shape = shape
        .iter()
        .map(u32::to_string)
        .collect::<Vec<_>>()
        .join(", ");
    let header = format!("{{'descr': '<{kind}', 'fortran_order': False, 'shape': ({shape}), }}");
    writer.write_all(MAGIC)?;
    writer.write_all(&(PADDED as u16 + 1).to_le_bytes())?;
    writeln!(writer, "{header:PADDED$}")?;
    writer.write_all(bytes)
}

/// The channels of an EXR file: their type, and each one's name and place in a pixel, sorted by name.
pub(super) struct Channels(SampleType, &'static [(&'static str, usize)]);

impl Channels {
    pub const RGBA: Self = Self(SampleType::F32, &[("A", 3), ("B", 2), ("G", 1), ("R", 0)]);
    pub const RGB: Self = Self(SampleType::F32, &[("B", 2), ("G", 1), ("R", 0)]);
    pub const DEPTH: Self = Self(SampleType::F32, &[("Z", 0)]);
    pub const IDS: Self = Self(SampleType::U32, &[("Y", 0)]);
}

/// Writes a lossless EXR, compressing it in parallel. `fill` hands whole rows of interleaved 32-bit samples, from the
/// top, to the function that it is given.
pub(super) fn write_exr<T>(
    mut writer: impl Write,
    size: [u32; 2],
    channels: Channels,
    notes: &[(&str, String)],
    fill: impl FnOnce(&mut dyn FnMut(&[[u8; 4]]) -> io::Result<()>) -> io::Result<T>,
) -> io::Result<T> {
    // The table of blocks at the file's start is filled in last, which a pipe would not allow.
    let mut file = io::Cursor::new(Vec::new());
    let headers = [exr_header(size, &channels, notes)].into_iter().collect();
    let (row_length, mut filled) = (size[0] as usize * channels.1.len(), None);
    let written = exr::block::write(&mut file, headers, true, |meta, chunks| {
        // With this compression, a block is a row.
        let mut blocks = meta.enumerate_ordered_header_block_indices();
        let compress = |(row, (number, index)): (&[[u8; 4]], _)| {
            let block = UncompressedBlock::from_lines(&meta.headers[0].channels, index, |line| {
                let (slots, (_, place)) = (
                    line.value.as_chunks_mut().0,
                    channels.1[line.location.channel],
                );
                slots
                    .iter_mut()
                    .zip(row.chunks_exact(channels.1.len()))
                    .for_each(|(slot, pixel)| *slot = pixel[place]);
            });
            Ok((number, block.compress_to_chunk(&meta.headers)?))
        };
        let mut add_some = |samples: &[[u8; 4]]| {
            let rows: Vec<_> = samples.chunks(row_length).zip(&mut blocks).collect();
            let compressed = rows
                .into_par_iter()
                .map(compress)
                .collect::<exr::error::Result<Vec<_>>>()?;
            compressed
                .into_iter()
                .try_for_each(|(number, chunk)| chunks.write_chunk(number, chunk))
        };
        let mut add = |samples: &[[u8; 4]]| {
            samples
                .chunks(ROWS_AT_ONCE * row_length)
                .try_for_each(&mut add_some)
        };
        filled = Some(fill(&mut |samples| add(samples).map_err(io::Error::other)));
        Ok(())
    });
    // If `fill` failed then blocks are missing, which is not the cause.
    let filled = filled.transpose()?;
    written.map_err(io::Error::other)?;
    writer.write_all(file.get_ref())?;
    filled.ok_or_else(|| io::Error::other("no pixel was written"))
}

fn exr_header(
    [width, height]: [u32; 2],
    &Channels(kind, channels): &Channels,
    notes: &[(&str, String)],
) -> Header {
    let (width, height) = (width as usize, height as usize);
    let described = channels
        .iter()
        .map(|&(name, _)| ChannelDescription::new(name, kind, false));
    let mut header = Header::new(Text::from("main"), (width, height), described.collect())
        .with_encoding(
            // ZIP would save about a third, and take ten times as long as drawing the picture.
            exr::compression::Compression::RLE,
            BlockDescription::ScanLines,
            LineOrder::Increasing,
        );
    let comments: String = notes
        .iter()
        .map(|(keyword, text)| format!("{keyword}: {text}\n"))
        .collect();
    header.own_attributes.layer_name = None;
    header.own_attributes.software_name = Some(SOFTWARE.into());
    header.own_attributes.comments =
        (!notes.is_empty()).then(|| Text::from_slice_unchecked(comments.as_bytes()));
    header
}
