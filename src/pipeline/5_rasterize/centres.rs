//! A second visibility buffer, for the centres of the pixels.
//!
//! Data outputs are taken at each pixel's centre, and with MSAA no sample lies there. So the centre
//! is rasterized as one more sample. It shares the vertex transform, the triangle setup and the
//! coarse rasterization with the others.

use super::{CoverageList, VisibilityBuffer};
use crate::lanes::Simd;
use crate::pipeline::frame::Tile;

#[derive(Default)]
pub(in crate::pipeline) struct Centres {
    /// Whether it holds all the tile's opaque meshes so far, apart from the alpha-tested ones.
    pub is_active: bool,
    pub depth: VisibilityBuffer,
    pub coverage: CoverageList,
}

impl Centres {
    /// Prepares for a new tile, if the centres are needed.
    pub fn clear<S: Simd>(&mut self, simd: S, tile: &Tile, is_needed: bool) {
        self.is_active = is_needed;
        if is_needed {
            self.depth.clear::<S, 1>(simd, tile);
            self.coverage.clear();
        }
    }
}
