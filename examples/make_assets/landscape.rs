//! A cherry tree on a rock, and rings of far hills.

use crate::collada::{self, Material};
use crate::quad_mesh::QuadMesh;
use crate::textures::{fractal_noise, srgb};
use fastrand::Rng;
use glam::{DVec2, DVec3};
use std::f64::consts::{PI, TAU};

struct Tree {
    rng: Rng,
    bark: QuadMesh,
    blossom: QuadMesh,
}

impl Tree {
    fn random_vector(&mut self) -> DVec3 {
        DVec3::new(self.rng.f64(), self.rng.f64(), self.rng.f64()) * 2.0 - 1.0
    }

    fn branch(&mut self, from: DVec3, axis: DVec3, radius: f64, forks_left: u32) {
        let bend = self.random_vector() * 0.16 * axis.length();
        let path = |t: f64| {
            (
                from + axis * t + bend * libm::sin(t * PI),
                radius * (1.0 - 0.38 * t),
            )
        };
        self.bark.tube([3 + forks_left, 2 + forks_left], path);
        if forks_left < 2 {
            for index in 0..4 {
                let centre = path(0.4 + 0.2 * f64::from(index)).0
                    + self.random_vector() * DVec3::new(0.3, 0.15, 0.3);
                self.flowers(centre);
            }
        }
        let phase = self.rng.f64();
        if forks_left == 0 {
            return;
        }
        for fork in 0..3 {
            let out = DVec2::from_angle(TAU * (phase + f64::from(fork) / 3.0));
            let direction = axis.normalize()
                + DVec3::new(out.x, -0.12, out.y) * 0.8
                + self.random_vector() * 0.25;
            let length = axis.length() * (0.66 + 0.2 * self.rng.f64());
            self.branch(
                from + axis * 0.97,
                direction.normalize() * length,
                radius * 0.6,
                forks_left - 1,
            );
        }
    }

    /// Adds a two-sided quad with the blossom texture. Quads that are low in the tree are darker.
    fn flowers(&mut self, centre: DVec3) {
        let facing = (self.random_vector() * DVec3::new(1.0, 0.5, 1.0)).normalize_or(DVec3::Z);
        let right = facing.cross(self.random_vector()).normalize_or(DVec3::X)
            * (0.42 + 0.2 * self.rng.f64());
        let first = self.blossom.quads.len();
        for sign in [1.0, -1.0] {
            self.blossom
                .rectangle(centre, right * sign, facing.cross(right), DVec2::ONE);
        }
        let variation = self.rng.f64() * 0.5;
        self.blossom.paint(first, |vertex| {
            let light =
                (vertex.position.y - 3.0) * 0.22 + (vertex.position.y - centre.y) * 0.5 + variation;
            srgb(0x94608f).lerp(srgb(0xffe6ee), light.clamp(0.0, 1.0))
        });
    }
}

pub fn cherry_tree() -> String {
    let mut tree = Tree {
        rng: Rng::with_seed(12),
        bark: QuadMesh::default(),
        blossom: QuadMesh::default(),
    };
    tree.branch(DVec3::Y * 0.3, DVec3::new(0.35, 2.0, 0.0), 0.26, 3);

    let mut rock = QuadMesh::default();
    for (seed, x, z, size) in [
        (1, 0.0, 0.0, 1.7),
        (2, 1.5, 0.9, 0.8),
        (3, -1.3, 1.2, 0.7),
        (4, 2.5, 0.6, 0.35),
    ] {
        rock.surface([14, 5], |at| {
            let on_circle = DVec2::from_angle(at.x * TAU);
            let up = DVec2::from_angle(at.y * PI / 2.0);
            let radius = size * (1.0 + 1.3 * up.x * (fractal_noise(seed, at, [7, 3], 2) - 0.5));
            (
                DVec3::new(x, 0.0, z)
                    + DVec3::new(on_circle.y * up.x, up.y * 0.45, on_circle.x * up.x) * radius,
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
            Material {
                name: "bark",
                model: "lambert",
                image: None,
                terms: &[("diffuse", "0.3 0.21 0.2")],
            },
            &tree.bark,
        ),
        (
            Material {
                name: "rock",
                model: "lambert",
                image: None,
                terms: &[("diffuse", "1 1 1")],
            },
            &rock,
        ),
        (
            Material {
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

/// Flat silhouettes in rings that face the centre. Farther rings are paler, and each fades to mist at
/// its base.
pub fn hills() -> String {
    let mut hills = QuadMesh::default();
    let ranges = [
        (5, 150.0, 15.0, 0x6f5c96, 0xd98f96),
        (2, 120.0, 9.5, 0x4d4680, 0xa8759a),
        (8, 90.0, 4.6, 0x2c3060, 0x64558a),
    ];
    for (seed, radius, height, ridge, mist) in ranges {
        let first = hills.quads.len();
        hills.surface([300, 1], |at| {
            let skyline =
                (fractal_noise(seed, at.with_y(0.0), [18, 1], 4) * 1.7 - 0.3).max(0.08) * height;
            (on_ring(radius, at.x, skyline * at.y), at)
        });
        hills.paint(first, |vertex| {
            srgb(mist).lerp(srgb(ridge), (vertex.position.y / height * 1.3).min(1.25))
        });
    }
    volcano(&mut hills);
    let material = Material {
        name: "hills",
        model: "constant",
        image: None,
        terms: &[("emission", "1 1 1")],
    };
    collada::document("hills", &[(material, &hills)], 1)
}

/// Behind the hills, with snow that runs down its gullies.
fn volcano(hills: &mut QuadMesh) {
    let mut layer = |radius: f64,
                     half_width: f64,
                     foot: &dyn Fn(DVec2) -> f64,
                     [low, high]: [u32; 2],
                     from: f64| {
        let first = hills.quads.len();
        hills.surface([60, 1], |at| {
            let offset = (2.0 * at.x - 1.0) * half_width;
            let crags = fractal_noise(3, DVec2::new(offset * 8.0, 0.0), [24, 1], 1) * 0.5;
            let top = 36.0 * libm::exp(-offset.abs().max(0.0032) * 42.0) + crags;
            (
                on_ring(
                    radius,
                    0.465 + offset,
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
        &|at| 20.0 + 6.0 * fractal_noise(4, at.with_y(0.0), [15, 1], 2),
        [0xc6a4cc, 0xffe0e0],
        20.0,
    );
}

/// The point at this height on a ring, `fraction` of a revolution from its front (+z).
fn on_ring(radius: f64, fraction: f64, height: f64) -> DVec3 {
    let on_circle = DVec2::from_angle(fraction * TAU) * radius;
    DVec3::new(-on_circle.y, height, on_circle.x)
}
