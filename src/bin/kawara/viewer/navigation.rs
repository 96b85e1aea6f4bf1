//! From the mouse and held keys to the library's camera controllers.

use super::window::{Input, Key};
use kawara::interactive::{Flight, Orbit, Walk};
use kawara::math::{Bounds, DVec2, DVec3, HeadingPitchBank, Rect};
use kawara::scene::Framing;
use kawara::{Camera, Scene};

/// Radians of orbit for a drag over the window's height.
const ORBIT_PER_HEIGHT: f64 = 4.0;
/// Radians in a second, for a held key.
const TURN_RATE: f64 = 1.4;
const ZOOM_PER_NOTCH: f64 = 1.15;
const NOTCHES_PER_SECOND: f64 = 8.0;
/// How many times faster Shift makes travel.
const HURRY: f64 = 4.0;
/// A person's, in metres.
const EYE_HEIGHT: f64 = 1.7;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Orbit,
    Walk,
    Fly,
}

/// What the hands ask of the camera in one turn of the loop.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Steering {
    /// Pixels dragged to turn, and to pan.
    drag: DVec2,
    pan: DVec2,
    /// Seconds' worth of keys: to the right, up and forward; and heading, pitch and bank.
    travel: DVec3,
    turn: DVec3,
    /// Notches of the wheel, and notches' worth of keys.
    wheel: f64,
    zoom: f64,
}

impl Steering {
    /// `None` if the hands ask nothing.
    pub fn from(input: &Input, seconds: f64) -> Option<Self> {
        let held = |keys: &[Key]| keys.iter().any(|key| input.held.contains(key));
        let axis =
            |less: &[Key], more: &[Key]| (f64::from(held(more)) - f64::from(held(less))) * seconds;
        let shift = held(&[Key::LeftShift, Key::RightShift]);
        let dragged = |panning: bool| {
            input
                .drag
                .filter(|drag| (drag.secondary || shift) == panning)
                .map_or(DVec2::ZERO, |drag| drag.by)
        };
        let travel = DVec3::new(
            axis(&[Key::A], &[Key::D]),
            axis(&[Key::Q], &[Key::E]),
            axis(&[Key::S], &[Key::W]),
        );
        let steering = Self {
            drag: dragged(false),
            pan: dragged(true),
            travel: travel * if shift { HURRY } else { 1.0 },
            turn: DVec3::new(
                axis(&[Key::Left], &[Key::Right]),
                axis(&[Key::Down], &[Key::Up]),
                axis(&[Key::X], &[Key::Z]),
            ),
            wheel: input.wheel,
            zoom: axis(
                &[Key::Minus, Key::NumPadMinus, Key::PageDown],
                &[Key::Equal, Key::NumPadPlus, Key::PageUp],
            ) * NOTCHES_PER_SECOND,
        };
        (steering != Self::default()).then_some(steering)
    }
}

#[derive(Clone, Copy, Debug)]
enum Controller {
    Orbit(Orbit),
    Walk(Walk),
    Fly(Flight),
}

/// A camera in the user's hands.
#[derive(Clone, Copy, Debug)]
pub struct Navigator {
    controller: Controller,
    /// Metres in a second, on foot or in flight.
    speed: f64,
}

impl Navigator {
    /// Takes over `camera`. An orbit goes round `pivot`, or else round what the camera looks at.
    /// `focus` is how deep that is, if known.
    pub fn new(
        mode: Mode,
        camera: Camera,
        pivot: Option<DVec3>,
        focus: Option<f64>,
        scene: &Scene,
        bounds: Bounds,
    ) -> Self {
        let size = Some(bounds.size().length())
            .filter(|&size| size > 0.0)
            .unwrap_or(1.0);
        // From inside, the bounds say little: they may be those of a sky.
        let focus = focus.filter(|_| camera.eye().clamp(bounds.min, bounds.max) == camera.eye());
        let size = focus.map_or(size, |depth| size.min(3.0 * depth));
        // Moving forward shows nothing through parallel rays.
        let parallel = !camera.projection(Rect::of_size(1, 1)).perspective;
        let moving = if parallel {
            camera.with_lens(Framing::LENS)
        } else {
            camera
        };
        let (controller, speed) = match mode {
            Mode::Orbit => {
                let pivot = pivot.unwrap_or_else(|| {
                    let middle = camera.view_from_world().transform_point3(bounds.centre()).z;
                    camera
                        .world_from_view
                        .transform_point3(DVec3::Z * focus.unwrap_or(middle.max(size / 10.0)))
                });
                (
                    Controller::Orbit(Orbit::new(camera, pivot, scene.axes)),
                    size / 4.0,
                )
            }
            Mode::Walk => {
                // From outside the terrain, walking starts at the first dry land on the way to the middle.
                let mut start = moving;
                let way =
                    (0..=20).map(|step| camera.eye().lerp(bounds.centre(), f64::from(step) / 20.0));
                let grounds =
                    way.filter_map(|point| Some((point, scene.ground_under(point)?.position)));
                let on_terrain = grounds
                    .min_by_key(|&(_, ground)| is_under_water(ground, scene))
                    .map(|(point, _)| point);
                start.world_from_view.translation = on_terrain.unwrap_or(camera.eye());
                let mut walk = Walk::new(start, EYE_HEIGHT.min(size / 40.0), scene);
                if on_terrain.is_some() {
                    // Whoever looked down on the land would now be looking at their feet.
                    walk.turn(
                        0.0,
                        -libm::asin(
                            camera
                                .world_from_view
                                .z_axis
                                .dot(scene.axes.up())
                                .clamp(-1.0, 1.0),
                        ),
                    );
                }
                (
                    Controller::Walk(walk),
                    if on_terrain.is_some() {
                        4.0 * walk.eye_height
                    } else {
                        size / 8.0
                    },
                )
            }
            Mode::Fly => (Controller::Fly(Flight::new(moving, scene.axes)), size / 6.0),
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

    pub fn steer(&mut self, steering: Steering, pointer: DVec2, window: Rect, scene: &Scene) {
        let Steering {
            drag,
            pan,
            travel,
            turn,
            wheel,
            zoom,
        } = steering;
        let (height, turn) = (f64::from(window.height), turn * TURN_RATE);
        let magnify = |notches: f64| libm::pow(ZOOM_PER_NOTCH, notches);
        // In first person, a drag over the window's height turns the head by twice the field of view.
        let field = 2.0 * libm::atan(1.0 / self.camera().projection(window).scale.y);
        let look = DVec2::new(drag.x, -drag.y) * 2.0 * field / height + turn.truncate();
        let metres = (travel + DVec3::new(-pan.x, pan.y, 0.0) / height) * self.speed;
        match &mut self.controller {
            Controller::Orbit(orbit) => {
                // The scene follows the hand, so the camera goes the other way.
                let turn =
                    DVec2::new(drag.x, -drag.y) * ORBIT_PER_HEIGHT / height + turn.truncate();
                if turn != DVec2::ZERO {
                    orbit.turn(turn.x, turn.y);
                }
                orbit.pan(pan, window);
                orbit.travel(travel * orbit.depth() * 0.7);
                orbit.zoom(magnify(wheel), pointer, window);
                orbit.zoom(magnify(zoom), window.screen_from_ndc(DVec2::ZERO), window);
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
                    bank: turn.z,
                });
                flight.travel(metres);
            }
        }
        self.speed = (self.speed * magnify(wheel + zoom)).clamp(1e-9, 1e12);
    }
}

/// Whether something level and without thickness, as a sea or a lake is, lies over `point`.
fn is_under_water(point: DVec3, scene: &Scene) -> bool {
    let up = scene.axes.up();
    let covers = |bounds: Bounds| {
        let to_nearest = point.max(bounds.min).min(bounds.max) - point;
        let is_level = bounds.size().dot(up) <= 1e-6 * bounds.size().max_element();
        is_level && to_nearest.dot(up) > 0.0 && to_nearest.cross(up) == DVec3::ZERO
    };
    (scene.nodes().zip(scene.world_transforms())).any(|((_, node), transform)| {
        node.parts
            .iter()
            .any(|part| covers(part.mesh.bounds().transformed(&transform)))
    })
}
