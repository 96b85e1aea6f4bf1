//! The viewer's state, and the changes to it that keys, background tasks and reloads have in common.

use super::frame::FrameState;
use super::hud::Hud;
use super::joints::ChosenJoint;
use super::navigation::{Mode, Navigator};
use super::playback::Playback;
use super::scheduler::FrameScheduler;
use super::watch::{WatchList, Watcher};
use crate::cli::options::DrawOptions;
use crate::cli::prepared::{PreparedScene, Viewpoint};
use crate::cli::terminal::{self, counted};
use crate::import::{ImportError, Loaded};
use crate::math::{DVec2, DVec3, Rect, UpAxis};
use crate::pipeline::LightChoice;
use crate::scene::Framing;
use crate::{Camera, Colour, Settings};
use anyhow::Result;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::SystemTime;

/// The automatic camera frames this many poses of an animation.
const FRAMED_POSES: u32 = 16;

/// What to show.
pub struct Subject {
    /// The file to watch, and to name in commands. The built-in showcase has none.
    pub input: Option<PathBuf>,
    /// An error is shown in the window until the file loads.
    pub loaded: Result<Loaded, ImportError>,
    pub load_began: SystemTime,
    pub paused: bool,
}

/// A message from another thread.
pub enum Event {
    Loaded(Result<Box<Loaded>, ImportError>),
    /// A background task has finished, and this applies its result.
    TaskDone(Box<dyn FnOnce(&mut Viewer) + Send>),
}

pub struct Viewer {
    pub input: Option<PathBuf>,
    /// The last scene that loaded. `None` until one has.
    pub loaded: Option<Loaded>,
    /// The command-line options, with the changes that keys have made.
    pub options: DrawOptions,
    /// `loaded` with `options` applied, or an empty scene.
    pub prepared: Arc<PreparedScene>,
    pub framing: Framing,
    pub window: Rect,
    pub mode: Mode,
    /// `None` until the user moves the camera, and after they return to one of the scene's cameras.
    pub navigator: Option<Navigator>,
    /// The camera to use while there is no navigator.
    pub viewpoint: Viewpoint,
    /// A camera, and the depth of what it looks at, once a background task has measured that.
    pub focus: Option<(Viewpoint, Option<f64>)>,
    pub initial_up_axis: UpAxis,
    pub playback: Playback,
    /// The joint that the step keys move in place of the time.
    pub joint: Option<ChosenJoint>,
    pub hud: Hud,
    /// Whether a second camera shows the first one's frustum.
    pub show_outside_view: bool,
    pub scheduler: FrameScheduler,
    pub watcher: Option<Watcher>,
    pub events: mpsc::Sender<Event>,
    pub tasks: Vec<std::thread::JoinHandle<()>>,
    /// The screenshots that have been saved, or are still being drawn.
    pub screenshot_paths: Vec<PathBuf>,
    pub quit: bool,
}

impl Viewer {
    pub(super) fn new(
        subject: Subject,
        options: DrawOptions,
        events: mpsc::Sender<Event>,
    ) -> Result<Self> {
        let mut watcher = None;
        if let Some(input) = &subject.input {
            let list = WatchList::new(input, &subject.loaded, subject.load_began);
            let events = events.clone();
            let deliver = move |result: Result<Loaded, _>| {
                drop(events.send(Event::Loaded(result.map(Box::new))))
            };
            watcher = Some(Watcher::start(
                input.clone(),
                options.load.clone(),
                list,
                deliver,
            )?);
        }

        // The viewer starts with an empty scene, which has no camera or animation to choose by name.
        let mut empty_options = options.clone();
        empty_options.pose.animation = None;
        empty_options.pose.joints.clear();
        empty_options.camera.eye = None;
        if options.camera.camera_file.is_none() {
            empty_options.camera.camera = None;
        }
        let (prepared, framing) = prepare(&Loaded::default(), &empty_options)?;
        let mut viewer = Self {
            input: subject.input,
            loaded: None,
            window: prepared.settings.picture(),
            mode: Mode::default(),
            navigator: None,
            viewpoint: prepared.viewpoint,
            focus: None,
            initial_up_axis: prepared.scene.axes.up,
            playback: Playback {
                time: options.pose.time,
                playing: !subject.paused,
            },
            joint: None,
            hud: Hud::default(),
            show_outside_view: false,
            scheduler: FrameScheduler::new()?,
            tasks: Vec::new(),
            screenshot_paths: Vec::new(),
            quit: false,
            options,
            prepared,
            framing,
            watcher,
            events,
        };
        viewer.finish_load(subject.loaded);
        let picture = viewer.prepared.settings.picture();
        viewer.resize([picture.width, picture.height]);
        Ok(viewer)
    }

    pub(super) fn name(&self) -> String {
        match self.input.as_deref().and_then(|input| input.file_name()) {
            Some(name) => name.display().to_string(),
            None => "showcase".into(),
        }
    }

    /// What should be on the screen now.
    pub(super) fn frame_state(&self) -> FrameState {
        let prepared = &self.prepared;
        let mut settings = Settings {
            width: self.window.width,
            height: self.window.height,
            region: None,
            ..prepared.settings
        };
        // Both black and white models are visible against this grey.
        let backdrop = Colour::srgb(90.0 / 255.0, 96.0 / 255.0, 107.0 / 255.0);
        settings.background = backdrop
            .rgb()
            .lerp(settings.background.rgb(), settings.background.a)
            .into();
        // As with --camera, the file's cameras come with the file's lights.
        if self.options.picture.lights.is_none()
            && !prepared.has_own_settings
            && matches!(self.viewpoint, Viewpoint::Node(_))
        {
            settings.lights = LightChoice::Auto;
        }
        FrameState {
            prepared: prepared.clone(),
            viewpoint: self.navigator.map_or(self.viewpoint, |navigator| {
                Viewpoint::Placed(navigator.camera())
            }),
            time: if prepared.is_animated {
                self.playback.time
            } else {
                prepared.scene.time()
            },
            settings,
            show_outside_view: self.show_outside_view,
        }
    }

    /// The current camera. In a split screen it is the one under `pointer`, or else the first.
    pub(super) fn camera_under(&self, pointer: Option<DVec2>) -> Camera {
        let state = self.frame_state();
        let views = match self.scheduler.latest() {
            Some(frame)
                if frame.state.viewpoint == state.viewpoint
                    && Arc::ptr_eq(&frame.state.prepared, &state.prepared) =>
            {
                frame.views.clone()
            }
            _ => state.posed().views(),
        };
        let under = pointer.and_then(|pointer| {
            views
                .iter()
                .rfind(|view| view.viewport.contains(pointer.x as u32, pointer.y as u32))
        });
        under
            .or(views.first())
            .map_or_else(Camera::default, |view| view.camera)
    }

    /// A navigator in the current mode that starts from `camera`.
    pub(super) fn new_navigator(&self, camera: Camera) -> Navigator {
        let pivot = match (self.navigator, self.viewpoint) {
            (None, Viewpoint::Framed(_)) => Some(self.framing.bounds().centre()),
            (None, Viewpoint::Placed(_)) => self.prepared.target(),
            _ => None,
        };
        self.navigator_with_pivot(camera, pivot)
    }

    pub(super) fn navigator_with_pivot(&self, camera: Camera, pivot: Option<DVec3>) -> Navigator {
        // A file's near and far planes suit only its camera's original position.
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
            &self.prepared.scene,
            self.framing.bounds(),
        )
    }

    pub(super) fn resize(&mut self, [width, height]: [u32; 2]) {
        if self.window != Rect::of_size(width, height) {
            self.window = Rect::of_size(width, height);
            self.refit();
        }
    }

    /// Fits the automatic camera to the window.
    pub(super) fn refit(&mut self) {
        if let Viewpoint::Framed(camera) = &mut self.viewpoint {
            *camera = self.framing.fit(*camera, self.window.aspect());
        }
    }

    /// Changes the options and applies them. If that fails, it shows the error and keeps the old options.
    pub(super) fn change_options(&mut self, change: impl FnOnce(&mut DrawOptions)) {
        let Some(loaded) = self.loaded.clone() else {
            return self.hud.notify("no scene is loaded");
        };
        let mut options = self.options.clone();
        change(&mut options);
        if let Err(error) = self.set_scene(loaded, options) {
            self.hud.notify(format_args!("{error:#}"));
        }
    }

    fn set_scene(&mut self, mut loaded: Loaded, options: DrawOptions) -> Result<()> {
        if let Some(up) = options.load.up_axis {
            loaded.scene.axes.up = up;
        }
        let (prepared, framing) = prepare(&loaded, &options)?;
        // A camera that the user switched to is found again by its index, since node ids may have changed.
        let mut viewpoint = prepared.viewpoint;
        if self.viewpoint != self.prepared.viewpoint
            && let Some(index) = self
                .prepared
                .scene
                .cameras()
                .position(|(node, _)| self.viewpoint == Viewpoint::Node(node))
            && let Some((node, _)) = prepared.scene.cameras().nth(index)
        {
            viewpoint = Viewpoint::Node(node);
        }
        if self.loaded.is_none() {
            self.initial_up_axis = prepared.scene.axes.up;
        }
        if self.loaded.is_none() || prepared.scene.axes != self.prepared.scene.axes {
            self.navigator = None;
        }
        if self.navigator.is_none() {
            self.focus = None;
        }
        self.viewpoint = viewpoint;
        self.loaded = Some(loaded);
        self.options = options;
        self.prepared = prepared;
        self.framing = framing;
        self.refit();
        Ok(())
    }

    pub(super) fn receive(&mut self, event: Event) {
        match event {
            Event::TaskDone(finish) => finish(self),
            Event::Loaded(result) => self.finish_load(result.map(|loaded| *loaded)),
        }
    }

    /// Shows a new scene, or its error over the previous scene.
    fn finish_load(&mut self, result: Result<Loaded, ImportError>) {
        let is_reload = self.loaded.is_some();
        let result = result.map_err(anyhow::Error::from);
        if let Err(error) = result.and_then(|loaded| self.set_scene(loaded, self.options.clone())) {
            terminal::report(&error);
            let status = if is_reload {
                "This is the last scene that loaded."
            } else {
                "Waiting for the file to be corrected."
            };
            self.hud.error = Some(format!("{error:#}\n{status}"));
            return;
        }
        self.hud.error = None;
        self.hud.label = None;
        let verb = if is_reload { "reloaded" } else { "loaded" };
        let warnings = self
            .loaded
            .as_ref()
            .map_or(&[][..], |loaded| &loaded.warnings);
        warnings.iter().for_each(terminal::warn);
        if let Some(first) = warnings.first() {
            let count = counted(warnings.len() as u64, "warning");
            self.hud
                .notify(format_args!("{verb} with {count}: {}", first.message));
        } else if is_reload {
            self.hud.notify(verb);
        }
    }
}

/// Applies the options, and frames the scene over the whole of its animation.
fn prepare(loaded: &Loaded, options: &DrawOptions) -> Result<(Arc<PreparedScene>, Framing)> {
    let mut prepared = PreparedScene::new(loaded.clone(), options)?;
    let duration = prepared.scene.duration();
    let poses = if duration > 0.0 { FRAMED_POSES } else { 0 };
    let framing = prepared
        .framing_over((0..poses).map(|pose| duration * f64::from(pose) / f64::from(poses - 1)));
    prepared.fit_to(&framing, false);
    Ok((Arc::new(prepared), framing))
}
