//! Texture addressing: the wrap mode, the mip level, and the texels and weights of the filter.
//!
//! In: texture coordinates and their derivatives. Out: a *footprint* for each fragment in one mip
//! level or in two: 2x2 texels with their bilinear weights. All numbers are in fixed point.

use super::Packet;
use super::inputs::TextureBinding;
use super::interpolate::TextureCoordinates;
use crate::derived::{MAX_TEXTURE_SIDE, Mipmaps, Texel};
use crate::lanes::{
    Floats, FloatsExt, Ints, LANES, Lanes, PACKET, PerFragment, Select, Simd, SimdBase, SimdFloat,
    SimdInt, SimdMask, Uints, kernel, lookup, mul_high_u16, vector_starts,
};
use crate::scene::{Filter, Sampler, Wrap};
use fearless_simd::Bytes;

/// Positions in a texture are in 16.16 fixed point.
const TEXEL_BITS: u32 = 16;
const TEXEL: i32 = 1 << TEXEL_BITS;
const _: () = assert!((MAX_TEXTURE_SIDE as i64 + 1) * TEXEL as i64 <= i32::MAX as i64);
/// Mip levels and weights have 15 bits after the point.
const FRACTION_BITS: u32 = 15;
const ONE: i32 = 1 << FRACTION_BITS;
/// The exact sum of the weights of one fragment's texels.
pub(super) const WEIGHT_SUM: i32 = ONE - 1;

/// The 2x2 texels that each of 16 fragments reads from one mip level.
#[derive(Clone, Copy, Default)]
pub(super) struct Footprint {
    /// The index of the top left texel.
    pub index: Lanes<u32>,
    /// For the left and the right column: the weight of the upper texel in the low 16 bits, and that
    /// of the lower texel in the high 16 bits.
    pub weights: [Lanes<i32>; 2],
}

/// The level of detail and the wrapped texture coordinates of each fragment.
#[derive(Default)]
struct Lookups {
    lod: PerFragment<i32>,
    uv: [PerFragment; 2],
}

impl Lookups {
    #[inline(always)]
    fn load<'a, S: Simd>(
        &self,
        simd: S,
        levels: &'a LevelTables,
        sampler: Sampler,
        at: usize,
    ) -> Lookup<'a, S> {
        let uv = [self.uv[0].load(simd, at), self.uv[1].load(simd, at)];
        Lookup {
            levels,
            sampler,
            uv,
            lod: self.lod.load(simd, at),
        }
    }
}

/// The footprints of a packet.
#[derive(Default)]
pub(super) struct Footprints {
    lookups: Lookups,
    /// By vector of 16 fragments: in the finer level, and in the coarser one.
    footprints: [[Footprint; 2]; PACKET / LANES],
    /// By vector: how many of those two any lane uses.
    level_counts: [usize; PACKET / LANES],
    vectors: usize,
}

impl Footprints {
    /// For each vector of the packet, one footprint or two.
    #[inline(always)]
    pub fn by_vector(&self) -> impl Iterator<Item = (&Footprint, Option<&Footprint>)> {
        let used = self
            .footprints
            .iter()
            .zip(&self.level_counts)
            .take(self.vectors);
        used.map(|([fine, coarse], &count)| (fine, (count > 1).then_some(coarse)))
    }

    pub fn compute<S: Simd>(
        &mut self,
        simd: S,
        mipmaps: &Mipmaps,
        sampler: Sampler,
        coordinates: &TextureCoordinates,
        len: usize,
    ) {
        kernel!(simd, {
            for at in vector_starts(len) {
                self.lookups
                    .lod
                    .store(at, level_of_detail(simd, mipmaps, coordinates, at));
                for axis in 0..2 {
                    let coordinate = coordinates.uv[axis].load(simd, at);
                    self.lookups.uv[axis].store(at, wrap(coordinate, sampler.wrap[axis]));
                }
            }
            self.vectors = len.div_ceil(LANES);
            // The unused lanes after the last fragment read the coarsest level, which is always stored.
            self.lookups.lod.store(len, Ints::splat(simd, i32::MAX));
            // The usual sampler gets a copy of the loop without branches on its settings.
            match sampler {
                Sampler::TRILINEAR => self.compute_weights(simd, mipmaps, Sampler::TRILINEAR, len),
                _ => self.compute_weights(simd, mipmaps, sampler, len),
            }
        });
    }

    /// Trilinear filtering weights the two nearest levels by the fractional part of the level.
    #[inline(always)]
    fn compute_weights<S: Simd>(
        &mut self,
        simd: S,
        mipmaps: &Mipmaps,
        sampler: Sampler,
        len: usize,
    ) {
        let levels = &LevelTables::new(mipmaps);
        for (vector, at) in vector_starts(len).enumerate() {
            let lookup = self.lookups.load(simd, levels, sampler, at);
            let [fine, coarse] = &mut self.footprints[vector];
            let level = select_level(lookup.lod, mipmaps, sampler);
            let fine_level = level >> FRACTION_BITS;
            let coarse_weight = level & (ONE - 1);
            lookup.footprint(fine_level, WEIGHT_SUM - coarse_weight, fine);
            self.level_counts[vector] = 1;
            if coarse_weight.simd_gt(0).any_true() {
                lookup.footprint(fine_level + 1, coarse_weight, coarse);
                self.level_counts[vector] = 2;
            }
        }
    }

    /// If the packet reads a level that is not stored, this computes all its texels into `rows` (the
    /// upper and the lower row of each footprint), and makes the footprints point there.
    pub fn fill_missing_levels<S: Simd>(
        &mut self,
        simd: S,
        mipmaps: &Mipmaps,
        sampler: Sampler,
        len: usize,
        rows: &mut [Vec<Texel>; 2],
    ) {
        kernel!(simd, {
            let mut finest = Ints::splat(simd, i32::MAX);
            for at in vector_starts(len) {
                finest = finest.min(select_level(
                    self.lookups.lod.load(simd, at),
                    mipmaps,
                    sampler,
                ));
            }
            if finest.simd_ge(mipmaps.first_level as i32 * ONE).all_true() {
                return;
            }
            let levels = &LevelTables::new(mipmaps);
            for (vector, at) in vector_starts(len).enumerate() {
                let lookup = self.lookups.load(simd, levels, sampler, at);
                let fine = select_level(lookup.lod, mipmaps, sampler) >> FRACTION_BITS;
                let footprints = &mut self.footprints[vector][..self.level_counts[vector]];
                for (footprint, level) in footprints.iter_mut().zip([fine, fine + 1]) {
                    let x = lookup.position(0, level) >> TEXEL_BITS;
                    let y = lookup.position(1, level) >> TEXEL_BITS;
                    for (lane, index) in footprint.index.0.iter_mut().enumerate() {
                        *index = rows[0].len() as u32;
                        let top_left = [x[lane] as usize, y[lane] as usize];
                        let [upper, lower] = mipmaps.texels_2x2(level[lane] as usize, top_left);
                        rows[0].extend(upper);
                        rows[1].extend(lower);
                    }
                }
            }
        });
    }
}

/// The level of detail (LOD), from the number of texels that a step of one pixel moves across.
///
/// ```text
/// lod = log₂(width * max(|∂uv/∂x|, |∂uv/∂y|))
/// ```
#[inline(always)]
fn level_of_detail<S: Simd>(
    simd: S,
    mipmaps: &Mipmaps,
    coordinates: &TextureCoordinates,
    at: usize,
) -> Ints<S> {
    let width = mipmaps.full_size().x;
    let derivative_squared = coordinates.derivative_squared.load(simd, at);
    let texels_squared = (derivative_squared * (width * width)).at_most(f32::MAX);
    // The bits of the float 2ᵉ (1 + f), read as an integer, give e + f: nearly its logarithm.
    let bits = texels_squared.bitcast::<Ints<S>>() - 1f32.to_bits() as i32;
    let e_plus_f = bits >> (f32::MANTISSA_DIGITS - 1 - 16);
    // log₂(1 + f) is about f + 0.3466 f (1 - f). The low 16 bits are f, and inverted they are 1 - f.
    let coefficient = Ints::splat(simd, (0.3466 * 65536.0) as i32);
    let correction = mul_high_u16(mul_high_u16(coefficient, e_plus_f), !e_plus_f);
    // Halving the logarithm takes the square root.
    (e_plus_f + correction) >> (16 - FRACTION_BITS + 1)
}

/// The level that is read: the LOD, clamped to the chain, and rounded if the sampler says so.
#[inline(always)]
fn select_level<S: Simd>(lod: Ints<S>, mipmaps: &Mipmaps, sampler: Sampler) -> Ints<S> {
    let last = if sampler.mipmaps.is_some() {
        mipmaps.last_level as i32 * ONE
    } else {
        0
    };
    let level = lod.max(0).min(last);
    if sampler.mipmaps == Some(Filter::Nearest) {
        (level + ONE / 2) & -ONE
    } else {
        level
    }
}

/// The mip level that each fragment reads from its base map, if it has one.
pub(in crate::pipeline) fn mip_level<S: Simd>(simd: S, packet: &Packet) -> Option<PerFragment> {
    kernel!(simd, {
        let TextureBinding {
            mipmaps, sampler, ..
        } = packet.inputs.base?;
        let mut levels = PerFragment::default();
        for at in vector_starts(packet.fragments.len) {
            let lod = level_of_detail(simd, mipmaps, packet.base_coordinates(), at);
            let level: Floats<S> = select_level(lod, mipmaps, sampler).to_float();
            levels.store(at, level / ONE as f32);
        }
        Some(levels)
    })
}

/// Brings a texture coordinate into the range 0 to 1.
#[inline(always)]
fn wrap<S: Simd>(coordinate: Floats<S>, mode: Wrap) -> Floats<S> {
    match mode {
        Wrap::Repeat => (coordinate - coordinate.floor()).at_least(0.0),
        Wrap::Clamp => coordinate.saturated(),
        Wrap::Mirror => (coordinate - (coordinate * 0.5).round_ties_even() * 2.0)
            .abs()
            .at_least(0.0),
    }
}

/// The layout of a mipmap chain, by level, in the form that [`lookup`] takes.
struct LevelTables {
    stride: i32,
    /// The bits of [`Mipmaps::start`].
    start: Lanes<f32>,
    /// By axis, in 16.16 fixed point.
    size: [Lanes<f32>; 2],
}

impl LevelTables {
    #[inline(always)]
    fn new(mipmaps: &Mipmaps) -> Self {
        let mut size = mipmaps.size;
        for texels in size.iter_mut().flat_map(|size| &mut size.0) {
            *texels *= TEXEL as f32;
        }
        Self {
            stride: mipmaps.stride as i32,
            start: Lanes(bytemuck::cast(mipmaps.start.0)),
            size,
        }
    }
}

/// The texture lookups of 16 fragments.
struct Lookup<'a, S: Simd> {
    levels: &'a LevelTables,
    sampler: Sampler,
    uv: [Floats<S>; 2],
    lod: Ints<S>,
}

impl<S: Simd> Lookup<'_, S> {
    /// Divides `weight` among four texels of `level`. With fx and fy for the fractional parts of the
    /// position, the bilinear weights are
    ///
    /// ```text
    /// (1 - fx) (1 - fy)    fx (1 - fy)
    /// (1 - fx) fy          fx fy
    /// ```
    ///
    /// Each `1 - f` part is found by subtraction, so rounding never changes the sum.
    #[inline(always)]
    fn footprint(&self, level: Ints<S>, weight: Ints<S>, footprint: &mut Footprint) {
        let (x, y) = (self.position(0, level), self.position(1, level));
        let in_level = (y >> TEXEL_BITS) * self.levels.stride + (x >> TEXEL_BITS);
        let start = lookup(&self.levels.start, level).bitcast::<Uints<S>>();
        footprint.index.store(in_level.cast_unsigned() + start);

        let lower = mul_high_u16(weight, y);
        let rows = (weight - lower) | (lower << 16);
        let right = mul_high_u16(rows, (x & (TEXEL - 1)) | (x << 16));
        footprint.weights[0].store(rows - right);
        footprint.weights[1].store(right);
    }

    /// The position along one axis, in texels from the centre of the first texel of the border.
    #[inline(always)]
    fn position(&self, axis: usize, level: Ints<S>) -> Ints<S> {
        let size = lookup(&self.levels.size[axis], level);
        let mut position = (self.uv[axis] * size).to_int::<Ints<S>>() + TEXEL / 2;
        if self.sampler.wrap[axis] != Wrap::Repeat {
            position = position.max(TEXEL).min(size.to_int::<Ints<S>>());
        }
        let nearest = (position + TEXEL / 2).min(size.to_int::<Ints<S>>()) & -TEXEL;
        match [self.sampler.magnify, self.sampler.minify] {
            [Filter::Linear, Filter::Linear] => position,
            [Filter::Nearest, Filter::Nearest] => nearest,
            [Filter::Linear, Filter::Nearest] => self.lod.simd_gt(0).select(nearest, position),
            [Filter::Nearest, Filter::Linear] => self.lod.simd_gt(0).select(position, nearest),
        }
    }
}
