//! Depth as a 16-bit greyscale PNG, as depth cameras and datasets such as BOP store it.

use super::{OutputError, write_whole};
use std::io::Write;
use std::path::Path;

/// The usual unit of a depth PNG, in metres.
pub const MILLIMETRE: f64 = 0.001;

/// Why depths do not fit a 16-bit PNG.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum DepthError {
    #[error("{found} depths do not make a picture of {}x{}", size[0], size[1])]
    Size { size: [u32; 2], found: usize },
    #[error("the unit of depth must be more than 0 metres, not {0}")]
    Unit(f64),
    #[error(
        "the depth at pixel {},{} is {depth} m, and 16 bits hold 0 to {max} m; \
         leave out what is farther with a far plane, or write the depth as floats in a .npy file",
        pixel[0], pixel[1]
    )]
    Range {
        pixel: [u32; 2],
        depth: f32,
        max: f32,
    },
}

/// Encodes depths in metres, row by row from the top, as the nearest whole multiples of `unit` metres.
///
/// Infinity, NaN and 0 mean that nothing is hit, and are stored as 0. Every other depth is stored as at least 1.
///
/// # Errors
/// If a depth is negative or more than 65,535 units, or the arguments do not describe a picture.
pub fn encode_depth_png(size: [u32; 2], metres: &[f32], unit: f64) -> Result<Vec<u8>, DepthError> {
    let [width, height] = size;
    if !(unit > 0.0 && unit.is_finite()) {
        return Err(DepthError::Unit(unit));
    }
    let wrong_size = DepthError::Size {
        size,
        found: metres.len(),
    };
    if metres.len() as u64 != u64::from(width) * u64::from(height) {
        return Err(wrong_size);
    }
    let mut samples = Vec::with_capacity(metres.len());
    for (index, &depth) in metres.iter().enumerate() {
        // Truncation rounds to nearest after this addition.
        let units = f64::from(depth) / unit + 0.5;
        let sample = if !depth.is_finite() || depth == 0.0 {
            0
        } else if depth > 0.0 && units < f64::from(u16::MAX) + 1.0 {
            (units as u16).max(1)
        } else {
            return Err(DepthError::Range {
                pixel: [index % width as usize, index / width as usize].map(|it| it as u32),
                depth,
                max: (f64::from(u16::MAX) * unit) as f32,
            });
        };
        samples.push(sample.to_be_bytes());
    }
    // Writing to memory fails only for a size that PNG does not allow.
    grey_png(size, samples.as_flattened()).map_err(|_| wrong_size)
}

fn grey_png([width, height]: [u32; 2], samples: &[u8]) -> Result<Vec<u8>, png::EncodingError> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Grayscale);
    encoder.set_depth(png::BitDepth::Sixteen);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(samples)?;
    writer.finish()?;
    Ok(file)
}

/// Writes the result of [`encode_depth_png`] to a file.
///
/// # Errors
/// If encoding fails, or the file cannot be written.
pub fn save_depth_png(
    path: impl AsRef<Path>,
    size: [u32; 2],
    metres: &[f32],
    unit: f64,
) -> Result<(), OutputError> {
    let bytes = encode_depth_png(size, metres, unit).map_err(|cause| OutputError::Depth {
        path: path.as_ref().into(),
        cause,
    })?;
    write_whole(path, |file| file.write_all(&bytes))
}
