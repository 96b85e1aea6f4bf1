//! The viewer of `kawara view`.
//!
//! ```text
//!          Input             FrameState                     Frame
//! window --------> Viewer ---------------> scheduler ------------------> presenter --> window
//!                    ^                  (render threads)                    ^
//!                    | Event                                                | Hud
//!          watcher, background tasks
//! ```
//!
//! The main thread only reads input and presents pixels. Posing, drawing, picking, saving and loading run on others.
//! To add a key, give it a line in `keys` and a method in `actions`. If it changes the picture through an option, call
//! [`Viewer::change_options`]. Otherwise, put its state in [`FrameState`](frame::FrameState) and use it in `frame`.

mod actions;
mod frame;
mod hud;
mod inspection;
mod joints;
mod keys;
mod navigation;
mod panels;
mod playback;
mod presenter;
mod quality;
mod scheduler;
mod state;
mod tasks;
mod watch;
mod window;

pub use state::Subject;
pub use window::NoWindow;

use crate::cli::options::DrawOptions;
use crate::cli::prepared::Viewpoint;
use crate::cli::terminal::printable;
use anyhow::Result;
use hud::Hud;
use navigation::{CameraInput, Mode};
use presenter::Presenter;
use state::{Event, Viewer};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use window::{Action, Input, Window};

/// The time between polls for input while the user is active. It is short, since minifb misses a click between two polls.
const ACTIVE_POLL: Duration = Duration::from_millis(4);
const IDLE_POLL: Duration = Duration::from_millis(25);
const IDLE_AFTER: Duration = Duration::from_secs(3);
/// The maximum time step of camera movement, so that a stall does not move the camera a long way.
const MAX_TIME_STEP: Duration = Duration::from_millis(100);

/// Shows the subject until the user closes the window.
pub fn run(subject: Subject, options: DrawOptions) -> Result<()> {
    let (sender, events) = mpsc::channel();
    let mut viewer = Viewer::new(subject, options, sender)?;
    let title = printable(format_args!("{} - Kawara", viewer.name()));
    let mut window = Window::open(&title, [viewer.window.width, viewer.window.height])?;
    let mut presenter = Presenter::new()?;

    let mut last_poll = Instant::now();
    let mut last_activity = Instant::now();
    let mut presented_hud = Hud::default();
    while window.is_open() && !viewer.quit {
        let timeout = if last_activity.elapsed() < IDLE_AFTER {
            ACTIVE_POLL
        } else {
            IDLE_POLL
        };
        let has_new_frame = viewer.scheduler.wait(timeout);
        let input = window.poll()?;
        let elapsed = std::mem::replace(&mut last_poll, Instant::now()).elapsed();
        if has_new_frame || input.had_events || !input.held.is_empty() {
            last_activity = last_poll;
        }
        for event in events.try_iter() {
            viewer.receive(event);
        }
        viewer.resize(window.size());
        viewer.handle_input(&input, elapsed);

        // The next frame is requested first, so that it is drawn while this one is presented.
        viewer.scheduler.request(viewer.frame_state());
        match viewer.scheduler.latest() {
            Some(frame) if has_new_frame || viewer.hud != presented_hud => {
                presenter.show(&mut window, frame, panels::overlays(&viewer.hud, frame))?;
                presented_hud.clone_from(&viewer.hud);
            }
            _ => presenter.refresh(&mut window, input.had_events)?,
        }
    }
    drop(window);
    viewer.finish_tasks(&events);
    Ok(())
}

impl Viewer {
    fn handle_input(&mut self, input: &Input, elapsed: Duration) {
        if let Some(camera_input) =
            CameraInput::new(input, elapsed.min(MAX_TIME_STEP).as_secs_f64())
        {
            let mut navigator = self
                .navigator
                .unwrap_or_else(|| self.new_navigator(self.camera_under(Some(input.pointer))));
            navigator.apply(
                camera_input,
                input.pointer,
                self.window,
                &self.prepared.scene,
            );
            self.navigator = Some(navigator);
        }
        // Actions come after camera movement, so that they apply to the new view.
        for &action in &input.actions {
            match action {
                Action::Key { key, repeated } => keys::dispatch(self, key, repeated),
                Action::Click(position) => self.identify(position),
                Action::DoubleClick(position) => self.orbit_around(position),
            }
        }
        if self.scheduler.latest().is_some() && self.prepared.is_animated {
            self.playback
                .advance(elapsed.as_secs_f64(), &self.prepared.scene);
        }
        if let Some(pixel) = &mut self.hud.magnifier {
            *pixel = [
                (input.pointer.x as u32).min(self.window.width - 1),
                (input.pointer.y as u32).min(self.window.height - 1),
            ];
        }
        self.measure_focus();
        self.hud.expire_notice();
        self.hud.status = self.status();
    }

    fn status(&self) -> String {
        let scene = &self.prepared.scene;
        let mut status = match (self.navigator, self.viewpoint, self.mode) {
            (None, Viewpoint::Node(node), _) => {
                format!("camera {}", scene.node(node).map_or("", |node| &node.name))
            }
            (None, Viewpoint::Viewports, _) => "split screen".into(),
            (Some(navigator), _, Mode::Walk) => format!("walk {}", navigator.speed_text()),
            (Some(navigator), _, Mode::Fly) => format!("fly {}", navigator.speed_text()),
            (.., mode) => format!("{mode:?}").to_lowercase(),
        };
        // The time is that of the frame on the screen, so the text changes only when the frame does.
        if self.prepared.is_animated
            && let Some(frame) = self.scheduler.latest()
        {
            let length = playback::loop_length(scene)
                .map_or(String::new(), |length| format!(" of {length:.2}"));
            let paused = if self.playback.playing { "" } else { " paused" };
            status += &format!("  {:.2}{length} s{paused}", frame.state.time);
        }
        status + &self.joint_status().unwrap_or_default() + &self.debug_status()
    }
}
