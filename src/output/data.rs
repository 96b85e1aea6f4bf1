//! What is at each pixel's centre, as numbers. Nothing here is ever averaged.

use super::arrays::{Channels, write_exr, write_npy};
use super::png_stream::write_png;
use super::provenance::Notes;
use super::{Capture, OutputError, Shown, write_whole};
use crate::math::{Bounds, DVec3, Vec3};
use crate::pipeline::{Hit, Picture};
use crate::scene::{Node, Scene};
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
    /// Unit normals in world space, on the side that is seen; zero where nothing is hit.
    Normals,
    /// Points in world space, in metres; NaN where nothing is hit.
    Positions,
    /// The index of the node; -1 where nothing is hit.
    Ids,
    /// The triangle's number in its file; -1 where nothing is hit.
    TriangleIds,
}

/// A kind of file for a [`DataImage`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DataFormat {
    /// A NumPy array of height x width, or height x width x 3.
    Npy,
    /// OpenEXR, with 32 bits for each number.
    Exr,
    /// A picture, only for looking at.
    Png,
}

impl DataFormat {
    /// The format that a file's extension names, in any letter case.
    ///
    /// # Errors
    /// If it names none.
    pub fn of(path: &Path) -> Result<Self, OutputError> {
        let (known, extension) = ([("npy", Self::Npy), ("exr", Self::Exr), ("png", Self::Png)], path.extension());
        let found = known.into_iter().find(|(known, _)| extension.is_some_and(|it| it.eq_ignore_ascii_case(known)));
        found.map(|(_, format)| format).ok_or_else(|| OutputError::UnknownDataFormat(path.into()))
    }
}

/// One value for each pixel, row by row from the top. [`Data`] says what they mean.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the `Data` of the same name")]
pub enum Values {
    Depth(Vec<f32>),
    Normals(Vec<Vec3>),
    Positions(Vec<DVec3>),
    Ids(Vec<i32>),
    TriangleIds(Vec<i32>),
}

/// One kind of data for a whole frame, from [`Capture::data`].
#[derive(Clone, Debug)]
pub struct DataImage {
    size: [u32; 2],
    values: Values,
    is_empty: bool,
    notes: Notes,
}

impl DataImage {
    pub(super) fn empty(data: Data, capture: &Capture) -> Self {
        let drawn = capture.settings.drawn();
        let values = match data {
            Data::Depth => Values::Depth(Vec::with_capacity(drawn.area())),
            Data::Normals => Values::Normals(Vec::with_capacity(drawn.area())),
            Data::Positions => Values::Positions(Vec::with_capacity(drawn.area())),
            Data::Ids => Values::Ids(Vec::with_capacity(drawn.area())),
            Data::TriangleIds => Values::TriangleIds(Vec::with_capacity(drawn.area())),
        };
        Self { size: [drawn.width, drawn.height], values, is_empty: true, notes: capture.notes() }
    }

    pub(super) fn extend(&mut self, hits: &[Option<Hit>], scene: &Scene) {
        fn add<T: Copy + Send + Sync>(to: &mut Vec<T>, hits: &[Option<Hit>], none: T, of: impl Fn(&Hit) -> T + Sync) {
            to.par_extend(hits.par_iter().with_min_len(4096).map(|hit| hit.as_ref().map_or(none, &of)));
        }
        self.is_empty = self.is_empty && hits.iter().all(Option::is_none);
        match &mut self.values {
            Values::Depth(values) => add(values, hits, f32::INFINITY, |hit| hit.depth),
            Values::Normals(values) => add(values, hits, Vec3::ZERO, |hit| hit.normal),
            Values::Positions(values) => add(values, hits, DVec3::NAN, |hit| hit.position),
            Values::Ids(values) => add(values, hits, -1, |hit| hit.node.index() as i32),
            Values::TriangleIds(values) => {
                let firsts: Vec<_> = scene.node_slice().iter().map(Node::first_numbers).collect();
                add(values, hits, -1, |hit| {
                    let (node, part) = (hit.node.index(), hit.part as usize);
                    let listed = scene.node_slice()[node].parts[part].listed_number(hit.primitive);
                    listed.unwrap_or(firsts[node][part] + hit.primitive) as i32
                });
            }
        }
    }

    /// The width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Whether anything is hit.
    pub fn shown(&self) -> Shown {
        Shown { surface: !self.is_empty, black: false }
    }

    /// The numbers.
    pub fn values(&self) -> &Values {
        &self.values
    }

    /// Writes a file in the [`DataFormat`] that the extension of `path` names.
    ///
    /// # Errors
    /// If it names none, or the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), OutputError> {
        let format = DataFormat::of(path.as_ref())?;
        write_whole(path, |file| self.encode(format, file))
    }

    /// Writes the bytes of such a file.
    ///
    /// # Errors
    /// If `writer` fails.
    pub fn encode(&self, format: DataFormat, writer: impl Write) -> io::Result<()> {
        use bytemuck::cast_slice;
        let [width, height] = self.size;
        let exr = |writer, channels, samples: &[[u8; 4]]| write_exr(writer, self.size, channels, samples, &self.notes);
        match (format, &self.values) {
            (DataFormat::Png, _) => write_png(writer, self.size, &self.notes, |add| add(&self.picture())),
            (DataFormat::Npy, Values::Depth(it)) => write_npy(writer, "f4", &[height, width], cast_slice(it)),
            (DataFormat::Npy, Values::Normals(it)) => write_npy(writer, "f4", &[height, width, 3], cast_slice(it)),
            (DataFormat::Npy, Values::Positions(it)) => write_npy(writer, "f8", &[height, width, 3], cast_slice(it)),
            (DataFormat::Npy, Values::Ids(it) | Values::TriangleIds(it)) => {
                write_npy(writer, "i4", &[height, width], cast_slice(it))
            }
            (DataFormat::Exr, Values::Depth(it)) => exr(writer, Channels::DEPTH, cast_slice(it)),
            (DataFormat::Exr, Values::Normals(it)) => exr(writer, Channels::RGB, cast_slice(it)),
            (DataFormat::Exr, Values::Positions(it)) => {
                // A cast does not promise which NaN it gives.
                let narrowed = |point: &DVec3| if point.is_nan() { Vec3::NAN } else { point.as_vec3() };
                exr(writer, Channels::RGB, cast_slice(&it.par_iter().map(narrowed).collect::<Vec<_>>()))
            }
            (DataFormat::Exr, Values::Ids(it) | Values::TriangleIds(it)) => exr(writer, Channels::IDS, cast_slice(it)),
        }
    }

    /// The data in colours, clear where nothing is hit. Depth runs from white at the nearest pixel to dark
    /// at the farthest, and positions through the box around those that are seen.
    pub fn picture(&self) -> Picture {
        fn paint<T: Sync>(picture: &mut Picture, values: &[T], colour: impl Fn(&T) -> Option<[u8; 3]> + Sync) {
            let pixels = picture.as_chunks_mut().0.par_iter_mut().zip(values).with_min_len(4096);
            pixels.for_each(|(pixel, value)| *pixel = colour(value).map_or([0; 4], |[r, g, b]| [r, g, b, 255]));
        }
        let codes = |shares: Vec3| shares.to_array().map(|share| (share * 255.0 + 0.5) as u8);
        let mut picture = Picture::new(self.size[0], self.size[1]);
        match &self.values {
            Values::Depth(values) => {
                let seen = values.iter().filter(|depth| depth.is_finite());
                let (near, far) = seen.fold((f32::MAX, f32::MIN), |(near, far), &z| (near.min(z), far.max(z)));
                let shade = |depth: f32| 1.0 - 0.85 * (depth - near) / (far - near).max(f32::MIN_POSITIVE);
                paint(&mut picture, values, |&depth| depth.is_finite().then(|| codes(Vec3::splat(shade(depth)))));
            }
            Values::Normals(values) => {
                paint(&mut picture, values, |&normal| (normal != Vec3::ZERO).then(|| codes(normal * 0.5 + 0.5)));
            }
            Values::Positions(values) => {
                let bounds: Bounds = values.iter().copied().filter(|point| point.is_finite()).collect();
                let size = bounds.size().max(DVec3::splat(bounds.size().max_element() * 1e-3 + f64::MIN_POSITIVE));
                let shares = |point: DVec3| ((point - bounds.centre()) / size + 0.5).as_vec3();
                paint(&mut picture, values, |&point| point.is_finite().then(|| codes(shares(point))));
            }
            Values::Ids(values) | Values::TriangleIds(values) => {
                paint(&mut picture, values, |&id| (id >= 0).then(|| id_colour(id as u32)));
            }
        }
        picture
    }
}

/// An odd factor gives each of 2^24 ids a colour of its own; this one keeps neighbours far apart.
fn id_colour(id: u32) -> [u8; 3] {
    let [_, red, green, blue] = id.wrapping_add(1).wrapping_mul(0x9e_6a_d3).to_be_bytes();
    [red, green, blue]
}

/// Writes, as JSON, the table that says which node each of [`Data::Ids`] stands for.
///
/// # Errors
/// If the file cannot be written.
pub fn save_names(scene: &Scene, path: impl AsRef<Path>) -> Result<(), OutputError> {
    #[derive(serde::Serialize)]
    struct Row<'a> {
        id: usize,
        name: &'a str,
        parent: Option<usize>,
        colour: String,
        primitives: usize,
    }
    write_whole(path, |file| {
        write!(file, "{{\"version\": 1, \"nodes\": [")?;
        for ((id, node), name) in scene.nodes().zip(object_names(scene)) {
            let ([r, g, b], parent) = (id_colour(id.index() as u32), scene.parent(id).map(|parent| parent.index()));
            let primitives = node.parts.iter().map(|part| part.mesh.primitive_count()).sum();
            let row = Row { id: id.index(), name, parent, colour: format!("#{r:02x}{g:02x}{b:02x}"), primitives };
            writeln!(file, "{}", if row.id == 0 { "" } else { "," })?;
            serde_json::to_writer(&mut *file, &row)?;
        }
        writeln!(file, "\n]}}")
    })
}

/// Each node's name or, if it has none, that of its nearest named ancestor.
pub(crate) fn object_names(scene: &Scene) -> Vec<&str> {
    let mut names: Vec<&str> = Vec::with_capacity(scene.nodes().len());
    for (id, node) in scene.nodes() {
        let inherited = scene.parent(id).filter(|_| node.name.is_empty()).map(|parent| names[parent.index()]);
        names.push(inherited.unwrap_or(&node.name));
    }
    names
}
