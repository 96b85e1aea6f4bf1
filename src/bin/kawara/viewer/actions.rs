//! What the keys do at once. What takes time is in `errands`.

use super::Viewer;
use super::errands::print;
use super::navigation::Mode;
use super::watch::Watcher;
use crate::options::{LoadOptions, value_name};
use crate::stage::Aim;
use kawara::math::UpAxis;
use kawara::pipeline::{Cull, LightChoice};
use kawara::scene::Framing;
use kawara::shading::Shading;

impl Viewer {
    pub(super) fn set_mode(&mut self, mode: Mode) {
        if mode != self.mode || self.navigator.is_none() {
            self.mode = mode;
            self.navigator = Some(self.take_over(self.camera_under(None)));
        }
        self.hud.tell(match mode {
            Mode::Orbit => "orbit: drag to turn, right drag to pan, wheel to zoom",
            Mode::Walk => "walk: W A S D to move, drag to look, wheel for speed",
            Mode::Fly => "fly: W A S D to move, drag to steer, Z X to roll, wheel for speed",
        });
    }

    /// Backs off until all is in view, still looking the same way.
    pub(super) fn frame_all(&mut self) {
        let subject = self.subject_under_sky();
        let framing = subject.as_ref().unwrap_or(&self.framing);
        let camera = framing.fit(self.camera_under(None), self.window.aspect());
        if self.mode == Mode::Walk {
            self.mode = Mode::Orbit;
        }
        self.navigator = Some(self.navigator_from(camera, Some(framing.bounds().centre())));
    }

    /// The lit objects, if the first view is from inside an unlit one. That is a sky, and the other
    /// unlit things and the particles are scenery like it.
    fn subject_under_sky(&self) -> Option<Framing> {
        let eye = self.stage.views().first()?.camera.eye();
        let mut scene = self.stage.scene.clone();
        let (transforms, mut has_sky, mut has_subject) = (scene.world_transforms(), false, false);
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
        (self.mode, self.navigator, self.aim) = (Mode::Orbit, None, self.stage.aim);
        self.refit();
    }

    /// Goes through the file's cameras and the first view in turn. From a moved camera, it first goes back.
    pub(super) fn next_camera(&mut self) {
        let scene = &self.stage.scene;
        let mut aims: Vec<Aim> = scene.cameras().map(|(node, _)| Aim::Node(node)).collect();
        let cameras = aims.len();
        if cameras == 0 {
            return self.hud.tell("the file has no cameras");
        }
        if !aims.contains(&self.stage.aim) {
            aims.push(self.stage.aim);
        }
        let current = aims.iter().position(|aim| *aim == self.aim);
        let returns =
            self.navigator.take().is_some() && matches!(self.aim, Aim::Node(_) | Aim::Viewports);
        let next = current.map_or(0, |current| (current + usize::from(!returns)) % aims.len());
        self.aim = aims[next];
        self.hud.tell(if next < cameras {
            format!("--camera {next}")
        } else {
            "the first view".into()
        });
        self.refit();
    }

    pub(super) fn swap_lens(&mut self) {
        self.set_mode(Mode::Orbit);
        let Some(orbit) = self.navigator.and_then(|navigator| navigator.orbit()) else {
            return;
        };
        let camera = orbit.with_lens_swapped(Framing::LENS, self.window).camera();
        self.navigator = Some(self.navigator_from(camera, Some(orbit.pivot)));
        self.hud
            .tell(if camera.projection(self.window).perspective {
                "perspective"
            } else {
                "orthographic"
            });
    }

    pub(super) fn play_or_pause(&mut self) {
        if self.stage.moves {
            self.playback.playing ^= true
        } else {
            self.hud.tell("nothing in the scene moves")
        }
    }

    pub(super) fn step(&mut self, steps: f64) {
        if self.stage.moves {
            self.playback.step(steps, &self.stage.scene)
        } else {
            self.hud.tell("nothing in the scene moves")
        }
    }

    pub(super) fn next_animation(&mut self) {
        let animations = &self.stage.scene.animations;
        if animations.is_empty() {
            return self.hud.tell("the file has no animations");
        }
        let next = animations
            .iter()
            .rposition(|animation| animation.playing)
            .map_or(0, |last| (last + 1) % animations.len());
        let name = &animations[next].name;
        let is_its_own = !name.is_empty()
            && animations
                .iter()
                .filter(|other| other.name == *name)
                .count()
                == 1;
        let choice = if is_its_own {
            name.clone()
        } else {
            next.to_string()
        };
        self.hud.tell(format_args!(
            "--animation {choice} ({} of {})",
            next + 1,
            animations.len()
        ));
        self.playback.time = 0.0;
        self.change(|options| options.pose.animation = Some(choice));
    }

    pub(super) fn swap_lights(&mut self) {
        if self
            .stage
            .scene
            .nodes()
            .all(|(_, node)| node.light.is_none())
            && self.shot().settings.lights != LightChoice::Scene
        {
            return self.hud.tell("the file has no lights");
        }
        let lights = if self.shot().settings.lights == LightChoice::Studio {
            LightChoice::Scene
        } else {
            LightChoice::Studio
        };
        self.hud
            .tell(format_args!("--lights {}", value_name(&lights)));
        self.change(|options| options.picture.lights = Some(lights));
    }

    pub(super) fn toggle_ground(&mut self) {
        self.hud.tell(if self.options.picture.ground {
            "no ground"
        } else {
            "--ground"
        });
        self.change(|options| options.picture.ground ^= true);
    }

    pub(super) fn toggle_back_faces(&mut self) {
        let cull = if self.stage.settings.cull == Cull::None {
            Cull::Auto
        } else {
            Cull::None
        };
        self.hud.tell(format_args!("--cull {}", value_name(&cull)));
        self.change(|options| options.picture.cull = Some(cull));
    }

    pub(super) fn next_up_axis(&mut self) {
        // A model that lies on its side nearly always has y and z mixed up, so the other of those comes first.
        let up = match (self.stage.scene.axes.up, self.first_up_axis) {
            (UpAxis::Z, UpAxis::Z) | (UpAxis::X, UpAxis::X | UpAxis::Y) => UpAxis::Y,
            (UpAxis::Y, UpAxis::X | UpAxis::Y) | (UpAxis::X, UpAxis::Z) => UpAxis::Z,
            (UpAxis::Y | UpAxis::Z, _) => UpAxis::X,
        };
        self.hud.tell(format_args!("--up-axis {}", value_name(&up)));
        self.change(|options| options.load.up_axis = Some(up));
    }

    pub(super) fn reload(&mut self) {
        self.watcher.iter().for_each(Watcher::reload);
        self.hud.tell(if self.watcher.is_some() {
            "reloading"
        } else {
            "the showcase is built in"
        });
    }

    pub(super) fn dismiss_or_quit(&mut self) {
        self.quit = !std::mem::take(&mut self.hud.help) && self.hud.label.take().is_none();
    }

    /// Prints the `render` command that draws what is on the screen.
    pub(super) fn print_command(&mut self) {
        let (shot, mut options) = (self.shot(), self.options.clone());
        options.picture.size = Some([self.window.width, self.window.height]);
        options.picture.region = None;
        options.picture.background = Some(shot.settings.background);
        options.pose.time = shot.time;
        let cameras: Vec<_> = self
            .stage
            .scene
            .cameras()
            .map(|(node, _)| Aim::Node(node))
            .collect();
        if let Some(index) = cameras.iter().position(|aim| *aim == shot.aim) {
            options.camera.choose(index);
        } else if shot.aim != Aim::Viewports {
            let camera = self.camera_under(None);
            let orbit = self
                .navigator
                .unwrap_or_else(|| self.take_over(camera))
                .orbit();
            let depth = orbit.map_or(self.framing.bounds().size().length() / 4.0, |orbit| {
                orbit.depth()
            });
            options
                .camera
                .place(&camera, depth, self.window, self.stage.scene.axes);
            // Lights that came with one of the file's cameras stay on when it is moved.
            if !self.stage.has_own_settings && shot.settings.lights != LightChoice::Studio {
                options.picture.lights = Some(shot.settings.lights);
            }
        }
        let input = self
            .input
            .clone()
            .unwrap_or_else(|| LoadOptions::SHOWCASE.into());
        let command = options.render_command(&input, &self.unused_picture_name());
        print(&[command]);
        self.hud
            .tell("the render command for this view is in the terminal");
    }
}
