//! Draws a scene's [`Overlay`](crate::scene::Overlay)s onto finished pixels.
//!
//! A [`Renderer`](crate::Renderer) does this as its last step. Call these functions yourself to put
//! overlays on pixels that you have scaled, or kept from an earlier frame.
//!
//! Each overlay becomes a few *shapes*: rectangles, lines, glyphs and images. A shape can compute its
//! colour at any pixel of the whole picture, so a region is exactly a crop of the whole. The shapes
//! are blended in order into one layer, in linear light, and that is blended over the picture once.

mod blend;
mod shape;
pub(crate) mod srgb;
mod text;

use crate::math::Rect;
use crate::scene::{Scene, View};
use blend::{Rgba, over};
use rayon::prelude::*;
use shape::Shape;
use std::convert::Infallible;
use text::GlyphCache;

/// The number of rows in one parallel task.
const BAND: usize = 16;
/// About the most memory that shapes and glyphs take, in bytes. Beyond it, overlays are drawn in
/// several passes.
const MAX_BYTES: usize = 64 << 20;

/// Draws the scene's overlays onto 8-bit sRGB `pixels` with straight alpha.
///
/// `pixels` are the rows of `drawn`, which is `picture` or a part of it. `views` place the overlays
/// that are anchored to 3D points. If the buffer is too short, only its complete rows are drawn.
pub fn draw(scene: &Scene, views: &[View], picture: Rect, drawn: Rect, pixels: &mut [[u8; 4]]) {
    let Ok(()) = draw_with(
        scene,
        views,
        [picture, drawn],
        pixels,
        blend_srgb,
        without_limit,
    );
}

/// Like [`draw`], onto pixels in linear light with premultiplied alpha.
pub fn draw_linear(
    scene: &Scene,
    views: &[View],
    picture: Rect,
    drawn: Rect,
    pixels: &mut [[f32; 4]],
) {
    let Ok(()) = draw_with(
        scene,
        views,
        [picture, drawn],
        pixels,
        blend_linear,
        without_limit,
    );
}

fn without_limit(_: u64) -> Result<(), Infallible> {
    Ok(())
}

/// Blends a row of the overlay layer over a row of pixels.
pub(crate) type BlendRow<P> = fn(&[Rgba], &mut [P]);

pub(crate) fn blend_srgb(layer: &[Rgba], pixels: &mut [[u8; 4]]) {
    let srgb = &*srgb::SRGB;
    for (&colour, pixel) in layer.iter().zip(pixels) {
        if colour[3] > 0.0 {
            *pixel = srgb.encode(over(colour, srgb.decode(*pixel)));
        }
    }
}

pub(crate) fn blend_rgb(layer: &[Rgba], pixels: &mut [[u8; 3]]) {
    for (colour, [r, g, b]) in layer.iter().zip(pixels) {
        let mut pixel = [[*r, *g, *b, 255]];
        blend_srgb(&[*colour], &mut pixel);
        [[*r, *g, *b, _]] = pixel;
    }
}

/// Blends a finished pixel over an opaque one.
#[inline]
pub(crate) fn put_behind(pixel: &mut [u8; 4], [r, g, b]: [u8; 3]) {
    let behind = [r, g, b, 255];
    *pixel = match pixel[3] {
        0 => behind,
        255 => *pixel,
        _ => {
            let srgb = &*srgb::SRGB;
            srgb.encode(over(srgb.decode(*pixel), srgb.decode(behind)))
        }
    };
}

pub(crate) fn blend_linear(layer: &[Rgba], pixels: &mut [[f32; 4]]) {
    for (&colour, pixel) in layer.iter().zip(pixels) {
        if colour[3] > 0.0 {
            *pixel = over(colour, *pixel);
        }
    }
}

/// Like [`draw`], for any kind of pixel. It reports the cost of each step to `add_work` before it
/// takes the step, and stops if that returns an error.
pub(crate) fn draw_with<P: Send, E>(
    scene: &Scene,
    views: &[View],
    [picture, drawn]: [Rect; 2],
    pixels: &mut [P],
    blend: BlendRow<P>,
    add_work: impl Fn(u64) -> Result<(), E>,
) -> Result<(), E> {
    let width = drawn.width as usize;
    if scene.overlays.is_empty() || drawn.area() == 0 || pixels.len() < width {
        return Ok(());
    }
    let rows = (pixels.len() / width).min(drawn.height as usize);
    let mut bands: Vec<Band> = (0..rows.div_ceil(BAND)).map(|_| Band::default()).collect();
    let mut shapes = Vec::new();
    let mut glyphs = GlyphCache::default();
    let mut bytes = 0;
    for overlay in &scene.overlays {
        for placement in shape::placements(overlay, scene, views, picture, drawn) {
            add_work(shape::layout_work(overlay))?;
            let Some(placement) = placement else { continue };
            shape::for_each(overlay, placement, &mut glyphs, |shape| {
                add_work(shape.work())?;
                let [first, last] =
                    [shape.area.y, shape.area.bottom() - 1].map(|y| (y - drawn.y) as usize / BAND);
                for band in bands.iter_mut().take(last + 1).skip(first) {
                    band.shapes.push(shapes.len());
                }
                bytes += shape.bytes() + (last + 1 - first) * size_of::<usize>();
                shapes.push(shape);
                if bytes > MAX_BYTES {
                    draw_to_stored_layer(&mut bands, &shapes, drawn);
                    shapes.clear();
                    bytes = 0;
                }
                Ok(())
            })?;
        }
    }

    shapes.par_iter().for_each(Shape::prepare);
    let bands = pixels[..rows * width]
        .par_chunks_mut(width * BAND)
        .zip(bands)
        .enumerate();
    bands.for_each(|(number, (pixels, mut band))| {
        let top = drawn.y + (number * BAND) as u32;
        if !band.layer.is_empty() {
            band.draw_to_layer(&shapes, top, drawn);
            return blend(&band.layer, pixels);
        }
        // Without a stored layer, one row of it is enough, and only where there are shapes.
        let areas = band.shapes.iter().map(|&index| shapes[index].area);
        let Some(left) = areas.clone().map(|area| area.x).min() else {
            return;
        };
        let right = areas.map(Rect::right).fold(left, u32::max);
        let mut layer = vec![[0.0; 4]; (right - left) as usize];
        for (row, y) in pixels.chunks_exact_mut(width).zip(top..drawn.bottom()) {
            layer.fill([0.0; 4]);
            for &index in &band.shapes {
                shapes[index].blend_row(y, left, &mut layer);
            }
            blend(&layer, &mut row[(left - drawn.x) as usize..]);
        }
    });
    Ok(())
}

/// [`BAND`] rows of the picture.
#[derive(Default)]
struct Band {
    /// The indices of the shapes that overlap it.
    shapes: Vec<usize>,
    /// What earlier passes have drawn. Empty if there were none.
    layer: Vec<Rgba>,
}

impl Band {
    fn draw_to_layer(&mut self, shapes: &[Shape], top: u32, drawn: Rect) {
        let width = drawn.width as usize;
        for index in self.shapes.drain(..) {
            self.layer.resize(width * BAND, [0.0; 4]);
            for (row, y) in self.layer.chunks_exact_mut(width).zip(top..drawn.bottom()) {
                shapes[index].blend_row(y, drawn.x, row);
            }
        }
    }
}

fn draw_to_stored_layer(bands: &mut [Band], shapes: &[Shape], drawn: Rect) {
    shapes.par_iter().for_each(Shape::prepare);
    bands.par_iter_mut().enumerate().for_each(|(number, band)| {
        band.draw_to_layer(shapes, drawn.y + (number * BAND) as u32, drawn);
    });
}
