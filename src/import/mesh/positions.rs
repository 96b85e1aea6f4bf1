//! Getting positions ready for the builder.

use super::chunks::vectors;
use crate::math::{DVec3, Vec3};
use crate::scene::{Node, NodeId, Part, Scene};

/// Narrows positions to `f32` about an origin near them, and returns that too: hand it to [`place`].
///
/// The origin is zero unless they lie far from it for their extent, as survey coordinates do.
pub(crate) fn recentre(positions: &[DVec3]) -> (DVec3, Vec<Vec3>) {
    let origin = origin_for(positions, 16.0);
    (
        origin,
        vectors(positions.len(), |index| {
            (positions[index] - origin).as_vec3()
        }),
    )
}

/// The same for positions that are `f32` already, and so gain nothing until they are much further out.
pub(crate) fn recentre_narrow(positions: &mut [Vec3]) -> DVec3 {
    let origin = origin_for(positions, 1024.0);
    if origin != DVec3::ZERO {
        positions
            .iter_mut()
            .for_each(|position| *position -= origin.as_vec3());
    }
    origin
}

/// The middle of the positions, on each axis along which that is more than `far` times their extent from zero.
///
/// Medians of a sample cost nothing, and a stray vertex does not move them.
fn origin_for<T: Copy + Into<DVec3>>(positions: &[T], far: f64) -> DVec3 {
    const SAMPLE: usize = 64;
    let sample = positions
        .iter()
        .step_by(positions.len() / SAMPLE + 1)
        .map(|&position| position.into());
    let sample: Vec<DVec3> = sample
        .filter(|position: &DVec3| position.is_finite())
        .collect();
    let Some(last) = sample.len().checked_sub(1) else {
        return DVec3::ZERO;
    };
    let ranked = |rank: usize, measure: &dyn Fn(&DVec3) -> f64| {
        *sample
            .iter()
            .map(measure)
            .collect::<Vec<_>>()
            .select_nth_unstable_by(rank, f64::total_cmp)
            .1
    };
    let middle =
        DVec3::from_array([0, 1, 2].map(|axis| ranked(last / 2, &|position| position[axis])));
    let extent = ranked(last - sample.len() / 4, &|&position| {
        (position - middle).abs().max_element()
    });
    middle.map(|along| {
        if along.abs() > far * extent {
            along
        } else {
            0.0
        }
    })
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
            scene.add_under(
                node,
                Node {
                    name,
                    parts,
                    ..Node::default()
                }
                .at(origin),
            )
        }
    }
}
