//! One stray vertex does not decide for a whole model.

use super::*;
use kawara::scene::{Light, Shape};

#[test]
fn it_does_not_blur_the_shadows() {
    let ball = Shape::Sphere {
        radius: 0.3,
        segments: 24,
    }
    .mesh();
    let draw = |stray: Option<Vec3>| {
        let mesh = Mesh::new(MeshData {
            indices: ball.indices().to_vec(),
            positions: ball.positions().iter().copied().chain(stray).collect(),
            ..MeshData::default()
        });
        let scene = scene_of([
            Node::mesh(square(0.0), Material::default()),
            Node::mesh(mesh.unwrap(), Material::default()).at([0.5, 0.0, -1.0]),
            Node::light(Light {
                shadows: true,
                ..Light::directional([-1.0, 0.0, 1.0], 3.0)
            }),
        ]);
        linear(&scene, &facing_square(), &Settings::new(64, 64))
    };
    let clean = draw(None);
    assert!(clean[32 * 64 + 16][0] == 0.0 && clean[0][0] > 0.5);
    let with_stray = draw(Some(Vec3::new(3e3, 2e3, 5e3)));
    assert!(
        clean
            .iter()
            .zip(with_stray)
            .all(|(a, b)| (a[0] - b[0]).abs() < 0.2)
    );
}
