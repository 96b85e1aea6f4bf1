//! A JPEG compressed on all threads.
//!
//! `image` makes a file of each stripe of rows. All have the same tables, so the first one's header serves the whole,
//! and their data can follow one another with a restart marker between.

use crate::overlay::srgb::SRGB;
use image::codecs::jpeg::JpegEncoder;
use rayon::prelude::*;
use std::io::{self, Write};

const QUALITY: u8 = 92;
const STRIPE_PIXELS: usize = 1 << 15;
/// The side of a block. The encoder keeps colour at full size, so a block of each channel covers the same pixels.
const BLOCK: usize = 8;

// Each marker follows a byte of 0xff.
const FRAME: u8 = 0xc0;
const FIRST_RESTART: u8 = 0xd0;
const END: u8 = 0xd9;
const SCAN: u8 = 0xda;
const RESTART_INTERVAL: u8 = 0xdd;

/// Writes the pixels, laid over white.
pub(super) fn write_jpeg(
    mut writer: impl Write,
    [width, height]: [u32; 2],
    pixels: &[[u8; 4]],
) -> io::Result<()> {
    let (Ok(columns @ 1..), Ok(all_rows @ 1..)) =
        (u16::try_from(width).map(usize::from), u16::try_from(height))
    else {
        return Err(io::Error::other(format!(
            "a JPEG cannot be {width}x{height}"
        )));
    };
    let rows = STRIPE_PIXELS.div_ceil(columns).next_multiple_of(BLOCK);
    let compress = |stripe: &[[u8; 4]]| {
        let (rgb, mut file): (Vec<_>, _) =
            (stripe.iter().copied().map(over_white).collect(), Vec::new());
        let mut encoder = JpegEncoder::new_with_quality(&mut file, QUALITY);
        encoder.encode(
            rgb.as_flattened(),
            width,
            (rgb.len() / columns) as u32,
            image::ExtendedColorType::Rgb8,
        )?;
        Ok(file)
    };
    let files = pixels
        .par_chunks(rows * columns)
        .map(compress)
        .collect::<image::ImageResult<Vec<_>>>();
    let mut files = files.map_err(io::Error::other)?;

    let first = &mut files[0];
    let [(frame, _), (scan, data)] = [FRAME, SCAN].map(|marker| segment(first, marker));
    first[frame + 5..][..2].copy_from_slice(&all_rows.to_be_bytes());
    let [high, low] = ((columns.div_ceil(BLOCK) * rows / BLOCK) as u16).to_be_bytes();
    writer.write_all(
        &[
            &first[..scan],
            &[0xff, RESTART_INTERVAL, 0, 4, high, low],
            &first[scan..data],
        ]
        .concat(),
    )?;
    for (number, file) in files.iter().enumerate() {
        writer.write_all(&file[data..file.len() - 2])?;
        writer.write_all(&[
            0xff,
            if number + 1 == files.len() {
                END
            } else {
                FIRST_RESTART + number as u8 % 8
            },
        ])?;
    }
    Ok(())
}

/// Where the header's segment with this marker starts and ends.
fn segment(file: &[u8], marker: u8) -> (usize, usize) {
    let end = |start: usize| {
        start + 2 + usize::from(u16::from_be_bytes([file[start + 2], file[start + 3]]))
    };
    let mut start = 2;
    while file[start + 1] != marker {
        start = end(start);
    }
    (start, end(start))
}

#[inline]
fn over_white(pixel: [u8; 4]) -> [u8; 3] {
    let [r, g, b, _] = if pixel[3] == u8::MAX {
        pixel
    } else {
        let light = SRGB.decode(pixel);
        SRGB.encode(light.map(|channel| channel + (1.0 - light[3])))
    };
    [r, g, b]
}
