//! Which attributes and maps a material's fragments need. Nothing else is fetched or interpolated.

use crate::math::Vec2;
use crate::pipeline::frame::Frame;
use crate::pipeline::geometry::Draw;
use crate::pipeline::{Break, Look};
use crate::scene::{Map, Material, Mipmaps, Sampler, Topology};
use crate::shading::Shading;

/// What a strip is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::pipeline) enum Wanted {
    /// The alpha test.
    Opacity,
    Colour,
    /// Depth, normal and texture coordinates.
    Geometry,
    /// Those, and the barycentrics and the base map's coordinates.
    Inspection,
}

/// One for each map, and one for the plain coordinates.
pub(super) const MOST_CHANNELS: usize = 7;

/// A way to get texture coordinates. Most materials have one for all their maps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Channel {
    pub uv_set: usize,
    pub transform: [Vec2; 3],
    /// The texture's height over its width, which weighs a step in v against one in u.
    pub aspect: f32,
}

impl Channel {
    pub const PLAIN: Self = Self {
        uv_set: 0,
        transform: Map::UV_IDENTITY,
        aspect: 1.0,
    };
}

/// A map, and the channel of its coordinates.
#[derive(Clone, Copy)]
pub(super) struct MapUse<'a> {
    pub mipmaps: &'a Mipmaps,
    pub sampler: Sampler,
    pub channel: usize,
}

impl MapUse<'_> {
    pub fn reads_like(self, other: Self) -> bool {
        std::ptr::eq(self.mipmaps, other.mipmaps)
            && (self.sampler, self.channel) == (other.sampler, other.channel)
    }
}

pub(in crate::pipeline) struct Recipe<'a> {
    pub material: &'a Material,
    pub lit: bool,
    pub(super) emits: bool,
    pub(super) needs_normals: bool,
    pub(super) needs_depth: bool,
    pub(super) needs_colours: bool,
    pub(super) inspects: bool,
    pub(super) base: Option<MapUse<'a>>,
    pub(super) opacity: Option<MapUse<'a>>,
    pub(super) emissive: Option<MapUse<'a>>,
    pub(super) finish: Option<MapUse<'a>>,
    pub(super) normal: Option<MapUse<'a>>,
    pub(super) occlusion: Option<MapUse<'a>>,
    channels: [Channel; MOST_CHANNELS],
    channel_count: usize,
}

impl<'a> Recipe<'a> {
    pub(super) fn new(draw: &Draw<'a>, frame: &Frame, wanted: Wanted) -> Self {
        let material = draw.material;
        let inspects = wanted == Wanted::Inspection;
        let (textured, geometry) = (
            wanted != Wanted::Geometry,
            wanted == Wanted::Geometry || inspects,
        );
        let emits = wanted == Wanted::Colour && frame.screen.settings.look == Look::Lit;
        let lit = emits && !matches!(material.shading, Shading::Unlit) && can_be_lit(draw);
        let custom = lit && matches!(material.shading, Shading::Custom(_));

        let (mut channels, mut channel_count) = (
            [Channel::PLAIN; MOST_CHANNELS],
            usize::from(geometry || custom),
        );
        let mut use_map = |map: &'a Option<Map>, needed: bool| {
            let map = map.as_ref().filter(|_| needed)?;
            let mipmaps = map.texture.mipmaps(material.alpha_hides(map));
            let [width, height] = mipmaps.full_size().to_array();
            channels[channel_count] = Channel {
                uv_set: map.uv_set,
                transform: map.uv_transform,
                aspect: height / width,
            };
            let channel = channels
                .iter()
                .position(|&channel| channel == channels[channel_count])?;
            channel_count = channel_count.max(channel + 1);
            let between_levels = map
                .sampler
                .mipmaps
                .filter(|_| !frame.screen.settings.broken.has(Break::Mipmaps));
            Some(MapUse {
                mipmaps,
                sampler: Sampler {
                    mipmaps: between_levels,
                    ..map.sampler
                },
                channel,
            })
        };
        Self {
            material,
            lit,
            emits,
            needs_normals: lit || geometry,
            needs_depth: geometry || custom || lit && frame.lighting.needs_positions,
            needs_colours: textured && is_coloured(draw),
            inspects,
            base: use_map(&material.base_map, textured),
            opacity: use_map(&material.opacity_map, textured),
            emissive: use_map(&material.emissive_map, emits),
            finish: use_map(&material.finish_map, lit),
            normal: use_map(&material.normal_map, lit),
            occlusion: use_map(&material.occlusion_map, lit),
            channels,
            channel_count,
        }
    }

    /// Whether the fragments of two draws can go into one strip.
    pub(super) fn is_shared(a: &Draw, b: &Draw) -> bool {
        std::ptr::eq(a.material, b.material)
            && is_coloured(a) == is_coloured(b)
            && can_be_lit(a) == can_be_lit(b)
    }

    #[inline(always)]
    pub(super) fn channels(&self) -> &[Channel] {
        &self.channels[..self.channel_count]
    }
}

fn is_coloured(draw: &Draw) -> bool {
    draw.sprites.is_some() || !draw.mesh.colours().is_empty()
}

fn can_be_lit(draw: &Draw) -> bool {
    draw.mesh.topology() == Topology::Triangles || !draw.mesh.normals().is_empty()
}
