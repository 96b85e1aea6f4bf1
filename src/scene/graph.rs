//! The scene graph: a hierarchy of nodes.

use super::{Animation, Camera, Node, NodeId, Overlay, View, Viewport};
use crate::math::{Axes, Bounds, Rect, Transform};
use std::sync::Arc;

/// A scene graph: everything that a renderer draws, at one moment in time.
///
/// A parent always comes before its children, so the hierarchy has no cycles. Nodes are never
/// removed, and their [`NodeId`]s stay valid. [`clear_branch`](Self::clear_branch) empties nodes,
/// which can then be reused.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// The handedness and up axis of the world.
    pub axes: Axes,
    /// A split-screen layout for the scene's cameras. It may be empty.
    pub viewports: Vec<Viewport>,
    /// Text and other 2D figures, drawn in order over the finished picture.
    pub overlays: Vec<Overlay>,
    /// The animations. [`set_time`](Self::set_time) applies those that are playing.
    pub animations: Vec<Animation>,
    pub(super) time: f64,
    pub(super) nodes: Vec<Node>,
    pub(super) parents: Vec<Option<NodeId>>,
}

impl Scene {
    /// An empty scene with a left-handed, y-up world.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a root.
    pub fn add(&mut self, node: Node) -> NodeId {
        self.add_under(None, node)
    }

    /// Adds a child of `parent`. With no parent, or one that is not in this scene, the node is a root.
    pub fn add_under(&mut self, parent: impl Into<Option<NodeId>>, node: Node) -> NodeId {
        let parent = parent
            .into()
            .filter(|parent| parent.index() < self.nodes.len());
        self.parents.push(parent);
        self.nodes.push(node);
        NodeId(self.nodes.len() as u32 - 1)
    }

    /// Inserts a whole scene, such as a loaded model, under `parent`. Its animations keep their
    /// state.
    ///
    /// Returns a new node that is the parent of the model's roots. Its transform converts the model's
    /// axes to this scene's. The model's nodes follow it in their original order. The model's
    /// viewports and overlays are dropped.
    pub fn insert(&mut self, parent: impl Into<Option<NodeId>>, mut model: Scene) -> NodeId {
        let root = self.add_under(
            parent,
            Node::default().with_transform(self.axes.world_from_model(model.axes)),
        );
        let renumbered = |id: NodeId| NodeId(id.0.saturating_add(root.0 + 1));
        for node in &mut model.nodes {
            if let Some(rig) = &mut node.rig
                && !rig.joints.is_empty()
            {
                for joint in Arc::make_mut(&mut rig.joints).iter_mut() {
                    joint.node = renumbered(joint.node);
                }
            }
        }
        for animation in &mut model.animations {
            for channel in &mut animation.channels {
                channel.node = renumbered(channel.node);
            }
        }
        self.parents.extend(
            model
                .parents
                .iter()
                .map(|parent| Some(parent.map_or(root, renumbered))),
        );
        self.nodes.append(&mut model.nodes);
        self.animations.append(&mut model.animations);
        root
    }

    /// Empties a node and all its descendants, and releases their meshes and textures. Each becomes
    /// [`Node::default`], keeps its parent, and is no longer animated.
    pub fn clear_branch(&mut self, id: NodeId) {
        let mut cleared = vec![false; self.nodes.len()];
        for index in id.index()..self.nodes.len() {
            let parent = self.parents[index];
            if index == id.index() || parent.is_some_and(|parent| cleared[parent.index()]) {
                self.nodes[index] = Node::default();
                cleared[index] = true;
            }
        }
        for animation in &mut self.animations {
            animation
                .channels
                .retain(|channel| cleared.get(channel.node.index()) != Some(&true));
        }
    }

    /// The node with this id.
    pub fn node(&self, id: NodeId) -> Option<&Node> {
        self.nodes.get(id.index())
    }

    /// The node with this id, to move or change it.
    pub fn node_mut(&mut self, id: NodeId) -> Option<&mut Node> {
        self.nodes.get_mut(id.index())
    }

    /// All nodes, in scene order.
    pub fn nodes(
        &self,
    ) -> impl ExactSizeIterator<Item = (NodeId, &Node)> + DoubleEndedIterator + Clone {
        self.nodes
            .iter()
            .enumerate()
            .map(|(index, node)| (NodeId(index as u32), node))
    }

    /// All nodes, in scene order, to change them.
    pub fn nodes_mut(&mut self) -> impl ExactSizeIterator<Item = (NodeId, &mut Node)> {
        self.nodes
            .iter_mut()
            .enumerate()
            .map(|(index, node)| (NodeId(index as u32), node))
    }

    /// All nodes, indexed by [`NodeId::index`].
    pub(crate) fn node_slice(&self) -> &[Node] {
        &self.nodes
    }

    /// The first node with this name.
    pub fn find(&self, name: &str) -> Option<NodeId> {
        self.nodes()
            .find(|(_, node)| node.name == name)
            .map(|(id, _)| id)
    }

    /// The node's parent, unless it is a root.
    pub fn parent(&self, id: NodeId) -> Option<NodeId> {
        *self.parents.get(id.index())?
    }

    /// The node's name or, if it has none, that of its nearest named ancestor: exporters often name only the group
    /// that holds a mesh. It is empty if there is neither.
    pub fn inherited_name(&self, id: NodeId) -> &str {
        self.nearest_name(id, &[])
    }

    /// [`inherited_name`](Self::inherited_name) for every node, indexed by [`NodeId::index`].
    #[cfg(feature = "output")]
    pub(crate) fn inherited_names(&self) -> Vec<&str> {
        let mut names = Vec::with_capacity(self.nodes.len());
        for (id, _) in self.nodes() {
            names.push(self.nearest_name(id, &names));
        }
        names
    }

    /// `known` has the inherited names of the first nodes, so the search through the ancestors stops
    /// at one of those.
    fn nearest_name<'a>(&'a self, id: NodeId, known: &[&'a str]) -> &'a str {
        let own_name = |id| {
            self.node(id)
                .map(|node| node.name.as_str())
                .filter(|name| !name.is_empty())
        };
        let mut ancestors = std::iter::successors(Some(id), |&id| self.parent(id));
        ancestors
            .find_map(|id| known.get(id.index()).copied().or_else(|| own_name(id)))
            .unwrap_or_default()
    }

    /// `world_from_node` for one node. For many, use [`world_transforms`](Self::world_transforms).
    /// It is the identity for an id that is not in this scene.
    pub fn world_from_node(&self, id: NodeId) -> Transform {
        let ancestors: Vec<_> = std::iter::successors(Some(id), |&id| self.parent(id)).collect();
        let transforms = ancestors
            .iter()
            .rev()
            .filter_map(|&id| self.node(id))
            .map(|node| node.transform);
        transforms
            .reduce(|world_from_parent, transform| world_from_parent * transform)
            .unwrap_or_default()
    }

    /// `world_from_node` for every node, indexed by [`NodeId::index`].
    pub fn world_transforms(&self) -> Vec<Transform> {
        let mut transforms: Vec<Transform> = Vec::with_capacity(self.nodes.len());
        for (node, parent) in self.nodes.iter().zip(&self.parents) {
            let world_from_node = match parent {
                Some(parent) => transforms[parent.index()] * node.transform,
                None => node.transform,
            };
            transforms.push(world_from_node);
        }
        transforms
    }

    /// A world-space bounding box of all meshes and particles. For a rotated object it is larger than
    /// necessary, unlike [`tight_bounds`](Self::tight_bounds).
    pub fn bounds(&self) -> Bounds {
        let of_node = |(node, world_from_node): (&Node, Transform)| {
            let meshes = node.parts.iter().map(|part| part.mesh.bounds());
            let local = meshes.chain(node.particles.iter().map(|particles| particles.bounds()));
            local
                .fold(Bounds::EMPTY, Bounds::union)
                .transformed(&world_from_node)
        };
        self.nodes
            .iter()
            .zip(self.world_transforms())
            .map(of_node)
            .fold(Bounds::EMPTY, Bounds::union)
    }

    /// The camera that a node holds, in world space.
    pub fn camera(&self, id: NodeId) -> Option<Camera> {
        let camera = self.node(id)?.camera.as_deref()?;
        Some(camera.moved_by(&self.world_from_node(id)))
    }

    /// The scene's cameras in scene order, in world space.
    pub fn cameras(&self) -> impl Iterator<Item = (NodeId, Camera)> {
        self.nodes()
            .filter_map(|(id, _)| Some((id, self.camera(id)?)))
    }

    /// The scene's [`viewports`](Self::viewports), in pixels of `picture`. Those without a camera are
    /// skipped.
    pub fn views(&self, picture: Rect) -> Vec<View> {
        let view = |viewport: &Viewport| {
            Some(View {
                camera: self.camera(viewport.camera)?,
                viewport: viewport.within(picture),
            })
        };
        self.viewports.iter().filter_map(view).collect()
    }
}
