//! The scene that examples/pipeline.rs draws. Change it, and run the example again.

use super::Object;
use kawara::image::{Rgb, RgbImage};
use kawara::math::{Axes, DQuat, DVec2, DVec3, Lens, Span, Transform};
use kawara::scene::Shape;
use kawara::{Camera, Colour, Settings};

/// Opaque and translucent objects on a tiled floor, which crosses the near plane.
pub fn still_life() -> (Vec<Object>, Camera, Settings) {
    let floor = Shape::Plane {
        size: DVec2::splat(12.0),
    };
    let cube = Shape::Box { size: DVec3::ONE };
    let sphere = Shape::Sphere {
        radius: 0.5,
        segments: 64,
    };
    let torus = Shape::Torus {
        radius: 0.62,
        tube_radius: 0.22,
        segments: 64,
    };
    let objects = vec![
        Object {
            mesh: floor.mesh(),
            world_from_model: model([1.0; 3], [0.0, 25.0], [0.0; 3]),
            colour: Colour::WHITE,
            texture: Some(checkerboard([12, 12], [240, 232, 214], [112, 132, 150])),
        },
        Object {
            mesh: cube.mesh(),
            world_from_model: model([1.3; 3], [0.0, -20.0], [-1.6, 0.65, 0.7]),
            colour: Colour::WHITE,
            texture: Some(checkerboard([4, 4], [250, 196, 84], [204, 112, 48])),
        },
        // A non-uniform scale: these normals need the inverse transpose.
        Object {
            mesh: sphere.mesh(),
            world_from_model: model([1.4, 2.0, 1.4], [0.0, 0.0], [0.1, 1.0, 1.5]),
            colour: Colour::WHITE,
            texture: Some(checkerboard([12, 1], [250, 246, 238], [222, 66, 60])),
        },
        Object {
            mesh: torus.mesh(),
            world_from_model: model([1.0; 3], [90.0, 30.0], [1.8, 0.84, 0.5]),
            colour: Colour::srgb(0.3, 0.78, 0.55),
            texture: None,
        },
        Object {
            mesh: cube.mesh(),
            world_from_model: model([1.7, 1.1, 0.08], [0.0, 15.0], [0.8, 0.55, -0.7]),
            colour: Colour::srgb(0.15, 0.55, 1.0).with_alpha(0.6),
            texture: None,
        },
        Object {
            mesh: sphere.mesh(),
            world_from_model: model([1.0; 3], [0.0, 0.0], [-0.4, 0.5, -1.2]),
            colour: Colour::srgb(1.0, 0.3, 0.6).with_alpha(0.65),
            texture: None,
        },
    ];
    let camera = Camera {
        lens: Lens::Perspective(Span::Vertical(38f64.to_radians())),
        near: Some(0.5),
        far: Some(50.0),
        ..Camera::look_at([0.0, 2.1, -5.0], [0.0, 0.65, 0.0], Axes::default())
    };
    let settings = Settings {
        background: Colour::srgb(0.11, 0.14, 0.21),
        ambient: 0.22,
        ..Settings::new(800, 500)
    };
    (objects, camera, settings)
}

/// A model matrix: a scale, then rotations about x and y in degrees, and then a translation.
fn model(scale: [f64; 3], angles: [f64; 2], position: [f64; 3]) -> Transform {
    let [about_x, about_y] = angles.map(f64::to_radians);
    let rotation = DQuat::from_rotation_y(about_y) * DQuat::from_rotation_x(about_x);
    Transform::from_scale_rotation_translation(scale.into(), rotation, position.into())
}

/// A texture of squares in two sRGB colours.
fn checkerboard([columns, rows]: [u32; 2], even: [u8; 3], odd: [u8; 3]) -> RgbImage {
    const SQUARE: u32 = 48;
    RgbImage::from_fn(columns * SQUARE, rows * SQUARE, |x, y| {
        let is_even = (x / SQUARE + y / SQUARE).is_multiple_of(2);
        Rgb(if is_even { even } else { odd })
    })
}
