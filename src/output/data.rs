//! Data outputs (a G-buffer): depth, normals, positions and ids, sampled at each pixel's centre and never averaged.

use super::arrays::{Channels, write_exr, write_npy};
use super::png_stream::write_png;
use super::provenance::Notes;
use super::{DataFormat, OutputError, Shown, pixels_of, write_whole};
use crate::large_array::LargeArray;
use crate::math::{Bounds, DVec3, Rect, Vec3};
use crate::pipeline::{Outputs, Picture, RenderError};

use bytemuck::{cast_slice, cast_slice_mut};
use rayon::prelude::*;
use std::io::{self, Write};
use std::path::Path;

/// A kind of data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Data {
    /// View-space z in metres; infinity where nothing is hit.
    Depth,
    /// Unit normals in world space, facing the camera; zero where nothing is hit.
    Normals,
    /// Points in world space, in metres; NaN where nothing is hit.
    Positions,
    /// The index of the node; -1 where nothing is hit.
    Ids,
    /// The node's [`label`](crate::Node::label); -1 where it has none, or nothing is hit.
    Labels,
    /// The triangle's number in its file; -1 where nothing is hit.
    TriangleIds,
}

impl Data {
    fn bytes_per_pixel(self) -> usize {
        match self {
            Self::Depth | Self::Ids | Self::Labels | Self::TriangleIds => 4,
            Self::Normals => size_of::<Vec3>(),
            Self::Positions => size_of::<DVec3>(),
        }
    }
}

/// One value for each pixel, row by row from the top. [`Data`] says what they mean.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the `Data` of the same name")]
pub enum Values<'a> {
    Depth(&'a [f32]),
    Normals(&'a [Vec3]),
    Positions(&'a [DVec3]),
    Ids(&'a [i32]),
    Labels(&'a [i32]),
    TriangleIds(&'a [i32]),
}

/// One kind of data for a whole frame, from [`Capture::data`](super::Capture::data).
#[derive(Clone)]
pub struct DataImage {
    data: Data,
    size: [u32; 2],
    /// The values, stored as `u64` to align them for the widest type.
    words: LargeArray<u64>,
    pub(super) is_empty: bool,
    notes: Notes,
}

impl std::fmt::Debug for DataImage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_struct("DataImage")
            .field("data", &self.data)
            .field("size", &self.size)
            .finish_non_exhaustive()
    }
}

impl DataImage {
    pub(super) fn empty(data: Data, drawn: Rect, notes: Notes) -> Result<Self, RenderError> {
        let Rect { width, height, .. } = drawn;
        let length = drawn
            .area()
            .saturating_mul(data.bytes_per_pixel())
            .div_ceil(size_of::<u64>());
        let words =
            LargeArray::try_zeroed(length).ok_or(RenderError::OutOfMemory { width, height })?;
        Ok(Self {
            data,
            size: [width, height],
            words,
            is_empty: true,
            notes,
        })
    }

    /// Makes its values one of the `outputs`.
    pub(super) fn add_to<'a>(&'a mut self, outputs: &mut Outputs<'a>) {
        let len = self.bytes().len();
        let bytes: &mut [u8] = &mut cast_slice_mut(&mut self.words)[..len];
        match self.data {
            Data::Depth => outputs.depth = Some(cast_slice_mut(bytes)),
            Data::Normals => outputs.normals = Some(cast_slice_mut(bytes)),
            Data::Positions => outputs.positions = Some(cast_slice_mut(bytes)),
            Data::Ids => outputs.nodes = Some(cast_slice_mut(bytes)),
            Data::Labels => outputs.labels = Some(cast_slice_mut(bytes)),
            Data::TriangleIds => outputs.triangles = Some(cast_slice_mut(bytes)),
        }
    }

    fn bytes(&self) -> &[u8] {
        &cast_slice(&self.words)
            [..self.size[0] as usize * self.size[1] as usize * self.data.bytes_per_pixel()]
    }

    /// The width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Whether anything is hit.
    pub fn shown(&self) -> Shown {
        Shown {
            surface: !self.is_empty,
            black: false,
        }
    }

    /// The values.
    pub fn values(&self) -> Values<'_> {
        match self.data {
            Data::Depth => Values::Depth(cast_slice(self.bytes())),
            Data::Normals => Values::Normals(cast_slice(self.bytes())),
            Data::Positions => Values::Positions(cast_slice(self.bytes())),
            Data::Ids => Values::Ids(cast_slice(self.bytes())),
            Data::Labels => Values::Labels(cast_slice(self.bytes())),
            Data::TriangleIds => Values::TriangleIds(cast_slice(self.bytes())),
        }
    }

    /// Writes a file in the [`DataFormat`] that the extension of `path` names.
    ///
    /// # Errors
    /// If it names none, or the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), OutputError> {
        let format = DataFormat::of(&path)?;
        write_whole(path, |file| self.encode(format, file))
    }

    /// Like [`save`](Self::save), into any writer.
    ///
    /// # Errors
    /// If `writer` fails.
    pub fn encode(&self, format: DataFormat, writer: impl Write) -> io::Result<()> {
        let size @ [width, height] = self.size;
        let notes = &self.notes;
        let (kind, shape, channels) = match self.data {
            Data::Depth => ("f4", &[height, width][..], Channels::DEPTH),
            Data::Normals => ("f4", &[height, width, 3][..], Channels::RGB),
            Data::Positions => ("f8", &[height, width, 3][..], Channels::RGB),
            Data::Ids | Data::Labels | Data::TriangleIds => {
                ("i4", &[height, width][..], Channels::IDS)
            }
        };
        match (format, self.values()) {
            (DataFormat::Png, _) => {
                write_png(writer, size, notes, |add| add(pixels_of(&self.picture())))
            }
            (DataFormat::Npy, _) => write_npy(writer, kind, shape, self.bytes()),
            (DataFormat::Exr, Values::Positions(points)) => {
                write_exr(writer, size, channels, notes, |add| {
                    // A cast may give any NaN bit pattern, and the file must be the same on every machine.
                    let to_f32 = |point: &DVec3| {
                        if point.is_nan() {
                            Vec3::NAN
                        } else {
                            point.as_vec3()
                        }
                    };
                    let mut bands = points.chunks(width as usize * 256);
                    bands.try_for_each(|band| {
                        add(cast_slice(&band.par_iter().map(to_f32).collect::<Vec<_>>()))
                    })
                })
            }
            (DataFormat::Exr, _) => write_exr(writer, size, channels, notes, |add| {
                add(cast_slice(self.bytes()))
            }),
        }
    }

    /// The data in false colour, transparent where nothing is hit. Depth runs from white at the nearest pixel to dark
    /// at the farthest. Positions are normalised to the bounding box of those that are visible.
    pub fn picture(&self) -> Picture {
        fn paint<T: Sync>(
            picture: &mut Picture,
            values: &[T],
            colour: impl Fn(&T) -> Option<[u8; 3]> + Sync,
        ) {
            let pixels = picture
                .as_chunks_mut()
                .0
                .par_iter_mut()
                .zip(values)
                .with_min_len(4096);
            pixels.for_each(|(pixel, value)| {
                *pixel = colour(value).map_or([0; 4], |[r, g, b]| [r, g, b, 255])
            });
        }
        let to_bytes = |rgb: Vec3| rgb.to_array().map(|value| (value * 255.0 + 0.5) as u8);
        let mut picture = Picture::new(self.size[0], self.size[1]);
        match self.values() {
            Values::Depth(values) => {
                let visible = values.iter().filter(|depth| depth.is_finite());
                let (near, far) = visible.fold((f32::MAX, f32::MIN), |(near, far), &z| {
                    (near.min(z), far.max(z))
                });
                let shade =
                    |depth: f32| 1.0 - 0.85 * (depth - near) / (far - near).max(f32::MIN_POSITIVE);
                paint(&mut picture, values, |&depth| {
                    depth
                        .is_finite()
                        .then(|| to_bytes(Vec3::splat(shade(depth))))
                });
            }
            Values::Normals(values) => {
                paint(&mut picture, values, |&normal| {
                    (normal != Vec3::ZERO).then(|| to_bytes(normal * 0.5 + 0.5))
                });
            }
            Values::Positions(values) => {
                let bounds: Bounds = values
                    .iter()
                    .copied()
                    .filter(|point| point.is_finite())
                    .collect();
                let size = bounds.size().max(DVec3::splat(
                    bounds.size().max_element() * 1e-3 + f64::MIN_POSITIVE,
                ));
                let normalised = |point: DVec3| ((point - bounds.centre()) / size + 0.5).as_vec3();
                paint(&mut picture, values, |&point| {
                    point.is_finite().then(|| to_bytes(normalised(point)))
                });
            }
            Values::Ids(values) | Values::Labels(values) | Values::TriangleIds(values) => {
                paint(&mut picture, values, |&id| {
                    (id >= 0).then(|| id_colour(id as u32))
                });
            }
        }
        picture
    }
}

/// A multiplicative hash. An odd factor gives each of 2^24 ids a unique colour, and this one makes consecutive ids look
/// different.
pub(super) fn id_colour(id: u32) -> [u8; 3] {
    let [_, red, green, blue] = id.wrapping_add(1).wrapping_mul(0x9e_6a_d3).to_be_bytes();
    [red, green, blue]
}
