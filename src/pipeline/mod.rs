//! The renderer.

mod report;
mod settings;

pub use report::{EmptyReason, FrameStats, Hit, RenderError};
pub use settings::{Cull, Lights, Look, Samples, Settings, SimdLevel};

use crate::scene::{Camera, Scene, View};

/// 8-bit sRGB pixels with straight alpha.
pub type Picture = image::RgbaImage;

/// Draws scenes on the current rayon pool. Keep one for many frames: it reuses its buffers.
#[derive(Debug, Default)]
pub struct Renderer {}

#[allow(unused_variables, reason = "the interface comes ahead of the stages")]
impl Renderer {
    /// A renderer with no buffers yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Draws what one camera sees.
    pub fn render(&mut self, scene: &Scene, camera: &Camera, settings: &Settings) -> Result<Picture, RenderError> {
        let drawn = settings.drawn();
        let mut picture = Picture::new(drawn.width, drawn.height);
        let view = View { camera: *camera, viewport: settings.picture() };
        self.render_into(scene, &[view], settings, picture.as_chunks_mut().0)?;
        Ok(picture)
    }

    /// Draws `views` in order into `pixels`: the rows of [`Settings::drawn`], in sRGB with straight alpha.
    pub fn render_into(
        &mut self,
        scene: &Scene,
        views: &[View],
        settings: &Settings,
        pixels: &mut [[u8; 4]],
    ) -> Result<FrameStats, RenderError> {
        settings.simd.detect().ok_or(RenderError::Simd(settings.simd))?;
        pixels.fill(settings.background.to_srgb8());
        Ok(FrameStats::default())
    }

    /// Like [`render_into`](Self::render_into), in unclamped linear light with premultiplied alpha.
    pub fn render_linear(
        &mut self,
        scene: &Scene,
        views: &[View],
        settings: &Settings,
        pixels: &mut [[f32; 4]],
    ) -> Result<FrameStats, RenderError> {
        Ok(FrameStats::default())
    }

    /// Finds the nearest surface at the centre of each pixel of [`Settings::drawn`], whatever the sample count.
    pub fn render_hits(
        &mut self,
        scene: &Scene,
        views: &[View],
        settings: &Settings,
        hits: &mut [Option<Hit>],
    ) -> Result<FrameStats, RenderError> {
        Ok(FrameStats::default())
    }

    /// What is under one pixel.
    pub fn pick(
        &mut self,
        scene: &Scene,
        views: &[View],
        settings: &Settings,
        [x, y]: [u32; 2],
    ) -> Result<Option<Hit>, RenderError> {
        Ok(None)
    }

    /// Why `view` shows nothing, or `None` if it shows something.
    pub fn why_empty(
        &mut self,
        scene: &Scene,
        view: &View,
        settings: &Settings,
    ) -> Result<Option<EmptyReason>, RenderError> {
        Ok(None)
    }
}
