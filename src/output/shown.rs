//! Whether a frame has anything in it.

use crate::pipeline::FrameStats;
use rayon::prelude::*;

/// What showed in a frame: enough to tell whether to ask why it is empty or dark. `|=` joins two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shown {
    /// Whether any surface left a mark.
    pub surface: bool,
    /// Whether any pixel is black, and not clear.
    pub black: bool,
}

impl Shown {
    pub(super) fn of<T: Copy + Default + PartialEq + Sync>(
        stats: &FrameStats,
        pixels: &[[T; 4]],
    ) -> Self {
        let zero = T::default();
        let is_black =
            |&[r, g, b, a]: &[T; 4]| (r == zero) & (g == zero) & (b == zero) & (a != zero);
        let has_black = |pixels: &[[T; 4]]| {
            pixels
                .iter()
                .fold(false, |found, pixel| found | is_black(pixel))
        };
        Self {
            surface: !stats.empty,
            black: pixels.par_chunks(1 << 16).any(has_black),
        }
    }
}

impl std::ops::BitOrAssign for Shown {
    fn bitor_assign(&mut self, other: Self) {
        (self.surface, self.black) = (self.surface || other.surface, self.black || other.black);
    }
}
