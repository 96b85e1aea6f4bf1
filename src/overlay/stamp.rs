//! From an overlay to the stamps that draw it, and from a stamp to a row of pixels.

use super::light::{Light, over};
use super::srgb::SRGB;
use super::text::{Layout, Mask, Masks};
use crate::colour::Colour;
use crate::math::{DVec2, Rect};
use crate::scene::{Anchor, Figure, Overlay, Place, Scene, View};
use image::RgbaImage;
use std::ops::Range;
use std::sync::Arc;

/// One shape in one colour.
pub(super) struct Stamp<'a> {
    /// The pixels that it may mark. Never empty.
    pub(super) area: Rect,
    /// Viewports that are drawn over the one it belongs to.
    hidden_by: &'a [View],
    colour: Light,
    form: Form<'a>,
}

/// All in the whole picture's pixels, but for an image's `footprint`: how many of its own pixels lie in one of those.
enum Form<'a> {
    Rectangle {
        corner: DVec2,
        size: DVec2,
    },
    Line {
        start: DVec2,
        along: DVec2,
        length: f64,
        width: f64,
    },
    Glyph {
        corner: DVec2,
        mask: Arc<Mask>,
    },
    Image {
        corner: DVec2,
        size: DVec2,
        footprint: DVec2,
        image: &'a RgbaImage,
    },
}

/// The stamps of one overlay that fall in `drawn`, back to front.
pub(super) fn stamps<'a>(
    overlay: &'a Overlay,
    scene: &Scene,
    views: &'a [View],
    picture: Rect,
    drawn: Rect,
    masks: &mut Masks,
) -> Vec<Stamp<'a>> {
    let locate = |place: &Place, view: Option<&View>| {
        let anchor = match place.anchor {
            Anchor::Picture(fractions) => picture.corner() + fractions * picture.size(),
            Anchor::Point { node, point } => {
                let point = node.map_or(point, |node| {
                    scene.world_from_node(node).transform_point3(point)
                });
                view?.camera.screen_from_world(point, view?.viewport)?
            }
        };
        Some(anchor + place.offset)
    };
    let end = if let Figure::Line { to, .. } = &overlay.figure {
        to
    } else {
        &overlay.place
    };
    let mut stamps = Vec::new();
    let mut add = |view: Option<&View>, hidden_by| {
        let clip = drawn.intersection(view.map_or(picture, |view| view.viewport));
        if let (Some(clip), Some(start), Some(end)) =
            (clip, locate(&overlay.place, view), locate(end, view))
        {
            forms(overlay, [start, end], clip, masks, |form, colour| {
                stamps.extend(Stamp::new(form, colour, clip, hidden_by))
            });
        }
    };
    if [overlay.place.anchor, end.anchor]
        .iter()
        .any(|anchor| matches!(anchor, Anchor::Point { .. }))
    {
        views
            .iter()
            .enumerate()
            .for_each(|(index, view)| add(Some(view), &views[index + 1..]));
    } else {
        add(None, &[]);
    }
    stamps
}

fn forms<'a>(
    overlay: &'a Overlay,
    [start, end]: [DVec2; 2],
    clip: Rect,
    masks: &mut Masks,
    mut add: impl FnMut(Form<'a>, Colour),
) {
    // Boxes start on a whole pixel, which keeps letters and images sharp.
    let corner_for = |size: DVec2| (start - overlay.align * size + 0.5).floor();
    match &overlay.figure {
        &Figure::Rectangle { size, colour } => add(
            Form::Rectangle {
                corner: corner_for(size),
                size,
            },
            colour,
        ),
        &Figure::Line { width, colour, .. } => {
            if let Some(along) = (end - start).try_normalize() {
                add(
                    Form::Line {
                        start,
                        along,
                        length: start.distance(end),
                        width,
                    },
                    colour,
                );
            }
        }
        Figure::Image { image, size, tint } => {
            let own_size = Rect::of_size(image.width(), image.height()).size();
            let size = size.unwrap_or(own_size);
            if own_size.min_element() > 0.0 {
                add(
                    Form::Image {
                        corner: corner_for(size),
                        size,
                        footprint: own_size / size,
                        image,
                    },
                    *tint,
                );
            }
        }
        Figure::Text(text) => {
            let layout = Layout::new(text);
            let corner = corner_for(layout.size);
            add(
                Form::Rectangle {
                    corner,
                    size: layout.size,
                },
                text.background,
            );
            let visible = clip.corner() - corner;
            for (offset, mask) in layout.masks(visible, visible + clip.size(), masks) {
                add(
                    Form::Glyph {
                        corner: corner + offset,
                        mask,
                    },
                    text.colour,
                );
            }
        }
    }
}

impl<'a> Stamp<'a> {
    fn new(form: Form<'a>, colour: Colour, clip: Rect, hidden_by: &'a [View]) -> Option<Self> {
        let (min, max) = match &form {
            &Form::Rectangle { corner, size } | &Form::Image { corner, size, .. } => {
                (corner, corner + size)
            }
            Form::Glyph { corner, mask } => (*corner, corner + mask.size()),
            &Form::Line {
                start,
                along,
                length,
                width,
            } => {
                let (end, reach) = (start + along * length, width / 2.0 + 1.0);
                (start.min(end) - reach, start.max(end) + reach)
            }
        };
        let [x, y, right, bottom] =
            [min.x.floor(), min.y.floor(), max.x.ceil(), max.y.ceil()].map(|edge| edge as u32);
        let area = Rect {
            x,
            y,
            width: right.checked_sub(x)?,
            height: bottom.checked_sub(y)?,
        }
        .intersection(clip)?;
        let alpha = colour.a.min(1.0);
        let sound =
            colour.a > 0.0 && colour.rgb().is_finite() && min.is_finite() && max.is_finite();
        sound.then(|| Self {
            area,
            hidden_by,
            colour: Colour::from(colour.rgb() * alpha)
                .with_alpha(alpha)
                .to_array(),
            form,
        })
    }

    /// Blends the stamp's part of row `y` over `layer`, whose first pixel is in column `left`.
    pub(super) fn press(&self, y: u32, left: u32, layer: &mut [Light]) {
        if !(self.area.y..self.area.bottom()).contains(&y) {
            return;
        }
        let (columns, first, top) = (self.area.x..self.area.right(), self.area.x, f64::from(y));
        let tinted =
            |light: Light| std::array::from_fn(|channel| light[channel] * self.colour[channel]);
        let covering = |share: f64| self.colour.map(|channel| channel * share as f32);
        match self.form {
            Form::Rectangle { corner, size } => {
                let share_of_row = overlap(top - corner.y, 1.0, size.y);
                // Its corner is on a whole pixel, so only its last column can be covered in part.
                let (last, whole) = (columns.end - 1, covering(share_of_row));
                self.blend(columns.start..last, y, left, layer, |_| whole);
                let part = covering(share_of_row * (corner.x + size.x - f64::from(last)).min(1.0));
                self.blend(last..columns.end, y, left, layer, |_| part);
            }
            Form::Line {
                start,
                along,
                length,
                width,
            } => {
                // Only a short run of each row is near a sloping line.
                let rise = top + 0.5 - start.y;
                let (crossing, reach) = (
                    start.x + rise * along.x / along.y,
                    (width / 2.0 + 1.0) / along.y.abs() + 1.0,
                );
                let near = if reach < 1e6 {
                    (crossing - reach) as u32..(crossing + reach) as u32
                } else {
                    0..u32::MAX
                };
                self.blend(
                    columns.start.max(near.start)..columns.end.min(near.end),
                    y,
                    left,
                    layer,
                    |x| {
                        let centre = DVec2::new(f64::from(x) + 0.5 - start.x, rise);
                        let across =
                            overlap(along.perp_dot(centre) + width / 2.0 - 0.5, 1.0, width);
                        covering(across * overlap(along.dot(centre) - 0.5, 1.0, length))
                    },
                );
            }
            Form::Glyph { corner, ref mask } => {
                let row =
                    &mask.row((top - corner.y) as usize)[(f64::from(first) - corner.x) as usize..];
                self.blend(columns, y, left, layer, |x| {
                    covering(row[(x - first) as usize].into())
                });
            }
            Form::Image {
                corner,
                footprint: DVec2::ONE,
                image,
                ..
            } => {
                let (within, srgb) = (DVec2::new(first.into(), top) - corner, &*SRGB);
                let texel = |x| image[(within.x as u32 + (x - first), within.y as u32)].0;
                self.blend(columns, y, left, layer, |x| tinted(srgb.decode(texel(x))));
            }
            Form::Image {
                corner,
                footprint,
                image,
                ..
            } => {
                let mean = |x: u32| {
                    mean_of(
                        image,
                        (DVec2::new(x.into(), top) - corner) * footprint,
                        footprint,
                    )
                };
                self.blend(columns, y, left, layer, |x| tinted(mean(x)));
            }
        }
    }

    fn blend(
        &self,
        columns: Range<u32>,
        y: u32,
        left: u32,
        layer: &mut [Light],
        light_at: impl Fn(u32) -> Light,
    ) {
        let pixels = layer
            .iter_mut()
            .skip((columns.start - left) as usize)
            .zip(columns);
        let lay = |(under, x): (&mut Light, u32)| *under = over(light_at(x), *under);
        if self.hidden_by.is_empty() {
            pixels.for_each(lay);
        } else {
            pixels
                .filter(|&(_, x)| {
                    !self
                        .hidden_by
                        .iter()
                        .any(|view| view.viewport.contains(x, y))
                })
                .for_each(lay);
        }
    }
}

/// How much of the span of this `length` from `start` lies between 0 and `end`.
fn overlap(start: f64, length: f64, end: f64) -> f64 {
    let shared = (start + length).min(end) - start.max(0.0);
    if shared > 0.0 { shared } else { 0.0 }
}

/// The mean light of a box of the image. Past its edge the image is clear.
fn mean_of(image: &RgbaImage, corner: DVec2, size: DVec2) -> Light {
    let (end, mut sum) = ((corner + size).ceil(), [0.0; 4]);
    for y in corner.y as u32..(end.y as u32).min(image.height()) {
        let share_of_row = overlap(corner.y - f64::from(y), size.y, 1.0) / (size.x * size.y);
        for x in corner.x as u32..(end.x as u32).min(image.width()) {
            let weight = (share_of_row * overlap(corner.x - f64::from(x), size.x, 1.0)) as f32;
            let light = SRGB.decode(image.get_pixel(x, y).0);
            sum = std::array::from_fn(|channel| sum[channel] + weight * light[channel]);
        }
    }
    sum
}
