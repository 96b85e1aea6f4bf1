//! Node ids.

/// Identifies a node of one [`Scene`](super::Scene). Nodes are numbered in the order they were added, except
/// that the numbers of removed nodes are reused.
///
/// An id is only that number. In another scene it refers to the node with the same number, if there is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct NodeId(pub(crate) u32);

impl NodeId {
    /// No scene has this node. It replaces references to a node that was removed.
    pub(crate) const NONE: Self = Self(u32::MAX);

    /// The id with this number, as data outputs give it.
    pub const fn from_index(index: u32) -> Self {
        Self(index)
    }

    /// The node's number, from 0.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}
