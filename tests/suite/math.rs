//! Transforms, rotations and projection, against Irrlicht's values and against each other.

use kawara::Camera;
use kawara::math::*;

fn rows(table: &str) -> Vec<Vec<f64>> {
    let row = |line: &str| {
        line.split(',')
            .filter(|cell| !cell.is_empty())
            .map(|cell| cell.parse().unwrap())
            .collect()
    };
    let rows: Vec<_> = table.lines().skip(1).map(row).collect();
    assert!(rows.len() > 20);
    rows
}

fn assert_same_rotation(found: impl Into<DQuat>, expected: DMat3, tolerance: f64) {
    let found = DMat3::from_quat(found.into());
    assert!(
        found.abs_diff_eq(expected, tolerance),
        "{found} is not {expected}"
    );
}

#[test]
fn euler_angles_agree_with_irrlicht() {
    for row in rows(include_str!("../data/irrlicht/euler.csv")) {
        assert_same_rotation(
            EulerXyz::from_degrees(row[0], row[1], row[2]),
            DMat3::from_cols_slice(&row[3..]),
            2e-6,
        );
    }
}

#[test]
fn heading_pitch_bank_agrees_with_irrlicht() {
    for row in rows(include_str!("../data/irrlicht/heading-pitch-bank.csv")) {
        assert_same_rotation(
            HeadingPitchBank::from_degrees(row[0], row[1], row[2]),
            DMat3::from_cols_slice(&row[3..]),
            2e-6,
        );
    }
}

#[test]
fn projection_agrees_with_irrlicht_and_ray_through_inverts_it() {
    for row in rows(include_str!("../data/irrlicht/project.csv")) {
        let [eye, target, point] = [0, 3, 11].map(|at| DVec3::from_slice(&row[at..]));
        let lens = Lens::Perspective(Span::Vertical(row[6].to_radians()));
        let camera = Camera::look_at(eye, target, Axes::default()).with_lens(lens);
        let viewport = Rect {
            x: row[7] as u32,
            y: row[8] as u32,
            width: row[9] as u32,
            height: row[10] as u32,
        };
        let depth = camera.view_from_world().transform_point3(point).z;
        assert!((depth - row[14]).abs() < 1e-4, "{row:?}");
        let screen = camera.screen_from_world(point, viewport);
        assert_eq!(screen.is_some(), row.len() > 15, "{row:?}");
        if let Some(screen) = screen {
            assert!(
                screen.abs_diff_eq(DVec2::from_slice(&row[15..]), 0.01),
                "{screen} for {row:?}"
            );
            assert!(
                camera
                    .ray_through(screen, viewport)
                    .at(depth)
                    .abs_diff_eq(point, 1e-9)
            );
        }
    }
}

#[test]
fn rotations_convert_both_ways_at_and_near_gimbal_lock() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let [first, any, last] = [(); 3].map(|()| random.f64() * 360.0 - 180.0);
        for middle in [
            any,
            90.0,
            -90.0,
            90.0 - 1e-3,
            90.0 - 1e-6,
            -90.0 + 1e-9,
            90.0 + 1e-12,
        ] {
            let euler = EulerXyz::from_degrees(first, middle, last);
            let attitude = HeadingPitchBank::from_degrees(first, middle, last);
            for rotation in [DQuat::from(euler), DQuat::from(attitude)] {
                assert_same_rotation(EulerXyz::from(rotation), DMat3::from_quat(rotation), 1e-12);
                assert_same_rotation(
                    HeadingPitchBank::from(rotation),
                    DMat3::from_quat(rotation),
                    1e-12,
                );
            }
            assert_same_rotation(
                HeadingPitchBank::from(euler),
                DMat3::from_quat(euler.into()),
                1e-12,
            );
            assert_same_rotation(
                EulerXyz::from(attitude),
                DMat3::from_quat(attitude.into()),
                1e-12,
            );
        }
    }
}

#[test]
fn look_at_is_rigid_and_unmirrored_in_every_world_even_along_the_up_axis() {
    for handedness in [Handedness::Left, Handedness::Right] {
        for up in [UpAxis::X, UpAxis::Y, UpAxis::Z] {
            let axes = Axes { handedness, up };
            for target in [DVec3::new(3.0, -1.0, 2.0), axes.up(), -axes.up()] {
                let pose = axes.look_at(DVec3::ZERO, target);
                assert!((rigid_inverse(&pose) * pose).abs_diff_eq(Transform::IDENTITY, 1e-12));
                assert!(pose.z_axis.abs_diff_eq(target.normalize(), 1e-12));
                assert!(pose.y_axis.dot(axes.up()) >= 0.0);
                assert_eq!(
                    pose.matrix3.determinant() < 0.0,
                    handedness == Handedness::Right
                );
            }
        }
    }
}
