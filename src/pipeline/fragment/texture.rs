//! Texture sampling: nearest, bilinear and trilinear (Williams, 1983).
//!
//! In: texture coordinates and their derivatives. Out: linear RGBA. One loop finds each fragment's texels and
//! their weights, and a second fetches and sums them, so that many fetches are in flight at once.

use super::Packed;
use super::interpolate::{Coordinates, Fragments};
use super::recipe::MapUse;
use crate::lanes::{
    Floats, FloatsExt, Ints, LANES, Lanes, Mask, STRIP, Select, Simd, SimdBase, SimdFloat, SimdInt, SimdMask, Strip,
    Uints, by_component, kernel, lookup, quartets, vector_starts,
};
use crate::scene::{Filter, Mipmaps, Sampler, TEXEL_ONE, Wrap};
use fearless_simd::{Bytes, SimdIntWiden, i16x32, u8x64};

/// What the weights of one fragment's texels add up to, exactly.
const WHOLE_WEIGHT: i32 = i16::MAX as i32;
/// Takes a sum of texels times weights to the range 0 to 1.
const PER_SUM: f32 = 1.0 / (WHOLE_WEIGHT * TEXEL_ONE as i32) as f32;
const _: () = assert!((WHOLE_WEIGHT * TEXEL_ONE as i32) as f32 * PER_SUM == 1.0, "solid stays solid");

/// The 2x2 texels that 16 fragments read from one mip level.
#[derive(Clone, Copy, Default)]
struct Footprint {
    /// The index of the top left texel.
    index: Lanes<u32>,
    /// For the upper and the lower row: the left texel's weight in the low half, the right one's in the high half.
    weights: [Lanes<i32>; 2],
}

#[derive(Default)]
pub(super) struct TextureUnit {
    /// For each vector of the strip: the finer level, the coarser one, and how many of the two are used.
    footprints: [([Footprint; 2], usize); STRIP / LANES],
}

impl TextureUnit {
    /// Sets `colour` to the map's colour times `factor`. With `FIRST` at 3, only alpha is read.
    #[inline(always)]
    pub fn sample<S: Simd, const FIRST: usize>(
        &mut self,
        simd: S,
        MapUse { map, sampler, channel }: MapUse,
        fragments: &Fragments,
        factor: [f32; 4],
        colour: &mut [Strip; 4],
    ) {
        let mipmaps = map.texture.mipmaps();
        self.locate(simd, mipmaps, sampler, &fragments.channels[channel], fragments.len);
        self.filter::<S, FIRST>(simd, mipmaps, fragments.len, factor, colour);
    }

    fn locate<S: Simd>(&mut self, simd: S, mipmaps: &Mipmaps, sampler: Sampler, coordinates: &Coordinates, len: usize) {
        kernel!(simd, {
            for (at, ([fine, coarse], levels)) in vector_starts(len).zip(&mut self.footprints) {
                let detail = level_of_detail(simd, mipmaps, coordinates, at);
                let level = level_read(detail, mipmaps, sampler);
                let minified = detail.simd_gt(0.0);
                let texels = Texels {
                    mipmaps,
                    wrap: sampler.wrap,
                    uv: [
                        wrapped(coordinates.uv[0].load(simd, at), sampler.wrap[0]),
                        wrapped(coordinates.uv[1].load(simd, at), sampler.wrap[1]),
                    ],
                    nearest: match [sampler.magnify, sampler.minify] {
                        [Filter::Linear, Filter::Linear] => None,
                        [Filter::Nearest, Filter::Nearest] => Some(Mask::splat(simd, true)),
                        [Filter::Linear, Filter::Nearest] => Some(minified),
                        [Filter::Nearest, Filter::Linear] => Some(!minified),
                    },
                };

                let finer: Ints<S> = level.to_int();
                let coarse_weight = ((level - finer.to_float::<Floats<S>>()) * WHOLE_WEIGHT as f32).to_int::<Ints<S>>();
                texels.footprint(finer, WHOLE_WEIGHT - coarse_weight, fine);
                *levels = 1;
                if coarse_weight.simd_gt(0).any_true() {
                    texels.footprint(finer + 1, coarse_weight, coarse);
                    *levels = 2;
                }
            }
        });
    }

    fn filter<S: Simd, const FIRST: usize>(
        &self,
        simd: S,
        mipmaps: &Mipmaps,
        len: usize,
        factor: [f32; 4],
        colour: &mut [Strip; 4],
    ) {
        kernel!(simd, {
            let rows = [&mipmaps.texels[..mipmaps.texels.len() - mipmaps.stride], &mipmaps.texels[mipmaps.stride..]];
            for (at, (footprints, levels)) in vector_starts(len).zip(&self.footprints) {
                let mut sums = [Ints::splat(simd, 0); 4];
                for footprint in footprints.iter().take(*levels) {
                    let upper = texel_pairs(simd, rows[0], &footprint.index);
                    let lower = texel_pairs(simd, rows[1], &footprint.index);
                    let weights: [i16x32<S>; 2] =
                        [footprint.weights[0].load(simd).bitcast(), footprint.weights[1].load(simd).bitcast()];
                    for channel in FIRST..4 {
                        sums[channel] += upper[channel].bitcast::<i16x32<S>>().pairwise_dot_product(weights[0])
                            + lower[channel].bitcast::<i16x32<S>>().pairwise_dot_product(weights[1]);
                    }
                }
                for channel in FIRST..4 {
                    colour[channel].store(at, sums[channel].to_float::<Floats<S>>() * (factor[channel] * PER_SUM));
                }
            }
        });
    }
}

/// The base-2 logarithm of how many texels one pixel steps over, in the direction where that is most.
#[inline(always)]
fn level_of_detail<S: Simd>(simd: S, mipmaps: &Mipmaps, coordinates: &Coordinates, at: usize) -> Floats<S> {
    let mut longest_squared = Floats::splat(simd, 0.0);
    for step in [&coordinates.per_column, &coordinates.per_row] {
        let (u, v) = (step[0].load(simd, at) * mipmaps.size[0].0[0], step[1].load(simd, at) * mipmaps.size[1].0[0]);
        longest_squared = (u * u + v * v).at_least(longest_squared);
    }
    // A float's bits, read as a number, are nearly its logarithm. A parabola takes out most of the rest.
    let bits: Ints<S> = longest_squared.bitcast();
    let rough = (bits - 1f32.to_bits() as i32).to_float::<Floats<S>>() * (1.0 / (1 << 23) as f32);
    let fraction = rough - rough.floor();
    (rough + fraction * (1.0 - fraction) * 0.3466) * 0.5
}

#[inline(always)]
fn level_read<S: Simd>(detail: Floats<S>, mipmaps: &Mipmaps, sampler: Sampler) -> Floats<S> {
    let level = detail.at_least(0.0).at_most(if sampler.mipmaps.is_some() { mipmaps.last_level as f32 } else { 0.0 });
    if sampler.mipmaps == Some(Filter::Nearest) { level.round_ties_even() } else { level }
}

/// The mip level that each fragment reads of its base map, if it has one.
pub(in crate::pipeline) fn mip_level<S: Simd>(simd: S, strip: &Packed) -> Option<Strip> {
    kernel!(simd, {
        let (MapUse { map, sampler, .. }, mut levels) = (strip.recipe.base?, Strip::default());
        for at in vector_starts(strip.fragments.len) {
            let detail = level_of_detail(simd, map.texture.mipmaps(), strip.base_coordinates(), at);
            levels.store(at, level_read(detail, map.texture.mipmaps(), sampler));
        }
        Some(levels)
    })
}

/// Folds a coordinate towards the range 0 to 1. Clamping comes later, in texels.
#[inline(always)]
fn wrapped<S: Simd>(coordinate: Floats<S>, wrap: Wrap) -> Floats<S> {
    match wrap {
        Wrap::Repeat => coordinate - coordinate.floor(),
        Wrap::Clamp => coordinate,
        Wrap::Mirror => (coordinate - (coordinate * 0.5).round_ties_even() * 2.0).abs(),
    }
}

struct Texels<'a, S: Simd> {
    mipmaps: &'a Mipmaps,
    wrap: [Wrap; 2],
    uv: [Floats<S>; 2],
    /// The lanes that take the nearest texel.
    nearest: Option<Mask<S>>,
}

impl<S: Simd> Texels<'_, S> {
    /// Shares `weight` among four texels of `level`. Each share is what another leaves, so none is lost to rounding.
    #[inline(always)]
    fn footprint(&self, level: Ints<S>, weight: Ints<S>, footprint: &mut Footprint) {
        let ((column, across), (row, down)) = (self.along(0, level), self.along(1, level));
        footprint.index.store((row * self.mipmaps.stride as i32 + column).cast_unsigned());
        let lower: Ints<S> = (weight.to_float::<Floats<S>>() * down).to_int();
        for (weights, row_weight) in footprint.weights.iter_mut().zip([weight - lower, lower]) {
            let right: Ints<S> = (row_weight.to_float::<Floats<S>>() * across).to_int();
            weights.store((row_weight - right) | right << 16);
        }
    }

    /// Along one axis: the first of the two texels, and the share of the second.
    #[inline(always)]
    fn along(&self, axis: usize, level: Ints<S>) -> (Ints<S>, Floats<S>) {
        let size = lookup(&self.mipmaps.size[axis], level);
        // Only a repeating map reads the border. Texel centres are at +0.5, and the border is one texel wide.
        let inset = if self.wrap[axis] == Wrap::Repeat { 0.0 } else { 0.5 };
        let position = (self.uv[axis] * size).at_least(inset).at_most(size - inset) + 0.5;
        let first = position.floor();
        let share = match self.nearest {
            Some(nearest) => nearest.select((position - first + 0.5).floor(), position - first),
            None => position - first,
        };
        ((first + lookup(&self.mipmaps.corner[axis], level)).to_int(), share)
    }
}

/// For each channel and each lane, the texel at `index` in the low half and its right neighbour in the high half.
#[inline(always)]
fn texel_pairs<S: Simd>(simd: S, texels: &[[u16; 4]], index: &Lanes<u32>) -> [Uints<S>; 4] {
    const RGBARGBA_TO_RRGGBBAA: [u8; 16] = [0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15];
    let order = u8x64::block_splat(fearless_simd::u8x16::from_slice(simd, &RGBARGBA_TO_RRGGBBAA));
    let mut pairs = quartets(simd, texels, index);
    for four_lanes in &mut pairs {
        *four_lanes = four_lanes.swizzle_dyn_within_blocks(order);
    }
    by_component(pairs)
}
