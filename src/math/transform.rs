//! Affine transforms, and the coordinate axes of a world.

use glam::{DAffine3, DMat3, DVec3};

/// An affine transform, stored as a 4x3 matrix: a 3x3 linear part (`matrix3`) that rotates, scales
/// and shears, and then a `translation`.
///
/// In homogeneous coordinates it is a 4x4 matrix whose fourth row is `0 0 0 1`. That row is neither
/// stored nor multiplied, and the inverse needs only the inverse of the 3x3 part. Perspective is not
/// affine: see [`Projection`](super::Projection).
pub type Transform = DAffine3;

/// The inverse of a rigid transform, which only rotates, mirrors and translates.
///
/// Its 3x3 part R is orthonormal, so the inverse of R is its transpose. With t for the translation:
///
/// ```text
/// p' = R * p + t      so      p = transpose(R) * p' - transpose(R) * t
/// ```
pub fn rigid_inverse(transform: &Transform) -> Transform {
    let inverse_rotation = transform.matrix3.transpose();
    Transform::from_mat3_translation(
        inverse_rotation,
        -(inverse_rotation * transform.translation),
    )
}

/// The normal matrix: it transforms normals so that they stay perpendicular to a surface that
/// `transform` has scaled or sheared. It does not keep their length.
///
/// It is the inverse transpose of the 3x3 part M, times the absolute value of M's determinant. Without
/// that division it also works for a transform that flattens a model. With x, y and z for M's columns:
///
/// ```text
/// |det M| * transpose(inverse(M)) = sign(det M) * [y × z, z × x, x × y]
/// ```
pub fn normal_matrix(transform: &Transform) -> DMat3 {
    let matrix = transform.matrix3;
    let columns = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
    let [x, y, z] = normal_matrix_columns(columns, DVec3::cross, matrix.determinant() < 0.0);
    DMat3::from_cols(x, y, z)
}

/// The equation of [`normal_matrix`], for vectors of `f32` or `f64`.
#[inline(always)]
pub(crate) fn normal_matrix_columns<V: Copy + std::ops::Neg<Output = V>>(
    [x, y, z]: [V; 3],
    cross: impl Fn(V, V) -> V,
    is_mirrored: bool,
) -> [V; 3] {
    let [a, b, c] = [cross(y, z), cross(z, x), cross(x, y)];
    if is_mirrored { [-a, -b, -c] } else { [a, b, c] }
}

/// Which way z points when x points right and y up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub enum Handedness {
    /// Away from the viewer.
    #[default]
    Left,
    /// At the viewer.
    Right,
}

/// The axis that points up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum UpAxis {
    /// x is up and -y is right.
    X,
    /// y is up and x is right.
    #[default]
    Y,
    /// z is up and x is right.
    Z,
}

/// A world's coordinate convention. The default is left-handed with y up, like view space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Axes {
    /// Left- or right-handed.
    pub handedness: Handedness,
    /// Which axis is up.
    pub up: UpAxis,
}

impl Axes {
    /// The axes of most model files.
    pub const fn right_handed(up: UpAxis) -> Self {
        Self {
            handedness: Handedness::Right,
            up,
        }
    }

    /// An orthonormal basis. Its columns are this world's right, up and forward directions, for a
    /// viewer who stands in front of the scene.
    pub fn world_from_upright(self) -> DMat3 {
        let (right, up) = match self.up {
            UpAxis::X => (DVec3::NEG_Y, DVec3::X),
            UpAxis::Y => (DVec3::X, DVec3::Y),
            UpAxis::Z => (DVec3::X, DVec3::Z),
        };
        DMat3::from_cols(right, up, self.cross(right, up))
    }

    /// The unit vector that points up.
    pub fn up(self) -> DVec3 {
        self.world_from_upright().y_axis
    }

    /// The change of basis from the axes `model` to these. The model stays upright, and is not
    /// mirrored.
    pub fn world_from_model(self, model: Axes) -> Transform {
        Transform::from_mat3(self.world_from_upright() * model.world_from_upright().transpose())
    }

    /// The look-at transform: `world_from_view` for an eye that looks at `target` with the horizon
    /// level.
    ///
    /// Looking straight down puts the world's forward at the top of the picture. An eye that is at
    /// its target looks forward.
    pub fn look_at(self, eye: DVec3, target: DVec3) -> Transform {
        self.look_at_with_up(eye, target, self.up())
    }

    /// Like [`look_at`](Self::look_at), with `up` as the up vector. The columns of the result are:
    ///
    /// ```text
    /// forward = normalize(target - eye)
    /// right   = normalize(up × forward)       in a right-handed world, swap the factors
    /// up'     = forward × right               of both cross products
    /// eye
    /// ```
    pub fn look_at_with_up(self, eye: DVec3, target: DVec3, up: DVec3) -> Transform {
        let upright = self.world_from_upright();
        let forward = (target - eye).normalize_or(upright.z_axis);
        // If `up` is parallel to `forward`, use the world's up. If that is parallel too, use the
        // world's right.
        let right = [up, upright.y_axis]
            .map(|up| self.cross(up.normalize_or_zero(), forward))
            .into_iter()
            .find(|right| right.length_squared() > 1e-20)
            .map_or(upright.x_axis, DVec3::normalize);
        Transform::from_cols(right, self.cross(forward, right), forward, eye)
    }

    /// The cross product, with its sign chosen so that right × up = forward for either handedness.
    fn cross(self, a: DVec3, b: DVec3) -> DVec3 {
        match self.handedness {
            Handedness::Left => a.cross(b),
            Handedness::Right => b.cross(a),
        }
    }
}
