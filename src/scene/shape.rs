//! Built-in shapes.

use super::{Mesh, MeshData};
use crate::math::{DVec2, DVec3, Vec2};
use std::f64::consts::{PI, TAU};

/// A simple shape, centred on the origin, with y as its axis. Lengths are in metres.
///
/// `segments` is the number of sides around the y axis, from 3 to [`MAX_SEGMENTS`](Self::MAX_SEGMENTS).
/// In a left-handed world, textures are not mirrored when seen from outside.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are the shapes' usual dimensions")]
pub enum Shape {
    /// A cuboid, with the whole texture on each face.
    Box { size: DVec3 },
    /// A rectangle in x and z that faces up.
    Plane { size: DVec2 },
    /// A circle in x and z that faces up.
    Disc { radius: f64, segments: u32 },
    /// A UV sphere: u follows the longitude, and v the latitude.
    Sphere { radius: f64, segments: u32 },
    /// A cylinder with closed ends.
    Cylinder {
        radius: f64,
        height: f64,
        segments: u32,
    },
    /// A cylinder with a hemisphere on each end. `height` is that of the cylinder alone.
    Capsule {
        radius: f64,
        height: f64,
        segments: u32,
    },
    /// A cone with a closed base and its tip up.
    Cone {
        radius: f64,
        height: f64,
        segments: u32,
    },
    /// A torus in x and z. `radius` is the distance to the centre of the tube.
    Torus {
        radius: f64,
        tube_radius: f64,
        segments: u32,
    },
    /// A surface of revolution: a polyline of `[radius, y]` points, rotated about the y axis. Where y
    /// increases along it, the surface faces outwards. Give a point twice to make a sharp edge.
    Lathe { profile: Vec<DVec2>, segments: u32 },
}

impl Shape {
    /// The maximum number of segments.
    pub const MAX_SEGMENTS: u32 = 2048;

    /// Its triangles, with normals and texture coordinates.
    pub fn mesh(&self) -> Mesh {
        let mut data = MeshData {
            uv_sets: vec![Vec::new()],
            ..MeshData::default()
        };
        let segments = self.segments();
        let line = |from: [f64; 2], to: [f64; 2]| with_normals(&[from.into(), to.into()]);
        match *self {
            Self::Box { size } => {
                let sides = [DVec3::NEG_Z, DVec3::X, DVec3::Z, DVec3::NEG_X]
                    .map(|normal| (normal, DVec3::Y));
                for (normal, up) in sides
                    .into_iter()
                    .chain([(DVec3::Y, DVec3::Z), (DVec3::NEG_Y, DVec3::NEG_Z)])
                {
                    add_face(&mut data, normal, up, size);
                }
            }
            Self::Plane { size } => add_face(
                &mut data,
                DVec3::Y,
                DVec3::Z,
                DVec3::new(size.x, 0.0, size.y),
            ),
            Self::Disc { radius, .. } => add_disc(&mut data, radius, 0.0, 1.0, segments),
            Self::Sphere { radius, .. } => {
                let mut meridian = arc(DVec2::ZERO, radius, -PI / 2.0, PI, segments.div_ceil(2));
                for pole in [0, meridian.len() - 1] {
                    meridian[pole].point.x = 0.0;
                }
                revolve(&mut data, &meridian, segments);
            }
            Self::Cylinder { radius, height, .. } => {
                revolve(
                    &mut data,
                    &line([radius, -height / 2.0], [radius, height / 2.0]),
                    segments,
                );
                add_disc(&mut data, radius, height / 2.0, 1.0, segments);
                add_disc(&mut data, radius, -height / 2.0, -1.0, segments);
            }
            Self::Capsule { radius, height, .. } => {
                let quarter = |y, start| {
                    arc(
                        DVec2::new(0.0, y),
                        radius,
                        start,
                        PI / 2.0,
                        segments.div_ceil(4),
                    )
                };
                let mut meridian = [
                    quarter(-height / 2.0, -PI / 2.0),
                    quarter(height / 2.0, 0.0),
                ]
                .concat();
                for pole in [0, meridian.len() - 1] {
                    meridian[pole].point.x = 0.0;
                }
                revolve(&mut data, &meridian, segments);
            }
            Self::Cone { radius, height, .. } => {
                revolve(
                    &mut data,
                    &line([radius, -height / 2.0], [0.0, height / 2.0]),
                    segments,
                );
                add_disc(&mut data, radius, -height / 2.0, -1.0, segments);
            }
            Self::Torus {
                radius,
                tube_radius,
                ..
            } => {
                let sides = segments.div_ceil(2).max(3);
                let mut tube = arc(DVec2::new(radius, 0.0), tube_radius, -PI, TAU, sides);
                tube[sides as usize] = tube[0];
                revolve(&mut data, &tube, segments);
            }
            Self::Lathe { ref profile, .. } => revolve(&mut data, &with_normals(profile), segments),
        }
        Mesh::new(data).expect("a shape's indices are in range")
    }

    /// An upper bound on the number of triangles that [`mesh`](Self::mesh) makes. It allocates
    /// nothing.
    pub fn most_triangles(&self) -> u64 {
        let segments = u64::from(self.segments());
        match self {
            Self::Box { .. } => 12,
            Self::Plane { .. } => 2,
            Self::Disc { .. } | Self::Cylinder { .. } | Self::Cone { .. } => 4 * segments,
            Self::Sphere { .. } | Self::Torus { .. } => 2 * segments * segments.div_ceil(2).max(3),
            Self::Capsule { .. } => 4 * segments * segments.div_ceil(4),
            Self::Lathe { profile, .. } => 2 * segments * profile.len() as u64,
        }
    }

    fn segments(&self) -> u32 {
        match *self {
            Self::Box { .. } | Self::Plane { .. } => 4,
            Self::Disc { segments, .. }
            | Self::Sphere { segments, .. }
            | Self::Cylinder { segments, .. }
            | Self::Capsule { segments, .. }
            | Self::Cone { segments, .. }
            | Self::Torus { segments, .. }
            | Self::Lathe { segments, .. } => segments.clamp(3, Self::MAX_SEGMENTS),
        }
    }
}

/// A point of a profile, and its normal. Both are (radial, y).
#[derive(Clone, Copy)]
struct ProfilePoint {
    point: DVec2,
    normal: DVec2,
}

fn arc(centre: DVec2, radius: f64, start: f64, sweep: f64, steps: u32) -> Vec<ProfilePoint> {
    let normals = (0..=steps)
        .map(|step| DVec2::from_angle(start + sweep * f64::from(step) / f64::from(steps)));
    normals
        .map(|normal| ProfilePoint {
            point: centre + radius * normal,
            normal,
        })
        .collect()
}

/// Gives each point the mean normal of the two adjacent segments. A repeated point has only one.
fn with_normals(profile: &[DVec2]) -> Vec<ProfilePoint> {
    let with_normal = |(index, &point): (usize, &DVec2)| {
        let before = profile[index.saturating_sub(1)];
        let after = *profile.get(index + 1).unwrap_or(&point);
        let tangent = (point - before).normalize_or_zero() + (after - point).normalize_or_zero();
        ProfilePoint {
            point,
            normal: -tangent.normalize_or(DVec2::Y).perp(),
        }
    };
    profile.iter().enumerate().map(with_normal).collect()
}

/// Adds a surface of revolution about the y axis. The texture seam is at the back (+z), and the
/// vertices on its two sides have identical positions.
fn revolve(data: &mut MeshData, profile: &[ProfilePoint], segments: u32) {
    let outward = |side: u32| {
        DVec2::from_angle(TAU * f64::from(side % segments) / f64::from(segments)).perp()
    };
    let outwards: Vec<DVec2> = (0..=segments).map(outward).collect();
    let length: f64 = profile
        .windows(2)
        .map(|pair| pair[0].point.distance(pair[1].point))
        .sum();
    let mut arc_length = 0.0;
    for (index, current) in profile.iter().enumerate() {
        let previous = profile[index.saturating_sub(1)].point;
        let first = data.positions.len() as u32;
        arc_length += previous.distance(current.point);
        for (side, outward) in (0..).zip(&outwards) {
            let rotate =
                |flat: DVec2| DVec3::new(flat.x * outward.x, flat.y, flat.x * outward.y).as_vec3();
            data.positions.push(rotate(current.point));
            data.normals.push(rotate(current.normal));
            let v = if length > 0.0 {
                1.0 - arc_length / length
            } else {
                0.0
            };
            data.uv_sets[0].push(DVec2::new(f64::from(side) / f64::from(segments), v).as_vec2());
        }
        if previous == current.point || index == 0 {
            continue;
        }
        for top in first..first + segments {
            let bottom = top - segments - 1;
            if current.point.x != 0.0 {
                data.indices.extend([bottom, top, top + 1]);
            }
            if previous.x != 0.0 {
                data.indices.extend([bottom, top + 1, bottom + 1]);
            }
        }
    }
}

/// A disc at height `y` that faces up (`facing` 1) or down (-1), with a planar texture mapping.
fn add_disc(data: &mut MeshData, radius: f64, y: f64, facing: f64, segments: u32) {
    let rim = DVec2::new(radius, y);
    let centre = DVec2::new(0.0, y);
    let first = data.positions.len();
    let profile = if facing > 0.0 {
        [rim, centre]
    } else {
        [centre, rim]
    };
    revolve(data, &with_normals(&profile), segments);
    for (uv, position) in data.uv_sets[0].iter_mut().zip(&data.positions).skip(first) {
        *uv = Vec2::new(position.x, -facing as f32 * position.z) / (2.0 * radius as f32) + 0.5;
    }
}

/// The face of a box of this `size` that `normal` points out of.
fn add_face(data: &mut MeshData, normal: DVec3, up: DVec3, size: DVec3) {
    let right = normal.cross(up);
    let first = data.positions.len() as u32;
    for uv in [DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y] {
        data.positions
            .push(((normal / 2.0 + right * (uv.x - 0.5) - up * (uv.y - 0.5)) * size).as_vec3());
        data.normals.push(normal.as_vec3());
        data.uv_sets[0].push(uv.as_vec2());
    }
    data.indices
        .extend([0, 1, 2, 0, 2, 3].map(|vertex| first + vertex));
}
