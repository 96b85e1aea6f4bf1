//! Planar mirrors, against the same scene with a reflected copy behind a window.

use super::*;
use kawara::RenderError;
use kawara::math::{DVec3, Rect, Transform};
use kawara::pipeline::{LightChoice, SimdLevel};
use kawara::scene::{Light, Mirror, Shape};

fn mirror(mirror: Mirror) -> Material {
    Material {
        mirror: Some(mirror),
        ..unlit(Colour::BLACK)
    }
}

/// A mirror in the plane z = 0 that fills the picture.
fn wall(material: Material) -> Node {
    Node::mesh(square(0.0), material).with_transform(Transform::from_scale(DVec3::splat(50.0)))
}

fn ball(material: Material) -> Node {
    Node::mesh(
        Shape::Sphere {
            radius: 0.5,
            segments: 16,
        }
        .mesh(),
        material,
    )
}

#[test]
fn a_mirror_shows_what_a_reflected_copy_of_the_scene_would() {
    let glass = Material::new(
        Shading::Lambert,
        Colour::linear(0.2, 0.9, 0.4).with_alpha(0.5),
    );
    let objects = [
        ball(Material::default()).at([-0.7, 0.2, -1.0]),
        ball(glass).at([0.2, -0.2, -0.8]),
    ];
    // The light is parallel to the mirror, so it is its own reflection.
    let light = Node::light(Light::directional([1.0, -2.0, 0.0], 2.5));
    let flip = Transform::from_scale(DVec3::new(1.0, 1.0, -1.0));
    let copies = objects.clone().map(|node| Node {
        transform: flip * node.transform,
        ..node
    });
    let hidden = ball(Material::default()).at([0.8, 0.5, 0.6]);
    let with_mirror = scene_of(objects.clone().into_iter().chain([
        light.clone(),
        wall(mirror(Mirror::default())),
        hidden,
    ]));
    let with_copies = scene_of(objects.into_iter().chain(copies).chain([light]));

    let camera = Camera::look_at([2.0, 1.0, -4.0], [0.0; 3], Axes::default());
    let off_centre = Lens::Calibrated {
        focal: [90.0, 95.0].into(),
        principal_point: [50.0, 50.0].into(),
        image_size: [120.0, 90.0].into(),
    };
    let lenses = [
        camera.lens,
        off_centre,
        Lens::Orthographic(Span::Vertical(3.0)),
    ];
    for (lens, samples) in lenses.into_iter().zip(SAMPLE_COUNTS) {
        let settings = Settings {
            background: Colour::linear(0.1, 0.2, 0.3),
            ..settings(120, 90, samples)
        };
        let camera = camera.with_lens(lens);
        let found = linear(&with_mirror, &camera, &settings);
        let expected = linear(&with_copies, &camera, &settings);
        let differs = |(a, b): &(&[f32; 4], &[f32; 4])| (0..4).any(|i| (a[i] - b[i]).abs() > 1e-3);
        let wrong = Vec::from_iter(found.iter().zip(&expected).filter(differs));
        assert!(wrong.len() <= 3, "{lens:?}: {wrong:?}");
        assert!(expected.iter().filter(|pixel| pixel[2] != 0.3).count() > 500);

        let region = Rect {
            x: 31,
            y: 17,
            width: 70,
            height: 50,
        };
        let crop = Vec::from_iter(
            found
                .chunks(120)
                .skip(17)
                .take(50)
                .flat_map(|row| &row[31..101])
                .copied(),
        );
        for simd in SimdLevel::available() {
            assert!(
                linear(
                    &with_mirror,
                    &camera,
                    &Settings {
                        region: Some(region),
                        simd,
                        ..settings
                    }
                ) == crop
            );
        }
    }
}

#[test]
fn only_the_part_of_an_object_in_front_of_the_mirror_is_reflected() {
    // A red plane in x = 0 passes through the mirror, from z = -1 to z = 3. Seen at 45 degrees, the
    // picture shows the plane for one metre and its reflection for one more.
    let transform = Transform::from_translation(DVec3::Z)
        * Transform::from_rotation_y(90f64.to_radians())
        * Transform::from_scale(DVec3::splat(2.0));
    let red = Material {
        double_sided: true,
        ..unlit(Colour::linear(1.0, 0.0, 0.0))
    };
    let half = Mirror {
        reflectance: 0.5,
        shows_background: false,
    };
    let own = Material {
        base: Colour::linear(0.0, 0.25, 0.0),
        ..mirror(half)
    };
    let scene = scene_of([
        wall(own),
        Node::mesh(square(0.0), red).with_transform(transform),
    ]);
    let width = 8.0 / 2f64.sqrt();
    let camera = Camera::look_at([5.0, 0.0, -5.0], [0.0; 3], Axes::default())
        .with_lens(Lens::Orthographic(Span::Horizontal(width)));
    let settings = Settings {
        background: Colour::WHITE,
        ..settings(8, 1, Samples::One)
    };
    let mut expected = [[0.0, 0.25, 0.0, 1.0]; 8];
    expected[3] = [1.0, 0.0, 0.0, 1.0];
    expected[4] = [0.5, 0.25, 0.0, 1.0];
    assert_eq!(linear(&scene, &camera, &settings), expected);
}

#[test]
fn the_studio_lights_a_reflection_as_it_lights_the_object() {
    // A diffuse, flat object has one colour from wherever it is seen.
    let transform =
        Transform::from_translation(-DVec3::Z) * Transform::from_rotation_y(-90f64.to_radians());
    let flat = Node::mesh(
        square(0.0),
        Material {
            double_sided: true,
            ..Material::default()
        },
    )
    .with_transform(transform);
    let scene = scene_of([wall(mirror(Mirror::default())), flat]);
    let camera = Camera::look_at([5.0, 0.0, -5.0], [0.0; 3], Axes::default())
        .with_lens(Lens::Orthographic(Span::Horizontal(2.0)));
    let settings = Settings {
        lights: LightChoice::Studio,
        ..settings(2, 1, Samples::One)
    };
    let [direct, reflected] = linear(&scene, &camera, &settings)[..] else {
        unreachable!()
    };
    assert!(
        direct[0] > 0.2 && (direct[0] - reflected[0]).abs() < 1e-5,
        "{direct:?} {reflected:?}"
    );
}

#[test]
fn a_curved_or_translucent_mirror_or_one_plane_too_many_is_an_error() {
    let draw = |scene: &Scene| {
        Renderer::new()
            .render(scene, &facing_square(), &Settings::new(8, 8))
            .err()
    };
    let glass = Material {
        mirror: Some(Mirror::default()),
        ..unlit(Colour::BLACK.with_alpha(0.5))
    };
    for node in [ball(mirror(Mirror::default())), wall(glass)] {
        assert!(matches!(
            draw(&scene_of([node])),
            Some(RenderError::Mirror { .. })
        ));
    }
    let row = |step: DVec3| {
        scene_of((0..17).map(|index| wall(mirror(Mirror::default())).at(step * f64::from(index))))
    };
    assert_eq!(draw(&row(DVec3::X)), None);
    assert_eq!(draw(&row(DVec3::Z)), Some(RenderError::TooManyMirrors));
}
