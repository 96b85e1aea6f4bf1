//! The parent and children of each node, and the free list of slots whose nodes were removed.
//!
//! A new node takes the lowest free slot after its parent's. So a parent always precedes its children, and the
//! number of slots is bounded by the number of live nodes and their depth, whatever was added and removed before.

use super::NodeId;
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default)]
pub(super) struct Hierarchy {
    /// `None` for a root, and for a free slot.
    parents: Vec<Option<NodeId>>,
    links: Vec<Links>,
    free: BTreeSet<NodeId>,
}

/// The children of a node form a doubly linked list, so that removing one takes constant time.
#[derive(Clone, Copy, Debug, Default)]
struct Links {
    first_child: Option<NodeId>,
    previous_sibling: Option<NodeId>,
    next_sibling: Option<NodeId>,
}

impl Hierarchy {
    /// The parent of each slot.
    pub fn parents(&self) -> &[Option<NodeId>] {
        &self.parents
    }

    pub fn contains(&self, id: NodeId) -> bool {
        id.index() < self.parents.len() && !self.free.contains(&id)
    }

    /// Allocates the lowest free slot after `after`, which is `parent` or a later node, or else a new slot.
    pub fn allocate(&mut self, parent: Option<NodeId>, after: Option<NodeId>) -> NodeId {
        let id = match self.free.range(after.unwrap_or(NodeId(0))..).next() {
            Some(&id) => {
                self.free.remove(&id);
                id
            }
            None => {
                self.parents.push(None);
                self.links.push(Links::default());
                NodeId(self.parents.len() as u32 - 1)
            }
        };
        self.parents[id.index()] = parent;
        if let Some(parent) = parent
            && let Some(next) = self.links[parent.index()].first_child.replace(id)
        {
            self.links[id.index()].next_sibling = Some(next);
            self.links[next.index()].previous_sibling = Some(id);
        }
        id
    }

    /// Frees the slots of a node and its descendants, and returns them in ascending order.
    /// Free slots at the end are dropped.
    pub fn free_branch(&mut self, id: NodeId) -> Vec<NodeId> {
        let branch = self.branch(id);
        if branch.is_empty() {
            return branch;
        }
        let Links {
            previous_sibling,
            next_sibling,
            ..
        } = self.links[id.index()];
        if let Some(next) = next_sibling {
            self.links[next.index()].previous_sibling = previous_sibling;
        }
        if let Some(previous) = previous_sibling {
            self.links[previous.index()].next_sibling = next_sibling;
        } else if let Some(parent) = self.parents[id.index()] {
            self.links[parent.index()].first_child = next_sibling;
        }
        for &id in &branch {
            self.parents[id.index()] = None;
            self.links[id.index()] = Links::default();
            self.free.insert(id);
        }
        while (self.free.last()).is_some_and(|last| last.index() + 1 == self.parents.len()) {
            self.free.pop_last();
            self.parents.pop();
            self.links.pop();
        }
        branch
    }

    /// The children of a node, newest first.
    pub fn children(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let first = self.links.get(id.index()).and_then(|it| it.first_child);
        std::iter::successors(first, |child| self.links[child.index()].next_sibling)
    }

    /// A node and its descendants, in ascending order.
    pub fn branch(&self, id: NodeId) -> Vec<NodeId> {
        let mut branch = Vec::from_iter(self.contains(id).then_some(id));
        let mut visited = 0;
        while let Some(&parent) = branch.get(visited) {
            branch.extend(self.children(parent));
            visited += 1;
        }
        branch.sort_unstable();
        branch
    }
}

#[cfg(feature = "serialise")]
impl Hierarchy {
    pub fn to_parts(&self) -> (&[Option<NodeId>], &BTreeSet<NodeId>) {
        (&self.parents, &self.free)
    }

    pub fn from_parts((parents, free): (Vec<Option<NodeId>>, BTreeSet<NodeId>)) -> Option<Self> {
        let mut hierarchy = Self::default();
        for (id, parent) in (0..).map(NodeId).zip(parents) {
            if parent.is_some_and(|it| it >= id || free.contains(&it) || free.contains(&id)) {
                return None;
            }
            hierarchy.allocate(parent, None);
        }
        let is_in_range = free.iter().all(|&id| hierarchy.contains(id));
        is_in_range.then_some(Self { free, ..hierarchy })
    }
}
