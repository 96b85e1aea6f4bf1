//! Which attributes and textures a material's fragments need. Nothing else is fetched or interpolated.

use super::vertex_lighting::VertexLighting;
use crate::derived::Mipmaps;
use crate::math::{Topology, Vec2, Vec3};
use crate::pipeline::frame::Frame;
use crate::pipeline::transform::Draw;
use crate::pipeline::{Break, LightingSpace};
use crate::scene::{CubeMap, Fog, Map, Material, Sampler, TexelFormat};
use crate::shading::Shading;

/// What is to be computed for a packet of fragments.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::pipeline) enum Purpose {
    /// Only opacity, for the alpha test.
    Opacity,
    Colour,
    /// Colour, for a trace: Gouraud shading keeps the lights apart.
    EachLight,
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

impl<'a> TextureBinding<'a> {
    /// On the first channel. `None` if its mipmaps are not built.
    pub fn new(map: &'a Map, alpha_is_opacity: bool, frame: &Frame) -> Option<Self> {
        let mut sampler = map.sampler;
        if frame.view.settings.broken.has(Break::Mipmaps) {
            sampler.mipmaps = None;
        }
        Some(Self {
            mipmaps: map
                .texture
                .cache(TexelFormat::new(alpha_is_opacity, frame.objects.space))
                .mipmaps()?,
            sampler,
            channel: 0,
        })
    }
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
    pub(super) space: LightingSpace,
    pub is_lit: bool,
    /// The material's base colour, in the space that lighting works in.
    pub(super) base_factor: [f32; 4],
    /// For Gouraud shading.
    pub(super) vertex_lighting: Option<VertexLighting<'a>>,
    pub fog: Option<&'a Fog>,
    pub(super) cube_map: Option<&'a CubeMap>,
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
    pub(super) fn new(draw: &Draw<'a>, frame: &'a Frame, purpose: Purpose) -> Self {
        let material = draw.material;
        let is_debug = purpose == Purpose::Debug;
        let needs_base = !matches!(purpose, Purpose::Depth | Purpose::Geometry);
        let needs_geometry = purpose == Purpose::Geometry || is_debug;
        let needs_colour = matches!(purpose, Purpose::Colour | Purpose::EachLight);
        let shows_emission = needs_colour && frame.view.is_lit();
        let is_lit =
            shows_emission && !matches!(material.shading, Shading::Unlit) && has_normals(draw);
        let is_custom = is_lit && matches!(material.shading, Shading::Custom(_));

        let lighting = &frame.lighting;
        let fog = lighting.fog.as_ref().filter(|_| needs_colour);
        let space = frame.objects.space;
        let base = if needs_colour {
            space.convert(material.base)
        } else {
            material.base
        };
        let vertex_lighting =
            VertexLighting::new(material, base.rgb(), lighting, purpose).filter(|_| is_lit);
        let is_lit_per_fragment = is_lit && vertex_lighting.is_none();
        // Gouraud shading has the base factor and the emission in its vertex colours already.
        let shows_emission = shows_emission && vertex_lighting.is_none();
        let base_factor = if vertex_lighting.is_some() {
            [1.0, 1.0, 1.0, base.a]
        } else {
            base.to_array()
        };
        let needs_surface = is_lit_per_fragment
            || vertex_lighting
                .as_ref()
                .is_some_and(|it| !it.separate.is_empty() || purpose == Purpose::EachLight);

        let has_ambient = lighting.ambient != Vec3::ZERO || lighting.fill != 0.0;

        let mut channels = [UvChannel::UNTRANSFORMED; MAX_UV_CHANNELS];
        let mut channel_count = usize::from(needs_geometry || is_custom);
        let mut bind = |map: &'a Option<Map>, is_needed: bool| {
            let map = map.as_ref().filter(|_| is_needed)?;
            let binding = TextureBinding::new(map, material.alpha_is_opacity(map), frame)?;
            let size = binding.mipmaps.full_size();
            let wanted = UvChannel {
                uv_set: map.uv_set,
                transform: map.uv_transform,
                aspect: size.y / size.x,
            };
            // The first equal channel is either an earlier one, or this new one.
            channels[channel_count] = wanted;
            let channel = channels.iter().position(|&channel| channel == wanted)?;
            channel_count = channel_count.max(channel + 1);
            Some(TextureBinding { channel, ..binding })
        };
        Self {
            material,
            space,
            is_lit,
            base_factor,
            vertex_lighting,
            fog,
            cube_map: material.cube_map.as_ref().filter(|_| needs_colour),
            shows_emission,
            needs_normals: needs_surface || needs_geometry,
            needs_view_z: needs_geometry
                || purpose == Purpose::Depth
                || is_custom
                || fog.is_some()
                || (needs_surface && lighting.needs_positions),
            needs_colours: needs_base && has_colours(draw),
            is_debug,
            base: bind(&material.base_map, needs_base),
            opacity: bind(&material.opacity_map, needs_base),
            emissive: bind(&material.emissive_map, shows_emission),
            reflectance: bind(&material.reflectance_map, is_lit_per_fragment),
            normal: bind(&material.normal_map, is_lit_per_fragment),
            occlusion: bind(&material.occlusion_map, is_lit_per_fragment && has_ambient),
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
