//! Accessors: typed, strided and perhaps sparse arrays in a buffer view.

use super::document::{Accessor, Sparse, Whole};
use super::entries::entry;
use super::file::Gltf;
use crate::import::context::Context;
use crate::import::mesh::in_chunks;
use crate::import::{ImportError, Limit};
use bytemuck::Pod;
use std::borrow::Cow;

/// The type of an array's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    pub fn from_code(code: Whole) -> Option<Self> {
        let codes = [5120, 5121, 5122, 5123, 5125, 5126];
        let kinds = [
            Self::I8,
            Self::U8,
            Self::I16,
            Self::U16,
            Self::U32,
            Self::F32,
        ];
        codes
            .into_iter()
            .zip(kinds)
            .find_map(|(known, kind)| (known == code.0).then_some(kind))
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    /// The number that stands for 1 in a normalised array.
    pub fn unit(self) -> f32 {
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

/// Elements of `width` numbers each, checked to lie within `bytes`.
pub(super) struct Array<'a> {
    bytes: Cow<'a, [u8]>,
    stride: usize,
    component: Component,
    width: usize,
    pub count: usize,
    pub normalised: bool,
}

/// What an accessor without a buffer view reads, at a stride of 0.
const ZEROS: &[u8] = &[0; 64];

impl Gltf<'_> {
    /// The array of an accessor that `place` names.
    pub(super) fn array(
        &self,
        index: Whole,
        place: impl std::fmt::Display,
    ) -> Result<Array<'_>, ImportError> {
        let accessor = entry(
            &self.context,
            &self.document.accessors,
            "accessor",
            index.0,
            place,
        )?;
        let place = format_args!("accessors[{}]", index.0);
        let invalid = |message: String| self.context.invalid(place, message);
        let mut array = Array::zeros(accessor).map_err(invalid)?;
        if let Some(view) = accessor.buffer_view {
            let bytes = self.buffers.view(&self.context, view, place)?;
            let stride = self.document.buffer_views[view.0].byte_stride.0;
            array = array
                .over(bytes, accessor.byte_offset, stride)
                .map_err(invalid)?;
        }
        match &accessor.sparse {
            Some(sparse) => self.patched(&array, sparse, &place.to_string()),
            None => Ok(array),
        }
    }

    /// A dense copy of an array, with the elements that a sparse accessor replaces.
    fn patched(
        &self,
        base: &Array,
        sparse: &Sparse,
        place: &str,
    ) -> Result<Array<'_>, ImportError> {
        let invalid = |message: String| self.context.invalid(place, message);
        let [indices, values] = [
            (
                &sparse.indices,
                component(sparse.indices.component_type).map_err(invalid)?,
                1,
            ),
            (&sparse.values, base.component, base.width),
        ]
        .map(|(part, component, width)| {
            let array = Array {
                bytes: ZEROS.into(),
                component,
                width,
                count: sparse.count.0,
                ..*base
            };
            array
                .over(
                    self.buffers.view(&self.context, part.buffer_view, place)?,
                    part.byte_offset,
                    0,
                )
                .map_err(invalid)
        });
        let (indices, values, size) = (
            indices?.indices(&self.context, place)?,
            values?,
            base.element_size(),
        );

        self.context
            .spend(Limit::UnpackedSize, base.count.saturating_mul(size))?;
        let mut bytes = vec![0; base.count * size];
        if base.stride > 0 {
            bytes
                .chunks_exact_mut(size)
                .enumerate()
                .for_each(|(index, to)| to.copy_from_slice(base.element(index)));
        }
        for (from, index) in indices.into_iter().enumerate() {
            let to = bytes.chunks_exact_mut(size).nth(index as usize);
            let out_of_range = || {
                invalid(format!(
                    "sparse index {index} is out of range: there are {}",
                    base.count
                ))
            };
            to.ok_or_else(out_of_range)?
                .copy_from_slice(values.element(from));
        }
        Ok(Array {
            bytes: bytes.into(),
            stride: size,
            ..*base
        })
    }
}

fn component(code: Whole) -> Result<Component, String> {
    Component::from_code(code).ok_or_else(|| format!("{} is not a component type", code.0))
}

impl Array<'_> {
    fn zeros(accessor: &Accessor) -> Result<Self, String> {
        let width = match accessor.kind.as_str() {
            "SCALAR" => 1,
            "VEC2" => 2,
            "VEC3" => 3,
            "VEC4" => 4,
            "MAT4" => 16,
            other => {
                return Err(format!(
                    "nothing that is drawn can be of the type {other:?}"
                ));
            }
        };
        let (component, count) = (component(accessor.component_type)?, accessor.count.0);
        Ok(Self {
            bytes: ZEROS.into(),
            stride: 0,
            component,
            width,
            count,
            normalised: accessor.normalized,
        })
    }

    /// An array of numbers that have been decoded already.
    pub fn from_floats(numbers: impl IntoIterator<Item = f32>, width: usize) -> Self {
        let bytes: Vec<u8> = numbers.into_iter().flat_map(f32::to_le_bytes).collect();
        let (stride, component) = (4 * width, Component::F32);
        Self {
            count: bytes.len() / stride,
            bytes: bytes.into(),
            stride,
            component,
            width,
            normalised: false,
        }
    }

    /// An array of the same shape in a buffer view. A stride of 0 packs the elements tightly.
    fn over(self, view: &[u8], offset: Whole, stride: usize) -> Result<Array<'_>, String> {
        let stride = if stride == 0 {
            self.element_size()
        } else {
            stride
        };
        let span = |last: usize| {
            last.saturating_mul(stride)
                .saturating_add(self.element_size())
        };
        let end = self
            .count
            .checked_sub(1)
            .map_or(0, span)
            .saturating_add(offset.0);
        let Self {
            component,
            width,
            count,
            normalised,
            ..
        } = self;
        match view.get(offset.0..end) {
            Some(bytes) => Ok(Array {
                bytes: bytes.into(),
                stride,
                component,
                width,
                count,
                normalised,
            }),
            None => Err(format!(
                "{count} elements need {end} bytes, but the buffer view has {}; the data may be cut off",
                view.len()
            )),
        }
    }

    fn element_size(&self) -> usize {
        self.width * self.component.size()
    }

    fn element(&self, index: usize) -> &[u8] {
        &self.bytes[index * self.stride..][..self.element_size()]
    }

    /// The elements at `picks`, or else all of them. Numbers that they lack, such as a colour's alpha, are 1.
    pub fn read<const N: usize>(
        &self,
        context: &Context,
        picks: Option<&[u32]>,
    ) -> Result<Vec<[f32; N]>, ImportError> {
        context.spend(
            Limit::UnpackedSize,
            picks.map_or(self.count, <[_]>::len).saturating_mul(4 * N),
        )?;
        let (unit, least) = if self.normalised {
            (self.component.unit(), -1.0)
        } else {
            (1.0, f32::MIN)
        };
        let scaled = |number: f32| (number / unit).max(least);
        Ok(match self.component {
            Component::I8 => {
                self.convert(picks, 1.0, |bytes| scaled(i8::from_le_bytes(bytes).into()))
            }
            Component::U8 => {
                self.convert(picks, 1.0, |bytes| scaled(u8::from_le_bytes(bytes).into()))
            }
            Component::I16 => {
                self.convert(picks, 1.0, |bytes| scaled(i16::from_le_bytes(bytes).into()))
            }
            Component::U16 => {
                self.convert(picks, 1.0, |bytes| scaled(u16::from_le_bytes(bytes).into()))
            }
            Component::U32 => {
                self.convert(picks, 1.0, |bytes| scaled(u32::from_le_bytes(bytes) as f32))
            }
            Component::F32 => self.convert(picks, 1.0, f32::from_le_bytes),
        })
    }

    /// All elements, as indices.
    pub fn indices(&self, context: &Context, place: &str) -> Result<Vec<u32>, ImportError> {
        context.spend(Limit::UnpackedSize, self.count.saturating_mul(4))?;
        let indices: Vec<[u32; 1]> = match self.component {
            Component::I8 | Component::U8 => self.convert(None, 0, |[index]| index.into()),
            Component::I16 | Component::U16 => {
                self.convert(None, 0, |bytes| u16::from_le_bytes(bytes).into())
            }
            Component::U32 => self.convert(None, 0, u32::from_le_bytes),
            Component::F32 => {
                return Err(context.invalid(place, "indices must be whole numbers, not floats"));
            }
        };
        Ok(indices.into_flattened())
    }

    fn convert<T: Pod + Send + Sync, const N: usize, const SIZE: usize>(
        &self,
        picks: Option<&[u32]>,
        absent: T,
        number: impl Fn([u8; SIZE]) -> T + Sync,
    ) -> Vec<[T; N]> {
        // Fresh memory costs more than the copy does, and is paid for by the thread that first writes to it.
        let mut elements = vec![[T::zeroed(); N]; picks.map_or(self.count, <[_]>::len)];
        let is_packed = picks.is_none() && self.width == N && self.stride == N * SIZE;
        in_chunks(&mut elements, &|first, elements| {
            if is_packed {
                // The common case, which compiles to a plain copy.
                let numbers = self.bytes[first * self.stride..].as_chunks().0;
                return elements
                    .as_flattened_mut()
                    .iter_mut()
                    .zip(numbers)
                    .for_each(|(to, &from)| *to = number(from));
            }
            for (element, index) in elements.iter_mut().zip(first..) {
                let numbers = self
                    .element(picks.map_or(index, |picks| picks[index] as usize))
                    .as_chunks()
                    .0;
                *element =
                    std::array::from_fn(|i| numbers.get(i).map_or(absent, |&bytes| number(bytes)));
            }
        });
        elements
    }

    /// How many numbers each element has.
    pub fn width(&self) -> usize {
        self.width
    }
}
