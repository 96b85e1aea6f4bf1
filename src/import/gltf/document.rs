//! The parts of a glTF file's JSON that affect the picture.
//!
//! The `gltf` crate is not used, because it narrows node transforms to `f32`, which is too imprecise
//! for survey coordinates, and refuses a whole file for one index that is out of range. Here an index is
//! checked only when it is used.

use serde::{Deserialize, Deserializer};
use std::borrow::Cow;
use std::collections::BTreeMap;

/// Declares JSON objects whose members have camel-case names and may all be absent or null.
macro_rules! objects {
    ($(struct $name:ident $(<$life:lifetime>)? { $($(#[$note:meta])* $field:ident: $kind:ty),* $(,)? })*) => {$(
        #[derive(Debug, Default, Deserialize)]
        #[serde(default, rename_all = "camelCase", expecting = "an object")]
        pub struct $name $(<$life>)? { $(#[serde(deserialize_with = "or_default")] $(#[$note])* pub $field: $kind),* }
    )*};
}

fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    member: D,
) -> Result<T, D::Error> {
    Option::deserialize(member).map(Option::unwrap_or_default)
}

/// A count, an offset or an index. Some exporters write `3.0`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "f64")]
pub struct Unsigned(pub usize);

impl TryFrom<f64> for Unsigned {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        if number >= 0.0 && number.fract() == 0.0 {
            Ok(Self(number as usize))
        } else {
            Err(format!("expected a non-negative integer, not {number}"))
        }
    }
}

/// A name. It is truncated, because every instance of a node stores a copy.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "String")]
pub struct Name(pub String);

impl From<String> for Name {
    fn from(mut name: String) -> Self {
        name.truncate(name.floor_char_boundary(256));
        Self(name)
    }
}

/// A URI, borrowed from the file because it may contain megabytes of data.
#[derive(Debug, Deserialize)]
pub struct Uri<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// Accessors by the name of their attribute.
pub type Attributes = BTreeMap<String, Unsigned>;

/// The extension objects that are not read, by name.
pub type OtherExtensions = BTreeMap<String, serde_json::Value>;

objects! {
    struct Document<'a> {
        asset: Asset,
        extensions_required: Vec<String>,
        scene: Option<Unsigned>,
        scenes: Vec<Scene>,
        nodes: Vec<Node>,
        meshes: Vec<Mesh>,
        materials: Vec<Material>,
        textures: Vec<Texture>,
        samplers: Vec<Sampler>,
        #[serde(borrow)]
        images: Vec<Image<'a>>,
        accessors: Vec<Accessor>,
        buffer_views: Vec<BufferView>,
        #[serde(borrow)]
        buffers: Vec<Buffer<'a>>,
        cameras: Vec<Camera>,
        skins: Vec<Skin>,
        animations: Vec<Animation>,
        extensions: DocumentExtensions,
    }
    struct Version { asset: Asset }
    struct Asset { version: serde_json::Value, min_version: serde_json::Value }
    struct DocumentExtensions {
        #[serde(rename = "KHR_lights_punctual")] punctual: Lights,
        #[serde(flatten)] other: OtherExtensions,
    }
    struct Lights { lights: Vec<Light> }
    struct Light {
        #[serde(rename = "type")] kind: String,
        color: Option<[f32; 3]>,
        intensity: Option<f32>,
        range: Option<f32>,
        spot: Spot,
        /// Written by `repair` in place of a light that is not valid.
        parse_error: Option<String>,
    }
    struct Spot { inner_cone_angle: f32, outer_cone_angle: Option<f32> }

    struct Scene { nodes: Vec<Unsigned>, extensions: OtherExtensions }
    struct Node {
        name: Name,
        children: Vec<Unsigned>,
        matrix: Option<Box<[f64; 16]>>,
        translation: [f64; 3],
        rotation: [f64; 4],
        scale: Option<[f64; 3]>,
        mesh: Option<Unsigned>,
        skin: Option<Unsigned>,
        camera: Option<Unsigned>,
        weights: Vec<f64>,
        extensions: NodeExtensions,
        /// Why the transform could not be read. It is set after parsing.
        #[serde(skip)] invalid_transform: Option<String>,
    }
    struct NodeExtensions {
        #[serde(rename = "KHR_lights_punctual")] punctual: NodeLight,
        #[serde(rename = "EXT_mesh_gpu_instancing")] instancing: Instancing,
        #[serde(rename = "KHR_node_visibility")] visibility: Visibility,
        #[serde(flatten)] other: OtherExtensions,
    }
    struct Visibility { visible: Option<bool> }
    struct NodeLight { light: Option<Unsigned> }
    struct Instancing { attributes: Attributes }
    struct Camera {
        name: Name,
        #[serde(rename = "type")] kind: String,
        perspective: Option<Frustum>,
        orthographic: Option<Frustum>,
        /// Written by `repair` in place of a camera that is not valid.
        parse_error: Option<String>,
    }
    struct Frustum { yfov: f64, aspect_ratio: f64, xmag: f64, ymag: f64, znear: f64, zfar: Option<f64> }
    struct Skin { inverse_bind_matrices: Option<Unsigned>, joints: Vec<Unsigned> }

    struct Mesh { name: Name, primitives: Vec<Primitive>, weights: Vec<f64> }
    struct Primitive {
        attributes: Attributes,
        indices: Option<Unsigned>,
        material: Option<Index>,
        mode: Option<Unsigned>,
        targets: Vec<Attributes>,
        extensions: PrimitiveExtensions,
    }
    struct PrimitiveExtensions {
        #[serde(rename = "KHR_draco_mesh_compression")] draco: Option<Draco>,
        #[serde(rename = "KHR_materials_variants")] variants: Variants,
        #[serde(flatten)] other: OtherExtensions,
    }
    struct Variants { mappings: Vec<Variant> }
    struct Variant { material: Option<Index> }
    struct Draco { buffer_view: Unsigned, attributes: Attributes }

    struct Material {
        name: Option<String>,
        pbr_metallic_roughness: MetallicRoughness,
        normal_texture: Option<TextureInfo>,
        occlusion_texture: Option<TextureInfo>,
        emissive_texture: Option<TextureInfo>,
        emissive_factor: [f32; 3],
        alpha_mode: Option<String>,
        alpha_cutoff: Option<f32>,
        double_sided: bool,
        extensions: MaterialExtensions,
    }
    struct MetallicRoughness {
        base_color_factor: Option<Vec<f32>>,
        base_color_texture: Option<TextureInfo>,
        metallic_factor: Option<f32>,
        roughness_factor: Option<f32>,
        metallic_roughness_texture: Option<TextureInfo>,
    }
    struct MaterialExtensions {
        #[serde(rename = "KHR_materials_unlit")] unlit: Option<serde::de::IgnoredAny>,
        #[serde(rename = "KHR_materials_emissive_strength")] emission: Emission,
        #[serde(rename = "KHR_materials_transmission")] transmission: Transmission,
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")] specular_glossiness: Option<SpecularGlossiness>,
        #[serde(flatten)] other: OtherExtensions,
    }
    struct Emission { emissive_strength: Option<f32> }
    struct Transmission { transmission_factor: f32, transmission_texture: Option<TextureInfo> }
    struct SpecularGlossiness {
        diffuse_factor: Option<Vec<f32>>,
        diffuse_texture: Option<TextureInfo>,
        specular_factor: Option<[f32; 3]>,
        glossiness_factor: Option<f32>,
        specular_glossiness_texture: Option<TextureInfo>,
    }
    struct TextureInfo {
        index: Option<Index>,
        tex_coord: Unsigned,
        scale: Option<f32>,
        strength: Option<f32>,
        extensions: TextureInfoExtensions,
    }
    struct TextureInfoExtensions {
        #[serde(rename = "KHR_texture_transform")] transform: TextureTransform,
        #[serde(flatten)] other: OtherExtensions,
    }
    struct TextureTransform { offset: [f32; 2], rotation: f32, scale: Option<[f32; 2]>, tex_coord: Option<Unsigned> }
    struct Texture { sampler: Option<Index>, source: Option<Index>, extensions: TextureExtensions }
    struct TextureExtensions {
        #[serde(rename = "EXT_texture_webp")] webp: Source,
        #[serde(flatten)] other: OtherExtensions,
    }
    struct Source { source: Option<Index> }
    struct Sampler { mag_filter: Unsigned, min_filter: Unsigned, wrap_s: Unsigned, wrap_t: Unsigned }
    struct Image<'a> { #[serde(borrow)] uri: Option<Uri<'a>>, buffer_view: Option<Unsigned> }

    struct Buffer<'a> { #[serde(borrow)] uri: Option<Uri<'a>> }
    struct BufferView {
        buffer: Unsigned,
        byte_offset: Unsigned,
        byte_length: Unsigned,
        byte_stride: Unsigned,
        extensions: BufferViewExtensions,
    }
    struct BufferViewExtensions {
        #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")] meshopt: Option<Box<Meshopt>>,
    }
    struct Meshopt {
        buffer: Unsigned,
        byte_offset: Unsigned,
        byte_length: Unsigned,
        byte_stride: Unsigned,
        count: Unsigned,
        mode: String,
        filter: Option<String>,
    }
    struct Accessor {
        buffer_view: Option<Unsigned>,
        byte_offset: Unsigned,
        component_type: Unsigned,
        normalized: bool,
        count: Unsigned,
        #[serde(rename = "type")] kind: String,
        sparse: Option<Box<Sparse>>,
    }
    struct Sparse { count: Unsigned, indices: SparseArray, values: SparseArray }
    struct SparseArray { buffer_view: Unsigned, byte_offset: Unsigned, component_type: Unsigned }

    struct Animation { name: Option<String>, channels: Vec<Channel>, samplers: Vec<AnimationSampler> }
    struct Channel { sampler: Unsigned, target: ChannelTarget }
    struct ChannelTarget { node: Option<Unsigned>, path: String, extensions: TargetExtensions }
    struct TargetExtensions { #[serde(rename = "KHR_animation_pointer")] pointer: Pointer }
    struct Pointer { pointer: Option<String> }
    struct AnimationSampler { input: Unsigned, output: Unsigned, interpolation: Option<String> }
}

impl Node {
    /// Whether its mesh, its light and its descendants are drawn, provided that its ancestors are visible.
    pub fn is_visible(&self) -> bool {
        self.invalid_transform.is_none() && self.extensions.visibility.visible != Some(false)
    }
}

impl TextureInfo {
    /// The set of texture coordinates that it uses.
    pub fn uv_set(&self) -> usize {
        self.extensions
            .transform
            .tex_coord
            .unwrap_or(self.tex_coord)
            .0
    }

    /// Whether its index is -1, which means that there is no texture.
    pub fn is_explicitly_none(&self) -> bool {
        self.index.is_some_and(|index| index.get().is_none())
    }
}

/// The index of something optional. Some exporters write -1 for none.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub struct Index(f64);

impl Index {
    /// The index, or `None` if it is negative.
    pub fn get(self) -> Option<usize> {
        (self.0 >= 0.0).then_some(self.0 as usize)
    }
}
