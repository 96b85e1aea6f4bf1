//! One triangle in each space on its way to the screen.

use super::Drawn;
use super::frustum::{Frustum, draw_box};
use super::sketch::{Ink, Sketch, side};
use super::warp::{in_cube, warped, within};
use crate::explain::survey::alone;
use crate::explain::triangle::CORNERS;
use crate::math::{Axes, Bounds, DMat3, DVec2, DVec3, Projection, Transform};
use crate::pipeline::{Cull, Picture, RenderError, Renderer};
use crate::scene::{Camera, Node, NodeId, Place, Scene};

/// What the figures show.
pub struct Spaces<'a> {
    pub scene: &'a Scene,
    pub camera: Camera,
    pub frustum: Frustum,
    pub node: NodeId,
    /// The triangle's corners in model, world and view space.
    pub model: [DVec3; 3],
    pub world: [DVec3; 3],
    pub view: [DVec3; 3],
    /// What the clipper leaves of it, in view space.
    pub kept: Vec<DVec3>,
    pub size: [u32; 2],
}

impl Spaces<'_> {
    /// The object alone, at its own origin.
    pub fn model(&self, renderer: &mut Renderer) -> Drawn {
        let mut sketch = self.sketch(alone(self.scene, self.node));
        sketch
            .scene
            .nodes_mut()
            .for_each(|(_, node)| node.transform = Transform::IDENTITY);
        let meshes = sketch
            .scene
            .nodes()
            .flat_map(|(_, node)| &node.parts)
            .map(|part| part.mesh.positions());
        let points = meshes
            .flat_map(|all| all.iter().step_by(1 + all.len() / 10_000))
            .map(|point| point.as_dvec3())
            .collect();
        // Look at the triangle's side of the object.
        let normal = (self.model[1] - self.model[0]).cross(self.model[2] - self.model[0]);
        let sides = [-25.0, 25.0].map(|pitch| {
            [-30.0, 30.0, -150.0, 150.0].map(|turn| side(self.scene.axes, turn, pitch))
        });
        let faces = |side: &&DMat3| side.z_axis.dot(normal.normalize_or_zero()) < -0.3;
        let side = *sides
            .as_flattened()
            .iter()
            .find(faces)
            .unwrap_or(&sides[0][0]);
        let camera = self.finish(&mut sketch, side, points, self.model);
        sketch.draw(renderer, &camera)
    }

    /// The scene and the frustum, seen from a fixed side of the world.
    pub fn world(&self, renderer: &mut Renderer) -> Drawn {
        let mut sketch = self.sketch(self.scene.clone());
        self.frustum.draw(&mut sketch);
        let side = best_side(
            self.scene.axes,
            self.camera.world_from_view.z_axis,
            self.world,
        );
        let camera = self.finish(
            &mut sketch,
            side,
            self.frustum.extremes().collect(),
            self.world,
        );
        self.frustum.label(&mut sketch, &camera);
        sketch.draw(renderer, &camera)
    }

    /// The same, moved so that the eye is at the origin and looks along z.
    pub fn view(&self, renderer: &mut Renderer) -> Drawn {
        let (mut moved, mut scene) = (Scene::new(), self.scene.clone());
        scene.axes = moved.axes;
        let root = moved.add(Node::default().with_transform(self.camera.view_from_world()));
        moved.insert(root, scene);
        let (mut sketch, frustum) = (self.sketch(moved), self.frustum.in_view_space());
        frustum.draw(&mut sketch);
        let camera = self.finish(
            &mut sketch,
            best_side(Axes::default(), DVec3::Z, self.view),
            frustum.extremes().collect(),
            self.view,
        );
        frustum.label(&mut sketch, &camera);
        sketch.draw(renderer, &camera)
    }

    /// The triangle before clipping, and below that what is left.
    pub fn clipping(&self, renderer: &mut Renderer) -> Drawn {
        let [width, height] = self.size;
        let (mut both, frustum) = (Sketch::blank(self.size), self.frustum.in_view_space());
        for (half, title) in ["before", "after"].into_iter().enumerate() {
            let mut sketch = Sketch::blank([width.div_ceil(2), height]);
            frustum.draw(&mut sketch);
            let (near, far) = (frustum.projection.near, frustum.projection.far);
            // A cut at the near plane is seen from close by.
            let rest = || frustum.extremes().filter(|_| !self.straddles(near));
            let held = || {
                frustum
                    .section(0.0)
                    .into_iter()
                    .chain(frustum.section(near))
                    .chain(self.view)
                    .chain(rest())
            };
            let camera = sketch.onlooker(side(Axes::default(), -20.0, -55.0), held());
            // A plane cuts beyond the frustum's sides too.
            let Bounds { min, max } = held().collect();
            for (z, _) in [near, far]
                .into_iter()
                .zip(frustum.true_ends)
                .filter(|&(z, is_true)| is_true && self.straddles(z))
            {
                let plane = [
                    (min.x, min.y),
                    (min.x, max.y),
                    (max.x, max.y),
                    (max.x, min.y),
                ];
                sketch.face(
                    &plane.map(|(x, y)| DVec3::new(x, y, z)),
                    Ink::CAMERA.solid().with_alpha(0.08),
                );
            }
            if half == 0 {
                sketch.face(&self.view, Ink::MARK.solid().with_alpha(0.35));
                mark(&mut sketch, &camera, &self.view, &CORNERS);
            } else {
                for (from, to) in [(0, 1), (1, 2), (2, 0)] {
                    sketch.line(
                        Place::world(self.view[from]),
                        Place::world(self.view[to]),
                        2.5,
                        Ink::CUT.solid(),
                    );
                }
                sketch.face(&self.kept, Ink::MARK.solid().with_alpha(0.35));
                let numbers: Vec<String> = (0..self.kept.len())
                    .map(|corner| corner.to_string())
                    .collect();
                mark(&mut sketch, &camera, &self.kept, &numbers);
            }
            frustum.label(&mut sketch, &camera);
            sketch.label(Place::pixel([0.0, 0.0]), DVec2::ONE, title, Ink::PALE);
            sketch.line(
                Place::picture([0.0, 0.0]),
                Place::picture([0.0, 1.0]),
                8.0 * half as f64,
                Ink::DARK.solid(),
            );
            both.paste(
                sketch.draw(renderer, &camera)?,
                sketch.size() * DVec2::X * half as f64,
                sketch.size(),
            );
        }
        both.draw(renderer, &Camera::default())
    }

    /// All that is between the planes of `projection`, divided. Also returns whether every object fitted in.
    pub fn cube(
        &self,
        renderer: &mut Renderer,
        projection: &Projection,
    ) -> Result<(Picture, bool), RenderError> {
        let (scene, is_whole) = warped(self.scene, self.camera.view_from_world(), projection);
        let mut sketch = self.sketch(scene);
        let face = |z| {
            [(-1.0, 1.0), (1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)].map(|(x, y)| DVec3::new(x, y, z))
        };
        let (near, far) = (face(0.0), face(2.0));
        draw_box(&mut sketch, near, far);
        let camera = sketch.onlooker(
            side(Axes::default(), -40.0, -20.0),
            near.into_iter().chain(far),
        );
        let inside = within(projection, &self.view);
        let name = |corner| {
            CORNERS
                .into_iter()
                .zip(self.view)
                .find(|&(_, own)| own == corner)
                .map_or("", |(name, _)| name)
        };
        let (corners, names): (Vec<_>, Vec<_>) = inside
            .iter()
            .map(|&at| (in_cube(projection, at), name(at)))
            .unzip();
        mark(&mut sketch, &camera, &corners, &names);
        sketch.label(Place::world(near[3]), -DVec2::X, "(-1, -1, 0)", Ink::CAMERA);
        sketch.label(Place::world(near[2]), DVec2::Y, "(1, -1, 0)", Ink::CAMERA);
        sketch.label(Place::world(far[1]), DVec2::X, "(1, 1, 1)", Ink::CAMERA);
        Ok((sketch.draw(renderer, &camera)?, is_whole))
    }

    fn straddles(&self, z: f64) -> bool {
        self.view.iter().any(|corner| corner.z < z) && self.view.iter().any(|corner| corner.z > z)
    }

    /// A lone object shows from both sides, so that one that is wound the wrong way can be found.
    fn sketch(&self, scene: Scene) -> Sketch {
        let mut sketch = Sketch::of(scene, self.size);
        if sketch
            .scene
            .nodes()
            .filter(|(_, node)| !node.parts.is_empty())
            .count()
            == 1
        {
            sketch.settings.cull = Cull::None;
        }
        sketch
    }

    /// Adds the axes and the triangle, and returns a camera that holds the triangle and `points`.
    fn finish(
        &self,
        sketch: &mut Sketch,
        side: DMat3,
        mut points: Vec<DVec3>,
        triangle: [DVec3; 3],
    ) -> Camera {
        points.extend(triangle);
        let bounds: Bounds = points.iter().copied().collect();
        let length = bounds.size().max_element() / 5.0;
        // An origin that is far away, as in survey coordinates, is left out of the picture.
        if bounds.centre().length() < 2.0 * bounds.size().length() {
            points.extend(DVec3::AXES.map(|axis| axis * length));
        }
        let camera = sketch.onlooker(side, points);
        sketch.axes(length, &camera);
        mark(sketch, &camera, &triangle, &CORNERS);
        camera
    }
}

/// A side from which the camera is seen from behind and to one side, and the triangle is not edge-on.
fn best_side(axes: Axes, forward: DVec3, [a, b, c]: [DVec3; 3]) -> DMat3 {
    let normal = (b - a).cross(c - a).normalize_or_zero();
    let merit = |side: &DMat3| {
        let (seen, facing) = (side.transpose() * forward, side.z_axis.dot(normal).abs());
        0.85 * seen.x.abs() + 0.01 * seen.x + 0.5 * seen.z + facing.min(0.6)
    };
    let sides = [-150.0, -120.0, -60.0, -30.0, 30.0, 60.0, 120.0, 150.0]
        .map(|heading| side(axes, heading, -25.0));
    sides
        .into_iter()
        .max_by(|a, b| merit(a).total_cmp(&merit(b)))
        .unwrap_or_default()
}

/// Outlines a polygon in space, and names its corners.
fn mark(sketch: &mut Sketch, camera: &Camera, corners: &[DVec3], names: &[impl AsRef<str>]) {
    let picture = sketch.settings.picture();
    let on_screen = corners
        .iter()
        .map(|&corner| camera.screen_from_world(corner, picture));
    sketch.polygon(
        &on_screen.collect::<Option<Vec<_>>>().unwrap_or_default(),
        names,
    );
}
