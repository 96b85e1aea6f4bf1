//! Alpha compositing for overlays.

/// Linear light, with premultiplied alpha.
pub(crate) type Rgba = [f32; 4];

/// The Porter-Duff "over" operator: `front + back * (1 - front.alpha)`.
#[inline]
pub(super) fn over(front: Rgba, back: Rgba) -> Rgba {
    std::array::from_fn(|channel| front[channel] + back[channel] * (1.0 - front[3]))
}
