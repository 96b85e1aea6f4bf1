//! Getting positions ready for the builder.

use crate::math::{Bounds, DVec3, Vec3};
use crate::scene::{Node, NodeId, Part, Scene};
use hashbrown::hash_table::{Entry, HashTable};
use std::hash::BuildHasher;

/// Narrows positions to `f32` about an origin near them, and returns that too: hand it to [`place`].
///
/// The origin is zero unless they lie far from it for their extent, as survey coordinates do.
pub(crate) fn recentre(positions: &[DVec3]) -> (DVec3, Vec<Vec3>) {
    let bounds: Bounds = positions.iter().copied().collect();
    let is_far = !bounds.is_empty() && bounds.centre().abs().max_element() > 16.0 * bounds.size().max_element();
    let origin = if is_far && bounds.centre().is_finite() { bounds.centre() } else { DVec3::ZERO };
    (origin, positions.iter().map(|&position| (position - origin).as_vec3()).collect())
}

/// Puts parts whose positions count from `origin` on a node; or, if that is not zero, on a new child of it.
/// Returns the node that holds them.
pub(crate) fn place(scene: &mut Scene, node: NodeId, origin: DVec3, parts: Vec<Part>) -> NodeId {
    match scene.node_mut(node) {
        Some(holder) if origin == DVec3::ZERO => {
            holder.parts.extend(parts);
            node
        }
        holder => {
            let name = holder.map(|holder| holder.name.clone()).unwrap_or_default();
            scene.add_under(node, Node { name, parts, ..Node::default() }.at(origin))
        }
    }
}

/// The distinct positions in order of first appearance, and the index among them of each one given.
pub(crate) fn merge_equal(positions: impl IntoIterator<Item = Vec3>) -> (Vec<Vec3>, Vec<u32>) {
    // On a closed surface, six corners meet at a point on average.
    let positions = positions.into_iter();
    let expected = positions.size_hint().0 / 6;
    merge_equal_expecting(expected, positions)
}

/// Growing the table costs more than filling it, so it helps to know about how many are distinct.
pub(super) fn merge_equal_expecting(expected: usize, positions: impl Iterator<Item = Vec3>) -> (Vec<Vec3>, Vec<u32>) {
    // Adding zero makes -0 and 0 one number.
    let bits = |position: Vec3| (position + 0.0).to_array().map(f32::to_bits);
    let hasher = hashbrown::DefaultHashBuilder::default();
    let hash = |[x, y, z]: [u32; 3]| hasher.hash_one((x, y, z));

    let mut distinct: Vec<Vec3> = Vec::with_capacity(expected);
    let mut table = HashTable::with_capacity(expected);
    let indices = positions.map(|position| {
        let known = |&index: &u32| bits(distinct[index as usize]);
        let key = bits(position);
        match table.entry(hash(key), |index| known(index) == key, |index| hash(known(index))) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                distinct.push(position);
                *entry.insert(distinct.len() as u32 - 1).get()
            }
        }
    });
    let indices = indices.collect();
    (distinct, indices)
}
