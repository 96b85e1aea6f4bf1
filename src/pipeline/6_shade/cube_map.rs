//! Cube mapping (Greene, 1986).
//!
//! In: a direction at each fragment. Out: the colour of the cube map in that direction.
//!
//! The direction's largest component, the *major axis*, selects a face. Dividing the other two by it
//! projects the direction onto that face.

use super::inputs::TextureBinding;
use super::interpolate::TextureCoordinates;
use super::texture::{RED, TextureUnit};
use crate::lanes::{
    Floats, FloatsExt, Ints, LANES, Mask, PerFragment, Select, Simd, SimdBase, Vec3s, kernel,
    lane_numbers, set_bits, vector_starts,
};
use crate::pipeline::frame::Frame;
use crate::scene::CubeMap;

/// A direction of any length at each fragment, and its derivatives along the screen's x and y.
#[derive(Default)]
pub(super) struct Directions {
    pub value: [PerFragment; 3],
    pub derivatives: [[PerFragment; 3]; 2],
}

#[derive(Default)]
pub(super) struct CubeMapUnit {
    /// The result.
    pub colour: [PerFragment; 4],
    faces: PerFragment<i32>,
    coordinates: TextureCoordinates,
    of_one_face: [PerFragment; 4],
    texture_unit: TextureUnit,
}

impl CubeMapUnit {
    /// Computes `colour`. Each face that any fragment needs is sampled for all of them. That is
    /// nearly always one face.
    pub fn sample<S: Simd>(
        &mut self,
        simd: S,
        cube_map: &CubeMap,
        frame: &Frame,
        directions: &Directions,
        len: usize,
    ) {
        kernel!(simd, {
            let needed = self.project(simd, directions, len);
            for (index, face) in set_bits(needed).enumerate() {
                let map = cube_map.faces().get(face);
                let Some(map) = map.and_then(|map| TextureBinding::new(map, false, frame)) else {
                    continue;
                };
                let target = if index == 0 {
                    &mut self.colour
                } else {
                    &mut self.of_one_face
                };
                self.texture_unit.sample_at::<S, RED>(
                    simd,
                    map,
                    &self.coordinates,
                    len,
                    [1.0; 4],
                    target,
                );
                if index > 0 {
                    for at in vector_starts(len) {
                        let is_on_face = self.faces.load(simd, at).simd_eq(face as i32);
                        let new = Vec3s::load(simd, &self.of_one_face, at);
                        let old = Vec3s::load(simd, &self.colour, at);
                        Vec3s::select(is_on_face, new, old).store(&mut self.colour, at);
                    }
                }
            }
        });
    }

    /// Computes each fragment's face and texture coordinates. Returns a bit for each face in use.
    ///
    /// ```text
    /// u     = (s / m + 1) / 2
    /// ∂u/∂x = (∂s/∂x - s / m * ∂m/∂x) / (2 m)
    /// ```
    #[inline(always)]
    fn project<S: Simd>(&mut self, simd: S, directions: &Directions, len: usize) -> u16 {
        let mut needed = Ints::splat(simd, 0);
        for at in vector_starts(len) {
            let direction = Vec3s::load(simd, &directions.value, at);
            let face = Face::of(direction);
            let [s, t, m] = face.axes(direction);
            let inv_m = 1.0 / m.at_least(f32::MIN_POSITIVE);
            let (s, t) = (s * inv_m, t * inv_m);
            let mut longest = Floats::splat(simd, 0.0);
            for derivative in &directions.derivatives {
                let [ds, dt, dm] = face.axes(Vec3s::load(simd, derivative, at));
                let (du, dv) = (ds - s * dm, dt - t * dm);
                longest = (du * du + dv * dv).at_least(longest);
            }
            self.coordinates.uv[0].store(at, s * 0.5 + 0.5);
            self.coordinates.uv[1].store(at, t * 0.5 + 0.5);
            self.coordinates
                .derivative_squared
                .store(at, longest * (inv_m * inv_m * 0.25));

            self.faces.store(at, face.by_face([0, 1, 2, 3, 4, 5]));
            let is_fragment = lane_numbers(simd).simd_lt((len - at).min(LANES) as i32);
            needed = is_fragment.select(needed | face.by_face([1, 2, 4, 8, 16, 32]), needed);
        }
        needed.iter().fold(0, |all, &bits| all | bits as u16)
    }
}

/// The face that each of 16 directions points to.
#[derive(Clone, Copy)]
struct Face<S: Simd> {
    is_x: Mask<S>,
    is_y: Mask<S>,
    /// The sign of the major axis: 1 or -1.
    sign: Floats<S>,
}

impl<S: Simd> Face<S> {
    #[inline(always)]
    fn of(direction: Vec3s<S>) -> Self {
        let size = direction.abs();
        let is_x = size.x.simd_gt(size.y.at_least(size.z));
        let is_y = !is_x & size.y.simd_gt(size.z);
        let major = is_x.select(direction.x, is_y.select(direction.y, direction.z));
        let one = Floats::splat(major.simd, 1.0);
        let sign = major.simd_lt(0.0).select(-one, one);
        Self { is_x, is_y, sign }
    }

    /// A vector's components along the face's right (s), down (t) and outward (m) axes.
    #[inline(always)]
    fn axes(self, Vec3s { x, y, z }: Vec3s<S>) -> [Floats<S>; 3] {
        let Self { is_x, is_y, sign } = self;
        [
            is_x.select(-z * sign, is_y.select(x, x * sign)),
            is_y.select(z * sign, -y),
            is_x.select(x, is_y.select(y, z)) * sign,
        ]
    }

    /// Selects one of six values, which are in the order +x, -x, +y, -y, +z, -z.
    #[inline(always)]
    fn by_face(self, values: [i32; 6]) -> Ints<S> {
        let simd = self.sign.simd;
        let is_negative = self.sign.simd_lt(0.0);
        let mut by_axis = [Ints::splat(simd, 0); 3];
        for (chosen, &[positive, negative]) in by_axis.iter_mut().zip(values.as_chunks().0) {
            *chosen = is_negative.select(Ints::splat(simd, negative), Ints::splat(simd, positive));
        }
        self.is_x
            .select(by_axis[0], self.is_y.select(by_axis[1], by_axis[2]))
    }
}
