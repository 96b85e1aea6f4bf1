//! The header of a PLY file, which declares its elements and their properties.

use crate::import::context::Context;
use crate::import::words::{self, Line, LineAt, LineCounter};
use crate::import::{ImportError, resolver};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Text,
    LittleEndian,
    BigEndian,
}

/// The type of a number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

pub(super) struct Property {
    /// In lower case.
    pub name: String,
    pub scalar: Scalar,
    /// For a list, the type of its length.
    pub length: Option<Scalar>,
}

/// A table: vertices, faces, or anything else.
pub(super) struct Element {
    /// In lower case.
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

/// The names of the first texture coordinate of a vertex.
pub(super) const U_NAMES: &[&str] = &["s", "u", "texture_u", "texture_s"];

pub(super) struct Header {
    pub format: Format,
    pub elements: Vec<Element>,
    /// The image named by each `comment TextureFile`, and the number of that line.
    pub textures: Vec<(String, usize)>,
    /// Where the rows begin.
    pub end: usize,
}

impl Header {
    pub fn read(context: &Context, bytes: &[u8]) -> Result<Self, ImportError> {
        let mut lines = words::lines(bytes, 0..bytes.len());
        if lines
            .next()
            .is_none_or(|mut line| line.keyword(&mut [0; _]) != b"ply")
        {
            return Err(
                context.invalid("", "this is not a PLY file: it does not begin with \"ply\"")
            );
        }
        let mut header = Self {
            format: Format::Text,
            elements: Vec::new(),
            textures: Vec::new(),
            end: 0,
        };
        let mut line_counter = LineCounter::new(bytes);
        for mut line in lines {
            let start = line.start;
            match line.keyword(&mut [0; _]) {
                b"end_header" => {
                    return Ok(Self {
                        end: after_line(bytes, start),
                        ..header
                    });
                }
                b"comment" | b"obj_info" => {
                    if let b"texturefile" | b"texturefile:" = line.keyword(&mut [0; _]) {
                        // MeshLab replaces this placeholder with the model's own name.
                        let stem = context
                            .file
                            .file_stem()
                            .unwrap_or_default()
                            .to_string_lossy();
                        let name = resolver::reference(line.name()).replace("<this>", &stem);
                        header.textures.push((name, line_counter.number_at(start)));
                    }
                }
                keyword @ (b"format" | b"element" | b"property") => header
                    .statement(keyword, line)
                    .map_err(|it| context.invalid(LineAt(bytes, start), it))?,
                // Old versions of Blender wrote comments without the keyword.
                _ => context.warn(
                    LineAt(bytes, start),
                    "a line of the header is not understood; it is skipped",
                ),
            }
        }
        Err(context.invalid(
            "",
            "the file is cut off in its header: there is no \"end_header\"",
        ))
    }

    /// Warns of declared data that would change the look, and is not read.
    pub fn warn_of_ignored_features(&self, context: &Context) {
        let has = |name: &str| {
            let mut properties = self.elements.iter().flat_map(|element| &element.properties);
            properties.any(|property| property.name == name)
        };
        if has("scale_0") && has("rot_0") {
            context.warn("", "Gaussian splats are drawn as points: their sizes, rotations and opacities are ignored");
        } else if has("packed_position") {
            context.warn("", "compressed Gaussian splats are not read");
        }
        if has("material_index") {
            context.warn("", "the materials that material_index selects are ignored");
        }
        if !self.textures.is_empty() && !has("texcoord") && !U_NAMES.iter().any(|name| has(name)) {
            context.warn(
                "",
                "there is a TextureFile but no texture coordinates; the texture is left out",
            );
        }
    }

    fn statement(&mut self, keyword: &[u8], mut line: Line) -> Result<(), String> {
        // The widest real files, of Gaussian splats, have about sixty.
        const MAX_COLUMNS: usize = 10_000;
        match keyword {
            b"format" => {
                self.format = match lower_case(&mut line).as_str() {
                    "ascii" => Format::Text,
                    "binary_little_endian" => Format::LittleEndian,
                    "binary_big_endian" => Format::BigEndian,
                    other => return Err(format!("\"{other}\" is not a PLY format")),
                }
            }
            b"element" => {
                let name = lower_case(&mut line);
                let count = line.number()?;
                if count < 0.0 || count.fract() != 0.0 || self.elements.len() == MAX_COLUMNS {
                    return Err(format!(
                        "element {} cannot have {count} rows",
                        self.elements.len() + 1
                    ));
                }
                self.elements.push(Element {
                    name,
                    count: count as usize,
                    properties: Vec::new(),
                });
            }
            b"property" => {
                let element = self
                    .elements
                    .last_mut()
                    .ok_or("a property comes before any element")?;
                let (length, scalar) = match lower_case(&mut line).as_str() {
                    "list" => (
                        Some(scalar(&lower_case(&mut line))?),
                        scalar(&lower_case(&mut line))?,
                    ),
                    name => (None, scalar(name)?),
                };
                if element.properties.len() == MAX_COLUMNS {
                    return Err(format!("an element has more than {MAX_COLUMNS} properties"));
                }
                element.properties.push(Property {
                    name: lower_case(&mut line),
                    scalar,
                    length,
                });
            }

            _ => {}
        }
        Ok(())
    }
}

/// The offset after a line's break. Binary data may begin with a line feed, so the break must match the previous line's.
fn after_line(bytes: &[u8], start: usize) -> usize {
    let end = words::line_end(bytes, start);
    let two_bytes = bytes[end..].starts_with(b"\r\n") && !bytes[..start].ends_with(b"\r");
    bytes.len().min(end + if two_bytes { 2 } else { 1 })
}

fn lower_case(line: &mut Line) -> String {
    String::from_utf8_lossy(line.word().unwrap_or_default()).to_ascii_lowercase()
}

fn scalar(name: &str) -> Result<Scalar, String> {
    Ok(match name {
        "char" | "int8" => Scalar::I8,
        "uchar" | "uint8" => Scalar::U8,
        "short" | "int16" => Scalar::I16,
        "ushort" | "uint16" => Scalar::U16,
        "int" | "int32" => Scalar::I32,
        "uint" | "uint32" => Scalar::U32,
        "int64" => Scalar::I64,
        "uint64" => Scalar::U64,
        "float" | "float32" => Scalar::F32,
        "double" | "float64" => Scalar::F64,
        other => {
            return Err(format!(
                "\"{other}\" is not a type of number; the file may be cut off"
            ));
        }
    })
}
