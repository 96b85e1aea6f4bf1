//! An empty picture says why.

use super::*;
use kawara::math::{DVec3, Transform};
use kawara::pipeline::EmptyReason;
use kawara::scene::AlphaMode;

#[test]
fn each_cause_is_named() {
    let camera = Camera::look_at([0.0, 0.0, -5.0], [0.0; 3], Axes::default());
    let card = || Node::mesh(square(0.0), Material::default());
    let scaled = |scale| card().with_transform(Transform::from_scale(DVec3::splat(scale)));
    let clear = |alpha| {
        Node::mesh(
            square(0.0),
            Material {
                alpha,
                ..unlit(Colour::TRANSPARENT)
            },
        )
    };
    let cases = [
        (card(), camera, None),
        (Node::default(), camera, Some(EmptyReason::NoGeometry)),
        (scaled(0.0), camera, Some(EmptyReason::Degenerate)),
        (scaled(1e-4), camera, Some(EmptyReason::TooSmall)),
        (
            card().at([0.0, 0.0, -9.0]),
            camera,
            Some(EmptyReason::BehindCamera),
        ),
        (
            card().at([30.0, 0.0, 0.0]),
            camera,
            Some(EmptyReason::OutsideView),
        ),
        (
            card(),
            Camera {
                near: Some(6.0),
                ..camera
            },
            Some(EmptyReason::BeforeNear),
        ),
        (
            card(),
            Camera {
                far: Some(4.0),
                ..camera
            },
            Some(EmptyReason::BeyondFar),
        ),
        (
            card().with_transform(Transform::from_rotation_y(3.0)),
            camera,
            Some(EmptyReason::BackFaces),
        ),
        (
            clear(AlphaMode::Blend),
            camera,
            Some(EmptyReason::Transparent),
        ),
        (
            clear(AlphaMode::Mask(0.5)),
            camera,
            Some(EmptyReason::Transparent),
        ),
    ];
    let settings = Settings::new(32, 32);
    for (node, camera, expected) in cases {
        let (scene, view, mut renderer) =
            (scene_of([node]), view(&camera, &settings), Renderer::new());
        let stats = renderer
            .render_into(&scene, &[view], &settings, &mut [[0; 4]; 32 * 32])
            .unwrap();
        assert_eq!(stats.empty, expected.is_some());
        assert_eq!(renderer.why_empty(&scene, &view, &settings), Ok(expected));
    }
}
