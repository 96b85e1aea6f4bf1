//! Three angles as a rotation, in two conventions. Each converts to and from a quaternion.
//!
//! Rotation turns the same way about all three axes: +90° about x takes y to z, about y takes z to x,
//! and about z takes x to y. At gimbal lock two of the angles turn about one axis, so the angles that
//! come back may differ from those that went in; the rotation is the same. To keep it so close to
//! the lock as well, the last angle is taken from what is left when the first is undone.

use glam::{DQuat, DVec3, EulerRot};

/// A turn about x, then y, then z, all fixed in the parent's space: `Rz * Ry * Rx`. Radians.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct EulerXyz {
    /// The first turn.
    pub x: f64,
    /// The second turn. Gimbal lock is at ±90°.
    pub y: f64,
    /// The last turn.
    pub z: f64,
}

/// An aircraft's attitude: `Ry(heading) * Rx(-pitch) * Rz(bank)`. Radians.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct HeadingPitchBank {
    /// Turns the nose from z towards x.
    pub heading: f64,
    /// Lifts the nose. Gimbal lock is at ±90°.
    pub pitch: f64,
    /// Rolls about the nose, lifting the right wing.
    pub bank: f64,
}

impl EulerXyz {
    /// The angles as files and flags give them.
    pub fn from_degrees(x: f64, y: f64, z: f64) -> Self {
        Self {
            x: x.to_radians(),
            y: y.to_radians(),
            z: z.to_radians(),
        }
    }
}

impl HeadingPitchBank {
    /// The angles as files and flags give them.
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
    fn from(
        HeadingPitchBank {
            heading,
            pitch,
            bank,
        }: HeadingPitchBank,
    ) -> Self {
        DQuat::from_rotation_y(heading)
            * DQuat::from_rotation_x(-pitch)
            * DQuat::from_rotation_z(bank)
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
        let (bank, nose_down, _) = rotation.to_euler(EulerRot::ZXYEx);
        let level_wing = rotation * DQuat::from_rotation_z(-bank) * DVec3::X;
        Self {
            heading: libm::atan2(-level_wing.z, level_wing.x),
            pitch: -nose_down,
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
