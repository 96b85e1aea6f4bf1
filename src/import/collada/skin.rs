//! `<skin>`: joint names, inverse bind matrices and vertex weights.

use super::document::Element;
use super::geometry::Primitive;
use super::operation::operation;
use super::source::{input, names_of, numbers_of, source_of};
use crate::import::mesh::ABSENT;
use crate::import::messages::Result;
use crate::math::Transform;
use crate::scene::{Influences, Operation};
use hashbrown::HashMap;

/// A skin. The joint index `joints.len()` means that a vertex stays in the bind shape.
pub(super) struct Skin {
    pub bind_shape: Transform,
    /// Each joint's name and inverse bind matrix.
    pub joints: Vec<(String, Transform)>,
    /// Whether the names are ids, from an `<IDREF_array>`, instead of sids.
    pub names_are_ids: bool,
    /// Position `p` has the joint indices and weights `pairs[starts[p]..starts[p + 1]]`.
    starts: Vec<usize>,
    pairs: Vec<(u32, f32)>,
}

impl Skin {
    pub fn read(skin: Element, position_count: usize) -> Result<Self> {
        let bind_shape = match skin.child("bind_shape_matrix") {
            Some(element) => operation(element)?,
            None => None,
        };
        let joints = read_joints(skin)?;
        let names = source(skin, "vertex_weights", "JOINT").or(source(skin, "joints", "JOINT"));

        let table = skin.child("vertex_weights").unwrap_or(skin);
        let list = |tag| table.child(tag).map_or(Ok(Vec::new()), Element::indices);
        let counts = list("vcount")?;
        let weights = numbers_of(source(skin, "vertex_weights", "WEIGHT"))?;
        let pairs = read_pairs(table, &list("v")?, &weights, joints.len())?;
        let mut starts = vec![0];
        let mut total = 0usize;
        for &count in &counts {
            total = total.saturating_add(count as usize);
            starts.push(total);
        }
        if counts.len() < position_count || total > pairs.len() {
            table.warn(
                "a skin has weights for only some of its vertices; the rest stay in the bind pose",
            );
        }
        Ok(Self {
            bind_shape: bind_shape.map_or(Transform::IDENTITY, |matrix| matrix.transform()),
            joints,
            names_are_ids: names.is_some_and(|source| source.child("IDREF_array").is_some()),
            starts,
            pairs,
        })
    }

    /// The joint indices and weights of one position.
    pub fn weights_of(&self, position: u32) -> &[(u32, f32)] {
        let position = position as usize;
        match self.starts.get(position..position + 2) {
            Some(&[start, end]) => self.pairs.get(start..end).unwrap_or_default(),
            _ => &[],
        }
    }

    pub fn influences(&self, primitive: &Primitive) -> Influences {
        let unbound = [(self.joints.len() as u32, 1.0)];
        let mut influences = Influences::default();
        for &position in &primitive.sources {
            let pairs = self.weights_of(position);
            if pairs.iter().any(|&(_, weight)| weight > 0.0) {
                influences.push(pairs.iter().copied());
            } else {
                influences.push(unbound);
            }
        }
        influences
    }
}

/// The source of an input in one of a skin's child elements.
fn source<'a>(skin: Element<'a>, child: &str, semantic: &str) -> Option<Element<'a>> {
    source_of(input(skin.child(child)?, semantic)?, skin)
}

/// Each joint's name and inverse bind matrix, in the order that the vertex weights use.
fn read_joints(skin: Element) -> Result<Vec<(String, Transform)>> {
    let matrix_order = source(skin, "joints", "JOINT");
    let weight_order = source(skin, "vertex_weights", "JOINT");
    let mut names = names_of(matrix_order.or(weight_order))?;
    let numbers = numbers_of(source(skin, "joints", "INV_BIND_MATRIX"))?;
    let (matrices, _) = numbers.as_chunks::<16>();
    let mut matrices: Vec<_> = (0..names.len()).map(|joint| matrices.get(joint)).collect();
    if matrix_order.is_some() && weight_order.is_some() && matrix_order != weight_order {
        let by_name: HashMap<_, _> = names.into_iter().zip(matrices).collect();
        names = names_of(weight_order)?;
        matrices = names.iter().map(|name| *by_name.get(name)?).collect();
    }
    if matrices.contains(&None) {
        skin.warn("a skin has fewer inverse bind matrices than joints; the rest are the identity");
    }
    let transforms = matrices.into_iter().map(|matrix| match matrix {
        Some(&rows) => Operation::Matrix(rows).transform(),
        None => Transform::IDENTITY,
    });
    Ok(names.into_iter().zip(transforms).collect())
}

/// Converts the indices in `<v>` to pairs of a joint index and a weight.
fn read_pairs(
    table: Element,
    indices: &[u32],
    weights: &[f64],
    joint_count: usize,
) -> Result<Vec<(u32, f32)>> {
    let offset = |input: Element| input.count_attribute("offset").unwrap_or(0);
    let stride = 1 + table.children_named("input").map(offset).max().unwrap_or(0);
    let [joint_offset, weight_offset] =
        ["JOINT", "WEIGHT"].map(|semantic| input(table, semantic).map_or(0, offset));
    let out_of_range = |what, index: u32, count| {
        let index = index as i32;
        table.invalid(format_args!(
            "{what} index {index} is out of range: there are {count} {what}s"
        ))
    };
    let mut pairs = Vec::new();
    for row in indices.chunks_exact(stride) {
        let Some(&weight) = weights.get(row[weight_offset] as usize) else {
            return Err(out_of_range("weight", row[weight_offset], weights.len()));
        };
        let joint = match row[joint_offset] {
            ABSENT => joint_count as u32,
            joint if (joint as usize) < joint_count => joint,
            joint => return Err(out_of_range("joint", joint, joint_count)),
        };
        pairs.push((joint, weight as f32));
    }
    Ok(pairs)
}
