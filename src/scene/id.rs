//! Node ids.

/// Identifies a node of one [`Scene`](super::Scene). Nodes are numbered in the order they were added.
///
/// An id is only that number. In another scene it refers to the node with the same number, if there is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub(crate) u32);

impl NodeId {
    /// The node's number, from 0.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}
