//! Composites the HUD over a frame, converts it to the window's pixel format, and presents it.

use super::frame::Frame;
use super::window::Window;
use crate::Scene;
use crate::scene::Overlay;
use anyhow::Result;
use std::time::{Duration, Instant};

/// minifb does not report when a window is uncovered, so an unchanged picture is presented again periodically.
/// The interval starts at the minimum after any change or input, and then doubles.
const MIN_REFRESH_INTERVAL: Duration = Duration::from_millis(200);
const MAX_REFRESH_INTERVAL: Duration = Duration::from_secs(4);

pub struct Presenter {
    pixels: Vec<u32>,
    size: [u32; 2],
    presented: Instant,
    refresh_interval: Duration,
    /// On the global pool, the HUD would have to wait for the frame that is being drawn.
    hud_pool: rayon::ThreadPool,
}

impl Presenter {
    pub fn new() -> Result<Self> {
        let hud_pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
        Ok(Self {
            pixels: Vec::new(),
            size: [0; 2],
            presented: Instant::now(),
            refresh_interval: MIN_REFRESH_INTERVAL,
            hud_pool,
        })
    }

    /// Shows a frame with `overlays` on it. The frame is not modified, so the overlays can change without a new frame.
    pub fn show(
        &mut self,
        window: &mut Window,
        frame: &Frame,
        overlays: Vec<Overlay>,
    ) -> Result<()> {
        let area = frame.state.settings.picture();
        self.size = [area.width, area.height];
        self.pixels.resize(area.area(), 0);
        let rgba: &mut [[u8; 4]] = bytemuck::cast_slice_mut(&mut self.pixels);
        rgba.copy_from_slice(frame.picture.as_chunks().0);

        let mut layer = Scene::new();
        layer.overlays = overlays;
        self.hud_pool
            .install(|| crate::overlay::draw(&layer, &frame.views, area, area, rgba));
        // RGBA bytes to 0x00RRGGBB.
        for pixel in &mut self.pixels {
            let rgba = u32::from_le(*pixel);
            *pixel = (rgba & 0xff) << 16 | rgba & 0xff00 | (rgba >> 16) & 0xff;
        }
        self.present(window, MIN_REFRESH_INTERVAL)
    }

    /// Presents the same pixels again if that is due.
    pub fn refresh(&mut self, window: &mut Window, had_events: bool) -> Result<()> {
        if had_events {
            self.refresh_interval = MIN_REFRESH_INTERVAL;
        }
        if self.pixels.is_empty() || self.presented.elapsed() < self.refresh_interval {
            return Ok(());
        }
        self.present(window, MAX_REFRESH_INTERVAL.min(self.refresh_interval * 2))
    }

    fn present(&mut self, window: &mut Window, refresh_interval: Duration) -> Result<()> {
        self.presented = Instant::now();
        self.refresh_interval = refresh_interval;
        window.present(&self.pixels, self.size)
    }
}
