//! The scene graph: a hierarchy of nodes.

use super::hierarchy::Hierarchy;
use super::{Animation, Camera, Node, NodeId, Overlay, View, Viewport};
use crate::math::{Axes, Bounds, Rect, Transform};
use std::collections::BTreeSet;

/// A scene graph: everything that a renderer draws, at one moment in time.
///
/// A parent always comes before its children, so the hierarchy has no cycles. A [`NodeId`] stays valid
/// until its node is [removed](Self::remove).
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
    /// The picture behind all objects.
    pub skybox: Option<super::Skybox>,
    /// Fog between the camera and the objects.
    pub fog: Option<super::Fog>,
    pub(super) time: f64,
    pub(super) nodes: Vec<Node>,
    pub(super) hierarchy: Hierarchy,
    /// The nodes that hold the ids of other nodes, so that removing a node does not visit the whole scene.
    pub(super) referrers: BTreeSet<NodeId>,
}

impl Scene {
    /// An empty scene with a left-handed, y-up world.
    pub fn new() -> Self {
        Self::default()
    }

    /// The node with this id.
    pub fn node(&self, id: NodeId) -> Option<&Node> {
        self.hierarchy.contains(id).then(|| &self.nodes[id.index()])
    }

    /// The node with this id, to move or change it.
    pub fn node_mut(&mut self, id: NodeId) -> Option<&mut Node> {
        self.hierarchy
            .contains(id)
            .then(|| &mut self.nodes[id.index()])
    }

    /// All nodes, in scene order. The slot of a removed node appears as an empty root until it is reused.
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
            .find(|&(id, node)| node.name == name && self.hierarchy.contains(id))
            .map(|(id, _)| id)
    }

    /// The node's parent, unless it is a root.
    pub fn parent(&self, id: NodeId) -> Option<NodeId> {
        *self.hierarchy.parents().get(id.index())?
    }

    /// The node's children, in scene order.
    pub fn children(&self, id: NodeId) -> impl Iterator<Item = NodeId> + use<> {
        BTreeSet::from_iter(self.hierarchy.children(id)).into_iter()
    }

    /// The node and all its descendants, in scene order.
    pub fn branch(&self, id: NodeId) -> Vec<NodeId> {
        self.hierarchy.branch(id)
    }

    /// The node, its parent, and so on up to its root.
    fn ancestors(&self, id: NodeId) -> impl Iterator<Item = &Node> {
        std::iter::successors(Some(id), |&id| self.parent(id)).filter_map(|id| self.node(id))
    }

    /// The node's [`label`](Node::label), or else that of its nearest ancestor that has one.
    pub fn label(&self, id: NodeId) -> Option<i32> {
        self.ancestors(id).find_map(|node| node.label)
    }

    /// Whether the node or one of its ancestors is [`hidden`](Node::hidden).
    pub fn is_hidden(&self, id: NodeId) -> bool {
        self.ancestors(id).any(|node| node.hidden)
    }

    /// The nodes that are not [hidden](Self::is_hidden), in scene order.
    pub fn visible_nodes(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        let mut is_hidden = Vec::with_capacity(self.nodes.len());
        self.nodes().filter(move |&(id, node)| {
            let hidden = node.hidden || self.parent(id).is_some_and(|it| is_hidden[it.index()]);
            is_hidden.push(hidden);
            !hidden
        })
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
        let transforms: Vec<_> = self.ancestors(id).map(|node| node.transform).collect();
        (transforms.into_iter().rev())
            .reduce(|world_from_parent, transform| world_from_parent * transform)
            .unwrap_or_default()
    }

    /// `world_from_node` for every node, indexed by [`NodeId::index`].
    pub fn world_transforms(&self) -> Vec<Transform> {
        let mut transforms: Vec<Transform> = Vec::with_capacity(self.nodes.len());
        for (node, parent) in self.nodes.iter().zip(self.hierarchy.parents()) {
            let world_from_node = match parent {
                Some(parent) => transforms[parent.index()] * node.transform,
                None => node.transform,
            };
            transforms.push(world_from_node);
        }
        transforms
    }

    /// A world-space bounding box of all meshes and particles that are not hidden. For a rotated object it is
    /// larger than necessary, unlike [`tight_bounds`](Self::tight_bounds).
    pub fn bounds(&self) -> Bounds {
        let transforms = self.world_transforms();
        let of_node = |(id, node): (NodeId, &Node)| {
            let meshes = node.parts.iter().map(|part| part.mesh.bounds());
            let local = meshes.chain(node.particles.iter().map(|particles| particles.bounds()));
            local
                .fold(Bounds::EMPTY, Bounds::union)
                .transformed(&transforms[id.index()])
        };
        self.visible_nodes()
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
