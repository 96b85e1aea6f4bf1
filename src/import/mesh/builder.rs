//! The input of the mesh builder: a mesh as its file stores it.

use super::faces::Faces;
use crate::math::{Vec2, Vec3};
use std::borrow::Cow;

/// In an attribute's indices: this corner has no value. Its normal is computed, its colour is white, and
/// its texture coordinate is (0, 0).
pub(crate) const ABSENT: u32 = u32::MAX;

/// Values, and which of them each corner uses.
#[derive(Clone, Debug)]
pub(crate) struct Attribute<'a, T: Clone> {
    pub values: Cow<'a, [T]>,
    /// One for each corner. `None` if the position indices are used.
    pub indices: Option<Cow<'a, [u32]>>,
}

impl<'a, T: Clone> Attribute<'a, T> {
    /// One value for each position.
    pub fn per_position(values: impl Into<Cow<'a, [T]>>) -> Self {
        Self {
            values: values.into(),
            indices: None,
        }
    }

    /// Values with an index of their own at each corner.
    pub fn indexed(values: impl Into<Cow<'a, [T]>>, indices: impl Into<Cow<'a, [u32]>>) -> Self {
        Self {
            values: values.into(),
            indices: Some(indices.into()),
        }
    }
}

/// Which edges stay sharp where a file gives no normals.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Smoothing {
    /// Those whose faces meet at more than the crease angle.
    #[default]
    ByAngle,
    /// All of them.
    Flat,
    /// Those between faces of different groups. Each corner has its group's number.
    Groups(Vec<u32>),
}

/// One mesh, as its file stores it. Set the fields that the file has, and call `build`.
///
/// Owned arrays are moved into the mesh where possible. Borrowed arrays may be shared by many meshes, and
/// each mesh copies only the values that it uses.
#[derive(Clone, Debug, Default)]
pub(crate) struct MeshBuilder<'a> {
    /// From [`recentre`](super::recentre) if the file has more than `f32`'s precision, or
    /// [`merge_equal`](super::merge_equal) if it has no indices.
    pub positions: Cow<'a, [Vec3]>,
    /// Whether they are from [`merge_equal`](super::merge_equal), so that no two are equal.
    pub merged: bool,
    /// Whether each position becomes the vertex with the same index, even if no corner uses it.
    /// No attribute may then have indices of its own.
    pub keeps_unused_positions: bool,
    /// The position index of each corner.
    pub corners: Vec<u32>,
    /// How the corners are joined.
    pub faces: Faces,
    /// Of any length. Those that are zero or not finite are computed.
    pub normals: Option<Attribute<'a, Vec3>>,
    pub tangents: Option<Attribute<'a, [f32; 4]>>,
    /// With (0, 0) at the image's top left.
    pub uv_sets: Vec<Attribute<'a, Vec2>>,
    /// In linear light.
    pub colours: Option<Attribute<'a, [f32; 4]>>,
    pub smoothing: Smoothing,
    /// With no tangents, generate them for a normal map on this set of texture coordinates.
    pub tangents_for: Option<usize>,
    /// That normal map's [`uv_transform`](crate::scene::Map::uv_transform). Generated tangents follow it.
    pub normal_map_transform: Option<[Vec2; 3]>,
}

impl MeshBuilder<'_> {
    /// A builder that borrows these vertices, and has no faces.
    pub fn borrow_vertices(&self) -> MeshBuilder<'_> {
        fn borrow<'a, T: Clone>(attribute: &'a Attribute<T>) -> Attribute<'a, T> {
            Attribute::per_position(&attribute.values[..])
        }
        MeshBuilder {
            positions: self.positions[..].into(),
            normals: self.normals.as_ref().map(borrow),
            uv_sets: self.uv_sets.iter().map(borrow).collect(),
            colours: self.colours.as_ref().map(borrow),
            ..MeshBuilder::default()
        }
    }

    pub(super) fn check_indices(&self) -> Result<(), String> {
        if u32::try_from(self.corners.len().max(self.positions.len())).is_err() {
            return Err("one mesh cannot hold more than 2^32 vertices".into());
        }
        self.faces.check(self.corners.len())?;
        let max_position_index = self.corners.iter().copied().max();
        let check = |name: &str, values: usize, indices: Option<&[u32]>| {
            let max_index = match indices {
                Some(indices) if indices.len() != self.corners.len() => {
                    return Err(format!(
                        "there are {} {name} indices for {} corners",
                        indices.len(),
                        self.corners.len()
                    ));
                }
                // Adding one wraps `ABSENT` to zero, so that it is never the maximum.
                Some(indices) => indices
                    .iter()
                    .map(|index| index.wrapping_add(1))
                    .max()
                    .and_then(|n| n.checked_sub(1)),
                None => max_position_index,
            };
            match max_index.filter(|&index| index as usize >= values) {
                Some(index) => Err(format!(
                    "{name} index {index} is out of range: there are {values} {name}s"
                )),
                None => Ok(()),
            }
        };
        check("position", self.positions.len(), None)?;
        if let Some(normals) = &self.normals {
            check("normal", normals.values.len(), normals.indices.as_deref())?;
        }
        if let Some(tangents) = &self.tangents {
            check(
                "tangent",
                tangents.values.len(),
                tangents.indices.as_deref(),
            )?;
        }
        if let Some(colours) = &self.colours {
            check("colour", colours.values.len(), colours.indices.as_deref())?;
        }
        for uvs in &self.uv_sets {
            check(
                "texture coordinate",
                uvs.values.len(),
                uvs.indices.as_deref(),
            )?;
        }
        Ok(())
    }
}
