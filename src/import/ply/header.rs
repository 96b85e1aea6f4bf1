//! The text at the top of a PLY file, which says what its rows hold.

use crate::import::context::Context;
use crate::import::words::{self, Line, LineAt};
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

pub(super) struct Header {
    pub format: Format,
    pub elements: Vec<Element>,
    /// The image named by each `comment TextureFile`, and the start of that line.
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
        for mut line in lines {
            let start = line.start;
            match line.keyword(&mut [0; _]) {
                b"end_header" => {
                    return Ok(Self {
                        end: after_line(bytes, start),
                        ..header
                    });
                }
                b"obj_info" => {}
                keyword @ (b"format" | b"element" | b"property" | b"comment") => header
                    .statement(keyword, line)
                    .map_err(|it| context.invalid(LineAt(bytes, start), it))?,
                // Blender once wrote its remarks without "comment" before them.
                _ => context.warn(
                    LineAt(bytes, start),
                    "a line of the header is not understood; it is passed over",
                ),
            }
        }
        Err(context.invalid(
            "",
            "the file is cut off in its header: there is no \"end_header\"",
        ))
    }

    fn statement(&mut self, keyword: &[u8], mut line: Line) -> Result<(), String> {
        // The widest real files, of Gaussian splats, have about sixty.
        const MOST_COLUMNS: usize = 10_000;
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
                let (name, count) = (lower_case(&mut line), line.number()?);
                if count < 0.0 || count.fract() != 0.0 || self.elements.len() == MOST_COLUMNS {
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
                if element.properties.len() == MOST_COLUMNS {
                    return Err(format!(
                        "an element has more than {MOST_COLUMNS} properties"
                    ));
                }
                element.properties.push(Property {
                    name: lower_case(&mut line),
                    scalar,
                    length,
                });
            }
            b"comment" if line.keyword(&mut [0; _]) == b"texturefile" => {
                self.textures
                    .push((resolver::reference(line.name()), line.start));
            }
            _ => {}
        }
        Ok(())
    }
}

/// Binary rows may begin with what looks like more of a line break, so it must match that of the line before.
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
