//! Compares examples/pipeline.rs with the fast pipeline: the same triangle at every pixel, and
//! nearly the same colour.
//!
//! The two round positions in the same way, so their coverage is identical. They interpolate depth
//! with different rounding, which can decide a pixel on the line where two triangles intersect. That
//! is the only difference in ids that is allowed, and each one is checked.

#[path = "../../examples/pipeline.rs"]
#[allow(dead_code, reason = "the example's `main` is not called")]
mod example;

use example::{LIGHT, Object, Sample, TO_LIGHT};
use fastrand::Rng;
use kawara::image::{Rgb, RgbImage};
use kawara::math::{Axes, DVec2, DVec3, EulerXyz, Lens, Span, Transform, UpAxis, Vec2, Vec3};
use kawara::scene::{Encoding, Light, Map, MeshData, Sampler, Shape, Texture};
use kawara::shading::Shading;
use kawara::{Camera, Colour, Material, Mesh, Node, Renderer, Samples, Scene, Settings};
use std::cmp::Reverse;
use std::collections::HashMap;

/// The same objects and light, for the fast pipeline.
fn to_scene(objects: &[Object]) -> Scene {
    let mut scene = Scene::new();
    for object in objects {
        let base_map = object.texture.clone().map(|image| Map {
            sampler: Sampler::BILINEAR,
            ..Map::new(Texture::new(image, Encoding::Srgb))
        });
        let material = Material {
            base_map,
            ..Material::new(Shading::Lambert, object.colour)
        };
        let node = Node::mesh(object.mesh.clone(), material);
        scene.add(node.with_transform(object.world_from_model));
    }
    scene.add(Node::light(Light::directional(-TO_LIGHT, LIGHT as f32)));
    scene
}

/// The id of the nearest fragment, whether opaque or translucent.
fn nearest_id(sample: &Sample) -> Option<usize> {
    let fragments = sample.opaque.iter().chain(&sample.translucent);
    let nearest = fragments.max_by(|a, b| {
        let by_id = Reverse(a.id).cmp(&Reverse(b.id));
        a.depth.total_cmp(&b.depth).then(by_id)
    });
    nearest.map(|fragment| fragment.id)
}

/// The depth of one triangle at one pixel, from drawing it alone. `None` if it does not cover it.
fn depth_of_triangle(
    objects: &[Object],
    camera: &Camera,
    settings: &Settings,
    id: usize,
    pixel: usize,
) -> Option<f32> {
    let (object, indices) = objects
        .iter()
        .flat_map(|object| std::iter::repeat(object).zip(object.mesh.indices().chunks(3)))
        .nth(id)?;
    let positions = indices.iter().map(|&i| object.mesh.positions()[i as usize]);
    let alone = Object {
        mesh: triangles(positions.collect()),
        world_from_model: object.world_from_model,
        colour: Colour::WHITE,
        texture: None,
    };
    let fragment = example::draw(&[alone], camera, settings)[pixel][0].opaque?;
    Some(fragment.depth)
}

/// Numbers of pixels.
struct Counts {
    covered: usize,
    /// The ids differ, but both triangles cover the pixel, and their depths differ only by rounding.
    near_ties: usize,
}

/// Panics if the ids differ at any pixel that is not a near tie.
fn compare_ids(name: &str, objects: &[Object], camera: &Camera, settings: &Settings) -> Counts {
    let settings = &Settings {
        samples: Samples::One,
        ..*settings
    };
    let scene = to_scene(objects);
    let mut first_ids = HashMap::new();
    let mut next_id = 0;
    for ((node, _), object) in scene.nodes().zip(objects) {
        first_ids.insert(node, next_id);
        next_id += object.mesh.primitive_count();
    }
    let mut hits = vec![None; settings.picture().area()];
    Renderer::new()
        .render_hits(&scene, camera, settings, &mut hits)
        .unwrap();

    let pixels = example::draw(objects, camera, settings);
    let mut near_ties = 0;
    for (pixel, (hit, samples)) in hits.iter().zip(&pixels).enumerate() {
        let fast = hit.map(|hit| first_ids[&hit.node] + hit.primitive as usize);
        let plain = nearest_id(&samples[0]);
        if fast == plain {
            continue;
        }
        let depths =
            [fast, plain].map(|id| depth_of_triangle(objects, camera, settings, id?, pixel));
        let is_near_tie = match depths {
            [Some(a), Some(b)] => (a - b).abs() <= 2.0 * f32::EPSILON * a.abs(),
            _ => false,
        };
        assert!(
            is_near_tie,
            "{name}, pixel {pixel}: ids {fast:?} and {plain:?}, with the depths {depths:?}"
        );
        near_ties += 1;
    }
    Counts {
        covered: hits.iter().flatten().count(),
        near_ties,
    }
}

/// The number of pixels in which a channel differs by more than one 8-bit step.
fn differing_colours(objects: &[Object], camera: &Camera, settings: &Settings) -> usize {
    let fast = Renderer::new()
        .render(&to_scene(objects), camera, settings)
        .unwrap();
    let plain = example::resolve(&example::draw(objects, camera, settings), settings);
    let pairs = fast.pixels().zip(plain.pixels());
    pairs
        .filter(|(fast, plain)| (0..3).any(|channel| fast[channel].abs_diff(plain[channel]) > 1))
        .count()
}

fn between(rng: &mut Rng, min: f64, max: f64) -> f64 {
    min + (max - min) * rng.f64()
}

fn vector(rng: &mut Rng, min: f64, max: f64) -> DVec3 {
    DVec3::from([(); 3].map(|()| between(rng, min, max)))
}

/// Separate triangles with these vertices, which all have one normal.
fn triangles(positions: Vec<Vec3>) -> Mesh {
    let uvs: Vec<Vec2> = positions.iter().map(|point| point.truncate()).collect();
    Mesh::new(MeshData {
        indices: (0..positions.len() as u32).collect(),
        normals: vec![Vec3::NEG_Z; positions.len()],
        uv_sets: vec![uvs],
        positions,
        ..MeshData::default()
    })
    .unwrap()
}

/// A rotated, non-uniformly scaled object. Half of them are mirrored, and a third are translucent.
fn random_object(rng: &mut Rng) -> Object {
    let mesh = match rng.u8(..4) {
        0 => Shape::Box { size: DVec3::ONE }.mesh(),
        1 => Shape::Torus {
            radius: 0.7,
            tube_radius: 0.3,
            segments: rng.u32(5..20),
        }
        .mesh(),
        // Large enough to cross the near plane, the far plane and the guard band.
        2 => Shape::Plane {
            size: DVec2::splat(between(rng, 5.0, 300.0)),
        }
        .mesh(),
        _ => triangles((0..24).map(|_| vector(rng, -2.0, 2.0).as_vec3()).collect()),
    };
    let mut scale = vector(rng, 0.5, 2.5);
    if rng.bool() {
        scale[rng.usize(..3)] *= -1.0;
    }
    let [x, y, z] = vector(rng, -180.0, 180.0).to_array();
    let rotation = EulerXyz::from_degrees(x, y, z).into();
    let position = vector(rng, -2.0, 2.0);
    let [r, g, b] = vector(rng, 0.1, 1.0).as_vec3().to_array();
    let alpha = if rng.u8(..3) == 0 { 0.6 } else { 1.0 };
    let texture = RgbImage::from_fn(4, 3, |_, _| Rgb([(); 3].map(|()| rng.u8(128..))));
    Object {
        mesh,
        world_from_model: Transform::from_scale_rotation_translation(scale, rotation, position),
        colour: Colour::linear(r, g, b).with_alpha(alpha),
        texture: Some(texture),
    }
}

/// The camera is among the objects, and its near and far planes cut through them.
fn random_scene(seed: u64) -> (Vec<Object>, Camera, Settings) {
    let rng = &mut Rng::with_seed(seed);
    let objects = (0..6).map(|_| random_object(rng)).collect();
    let lens = if seed.is_multiple_of(3) {
        Lens::Orthographic(Span::Vertical(between(rng, 1.0, 8.0)))
    } else {
        Lens::Perspective(Span::Vertical(between(rng, 0.4, 1.8)))
    };
    let axes = if rng.bool() {
        Axes::default()
    } else {
        Axes::right_handed(UpAxis::Z)
    };
    let camera = Camera {
        lens,
        near: Some(if rng.bool() { 0.01 } else { 1.5 }),
        far: Some(between(rng, 4.0, 9.0)),
        ..Camera::look_at(vector(rng, -3.0, 3.0), vector(rng, -1.0, 1.0), axes)
    };
    let settings = Settings {
        samples: [Samples::One, Samples::Four, Samples::Eight][rng.usize(..3)],
        background: Colour::linear(0.1, 0.2, 0.3),
        ambient: 0.2,
        ..Settings::new(rng.u32(60..160), rng.u32(50..110))
    };
    (objects, camera, settings)
}

#[test]
fn seeded_scenes_have_the_same_triangle_at_every_pixel() {
    let mut covered = 0;
    for seed in 0..400 {
        let (objects, camera, settings) = random_scene(seed);
        let counts = compare_ids(&format!("seed {seed}"), &objects, &camera, &settings);
        assert_eq!(counts.near_ties, 0, "seed {seed}");
        covered += counts.covered;
    }
    // In these, two depths are very close at one pixel. The last has a very long, thin triangle.
    for seed in [1433, 1883, 1950] {
        let (objects, camera, settings) = random_scene(seed);
        compare_ids(&format!("seed {seed}"), &objects, &camera, &settings);
    }
    assert!(covered > 1_000_000, "only {covered} pixels were covered");
}

/// Every vertex is at a pixel's centre and at one depth, so the top-left rule and the rule for equal
/// depths decide many pixels.
#[test]
fn ties_are_decided_in_the_same_way() {
    let camera = Camera {
        lens: Lens::Orthographic(Span::Vertical(16.0)),
        near: Some(1.0),
        far: Some(3.0),
        ..Camera::default()
    };
    let mut covered = 0;
    for seed in 0..50 {
        let mut rng = Rng::with_seed(seed);
        let mut centre = || rng.i8(-4..4) as f32 * 2.0 + 0.5;
        let positions = (0..30).map(|_| Vec3::new(centre(), centre(), 2.0));
        let objects = [Object {
            mesh: triangles(positions.collect()),
            world_from_model: Transform::IDENTITY,
            colour: Colour::WHITE,
            texture: None,
        }];
        let name = format!("seed {seed}");
        let counts = compare_ids(&name, &objects, &camera, &Settings::new(16, 16));
        assert_eq!(counts.near_ties, 0, "{name}");
        covered += counts.covered;
    }
    assert!(covered > 1000, "only {covered} pixels were covered");
}

#[test]
fn seeded_scenes_have_nearly_the_same_colours() {
    for seed in 0..60 {
        let (objects, camera, settings) = random_scene(seed);
        let differing = differing_colours(&objects, &camera, &settings);
        // With MSAA, a pixel's centre can be outside the triangle. Attributes are then extrapolated,
        // which amplifies small differences if the triangle is nearly edge-on.
        let allowed = if settings.samples == Samples::One {
            0
        } else {
            2
        };
        assert!(differing <= allowed, "seed {seed}: {differing} pixels");
    }
}

#[test]
fn the_scene_of_the_example_is_the_same_in_both() {
    let (objects, camera, settings) = example::scene::still_life();
    let counts = compare_ids("the still life", &objects, &camera, &settings);
    assert_eq!(counts.near_ties, 0);
    assert!(counts.covered > settings.picture().area() / 2);
    assert_eq!(differing_colours(&objects, &camera, &settings), 0);
}
