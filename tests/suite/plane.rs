//! Planes.

use kawara::math::{DVec3, EulerXyz, Plane, PlaneError, Ray, Transform};

fn point(rng: &mut fastrand::Rng) -> DVec3 {
    DVec3::new(rng.f64(), rng.f64(), rng.f64()) * 20.0 - 10.0
}

#[test]
fn a_horizontal_plane_gives_the_known_results() {
    let floor = Plane::through(
        [0.0, 2.0, 0.0].into(),
        [0.0, 2.0, 1.0].into(),
        [1.0, 2.0, 0.0].into(),
    )
    .unwrap();
    assert_eq!((floor.normal(), floor.offset()), (DVec3::Y, 2.0));
    assert_eq!(floor.signed_distance([5.0, -1.0, 5.0].into()), -3.0);
    assert_eq!(
        floor.nearest_point([5.0, -1.0, 6.0].into()),
        DVec3::new(5.0, 2.0, 6.0)
    );

    let ray = |y, direction: [f64; 3]| Ray {
        origin: DVec3::Y * y,
        direction: direction.into(),
    };
    assert_eq!(floor.meet_ray(&ray(6.0, [1.0, -2.0, 0.0])), Some(2.0));
    assert_eq!(floor.meet_ray(&ray(0.0, [0.0, 1.0, 0.0])), Some(2.0));
    assert_eq!(floor.meet_ray(&ray(6.0, [0.0, 1.0, 0.0])), None);
    assert_eq!(floor.meet_ray(&ray(6.0, [1.0, 0.0, 0.0])), None);
    assert_eq!(floor.meet_ray(&ray(2.0, [1.0, 0.0, 0.0])), Some(0.0));

    assert_eq!(
        floor.meet_segment(DVec3::ZERO, DVec3::splat(4.0)),
        Some(DVec3::splat(2.0))
    );
    assert_eq!(
        floor.meet_segment(DVec3::ZERO, DVec3::splat(2.0)),
        Some(DVec3::splat(2.0))
    );
    assert_eq!(floor.meet_segment(DVec3::ZERO, DVec3::ONE), None);
    assert_eq!(floor.meet_segment(DVec3::ZERO, DVec3::X), None);
}

#[test]
fn collinear_points_are_an_error_at_any_scale() {
    let mut rng = fastrand::Rng::with_seed(1);
    for scale in [1e-9, 1.0, 1e9] {
        for _ in 0..500 {
            let start = point(&mut rng) * scale * 100.0;
            let step = point(&mut rng) * scale;
            let [a, b, c] = [0.0, rng.f64(), rng.f64() * 3.0].map(|t| start + step * t);
            assert_eq!(Plane::through(a, b, c), Err(PlaneError::Collinear));
            assert!(Plane::through(start, start + step, start + point(&mut rng) * scale).is_ok());
        }
    }
    assert_eq!(
        Plane::through(DVec3::X, DVec3::X, DVec3::Y),
        Err(PlaneError::Collinear)
    );
    assert_eq!(
        Plane::through(DVec3::NAN, DVec3::X, DVec3::Y),
        Err(PlaneError::NotFinite)
    );
    assert_eq!(
        Plane::new(DVec3::X, DVec3::ZERO),
        Err(PlaneError::ZeroNormal)
    );
}

#[test]
fn a_transformed_plane_keeps_its_points_and_its_front() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..200 {
        let [a, b, c, scale, angles, translation] = std::array::from_fn(|_| point(&mut rng));
        let rotation = EulerXyz {
            x: angles.x,
            y: angles.y,
            z: angles.z,
        }
        .into();
        let transform = Transform::from_scale_rotation_translation(scale, rotation, translation);
        let plane = Plane::through(a, b, c).unwrap();
        let moved = plane.transformed(&transform).unwrap();
        assert!([a, b, c].iter().all(|&point| {
            moved
                .signed_distance(transform.transform_point3(point))
                .abs()
                < 1e-8
        }));
        assert!(moved.signed_distance(transform.transform_point3(a + plane.normal())) > 0.0);
    }
}
