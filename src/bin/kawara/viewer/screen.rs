//! From a painted frame and the text over it to the window's pixels.

use super::painter::Painting;
use super::window::Window;
use anyhow::Result;
use kawara::Scene;
use kawara::scene::Overlay;
use std::time::{Duration, Instant};

/// minifb does not say when a window was uncovered, so a still picture is shown again from time to time:
/// soon after it changed or the window stirred, then ever more rarely.
const FIRST_REPEAT: Duration = Duration::from_millis(200);
const RAREST_REPEAT: Duration = Duration::from_secs(4);

pub struct Screen {
    pixels: Vec<u32>,
    size: [u32; 2],
    presented: Instant,
    repeat_after: Duration,
    /// On the global pool, text would have to queue behind the frame that is being drawn.
    own_pool: rayon::ThreadPool,
}

impl Screen {
    pub fn new() -> Result<Self> {
        let own_pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
        Ok(Self {
            pixels: Vec::new(),
            size: [0; 2],
            presented: Instant::now(),
            repeat_after: FIRST_REPEAT,
            own_pool,
        })
    }

    /// Shows a frame with `overlays` on it. The frame is left clean, so that they can change without it.
    pub fn show(
        &mut self,
        window: &mut Window,
        painting: &Painting,
        overlays: Vec<Overlay>,
    ) -> Result<()> {
        let whole = painting.shot.settings.picture();
        self.size = [whole.width, whole.height];
        self.pixels.resize(whole.area(), 0);
        let rgba: &mut [[u8; 4]] = bytemuck::cast_slice_mut(&mut self.pixels);
        rgba.copy_from_slice(painting.picture.as_chunks().0);

        let mut layer = Scene::new();
        layer.overlays = overlays;
        self.own_pool
            .install(|| kawara::overlay::draw(&layer, &painting.views, whole, whole, rgba));
        for pixel in &mut self.pixels {
            let rgba = u32::from_le(*pixel);
            *pixel = (rgba & 0xff) << 16 | rgba & 0xff00 | (rgba >> 16) & 0xff;
        }
        self.present(window, FIRST_REPEAT)
    }

    /// Shows the same pixels again if that is due.
    pub fn keep_up(&mut self, window: &mut Window) -> Result<()> {
        if std::mem::take(&mut window.stirred) {
            self.repeat_after = FIRST_REPEAT;
        }
        if self.pixels.is_empty() || self.presented.elapsed() < self.repeat_after {
            return Ok(());
        }
        self.present(window, RAREST_REPEAT.min(self.repeat_after * 2))
    }

    fn present(&mut self, window: &mut Window, repeat_after: Duration) -> Result<()> {
        (self.presented, self.repeat_after) = (Instant::now(), repeat_after);
        Ok(window.present(&self.pixels, self.size)?)
    }
}
