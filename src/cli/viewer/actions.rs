//! The key actions that finish immediately. The slower ones are in `tasks`.

use super::Viewer;
use super::navigation::Mode;
use super::tasks::print;
use super::watch::Watcher;
use crate::cli::options::{LoadOptions, value_name};
use crate::cli::prepared::Viewpoint;
use crate::math::UpAxis;
use crate::pipeline::{Cull, LightChoice};
use crate::scene::Framing;
use crate::shading::Shading;

impl Viewer {
    pub(super) fn set_mode(&mut self, mode: Mode) {
        if mode != self.mode || self.navigator.is_none() {
            self.mode = mode;
            self.navigator = Some(self.new_navigator(self.camera_under(None)));
        }
        self.hud.notify(match mode {
            Mode::Orbit => "orbit: drag to rotate, right drag to pan, wheel to zoom",
            Mode::Walk => "walk: W A S D to move, drag to look, wheel for speed",
            Mode::Fly => "fly: W A S D to move, drag to steer, Z X to roll, wheel for speed",
        });
    }

    /// Moves the camera so that everything is in view, without rotating it.
    pub(super) fn frame_all(&mut self) {
        if !self.options.pose.joints.is_empty() {
            self.framing = Framing::of(&self.prepared.scene);
        }
        let subject = self.subject_under_sky();
        let framing = subject.as_ref().unwrap_or(&self.framing);
        let camera = framing.fit(self.camera_under(None), self.window.aspect());
        if self.mode == Mode::Walk {
            self.mode = Mode::Orbit;
        }
        self.navigator = Some(self.navigator_with_pivot(camera, Some(framing.bounds().centre())));
    }

    /// The lit objects, if the initial camera is inside an unlit object. That object is taken to be a sky,
    /// and the other unlit objects and the particles to be background.
    fn subject_under_sky(&self) -> Option<Framing> {
        let eye = self.prepared.views().first()?.camera.eye();
        let mut scene = self.prepared.scene.clone();
        let transforms = scene.world_transforms();
        let mut has_sky = false;
        let mut has_subject = false;
        for ((_, node), transform) in scene.nodes_mut().zip(&transforms) {
            node.particles = None;
            node.parts.retain(|part| {
                let is_lit = !matches!(part.material.shading, Shading::Unlit);
                let bounds = part.mesh.bounds().transformed(transform);
                has_sky |= !is_lit && bounds.min.cmplt(eye).all() && eye.cmplt(bounds.max).all();
                has_subject |= is_lit;
                is_lit
            });
        }
        (has_sky && has_subject).then(|| Framing::of(&scene))
    }

    pub(super) fn reset_view(&mut self) {
        self.mode = Mode::Orbit;
        self.navigator = None;
        self.viewpoint = self.prepared.viewpoint;
        self.refit();
    }

    /// Cycles through the file's cameras and the initial view. If the user has moved a camera, it is reset first.
    pub(super) fn next_camera(&mut self) {
        let scene = &self.prepared.scene;
        let mut viewpoints: Vec<Viewpoint> = scene
            .cameras()
            .map(|(node, _)| Viewpoint::Node(node))
            .collect();
        let cameras = viewpoints.len();
        if cameras == 0 {
            return self.hud.notify("the file has no cameras");
        }
        if !viewpoints.contains(&self.prepared.viewpoint) {
            viewpoints.push(self.prepared.viewpoint);
        }
        let current = viewpoints
            .iter()
            .position(|viewpoint| *viewpoint == self.viewpoint);
        let is_reset = self.navigator.take().is_some()
            && matches!(self.viewpoint, Viewpoint::Node(_) | Viewpoint::Viewports);
        let next = current.map_or(0, |current| {
            (current + usize::from(!is_reset)) % viewpoints.len()
        });
        self.viewpoint = viewpoints[next];
        self.hud.notify(if next < cameras {
            format!("--camera {next}")
        } else {
            "the initial view".into()
        });
        self.refit();
    }

    pub(super) fn toggle_projection(&mut self) {
        self.set_mode(Mode::Orbit);
        let Some(orbit) = self.navigator.and_then(|navigator| navigator.orbit()) else {
            return;
        };
        let camera = orbit.with_lens_swapped(Framing::LENS, self.window).camera();
        self.navigator = Some(self.navigator_with_pivot(camera, Some(orbit.pivot)));
        self.hud
            .notify(if camera.projection(self.window).perspective {
                "perspective"
            } else {
                "orthographic"
            });
    }

    pub(super) fn play_or_pause(&mut self) {
        if self.prepared.is_animated {
            self.playback.playing ^= true
        } else {
            self.hud.notify("nothing in the scene moves")
        }
    }

    pub(super) fn step(&mut self, steps: f64) {
        if self.move_joint(steps).is_some() {
            return;
        }
        if self.prepared.is_animated {
            self.playback.step(steps, &self.prepared.scene)
        } else {
            self.hud.notify("nothing in the scene moves")
        }
    }

    pub(super) fn next_animation(&mut self) {
        let animations = &self.prepared.scene.animations;
        if animations.is_empty() {
            return self.hud.notify("the file has no animations");
        }
        let next = animations
            .iter()
            .rposition(|animation| animation.playing)
            .map_or(0, |last| (last + 1) % animations.len());
        let name = &animations[next].name;
        let is_unique = !name.is_empty()
            && animations
                .iter()
                .filter(|other| other.name == *name)
                .count()
                == 1;
        let choice = if is_unique {
            name.clone()
        } else {
            next.to_string()
        };
        self.hud.notify(format_args!(
            "--animation {choice} ({} of {})",
            next + 1,
            animations.len()
        ));
        self.playback.time = 0.0;
        self.change_options(|options| options.pose.animation = Some(choice));
    }

    pub(super) fn toggle_lights(&mut self) {
        if self
            .prepared
            .scene
            .visible_nodes()
            .all(|(_, node)| node.light.is_none())
            && self.frame_state().settings.lights != LightChoice::Scene
        {
            return self.hud.notify("the file has no lights");
        }
        let lights = if self.frame_state().settings.lights == LightChoice::Studio {
            LightChoice::Scene
        } else {
            LightChoice::Studio
        };
        self.hud
            .notify(format_args!("--lights {}", value_name(&lights)));
        self.change_options(|options| options.picture.lights = Some(lights));
    }

    pub(super) fn toggle_ground(&mut self) {
        self.hud.notify(if self.options.picture.ground {
            "no ground"
        } else {
            "--ground"
        });
        self.change_options(|options| options.picture.ground ^= true);
    }

    pub(super) fn toggle_back_faces(&mut self) {
        let cull = if self.prepared.settings.cull == Cull::None {
            Cull::Auto
        } else {
            Cull::None
        };
        self.hud
            .notify(format_args!("--cull {}", value_name(&cull)));
        self.change_options(|options| options.picture.cull = Some(cull));
    }

    pub(super) fn next_up_axis(&mut self) {
        // A model that lies on its side nearly always has y and z swapped, so the other of those two is tried first.
        let up = match (self.prepared.scene.axes.up, self.initial_up_axis) {
            (UpAxis::Z, UpAxis::Z) | (UpAxis::X, UpAxis::X | UpAxis::Y) => UpAxis::Y,
            (UpAxis::Y, UpAxis::X | UpAxis::Y) | (UpAxis::X, UpAxis::Z) => UpAxis::Z,
            (UpAxis::Y | UpAxis::Z, _) => UpAxis::X,
        };
        self.hud
            .notify(format_args!("--up-axis {}", value_name(&up)));
        self.change_options(|options| options.load.up_axis = Some(up));
    }

    pub(super) fn reload(&mut self) {
        self.watcher.iter().for_each(Watcher::reload);
        self.hud.notify(if self.watcher.is_some() {
            "reloading"
        } else {
            "the showcase is built in"
        });
    }

    pub(super) fn dismiss_or_quit(&mut self) {
        if self.hud.help {
            self.hud.help = false;
        } else if self.hud.label.is_some() || self.joint.is_some() {
            self.hud.label = None;
            self.joint = None;
        } else {
            self.quit = true;
        }
    }

    pub(super) fn toggle_magnifier(&mut self) {
        self.hud.magnifier = if self.hud.magnifier.is_some() {
            None
        } else {
            Some([0; 2])
        };
    }

    /// Prints the `render` command that draws what is on the screen.
    pub(super) fn print_command(&mut self) {
        let state = self.frame_state();
        let mut options = self.options.clone();
        options.picture.size = Some([self.window.width, self.window.height]);
        options.picture.region = None;
        options.picture.background = Some(state.settings.background);
        options.pose.time = state.time;
        let cameras: Vec<_> = self
            .prepared
            .scene
            .cameras()
            .map(|(node, _)| Viewpoint::Node(node))
            .collect();
        if let Some(index) = cameras
            .iter()
            .position(|viewpoint| *viewpoint == state.viewpoint)
        {
            options.camera.choose(index);
        } else if state.viewpoint != Viewpoint::Viewports {
            let camera = self.camera_under(None);
            let orbit = self
                .navigator
                .unwrap_or_else(|| self.new_navigator(camera))
                .orbit();
            let depth = orbit.map_or(self.framing.bounds().size().length() / 4.0, |orbit| {
                orbit.depth()
            });
            options
                .camera
                .place(&camera, depth, self.window, self.prepared.scene.axes);
            // Lights that came with one of the file's cameras stay on when it is moved.
            if !self.prepared.has_own_settings && state.settings.lights != LightChoice::Studio {
                options.picture.lights = Some(state.settings.lights);
            }
        }
        let input = self
            .input
            .clone()
            .unwrap_or_else(|| LoadOptions::SHOWCASE.into());
        let command = options.render_command(&input, &self.unused_screenshot_path());
        print(&[command]);
        self.hud
            .notify("the render command for this view is in the terminal");
    }
}
