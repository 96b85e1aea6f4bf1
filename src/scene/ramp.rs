//! Values given at even steps from 0 to 1, and mixed in between.

use crate::colour::Colour;

/// With no steps, 1.
pub(crate) fn number(steps: &[f32], at: f32) -> f32 {
    steps_around(steps, at).map_or(1.0, |(from, to, share)| from + (to - from) * share)
}

/// With no steps, white.
pub(crate) fn colour(steps: &[Colour], at: f32) -> Colour {
    steps_around(steps, at).map_or(Colour::WHITE, |(from, to, share)| {
        let (from, to) = (from.to_array(), to.to_array());
        std::array::from_fn(|channel| from[channel] + (to[channel] - from[channel]) * share).into()
    })
}

/// The two steps that `at` lies between, and how far it is from the first to the second.
fn steps_around<T: Copy>(steps: &[T], at: f32) -> Option<(T, T, f32)> {
    let last = steps.len().checked_sub(1)?;
    let along = at.clamp(0.0, 1.0) * last as f32;
    let index = (along as usize).min(last);
    Some((
        steps[index],
        steps[(index + 1).min(last)],
        along - index as f32,
    ))
}
