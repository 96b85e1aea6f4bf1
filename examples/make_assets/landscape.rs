//! A cherry tree on a rock, and rings of far hills.

use crate::collada::{self, Finish};
use crate::pictures::{layered_noise, srgb};
use crate::solid::Solid;
use fastrand::Rng;
use glam::{DVec2, DVec3};
use std::f64::consts::{PI, TAU};

struct Tree {
    rng: Rng,
    bark: Solid,
    blossom: Solid,
}

impl Tree {
    fn chance(&mut self) -> DVec3 {
        DVec3::new(self.rng.f64(), self.rng.f64(), self.rng.f64()) * 2.0 - 1.0
    }

    fn branch(&mut self, from: DVec3, reach: DVec3, radius: f64, forks_left: u32) {
        let bow = self.chance() * 0.16 * reach.length();
        let path = |along: f64| {
            (
                from + reach * along + bow * libm::sin(along * PI),
                radius * (1.0 - 0.38 * along),
            )
        };
        self.bark.tube([3 + forks_left, 2 + forks_left], path);
        if forks_left < 2 {
            for spray in 0..4 {
                let centre = path(0.4 + 0.2 * f64::from(spray)).0
                    + self.chance() * DVec3::new(0.3, 0.15, 0.3);
                self.spray(centre);
            }
        }
        let phase = self.rng.f64();
        for fork in (0..3).filter(|_| forks_left > 0) {
            let out = DVec2::from_angle(TAU * (phase + f64::from(fork) / 3.0));
            let way =
                reach.normalize() + DVec3::new(out.x, -0.12, out.y) * 0.8 + self.chance() * 0.25;
            let length = reach.length() * (0.66 + 0.2 * self.rng.f64());
            self.branch(
                from + reach * 0.97,
                way.normalize() * length,
                radius * 0.6,
                forks_left - 1,
            );
        }
    }

    /// A card of flowers, with a front on both sides. Those low in the crown lie in its shade.
    fn spray(&mut self, centre: DVec3) {
        let facing = (self.chance() * DVec3::new(1.0, 0.5, 1.0)).normalize_or(DVec3::Z);
        let right =
            facing.cross(self.chance()).normalize_or(DVec3::X) * (0.42 + 0.2 * self.rng.f64());
        let first = self.blossom.quads.len();
        for sign in [1.0, -1.0] {
            self.blossom
                .card(centre, right * sign, facing.cross(right), DVec2::ONE);
        }
        let luck = self.rng.f64() * 0.5;
        self.blossom.paint(first, |vertex| {
            let light =
                (vertex.position.y - 3.0) * 0.22 + (vertex.position.y - centre.y) * 0.5 + luck;
            srgb(0x94608f).lerp(srgb(0xffe6ee), light.clamp(0.0, 1.0))
        });
    }
}

pub fn cherry_tree() -> String {
    let mut tree = Tree {
        rng: Rng::with_seed(12),
        bark: Solid::default(),
        blossom: Solid::default(),
    };
    tree.branch(DVec3::Y * 0.3, DVec3::new(0.35, 2.0, 0.0), 0.26, 3);

    let mut rock = Solid::default();
    for (seed, x, z, size) in [
        (1, 0.0, 0.0, 1.7),
        (2, 1.5, 0.9, 0.8),
        (3, -1.3, 1.2, 0.7),
        (4, 2.5, 0.6, 0.35),
    ] {
        rock.sheet([14, 5], |at| {
            let (round, up) = (
                DVec2::from_angle(at.x * TAU),
                DVec2::from_angle(at.y * PI / 2.0),
            );
            let radius = size * (1.0 + 1.3 * up.x * (layered_noise(seed, at, [7, 3], 2) - 0.5));
            (
                DVec3::new(x, 0.0, z)
                    + DVec3::new(round.y * up.x, up.y * 0.45, round.x * up.x) * radius,
                at,
            )
        });
    }
    rock.paint(0, |vertex| {
        srgb(0x77707c).lerp(
            srgb(0x4f6e44),
            (vertex.normal.y * 6.0 - 4.8).clamp(0.0, 1.0),
        )
    });

    let petals = &[("emission", "TEXTURE"), ("transparent", "TEXTURE")];
    let parts = [
        (
            Finish {
                name: "bark",
                model: "lambert",
                image: None,
                terms: &[("diffuse", "0.3 0.21 0.2")],
            },
            &tree.bark,
        ),
        (
            Finish {
                name: "rock",
                model: "lambert",
                image: None,
                terms: &[("diffuse", "1 1 1")],
            },
            &rock,
        ),
        (
            Finish {
                name: "blossom",
                model: "constant",
                image: Some("blossom.png"),
                terms: petals,
            },
            &tree.blossom,
        ),
    ];
    collada::document("cherry tree", &parts, 1)
}

/// Flat silhouettes that face the middle. Each is paler than the one before it, and mist lies at its foot.
pub fn hills() -> String {
    let mut hills = Solid::default();
    let ranges = [
        (5, 150.0, 15.0, 0x6f5c96, 0xd98f96),
        (2, 120.0, 9.5, 0x4d4680, 0xa8759a),
        (8, 90.0, 4.6, 0x2c3060, 0x64558a),
    ];
    for (seed, radius, height, ridge, mist) in ranges {
        let first = hills.quads.len();
        hills.sheet([300, 1], |at| {
            let skyline =
                (layered_noise(seed, at.with_y(0.0), [18, 1], 4) * 1.7 - 0.3).max(0.08) * height;
            (on_ring(radius, at.x, skyline * at.y), at)
        });
        hills.paint(first, |vertex| {
            srgb(mist).lerp(srgb(ridge), (vertex.position.y / height * 1.3).min(1.25))
        });
    }
    volcano(&mut hills);
    let finish = Finish {
        name: "hills",
        model: "constant",
        image: None,
        terms: &[("emission", "1 1 1")],
    };
    collada::document("hills", &[(finish, &hills)], 1)
}

/// Behind the hills, with snow that runs down its gullies.
fn volcano(hills: &mut Solid) {
    let mut layer = |radius: f64,
                     half_width: f64,
                     foot: &dyn Fn(DVec2) -> f64,
                     [low, high]: [u32; 2],
                     from: f64| {
        let first = hills.quads.len();
        hills.sheet([60, 1], |at| {
            let aside = (2.0 * at.x - 1.0) * half_width;
            let crags = layered_noise(3, DVec2::new(aside * 8.0, 0.0), [24, 1], 1) * 0.5;
            let top = 36.0 * libm::exp(-aside.abs().max(0.0032) * 42.0) + crags;
            (
                on_ring(
                    radius,
                    0.465 + aside,
                    foot(at).min(top) * (1.0 - at.y) + top * at.y,
                ),
                at,
            )
        });
        hills.paint(first, |vertex| {
            srgb(low).lerp(srgb(high), (vertex.position.y - from) / (32.0 - from))
        });
    };
    layer(170.0, 0.08, &|_| 0.0, [0xc4849c, 0x54508f], 0.0);
    layer(
        169.0,
        0.016,
        &|at| 20.0 + 6.0 * layered_noise(4, at.with_y(0.0), [15, 1], 2),
        [0xc6a4cc, 0xffe0e0],
        20.0,
    );
}

/// The point at this height, and this share of the way round a ring from its front (+z).
fn on_ring(radius: f64, share: f64, height: f64) -> DVec3 {
    let round = DVec2::from_angle(share * TAU) * radius;
    DVec3::new(-round.y, height, round.x)
}
