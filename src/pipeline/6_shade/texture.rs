//! Texture filtering: nearest, bilinear and trilinear (Williams, 1983).
//!
//! In: the texels that each fragment reads, with their weights. Out: the weighted sum, as linear
//! RGBA. Texels and weights are both 15-bit integers, so the sum is integer multiply-adds.
//!
//! ```text
//! colour = Σ weight * texel,   over 2x2 texels in each of one or two mip levels
//! ```

use super::footprints::{Footprint, Footprints, WEIGHT_SUM};
use super::inputs::TextureBinding;
use super::interpolate::{Fragments, TextureCoordinates};
use crate::derived::{Mipmaps, TEXEL_ONE, Texel};
use crate::lanes::{
    Floats, FloatsExt, Ints, LANES, Lanes, PACKET, PerFragment, Simd, SimdBase, SimdInt,
    broadcast_in_quartets, dot_i16_pairs, gather_pairs, gather_quartets, kernel, prefetch_item,
    transpose_quartets, vector_starts, zip_quartets,
};
use crate::math::Vec2;
use crate::scene::Sampler;

/// Scales a sum of texels times weights to the range 0 to 1.
const TO_UNIT_RANGE: f32 = 1.0 / (WEIGHT_SUM * TEXEL_ONE as i32) as f32;
const _: () = assert!(
    (WEIGHT_SUM * TEXEL_ONE as i32) as f32 * TO_UNIT_RANGE == 1.0,
    "opaque texels must give an alpha of exactly 1"
);

/// The first channel that is needed: all four are, or only alpha.
pub(super) const RED: usize = 0;
pub(super) const ALPHA: usize = 3;

/// The texels of a texture that has more than this many are prefetched.
const FITS_IN_CACHE: usize = 1 << 17;
/// The texels of a texture that has more than this many mostly come from main memory.
const FITS_IN_SHARED_CACHE: usize = 1 << 22;
/// For those: how many vectors of fragments the prefetches are ahead of the loads.
const PREFETCH_DISTANCE: usize = 3;

#[derive(Default)]
pub(super) struct TextureUnit {
    footprints: Footprints,
    /// By vector of the packet: what the loop that loads texels passes to the next loop.
    loaded: [[Lanes<i32>; 4]; PACKET / LANES],
    /// See [`Footprints::fill_missing_levels`].
    computed_rows: [Vec<Texel>; 2],
    /// What `footprints` were computed for in this packet. A material's maps usually have the same
    /// size and coordinates, and then they read the same texel indices with the same weights.
    addressing: Option<(usize, Sampler, Vec2)>,
}

impl TextureUnit {
    /// Must be called before a new packet is sampled.
    #[inline(always)]
    pub fn start_packet(&mut self) {
        self.addressing = None;
    }

    /// Sets the channels of `colour` from `FIRST` on to the texture's colour times `factor`.
    #[inline(always)]
    pub fn sample<S: Simd, const FIRST: usize>(
        &mut self,
        simd: S,
        map: TextureBinding,
        fragments: &Fragments,
        factor: [f32; 4],
        colour: &mut [PerFragment; 4],
    ) {
        let TextureBinding {
            mipmaps,
            sampler,
            channel,
        } = map;
        let addressing =
            (mipmaps.first_level == 0).then(|| (channel, sampler, mipmaps.full_size()));
        if addressing.is_some() && addressing == self.addressing {
            return self.filter(simd, mipmaps, fragments.len, factor, colour);
        }
        let coordinates = &fragments.channels[channel];
        self.sample_at::<S, FIRST>(simd, map, coordinates, fragments.len, factor, colour);
        self.addressing = addressing;
    }

    /// The same, at the first `len` of any `coordinates`.
    #[inline(always)]
    pub fn sample_at<S: Simd, const FIRST: usize>(
        &mut self,
        simd: S,
        TextureBinding {
            mipmaps, sampler, ..
        }: TextureBinding,
        coordinates: &TextureCoordinates,
        len: usize,
        factor: [f32; 4],
        colour: &mut [PerFragment; 4],
    ) {
        self.footprints
            .compute(simd, mipmaps, sampler, coordinates, len);
        self.computed_rows.iter_mut().for_each(Vec::clear);
        if mipmaps.first_level > 0 {
            self.footprints.fill_missing_levels(
                simd,
                mipmaps,
                sampler,
                len,
                &mut self.computed_rows,
            );
        }
        if FIRST == ALPHA
            && self.computed_rows[0].is_empty()
            && let Some(columns) = mipmaps.alpha_columns()
        {
            self.filter_alpha(simd, columns, len, factor[3], &mut colour[3]);
        } else {
            self.filter(simd, mipmaps, len, factor, colour);
        }
    }

    fn filter<S: Simd>(
        &mut self,
        simd: S,
        mipmaps: &Mipmaps,
        len: usize,
        factor: [f32; 4],
        colour: &mut [PerFragment; 4],
    ) {
        kernel!(simd, {
            let (upper, lower) = match &self.computed_rows {
                [upper, lower] if !upper.is_empty() => (&upper[..], &lower[..]),
                _ => (&mipmaps.texels[..], &mipmaps.texels[mipmaps.stride..]),
            };
            // With equal lengths, one bounds check serves both rows.
            let rows = [&upper[..lower.len()], lower];
            let is_huge = lower.len() > FITS_IN_SHARED_CACHE;
            if !is_huge && lower.len() > FITS_IN_CACHE {
                for (fine, coarse) in self.footprints.by_vector() {
                    prefetch_texels(simd, rows, fine, SIX_LANES);
                    if let Some(coarse) = coarse {
                        prefetch_texels(simd, rows, coarse, SIX_LANES);
                    }
                }
            }
            // Main memory is slow enough to repay prefetching every lane, a few vectors ahead.
            let mut ahead = self.footprints.by_vector();
            if is_huge {
                for footprints in ahead.by_ref().take(PREFETCH_DISTANCE) {
                    prefetch_all(simd, rows, footprints);
                }
            }
            for ((fine, coarse), sums) in self.footprints.by_vector().zip(&mut self.loaded) {
                if is_huge && let Some(footprints) = ahead.next() {
                    prefetch_all(simd, rows, footprints);
                }
                for (member, stored) in sums.iter_mut().enumerate() {
                    let mut sum = weighted_texels(simd, rows, fine, member);
                    if let Some(coarse) = coarse {
                        sum += weighted_texels(simd, rows, coarse, member);
                    }
                    stored.store(sum);
                }
            }
            for (at, [a, b, c, d]) in vector_starts(len).zip(&self.loaded) {
                let sums =
                    transpose_quartets([a.load(simd), b.load(simd), c.load(simd), d.load(simd)]);
                let alpha: Floats<S> = sums[3].to_float();
                colour[3].store(at, alpha * (factor[3] * TO_UNIT_RANGE));
                let scale = if mipmaps.is_premultiplied() {
                    1.0 / alpha.at_least(1.0)
                } else {
                    Floats::splat(simd, TO_UNIT_RANGE)
                };
                for channel in 0..3 {
                    let sum: Floats<S> = sums[channel].to_float();
                    colour[channel].store(at, sum * (scale * factor[channel]));
                }
            }
        });
    }

    /// The same for alpha alone, from [`Mipmaps::alpha_columns`].
    fn filter_alpha<S: Simd>(
        &mut self,
        simd: S,
        columns: &[[u16; 2]],
        len: usize,
        factor: f32,
        alpha: &mut PerFragment,
    ) {
        kernel!(simd, {
            for ((fine, coarse), loaded) in self.footprints.by_vector().zip(&mut self.loaded) {
                let by_level = loaded.as_chunks_mut().0;
                gather_pairs(columns, &fine.index.0, &mut by_level[0]);
                if let Some(coarse) = coarse {
                    gather_pairs(columns, &coarse.index.0, &mut by_level[1]);
                }
            }
            let footprints = vector_starts(len).zip(self.footprints.by_vector());
            for ((at, (fine, coarse)), [a, b, c, d]) in footprints.zip(&self.loaded) {
                let mut sum = weighted_alphas(simd, [a, b], fine);
                if let Some(coarse) = coarse {
                    sum += weighted_alphas(simd, [c, d], coarse);
                }
                alpha.store(at, sum.to_float::<Floats<S>>() * (factor * TO_UNIT_RANGE));
            }
        });
    }
}

/// The cache lines for the corners and the middle of a block of pixels hold nearly all its texels.
const SIX_LANES: [usize; 6] = [0, 3, 6, 9, 12, 15];

#[inline(always)]
fn prefetch_texels<S: Simd>(
    simd: S,
    rows: [&[Texel]; 2],
    footprint: &Footprint,
    lanes: impl IntoIterator<Item = usize>,
) {
    for lane in lanes {
        for row in rows {
            prefetch_item(simd, row, footprint.index.0[lane] as usize);
        }
    }
}

#[inline(always)]
fn prefetch_all<S: Simd>(
    simd: S,
    rows: [&[Texel]; 2],
    (fine, coarse): (&Footprint, Option<&Footprint>),
) {
    prefetch_texels(simd, rows, fine, 0..LANES);
    if let Some(coarse) = coarse {
        prefetch_texels(simd, rows, coarse, SIX_LANES);
    }
}

/// For the fragment in lane `member` of each quartet: its weighted sum, as RGBA in that quartet.
#[inline(always)]
fn weighted_texels<S: Simd>(
    simd: S,
    rows: [&[Texel]; 2],
    footprint: &Footprint,
    member: usize,
) -> Ints<S> {
    let upper = gather_quartets(simd, rows[0], &footprint.index.0, member);
    let lower = gather_quartets(simd, rows[1], &footprint.index.0, member);
    // Interleave them, so that each channel of an upper texel is beside that of the texel below it.
    let [left, right] = zip_quartets::<S, 2>(upper, lower);
    let [left_weights, right_weights] = &footprint.weights;
    dot_i16_pairs(left, broadcast_in_quartets(left_weights.load(simd), member))
        + dot_i16_pairs(
            right,
            broadcast_in_quartets(right_weights.load(simd), member),
        )
}

/// The weighted sum of alpha, from each fragment's left and right column.
#[inline(always)]
fn weighted_alphas<S: Simd>(
    simd: S,
    [low, high]: [&Lanes<i32>; 2],
    footprint: &Footprint,
) -> Ints<S> {
    let (left, right) = low.load(simd).deinterleave(high.load(simd));
    dot_i16_pairs(left, footprint.weights[0].load(simd))
        + dot_i16_pairs(right, footprint.weights[1].load(simd))
}
