//! A two-storeyed hall under tiled roofs. One side is built, facing +z, and the document has four rotated copies.

use crate::collada::{self, Material};
use crate::quad_mesh::QuadMesh;
use glam::{DVec2, DVec3};
use std::f64::consts::PI;

/// The distance from one row of round tiles to the next.
const PITCH: f64 = 0.27;

/// The visible length of one tile.
const COURSE: f64 = 0.36;

#[derive(Default)]
struct Side {
    tile: QuadMesh,
    timber: QuadMesh,
    boards: QuadMesh,
    plaster: QuadMesh,
    paper: QuadMesh,
    stone: QuadMesh,
    gold: QuadMesh,
    lantern: QuadMesh,
}

/// A hipped roof that sags between ridge and eaves, and lifts at its corners. Widths are from the axis.
struct Roof {
    top_width: f64,
    eaves_width: f64,
    eaves_height: f64,
    height: f64,
    wall_width: f64,
}

impl Roof {
    fn at(&self, x: f64, z: f64) -> DVec3 {
        let up = (self.eaves_width - z) / (self.eaves_width - self.top_width);
        let corner = x.abs() / self.eaves_width;
        DVec3::new(
            x,
            self.eaves_height
                + self.height * up * (0.55 + 0.45 * up)
                + 0.5 * corner * corner * corner,
            z,
        )
    }

    /// The underside, which is flatter.
    fn under(&self, x: f64, z: f64) -> DVec3 {
        let edge = self.at(x, self.eaves_width);
        DVec3::new(x, edge.y - 0.13 + 0.2 * (self.eaves_width - z), z)
    }

    fn rows(&self) -> impl Iterator<Item = f64> {
        let each_way = (self.eaves_width / PITCH - 0.6) as i32;
        (-each_way..=each_way).map(|row| f64::from(row) * PITCH)
    }
}

pub fn model() -> String {
    let mut side = Side::default();
    side.terrace();
    side.storey(1.95, 0.8, 3.05, 3);
    side.roof(&Roof {
        top_width: 1.35,
        eaves_width: 3.55,
        eaves_height: 3.15,
        height: 1.4,
        wall_width: 1.95,
    });
    side.railing(1.75, 4.45, 0.42, 0.0);
    side.timber
        .beam([-1.8, 4.4, 1.5], [1.8, 4.4, 1.5], 0.6, 0.1);
    side.storey(1.25, 4.45, 5.6, 2);
    side.roof(&Roof {
        top_width: 0.12,
        eaves_width: 2.75,
        eaves_height: 5.7,
        height: 2.1,
        wall_width: 1.25,
    });
    side.finial(7.6);

    let glaze = &[
        ("diffuse", "TEXTURE"),
        ("specular", "0.55 0.57 0.62"),
        ("shininess", "30"),
    ];
    let gilt = &[
        ("emission", "0.25 0.16 0.04"),
        ("diffuse", "0.9 0.68 0.3"),
        ("specular", "1 0.85 0.5"),
        ("shininess", "24"),
    ];
    let material = |name, model, image, terms| Material {
        name,
        model,
        image,
        terms,
    };
    let parts = [
        (
            material("tile", "blinn", Some("tile.png"), glaze),
            &side.tile,
        ),
        (
            material(
                "timber",
                "lambert",
                Some("lacquer.png"),
                &[("diffuse", "TEXTURE")],
            ),
            &side.timber,
        ),
        (
            material("boards", "lambert", None, &[("diffuse", "0.45 0.27 0.2")]),
            &side.boards,
        ),
        (
            material("plaster", "lambert", None, &[("diffuse", "0.9 0.85 0.76")]),
            &side.plaster,
        ),
        (
            material(
                "paper",
                "constant",
                Some("shoji.png"),
                &[("emission", "TEXTURE")],
            ),
            &side.paper,
        ),
        (
            material(
                "stone",
                "lambert",
                Some("stone.png"),
                &[("diffuse", "TEXTURE")],
            ),
            &side.stone,
        ),
        (material("gold", "blinn", None, gilt), &side.gold),
        (
            material(
                "lantern",
                "constant",
                Some("lantern.png"),
                &[("emission", "TEXTURE")],
            ),
            &side.lantern,
        ),
    ];
    collada::document("pavilion", &parts, 4)
}

impl Side {
    fn terrace(&mut self) {
        // The wall leans back, as a castle's does.
        self.stone.surface([1, 1], |at| {
            let width = 3.15 - 0.2 * at.y;
            (
                DVec3::new((2.0 * at.x - 1.0) * width, at.y * 0.68, width),
                at * DVec2::new(4.0, 0.5),
            )
        });
        self.boards.surface([1, 1], |at| {
            (
                DVec3::new(2.0 * at.x - 1.0, 0.0, 1.0) * 3.0 * (1.0 - at.y) + DVec3::Y * 0.8,
                at,
            )
        });
        self.timber
            .beam([-3.08, 0.74, 3.0], [2.92, 0.74, 3.0], 0.16, 0.14);
        self.railing(2.92, 0.8, 0.58, 0.75);
        for step in 0..3 {
            let height = 0.6 - 0.2 * f64::from(step);
            let z = 3.15 + 0.28 * f64::from(step);
            self.stone.beam(
                [-0.72, height / 2.0, z],
                [0.72, height / 2.0, z],
                0.28,
                height,
            );
        }
    }

    /// A railing with an opening of `gap` each side of the middle.
    fn railing(&mut self, width: f64, floor: f64, height: f64, gap: f64) {
        for sign in [-1.0, 1.0] {
            for (fraction, thickness, overhang) in
                [(1.0, 0.06, 0.2), (0.62, 0.04, 0.0), (0.2, 0.04, 0.0)]
            {
                let y = floor + height * fraction;
                self.timber.beam(
                    [sign * gap, y, width],
                    [sign * (width + overhang), y, width],
                    thickness,
                    thickness,
                );
            }
            for post in 0..if sign > 0.0 { 4 } else { 3 } {
                let x = sign * (gap + (width - gap) * f64::from(post) / 3.0);
                self.timber
                    .beam([x, floor, width], [x, floor + height, width], 0.07, 0.07);
            }
            if gap > 0.0 {
                let knob = [
                    [0.05, 0.0],
                    [0.03, 0.06],
                    [0.065, 0.11],
                    [0.05, 0.17],
                    [0.0, 0.23],
                ];
                self.gold
                    .lathe([sign * gap, floor + height, width], 6, &knob);
            }
        }
    }

    /// Pillars, with glowing paper screens between them and brackets above.
    fn storey(&mut self, width: f64, floor: f64, ceiling: f64, bays: u32) {
        let lintel = ceiling - 0.17 * (ceiling - floor);
        let bay = 2.0 * width / f64::from(bays);
        let mut wall = |mesh: fn(&mut Self) -> &mut QuadMesh, bottom: f64, top: f64, repeats| {
            let centre = DVec3::new(0.0, (bottom + top) / 2.0, width - 0.03);
            mesh(self).rectangle(
                centre,
                DVec3::X * width,
                DVec3::Y * (top - bottom) / 2.0,
                DVec2::new(repeats, 1.0),
            );
        };
        wall(|side| &mut side.paper, floor, lintel, f64::from(bays));
        wall(|side| &mut side.plaster, lintel, ceiling + 0.45, 1.0);
        for y in [floor + 0.06, lintel, ceiling] {
            self.timber.beam(
                [-width - 0.2, y, width],
                [width + 0.2, y, width],
                0.12,
                0.12,
            );
        }
        for x in (1..=bays).map(|pillar| bay * f64::from(pillar) - width) {
            self.timber.tube([8, 1], |up| {
                (DVec3::new(x, floor + up * (ceiling - floor), width), 0.11)
            });
            for tier in [1.0, 2.0] {
                let y = ceiling + 0.11 * tier;
                let extent = 0.17 * tier;
                self.timber.beam(
                    [x - extent, y, width + 0.05],
                    [x + extent, y, width + 0.05],
                    0.13,
                    0.09,
                );
                self.timber
                    .beam([x, y, width], [x, y, width + extent], 0.11, 0.09);
            }
        }
    }

    fn roof(&mut self, roof: &Roof) {
        let eaves = roof.eaves_width;
        let down = |depth: f64| DVec3::NEG_Y * depth;
        self.tile.surface([12, 6], |at| {
            let z = eaves + (roof.top_width - eaves) * at.y;
            let x = (2.0 * at.x - 1.0) * z;
            (
                roof.at(x, z),
                DVec2::new(x / PITCH / 4.0, (eaves - z) / COURSE * 2.0 / 4.0),
            )
        });
        for (row, x) in (0..).zip(roof.rows()) {
            self.round_tiles(roof, row, x);
        }
        // The hip ridge, whose end curls up.
        let first = self.tile.quads.len();
        self.tile.tube([6, 10], |t| {
            let z = roof.top_width + (eaves + 0.05 - roof.top_width) * t;
            let curl = (t - 0.8).max(0.0) * 5.0;
            (
                roof.at(z, z) + DVec3::Y * (0.09 + 0.2 * curl * curl),
                0.125 * (1.0 - curl * curl * curl),
            )
        });
        for vertex in self.tile.quads[first..].as_flattened_mut() {
            vertex.uv *= DVec2::new(0.2, 3.0);
        }

        let across = |at: DVec2, width: f64| (2.0 * at.x - 1.0) * width;
        self.tile.surface([12, 1], |at| {
            (
                roof.at(across(at, eaves), eaves) + down(0.06 * (1.0 - at.y)),
                at * 0.1,
            )
        });
        self.timber.surface([12, 1], |at| {
            (
                roof.at(across(at, eaves), eaves) + down(0.13 - 0.07 * at.y),
                at,
            )
        });
        self.boards.surface([12, 2], |at| {
            let z = roof.wall_width - 0.1 + (eaves - roof.wall_width + 0.1) * at.y;
            (roof.under(across(at, z), z), at)
        });
        for x in roof.rows().filter(|x| x.abs() < eaves - 0.25) {
            let [root, tip] =
                [x.abs().max(roof.wall_width), eaves - 0.08].map(|z| roof.under(x, z) + down(0.04));
            self.timber.beam(root, tip, 0.075, 0.09);
            self.gold.rectangle(
                tip + DVec3::Z * 0.012,
                DVec3::X * 0.036,
                DVec3::Y * 0.042,
                DVec2::ONE,
            );
        }
        let [root, tip] = [roof.wall_width, eaves - 0.06].map(|z| roof.under(z, z) + down(0.06));
        self.timber.beam(root, tip, 0.13, 0.15);
        self.hanging_lantern(root.lerp(tip, 0.86), eaves / 3.55);
    }

    /// One row of half-round tiles. Each is wider at its lower end, which overlaps the next.
    fn round_tiles(&mut self, roof: &Roof, row: u32, x: f64) {
        let top = x.abs().max(roof.top_width);
        for course in 0..((roof.eaves_width - top) / COURSE).ceil() as u32 {
            let lower = roof.eaves_width + 0.02 - f64::from(course) * COURSE;
            let upper = (lower - COURSE).max(top);
            // The texture has sixteen tiles, in slightly different colours.
            let patch = DVec2::new(
                ((row * 3 + course * course) % 4).into(),
                ((row * row / 2 + course * 3) % 4).into(),
            );
            self.tile.surface([3, 1], |at| {
                let arc = DVec2::from_angle(PI * (1.0 - at.x)) * (0.082 - 0.014 * at.y);
                let centre = roof.at(x, lower + (upper - lower) * at.y);
                (
                    centre + DVec3::new(arc.x, arc.y * 1.25, 0.0),
                    (patch + at * 0.9 + 0.05) / 4.0,
                )
            });
        }
        let end = roof.at(x, roof.eaves_width) + DVec3::new(0.0, 0.02, 0.025);
        self.tile.surface([6, 1], |at| {
            let rim = DVec2::from_angle(2.0 * PI * at.x) * (1.0 - at.y);
            (
                end + (rim * 0.085).extend(0.03 * at.y),
                DVec2::new(0.125, 0.04),
            )
        });
    }

    fn hanging_lantern(&mut self, hook: DVec3, size: f64) {
        let at = |depth: f64| hook - DVec3::Y * depth * size;
        let shade = [
            [0.08, 0.0],
            [0.17, 0.07],
            [0.2, 0.18],
            [0.2, 0.3],
            [0.17, 0.41],
            [0.08, 0.48],
        ];
        self.lantern.lathe(
            at(0.78),
            10,
            &shade.map(|point| point.map(|length| length * size)),
        );
        self.boards.beam(at(0.3), hook, 0.015, 0.015);
        for rim in [0.82, 0.31] {
            self.boards.lathe(
                at(rim),
                8,
                &[
                    [0.0, 0.0],
                    [0.09 * size, 0.0],
                    [0.09 * size, 0.05],
                    [0.0, 0.05],
                ],
            );
        }
    }

    /// A quarter of the spire. The four copies complete it.
    fn finial(&mut self, base: f64) {
        let rings = (0..5).flat_map(|ring| {
            let y = 0.55 + 0.13 * f64::from(ring);
            let radius = 0.17 - 0.017 * f64::from(ring);
            [[0.03, y], [radius, y + 0.03], [0.03, y + 0.06]]
        });
        let foot = [
            [0.36, 0.0],
            [0.3, 0.22],
            [0.2, 0.24],
            [0.19, 0.34],
            [0.1, 0.44],
        ];
        let jewel = [[0.025, 1.25], [0.085, 1.32], [0.07, 1.4], [0.0, 1.54]];
        let mut spire = QuadMesh::default();
        spire.lathe(
            [0.0, base, 0.0],
            12,
            &foot
                .into_iter()
                .chain(rings)
                .chain(jewel)
                .collect::<Vec<_>>(),
        );
        self.gold
            .quads
            .extend(spire.quads.chunks(12).flat_map(|ring| &ring[..3]));
    }
}
