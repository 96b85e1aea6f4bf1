//! Finding a camera that shows a scene well.
//!
//! Each side of the view is a plane. Slide the four planes in until they touch the scene; the eye
//! is where opposite ones meet, and of the two meetings the farther one holds everything.
//!
//! ```text
//!            .-' ___
//!     eye .-'   /   \
//!         `-.   \___/
//!            `-.
//! ```

use super::outline::{Facet, survey, thinned};
use super::{AlphaMode, Camera, Material, Mesh, MeshData, Node, Scene};
use crate::colour::Colour;
use crate::math::{
    Axes, Bounds, DMat3, DQuat, DVec2, DVec3, HeadingPitchBank, Lens, Projection, Span, Transform,
};
use crate::shading::Shading;

/// How much of the picture's width or height a framed scene fills.
const FILL: f64 = 0.9;
/// Headings to look along, in degrees and in order of preference: from the front right comes first.
const HEADINGS: [f64; 4] = [-35.0, 35.0, -145.0, 145.0];
/// Pitches, likewise: from a little above, from well above, then from below.
const PITCHES: [f64; 4] = [-22.0, -55.0, 22.0, 55.0];
/// A turntable is fitted at this many angles. Between two of them a point strays by 0.4% at most.
const TURNTABLE_ANGLES: u32 = 36;

/// The space that a scene takes up, in one pose or in many, and cameras that show all of it.
///
/// ```
/// # use kawara::{Scene, scene::Framing};
/// # let scene = Scene::new();
/// let framing = Framing::of(&scene);
/// let camera = framing.fit(framing.best_side(Framing::LENS), 16.0 / 9.0);
/// ```
#[derive(Clone, Debug)]
pub struct Framing {
    axes: Axes,
    outline: Vec<DVec3>,
    facets: Vec<Facet>,
}

impl Scene {
    /// A three-quarters view that the scene fills, for a picture `aspect` times as wide as it is high.
    #[must_use]
    pub fn framed_camera(&self, aspect: f64) -> Camera {
        let framing = Framing::of(self);
        framing.fit(framing.best_side(Framing::LENS), aspect)
    }
}

impl Framing {
    /// The lens of automatic views: 35° from top to bottom, long enough not to distort.
    pub const LENS: Lens = Lens::Perspective(Span::Vertical(35f64.to_radians()));

    /// Measures the scene as it stands. What cannot be seen does not count: shadow catchers, wholly
    /// transparent objects, triangles without area, unused vertices and stray specks.
    pub fn of(scene: &Scene) -> Self {
        let (outline, facets) = survey(scene);
        Self {
            axes: scene.axes,
            outline,
            facets,
        }
    }

    /// Makes room for another pose of the same scene, so that an animation stays in frame.
    pub fn include(&mut self, scene: &Scene) {
        let (outline, facets) = survey(scene);
        self.outline = thinned(self.outline.iter().chain(&outline).copied());
        if self.facets.is_empty() {
            self.facets = facets;
        }
    }

    /// The box around the geometry, or a box of two metres at the origin if there is none.
    pub fn bounds(&self) -> Bounds {
        let bounds: Bounds = self.outline.iter().copied().collect();
        if bounds.is_empty() {
            Bounds {
                min: DVec3::NEG_ONE,
                max: DVec3::ONE,
            }
        } else {
            bounds
        }
    }

    /// A camera that is turned, but not yet placed, for a three-quarters view.
    ///
    /// It looks from the front right and a little above, unless that shows less than half of what
    /// another side does, as with a flat or one-sided model.
    #[must_use]
    pub fn best_side(&self, lens: Lens) -> Camera {
        let upright = self.axes.world_from_upright();
        let attitudes = PITCHES.map(|pitch| {
            HEADINGS.map(|heading| HeadingPitchBank::from_degrees(heading, pitch, 0.0))
        });
        let sides: Vec<(DMat3, f64)> = (attitudes.as_flattened().iter())
            .map(|&attitude| upright * DMat3::from_quat(attitude.into()))
            .map(|side| (side, self.area_seen(side)))
            .collect();
        let most = sides.iter().map(|&(_, seen)| seen).fold(0.0, f64::max);
        let (side, _) = sides
            .iter()
            .find(|&&(_, seen)| seen >= most / 2.0)
            .unwrap_or(&sides[0]);
        Camera {
            world_from_view: Transform::from_mat3(*side),
            lens,
            ..Camera::default()
        }
    }

    /// Moves `camera`, without turning it, until the scene fills its picture.
    /// An orthographic lens is widened or narrowed instead of being moved in or out.
    #[must_use]
    pub fn fit(&self, camera: Camera, aspect: f64) -> Camera {
        self.fit_turning(camera, aspect, 1)
    }

    /// Like [`fit`](Self::fit), with room for every angle of [`turned`](Self::turned).
    #[must_use]
    pub fn fit_turntable(&self, camera: Camera, aspect: f64) -> Camera {
        self.fit_turning(camera, aspect, TURNTABLE_ANGLES)
    }

    /// `camera` carried round the upright line through the middle of the scene, by a share of a whole turn.
    #[must_use]
    pub fn turned(&self, camera: Camera, turns: f64) -> Camera {
        camera.circled(self.bounds().centre(), self.axes, turns)
    }

    /// A ground just under the scene that is clear except where shadows fall on it.
    pub fn ground(&self) -> Node {
        let (bounds, upright) = (self.bounds(), self.axes.world_from_upright());
        let (size, up) = (bounds.size().length(), upright.y_axis);
        // The gap keeps a flat underside from fighting with the ground.
        let middle = bounds.centre() - up * (bounds.size().dot(up) / 2.0 + size * 1e-3);
        let corner =
            |(right, forward)| (upright * DVec3::new(right, 0.0, forward) * 3.0 * size).as_vec3();
        let square = MeshData {
            positions: [(-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0)]
                .map(corner)
                .into(),
            indices: if upright.determinant() > 0.0 {
                vec![0, 1, 2, 0, 2, 3]
            } else {
                vec![0, 2, 1, 0, 3, 2]
            },
            normals: vec![up.as_vec3(); 4],
            ..MeshData::default()
        };
        let shadow = Material::new(Shading::ShadowCatcher, Colour::BLACK.with_alpha(0.45));
        let material = Material {
            name: "ground".into(),
            alpha: AlphaMode::Blend,
            ..shadow
        };
        Node::mesh(
            Mesh::new(square).expect("the square is well formed"),
            material,
        )
        .named("ground")
        .at(middle)
    }

    /// Lines and points have no surface, so the rectangle round them stands in for it.
    fn area_seen(&self, world_from_view: DMat3) -> f64 {
        if self.facets.is_empty() {
            let seen: Bounds = self
                .outline
                .iter()
                .map(|&point| world_from_view.transpose() * point)
                .collect();
            return seen.size().truncate().element_product();
        }
        self.facets
            .iter()
            .map(|facet| facet.area_seen(world_from_view.z_axis))
            .sum()
    }

    fn fit_turning(&self, camera: Camera, aspect: f64, angles: u32) -> Camera {
        let bounds = self.bounds();
        let radius = if bounds.size() == DVec3::ZERO {
            1.0
        } else {
            bounds.size().length() / 2.0
        };
        let corners = bounds.corners();
        let outline = if self.outline.is_empty() {
            &corners[..]
        } else {
            &self.outline
        };
        let world_from_view = camera.world_from_view.matrix3;
        let turns: Vec<DMat3> = (0..angles)
            .map(|angle| {
                world_from_view.transpose() * turn(self.axes, f64::from(angle) / f64::from(angles))
            })
            .collect();
        // The scene as the camera would have it if it stood in the scene's middle.
        let points = || {
            turns.iter().flat_map(|&turn| {
                outline
                    .iter()
                    .map(move |&point| turn * (point - bounds.centre()))
            })
        };
        let seen: Bounds = points().collect();

        let projection = Projection::new(camera.lens, aspect, 0.0, 1.0);
        let (eye, lens) = if projection.perspective {
            (
                perspective_eye(points, FILL / projection.scale, seen.min.z - radius / 20.0),
                camera.lens,
            )
        } else {
            let height = seen.size().y.max(seen.size().x / aspect) / FILL;
            let lens =
                Lens::Orthographic(Span::Vertical(if height > 0.0 { height } else { radius }));
            (seen.centre().with_z(seen.min.z - radius), lens)
        };
        let world_from_view = Transform::from_mat3_translation(
            world_from_view,
            bounds.centre() + world_from_view * eye,
        );
        Camera {
            world_from_view,
            lens,
            ..camera
        }
    }
}

impl Camera {
    /// The camera carried round the upright line through `centre`, by a share of a whole turn.
    #[must_use]
    pub fn circled(&self, centre: DVec3, axes: Axes, turns: f64) -> Self {
        let turn = turn(axes, turns);
        Self {
            world_from_view: Transform::from_mat3_translation(turn, centre - turn * centre)
                * self.world_from_view,
            ..*self
        }
    }
}

/// A share of a whole turn about the up axis, the same way round in either kind of world.
fn turn(axes: Axes, turns: f64) -> DMat3 {
    let upright = axes.world_from_upright();
    upright
        * DMat3::from_quat(DQuat::from_rotation_y(turns * std::f64::consts::TAU))
        * upright.transpose()
}

/// The nearest eye, with z no greater than `max_z`, that has all points within `slope` of its axis, and centred.
fn perspective_eye<I: Iterator<Item = DVec3>>(
    points: impl Fn() -> I,
    slope: DVec2,
    max_z: f64,
) -> DVec3 {
    // At depth `z`, the eyes that see everything have x and y from `least` to `most`.
    let room = |slope: DVec2, z: f64| {
        points().fold(
            (DVec2::NEG_INFINITY, DVec2::INFINITY),
            |(least, most), point| {
                let reach = slope * (point.z - z);
                (
                    least.max(point.truncate() - reach),
                    most.min(point.truncate() + reach),
                )
            },
        )
    };
    let (least, most) = room(slope, 0.0);
    let z = ((most - least) / (2.0 * slope)).min_element().min(max_z);

    // The looser pair of sides has room to spare. Closing them in, by bisection, until none is left centres the picture.
    let (mut too_narrow, mut enough) = (DVec2::ZERO, slope);
    for _ in 0..10 {
        let between = (too_narrow + enough) / 2.0;
        let (least, most) = room(between, z);
        let fits = least.cmple(most);
        (too_narrow, enough) = (
            DVec2::select(fits, too_narrow, between),
            DVec2::select(fits, between, enough),
        );
    }
    let (least, most) = room(enough, z);
    ((least + most) / 2.0).extend(z)
}
