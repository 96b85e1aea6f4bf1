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
//! option, [`Viewer::change`] does the rest; otherwise, put its state in [`Shot`] and use it in `painter`.

mod actions;
mod errands;
mod hud;
mod keys;
mod navigation;
mod painter;
mod playback;
mod quality;
mod screen;
mod studio;
mod teaching;
mod watch;
mod window;

use crate::options::DrawOptions;
use crate::stage::{Aim, Stage};
use crate::terminal::{self, counted, printable};
use anyhow::Result;
use hud::Hud;
use kawara::import::{ImportError, Loaded};
use kawara::math::{DVec2, DVec3, Rect, UpAxis};
use kawara::pipeline::LightChoice;
use kawara::scene::Framing;
use kawara::{Camera, Colour, Settings};
use navigation::{Mode, Navigator, Steering};
use painter::Shot;
use playback::Playback;
use screen::Screen;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant, SystemTime};
use studio::Studio;
use watch::Watcher;
use window::{Input, Window};

/// How long to wait between looks at the input: while the user is at work, and once they have let go.
const BRISK_POLL: Duration = Duration::from_millis(6);
const IDLE_POLL: Duration = Duration::from_millis(25);
const IDLE_AFTER: Duration = Duration::from_secs(1);
/// The most time that one turn of the loop counts for, so that a stall does not hurl the camera away.
const LONGEST_TURN: Duration = Duration::from_millis(100);
/// The first view leaves room for this many poses of an animation.
const POSES_FRAMED: u32 = 16;

/// There is no display to open a window on.
#[derive(Debug, thiserror::Error)]
#[error("cannot open a window ({0})")]
pub struct NoWindow(String);

/// What to show.
pub struct Subject {
    /// Where it came from, to watch it and to name it in commands. The built-in showcase has no path.
    pub input: Option<PathBuf>,
    pub loaded: Loaded,
    pub load_began: SystemTime,
    pub paused: bool,
}

/// News from another thread.
pub enum Event {
    Loaded(Result<Box<Loaded>, ImportError>),
    /// What an errand wants done with its result.
    Done(Box<dyn FnOnce(&mut Viewer) + Send>),
}

pub struct Viewer {
    input: Option<PathBuf>,
    loaded: Loaded,
    /// The options as they were given and as keys have changed them since. The stage follows from these and `loaded`.
    options: DrawOptions,
    stage: Arc<Stage>,
    framing: Framing,
    window: Rect,
    mode: Mode,
    /// `None` until the user moves the camera, and after they go back to one of the stage's.
    navigator: Option<Navigator>,
    /// The camera to use while there is no navigator.
    aim: Aim,
    /// How deep the things are that a camera of the stage looks at, once an errand has measured that.
    focus: Option<(Aim, Option<f64>)>,
    first_up_axis: UpAxis,
    playback: Playback,
    hud: Hud,
    /// Whether a second camera shows the first from outside.
    outside: bool,
    studio: Studio,
    watcher: Option<Watcher>,
    events: mpsc::Sender<Event>,
    errands: Vec<std::thread::JoinHandle<()>>,
    /// The images saved so far, or still being drawn.
    pictures_named: Vec<PathBuf>,
    quit: bool,
}

/// Shows the subject until the user closes the window.
pub fn run(subject: Subject, options: DrawOptions) -> Result<()> {
    let (sender, events) = mpsc::channel();
    let mut viewer = Viewer::new(subject, options, sender)?;
    let title = printable(format_args!("{} - Kawara", viewer.name()));
    let size = [viewer.window.width, viewer.window.height];
    let mut window = Window::open(&title, size).map_err(|error| NoWindow(error.to_string()))?;
    let mut screen = Screen::new()?;

    let (mut last_turn, mut last_stir, mut shown) = (Instant::now(), Instant::now(), Hud::default());
    while window.is_open() && !viewer.quit {
        let painted = viewer.studio.wait(if last_stir.elapsed() < IDLE_AFTER { BRISK_POLL } else { IDLE_POLL });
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
                screen.show(&mut window, painting, viewer.hud.overlays(painting))?;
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
    fn new(subject: Subject, options: DrawOptions, events: mpsc::Sender<Event>) -> Result<Self> {
        let Subject { input, loaded, load_began, paused } = subject;
        let (stage, framing) = staged(&loaded, &options)?;
        let watch =
            |input| Watcher::start(input, options.load.clone(), loaded.files.clone(), load_began, events.clone());
        let mut viewer = Self {
            watcher: input.clone().map(watch).transpose()?,
            window: stage.settings.picture(),
            mode: Mode::default(),
            navigator: None,
            aim: stage.aim,
            focus: None,
            first_up_axis: stage.scene.axes.up,
            playback: Playback { time: options.pose.time, playing: !paused },
            hud: Hud::default(),
            outside: false,
            studio: Studio::new()?,
            errands: Vec::new(),
            pictures_named: Vec::new(),
            quit: false,
            input,
            loaded,
            options,
            stage,
            framing,
            events,
        };
        viewer.report_warnings("loaded");
        Ok(viewer)
    }

    fn name(&self) -> String {
        self.input
            .as_deref()
            .and_then(|input| input.file_name())
            .map_or("showcase".into(), |name| name.display().to_string())
    }

    /// What should be on the screen now.
    fn shot(&self) -> Shot {
        let Settings { background, lights, .. } = self.stage.settings;
        // A mid grey, against which both black and white models show.
        let backdrop = Colour::srgb(90.0 / 255.0, 96.0 / 255.0, 107.0 / 255.0);
        let background = backdrop.rgb().lerp(background.rgb(), background.a).into();
        // As with --camera, the file's cameras come with the file's lights.
        let follows_camera = self.options.picture.lights.is_none() && !self.stage.has_own_settings;
        let lights = if follows_camera && matches!(self.aim, Aim::Node(_)) { LightChoice::Auto } else { lights };
        let Rect { width, height, .. } = self.window;
        Shot {
            stage: self.stage.clone(),
            aim: self.navigator.map_or(self.aim, |navigator| Aim::Placed(navigator.camera())),
            time: if self.stage.moves { self.playback.time } else { self.stage.scene.time() },
            settings: Settings { width, height, region: None, background, lights, ..self.stage.settings },
            outside: self.outside,
        }
    }

    fn answer(&mut self, input: &Input, elapsed: Duration) {
        if let Some(steering) = Steering::from(input, elapsed.min(LONGEST_TURN).as_secs_f64()) {
            let mut navigator =
                self.navigator.unwrap_or_else(|| self.take_over(self.camera_under(Some(input.pointer))));
            navigator.steer(steering, input.pointer, self.window, &self.stage.scene);
            self.navigator = Some(navigator);
        }
        // After steering, so that a key acts on the view that the hand has left.
        for &(stroke, repeated) in &input.strokes {
            let bound =
                keys::BINDINGS.iter().find(|binding| binding.stroke == stroke && (binding.repeats || !repeated));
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
            self.playback.advance(elapsed.as_secs_f64(), &self.stage.scene);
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
                format!("camera {}", self.stage.scene.node(node).map_or("", |node| &node.name))
            }
            (None, Aim::Viewports, _) => "split screen".into(),
            (Some(navigator), _, Mode::Walk) => format!("walk {}", navigator.speed_text()),
            (Some(navigator), _, Mode::Fly) => format!("fly {}", navigator.speed_text()),
            (.., mode) => format!("{mode:?}").to_lowercase(),
        };
        // The time is that of the frame on the screen, so the text changes only when the frame does.
        if let Some(painting) = self.studio.latest().filter(|_| self.stage.moves) {
            let length = playback::loop_length(&self.stage.scene).map(|length| format!(" of {length:.2}"));
            let paused = if self.playback.playing { "" } else { " paused" };
            status += &format!("  {:.2}{} s{paused}", painting.shot.time, length.unwrap_or_default());
        }
        status + &self.oddities()
    }

    /// The camera that is being looked through: in a split screen, the one under `pointer`, or else the first.
    fn camera_under(&self, pointer: Option<DVec2>) -> Camera {
        let shot = self.shot();
        let views = match self.studio.latest() {
            Some(painting) if painting.shot.aim == shot.aim && Arc::ptr_eq(&painting.shot.stage, &shot.stage) => {
                painting.views.clone()
            }
            _ => shot.staged().views(),
        };
        let under =
            views.iter().rev().find(|view| pointer.is_some_and(|at| view.viewport.contains(at.x as u32, at.y as u32)));
        under.or(views.first()).map_or_else(Camera::default, |view| view.camera)
    }

    /// A navigator in the present mode that starts from `camera`.
    fn take_over(&self, camera: Camera) -> Navigator {
        let pivot = match (self.navigator, self.aim) {
            (None, Aim::Framed(_)) => Some(self.framing.bounds().centre()),
            (None, Aim::Placed(_)) => self.stage.target(),
            _ => None,
        };
        self.navigator_from(camera, pivot)
    }

    fn navigator_from(&self, camera: Camera, pivot: Option<DVec3>) -> Navigator {
        // A file's near and far suit only the place that it put its camera in.
        let camera = Camera { near: self.options.camera.near, far: self.options.camera.far, ..camera };
        let focus = self.focus.and_then(|(_, depth)| depth);
        Navigator::new(self.mode, camera, pivot, focus, &self.stage.scene, self.framing.bounds())
    }

    fn resize(&mut self, [width, height]: [u32; 2]) {
        if self.window != Rect::of_size(width, height) {
            self.window = Rect::of_size(width, height);
            self.refit();
        }
    }

    /// Keeps the automatic camera fitted to the window.
    fn refit(&mut self) {
        if let Aim::Framed(camera) = &mut self.aim {
            *camera = self.framing.fit(*camera, self.window.aspect());
        }
    }

    /// Changes the options and applies them, or says why that cannot be done and leaves them as they were.
    fn change(&mut self, change: impl FnOnce(&mut DrawOptions)) {
        let mut options = self.options.clone();
        change(&mut options);
        if let Err(error) = self.restage(self.loaded.clone(), options) {
            self.hud.tell(format_args!("{error:#}"));
        }
    }

    fn restage(&mut self, mut loaded: Loaded, options: DrawOptions) -> Result<()> {
        loaded.scene.axes.up = options.load.up_axis.unwrap_or(loaded.scene.axes.up);
        let (stage, framing) = staged(&loaded, &options)?;
        // A camera that was switched to is found again by its place among the cameras, since nodes may have moved.
        let switched_to =
            self.stage.scene.cameras().position(|(node, _)| self.aim == Aim::Node(node) && self.aim != self.stage.aim);
        self.aim = switched_to
            .and_then(|index| stage.scene.cameras().nth(index))
            .map_or(stage.aim, |(node, _)| Aim::Node(node));
        if stage.scene.axes != self.stage.scene.axes {
            self.navigator = None;
        }
        (self.loaded, self.options, self.stage, self.framing) = (loaded, options, stage, framing);
        self.focus = self.focus.filter(|_| self.navigator.is_some());
        self.refit();
        Ok(())
    }

    fn receive(&mut self, event: Event) {
        let loaded = match event {
            Event::Done(finish) => return finish(self),
            Event::Loaded(loaded) => loaded.map_err(anyhow::Error::from),
        };
        match loaded.and_then(|loaded| self.restage(*loaded, self.options.clone())) {
            Ok(()) => {
                (self.hud.error, self.hud.label) = (None, None);
                self.hud.tell("reloaded");
                self.report_warnings("reloaded");
            }
            Err(error) => {
                terminal::report(&error);
                self.hud.error = Some(format!("{error:#}"));
            }
        }
    }

    fn report_warnings(&mut self, verb: &str) {
        let warnings = &self.loaded.warnings;
        warnings.iter().for_each(terminal::warn);
        if let Some(first) = warnings.first() {
            self.hud.tell(format_args!("{verb} with {}: {}", counted(warnings.len() as u64, "repair"), first.message));
        }
    }
}

/// The stage for these options, framed for the whole of its animation.
fn staged(loaded: &Loaded, options: &DrawOptions) -> Result<(Arc<Stage>, Framing)> {
    let mut stage = Stage::new(loaded.clone(), options)?;
    let duration = stage.scene.duration();
    let poses = if duration > 0.0 { POSES_FRAMED } else { 0 };
    let framing = stage.framing_over((0..poses).map(|pose| duration * f64::from(pose) / f64::from(poses - 1)));
    stage.arrange(&framing, false);
    Ok((Arc::new(stage), framing))
}
