//! Reads the indices and vertex attributes of one primitive.

use super::accessors::Array;
use super::document::{self, Attributes};
use super::draco::DracoMesh;
use super::file::Gltf;
use super::{materials, memory};
use crate::import::ImportError;
use crate::import::byte_colours::{BYTE_COLOUR_WARNING, scale_if_bytes};
use crate::import::mesh::Attribute;
use crate::math::{Vec2, Vec3};
use crate::scene::{Influences, MorphTarget};
use bytemuck::{Pod, cast_vec};

pub(super) struct AttributeReader<'a> {
    gltf: &'a Gltf<'a>,
    source: &'a document::Primitive,
    draco: Option<DracoMesh<'a>>,
    place: &'a str,
    /// The number of positions in the accessor.
    vertex_count: usize,
    /// The vertices to read, or `None` for all of them.
    selection: Option<Vec<u32>>,
    /// The warnings for this primitive.
    pub repairs: Vec<String>,
}

impl<'a> AttributeReader<'a> {
    pub fn new(
        gltf: &'a Gltf<'a>,
        source: &'a document::Primitive,
        place: &'a str,
    ) -> Result<Self, ImportError> {
        let draco = match &source.extensions.draco {
            Some(extension) => Some(DracoMesh::decode(gltf, source, extension, place)?),
            None => None,
        };
        let mut reader = Self {
            gltf,
            source,
            draco,
            place,
            vertex_count: 0,
            selection: None,
            repairs: Vec::new(),
        };
        reader.vertex_count = reader.array("POSITION")?.map_or(0, |array| array.count);
        Ok(reader)
    }

    /// The index buffer. If it cannot use every vertex, later reads return only the vertices that it uses.
    pub fn indices(&mut self) -> Result<Vec<u32>, ImportError> {
        let context = &self.gltf.context;
        let count = self.vertex_count;
        let mut indices = match (&self.draco, self.source.indices) {
            (Some(draco), _) => draco.indices(),
            (None, Some(accessor)) => {
                let array = self.gltf.array(accessor, self.place)?;
                array.indices(context, self.place)?
            }
            (None, None) => {
                let mut indices = memory::allocate(context, count)?;
                for (index, vertex) in indices.iter_mut().zip(0..) {
                    *index = vertex;
                }
                indices
            }
        };
        // Many primitives may each use a small part of one large accessor. Each copies only its part.
        if indices.len() < count {
            let mut used = indices.clone();
            used.sort_unstable();
            used.dedup();
            if let Some(index) = used.last().filter(|&&index| index as usize >= count) {
                return Err(context.invalid(
                    self.place,
                    format_args!(
                        "position index {index} is out of range: there are {count} positions"
                    ),
                ));
            }
            for index in &mut indices {
                *index = used.partition_point(|vertex| vertex < index) as u32;
            }
            self.selection = Some(used);
        }
        Ok(indices)
    }

    /// Makes later reads return these elements of what they return now.
    pub fn select_vertices(&mut self, mut vertices: Vec<u32>) {
        if let Some(selection) = &self.selection {
            for vertex in &mut vertices {
                *vertex = selection[*vertex as usize];
            }
        }
        self.selection = Some(vertices);
    }

    fn array(&self, name: &str) -> Result<Option<Array<'a>>, ImportError> {
        let Some(&index) = self.source.attributes.get(name) else {
            return Ok(None);
        };
        let accessor = self.gltf.document.accessors.get(index.0);
        if let Some(draco) = &self.draco
            && let Some(array) = draco.attribute(&self.gltf.context, name, accessor)?
        {
            return Ok(Some(array));
        }
        let mut array = self.gltf.array(index, self.place)?;
        // Integer colours are always normalised, but some exporters omit the flag.
        array.normalised |= name.starts_with("COLOR");
        Ok(Some(array))
    }

    /// The values of an attribute. An invalid one is left out with a warning, except for the positions.
    pub fn attribute<const N: usize>(
        &mut self,
        name: &str,
    ) -> Result<Option<Vec<[f32; N]>>, ImportError>
    where
        [f32; N]: Pod,
    {
        match self.array(name) {
            Ok(Some(array)) => self.values(name, array),
            Ok(None) => Ok(None),
            Err(error @ ImportError::Invalid { .. }) if name != "POSITION" => {
                let (_, _, cause) = error.parts();
                self.repairs.push(format!("{cause}; {name} is left out"));
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    fn values<const N: usize>(
        &mut self,
        name: &str,
        mut array: Array,
    ) -> Result<Option<Vec<[f32; N]>>, ImportError>
    where
        [f32; N]: Pod,
    {
        if array.count < self.vertex_count {
            self.repairs.push(format!(
                "{name} has fewer values than there are positions; it is left out"
            ));
            return Ok(None);
        }
        array.truncate(self.vertex_count);
        let values = array.read(&self.gltf.context, self.selection.as_deref())?;
        Ok(Some(values))
    }

    /// The vertex colours, in linear light.
    pub fn colours(&mut self) -> Result<Option<Vec<[f32; 4]>>, ImportError> {
        let mut colours = self.attribute("COLOR_0")?;
        if let Some(colours) = &mut colours
            && scale_if_bytes(colours)
        {
            self.repairs.push(BYTE_COLOUR_WARNING.into());
        }
        Ok(colours)
    }

    /// The sets of texture coordinates, up to the last that exists or that the material uses.
    /// The first set that exists replaces any that is missing.
    pub fn uv_sets(
        &mut self,
        material: Option<usize>,
    ) -> Result<Vec<Attribute<'static, Vec2>>, ImportError> {
        /// A missing set with a higher number than this is not replaced.
        const MAX_REPLACED_SET: usize = 7;
        let used = material.map_or(Vec::new(), |it| materials::uv_sets(self.gltf.document, it));
        let mut sets = Vec::new();
        loop {
            let set = self.attribute::<2>(&format!("TEXCOORD_{}", sets.len()))?;
            let remaining = sets.len()..=MAX_REPLACED_SET;
            if set.is_none() && !used.iter().any(|set| remaining.contains(set)) {
                break;
            }
            sets.push(set.map(|set| Attribute::per_position(cast_vec::<_, Vec2>(set))));
        }
        let Some(first) = sets.iter().position(Option::is_some) else {
            return Ok(Vec::new());
        };
        for index in 0..sets.len() {
            if sets[index].is_none() {
                sets[index] = sets[first].clone();
                if used.contains(&index) {
                    let message = format!("there is no TEXCOORD_{index}; TEXCOORD_{first} is used");
                    self.repairs.push(message);
                }
            }
        }
        Ok(sets.into_iter().flatten().collect())
    }

    pub fn morph_targets(&mut self) -> Result<Vec<MorphTarget>, ImportError> {
        let mut targets = Vec::new();
        for target in &self.source.targets {
            let is_ignored = |name: &String| name == "COLOR_0" || name.starts_with("TEXCOORD_");
            if target.keys().any(is_ignored) {
                let message =
                    "morphing colours or texture coordinates is not supported; they do not change";
                self.repairs.push(message.into());
            }
            targets.push(MorphTarget {
                positions: self.morph_offsets(target, "POSITION")?,
                normals: self.morph_offsets(target, "NORMAL")?,
                tangents: self.morph_offsets(target, "TANGENT")?,
            });
        }
        Ok(targets)
    }

    fn morph_offsets(&mut self, target: &Attributes, name: &str) -> Result<Vec<Vec3>, ImportError> {
        let Some(&index) = target.get(name) else {
            return Ok(Vec::new());
        };
        let array = self.gltf.array(index, self.place)?;
        let offsets = self.values::<3>(&format!("a morph target's {name}"), array)?;
        Ok(cast_vec(offsets.unwrap_or_default()))
    }

    /// The joints and weights of each vertex, from any number of sets of four.
    pub fn influences(&mut self) -> Result<Option<Influences>, ImportError> {
        let mut sets = Vec::new();
        while let Some(joints) = self.attribute::<4>(&format!("JOINTS_{}", sets.len()))?
            && let Some(weights) = self.attribute::<4>(&format!("WEIGHTS_{}", sets.len()))?
        {
            sets.push((joints, weights));
        }
        let Some((first_joints, _)) = sets.first() else {
            return Ok(None);
        };
        let mut influences = Influences::default();
        for vertex in 0..first_joints.len() {
            let pairs = sets
                .iter()
                .flat_map(|(joints, weights)| joints[vertex].into_iter().zip(weights[vertex]));
            influences.push(pairs.map(|(joint, weight)| (joint as u32, weight)));
        }
        Ok(Some(influences))
    }
}
