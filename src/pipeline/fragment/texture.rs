//! Texture filtering: nearest, bilinear and trilinear (Williams, 1983).
//!
//! In: the texels that each fragment reads, and their weights. Out: their weighted sum, as linear RGBA.

use super::footprints::{Footprint, Footprints, WHOLE_WEIGHT};
use super::interpolate::Fragments;
use super::recipe::MapUse;
use crate::lanes::{
    Floats, FloatsExt, Ints, LANES, Lanes, STRIP, Simd, SimdBase, SimdInt, Strip, dot_of_halves,
    fetch_pairs, kernel, prefetch_item, quartets, repeat_in_quartets, transpose_quartets,
    vector_starts, zip_quartets,
};
use crate::scene::{Mipmaps, TEXEL_ONE, Texel};

/// Takes a sum of texels times weights to the range 0 to 1.
const PER_SUM: f32 = 1.0 / (WHOLE_WEIGHT * TEXEL_ONE as i32) as f32;
const _: () = assert!(
    (WHOLE_WEIGHT * TEXEL_ONE as i32) as f32 * PER_SUM == 1.0,
    "solid stays solid"
);

/// The channels that are wanted start at one of these.
pub(super) const RED: usize = 0;
pub(super) const ALPHA: usize = 3;

/// A texture with more texels than this has them asked for ahead of time.
const FITS_IN_CACHE: usize = 1 << 17;

#[derive(Default)]
pub(super) struct TextureUnit {
    footprints: Footprints,
    /// For each vector of the strip, what the loop that fetches leaves for the next.
    fetched: [[Lanes<i32>; 4]; STRIP / LANES],
    /// For a strip that reads a level which is not stored: the upper and lower rows of all its footprints.
    gathered: [Vec<Texel>; 2],
}

impl TextureUnit {
    /// Sets `colour` to the map's colour times `factor`. The channels before `FIRST` are not wanted.
    #[inline(always)]
    pub fn sample<S: Simd, const FIRST: usize>(
        &mut self,
        simd: S,
        MapUse {
            mipmaps,
            sampler,
            channel,
        }: MapUse,
        fragments: &Fragments,
        factor: [f32; 4],
        colour: &mut [Strip; 4],
    ) {
        self.footprints.locate(
            simd,
            mipmaps,
            sampler,
            &fragments.channels[channel],
            fragments.len,
        );
        self.gathered.iter_mut().for_each(Vec::clear);
        if mipmaps.first_level > 0 {
            self.footprints
                .gather(simd, mipmaps, sampler, fragments.len, &mut self.gathered);
        }
        if FIRST == ALPHA && self.gathered[0].is_empty() {
            self.filter_alpha(simd, mipmaps, fragments.len, factor[3], &mut colour[3]);
        } else {
            self.filter(simd, mipmaps, fragments.len, factor, colour);
        }
    }

    fn filter<S: Simd>(
        &mut self,
        simd: S,
        mipmaps: &Mipmaps,
        len: usize,
        factor: [f32; 4],
        colour: &mut [Strip; 4],
    ) {
        kernel!(simd, {
            let (upper, lower) = match &self.gathered {
                [upper, lower] if !upper.is_empty() => (&upper[..], &lower[..]),
                _ => (&mipmaps.texels[..], &mipmaps.texels[mipmaps.stride..]),
            };
            let rows = [&upper[..lower.len()], lower];
            if lower.len() > FITS_IN_CACHE {
                for (fine, coarse) in self.footprints.by_vector() {
                    fetch_ahead(simd, rows, fine);
                    if let Some(coarse) = coarse {
                        fetch_ahead(simd, rows, coarse);
                    }
                }
            }
            for ((fine, coarse), sums) in self.footprints.by_vector().zip(&mut self.fetched) {
                for (member, stored) in sums.iter_mut().enumerate() {
                    let mut sum = weighted_texels(simd, rows, fine, member);
                    if let Some(coarse) = coarse {
                        sum += weighted_texels(simd, rows, coarse, member);
                    }
                    stored.store(sum);
                }
            }
            for (at, [a, b, c, d]) in vector_starts(len).zip(&self.fetched) {
                let sums =
                    transpose_quartets([a.load(simd), b.load(simd), c.load(simd), d.load(simd)]);
                let alpha: Floats<S> = sums[3].to_float();
                colour[3].store(at, alpha * (factor[3] * PER_SUM));
                let per_sum = if mipmaps.is_premultiplied() {
                    1.0 / alpha.at_least(1.0)
                } else {
                    Floats::splat(simd, PER_SUM)
                };
                for channel in 0..3 {
                    colour[channel].store(
                        at,
                        sums[channel].to_float::<Floats<S>>() * (per_sum * factor[channel]),
                    );
                }
            }
        });
    }

    fn filter_alpha<S: Simd>(
        &mut self,
        simd: S,
        mipmaps: &Mipmaps,
        len: usize,
        factor: f32,
        alpha: &mut Strip,
    ) {
        let columns = mipmaps.alpha_columns();
        kernel!(simd, {
            for ((fine, coarse), fetched) in self.footprints.by_vector().zip(&mut self.fetched) {
                let fetched = fetched.as_chunks_mut().0;
                fetch_pairs(columns, &fine.index.0, &mut fetched[0]);
                if let Some(coarse) = coarse {
                    fetch_pairs(columns, &coarse.index.0, &mut fetched[1]);
                }
            }
            for ((at, (fine, coarse)), [a, b, c, d]) in vector_starts(len)
                .zip(self.footprints.by_vector())
                .zip(&self.fetched)
            {
                let mut sum = weighted_alphas(simd, [a, b], fine);
                if let Some(coarse) = coarse {
                    sum += weighted_alphas(simd, [c, d], coarse);
                }
                alpha.store(at, sum.to_float::<Floats<S>>() * (factor * PER_SUM));
            }
        });
    }
}

/// The corners and the middle of a block of pixels bring in nearly all that it needs.
#[inline(always)]
fn fetch_ahead<S: Simd>(simd: S, rows: [&[Texel]; 2], footprint: &Footprint) {
    for lane in [0, 3, 6, 9, 12, 15] {
        rows.iter()
            .for_each(|row| prefetch_item(simd, row, footprint.index.0[lane] as usize));
    }
}

/// For lane `member` of each quartet: the sum of its 2x2 texels times their weights, as RGBA in that quartet.
#[inline(always)]
fn weighted_texels<S: Simd>(
    simd: S,
    rows: [&[Texel]; 2],
    footprint: &Footprint,
    member: usize,
) -> Ints<S> {
    let (index, [of_left, of_right]) = (&footprint.index.0, &footprint.weights);
    // Each channel of an upper texel comes to lie beside that of the texel below it.
    let [left, right] = zip_quartets::<S, 2>(
        quartets(simd, rows[0], index, member),
        quartets(simd, rows[1], index, member),
    );
    dot_of_halves(left, repeat_in_quartets(of_left.load(simd), member))
        + dot_of_halves(right, repeat_in_quartets(of_right.load(simd), member))
}

/// The same sum for alpha alone, from each lane's left and right column in turn.
#[inline(always)]
fn weighted_alphas<S: Simd>(
    simd: S,
    [low, high]: [&Lanes<i32>; 2],
    footprint: &Footprint,
) -> Ints<S> {
    let (left, right) = low.load(simd).deinterleave(high.load(simd));
    dot_of_halves(left, footprint.weights[0].load(simd))
        + dot_of_halves(right, footprint.weights[1].load(simd))
}
