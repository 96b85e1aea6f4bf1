//! The index lists of `<triangles>`, `<polylist>` and the other primitive elements.

use super::document::Element;
use crate::import::mesh::{Faces, Polygons};
use crate::import::messages::Result;

/// A primitive's topology, and its indices. Each face-vertex has `stride` indices, one for each input offset.
pub(super) fn faces(primitive: Element, stride: usize) -> Result<(Faces, Vec<u32>)> {
    let mut indices = Vec::new();
    // The outer boundaries and the holes of polygons, or the strips.
    let mut rings = Polygons::default();
    let with_holes = |child| {
        std::iter::once(child).chain(Element::children(child).filter(move |_| child.tag() == "ph"))
    };
    for ring in primitive
        .children()
        .flat_map(with_holes)
        .filter(|ring| matches!(ring.tag(), "p" | "h"))
    {
        let ring_indices = ring.indices()?;
        if !ring_indices.len().is_multiple_of(stride) {
            let count = ring_indices.len();
            return Err(ring.invalid(format_args!(
                "{count} indices are not a multiple of the {stride} that each vertex needs"
            )));
        }
        if ring.tag() == "h" {
            rings.holes.push(rings.sizes.len() as u32);
        }
        rings.sizes.push((ring_indices.len() / stride) as u32);
        if indices.is_empty() {
            indices = ring_indices
        } else {
            indices.extend(ring_indices)
        }
    }

    let vertex_count = indices.len() / stride;
    let vcount = primitive
        .child("vcount")
        .map(Element::indices)
        .transpose()?
        .filter(|sizes| !sizes.is_empty());
    let declared = primitive.count_attribute("count");
    let (found, faces) = match (primitive.tag(), vcount) {
        ("triangles", _) => (vertex_count / 3, Faces::Triangles),
        ("lines", _) => (vertex_count / 2, Faces::Lines),
        ("tristrips", _) => (rings.sizes.len(), Faces::Strips(rings.sizes)),
        ("trifans", _) => (rings.sizes.len(), Faces::Fans(rings.sizes)),
        ("linestrips", _) => (rings.sizes.len(), Faces::LineStrips(rings.sizes)),
        (_, Some(sizes)) => {
            if sizes.iter().copied().map(u64::from).sum::<u64>() < vertex_count as u64 {
                primitive.warn(
                    "there are ring_indices indices than <vcount> accounts for; the rest are left out",
                );
            }
            (sizes.len(), Faces::polygons(sizes))
        }
        ("polylist", None) if rings.sizes.len() == 1 && vertex_count > 0 => {
            let count = declared.filter(|&count| vertex_count.is_multiple_of(count));
            let count = count.ok_or_else(|| primitive.invalid("the polylist has no <vcount>"))?;
            primitive
                .warn("a polylist has no <vcount>; its polygons are assumed to have equal sizes");
            (
                count,
                Faces::polygons(vec![(vertex_count / count) as u32; count]),
            )
        }
        _ => (
            rings.sizes.len() - rings.holes.len(),
            Faces::Polygons(rings),
        ),
    };
    if declared.is_some_and(|declared| declared != found && (declared, vertex_count) != (0, 0)) {
        primitive.warn(format_args!(
            "the count of a <{}> does not fit its indices; the indices are used",
            primitive.tag()
        ));
    }
    Ok((faces, indices))
}
