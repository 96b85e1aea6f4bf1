//! Draws a scene's [`Overlay`](crate::scene::Overlay)s onto finished pixels.
//!
//! A [`Renderer`](crate::Renderer) does this as its last step. Call these functions yourself to put
//! overlays on pixels that you have scaled or kept from an earlier frame.
//!
//! Each overlay becomes a few *stamps*, which know their colour at any pixel of the whole picture. So
//! a pixel does not depend on which others are drawn, and a region is exactly a crop of the whole.
//! The stamps of a row are blended in order, in linear light, and laid over the picture once.

mod light;
pub(crate) mod srgb;
mod stamp;
mod text;

use crate::math::Rect;
use crate::scene::{Scene, View};
use light::{Light, over};
use rayon::prelude::*;

/// Rows that one task draws.
const BAND: usize = 16;

/// Draws the scene's overlays onto 8-bit sRGB `pixels` with straight alpha.
///
/// `pixels` are the rows of `drawn`, which is `picture` or a part of it. `views` place the overlays
/// that are pinned to 3D points. Of a buffer that is too short, the whole rows are drawn.
pub fn draw(scene: &Scene, views: &[View], picture: Rect, drawn: Rect, pixels: &mut [[u8; 4]]) {
    let srgb = &*srgb::SRGB;
    draw_with(scene, views, picture, drawn, pixels, |layer, pixel| {
        *pixel = srgb.encode(over(layer, srgb.decode(*pixel)));
    });
}

/// Like [`draw`], onto pixels in linear light with premultiplied alpha.
pub fn draw_linear(
    scene: &Scene,
    views: &[View],
    picture: Rect,
    drawn: Rect,
    pixels: &mut [[f32; 4]],
) {
    draw_with(scene, views, picture, drawn, pixels, |layer, pixel| {
        *pixel = over(layer, *pixel)
    });
}

fn draw_with<Pixel: Send>(
    scene: &Scene,
    views: &[View],
    picture: Rect,
    drawn: Rect,
    pixels: &mut [Pixel],
    blend: impl Fn(Light, &mut Pixel) + Sync,
) {
    if scene.overlays.is_empty() || drawn.area() == 0 || pixels.len() < drawn.width as usize {
        return;
    }
    let stamps_of =
        |masks: &mut _, overlay| stamp::stamps(overlay, scene, views, picture, drawn, masks);
    // A few long tasks, since the overlays of one task share their letters' masks.
    let overlays = scene
        .overlays
        .par_iter()
        .with_min_len(scene.overlays.len() / rayon::current_num_threads() / 2);
    let stamps: Vec<_> = overlays.map_init(text::Masks::default, stamps_of).collect();

    let width = drawn.width as usize;
    let mut bands = vec![Vec::new(); pixels.len().min(drawn.area()).div_ceil(width * BAND)];
    for stamp in stamps.iter().flatten() {
        let [first, last] =
            [stamp.area.y, stamp.area.bottom() - 1].map(|y| (y - drawn.y) as usize / BAND);
        bands
            .iter_mut()
            .take(last + 1)
            .skip(first)
            .for_each(|band| band.push(stamp));
    }

    pixels
        .par_chunks_mut(width * BAND)
        .zip(bands)
        .enumerate()
        .for_each(|(band, (rows, stamps))| {
            let Some(left) = stamps.iter().map(|stamp| stamp.area.x).min() else {
                return;
            };
            let right = stamps
                .iter()
                .map(|stamp| stamp.area.right())
                .fold(left, u32::max);
            let mut layer = vec![[0.0; 4]; (right - left) as usize];
            for (row, y) in rows
                .chunks_exact_mut(width)
                .zip((drawn.y..drawn.bottom()).skip(band * BAND))
            {
                stamps
                    .iter()
                    .for_each(|stamp| stamp.press(y, left, &mut layer));
                for (light, pixel) in layer.iter_mut().zip(&mut row[(left - drawn.x) as usize..]) {
                    if light[3] > 0.0 {
                        blend(std::mem::take(light), pixel);
                    }
                }
            }
        });
}
