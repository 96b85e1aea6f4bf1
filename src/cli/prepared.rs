//! An input with the options applied, ready to draw. Every command that draws uses it.

use crate::cli::options::{CameraOptions, DrawOptions, joints};
use crate::cli::terminal;
use crate::explain;
use crate::import::{Limit, Loaded};
use crate::math::DVec3;
use crate::output::{Capture, Provenance, SavedView, Shown};
use crate::pipeline::{EmptyReason, FrameStats, LightChoice};
use crate::scene::{Anchor, Framing, View};
use crate::{Camera, NodeId, Picture, RenderError, Renderer, Scene, Settings};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};

/// Which camera draws the picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Viewpoint {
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
pub struct PreparedScene {
    pub scene: Scene,
    pub settings: Settings,
    pub viewpoint: Viewpoint,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
    /// Whether the input is a scene file, which has settings of its own.
    pub has_own_settings: bool,
    /// Whether time changes the scene.
    pub is_animated: bool,
    camera_options: CameraOptions,
    joint_warnings: Vec<String>,
    ground: Option<NodeId>,
    provenance: Provenance,
    saved: Option<SavedView>,
    /// The picture's size, unless a saved camera gives another.
    default_size: [u32; 2],
}

impl PreparedScene {
    /// Loads `input`, prints its warnings and applies the options.
    pub fn open(input: &Path, options: &DrawOptions) -> Result<Self> {
        // A picture that is too large is rejected before loading starts.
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
        let joint_warnings = joints::apply(&options.pose.joints, &mut scene)?;
        scene.set_time(options.pose.time);

        let camera_options = options.camera.clone();
        if let (Some(near), Some(far)) = (camera_options.near, camera_options.far) {
            ensure!(near < far, "--near must be less than --far");
        }
        let saved = camera_options.saved(scene.axes)?;
        files.extend(camera_options.camera_file.clone());
        let viewpoint = if saved.is_some() {
            Viewpoint::Viewports
        } else if let Some(camera) = camera_options.placed(&scene, settings.picture())? {
            Viewpoint::Placed(camera)
        } else if let Some(node) = camera_options.node_in(&scene)? {
            Viewpoint::Node(node)
        } else if !scene.viewports.is_empty() {
            Viewpoint::Viewports
        } else {
            own_camera.map_or(Viewpoint::Framed(Camera::default()), Viewpoint::Node)
        };

        let ground = options
            .picture
            .ground
            .then(|| scene.add(crate::Node::default()));
        let is_animated =
            scene.duration() > 0.0 || scene.nodes().any(|(_, node)| node.emitter.is_some());
        let provenance = Provenance {
            inputs: digests,
            choices: options.other_choices(),
        };
        let default_size = [settings.width, settings.height];
        let mut prepared = Self {
            scene,
            settings,
            viewpoint,
            files,
            has_own_settings,
            is_animated,
            camera_options,
            joint_warnings,
            ground,
            provenance,
            saved: None,
            default_size,
        };
        if let Some(saved) = &saved {
            prepared.use_saved_camera(saved, options)?;
        }
        prepared.set_viewpoint(prepared.viewpoint);
        if ground.is_some() || matches!(viewpoint, Viewpoint::Framed(_)) {
            prepared.fit_to(&Framing::of(&prepared.scene), false);
        }
        Ok(prepared)
    }

    /// Selects the camera. A split screen's dividers and captions do not suit a single view, so only pinned overlays remain.
    pub fn set_viewpoint(&mut self, viewpoint: Viewpoint) {
        self.viewpoint = viewpoint;
        if viewpoint != Viewpoint::Viewports && !self.scene.viewports.is_empty() {
            self.scene
                .overlays
                .retain(|overlay| !matches!(overlay.place.anchor, Anchor::Picture(_)));
        }
    }

    /// Uses a saved camera, and its picture's size unless the options give one.
    pub fn use_saved_camera(&mut self, saved: &SavedView, options: &DrawOptions) -> Result<()> {
        let [width, height] = options
            .picture
            .size
            .or(saved.size())
            .unwrap_or(self.default_size);
        self.settings = Settings {
            width,
            height,
            ..self.settings
        };
        options
            .load
            .limits()
            .check(Limit::Pixels, self.settings.drawn().area() as u64)?;
        self.viewpoint = match saved.views(self.settings.picture())[..] {
            [view] if view.viewport == self.settings.picture() => {
                Viewpoint::Placed(self.camera_options.adjusted(view.camera))
            }
            _ => Viewpoint::Viewports,
        };
        self.saved = Some(saved.clone());
        Ok(())
    }

    /// The scene's extent over all these times. The scene's current pose does not change.
    pub fn framing_over(&self, times: impl Iterator<Item = f64>) -> Framing {
        let mut posed = self.scene.clone();
        let mut framing = Framing::of(&posed);
        if self.is_animated {
            for time in times {
                posed.set_time(time);
                framing.include(&posed);
            }
        }
        framing
    }

    /// Fits the automatic camera and the ground, if there are any, to `framing`.
    pub fn fit_to(&mut self, framing: &Framing, turntable: bool) {
        if let Viewpoint::Framed(camera) = &mut self.viewpoint {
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

    /// The point that `--target` gives, if any.
    pub fn target(&self) -> Option<DVec3> {
        self.camera_options.target
    }

    /// The cameras in their current poses, each with its viewport.
    pub fn views(&self) -> Vec<View> {
        let viewport = self.settings.picture();
        let views = match self.viewpoint {
            Viewpoint::Placed(camera) => return vec![View { camera, viewport }],
            Viewpoint::Framed(camera) => vec![View { camera, viewport }],
            Viewpoint::Node(node) => self
                .scene
                .camera(node)
                .map(|camera| View { camera, viewport })
                .into_iter()
                .collect(),
            Viewpoint::Viewports => self
                .saved
                .as_ref()
                .map_or_else(|| self.scene.views(viewport), |saved| saved.views(viewport)),
        };
        views
            .into_iter()
            .map(|view| View {
                camera: self.camera_options.adjusted(view.camera),
                ..view
            })
            .collect()
    }

    /// Draws one frame into `picture`.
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

    /// Draws a new picture, and warns if it is empty, black or overexposed.
    pub fn picture(&self, renderer: &mut Renderer, views: &[View]) -> Result<Picture> {
        let (picture, shown) = self.capture(views).picture(renderer)?;
        self.warn_if_unusable(renderer, views, shown)?;
        Ok(picture)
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

    /// The joints outside their limits, and why a frame is mirrored, empty, black or overexposed, if it is.
    /// Most frames need no extra drawing for this.
    pub fn diagnose(
        &self,
        renderer: &mut Renderer,
        views: &[View],
        shown: Shown,
    ) -> Result<Vec<String>> {
        let mut problems = self.joint_warnings.clone();
        for (index, view) in views.iter().enumerate() {
            let handedness = view.camera.world_from_view.matrix3.determinant()
                * self.scene.axes.world_from_upright().determinant();
            if handedness < 0.0 {
                problems.push(format!("{} is mirrored: its camera is for a world of the other handedness, or is under a node that mirrors (a scene file's `axes` chooses its world)", view_name(views, index)));
            }
            if !shown.surface
                && let Some(reason) = renderer.why_empty(&self.scene, view, &self.settings)?
            {
                problems.push(format!(
                    "{} is empty: {reason}{}",
                    view_name(views, index),
                    remedy(reason)
                ));
            }
            if shown.black
                && let Some(reason) =
                    explain::why_dark(renderer, &self.scene, view, &self.settings)?
            {
                problems.push(format!(
                    "every surface in {} is black: {reason} (--lights studio)",
                    view_name(views, index)
                ));
            }
            if shown.surface
                && explain::is_overexposed(renderer, &self.scene, view, &self.settings)?
            {
                let place = view_name(views, index);
                problems.push(format!(
                    "{place} is overexposed: the file's lights are too strong (--lights studio)"
                ));
            }
        }
        Ok(problems)
    }

    /// Prints each result of [`diagnose`](Self::diagnose) as a warning.
    pub fn warn_if_unusable(
        &self,
        renderer: &mut Renderer,
        views: &[View],
        shown: Shown,
    ) -> Result<()> {
        self.diagnose(renderer, views, shown)?
            .iter()
            .for_each(terminal::warn);
        Ok(())
    }
}

fn view_name(views: &[View], index: usize) -> String {
    if views.len() == 1 {
        "the picture".into()
    } else {
        format!("viewport {index}")
    }
}

/// The option that corrects an empty picture, to append to the library's message.
fn remedy(reason: EmptyReason) -> &'static str {
    match reason {
        EmptyReason::BackFaces => " (--cull none)",
        EmptyReason::BeforeNear => " (--near)",
        EmptyReason::BeyondFar => " (--far)",
        EmptyReason::NoGeometry => "",
        _ => " (`kawara explain` reports on each object)",
    }
}
