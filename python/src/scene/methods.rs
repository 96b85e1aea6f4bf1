//! The scene's methods that Python calls.

use super::{Key, Scene};
use crate::arrays::{to_matrix, to_transform};
use crate::camera::Camera;
use crate::errors::{choice, value_error};
use crate::light::LightFields;
use crate::material::Material;
use crate::mesh::Mesh;
use crate::{pickle, threads};
use kawara::Node;
use kawara::math::{Axes, DVec3, Lens, Span, UpAxis};
use kawara::scene::{Framing, JointError, Robot};
use numpy::PyReadonlyArray2;
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;

/// A joint's name, limits and position.
type JointFields = (String, Option<(f64, f64)>, Vec<f64>);

/// A node of a model, its copy in the scene that the model was added to, and the label that it had.
type CopiedNode = (Key, Key, Option<i32>);

impl Scene {
    fn robot(&self, key: Key) -> PyResult<&Robot> {
        self.graph
            .robot(self.id(key)?)
            .ok_or_else(|| value_error(JointError::NoRobot))
    }
}

#[pymethods]
impl Scene {
    #[new]
    fn from_bytes(py: Python, bytes: &[u8]) -> PyResult<Self> {
        let (graph, generations, settings) = pickle::from_bytes(py, bytes)?;
        Ok(Self {
            generations,
            ..Self::new(graph, settings)
        })
    }

    fn __getnewargs__(this: &Bound<Self>) -> PyResult<(Vec<u8>,)> {
        let Self {
            graph,
            generations,
            settings,
        } = this.borrow().copy();
        pickle::to_bytes(this.py(), &(&*graph, generations, settings))
    }

    #[staticmethod]
    fn empty(up: &str) -> PyResult<Self> {
        let mut graph = kawara::Scene::new();
        graph.axes = Axes::right_handed(choice("up", up)?);
        Ok(Self::new(graph, None))
    }

    fn copy(&self) -> Self {
        Self {
            graph: self.graph.clone(),
            generations: self.generations.clone(),
            settings: self.settings,
        }
    }

    fn up(&self) -> &'static str {
        match self.graph.axes.up {
            UpAxis::X => "x",
            UpAxis::Y => "y",
            UpAxis::Z => "z",
        }
    }

    /// The size of a scene file's picture.
    fn size(&self) -> Option<(u32, u32)> {
        self.settings
            .map(|settings| (settings.width, settings.height))
    }

    // The hierarchy.

    fn add_group(&mut self, parent: Option<Key>) -> PyResult<Key> {
        let parent = self.optional_id(parent)?;
        let id = self.graph_mut().add_under(parent, Node::default());
        Ok(self.key(id))
    }

    /// Adds a copy of `model`, without its labels, under a new node. The model keeps its axes, unless its handedness
    /// differs.
    fn add_model(&mut self, parent: Option<Key>, model: &Self) -> PyResult<(Key, Vec<CopiedNode>)> {
        let parent = self.optional_id(parent)?;
        let graph = self.graph_mut();
        let mut copy = kawara::Scene::clone(&model.graph);
        let axes = Axes {
            handedness: graph.axes.handedness,
            ..copy.axes
        };
        let mirror = (axes != copy.axes).then(|| axes.world_from_model(copy.axes));
        // A mirror gets a node of its own, so that setting the model's pose keeps it.
        let outer = mirror.map(|_| graph.add_under(parent, Node::default()));
        copy.axes = graph.axes;
        let root = graph.insert(outer.or(parent), copy);
        if let Some((node, mirror)) = graph.node_mut(root).zip(mirror) {
            node.transform = mirror;
        }

        let mut copies = Vec::new();
        for (original, id) in model
            .branch(None)?
            .into_iter()
            .zip(graph.branch(root).split_off(1))
        {
            let key = self.key(id);
            copies.push((original, key, self.node_mut(key)?.label.take()));
        }
        Ok((self.key(outer.unwrap_or(root)), copies))
    }

    /// Returns the keys that the removed nodes had.
    fn remove(&mut self, key: Key) -> PyResult<Vec<Key>> {
        let id = self.id(key)?;
        let freed = self.graph_mut().remove(id);
        let keys = self.keys(freed);
        for &(index, generation) in &keys {
            let index = index as usize;
            self.generations
                .resize(self.generations.len().max(index + 1), 0);
            self.generations[index] = generation.wrapping_add(1);
        }
        Ok(keys)
    }

    fn contains(&self, key: Key) -> bool {
        self.id(key).is_ok()
    }

    fn key_at(&self, index: u32) -> Option<Key> {
        let id = kawara::NodeId::from_index(index);
        self.graph.node(id).map(|_| self.key(id))
    }

    fn branch(&self, key: Option<Key>) -> PyResult<Vec<Key>> {
        Ok(self.keys(self.ids_under(key)?))
    }

    /// A node's children, or the roots.
    fn children(&self, key: Option<Key>) -> PyResult<Vec<Key>> {
        Ok(match self.optional_id(key)? {
            Some(id) => self.keys(self.graph.children(id)),
            None => self.keys(
                self.ids_under(None)?
                    .into_iter()
                    .filter(|&id| self.graph.parent(id).is_none()),
            ),
        })
    }

    fn parent(&self, key: Key) -> PyResult<Option<Key>> {
        Ok(self.graph.parent(self.id(key)?).map(|id| self.key(id)))
    }

    fn find(&self, key: Option<Key>, name: &str) -> PyResult<Option<Key>> {
        let is_named = |&id: &_| self.graph.node(id).is_some_and(|node| node.name == name);
        Ok(self
            .ids_under(key)?
            .into_iter()
            .find(is_named)
            .map(|id| self.key(id)))
    }

    // One node's fields.

    fn name(&self, key: Key) -> PyResult<&str> {
        Ok(&self.node(key)?.name)
    }

    fn set_name(&mut self, key: Key, name: String) -> PyResult<()> {
        self.node_mut(key).map(|node| node.name = name)
    }

    fn pose<'py>(this: &Bound<'py, Self>, key: Key) -> PyResult<Bound<'py, PyAny>> {
        let transform = this.borrow().node(key)?.transform;
        to_matrix(this.py(), transform)
    }

    fn set_pose(this: &Bound<Self>, key: Key, pose: PyReadonlyArray2<f64>) -> PyResult<()> {
        let transform = to_transform("pose", &pose)?;
        this.borrow_mut()
            .node_mut(key)
            .map(|node| node.transform = transform)
    }

    fn world_pose<'py>(this: &Bound<'py, Self>, key: Key) -> PyResult<Bound<'py, PyAny>> {
        let id = this.borrow().id(key)?;
        let transform = this.borrow().graph.world_from_node(id);
        to_matrix(this.py(), transform)
    }

    /// The node's own label, or else the one that it inherits.
    fn label(&self, key: Key) -> PyResult<Option<i32>> {
        Ok(self.graph.label(self.id(key)?))
    }

    /// At least -1.
    fn max_label(&self) -> i32 {
        self.graph
            .nodes()
            .filter_map(|(_, node)| node.label)
            .fold(-1, i32::max)
    }

    fn set_label(&mut self, key: Key, label: Option<i32>) -> PyResult<()> {
        self.node_mut(key).map(|node| node.label = label)
    }

    fn hidden(&self, key: Key) -> PyResult<bool> {
        Ok(self.node(key)?.hidden)
    }

    fn set_hidden(&mut self, key: Key, hidden: bool) -> PyResult<()> {
        self.node_mut(key).map(|node| node.hidden = hidden)
    }

    fn light(&self, key: Key) -> PyResult<Option<LightFields>> {
        Ok(self.node(key)?.light.as_deref().map(Into::into))
    }

    fn set_light(this: &Bound<Self>, key: Key, light: Option<LightFields>) -> PyResult<()> {
        this.borrow_mut()
            .node_mut(key)
            .map(|node| node.light = light.map(|light| Box::new(light.into())))
    }

    /// In world space.
    fn camera(&self, key: Key) -> PyResult<Option<Camera>> {
        Ok(self.graph.camera(self.id(key)?).map(Camera))
    }

    /// The camera's own pose is replaced by the node's, with OpenCV's axes.
    fn set_camera(&mut self, key: Key, camera: &Camera) -> PyResult<()> {
        let world_from_view = kawara::math::Transform::from_scale(DVec3::new(1.0, -1.0, 1.0));
        let camera = kawara::Camera {
            world_from_view,
            ..camera.0
        };
        self.node_mut(key)
            .map(|node| node.camera = Some(Box::new(camera)))
    }

    // Meshes and materials.

    fn add_part(&mut self, key: Key, mesh: &Mesh, material: &Material) -> PyResult<()> {
        let part = kawara::scene::Part::new(mesh.0.clone(), material.0.clone());
        self.node_mut(key).map(|node| node.parts.push(part))
    }

    /// For each part of a node and its descendants: its node, its index there, its mesh and its material.
    fn parts(&self, key: Key) -> PyResult<Vec<(Key, usize, Mesh, Material)>> {
        let mut parts = Vec::new();
        for key in self.branch(Some(key))? {
            for (index, part) in self.node(key)?.parts.iter().enumerate() {
                parts.push((
                    key,
                    index,
                    Mesh(part.mesh.clone()),
                    Material(part.material.clone()),
                ));
            }
        }
        Ok(parts)
    }

    fn set_part(
        &mut self,
        key: Key,
        index: usize,
        mesh: Option<&Mesh>,
        material: Option<&Material>,
    ) -> PyResult<()> {
        let part = self
            .node_mut(key)?
            .parts
            .get_mut(index)
            .ok_or_else(|| value_error("the node has no such mesh"))?;
        if let Some(mesh) = mesh {
            part.mesh = mesh.0.clone();
        }
        if let Some(material) = material {
            part.material = material.0.clone();
        }
        Ok(())
    }

    fn bounds(this: &Bound<Self>, key: Option<Key>) -> PyResult<Option<[[f64; 3]; 2]>> {
        let geometry = this.borrow().geometry_under(key)?;
        let bounds = threads::install(this.py(), || geometry.tight_bounds())?;
        Ok((!bounds.is_empty()).then(|| [bounds.min.into(), bounds.max.into()]))
    }

    fn framed_camera(
        this: &Bound<Self>,
        key: Option<Key>,
        aspect: f64,
        direction: Option<[f64; 3]>,
        fov_degrees: Option<f64>,
    ) -> PyResult<Camera> {
        let geometry = this.borrow().geometry_under(key)?;
        let lens = match fov_degrees {
            Some(degrees) => Lens::Perspective(Span::Vertical(degrees.to_radians())),
            None => Lens::Orthographic(Span::Vertical(1.0)),
        };
        threads::install(this.py(), || {
            let framing = Framing::of(&geometry);
            let side = match direction {
                Some(direction) => {
                    kawara::Camera::look_at(DVec3::ZERO, direction, geometry.axes).with_lens(lens)
                }
                None => framing.best_side(lens),
            };
            Camera(framing.fit(side, aspect))
        })
    }

    // Animation.

    fn time(&self) -> f64 {
        self.graph.time()
    }

    fn set_time(&mut self, py: Python, seconds: f64) -> PyResult<()> {
        let graph = self.graph_mut();
        threads::install_with_gil(py, || graph.set_time(seconds))
    }

    fn duration(&self) -> f64 {
        self.graph.duration()
    }

    fn animations(&self) -> Vec<String> {
        self.graph
            .animations
            .iter()
            .map(|animation| animation.name.clone())
            .collect()
    }

    fn select_animation(&mut self, py: Python, name_or_number: &str) -> PyResult<()> {
        let graph = self.graph_mut();
        threads::install_with_gil(py, || graph.select_animation(name_or_number))?
            .map_err(value_error)
    }

    // Robots.

    /// The joints that can be moved, and that mimic no other.
    fn joints(&self, key: Key) -> PyResult<Vec<JointFields>> {
        let robot = self.robot(key)?;
        let joints = robot
            .joints()
            .iter()
            .filter(|joint| joint.is_independent())
            .map(|joint| {
                let position = robot.position(&joint.name).unwrap_or_default();
                (
                    joint.name.clone(),
                    joint.limits.map(Into::into),
                    position.to_vec(),
                )
            });
        Ok(joints.collect())
    }

    fn set_joints(
        this: &Bound<Self>,
        key: Key,
        positions: Vec<(String, Vec<f64>)>,
    ) -> PyResult<()> {
        let mut scene = this.borrow_mut();
        let id = scene.id(key)?;
        scene
            .graph_mut()
            .set_joints(id, positions)
            .map_err(|error| match error {
                JointError::Unknown { .. } => PyKeyError::new_err(error.to_string()),
                _ => value_error(error),
            })
    }

    fn links(&self, key: Key) -> PyResult<Vec<(String, Key)>> {
        Ok(self
            .robot(key)?
            .links()
            .map(|(name, id)| (name.into(), self.key(id)))
            .collect())
    }

    fn link(&self, key: Key, name: &str) -> PyResult<Option<Key>> {
        Ok(self.robot(key)?.link(name).map(|id| self.key(id)))
    }
}
