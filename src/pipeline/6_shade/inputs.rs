//! Which attributes and textures a material's fragments need. Nothing else is fetched or interpolated.

use crate::derived::Mipmaps;
use crate::math::{Topology, Vec2};
use crate::pipeline::Break;
use crate::pipeline::frame::Frame;
use crate::pipeline::transform::Draw;
use crate::scene::{Map, Material, Sampler};
use crate::shading::Shading;

/// What is to be computed for a packet of fragments.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::pipeline) enum Purpose {
    /// Only opacity, for the alpha test.
    Opacity,
    Colour,
    /// Only view-space z.
    Depth,
    /// View-space z, normal and texture coordinates.
    Geometry,
    /// Those, the barycentric coordinates, and the base map's texture coordinates.
    Debug,
}

/// One for each map, and one for the mesh's untransformed coordinates.
pub(super) const MAX_UV_CHANNELS: usize = 7;

/// A source of texture coordinates. Most materials use the same one for all their maps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct UvChannel {
    pub uv_set: usize,
    pub transform: [Vec2; 3],
    /// The texture's height over its width. It converts a step in v to the unit of u.
    pub aspect: f32,
}

impl UvChannel {
    const UNTRANSFORMED: Self = Self {
        uv_set: 0,
        transform: Map::UV_IDENTITY,
        aspect: 1.0,
    };
}

/// A texture with its sampler, and the index of its [`UvChannel`].
#[derive(Clone, Copy)]
pub(super) struct TextureBinding<'a> {
    pub mipmaps: &'a Mipmaps,
    pub sampler: Sampler,
    pub channel: usize,
}

impl PartialEq for TextureBinding<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.mipmaps, other.mipmaps)
            && self.sampler == other.sampler
            && self.channel == other.channel
    }
}

pub(in crate::pipeline) struct ShaderInputs<'a> {
    pub material: &'a Material,
    pub is_lit: bool,
    pub(super) shows_emission: bool,
    pub(super) needs_normals: bool,
    pub(super) needs_view_z: bool,
    pub(super) needs_colours: bool,
    pub(super) is_debug: bool,
    pub(super) base: Option<TextureBinding<'a>>,
    pub(super) opacity: Option<TextureBinding<'a>>,
    pub(super) emissive: Option<TextureBinding<'a>>,
    pub(super) reflectance: Option<TextureBinding<'a>>,
    pub(super) normal: Option<TextureBinding<'a>>,
    pub(super) occlusion: Option<TextureBinding<'a>>,
    channels: [UvChannel; MAX_UV_CHANNELS],
    channel_count: usize,
}

impl<'a> ShaderInputs<'a> {
    pub(super) fn new(draw: &Draw<'a>, frame: &Frame, purpose: Purpose) -> Self {
        let material = draw.material;
        let is_debug = purpose == Purpose::Debug;
        let needs_base = !matches!(purpose, Purpose::Depth | Purpose::Geometry);
        let needs_geometry = purpose == Purpose::Geometry || is_debug;
        let shows_emission = purpose == Purpose::Colour && frame.view.is_lit();
        let is_lit =
            shows_emission && !matches!(material.shading, Shading::Unlit) && has_normals(draw);
        let is_custom = is_lit && matches!(material.shading, Shading::Custom(_));

        let mut channels = [UvChannel::UNTRANSFORMED; MAX_UV_CHANNELS];
        let mut channel_count = usize::from(needs_geometry || is_custom);
        let mut bind = |map: &'a Option<Map>, is_needed: bool| {
            let map = map.as_ref().filter(|_| is_needed)?;
            let mipmaps = map
                .texture
                .cache(material.alpha_is_opacity(map))
                .mipmaps()?;
            let size = mipmaps.full_size();
            let wanted = UvChannel {
                uv_set: map.uv_set,
                transform: map.uv_transform,
                aspect: size.y / size.x,
            };
            // The first equal channel is either an earlier one, or this new one.
            channels[channel_count] = wanted;
            let channel = channels.iter().position(|&channel| channel == wanted)?;
            channel_count = channel_count.max(channel + 1);
            let mut sampler = map.sampler;
            if frame.view.settings.broken.has(Break::Mipmaps) {
                sampler.mipmaps = None;
            }
            Some(TextureBinding {
                mipmaps,
                sampler,
                channel,
            })
        };
        Self {
            material,
            is_lit,
            shows_emission,
            needs_normals: is_lit || needs_geometry,
            needs_view_z: needs_geometry
                || purpose == Purpose::Depth
                || is_custom
                || (is_lit && frame.lighting.needs_positions),
            needs_colours: needs_base && has_colours(draw),
            is_debug,
            base: bind(&material.base_map, needs_base),
            opacity: bind(&material.opacity_map, needs_base),
            emissive: bind(&material.emissive_map, shows_emission),
            reflectance: bind(&material.reflectance_map, is_lit),
            normal: bind(&material.normal_map, is_lit),
            occlusion: bind(&material.occlusion_map, is_lit),
            channels,
            channel_count,
        }
    }

    /// Whether two draws have the same inputs, so that their fragments can share a packet.
    pub(super) fn are_equal(a: &Draw, b: &Draw) -> bool {
        std::ptr::eq(a.material, b.material)
            && has_colours(a) == has_colours(b)
            && has_normals(a) == has_normals(b)
    }

    #[inline(always)]
    pub(super) fn channels(&self) -> &[UvChannel] {
        &self.channels[..self.channel_count]
    }
}

fn has_colours(draw: &Draw) -> bool {
    draw.billboards.is_some() || !draw.mesh.colours().is_empty()
}

/// A triangle always has its face normal. A line or a point has only what the mesh stores.
fn has_normals(draw: &Draw) -> bool {
    draw.mesh.topology() == Topology::Triangles || !draw.mesh.normals().is_empty()
}
