//! Parses an MTL statement that names a texture, such as `map_Kd -s 2 2 wall.png`.

use crate::import::resolver;
use crate::import::textures::{OpacityChannel, Usage};
use crate::import::words::Line;
use crate::math::Vec2;
use crate::scene::{Map, Sampler, Texture, Wrap};
use std::sync::Arc;

/// What a map is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Slot {
    Ambient,
    Diffuse,
    Specular,
    Emissive,
    Opacity,
    /// Heights or normals: exporters write both as `bump`.
    Bump,
    Normal,
}

impl Slot {
    /// The slot that a keyword in lower case fills.
    pub fn of(keyword: &[u8]) -> Option<Self> {
        match keyword {
            b"map_ka" => Some(Self::Ambient),
            b"map_kd" => Some(Self::Diffuse),
            b"map_ks" => Some(Self::Specular),
            b"map_ke" | b"map_emissive" => Some(Self::Emissive),
            b"map_d" | b"map_opacity" => Some(Self::Opacity),
            b"bump" | b"map_bump" => Some(Self::Bump),
            b"norm" | b"map_kn" | b"map_norm" | b"map_normal" => Some(Self::Normal),
            _ => None,
        }
    }
}

pub(super) struct MapStatement {
    pub slot: Slot,
    pub reference: String,
    /// The number of its line.
    pub line: usize,
    pub bump_scale: f32,
    /// Whether it has an `-mm` option that changes the texel values.
    pub remaps_values: bool,
    scale: Vec2,
    offset: Vec2,
    wrap: Wrap,
    opacity_channel: OpacityChannel,
}

impl MapStatement {
    /// Parses the options and the file name, which may contain spaces.
    pub fn parse(mut line: Line, slot: Slot, number: usize) -> Self {
        let mut map = Self {
            slot,
            reference: String::new(),
            line: number,
            bump_scale: 1.0,
            remaps_values: false,
            scale: Vec2::ONE,
            offset: Vec2::ZERO,
            wrap: Wrap::Repeat,
            opacity_channel: OpacityChannel::Either,
        };
        while map.take_option(&mut line) {}
        // Some exporters put the options after the name.
        let mut name = line.name();
        while line.word().is_some() {
            let options = line.name();
            if map.take_option(&mut line) {
                name = name[..name.len() - options.len()].trim_ascii_end();
                while map.take_option(&mut line) {}
                break;
            }
        }
        map.reference = resolver::reference(without_comment(name));
        map
    }

    /// Reads an option, if one comes next.
    fn take_option(&mut self, line: &mut Line) -> bool {
        let mut ahead = *line;
        match ahead.keyword(&mut [0; _]) {
            b"-s" => self.scale = vector(&mut ahead, Vec2::ONE),
            b"-o" => self.offset = vector(&mut ahead, Vec2::ZERO),
            b"-t" => _ = vector(&mut ahead, Vec2::ZERO),
            b"-mm" => self.remaps_values = vector(&mut ahead, Vec2::Y) != Vec2::Y,
            b"-bm" => self.bump_scale = ahead.optional_number().unwrap_or(1.0) as f32,
            b"-clamp" => {
                if ahead.keyword(&mut [0; _]) == b"on" {
                    self.wrap = Wrap::Clamp;
                }
            }
            b"-imfchan" => {
                self.opacity_channel = match ahead.keyword(&mut [0; _]) {
                    b"r" => OpacityChannel::Red,
                    b"l" => OpacityChannel::Brightness,
                    _ => OpacityChannel::Either,
                }
            }
            b"-blendu" | b"-blendv" | b"-boost" | b"-cc" | b"-colorspace" | b"-texres"
            | b"-type" => {
                ahead.word();
            }
            _ => return false,
        }
        *line = ahead;
        true
    }

    pub fn usage(&self) -> Usage {
        match self.slot {
            Slot::Ambient | Slot::Diffuse | Slot::Specular | Slot::Emissive => Usage::Colour,
            Slot::Opacity => Usage::Opacity(self.opacity_channel),
            Slot::Bump | Slot::Normal => Usage::Bump,
        }
    }

    /// The file scales and offsets a v that points up the image. The mesh's v points down.
    pub fn uv_transform(&self) -> [Vec2; 3] {
        let Self { scale, offset, .. } = *self;
        [
            Vec2::X * scale,
            Vec2::Y * scale,
            Vec2::new(offset.x, 1.0 - scale.y - offset.y),
        ]
    }

    pub fn to_map(&self, texture: Arc<Texture>) -> Map {
        Map {
            sampler: Sampler {
                wrap: [self.wrap; 2],
                ..Sampler::default()
            },
            uv_transform: self.uv_transform(),
            ..Map::new(texture)
        }
    }
}

/// Reads up to three numbers, and returns the first two.
fn vector(line: &mut Line, default: Vec2) -> Vec2 {
    let [x, y, _] = [(); 3].map(|()| line.optional_number().map(|number| number as f32));
    Vec2::new(x.unwrap_or(default.x), y.unwrap_or(default.y))
}

/// A name up to a `#` with spaces on both sides. Any other `#`, as in `Material #25`, is part of the name.
pub(super) fn without_comment(name: &[u8]) -> &[u8] {
    let comment = name
        .windows(3)
        .position(|bytes| matches!(bytes, [..=b' ', b'#', ..=b' ']));
    comment.map_or(name, |at| name[..at].trim_ascii_end())
}
