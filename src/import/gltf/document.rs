//! The JSON of a glTF file, as far as it is drawn.
//!
//! The `gltf` crate is not used, because it narrows node transforms to `f32`, which ruins survey
//! coordinates, and refuses a whole file for one dangling index. Here nothing is checked until it is used.

use serde::{Deserialize, Deserializer};
use std::borrow::Cow;
use std::collections::BTreeMap;

/// Declares objects whose members are in camel case and may all be absent or null.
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
pub struct Whole(pub usize);

impl TryFrom<f64> for Whole {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        let whole = number >= 0.0 && number.fract() == 0.0;
        if whole {
            Ok(Self(number as usize))
        } else {
            Err(format!("expected a whole number from 0 up, not {number}"))
        }
    }
}

/// A name that every instance of a node gets a copy of, and that is cut short for that reason.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "String")]
pub struct Name(pub String);

impl From<String> for Name {
    fn from(mut name: String) -> Self {
        name.truncate(name.floor_char_boundary(256));
        Self(name)
    }
}

/// A URI, borrowed from the file because it may hold megabytes of data.
#[derive(Debug, Deserialize)]
pub struct Uri<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// Accessors by the name of their attribute.
pub type Attributes = BTreeMap<String, Whole>;

objects! {
    struct Document<'a> {
        asset: Asset,
        extensions_required: Vec<String>,
        scene: Option<Whole>,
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
    struct DocumentExtensions { #[serde(rename = "KHR_lights_punctual")] punctual: Lights }
    struct Lights { lights: Vec<Light> }
    struct Light {
        #[serde(rename = "type")] kind: String,
        color: Option<[f32; 3]>,
        intensity: Option<f32>,
        range: Option<f32>,
        spot: Spot,
    }
    struct Spot { inner_cone_angle: f32, outer_cone_angle: Option<f32> }

    struct Scene { nodes: Vec<Whole> }
    struct Node {
        name: Name,
        children: Vec<Whole>,
        matrix: Option<Box<[f64; 16]>>,
        translation: [f64; 3],
        rotation: [f64; 4],
        scale: Option<[f64; 3]>,
        mesh: Option<Whole>,
        skin: Option<Whole>,
        camera: Option<Whole>,
        weights: Vec<f64>,
        extensions: NodeExtensions,
    }
    struct NodeExtensions {
        #[serde(rename = "KHR_lights_punctual")] punctual: NodeLight,
        #[serde(rename = "EXT_mesh_gpu_instancing")] instancing: Instancing,
    }
    struct NodeLight { light: Option<Whole> }
    struct Instancing { attributes: Attributes }
    struct Camera { name: Name, perspective: Option<Optics>, orthographic: Option<Optics> }
    struct Optics { yfov: f64, ymag: f64, znear: f64, zfar: Option<f64> }
    struct Skin { inverse_bind_matrices: Option<Whole>, joints: Vec<Whole> }

    struct Mesh { name: Name, primitives: Vec<Primitive>, weights: Vec<f64> }
    struct Primitive {
        attributes: Attributes,
        indices: Option<Whole>,
        material: Option<Index>,
        mode: Option<Whole>,
        targets: Vec<Attributes>,
        extensions: PrimitiveExtensions,
    }
    struct PrimitiveExtensions { #[serde(rename = "KHR_draco_mesh_compression")] draco: Option<Draco> }
    struct Draco { buffer_view: Whole, attributes: Attributes }

    struct Material {
        name: Option<String>,
        pbr_metallic_roughness: MetallicRoughness,
        normal_texture: Option<TextureUse>,
        occlusion_texture: Option<TextureUse>,
        emissive_texture: Option<TextureUse>,
        emissive_factor: [f32; 3],
        alpha_mode: Option<String>,
        alpha_cutoff: Option<f32>,
        double_sided: bool,
        extensions: MaterialExtensions,
    }
    struct MetallicRoughness {
        base_color_factor: Option<Vec<f32>>,
        base_color_texture: Option<TextureUse>,
        metallic_factor: Option<f32>,
        roughness_factor: Option<f32>,
        metallic_roughness_texture: Option<TextureUse>,
    }
    struct MaterialExtensions {
        #[serde(rename = "KHR_materials_unlit")] unlit: Option<serde::de::IgnoredAny>,
        #[serde(rename = "KHR_materials_emissive_strength")] emission: Emission,
        #[serde(rename = "KHR_materials_transmission")] transmission: Transmission,
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")] glossy: Option<SpecularGlossiness>,
    }
    struct Emission { emissive_strength: Option<f32> }
    struct Transmission { transmission_factor: f32, transmission_texture: Option<TextureUse> }
    struct SpecularGlossiness {
        diffuse_factor: Option<Vec<f32>>,
        diffuse_texture: Option<TextureUse>,
        specular_factor: Option<[f32; 3]>,
        glossiness_factor: Option<f32>,
        specular_glossiness_texture: Option<TextureUse>,
    }
    struct TextureUse {
        index: Option<Index>,
        tex_coord: Whole,
        scale: Option<f32>,
        strength: Option<f32>,
        extensions: TextureUseExtensions,
    }
    struct TextureUseExtensions { #[serde(rename = "KHR_texture_transform")] transform: TextureTransform }
    struct TextureTransform { offset: [f32; 2], rotation: f32, scale: Option<[f32; 2]>, tex_coord: Option<Whole> }
    struct Texture { sampler: Option<Index>, source: Option<Index>, extensions: TextureExtensions }
    struct TextureExtensions { #[serde(rename = "EXT_texture_webp")] webp: Source }
    struct Source { source: Option<Index> }
    struct Sampler { mag_filter: Whole, min_filter: Whole, wrap_s: Whole, wrap_t: Whole }
    struct Image<'a> { #[serde(borrow)] uri: Option<Uri<'a>>, buffer_view: Option<Whole> }

    struct Buffer<'a> { #[serde(borrow)] uri: Option<Uri<'a>> }
    struct BufferView {
        buffer: Whole,
        byte_offset: Whole,
        byte_length: Whole,
        byte_stride: Whole,
        extensions: BufferViewExtensions,
    }
    struct BufferViewExtensions {
        #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")] meshopt: Option<Box<Meshopt>>,
    }
    struct Meshopt {
        buffer: Whole,
        byte_offset: Whole,
        byte_length: Whole,
        byte_stride: Whole,
        count: Whole,
        mode: String,
        filter: Option<String>,
    }
    struct Accessor {
        buffer_view: Option<Whole>,
        byte_offset: Whole,
        component_type: Whole,
        normalized: bool,
        count: Whole,
        #[serde(rename = "type")] kind: String,
        sparse: Option<Box<Sparse>>,
    }
    struct Sparse { count: Whole, indices: SparseArray, values: SparseArray }
    struct SparseArray { buffer_view: Whole, byte_offset: Whole, component_type: Whole }

    struct Animation { name: Option<String>, channels: Vec<Channel>, samplers: Vec<Keyframes> }
    struct Channel { sampler: Whole, target: ChannelTarget }
    struct ChannelTarget { node: Option<Whole>, path: String }
    struct Keyframes { input: Whole, output: Whole, interpolation: Option<String> }
}

/// The index of something that a model can do without. Some exporters write -1 for none.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub struct Index(f64);

impl Index {
    /// The index, unless it stands for none.
    pub fn get(self) -> Option<usize> {
        (self.0 >= 0.0).then_some(self.0 as usize)
    }
}
