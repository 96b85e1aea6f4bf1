//! An input with the options applied, ready to draw. Every command that draws goes through here.

use crate::options::{CameraOptions, DrawOptions};
use crate::terminal;
use anyhow::{Result, ensure};
use kawara::explain;
use kawara::import::{Limit, Loaded};
use kawara::math::DVec3;
use kawara::output::{Capture, Provenance, SavedView, Shown};
use kawara::pipeline::{EmptyReason, FrameStats, LightChoice};
use kawara::scene::{Anchor, Framing, View};
use kawara::{Camera, NodeId, Picture, RenderError, Renderer, Scene, Settings};
use std::path::{Path, PathBuf};

/// Where the picture is taken from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Aim {
    /// A camera that was fitted to the scene.
    Framed(Camera),
    /// A camera that the user placed.
    Placed(Camera),
    /// One of the scene's cameras, which may move with its animation.
    Node(NodeId),
    /// A split screen: the scene's own, or a saved one.
    Viewports,
}

/// A posed scene, its settings and its camera. A clone shares all geometry.
#[derive(Clone, Debug)]
pub struct Stage {
    pub scene: Scene,
    pub settings: Settings,
    pub aim: Aim,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
    /// Whether the input is a scene file, which brings settings of its own.
    pub has_own_settings: bool,
    /// Whether time changes the scene.
    pub moves: bool,
    camera_options: CameraOptions,
    ground: Option<NodeId>,
    provenance: Provenance,
    saved: Option<SavedView>,
    /// The picture's size, unless a saved camera brings its own.
    usual_size: [u32; 2],
}

impl Stage {
    /// Loads `input`, prints its warnings and applies the options.
    pub fn open(input: &Path, options: &DrawOptions) -> Result<Self> {
        // A picture that is too large is refused before any time is spent on loading.
        options.settings(Settings::new(1, 1))?;
        let loaded = options.load.load(input)?;
        loaded.warnings.iter().for_each(terminal::warn);
        Self::new(loaded, options)
    }

    /// Applies the options to what was loaded.
    pub fn new(loaded: Loaded, options: &DrawOptions) -> Result<Self> {
        let Loaded {
            mut scene,
            mut files,
            digests,
            settings,
            camera: own_camera,
            ..
        } = loaded;
        let has_own_settings = settings.is_some();
        let is_own_camera = options.camera.camera.is_some() && options.camera.camera_file.is_none();
        let lights = if is_own_camera {
            LightChoice::Auto
        } else {
            LightChoice::Studio
        };
        let settings = options.settings(settings.unwrap_or(Settings {
            lights,
            ..Settings::default()
        }))?;
        if let Some(animation) = &options.pose.animation {
            scene.select_animation(animation)?;
        }
        scene.set_time(options.pose.time);

        let camera_options = options.camera.clone();
        if let (Some(near), Some(far)) = (camera_options.near, camera_options.far) {
            ensure!(near < far, "--near must be less than --far");
        }
        let saved = camera_options.saved(scene.axes)?;
        files.extend(camera_options.camera_file.clone());
        let aim = if saved.is_some() {
            Aim::Viewports
        } else if let Some(camera) = camera_options.placed(&scene, settings.picture())? {
            Aim::Placed(camera)
        } else if let Some(node) = camera_options.node_in(&scene)? {
            Aim::Node(node)
        } else if !scene.viewports.is_empty() {
            Aim::Viewports
        } else {
            own_camera.map_or(Aim::Framed(Camera::default()), Aim::Node)
        };

        let ground = options
            .picture
            .ground
            .then(|| scene.add(kawara::Node::default()));
        let moves = scene.duration() > 0.0 || scene.nodes().any(|(_, node)| node.emitter.is_some());
        let provenance = Provenance {
            inputs: digests,
            choices: options.other_choices(),
        };
        let usual_size = [settings.width, settings.height];
        let mut stage = Self {
            scene,
            settings,
            aim,
            files,
            has_own_settings,
            moves,
            camera_options,
            ground,
            provenance,
            saved: None,
            usual_size,
        };
        saved
            .map(|saved| stage.look_through(&saved, options))
            .transpose()?;
        stage.aim_at(stage.aim);
        if ground.is_some() || matches!(aim, Aim::Framed(_)) {
            stage.arrange(&Framing::of(&stage.scene), false);
        }
        Ok(stage)
    }

    /// Sets the aim. A split screen's dividers and captions suit no single view, so one keeps only pinned overlays.
    pub fn aim_at(&mut self, aim: Aim) {
        self.aim = aim;
        if aim != Aim::Viewports && !self.scene.viewports.is_empty() {
            self.scene
                .overlays
                .retain(|overlay| !matches!(overlay.place.anchor, Anchor::Picture(_)));
        }
    }

    /// Takes a saved camera, and its picture's size unless the options give one.
    pub fn look_through(&mut self, saved: &SavedView, options: &DrawOptions) -> Result<()> {
        let [width, height] = options
            .picture
            .size
            .or(saved.size())
            .unwrap_or(self.usual_size);
        self.settings = Settings {
            width,
            height,
            ..self.settings
        };
        options
            .load
            .limits()
            .check(Limit::Pixels, self.settings.drawn().area() as u64)?;
        self.aim = match saved.views(self.settings.picture())[..] {
            [view] if view.viewport == self.settings.picture() => {
                Aim::Placed(self.camera_options.adjusted(view.camera))
            }
            _ => Aim::Viewports,
        };
        self.saved = Some(saved.clone());
        Ok(())
    }

    /// The space that the scene takes up at these times. Its own pose does not change.
    pub fn framing_over(&self, times: impl Iterator<Item = f64>) -> Framing {
        let mut posed = self.scene.clone();
        let mut framing = Framing::of(&posed);
        if self.moves {
            for time in times {
                posed.set_time(time);
                framing.include(&posed);
            }
        }
        framing
    }

    /// Fits the automatic camera and the ground, where the stage has them, to `framing`.
    pub fn arrange(&mut self, framing: &Framing, turntable: bool) {
        if let Aim::Framed(camera) = &mut self.aim {
            let side = framing.best_side(self.camera_options.lens().unwrap_or(Framing::LENS));
            let aspect = self.settings.picture().aspect();
            *camera = if turntable {
                framing.fit_turntable(side, aspect)
            } else {
                framing.fit(side, aspect)
            };
        }
        if let Some(ground) = self.ground.and_then(|ground| self.scene.node_mut(ground)) {
            *ground = framing.ground();
        }
    }

    /// The point that the user aimed at, if any.
    pub fn target(&self) -> Option<DVec3> {
        self.camera_options.target
    }

    /// The cameras as they stand now, each with its rectangle of the picture.
    pub fn views(&self) -> Vec<View> {
        let viewport = self.settings.picture();
        let views = match self.aim {
            Aim::Placed(camera) => return vec![View { camera, viewport }],
            Aim::Framed(camera) => vec![View { camera, viewport }],
            Aim::Node(node) => self
                .scene
                .camera(node)
                .map(|camera| View { camera, viewport })
                .into_iter()
                .collect(),
            Aim::Viewports => self
                .saved
                .as_ref()
                .map_or_else(|| self.scene.views(viewport), |it| it.views(viewport)),
        };
        views
            .into_iter()
            .map(|view| View {
                camera: self.camera_options.adjusted(view.camera),
                ..view
            })
            .collect()
    }

    /// One frame, from scene and cameras to finished pixels.
    pub fn draw(
        &self,
        renderer: &mut Renderer,
        views: &[View],
        picture: &mut Picture,
    ) -> Result<FrameStats, RenderError> {
        renderer.render_into(
            &self.scene,
            views,
            &self.settings,
            picture.as_chunks_mut().0,
        )
    }

    /// Draws a new picture, and warns of its faults.
    pub fn picture(&self, renderer: &mut Renderer, views: &[View]) -> Result<Picture> {
        let (picture, shown) = self.capture(views).picture(renderer)?;
        self.warn_of_faults(renderer, views, shown)
            .map(|()| picture)
    }

    /// One frame, for writing to files.
    pub fn capture<'a>(&'a self, views: &'a [View]) -> Capture<'a> {
        Capture {
            scene: &self.scene,
            views,
            settings: &self.settings,
            provenance: &self.provenance,
        }
    }

    /// Why a frame came out empty, black or burnt out, if it did. Most need no second look.
    pub fn faults(
        &self,
        renderer: &mut Renderer,
        views: &[View],
        shown: Shown,
    ) -> Result<Vec<String>> {
        let mut faults = Vec::new();
        for (index, view) in views.iter().enumerate() {
            if !shown.surface
                && let Some(reason) = renderer.why_empty(&self.scene, view, &self.settings)?
            {
                faults.push(format!(
                    "{} is empty: {reason}{}",
                    place(views, index),
                    remedy(reason)
                ));
            }
            if shown.black
                && let Some(reason) =
                    explain::why_dark(renderer, &self.scene, view, &self.settings)?
            {
                faults.push(format!(
                    "all in {} is black: {reason} (--lights studio)",
                    place(views, index)
                ));
            }
            if shown.surface
                && explain::is_overexposed(renderer, &self.scene, view, &self.settings)?
            {
                let place = place(views, index);
                faults.push(format!(
                    "{place} is burnt out: the file's lights are too strong (--lights studio)"
                ));
            }
        }
        Ok(faults)
    }

    /// Tells the user of those faults.
    pub fn warn_of_faults(
        &self,
        renderer: &mut Renderer,
        views: &[View],
        shown: Shown,
    ) -> Result<()> {
        self.faults(renderer, views, shown)
            .map(|faults| faults.iter().for_each(terminal::warn))
    }
}

fn place(views: &[View], index: usize) -> String {
    if views.len() == 1 {
        "the picture".into()
    } else {
        format!("viewport {index}")
    }
}

/// The option that helps, where the library's advice has one.
fn remedy(reason: EmptyReason) -> &'static str {
    match reason {
        EmptyReason::BackFaces => " (--cull none)",
        EmptyReason::BeforeNear => " (--near)",
        EmptyReason::BeyondFar => " (--far)",
        EmptyReason::NoGeometry => "",
        _ => " (`kawara explain` says more of each object)",
    }
}
