//! One frame, drawn straight into files that say how it was made.

use super::arrays::{Channels, write_exr};
use super::png_stream::write_png;
use super::provenance::Notes;
use super::{Data, DataImage, Format, OutputError, Provenance, Shown, encode, write_whole};
use crate::bulk::Bulk;
use crate::math::Rect;
use crate::pipeline::renderer::blank_picture;
use crate::pipeline::{FrameStats, Picture, RenderError, Renderer, Settings};
use crate::scene::{Scene, View};
use std::io::{self, Write};
use std::path::Path;

/// Each band repeats the work that comes before the tiles, so there are about this many...
const BANDS: usize = 16;
/// ...unless that would give a band fewer or more pixels than these. Colour has the shadows to repeat.
const COLOUR_BAND: [usize; 2] = [1 << 22, 1 << 24];
const LINEAR_BAND: [usize; 2] = [1 << 21, 1 << 22];
/// Hits are so large that fresh memory for them costs more than finding them, so their bands are small where they can be.
const MOST_HITS: usize = 1 << 20;
const HITS_FOR_EACH_THREAD: usize = 1 << 15;
const HITS_FOR_EACH_NODE: usize = 16;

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

impl Capture<'_> {
    /// Draws the colour into memory.
    ///
    /// # Errors
    /// If the frame cannot be drawn.
    pub fn picture(&self, renderer: &mut Renderer) -> Result<(Picture, Shown), RenderError> {
        let mut picture = blank_picture(self.settings)?;
        let pixels = picture.as_chunks_mut().0;
        let shown = Shown::of(
            &renderer.render_into(self.scene, self.views, self.settings, pixels)?,
            pixels,
        );
        Ok((picture, shown))
    }

    /// Draws the colour into a file, in the format that its extension names.
    ///
    /// # Errors
    /// If the extension names no [`Format`], the frame cannot be drawn, or the file cannot be written.
    pub fn save(
        &self,
        renderer: &mut Renderer,
        path: impl AsRef<Path>,
    ) -> Result<Shown, OutputError> {
        let (format, mut shown) = (Format::of(&path)?, Shown::default());
        write_whole(path, |file| {
            self.write(renderer, format, file).map(|all| shown = all)
        })
        .map(|()| shown)
    }

    /// Like [`save`](Self::save), into any writer.
    ///
    /// A PNG is drawn and compressed in bands, so that no size takes more than about 150 MB.
    ///
    /// # Errors
    /// If `writer` fails, the picture is too large for the format, or the frame cannot be drawn; the last is
    /// a [`RenderError`] inside the error.
    pub fn write(
        &self,
        renderer: &mut Renderer,
        format: Format,
        writer: impl Write,
    ) -> io::Result<Shown> {
        let Self {
            scene,
            views,
            settings,
            ..
        } = *self;
        settings.check().map_err(io::Error::other)?;
        let (size, notes) = (
            [settings.drawn().width, settings.drawn().height],
            self.notes(),
        );
        match format {
            Format::Png | Format::Apng => write_png(writer, size, &notes, |add| {
                self.stream(
                    COLOUR_BAND,
                    |band, pixels| renderer.render_into(scene, views, band, pixels),
                    add,
                )
            }),
            Format::Exr => write_exr(writer, size, Channels::RGBA, &notes, |add| {
                let add = &mut |pixels: &[[f32; 4]]| add(bytemuck::cast_slice(pixels));
                self.stream(
                    LINEAR_BAND,
                    |band, pixels| renderer.render_linear(scene, views, band, pixels),
                    add,
                )
            }),
            Format::Jpeg | Format::WebP | Format::Gif => {
                let (picture, shown) = self.picture(renderer).map_err(io::Error::other)?;
                encode(&picture, format, writer).map(|()| shown)
            }
        }
    }

    /// One image for each of `wanted`, all from one pass over the pixels' centres.
    ///
    /// # Errors
    /// If the frame cannot be drawn.
    pub fn data(
        &self,
        renderer: &mut Renderer,
        wanted: &[Data],
    ) -> Result<Vec<DataImage>, RenderError> {
        self.settings.check()?;
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        let empty = |&data| DataImage::empty(data, self.settings.drawn(), self.notes());
        let mut images = wanted.iter().map(empty).collect::<Result<Vec<_>, _>>()?;
        let (mut hits, mut done) = (Vec::new(), 0);
        let least = HITS_FOR_EACH_THREAD * rayon::current_num_threads()
            + HITS_FOR_EACH_NODE * self.scene.nodes().len();
        for band in self.bands([least.min(MOST_HITS), MOST_HITS]) {
            hits.resize(band.drawn().area(), None);
            renderer.render_hits(self.scene, self.views, &band, &mut hits)?;
            images
                .iter_mut()
                .for_each(|image| image.fill(done, &hits, self.scene));
            done += hits.len();
        }
        Ok(images)
    }

    pub(crate) fn notes(&self) -> Notes {
        self.provenance
            .notes(self.settings, self.scene.time(), self.views)
    }

    /// Has `draw` fill one buffer with each band in turn, and hands that to `add`.
    fn stream<T: bytemuck::Pod + Default + PartialEq + Sync>(
        &self,
        limits: [usize; 2],
        mut draw: impl FnMut(&Settings, &mut [[T; 4]]) -> Result<FrameStats, RenderError>,
        add: &mut dyn FnMut(&[[T; 4]]) -> io::Result<()>,
    ) -> io::Result<Shown> {
        let (mut buffer, mut shown) = (None, Shown::default());
        for band in self.bands(limits) {
            let area = band.drawn().area();
            let pixels = &mut buffer.get_or_insert_with(|| Bulk::zeroed(area))[..area];
            shown |= Shown::of(&draw(&band, pixels).map_err(io::Error::other)?, pixels);
            add(pixels)?;
        }
        Ok(shown)
    }

    /// The settings for each band, from the top. A region is exactly its crop of the whole, so no seam shows.
    fn bands(&self, [least, most]: [usize; 2]) -> impl Iterator<Item = Settings> {
        let drawn = self.settings.drawn();
        let rows =
            ((drawn.area() / BANDS).clamp(least, most) as u32 / drawn.width).next_multiple_of(64);
        (drawn.y..drawn.bottom())
            .step_by(rows as usize)
            .map(move |y| {
                let region = Rect {
                    y,
                    height: rows.min(drawn.bottom() - y),
                    ..drawn
                };
                Settings {
                    region: Some(region),
                    ..*self.settings
                }
            })
    }
}
