//! Writes glTF files for the tests.

use super::{Model, SQUARE, Seen};
use base64::Engine;
use kawara::math::{Lens, Span, Vec3};
use kawara::scene::View;
use kawara::{Camera, Renderer, Settings};
use serde_json::{Value, json};

pub const BYTE: u32 = 5120;
pub const UNSIGNED_BYTE: u32 = 5121;
pub const UNSIGNED_SHORT: u32 = 5123;
pub const FLOAT: u32 = 5126;

impl Seen {
    /// The colour at the origin, seen from +z under the file's lights and an ambient light.
    pub(super) fn linear_colour_at_centre(&self, ambient: f32) -> Vec3 {
        let scene = &self.0.scene;
        let camera = Camera::look_at([0.0, 0.0, 5.0], [0.0; 3], scene.axes);
        let settings = Settings {
            ambient,
            ..Settings::new(1, 1)
        };
        let view = View {
            camera: camera.with_lens(Lens::Orthographic(Span::Vertical(0.01))),
            viewport: settings.picture(),
        };
        let mut pixel = [[0.0; 4]];
        Renderer::new()
            .render_linear(scene, &[view], &settings, &mut pixel)
            .unwrap();
        Vec3::from_slice(&pixel[0])
    }
}

#[derive(Clone)]
pub struct Gltf {
    pub json: Value,
    pub buffer: Vec<u8>,
}

impl Gltf {
    /// Node 0 draws the square, from accessors 0 (positions), 1 (texture coordinates) and 2 (indices).
    pub fn square() -> Self {
        let json = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "indices": 2}]}],
        });
        let mut file = Self {
            json,
            buffer: Vec::new(),
        };
        file.floats("VEC3", SQUARE.as_flattened());
        file.floats("VEC2", &[0., 1., 1., 1., 1., 0., 0., 0.]);
        file.accessor("SCALAR", UNSIGNED_BYTE, 6, &[0, 1, 2, 0, 2, 3]);
        file
    }

    /// The square, with an image as its base map.
    pub fn textured(image: Value) -> Self {
        let mut file = Self::square();
        file.primitive()["material"] = json!(0);
        file.add(
            "materials",
            json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}),
        );
        file.add("textures", json!({"source": 0}));
        file.add("images", image);
        file
    }

    /// The square with a material, lit from the front by a directional light of intensity 1.
    /// Texture `i` has the single texel `texels[i]`.
    pub fn lit(material: Value, texels: &[[u8; 4]]) -> Self {
        let lights = json!({"KHR_lights_punctual": {"lights": [{"type": "directional"}]}});
        let mut file = Self::square().with("extensions", lights);
        file.json["nodes"][0]["extensions"] = json!({"KHR_lights_punctual": {"light": 0}});
        file.primitive()["material"] = json!(file.add("materials", material));
        for &texel in texels {
            let mut png = std::io::Cursor::new(Vec::new());
            let image = image::RgbaImage::from_pixel(1, 1, texel.into());
            image.write_to(&mut png, image::ImageFormat::Png).unwrap();
            let view = file.view(png.get_ref());
            let image = file.add("images", json!({"bufferView": view}));
            file.add("textures", json!({"source": image}));
        }
        file
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    /// The same file with one of its top-level members replaced.
    pub fn with(mut self, member: &str, value: Value) -> Self {
        self.json[member] = value;
        self
    }

    pub fn add(&mut self, list: &str, entry: Value) -> usize {
        let mut entries = self.json[list].as_array().cloned().unwrap_or_default();
        entries.push(entry);
        let index = entries.len() - 1;
        self.json[list] = entries.into();
        index
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len()});
        self.buffer.extend(bytes);
        self.add("bufferViews", view)
    }

    pub fn accessor(&mut self, kind: &str, component: u32, count: usize, bytes: &[u8]) -> usize {
        let view = self.view(bytes);
        self.add(
            "accessors",
            json!({"bufferView": view, "componentType": component, "count": count, "type": kind}),
        )
    }

    pub fn floats(&mut self, kind: &str, numbers: &[f32]) -> usize {
        let width = kind
            .strip_prefix("VEC")
            .map_or(if kind == "MAT4" { 16 } else { 1 }, |it| {
                it.parse().unwrap()
            });
        self.accessor(
            kind,
            FLOAT,
            numbers.len() / width,
            bytemuck::cast_slice(numbers),
        )
    }

    /// As JSON, with the buffer at `uri`.
    pub fn naming(&self, uri: &str) -> Model {
        let file = self.clone().with(
            "buffers",
            json!([{"uri": uri, "byteLength": self.buffer.len()}]),
        );
        Model::new("m.gltf", serde_json::to_string_pretty(&file.json).unwrap())
    }

    pub fn embedded(&self) -> Model {
        let digits = base64::engine::general_purpose::STANDARD.encode(&self.buffer);
        self.naming(&format!("data:application/octet-stream;base64,{digits}"))
    }

    pub fn glb(&self) -> Model {
        let file = self
            .clone()
            .with("buffers", json!([{"byteLength": self.buffer.len()}]));
        let chunk =
            |kind: &[u8], bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes(), kind, bytes].concat();
        let chunks = [
            chunk(b"JSON", file.json.to_string().as_bytes()),
            chunk(b"BIN\0", &self.buffer),
        ]
        .concat();
        let length = (12 + chunks.len() as u32).to_le_bytes();
        Model::new("m.glb", [b"glTF\x02\0\0\0", &length[..], &chunks].concat())
    }

    /// The square in bright green, as Google's encoder compresses it.
    pub fn draco() -> Self {
        const COMPRESSED: &str = "RFJBQ08CAgEBAAAABAIBAgAAAR//ARH/ARECAAAA/wAAAQICAwEAAQEACQMAAQIBAQEBAWdZNVUF/49VBQS7dJCAAAAA\
            AP8AAAABAQEAAwMBMAEQAwAogpgAAAAAAP8/AAAAAIC/AACAvwAAAAAAAABADg==";
        let mut file =
            Self::square().with("extensionsRequired", json!(["KHR_draco_mesh_compression"]));
        let view = file.view(
            &base64::engine::general_purpose::STANDARD
                .decode(COMPRESSED)
                .unwrap(),
        );
        file.json["accessors"] = json!([
            {"componentType": FLOAT, "count": 4, "type": "VEC3"},
            {"componentType": UNSIGNED_BYTE, "normalized": true, "count": 4, "type": "VEC3"},
            {"componentType": UNSIGNED_SHORT, "count": 6, "type": "SCALAR"},
        ]);
        let draco = json!({"bufferView": view, "attributes": {"POSITION": 1, "COLOR_0": 0}});
        let attributes = json!({"POSITION": 0, "COLOR_0": 1});
        *file.primitive() = json!({"attributes": attributes, "indices": 2, "extensions": {"KHR_draco_mesh_compression": draco}});
        file
    }

    /// The square with its positions and indices compressed by meshopt, the positions through a filter.
    pub fn meshopt() -> Self {
        let mut file =
            Self::square().with("extensionsRequired", json!(["EXT_meshopt_compression"]));
        // A 24-bit mantissa, times 2 to the power of -1.
        let words =
            SQUARE.map(|vertex| vertex.map(|number| (2.0 * number) as i32 as u32 | 0xff00_0000));
        let (mut positions, mut indices) = (vec![0; 500], vec![0; 500]);
        let length = optimesh::vertexcodec::encode_vertex_buffer(
            &mut positions,
            bytemuck::cast_slice(&words),
            4,
            12,
        );
        positions.truncate(length);
        let length = optimesh::indexcodec::encode_index_buffer(&mut indices, &[0, 1, 2, 0, 2, 3]);
        indices.truncate(length);
        for (accessor, bytes, count, stride, mode, filter) in [
            (0, positions, 4, 12, "ATTRIBUTES", "EXPONENTIAL"),
            (2, indices, 6, 2, "TRIANGLES", "NONE"),
        ] {
            let compressed = json!({"buffer": 0, "byteOffset": file.buffer.len(), "byteLength": bytes.len(),
                "count": count, "byteStride": stride, "mode": mode, "filter": filter});
            file.buffer.extend(bytes);
            file.json["bufferViews"][accessor] = json!({"buffer": 1, "byteLength": count * stride, "extensions": {"EXT_meshopt_compression": compressed}});
        }
        file.json["accessors"][2]["componentType"] = json!(UNSIGNED_SHORT);
        file
    }

    /// Adds an animation of one channel, with keys at 0 and 2 seconds.
    pub fn animate(
        &mut self,
        node: usize,
        path: &str,
        interpolation: &str,
        kind: &str,
        values: &[f32],
    ) {
        let (input, output) = (
            self.floats("SCALAR", &[0.0, 2.0]),
            self.floats(kind, values),
        );
        let samplers = json!([{"input": input, "output": output, "interpolation": interpolation}]);
        let channels = json!([{"sampler": 0, "target": {"node": node, "path": path}}]);
        self.add(
            "animations",
            json!({"name": path, "samplers": samplers, "channels": channels}),
        );
    }

    /// Makes the channel of an animation use `KHR_animation_pointer`.
    pub fn point_at(&mut self, animation: usize, pointer: &str) {
        self.json["animations"][animation]["channels"][0]["target"] = json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}});
    }

    /// The square's top edge follows node 2, which moves up by 2, and its bottom edge node 1. A morph moves it along z.
    pub fn rigged() -> Self {
        let nodes = json!([
            {"mesh": 0, "skin": 0, "translation": [50, 50, 50]},
            {"children": [2]},
            {"translation": [0, 1, 0]},
        ]);
        let mut file = Self::square()
            .with("nodes", nodes)
            .with("scenes", json!([{"nodes": [0, 1]}]));
        let bound_at = |y: f32| {
            [
                1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0., 0., -y, 0., 1.,
            ]
        };
        let matrices = file.floats("MAT4", [bound_at(0.0), bound_at(1.0)].as_flattened());
        file.add(
            "skins",
            json!({"joints": [1, 2], "inverseBindMatrices": matrices}),
        );
        // The top edge's only non-zero weight is its fifth.
        for (name, bottom, top) in [
            ("JOINTS_0", 0, 0),
            ("WEIGHTS_0", 255, 0),
            ("JOINTS_1", 0, 1),
            ("WEIGHTS_1", 0, 255),
        ] {
            let bytes = [bottom, bottom, top, top].map(|first| [first, 0, 0, 0]);
            file.primitive()["attributes"][name] =
                json!(file.accessor("VEC4", UNSIGNED_BYTE, 4, bytes.as_flattened()));
        }
        file.primitive()["targets"] =
            json!([{"POSITION": file.floats("VEC3", [[0.0, 0.0, 8.0]; 4].as_flattened())}]);
        file.animate(
            2,
            "translation",
            "LINEAR",
            "VEC3",
            &[0., 1., 0., 0., 3., 0.],
        );
        file.animate(0, "weights", "LINEAR", "SCALAR", &[0.0, 1.0]);
        file
    }
}
