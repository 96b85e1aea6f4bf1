//! Recentres positions that are far from the origin, so that they keep their precision as `f32`.

use super::chunks::vectors;
use crate::math::{DVec3, Vec3};
use crate::scene::{Node, NodeId, Part, Scene};

/// Converts positions to `f32`, relative to a nearby origin. Pass that origin to [`place`].
///
/// The origin is zero unless their distance from it is large compared with their extent, as with survey coordinates.
pub(crate) fn recentre(positions: &[DVec3]) -> (DVec3, Vec<Vec3>) {
    let origin = origin_for(positions, 16.0);
    (
        origin,
        vectors(positions.len(), |index| {
            (positions[index] - origin).as_vec3()
        }),
    )
}

/// The same for positions that are `f32` already, which only gain from it at a much greater distance.
pub(crate) fn recentre_f32(positions: &mut [Vec3]) -> DVec3 {
    let origin = origin_for(positions, 1024.0);
    if origin != DVec3::ZERO {
        for position in positions {
            *position -= origin.as_vec3();
        }
    }
    origin
}

/// The median position, with zero on each axis where the median is at most `min_ratio` times the extent.
///
/// The median of a small sample is cheap, and an outlier does not move it.
fn origin_for<T: Copy + Into<DVec3>>(positions: &[T], min_ratio: f64) -> DVec3 {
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
    let value_at_rank = |rank: usize, measure: &dyn Fn(&DVec3) -> f64| {
        *sample
            .iter()
            .map(measure)
            .collect::<Vec<_>>()
            .select_nth_unstable_by(rank, f64::total_cmp)
            .1
    };
    let median = DVec3::from_array(
        [0, 1, 2].map(|axis| value_at_rank(last / 2, &|position| position[axis])),
    );
    let extent = value_at_rank(last - sample.len() / 4, &|&position| {
        (position - median).abs().max_element()
    });
    median.map(|coordinate| {
        if coordinate.abs() > min_ratio * extent {
            coordinate
        } else {
            0.0
        }
    })
}

/// Adds parts whose positions are relative to `origin` to a node, or to a new child if `origin` is not zero.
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
