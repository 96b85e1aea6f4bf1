//! One frame, drawn straight into files that say how it was made.

use super::arrays::{Channels, write_exr};
use super::png_stream::write_png;
use super::provenance::Notes;
use super::{Data, DataImage, Format, OutputError, Provenance, encode, write_whole};
use crate::math::Rect;
use crate::pipeline::{FrameStats, Picture, RenderError, Renderer, Settings};
use crate::scene::{Scene, View};
use rayon::prelude::*;
use std::io::{self, Write};
use std::path::Path;

/// Each band repeats the work that comes before the tiles, so there are about this many...
const BANDS: usize = 16;
/// ...unless that would give a band of colour fewer or more pixels than this.
const COLOUR_BAND: [usize; 2] = [1 << 22, 1 << 24];
/// The same for hits, which are sixteen times the size.
const HIT_BAND: [usize; 2] = [1 << 18, 1 << 20];

/// All that decides one frame, from which its colour and its data are taken.
///
/// ```no_run
/// use kawara::output::{Capture, Data, Provenance};
/// # let (scene, camera) = (kawara::Scene::new(), kawara::Camera::default());
/// let (mut renderer, settings) = (kawara::Renderer::new(), kawara::Settings::new(640, 480));
/// let views = [kawara::scene::View { camera, viewport: settings.picture() }];
/// let capture = Capture { scene: &scene, views: &views, settings: &settings, provenance: &Provenance::default() };
/// capture.save(&mut renderer, "colour.png")?;
/// let [depth] = &capture.data(&mut renderer, &[Data::Depth])?[..] else { unreachable!() };
/// depth.save("depth.npy")?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Capture<'a> {
    /// The scene, posed.
    pub scene: &'a Scene,
    /// The cameras.
    pub views: &'a [View],
    /// The size, the region and the rest.
    pub settings: &'a Settings,
    /// What else the files record.
    pub provenance: &'a Provenance,
}

/// What showed in a frame: enough to tell whether to ask why it is empty or dark. `|=` joins two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shown {
    /// Whether any surface left a mark.
    pub surface: bool,
    /// Whether any pixel is black, and not clear.
    pub black: bool,
}

impl Shown {
    /// What a frame with these statistics and pixels shows.
    pub fn of<T: Copy + Default + PartialEq + Sync>(stats: &FrameStats, pixels: &[[T; 4]]) -> Self {
        let is_black =
            |&[r, g, b, a]: &[T; 4]| [r, g, b].map(|it| it == T::default()) == [true; 3] && a != T::default();
        let has_black = |pixels: &[[T; 4]]| pixels.iter().fold(false, |found, pixel| found | is_black(pixel));
        Self { surface: !stats.empty, black: pixels.par_chunks(1 << 16).any(has_black) }
    }
}

impl std::ops::BitOrAssign for Shown {
    fn bitor_assign(&mut self, other: Self) {
        (self.surface, self.black) = (self.surface || other.surface, self.black || other.black);
    }
}

impl Capture<'_> {
    /// Draws the colour into a file, in the format that its extension names.
    ///
    /// # Errors
    /// If the extension names no [`Format`], the frame cannot be drawn, or the file cannot be written.
    pub fn save(&self, renderer: &mut Renderer, path: impl AsRef<Path>) -> Result<Shown, OutputError> {
        let (format, mut shown) = (Format::of(path.as_ref())?, Shown::default());
        write_whole(path, |file| self.write(renderer, format, file).map(|all| shown = all)).map(|()| shown)
    }

    /// Like [`save`](Self::save), into any writer.
    ///
    /// A PNG is drawn and compressed in bands, so that no size takes more than about 128 MB.
    ///
    /// # Errors
    /// If `writer` fails, the picture is too large for the format, or the frame cannot be drawn; the last is
    /// a [`RenderError`] inside the error.
    pub fn write(&self, renderer: &mut Renderer, format: Format, writer: impl Write) -> io::Result<Shown> {
        let Self { scene, views, settings, .. } = *self;
        settings.check().map_err(io::Error::other)?;
        let (size, notes) = ([settings.drawn().width, settings.drawn().height], self.notes());
        match format {
            Format::Png | Format::Apng => write_png(writer, size, &notes, |add| self.stream(renderer, add)),
            Format::Exr => {
                let mut pixels = vec![[0.0; 4]; settings.drawn().area()];
                let stats = renderer.render_linear(scene, views, settings, &mut pixels).map_err(io::Error::other)?;
                write_exr(writer, size, Channels::RGBA, bytemuck::cast_slice(&pixels), &notes)?;
                Ok(Shown::of(&stats, &pixels))
            }
            Format::Jpeg | Format::WebP | Format::Gif => {
                let mut picture = Picture::new(size[0], size[1]);
                let stats = renderer.render_into(scene, views, settings, picture.as_chunks_mut().0);
                let shown = Shown::of(&stats.map_err(io::Error::other)?, picture.as_chunks::<4>().0);
                encode(&picture, format, writer).map(|()| shown)
            }
        }
    }

    /// One image for each of `wanted`, all from one pass over the pixels' centres.
    ///
    /// # Errors
    /// If the frame cannot be drawn.
    pub fn data(&self, renderer: &mut Renderer, wanted: &[Data]) -> Result<Vec<DataImage>, RenderError> {
        self.settings.check()?;
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        let mut images: Vec<_> = wanted.iter().map(|&data| DataImage::empty(data, self)).collect();
        let mut hits = Vec::new();
        for band in self.bands(HIT_BAND) {
            hits.resize(band.drawn().area(), None);
            renderer.render_hits(self.scene, self.views, &band, &mut hits)?;
            images.iter_mut().for_each(|image| image.extend(&hits, self.scene));
        }
        Ok(images)
    }

    pub(super) fn notes(&self) -> Notes {
        self.provenance.notes(self.settings, self.scene.time(), self.views)
    }

    /// Hands the colour to `add` band by band. Each is drawn while the one before is being added.
    fn stream(&self, renderer: &mut Renderer, add: &mut dyn FnMut(&[u8]) -> io::Result<()>) -> io::Result<Shown> {
        let (mut drawing, mut finished, mut shown) = (Vec::new(), Vec::<[u8; 4]>::new(), Shown::default());
        for band in self.bands(COLOUR_BAND) {
            if drawing.len() != band.drawn().area() {
                drawing = vec![[0; 4]; band.drawn().area()];
            }
            let mut drawn = Ok(Shown::default());
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| {
                    drawn = renderer
                        .render_into(self.scene, self.views, &band, &mut drawing)
                        .map(|stats| Shown::of(&stats, &drawing));
                });
                add(finished.as_flattened())
            })?;
            shown |= drawn.map_err(io::Error::other)?;
            std::mem::swap(&mut drawing, &mut finished);
        }
        add(finished.as_flattened()).map(|()| shown)
    }

    /// The settings for each band, from the top. A region is exactly its crop of the whole, so no seam shows.
    fn bands(&self, [least, most]: [usize; 2]) -> impl Iterator<Item = Settings> {
        let drawn = self.settings.drawn();
        let rows = ((drawn.area() / BANDS).clamp(least, most) as u32 / drawn.width).next_multiple_of(64);
        (drawn.y..drawn.bottom()).step_by(rows as usize).map(move |y| {
            let region = Rect { y, height: rows.min(drawn.bottom() - y), ..drawn };
            Settings { region: Some(region), ..*self.settings }
        })
    }
}
