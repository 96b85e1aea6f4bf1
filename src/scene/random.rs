//! Seeded pseudorandom numbers and noise. A saved scene's picture depends on the exact sequence, so
//! it is not taken from a library that might change it.

use crate::math::DVec2;

/// The SplitMix64 random number generator (Steele, Lea and Flood, 2014). Each particle or lattice
/// point has its own.
pub(super) struct Rng(u64);

impl Rng {
    /// The generator of item number `index`. It is independent of every other item's generator.
    pub(super) fn new(seed: u64, index: u64) -> Self {
        Self(Self(Self(seed).bits() ^ index).bits())
    }

    pub(super) fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// Uniform in [0, 1).
    pub(super) fn unit(&mut self) -> f64 {
        f64::from((self.bits() >> 32) as u32) / 4_294_967_296.0
    }

    /// Uniform in [-1, 1).
    pub(super) fn signed(&mut self) -> f64 {
        2.0 * self.unit() - 1.0
    }

    pub(super) fn between(&mut self, [min, max]: [f64; 2]) -> f64 {
        min + (max - min) * self.unit()
    }

    /// Uniform in the unit disc, by rejection sampling.
    pub(super) fn in_circle(&mut self) -> DVec2 {
        loop {
            let point = DVec2::new(self.signed(), self.signed());
            if point.length_squared() < 1.0 {
                return point;
            }
        }
    }
}

/// Gradient noise (Perlin, 2002). It is smooth, lies between -1 and 1, and has features about one
/// unit wide.
///
/// Each corner of a lattice cell has a random gradient, and contributes `gradient · (point -
/// corner)`. The four values are interpolated with the weights `fade(t) = 6t⁵ - 15t⁴ + 10t³`.
pub(super) fn gradient_noise(seed: u64, point: DVec2) -> f64 {
    let cell = point.floor();
    let offset = point - cell;
    let [near_left, near_right, far_left, far_right] =
        [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].map(|corner| {
            let lattice = cell + corner;
            let mut rng = Rng::new(
                seed,
                ((lattice.x as i64 as u64) << 32) ^ (lattice.y as i64 as u64),
            );
            DVec2::new(rng.signed(), rng.signed()).dot(offset - corner)
        });
    let fade = offset * offset * offset * (offset * (offset * 6.0 - 15.0) + 10.0);
    let near = near_left + (near_right - near_left) * fade.x;
    let far = far_left + (far_right - far_left) * fade.x;
    near + (far - near) * fade.y
}
