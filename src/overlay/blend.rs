//! What overlays are blended in.

/// Linear light, with premultiplied alpha.
pub(crate) type Rgba = [f32; 4];

/// Porter and Duff's operator of that name.
#[inline]
pub(super) fn over(front: Rgba, back: Rgba) -> Rgba {
    std::array::from_fn(|channel| front[channel] + back[channel] * (1.0 - front[3]))
}
