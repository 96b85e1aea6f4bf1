//! A frame's work and memory are bounded, and the bounds change no picture.

use super::*;
use kawara::RenderError;
use kawara::math::{DVec3, Rect, Transform};
use kawara::pipeline::SimdLevel;
use kawara::scene::{
    AlphaMode, Figure, Light, Overlay, Particles, Place, Shape, Sprite, Text, Viewport,
};
use std::sync::Arc;

fn draw(scene: &Scene, settings: &Settings) -> Result<(), RenderError> {
    let views = scene.views(settings.picture());
    let whole = [view(&facing_square(), settings)];
    let views = if views.is_empty() { &whole } else { &views[..] };
    Renderer::new().render(scene, views, settings).map(drop)
}

/// So many instances of a mesh that has one triangle 1,000 times.
fn stacked_triangles(instances: usize) -> Scene {
    let positions = square(0.0).positions().to_vec();
    let indices = (0..3000).map(|index| index % 3).collect();
    let mesh = Mesh::new(MeshData {
        indices,
        positions,
        ..MeshData::default()
    })
    .unwrap();
    scene_of(vec![Node::mesh(mesh, Material::default()); instances])
}

#[test]
fn scenes_that_would_draw_for_minutes_are_refused() {
    let sprite = Sprite {
        size: 50.0,
        ..Sprite::default()
    };
    let particles = Particles {
        sprites: vec![sprite; 200_000].into(),
        ..Particles::default()
    };

    let mut lit_glass = scene_of(vec![
        Node::mesh(
            square(0.0),
            Material::new(Shading::Lambert, Colour::WHITE.with_alpha(0.1))
        );
        100
    ]);
    for _ in 0..5000 {
        lit_glass.add(Node::light(Light::point(1.0)));
    }

    let mut shadows = scene_of(vec![Node::mesh(square(0.0), Material::default()); 20_000]);
    for _ in 0..20_000 {
        shadows.add(Node::light(Light {
            shadows: true,
            ..Light::directional([0.0, 0.0, 1.0], 1.0)
        }));
    }

    for scene in [
        stacked_triangles(5000),
        scene_of([Node::particles(particles)]),
        lit_glass,
        shadows,
    ] {
        let error = draw(&scene, &Settings::new(256, 256)).unwrap_err();
        assert!(matches!(error, RenderError::TooMuchWork { .. }), "{error}");
    }
}

#[test]
fn all_views_and_overlays_share_one_limit() {
    let settings = Settings {
        work_limit: 0,
        ..settings(16, 16, Samples::One)
    };
    let mut scene = stacked_triangles(1);
    let camera = scene.add(Node::camera(facing_square()));
    let viewport = Viewport {
        camera,
        corner: [0.0; 2].into(),
        size: [1.0; 2].into(),
    };
    scene.viewports = vec![viewport; 2];
    assert_eq!(draw(&scene, &settings), Ok(()));
    scene.viewports = vec![viewport; 200];
    assert_eq!(
        draw(&scene, &settings),
        Err(RenderError::TooMuchWork { limit: 1 << 24 })
    );

    let image = Figure::Image {
        image: Arc::new(kawara::Picture::new(300, 300)),
        size: Some([16.0; 2].into()),
        tint: Colour::WHITE,
    };
    scene.viewports.clear();
    scene.overlays = vec![Overlay::new(Place::pixel([0.0; 2]), image); 50];
    assert_eq!(
        draw(&scene, &settings),
        Err(RenderError::TooMuchWork { limit: 1 << 24 })
    );
}

#[test]
fn the_limit_is_the_same_for_every_thread_count_and_instruction_set() {
    // The near plane cuts these, and the wide picture gets tiles of several sizes.
    let mut scene = stacked_triangles(2);
    for (id, node) in scene.nodes_mut() {
        node.transform = Transform::from_rotation_y(id.index() as f64 * 0.01)
            * Transform::from_scale(DVec3::splat(400.0));
        node.parts[0].material = Arc::new(unlit(Colour::WHITE.with_alpha(0.5)));
    }
    let plain = settings(900, 4, Samples::One);
    let is_drawn = |work_limit, simd| {
        draw(
            &scene,
            &Settings {
                work_limit,
                simd,
                ..plain
            },
        )
        .is_ok()
    };
    let (mut refused, mut accepted) = (0, 1 << 31);
    assert!(!is_drawn(refused, SimdLevel::Auto) && is_drawn(accepted, SimdLevel::Auto));
    while accepted - refused > 1 {
        let middle = u64::midpoint(refused, accepted);
        *(if is_drawn(middle, SimdLevel::Auto) {
            &mut accepted
        } else {
            &mut refused
        }) = middle;
    }
    for (simd, threads) in SimdLevel::available().zip([1, 7, 3, 2]) {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        assert!(
            pool.install(|| is_drawn(accepted, simd) && !is_drawn(refused, simd)),
            "{simd:?}"
        );
    }
}

#[test]
fn large_bounding_boxes_around_little_work_are_not_refused() {
    // Each meshlet's box contains the eye, and so covers the whole picture. Its triangles are tiny.
    let random = &mut fastrand::Rng::with_seed(2);
    let mut positions = Vec::new();
    for _ in 0..128 {
        let centre = vector(random, 10.0);
        positions.extend([(); 3].map(|()| centre + vector(random, 0.01)));
    }
    let mesh = Mesh::new(MeshData {
        indices: (0..384).collect(),
        positions,
        ..MeshData::default()
    });
    let mut scene = scene_of(vec![
        Node::mesh(
            mesh.unwrap(),
            unlit(Colour::WHITE.with_alpha(0.5))
        );
        2000
    ]);
    scene.add(Node::mesh(
        Shape::Sphere {
            radius: 1.0,
            segments: 16,
        }
        .mesh(),
        Material::default(),
    ));
    let camera = Camera::look_at([0.0, 0.0, -3.0], [0.0; 3], Axes::default());
    let settings = Settings {
        work_limit: 0,
        ..Settings::new(256, 256)
    };
    assert!(Renderer::new().render(&scene, &camera, &settings).is_ok());
}

#[test]
fn too_many_lights_or_layers_are_errors() {
    let lights = scene_of(vec![Node::light(Light::point(1.0)); 40_000]);
    assert_eq!(
        draw(&lights, &Settings::new(4, 4)),
        Err(RenderError::TooManyLights(40_000))
    );

    let mut panes = stacked_triangles(600);
    for (_, node) in panes.nodes_mut() {
        node.parts[0].material = Arc::new(unlit(Colour::WHITE.with_alpha(0.5)));
    }
    assert_eq!(
        draw(&panes, &Settings::new(4, 4)),
        Err(RenderError::TooManyLayers)
    );
}

/// A small region holds few enough fragments to be drawn in one pass. The whole picture does not.
#[test]
fn a_tile_that_is_drawn_in_several_passes_has_the_same_pixels() {
    let random = &mut fastrand::Rng::with_seed(5);
    let mesh = Arc::new(square(0.0));
    for alpha in [AlphaMode::Blend, AlphaMode::Mask(0.01)] {
        let mut scene = Scene::new();
        for layer in 0..9000 {
            let colour =
                Colour::from(vector(random, 0.5) + 0.5).with_alpha(between(random, 0.0, 0.0101));
            // Parallel layers fill the picture, and are in order. Others cross them in its right half.
            let transform = if layer % 2 == 0 {
                Transform::from_translation(DVec3::Z * random.f64())
                    * Transform::from_scale(DVec3::splat(3.0))
            } else {
                Transform::from_translation(DVec3::new(0.6, 0.0, random.f64()))
                    * Transform::from_rotation_y(0.6 * random.f64())
            };
            let material = Material {
                alpha,
                ..unlit(colour)
            };
            scene.add(Node::mesh(mesh.clone(), material).with_transform(transform));
        }
        let whole_settings = settings(32, 32, Samples::Four);
        let whole = linear(&scene, &facing_square(), &whole_settings);
        assert!(whole.iter().all(|pixel| pixel[3] > 0.99));
        for y in [0, 12, 28] {
            let region = Some(Rect {
                x: 0,
                y,
                width: 32,
                height: 4,
            });
            let part = linear(
                &scene,
                &facing_square(),
                &Settings {
                    region,
                    ..whole_settings
                },
            );
            assert!(
                part == whole[y as usize * 32..][..128],
                "{alpha:?}, row {y}"
            );
        }
    }
}

#[test]
fn overlays_that_are_drawn_in_several_passes_have_the_same_pixels() {
    let label = |index: u16| {
        let colour = Colour::linear(f32::from(index % 7) / 7.0, 0.5, 0.1).with_alpha(0.03);
        let text = Text {
            size: f32::from(1000 - index % 3),
            colour,
            ..Text::new("W")
        };
        Overlay::new(Place::pixel([-f64::from(index), -500.0]), text)
    };
    let mut scene = Scene::new();
    let mut one_by_one = vec![[0.0; 4]; 40 * 40];
    let picture = Rect::of_size(40, 40);
    for index in 0..400 {
        scene.overlays = vec![label(index)];
        kawara::overlay::draw_linear(&scene, &[], picture, picture, &mut one_by_one);
    }
    scene.overlays = (0..400).map(label).collect();
    let together = linear(&scene, &facing_square(), &Settings::new(40, 40));
    assert!(together == one_by_one && together.iter().any(|pixel| pixel[3] > 0.5));
}
