//! Meshes from arrays, and the built-in shapes.

use crate::arrays::{to_array, to_vec};
use crate::errors::{choice, mesh_error, value_error};
use crate::{pickle, threads};
use kawara::Colour;
use kawara::import::{self, MeshOptions};
use kawara::math::{Axes, Vec3};
use kawara::scene::{MeshData, Shape, Topology};
use numpy::PyReadonlyArrayDyn;
use pyo3::prelude::*;
use std::sync::Arc;

#[pyclass(frozen, module = "kawara._native")]
pub struct Mesh(pub Arc<kawara::Mesh>);

pub type Floats<'py> = PyReadonlyArrayDyn<'py, f32>;

fn optional<Group: bytemuck::Pod>(array: Option<Floats>) -> PyResult<Vec<Group>> {
    array.map_or(Ok(Vec::new()), |array| to_vec(&array))
}

#[pymethods]
impl Mesh {
    #[new]
    fn from_bytes(py: Python, bytes: &[u8]) -> PyResult<Self> {
        Ok(Self(Arc::new(pickle::from_bytes(py, bytes)?)))
    }

    fn __getnewargs__(&self, py: Python) -> PyResult<(Vec<u8>,)> {
        pickle::to_bytes(py, &*self.0)
    }

    /// Returns the mesh, and a message for each repair. `colors` are sRGB.
    #[staticmethod]
    fn build(
        py: Python,
        vertices: Floats,
        faces: PyReadonlyArrayDyn<u32>,
        normals: Option<Floats>,
        uvs: Option<Floats>,
        colors: Option<Floats>,
        crease_degrees: f32,
    ) -> PyResult<(Self, Vec<&'static str>)> {
        let topology = match numpy::PyUntypedArrayMethods::shape(&*faces) {
            [_, 1] => Topology::Points,
            [_, 2] => Topology::Lines,
            _ => Topology::Triangles,
        };
        let mut data = MeshData {
            topology,
            indices: to_vec(&faces)?,
            positions: to_vec(&vertices)?,
            normals: optional(normals)?,
            uv_sets: uvs.iter().map(to_vec).collect::<PyResult<_>>()?,
            colours: optional(colors)?,
            ..MeshData::default()
        };
        let options = MeshOptions {
            crease_angle: crease_degrees.to_radians(),
            ..MeshOptions::default()
        };
        let built = threads::install(py, || {
            for colour in &mut data.colours {
                let [r, g, b, a] = *colour;
                *colour = Colour::srgb(r, g, b).with_alpha(a).into();
            }
            import::build_mesh(data, &options)
        });
        let (mesh, repairs) = built?.map_err(mesh_error)?;
        Ok((Self(Arc::new(mesh)), repairs))
    }

    #[staticmethod]
    fn shape(py: Python, kind: &str, lengths: Vec<f64>, segments: u32, up: &str) -> PyResult<Self> {
        let shape = match (kind, &lengths[..]) {
            ("box", &[x, y, z]) => Shape::Box {
                size: [x, y, z].into(),
            },
            ("plane", &[x, y]) => Shape::Plane {
                size: [x, y].into(),
            },
            ("disc", &[radius]) => Shape::Disc { radius, segments },
            ("sphere", &[radius]) => Shape::Sphere { radius, segments },
            ("cylinder", &[radius, height]) => Shape::Cylinder {
                radius,
                height,
                segments,
            },
            ("capsule", &[radius, height]) => Shape::Capsule {
                radius,
                height,
                segments,
            },
            ("cone", &[radius, height]) => Shape::Cone {
                radius,
                height,
                segments,
            },
            ("torus", &[radius, tube_radius]) => Shape::Torus {
                radius,
                tube_radius,
                segments,
            },
            _ => return Err(value_error(format!("there is no shape {kind}"))),
        };
        let axes = Axes::right_handed(choice("up", up)?);
        threads::install(py, || Self(Arc::new(shape.mesh_in(axes))))
    }

    /// Without `normals`, they are computed again.
    fn with_vertices(
        &self,
        py: Python,
        vertices: Floats,
        normals: Option<Floats>,
    ) -> PyResult<Self> {
        let positions = to_vec(&vertices)?;
        let normals = normals.as_ref().map(to_vec).transpose()?;
        let mesh = threads::install(py, || self.0.with_positions(positions, normals))?;
        Ok(Self(Arc::new(mesh.map_err(mesh_error)?)))
    }

    /// The numbers of vertices and of faces.
    fn counts(&self) -> (usize, usize) {
        (self.0.source_vertex_count(), self.0.primitive_count())
    }

    fn vertices<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let positions = &self.0.positions()[..self.0.source_vertex_count()];
        to_array(
            py,
            &[positions.len(), 3],
            bytemuck::cast_slice::<Vec3, f32>(positions),
        )
    }

    fn faces<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let indices = self
            .0
            .indices()
            .iter()
            .map(|&index| i64::from(self.0.source_vertex(index)));
        let shape = [self.0.primitive_count(), self.0.topology().corners()];
        to_array(py, &shape, &indices.collect::<Vec<_>>())
    }

    fn has_translucent_vertices(&self) -> bool {
        self.0.colours().iter().any(|colour| colour[3] < 1.0)
    }
}
