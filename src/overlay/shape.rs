//! From an overlay to the shapes that draw it, and from a shape to a row of pixels.

use super::blend::{Rgba, over};
use super::srgb::SRGB;
use super::text::{Glyph, GlyphCache, Layout};
use crate::colour::Colour;
use crate::math::{DVec2, Rect};
use crate::scene::{Anchor, Figure, Overlay, Place, Scene, View};
use image::RgbaImage;
use std::ops::Range;
use std::sync::Arc;

/// One shape in one colour.
pub(super) struct Shape<'a> {
    /// The pixels that it may mark. Never empty.
    pub(super) area: Rect,
    /// Viewports that are drawn over the one it belongs to.
    hidden_by: &'a [View],
    colour: Rgba,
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
        glyph: Arc<Glyph>,
    },
    Image {
        corner: DVec2,
        size: DVec2,
        footprint: DVec2,
        image: &'a RgbaImage,
    },
}

/// Where one copy of an overlay goes.
pub(super) struct Placement<'a> {
    /// In pixels. `end` is the other end of a line.
    start: DVec2,
    end: DVec2,
    /// The pixels that it may cover.
    scissor: Rect,
    hidden_by: &'a [View],
}

/// One placement for each view if the overlay is anchored to a 3D point, and otherwise just one. It is
/// `None` where the overlay is not visible.
pub(super) fn placements<'a>(
    overlay: &'a Overlay,
    scene: &Scene,
    views: &'a [View],
    picture: Rect,
    drawn: Rect,
) -> impl Iterator<Item = Option<Placement<'a>>> {
    let end = if let Figure::Line { to, .. } = &overlay.figure {
        to
    } else {
        &overlay.place
    };
    let is_in_3d = [&overlay.place, end]
        .iter()
        .any(|place| matches!(place.anchor, Anchor::Point { .. }));
    let locate = move |place: &Place, view: Option<&View>| {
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
    let count = if is_in_3d { views.len() } else { 1 };
    (0..count).map(move |index| {
        let view = is_in_3d.then(|| &views[index]);
        Some(Placement {
            scissor: drawn.intersection(view.map_or(picture, |view| view.viewport))?,
            start: locate(&overlay.place, view)?,
            end: locate(end, view)?,
            hidden_by: if is_in_3d { &views[index + 1..] } else { &[] },
        })
    })
}

/// The cost of placing an overlay once, in the units of [`Settings::work_limit`](crate::Settings::work_limit).
pub(super) fn layout_work(overlay: &Overlay) -> u64 {
    let characters = if let Figure::Text(text) = &overlay.figure {
        text.text.len()
    } else {
        0
    };
    512 * (1 + characters as u64)
}

/// Calls `add` with each visible shape of one placement of an overlay, back to front.
pub(super) fn for_each<'a, E>(
    overlay: &'a Overlay,
    Placement {
        start,
        end,
        scissor,
        hidden_by,
    }: Placement<'a>,
    glyphs: &mut GlyphCache,
    mut add: impl FnMut(Shape<'a>) -> Result<(), E>,
) -> Result<(), E> {
    let mut add =
        |form, colour| Shape::new(form, colour, scissor, hidden_by).map_or(Ok(()), &mut add);
    // Boxes start on a whole pixel, which keeps glyphs and images sharp.
    let corner_for = |size: DVec2| (start - overlay.align * size + 0.5).floor();
    match &overlay.figure {
        &Figure::Rectangle { size, colour } => add(
            Form::Rectangle {
                corner: corner_for(size),
                size,
            },
            colour,
        )?,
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
                )?;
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
                )?;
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
            )?;
            let visible = scissor.corner() - corner;
            for (offset, glyph) in layout.glyphs(visible, visible + scissor.size(), glyphs) {
                add(
                    Form::Glyph {
                        corner: corner + offset,
                        glyph,
                    },
                    text.colour,
                )?;
            }
        }
    }
    Ok(())
}

impl<'a> Shape<'a> {
    fn new(form: Form<'a>, colour: Colour, clip: Rect, hidden_by: &'a [View]) -> Option<Self> {
        let (min, max) = match &form {
            &Form::Rectangle { corner, size } | &Form::Image { corner, size, .. } => {
                (corner, corner + size)
            }
            Form::Glyph { corner, glyph } => (*corner, corner + glyph.size),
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

    /// The cost of drawing it, in the units of [`Settings::work_limit`](crate::Settings::work_limit).
    pub(super) fn work(&self) -> u64 {
        let pixels = self.area.area() as f64;
        let covered = match &self.form {
            Form::Rectangle { .. } => pixels,
            Form::Line { width, .. } => {
                8.0 * pixels.min(self.area.size().element_sum() * (width.abs() + 4.0))
            }
            // A glyph may have to be rasterized, all of it.
            Form::Glyph { glyph, .. } => pixels + 4.0 * glyph.size.element_product(),
            Form::Image {
                footprint, image, ..
            } => {
                let texels = self.area.size() * (*footprint + 1.0);
                let available =
                    self.area.size() + Rect::of_size(image.width(), image.height()).size();
                8.0 * texels.min(2.0 * available).element_product()
            }
        };
        (2.0 * (covered + pixels * self.hidden_by.len() as f64)).min(1e18) as u64
    }

    /// A bound on the memory that it keeps in use.
    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>()
            + if let Form::Glyph { glyph, .. } = &self.form {
                glyph.bytes()
            } else {
                0
            }
    }

    /// Rasterizes a glyph, so that the threads that draw its rows need not wait for that.
    pub(super) fn prepare(&self) {
        if let Form::Glyph { glyph, .. } = &self.form {
            glyph.row(0);
        }
    }

    /// Blends the shape's part of row `y` over `layer`, whose first pixel is in column `left`.
    pub(super) fn blend_row(&self, y: u32, left: u32, layer: &mut [Rgba]) {
        if !(self.area.y..self.area.bottom()).contains(&y) {
            return;
        }
        let (columns, first, top) = (self.area.x..self.area.right(), self.area.x, f64::from(y));
        let tinted =
            |light: Rgba| std::array::from_fn(|channel| light[channel] * self.colour[channel]);
        let covering = |coverage: f64| self.colour.map(|channel| channel * coverage as f32);
        match self.form {
            Form::Rectangle { corner, size } => {
                let row_coverage = overlap(top - corner.y, 1.0, size.y);
                // Its corner is on a whole pixel, so only its last column can be covered in part.
                let (last, whole) = (columns.end - 1, covering(row_coverage));
                self.blend(columns.start..last, y, left, layer, |_| whole);
                let part = covering(row_coverage * (corner.x + size.x - f64::from(last)).min(1.0));
                self.blend(last..columns.end, y, left, layer, |_| part);
            }
            Form::Line {
                start,
                along,
                length,
                width,
            } => {
                // Only a short run of each row is near a sloping line.
                let dy = top + 0.5 - start.y;
                let (crossing, reach) = (
                    start.x + dy * along.x / along.y,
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
                        let centre = DVec2::new(f64::from(x) + 0.5 - start.x, dy);
                        let across =
                            overlap(along.perp_dot(centre) + width / 2.0 - 0.5, 1.0, width);
                        covering(across * overlap(along.dot(centre) - 0.5, 1.0, length))
                    },
                );
            }
            Form::Glyph { corner, ref glyph } => {
                let row =
                    &glyph.row((top - corner.y) as usize)[(f64::from(first) - corner.x) as usize..];
                self.blend(columns, y, left, layer, |x| {
                    covering((f32::from(row[(x - first) as usize]) / 255.0).into())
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
        layer: &mut [Rgba],
        light_at: impl Fn(u32) -> Rgba,
    ) {
        let pixels = layer
            .iter_mut()
            .skip((columns.start - left) as usize)
            .zip(columns);
        let lay = |(under, x): (&mut Rgba, u32)| *under = over(light_at(x), *under);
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
fn mean_of(image: &RgbaImage, corner: DVec2, size: DVec2) -> Rgba {
    let (end, mut sum) = ((corner + size).ceil(), [0.0; 4]);
    for y in corner.y as u32..(end.y as u32).min(image.height()) {
        let row_coverage = overlap(corner.y - f64::from(y), size.y, 1.0) / (size.x * size.y);
        for x in corner.x as u32..(end.x as u32).min(image.width()) {
            let weight = (row_coverage * overlap(corner.x - f64::from(x), size.x, 1.0)) as f32;
            let light = SRGB.decode(image.get_pixel(x, y).0);
            sum = std::array::from_fn(|channel| sum[channel] + weight * light[channel]);
        }
    }
    sum
}
