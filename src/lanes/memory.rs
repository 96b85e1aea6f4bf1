//! SIMD vectors in memory. The layout is the same for every instruction set.

use super::{Floats, Ints, LANES, Mask, Select, Simd, SimdBase, SimdMask, Uints, Vec3s};
use fearless_simd::Bytes;
use glam::Vec3;

/// A type that a lane can hold.
pub(crate) trait Element: bytemuck::Pod + Default {
    type Vector<S: Simd>: SimdBase<S, Element = Self, Array = [Self; LANES]>;
}

impl Element for f32 {
    type Vector<S: Simd> = Floats<S>;
}

impl Element for i32 {
    type Vector<S: Simd> = Ints<S>;
}

impl Element for u32 {
    type Vector<S: Simd> = Uints<S>;
}

/// Storage for one SIMD vector, aligned to a cache line.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(crate) struct Lanes<T>(pub [T; LANES]);

impl<T: Element> Lanes<T> {
    pub const fn splat(value: T) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> T::Vector<S> {
        T::Vector::from_slice(simd, &self.0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, vector: impl SimdBase<S, Element = T>) {
        vector.store_slice(&mut self.0);
    }

    /// Swaps the lanes in which `mask` is true, by XOR. `select` would compile to masked stores,
    /// which are slow on AVX2.
    #[inline(always)]
    pub fn swap<S: Simd>(&mut self, mask: Mask<S>, other: &mut Self) {
        let mask = mask.to_vector();
        let a = Ints::from_slice(mask.simd, bytemuck::cast_slice(&self.0));
        let b = Ints::from_slice(mask.simd, bytemuck::cast_slice(&other.0));
        let difference = (a ^ b) & mask;
        (a ^ difference).store_slice(bytemuck::cast_slice_mut(&mut self.0));
        (b ^ difference).store_slice(bytemuck::cast_slice_mut(&mut other.0));
    }

    /// A masked store: writes only the lanes in which `mask` is true.
    #[inline(always)]
    pub fn replace<S: Simd, V: SimdBase<S, Element = T>>(&mut self, mask: V::Mask, vector: V) {
        self.store(mask.select(vector, V::from_slice(vector.token(), &self.0)));
    }
}

impl Lanes<f32> {
    /// Like [`replace`](Self::replace), for a hot loop: by XOR, where `mask` has all bits set.
    #[inline(always)]
    pub fn merge<S: Simd>(&mut self, mask: Ints<S>, vector: Floats<S>) {
        let old: Ints<S> = self.load(mask.simd).bitcast();
        self.store((old ^ ((old ^ vector.bitcast::<Ints<S>>()) & mask)).bitcast::<Floats<S>>());
    }

    /// Writes the x, y and z of a 3D vector to one lane of the three `axes`.
    #[inline(always)]
    pub fn set_vector(axes: &mut [Self; 3], lane: usize, vector: Vec3) {
        [axes[0].0[lane], axes[1].0[lane], axes[2].0[lane]] = vector.to_array();
    }
}

/// The number of fragments in a *packet*, which are shaded together. It is small enough that all
/// their arrays fit in the L1 cache.
pub(crate) const PACKET: usize = 256;

/// One value for each fragment of a packet. There are 16 spare values at the end, so that a whole
/// vector can be stored at any index up to [`PACKET`].
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(crate) struct PerFragment<T = f32>(pub [T; PACKET + LANES]);

impl<T: Element> Default for PerFragment<T> {
    fn default() -> Self {
        Self([T::default(); _])
    }
}

impl<T: Element> PerFragment<T> {
    /// The 16 values that start at index `at`.
    #[inline(always)]
    pub fn window(&self, at: usize) -> &[T; LANES] {
        &self.0[at.min(PACKET)..].as_chunks().0[0]
    }

    #[inline(always)]
    pub fn window_mut(&mut self, at: usize) -> &mut [T; LANES] {
        &mut self.0[at.min(PACKET)..].as_chunks_mut().0[0]
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, at: usize) -> T::Vector<S> {
        T::Vector::from_slice(simd, self.window(at))
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, at: usize, vector: impl SimdBase<S, Element = T>) {
        vector.store_slice(self.window_mut(at));
    }
}

impl<S: Simd> Vec3s<S> {
    #[inline(always)]
    pub(crate) fn from_lanes(simd: S, [x, y, z]: &[Lanes<f32>; 3]) -> Self {
        Self {
            x: x.load(simd),
            y: y.load(simd),
            z: z.load(simd),
        }
    }

    #[inline(always)]
    pub(crate) fn store_lanes(self, [x, y, z]: &mut [Lanes<f32>; 3]) {
        x.store(self.x);
        y.store(self.y);
        z.store(self.z);
    }

    /// Loads from the first three of `arrays`.
    #[inline(always)]
    pub(crate) fn load(simd: S, arrays: &[PerFragment], at: usize) -> Self {
        Self {
            x: arrays[0].load(simd, at),
            y: arrays[1].load(simd, at),
            z: arrays[2].load(simd, at),
        }
    }

    /// Stores to the first three of `arrays`.
    #[inline(always)]
    pub(crate) fn store(self, arrays: &mut [PerFragment], at: usize) {
        arrays[0].store(at, self.x);
        arrays[1].store(at, self.y);
        arrays[2].store(at, self.z);
    }
}

/// The index at which each vector of a packet of `len` fragments starts. In the last vector, the
/// lanes past `len` hold unspecified values, and their results are ignored.
#[inline(always)]
pub(crate) fn vector_starts(len: usize) -> impl Iterator<Item = usize> {
    (0..len.min(PACKET).div_ceil(LANES)).map(|vector| vector * LANES)
}
