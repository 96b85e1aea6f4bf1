//! The hierarchy of nodes.

use super::{Animation, Camera, Node, NodeId, Overlay, View, Viewport};
use crate::math::{Axes, Bounds, Rect, Transform};
use std::sync::Arc;

/// Everything that a renderer draws, as it stands at one moment.
///
/// A parent always comes before its children, so the hierarchy can hold no cycle. Nodes keep their place and
/// their [`NodeId`] for good: [`clear_branch`](Self::clear_branch) empties some, and they can be filled again.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// The handedness and up axis of the world.
    pub axes: Axes,
    /// The scene's own division of the picture between its cameras, if it has one.
    pub viewports: Vec<Viewport>,
    /// Text and other flat figures, drawn in order over the finished picture.
    pub overlays: Vec<Overlay>,
    /// What can move. [`set_time`](Self::set_time) poses the scene by those that are playing.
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
        self.parents.push(
            parent
                .into()
                .filter(|parent| parent.index() < self.nodes.len()),
        );
        self.nodes.push(node);
        NodeId(self.nodes.len() as u32 - 1)
    }

    /// Places a whole scene, such as a loaded model, under `parent`, with its animations playing as they were.
    ///
    /// Returns the new node that holds it, whose transform stands it upright in this scene's axes. The
    /// model's nodes follow that one in their own order. Its viewports and overlays are left out.
    pub fn insert(&mut self, parent: impl Into<Option<NodeId>>, mut model: Scene) -> NodeId {
        let root = self.add_under(
            parent,
            Node::default().with_transform(self.axes.world_from_model(model.axes)),
        );
        let renumbered = |id: NodeId| NodeId(id.0.saturating_add(root.0 + 1));
        for rig in model
            .nodes
            .iter_mut()
            .filter_map(|node| node.rig.as_mut())
            .filter(|rig| !rig.joints.is_empty())
        {
            Arc::make_mut(&mut rig.joints)
                .iter_mut()
                .for_each(|joint| joint.node = renumbered(joint.node));
        }
        for channel in model
            .animations
            .iter_mut()
            .flat_map(|animation| &mut animation.channels)
        {
            channel.node = renumbered(channel.node);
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

    /// Takes a node and all under it out of the picture, and lets go of their meshes and textures.
    /// Each is left as [`Node::default`], under the same parent, and no animation moves it any more.
    pub fn clear_branch(&mut self, id: NodeId) {
        let mut cleared = vec![false; self.nodes.len()];
        for (index, (node, parent)) in self
            .nodes
            .iter_mut()
            .zip(&self.parents)
            .enumerate()
            .skip(id.index())
        {
            if index == id.index() || parent.is_some_and(|parent| cleared[parent.index()]) {
                (*node, cleared[index]) = (Node::default(), true);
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

    /// `known` has the answers for the first nodes, which spare the climb past them.
    fn nearest_name<'a>(&'a self, id: NodeId, known: &[&'a str]) -> &'a str {
        let own = |id| {
            self.node(id)
                .map(|node| node.name.as_str())
                .filter(|name| !name.is_empty())
        };
        let mut lineage = std::iter::successors(Some(id), |&id| self.parent(id));
        lineage
            .find_map(|id| known.get(id.index()).copied().or_else(|| own(id)))
            .unwrap_or_default()
    }

    /// `world_from_node` for one node. For many, use [`world_transforms`](Self::world_transforms).
    /// It is the identity for an id that this scene lacks.
    pub fn world_from_node(&self, id: NodeId) -> Transform {
        let lineage: Vec<_> = std::iter::successors(Some(id), |&id| self.parent(id)).collect();
        let transforms = lineage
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
            transforms.push(parent.map_or(node.transform, |parent| {
                transforms[parent.index()] * node.transform
            }));
        }
        transforms
    }

    /// A world-space box around all meshes and particles. It is loose round a turned object, unlike
    /// [`tight_bounds`](Self::tight_bounds).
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

    /// The camera that a node holds, posed in the world.
    pub fn camera(&self, id: NodeId) -> Option<Camera> {
        let camera = self.node(id)?.camera.as_deref()?;
        Some(camera.moved_by(&self.world_from_node(id)))
    }

    /// The scene's cameras in scene order, posed in the world.
    pub fn cameras(&self) -> impl Iterator<Item = (NodeId, Camera)> {
        self.nodes()
            .filter_map(|(id, _)| Some((id, self.camera(id)?)))
    }

    /// The scene's [`viewports`](Self::viewports) laid over a picture. Those without a camera are left out.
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
