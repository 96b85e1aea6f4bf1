//! The elementary transforms that an animated transform is composed of.

use super::track::unit_quaternion;
use crate::math::{Axes, DMat3, DQuat, DVec3, Transform, UpAxis};

/// One elementary transform, stored as the values that a [`Track`](super::Track) can drive.
///
/// Angles are in degrees here, because files give keyframes in degrees.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Operation {
    /// `x y z`.
    Translate([f64; 3]),
    /// An axis `x y z`, then the angle about it.
    Rotate([f64; 4]),
    /// A rotation `x y z w`, as a quaternion of any length.
    Quaternion([f64; 4]),
    /// A factor for each of `x y z`.
    Scale([f64; 3]),
    /// A 4x4 matrix, row by row. Its last row is not read.
    Matrix([f64; 16]),
    /// An eye, a target and an up vector: translates to the eye, and rotates -z towards the target and y upwards.
    LookAt([f64; 9]),
    /// An angle and two axes: shears along the second axis until the first has rotated by the angle.
    Skew([f64; 7]),
    /// [`Skew`](Self::Skew) with the two axes swapped, as COLLADA exporters write it.
    Shear([f64; 7]),
}

impl Operation {
    /// The matrix operation that equals `transform`.
    pub fn matrix(transform: &Transform) -> Self {
        let columns = transform.to_cols_array_2d();
        let last_row = [0.0, 0.0, 0.0, 1.0];
        Self::Matrix(std::array::from_fn(|i| {
            columns[i % 4]
                .get(i / 4)
                .copied()
                .unwrap_or(last_row[i % 4])
        }))
    }

    /// The translation, quaternion and scale that make up a transform without shear.
    pub fn split(transform: &Transform) -> [Self; 3] {
        let (scale, rotation, translation) = transform.to_scale_rotation_translation();
        [
            Self::Translate(translation.into()),
            Self::Quaternion(rotation.into()),
            Self::Scale(scale.into()),
        ]
    }

    /// The product of the operations from left to right, so the last is applied to a point first.
    pub fn compose(operations: &[Self]) -> Transform {
        operations
            .iter()
            .map(Self::transform)
            .reduce(|outer, inner| outer * inner)
            .unwrap_or_default()
    }

    /// The operation's values, for modification.
    pub fn numbers_mut(&mut self) -> &mut [f64] {
        match self {
            Self::Translate(numbers) | Self::Scale(numbers) => numbers,
            Self::Rotate(numbers) | Self::Quaternion(numbers) => numbers,
            Self::Matrix(numbers) => numbers,
            Self::LookAt(numbers) => numbers,
            Self::Skew(numbers) | Self::Shear(numbers) => numbers,
        }
    }

    /// The operation as a matrix. A rotation about a zero axis, or an impossible skew, gives the identity.
    pub fn transform(&self) -> Transform {
        let vector = DVec3::from_slice;
        match self {
            Self::Translate(offset) => Transform::from_translation(vector(offset)),
            Self::Rotate(numbers) => vector(numbers)
                .try_normalize()
                .map_or(Transform::IDENTITY, |axis| {
                    Transform::from_quat(DQuat::from_axis_angle(axis, numbers[3].to_radians()))
                }),
            Self::Quaternion(numbers) => Transform::from_quat(unit_quaternion(numbers)),
            Self::Scale(factors) => Transform::from_scale(vector(factors)),
            Self::Matrix(rows) => {
                Transform::from_cols_array(&std::array::from_fn(|i| rows[i % 3 * 4 + i / 3]))
            }
            Self::LookAt(numbers) => {
                let [eye, target, up] = [0, 3, 6].map(|first| vector(&numbers[first..]));
                let pose = Axes::right_handed(UpAxis::Y).look_at_with_up(eye, target, up);
                Transform::from_cols(pose.x_axis, pose.y_axis, -pose.z_axis, eye)
            }
            Self::Skew([degrees, axes @ ..]) => {
                skew(*degrees, vector(axes), vector(&axes[3..])).unwrap_or_default()
            }
            Self::Shear([degrees, axes @ ..]) => {
                skew(*degrees, vector(&axes[3..]), vector(axes)).unwrap_or_default()
            }
        }
    }
}

/// RenderMan's skew: a shear along `direction` that rotates the axis `tilted` by an angle.
fn skew(degrees: f64, tilted: DVec3, direction: DVec3) -> Option<Transform> {
    let direction = direction.try_normalize()?;
    let normal = tilted.reject_from_normalized(direction).try_normalize()?;
    let angle_before = libm::atan2(tilted.dot(direction), tilted.dot(normal));
    let angle_after = angle_before + degrees.to_radians();
    let is_possible = libm::cos(angle_after) > 1e-9;
    // p' = p + (p · normal) shift
    let shift = direction * (libm::tan(angle_after) - libm::tan(angle_before));
    let shear = DMat3::from_cols(shift * normal.x, shift * normal.y, shift * normal.z);
    is_possible.then(|| Transform::from_mat3(DMat3::IDENTITY + shear))
}
