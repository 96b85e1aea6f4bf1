//! glTF's containers, accessors and primitives.

use super::gltf_file::{BYTE, FLOAT, Gltf, UNSIGNED_BYTE};
use super::{Model, SQUARE};
use kawara::import::{Limit, Limits, Options};
use kawara::math::Vec3;
use kawara::scene::Topology;
use serde_json::json;

#[test]
fn every_container_gives_the_same_square() {
    let file = Gltf::square();
    let misnamed = Model {
        name: "m.GLTF",
        ..file.glb()
    };
    for model in [
        file.glb(),
        misnamed,
        file.embedded(),
        file.naming("a%20b.bin").beside("a b.bin", &*file.buffer),
    ] {
        assert_eq!(model.clean().area(), 4.0);
    }
    file.naming("lost.bin").refused(&["lost.bin"]);
}

#[test]
fn every_primitive_mode_has_its_topology() {
    let drawn = |mode: u32, indices: [u8; 4]| {
        let mut file = Gltf::square();
        file.primitive()["indices"] = json!(file.accessor("SCALAR", UNSIGNED_BYTE, 4, &indices));
        file.primitive()["mode"] = json!(mode);
        file.glb().clean()
    };
    assert_eq!(drawn(0, [0, 1, 2, 3]).corners(Topology::Points).len(), 4);
    assert_eq!(
        [1, 2, 3].map(|mode| drawn(mode, [0, 1, 2, 3]).corners(Topology::Lines).len() / 2),
        [2, 4, 3]
    );
    assert_eq!(
        [drawn(5, [0, 1, 3, 2]).area(), drawn(6, [0, 1, 2, 3]).area()],
        [4.0; 2]
    );
}

#[test]
fn quantized_interleaved_attributes_are_scaled() {
    let mut file = Gltf::square();
    let bytes = SQUARE.map(|[x, y, _]| {
        [
            (x * 128.0) as i8 as u8,
            (y * 128.0) as i8 as u8,
            0,
            99,
            0,
            255,
            0,
            99,
        ]
    });
    let view = file.view(bytes.as_flattened());
    file.json["bufferViews"][view]["byteStride"] = json!(8);
    for (name, offset, component) in [("POSITION", 0, BYTE), ("COLOR_0", 4, UNSIGNED_BYTE)] {
        let accessor = json!({"bufferView": view, "byteOffset": offset, "componentType": component,
            "normalized": true, "count": 4, "type": "VEC3"});
        file.primitive()["attributes"][name] = json!(file.add("accessors", accessor));
    }
    let seen = file.glb().clean();
    assert_eq!((seen.area(), seen.colours()), (4.0, vec![[0, 255, 0, 255]]));
}

#[test]
fn a_sparse_accessor_patches_its_view_or_zeros() {
    let mut file = Gltf::square();
    let (indices, values) = (
        file.view(&[1, 2]),
        file.view(bytemuck::cast_slice(&[3f32, -1., 0., 3., 1., 0.])),
    );
    file.json["accessors"][0]["sparse"] = json!({"count": 2,
        "indices": {"bufferView": indices, "componentType": UNSIGNED_BYTE}, "values": {"bufferView": values}});
    assert_eq!(file.glb().clean().area(), 8.0);
    file.json["accessors"][0]["bufferView"] = json!(null);
    assert_eq!(file.glb().clean().area(), 3.0);
    file.json["accessors"][0]["count"] = json!(2);
    file.glb().refused(&["accessors[0]", "sparse index 2"]);
}

#[test]
fn a_primitive_keeps_only_the_part_of_a_shared_array_that_it_uses() {
    let mut file = Gltf::rigged();
    file.primitive()["indices"] = json!(file.accessor("SCALAR", UNSIGNED_BYTE, 3, &[3, 1, 2]));
    let mut seen = file.glb().clean();
    seen.0.scene.set_time(2.0);
    assert_eq!(
        (seen.parts()[0].mesh.positions().len(), seen.area()),
        (3, 4.0)
    );
}

#[test]
fn compressed_geometry_is_unpacked() {
    let seen = Gltf::draco().glb().clean();
    assert_eq!(
        (seen.area(), seen.parts()[0].mesh.colours()[0]),
        (4.0, [0.0, 1.0, 0.2, 1.0])
    );
    assert_eq!(Gltf::meshopt().glb().clean().area(), 4.0);
    for mut file in [Gltf::draco(), Gltf::meshopt()] {
        file.buffer.truncate(file.buffer.len() - 15);
        file.glb().refused(&["cut off"]);
    }
}

#[test]
fn what_is_not_supported_is_named() {
    let required = json!(["KHR_materials_unlit", "KHR_texture_basisu"]);
    Gltf::square()
        .with("extensionsRequired", required)
        .glb()
        .refused(&["needs KHR_texture_basisu,"]);
    Gltf::square()
        .with("extensionsUsed", json!(["VENDOR_anything"]))
        .glb()
        .clean();
    Model::new("m.gltf", r#"{"accessors": [{"min": [NaN]}]}"#).refused(&["line 1", "[NaN]"]);
    Model::new(
        "m.gltf",
        r#"{"nodes": {"a": {}}, "asset": {"version": "1.0"}}"#,
    )
    .refused(&["version 1.0"]);
}

#[test]
fn a_later_minor_version_is_read_unless_it_says_that_it_cannot_be() {
    let file = |asset| Gltf::square().with("asset", asset).glb();
    assert_eq!(
        file(json!({"version": "2.7", "minVersion": "2.0"}))
            .clean()
            .area(),
        4.0
    );
    file(json!({"version": "2.7", "minVersion": "2.1"})).refused(&["version 2.1"]);
    file(json!({"version": "20.0"})).refused(&["version 20.0"]);
}

#[test]
fn of_two_members_with_one_name_the_later_counts() {
    let twice = Gltf::square()
        .embedded()
        .edited(|text| text.replace("\"mesh\": 0", "\"mesh\": 7, \"mesh\": 0"));
    assert_eq!(twice.clean().area(), 4.0);
}

#[test]
fn a_uri_may_have_white_space_and_upper_case() {
    let file = Gltf::square();
    let upper_case = file.embedded().edited(|text| {
        text.replace("data:", " DATA:")
            .replace("base64,", "BASE64,\\n")
    });
    assert_eq!(upper_case.clean().area(), 4.0);
    assert_eq!(
        file.naming(" a\r\n\t.bin\n")
            .beside("a.bin", file.buffer.clone())
            .clean()
            .area(),
        4.0
    );
}

#[test]
fn vertex_colours_are_clamped_to_0_and_1() {
    let mut file = Gltf::square();
    let colours = file.floats("VEC3", &[2.0, -1.0, 0.5].repeat(4));
    file.primitive()["attributes"]["COLOR_0"] = json!(colours);
    assert_eq!(
        file.glb().clean().parts()[0].mesh.colours()[0],
        [1.0, 0.0, 0.5, 1.0]
    );
}

#[test]
fn long_arrays_are_read_whole_whether_packed_or_strided() {
    let points: Vec<[f32; 3]> = (0..40_000)
        .map(|i| [i as f32, (i % 7) as f32, 0.0])
        .collect();
    for step in [1, 2] {
        let mut file = Gltf::square();
        let accessor = file.floats("VEC3", points.as_flattened());
        file.json["accessors"][accessor]["count"] = json!(points.len() / step);
        file.json["bufferViews"][accessor]["byteStride"] = json!(12 * step);
        *file.primitive() = json!({"attributes": {"POSITION": accessor}, "mode": 0});
        let expected = points
            .iter()
            .step_by(step)
            .map(|&point| Vec3::from(point).as_dvec3());
        assert!(expected.eq(file.glb().clean().corners(Topology::Points)));
    }
}

#[test]
fn vertex_colours_from_0_to_255_are_scaled() {
    let mut file = Gltf::square();
    let colours = file.floats("VEC3", &[255.0, 51.0, 0.0].repeat(4));
    file.primitive()["attributes"]["COLOR_0"] = json!(colours);
    let seen = file.glb().repaired("0 to 255");
    assert_eq!(seen.parts()[0].mesh.colours()[0], [1.0, 0.2, 0.0, 1.0]);
}

#[test]
fn geometry_that_the_file_does_not_store_is_limited() {
    let mut points = Gltf::square();
    points.json["accessors"][0] =
        json!({"componentType": FLOAT, "count": 49_000_000, "type": "VEC3"});
    *points.primitive() = json!({"attributes": {"POSITION": 0}, "mode": 0});
    points.glb().refused(&["--limit unpacked-size"]);

    let mut compressed = Gltf::meshopt();
    compressed.json["bufferViews"][0]["extensions"]["EXT_meshopt_compression"]["count"] =
        json!(80_000_000);
    compressed.glb().refused(&["meshopt data is damaged"]);

    // 1,000 morph targets of 3,000 vertices, on each of 1,000 instances.
    let mut morphs = Gltf::square();
    let zeros = |count| json!({"componentType": FLOAT, "count": count, "type": "VEC3"});
    let positions = morphs.add("accessors", zeros(3000));
    let translations = morphs.add("accessors", zeros(1000));
    let targets = vec![json!({"POSITION": positions}); 1000];
    *morphs.primitive() =
        json!({"attributes": {"POSITION": positions}, "mode": 0, "targets": targets});
    morphs.json["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": translations}}});
    morphs.glb().refused(&["--limit drawn-triangles"]);
}

#[test]
fn only_the_needed_part_of_a_long_accessor_is_read() {
    let mut file = Gltf::rigged();
    let zeros = |kind| json!({"componentType": FLOAT, "count": 1 << 30, "type": kind});
    file.json["skins"][0]["inverseBindMatrices"] = json!(file.add("accessors", zeros("MAT4")));
    file.primitive()["attributes"]["TEXCOORD_0"] = json!(file.add("accessors", zeros("VEC2")));
    let options = Options {
        limits: Limits::default().with(Limit::UnpackedSize, 1 << 20),
        ..Options::default()
    };
    assert_eq!(file.glb().load_with(&options).unwrap().warnings, []);
}
