//! A camera's orientation, independent of the world's handedness and up axis.

use crate::math::{Axes, DMat3, DQuat, HeadingPitchBank};
use crate::scene::Camera;
use std::f64::consts::FRAC_PI_2;

/// The camera's rotation relative to an upright camera that faces the front of the world.
pub(super) fn orientation_of(camera: &Camera, axes: Axes) -> DQuat {
    let upright_from_view = axes.world_from_upright().transpose() * camera.world_from_view.matrix3;
    // The right axis is recomputed, since a quaternion cannot represent a reflection.
    let DMat3 {
        y_axis: up,
        z_axis: forward,
        ..
    } = upright_from_view;
    let orientation =
        DQuat::from_mat3(&DMat3::from_cols(up.cross(forward), up, forward)).normalize();
    if orientation.is_finite() {
        orientation
    } else {
        DQuat::IDENTITY
    }
}

/// The inverse of [`orientation_of`]: the 3x3 part of `world_from_view`.
pub(super) fn world_from_orientation(orientation: DQuat, axes: Axes) -> DMat3 {
    axes.world_from_upright() * DMat3::from_quat(orientation)
}

/// The camera's heading and pitch, without its bank.
pub(super) fn level_orientation_of(camera: &Camera, axes: Axes) -> HeadingPitchBank {
    let DMat3 {
        y_axis: up,
        z_axis: forward,
        ..
    } = DMat3::from_quat(orientation_of(camera, axes));
    let horizontal = forward.with_y(0.0).length();
    // When the camera looks straight up or down, only its up axis determines the heading.
    let ahead = if horizontal > 1e-6 {
        forward
    } else {
        -up * forward.y
    };
    HeadingPitchBank {
        heading: libm::atan2(ahead.x, ahead.z),
        pitch: libm::atan2(forward.y, horizontal),
        bank: 0.0,
    }
}

/// Rotates an orientation that has no bank. Pitch is clamped at straight up and straight down.
pub(super) fn rotated_level(
    orientation: HeadingPitchBank,
    heading: f64,
    pitch: f64,
) -> HeadingPitchBank {
    if !(heading.is_finite() && pitch.is_finite()) {
        return orientation;
    }
    let pitch = (orientation.pitch + pitch).clamp(-FRAC_PI_2, FRAC_PI_2);
    HeadingPitchBank {
        heading: (orientation.heading + heading) % std::f64::consts::TAU,
        pitch,
        bank: 0.0,
    }
}
