//! Nodes, with their meshes, instances, cameras, lights and skins.

use super::document::{self, Whole};
use super::entries::{entry, optional_entry};
use super::file::Gltf;
use super::hierarchy::{Hierarchy, children};
use super::materials::Materials;
use super::meshes::Primitive;
use crate::import::mesh;
use crate::import::{ImportError, Limit};
use crate::math::{Axes, DVec3, Lens, Span, Transform, UpAxis, Vec3};
use crate::scene::{
    Camera, Deformer, Falloff, Joint, Light, LightKind, Node, NodeId, Operation, Part, Rig, Scene,
};
use std::collections::BTreeMap;
use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};
use std::sync::Arc;

/// A scene, and where the file's nodes are in it.
pub(super) struct Placed {
    pub scene: Scene,
    /// For each of the file's nodes, its copies: one, unless it is not shown or has several parents.
    pub copies: Vec<Vec<NodeId>>,
    /// For each of the file's nodes, those that morph or skin its mesh: itself, or its instances.
    pub deformed: Vec<Vec<NodeId>>,
}

/// Builds the default scene, depth first and in the file's order.
pub(super) fn place(
    gltf: &Gltf,
    hierarchy: &Hierarchy,
    meshes: &[Vec<Primitive>],
    materials: &Materials,
) -> Result<Placed, ImportError> {
    let none = vec![Vec::new(); gltf.document.nodes.len()];
    let mut placed = Placed {
        scene: Scene::new(),
        copies: none.clone(),
        deformed: none,
    };
    placed.scene.axes = Axes::right_handed(UpAxis::Y);
    let mut placer = Placer {
        gltf,
        hierarchy,
        meshes,
        materials,
        placed,
    };
    let mut pending: Vec<_> = hierarchy
        .roots
        .iter()
        .rev()
        .map(|&root| (root, None))
        .collect();
    while let Some((index, parent)) = pending.pop() {
        let id = placer.add(index, parent)?;
        pending.extend(
            children(gltf.document, index)
                .rev()
                .map(|child| (child, Some(id))),
        );
    }
    if gltf.document.nodes.is_empty() {
        for (mesh, source) in gltf.document.meshes.iter().enumerate() {
            let node = placer.mesh_node(mesh, &document::Node::default(), 1)?;
            let id = placer.placed.scene.add(node.named(&source.name.0));
            placer.move_to_origins(id, mesh);
        }
    }
    placer.bind_skins()?;
    Ok(placer.placed)
}

/// The steps of a node's transform.
pub(super) fn operations(node: &document::Node) -> [Operation; 3] {
    let scale = node.scale.unwrap_or([1.0; 3]);
    [
        Operation::Translate(node.translation),
        Operation::Quaternion(node.rotation),
        Operation::Scale(scale),
    ]
}

/// Some exporters write an identity matrix beside the translation, rotation and scale that they mean.
pub(super) fn matrix(node: &document::Node) -> Option<Transform> {
    node.matrix
        .as_deref()
        .copied()
        .map(from_columns)
        .filter(|matrix| *matrix != Transform::IDENTITY)
}

fn transform(node: &document::Node) -> Transform {
    matrix(node).unwrap_or_else(|| Operation::compose(&operations(node)))
}

fn from_columns(matrix: [f64; 16]) -> Transform {
    Transform::from_cols_array(&std::array::from_fn(|i| matrix[i / 3 * 4 + i % 3]))
}

struct Placer<'a> {
    gltf: &'a Gltf<'a>,
    hierarchy: &'a Hierarchy,
    meshes: &'a [Vec<Primitive>],
    materials: &'a Materials,
    placed: Placed,
}

impl Placer<'_> {
    fn add(&mut self, index: usize, parent: Option<NodeId>) -> Result<NodeId, ImportError> {
        let Gltf {
            context, document, ..
        } = self.gltf;
        let (source, place) = (&document.nodes[index], format_args!("nodes[{index}]"));
        let mesh = source
            .mesh
            .filter(|mesh| optional_entry(context, self.meshes, "mesh", mesh.0, place).is_some());
        let instances = self.instances(source, place)?;
        let drawn = match mesh {
            Some(mesh) => self.mesh_node(mesh.0, source, instances.as_ref().map_or(1, Vec::len))?,
            None => Node::default(),
        };
        let (mut node, instance) = if instances.is_some() {
            (Node::default(), drawn)
        } else {
            (drawn, Node::default())
        };

        let lens = source
            .camera
            .and_then(|it| optional_entry(context, &document.cameras, "camera", it.0, place));
        let (lights, lamp) = (
            &document.extensions.punctual.lights,
            source.extensions.punctual.light,
        );
        let lamp = lamp.and_then(|it| optional_entry(context, lights, "light", it.0, place));
        let mesh_name = mesh.map(|mesh| &document.meshes[mesh.0].name);
        let mut names = [Some(&source.name), lens.map(|lens| &lens.name), mesh_name]
            .into_iter()
            .flatten();
        node.name = names
            .find(|name| !name.0.is_empty())
            .map(|name| name.0.clone())
            .unwrap_or_default();
        node.transform = transform(source);
        node.camera = lens.map(|lens| Box::new(self.camera(lens, place)));
        node.light = lamp.and_then(|lamp| self.light(lamp, place)).map(Box::new);

        let id = self.add_under(parent, node, index);
        self.placed.copies[index].push(id);
        if self.placed.copies[index].len() == 2 {
            context.warn(
                place,
                "a node has more than one parent; it is drawn under each",
            );
        }
        for transform in instances.into_iter().flatten() {
            self.add_under(
                Some(id),
                Node {
                    transform,
                    ..instance.clone()
                },
                index,
            );
        }
        Ok(id)
    }

    fn add_under(&mut self, parent: Option<NodeId>, node: Node, index: usize) -> NodeId {
        let deforms = node.rig.is_some();
        let id = self.placed.scene.add_under(parent, node);
        self.placed.deformed[index].extend(deforms.then_some(id));
        if let Some(mesh) = self.gltf.document.nodes[index].mesh {
            self.move_to_origins(id, mesh.0);
        }
        id
    }

    /// Moves each part that has been recentred to a child of its node.
    fn move_to_origins(&mut self, id: NodeId, mesh: usize) {
        let (scene, primitives) = (
            &mut self.placed.scene,
            self.meshes.get(mesh).map_or(&[][..], Vec::as_slice),
        );
        if primitives
            .iter()
            .any(|primitive| primitive.origin != DVec3::ZERO)
        {
            let parts = scene
                .node_mut(id)
                .map(|node| std::mem::take(&mut node.parts))
                .unwrap_or_default();
            for (part, primitive) in parts.into_iter().zip(primitives) {
                mesh::place(scene, id, primitive.origin, vec![part]);
            }
        }
    }

    /// A node that draws a mesh, of which there will be some `copies`.
    fn mesh_node(
        &self,
        mesh: usize,
        source: &document::Node,
        copies: usize,
    ) -> Result<Node, ImportError> {
        let (listed, primitives) = (&self.gltf.document.meshes[mesh], &self.meshes[mesh]);
        let parts = primitives
            .iter()
            .map(|it| Part::new(it.mesh.clone(), self.materials[&it.material].clone()));
        let deformer = |(part, primitive): (usize, &Primitive)| {
            let influences = primitive
                .influences
                .clone()
                .filter(|_| source.skin.is_some());
            let deforms = influences.is_some() || !primitive.targets.is_empty();
            deforms.then(|| Deformer {
                part,
                rest: primitive.mesh.clone(),
                targets: primitive.targets.clone(),
                influences,
            })
        };
        let deformers: Vec<_> = primitives.iter().enumerate().filter_map(deformer).collect();
        let rig = match deformers
            .iter()
            .map(|deformer| deformer.targets.len())
            .max()
        {
            Some(targets) => {
                // Each copy has its own positions, normals, tangents and weights.
                let vertices: usize = deformers
                    .iter()
                    .map(|deformer| deformer.rest.positions().len())
                    .sum();
                self.gltf.context.spend(
                    Limit::UnpackedSize,
                    (40 * vertices + 8 * targets).saturating_mul(copies),
                )?;
                let given = if source.weights.is_empty() {
                    &listed.weights
                } else {
                    &source.weights
                };
                let weights = (0..targets)
                    .map(|target| given.get(target).copied().unwrap_or(0.0))
                    .collect();
                Some(Box::new(Rig {
                    weights,
                    deformers,
                    ..Rig::default()
                }))
            }
            None => None,
        };
        Ok(Node {
            parts: parts.collect(),
            rig,
            ..Node::default()
        })
    }

    /// The transform of each instance, if the node has `EXT_mesh_gpu_instancing`.
    fn instances(
        &self,
        node: &document::Node,
        place: std::fmt::Arguments,
    ) -> Result<Option<Vec<Transform>>, ImportError> {
        let read = |name: &str| -> Result<Vec<[f32; 4]>, ImportError> {
            let Some(&index) = node.extensions.instancing.attributes.get(name) else {
                return Ok(Vec::new());
            };
            self.gltf
                .array(index, place)?
                .read(&self.gltf.context, None)
        };
        let arrays = [read("TRANSLATION")?, read("ROTATION")?, read("SCALE")?];
        let instance = |index: usize| {
            let [place, turn, scale] = arrays
                .each_ref()
                .map(|array| array.get(index).map(|it| it.map(f64::from)));
            let three = |[x, y, z, _]: [f64; 4]| [x, y, z];
            Operation::compose(&[
                Operation::Translate(place.map_or([0.0; 3], three)),
                Operation::Quaternion(turn.unwrap_or_default()),
                Operation::Scale(scale.map_or([1.0; 3], three)),
            ])
        };
        let count = arrays.iter().map(Vec::len).max().filter(|&count| count > 0);
        Ok(count.map(|count| (0..count).map(instance).collect()))
    }

    fn camera(&self, source: &document::Camera, place: std::fmt::Arguments) -> Camera {
        let (lens, optics) = match (&source.perspective, &source.orthographic) {
            (Some(optics), _) if optics.yfov > 0.0 && optics.yfov < std::f64::consts::PI => {
                (Lens::Perspective(Span::Vertical(optics.yfov)), Some(optics))
            }
            (_, Some(optics)) if optics.ymag != 0.0 => (
                Lens::Orthographic(Span::Vertical(2.0 * optics.ymag.abs())),
                Some(optics),
            ),
            _ => {
                self.gltf.context.warn(
                    place,
                    "a camera has no usable field of view; the default one is used",
                );
                (Lens::default(), None)
            }
        };
        let is_orthographic = matches!(lens, Lens::Orthographic(_));
        let near = optics
            .map(|optics| optics.znear)
            .filter(|&near| near > 0.0 || (near == 0.0 && is_orthographic));
        let far = optics
            .and_then(|optics| optics.zfar)
            .filter(|&far| far > near.unwrap_or(0.0));
        Camera {
            world_from_view: Transform::from_scale(DVec3::new(1.0, 1.0, -1.0)),
            lens,
            near,
            far,
        }
    }

    fn light(&self, source: &document::Light, place: std::fmt::Arguments) -> Option<Light> {
        let (direction, range) = (DVec3::NEG_Z, source.range.filter(|&range| range > 0.0));
        let falloff = Falloff {
            range,
            ..Falloff::default()
        };
        let kind = match source.kind.as_str() {
            "directional" => LightKind::Directional { direction },
            "point" => LightKind::Point { falloff },
            "spot" => {
                let outer_angle = source
                    .spot
                    .outer_cone_angle
                    .unwrap_or(FRAC_PI_4)
                    .clamp(0.0, FRAC_PI_2);
                let inner_angle = source.spot.inner_cone_angle.clamp(0.0, outer_angle);
                LightKind::Spot {
                    direction,
                    falloff,
                    inner_angle,
                    outer_angle,
                    exponent: 0.0,
                }
            }
            other => {
                self.gltf.context.warn(
                    place,
                    format_args!("{other:?} is not a type of light; it is left out"),
                );
                return None;
            }
        };
        Some(Light::new(
            kind,
            source.color.map_or(Vec3::ONE, Vec3::from) * source.intensity.unwrap_or(1.0),
        ))
    }

    /// Gives each skinned node its joints, now that they are all in the scene.
    fn bind_skins(&mut self) -> Result<(), ImportError> {
        let Gltf {
            context, document, ..
        } = self.gltf;
        let mut skins: BTreeMap<Whole, Arc<Vec<Joint>>> = BTreeMap::new();
        for (index, node) in document.nodes.iter().enumerate() {
            let place = format_args!("nodes[{index}]");
            let Some(skin) = node
                .skin
                .filter(|_| !self.placed.deformed[index].is_empty())
            else {
                continue;
            };
            let Some(source) = optional_entry(context, &document.skins, "skin", skin.0, place)
            else {
                continue;
            };
            let joints = match skins.get(&skin) {
                Some(joints) => joints.clone(),
                None => Arc::new(self.joints(source, &format!("skins[{}]", skin.0))?),
            };
            for &id in &self.placed.deformed[index] {
                let Some(rig) = self
                    .placed
                    .scene
                    .node_mut(id)
                    .and_then(|node| node.rig.as_mut())
                else {
                    continue;
                };
                context.spend(Limit::UnpackedSize, joints.len() * size_of::<Joint>())?;
                let used = rig
                    .deformers
                    .iter()
                    .filter_map(|it| it.influences.as_ref()?.last_joint())
                    .max();
                if let Some(joint) = used.filter(|&joint| joint as usize >= joints.len()) {
                    let message = format!(
                        "joint index {joint} is out of range: the skin has {} joints",
                        joints.len()
                    );
                    return Err(context.invalid(place, message));
                }
                rig.joints = joints.clone();
            }
            skins.insert(skin, joints);
        }
        Ok(())
    }

    fn joints(&mut self, skin: &document::Skin, place: &str) -> Result<Vec<Joint>, ImportError> {
        let Gltf {
            context, document, ..
        } = self.gltf;
        let matrices = skin
            .inverse_bind_matrices
            .map(|it| self.gltf.array(it, place)?.read(context, None));
        let matrices: Vec<[f32; 16]> = matrices.transpose()?.unwrap_or_default();
        if (1..skin.joints.len()).contains(&matrices.len()) {
            context.warn(
                place,
                "there are fewer inverse bind matrices than joints; the rest are the identity",
            );
        }
        let joint = |(number, node): (usize, &Whole)| {
            entry(context, &document.nodes, "node", node.0, place)?;
            let joint_from_mesh = matrices
                .get(number)
                .map(|matrix| from_columns(matrix.map(f64::from)));
            Ok(Joint {
                node: self.joint_node(node.0),
                joint_from_mesh: joint_from_mesh.unwrap_or_default(),
            })
        };
        skin.joints.iter().enumerate().map(joint).collect()
    }

    /// Exporters sometimes leave a skeleton out of the scene. It is then added, as bare transforms.
    fn joint_node(&mut self, index: usize) -> NodeId {
        let Placed { scene, copies, .. } = &mut self.placed;
        let lineage = std::iter::successors(Some(index), |&node| self.hierarchy.parents[node]);
        let missing: Vec<usize> = lineage
            .take_while(|&node| copies[node].is_empty())
            .collect();
        for node in missing.into_iter().rev() {
            let (source, parent) = (
                &self.gltf.document.nodes[node],
                self.hierarchy.parents[node],
            );
            let bare = Node::default()
                .named(&source.name.0)
                .with_transform(transform(source));
            let id = scene.add_under(parent.map(|parent| copies[parent][0]), bare);
            copies[node].push(id);
        }
        copies[index][0]
    }
}
