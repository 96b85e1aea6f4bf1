//! Linear fog: mixes a fragment's colour with the fog's, by its view-space depth.

use crate::lanes::{Floats, FloatsExt, Simd};
use crate::scene::Fog;

impl Fog {
    /// The weight of the fog's colour at depth `z`.
    #[inline(always)]
    pub(in crate::pipeline) fn weight<S: Simd>(&self, z: Floats<S>) -> Floats<S> {
        ((z - self.start) * (1.0 / (self.end - self.start))).saturated()
    }
}
