//! The window of `kawara view`.
//!
//! ```text
//!          Input                Shot                 Painting
//! window --------> Viewer --------------> studio --------------> screen --> window
//!                    ^                (render threads)             ^
//!                    | Event                                       | hud
//!            watcher, errands
//! ```
//!
//! This thread only reads input and shows pixels. Posing, drawing, picking, saving and loading happen on others.
//! To add a key, give it a line in `keys` and a method in `actions`. If it changes the picture through an
//! option, [`Viewer::change`] does the rest; otherwise, put its state in [`Shot`](painter::Shot) and use it in `painter`.

mod actions;
mod errands;
mod hud;
mod keys;
mod navigation;
mod painter;
mod panels;
mod playback;
mod quality;
mod screen;
mod state;
mod studio;
mod teaching;
mod watch;
mod window;

pub use state::Subject;
pub use window::NoWindow;

use crate::options::DrawOptions;
use crate::stage::Aim;
use crate::terminal::printable;
use anyhow::Result;
use hud::Hud;
use navigation::{Mode, Steering};
use screen::Screen;
use state::{Event, Viewer};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use window::{Input, Window};

/// How long to wait between looks at the input: while the user is at work, and once they have let go.
const BRISK_POLL: Duration = Duration::from_millis(6);
const IDLE_POLL: Duration = Duration::from_millis(25);
const IDLE_AFTER: Duration = Duration::from_secs(1);
/// The most time that one turn of the loop counts for, so that a stall does not hurl the camera away.
const LONGEST_TURN: Duration = Duration::from_millis(100);

/// Shows the subject until the user closes the window.
pub fn run(subject: Subject, options: DrawOptions) -> Result<()> {
    let (sender, events) = mpsc::channel();
    let mut viewer = Viewer::new(subject, options, sender)?;
    let title = printable(format_args!("{} - Kawara", viewer.name()));
    let size = [viewer.window.width, viewer.window.height];
    let mut window = Window::open(&title, size)?;
    let mut screen = Screen::new()?;

    let (mut last_turn, mut last_stir, mut shown) =
        (Instant::now(), Instant::now(), Hud::default());
    while window.is_open() && !viewer.quit {
        let painted = viewer.studio.wait(if last_stir.elapsed() < IDLE_AFTER {
            BRISK_POLL
        } else {
            IDLE_POLL
        });
        let input = window.poll();
        let elapsed = std::mem::replace(&mut last_turn, Instant::now()).elapsed();
        if painted || window.stirred || !input.held.is_empty() {
            last_stir = last_turn;
        }
        events.try_iter().for_each(|event| viewer.receive(event));
        viewer.resize(window.size());
        viewer.answer(&input, elapsed);

        // The next frame is ordered first, so that it is drawn while this one is shown.
        viewer.studio.want(viewer.shot());
        match viewer.studio.latest() {
            Some(painting) if painted || viewer.hud != shown => {
                screen.show(
                    &mut window,
                    painting,
                    panels::overlays(&viewer.hud, painting),
                )?;
                shown.clone_from(&viewer.hud);
            }
            _ => screen.keep_up(&mut window)?,
        }
    }
    drop(window);
    viewer.finish_errands(&events);
    Ok(())
}

impl Viewer {
    fn answer(&mut self, input: &Input, elapsed: Duration) {
        if let Some(steering) = Steering::from(input, elapsed.min(LONGEST_TURN).as_secs_f64()) {
            let mut navigator = self
                .navigator
                .unwrap_or_else(|| self.take_over(self.camera_under(Some(input.pointer))));
            navigator.steer(steering, input.pointer, self.window, &self.stage.scene);
            self.navigator = Some(navigator);
        }
        // After steering, so that a key acts on the view that the hand has left.
        for &(stroke, repeated) in &input.strokes {
            let bound = keys::BINDINGS
                .iter()
                .find(|binding| binding.stroke == stroke && (binding.repeats || !repeated));
            if let Some(binding) = bound {
                (binding.act)(self);
            }
        }
        match input.clicks {
            1 => self.identify(input.pointer),
            2 => self.orbit_round(input.pointer),
            _ => {}
        }
        if self.studio.latest().is_some() && self.stage.moves {
            self.playback
                .advance(elapsed.as_secs_f64(), &self.stage.scene);
        }
        if let Some(pixel) = &mut self.hud.magnifier {
            *pixel = [
                (input.pointer.x as u32).min(self.window.width - 1),
                (input.pointer.y as u32).min(self.window.height - 1),
            ];
        }
        self.measure_focus();
        self.hud.drop_old_notice();
        self.hud.status = self.status();
    }

    fn status(&self) -> String {
        let mut status = match (self.navigator, self.aim, self.mode) {
            (None, Aim::Node(node), _) => {
                format!(
                    "camera {}",
                    self.stage.scene.node(node).map_or("", |node| &node.name)
                )
            }
            (None, Aim::Viewports, _) => "split screen".into(),
            (Some(navigator), _, Mode::Walk) => format!("walk {}", navigator.speed_text()),
            (Some(navigator), _, Mode::Fly) => format!("fly {}", navigator.speed_text()),
            (.., mode) => format!("{mode:?}").to_lowercase(),
        };
        // The time is that of the frame on the screen, so the text changes only when the frame does.
        if let Some(painting) = self.studio.latest().filter(|_| self.stage.moves) {
            let length =
                playback::loop_length(&self.stage.scene).map(|length| format!(" of {length:.2}"));
            let paused = if self.playback.playing { "" } else { " paused" };
            status += &format!(
                "  {:.2}{} s{paused}",
                painting.shot.time,
                length.unwrap_or_default()
            );
        }
        status + &self.oddities()
    }
}
