//! Lines and points.

use super::*;
use kawara::scene::Topology;

fn strokes(topology: Topology, positions: &[[f32; 3]], stroke_width: f32) -> Node {
    let indices = (0..positions.len() as u32).collect();
    let positions = positions.iter().map(|&p| p.into()).collect();
    let mesh = Mesh::new(MeshData {
        topology,
        indices,
        positions,
        ..MeshData::default()
    })
    .unwrap();
    Node::mesh(
        mesh,
        Material {
            stroke_width,
            base: Colour::linear(1.0, 0.0, 0.0),
            ..Material::default()
        },
    )
}

fn red_area(nodes: impl IntoIterator<Item = Node>, camera: &Camera) -> f32 {
    linear(&scene_of(nodes), camera, &settings(64, 64, Samples::Eight))
        .iter()
        .map(|pixel| pixel[0])
        .sum()
}

#[test]
fn their_size_is_in_pixels_at_any_distance() {
    let camera = Camera::default().with_lens(Lens::Perspective(Span::Vertical(90f64.to_radians())));
    for z in [1.0, 300.0] {
        assert_eq!(
            red_area(
                [strokes(
                    Topology::Points,
                    &[[0.0, 0.0, z], [z / 2.0, 0.0, z]],
                    5.0
                )],
                &camera
            ),
            50.0
        );
        assert_eq!(
            red_area(
                [strokes(
                    Topology::Lines,
                    &[[0.0, -z / 2.0, z], [0.0, 0.5, 1.0]],
                    3.0
                )],
                &camera
            ),
            96.0
        );
    }
    // From the middle of the picture's lower half to behind the eye, and so out through the bottom.
    assert_eq!(
        red_area(
            [strokes(
                Topology::Lines,
                &[[0.0, -1.0, 2.0], [0.0, -1.0, -9.0]],
                4.0
            )],
            &camera
        ),
        64.0
    );
}

#[test]
fn a_line_is_hidden_by_a_face_in_front_but_not_by_the_one_it_lies_on() {
    for (z, area) in [(0.0, 64.0), (0.3, 0.0)] {
        let line = strokes(Topology::Lines, &[[-0.5, 0.0, z], [0.5, 0.0, z]], 2.0);
        assert_eq!(
            red_area(
                [Node::mesh(square(0.0), unlit(Colour::BLACK)), line],
                &facing_square()
            ),
            area
        );
    }
}
