//! No argument makes a public function panic. Each test calls a part of the library with seeded
//! random arguments, some of which are extreme or invalid.
//!
//! `KAWARA_SEEDS=100000 cargo test --test suite no_panics` tries more seeds.

mod generator;

use generator::Generator;
use kawara::interactive::{Flight, Orbit, Walk};
use kawara::math::{Bounds, DQuat, EulerXyz, HeadingPitchBank, Plane, normal_matrix};
use kawara::pipeline::trace::{PointSource, TriangleRef};
use kawara::scene::{Font, Framing, Overlay, Place, Text, Viewport};
use kawara::{Camera, Colour, Renderer, Scene, Settings, overlay};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `case` for each seed, and asserts that none panics. Returns the fraction of seeds for which
/// `case` returned true, which means that its input was valid enough to reach the code under test.
fn run_seeds(default_seeds: u64, case: impl Fn(&mut Generator) -> bool) -> f64 {
    let seeds = std::env::var("KAWARA_SEEDS").map_or(default_seeds, |seeds| seeds.parse().unwrap());
    let outcomes: Vec<_> = (0..seeds)
        .map(|seed| catch_unwind(AssertUnwindSafe(|| case(&mut Generator::new(seed)))))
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
    let valid_fraction = run_seeds(3000, |random| {
        let transform = random.transform();
        let rect = random.rect();
        let ray = random.ray();
        let camera = random.camera();
        let bounds = Bounds {
            min: random.vector(),
            max: random.vector(),
        };
        _ = (
            bounds.transformed(&transform).union(bounds).corners(),
            normal_matrix(&transform),
        );
        _ = (
            rect.area(),
            rect.aspect(),
            rect.contains(random.integer(), random.integer()),
            rect.intersection(random.rect()),
        );
        _ = Viewport {
            camera: random.id(),
            corner: random.pair(),
            size: random.pair(),
        }
        .within(rect);
        let rotation = DQuat::from_array([(); 4].map(|()| random.number()));
        _ = (
            HeadingPitchBank::from(EulerXyz::from(rotation)),
            EulerXyz::from(HeadingPitchBank::from(rotation)),
        );
        _ = (
            camera.moved_by(&transform),
            camera.circled(random.vector(), random.axes(), random.number()),
        );
        _ = (
            camera.screen_from_world(random.vector(), rect),
            camera.ray_through(random.pair(), rect),
        );
        _ = (
            camera.projection(rect).ndc_depth(random.number()),
            camera.opencv_intrinsics(rect),
        );
        _ = Camera::from_opencv_pose(
            camera.opencv_pose().0 * (1.0 + random.number() / 300.0),
            random.vector(),
        );
        _ = (random.colour().to_srgb8(), random.words().parse::<Colour>());
        let Ok(plane) = Plane::through(random.vector(), random.vector(), random.vector()) else {
            return false;
        };
        _ = (
            plane.meet_ray(&ray),
            plane.meet_segment(random.vector(), random.vector()),
            plane.transformed(&transform),
        );
        true
    });
    assert!(valid_fraction > 0.5, "{valid_fraction}");
}

#[test]
fn in_tracks_terrains_and_emitters() {
    let valid_fraction = run_seeds(2000, |random| {
        _ = random
            .emitter()
            .sprites_at(random.number(), &random.transform(), random.integer());
        let (Some(track), Some(terrain)) = (random.track(), random.terrain()) else {
            return false;
        };
        for _ in 0..20 {
            track.sample(random.number(), &mut random.list(20, Generator::number));
            let (x, z) = (random.number(), random.number());
            _ = (
                terrain.meet_ray(&random.ray()),
                terrain.height_at(x, z),
                terrain.normal_at(x, z),
            );
        }
        true
    });
    assert!(valid_fraction > 0.3, "{valid_fraction}");
}

#[test]
fn in_scene_queries_and_camera_controls() {
    let valid_fraction = run_seeds(400, |random| {
        let mut scene = random.scene();
        let id = random.id();
        let rect = random.rect();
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
            scene.ground_under(random.vector()),
        );
        let mut framing = Framing::of(&scene);
        _ = scene.select_animation(&random.integer().to_string());
        scene.select_default_animations();
        framing.include(&scene);
        _ = (
            framing.ground(),
            framing.fit(random.camera(), random.number()),
            scene.framed_camera(random.number()),
        );
        _ = framing.turned(
            framing.fit_turntable(framing.best_side(random.lens()), random.number()),
            random.number(),
        );

        let mut orbit = Orbit::new(random.camera(), random.vector(), scene.axes)
            .with_lens_swapped(random.lens(), rect);
        orbit.turn(random.number(), random.number());
        orbit.pan(random.pair(), rect);
        orbit.zoom(random.number(), random.pair(), rect);
        orbit.travel(random.vector());
        let mut walk = Walk::new(orbit.camera(), random.number(), &scene);
        walk.turn(random.number(), random.number());
        walk.step(random.vector(), &scene);
        let mut flight = Flight::new(walk.camera(), scene.axes);
        flight.turn(HeadingPitchBank::from_degrees(
            random.number(),
            random.number(),
            random.number(),
        ));
        flight.travel(random.vector());

        let has_geometry = !scene.tight_bounds().is_empty();
        scene.clear_branch(id);
        scene.remove(random.id());
        scene.insert(id, scene.clone());
        scene.set_time(1.0);
        has_geometry
    });
    assert!(valid_fraction > 0.5, "{valid_fraction}");
}

#[test]
fn in_drawing_and_tracing() {
    let valid_fraction = run_seeds(200, |random| {
        let scene = random.scene();
        let settings = random.settings();
        let mut renderer = Renderer::new();
        let views = [
            random.view(&scene, &settings),
            random.view(&scene, &settings),
        ];
        let views = &views[..random.pick([0, 1, 1, 1, 1, 2])];
        let pixel = [random.integer(), random.integer()];
        let area = settings.drawn().area().min(40_000);
        let length = random.rarely(area, [0, area / 2, area + 1]);
        let stats = renderer.render_into(&scene, views, &settings, &mut vec![[0; 4]; length]);
        _ = renderer.render_linear(&scene, views, &settings, &mut vec![[0.0; 4]; length]);
        _ = renderer.render_hits(&scene, views, &settings, &mut vec![None; length]);
        _ = (
            renderer.pick(&scene, views, &settings, pixel),
            renderer.why_empty(&scene, views, &settings),
        );
        _ = renderer.trace_pixel(&scene, views, &settings, pixel);
        for view in views {
            let node = random.id();
            let part = random.rarely(0, [1, u32::MAX]);
            let index = random.integer();
            for source in [
                PointSource::Vertex { node, part, index },
                PointSource::World(random.vector()),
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
    assert!(valid_fraction > 0.25, "{valid_fraction}");
}

#[test]
fn in_overlays_on_any_buffer() {
    let valid_fraction = run_seeds(1500, |random| {
        let mut scene = Scene::new();
        scene.overlays = random.list(6, Generator::overlay);
        let settings = random.settings();
        let views = [random.view(&scene, &settings)];
        let picture = settings.picture();
        let [picture, drawn] = [(); 2].map(|()| {
            if random.one_in(3) {
                random.rect()
            } else {
                picture
            }
        });
        let mut pixels = vec![[0; 4]; random.pick([0, 1, 700, 2000, 2000, 2000])];
        overlay::draw(&scene, &views, picture, drawn, &mut pixels);
        overlay::draw_linear(
            &scene,
            &views,
            picture,
            drawn,
            &mut vec![random.colour().to_array(); pixels.len()],
        );
        pixels.iter().any(|pixel| pixel[3] > 0)
    });
    assert!(valid_fraction > 0.15, "{valid_fraction}");
}

#[test]
fn in_damaged_fonts() {
    let valid_fraction = run_seeds(150, |random| {
        let mut bytes = random
            .pick([
                epaint_default_fonts::HACK_REGULAR,
                epaint_default_fonts::UBUNTU_LIGHT,
            ])
            .to_vec();
        random.corrupt(&mut bytes);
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
    assert!(valid_fraction > 0.3, "{valid_fraction}");
}
