//! The window: it shows pixels and reports input. Only this module uses minifb.

mod input;
mod layout;
mod polled;
mod x11;

pub use input::{Action, Input, Key};

use input::InputTracker;
use minifb::{ScaleMode, UseGPU, WindowOptions};
use polled::PolledEvents;
use raw_window_handle::{HasWindowHandle, RawWindowHandle};
use std::error::Error;
use x11::X11Events;

/// Why a window cannot be opened.
#[derive(Debug, thiserror::Error)]
#[error("cannot open a window: {0}")]
pub struct NoWindow(String);

impl From<minifb::Error> for NoWindow {
    /// minifb tries Wayland first and reports only why X11 then failed, in text that may include a debug dump.
    fn from(error: minifb::Error) -> Self {
        let minifb::Error::WindowCreate(cause) = error else {
            return Self(error.to_string());
        };
        Self(match cause.split(':').next() {
            Some("failed to load Xlib") => {
                "Wayland is not available, and libX11 is missing or broken".into()
            }
            Some("failed to load XCursor") => {
                "Wayland is not available, and libXcursor is missing or broken".into()
            }
            Some("XOpenDisplay failed") => "no X11 or Wayland display can be reached".into(),
            _ => cause,
        })
    }
}

enum EventSource {
    X11(Box<X11Events>),
    Polled(PolledEvents),
}

pub struct Window {
    window: minifb::Window,
    source: EventSource,
    tracker: InputTracker,
}

impl Window {
    pub fn open(title: &str, [width, height]: [u32; 2]) -> Result<Self, NoWindow> {
        // Frames already have the window's size. On X11 and Wayland, minifb's stretching would still resample every
        // pixel, which takes twice as long as copying.
        let scale_mode = if cfg!(any(windows, target_os = "macos")) {
            ScaleMode::Stretch
        } else {
            ScaleMode::UpperLeft
        };
        let options = WindowOptions {
            resize: true,
            scale_mode,
            use_gpu: UseGPU::Disabled,
            ..WindowOptions::default()
        };
        let mut window = minifb::Window::new(title, width as usize, height as usize, options)?;
        // The viewer does its own waiting, so that a finished frame can end the wait.
        window.set_target_fps(0);
        let source = event_source(&mut window).map_err(|error| NoWindow(error.to_string()))?;
        Ok(Self {
            window,
            source,
            tracker: InputTracker::default(),
        })
    }

    pub fn is_open(&self) -> bool {
        self.window.is_open()
    }

    pub fn size(&self) -> [u32; 2] {
        let (width, height) = self.window.get_size();
        [width, height].map(|side| side.clamp(1, crate::Settings::MAX_SIDE as usize) as u32)
    }

    /// Shows rows of `0x00RRGGBB` pixels. The window may have been resized since they were drawn.
    pub fn present(&mut self, pixels: &[u32], [width, height]: [u32; 2]) -> anyhow::Result<()> {
        self.window
            .update_with_buffer(pixels, width as usize, height as usize)?;
        self.read_events()
    }

    /// What the user did since the last call.
    pub fn poll(&mut self) -> anyhow::Result<Input> {
        self.window.update();
        self.read_events()?;
        Ok(self.tracker.take())
    }

    /// Each minifb update discards the input of the one before, so this runs after every update.
    fn read_events(&mut self) -> anyhow::Result<()> {
        let events = match &mut self.source {
            EventSource::X11(source) => source.read()?,
            EventSource::Polled(source) => source.read(&mut self.window),
        };
        for event in events {
            self.tracker.record(event);
        }
        Ok(())
    }
}

fn event_source(window: &mut minifb::Window) -> Result<EventSource, Box<dyn Error>> {
    // minifb reports the wheel in each system's own unit.
    let units_per_notch = match window.window_handle().map(|handle| handle.as_raw()) {
        Ok(RawWindowHandle::Xlib(handle)) => {
            return Ok(EventSource::X11(Box::new(X11Events::new(
                handle.window as u32,
            )?)));
        }
        Ok(RawWindowHandle::Win32(_)) => 12.0,
        Ok(RawWindowHandle::Wayland(_)) => -12.0,
        _ => 1.0,
    };
    Ok(EventSource::Polled(PolledEvents::new(
        window,
        units_per_notch,
    )))
}
