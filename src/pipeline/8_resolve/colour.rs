//! Writes a finished tile's colour to the outputs.

use super::{first_pixel, resolve_block, srgb};
use crate::colour::{LightingSpace, linear_from_srgb};
use crate::lanes::{Floats, LANES, Lanes, Simd, SimdBase, kernel};
use crate::overlay;
use crate::pipeline::blend::{ColourBuffer, Rgbas};
use crate::pipeline::frame::{Frame, MAX_TILE, Target, Tile, Worker, write_block};

/// An 8-bit output.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::pipeline) enum SrgbOutput {
    Rgb,
    Rgba,
}

impl SrgbOutput {
    /// The target's only colour output, if that is 8-bit.
    pub fn only_one_of(target: &Target) -> Option<Self> {
        match (target.wanted.rgb, target.wanted.rgba) {
            (true, false) => Some(Self::Rgb),
            (false, true) => Some(Self::Rgba),
            _ => None,
        }
    }

    fn is_over_black(self, target: &Target) -> bool {
        self == Self::Rgb && !target.has_photograph
    }

    /// The pixel that is encoded where nothing is drawn.
    pub fn background(self, target: &Target) -> [u8; 4] {
        if self.is_over_black(target) {
            target.background.over_black
        } else {
            target.background.rgba
        }
    }

    /// Writes the encoded pixels that are in `worker.pixels`.
    pub fn write<S: Simd>(self, simd: S, worker: &mut Worker, tile: &Tile, target: &Target) {
        let [rgba, rgb] = worker.pixels.rgba_and_rgb(tile);
        let rgba = rgba.as_chunks_mut().0;
        if target.has_photograph {
            target.with_photograph(tile, rgba, overlay::put_behind);
        }
        if self == Self::Rgba {
            return target.write(tile, rgba, |outputs| &mut outputs.rgba);
        }
        let (rgba, rgb) = (&*rgba, rgb.as_chunks_mut::<3>().0);
        let rows = rgb
            .chunks_exact_mut(MAX_TILE)
            .zip(rgba.chunks_exact(MAX_TILE));
        let vectors = (tile.pixels.width as usize).div_ceil(LANES);
        kernel!(simd, {
            for (rgb, rgba) in rows {
                let pairs = rgb.as_chunks_mut().0.iter_mut().zip(rgba.as_chunks().0);
                for (rgb, rgba) in pairs.take(vectors) {
                    *rgb = srgb::drop_alpha(simd, rgba);
                }
            }
        });
        target.write(tile, rgb, |outputs| &mut outputs.rgb);
    }
}

/// Resolves the tile's colour buffer into each colour output.
pub(in crate::pipeline) fn write_colour<S: Simd, const SAMPLES: usize>(
    simd: S,
    worker: &mut Worker,
    frame: &Frame,
    tile: &Tile,
    target: &Target,
) {
    let wanted = target.wanted;
    for (output, is_wanted) in [
        (SrgbOutput::Rgb, wanted.rgb),
        (SrgbOutput::Rgba, wanted.rgba),
    ] {
        if is_wanted {
            encode_tile::<S, SAMPLES>(simd, worker, frame, tile, target, output);
            output.write(simd, worker, tile, target);
        }
    }
    if wanted.linear {
        let pixels = worker.pixels.of_tile(tile);
        resolve_tile::<S, SAMPLES>(simd, &worker.colour_buffer, frame, tile, target, pixels);
        target.write(tile, pixels, |outputs| &mut outputs.linear);
    }
}

/// Fills `worker.pixels` with 8-bit sRGB.
fn encode_tile<S: Simd, const SAMPLES: usize>(
    simd: S,
    worker: &mut Worker,
    frame: &Frame,
    tile: &Tile,
    target: &Target,
    output: SrgbOutput,
) {
    kernel!(simd, {
        let pixels: &mut [[u8; 4]] = worker.pixels.of_tile(tile);
        let background = [output.background(target); LANES];
        let is_over_black = output.is_over_black(target);
        let space = frame.objects.space;
        for row in tile.block_rows() {
            for block in row {
                let pixels = &mut pixels[first_pixel(block)..];
                match resolve_block::<S, SAMPLES>(simd, &worker.colour_buffer, block) {
                    Some(mut colour) => {
                        // With premultiplied alpha, black behind a colour changes only its alpha.
                        if is_over_black {
                            colour.0[3] = Floats::splat(simd, 1.0);
                        }
                        write_block(pixels, &bytemuck::cast(*srgb::encode(colour, space)));
                    }
                    None => write_block(pixels, &background),
                }
            }
        }
    });
}

/// Fills `pixels` with linear light.
fn resolve_tile<S: Simd, const SAMPLES: usize>(
    simd: S,
    buffer: &ColourBuffer,
    frame: &Frame,
    tile: &Tile,
    target: &Target,
    pixels: &mut [[f32; 4]],
) {
    kernel!(simd, {
        for block in tile.block_rows().flatten() {
            let lanes = match resolve_to_linear::<S, SAMPLES>(simd, buffer, frame, block) {
                Some(Rgbas([r, g, b, a])) => std::array::from_fn(|i| [r[i], g[i], b[i], a[i]]),
                None => [target.background.linear; LANES],
            };
            write_block(&mut pixels[first_pixel(block)..], &lanes);
        }
    });
}

/// [`resolve_block`], in linear light even if the frame is lit in display space.
#[inline(always)]
fn resolve_to_linear<S: Simd, const SAMPLES: usize>(
    simd: S,
    buffer: &ColourBuffer,
    frame: &Frame,
    block: usize,
) -> Option<Rgbas<S>> {
    #[cold]
    fn decode_srgb([r, g, b, a]: &mut [Lanes<f32>; 4]) {
        for channel in [r, g, b] {
            for (value, alpha) in channel.0.iter_mut().zip(a.0) {
                let alpha = if alpha > 0.0 { alpha } else { 1.0 };
                *value = linear_from_srgb(*value / alpha) * alpha;
            }
        }
    }
    let colour = resolve_block::<S, SAMPLES>(simd, buffer, block)?;
    if frame.objects.space == LightingSpace::Linear {
        return Some(colour);
    }
    let mut stored = Default::default();
    colour.store(&mut stored);
    decode_srgb(&mut stored);
    Some(Rgbas::load(simd, &stored))
}
