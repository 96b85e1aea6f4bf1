//! A copy of an `mjvScene`, which can be translated and drawn without the GIL.

use super::assets::{Assets, vectors};
use super::records::{Eye, Geom, Kind, Layout, Light, Records, Texturing};
use kawara::math::{Vec2, Vec3};
use kawara::scene::MeshError;
use numpy::PyReadonlyArrayDyn;
use pyo3::exceptions::PyIndexError;
use pyo3::intern;
use pyo3::prelude::*;
use std::mem::take;
use std::ops::Range;
use std::sync::Arc;

/// OpenGL has eight lights.
const MAX_LIGHTS: usize = 8;

pub struct Snapshot {
    pub geoms: Vec<(Geom, Geometry)>,
    pub lights: Vec<Light>,
    pub eye: Eye,
    pub flags: Flags,
}

impl Snapshot {
    /// Makes each skin an ordinary mesh, which all outputs then share.
    pub fn pose_skins(&mut self) -> Result<(), MeshError> {
        for (_, geometry) in &mut self.geoms {
            if let Geometry::Skin(mesh, positions, normals) = geometry {
                *geometry = Geometry::Mesh(
                    mesh.deformed(take(positions), take(normals), Vec::new())?
                        .into(),
                );
            }
        }
        Ok(())
    }
}

/// What a geom needs besides its own fields.
pub enum Geometry {
    None,
    Mesh(Arc<kawara::Mesh>),
    /// A skin's mesh, and the positions and normals that [`Snapshot::pose_skins`] has yet to give it.
    Skin(Arc<kawara::Mesh>, Vec<Vec3>, Vec<Vec3>),
    Flex(Box<Flex>),
}

/// A flex in this frame. Each list is empty if that part is not shown.
#[derive(Default)]
pub struct Flex {
    pub vertices: Vec<Vec3>,
    pub edges: Vec<[Vec3; 2]>,
    /// Three for each face.
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
}

/// `mjtRndFlag`.
#[derive(Clone, Copy)]
pub struct Flags {
    pub shadow: bool,
    pub wireframe: bool,
    pub reflection: bool,
    pub additive: bool,
    pub skybox: bool,
    pub fog: bool,
    pub haze: bool,
    pub segment: bool,
    pub id_colour: bool,
    pub cull_face: bool,
}

/// An `mjvScene`, and the layout of its structs.
#[derive(FromPyObject)]
pub struct SceneLayout {
    scene: Py<PyAny>,
    geoms: Layout,
    lights: Layout,
    cameras: Layout,
    /// The index of each of [`Flags`], in that order.
    flag_indices: [usize; 10],
    /// For versions whose geoms have only a material id: each material's texture, `texuniform` and
    /// `texrepeat`.
    materials: Vec<(i32, bool, [f32; 2])>,
}

pub struct SceneReader {
    scene: Py<PyAny>,
    geoms: Records<20>,
    lights: Records<11>,
    cameras: Records<10>,
    flag_indices: [usize; 10],
    materials: Vec<Option<Texturing>>,
}

impl SceneReader {
    pub fn new(layout: SceneLayout) -> Self {
        let texturing = |(id, is_uniform, repeat): (i32, bool, [f32; 2])| {
            Some(Texturing {
                id: id.try_into().ok()?,
                is_uniform,
                repeat: repeat.into(),
            })
        };
        Self {
            scene: layout.scene,
            geoms: Records::new(layout.geoms, Geom::FIELDS),
            lights: Records::new(layout.lights, Light::FIELDS),
            cameras: Records::new(layout.cameras, Eye::FIELDS),
            flag_indices: layout.flag_indices,
            materials: layout.materials.into_iter().map(texturing).collect(),
        }
    }

    /// Copies the scene, and loads the assets that it uses for the first time.
    pub fn read(
        &self,
        py: Python,
        assets: &mut Assets,
        needs_textures: bool,
    ) -> PyResult<Snapshot> {
        let scene = self.scene.bind(py);
        let flags = self.flags(scene)?;
        let geom_count = scene.getattr(intern!(py, "ngeom"))?.extract()?;
        let light_count: usize = scene.getattr(intern!(py, "nlight"))?.extract()?;
        let eyes = self.cameras.read(py, 2, Eye::parse)?;

        let records = self.geoms.read(py, geom_count, Geom::parse)?;
        if records.iter().any(|geom| geom.kind == Kind::HeightField) {
            assets.forget_changed_height_fields(py)?;
        }
        let mut geoms = Vec::with_capacity(records.len());
        for mut geom in records {
            if let Some(&texturing) = geom.material_id.and_then(|id| self.materials.get(id)) {
                geom.texturing = texturing;
            }
            if let Some(texturing) = geom.texturing.filter(|_| needs_textures) {
                assets.load_texture(py, texturing.id)?;
            }
            let object = usize::try_from(geom.object[0]).ok();
            let geometry = match (geom.kind, geom.data_id, object) {
                (Kind::Mesh, Some(id), _) => Geometry::Mesh(assets.mesh(py, "mesh", id)?),
                (Kind::HeightField, Some(id), _) => {
                    Geometry::Mesh(assets.mesh(py, "height_field", id)?)
                }
                (Kind::Skin, _, Some(id)) => {
                    let vertices = range(scene, "skinvertadr", "skinvertnum", id)?;
                    Geometry::Skin(
                        assets.mesh(py, "skin", id)?,
                        items(scene, "skinvert", vertices.clone())?,
                        items(scene, "skinnormal", vertices)?,
                    )
                }
                (Kind::Flex, _, Some(id)) => Geometry::Flex(Box::new(read_flex(scene, &geom, id)?)),
                _ => Geometry::None,
            };
            geoms.push((geom, geometry));
        }
        if let Some(id) = assets.skybox_id.filter(|_| flags.skybox && needs_textures) {
            assets.load_texture(py, id)?;
        }
        Ok(Snapshot {
            geoms,
            lights: self
                .lights
                .read(py, light_count.min(MAX_LIGHTS), Light::parse)?,
            eye: eyes[0].mean(&eyes[1]),
            flags,
        })
    }

    fn flags(&self, scene: &Bound<PyAny>) -> PyResult<Flags> {
        let flags: PyReadonlyArrayDyn<u8> =
            scene.getattr(intern!(scene.py(), "flags"))?.extract()?;
        let flags = flags.as_slice()?;
        let [
            shadow,
            wireframe,
            reflection,
            additive,
            skybox,
            fog,
            haze,
            segment,
            id_colour,
            cull_face,
        ] = self
            .flag_indices
            .map(|index| flags.get(index).is_some_and(|&flag| flag != 0));
        Ok(Flags {
            shadow,
            wireframe,
            reflection,
            additive,
            skybox,
            fog,
            haze,
            segment,
            id_colour,
            cull_face,
        })
    }
}

fn read_flex(scene: &Bound<PyAny>, geom: &Geom, id: usize) -> PyResult<Flex> {
    let option = |name| scene.getattr(name)?.is_truthy();
    let mut faces = range(scene, "flexfaceadr", "flexfaceused", id)?;
    let is_skin = option("flexskinopt")? && !faces.is_empty();
    let mut flex = Flex::default();
    // A flex with several materials has a geom for each. The first shows the vertices and edges.
    if geom.size.x > 0.0 && !is_skin && geom.data_id.unwrap_or(0) == 0 {
        let vertices = items(
            scene,
            "flexvert",
            range(scene, "flexvertadr", "flexvertnum", id)?,
        )?;
        if option("flexedgeopt")? {
            let edges = range(scene, "flexedgeadr", "flexedgenum", id)?;
            let indices: PyReadonlyArrayDyn<i32> = scene.getattr("flexedge")?.extract()?;
            let pairs = indices
                .as_slice()?
                .as_chunks::<2>()
                .0
                .get(edges)
                .unwrap_or_default();
            let vertex = |index: i32| vertices.get(index as usize).copied();
            flex.edges.extend(
                pairs
                    .iter()
                    .filter_map(|&[a, b]| Some([vertex(a)?, vertex(b)?])),
            );
        }
        if option("flexvertopt")? {
            flex.vertices = vertices;
        }
    }
    if geom.data_id.is_some() {
        let start = faces
            .start
            .saturating_add(geom.size.y as usize)
            .min(faces.end);
        faces = start..start.saturating_add(geom.size.z as usize).min(faces.end);
    }
    if !faces.is_empty() {
        let vertices = 3 * faces.start..3 * faces.end;
        flex.positions = items(scene, "flexface", vertices.clone())?;
        flex.normals = items(scene, "flexnormal", vertices.clone())?;
        if geom.has_uvs {
            flex.uvs = items(scene, "flextexcoord", vertices)?;
        }
    }
    Ok(flex)
}

/// The range of object `id`, from the scene's arrays of addresses and counts.
fn range(scene: &Bound<PyAny>, addresses: &str, counts: &str, id: usize) -> PyResult<Range<usize>> {
    let start: usize = scene.getattr(addresses)?.get_item(id)?.extract()?;
    let count: usize = scene.getattr(counts)?.get_item(id)?.extract()?;
    Ok(start..start + count)
}

/// Some vectors of one of the scene's arrays.
fn items<T: From<[f32; N]>, const N: usize>(
    scene: &Bound<PyAny>,
    name: &str,
    range: Range<usize>,
) -> PyResult<Vec<T>> {
    let array: PyReadonlyArrayDyn<f32> = scene.getattr(name)?.extract()?;
    let values = array.as_slice()?.get(N * range.start..N * range.end);
    values
        .map(vectors)
        .ok_or_else(|| PyIndexError::new_err(format!("the scene's {name} is too short")))
}
