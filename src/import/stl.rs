//! STL, as text or binary. Its facet normals are so often zero or stale that they are never read.
//!
//! The `stl_io` crate is fast enough, but drops the facets' colours, converts text to `f32` before it can be
//! recentred, and refuses a file in upper case.

use super::context::Context;
use super::mesh::{ABSENT, Attribute, Faces, MeshBuilder, merge_equal, recentre, recentre_f32};
use super::words::{self, LineAt};
use super::{ImportError, Limit, Loaded, colours, plain};
use crate::math::{DVec3, UpAxis, Vec3};
use crate::scene::Part;
use rayon::prelude::*;
use std::ops::Range;

/// 80 bytes of anything, then the number of facets.
const HEADER_SIZE: usize = 84;
/// A normal, three vertices, and two bytes that may hold a colour.
const FACET_SIZE: usize = 50;
/// The approximate memory needed to merge equal positions.
const MERGE_BYTES_PER_FACET: u64 = 40;

pub(super) fn read(context: &Context, bytes: &[u8]) -> Result<Loaded, ImportError> {
    plain::refuse_empty(context, bytes)?;
    let (origin, builder) = if is_binary(bytes) {
        let mut builder = binary(context, bytes)?;
        (recentre_f32(builder.positions.to_mut()), builder)
    } else {
        text(context, &words::without_byte_order_mark(bytes))?
    };
    let mesh = builder.build(context, "")?.mesh;
    let material = plain::material_for(&mesh);
    Ok(plain::scene(
        context,
        UpAxis::Z,
        origin,
        [(String::new(), vec![Part::new(mesh, material)])],
    ))
}

fn stated_count(bytes: &[u8]) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(HEADER_SIZE - 4..)?.first_chunk()?) as usize)
}

/// Many binary files also begin with "solid". But text has none of the control bytes that occur in binary numbers.
fn is_binary(bytes: &[u8]) -> bool {
    let size_fits = stated_count(bytes)
        .is_some_and(|count| count.checked_mul(FACET_SIZE) == Some(bytes.len() - HEADER_SIZE));
    let has_controls = bytes
        .iter()
        .take(HEADER_SIZE + FACET_SIZE)
        .any(|&byte| byte < b'\t');
    // A name may still be padded with NULs.
    let start = bytes[..bytes.len().min(512)].to_ascii_lowercase();
    let has_text_facet = ["outer loop", "vertex"]
        .iter()
        .all(|word| memchr::memmem::find(&start, word.as_bytes()).is_some());
    size_fits
        || (has_controls && !has_text_facet && encoding_rs::Encoding::for_bom(bytes).is_none())
}

fn binary(context: &Context, bytes: &[u8]) -> Result<MeshBuilder<'static>, ImportError> {
    let stated = stated_count(bytes)
        .ok_or_else(|| context.invalid("", "the file is cut off in its header"))?;
    let (mut facets, remainder) = bytes[HEADER_SIZE..].as_chunks::<FACET_SIZE>();
    let found = facets.len();
    let is_padding = |bytes: &[u8]| bytes.iter().all(|&byte| byte <= b' ');
    let has_more = stated < found && !is_padding(facets[stated..].as_flattened());
    if (remainder.is_empty() && found > 0) || (has_more && is_padding(remainder)) {
        if stated != found {
            context.warn(
                "",
                format_args!(
                    "the header counts {stated} facets, but there are {found}; those are drawn"
                ),
            );
        }
    } else if stated > found {
        return Err(context.invalid(
            "",
            format_args!("the file is cut off after {found} of its {stated} facets"),
        ));
    } else if stated > 0 {
        if has_more {
            context.warn(
                "",
                format_args!(
                    "more follows the {stated} facets that the header counts; it is not read"
                ),
            );
        }
        facets = &facets[..stated];
    }
    context.check(Limit::Triangles, facets.len())?;

    context.check_memory(facets.len() as u64 * MERGE_BYTES_PER_FACET)?;

    let corner = |index: usize| {
        let numbers = facets[index / 3][12 + index % 3 * 12..].as_chunks().0;
        Vec3::from_array(std::array::from_fn(|axis| {
            f32::from_le_bytes(numbers[axis])
        }))
    };
    let (positions, corners) = merge_equal(3 * facets.len(), corner);
    let colours = facet_colours(&bytes[..HEADER_SIZE - 4], facets);
    Ok(MeshBuilder {
        positions: positions.into(),
        merged: true,
        corners,
        colours,
        ..MeshBuilder::default()
    })
}

/// The facets' colours, of five bits a channel, if they have any.
///
/// Materialise writes `COLOR=` and a default in the header, puts red lowest, and sets the top bit for "no colour".
/// VisCAM and SolidView put blue lowest, and set the top bit for "a colour".
fn facet_colours(
    header: &[u8],
    facets: &[[u8; FACET_SIZE]],
) -> Option<Attribute<'static, [f32; 4]>> {
    const CODES: u32 = 1 << 15;
    let default =
        memchr::memmem::find(header, b"COLOR=").and_then(|at| header[at + 6..].first_chunk::<3>());
    let bits = |facet: &[u8; FACET_SIZE]| {
        u32::from(u16::from_le_bytes([
            facet[FACET_SIZE - 2],
            facet[FACET_SIZE - 1],
        ]))
    };
    // Most programs leave the two bytes at zero whatever the header says, and do not mean black.
    let blank = default.is_some() && facets.iter().all(|facet| bits(facet) == 0);
    // Others leave the pattern with which their compiler fills uninitialised memory.
    let is_filler = |filler: u32| facets.iter().all(|facet| bits(facet) == filler);
    if default.is_none() && [0xcccc, 0xcdcd].into_iter().any(is_filler) {
        return None;
    }
    let code = |facet| match (default, bits(facet)) {
        (Some(_), _) if blank => CODES,
        (Some(_), bits) => bits.min(CODES),
        (None, bits) => bits.checked_sub(CODES).unwrap_or(ABSENT),
    };
    if facets.iter().all(|facet| code(facet) == ABSENT) {
        return None;
    }
    let shifts = if default.is_some() {
        [0, 5, 10]
    } else {
        [10, 5, 0]
    };
    let unpacked = (0..CODES).map(|code| shifts.map(|shift| (code >> shift & 31) * 255 / 31));
    let unpacked = unpacked.chain(default.map(|default| default.map(u32::from)));
    let mut palette: Vec<_> = unpacked
        .map(|[r, g, b]| [r, g, b, 255].map(|value| value as f32))
        .collect();
    colours::linearise(&mut palette, 255.0);
    Some(Attribute::indexed(
        palette,
        facets
            .iter()
            .flat_map(|facet| [code(facet); 3])
            .collect::<Vec<_>>(),
    ))
}

/// The contents of one piece of a text file. A facet may begin in one piece and end in the next.
#[derive(Default)]
struct Piece {
    positions: Vec<DVec3>,
    /// The number of positions read before each word that begins or ends a facet, without duplicates.
    facet_boundaries: Vec<u32>,
    /// Whether the last `solid` or `endsolid`, if there was one, opened a solid.
    in_solid: Option<bool>,
    /// Whether the last word of a facet, if there was one, left it unfinished.
    in_facet: Option<bool>,
    /// The start of the first line with a decimal comma.
    decimal_comma: Option<usize>,
}

fn text(context: &Context, text: &[u8]) -> Result<(DVec3, MeshBuilder<'static>), ImportError> {
    // The positions take about as many bytes as their text.
    context.check_memory(text.len())?;
    let pieces: Vec<_> = words::pieces(text)
        .into_par_iter()
        .map(|range| Piece::read(text, range))
        .collect();
    let pieces = pieces.into_iter().collect::<Result<Vec<_>, _>>();
    let pieces =
        pieces.map_err(|(start, message)| context.invalid(LineAt(text, start), message))?;
    let end = LineAt(text, text.len());
    let count: usize = pieces.iter().map(|piece| piece.positions.len()).sum();
    match (
        pieces.iter().rev().find_map(|it| it.in_solid),
        pieces.iter().rev().find_map(|it| it.in_facet),
    ) {
        (_, Some(true)) => return Err(context.invalid(end, "the file is cut off within a facet")),
        (None, None) => {
            return Err(
                context.invalid("", "this is not an STL file: it has no solid and no facet")
            );
        }
        (Some(true), _) => context.warn(
            end,
            "there is no \"endsolid\", so the file may be cut off; the rest is drawn",
        ),
        _ => {}
    }
    context.check(Limit::Triangles, count / 3)?;
    if let Some(start) = pieces.iter().find_map(|piece| piece.decimal_comma) {
        context.warn(LineAt(text, start), words::DECIMAL_COMMAS);
    }

    let mut positions = Vec::with_capacity(count);
    let mut sizes = Vec::with_capacity(count / 3);
    let mut start = 0;
    for piece in pieces {
        for end in piece
            .facet_boundaries
            .iter()
            .map(|&within| positions.len() as u32 + within)
        {
            if end > start {
                sizes.push(end - start);
            }
            start = end;
        }
        positions.extend(piece.positions);
    }
    if sizes.iter().any(|&size| size < 3) {
        context.warn(
            "",
            "some facets have fewer than three vertices; they are left out",
        );
    }
    let (origin, recentred) = recentre(&positions);
    drop(positions);
    let (positions, corners) = merge_equal(recentred.len(), |corner| recentred[corner]);
    let faces = Faces::polygons(sizes);
    Ok((
        origin,
        MeshBuilder {
            positions: positions.into(),
            merged: true,
            corners,
            faces,
            ..MeshBuilder::default()
        },
    ))
}

impl Piece {
    /// An error is returned with the offset of its line.
    fn read(text: &[u8], range: Range<usize>) -> Result<Self, (usize, String)> {
        let mut piece = Self::default();
        let mut buffer = [0; _];
        for mut line in words::lines(text, range) {
            let mut in_name = false;
            while !line.is_finished() {
                match line.keyword(&mut buffer) {
                    b"facet" if line.keyword(&mut [0; _]) == b"normal" || !in_name => {
                        in_name = false;
                        piece.mark_facet_boundary(true);
                    }
                    _ if in_name => {}
                    b"vertex" => {
                        piece.positions.push(
                            line.three_numbers()
                                .map_err(|message| (line.start, message))?
                                .into(),
                        );
                        piece.in_facet = Some(true);
                    }
                    b"endloop" | b"endfacet" => piece.mark_facet_boundary(false),
                    word @ (b"solid" | b"endsolid") => {
                        piece.in_solid = Some(word == b"solid");
                        in_name = true;
                    }
                    _ => {}
                }
            }
            if line.had_decimal_comma {
                piece.decimal_comma.get_or_insert(line.start);
            }
        }
        Ok(piece)
    }

    fn mark_facet_boundary(&mut self, in_facet: bool) {
        let count = self.positions.len() as u32;
        if self.facet_boundaries.last() != Some(&count) {
            self.facet_boundaries.push(count);
        }
        self.in_facet = Some(in_facet);
    }
}
