//! Euler angles, in two conventions. Each converts to and from a quaternion.
//!
//! A positive angle has the same sense about all three axes: +90° about x takes y to z, about y takes
//! z to x, and about z takes x to y.
//!
//! At gimbal lock, two of the three rotations have the same axis. Converting to a quaternion and back
//! may then give different angles for the same rotation. To stay accurate near gimbal lock, the last
//! angle is computed from the rotation that remains after the first one is undone.

use glam::{DQuat, DVec3, EulerRot};

/// A rotation about x, then y, then z, all fixed in the parent's space: `Rz * Ry * Rx`. Radians.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct EulerXyz {
    /// The angle of the first rotation.
    pub x: f64,
    /// The angle of the second rotation. Gimbal lock is at ±90°.
    pub y: f64,
    /// The angle of the last rotation.
    pub z: f64,
}

/// An aircraft's attitude: `Ry(heading) * Rx(-pitch) * Rz(bank)`. Radians.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct HeadingPitchBank {
    /// Yaw: rotates the nose from z towards x.
    pub heading: f64,
    /// Lifts the nose. Gimbal lock is at ±90°.
    pub pitch: f64,
    /// Rolls about the nose, lifting the right wing.
    pub bank: f64,
}

impl EulerXyz {
    /// From angles in degrees.
    pub fn from_degrees(x: f64, y: f64, z: f64) -> Self {
        Self {
            x: x.to_radians(),
            y: y.to_radians(),
            z: z.to_radians(),
        }
    }
}

impl HeadingPitchBank {
    /// From angles in degrees.
    pub fn from_degrees(heading: f64, pitch: f64, bank: f64) -> Self {
        Self {
            heading: heading.to_radians(),
            pitch: pitch.to_radians(),
            bank: bank.to_radians(),
        }
    }
}

impl From<EulerXyz> for DQuat {
    fn from(EulerXyz { x, y, z }: EulerXyz) -> Self {
        DQuat::from_rotation_z(z) * DQuat::from_rotation_y(y) * DQuat::from_rotation_x(x)
    }
}

impl From<HeadingPitchBank> for DQuat {
    fn from(angles: HeadingPitchBank) -> Self {
        DQuat::from_rotation_y(angles.heading)
            * DQuat::from_rotation_x(-angles.pitch)
            * DQuat::from_rotation_z(angles.bank)
    }
}

impl From<DQuat> for EulerXyz {
    fn from(rotation: DQuat) -> Self {
        let rotation = rotation.normalize();
        let (x, y, _) = rotation.to_euler(EulerRot::XYZEx);
        let y_axis = rotation * DQuat::from_rotation_x(-x) * DVec3::Y;
        Self {
            x,
            y,
            z: libm::atan2(-y_axis.x, y_axis.y),
        }
    }
}

impl From<DQuat> for HeadingPitchBank {
    fn from(rotation: DQuat) -> Self {
        let rotation = rotation.normalize();
        let (bank, negative_pitch, _) = rotation.to_euler(EulerRot::ZXYEx);
        let x_axis = rotation * DQuat::from_rotation_z(-bank) * DVec3::X;
        Self {
            heading: libm::atan2(-x_axis.z, x_axis.x),
            pitch: -negative_pitch,
            bank,
        }
    }
}

impl From<EulerXyz> for HeadingPitchBank {
    fn from(angles: EulerXyz) -> Self {
        DQuat::from(angles).into()
    }
}

impl From<HeadingPitchBank> for EulerXyz {
    fn from(angles: HeadingPitchBank) -> Self {
        DQuat::from(angles).into()
    }
}
