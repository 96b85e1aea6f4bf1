//! Which texels a fragment reads, and how much of each: wrapping, the choice of mip level, and filter weights.
//!
//! In: texture coordinates and their derivatives. Out: for each fragment, 2x2 texels of one level or of two, with weights
//! that add up to the same for all. Positions, levels and weights are fixed-point numbers.

use super::Packed;
use super::interpolate::Coordinates;
use super::recipe::MapUse;
use crate::lanes::{
    Floats, FloatsExt, Ints, LANES, Lanes, STRIP, Select, Simd, SimdBase, SimdFloat, SimdInt,
    SimdMask, Strip, Uints, kernel, lookup, share_of_halves, vector_starts,
};
use crate::scene::{Filter, Mipmaps, Sampler, Texel, Texture, Wrap};
use fearless_simd::Bytes;

/// The fixed-point format of positions. A position's low half is the fraction.
const TEXEL_BITS: u32 = 16;
const TEXEL: i32 = 1 << TEXEL_BITS;
const _: () = assert!((Texture::MAX_SIDE as i64 + 1) * TEXEL as i64 <= i32::MAX as i64);
/// That of levels and weights.
const FRACTION_BITS: u32 = 15;
const ONE: i32 = 1 << FRACTION_BITS;
/// What the weights of one fragment's texels add up to, exactly.
pub(super) const WHOLE_WEIGHT: i32 = ONE - 1;

/// The 2x2 texels that 16 fragments read from one mip level.
#[derive(Clone, Copy, Default)]
pub(super) struct Footprint {
    /// The index of the top left texel.
    pub index: Lanes<u32>,
    /// For the left and the right column: the upper texel's weight in the low half, the lower one's in the high half.
    pub weights: [Lanes<i32>; 2],
}

/// The level of detail, and the coordinates after wrapping.
#[derive(Default)]
struct Located {
    detail: Strip<i32>,
    uv: [Strip; 2],
}

impl Located {
    #[inline(always)]
    fn texels<'a, S: Simd>(
        &self,
        simd: S,
        levels: &'a LevelTables,
        sampler: Sampler,
        at: usize,
    ) -> Texels<'a, S> {
        Texels {
            levels,
            sampler,
            uv: [self.uv[0].load(simd, at), self.uv[1].load(simd, at)],
            detail: self.detail.load(simd, at),
        }
    }
}

/// The footprints of a strip.
#[derive(Default)]
pub(super) struct Footprints {
    located: Located,
    /// For each vector: the finer level's, and the coarser one's; and how many of the two any lane uses.
    footprints: [[Footprint; 2]; STRIP / LANES],
    levels: [usize; STRIP / LANES],
    vectors: usize,
}

impl Footprints {
    /// For each vector of the strip, one footprint or two.
    #[inline(always)]
    pub fn by_vector(&self) -> impl Iterator<Item = (&Footprint, Option<&Footprint>)> {
        let used = self.footprints.iter().zip(&self.levels).take(self.vectors);
        used.map(|([fine, coarse], &levels)| (fine, (levels > 1).then_some(coarse)))
    }

    pub fn locate<S: Simd>(
        &mut self,
        simd: S,
        mipmaps: &Mipmaps,
        sampler: Sampler,
        coordinates: &Coordinates,
        len: usize,
    ) {
        kernel!(simd, {
            for at in vector_starts(len) {
                self.located
                    .detail
                    .store(at, level_of_detail(simd, mipmaps, coordinates, at));
                for ((wrapped, uv), wrap) in self
                    .located
                    .uv
                    .iter_mut()
                    .zip(&coordinates.uv)
                    .zip(sampler.wrap)
                {
                    wrapped.store(at, folded(uv.load(simd, at), wrap));
                }
            }
            self.vectors = len.div_ceil(LANES);
            // The leftovers after the last fragment ask for the smallest level, so as not to want one that is left out.
            self.located.detail.store(len, Ints::splat(simd, i32::MAX));
            // The usual sampler gets a copy of the loop with no branch on it.
            match sampler {
                Sampler::TRILINEAR => self.find_footprints(simd, mipmaps, Sampler::TRILINEAR, len),
                _ => self.find_footprints(simd, mipmaps, sampler, len),
            }
        });
    }

    #[inline(always)]
    fn find_footprints<S: Simd>(
        &mut self,
        simd: S,
        mipmaps: &Mipmaps,
        sampler: Sampler,
        len: usize,
    ) {
        let levels = &LevelTables::of(mipmaps);
        for (vector, at) in vector_starts(len).enumerate() {
            let (texels, [fine, coarse]) = (
                self.located.texels(simd, levels, sampler, at),
                &mut self.footprints[vector],
            );
            let level = level_read(texels.detail, mipmaps, sampler);
            let (finer, coarse_weight) = (level >> FRACTION_BITS, level & (ONE - 1));
            texels.footprint(finer, WHOLE_WEIGHT - coarse_weight, fine);
            self.levels[vector] = 1;
            if coarse_weight.simd_gt(0).any_true() {
                texels.footprint(finer + 1, coarse_weight, coarse);
                self.levels[vector] = 2;
            }
        }
    }

    /// If the strip reads a level that is not stored, copies all its texels to `gathered` and points its footprints there.
    pub fn gather<S: Simd>(
        &mut self,
        simd: S,
        mipmaps: &Mipmaps,
        sampler: Sampler,
        len: usize,
        gathered: &mut [Vec<Texel>; 2],
    ) {
        kernel!(simd, {
            let mut finest = Ints::splat(simd, i32::MAX);
            for at in vector_starts(len) {
                finest = finest.min(level_read(
                    self.located.detail.load(simd, at),
                    mipmaps,
                    sampler,
                ));
            }
            if finest.simd_ge(mipmaps.first_level as i32 * ONE).all_true() {
                return;
            }
            let levels = &LevelTables::of(mipmaps);
            for (vector, at) in vector_starts(len).enumerate() {
                let texels = self.located.texels(simd, levels, sampler, at);
                let finer = level_read(texels.detail, mipmaps, sampler) >> FRACTION_BITS;
                for (footprint, level) in self.footprints[vector]
                    .iter_mut()
                    .zip([finer, finer + 1])
                    .take(self.levels[vector])
                {
                    let (x, y) = (
                        texels.position(0, level) >> TEXEL_BITS,
                        texels.position(1, level) >> TEXEL_BITS,
                    );
                    for (lane, index) in footprint.index.0.iter_mut().enumerate() {
                        *index = gathered[0].len() as u32;
                        let square = mipmaps
                            .square(level[lane] as usize, [x[lane] as usize, y[lane] as usize]);
                        gathered
                            .iter_mut()
                            .zip(square)
                            .for_each(|(row, texels)| row.extend(texels));
                    }
                }
            }
        });
    }
}

/// The base-2 logarithm of how many texels one pixel steps over, in the direction where that is most.
#[inline(always)]
fn level_of_detail<S: Simd>(
    simd: S,
    mipmaps: &Mipmaps,
    coordinates: &Coordinates,
    at: usize,
) -> Ints<S> {
    let width = mipmaps.full_size().x;
    let texels_squared =
        (coordinates.step_squared.load(simd, at) * (width * width)).at_most(f32::MAX);
    // A float's bits are its exponent and then its fraction f: nearly its logarithm, here with 16 bits after the point.
    let rough = (texels_squared.bitcast::<Ints<S>>() - 1f32.to_bits() as i32)
        >> (f32::MANTISSA_DIGITS - 1 - 16);
    // log2(1 + f) is about f + 0.3466 f (1 - f). In the low half, `rough` is f and `!rough` is 1 - f.
    let bulge = Ints::splat(simd, (0.3466 * 65536.0) as i32);
    let parabola = share_of_halves(share_of_halves(bulge, rough), !rough);
    // Halving takes the square root.
    (rough + parabola) >> (16 - FRACTION_BITS + 1)
}

#[inline(always)]
fn level_read<S: Simd>(detail: Ints<S>, mipmaps: &Mipmaps, sampler: Sampler) -> Ints<S> {
    let level = detail.max(0).min(if sampler.mipmaps.is_some() {
        mipmaps.last_level as i32 * ONE
    } else {
        0
    });
    if sampler.mipmaps == Some(Filter::Nearest) {
        (level + ONE / 2) & -ONE
    } else {
        level
    }
}

/// The mip level that each fragment reads of its base map, if it has one.
pub(in crate::pipeline) fn mip_level<S: Simd>(simd: S, strip: &Packed) -> Option<Strip> {
    kernel!(simd, {
        let (
            MapUse {
                mipmaps, sampler, ..
            },
            mut levels,
        ) = (strip.recipe.base?, Strip::default());
        for at in vector_starts(strip.fragments.len) {
            let detail = level_of_detail(simd, mipmaps, strip.base_coordinates(), at);
            levels.store(
                at,
                level_read(detail, mipmaps, sampler).to_float::<Floats<S>>() / ONE as f32,
            );
        }
        Some(levels)
    })
}

/// Brings a coordinate into the range 0 to 1.
#[inline(always)]
fn folded<S: Simd>(coordinate: Floats<S>, wrap: Wrap) -> Floats<S> {
    match wrap {
        Wrap::Repeat => (coordinate - coordinate.floor()).at_least(0.0),
        Wrap::Clamp => coordinate.saturated(),
        Wrap::Mirror => (coordinate - (coordinate * 0.5).round_ties_even() * 2.0)
            .abs()
            .at_least(0.0),
    }
}

struct LevelTables {
    stride: i32,
    /// The bits of [`Mipmaps::start`], and the sizes as positions.
    start: Lanes<f32>,
    size: [Lanes<f32>; 2],
}

impl LevelTables {
    #[inline(always)]
    fn of(mipmaps: &Mipmaps) -> Self {
        let mut size = mipmaps.size;
        size.iter_mut()
            .flat_map(|size| &mut size.0)
            .for_each(|texels| *texels *= TEXEL as f32);
        Self {
            stride: mipmaps.stride as i32,
            start: Lanes(bytemuck::cast(mipmaps.start.0)),
            size,
        }
    }
}

struct Texels<'a, S: Simd> {
    levels: &'a LevelTables,
    sampler: Sampler,
    uv: [Floats<S>; 2],
    detail: Ints<S>,
}

impl<S: Simd> Texels<'_, S> {
    /// Shares `weight` among four texels of `level`. Each share is what another leaves, so none is lost to rounding.
    #[inline(always)]
    fn footprint(&self, level: Ints<S>, weight: Ints<S>, footprint: &mut Footprint) {
        let (x, y) = (self.position(0, level), self.position(1, level));
        let index = (y >> TEXEL_BITS) * self.levels.stride + (x >> TEXEL_BITS);
        footprint
            .index
            .store(index.cast_unsigned() + lookup(&self.levels.start, level).bitcast::<Uints<S>>());
        let lower = share_of_halves(weight, y);
        let rows = (weight - lower) | lower << 16;
        let right = share_of_halves(rows, (x & (TEXEL - 1)) | x << 16);
        footprint.weights[0].store(rows - right);
        footprint.weights[1].store(right);
    }

    /// Along one axis, in texels from the centre of the border's.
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
            [Filter::Linear, Filter::Nearest] => self.detail.simd_gt(0).select(nearest, position),
            [Filter::Nearest, Filter::Linear] => self.detail.simd_gt(0).select(position, nearest),
        }
    }
}
