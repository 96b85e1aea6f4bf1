//! The renderer: the entry points of the pipeline.

use super::pictures::{Job, draw_pictures};
use crate::math::Rect;
use crate::pipeline::frame::Buffers;
use crate::pipeline::{FrameStats, Hit, Outputs, RenderError, Settings, Shot};
use crate::scene::{Scene, Views};

/// 8-bit sRGB pixels with straight alpha.
pub type Picture = image::RgbaImage;

/// Draws scenes on the rayon pool that it is called in. Keep one for many frames: it reuses its buffers.
///
/// Each method takes [`Views`]: a `&camera` to fill the picture, or a list of [`View`](crate::scene::View)s to divide it.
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
        let outputs = Outputs {
            rgba: Some(pixels),
            ..Outputs::default()
        };
        self.render_outputs(scene, views, settings, outputs)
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
        let outputs = Outputs {
            linear: Some(pixels),
            ..Outputs::default()
        };
        self.render_outputs(scene, views, settings, outputs)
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
        let outputs = Outputs {
            hits: Some(hits),
            ..Outputs::default()
        };
        self.render_outputs(scene, views, settings, outputs)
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

    /// Draws colour and data together, which costs little more than colour alone.
    ///
    /// # Errors
    /// As for [`render_into`](Self::render_into).
    pub fn render_outputs(
        &mut self,
        scene: &Scene,
        views: &(impl Views + ?Sized),
        settings: &Settings,
        outputs: Outputs,
    ) -> Result<FrameStats, RenderError> {
        let job = Job {
            scene,
            views: views.over(settings.picture()),
            only: None,
            photograph: None,
        };
        draw_pictures(&[job], settings, outputs, &self.buffers)
    }

    /// Draws one picture for each of `shots`, one after another in each array of `outputs`.
    ///
    /// Each is exactly the picture that it would be alone. Small ones keep all threads busy this way.
    /// The statistics are totals, and `empty` says that all the pictures are.
    ///
    /// # Errors
    /// As for [`render_into`](Self::render_into). The limits apply to each shot.
    pub fn render_shots(
        &mut self,
        shots: &[Shot],
        settings: &Settings,
        outputs: Outputs,
    ) -> Result<FrameStats, RenderError> {
        let jobs = shots.iter().map(|shot| Job {
            scene: shot.scene,
            views: shot.camera.over(settings.picture()),
            only: shot.only,
            photograph: shot.background,
        });
        draw_pictures(&Vec::from_iter(jobs), settings, outputs, &self.buffers)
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
