//! No argument makes a public function panic. Each test calls a part of the library with seeded nonsense.
//!
//! `KAWARA_SEEDS=100000 cargo test --test suite no_panics` searches for longer.

mod nonsense;

use kawara::interactive::{Flight, Orbit, Walk};
use kawara::math::{Bounds, DQuat, EulerXyz, HeadingPitchBank, Plane, normal_matrix};
use kawara::pipeline::trace::{PointSource, TriangleRef};
use kawara::scene::{Font, Framing, Overlay, Place, Text, Viewport};
use kawara::{Camera, Colour, Renderer, Scene, Settings, overlay};
use nonsense::Nonsense;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `case` for each seed, and returns the share of them in which it said that it got somewhere.
fn share_that_worked(usual_seeds: u64, case: impl Fn(&mut Nonsense) -> bool) -> f64 {
    let seeds = std::env::var("KAWARA_SEEDS").map_or(usual_seeds, |seeds| seeds.parse().unwrap());
    let outcomes: Vec<_> = (0..seeds)
        .map(|seed| catch_unwind(AssertUnwindSafe(|| case(&mut Nonsense::new(seed)))))
        .collect();
    let panicked: Vec<_> = (0..)
        .zip(&outcomes)
        .filter(|(_, outcome)| outcome.is_err())
        .map(|(seed, _)| seed)
        .collect();
    assert_eq!(panicked, [0; 0], "these seeds panicked");
    outcomes
        .iter()
        .filter(|outcome| matches!(outcome, Ok(true)))
        .count() as f64
        / seeds as f64
}

#[test]
fn in_geometry() {
    let share = share_that_worked(3000, |any| {
        let (transform, rect, ray, camera) = (any.transform(), any.rect(), any.ray(), any.camera());
        let bounds = Bounds {
            min: any.vector(),
            max: any.vector(),
        };
        _ = (
            bounds.transformed(&transform).union(bounds).corners(),
            normal_matrix(&transform),
        );
        _ = (
            rect.area(),
            rect.aspect(),
            rect.contains(any.whole(), any.whole()),
            rect.intersection(any.rect()),
        );
        _ = Viewport {
            camera: any.id(),
            corner: any.pair(),
            size: any.pair(),
        }
        .within(rect);
        let turn = DQuat::from_array([(); 4].map(|()| any.number()));
        _ = (
            HeadingPitchBank::from(EulerXyz::from(turn)),
            EulerXyz::from(HeadingPitchBank::from(turn)),
        );
        _ = (
            camera.moved_by(&transform),
            camera.circled(any.vector(), any.axes(), any.number()),
        );
        _ = (
            camera.screen_from_world(any.vector(), rect),
            camera.ray_through(any.pair(), rect),
        );
        _ = (
            camera.projection(rect).ndc_depth(any.number()),
            camera.opencv_intrinsics(rect),
        );
        _ = Camera::from_opencv_pose(
            camera.opencv_pose().0 * (1.0 + any.number() / 300.0),
            any.vector(),
        );
        _ = (any.colour().to_srgb8(), any.words().parse::<Colour>());
        let Ok(plane) = Plane::through(any.vector(), any.vector(), any.vector()) else {
            return false;
        };
        _ = (
            plane.meet_ray(&ray),
            plane.meet_segment(any.vector(), any.vector()),
            plane.transformed(&transform),
        );
        true
    });
    assert!(share > 0.5, "{share}");
}

#[test]
fn in_tracks_terrains_and_emitters() {
    let share = share_that_worked(2000, |any| {
        _ = any
            .emitter()
            .sprites_at(any.number(), &any.transform(), any.whole());
        let (Some(track), Some(terrain)) = (any.track(), any.terrain()) else {
            return false;
        };
        for _ in 0..20 {
            track.sample(any.number(), &mut any.some(20, Nonsense::number));
            let (x, z) = (any.number(), any.number());
            _ = (
                terrain.meet_ray(&any.ray()),
                terrain.height_at(x, z),
                terrain.normal_at(x, z),
            );
        }
        true
    });
    assert!(share > 0.3, "{share}");
}

#[test]
fn in_asking_about_a_scene_and_moving_through_it() {
    let share = share_that_worked(400, |any| {
        let (mut scene, id, rect) = (any.scene(), any.id(), any.rect());
        _ = (
            scene.parent(id),
            scene.world_from_node(id),
            scene.camera(id),
            scene.cameras().count(),
            scene.views(rect),
        );
        _ = (
            scene.bounds(),
            scene.duration(),
            scene.ground_under(any.vector()),
        );
        let mut framing = Framing::of(&scene);
        _ = scene.select_animation(&any.whole().to_string());
        scene.select_default_animations();
        framing.include(&scene);
        _ = (
            framing.ground(),
            framing.fit(any.camera(), any.number()),
            scene.framed_camera(any.number()),
        );
        _ = framing.turned(
            framing.fit_turntable(framing.best_side(any.lens()), any.number()),
            any.number(),
        );

        let mut orbit =
            Orbit::new(any.camera(), any.vector(), scene.axes).with_lens_swapped(any.lens(), rect);
        orbit.turn(any.number(), any.number());
        orbit.pan(any.pair(), rect);
        orbit.zoom(any.number(), any.pair(), rect);
        orbit.travel(any.vector());
        let mut walk = Walk::new(orbit.camera(), any.number(), &scene);
        walk.turn(any.number(), any.number());
        walk.step(any.vector(), &scene);
        let mut flight = Flight::new(walk.camera(), scene.axes);
        flight.turn(HeadingPitchBank::from_degrees(
            any.number(),
            any.number(),
            any.number(),
        ));
        flight.travel(any.vector());

        let has_geometry = !scene.tight_bounds().is_empty();
        scene.clear_branch(id);
        has_geometry
    });
    assert!(share > 0.5, "{share}");
}

#[test]
fn in_drawing_and_tracing() {
    let share = share_that_worked(200, |any| {
        let (scene, settings, mut renderer) = (any.scene(), any.settings(), Renderer::new());
        let views = [any.view(&scene, &settings), any.view(&scene, &settings)];
        let (views, pixel) = (
            &views[..any.pick([0, 1, 1, 1, 1, 2])],
            [any.whole(), any.whole()],
        );
        let area = settings.drawn().area().min(40_000);
        let length = any.rarely(area, [0, area / 2, area + 1]);
        let stats = renderer.render_into(&scene, views, &settings, &mut vec![[0; 4]; length]);
        _ = renderer.render_linear(&scene, views, &settings, &mut vec![[0.0; 4]; length]);
        _ = renderer.render_hits(&scene, views, &settings, &mut vec![None; length]);
        _ = (
            renderer.pick(&scene, views, &settings, pixel),
            renderer.why_empty(&scene, views, &settings),
        );
        _ = renderer.trace_pixel(&scene, views, &settings, pixel);
        for view in views {
            let (node, part, index) = (any.id(), any.rarely(0, [1, u32::MAX]), any.whole());
            for source in [
                PointSource::Vertex { node, part, index },
                PointSource::World(any.vector()),
            ] {
                _ = renderer.trace_point(&scene, view, &settings, source);
            }
            for part in [Some(part), None] {
                _ = renderer.trace_triangle(
                    &scene,
                    view,
                    &settings,
                    TriangleRef {
                        node,
                        part,
                        triangle: index,
                    },
                );
            }
        }
        stats.is_ok_and(|stats| !stats.empty)
    });
    assert!(share > 0.25, "{share}");
}

#[test]
fn in_overlays_on_any_buffer() {
    let share = share_that_worked(1500, |any| {
        let mut scene = Scene::new();
        scene.overlays = any.some(6, Nonsense::overlay);
        let settings = any.settings();
        let (views, picture) = ([any.view(&scene, &settings)], settings.picture());
        let [picture, drawn] = [(); 2].map(|()| if any.one_in(3) { any.rect() } else { picture });
        let mut pixels = vec![[0; 4]; any.pick([0, 1, 700, 2000, 2000, 2000])];
        overlay::draw(&scene, &views, picture, drawn, &mut pixels);
        overlay::draw_linear(
            &scene,
            &views,
            picture,
            drawn,
            &mut vec![any.colour().to_array(); pixels.len()],
        );
        pixels.iter().any(|pixel| pixel[3] > 0)
    });
    assert!(share > 0.15, "{share}");
}

#[test]
fn in_damaged_fonts() {
    let share = share_that_worked(150, |any| {
        let mut bytes = any
            .pick([
                epaint_default_fonts::HACK_REGULAR,
                epaint_default_fonts::UBUNTU_LIGHT,
            ])
            .to_vec();
        any.damage(&mut bytes);
        let Ok(font) = Font::from_bytes(bytes) else {
            return false;
        };
        let letters = ('!'..='ÿ').collect::<String>();
        let mut scene = Scene::new();
        let text = Text {
            font,
            wrap: Some(200.0),
            ..Text::new(letters)
        };
        scene
            .overlays
            .push(Overlay::new(Place::pixel([0.0; 2]), text));
        let picture = Renderer::new()
            .render(&scene, &[], &Settings::new(200, 200))
            .unwrap();
        picture.pixels().any(|pixel| pixel[3] > 0)
    });
    assert!(share > 0.3, "{share}");
}
