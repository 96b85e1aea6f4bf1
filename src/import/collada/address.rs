//! Resolves the target address of an animation channel.
//!
//! An address is an id, then a path of scoped identifiers (sids), then an optional member or indices:
//! `arm/rotateZ.ANGLE`, `arm/hand/transform(3)(0)` or `face-weights(2)`. Each sid is searched breadth first
//! among the descendants of the element before it.

use super::assemble::Placements;
use super::document::Element;
use super::plan::Plan;
use super::source::ARRAYS;
use crate::import::Limit;
use crate::scene::{NodeId, Operation, Scene, Target};
use hashbrown::HashMap;
use std::collections::VecDeque;

/// The maximum number of slashes that are examined in an address.
const MAX_SEGMENTS: usize = 64;

/// What an address refers to.
pub(super) enum Address<'r> {
    /// The same values in each of these nodes.
    Values(&'r [NodeId], Target),
    /// Something that is not in the scene.
    Unused,
    /// Something that cannot be animated, such as "materials".
    Unsupported(&'static str),
}

pub(super) struct Resolver<'r, 'a> {
    scene: &'r mut Scene,
    plan: &'r Plan<'a>,
    placements: &'r Placements<'a>,
    /// For each template that has been searched, the index of each operation by its sid.
    operations_by_sid: HashMap<usize, HashMap<&'a str, usize>>,
}

impl<'r, 'a> Resolver<'r, 'a> {
    pub fn new(scene: &'r mut Scene, plan: &'r Plan<'a>, placements: &'r Placements<'a>) -> Self {
        Self {
            scene,
            plan,
            placements,
            operations_by_sid: HashMap::new(),
        }
    }

    /// Resolves an address that is written in `channel`. A node that it selects gets a rig.
    pub fn resolve(&mut self, channel: Element<'a>, address: &str) -> Option<Address<'r>> {
        let address = address.trim_start_matches('#');
        // An id must not contain a slash, but exporters make ids from names that do. So each split is tried.
        let slashes = address.match_indices('/').take(MAX_SEGMENTS);
        let splits = slashes.map(|(slash, _)| (&address[..slash], &address[slash + 1..]));
        splits.chain([(address, "")]).find_map(|(id, path)| {
            match channel.lookup(id, &["node", "visual_scene"]) {
                Some(scope) if !path.is_empty() => self.follow_path(scope, path),
                _ => self
                    .morph_weight(channel, id, address)
                    .or_else(|| unsupported(channel, id)),
            }
        })
    }

    fn morph_weight(&self, channel: Element<'a>, id: &str, address: &str) -> Option<Address<'r>> {
        let (id, _) = split_indices(id);
        let element = channel.lookup(id, &[&["source", "controller"], ARRAYS].concat())?;
        let enclosing = || element.ancestors().find(|it| it.tag() == "morph");
        let morph = element.child("morph").or_else(enclosing)?;
        let Some(nodes) = self.placements.of_morph.get(&morph) else {
            return Some(Address::Unused);
        };
        let (_, indices) = split_indices(address);
        let first = indices.first().copied().unwrap_or(0);
        Some(Address::Values(nodes, Target::Weights { first }))
    }

    /// Follows a path of sids from a node or a visual scene to a transform.
    fn follow_path(&mut self, mut scope: Element<'a>, mut path: &str) -> Option<Address<'r>> {
        for _ in 0..MAX_SEGMENTS {
            // The whole path is tried first, because exporters also put slashes in sids.
            if let Some(address) = self.transform_of(scope, path) {
                return Some(address);
            }
            let Some((sid, rest)) = path.split_once('/') else {
                break;
            };
            if !sid.is_empty() {
                scope = nodes_below(scope).find(|node| node.attribute("sid") == Some(sid))?;
            }
            path = rest;
        }
        if scope.tag() == "node" && !self.plan.by_element.contains_key(&scope) {
            return Some(Address::Unused);
        }
        if path == "visibility" {
            return Some(Address::Unsupported("visibility"));
        }
        nodes_below(scope).find_map(|node| self.transform_of(node, path))
    }

    /// Values in one of a node's own transforms, such as `rotateZ.ANGLE`.
    fn transform_of(&mut self, node: Element<'a>, selector: &str) -> Option<Address<'r>> {
        let template_index = *self.plan.by_element.get(&node)?;
        let template = &self.plan.templates[template_index];
        let by_sid = self
            .operations_by_sid
            .entry(template_index)
            .or_insert_with(|| {
                // In reverse, so that the first of two equal sids is kept.
                let sids = template.sids.iter().enumerate().rev();
                sids.map(|(index, &sid)| (sid, index)).collect()
            });

        let (name, indices) = split_indices(selector);
        let (sid, member) = match name.rsplit_once('.') {
            Some(split) if !by_sid.contains_key(name) => split,
            _ => (name, ""),
        };
        let index = *by_sid.get(sid)?;
        let first = match (member.to_ascii_uppercase().as_str(), indices.as_slice()) {
            // Exporters give a matrix's column, then its row.
            (_, &[column, row]) => row.checked_mul(4)?.checked_add(column)?,
            (_, &[first]) => first,
            ("" | "X" | "AXIS", _) => 0,
            ("Y", _) => 1,
            ("Z", _) => 2,
            ("ANGLE", _) if matches!(template.operations[index], Operation::Shear(_)) => 0,
            ("ANGLE" | "W", _) => 3,
            _ => return None,
        };

        let nodes = &self.placements.of_template[template_index];
        for &id in nodes {
            if let Some(node) = self.scene.node_mut(id) {
                let rig = node.rig.get_or_insert_default();
                if rig.operations.is_empty() {
                    rig.operations.clone_from(&template.operations);
                }
            }
        }
        Some(Address::Values(nodes, Target::Operation { index, first }))
    }
}

/// Classifies an id that belongs to a material, a light or a camera.
fn unsupported<'r>(channel: Element, id: &str) -> Option<Address<'r>> {
    let element = channel.lookup(id, &["effect", "material", "light", "camera"])?;
    Some(match element.tag() {
        _ if !element.was_read() => Address::Unused,
        "light" => Address::Unsupported("lights"),
        "camera" => Address::Unsupported("cameras"),
        _ => Address::Unsupported("materials"),
    })
}

/// The `<node>` descendants of an element, breadth first.
///
/// Many channels can search one large subtree, so the search counts towards [`Limit::UnpackedSize`].
/// It ends early if that limit is passed, and the next check of the limit reports the error.
fn nodes_below(scope: Element<'_>) -> impl Iterator<Item = Element<'_>> {
    const BYTES_PER_ELEMENT: usize = 32;
    let mut queue = VecDeque::new();
    let mut previous = scope;
    std::iter::from_fn(move || {
        let bytes = previous.children().count() * BYTES_PER_ELEMENT;
        scope.context().spend(Limit::UnpackedSize, bytes).ok()?;
        queue.extend(previous.children_named("node"));
        previous = queue.pop_front()?;
        Some(previous)
    })
}

/// Splits `name(1)(2)` into the name and the numbers.
fn split_indices(mut address: &str) -> (&str, Vec<usize>) {
    let mut indices = Vec::new();
    while let Some((rest, index)) = address
        .strip_suffix(')')
        .and_then(|address| address.rsplit_once('('))
        && let Ok(index) = index.parse()
    {
        indices.push(index);
        address = rest;
    }
    indices.reverse();
    (address, indices)
}
