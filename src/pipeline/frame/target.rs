//! The caller's arrays, as the threads that draw tiles share them.

use super::{MAX_TILE, Pass, Tile, TileGrid};

use crate::math::{DVec3, Rect, Vec3};
use crate::pipeline::resolve::encode_colour;
use crate::pipeline::{Outputs, Settings};
use fearless_simd::Level;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// Which of the [`Outputs`] there are.
#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::pipeline) struct Wanted {
    pub rgb: bool,
    pub rgba: bool,
    pub linear: bool,
    pub depth: bool,
    pub normals: bool,
    pub positions: bool,
    pub nodes: bool,
    pub labels: bool,
    pub triangles: bool,
    pub hits: bool,
}

impl Wanted {
    pub fn of(outputs: &Outputs) -> Self {
        Self {
            rgb: outputs.rgb.is_some(),
            rgba: outputs.rgba.is_some(),
            linear: outputs.linear.is_some(),
            depth: outputs.depth.is_some(),
            normals: outputs.normals.is_some(),
            positions: outputs.positions.is_some(),
            nodes: outputs.nodes.is_some(),
            labels: outputs.labels.is_some(),
            triangles: outputs.triangles.is_some(),
            hits: outputs.hits.is_some(),
        }
    }

    pub fn pass(self) -> Pass {
        if self.linear {
            Pass::LINEAR
        } else if self.rgb || self.rgba {
            Pass::SRGB
        } else {
            Pass::Data
        }
    }

    pub fn any_data(self) -> bool {
        self.any_ids() || self.depth || self.normals || self.positions
    }

    /// Whether some output says which object or triangle is hit.
    pub fn any_ids(self) -> bool {
        self.nodes || self.labels || self.triangles || self.hits
    }
}

/// The pixels of one picture, with what lies behind them.
pub(in crate::pipeline) struct Framebuffer<'a> {
    /// The rows of `rect`. For a shadow map, `depth` gets the values of the depth buffer.
    pub outputs: Outputs<'a>,
    pub rect: Rect,
    /// [`Shot::background`](crate::pipeline::Shot::background).
    pub photograph: Option<&'a [[u8; 3]]>,
}

impl<'a> Framebuffer<'a> {
    pub fn new(outputs: Outputs<'a>, rect: Rect) -> Self {
        Self {
            outputs,
            rect,
            photograph: None,
        }
    }

    pub fn reborrow(&mut self) -> Framebuffer<'_> {
        Framebuffer {
            outputs: self.outputs.reborrow(),
            ..*self
        }
    }

    /// Removes the first `rows`, and returns them.
    pub fn split_off(&mut self, rows: u32) -> Self {
        let rect = Rect {
            height: rows.min(self.rect.height),
            ..self.rect
        };
        self.rect.y += rect.height;
        self.rect.height -= rect.height;
        Self {
            outputs: self.outputs.split_off(rect.area()),
            rect,
            photograph: (self.photograph.as_mut()).and_then(|all| all.split_off(..rect.area())),
        }
    }

    /// The indices of each row of `part`.
    fn rows(&self, part: Rect) -> impl Iterator<Item = Range<usize>> + Clone + use<> {
        let (stride, width) = (self.rect.width as usize, part.width as usize);
        let first = (part.y - self.rect.y) as usize * stride + (part.x - self.rect.x) as usize;
        (0..part.height as usize).map(move |y| first + y * stride..first + y * stride + width)
    }

    /// Fills `part` with what each output has where nothing is drawn.
    pub fn clear(&mut self, part: Rect, background: &Background) {
        /// Copying the first row is faster than filling, for a type of three or twelve bytes.
        fn fill<T: Copy>(
            array: &mut Option<&mut [T]>,
            mut rows: impl Iterator<Item = Range<usize>>,
            value: T,
        ) {
            if let Some(array) = array
                && let Some(first) = rows.next()
            {
                array[first.clone()].fill(value);
                rows.for_each(|row| array.copy_within(first.clone(), row.start));
            }
        }
        let rows = self.rows(part);
        let outputs = &mut self.outputs;
        if let Some(photograph) = self.photograph {
            for row in rows.clone() {
                let behind = &photograph[row.clone()];
                if let Some(rgb) = &mut outputs.rgb {
                    rgb[row.clone()].copy_from_slice(behind);
                }
                if let Some(rgba) = &mut outputs.rgba {
                    for (pixel, &[r, g, b]) in rgba[row].iter_mut().zip(behind) {
                        *pixel = [r, g, b, 255];
                    }
                }
            }
        } else {
            let [r, g, b, _] = background.over_black;
            fill(&mut outputs.rgb, rows.clone(), [r, g, b]);
            fill(&mut outputs.rgba, rows.clone(), background.rgba);
        }
        fill(&mut outputs.linear, rows.clone(), background.linear);
        fill(&mut outputs.depth, rows.clone(), background.depth);
        fill(&mut outputs.normals, rows.clone(), Vec3::ZERO);
        fill(&mut outputs.positions, rows.clone(), DVec3::NAN);
        fill(&mut outputs.nodes, rows.clone(), -1);
        fill(&mut outputs.labels, rows.clone(), -1);
        fill(&mut outputs.triangles, rows.clone(), -1);
        fill(&mut outputs.hits, rows, None);
    }
}

/// A pixel in which nothing is drawn, in each form.
pub(in crate::pipeline) struct Background {
    pub rgba: [u8; 4],
    pub over_black: [u8; 4],
    pub linear: [f32; 4],
    depth: f32,
}

impl Background {
    pub fn new(settings: &Settings, level: Level) -> Self {
        let colour @ [r, g, b, _] = settings.clear_colour();
        let space = settings.working_space();
        Self {
            rgba: encode_colour(level, colour, space),
            over_black: encode_colour(level, [r, g, b, 1.0], space),
            linear: settings.background.premultiplied(),
            depth: settings.background_depth,
        }
    }
}

/// A [`Framebuffer`] with one lock for each row of tiles.
pub(in crate::pipeline) struct Target<'a> {
    pub wanted: Wanted,
    pub has_photograph: bool,
    pub background: Background,
    /// [`TileGrid::area`].
    area: Rect,
    bands: Vec<Mutex<Framebuffer<'a>>>,
}

impl<'a> Target<'a> {
    pub fn new(mut rest: Framebuffer<'a>, grid: &TileGrid, background: Background) -> Self {
        let wanted = Wanted::of(&rest.outputs);
        let has_photograph = rest.photograph.is_some();
        rest.split_off(grid.area.y.saturating_sub(rest.rect.y));
        let bands = (0..grid.rows).map(|row| {
            let bottom = grid.area.y + grid.tile(grid.number(0, row)).pixels.bottom();
            Mutex::new(rest.split_off(bottom.saturating_sub(rest.rect.y)))
        });
        Self {
            wanted,
            has_photograph,
            background,
            area: grid.area,
            bands: bands.collect(),
        }
    }

    /// Calls `visit` with the tile's band, the part of the tile that is in it, and the index of that
    /// part's first pixel among the tile's.
    fn with_band(&self, tile: &Tile, visit: impl FnOnce(&mut Framebuffer<'a>, Rect, usize)) {
        let whole = Rect {
            x: self.area.x + tile.pixels.x,
            y: self.area.y + tile.pixels.y,
            ..tile.pixels
        };
        let band = &mut (self.bands[tile.row].lock()).unwrap_or_else(PoisonError::into_inner);
        if let Some(part) = whole.intersection(band.rect) {
            let first = (part.y - whole.y) as usize * MAX_TILE + (part.x - whole.x) as usize;
            visit(band, part, first);
        }
    }

    /// Writes a tile in which nothing is drawn.
    pub fn clear(&self, tile: &Tile) {
        self.with_band(tile, |band, part, _| band.clear(part, &self.background));
    }

    /// Copies the tile's `pixels`, whose rows are [`MAX_TILE`] apart, to one of the arrays.
    pub fn write<T: Copy + 'static>(&self, tile: &Tile, pixels: &[T], array: SelectArray<T>) {
        self.with_band(tile, |band, part, first| {
            let rows = band.rows(part).zip(pixels[first..].chunks(MAX_TILE));
            if let Some(array) = array(&mut band.outputs) {
                for (row, pixels) in rows {
                    array[row].copy_from_slice(&pixels[..part.width as usize]);
                }
            }
        });
    }

    /// Calls `visit` with each of the tile's `pixels`, and the pixel of the photograph behind it.
    pub fn with_photograph<T>(
        &self,
        tile: &Tile,
        pixels: &mut [T],
        visit: impl Fn(&mut T, [u8; 3]),
    ) {
        let mut found = None;
        self.with_band(tile, |band, part, first| {
            found = band.photograph.map(|all| (all, band.rows(part), first));
        });
        if let Some((photograph, rows, first)) = found {
            for (row, pixels) in rows.zip(pixels[first..].chunks_mut(MAX_TILE)) {
                for (pixel, &behind) in pixels.iter_mut().zip(&photograph[row]) {
                    visit(pixel, behind);
                }
            }
        }
    }
}

/// Chooses one field of [`Outputs`].
pub(in crate::pipeline) type SelectArray<T> =
    for<'a, 'b> fn(&'b mut Outputs<'a>) -> &'b mut Option<&'a mut [T]>;
