//! Seeded chance. A saved scene's picture depends on these exact numbers, so they are not left to a library.

use crate::math::DVec2;

/// SplitMix64 (Steele, Lea and Flood, 2014), started anew for each particle or lattice point.
pub(super) struct Dice(u64);

impl Dice {
    /// The dice of item number `index`. They do not depend on any other item's having been thrown.
    pub(super) fn new(seed: u64, index: u64) -> Self {
        Self(Self(Self(seed).bits() ^ index).bits())
    }

    pub(super) fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// From 0 up to 1.
    pub(super) fn unit(&mut self) -> f64 {
        f64::from((self.bits() >> 32) as u32) / 4_294_967_296.0
    }

    /// From -1 up to 1.
    pub(super) fn signed(&mut self) -> f64 {
        2.0 * self.unit() - 1.0
    }

    pub(super) fn between(&mut self, [least, most]: [f64; 2]) -> f64 {
        least + (most - least) * self.unit()
    }

    /// Anywhere in the unit circle, with equal chance.
    pub(super) fn in_circle(&mut self) -> DVec2 {
        loop {
            let point = DVec2::new(self.signed(), self.signed());
            if point.length_squared() < 1.0 {
                return point;
            }
        }
    }
}

/// Gradient noise (Perlin, 2002): smooth, within -1 and 1, with features about one unit wide.
pub(super) fn gradient_noise(seed: u64, point: DVec2) -> f64 {
    let cell = point.floor();
    let within = point - cell;
    let [near_left, near_right, far_left, far_right] =
        [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].map(|corner| {
            let lattice = cell + corner;
            let mut dice = Dice::new(
                seed,
                (lattice.x as i64 as u64) << 32 ^ lattice.y as i64 as u64,
            );
            DVec2::new(dice.signed(), dice.signed()).dot(within - corner)
        });
    let ease = within * within * within * (within * (within * 6.0 - 15.0) + 10.0);
    let near = near_left + (near_right - near_left) * ease.x;
    let far = far_left + (far_right - far_left) * ease.x;
    near + (far - near) * ease.y
}
