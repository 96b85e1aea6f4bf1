//! Colours in files that do not state their range.

use crate::colour::linear_from_srgb;
use rayon::prelude::*;

/// Marks a channel for which the file has no value. It becomes 1.
pub(super) const NO_VALUE: f32 = f32::NAN;

/// The value that means full intensity in these colours' red, green and blue: 1, 255 or 65535.
pub(super) fn colour_range(colours: &[[f32; 4]]) -> f32 {
    range(colours, |&[red, green, blue, _]| red.max(green).max(blue))
}

/// The value that means opaque in these colours' alpha: 1, 255 or 65535.
pub(super) fn alpha_range(colours: &[[f32; 4]]) -> f32 {
    range(colours, |colour| colour[3])
}

/// Decides by the 90th percentile of the positive values, so that outliers do not change the result.
fn range(colours: &[[f32; 4]], value: impl Fn(&[f32; 4]) -> f32) -> f32 {
    let mut values: Vec<f32> = (colours.iter().map(value))
        .filter(|value| value.is_finite() && *value > 0.0)
        .collect();
    let Some(last) = values.len().checked_sub(1) else {
        return 1.0;
    };
    let outliers = values.len().div_ceil(10).min(last);
    let typical = *values
        .select_nth_unstable_by(last - outliers, f32::total_cmp)
        .1;
    range_of(typical)
}

/// The range that one value belongs to.
pub(super) fn range_of(value: f32) -> f32 {
    match value {
        ..2.0 => 1.0,
        // A small value with a fraction is an overbright colour, not a byte.
        ..16.0 if value.fract() != 0.0 => 1.0,
        // Some programs scale by 256, and filters overshoot.
        ..300.0 => 255.0,
        _ => 65_535.0,
    }
}

/// Converts sRGB colours of any range to linear colours from 0 to 1. Values outside the range are clamped.
///
/// `min_range` is 255 if the file stores integers, and otherwise 1.
pub(super) fn linearise(colours: &mut [[f32; 4]], min_range: f32) {
    let colour_range = colour_range(colours).max(min_range);
    let alpha_range = alpha_range(colours);
    let normalise = |value: f32, range: f32| {
        if value.is_nan() {
            1.0
        } else {
            (value / range).clamp(0.0, 1.0)
        }
    };
    let decode = |value: f32| linear_from_srgb(normalise(value, colour_range));
    let byte_table: [f32; 256] = std::array::from_fn(|byte| decode(byte as f32));
    colours
        .par_iter_mut()
        .with_min_len(4096)
        .for_each(|colour| {
            for channel in &mut colour[..3] {
                let is_byte = f32::from(*channel as u8) == *channel;
                *channel = if is_byte {
                    byte_table[*channel as usize]
                } else {
                    decode(*channel)
                };
            }
            colour[3] = normalise(colour[3], alpha_range);
        });
}
