//! The statements of an MTL file.

use crate::colour::Colour;
use crate::import::context::Context;
use crate::import::resolver;
use crate::import::words::{self, Line, LineAt};
use crate::math::Vec2;
use std::path::Path;
use std::sync::Arc;

/// A material as its file gives it. Colours are in linear light.
#[derive(Default)]
pub(super) struct Definition {
    pub name: Vec<u8>,
    pub diffuse: Option<Colour>,
    pub specular: Option<Colour>,
    pub emissive: Option<Colour>,
    pub shininess: Option<f32>,
    /// `d`: the opacity.
    pub dissolve: Option<f32>,
    /// `Tr`: one less the opacity.
    pub transparency: Option<f32>,
    /// `illum`: 0 and 1 have no highlight.
    pub illumination: Option<f32>,
    pub roughness: Option<f32>,
    pub metallic: Option<f32>,
    /// At most one for each role.
    pub maps: Vec<MapStatement>,
}

/// What a map is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Diffuse,
    Specular,
    Emissive,
    Opacity,
    /// Heights or normals: exporters write both as `bump`.
    Bump,
}

pub(super) struct MapStatement {
    pub role: Role,
    pub reference: String,
    pub scale: Vec2,
    pub offset: Vec2,
    pub clamp: bool,
    pub bump_scale: f32,
    /// The library that has the statement, and the number of its line.
    pub library: Arc<Path>,
    pub line: usize,
}

/// The materials of the context's file. A line that cannot be read is passed over, with a warning.
pub(super) fn read(context: &Context, bytes: &[u8]) -> Vec<Definition> {
    let (text, library) = (
        &*words::without_byte_order_mark(bytes),
        Arc::from(context.file),
    );
    let mut definitions: Vec<Definition> = Vec::new();
    let (mut buffer, mut counted, mut line_number) = ([0; _], 0, 1);
    for mut line in words::lines(text, 0..text.len()) {
        line_number += LineAt(&text[counted..], line.start - counted).number() - 1;
        counted = line.start;
        let keyword = line.keyword(&mut buffer);
        if keyword == b"newmtl" {
            definitions.push(Definition {
                name: line.name().into(),
                ..Definition::default()
            });
        }
        let Some(definition) = definitions.last_mut() else {
            continue;
        };
        if let Some(role) = role(keyword).filter(|_| !line.name().is_empty()) {
            definition.maps.retain(|map| map.role != role);
            definition
                .maps
                .push(map_statement(line, role, Arc::clone(&library), line_number));
        } else if let Err(message) = definition.set(keyword, line) {
            context.warn(
                format_args!("line {line_number}"),
                format_args!("{message}; the line is passed over"),
            );
        }
    }
    definitions
}

fn role(keyword: &[u8]) -> Option<Role> {
    match keyword {
        b"map_kd" => Some(Role::Diffuse),
        b"map_ks" => Some(Role::Specular),
        b"map_ke" => Some(Role::Emissive),
        b"map_d" | b"map_opacity" => Some(Role::Opacity),
        b"bump" | b"map_bump" | b"norm" | b"map_kn" => Some(Role::Bump),
        _ => None,
    }
}

impl Definition {
    fn set(&mut self, keyword: &[u8], mut line: Line) -> Result<(), String> {
        match keyword {
            b"kd" => self.diffuse = Some(colour(line, true)?),
            b"ks" => self.specular = Some(colour(line, true)?),
            b"ke" => self.emissive = Some(colour(line, false)?),
            b"ns" => self.shininess = Some(amount(&mut line)?),
            b"d" => {
                if line.name().starts_with(b"-halo") {
                    line.word();
                }
                self.dissolve = Some(amount(&mut line)?.min(1.0));
            }
            b"tr" => self.transparency = Some(amount(&mut line)?.min(1.0)),
            b"illum" => self.illumination = Some(amount(&mut line)?),
            b"pr" => self.roughness = Some(amount(&mut line)?.min(1.0)),
            b"pm" => self.metallic = Some(amount(&mut line)?.min(1.0)),
            _ => {}
        }
        Ok(())
    }

    pub fn map(&self, role: Role) -> Option<&MapStatement> {
        self.maps.iter().find(|map| map.role == role)
    }
}

fn amount(line: &mut Line) -> Result<f32, String> {
    let number = line.number()? as f32;
    if number.is_finite() {
        Ok(number.max(0.0))
    } else {
        Err(format!("{number} is not a finite number"))
    }
}

/// One number is a grey. A surface cannot reflect twice what falls on it, so such a colour runs to 255.
fn colour(mut line: Line, reflected: bool) -> Result<Colour, String> {
    let red = amount(&mut line)?;
    let channels = if line.is_finished() {
        [red; 3]
    } else {
        [red, amount(&mut line)?, amount(&mut line)?]
    };
    let in_bytes = reflected
        && channels.iter().any(|&it| it > 2.0)
        && channels.iter().all(|it| it.fract() == 0.0);
    let [red, green, blue] =
        channels.map(|channel| if in_bytes { channel / 255.0 } else { channel });
    // Beyond white, a colour is a colour times a strength.
    let strength = red.max(green).max(blue).max(1.0);
    let colour = Colour::srgb(red / strength, green / strength, blue / strength).rgb();
    Ok(Colour::from(if reflected {
        colour
    } else {
        colour * strength
    }))
}

/// Options, then a file's name, which may have spaces in it.
fn map_statement(mut line: Line, role: Role, library: Arc<Path>, number: usize) -> MapStatement {
    let (scale, offset, reference) = (Vec2::ONE, Vec2::ZERO, String::new());
    let mut map = MapStatement {
        role,
        reference,
        scale,
        offset,
        clamp: false,
        bump_scale: 1.0,
        library,
        line: number,
    };
    while map.take_option(&mut line) {}
    // Some exporters put the options last.
    let (mut name, mut rest) = (line.name(), line);
    while rest.word().is_some() {
        let options = rest.name();
        if map.take_option(&mut rest) {
            name = name[..name.len() - options.len()].trim_ascii_end();
            while map.take_option(&mut rest) {}
            break;
        }
    }
    MapStatement {
        reference: resolver::reference(without_comment(name)),
        ..map
    }
}

/// A name up to a `#` that stands alone. One that does not, as in `Material #25`, is part of the name.
pub(super) fn without_comment(name: &[u8]) -> &[u8] {
    let comment = name
        .windows(3)
        .position(|bytes| matches!(bytes, [..=b' ', b'#', ..=b' ']));
    comment.map_or(name, |at| name[..at].trim_ascii_end())
}

impl MapStatement {
    /// Reads an option, if one comes next.
    fn take_option(&mut self, line: &mut Line) -> bool {
        let mut ahead = *line;
        let numbers = |ahead: &mut Line| {
            [(); 3].map(|()| ahead.optional_number().map(|number| number as f32))
        };
        let pair = |[u, v, _]: [Option<f32>; 3], usual: f32| {
            Vec2::new(u.unwrap_or(usual), v.unwrap_or(usual))
        };
        match ahead.keyword(&mut [0; _]) {
            b"-s" => self.scale = pair(numbers(&mut ahead), 1.0),
            b"-o" => self.offset = pair(numbers(&mut ahead), 0.0),
            b"-bm" => self.bump_scale = ahead.optional_number().map_or(1.0, |number| number as f32),
            b"-clamp" => self.clamp = ahead.keyword(&mut [0; _]) == b"on",
            b"-t" | b"-mm" => _ = numbers(&mut ahead),
            b"-blendu" | b"-blendv" | b"-boost" | b"-cc" | b"-colorspace" | b"-imfchan"
            | b"-texres" | b"-type" => {
                ahead.word();
            }
            _ => return false,
        }
        *line = ahead;
        true
    }
}
