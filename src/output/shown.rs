//! A cheap summary of what a frame shows.

use crate::pipeline::FrameStats;
use rayon::prelude::*;

/// What a frame shows: enough to decide whether to diagnose it as empty or dark. `|=` combines two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shown {
    /// Whether any surface is visible.
    pub surface: bool,
    /// Whether any pixel is black, and not fully transparent.
    pub black: bool,
}

impl Shown {
    pub(super) fn of<T: Copy + Default + PartialEq + Sync>(
        stats: &FrameStats,
        pixels: &[[T; 4]],
    ) -> Self {
        let zero = T::default();
        // `&`, `|` and a fold have no branches, so the loop is vectorised.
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
        self.surface |= other.surface;
        self.black |= other.black;
    }
}
