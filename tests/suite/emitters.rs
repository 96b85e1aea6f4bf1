//! Particle emitters. Their closed-form motion is compared with numerical integration.

use kawara::math::{DQuat, DVec3, Plane, Transform};
use kawara::scene::{Birthplace, Emitter, FrameOrder, Sprite};
use kawara::{Colour, Material, Node, Scene};

fn sprites(emitter: &Emitter, time: f64) -> Vec<Sprite> {
    emitter.sprites_at(time, &Transform::IDENTITY, 4)
}

/// One particle, thrown at time 0.
fn thrown(velocity: DVec3) -> Emitter {
    let direction = velocity;
    let speed = [velocity.length(); 2];
    Emitter {
        rate: 0.0,
        burst: 1,
        lifetime: [10.0; 2],
        direction,
        speed,
        spread: 0.0,
        ..Emitter::default()
    }
}

/// A floor one metre down, a wall and a ramp.
fn room() -> Vec<Plane> {
    let planes = [
        (DVec3::NEG_Y, DVec3::Y),
        (DVec3::X * 2.0, DVec3::X),
        (DVec3::Z * -2.0, DVec3::new(0.0, 1.0, 2.0)),
    ];
    planes
        .map(|(point, normal)| Plane::new(point, normal).unwrap())
        .into()
}

#[test]
fn the_closed_form_agrees_with_euler_integration() {
    const STEP: f64 = 1e-5;
    let mut rng = fastrand::Rng::with_seed(1);
    let mut bounces = 0;
    for case in 0..40 {
        let mut velocity = (DVec3::new(rng.f64(), rng.f64(), rng.f64()) - 0.5) * 16.0;
        let drag = if case % 4 == 0 { 0.0 } else { rng.f64() * 1.5 };
        let gravity = DVec3::new(0.3, -9.8, 0.0);
        let emitter = Emitter {
            gravity,
            drag,
            planes: room(),
            bounce: 0.85,
            friction: 0.1,
            ..thrown(velocity)
        };
        let mut position = DVec3::ZERO;
        for _ in 0..150_000 {
            velocity += (gravity - drag * velocity) * STEP;
            for plane in &emitter.planes {
                if plane
                    .meet_segment(position, position + velocity * STEP)
                    .is_some()
                {
                    let normal_velocity = velocity.project_onto_normalized(plane.normal());
                    velocity = (velocity - normal_velocity) * 0.9 - normal_velocity * 0.85;
                    bounces += 1;
                }
            }
            position += velocity * STEP;
        }
        let found = sprites(&emitter, 1.5)[0].position.as_dvec3();
        assert!(
            found.abs_diff_eq(position, 5e-3),
            "case {case}: {found} against {position}"
        );
    }
    assert!(bounces > 60);
}

#[test]
fn a_particle_comes_to_rest_or_slides() {
    let floor = Emitter {
        gravity: DVec3::Y * -10.0,
        planes: room()[..1].into(),
        ..thrown(DVec3::Z)
    };
    let at = |emitter: &Emitter, time| sprites(emitter, time)[0].position;
    assert_eq!(at(&floor, 5.0), at(&floor, 9.0));
    assert!((at(&floor, 9.0).y + 1.0).abs() < 1e-5);
    assert!(
        at(
            &Emitter {
                friction: 0.0,
                ..floor
            },
            9.0
        )
        .abs_diff_eq([0.0, -1.0, 9.0].into(), 1e-4)
    );
}

#[test]
fn nothing_passes_through_a_plane() {
    for (bounce, friction, drag) in [
        (0.0, 0.0, 0.0),
        (1.0, 0.0, 0.0),
        (0.5, 0.3, 2.0),
        (0.9, 0.0, 30.0),
    ] {
        let emitter = Emitter {
            rate: 500.0,
            lifetime: [4.0, 8.0],
            spread: 4.0,
            speed: [0.0, 30.0],
            gravity: DVec3::new(2.0, -9.8, -1.0),
            planes: room(),
            source: Birthplace::Sphere(1.5),
            wander: 0.2,
            bounce,
            friction,
            drag,
            ..Emitter::default()
        };
        for (plane, sprite) in sprites(&emitter, 3.0)
            .iter()
            .flat_map(|sprite| room().into_iter().zip([sprite; 3]))
        {
            let depth = plane.signed_distance(sprite.position.as_dvec3())
                * plane.signed_distance(DVec3::ZERO).signum();
            assert!(depth > -1e-3, "{sprite:?}");
        }
    }
}

#[test]
fn gravity_and_planes_do_not_rotate_with_the_node() {
    let transform =
        Transform::from_rotation_translation(DQuat::from_rotation_z(1.0), DVec3::Y * 3.0);
    let emitter = Emitter {
        gravity: DVec3::Y * -10.0,
        planes: room()[..1].into(),
        ..thrown(DVec3::ZERO)
    };
    let world_at = |time| {
        transform.transform_point3(
            emitter.sprites_at(time, &transform, 1)[0]
                .position
                .as_dvec3(),
        )
    };
    assert!(world_at(0.5).abs_diff_eq(DVec3::Y * 1.75, 1e-5));
    assert!(world_at(9.0).abs_diff_eq(DVec3::NEG_Y, 1e-5));
}

#[test]
fn the_count_follows_rate_lifetime_start_and_stop() {
    let steady = Emitter {
        rate: 1000.0,
        lifetime: [2.0; 2],
        ..Emitter::default()
    };
    let timed = Emitter {
        start: Some(1.0),
        stop: Some(2.0),
        burst: 50,
        ..steady.clone()
    };
    let cases = [
        (&steady, 0.0, 2000),
        (&steady, -7.3, 2000),
        (&steady, 1e7, 2000),
        (&timed, 0.9, 0),
    ];
    let later = [
        (&timed, 1.5, 550),
        (&timed, 2.5, 1050),
        (&timed, 3.5, 500),
        (&timed, 4.1, 0),
    ];
    for (emitter, time, expected) in cases.into_iter().chain(later) {
        assert!(
            sprites(emitter, time).len().abs_diff(expected) <= 1,
            "at {time}"
        );
    }
}

#[test]
fn directions_are_uniform_in_the_cone() {
    let emitter = Emitter {
        burst: 4000,
        spread: 60f64.to_radians(),
        ..thrown(DVec3::X)
    };
    let sprites = sprites(&emitter, 1.0);
    assert!(
        sprites
            .iter()
            .all(|sprite| sprite.position.x > 0.4999 && sprite.position.is_normalized())
    );
    // By Archimedes, equal slices of a sphere have equal areas.
    assert!(
        sprites
            .iter()
            .filter(|sprite| sprite.position.x > 0.75)
            .count()
            .abs_diff(2000)
            < 100
    );
}

#[test]
fn size_colour_rotation_and_frame_change_with_age() {
    let colours = vec![Colour::WHITE, Colour::TRANSPARENT];
    let emitter = Emitter {
        sizes: vec![1.0, 3.0, 0.0],
        colours,
        spin: [2.0; 2],
        ..thrown(DVec3::Y)
    };
    let sprite = sprites(&emitter, 7.5)[0];
    assert_eq!(
        (
            sprite.size,
            sprite.colour.to_array(),
            sprite.rotation,
            sprite.frame
        ),
        (1.5, [0.25; 4], 15.0, 3)
    );

    let random = Emitter {
        burst: 100,
        frames: FrameOrder::Random,
        ..emitter
    };
    let frames = |time| {
        sprites(&random, time)
            .iter()
            .map(|sprite| sprite.frame)
            .collect::<Vec<_>>()
    };
    assert_eq!(frames(1.0), frames(9.0));
    assert!((0..4).all(|frame| frames(1.0).contains(&frame)));
}

#[test]
fn sprites_do_not_depend_on_earlier_times_or_the_thread_count() {
    let emitter = Emitter {
        rate: 5000.0,
        gravity: DVec3::NEG_Y * 9.0,
        planes: room(),
        ..Emitter::default()
    };
    let after = |threads, times: &[f64]| {
        let mut scene = Scene::new();
        let node = scene.add(Node::emitter(emitter.clone(), Material::default()));
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| times.iter().for_each(|&time| scene.set_time(time)));
        scene
            .node(node)
            .unwrap()
            .particles
            .as_ref()
            .unwrap()
            .sprites
            .clone()
    };
    assert_eq!(after(1, &[2.5]), after(7, &[9.0, 0.1, 2.5]));
    assert_ne!(after(1, &[2.5]), after(1, &[2.6]));
    assert_ne!(
        sprites(&emitter, 0.0),
        sprites(
            &Emitter {
                seed: 1,
                ..emitter.clone()
            },
            0.0
        )
    );
}

#[test]
fn extreme_parameters_give_a_bounded_number_of_sprites() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut extreme = || {
        rng.choice([0.0, -1.0, 1.0, 2.0, 1e300, 1e-300, f64::NAN, f64::INFINITY])
            .unwrap()
    };
    for _ in 0..2000 {
        let emitter = Emitter {
            rate: 5.0,
            burst: 1,
            start: Some(extreme()),
            stop: Some(extreme()),
            lifetime: [extreme().min(3.0), 2.0],
            direction: DVec3::new(extreme(), extreme(), extreme()),
            gravity: DVec3::new(extreme(), extreme(), extreme()),
            spread: extreme(),
            speed: [extreme(), extreme()],
            drag: extreme(),
            bounce: extreme(),
            friction: extreme(),
            planes: room(),
            sizes: Vec::new(),
            ..Emitter::default()
        };
        assert!(sprites(&emitter, extreme()).len() <= 17);
    }
}
