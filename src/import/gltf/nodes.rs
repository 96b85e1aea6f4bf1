//! Builds the scene's nodes, with their meshes, instances, cameras and lights.

use super::document::{self, Name};
use super::entries::optional_entry;
use super::file::Gltf;
use super::hierarchy::{Hierarchy, children};
use super::materials::Materials;
use super::meshes::Primitive;
use super::optics;
use crate::import::{ImportError, Limit, mesh};
use crate::math::{Axes, DVec3, Transform, UpAxis};
use crate::scene::{Deformer, Node, NodeId, Operation, Part, Rig, Scene};
use std::fmt::Arguments;

/// A scene, and the mapping from the file's nodes to the scene's nodes.
pub(super) struct Placed {
    pub scene: Scene,
    /// For each of the file's nodes, its copies: one, unless it is outside the scene or has several parents.
    pub copies: Vec<Vec<NodeId>>,
    /// For each of the file's nodes, the nodes that morph or skin its mesh: its copies, or its instances.
    pub deformed: Vec<Vec<NodeId>>,
}

/// What a node contributes to the scene. A descendant never contributes more than its ancestor.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Contents {
    /// Only its transform. The node or an ancestor is invalid.
    Nothing,
    /// Its camera too. The node is hidden by `KHR_node_visibility`.
    Camera,
    /// Its mesh and its light too.
    All,
}

impl Contents {
    fn of(node: &document::Node) -> Self {
        if node.invalid_transform.is_some() {
            Self::Nothing
        } else if node.is_visible() {
            Self::All
        } else {
            Self::Camera
        }
    }
}

/// Builds the default scene, depth first and in the file's order.
pub(super) fn place(
    gltf: &Gltf,
    hierarchy: &Hierarchy,
    meshes: &[Vec<Primitive>],
    materials: &Materials,
) -> Result<Placed, ImportError> {
    let document = gltf.document;
    let mut placed = Placed {
        scene: Scene::new(),
        copies: vec![Vec::new(); document.nodes.len()],
        deformed: vec![Vec::new(); document.nodes.len()],
    };
    placed.scene.axes = Axes::right_handed(UpAxis::Y);
    let mut builder = Builder {
        gltf,
        meshes,
        materials,
        placed,
    };
    let roots = hierarchy.roots.iter().rev();
    let mut stack: Vec<_> = roots.map(|&root| (root, None, Contents::All)).collect();
    while let Some((index, parent, inherited)) = stack.pop() {
        let contents = inherited.min(Contents::of(&document.nodes[index]));
        let id = builder.add(index, parent, contents)?;
        for child in children(document, index).rev() {
            stack.push((child, Some(id), contents));
        }
    }
    if document.nodes.is_empty() {
        for (mesh, source) in document.meshes.iter().enumerate() {
            let node = builder.mesh_node(mesh, &document::Node::default(), 1)?;
            let id = builder.placed.scene.add(node.named(&source.name.0));
            builder.move_parts_to_origins(id, mesh);
        }
    }
    Ok(builder.placed)
}

/// A node's translation, rotation and scale.
pub(super) fn operations(node: &document::Node) -> [Operation; 3] {
    // glTF ignores scale in a view matrix.
    let is_only_camera = node.camera.is_some() && node.mesh.is_none() && node.children.is_empty();
    let scale = node.scale.filter(|_| !is_only_camera);
    [
        Operation::Translate(node.translation),
        Operation::Quaternion(node.rotation),
        Operation::Scale(scale.unwrap_or([1.0; 3])),
    ]
}

/// A node's matrix, unless it is the identity. Some exporters write that next to the translation,
/// rotation and scale that they intend.
pub(super) fn matrix(node: &document::Node) -> Option<Transform> {
    let matrix = from_column_major(*node.matrix.as_deref()?);
    (matrix != Transform::IDENTITY).then_some(matrix)
}

pub(super) fn transform(node: &document::Node) -> Transform {
    matrix(node).unwrap_or_else(|| Operation::compose(&operations(node)))
}

/// The affine part of a column-major 4x4 matrix.
pub(super) fn from_column_major(matrix: [f64; 16]) -> Transform {
    Transform::from_cols_array(&std::array::from_fn(|i| matrix[i / 3 * 4 + i % 3]))
}

struct Builder<'a> {
    gltf: &'a Gltf<'a>,
    meshes: &'a [Vec<Primitive>],
    materials: &'a Materials,
    placed: Placed,
}

impl Builder<'_> {
    /// Adds one copy of the file's node `index`, and its instances.
    fn add(
        &mut self,
        index: usize,
        parent: Option<NodeId>,
        contents: Contents,
    ) -> Result<NodeId, ImportError> {
        let Gltf {
            context, document, ..
        } = self.gltf;
        let source = &document.nodes[index];
        let place = format_args!("nodes[{index}]");
        let mut node = Node::default();
        let mut name = &source.name;
        let mut name_if_unnamed = |fallback| {
            if name.0.is_empty() {
                name = fallback;
            }
        };

        if contents >= Contents::Camera
            && let Some(camera) = source.camera
            && let Some(camera) =
                optional_entry(context, &document.cameras, "camera", camera.0, place)
        {
            name_if_unnamed(&camera.name);
            node.camera = optics::camera(context, camera, place).map(Box::new);
        }
        let lights = &document.extensions.punctual.lights;
        if contents == Contents::All
            && let Some(light) = source.extensions.punctual.light
            && let Some(light) = optional_entry(context, lights, "light", light.0, place)
        {
            node.light = optics::light(context, light, place).map(Box::new);
        }
        let mut instances = Vec::new();
        let mut instance = Node::default();
        if contents == Contents::All
            && let Some(mesh) = source.mesh
            && let Some(listed) = optional_entry(context, &document.meshes, "mesh", mesh.0, place)
        {
            name_if_unnamed(&listed.name);
            instances = self.instance_transforms(source, place)?;
            instance = self.mesh_node(mesh.0, source, instances.len().max(1))?;
            if instances.is_empty() {
                node.parts = std::mem::take(&mut instance.parts);
                node.rig = instance.rig.take();
            }
        }
        let Name(name) = name;
        let node = node.named(name).with_transform(transform(source));

        let id = self.add_under(parent, node, index);
        self.placed.copies[index].push(id);
        if self.placed.copies[index].len() == 2 {
            context.warn(
                place,
                "a node has more than one parent; it is drawn under each",
            );
        }
        for transform in instances {
            self.add_under(Some(id), instance.clone().with_transform(transform), index);
        }
        Ok(id)
    }

    fn add_under(&mut self, parent: Option<NodeId>, node: Node, index: usize) -> NodeId {
        let is_deformed = node.rig.is_some();
        let id = self.placed.scene.add_under(parent, node);
        if is_deformed {
            self.placed.deformed[index].push(id);
        }
        if let Some(mesh) = self.gltf.document.nodes[index].mesh {
            self.move_parts_to_origins(id, mesh.0);
        }
        id
    }

    /// Moves each recentred part to a child node that is translated to the part's origin.
    fn move_parts_to_origins(&mut self, id: NodeId, mesh: usize) {
        let scene = &mut self.placed.scene;
        let is_recentred = |primitive: &Primitive| primitive.origin != DVec3::ZERO;
        if let Some(primitives) = self.meshes.get(mesh)
            && primitives.iter().any(is_recentred)
            && let Some(node) = scene.node_mut(id)
        {
            for (part, primitive) in std::mem::take(&mut node.parts).into_iter().zip(primitives) {
                mesh::place(scene, id, primitive.origin, vec![part]);
            }
        }
    }

    /// A node that draws a mesh. The limits are charged for `copies` of it.
    fn mesh_node(
        &self,
        mesh: usize,
        source: &document::Node,
        copies: usize,
    ) -> Result<Node, ImportError> {
        let mut node = Node::default();
        let mut deformers = Vec::new();
        for (part, primitive) in self.meshes[mesh].iter().enumerate() {
            let material = self.materials[&primitive.material].clone();
            node.parts.push(Part::new(primitive.mesh.clone(), material));
            let influences = source.skin.and(primitive.influences.clone());
            if influences.is_some() || !primitive.targets.is_empty() {
                deformers.push(Deformer {
                    part,
                    rest: primitive.mesh.clone(),
                    targets: primitive.targets.clone(),
                    influences,
                });
            }
        }
        let target_counts = deformers.iter().map(|deformer| deformer.targets.len());
        let Some(target_count) = target_counts.max() else {
            return Ok(node);
        };

        let context = &self.gltf.context;
        for deformer in &deformers {
            let bytes = deformer.posed_size().saturating_mul(copies);
            let operations = deformer.operation_count().saturating_mul(copies);
            context.spend(Limit::UnpackedSize, bytes)?;
            context.spend(Limit::DrawnTriangles, operations)?;
            context.check_memory(bytes)?;
        }
        let weights = if source.weights.is_empty() {
            &self.gltf.document.meshes[mesh].weights
        } else {
            &source.weights
        };
        let weight = |target| weights.get(target).copied().unwrap_or(0.0);
        node.rig = Some(Box::new(Rig {
            weights: (0..target_count).map(weight).collect(),
            deformers,
            ..Rig::default()
        }));
        Ok(node)
    }

    /// The transform of each instance of `EXT_mesh_gpu_instancing`. Empty without that extension.
    fn instance_transforms(
        &self,
        node: &document::Node,
        place: Arguments,
    ) -> Result<Vec<Transform>, ImportError> {
        let read = |name: &str| match node.extensions.instancing.attributes.get(name) {
            Some(&index) => self
                .gltf
                .array(index, place)?
                .read(&self.gltf.context, None),
            None => Ok(Vec::new()),
        };
        let translations: Vec<[f32; 4]> = read("TRANSLATION")?;
        let rotations = read("ROTATION")?;
        let scales = read("SCALE")?;
        let transform = |index: usize| {
            let value = |array: &[[f32; 4]]| array.get(index).map(|value| value.map(f64::from));
            let xyz = |[x, y, z, _]: [f64; 4]| [x, y, z];
            Operation::compose(&[
                Operation::Translate(value(&translations).map_or([0.0; 3], xyz)),
                Operation::Quaternion(value(&rotations).unwrap_or_default()),
                Operation::Scale(value(&scales).map_or([1.0; 3], xyz)),
            ])
        };
        let count = translations.len().max(rotations.len()).max(scales.len());
        Ok((0..count).map(transform).collect())
    }
}
