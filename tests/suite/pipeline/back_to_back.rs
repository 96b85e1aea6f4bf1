//! Of two faces that lie back to back, the one that faces the eye is seen.

use super::*;
use kawara::math::{DQuat, Transform};

const GREEN: Colour = Colour::linear(0.0, 1.0, 0.0);
const RED: Colour = Colour::linear(1.0, 0.0, 0.0);

fn double_sided_square(indices: [u32; 6], colour: Colour) -> Node {
    let mesh = Mesh::new(MeshData {
        indices: indices.to_vec(),
        positions: square(0.0).positions().to_vec(),
        ..MeshData::default()
    });
    Node::mesh(
        mesh.unwrap(),
        Material {
            double_sided: true,
            ..unlit(colour)
        },
    )
}

#[test]
fn the_front_face_wins_in_any_order_triangulation_and_pose() {
    let random = &mut fastrand::Rng::with_seed(1);
    let mut covered = 0;
    for round in 0..400 {
        // The reversed square is split along the same diagonal, or along the other one.
        let reversed = [[2, 1, 0, 3, 2, 0], [3, 2, 1, 3, 1, 0]][round % 2];
        let mut nodes = [
            double_sided_square([0, 1, 2, 0, 2, 3], GREEN),
            double_sided_square(reversed, RED),
        ];
        random.shuffle(&mut nodes);
        // The larger squares reach behind the eye, and are clipped.
        let size = between(random, 0.5, 12.0);
        let mirror = [1.0, -1.0][random.usize(..2)];
        let transform = Transform::from_scale_rotation_translation(
            Vec3::new(size * mirror, size, 1.0).as_dvec3(),
            DQuat::from_scaled_axis(vector(random, 0.8).as_dvec3()),
            vector(random, 0.3).as_dvec3(),
        );
        let scene = scene_of(nodes.map(|node| node.with_transform(transform)));
        for (eye_z, expected) in [(-4.0, GREEN), (4.0, RED)] {
            let lens = [Lens::default(), facing_square().lens][round / 2 % 2];
            let camera = Camera::look_at([0.0, 0.0, eye_z], [0.0; 3], Axes::default());
            let settings = settings(61, 47, SAMPLE_COUNTS[round % 3]);
            for [r, g, _, alpha] in linear(&scene, &camera.with_lens(lens), &settings) {
                assert_eq!(
                    [r, g],
                    [expected.r * alpha, expected.g * alpha],
                    "round {round}"
                );
                covered += usize::from(alpha > 0.0);
            }
        }
    }
    assert!(covered > 500_000, "{covered}");
}

#[test]
fn a_back_face_a_tenth_of_a_millimetre_nearer_still_wins() {
    let front = double_sided_square([0, 1, 2, 0, 2, 3], GREEN);
    let back = double_sided_square([2, 1, 0, 3, 2, 0], RED).at([0.0, 0.0, -1e-4]);
    let pixels = linear(
        &scene_of([front, back]),
        &facing_square(),
        &Settings::new(8, 8),
    );
    assert!(pixels.iter().all(|&pixel| pixel == RED.to_array()));
}
