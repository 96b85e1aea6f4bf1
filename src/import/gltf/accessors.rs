//! Accessors: typed arrays in a buffer view, which may be strided or sparse.

use super::document::{Accessor, Sparse, SparseArray, Unsigned};
use super::entries::entry;
use super::file::Gltf;
use super::memory;
use crate::import::ImportError;
use crate::import::context::Context;
use crate::import::mesh::in_chunks;
use bytemuck::Pod;
use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ComponentType {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl ComponentType {
    /// Reads OpenGL's constant for the type.
    pub fn from_code(code: Unsigned) -> Result<Self, String> {
        Ok(match code.0 {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            5125 => Self::U32,
            5126 => Self::F32,
            other => return Err(format!("{other} is not a component type")),
        })
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    /// The value that means 1 in a normalised accessor.
    pub fn max_value(self) -> f32 {
        match self {
            Self::I8 => 127.0,
            Self::U8 => 255.0,
            Self::I16 => 32_767.0,
            Self::U16 => 65_535.0,
            Self::U32 => u32::MAX as f32,
            Self::F32 => 1.0,
        }
    }
}

/// The data of an accessor: `count` elements of `width` components each. All are within `bytes`.
pub(super) struct Array<'a> {
    bytes: Cow<'a, [u8]>,
    stride: usize,
    component_type: ComponentType,
    width: usize,
    pub count: usize,
    pub normalised: bool,
}

/// An accessor without a buffer view reads these bytes with a stride of 0.
const ZEROS: &[u8] = &[0; 64];

impl Gltf<'_> {
    /// The data of an accessor. `place` is where the file refers to it.
    pub(super) fn array(
        &self,
        index: Unsigned,
        place: impl std::fmt::Display,
    ) -> Result<Array<'_>, ImportError> {
        let context = &self.context;
        let accessor = entry(
            context,
            &self.document.accessors,
            "accessor",
            index.0,
            place,
        )?;
        let place = format_args!("accessors[{}]", index.0);
        let invalid = |message: String| context.invalid(place, message);
        let mut array = Array::zeros(accessor).map_err(invalid)?;
        if let Some(view) = accessor.buffer_view {
            let bytes = self.buffers.view(context, view, place)?;
            let stride = self.document.buffer_views[view.0].byte_stride.0;
            array = array
                .in_view(bytes, accessor.byte_offset, stride)
                .map_err(invalid)?;
        }
        match &accessor.sparse {
            Some(sparse) => self.apply_sparse(&array, sparse, &place.to_string()),
            None => Ok(array),
        }
    }

    /// A dense copy of `base` in which the elements of a sparse accessor are replaced.
    fn apply_sparse(
        &self,
        base: &Array,
        sparse: &Sparse,
        place: &str,
    ) -> Result<Array<'_>, ImportError> {
        let context = &self.context;
        let invalid = |message: String| context.invalid(place, message);
        let read = |source: &SparseArray, component_type, width| {
            let shape = Array {
                bytes: ZEROS.into(),
                component_type,
                width,
                count: sparse.count.0,
                ..*base
            };
            let view = self.buffers.view(context, source.buffer_view, place)?;
            shape.in_view(view, source.byte_offset, 0).map_err(invalid)
        };
        let index_type =
            ComponentType::from_code(sparse.indices.component_type).map_err(invalid)?;
        let indices = read(&sparse.indices, index_type, 1)?.indices(context, place)?;
        let values = read(&sparse.values, base.component_type, base.width)?;

        let (count, size) = (base.count, base.element_size());
        let mut bytes = memory::allocate::<u8>(context, count.saturating_mul(size))?;
        if base.stride > 0 {
            for (index, element) in bytes.chunks_exact_mut(size).enumerate() {
                element.copy_from_slice(base.element(index));
            }
        }
        for (value, index) in indices.into_iter().enumerate() {
            let Some(element) = bytes.chunks_exact_mut(size).nth(index as usize) else {
                let message = format!("sparse index {index} is out of range: there are {count}");
                return Err(invalid(message));
            };
            element.copy_from_slice(values.element(value));
        }
        Ok(Array {
            bytes: bytes.into(),
            stride: size,
            ..*base
        })
    }
}

impl Array<'_> {
    fn zeros(accessor: &Accessor) -> Result<Self, String> {
        let width = match accessor.kind.as_str() {
            "SCALAR" => 1,
            "VEC2" => 2,
            "VEC3" => 3,
            "VEC4" => 4,
            "MAT4" => 16,
            other => return Err(format!("the accessor type {other:?} is not valid here")),
        };
        Ok(Self {
            bytes: ZEROS.into(),
            stride: 0,
            component_type: ComponentType::from_code(accessor.component_type)?,
            width,
            count: accessor.count.0,
            normalised: accessor.normalized,
        })
    }

    /// An array of numbers that are already decoded.
    pub fn from_floats(numbers: impl IntoIterator<Item = f32>, width: usize) -> Self {
        let bytes: Vec<u8> = numbers.into_iter().flat_map(f32::to_le_bytes).collect();
        let stride = width * size_of::<f32>();
        Self {
            count: bytes.len() / stride,
            bytes: bytes.into(),
            stride,
            component_type: ComponentType::F32,
            width,
            normalised: false,
        }
    }

    /// An array of the same shape in a buffer view. A stride of 0 means tightly packed.
    fn in_view<'v>(
        &self,
        view: &'v [u8],
        offset: Unsigned,
        stride: usize,
    ) -> Result<Array<'v>, String> {
        let size = self.element_size();
        let stride = if stride == 0 { size } else { stride };
        let length = match self.count.checked_sub(1) {
            Some(last) => last.saturating_mul(stride).saturating_add(size),
            None => 0,
        };
        let end = offset.0.saturating_add(length);
        let Some(bytes) = view.get(offset.0..end) else {
            return Err(format!(
                "{} elements need {end} bytes, but the buffer view has {}; the data may be cut off",
                self.count,
                view.len()
            ));
        };
        Ok(Array {
            bytes: bytes.into(),
            stride,
            component_type: self.component_type,
            width: self.width,
            count: self.count,
            normalised: self.normalised,
        })
    }

    /// The number of components in each element.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Drops the elements after the first `count`.
    pub fn truncate(&mut self, count: usize) {
        self.count = self.count.min(count);
    }

    fn element_size(&self) -> usize {
        self.width * self.component_type.size()
    }

    fn element(&self, index: usize) -> &[u8] {
        &self.bytes[index * self.stride..][..self.element_size()]
    }

    /// The elements at the indices in `selection`, or all elements. A missing component, such as the
    /// alpha of an RGB colour, is 1.
    pub fn read<const N: usize>(
        &self,
        context: &Context,
        selection: Option<&[u32]>,
    ) -> Result<Vec<[f32; N]>, ImportError>
    where
        [f32; N]: Pod,
    {
        let (divisor, min) = if self.normalised {
            (self.component_type.max_value(), -1.0)
        } else {
            (1.0, f32::MIN)
        };
        let scale = |number: f32| (number / divisor).max(min);
        let mut elements = memory::allocate(context, selection.map_or(self.count, <[_]>::len))?;
        let output = Output {
            elements: &mut elements,
            selection,
            missing: 1.0,
        };
        match self.component_type {
            ComponentType::I8 => self.convert(output, |it| scale(i8::from_le_bytes(it).into())),
            ComponentType::U8 => self.convert(output, |it| scale(u8::from_le_bytes(it).into())),
            ComponentType::I16 => self.convert(output, |it| scale(i16::from_le_bytes(it).into())),
            ComponentType::U16 => self.convert(output, |it| scale(u16::from_le_bytes(it).into())),
            ComponentType::U32 => self.convert(output, |it| scale(u32::from_le_bytes(it) as f32)),
            ComponentType::F32 => self.convert(output, f32::from_le_bytes),
        }
        Ok(elements)
    }

    /// All elements, as indices.
    pub fn indices(&self, context: &Context, place: &str) -> Result<Vec<u32>, ImportError> {
        let mut indices = memory::allocate::<[u32; 1]>(context, self.count)?;
        let output = Output {
            elements: &mut indices,
            selection: None,
            missing: 0,
        };
        match self.component_type {
            ComponentType::I8 | ComponentType::U8 => self.convert(output, |[index]| index.into()),
            ComponentType::I16 | ComponentType::U16 => {
                self.convert(output, |bytes| u16::from_le_bytes(bytes).into())
            }
            ComponentType::U32 => self.convert(output, u32::from_le_bytes),
            ComponentType::F32 => {
                return Err(context.invalid(place, "indices must be integers, not floats"));
            }
        }
        Ok(indices.into_flattened())
    }

    /// Decodes each component from its `SIZE` bytes. It runs in parallel, because the page faults on newly
    /// allocated memory take longer than the copy.
    fn convert<T: Pod + Send + Sync, const N: usize, const SIZE: usize>(
        &self,
        output: Output<T, N>,
        decode: impl Fn([u8; SIZE]) -> T + Sync,
    ) {
        let Output {
            elements,
            selection,
            missing,
        } = output;
        let is_packed = selection.is_none() && self.width == N && self.stride == N * SIZE;
        in_chunks(elements, &|first, elements| {
            if is_packed {
                // This common case compiles to a plain copy.
                let (components, _) = self.bytes[first * self.stride..].as_chunks();
                for (value, &bytes) in elements.as_flattened_mut().iter_mut().zip(components) {
                    *value = decode(bytes);
                }
                return;
            }
            for (element, index) in elements.iter_mut().zip(first..) {
                let index = selection.map_or(index, |selection| selection[index] as usize);
                let (components, _) = self.element(index).as_chunks();
                let component = |i: usize| components.get(i).map_or(missing, |&it| decode(it));
                *element = std::array::from_fn(component);
            }
        });
    }
}

/// The destination of [`Array::convert`].
struct Output<'a, T, const N: usize> {
    elements: &'a mut [[T; N]],
    /// For each of `elements`, its index in the array. `None` reads them in order.
    selection: Option<&'a [u32]>,
    /// The value of a component that the array does not have.
    missing: T,
}
