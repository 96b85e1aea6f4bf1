//! The meshes of MuJoCo's primitives, at unit size. Lighting is computed at the vertices, so they
//! have the same vertices and diagonals as MuJoCo's.

use super::assets::mesh_data;
use kawara::Mesh;
use kawara::math::{DVec2, Vec2, Vec3};
use kawara::scene::{MeshData, Topology};
use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, PI, TAU};

/// The numbers of divisions around the z axis, along it, and along the radius of a flat end.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Divisions {
    pub slices: u32,
    pub stacks: u32,
    pub rings: u32,
}

/// Sizes that are not 1 are the bits of an `f32`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Primitive {
    Sphere(Divisions),
    /// Half a sphere around z = 1 if `top`, and otherwise around z = -1.
    Hemisphere {
        divisions: Divisions,
        top: bool,
    },
    /// From z = -1 to 1. It is open if it has no rings.
    Cylinder(Divisions),
    /// From z = 0 to 1.
    Cone(Divisions),
    /// The first `faces.end` of [`BOX_FACES`] from `faces.start`, each with `quads` by `quads` cells.
    Box {
        faces: std::ops::Range<usize>,
        quads: u32,
    },
    /// A plane, with the x and the y of its grid lines.
    Plane([Vec<u32>; 2]),
    Disc {
        inner_radius: u32,
    },
    Triangle,
    Line,
    LineBox,
    /// A truncated cone from z = 0 to 1, which is opaque where it meets the horizon.
    Haze {
        slices: u32,
        width: u32,
    },
}

/// The axes of each face's grid. The top face is first.
const BOX_FACES: [[Vec3; 2]; 6] = [
    [Vec3::X, Vec3::Y],
    [Vec3::X, Vec3::NEG_Y],
    [Vec3::Y, Vec3::Z],
    [Vec3::Y, Vec3::NEG_Z],
    [Vec3::X, Vec3::Z],
    [Vec3::X, Vec3::NEG_Z],
];

impl Primitive {
    pub fn mesh(&self) -> Mesh {
        let mut surface = Surface::default();
        let mut colours = Vec::new();
        let mut topology = Topology::Triangles;
        match *self {
            Self::Sphere(Divisions { slices, stacks, .. }) => {
                surface.add_sphere(slices, stacks, 0.0, -FRAC_PI_2, PI)
            }
            Self::Hemisphere {
                divisions: Divisions { slices, stacks, .. },
                top,
            } => {
                let (centre, start) = if top { (1.0, 0.0) } else { (-1.0, -FRAC_PI_2) };
                surface.add_sphere(slices, stacks / 2, centre, start, FRAC_PI_2);
            }
            Self::Cylinder(Divisions {
                slices,
                stacks,
                rings,
            }) => {
                surface.revolve(slices, stacks, |t| [Vec2::new(1.0, 2.0 * t - 1.0), Vec2::X]);
                surface.add_disc(slices, rings, -1.0, [0.0, 1.0]);
                surface.add_disc(slices, rings, 1.0, [1.0, 0.0]);
            }
            Self::Cone(Divisions {
                slices,
                stacks,
                rings,
            }) => {
                surface.revolve(slices, stacks, |t| {
                    [Vec2::new(1.0 - t, t), Vec2::splat(FRAC_1_SQRT_2)]
                });
                surface.add_disc(slices, rings, 0.0, [0.0, 1.0]);
            }
            Self::Box { ref faces, quads } => {
                for &[a, b] in &BOX_FACES[faces.clone()] {
                    surface.add_grid([quads; 2], |cell| {
                        let at = Vec2::from_array(cell.map(|index| index as f32)) / quads as f32;
                        let normal = a.cross(b);
                        let position = normal + a * (2.0 * at.x - 1.0) + b * (2.0 * at.y - 1.0);
                        (
                            position,
                            normal,
                            Vec2::new(at.x, 0.5 - 0.5 * position.dot(b.abs())),
                        )
                    });
                }
            }
            Self::Plane([ref xs, ref ys]) => {
                surface.add_grid(
                    [xs, ys].map(|lines| lines.len() as u32 - 1),
                    |[column, row]| {
                        let [x, y] = [xs[column as usize], ys[row as usize]].map(f32::from_bits);
                        (Vec3::new(x, y, 0.0), Vec3::Z, Vec2::ZERO)
                    },
                );
            }
            Self::Disc { inner_radius } => {
                surface.add_disc(64, 1, 0.0, [1.0, f32::from_bits(inner_radius)])
            }
            Self::Triangle => {
                surface.positions = vec![Vec3::ZERO, Vec3::X, Vec3::Y];
                surface.indices = vec![0, 1, 2];
            }
            Self::Line => {
                topology = Topology::Lines;
                surface.positions = vec![Vec3::ZERO, Vec3::Z];
                surface.indices = vec![0, 1];
            }
            Self::LineBox => {
                topology = Topology::Lines;
                for vertex in 0..8 {
                    let bits = [1, 2, 4];
                    surface.positions.push(
                        bits.map(|bit| if vertex & bit == 0 { -1.0 } else { 1.0 })
                            .into(),
                    );
                    for bit in bits.into_iter().filter(|bit| vertex & bit == 0) {
                        surface.indices.extend([vertex, vertex | bit]);
                    }
                }
            }
            Self::Haze { slices, width } => {
                // From the top down, so that it faces inwards. The ray from the eye, at z = 1, to the
                // edge of the ground crosses the cone at z = width / (1 + width).
                let width = f32::from_bits(width);
                let heights = [1.0, width / (1.0 + width), 0.0];
                surface.revolve(slices, 2, |t| {
                    let z = heights[(2.0 * t) as usize];
                    [Vec2::new(1.0 - width * (1.0 - z), z), Vec2::NEG_X]
                });
                for opacity in [0.0, 1.0, 0.0] {
                    colours.extend((0..=slices).map(|_| [1.0, 1.0, 1.0, opacity]));
                }
            }
        }
        let data = mesh_data(
            surface.indices,
            surface.positions,
            surface.normals,
            surface.uvs,
        );
        Mesh::new(MeshData {
            topology,
            colours,
            ..data
        })
        .expect("a primitive's indices are in range")
    }
}

#[derive(Default)]
struct Surface {
    indices: Vec<u32>,
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    uvs: Vec<Vec2>,
}

impl Surface {
    /// `vertex` gives the position, normal and texture coordinates at a column and a row.
    fn add_grid(
        &mut self,
        [columns, rows]: [u32; 2],
        vertex: impl Fn([u32; 2]) -> (Vec3, Vec3, Vec2),
    ) {
        let first = self.positions.len() as u32;
        for row in 0..=rows {
            for column in 0..=columns {
                let (position, normal, uv) = vertex([column, row]);
                self.positions.push(position);
                self.normals.push(normal);
                self.uvs.push(uv);
            }
        }
        for row in 0..rows {
            for column in 0..columns {
                let lower = first + row * (columns + 1) + column;
                let upper = lower + columns + 1;
                for triangle in [[lower, lower + 1, upper], [lower + 1, upper + 1, upper]] {
                    let [a, b, c] = triangle.map(|index| self.positions[index as usize]);
                    if a != b && b != c && c != a {
                        self.indices.extend(triangle);
                    }
                }
            }
        }
    }

    /// A surface of revolution. For t from 0 to 1, `profile` gives a point and its normal as (radius, z).
    fn revolve(&mut self, slices: u32, stacks: u32, profile: impl Fn(f32) -> [Vec2; 2]) {
        self.add_grid([slices, stacks], |[slice, stack]| {
            let t = stack as f32 / stacks as f32;
            let outward = unit_vector(TAU * (slice % slices) as f32 / slices as f32);
            let [point, normal] = profile(t);
            // At a pole, u is that of the middle of the triangle.
            let shift = if point.x == 0.0 { t - 0.5 } else { 0.0 };
            (
                (outward * point.x).extend(point.y),
                (outward * normal.x).extend(normal.y),
                Vec2::new((slice as f32 + shift) / slices as f32, 1.0 - t),
            )
        });
    }

    /// The part of a sphere around z = `centre` whose latitudes go from `start` through `sweep`.
    fn add_sphere(&mut self, slices: u32, stacks: u32, centre: f32, start: f32, sweep: f32) {
        self.revolve(slices, stacks.max(1), |t| {
            let mut normal = unit_vector(start + t * sweep);
            if normal.x < 1e-6 {
                normal.x = 0.0;
            }
            [normal + Vec2::Y * centre, normal]
        });
    }

    /// A disc or an annulus between two radii. It faces up if the first is the larger.
    fn add_disc(&mut self, slices: u32, rings: u32, z: f32, [from, to]: [f32; 2]) {
        if rings == 0 {
            return;
        }
        let first = self.positions.len();
        let normal = Vec2::Y * (from - to).signum();
        self.revolve(slices, rings, |t| {
            [Vec2::new(from + (to - from) * t, z), normal]
        });
        for (uv, position) in self.uvs.iter_mut().zip(&self.positions).skip(first) {
            *uv = position.truncate() * 0.5 + 0.5;
        }
    }
}

fn unit_vector(angle: f32) -> Vec2 {
    DVec2::from_angle(angle.into()).as_vec2()
}

/// The edges of a mesh's triangles.
pub fn wireframe(mesh: &Mesh) -> Mesh {
    let triangles = mesh.indices().as_chunks().0.iter();
    Mesh::new(MeshData {
        topology: Topology::Lines,
        indices: triangles
            .flat_map(|&[a, b, c]| [a, b, b, c, c, a])
            .collect(),
        positions: mesh.positions().to_vec(),
        normals: mesh.normals().to_vec(),
        uv_sets: mesh.uv_sets().to_vec(),
        ..MeshData::default()
    })
    .expect("the vertices are those of a valid mesh")
}
