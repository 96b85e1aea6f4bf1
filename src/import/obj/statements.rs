//! Parses the statements of an OBJ file, in parallel.
//!
//! A negative index is relative to its own line, so a piece of the file cannot be parsed until it is known how many
//! vertices come before it. A quick first pass counts them, which also shows whether the file is within the limits.

use crate::import::colours::NO_VALUE;
use crate::import::context::Context;
use crate::import::mesh::ABSENT;
use crate::import::words::{self, Line, LineAt};
use crate::import::{ImportError, Limit};
use crate::math::{DVec3, Vec2, Vec3};
use crate::scene::Topology;
use rayon::prelude::*;
use std::borrow::Cow;
use std::ops::Range;

/// The smoothing group of faces that are each shaded flat.
pub(super) const UNSMOOTHED: u32 = 0;

/// The attributes that a corner has indices for, in the order of `f 1/2/3`.
const ATTRIBUTES: [&str; 3] = ["vertex", "texture coordinate", "normal"];
pub(super) const POSITION: usize = 0;
pub(super) const UV: usize = 1;
pub(super) const NORMAL: usize = 2;

/// A name is hashed for every run of faces. Truncating it keeps the time linear.
const MAX_NAME_LENGTH: usize = 4096;

/// A name, and the start of the line that gives it.
#[derive(Clone, Copy, Default)]
pub(super) struct Name<'a> {
    pub name: &'a [u8],
    pub start: usize,
}

/// A statement that changes or depends on the current state: the object, material and smoothing group.
pub(super) enum Change<'a> {
    Object(Name<'a>),
    Material(Name<'a>),
    /// The smoothing group of the faces that follow, or [`UNSMOOTHED`].
    Smoothing(u32),
    /// Consecutive statements of one kind, as ranges of the piece's `sizes` and `indices`.
    Faces {
        topology: Topology,
        faces: Range<usize>,
        corners: Range<usize>,
        start: usize,
    },
}

/// The contents of a range of whole lines.
#[derive(Default)]
pub(super) struct Piece<'a> {
    pub positions: Vec<DVec3>,
    pub position_count: usize,
    /// One for each position, up to the last position that has a colour.
    pub colours: Vec<[f32; 4]>,
    pub uvs: Vec<Vec2>,
    pub normals: Vec<Vec3>,
    /// The number of corners in each face.
    pub sizes: Vec<u32>,
    /// For each of [`ATTRIBUTES`], an index from 0 for each corner; or none, if no corner has one.
    pub indices: [Vec<u32>; 3],
    pub changes: Vec<Change<'a>>,
    /// The `mtllib` statements.
    pub libraries: Vec<Name<'a>>,
    /// Each kind of repair, with the start of the first line that needed it.
    repairs: Vec<(usize, &'static str)>,
}

/// The text with each continued line joined to the next. No byte moves, so offsets stay the same.
pub(super) fn with_lines_joined(text: &[u8]) -> Cow<'_, [u8]> {
    let mut joined = Cow::from(text);
    let mut searched = 0;
    while let Some(found) = memchr::memchr(b'\\', &text[searched..]) {
        let start =
            memchr::memrchr2(b'\n', b'\r', &text[..searched + found]).map_or(0, |at| at + 1);
        let end = words::line_end(text, searched + found);
        searched = text.len().min(
            end + if text[end..].starts_with(b"\r\n") {
                2
            } else {
                1
            },
        );
        // A comment or a name may end in a Windows path, and so in a backslash.
        let continues = |kept: &&[u8]| !kept.contains(&b'#') && !ends_within_name(kept);
        if let Some(kept) = text[start..end]
            .trim_ascii_end()
            .strip_suffix(b"\\")
            .filter(continues)
        {
            joined.to_mut()[start + kept.len()..searched].fill(b' ');
        }
    }
    joined
}

fn ends_within_name(line: &[u8]) -> bool {
    let gives_name = |mut line: Line| matches!(line.keyword(&mut [0; _]), b"o" | b"g" | b"usemtl");
    line.last().is_some_and(|&byte| byte > b' ')
        && words::lines(line, 0..line.len()).any(gives_name)
}

/// Reads `text`. Lines are numbered as in `original`, from before any were joined.
pub(super) fn read<'a>(
    context: &Context,
    text: &'a [u8],
    original: &[u8],
) -> Result<Vec<Piece<'a>>, ImportError> {
    let ranges = words::pieces(text);
    let counts: Vec<Counts> = ranges
        .par_iter()
        .map(|range| Counts::of(text, range.clone()))
        .collect();
    let mut total = Counts::default();
    let mut before = Vec::new();
    for counts in &counts {
        before.push(total.values);
        total.add(counts);
    }
    let primitives = total
        .corners
        .saturating_sub(2 * total.faces)
        .max(total.faces);
    context.check(
        Limit::Triangles,
        if total.faces == 0 {
            total.values[POSITION]
        } else {
            primitives
        },
    )?;
    context.check(
        Limit::Triangles,
        total.values.into_iter().max().unwrap_or(0) / 3,
    )?;
    context.check(Limit::Instances, total.names / 4)?;
    context.check_memory(total.memory())?;

    let last_line = memchr::memrchr2(b'\n', b'\r', text).map_or(0, |at| at + 1);
    let read_piece = |((range, counts), seen): ((Range<usize>, &Counts), [usize; 3])| {
        let mut reader = Reader {
            piece: Piece::with_capacity(counts),
            seen,
            total: total.values,
            last_line,
        };
        for line in words::lines(text, range) {
            reader
                .statement(line)
                .map_err(|message| (line.start, message))?;
        }
        Ok(reader.piece)
    };
    let pieces: Vec<_> = ranges
        .into_par_iter()
        .zip(&counts)
        .zip(before)
        .map(read_piece)
        .collect();
    let pieces = pieces
        .into_iter()
        .collect::<Result<Vec<_>, (usize, String)>>();
    let pieces =
        pieces.map_err(|(start, message)| context.invalid(LineAt(original, start), message))?;
    for (start, repair) in pieces.iter().flat_map(|piece| &piece.repairs) {
        if total.values[POSITION] == 0 {
            return Err(context.invalid(
                LineAt(original, *start),
                "this is not a Wavefront OBJ file: it has no vertex",
            ));
        }
        context.warn(LineAt(original, *start), repair);
    }
    Ok(pieces)
}

#[derive(Default)]
struct Counts {
    /// For each of [`ATTRIBUTES`].
    values: [usize; 3],
    faces: usize,
    /// An upper bound.
    corners: usize,
    /// Statements that name an object, a material or a library.
    names: usize,
}

impl Counts {
    fn of(text: &[u8], range: Range<usize>) -> Self {
        let mut counts = Self::default();
        let mut buffer = [0; _];
        for mut line in words::lines(text, range) {
            match line.keyword(&mut buffer) {
                b"v" => counts.values[POSITION] += 1,
                b"vt" => counts.values[UV] += 1,
                b"vn" => counts.values[NORMAL] += 1,
                b"f" | b"fo" | b"l" | b"p" => {
                    let gaps = line.name().iter().filter(|&&byte| byte <= b' ').count();
                    // Counting gaps is quicker than finding words, and right unless the columns are padded.
                    counts.corners += if gaps < 4 {
                        gaps + 1
                    } else {
                        std::iter::from_fn(|| line.word()).count()
                    };
                    counts.faces += 1;
                }
                b"o" | b"g" | b"usemtl" | b"mtllib" => counts.names += 1,
                _ => {}
            }
        }
        counts
    }

    /// The approximate peak memory. Each array is stored twice while the pieces are concatenated.
    fn memory(&self) -> u64 {
        let [positions, uvs, normals] = self.values.map(|count| count as u64);
        let index_arrays = self.values.iter().filter(|&&count| count > 0).count() as u64;
        let indices = self.corners as u64 * index_arrays + self.faces as u64;
        2 * (24 * positions + 8 * uvs + 12 * normals + 4 * indices)
    }

    fn add(&mut self, other: &Self) {
        self.values =
            std::array::from_fn(|attribute| self.values[attribute] + other.values[attribute]);
        self.faces += other.faces;
        self.corners += other.corners;
        self.names += other.names;
    }
}

impl Piece<'_> {
    fn with_capacity(counts: &Counts) -> Self {
        Self {
            positions: Vec::with_capacity(counts.values[POSITION]),
            position_count: counts.values[POSITION],
            uvs: Vec::with_capacity(counts.values[UV]),
            normals: Vec::with_capacity(counts.values[NORMAL]),
            sizes: Vec::with_capacity(counts.faces),
            indices: [Vec::with_capacity(counts.corners), Vec::new(), Vec::new()],
            ..Self::default()
        }
    }
}

struct Reader<'a> {
    piece: Piece<'a>,
    /// For each of [`ATTRIBUTES`], how many values the file has before this line, and in all.
    seen: [usize; 3],
    total: [usize; 3],
    /// The offset of the last line, if the file does not end in a line break.
    last_line: usize,
}

impl<'a> Reader<'a> {
    fn statement(&mut self, mut line: Line<'a>) -> Result<(), String> {
        let name = |line: Line<'a>| Name {
            name: &line.name()[..line.name().len().min(MAX_NAME_LENGTH)],
            start: line.start,
        };
        match line.keyword(&mut [0; _]) {
            b"v" => self.vertex(&mut line)?,
            b"vt" => {
                let u = line.number()?;
                let v = if line.is_finished() {
                    0.0
                } else {
                    line.number()?
                };
                self.piece.uvs.push(Vec2::new(u as f32, (1.0 - v) as f32));
                self.seen[UV] += 1;
            }
            b"vn" => {
                self.piece
                    .normals
                    .push(DVec3::from(line.three_numbers()?).as_vec3());
                self.seen[NORMAL] += 1;
            }
            b"f" | b"fo" => self.face(line, Topology::Triangles)?,
            b"l" => self.face(line, Topology::Lines)?,
            b"p" => self.face(line, Topology::Points)?,
            b"o" | b"g" => self.piece.changes.push(Change::Object(name(line))),
            b"usemtl" => self.piece.changes.push(Change::Material(name(line))),
            b"mtllib" => self.piece.libraries.push(name(line)),
            b"curv" | b"curv2" | b"surf" => {
                self.repair(line, "free-form curves and surfaces are not drawn")
            }
            b"usemap" if !line.name().eq_ignore_ascii_case(b"off") => {
                self.repair(line, "usemap is not supported; it is ignored")
            }
            b"s" => {
                let group = match line.optional_number() {
                    Some(group) => group as i64 as u32,
                    None if line.keyword(&mut [0; _]) == b"on" => 1,
                    None => UNSMOOTHED,
                };
                self.piece
                    .changes
                    .pop_if(|change| matches!(change, Change::Smoothing(_)));
                self.piece.changes.push(Change::Smoothing(group));
            }
            // These do not affect how a mesh looks.
            b"mg" | b"vp" | b"cstype" | b"deg" | b"bmat" | b"step" | b"parm" | b"trim"
            | b"hole" | b"scrv" | b"sp" | b"end" | b"con" | b"bevel" | b"c_interp"
            | b"d_interp" | b"lod" | b"maplib" | b"usemap" | b"shadow_obj" | b"trace_obj"
            | b"ctech" | b"stech" => {}
            _ => self.repair(
                line,
                "a line is not an OBJ statement; such lines are skipped",
            ),
        }
        if line.had_decimal_comma {
            self.repair(line, words::DECIMAL_COMMAS);
        }
        Ok(())
    }

    /// Reads a position and an optional colour. A fourth number alone is a weight, which only curves use.
    fn vertex(&mut self, line: &mut Line) -> Result<(), String> {
        let piece = &mut self.piece;
        piece.positions.push(line.three_numbers()?.into());
        self.seen[POSITION] += 1;
        if let [Some(red), Some(green), Some(blue), alpha] =
            [(); 4].map(|()| line.optional_number())
        {
            piece
                .colours
                .resize(piece.positions.len() - 1, [NO_VALUE; 4]);
            piece.colours.push(
                [red, green, blue, alpha.unwrap_or(NO_VALUE.into())].map(|value| value as f32),
            );
        }
        Ok(())
    }

    fn face(&mut self, mut line: Line, topology: Topology) -> Result<(), String> {
        let face = self.piece.sizes.len();
        let first = self.piece.indices[POSITION].len();
        while let Some(word) = line.word() {
            let numbers = corner(word).ok_or_else(|| {
                format!(
                    "\"{}\" is not a face vertex; write 1, 1/2, 1//3 or 1/2/3",
                    String::from_utf8_lossy(word)
                )
            })?;
            let corner = self.piece.indices[POSITION].len();
            for (attribute, number) in numbers.into_iter().enumerate() {
                let index = self.index(attribute, number, line)?;
                let indices = &mut self.piece.indices[attribute];
                if index != ABSENT || !indices.is_empty() {
                    indices.resize(corner, ABSENT);
                    indices.push(index);
                }
            }
        }
        let end = self.piece.indices[POSITION].len();
        if end - first < topology.corners() {
            if line.start == self.last_line {
                return Err("the file is cut off within a face".into());
            }
            self.repair(line, "a face or line has too few vertices; it is left out");
        }
        self.piece.sizes.push((end - first) as u32);
        match self.piece.changes.last_mut() {
            Some(Change::Faces {
                topology: same,
                faces,
                corners,
                ..
            }) if *same == topology => {
                faces.end = face + 1;
                corners.end = end;
            }
            _ => {
                self.piece.changes.push(Change::Faces {
                    topology,
                    faces: face..face + 1,
                    corners: first..end,
                    start: line.start,
                });
            }
        }
        Ok(())
    }

    /// Converts a number that counts from 1, or back from -1, to an index from 0. The number 0 means no value.
    #[inline]
    fn index(&mut self, attribute: usize, number: i64, line: Line) -> Result<u32, String> {
        let count = if number < 0 {
            self.seen[attribute]
        } else {
            self.total[attribute]
        } as i64;
        let index = if number < 0 {
            count + number
        } else {
            number - 1
        };
        if (0..count).contains(&index) {
            Ok(index as u32)
        } else if attribute != POSITION && number == 0 {
            Ok(ABSENT)
        } else if attribute != POSITION && self.total[attribute] == 0 {
            let repairs = [
                "faces name texture coordinates, but the file has none; they are drawn without",
                "faces name normals, but the file has none; they are computed",
            ];
            self.repair(line, repairs[attribute - 1]);
            Ok(ABSENT)
        } else {
            let so_far = if number < 0 {
                " before this line"
            } else {
                ", counted from 1"
            };
            Err(format!(
                "{} index {number} is out of range: there are {count}{so_far}",
                ATTRIBUTES[attribute]
            ))
        }
    }

    #[cold]
    fn repair(&mut self, line: Line, repair: &'static str) {
        if self
            .piece
            .repairs
            .iter()
            .all(|(_, earlier)| *earlier != repair)
        {
            self.piece.repairs.push((line.start, repair));
        }
    }
}

/// Parses a face vertex such as `7/-2/3`. An omitted number is 0.
#[inline]
fn corner(mut word: &[u8]) -> Option<[i64; 3]> {
    let mut numbers = [0i64; 3];
    for number in &mut numbers {
        let negative = word.first() == Some(&b'-');
        if let [b'-' | b'+', rest @ ..] = word {
            word = rest;
        }
        while let [digit @ b'0'..=b'9', rest @ ..] = word {
            *number = number.checked_mul(10)?.checked_add((digit - b'0').into())?;
            word = rest;
        }
        // Scripts that keep indices in an array of floats write 7.000.
        if let [b'.', zeros @ ..] = word {
            word = &zeros[zeros.iter().take_while(|&&digit| digit == b'0').count()..];
        }
        *number = if negative { -*number } else { *number };
        match word {
            [] | [b'/' | b','] => return Some(numbers),
            [b'/', rest @ ..] => word = rest,
            _ => break,
        }
    }
    None
}
