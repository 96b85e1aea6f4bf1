//! Adds nodes to a scene, and removes them.

use super::{Anchor, Figure, Node, NodeId, Overlay, Place, Scene};

impl Scene {
    /// Adds a root.
    pub fn add(&mut self, node: Node) -> NodeId {
        self.add_under(None, node)
    }

    /// Adds a child of `parent`. With no parent, or one that is not in this scene, the node is a root.
    pub fn add_under(&mut self, parent: impl Into<Option<NodeId>>, node: Node) -> NodeId {
        let parent = parent.into().filter(|&id| self.hierarchy.contains(id));
        let id = self.hierarchy.allocate(parent, parent);
        self.store(id, node);
        id
    }

    /// Moves a node into the slot that was just allocated for it.
    fn store(&mut self, id: NodeId, node: Node) {
        if node.refers_to_nodes() {
            self.referrers.insert(id);
        }
        match self.nodes.get_mut(id.index()) {
            Some(slot) => *slot = node,
            None => self.nodes.push(node),
        }
    }

    /// Inserts a whole scene, such as a loaded model, under `parent`. Its animations keep their
    /// state.
    ///
    /// Returns a new node that is the parent of the model's roots. Its transform converts the model's
    /// axes to this scene's. The model's nodes come after it in their original order:
    /// [`branch`](Self::branch) lists them. The model's viewports and overlays are dropped.
    pub fn insert(&mut self, parent: impl Into<Option<NodeId>>, mut model: Scene) -> NodeId {
        let world_from_model = self.axes.world_from_model(model.axes);
        let root = self.add_under(parent, Node::default().with_transform(world_from_model));
        let mut new_ids = vec![NodeId::NONE; model.nodes.len()];
        let mut previous = root;
        for (id, _) in model.nodes() {
            if model.hierarchy.contains(id) {
                let parent = model.parent(id).map_or(root, |it| new_ids[it.index()]);
                previous = self.hierarchy.allocate(Some(parent), Some(previous));
                new_ids[id.index()] = previous;
            }
        }
        let renumbered = |id: NodeId| new_ids.get(id.index()).copied().unwrap_or(NodeId::NONE);
        for (mut node, &id) in model.nodes.into_iter().zip(&new_ids) {
            if id != NodeId::NONE {
                node.map_references(renumbered);
                self.store(id, node);
            }
        }
        for animation in &mut model.animations {
            animation.channels.retain_mut(|channel| {
                channel.node = renumbered(channel.node);
                channel.node != NodeId::NONE
            });
        }
        self.animations.append(&mut model.animations);
        root
    }

    /// Removes a node and all its descendants, and returns their ids in ascending order. Nodes that are
    /// added later reuse these ids. The ids of other nodes do not change.
    ///
    /// Their animation channels, viewports and overlays are removed too, and so is any animation that then has
    /// no channel.
    pub fn remove(&mut self, id: NodeId) -> Vec<NodeId> {
        let removed = self.hierarchy.free_branch(id);
        if removed.is_empty() {
            return removed;
        }
        self.clear_nodes(&removed);
        self.nodes.truncate(self.hierarchy.parents().len());

        let is_kept = |id: NodeId| removed.binary_search(&id).is_err();
        self.animations.retain(|it| !it.channels.is_empty());
        self.viewports.retain(|it| is_kept(it.camera));
        self.overlays.retain(|it| anchor_nodes(it).all(is_kept));
        for referrer in &self.referrers {
            self.nodes[referrer.index()]
                .map_references(|id| if is_kept(id) { id } else { NodeId::NONE });
        }
        removed
    }

    /// Empties a node and all its descendants, and releases their meshes and textures. Each becomes
    /// [`Node::default`], keeps its id and its parent, and is no longer animated.
    pub fn clear_branch(&mut self, id: NodeId) {
        self.clear_nodes(&self.branch(id));
    }

    fn clear_nodes(&mut self, ascending: &[NodeId]) {
        for id in ascending {
            self.nodes[id.index()] = Node::default();
            self.referrers.remove(id);
        }
        for animation in &mut self.animations {
            (animation.channels).retain(|channel| ascending.binary_search(&channel.node).is_err());
        }
    }
}

/// The nodes that an overlay follows.
fn anchor_nodes(overlay: &Overlay) -> impl Iterator<Item = NodeId> {
    let end = match overlay.figure {
        Figure::Line { to, .. } => Some(to),
        _ => None,
    };
    let node = |place: Place| match place.anchor {
        Anchor::Point { node, .. } => node,
        Anchor::Picture(_) => None,
    };
    std::iter::once(overlay.place).chain(end).filter_map(node)
}
