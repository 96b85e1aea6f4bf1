//! A node of the scene graph, and its contents.

use super::{Camera, Emitter, Light, Material, Mesh, NodeId, Particles, Rig, Robot, Terrain};
use crate::math::{DVec3, Transform};
use std::sync::Arc;

/// A mesh with the material that it is drawn with.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Part {
    /// The geometry, in the node's space.
    #[cfg_attr(feature = "serialise", serde(with = "crate::serialise::shared"))]
    pub mesh: Arc<Mesh>,
    /// Its material. The alpha mode decides whether the part is opaque or translucent.
    #[cfg_attr(feature = "serialise", serde(with = "crate::serialise::shared"))]
    pub material: Arc<Material>,
    /// Set if the file numbers the primitives in a different order from the mesh. For each
    /// consecutive run of primitives, it has the first one's index in the mesh and its number in the
    /// file.
    #[cfg_attr(feature = "serialise", serde(with = "crate::serialise::shared"))]
    pub(crate) runs: Option<Arc<[[u32; 2]]>>,
}

impl Part {
    /// Pairs a mesh with a material. Pass `Arc`s to share either with other parts.
    pub fn new(mesh: impl Into<Arc<Mesh>>, material: impl Into<Arc<Material>>) -> Self {
        Self {
            mesh: mesh.into(),
            material: material.into(),
            runs: None,
        }
    }

    /// The number that the file gives to one of the mesh's primitives, if the two orders differ.
    pub(crate) fn listed_number(&self, primitive: u32) -> Option<u32> {
        let runs = self.runs.as_ref()?;
        let runs_started = runs.partition_point(|run| run[0] <= primitive);
        let [first, number] = runs[runs_started.checked_sub(1)?];
        Some(number + (primitive - first))
    }
}

/// A transform, and the objects that it positions. The default node is empty, and is used to group
/// other nodes.
///
/// ```
/// use kawara::math::Transform;
/// use kawara::scene::Light;
/// use kawara::{Node, Scene};
///
/// let mut scene = Scene::new();
/// let arm = scene.add(Node::default().with_transform(Transform::from_rotation_y(90f64.to_radians())));
/// let light = scene.add_under(arm, Node::light(Light::point(10.0)).at([0.0, 0.0, 2.0]));
/// assert!(scene.world_from_node(light).translation.abs_diff_eq([2.0, 0.0, 0.0].into(), 1e-9));
/// ```
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Node {
    /// A name to display and to search for. It need not be unique.
    pub name: String,
    /// `parent_from_node`; for a root, `world_from_node`.
    pub transform: Transform,
    /// The meshes drawn here.
    pub parts: Vec<Part>,
    /// The sprites drawn here.
    pub particles: Option<Box<Particles>>,
    /// The emitter from which [`Scene::set_time`](super::Scene::set_time) computes the sprites.
    #[cfg_attr(feature = "serialise", serde(with = "crate::serialise::shared"))]
    pub emitter: Option<Arc<Emitter>>,
    /// The height field that the node's meshes show, for [`Scene::ground_under`](super::Scene::ground_under).
    #[cfg_attr(feature = "serialise", serde(with = "crate::serialise::shared"))]
    pub terrain: Option<Arc<Terrain>>,
    /// A camera, with its pose relative to this node.
    pub camera: Option<Box<Camera>>,
    /// A light at this node's origin.
    pub light: Option<Box<Light>>,
    /// What [`Scene::set_time`](super::Scene::set_time) can move here.
    pub rig: Option<Box<Rig>>,
    /// A robot whose links are descendants of this node.
    pub robot: Option<Box<Robot>>,
    /// The user's own id for this object, which data outputs show. Descendants that have none inherit it.
    pub label: Option<i32>,
    /// Whether this node and its descendants, with their lights, are left out of pictures and bounding boxes.
    pub hidden: bool,
}

impl Node {
    /// A node that draws one mesh.
    pub fn mesh(mesh: impl Into<Arc<Mesh>>, material: impl Into<Arc<Material>>) -> Self {
        Self {
            parts: vec![Part::new(mesh, material)],
            ..Self::default()
        }
    }

    /// A node that draws sprites.
    pub fn particles(particles: Particles) -> Self {
        Self {
            particles: Some(Box::new(particles)),
            ..Self::default()
        }
    }

    /// A node whose sprites come from an emitter, initially those of time 0.
    /// For a sprite sheet, set [`Particles::sheet`] before the next [`set_time`](super::Scene::set_time).
    pub fn emitter(emitter: impl Into<Arc<Emitter>>, material: impl Into<Arc<Material>>) -> Self {
        let drawn = Self::particles(Particles {
            material: material.into(),
            ..Particles::default()
        });
        let mut node = Self {
            emitter: Some(emitter.into()),
            ..drawn
        };
        node.emit(0.0);
        node
    }

    /// A node that draws a terrain, which [`Scene::ground_under`](super::Scene::ground_under) can query.
    pub fn terrain(terrain: impl Into<Arc<Terrain>>, material: impl Into<Arc<Material>>) -> Self {
        let terrain = terrain.into();
        let drawn = Self::mesh(terrain.mesh(), material);
        Self {
            terrain: Some(terrain),
            ..drawn
        }
    }

    /// A node that holds a camera.
    pub fn camera(camera: Camera) -> Self {
        Self {
            camera: Some(Box::new(camera)),
            ..Self::default()
        }
    }

    /// A node that holds a light.
    pub fn light(light: Light) -> Self {
        Self {
            light: Some(Box::new(light)),
            ..Self::default()
        }
    }

    /// The same node with a name.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            ..self
        }
    }

    /// The same node with another transform.
    #[must_use]
    pub fn with_transform(self, transform: Transform) -> Self {
        Self { transform, ..self }
    }

    /// The same node with its origin at `position` in its parent's space.
    #[must_use]
    pub fn at(mut self, position: impl Into<DVec3>) -> Self {
        self.transform.translation = position.into();
        self
    }

    /// Whether it holds the ids of other nodes: the joints of a skin, or the links of a robot.
    pub(super) fn refers_to_nodes(&self) -> bool {
        self.robot.is_some() || self.rig.as_ref().is_some_and(|rig| !rig.joints.is_empty())
    }

    /// Replaces each of those ids.
    pub(super) fn map_references(&mut self, new_id: impl Fn(NodeId) -> NodeId) {
        if let Some(rig) = &mut self.rig
            && rig.joints.iter().any(|it| new_id(it.node) != it.node)
        {
            for joint in Arc::make_mut(&mut rig.joints).iter_mut() {
                joint.node = new_id(joint.node);
            }
        }
        for link in self.robot.iter_mut().flat_map(|robot| &mut robot.nodes) {
            *link = new_id(*link);
        }
    }

    /// Replaces the sprites with those that the node's emitter has at `time`.
    pub(super) fn emit(&mut self, time: f64) {
        if let Some(emitter) = &self.emitter {
            let particles = self.particles.get_or_insert_default();
            let frames = particles.sheet[0].saturating_mul(particles.sheet[1]);
            particles.sprites = Arc::new(emitter.sprites_at(time, &self.transform, frames));
        }
    }

    /// The number of each part's first primitive. Triangles, lines and points are numbered
    /// separately, and each numbering continues from one part to the next.
    pub(crate) fn first_numbers(&self) -> Vec<u32> {
        let mut counts = [0u32; 3];
        let mut first_numbers = Vec::with_capacity(self.parts.len());
        for part in &self.parts {
            let count = &mut counts[part.mesh.topology() as usize];
            first_numbers.push(*count);
            *count = count.wrapping_add(part.mesh.primitive_count() as u32);
        }
        first_numbers
    }
}
