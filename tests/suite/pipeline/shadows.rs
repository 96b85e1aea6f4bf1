//! What casts shadows, and how far they reach.

use super::*;
use kawara::math::{DVec3, Transform};
use kawara::scene::Light;

/// Which of 40 pixels across a wall from x = -1 to 1 are in shadow. The light is at (4, 0, -4), and
/// an occluder that is out of view is halfway between it and the wall.
fn shadowed(light: Light, occluder: Material, half_width: f64) -> Vec<bool> {
    let occluder = Node::mesh(square(0.0), occluder)
        .with_transform(Transform::from_scale(DVec3::new(half_width, 1.0, 1.0)))
        .at([2.0, 0.0, -2.0]);
    let light = Node::light(Light {
        shadows: true,
        ..light
    })
    .at([4.0, 0.0, -4.0]);
    let scene = scene_of([
        Node::mesh(square(0.0), Material::default()),
        occluder,
        light,
    ]);
    let row = &linear(&scene, &facing_square(), &Settings::new(40, 40))[20 * 40..][..40];
    Vec::from_iter(row.iter().map(|pixel| pixel[0] < 0.1))
}

/// Whether the shadow ends at x = ±`half_width`, to within a pixel.
fn ends_at(shadowed: &[bool], half_width: f64) -> bool {
    shadowed.iter().zip(0..).all(|(&is_dark, x)| {
        let from_edge = ((f64::from(x) + 0.5) / 20.0 - 1.0).abs() - half_width;
        from_edge.abs() < 0.05 || is_dark == (from_edge < 0.0)
    })
}

const DIRECTION: [f64; 3] = [-1.0, 0.0, 1.0];

#[test]
fn a_material_can_cast_always_or_never() {
    let light = Light::directional(DIRECTION, 3.0);
    for (opacity, casts_shadows, half_width) in [
        (0.1, None, 0.0),
        (0.1, Some(true), 0.5),
        (1.0, None, 0.5),
        (1.0, Some(false), 0.0),
    ] {
        let material = Material {
            casts_shadows,
            ..unlit(Colour::WHITE.with_alpha(opacity))
        };
        assert!(
            ends_at(&shadowed(light, material, 0.5), half_width),
            "{casts_shadows:?}"
        );
    }
}

#[test]
fn shadows_end_at_the_lights_extent() {
    let extent = |light, extent| Light {
        shadow_extent: Some(extent),
        ..light
    };
    let sun = extent(Light::directional(DIRECTION, 3.0), 0.4 / 2f32.sqrt());
    assert!(ends_at(&shadowed(sun, Material::default(), 0.9), 0.4));
    // This angle meets the wall at x = -0.42 and x = 0.38.
    let spot = extent(Light::spot(DIRECTION, 1.5, 100.0), 0.05);
    assert!(ends_at(&shadowed(spot, Material::default(), 0.9), 0.4));
}
