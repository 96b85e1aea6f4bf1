//! Detects colours that were written as bytes, in formats that require values from 0 to 1.

use super::colours;

pub(super) const BYTE_COLOUR_WARNING: &str =
    "a colour has values from 0 to 255 instead of 0 to 1; it is scaled";

/// Scales RGBA colours from bytes to the range 0 to 1, if they are bytes. Returns whether they were.
pub(super) fn scale_if_bytes(rgba: &mut [[f32; 4]]) -> bool {
    /// The format says 0 to 1, so smaller values are taken as overbright colours.
    const MIN_BYTE: f32 = 16.0;
    let is_large = |colour: &[f32; 4]| colour[..3].iter().any(|&value| value >= MIN_BYTE);
    if !rgba.iter().any(is_large) || colours::colour_range(rgba) != 255.0 {
        return false;
    }
    // Alpha is often written as 1 next to bytes.
    let alpha_range = colours::alpha_range(rgba);
    for [red, green, blue, alpha] in rgba {
        [*red, *green, *blue] = [*red, *green, *blue].map(|value| value / 255.0);
        *alpha /= alpha_range;
    }
    true
}
