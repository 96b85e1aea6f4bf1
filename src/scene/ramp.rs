//! Ramps: linear interpolation between values that are evenly spaced from 0 to 1.

use crate::colour::Colour;

/// The ramp's value at `at`, or 1 if it has no steps.
pub(crate) fn number(steps: &[f32], at: f32) -> f32 {
    match steps_around(steps, at) {
        Some((from, to, weight)) => from + (to - from) * weight,
        None => 1.0,
    }
}

/// The ramp's colour at `at`, or white if it has no steps.
pub(crate) fn colour(steps: &[Colour], at: f32) -> Colour {
    let Some((from, to, weight)) = steps_around(steps, at) else {
        return Colour::WHITE;
    };
    let (from, to) = (from.to_array(), to.to_array());
    std::array::from_fn(|channel| from[channel] + (to[channel] - from[channel]) * weight).into()
}

/// The two steps that `at` lies between, and the interpolation weight of the second.
fn steps_around<T: Copy>(steps: &[T], at: f32) -> Option<(T, T, f32)> {
    let last = steps.len().checked_sub(1)?;
    let position = at.clamp(0.0, 1.0) * last as f32;
    let index = (position as usize).min(last);
    Some((
        steps[index],
        steps[(index + 1).min(last)],
        position - index as f32,
    ))
}
