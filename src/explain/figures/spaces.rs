//! One triangle in each space on its way to the screen.

use super::Drawn;
use super::frustum::{Frustum, draw_box};
use super::sketch::{Ink, Sketch, side};
use super::warp::{in_cube, warped, within};
use crate::explain::survey::alone;
use crate::explain::triangle::CORNERS;
use crate::math::{Axes, DMat3, DVec2, DVec3, Projection, Transform};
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
        sketch.scene.nodes_mut().for_each(|(_, node)| node.transform = Transform::IDENTITY);
        let bounds = sketch.scene.bounds();
        // Look at the triangle's side of the object.
        let normal = (self.model[1] - self.model[0]).cross(self.model[2] - self.model[0]);
        let sides =
            [-25.0, 25.0].map(|pitch| [-30.0, 30.0, -150.0, 150.0].map(|turn| side(self.scene.axes, turn, pitch)));
        let faces = |side: &&DMat3| side.z_axis.dot(normal.normalize_or_zero()) < -0.3;
        let side = *sides.as_flattened().iter().find(faces).unwrap_or(&sides[0][0]);
        let camera = self.finish(&mut sketch, side, bounds.corners().into(), self.model);
        sketch.draw(renderer, &camera)
    }

    /// The scene and the frustum, seen from a fixed side of the world.
    pub fn world(&self, renderer: &mut Renderer) -> Drawn {
        let mut sketch = self.sketch(self.scene.clone());
        self.frustum.draw(&mut sketch);
        // Of four sides, the one from which the camera looks most nearly to the right and a little away.
        let lean = |side: &DMat3| self.camera.world_from_view.z_axis.dot(*side * DVec3::new(0.85, 0.0, 0.5));
        let sides = [-50.0, 40.0, 130.0, -140.0].map(|heading| side(self.scene.axes, heading, -30.0));
        let side = sides.into_iter().max_by(|a, b| lean(a).total_cmp(&lean(b))).unwrap_or_default();
        let camera = self.finish(&mut sketch, side, self.frustum.extremes().collect(), self.world);
        self.frustum.label(&mut sketch);
        sketch.draw(renderer, &camera)
    }

    /// The same, moved so that the eye is at the origin and looks along z.
    pub fn view(&self, renderer: &mut Renderer) -> Drawn {
        let (mut moved, mut scene) = (Scene::new(), self.scene.clone());
        scene.axes = moved.axes;
        let root = moved.add(Node::default().with_transform(self.camera.view_from_world()));
        moved.insert(root, scene);
        let (mut sketch, frustum) = (self.sketch(moved), Frustum { pose: Transform::IDENTITY, ..self.frustum });
        frustum.draw(&mut sketch);
        let camera =
            self.finish(&mut sketch, side(Axes::default(), -65.0, -20.0), frustum.extremes().collect(), self.view);
        frustum.label(&mut sketch);
        sketch.draw(renderer, &camera)
    }

    /// The triangle before clipping, and below that what is left.
    pub fn clipping(&self, renderer: &mut Renderer) -> Drawn {
        let [width, height] = self.size;
        let (mut both, frustum) = (Sketch::blank(self.size), Frustum { pose: Transform::IDENTITY, ..self.frustum });
        for (half, title) in ["before", "after"].into_iter().enumerate() {
            let mut sketch = Sketch::blank([width / 2, height]);
            frustum.draw(&mut sketch);
            let camera = sketch.onlooker(side(Axes::default(), -12.0, -58.0), frustum.extremes().chain(self.view));
            if half == 0 {
                sketch.face(&self.view, Ink::MARK.solid().with_alpha(0.35));
                mark(&mut sketch, &camera, &self.view, &CORNERS);
            } else {
                for (from, to) in [(0, 1), (1, 2), (2, 0)] {
                    sketch.line(Place::world(self.view[from]), Place::world(self.view[to]), 2.5, Ink::CUT.solid());
                }
                sketch.face(&self.kept, Ink::MARK.solid().with_alpha(0.35));
                let numbers: Vec<String> = (0..self.kept.len()).map(|corner| corner.to_string()).collect();
                mark(&mut sketch, &camera, &self.kept, &numbers);
            }
            frustum.label(&mut sketch);
            sketch.label(Place::pixel([0.0, 0.0]), DVec2::ONE, title, Ink::PALE);
            both.paste(sketch.draw(renderer, &camera)?, sketch.size() * DVec2::X * half as f64, sketch.size());
        }
        both.draw(renderer, &Camera::default())
    }

    /// All that is between the planes of `projection`, divided. Also returns whether every object fitted in.
    pub fn cube(&self, renderer: &mut Renderer, projection: &Projection) -> Result<(Picture, bool), RenderError> {
        let (scene, is_whole) = warped(self.scene, self.camera.view_from_world(), projection);
        let mut sketch = self.sketch(scene);
        let face = |z| [(-1.0, 1.0), (1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)].map(|(x, y)| DVec3::new(x, y, z));
        let (near, far) = (face(0.0), face(2.0));
        draw_box(&mut sketch, near, far);
        let camera = sketch.onlooker(side(Axes::default(), -40.0, -20.0), near.into_iter().chain(far));
        let inside = within(projection, &self.view);
        let name =
            |corner| CORNERS.into_iter().zip(self.view).find(|&(_, own)| own == corner).map_or("", |(name, _)| name);
        let (corners, names): (Vec<_>, Vec<_>) = inside.iter().map(|&at| (in_cube(projection, at), name(at))).unzip();
        mark(&mut sketch, &camera, &corners, &names);
        sketch.label(Place::world(near[3]), -DVec2::X, "(-1, -1, 0)", Ink::CAMERA);
        sketch.label(Place::world(near[2]), DVec2::Y, "(1, -1, 0)", Ink::CAMERA);
        sketch.label(Place::world(far[1]), DVec2::X, "(1, 1, 1)", Ink::CAMERA);
        Ok((sketch.draw(renderer, &camera)?, is_whole))
    }

    /// The followed object shows from both sides, so that one that is wound the wrong way can be found.
    fn sketch(&self, scene: Scene) -> Sketch {
        let mut sketch = Sketch::of(scene, self.size);
        if sketch.scene.nodes().filter(|(_, node)| !node.parts.is_empty()).count() == 1 {
            sketch.settings.cull = Cull::None;
        }
        sketch
    }

    /// Adds the axes and the triangle, and returns a camera that holds the triangle and `points`.
    fn finish(&self, sketch: &mut Sketch, side: DMat3, mut points: Vec<DVec3>, triangle: [DVec3; 3]) -> Camera {
        points.extend(triangle);
        let bounds: crate::math::Bounds = points.iter().copied().collect();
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

/// Outlines a polygon in space, and names its corners.
fn mark(sketch: &mut Sketch, camera: &Camera, corners: &[DVec3], names: &[impl AsRef<str>]) {
    let picture = sketch.settings.picture();
    let on_screen = corners.iter().map(|&corner| camera.screen_from_world(corner, picture));
    sketch.polygon(&on_screen.collect::<Option<Vec<_>>>().unwrap_or_default(), names);
}
