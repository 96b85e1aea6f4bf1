//! Draws one frame directly into files, in horizontal bands, with metadata that records how it was made.

use super::arrays::{Channels, write_exr};
use super::png_stream::write_png;
use super::provenance::Notes;
use super::{Data, DataImage, Format, OutputError, Provenance, Shown, encode, write_whole};
use crate::large_array::LargeArray;
use crate::math::Rect;
use crate::pipeline::api::renderer::blank_picture;
use crate::pipeline::{FrameStats, Outputs, Picture, RenderError, Renderer, Settings};
use crate::scene::{Scene, View};
use std::io::{self, Write};
use std::path::Path;

/// The preferred number of bands. Each band repeats the work that precedes rasterization, such as the shadow maps.
const BANDS: usize = 16;
/// The minimum and maximum pixels in a band of 8-bit colour, and of linear colour.
const COLOUR_BAND: [usize; 2] = [1 << 22, 1 << 24];
const LINEAR_BAND: [usize; 2] = [1 << 21, 1 << 22];

/// Everything that determines one frame. Its colour and its data are drawn from this.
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
    /// The size, the region and the other settings.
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
        let stats = renderer.render_into(self.scene, self.views, self.settings, pixels)?;
        let shown = Shown::of(&stats, pixels);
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
        let format = Format::of(&path)?;
        let mut shown = Shown::default();
        write_whole(path, |file| {
            shown = self.write(renderer, format, file)?;
            Ok(())
        })?;
        Ok(shown)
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
        let size = [settings.drawn().width, settings.drawn().height];
        let notes = self.notes();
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
        let mut outputs = Outputs::default();
        // Of a kind that is wanted twice, the last is drawn, and the others are copies of it.
        for image in &mut images {
            image.add_to(&mut outputs);
        }
        let settings = Settings {
            background_depth: f32::INFINITY,
            ..*self.settings
        };
        let stats = renderer.render_outputs(self.scene, self.views, &settings, outputs)?;
        for (index, data) in wanted.iter().enumerate().rev() {
            images[index].is_empty = stats.empty;
            if let Some(later) = wanted[index + 1..].iter().position(|later| later == data) {
                images[index] = images[index + 1 + later].clone();
            }
        }
        Ok(images)
    }

    pub(crate) fn notes(&self) -> Notes {
        self.provenance
            .notes(self.settings, self.scene.time(), self.views)
    }

    /// Calls `draw` for each band from the top, and passes its pixels to `add`.
    fn stream<T: bytemuck::Pod + Default + PartialEq + Sync>(
        &self,
        limits: [usize; 2],
        mut draw: impl FnMut(&Settings, &mut [[T; 4]]) -> Result<FrameStats, RenderError>,
        add: &mut dyn FnMut(&[[T; 4]]) -> io::Result<()>,
    ) -> io::Result<Shown> {
        let Rect { width, height, .. } = self.settings.drawn();
        let largest_band = self
            .bands(limits)
            .next()
            .map_or(0, |band| band.drawn().area());
        let mut buffer = LargeArray::try_zeroed(largest_band)
            .ok_or_else(|| io::Error::other(RenderError::OutOfMemory { width, height }))?;
        let mut shown = Shown::default();
        for band in self.bands(limits) {
            let pixels = &mut buffer[..band.drawn().area()];
            shown |= Shown::of(&draw(&band, pixels).map_err(io::Error::other)?, pixels);
            add(pixels)?;
        }
        Ok(shown)
    }

    /// The settings for each band, from the top. A region equals the same crop of the whole picture, so there are no seams.
    fn bands(&self, [min, max]: [usize; 2]) -> impl Iterator<Item = Settings> {
        let drawn = self.settings.drawn();
        let rows =
            ((drawn.area() / BANDS).clamp(min, max) as u32 / drawn.width).next_multiple_of(64);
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
