//! The way that a camera faces, in terms that are the same in every kind of world.

use crate::math::{Axes, DMat3, DQuat, HeadingPitchBank};
use crate::scene::Camera;
use std::f64::consts::FRAC_PI_2;

/// The rotation from a camera that stands upright in front of the world to this one.
pub(super) fn attitude_of(camera: &Camera, axes: Axes) -> DQuat {
    let upright_from_view = axes.world_from_upright().transpose() * camera.world_from_view.matrix3;
    // Right is made anew, since a mirrored camera has no quaternion.
    let DMat3 {
        y_axis: up,
        z_axis: forward,
        ..
    } = upright_from_view;
    let attitude = DQuat::from_mat3(&DMat3::from_cols(up.cross(forward), up, forward)).normalize();
    if attitude.is_finite() {
        attitude
    } else {
        DQuat::IDENTITY
    }
}

/// The inverse of [`attitude_of`]: the 3x3 part of `world_from_view`.
pub(super) fn world_from_attitude(attitude: DQuat, axes: Axes) -> DMat3 {
    axes.world_from_upright() * DMat3::from_quat(attitude)
}

/// The camera's heading and pitch, without its bank.
pub(super) fn level_attitude_of(camera: &Camera, axes: Axes) -> HeadingPitchBank {
    let DMat3 {
        y_axis: up,
        z_axis: forward,
        ..
    } = DMat3::from_quat(attitude_of(camera, axes));
    let level = forward.with_y(0.0).length();
    // Straight up or down, the top of the picture is all that tells the heading.
    let ahead = if level > 1e-6 {
        forward
    } else {
        -up * forward.y
    };
    HeadingPitchBank {
        heading: libm::atan2(ahead.x, ahead.z),
        pitch: libm::atan2(forward.y, level),
        bank: 0.0,
    }
}

/// Turns a level attitude. Pitch stops at straight up and straight down.
pub(super) fn turned_level(
    attitude: HeadingPitchBank,
    heading: f64,
    pitch: f64,
) -> HeadingPitchBank {
    if !(heading.is_finite() && pitch.is_finite()) {
        return attitude;
    }
    let pitch = (attitude.pitch + pitch).clamp(-FRAC_PI_2, FRAC_PI_2);
    HeadingPitchBank {
        heading: (attitude.heading + heading) % std::f64::consts::TAU,
        pitch,
        bank: 0.0,
    }
}
