//! A mesh as a reader hands it over.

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
    /// One for each corner. `None` if the corners' position indices serve.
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
    /// Those that bend by more than the crease angle.
    #[default]
    ByAngle,
    /// All of them.
    Flat,
    /// Those between faces of different groups. Each corner has its group's number.
    Groups(Vec<u32>),
}

/// One mesh, as its file has it. Fill in what there is, leave the rest at the default, and `build`.
///
/// Owned arrays are taken over without a copy where that is possible. Borrowed ones may be shared by many
/// meshes, and each mesh costs only what it uses.
#[derive(Clone, Debug, Default)]
pub(crate) struct MeshBuilder<'a> {
    /// From [`recentre`](super::recentre) if the file has more than `f32`'s precision, or
    /// [`merge_equal`](super::merge_equal) if it has no indices.
    pub positions: Cow<'a, [Vec3]>,
    /// Whether they are from [`merge_equal`](super::merge_equal), which saves looking for equal ones again.
    pub merged: bool,
    /// The position of each corner.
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
}

impl MeshBuilder<'_> {
    /// The same vertices without a copy, and no faces.
    pub fn lend_vertices(&self) -> MeshBuilder<'_> {
        fn lend<'a, T: Clone>(attribute: &'a Attribute<T>) -> Attribute<'a, T> {
            Attribute::per_position(&attribute.values[..])
        }
        MeshBuilder {
            positions: self.positions[..].into(),
            normals: self.normals.as_ref().map(lend),
            uv_sets: self.uv_sets.iter().map(lend).collect(),
            colours: self.colours.as_ref().map(lend),
            ..MeshBuilder::default()
        }
    }

    pub(super) fn check_indices(&self) -> Result<(), String> {
        if u32::try_from(self.corners.len().max(self.positions.len())).is_err() {
            return Err("one mesh cannot hold more than 2^32 vertices".into());
        }
        self.faces.check(self.corners.len())?;
        let greatest = self.corners.iter().copied().max();
        let check = |name: &str, values: usize, indices: Option<&[u32]>| {
            let greatest = match indices {
                Some(indices) if indices.len() != self.corners.len() => {
                    return Err(format!(
                        "there are {} {name} indices for {} corners",
                        indices.len(),
                        self.corners.len()
                    ));
                }
                // Adding one wraps `ABSENT` round to the least.
                Some(indices) => indices
                    .iter()
                    .map(|index| index.wrapping_add(1))
                    .max()
                    .and_then(|n| n.checked_sub(1)),
                None => greatest,
            };
            match greatest.filter(|&index| index as usize >= values) {
                Some(index) => Err(format!(
                    "{name} index {index} is out of range: there are {values} {name}s"
                )),
                None => Ok(()),
            }
        };
        check("position", self.positions.len(), None)?;
        self.normals
            .iter()
            .try_for_each(|it| check("normal", it.values.len(), it.indices.as_deref()))?;
        self.tangents
            .iter()
            .try_for_each(|it| check("tangent", it.values.len(), it.indices.as_deref()))?;
        self.colours
            .iter()
            .try_for_each(|it| check("colour", it.values.len(), it.indices.as_deref()))?;
        self.uv_sets
            .iter()
            .try_for_each(|it| check("texture coordinate", it.values.len(), it.indices.as_deref()))
    }
}
