//! Reads MuJoCo's C structs from bytes. Their layout differs between versions, so Python measures it.

use kawara::math::{DMat3, DVec3, Mat3, Transform, Vec2, Vec3};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::collections::HashMap;

/// An array of structs in MuJoCo's memory, and where `N` of their fields are.
pub struct Records<const N: usize> {
    bytes: Py<PyArray1<u8>>,
    stride: usize,
    /// `None` for a field that this version lacks.
    offsets: [Option<usize>; N],
}

/// The bytes, the size of one struct, and the offset of each field.
pub type Layout = (Py<PyArray1<u8>>, usize, HashMap<String, usize>);

impl<const N: usize> Records<N> {
    pub fn new((bytes, stride, offsets): Layout, fields: [&str; N]) -> Self {
        Self {
            bytes,
            stride: stride.max(1),
            offsets: fields.map(|name| offsets.get(name).copied()),
        }
    }

    /// Parses the first `count` structs.
    pub fn read<T>(
        &self,
        py: Python,
        count: usize,
        parse: fn([Field; N]) -> T,
    ) -> PyResult<Vec<T>> {
        let bytes = self.bytes.bind(py).try_readonly()?;
        let records = bytes.as_slice()?.chunks_exact(self.stride);
        if count > records.len() {
            return Err(PyValueError::new_err(format!(
                "the scene has room for {} geoms or lights, but its count is {count}",
                records.len()
            )));
        }
        let fields = |record| self.offsets.map(|offset| Field::new(record, offset));
        Ok(records.take(count).map(fields).map(parse).collect())
    }
}

/// The bytes of a struct from one field on. They are empty if the field does not exist.
#[derive(Clone, Copy)]
pub struct Field<'a>(&'a [u8]);

impl<'a> Field<'a> {
    fn new(record: &'a [u8], offset: Option<usize>) -> Self {
        Self(
            offset
                .and_then(|offset| record.get(offset..))
                .unwrap_or_default(),
        )
    }

    fn get<T: bytemuck::Pod>(self) -> Option<T> {
        self.0
            .get(..size_of::<T>())
            .map(bytemuck::pod_read_unaligned)
    }

    fn value<T: bytemuck::Pod>(self) -> T {
        self.get().unwrap_or(T::zeroed())
    }

    fn flag(self) -> bool {
        self.value::<u8>() != 0
    }

    fn vector(self) -> Vec3 {
        Vec3::from_array(self.value())
    }

    /// An id, which is negative for none.
    fn id(self) -> Option<usize> {
        self.get::<i32>()?.try_into().ok()
    }
}

/// `mjtGeom`.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Plane,
    HeightField,
    Ellipsoid,
    Capsule,
    Cylinder,
    Box,
    Mesh,
    Arrow,
    ArrowWithoutWedges,
    DoubleArrow,
    Line,
    LineBox,
    Flex,
    Skin,
    Triangle,
    Disc,
    /// A label, or no geom.
    Other,
}

impl Kind {
    fn new(number: i32) -> Self {
        match number {
            0 => Self::Plane,
            1 => Self::HeightField,
            2 | 4 => Self::Ellipsoid,
            3 => Self::Capsule,
            5 => Self::Cylinder,
            6 => Self::Box,
            7 | 8 => Self::Mesh,
            100 => Self::Arrow,
            101 => Self::ArrowWithoutWedges,
            102 => Self::DoubleArrow,
            103 => Self::Line,
            104 => Self::LineBox,
            105 => Self::Flex,
            106 => Self::Skin,
            108 => Self::Triangle,
            109 => Self::Disc,
            _ => Self::Other,
        }
    }
}

/// How a material applies its texture.
#[derive(Clone, Copy)]
pub struct Texturing {
    pub id: usize,
    /// Whether `repeat` is for each unit of length, and not for the whole geom.
    pub is_uniform: bool,
    pub repeat: Vec2,
}

/// `mjvGeom`.
pub struct Geom {
    pub kind: Kind,
    pub data_id: Option<usize>,
    /// The object's id and type, as the segmentation shows them.
    pub object: [i32; 2],
    pub segment_id: Option<usize>,
    pub material_id: Option<usize>,
    pub texturing: Option<Texturing>,
    pub has_uvs: bool,
    pub size: Vec3,
    pub world_from_geom: Transform,
    pub rgba: [f32; 4],
    pub emission: f32,
    pub specular: f32,
    pub shininess: f32,
    pub reflectance: f32,
    pub casts_shadows: bool,
}

impl Geom {
    #[rustfmt::skip]
    pub const FIELDS: [&str; 20] = [
        "type", "dataid", "objid", "objtype", "segid", "matid", "texid", "texuniform", "texrepeat", "texcoord",
        "size", "pos", "mat", "rgba", "emission", "specular", "shininess", "reflectance", "category", "castshadow",
    ];

    pub fn parse(fields: [Field; 20]) -> Self {
        const DECOR: i32 = 4;
        #[rustfmt::skip]
        let [
            kind, dataid, objid, objtype, segid, matid, texid, texuniform, texrepeat, texcoord,
            size, pos, mat, rgba, emission, specular, shininess, reflectance, category, castshadow,
        ] = fields;
        let kind = Kind::new(kind.value());
        let rotation: DMat3 = Mat3::from_cols_array(&mat.value()).transpose().as_dmat3();
        Self {
            kind,
            data_id: dataid.id(),
            object: [objid.value(), objtype.value()],
            segment_id: segid.id(),
            material_id: matid.id(),
            texturing: texid.id().map(|id| Texturing {
                id,
                is_uniform: texuniform.flag(),
                repeat: Vec2::from_array(texrepeat.value()),
            }),
            has_uvs: texcoord.flag(),
            size: size.vector(),
            world_from_geom: Transform::from_mat3_translation(rotation, pos.vector().as_dvec3()),
            rgba: rgba.value(),
            emission: emission.value(),
            specular: specular.value(),
            shininess: shininess.value(),
            reflectance: reflectance.value(),
            casts_shadows: castshadow.get() != Some(0u8) && category.value::<i32>() != DECOR,
        }
    }

    pub fn is_line(&self) -> bool {
        matches!(self.kind, Kind::Line | Kind::LineBox)
    }

    /// How far `point` is above the geom's xy plane.
    pub fn height_of(&self, point: DVec3) -> f64 {
        (point - self.world_from_geom.translation).dot(self.world_from_geom.z_axis)
    }
}

/// `mjtLightType`.
#[derive(Clone, Copy, PartialEq)]
pub enum LightType {
    Spot,
    Directional,
    /// Point and image lights, which the classic renderer does not support.
    Other,
}

/// `mjvLight`.
pub struct Light {
    pub kind: LightType,
    pub position: DVec3,
    pub direction: DVec3,
    pub attenuation: [f32; 3],
    /// In radians.
    pub cutoff: f32,
    pub exponent: f32,
    pub ambient: Vec3,
    pub diffuse: Vec3,
    pub specular: Vec3,
    pub casts_shadows: bool,
}

impl Light {
    #[rustfmt::skip]
    pub const FIELDS: [&str; 11] = [
        "type", "directional", "pos", "dir", "attenuation", "cutoff", "exponent",
        "ambient", "diffuse", "specular", "castshadow",
    ];

    pub fn parse(fields: [Field; 11]) -> Self {
        #[rustfmt::skip]
        let [
            kind, directional, pos, dir, attenuation, cutoff, exponent,
            ambient, diffuse, specular, castshadow,
        ] = fields;
        Self {
            kind: match kind.get().unwrap_or(i32::from(directional.flag())) {
                0 => LightType::Spot,
                1 => LightType::Directional,
                _ => LightType::Other,
            },
            position: pos.vector().as_dvec3(),
            direction: dir.vector().as_dvec3(),
            attenuation: attenuation.value(),
            cutoff: cutoff.value::<f32>().to_radians(),
            exponent: exponent.value(),
            ambient: ambient.vector(),
            diffuse: diffuse.vector(),
            specular: specular.vector(),
            casts_shadows: castshadow.flag(),
        }
    }
}

/// `mjvGLCamera`: one eye of a stereo pair.
#[derive(Clone, Copy)]
pub struct Eye {
    pub position: DVec3,
    pub forward: DVec3,
    pub up: DVec3,
    /// The frustum's centre, half width, bottom and top on the near plane, and its near and far.
    pub frustum: [f64; 6],
    pub is_orthographic: bool,
}

impl Eye {
    #[rustfmt::skip]
    pub const FIELDS: [&str; 10] = [
        "pos", "forward", "up", "orthographic",
        "frustum_center", "frustum_width", "frustum_bottom", "frustum_top", "frustum_near", "frustum_far",
    ];

    pub fn parse([pos, forward, up, orthographic, frustum @ ..]: [Field; 10]) -> Self {
        Self {
            position: pos.vector().as_dvec3(),
            forward: forward.vector().as_dvec3(),
            up: up.vector().as_dvec3(),
            frustum: frustum.map(|field| field.value::<f32>().into()),
            is_orthographic: orthographic.flag(),
        }
    }

    /// The camera halfway between two eyes.
    pub fn mean(&self, other: &Self) -> Self {
        let forward = (self.forward + other.forward).normalize_or_zero();
        Self {
            position: self.position.midpoint(other.position),
            forward,
            up: (self.up + other.up)
                .reject_from_normalized(forward)
                .normalize_or_zero(),
            frustum: std::array::from_fn(|i| self.frustum[i].midpoint(other.frustum[i])),
            ..*self
        }
    }
}
