//! Primitives, with their morph targets and skin weights.

use super::arrays::Array;
use super::document::{self, Attributes};
use super::draco::DracoMesh;
use super::file::Gltf;
use super::materials;
use crate::import::context::Context;
use crate::import::mesh::{Attribute, Built, Faces, MeshBuilder, Smoothing, recentre_narrow};
use crate::import::{ImportError, Limit};
use crate::math::{DVec3, Vec2, Vec3};
use crate::scene::{Influences, Mesh, MorphTarget};
use bytemuck::cast_vec;
use rayon::prelude::*;
use std::sync::Arc;

/// One of a mesh's primitives, ready to be placed any number of times.
pub(super) struct Primitive {
    pub mesh: Arc<Mesh>,
    /// Where the mesh's positions count from. It is zero if any of its siblings can be deformed.
    pub origin: DVec3,
    pub material: Option<usize>,
    pub targets: Arc<Vec<MorphTarget>>,
    pub influences: Option<Arc<Influences>>,
    place: String,
    repairs: Vec<String>,
}

impl Primitive {
    /// Primitives are built in parallel, so their warnings wait to be given in order.
    pub fn warn_of_repairs(&self, context: &Context) {
        self.repairs
            .iter()
            .for_each(|repair| context.warn(&self.place, repair));
    }
}

/// Refuses too many triangles before any memory is taken for them.
pub(super) fn check_size(gltf: &Gltf, used: &[bool]) -> Result<(), ImportError> {
    let meshes = gltf
        .document
        .meshes
        .iter()
        .zip(used)
        .filter(|&(_, &used)| used);
    let sizes = meshes
        .flat_map(|(mesh, _)| &mesh.primitives)
        .filter_map(|primitive| {
            let corners = primitive
                .indices
                .or(primitive.attributes.get("POSITION").copied())?;
            let shared_by = match primitive.mode.map_or(4, |mode| mode.0) {
                4 => 3,
                1 => 2,
                _ => 1,
            };
            Some(gltf.document.accessors.get(corners.0)?.count.0 / shared_by)
        });
    gltf.context
        .check(Limit::Triangles, sizes.fold(0, usize::saturating_add))
}

/// The primitives of each of the file's meshes; none for one that is not `used`.
pub(super) fn build(gltf: &Gltf, used: &[bool]) -> Result<Vec<Vec<Primitive>>, ImportError> {
    let meshes = gltf
        .document
        .meshes
        .par_iter()
        .enumerate()
        .map(|(mesh, source)| {
            let is_rigid = source
                .primitives
                .iter()
                .all(|it| it.targets.is_empty() && !it.attributes.contains_key("JOINTS_0"));
            let primitives = source.primitives.par_iter().enumerate();
            // Positions are optional, and a primitive without them is not drawn.
            let drawn = primitives
                .filter(|(_, source)| used[mesh] && source.attributes.contains_key("POSITION"));
            let built = drawn.map(|(index, source)| {
                primitive(
                    gltf,
                    source,
                    is_rigid,
                    format!("meshes[{mesh}].primitives[{index}]"),
                )
            });
            built
                .collect::<Vec<_>>()
                .into_iter()
                .collect::<Result<Vec<_>, _>>()
        });
    meshes.collect::<Vec<_>>().into_iter().collect()
}

fn primitive(
    gltf: &Gltf,
    source: &document::Primitive,
    is_rigid: bool,
    place: String,
) -> Result<Primitive, ImportError> {
    let context = &gltf.context;
    let draco = source
        .extensions
        .draco
        .as_ref()
        .map(|it| DracoMesh::decode(gltf, it, &place))
        .transpose()?;
    let mut reader = Reader {
        gltf,
        source,
        draco,
        place: &place,
        vertices: 0,
        picks: None,
        repairs: Vec::new(),
    };
    let corners = reader.corners()?;
    let whole = vec![corners.len() as u32];
    let faces = match source
        .mode
        .filter(|_| reader.draco.is_none())
        .map_or(4, |mode| mode.0)
    {
        0 => Faces::Points,
        1 => Faces::Lines,
        2 => Faces::LineLoops(whole),
        3 => Faces::LineStrips(whole),
        4 => Faces::Triangles,
        5 => Faces::Strips(whole),
        6 => Faces::Fans(whole),
        mode => return Err(context.invalid(place, format_args!("{mode} is not a primitive mode"))),
    };

    let material = source.material.and_then(document::Index::get);
    let normals = reader
        .attribute::<3>("NORMAL")?
        .map(|it| Attribute::per_position(cast_vec::<_, Vec3>(it)));
    let mut builder = MeshBuilder {
        positions: cast_vec::<_, Vec3>(reader.attribute::<3>("POSITION")?.unwrap_or_default())
            .into(),
        tangents: reader
            .attribute("TANGENT")?
            .filter(|_| normals.is_some())
            .map(Attribute::per_position),
        colours: reader.attribute("COLOR_0")?.map(Attribute::per_position),
        tangents_for: material
            .and_then(|material| materials::normal_map_set(gltf.document, material)),
        uv_sets: reader.uv_sets(material)?,
        smoothing: Smoothing::Flat,
        merged: false,
        normal_map_transform: None,
        normals,
        corners,
        faces,
    };
    let origin = if is_rigid {
        recentre_narrow(builder.positions.to_mut())
    } else {
        DVec3::ZERO
    };
    let Built {
        mesh,
        mut sources,
        repairs,
    } = builder.build_quietly(context, &place)?;

    // From here on, attributes are read for the vertices of the finished mesh.
    if let Some(picks) = &reader.picks {
        sources
            .iter_mut()
            .for_each(|source| *source = picks[*source as usize]);
    }
    reader.picks = Some(sources);
    let targets = source
        .targets
        .iter()
        .map(|target| reader.morph_target(target))
        .collect::<Result<_, _>>()?;
    let influences = reader.influences()?.map(Arc::new);
    let repairs = reader
        .repairs
        .into_iter()
        .chain(repairs.into_iter().map(String::from))
        .collect();
    Ok(Primitive {
        mesh: Arc::new(mesh),
        origin,
        material,
        targets: Arc::new(targets),
        influences,
        place,
        repairs,
    })
}

/// Reads the attributes of one primitive.
struct Reader<'a> {
    gltf: &'a Gltf<'a>,
    source: &'a document::Primitive,
    draco: Option<DracoMesh<'a>>,
    place: &'a str,
    /// How many positions there are.
    vertices: usize,
    /// The vertices to read, if not all.
    picks: Option<Vec<u32>>,
    repairs: Vec<String>,
}

impl<'a> Reader<'a> {
    fn corners(&mut self) -> Result<Vec<u32>, ImportError> {
        let context = &self.gltf.context;
        self.vertices = self
            .array("POSITION")?
            .map_or(0, |positions| positions.count);
        let mut corners = match (&self.draco, self.source.indices) {
            (Some(draco), _) => draco.indices(),
            (None, Some(indices)) => self
                .gltf
                .array(indices, self.place)?
                .indices(context, self.place)?,
            (None, None) => {
                context.spend(Limit::UnpackedSize, self.vertices.saturating_mul(4))?;
                (0..self.vertices as u32).collect()
            }
        };
        // Many primitives may each use a little of one large array. Each should cost only that little.
        if corners.len() < self.vertices {
            let mut picks = corners.clone();
            picks.sort_unstable();
            picks.dedup();
            if let Some(index) = picks
                .last()
                .filter(|&&index| index as usize >= self.vertices)
            {
                let message = format!(
                    "position index {index} is out of range: there are {} positions",
                    self.vertices
                );
                return Err(context.invalid(self.place, message));
            }
            corners
                .iter_mut()
                .for_each(|corner| *corner = picks.partition_point(|pick| pick < corner) as u32);
            self.picks = Some(picks);
        }
        Ok(corners)
    }

    fn array(&self, name: &str) -> Result<Option<Array<'a>>, ImportError> {
        let Some(&index) = self.source.attributes.get(name) else {
            return Ok(None);
        };
        let accessor = self.gltf.document.accessors.get(index.0);
        if let Some(array) = self
            .draco
            .as_ref()
            .and_then(|draco| draco.attribute(name, accessor))
        {
            return Ok(Some(array));
        }
        let mut array = self.gltf.array(index, self.place)?;
        // Whole-number colours have no other reading, and some exporters forget to say so.
        array.normalised |= name.starts_with("COLOR");
        Ok(Some(array))
    }

    fn attribute<const N: usize>(
        &mut self,
        name: &str,
    ) -> Result<Option<Vec<[f32; N]>>, ImportError> {
        match self.array(name) {
            Err(error @ ImportError::Invalid { .. }) if name != "POSITION" => {
                self.repairs
                    .push(format!("{}; {name} is left out", error.parts().2));
                Ok(None)
            }
            array => array?.map_or(Ok(None), |array| self.values(name, &array)),
        }
    }

    /// The sets of texture coordinates, as far as the last that is there or is used. The first stands in for gaps.
    fn uv_sets(
        &mut self,
        material: Option<usize>,
    ) -> Result<Vec<Attribute<'static, Vec2>>, ImportError> {
        /// More than a material has maps.
        const WIDEST_GAP: usize = 8;
        let document = self.gltf.document;
        let used: Vec<_> = material
            .into_iter()
            .flat_map(|material| materials::uv_sets(document, material))
            .collect();
        let mut sets = Vec::new();
        loop {
            let set = self.attribute::<2>(&format!("TEXCOORD_{}", sets.len()))?;
            if set.is_none()
                && !used
                    .iter()
                    .any(|used| (sets.len()..WIDEST_GAP).contains(used))
            {
                break;
            }
            sets.push(set.map(|set| Attribute::per_position(cast_vec::<_, Vec2>(set))));
        }
        let Some(first) = sets.iter().position(Option::is_some) else {
            return Ok(Vec::new());
        };
        for gap in 0..sets.len() {
            if sets[gap].is_none() {
                sets[gap] = sets[first].clone();
                self.repairs.extend(
                    used.contains(&gap)
                        .then(|| format!("there is no TEXCOORD_{gap}; TEXCOORD_{first} is used")),
                );
            }
        }
        Ok(sets.into_iter().flatten().collect())
    }

    fn values<const N: usize>(
        &mut self,
        name: &str,
        array: &Array,
    ) -> Result<Option<Vec<[f32; N]>>, ImportError> {
        if array.count < self.vertices {
            self.repairs.push(format!(
                "{name} has fewer values than there are positions; it is left out"
            ));
            return Ok(None);
        }
        array
            .read(&self.gltf.context, self.picks.as_deref())
            .map(Some)
    }

    fn morph_target(&mut self, target: &Attributes) -> Result<MorphTarget, ImportError> {
        let mut offsets = |name: &str| -> Result<Vec<Vec3>, ImportError> {
            let Some(&index) = target.get(name) else {
                return Ok(Vec::new());
            };
            let array = self.gltf.array(index, self.place)?;
            Ok(cast_vec(
                self.values::<3>(&format!("a morph target's {name}"), &array)?
                    .unwrap_or_default(),
            ))
        };
        Ok(MorphTarget {
            positions: offsets("POSITION")?,
            normals: offsets("NORMAL")?,
            tangents: offsets("TANGENT")?,
        })
    }

    fn influences(&mut self) -> Result<Option<Influences>, ImportError> {
        let mut sets: Vec<[Vec<[f32; 4]>; 2]> = Vec::new();
        while let Some(joints) = self.attribute(&format!("JOINTS_{}", sets.len()))?
            && let Some(weights) = self.attribute(&format!("WEIGHTS_{}", sets.len()))?
        {
            sets.push([joints, weights]);
        }
        let Some([first, _]) = sets.first() else {
            return Ok(None);
        };
        let mut influences = Influences::default();
        for vertex in 0..first.len() {
            let pairs = sets
                .iter()
                .flat_map(|[joints, weights]| joints[vertex].into_iter().zip(weights[vertex]));
            influences.push(pairs.map(|(joint, weight)| (joint as u32, weight)));
        }
        Ok(Some(influences))
    }
}
