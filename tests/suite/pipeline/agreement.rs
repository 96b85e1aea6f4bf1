//! Random scenes agree with the ray caster.
//!
//! Snapping moves a vertex by up to 1/512 pixel. So a sample must agree with the ray through it. If
//! it is that close to an edge or to an intersection of two triangles, it may agree with one of the
//! neighbouring rays instead.

use super::random_scene::random_scene;
use super::ray_caster::{RayCaster, composite};
use super::*;
use kawara::math::DVec2;
use kawara::scene::{Particles, Sprite};

const SIZE: [u32; 2] = [53, 38];

/// `point` and four neighbours, which are a little farther away than snapping can move an edge.
fn around(point: DVec2) -> impl Iterator<Item = DVec2> + Clone {
    let offsets = [
        [0.0, 0.0],
        [1.0, 1.0],
        [-1.0, 1.0],
        [1.0, -1.0],
        [-1.0, -1.0],
    ];
    offsets
        .into_iter()
        .map(move |offset| point + DVec2::from(offset) / 200.0)
}

fn centres() -> impl Iterator<Item = DVec2> {
    (0..SIZE[1]).flat_map(|y| (0..SIZE[0]).map(move |x| DVec2::new(x.into(), y.into()) + 0.5))
}

#[test]
fn ids_depths_positions_and_texture_coordinates_match() {
    let mut compared = 0;
    let settings = settings(SIZE[0], SIZE[1], Samples::Four);
    for seed in 0..24 {
        let (scene, camera) = random_scene(seed, false);
        let caster = RayCaster::new(&scene, &camera);
        let cast = |point| {
            caster
                .cast(camera.ray_through(point, settings.picture()))
                .into_iter()
                .find(|found| found.triangle.number.is_some())
        };
        for (centre, hit) in centres().zip(hits(&scene, &camera, &settings)) {
            let neighbours: Vec<_> = around(centre).map(cast).collect();
            let id = hit.map(|hit| (hit.node, Some(hit.primitive)));
            let same = neighbours.iter().filter(|intersection| {
                intersection
                    .as_ref()
                    .map(|found| (found.triangle.node, found.triangle.number))
                    == id
            });
            assert_ne!(same.clone().count(), 0, "seed {seed} at {centre}: {hit:?}");
            let (Some(hit), 5) = (hit, same.clone().count()) else {
                continue;
            };

            let expected: Vec<_> = same
                .flatten()
                .map(|intersection| intersection.uv.extend(intersection.depth))
                .collect();
            let bounds: kawara::math::Bounds = expected.into_iter().collect();
            let found = hit.uv.extend(hit.depth).as_dvec3();
            assert!(
                found.abs_diff_eq(found.clamp(bounds.min, bounds.max), 1e-4),
                "seed {seed} at {centre}: {found} in {bounds:?}"
            );
            assert!(hit.position.abs_diff_eq(
                camera.ray_through(centre, settings.picture()).at(found.z),
                1e-6
            ));
            compared += 1;
        }
    }
    assert!(compared > 10_000, "{compared}");
}

#[test]
fn blend_order_matches_at_every_sample() {
    let mut pixels_with_many_layers = 0;
    for seed in 0..15 {
        let (scene, camera) = random_scene(100 + seed, false);
        let settings = settings(SIZE[0], SIZE[1], SAMPLE_COUNTS[seed as usize / 5]);
        let caster = RayCaster::new(&scene, &camera);
        let cast = |point| caster.cast(camera.ray_through(point, settings.picture()));
        for (centre, found) in centres().zip(linear(&scene, &camera, &settings)) {
            let samples = settings
                .samples
                .positions()
                .iter()
                .map(|&[x, y]| centre + DVec2::new(x.into(), y.into()) / 16.0);
            // The range of the pixel's mean, if each sample may take any of the first `rays` rays around it.
            let agrees = |rays: usize| {
                let colours: Vec<Vec<_>> = samples
                    .clone()
                    .map(|at| {
                        around(at)
                            .take(rays)
                            .map(|at| composite(&cast(at)))
                            .collect()
                    })
                    .collect();
                (0..4).all(|channel| {
                    let mean = |pick: fn(f64, f64) -> f64| {
                        let picked = colours.iter().filter_map(|rays| {
                            rays.iter().map(|colour| colour[channel]).reduce(pick)
                        });
                        picked.sum::<f64>() / colours.len() as f64
                    };
                    (mean(f64::min) - 1e-5..mean(f64::max) + 1e-5).contains(&found[channel].into())
                })
            };
            assert!(
                agrees(1) || agrees(5),
                "seed {seed} at {centre}: {found:?}, not {:?}",
                composite(&cast(centre))
            );
            pixels_with_many_layers += usize::from(cast(centre).len() >= 4);
        }
    }
    assert!(pixels_with_many_layers > 500, "{pixels_with_many_layers}");
}

#[test]
fn a_tie_in_depth_goes_to_the_first_in_the_scene() {
    let [red, blue] = [Colour::linear(1.0, 0.0, 0.0), Colour::linear(0.0, 0.0, 1.0)];
    for (alpha, expected) in [(1.0, [1.0, 0.0, 0.0, 1.0]), (0.5, [0.5, 0.0, 0.25, 0.75])] {
        let scene = scene_of(
            [red, blue].map(|colour| Node::mesh(square(0.0), unlit(colour.with_alpha(alpha)))),
        );
        assert!(
            linear(&scene, &facing_square(), &Settings::new(16, 16))
                .iter()
                .all(|&pixel| pixel == expected)
        );
    }
}

#[test]
fn many_intersecting_layers_are_blended_in_order() {
    let rotation = |layer: u8| {
        kawara::math::Transform::from_rotation_y(
            f64::from(layer * 37 % 5) * 0.2 + f64::from(layer) * 0.01 - 0.4,
        )
    };
    let colour = |layer: u8| {
        Colour::linear(f32::from(layer % 2), f32::from(layer % 3) / 2.0, 0.0).with_alpha(0.1)
    };
    let layers = (0..7)
        .map(|layer| Node::mesh(square(0.0), unlit(colour(layer))).with_transform(rotation(layer)));
    for copies in [1, 3, 9] {
        let nodes = (0..copies).flat_map(|copy| {
            layers
                .clone()
                .map(move |layer| layer.at([0.0, 0.0, f64::from(copy) * 0.0137]))
        });
        let scene = scene_of(nodes);
        let settings = settings(15, 16, Samples::One);
        let caster = RayCaster::new(&scene, &facing_square());
        for (x, found) in linear(&scene, &facing_square(), &settings)[..15]
            .iter()
            .enumerate()
            .filter(|&(x, _)| x != 7)
        {
            let expected = composite(&caster.cast(
                facing_square().ray_through(DVec2::new(x as f64 + 0.5, 0.5), settings.picture()),
            ));
            assert!(
                (0..4).all(|channel| (f64::from(found[channel]) - expected[channel]).abs() < 1e-5),
                "{copies}, {x}"
            );
        }
    }
}

#[test]
fn depth_is_accurate_on_a_clipped_triangle_tens_of_kilometres_long() {
    use kawara::math::Transform;
    let camera = Camera::look_at([0.0, 0.0, -2.0], [0.0; 3], Axes::default());
    let settings = Settings::new(3, 3);
    for step in 0..20 {
        let rotation =
            Transform::from_rotation_z(f64::from(step) * 0.3) * Transform::from_rotation_y(0.5);
        let road = Node::mesh(square(0.0), Material::default())
            .with_transform(rotation * Transform::from_scale([3e4, 0.5, 1.0].into()));
        let hit = hits(&scene_of([road]), &camera, &settings)[4].unwrap();
        // In f32 the far ends are themselves only placed to a few millimetres.
        assert!(
            (hit.depth - 2.0).abs() < 0.02 && hit.uv.abs_diff_eq(Vec2::splat(0.5), 0.02),
            "{hit:?}"
        );
    }
}

#[test]
fn hundreds_of_layers_that_intersect_between_two_pixels_are_blended_in_order() {
    // Squares rotated about the y axis: the left column sees them in one order, and the right in the opposite one.
    let colours: Vec<_> = (0..200)
        .map(|layer| Colour::linear(layer as f32 / 200.0, 0.0, 0.0).with_alpha(0.02))
        .collect();
    let layer = |(layer, &colour): (usize, &Colour)| {
        Node::mesh(square(0.0), unlit(colour)).with_transform(
            kawara::math::Transform::from_rotation_y(layer as f64 * 0.002),
        )
    };
    let blended = |behind: f32, colour: &Colour| colour.r * colour.a + behind * (1.0 - colour.a);
    // A rotation about y brings the side at +x towards the camera.
    let expected = [
        colours.iter().rfold(0.0, blended),
        colours.iter().fold(0.0, blended),
    ];
    let settings = Settings {
        background: Colour::BLACK,
        ..settings(2, 2, Samples::One)
    };
    let pixels = linear(
        &scene_of(colours.iter().enumerate().map(layer)),
        &facing_square(),
        &settings,
    );
    assert!(
        (0..2).all(|x| (pixels[x][0] - expected[x]).abs() < 1e-5),
        "{pixels:?} is not {expected:?}"
    );
}

#[test]
fn translucent_sprites_at_one_depth_are_blended_first_on_top() {
    let sprite = |index: u8| Sprite {
        size: 4.0,
        colour: Colour::linear(f32::from(index) / 20.0, 0.0, 0.0).with_alpha(0.5),
        ..Sprite::default()
    };
    let sprites: Vec<_> = (0..20).map(sprite).collect();
    let expected = sprites
        .iter()
        .rfold(0.0, |behind, sprite| (sprite.colour.r + behind) / 2.0);
    let scene = scene_of([Node::particles(Particles {
        sprites: sprites.into(),
        ..Particles::default()
    })]);
    let settings = Settings {
        background: Colour::BLACK,
        ..settings(9, 9, Samples::Four)
    };
    assert!(
        linear(&scene, &facing_square(), &settings)
            .iter()
            .all(|pixel| (pixel[0] - expected).abs() < 1e-6)
    );
}

#[test]
fn triangles_keep_their_order_across_thousands_of_nodes() {
    // Nodes are processed in chunks, on all threads. All these squares have the same depth.
    let mesh = std::sync::Arc::new(square(0.0));
    let half_blue = Colour::linear(0.0, 0.0, 1.0).with_alpha(0.5);
    let node = |index: usize| match index {
        4000 => Node::mesh(mesh.clone(), unlit(half_blue)),
        4200.. => Node::mesh(
            mesh.clone(),
            unlit(Colour::linear(f32::from(index == 4200), 0.0, 0.0)),
        ),
        _ => Node::default(),
    };
    let pixels = linear(
        &scene_of((0..9000).map(node)),
        &facing_square(),
        &settings(4, 4, Samples::One),
    );
    assert!(
        pixels.iter().all(|&pixel| pixel == [0.5, 0.0, 0.5, 1.0]),
        "{pixels:?}"
    );
}
