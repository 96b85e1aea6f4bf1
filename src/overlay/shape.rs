//! Converts overlays to shapes, and rasterizes a shape one row at a time.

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
    /// The pixels that it may cover. Never empty.
    pub(super) area: Rect,
    /// Viewports that are drawn over the one it belongs to.
    hidden_by: &'a [View],
    colour: Rgba,
    geometry: Geometry<'a>,
}

/// Positions and sizes are in pixels of the whole picture. `corner` is the top left corner. An
/// image's `footprint` is the size of one of those pixels, in texels.
enum Geometry<'a> {
    Rectangle {
        corner: DVec2,
        size: DVec2,
    },
    Line {
        start: DVec2,
        direction: DVec2,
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
    let mut add = |geometry, colour| match Shape::new(geometry, colour, scissor, hidden_by) {
        Some(shape) => add(shape),
        None => Ok(()),
    };
    // Rectangles, text and images start on a whole pixel, which keeps glyphs and images sharp.
    let corner_for = |size: DVec2| (start - overlay.align * size + 0.5).floor();
    match &overlay.figure {
        &Figure::Rectangle { size, colour } => add(
            Geometry::Rectangle {
                corner: corner_for(size),
                size,
            },
            colour,
        )?,
        &Figure::Line { width, colour, .. } => {
            if let Some(direction) = (end - start).try_normalize() {
                add(
                    Geometry::Line {
                        start,
                        direction,
                        length: start.distance(end),
                        width,
                    },
                    colour,
                )?;
            }
        }
        Figure::Image { image, size, tint } => {
            let image_size = Rect::of_size(image.width(), image.height()).size();
            let size = size.unwrap_or(image_size);
            if image_size.min_element() > 0.0 {
                add(
                    Geometry::Image {
                        corner: corner_for(size),
                        size,
                        footprint: image_size / size,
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
                Geometry::Rectangle {
                    corner,
                    size: layout.size,
                },
                text.background,
            )?;
            let visible = scissor.corner() - corner;
            for (offset, glyph) in layout.glyphs(visible, visible + scissor.size(), glyphs) {
                add(
                    Geometry::Glyph {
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
    fn new(
        geometry: Geometry<'a>,
        colour: Colour,
        scissor: Rect,
        hidden_by: &'a [View],
    ) -> Option<Self> {
        let (min, max) = match &geometry {
            &Geometry::Rectangle { corner, size } | &Geometry::Image { corner, size, .. } => {
                (corner, corner + size)
            }
            Geometry::Glyph { corner, glyph } => (*corner, corner + glyph.size),
            &Geometry::Line {
                start,
                direction,
                length,
                width,
            } => {
                let end = start + direction * length;
                let margin = width / 2.0 + 1.0;
                (start.min(end) - margin, start.max(end) + margin)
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
        .intersection(scissor)?;
        let alpha = colour.a.min(1.0);
        let is_drawable =
            colour.a > 0.0 && colour.rgb().is_finite() && min.is_finite() && max.is_finite();
        if !is_drawable {
            return None;
        }
        let premultiplied = Colour::from(colour.rgb() * alpha).with_alpha(alpha);
        Some(Self {
            area,
            hidden_by,
            colour: premultiplied.to_array(),
            geometry,
        })
    }

    /// The cost of drawing it, in the units of [`Settings::work_limit`](crate::Settings::work_limit).
    pub(super) fn work(&self) -> u64 {
        let pixels = self.area.area() as f64;
        let covered = match &self.geometry {
            Geometry::Rectangle { .. } => pixels,
            Geometry::Line { width, .. } => {
                8.0 * pixels.min(self.area.size().element_sum() * (width.abs() + 4.0))
            }
            // A glyph may have to be rasterized, all of it.
            Geometry::Glyph { glyph, .. } => pixels + 4.0 * glyph.size.element_product(),
            Geometry::Image {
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
        match &self.geometry {
            Geometry::Glyph { glyph, .. } => size_of::<Self>() + glyph.bytes(),
            _ => size_of::<Self>(),
        }
    }

    /// Rasterizes a glyph, so that the threads that draw its rows need not wait for that.
    pub(super) fn prepare(&self) {
        if let Geometry::Glyph { glyph, .. } = &self.geometry {
            glyph.row(0);
        }
    }

    /// Blends the shape's part of row `y` over `layer`, whose first pixel is in column `left`.
    pub(super) fn blend_row(&self, y: u32, left: u32, layer: &mut [Rgba]) {
        if !(self.area.y..self.area.bottom()).contains(&y) {
            return;
        }
        let columns = self.area.x..self.area.right();
        let first = self.area.x;
        let top = f64::from(y);
        let tinted =
            |texel: Rgba| std::array::from_fn(|channel| texel[channel] * self.colour[channel]);
        let with_coverage = |coverage: f64| self.colour.map(|channel| channel * coverage as f32);
        match self.geometry {
            Geometry::Rectangle { corner, size } => {
                let row_coverage = overlap(top - corner.y, 1.0, size.y);
                // Its corner is on a whole pixel, so only its last column can be covered in part.
                let last = columns.end - 1;
                let whole = with_coverage(row_coverage);
                self.blend(columns.start..last, y, left, layer, |_| whole);
                let part =
                    with_coverage(row_coverage * (corner.x + size.x - f64::from(last)).min(1.0));
                self.blend(last..columns.end, y, left, layer, |_| part);
            }
            Geometry::Line {
                start,
                direction,
                length,
                width,
            } => {
                // Only the pixels near the point where the line crosses this row can be covered.
                let dy = top + 0.5 - start.y;
                let crossing = start.x + dy * direction.x / direction.y;
                let half_span = (width / 2.0 + 1.0) / direction.y.abs() + 1.0;
                let near = if half_span < 1e6 {
                    (crossing - half_span) as u32..(crossing + half_span) as u32
                } else {
                    0..u32::MAX
                };
                self.blend(
                    columns.start.max(near.start)..columns.end.min(near.end),
                    y,
                    left,
                    layer,
                    |x| {
                        // Antialiasing: the coverage is the overlap across the line times that along
                        // it.
                        let centre = DVec2::new(f64::from(x) + 0.5 - start.x, dy);
                        let across =
                            overlap(direction.perp_dot(centre) + width / 2.0 - 0.5, 1.0, width);
                        with_coverage(across * overlap(direction.dot(centre) - 0.5, 1.0, length))
                    },
                );
            }
            Geometry::Glyph { corner, ref glyph } => {
                let row =
                    &glyph.row((top - corner.y) as usize)[(f64::from(first) - corner.x) as usize..];
                self.blend(columns, y, left, layer, |x| {
                    with_coverage((f32::from(row[(x - first) as usize]) / 255.0).into())
                });
            }
            Geometry::Image {
                corner,
                footprint: DVec2::ONE,
                image,
                ..
            } => {
                let first_texel = DVec2::new(first.into(), top) - corner;
                let srgb = &*SRGB;
                let texel = |x| image[(first_texel.x as u32 + (x - first), first_texel.y as u32)].0;
                self.blend(columns, y, left, layer, |x| tinted(srgb.decode(texel(x))));
            }
            Geometry::Image {
                corner,
                footprint,
                image,
                ..
            } => {
                let mean = |x: u32| {
                    box_filter(
                        image,
                        (DVec2::new(x.into(), top) - corner) * footprint,
                        footprint,
                    )
                };
                self.blend(columns, y, left, layer, |x| tinted(mean(x)));
            }
        }
    }

    /// Blends `colour_at(x)` over `layer` in these `columns`, except where a later viewport hides the
    /// shape.
    fn blend(
        &self,
        columns: Range<u32>,
        y: u32,
        left: u32,
        layer: &mut [Rgba],
        colour_at: impl Fn(u32) -> Rgba,
    ) {
        let pixels = layer
            .iter_mut()
            .skip((columns.start - left) as usize)
            .zip(columns);
        if self.hidden_by.is_empty() {
            for (back, x) in pixels {
                *back = over(colour_at(x), *back);
            }
        } else {
            for (back, x) in pixels {
                if !self
                    .hidden_by
                    .iter()
                    .any(|view| view.viewport.contains(x, y))
                {
                    *back = over(colour_at(x), *back);
                }
            }
        }
    }
}

/// The length of the intersection of the intervals `start..start + length` and `0..end`.
fn overlap(start: f64, length: f64, end: f64) -> f64 {
    let shared = (start + length).min(end) - start.max(0.0);
    if shared > 0.0 { shared } else { 0.0 }
}

/// A box filter: the mean of a rectangle of the image, in linear light. Outside its edges the image
/// is transparent.
fn box_filter(image: &RgbaImage, corner: DVec2, size: DVec2) -> Rgba {
    let end = (corner + size).ceil();
    let mut sum = [0.0; 4];
    for y in corner.y as u32..(end.y as u32).min(image.height()) {
        let row_coverage = overlap(corner.y - f64::from(y), size.y, 1.0) / (size.x * size.y);
        for x in corner.x as u32..(end.x as u32).min(image.width()) {
            let weight = (row_coverage * overlap(corner.x - f64::from(x), size.x, 1.0)) as f32;
            let texel = SRGB.decode(image.get_pixel(x, y).0);
            sum = std::array::from_fn(|channel| sum[channel] + weight * texel[channel]);
        }
    }
    sum
}
