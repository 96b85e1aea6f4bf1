//! Applies mouse and keyboard input to the library's camera controllers.

use super::window::Input;
use super::window::Key::{self, Char};
use crate::interactive::{Flight, Orbit, Walk};
use crate::math::{Bounds, DVec2, DVec3, HeadingPitchBank, Rect};
use crate::scene::Framing;
use crate::{Camera, Scene};

/// Radians of orbit for a drag over the window's height.
const ORBIT_PER_HEIGHT: f64 = 4.0;
/// Radians per second, for a held key.
const ROTATION_RATE: f64 = 1.4;
const ZOOM_PER_NOTCH: f64 = 1.15;
const NOTCHES_PER_SECOND: f64 = 8.0;
/// The speed multiplier while Shift is held.
const FAST_FACTOR: f64 = 4.0;
/// Each key press adds this many seconds of movement, so that a very short press still has an effect.
const TAP_SECONDS: f64 = 0.03;
/// A person's eye height, in metres.
const EYE_HEIGHT: f64 = 1.7;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Orbit,
    Walk,
    Fly,
}

/// The camera movement that the user requested in one iteration of the main loop.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CameraInput {
    /// Pixels dragged to rotate.
    drag: DVec2,
    /// Pixels dragged to pan.
    pan: DVec2,
    /// Seconds for which keys were held: right, up and forward.
    travel: DVec3,
    /// The same for heading, pitch and bank.
    rotation: DVec3,
    /// Notches of the wheel.
    wheel: f64,
    /// The zoom keys, in notches.
    zoom: f64,
}

impl CameraInput {
    /// `None` if the user requested no movement in these `seconds`.
    pub fn new(input: &Input, seconds: f64) -> Option<Self> {
        let time_held = |keys: &[Key]| {
            let taps = input
                .pressed
                .iter()
                .filter(|key| keys.contains(key))
                .count();
            let is_held = input.held.iter().any(|key| keys.contains(key));
            taps as f64 * TAP_SECONDS + if is_held { seconds } else { 0.0 }
        };
        let axis = |negative: Key, positive: Key| time_held(&[positive]) - time_held(&[negative]);
        let speed = if time_held(&[Key::Shift]) > 0.0 {
            FAST_FACTOR
        } else {
            1.0
        };
        let zoom = time_held(&[Char('+'), Char('='), Key::PageUp])
            - time_held(&[Char('-'), Key::PageDown]);
        let movement = Self {
            drag: input.drag,
            pan: input.pan,
            travel: speed
                * DVec3::new(
                    axis(Char('a'), Char('d')),
                    axis(Char('q'), Char('e')),
                    axis(Char('s'), Char('w')),
                ),
            rotation: DVec3::new(
                axis(Key::Left, Key::Right),
                axis(Key::Down, Key::Up),
                axis(Char('x'), Char('z')),
            ),
            wheel: input.wheel,
            zoom: zoom * NOTCHES_PER_SECOND,
        };
        (movement != Self::default()).then_some(movement)
    }
}

#[derive(Clone, Copy, Debug)]
enum Controller {
    Orbit(Orbit),
    Walk(Walk),
    Fly(Flight),
}

/// A camera that the user controls.
#[derive(Clone, Copy, Debug)]
pub struct Navigator {
    controller: Controller,
    /// Metres per second, when walking or flying.
    speed: f64,
}

impl Navigator {
    /// Starts from `camera`. An orbit is around `pivot`, or else around what the camera looks at.
    /// `focus` is the depth of that, if it is known.
    pub fn new(
        mode: Mode,
        camera: Camera,
        pivot: Option<DVec3>,
        focus: Option<f64>,
        scene: &Scene,
        bounds: Bounds,
    ) -> Self {
        let diagonal = bounds.size().length();
        let size = if diagonal > 0.0 { diagonal } else { 1.0 };
        // The focus is used only inside the bounding box, which may then be that of a sky.
        let focus = focus.filter(|_| camera.eye().clamp(bounds.min, bounds.max) == camera.eye());
        let size = focus.map_or(size, |depth| size.min(3.0 * depth));
        // Moving forward does not change an orthographic picture, so walking and flying use perspective.
        let is_orthographic = !camera.projection(Rect::of_size(1, 1)).perspective;
        let perspective_camera = if is_orthographic {
            camera.with_lens(Framing::LENS)
        } else {
            camera
        };
        let (controller, speed) = match mode {
            Mode::Orbit => {
                let pivot = pivot.unwrap_or_else(|| {
                    let centre_depth = camera.view_from_world().transform_point3(bounds.centre()).z;
                    camera
                        .world_from_view
                        .transform_point3(DVec3::Z * focus.unwrap_or(centre_depth.max(size / 10.0)))
                });
                (
                    Controller::Orbit(Orbit::new(camera, pivot, scene.axes)),
                    size / 4.0,
                )
            }
            Mode::Walk => start_walk(perspective_camera, scene, bounds, size),
            Mode::Fly => (
                Controller::Fly(Flight::new(perspective_camera, scene.axes)),
                size / 6.0,
            ),
        };
        Self { controller, speed }
    }

    pub fn camera(&self) -> Camera {
        match &self.controller {
            Controller::Orbit(orbit) => orbit.camera(),
            Controller::Walk(walk) => walk.camera(),
            Controller::Fly(flight) => flight.camera(),
        }
    }

    /// The speed, to two significant digits.
    pub fn speed_text(&self) -> String {
        let decimals = (1.0 - libm::log10(self.speed).floor()).max(0.0) as usize;
        format!("{:.decimals$} m/s", self.speed)
    }

    pub fn orbit(&self) -> Option<Orbit> {
        if let Controller::Orbit(orbit) = self.controller {
            Some(orbit)
        } else {
            None
        }
    }

    pub fn apply(&mut self, input: CameraInput, pointer: DVec2, window: Rect, scene: &Scene) {
        let CameraInput {
            drag,
            pan,
            travel,
            rotation,
            wheel,
            zoom,
        } = input;
        let height = f64::from(window.height);
        let rotation = rotation * ROTATION_RATE;
        let zoom_factor = |notches: f64| libm::pow(ZOOM_PER_NOTCH, notches);
        // In first person, a drag over the window's height rotates the camera by twice the field of view.
        let field_of_view = 2.0 * libm::atan(1.0 / self.camera().projection(window).scale.y);
        let look = DVec2::new(drag.x, -drag.y) * 2.0 * field_of_view / height + rotation.truncate();
        let metres = (travel + DVec3::new(-pan.x, pan.y, 0.0) / height) * self.speed;
        match &mut self.controller {
            Controller::Orbit(orbit) => {
                // The scene follows the pointer, so the camera moves the opposite way.
                let rotation =
                    DVec2::new(drag.x, -drag.y) * ORBIT_PER_HEIGHT / height + rotation.truncate();
                if rotation != DVec2::ZERO {
                    orbit.turn(rotation.x, rotation.y);
                }
                orbit.pan(pan, window);
                orbit.travel(travel * orbit.depth() * 0.7);
                orbit.zoom(zoom_factor(wheel), pointer, window);
                orbit.zoom(
                    zoom_factor(zoom),
                    window.screen_from_ndc(DVec2::ZERO),
                    window,
                );
                return;
            }
            Controller::Walk(walk) => {
                walk.turn(look.x, look.y);
                walk.step(metres, scene);
            }
            Controller::Fly(flight) => {
                flight.turn(HeadingPitchBank {
                    heading: look.x,
                    pitch: look.y,
                    bank: rotation.z,
                });
                flight.travel(metres);
            }
        }
        self.speed = (self.speed * zoom_factor(wheel + zoom)).clamp(1e-9, 1e12);
    }
}

/// A walking controller, and its speed. `size` is the scale of the scene, in metres.
fn start_walk(mut camera: Camera, scene: &Scene, bounds: Bounds, size: f64) -> (Controller, f64) {
    let eye_height = EYE_HEIGHT.min(size / 40.0);
    // From outside the terrain, walking starts at the first dry land on the line to the scene's centre.
    let line = (0..=20).map(|step| camera.eye().lerp(bounds.centre(), f64::from(step) / 20.0));
    let over_terrain = line.filter_map(|point| Some((point, scene.ground_under(point)?.position)));
    let Some((start, _)) = over_terrain.min_by_key(|&(_, ground)| is_under_water(ground, scene))
    else {
        return (
            Controller::Walk(Walk::new(camera, eye_height, scene)),
            size / 8.0,
        );
    };
    camera.world_from_view.translation = start;
    let mut walk = Walk::new(camera, eye_height, scene);
    // Level the camera, which may have been looking down on the terrain.
    let pitch = libm::asin(
        camera
            .world_from_view
            .z_axis
            .dot(scene.axes.up())
            .clamp(-1.0, 1.0),
    );
    walk.turn(0.0, -pitch);
    (Controller::Walk(walk), 4.0 * walk.eye_height)
}

/// Whether a flat horizontal mesh, such as a sea or a lake, is above `point`.
fn is_under_water(point: DVec3, scene: &Scene) -> bool {
    let up = scene.axes.up();
    let covers = |bounds: Bounds| {
        let to_nearest = point.max(bounds.min).min(bounds.max) - point;
        let is_level = bounds.size().dot(up) <= 1e-6 * bounds.size().max_element();
        is_level && to_nearest.dot(up) > 0.0 && to_nearest.cross(up) == DVec3::ZERO
    };
    let transforms = scene.world_transforms();
    scene.visible_nodes().any(|(id, node)| {
        node.parts
            .iter()
            .any(|part| covers(part.mesh.bounds().transformed(&transforms[id.index()])))
    })
}
