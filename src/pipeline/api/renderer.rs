//! The renderer: the entry points of the pipeline.

use crate::math::Rect;
use crate::overlay;
use crate::pipeline::frame::{Buffers, Progress, Step, Target};
use crate::pipeline::resolve::Pixel;
use crate::pipeline::transform::Objects;
use crate::pipeline::{FrameStats, Hit, RenderError, Settings, render_view};
use crate::scene::{Scene, View, Views};
use rayon::prelude::*;

/// 8-bit sRGB pixels with straight alpha.
pub type Picture = image::RgbaImage;

type Drawn = Result<FrameStats, RenderError>;

/// Draws scenes on the rayon pool that it is called in. Keep one for many frames: it reuses its buffers.
///
/// Each method takes [`Views`]: a `&camera` to fill the picture, or a list of [`View`]s to divide it.
#[derive(Default)]
pub struct Renderer {
    pub(in crate::pipeline) buffers: Buffers,
}

impl Renderer {
    /// A renderer with no buffers yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Draws `views` in order, and then the scene's overlays, into a new picture.
    ///
    /// # Errors
    /// If the settings or a camera make no picture, the frame is past a limit, or memory runs out.
    pub fn render(
        &mut self,
        scene: &Scene,
        views: &(impl Views + ?Sized),
        settings: &Settings,
    ) -> Result<Picture, RenderError> {
        let mut picture = blank_picture(settings)?;
        self.render_into(scene, views, settings, picture.as_chunks_mut().0)?;
        Ok(picture)
    }

    /// Like [`render`](Self::render), into `pixels`: the rows of [`Settings::drawn`] from the top, in sRGB with
    /// straight alpha. For a `Vec<u8>` or a [`Picture`], pass `bytes.as_chunks_mut().0`.
    ///
    /// # Errors
    /// As for [`render`](Self::render), or if the buffer has the wrong length. It may then be partly drawn.
    pub fn render_into(
        &mut self,
        scene: &Scene,
        views: &(impl Views + ?Sized),
        settings: &Settings,
        pixels: &mut [[u8; 4]],
    ) -> Result<FrameStats, RenderError> {
        self.draw_srgb(scene, &views.over(settings.picture()), settings, pixels)
    }

    /// Like [`render_into`](Self::render_into), in unclamped linear light with premultiplied alpha.
    ///
    /// # Errors
    /// As for [`render_into`](Self::render_into).
    pub fn render_linear(
        &mut self,
        scene: &Scene,
        views: &(impl Views + ?Sized),
        settings: &Settings,
        pixels: &mut [[f32; 4]],
    ) -> Result<FrameStats, RenderError> {
        self.draw_linear(scene, &views.over(settings.picture()), settings, pixels)
    }

    /// Finds the nearest surface at the centre of each pixel of [`Settings::drawn`], whatever the sample count.
    ///
    /// # Errors
    /// As for [`render_into`](Self::render_into).
    pub fn render_hits(
        &mut self,
        scene: &Scene,
        views: &(impl Views + ?Sized),
        settings: &Settings,
        hits: &mut [Option<Hit>],
    ) -> Result<FrameStats, RenderError> {
        self.draw_hits(scene, &views.over(settings.picture()), settings, hits)
    }

    /// What is under one pixel, given as its column and row. `None` for the background, or outside the picture.
    ///
    /// # Errors
    /// As for [`render`](Self::render).
    pub fn pick(
        &mut self,
        scene: &Scene,
        views: &(impl Views + ?Sized),
        settings: &Settings,
        pixel: [u32; 2],
    ) -> Result<Option<Hit>, RenderError> {
        let [x, y] = pixel;
        let mut hit = [None];
        if settings.picture().contains(x, y) {
            let region = Some(Rect {
                x,
                y,
                width: 1,
                height: 1,
            });
            self.render_hits(
                scene,
                views,
                &Settings {
                    region,
                    ..*settings
                },
                &mut hit,
            )?;
        }
        Ok(hit[0])
    }

    // These three are not generic, so that the kernels are compiled once, in this crate.

    fn draw_srgb(
        &mut self,
        scene: &Scene,
        views: &[View],
        settings: &Settings,
        pixels: &mut [[u8; 4]],
    ) -> Drawn {
        self.draw(scene, views, settings, pixels, Some(overlay::blend_srgb))
    }

    fn draw_linear(
        &mut self,
        scene: &Scene,
        views: &[View],
        settings: &Settings,
        pixels: &mut [[f32; 4]],
    ) -> Drawn {
        self.draw(scene, views, settings, pixels, Some(overlay::blend_linear))
    }

    fn draw_hits(
        &mut self,
        scene: &Scene,
        views: &[View],
        settings: &Settings,
        hits: &mut [Option<Hit>],
    ) -> Drawn {
        self.draw(scene, views, settings, hits, None)
    }

    /// Draws the views in order, and then the overlays if there is a way to `blend_overlay` onto a row.
    fn draw<P: Pixel>(
        &mut self,
        scene: &Scene,
        views: &[View],
        settings: &Settings,
        pixels: &mut [P],
        blend_overlay: Option<overlay::BlendRow<P>>,
    ) -> Drawn {
        settings.check()?;
        let rect = settings.drawn();
        if pixels.len() != rect.area() {
            return Err(RenderError::BufferLength {
                found: pixels.len(),
                needed: rect.area(),
            });
        }
        // Entering the pool once saves each parallel step from waking the calling thread.
        rayon::scope(|_| {
            let mut progress = Progress::new(settings);
            let objects = Objects::new(scene, rect.area(), &mut progress.timer)?;
            if !views
                .iter()
                .any(|view| view.viewport.intersection(rect) == Some(rect))
            {
                let background = P::background(settings.level()?, settings.background);
                pixels
                    .par_chunks_mut(1 << 16)
                    .for_each(|pixels| pixels.fill(background));
            }
            for view in views {
                let target = Target { pixels, rect };
                render_view(
                    &objects,
                    view,
                    settings,
                    &mut self.buffers,
                    target,
                    &mut progress,
                )?;
            }
            if let Some(blend) = blend_overlay {
                let areas = [settings.picture(), rect];
                overlay::draw_with(scene, views, areas, pixels, blend, |work| {
                    progress.work.add(work)
                })?;
            }
            progress.timer.end(Step::Overlay);
            Ok(progress.stats(objects.list.triangles))
        })
    }
}

/// A picture as large as [`Settings::drawn`].
pub(crate) fn blank_picture(settings: &Settings) -> Result<Picture, RenderError> {
    settings.check()?;
    let drawn @ Rect { width, height, .. } = settings.drawn();
    let bytes = bytemuck::try_zeroed_vec(drawn.area().saturating_mul(4)).ok();
    bytes
        .and_then(|bytes| Picture::from_raw(width, height, bytes))
        .ok_or(RenderError::OutOfMemory { width, height })
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Renderer").finish_non_exhaustive()
    }
}
