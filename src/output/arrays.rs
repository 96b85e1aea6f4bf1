//! Lossless files of numbers: NumPy's `.npy`, and OpenEXR.

use super::provenance::SOFTWARE;
use exr::block::UncompressedBlock;
use exr::block::writer::ChunksWriter;
use exr::meta::attribute::{ChannelDescription, LineOrder, SampleType, Text};
use exr::meta::{BlockDescription, header::Header};
use rayon::prelude::*;
use std::io::{self, Write};

const _: () = assert!(
    cfg!(target_endian = "little"),
    "numbers are written in their byte order in memory"
);

/// The number of EXR rows that are compressed in parallel before they are written.
const ROWS_AT_ONCE: usize = 256;

/// Writes version 1.0 of the NPY format. `sample_type` is NumPy's name for the type, such as `f4`.
pub(super) fn write_npy(
    mut writer: impl Write,
    sample_type: &str,
    shape: &[u32],
    bytes: &[u8],
) -> io::Result<()> {
    const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
    /// The header's length. With the magic string, the length field and a newline, it aligns the data to 64 bytes.
    const HEADER_LENGTH: usize = 128 - MAGIC.len() - 3;
    let shape = shape
        .iter()
        .map(u32::to_string)
        .collect::<Vec<_>>()
        .join(", ");
    let header =
        format!("{{'descr': '<{sample_type}', 'fortran_order': False, 'shape': ({shape}), }}");
    writer.write_all(MAGIC)?;
    writer.write_all(&(HEADER_LENGTH as u16 + 1).to_le_bytes())?;
    writeln!(writer, "{header:HEADER_LENGTH$}")?;
    writer.write_all(bytes)
}

/// The channels of an EXR file: their type, and each one's name and index in a pixel, sorted by name.
pub(super) struct Channels(SampleType, &'static [(&'static str, usize)]);

impl Channels {
    pub const RGBA: Self = Self(SampleType::F32, &[("A", 3), ("B", 2), ("G", 1), ("R", 0)]);
    pub const RGB: Self = Self(SampleType::F32, &[("B", 2), ("G", 1), ("R", 0)]);
    pub const DEPTH: Self = Self(SampleType::F32, &[("Z", 0)]);
    pub const IDS: Self = Self(SampleType::U32, &[("Y", 0)]);
}

/// Writes a lossless EXR, compressing it in parallel. `fill` receives a function, and calls it with whole rows of
/// interleaved 32-bit samples, from the top.
pub(super) fn write_exr<T>(
    mut writer: impl Write,
    size: [u32; 2],
    channels: Channels,
    notes: &[(&str, String)],
    fill: impl FnOnce(&mut dyn FnMut(&[[u8; 4]]) -> io::Result<()>) -> io::Result<T>,
) -> io::Result<T> {
    // The offset table at the file's start is filled in last, which a pipe would not allow.
    let mut file = io::Cursor::new(Vec::new());
    let headers = [exr_header(size, &channels, notes)].into_iter().collect();
    let row_length = size[0] as usize * channels.1.len();
    let mut filled = None;
    let written = exr::block::write(&mut file, headers, true, |meta, chunks| {
        // With this compression, a block is a row.
        let mut blocks = meta.enumerate_ordered_header_block_indices();
        let compress = |(row, (number, index)): (&[[u8; 4]], _)| {
            let block = UncompressedBlock::from_lines(&meta.headers[0].channels, index, |line| {
                let (_, channel) = channels.1[line.location.channel];
                let samples = line.value.as_chunks_mut().0.iter_mut();
                for (sample, pixel) in samples.zip(row.chunks_exact(channels.1.len())) {
                    *sample = pixel[channel];
                }
            });
            Ok((number, block.compress_to_chunk(&meta.headers)?))
        };
        let mut write_rows = |samples: &[[u8; 4]]| {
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
                .try_for_each(&mut write_rows)
        };
        filled = Some(fill(&mut |samples| add(samples).map_err(io::Error::other)));
        Ok(())
    });
    // If `fill` failed, its error is the cause. The EXR writer's error about missing blocks only follows from it.
    let filled = filled.transpose()?;
    written.map_err(io::Error::other)?;
    writer.write_all(file.get_ref())?;
    filled.ok_or_else(|| io::Error::other("no pixel was written"))
}

fn exr_header(
    [width, height]: [u32; 2],
    &Channels(sample_type, channels): &Channels,
    notes: &[(&str, String)],
) -> Header {
    let (width, height) = (width as usize, height as usize);
    let described = channels
        .iter()
        .map(|&(name, _)| ChannelDescription::new(name, sample_type, false));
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
