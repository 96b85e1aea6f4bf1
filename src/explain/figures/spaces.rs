//! Figures that show the followed triangle in model, world, view and clip space, and in NDC.

use super::PictureResult;
use super::diagram::{Diagram, Palette, orientation};
use super::frustum::{Frustum, draw_box};
use super::ndc_scene::{clip_polygon, cube_from_view, scene_in_ndc};
use crate::explain::overview::isolated;
use crate::explain::triangle::VERTEX_NAMES;
use crate::math::{Axes, Bounds, DMat3, DVec2, DVec3, Projection, Transform};
use crate::pipeline::{Cull, Picture, RenderError, Renderer};
use crate::scene::{Camera, Node, NodeId, Place, Scene};

/// The inputs of the figures.
pub struct SpaceFigures<'a> {
    pub scene: &'a Scene,
    pub camera: Camera,
    pub frustum: Frustum,
    pub node: NodeId,
    /// The triangle's vertices in model, world and view space.
    pub model: [DVec3; 3],
    pub world: [DVec3; 3],
    pub view: [DVec3; 3],
    /// Its clipped polygon, in view space.
    pub clipped: Vec<DVec3>,
    pub size: [u32; 2],
}

impl SpaceFigures<'_> {
    /// The object alone, at its own origin.
    pub fn model(&self, renderer: &mut Renderer) -> PictureResult {
        let mut diagram = self.diagram(isolated(self.scene, self.node));
        for (_, node) in diagram.scene.nodes_mut() {
            node.transform = Transform::IDENTITY;
        }
        let meshes = diagram
            .scene
            .nodes()
            .flat_map(|(_, node)| &node.parts)
            .map(|part| part.mesh.positions());
        let points = meshes
            .flat_map(|all| all.iter().step_by(1 + all.len() / 10_000))
            .map(|point| point.as_dvec3())
            .collect();
        // Choose a direction from which the triangle's front is visible.
        let normal = (self.model[1] - self.model[0]).cross(self.model[2] - self.model[0]);
        let orientations = [-25.0, 25.0].map(|pitch| {
            [-30.0, 30.0, -150.0, 150.0].map(|heading| orientation(self.scene.axes, heading, pitch))
        });
        let sees_front =
            |candidate: &&DMat3| candidate.z_axis.dot(normal.normalize_or_zero()) < -0.3;
        let rotation = *orientations
            .as_flattened()
            .iter()
            .find(sees_front)
            .unwrap_or(&orientations[0][0]);
        let camera = self.annotate(&mut diagram, rotation, points, self.model);
        diagram.draw(renderer, &camera)
    }

    /// The scene and the frustum, in world space.
    pub fn world(&self, renderer: &mut Renderer) -> PictureResult {
        let mut diagram = self.diagram(self.scene.clone());
        self.frustum.draw(&mut diagram);
        let rotation = best_orientation(
            self.scene.axes,
            self.camera.world_from_view.z_axis,
            self.world,
        );
        let camera = self.annotate(
            &mut diagram,
            rotation,
            self.frustum.framing_points().collect(),
            self.world,
        );
        self.frustum.label(&mut diagram, &camera);
        diagram.draw(renderer, &camera)
    }

    /// The same in view space: the eye is at the origin and looks along z.
    pub fn view(&self, renderer: &mut Renderer) -> PictureResult {
        let mut moved = Scene::new();
        let mut scene = self.scene.clone();
        scene.axes = moved.axes;
        let root = moved.add(Node::default().with_transform(self.camera.view_from_world()));
        moved.insert(root, scene);
        let mut diagram = self.diagram(moved);
        let frustum = self.frustum.in_view_space();
        frustum.draw(&mut diagram);
        let camera = self.annotate(
            &mut diagram,
            best_orientation(Axes::default(), DVec3::Z, self.view),
            frustum.framing_points().collect(),
            self.view,
        );
        frustum.label(&mut diagram, &camera);
        diagram.draw(renderer, &camera)
    }

    /// The triangle before clipping on the left, and after it on the right.
    pub fn clipping(&self, renderer: &mut Renderer) -> PictureResult {
        let [width, height] = self.size;
        let mut both = Diagram::blank(self.size);
        let frustum = self.frustum.in_view_space();
        for (half, title) in ["before", "after"].into_iter().enumerate() {
            let mut diagram = Diagram::blank([width.div_ceil(2), height]);
            frustum.draw(&mut diagram);
            let Projection { near, far, .. } = frustum.projection;
            let mut framed = [
                &frustum.cross_section(0.0)[..],
                &frustum.cross_section(near),
                &self.view,
            ]
            .concat();
            // A triangle that crosses the near plane is shown close up, without the rest of the frustum.
            if !self.straddles(near) {
                framed.extend(frustum.framing_points());
            }
            let camera = diagram.observer(
                orientation(Axes::default(), -20.0, -55.0),
                framed.iter().copied(),
            );
            // A clip plane is infinite, so it is drawn beyond the sides of the frustum.
            let Bounds { min, max } = framed.into_iter().collect();
            for (z, is_camera_plane) in [near, far].into_iter().zip(frustum.is_camera_plane) {
                if !is_camera_plane || !self.straddles(z) {
                    continue;
                }
                let plane = [
                    (min.x, min.y),
                    (min.x, max.y),
                    (max.x, max.y),
                    (max.x, min.y),
                ];
                diagram.face(
                    &plane.map(|(x, y)| DVec3::new(x, y, z)),
                    Palette::CAMERA.colour().with_alpha(0.08),
                );
            }
            if half == 0 {
                diagram.face(&self.view, Palette::TRIANGLE.colour().with_alpha(0.35));
                mark_polygon(&mut diagram, &camera, &self.view, &VERTEX_NAMES);
            } else {
                for (from, to) in [(0, 1), (1, 2), (2, 0)] {
                    diagram.line(
                        Place::world(self.view[from]),
                        Place::world(self.view[to]),
                        2.5,
                        Palette::CLIPPED.colour(),
                    );
                }
                diagram.face(&self.clipped, Palette::TRIANGLE.colour().with_alpha(0.35));
                let numbers: Vec<String> = (0..self.clipped.len())
                    .map(|vertex| vertex.to_string())
                    .collect();
                mark_polygon(&mut diagram, &camera, &self.clipped, &numbers);
            }
            frustum.label(&mut diagram, &camera);
            diagram.label(Place::pixel([0.0, 0.0]), DVec2::ONE, title, Palette::LIGHT);
            diagram.line(
                Place::picture([0.0, 0.0]),
                Place::picture([0.0, 1.0]),
                8.0 * half as f64,
                Palette::DARK.colour(),
            );
            both.paste(
                diagram.draw(renderer, &camera)?,
                diagram.size() * DVec2::X * half as f64,
                diagram.size(),
            );
        }
        both.draw(renderer, &Camera::default())
    }

    /// The contents of the frustum of `projection` in NDC. Also returns whether every object was within the triangle limit.
    pub fn cube(
        &self,
        renderer: &mut Renderer,
        projection: &Projection,
    ) -> Result<(Picture, bool), RenderError> {
        let (scene, is_complete) =
            scene_in_ndc(self.scene, self.camera.view_from_world(), projection);
        let mut diagram = self.diagram(scene);
        let face = |z| {
            [(-1.0, 1.0), (1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)].map(|(x, y)| DVec3::new(x, y, z))
        };
        let near = face(0.0);
        let far = face(2.0);
        draw_box(&mut diagram, near, far);
        let camera = diagram.observer(
            orientation(Axes::default(), -40.0, -20.0),
            near.into_iter().chain(far),
        );
        let inside = clip_polygon(projection, &self.view);
        let name = |vertex| {
            VERTEX_NAMES
                .into_iter()
                .zip(self.view)
                .find(|&(_, original)| original == vertex)
                .map_or("", |(name, _)| name)
        };
        let (vertices, names): (Vec<_>, Vec<_>) = inside
            .iter()
            .map(|&vertex| (cube_from_view(projection, vertex), name(vertex)))
            .unzip();
        mark_polygon(&mut diagram, &camera, &vertices, &names);
        diagram.label(
            Place::world(near[3]),
            -DVec2::X,
            "(-1, -1, 0)",
            Palette::CAMERA,
        );
        diagram.label(
            Place::world(near[2]),
            DVec2::Y,
            "(1, -1, 0)",
            Palette::CAMERA,
        );
        diagram.label(Place::world(far[1]), DVec2::X, "(1, 1, 1)", Palette::CAMERA);
        Ok((diagram.draw(renderer, &camera)?, is_complete))
    }

    fn straddles(&self, z: f64) -> bool {
        self.view.iter().any(|vertex| vertex.z < z) && self.view.iter().any(|vertex| vertex.z > z)
    }

    /// A single object is drawn without culling, so that it is visible even if its winding is wrong.
    fn diagram(&self, scene: Scene) -> Diagram {
        let mut diagram = Diagram::new(scene, self.size);
        if diagram
            .scene
            .nodes()
            .filter(|(_, node)| !node.parts.is_empty())
            .count()
            == 1
        {
            diagram.settings.cull = Cull::None;
        }
        diagram
    }

    /// Adds the axes and the triangle, and returns a camera that frames the triangle and `points`.
    fn annotate(
        &self,
        diagram: &mut Diagram,
        rotation: DMat3,
        mut points: Vec<DVec3>,
        triangle: [DVec3; 3],
    ) -> Camera {
        points.extend(triangle);
        let bounds: Bounds = points.iter().copied().collect();
        let length = bounds.size().max_element() / 5.0;
        // An origin that is far away, as with georeferenced coordinates, is left out of the picture.
        if bounds.centre().length() < 2.0 * bounds.size().length() {
            points.extend(DVec3::AXES.map(|axis| axis * length));
        }
        let camera = diagram.observer(rotation, points);
        diagram.axes(length, &camera);
        mark_polygon(diagram, &camera, &triangle, &VERTEX_NAMES);
        camera
    }
}

/// An orientation from which the camera is seen obliquely from behind, and the triangle is not edge-on.
fn best_orientation(axes: Axes, forward: DVec3, [a, b, c]: [DVec3; 3]) -> DMat3 {
    let normal = (b - a).cross(c - a).normalize_or_zero();
    let score = |rotation: &DMat3| {
        let seen = rotation.transpose() * forward;
        let facing = rotation.z_axis.dot(normal).abs();
        0.85 * seen.x.abs() + 0.01 * seen.x + 0.5 * seen.z + facing.min(0.6)
    };
    let orientations = [-150.0, -120.0, -60.0, -30.0, 30.0, 60.0, 120.0, 150.0]
        .map(|heading| orientation(axes, heading, -25.0));
    orientations
        .into_iter()
        .max_by(|a, b| score(a).total_cmp(&score(b)))
        .unwrap_or_default()
}

/// Outlines a polygon in 3D, and labels its vertices.
fn mark_polygon(
    diagram: &mut Diagram,
    camera: &Camera,
    vertices: &[DVec3],
    names: &[impl AsRef<str>],
) {
    let picture = diagram.settings.picture();
    let on_screen = vertices
        .iter()
        .map(|&vertex| camera.screen_from_world(vertex, picture));
    diagram.polygon(
        &on_screen.collect::<Option<Vec<_>>>().unwrap_or_default(),
        names,
    );
}
