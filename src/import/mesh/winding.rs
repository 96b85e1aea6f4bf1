//! Reverses stored normals that point to the back of their triangles.
//!
//! The winding decides which side of a triangle is its front, and the shader negates the normal on the back.
//! A normal that opposes the winding therefore points away from the viewer on both sides.

use super::chunks::GRAIN;
use super::weld::{Splitter, Vertices};
use crate::math::DVec3;
use crate::scene::MeshData;
use rayon::prelude::*;

/// How a triangle's vertex normals relate to its geometric normal.
#[derive(Clone, Copy, PartialEq)]
enum Agreement {
    /// They point to its front, or it has no area.
    Agree,
    /// They all point to its back.
    Oppose,
    /// Their mean is more than 60 degrees from both its front and its back.
    Unrelated,
}

/// Makes the normals agree with the winding. Returns the fraction of the triangles that were changed.
pub(super) fn reverse_opposed_normals(vertices: &mut Vertices) -> f64 {
    let data = &vertices.data;
    let agreements: Vec<Agreement> = (data.indices.as_chunks().0.par_iter())
        .with_min_len(GRAIN)
        .map(|triangle| agreement(data, triangle))
        .collect();
    let count = |kind| agreements.iter().filter(|&&it| it == kind).count();
    let opposed = count(Agreement::Oppose);
    // Artists give foliage and hair normals that ignore the triangles. Those are kept.
    if opposed == 0 || count(Agreement::Unrelated) > agreements.len() / 5 {
        return 0.0;
    }

    let mut splitter = Splitter::new(vec![false; data.positions.len()]);
    for corner in 0..data.indices.len() {
        let is_opposed = agreements[corner / 3] == Agreement::Oppose;
        splitter.set(data, corner as u32, is_opposed);
    }
    for (vertex, is_opposed) in splitter.finish(vertices).into_iter().enumerate() {
        if is_opposed {
            vertices.data.normals[vertex] *= -1.0;
            // The bitangent is sign * (normal x tangent), and must not change.
            if let Some([.., sign]) = vertices.data.tangents.get_mut(vertex) {
                *sign = -*sign;
            }
        }
    }
    opposed as f64 / agreements.len() as f64
}

fn agreement(data: &MeshData, triangle: &[u32; 3]) -> Agreement {
    let [a, b, c] = triangle.map(|vertex| data.positions[vertex as usize].as_dvec3());
    let normals = triangle.map(|vertex| data.normals[vertex as usize].as_dvec3());
    let front = (b - a).cross(c - a);
    let sum: DVec3 = normals.iter().sum();
    // cos² < 1/4, without a square root.
    if 4.0 * sum.dot(front) * sum.dot(front) < sum.length_squared() * front.length_squared() {
        Agreement::Unrelated
    } else if sum.dot(front) < 0.0 && normals.iter().all(|normal| normal.dot(front) <= 0.0) {
        Agreement::Oppose
    } else {
        Agreement::Agree
    }
}
