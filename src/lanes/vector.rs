//! Sixteen 3D vectors as a structure of arrays, with the usual vector operations.

use super::{Floats, FloatsExt, Mask, Select, Simd, SimdBase, SimdFloat};
use glam::{Affine3, Mat3, Vec3};
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

/// Sixteen points, directions or colours. `*` and `/` work component by component.
#[derive(Clone, Copy, Debug)]
pub struct Vec3s<S: Simd> {
    /// x, or red.
    pub x: Floats<S>,
    /// y, or green.
    pub y: Floats<S>,
    /// z, or blue.
    pub z: Floats<S>,
}

impl<S: Simd> Vec3s<S> {
    /// The same vector in every lane.
    #[inline(always)]
    pub fn splat(simd: S, vector: Vec3) -> Self {
        Self {
            x: Floats::splat(simd, vector.x),
            y: Floats::splat(simd, vector.y),
            z: Floats::splat(simd, vector.z),
        }
    }

    /// The vector in one lane.
    #[inline(always)]
    pub(crate) fn lane(&self, lane: usize) -> Vec3 {
        Vec3::new(self.x[lane], self.y[lane], self.z[lane])
    }

    /// The absolute value of each component.
    #[inline(always)]
    #[must_use]
    pub fn abs(self) -> Self {
        Self {
            x: self.x.abs(),
            y: self.y.abs(),
            z: self.z.abs(),
        }
    }

    /// Each component clamped between `min` and `max`; `min` if it is NaN.
    #[inline(always)]
    #[must_use]
    pub fn clamp(self, min: f32, max: f32) -> Self {
        Self {
            x: self.x.at_least(min).at_most(max),
            y: self.y.at_least(min).at_most(max),
            z: self.z.at_least(min).at_most(max),
        }
    }

    /// The dot product.
    #[inline(always)]
    pub fn dot(self, other: Self) -> Floats<S> {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    /// The cross product.
    #[inline(always)]
    #[must_use]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    /// Scaled to length 1. Zero stays zero.
    #[inline(always)]
    #[must_use]
    pub fn normalize(self) -> Self {
        self * (1.0 / self.dot(self).at_least(f32::MIN_POSITIVE).sqrt())
    }

    /// Linear interpolation: `self` at `t` = 0, `other` at `t` = 1.
    #[inline(always)]
    #[must_use]
    pub fn lerp(self, other: Self, t: Floats<S>) -> Self {
        self + (other - self) * t
    }

    /// `if_true` where the mask is set, and `if_false` elsewhere.
    #[inline(always)]
    pub fn select(mask: Mask<S>, if_true: Self, if_false: Self) -> Self {
        Self {
            x: mask.select(if_true.x, if_false.x),
            y: mask.select(if_true.y, if_false.y),
            z: mask.select(if_true.z, if_false.z),
        }
    }

    /// Multiplies the vectors by a 3x3 matrix.
    #[inline(always)]
    pub(crate) fn transform_vector(self, matrix: &Mat3) -> Self {
        let simd = self.x.simd;
        Self::splat(simd, matrix.x_axis) * self.x
            + Self::splat(simd, matrix.y_axis) * self.y
            + Self::splat(simd, matrix.z_axis) * self.z
    }

    /// Applies an affine transform to the points: nine multiplications and nine additions.
    #[inline(always)]
    pub(crate) fn transform_point(self, transform: &Affine3) -> Self {
        self.transform_vector(&transform.matrix3) + transform.translation
    }
}

/// Defines an operator with another `Vec3s`, with one `Vec3` for all lanes, and with one number for all components.
macro_rules! componentwise {
    ($Operator:ident $method:ident, $Assign:ident $assign:ident) => {
        componentwise!(@impl $Operator $method, Vec3s<S>, other => [other.x, other.y, other.z]);
        componentwise!(@impl $Operator $method, Vec3, other => [other.x, other.y, other.z]);
        componentwise!(@impl $Operator $method, Floats<S>, other => [other; 3]);
        componentwise!(@impl $Operator $method, f32, other => [other; 3]);

        impl<S: Simd, Other> $Assign<Other> for Vec3s<S>
        where
            Self: $Operator<Other, Output = Self>,
        {
            #[inline(always)]
            fn $assign(&mut self, other: Other) {
                *self = self.$method(other);
            }
        }
    };
    (@impl $Operator:ident $method:ident, $Other:ty, $other:ident => $components:expr) => {
        impl<S: Simd> $Operator<$Other> for Vec3s<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $other: $Other) -> Self {
                let [x, y, z] = $components;
                Self { x: self.x.$method(x), y: self.y.$method(y), z: self.z.$method(z) }
            }
        }
    };
}

componentwise!(Add add, AddAssign add_assign);
componentwise!(Sub sub, SubAssign sub_assign);
componentwise!(Mul mul, MulAssign mul_assign);
componentwise!(Div div, DivAssign div_assign);

impl<S: Simd> Neg for Vec3s<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self {
            x: -self.x,
            y: -self.y,
            z: -self.z,
        }
    }
}
