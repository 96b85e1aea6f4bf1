//! The steps that an animated transform is made of.

use super::track::unit_quaternion;
use crate::math::{Axes, DMat3, DQuat, DVec3, Transform, UpAxis};

/// One step of a transform, kept as the numbers that a [`Track`](super::Track) can drive.
///
/// Angles are in degrees here, because the keyframes of every file format are.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Operation {
    /// `x y z`.
    Translate([f64; 3]),
    /// An axis `x y z`, then the angle about it.
    Rotate([f64; 4]),
    /// A rotation `x y z w`, of any length.
    Quaternion([f64; 4]),
    /// A factor for each of `x y z`.
    Scale([f64; 3]),
    /// A 4x4 matrix, row by row. Its last row is not read.
    Matrix([f64; 16]),
    /// An eye, a target and an up vector: moves to the eye, and turns -z to the target and y upwards.
    LookAt([f64; 9]),
    /// An angle and two axes: shears along the second axis until the first has tilted by the angle.
    Skew([f64; 7]),
}

impl Operation {
    /// A step that does what `transform` does.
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
        let (scale, turn, translation) = transform.to_scale_rotation_translation();
        [
            Self::Translate(translation.into()),
            Self::Quaternion(turn.into()),
            Self::Scale(scale.into()),
        ]
    }

    /// The product of some steps as they are written, so that the last acts on a point first.
    pub fn compose(steps: &[Self]) -> Transform {
        steps
            .iter()
            .map(Self::transform)
            .reduce(|outer, inner| outer * inner)
            .unwrap_or_default()
    }

    /// The step's numbers, to change them.
    pub fn numbers_mut(&mut self) -> &mut [f64] {
        match self {
            Self::Translate(numbers) | Self::Scale(numbers) => numbers,
            Self::Rotate(numbers) | Self::Quaternion(numbers) => numbers,
            Self::Matrix(numbers) => numbers,
            Self::LookAt(numbers) => numbers,
            Self::Skew(numbers) => numbers,
        }
    }

    /// What the step does. A turn about no axis, or an impossible skew, does nothing.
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
            Self::Skew(numbers) => skew(
                numbers[0].to_radians(),
                vector(&numbers[1..]),
                vector(&numbers[4..]),
            )
            .unwrap_or_default(),
        }
    }
}

/// RenderMan's skew, which COLLADA adopts.
fn skew(angle: f64, tilted: DVec3, along: DVec3) -> Option<Transform> {
    let along = along.try_normalize()?;
    let across = tilted.reject_from_normalized(along).try_normalize()?;
    let before = libm::atan2(tilted.dot(along), tilted.dot(across));
    let after = before + angle;
    (libm::cos(after) > 1e-9).then(|| {
        let shift = along * (libm::tan(after) - libm::tan(before));
        Transform::from_mat3(
            DMat3::IDENTITY
                + DMat3::from_cols(shift * across.x, shift * across.y, shift * across.z),
        )
    })
}
