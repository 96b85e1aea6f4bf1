//! A camera as others see it.

use super::sketch::{Ink, Sketch, side};
use crate::explain::glance::Glance;
use crate::math::{DVec2, DVec3, Projection, Transform};
use crate::pipeline::{Picture, RenderError, Renderer, Samples, Settings};
use crate::scene::{Camera, Place, Scene, View};

/// The part of a camera's frustum that is worth drawing.
#[derive(Clone, Copy)]
pub struct Frustum {
    /// Into the space that it is drawn in.
    pub pose: Transform,
    /// With `near` and `far` where the drawing has its ends.
    pub projection: Projection,
    /// Whether each end is the camera's own plane.
    pub true_ends: [bool; 2],
    /// How far away the things of interest are.
    depth: f64,
}

impl Frustum {
    /// The frustum around things that are about `depth` away. The projection's own planes are used if they are close.
    pub fn around(pose: Transform, own: Projection, depth: f64) -> Self {
        let depth = depth.max(own.near);
        let true_ends = [own.near > depth / 100.0, own.far <= 3.0 * depth];
        let far = if true_ends[1] { own.far } else { 1.6 * depth };
        let near = if true_ends[0] { own.near } else { far / 10.0 };
        Self {
            pose,
            projection: Projection { near, far, ..own },
            true_ends,
            depth,
        }
    }

    pub fn in_view_space(self) -> Self {
        Self {
            pose: Transform::IDENTITY,
            ..self
        }
    }

    /// The rectangle at one depth, clockwise from the top left.
    pub fn section(&self, depth: f64) -> [DVec3; 4] {
        let corner = |ndc: [f64; 2]| {
            self.pose
                .transform_point3(self.projection.ray_through(ndc.into()).at(depth))
        };
        [[-1.0, 1.0], [1.0, 1.0], [1.0, -1.0], [-1.0, -1.0]].map(corner)
    }

    /// The points that a picture of it must hold. A far end that is much larger than the scene may run off the edge.
    pub fn extremes(&self) -> impl Iterator<Item = DVec3> + use<> {
        let far = self.projection.far;
        let corners = self
            .section(0.0)
            .into_iter()
            .chain(self.section(far.min(1.3 * self.depth)));
        corners.chain([self.pose.transform_point3(DVec3::Z * far)])
    }

    pub fn draw(&self, sketch: &mut Sketch) {
        let [start, near, far] =
            [0.0, self.projection.near, self.projection.far].map(|depth| self.section(depth));
        draw_box(sketch, near, far);
        for (start, near) in start.into_iter().zip(near) {
            sketch.line(
                Place::world(start),
                Place::world(near),
                1.5,
                Ink::CAMERA.solid().with_alpha(0.6),
            );
        }
        sketch.dot(Place::world(self.pose.translation), 14.0, Ink::CAMERA);
    }

    /// Names the eye, and each end that is a true plane. The near one is named over its highest corner, clear of the scene.
    pub fn label(&self, sketch: &mut Sketch, onlooker: &Camera) {
        sketch.label(
            Place::world(self.pose.translation),
            DVec2::Y,
            "eye",
            Ink::CAMERA,
        );
        let height = |corner: &DVec3| corner.dot(onlooker.world_from_view.y_axis);
        let top = self
            .section(self.projection.near)
            .into_iter()
            .max_by(|a, b| height(a).total_cmp(&height(b)));
        if let Some(corner) = top.filter(|_| self.true_ends[0]) {
            sketch.label(Place::world(corner), -DVec2::Y, "near", Ink::CAMERA);
        }
        let (far, picture) = (self.section(self.projection.far), sketch.settings.picture());
        let is_well_inside = |&point: &DVec3| {
            onlooker
                .screen_from_world(point, picture)
                .is_some_and(|at| picture.ndc_from_screen(at).abs().max_element() < 0.85)
        };
        let mut on_edges = (0..4).map(|edge| far[edge].midpoint(far[(edge + 1) % 4]));
        if let Some(point) = on_edges.find(is_well_inside).filter(|_| self.true_ends[1]) {
            sketch.label(Place::world(point), DVec2::ZERO, "far", Ink::CAMERA);
        }
    }
}

/// Twelve edges, which are faint where something is in front of them, and a tinted near face.
pub fn draw_box(sketch: &mut Sketch, near: [DVec3; 4], far: [DVec3; 4]) {
    let edges = (0..4).flat_map(|at| {
        [
            [near[at], near[(at + 1) % 4]],
            [far[at], far[(at + 1) % 4]],
            [near[at], far[at]],
        ]
    });
    let edges: Vec<_> = edges.collect();
    sketch.wires(edges.as_flattened(), 3.0, Ink::CAMERA.solid());
    sketch.face(&near, Ink::CAMERA.solid().with_alpha(0.06));
    for [from, to] in edges {
        sketch.line(
            Place::world(from),
            Place::world(to),
            1.5,
            Ink::CAMERA.solid().with_alpha(0.4),
        );
    }
}

/// How far away the things that a view shows are; or, if it shows none, how far away the scene is.
pub fn depth_of_interest(glance: &Glance, scene: &Scene, view: &View) -> f64 {
    let to_scene = || {
        Some(scene.bounds().centre().distance(view.camera.eye())).filter(|&distance| distance > 0.0)
    };
    glance.usual_depth().or_else(to_scene).unwrap_or(1.0)
}

/// A picture of `size` from a second camera, which shows the scene with the frustum of `view` in it.
///
/// The second camera always faces the same way in the world, so the frustum is seen to turn when `view` does.
///
/// # Errors
/// As [`Renderer::render`].
pub fn outside_view(
    renderer: &mut Renderer,
    scene: &Scene,
    view: &View,
    settings: &Settings,
    size: [u32; 2],
) -> Result<Picture, RenderError> {
    let depth = depth_of_interest(
        &Glance::at(renderer, scene, view, settings, 48)?,
        scene,
        view,
    );
    let frustum = Frustum::around(
        view.camera.world_from_view,
        view.camera.projection(view.viewport),
        depth,
    );
    let mut sketch = Sketch::of(scene.clone(), size);
    sketch.settings = Settings {
        samples: Samples::Four,
        cull: settings.cull,
        simd: settings.simd,
        ..sketch.settings
    };
    frustum.draw(&mut sketch);
    // A ball round the frustum keeps the picture's scale while it turns.
    let middle = frustum
        .pose
        .transform_point3(DVec3::Z * frustum.projection.far * 0.55);
    let radius = frustum
        .extremes()
        .map(|point| point.distance(middle))
        .fold(0.0, f64::max);
    let side = side(scene.axes, -105.0, -40.0);
    let camera = sketch.onlooker(
        side,
        [-0.8, 0.8].map(|reach| middle + side * DVec3::splat(reach * radius)),
    );
    sketch.draw(renderer, &camera)
}
