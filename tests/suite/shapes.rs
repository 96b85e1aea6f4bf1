//! Built-in shapes.

use kawara::Mesh;
use kawara::math::{DVec2, DVec3};
use kawara::scene::Shape;
use std::collections::BTreeMap;
use std::f64::consts::PI;

/// Each closed shape, with its volume.
fn closed_shapes(segments: u32) -> [(Shape, f64); 7] {
    let cylinder_profile = [
        [0.0, 0.0],
        [1.0, 0.0],
        [1.0, 0.0],
        [1.0, 2.0],
        [1.0, 2.0],
        [0.0, 2.0],
    ]
    .map(DVec2::from)
    .into();
    [
        (
            Shape::Box {
                size: DVec3::new(1.0, 2.0, 3.0),
            },
            6.0,
        ),
        (
            Shape::Sphere {
                radius: 2.0,
                segments,
            },
            32.0 * PI / 3.0,
        ),
        (
            Shape::Cylinder {
                radius: 2.0,
                height: 3.0,
                segments,
            },
            12.0 * PI,
        ),
        (
            Shape::Capsule {
                radius: 2.0,
                height: 3.0,
                segments,
            },
            12.0 * PI + 32.0 * PI / 3.0,
        ),
        (
            Shape::Cone {
                radius: 2.0,
                height: 3.0,
                segments,
            },
            4.0 * PI,
        ),
        (
            Shape::Torus {
                radius: 2.0,
                tube_radius: 0.5,
                segments,
            },
            PI * PI,
        ),
        (
            Shape::Lathe {
                profile: cylinder_profile,
                segments,
            },
            2.0 * PI,
        ),
    ]
}

fn triangles(mesh: &Mesh) -> impl Iterator<Item = [usize; 3]> {
    mesh.indices()
        .as_chunks()
        .0
        .iter()
        .map(|indices: &[u32; 3]| indices.map(|index| index as usize))
}

#[test]
fn closed_shapes_face_outwards_and_have_the_right_volumes() {
    for (shape, expected) in closed_shapes(128) {
        let mesh = shape.mesh();
        let positions =
            triangles(&mesh).map(|indices| indices.map(|index| mesh.positions()[index].as_dvec3()));
        let volume: f64 = positions.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum();
        assert!(
            (volume / expected - 1.0).abs() < 0.005,
            "{shape:?} has volume {volume}"
        );
        assert!(mesh.primitive_count() as u64 <= shape.most_triangles());
    }
}

#[test]
fn closed_shapes_are_watertight() {
    for (shape, _) in [0, 3, 7, 32].into_iter().flat_map(closed_shapes) {
        let mesh = shape.mesh();
        let position_bits =
            |index: usize| (mesh.positions()[index] + 0.0).to_array().map(f32::to_bits);
        // In a watertight mesh, each edge is used equally often in both directions.
        let mut balance = BTreeMap::new();
        for (from, to) in triangles(&mesh).flat_map(|[a, b, c]| [(a, b), (b, c), (c, a)]) {
            *balance
                .entry((position_bits(from), position_bits(to)))
                .or_insert(0) += 1;
            *balance
                .entry((position_bits(to), position_bits(from)))
                .or_insert(0) -= 1;
        }
        assert!(balance.values().all(|&count| count == 0), "{shape:?}");
    }
}

#[test]
fn normals_agree_with_the_winding_and_textures_are_not_mirrored() {
    let flat_shapes = [
        Shape::Plane {
            size: DVec2::new(1.0, 2.0),
        },
        Shape::Disc {
            radius: 1.0,
            segments: 32,
        },
    ];
    for shape in closed_shapes(32)
        .map(|(shape, _)| shape)
        .into_iter()
        .chain(flat_shapes)
    {
        let mesh = shape.mesh();
        for indices in triangles(&mesh) {
            let [a, b, c] = indices.map(|index| mesh.positions()[index]);
            let front = (b - a).cross(c - a).normalize();
            assert!(
                indices
                    .iter()
                    .all(|&index| mesh.normals()[index].dot(front) > 0.95),
                "{shape:?}"
            );
            // Clockwise from the front, and so clockwise in an image whose y points down.
            let [a, b, c] = indices.map(|index| mesh.uv_sets()[0][index]);
            assert!((b - a).perp_dot(c - a) > 0.0, "{shape:?}");
        }
    }
}
