//! The model's meshes and textures. Each is read from Python when it is first drawn, and then kept.

use crate::threads;
use kawara::Mesh;
use kawara::image::{DynamicImage, RgbImage, RgbaImage};
use kawara::math::{Vec2, Vec3};
use kawara::scene::{CubeMap, Encoding, MeshData, MipFilter, Opacity, Texture};
use numpy::{PyReadonlyArray3, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use std::collections::HashMap;
use std::sync::Arc;

/// Every mesh has two sets of texture coordinates: its own, which may be empty, and its x and y.
pub const OWN_UVS: usize = 0;
pub const PLANAR_UVS: usize = 1;

pub enum ModelTexture {
    Flat {
        texture: Arc<Texture>,
        has_alpha: bool,
    },
    Cube(CubeMap),
    /// MuJoCo could not load its file.
    Missing,
}

pub struct Assets {
    /// A `kawara.mujoco._assets.Assets`.
    source: Py<PyAny>,
    pub skybox_id: Option<usize>,
    pub textures: HashMap<usize, ModelTexture>,
    /// By the method of `source` that makes the mesh, and its id.
    pub meshes: HashMap<(&'static str, usize), Arc<Mesh>>,
}

type Floats<'py> = PyReadonlyArrayDyn<'py, f32>;

impl Assets {
    pub fn new(source: Bound<PyAny>) -> PyResult<Self> {
        Ok(Self {
            skybox_id: source.getattr("skybox_id")?.extract()?,
            source: source.unbind(),
            textures: HashMap::new(),
            meshes: HashMap::new(),
        })
    }

    pub fn mesh(&mut self, py: Python, method: &'static str, id: usize) -> PyResult<Arc<Mesh>> {
        if let Some(mesh) = self.meshes.get(&(method, id)) {
            return Ok(mesh.clone());
        }
        let (indices, positions, normals, uvs): (PyReadonlyArrayDyn<u32>, Floats, Floats, Floats) =
            self.source
                .bind(py)
                .call_method1(method, (id,))?
                .extract()?;
        let data = mesh_data(
            indices.as_slice()?.to_vec(),
            vectors(positions.as_slice()?),
            vectors(normals.as_slice()?),
            vectors(uvs.as_slice()?),
        );
        let mesh = threads::install(py, || Mesh::new(data))?.map_err(|error| {
            PyValueError::new_err(format!("{method} {id} of the model: {error}"))
        })?;
        Ok(self
            .meshes
            .entry((method, id))
            .or_insert(Arc::new(mesh))
            .clone())
    }

    pub fn forget_changed_height_fields(&mut self, py: Python) -> PyResult<()> {
        if self
            .source
            .bind(py)
            .call_method0(intern!(py, "height_fields_changed"))?
            .is_truthy()?
        {
            self.meshes
                .retain(|&(method, _), _| method != "height_field");
        }
        Ok(())
    }

    pub fn load_texture(&mut self, py: Python, id: usize) -> PyResult<()> {
        if self.textures.contains_key(&id) {
            return Ok(());
        }
        let (is_cube, images): (bool, Vec<PyReadonlyArray3<u8>>) = self
            .source
            .bind(py)
            .call_method1("texture", (id,))?
            .extract()?;
        let images = images.iter().map(texture).collect::<PyResult<Vec<_>>>()?;
        let texture = match images.first() {
            None => ModelTexture::Missing,
            Some(_) if is_cube => ModelTexture::Cube(CubeMap::new(std::array::from_fn(|face| {
                images[face % images.len()].clone()
            }))),
            Some(image) => ModelTexture::Flat {
                texture: image.clone(),
                has_alpha: image.opacity() != Opacity::Solid,
            },
        };
        self.textures.insert(id, texture);
        Ok(())
    }
}

fn texture(pixels: &PyReadonlyArray3<u8>) -> PyResult<Arc<Texture>> {
    let [height, width, channels] = [0, 1, 2].map(|axis| pixels.shape()[axis] as u32);
    let bytes = pixels.as_slice()?.to_vec();
    let image: Option<DynamicImage> = match channels {
        4 => RgbaImage::from_raw(width, height, bytes).map(Into::into),
        _ => RgbImage::from_raw(width, height, bytes).map(Into::into),
    };
    let image =
        image.ok_or_else(|| PyValueError::new_err("a texture must have 3 or 4 channels"))?;
    Ok(Arc::new(
        Texture::new(image, Encoding::Srgb).with_mip_filter(MipFilter::Bilinear),
    ))
}

/// Triangles, with [`OWN_UVS`] and [`PLANAR_UVS`].
pub fn mesh_data(
    indices: Vec<u32>,
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    uvs: Vec<Vec2>,
) -> MeshData {
    let planar = positions
        .iter()
        .map(|position| position.truncate())
        .collect();
    MeshData {
        indices,
        positions,
        normals,
        uv_sets: vec![uvs, planar],
        ..MeshData::default()
    }
}

pub fn vectors<T: From<[f32; N]>, const N: usize>(values: &[f32]) -> Vec<T> {
    // A mesh appends one vector to its normals, which would otherwise copy them.
    let mut vectors = Vec::with_capacity(values.len() / N + 1);
    vectors.extend(values.as_chunks().0.iter().copied().map(T::from));
    vectors
}
