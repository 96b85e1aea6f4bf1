//! All that the viewer remembers, and the changes to it that keys, errands and reloads share.

use super::hud::Hud;
use super::navigation::{Mode, Navigator};
use super::painter::Shot;
use super::playback::Playback;
use super::studio::Studio;
use super::watch::Watcher;
use crate::options::DrawOptions;
use crate::stage::{Aim, Stage};
use crate::terminal::{self, counted};
use anyhow::Result;
use kawara::import::{ImportError, Loaded};
use kawara::math::{DVec2, DVec3, Rect, UpAxis};
use kawara::pipeline::LightChoice;
use kawara::scene::Framing;
use kawara::{Camera, Colour, Settings};
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::SystemTime;

/// The first view leaves room for this many poses of an animation.
const POSES_FRAMED: u32 = 16;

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
    pub input: Option<PathBuf>,
    pub loaded: Loaded,
    /// The options as they were given and as keys have changed them since. The stage follows from these and `loaded`.
    pub options: DrawOptions,
    pub stage: Arc<Stage>,
    pub framing: Framing,
    pub window: Rect,
    pub mode: Mode,
    /// `None` until the user moves the camera, and after they go back to one of the stage's.
    pub navigator: Option<Navigator>,
    /// The camera to use while there is no navigator.
    pub aim: Aim,
    /// How deep the things are that a camera of the stage looks at, once an errand has measured that.
    pub focus: Option<(Aim, Option<f64>)>,
    pub first_up_axis: UpAxis,
    pub playback: Playback,
    pub hud: Hud,
    /// Whether a second camera shows the first from outside.
    pub outside: bool,
    pub studio: Studio,
    pub watcher: Option<Watcher>,
    pub events: mpsc::Sender<Event>,
    pub errands: Vec<std::thread::JoinHandle<()>>,
    /// The images saved so far, or still being drawn.
    pub pictures_named: Vec<PathBuf>,
    pub quit: bool,
}

impl Viewer {
    pub(super) fn new(
        subject: Subject,
        options: DrawOptions,
        events: mpsc::Sender<Event>,
    ) -> Result<Self> {
        let Subject {
            input,
            loaded,
            load_began,
            paused,
        } = subject;
        let (stage, framing) = staged(&loaded, &options)?;
        let news = events.clone();
        let deliver =
            move |loaded: Result<Loaded, _>| drop(news.send(Event::Loaded(loaded.map(Box::new))));
        let watch = |input| {
            Watcher::start(
                input,
                options.load.clone(),
                loaded.files.clone(),
                load_began,
                deliver,
            )
        };
        let mut viewer = Self {
            watcher: input.clone().map(watch).transpose()?,
            window: stage.settings.picture(),
            mode: Mode::default(),
            navigator: None,
            aim: stage.aim,
            focus: None,
            first_up_axis: stage.scene.axes.up,
            playback: Playback {
                time: options.pose.time,
                playing: !paused,
            },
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

    pub(super) fn name(&self) -> String {
        self.input
            .as_deref()
            .and_then(|input| input.file_name())
            .map_or("showcase".into(), |name| name.display().to_string())
    }

    /// What should be on the screen now.
    pub(super) fn shot(&self) -> Shot {
        let Settings {
            background, lights, ..
        } = self.stage.settings;
        // A mid grey, against which both black and white models show.
        let backdrop = Colour::srgb(90.0 / 255.0, 96.0 / 255.0, 107.0 / 255.0);
        let background = backdrop.rgb().lerp(background.rgb(), background.a).into();
        // As with --camera, the file's cameras come with the file's lights.
        let follows_camera = self.options.picture.lights.is_none() && !self.stage.has_own_settings;
        let lights = if follows_camera && matches!(self.aim, Aim::Node(_)) {
            LightChoice::Auto
        } else {
            lights
        };
        let Rect { width, height, .. } = self.window;
        Shot {
            stage: self.stage.clone(),
            aim: self
                .navigator
                .map_or(self.aim, |navigator| Aim::Placed(navigator.camera())),
            time: if self.stage.moves {
                self.playback.time
            } else {
                self.stage.scene.time()
            },
            settings: Settings {
                width,
                height,
                region: None,
                background,
                lights,
                ..self.stage.settings
            },
            outside: self.outside,
        }
    }

    /// The camera that is being looked through: in a split screen, the one under `pointer`, or else the first.
    pub(super) fn camera_under(&self, pointer: Option<DVec2>) -> Camera {
        let shot = self.shot();
        let views = match self.studio.latest() {
            Some(painting)
                if painting.shot.aim == shot.aim
                    && Arc::ptr_eq(&painting.shot.stage, &shot.stage) =>
            {
                painting.views.clone()
            }
            _ => shot.staged().views(),
        };
        let under = views.iter().rev().find(|view| {
            pointer.is_some_and(|at| view.viewport.contains(at.x as u32, at.y as u32))
        });
        under
            .or(views.first())
            .map_or_else(Camera::default, |view| view.camera)
    }

    /// A navigator in the present mode that starts from `camera`.
    pub(super) fn take_over(&self, camera: Camera) -> Navigator {
        let pivot = match (self.navigator, self.aim) {
            (None, Aim::Framed(_)) => Some(self.framing.bounds().centre()),
            (None, Aim::Placed(_)) => self.stage.target(),
            _ => None,
        };
        self.navigator_from(camera, pivot)
    }

    pub(super) fn navigator_from(&self, camera: Camera, pivot: Option<DVec3>) -> Navigator {
        // A file's near and far suit only the place that it put its camera in.
        let camera = Camera {
            near: self.options.camera.near,
            far: self.options.camera.far,
            ..camera
        };
        let focus = self.focus.and_then(|(_, depth)| depth);
        Navigator::new(
            self.mode,
            camera,
            pivot,
            focus,
            &self.stage.scene,
            self.framing.bounds(),
        )
    }

    pub(super) fn resize(&mut self, [width, height]: [u32; 2]) {
        if self.window != Rect::of_size(width, height) {
            self.window = Rect::of_size(width, height);
            self.refit();
        }
    }

    /// Keeps the automatic camera fitted to the window.
    pub(super) fn refit(&mut self) {
        if let Aim::Framed(camera) = &mut self.aim {
            *camera = self.framing.fit(*camera, self.window.aspect());
        }
    }

    /// Changes the options and applies them, or says why that cannot be done and leaves them as they were.
    pub(super) fn change(&mut self, change: impl FnOnce(&mut DrawOptions)) {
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
        let switched_to = self
            .stage
            .scene
            .cameras()
            .position(|(node, _)| self.aim == Aim::Node(node) && self.aim != self.stage.aim);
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

    pub(super) fn receive(&mut self, event: Event) {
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
            self.hud.tell(format_args!(
                "{verb} with {}: {}",
                counted(warnings.len() as u64, "repair"),
                first.message
            ));
        }
    }
}

/// The stage for these options, framed for the whole of its animation.
fn staged(loaded: &Loaded, options: &DrawOptions) -> Result<(Arc<Stage>, Framing)> {
    let mut stage = Stage::new(loaded.clone(), options)?;
    let duration = stage.scene.duration();
    let poses = if duration > 0.0 { POSES_FRAMED } else { 0 };
    let framing = stage
        .framing_over((0..poses).map(|pose| duration * f64::from(pose) / f64::from(poses - 1)));
    stage.arrange(&framing, false);
    Ok((Arc::new(stage), framing))
}
