//! Draws a camera's frustum as a second camera sees it.

use super::diagram::{Diagram, Palette, orientation};
use crate::explain::hit_grid::HitGrid;
use crate::math::{DVec2, DVec3, Projection, Transform};
use crate::pipeline::{Picture, RenderError, Renderer, Samples, Settings};
use crate::scene::{Camera, Place, Scene, View};

/// The part of a camera's frustum that a figure shows.
#[derive(Clone, Copy)]
pub struct Frustum {
    /// The transform from view space to the space of the figure.
    pub pose: Transform,
    /// Its `near` and `far` are the ends of the drawn frustum.
    pub projection: Projection,
    /// Whether the near end and the far end are the camera's real clip planes.
    pub is_camera_plane: [bool; 2],
    /// The depth of the objects of interest.
    depth: f64,
}

impl Frustum {
    /// The frustum around objects at about `depth`. It ends at the camera's clip planes if they are close enough.
    pub fn around(pose: Transform, actual: Projection, depth: f64) -> Self {
        let depth = depth.max(actual.near);
        let is_camera_plane = [actual.near > depth / 100.0, actual.far <= 3.0 * depth];
        let far = if is_camera_plane[1] {
            actual.far
        } else {
            1.6 * depth
        };
        let near = if is_camera_plane[0] {
            actual.near
        } else {
            far / 10.0
        };
        Self {
            pose,
            projection: Projection {
                near,
                far,
                ..actual
            },
            is_camera_plane,
            depth,
        }
    }

    pub fn in_view_space(self) -> Self {
        Self {
            pose: Transform::IDENTITY,
            ..self
        }
    }

    /// The cross-section at one depth, clockwise from the top left.
    pub fn cross_section(&self, depth: f64) -> [DVec3; 4] {
        let corner = |ndc: [f64; 2]| {
            self.pose
                .transform_point3(self.projection.ray_through(ndc.into()).at(depth))
        };
        [[-1.0, 1.0], [1.0, 1.0], [1.0, -1.0], [-1.0, -1.0]].map(corner)
    }

    /// The points that a picture of it must contain. A far end that is much larger than the scene may be cropped.
    pub fn framing_points(&self) -> impl Iterator<Item = DVec3> + use<> {
        let far = self.projection.far;
        let corners = self
            .cross_section(0.0)
            .into_iter()
            .chain(self.cross_section(far.min(1.3 * self.depth)));
        corners.chain([self.pose.transform_point3(DVec3::Z * far)])
    }

    pub fn draw(&self, diagram: &mut Diagram) {
        let [start, near, far] =
            [0.0, self.projection.near, self.projection.far].map(|depth| self.cross_section(depth));
        draw_box(diagram, near, far);
        for (start, near) in start.into_iter().zip(near) {
            diagram.line(
                Place::world(start),
                Place::world(near),
                1.5,
                Palette::CAMERA.colour().with_alpha(0.6),
            );
        }
        diagram.dot(Place::world(self.pose.translation), 14.0, Palette::CAMERA);
    }

    /// Labels the eye, and each end that is a real clip plane. The near label is above the highest corner, away from the scene.
    pub fn label(&self, diagram: &mut Diagram, observer: &Camera) {
        diagram.label(
            Place::world(self.pose.translation),
            DVec2::Y,
            "eye",
            Palette::CAMERA,
        );
        let height = |corner: &DVec3| corner.dot(observer.world_from_view.y_axis);
        let top = self
            .cross_section(self.projection.near)
            .into_iter()
            .max_by(|a, b| height(a).total_cmp(&height(b)));
        if self.is_camera_plane[0]
            && let Some(corner) = top
        {
            diagram.label(Place::world(corner), -DVec2::Y, "near", Palette::CAMERA);
        }
        let far = self.cross_section(self.projection.far);
        let picture = diagram.settings.picture();
        let is_well_inside = |&point: &DVec3| {
            observer
                .screen_from_world(point, picture)
                .is_some_and(|screen| picture.ndc_from_screen(screen).abs().max_element() < 0.85)
        };
        let mut on_edges = (0..4).map(|edge| far[edge].midpoint(far[(edge + 1) % 4]));
        if self.is_camera_plane[1]
            && let Some(point) = on_edges.find(is_well_inside)
        {
            diagram.label(Place::world(point), DVec2::ZERO, "far", Palette::CAMERA);
        }
    }
}

/// Draws a box's twelve edges, faint where they are occluded, and tints its near face.
pub fn draw_box(diagram: &mut Diagram, near: [DVec3; 4], far: [DVec3; 4]) {
    let edges = (0..4).flat_map(|corner| {
        [
            [near[corner], near[(corner + 1) % 4]],
            [far[corner], far[(corner + 1) % 4]],
            [near[corner], far[corner]],
        ]
    });
    let edges: Vec<_> = edges.collect();
    diagram.segments(edges.as_flattened(), 3.0, Palette::CAMERA.colour());
    diagram.face(&near, Palette::CAMERA.colour().with_alpha(0.06));
    for [from, to] in edges {
        diagram.line(
            Place::world(from),
            Place::world(to),
            1.5,
            Palette::CAMERA.colour().with_alpha(0.4),
        );
    }
}

/// The mean depth of the visible surfaces or, if there are none, the distance to the scene's centre.
pub fn depth_of_interest(hits: &HitGrid, scene: &Scene, view: &View) -> f64 {
    let to_scene = || {
        Some(scene.bounds().centre().distance(view.camera.eye())).filter(|&distance| distance > 0.0)
    };
    hits.mean_depth().or_else(to_scene).unwrap_or(1.0)
}

/// A picture of `size` from a second camera, which shows the scene with the frustum of `view` in it.
///
/// The second camera has a fixed orientation in the world, so the frustum visibly rotates when `view` does.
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
        &HitGrid::render(renderer, scene, view, settings, 48)?,
        scene,
        view,
    );
    let frustum = Frustum::around(
        view.camera.world_from_view,
        view.camera.projection(view.viewport),
        depth,
    );
    let mut diagram = Diagram::new(scene.clone(), size);
    diagram.settings = Settings {
        samples: Samples::Four,
        cull: settings.cull,
        simd: settings.simd,
        ..diagram.settings
    };
    frustum.draw(&mut diagram);
    // Framing the frustum's bounding sphere keeps the picture's scale constant while the frustum rotates.
    let centre = frustum
        .pose
        .transform_point3(DVec3::Z * frustum.projection.far * 0.55);
    let radius = frustum
        .framing_points()
        .map(|point| point.distance(centre))
        .fold(0.0, f64::max);
    let orientation = orientation(scene.axes, -105.0, -40.0);
    let camera = diagram.observer(
        orientation,
        [-0.8, 0.8].map(|scale| centre + orientation * DVec3::splat(scale * radius)),
    );
    diagram.draw(renderer, &camera)
}
