//! The camera controllers and the render thread.

use crate::framing::all_axes;
use kawara::interactive::{Flight, Orbit, RenderThread, Snapshot, Walk};
use kawara::math::{Axes, DVec2, DVec3, HeadingPitchBank, Lens, Rect, Span};
use kawara::scene::{Shape, Terrain};
use kawara::{Camera, Material, Node, RenderError, Renderer, Scene, Settings};
use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::sync::mpsc;
use std::time::Duration;

const WINDOW: Rect = Rect::of_size(800, 600);
/// A timeout that only a failing test reaches.
const FOR_EVER: Duration = Duration::from_secs(120);

/// A camera that stands five metres in front of the origin.
fn in_front(axes: Axes) -> Camera {
    Camera::look_at(axes.world_from_upright().z_axis * -5.0, DVec3::ZERO, axes)
}

fn empty_world(axes: Axes) -> Scene {
    let mut scene = Scene::new();
    scene.axes = axes;
    scene
}

#[track_caller]
fn assert_same_pose(a: Camera, b: Camera) {
    assert!(
        a.world_from_view.abs_diff_eq(b.world_from_view, 1e-9),
        "{a:?}\n{b:?}"
    );
}

#[track_caller]
fn assert_seen_at(camera: Camera, point: DVec3, pixel: DVec2) {
    let seen = camera.screen_from_world(point, WINDOW).unwrap();
    assert!(seen.abs_diff_eq(pixel, 1e-6), "at {seen}, not {pixel}");
}

#[test]
fn every_controller_starts_without_a_jump_even_looking_straight_down() {
    for axes in all_axes() {
        for eye in [
            DVec3::new(3.0, -2.0, 7.0),
            axes.up() * 4.0,
            axes.up() * -4.0,
        ] {
            let camera = Camera::look_at(eye, DVec3::ZERO, axes);
            let mut orbit = Orbit::new(camera, DVec3::ONE, axes);
            orbit.turn(0.0, 0.0);
            assert_same_pose(orbit.camera(), camera);
            assert_same_pose(Walk::new(camera, 1.7, &empty_world(axes)).camera(), camera);
            assert_same_pose(Flight::new(camera, axes).camera(), camera);
        }
    }
}

#[test]
fn heading_rotates_right_and_pitch_looks_up_in_every_world() {
    for axes in all_axes() {
        let camera = in_front(axes);
        let (mut orbit, mut flight) = (
            Orbit::new(camera, DVec3::ZERO, axes),
            Flight::new(camera, axes),
        );
        let mut walk = Walk::new(camera, 1.7, &empty_world(axes));
        orbit.turn(0.3, 0.2);
        walk.turn(0.3, 0.2);
        flight.turn(HeadingPitchBank {
            heading: 0.3,
            pitch: 0.2,
            bank: 0.0,
        });
        for turned in [orbit.camera(), walk.camera(), flight.camera()] {
            let forward = camera
                .view_from_world()
                .transform_vector3(turned.world_from_view.z_axis);
            assert!(
                (libm::atan2(forward.x, forward.z) - 0.3).abs() < 1e-9
                    && (libm::asin(forward.y) - 0.2).abs() < 1e-9
            );
        }
    }
}

#[test]
fn an_orbit_keeps_its_pivot_still_and_stops_at_the_poles() {
    let (mut rng, pivot) = (fastrand::Rng::with_seed(1), DVec3::new(0.5, -0.3, 0.2));
    for axes in all_axes() {
        let camera = in_front(axes);
        let mut orbit = Orbit::new(camera, pivot, axes);
        for _ in 0..200 {
            orbit.turn(rng.f64() * 4.0 - 2.0, rng.f64() * 4.0 - 2.0);
            let pose = orbit.camera().world_from_view;
            assert_seen_at(
                orbit.camera(),
                pivot,
                camera.screen_from_world(pivot, WINDOW).unwrap(),
            );
            assert!(pose.x_axis.dot(axes.up()).abs() < 1e-9 && pose.y_axis.dot(axes.up()) > -1e-9);
        }
    }
}

#[test]
fn panning_and_zooming_keep_the_scene_under_the_pointer() {
    for (axes, lens) in all_axes().flat_map(|axes| {
        [Lens::default(), Lens::Orthographic(Span::Vertical(4.0))].map(|lens| (axes, lens))
    }) {
        let camera = in_front(axes).with_lens(lens);
        let (pointer, by) = (DVec2::new(650.0, 100.0), DVec2::new(-30.0, 45.0));
        let [held, beside] =
            [pointer, pointer + 10.0].map(|pixel| camera.ray_through(pixel, WINDOW).at(5.0));
        let mut orbit = Orbit::new(camera, DVec3::ZERO, axes);
        orbit.pan(by, WINDOW);
        assert_seen_at(orbit.camera(), held, pointer + by);
        orbit.zoom(3.0, pointer + by, WINDOW);
        for orbit in [orbit, orbit.with_lens_swapped(Lens::default(), WINDOW)] {
            assert_seen_at(orbit.camera(), held, pointer + by);
            assert_seen_at(orbit.camera(), beside, pointer + by + 30.0);
        }
    }
}

#[test]
fn non_finite_moves_are_ignored() {
    let (axes, scene) = (Axes::default(), Scene::new());
    let camera = in_front(axes);
    let (mut orbit, mut walk, mut flight) = (
        Orbit::new(camera, DVec3::ZERO, axes),
        Walk::new(camera, 1.7, &scene),
        Flight::new(camera, axes),
    );
    for bad in [f64::NAN, f64::INFINITY] {
        orbit.turn(bad, bad);
        orbit.pan(DVec2::splat(bad), WINDOW);
        walk.turn(bad, 0.0);
        walk.step(DVec3::splat(bad), &scene);
        flight.turn(HeadingPitchBank {
            heading: bad,
            pitch: 0.0,
            bank: 0.0,
        });
        flight.travel(DVec3::splat(bad));
    }
    for factor in [f64::NAN, f64::INFINITY, 0.0, -2.0, 1e300] {
        orbit.zoom(factor, DVec2::ZERO, WINDOW);
    }
    [orbit.camera(), walk.camera(), flight.camera()]
        .into_iter()
        .for_each(|after| assert_same_pose(after, camera));
}

#[test]
fn a_walker_follows_the_terrain_and_stops_at_its_edge() {
    let terrain = Terrain::from_fn([9, 9], DVec3::new(20.0, 4.0, 20.0), |column, row| {
        f64::from((column + 2 * row) % 5) / 4.0
    })
    .unwrap();
    let mut scene = Scene::new();
    scene.add(Node::terrain(terrain.clone(), Material::default()));
    let mut walk = Walk::new(
        Camera::look_at([1.0, 50.0, -5.0], [1.0, 0.0, 0.0], scene.axes),
        1.7,
        &scene,
    );
    for step in 1..=100 {
        walk.step(DVec3::Z * 0.4, &scene);
        let eye = walk.camera().eye();
        assert!(
            (eye.z - (-5.0 + 0.4 * f64::from(step.min(37)))).abs() < 1e-9,
            "looking down does not slow it: {eye}"
        );
        assert!(
            (eye.y - terrain.height_at(eye.x, eye.z).unwrap() - 1.7).abs() < 1e-6,
            "{eye}"
        );
    }
    walk.turn(0.0, 10.0);
    assert!(
        walk.camera()
            .world_from_view
            .z_axis
            .abs_diff_eq(DVec3::Y, 1e-9)
    );
}

#[test]
fn a_flight_loops_and_rolls() {
    for axes in all_axes() {
        let camera = in_front(axes);
        let mut flight = Flight::new(camera, axes);
        for step in 1..=360 {
            flight.turn(HeadingPitchBank {
                heading: 0.0,
                pitch: TAU / 360.0,
                bank: 0.0,
            });
            flight.travel(DVec3::Z * 10.0 * PI / 360.0);
            if step == 180 {
                assert!(
                    flight
                        .camera()
                        .world_from_view
                        .y_axis
                        .abs_diff_eq(-axes.up(), 1e-9),
                    "upside down at the top"
                );
                assert!((flight.camera().eye().dot(axes.up()) - 10.0).abs() < 1e-3);
            }
        }
        assert_same_pose(flight.camera(), camera);
        flight.turn(HeadingPitchBank {
            heading: 0.0,
            pitch: 0.0,
            bank: FRAC_PI_2,
        });
        assert!(
            flight
                .camera()
                .world_from_view
                .x_axis
                .abs_diff_eq(axes.up(), 1e-9),
            "the right wing is up"
        );
    }
}

#[test]
fn the_render_thread_draws_the_scene_as_it_was_when_submitted() {
    let mut scene = Scene::new();
    let ball = scene.add(Node::mesh(
        Shape::Sphere {
            radius: 1.0,
            segments: 12,
        }
        .mesh(),
        Material::default(),
    ));
    let (camera, settings) = (scene.framed_camera(1.0), Settings::new(32, 32));
    let expected = Renderer::new().render(&scene, &camera, &settings).unwrap();
    assert_eq!(expected[(16, 16)][3], 255);

    let thread = RenderThread::new().unwrap();
    thread.submit(Snapshot::new(scene.clone(), &camera, settings));
    scene.node_mut(ball).unwrap().parts.clear();
    assert_eq!(thread.take(FOR_EVER).unwrap().unwrap().picture, expected);
    assert!(!thread.is_busy());

    let region = Some(Rect::of_size(Settings::MAX_SIDE, Settings::MAX_SIDE));
    thread.submit(Snapshot::new(
        scene.clone(),
        &camera,
        Settings { region, ..settings },
    ));
    assert!(matches!(
        thread.take(FOR_EVER),
        Some(Err(RenderError::Region(_)))
    ));

    thread.submit(Snapshot::new(
        scene,
        &camera,
        Settings::new(u32::MAX, u32::MAX),
    ));
    assert!(matches!(
        thread.take(FOR_EVER),
        Some(Err(RenderError::Size { .. }))
    ));
}

#[test]
fn submitting_never_waits_and_only_the_newest_request_is_drawn() {
    let ((begin, begun), (release, released)) = (mpsc::channel(), mpsc::channel());
    let thread = RenderThread::from_fn(move |request: u32| {
        begin.send(request).unwrap();
        released.recv().map(|()| request)
    })
    .unwrap();
    thread.submit(0);
    assert_eq!(begun.recv_timeout(FOR_EVER), Ok(0));
    (1..=100).for_each(|request| thread.submit(request));
    assert!(thread.is_busy() && thread.take(Duration::ZERO).is_none());
    for expected in [0, 100] {
        release.send(()).unwrap();
        assert_eq!(thread.take(FOR_EVER), Some(Ok(expected)));
    }
    drop(thread);
    assert_eq!(
        begun.iter().collect::<Vec<_>>(),
        [100],
        "and the thread ends"
    );
}

#[test]
#[should_panic(expected = "in the closure")]
fn a_panic_on_the_render_thread_reaches_the_caller() {
    let thread = RenderThread::<(), ()>::from_fn(|()| panic!("in the closure")).unwrap();
    thread.submit(());
    thread.take(FOR_EVER);
}
