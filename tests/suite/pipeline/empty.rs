//! `why_empty` gives the reason why a picture is empty.

use super::*;
use kawara::math::{DVec3, Transform};
use kawara::pipeline::EmptyReason;
use kawara::scene::AlphaMode;

#[test]
fn each_reason_is_detected() {
    let camera = Camera::look_at([0.0, 0.0, -5.0], [0.0; 3], Axes::default());
    let quad = || Node::mesh(square(0.0), Material::default());
    let scaled = |scale| quad().with_transform(Transform::from_scale(DVec3::splat(scale)));
    let transparent = |alpha| {
        Node::mesh(
            square(0.0),
            Material {
                alpha,
                ..unlit(Colour::TRANSPARENT)
            },
        )
    };
    let cases = [
        (quad(), camera, None),
        (Node::default(), camera, Some(EmptyReason::NoGeometry)),
        (scaled(0.0), camera, Some(EmptyReason::Degenerate)),
        (scaled(1e-4), camera, Some(EmptyReason::TooSmall)),
        (
            quad().at([0.0, 0.0, -9.0]),
            camera,
            Some(EmptyReason::BehindCamera),
        ),
        (
            quad().at([30.0, 0.0, 0.0]),
            camera,
            Some(EmptyReason::OutsideView),
        ),
        (
            quad(),
            Camera {
                near: Some(6.0),
                ..camera
            },
            Some(EmptyReason::BeforeNear),
        ),
        (
            quad(),
            Camera {
                far: Some(4.0),
                ..camera
            },
            Some(EmptyReason::BeyondFar),
        ),
        (
            quad().with_transform(Transform::from_rotation_y(3.0)),
            camera,
            Some(EmptyReason::BackFaces),
        ),
        (
            transparent(AlphaMode::Blend),
            camera,
            Some(EmptyReason::Transparent),
        ),
        (
            transparent(AlphaMode::Mask(0.5)),
            camera,
            Some(EmptyReason::Transparent),
        ),
    ];
    let settings = Settings::new(32, 32);
    for (node, camera, expected) in cases {
        let scene = scene_of([node]);
        let view = view(&camera, &settings);
        let mut renderer = Renderer::new();
        let stats = renderer
            .render_into(&scene, &[view], &settings, &mut [[0; 4]; 32 * 32])
            .unwrap();
        assert_eq!(stats.empty, expected.is_some());
        assert_eq!(renderer.why_empty(&scene, &view, &settings), Ok(expected));
    }
}
