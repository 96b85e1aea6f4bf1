//! Automatic framing: finds a camera that shows the whole scene.
//!
//! Each side of the view frustum is a plane. The four planes are moved inwards until they touch the scene.
//! Each pair of opposite planes meets at a distance from the scene, and the eye is at the greater of the two.
//!
//! ```text
//!            .-' ___
//!     eye .-'   /   \
//!         `-.   \___/
//!            `-.
//! ```

use super::hull::{self, Facet, hull_points};
use super::{AlphaMode, Camera, Material, Mesh, MeshData, Node, Scene};
use crate::colour::Colour;
use crate::math::{
    Axes, Bounds, DMat3, DQuat, DVec2, DVec3, HeadingPitchBank, Lens, Projection, Span, Transform,
};
use crate::shading::Shading;

/// The fraction of the picture's width or height a framed scene fills.
const FILL: f64 = 0.9;
/// Headings to look along, in degrees and in order of preference: from the front right comes first.
const HEADINGS: [f64; 4] = [-35.0, 35.0, -145.0, 145.0];
/// Pitches, likewise: from a little above, from well above, then from below.
const PITCHES: [f64; 4] = [-22.0, -55.0, 22.0, 55.0];
/// A turntable is fitted at this many angles. Between two of them a point moves out by at most 0.4%.
const TURNTABLE_ANGLES: u32 = 36;

/// The extent of a scene, in one pose or in many, and cameras that show all of it.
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
    hull: Vec<DVec3>,
    facets: Vec<Facet>,
}

impl Scene {
    /// A three-quarter view that the scene fills, for a picture `aspect` times as wide as it is high.
    #[must_use]
    pub fn framed_camera(&self, aspect: f64) -> Camera {
        let framing = Framing::of(self);
        framing.fit(framing.best_side(Framing::LENS), aspect)
    }
}

impl Framing {
    /// The projection of automatic views: a vertical field of view of 35°, which has little perspective distortion.
    pub const LENS: Lens = Lens::Perspective(Span::Vertical(35f64.to_radians()));

    /// Measures the scene in its current pose. These do not count: hidden nodes, shadow catchers, fully transparent
    /// objects, degenerate triangles, unused vertices, objects smaller than a pixel, and a few stray vertices far from the rest.
    pub fn of(scene: &Scene) -> Self {
        let (hull, facets) = hull::approximate(scene);
        Self {
            axes: scene.axes,
            hull,
            facets,
        }
    }

    /// Adds another pose of the same scene, so that an animation stays in frame.
    pub fn include(&mut self, scene: &Scene) {
        let (hull, facets) = hull::approximate(scene);
        self.hull = hull_points(self.hull.iter().chain(&hull).copied());
        if self.facets.is_empty() {
            self.facets = facets;
        }
    }

    /// The bounding box of the geometry, or a box of two metres at the origin if there is none.
    pub fn bounds(&self) -> Bounds {
        let bounds: Bounds = self.hull.iter().copied().collect();
        if bounds.is_empty() {
            Bounds {
                min: DVec3::NEG_ONE,
                max: DVec3::ONE,
            }
        } else {
            bounds
        }
    }

    /// A camera with the rotation of a three-quarter view. [`fit`](Self::fit) gives it a position.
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
            .map(|side| (side, self.projected_area(side)))
            .collect();
        let max_area = sides.iter().map(|&(_, seen)| seen).fold(0.0, f64::max);
        let (side, _) = sides
            .iter()
            .find(|&&(_, seen)| seen >= max_area / 2.0)
            .unwrap_or(&sides[0]);
        Camera {
            world_from_view: Transform::from_mat3(*side),
            lens,
            ..Camera::default()
        }
    }

    /// Moves `camera`, without rotating it, until the scene fills its picture.
    /// An orthographic camera changes the size of its view volume instead of its distance.
    #[must_use]
    pub fn fit(&self, camera: Camera, aspect: f64) -> Camera {
        self.fit_at_angles(camera, aspect, 1)
    }

    /// Like [`fit`](Self::fit), with room for every angle of [`turned`](Self::turned).
    #[must_use]
    pub fn fit_turntable(&self, camera: Camera, aspect: f64) -> Camera {
        self.fit_at_angles(camera, aspect, TURNTABLE_ANGLES)
    }

    /// `camera` orbited about the vertical axis through the scene's centre, by `revolutions` times 360°.
    #[must_use]
    pub fn turned(&self, camera: Camera, revolutions: f64) -> Camera {
        camera.circled(self.bounds().centre(), self.axes, revolutions)
    }

    /// A shadow catcher: a ground plane just under the scene, which is transparent except where shadows fall on it.
    pub fn ground(&self) -> Node {
        let bounds = self.bounds();
        let upright = self.axes.world_from_upright();
        let size = bounds.size().length();
        let up = upright.y_axis;
        // The gap prevents z-fighting between a flat underside and the ground.
        let centre = bounds.centre() - up * (bounds.size().dot(up) / 2.0 + size * 1e-3);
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
        .at(centre)
    }

    /// Lines and points have no area, so their bounding rectangle is used.
    fn projected_area(&self, world_from_view: DMat3) -> f64 {
        if self.facets.is_empty() {
            let seen: Bounds = self
                .hull
                .iter()
                .map(|&point| world_from_view.transpose() * point)
                .collect();
            return seen.size().truncate().element_product();
        }
        self.facets
            .iter()
            .map(|facet| facet.projected_area(world_from_view.z_axis))
            .sum()
    }

    fn fit_at_angles(&self, camera: Camera, aspect: f64, angles: u32) -> Camera {
        let bounds = self.bounds();
        let radius = if bounds.size() == DVec3::ZERO {
            1.0
        } else {
            bounds.size().length() / 2.0
        };
        let corners = bounds.corners();
        let hull = if self.hull.is_empty() {
            &corners[..]
        } else {
            &self.hull
        };
        let world_from_view = camera.world_from_view.matrix3;
        let rotations: Vec<DMat3> = (0..angles)
            .map(|angle| {
                world_from_view.transpose()
                    * rotation_about_up(self.axes, f64::from(angle) / f64::from(angles))
            })
            .collect();
        // The points in view space, with the eye at the scene's centre.
        let points = || {
            rotations.iter().flat_map(|&rotation| {
                hull.iter()
                    .map(move |&point| rotation * (point - bounds.centre()))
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
    /// The camera orbited about the vertical axis through `centre`, by `revolutions` times 360°.
    #[must_use]
    pub fn circled(&self, centre: DVec3, axes: Axes, revolutions: f64) -> Self {
        let rotation = rotation_about_up(axes, revolutions);
        Self {
            world_from_view: Transform::from_mat3_translation(rotation, centre - rotation * centre)
                * self.world_from_view,
            ..*self
        }
    }
}

/// A rotation about the up axis, in the same direction for left-handed and right-handed axes.
fn rotation_about_up(axes: Axes, revolutions: f64) -> DMat3 {
    let upright = axes.world_from_upright();
    upright
        * DMat3::from_quat(DQuat::from_rotation_y(revolutions * std::f64::consts::TAU))
        * upright.transpose()
}

/// The nearest eye position, with z at most `max_z`, that has all points in view and centred.
/// `slope` is the tangent of half the field of view, in x and y.
fn perspective_eye<I: Iterator<Item = DVec3>>(
    points: impl Fn() -> I,
    slope: DVec2,
    max_z: f64,
) -> DVec3 {
    // At depth `z`, the eyes that see everything have x and y from `min` to `max`.
    let eye_range = |slope: DVec2, z: f64| {
        let mut min = DVec2::NEG_INFINITY;
        let mut max = DVec2::INFINITY;
        for point in points() {
            let half_view = slope * (point.z - z);
            min = min.max(point.truncate() - half_view);
            max = max.min(point.truncate() + half_view);
        }
        (min, max)
    };
    let (min, max) = eye_range(slope, 0.0);
    let z = ((max - min) / (2.0 * slope)).min_element().min(max_z);

    // One pair of planes does not touch the scene. Bisection narrows it until it does, which centres the scene.
    let mut too_narrow = DVec2::ZERO;
    let mut enough = slope;
    for _ in 0..10 {
        let between = (too_narrow + enough) / 2.0;
        let (min, max) = eye_range(between, z);
        let fits = min.cmple(max);
        too_narrow = DVec2::select(fits, too_narrow, between);
        enough = DVec2::select(fits, between, enough);
    }
    let (min, max) = eye_range(enough, z);
    ((min + max) / 2.0).extend(z)
}
