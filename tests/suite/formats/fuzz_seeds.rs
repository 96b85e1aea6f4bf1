//! Writes the starting corpus for `fuzz/run` to `target/tmp/fuzz-seeds`.

use super::gltf_file::Gltf;
use super::{Model, obj, ply, stl};
use kawara::import::Options;
use serde_json::json;
use std::path::Path;

fn write(target: &str, name: &str, bytes: &[u8]) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("fuzz-seeds")
        .join(target);
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join(name), bytes).unwrap();
}

/// A file with most of the features that the other seeds do not have.
fn gltf_with_extensions() -> Gltf {
    let transformed = json!({"index": 0, "extensions": {"KHR_texture_transform": {"rotation": 1, "scale": [2, 2]}}});
    let material = json!({
        "normalTexture": transformed, "alphaMode": "MASK",
        "extensions": {"KHR_materials_pbrSpecularGlossiness": {"specularGlossinessTexture": {"index": 0}}},
    });
    let mut file = Gltf::lit(material, &[[128, 128, 255, 200]]);
    file.add(
        "cameras",
        json!({"perspective": {"yfov": 1, "aspectRatio": 2, "znear": 1}}),
    );
    file.json["nodes"][0]["camera"] = json!(0);
    file.json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"] =
        json!({"attributes": {"SCALE": 0}});
    file.json["accessors"][1]["sparse"] = json!({"count": 2, "indices": {"bufferView": 2, "componentType": 5121}, "values": {"bufferView": 0}});
    file.animate(0, "rotation", "CUBICSPLINE", "VEC4", &[0.5; 24]);
    file.point_at(0, "/nodes/0/rotation");
    file
}

#[test]
fn every_fuzz_seed_loads() {
    let files = [
        Gltf::rigged(),
        Gltf::draco(),
        Gltf::meshopt(),
        gltf_with_extensions(),
    ];
    for (index, file) in files.into_iter().enumerate() {
        let glb = file.glb();
        glb.clean();
        write("gltf", &format!("{index}.glb"), &glb.bytes);
        let file = file.with("buffers", json!([{"uri": "buffer.bin"}]));
        let joined = [file.json.to_string().as_bytes(), &[0], &file.buffer].concat();
        write("gltf", &format!("{index}.joined"), &joined);
    }

    let statements = "mtllib model.mtl\nv 0 0 1 1 0 0\nvn 0 0 1\no a\nusemtl a\ns 1\nf 1/1/1 2/2/1 -1/3/1 3/3/1 4/4/1\n\
        g b\nl 1 2 3\np 4\nnewmtl a\nKd 1 0 0\nKs 1\nNs 9\nd 0.5\nmap_Kd -s 1 2 maps/wall a.png\nbump maps/wall a.png";
    let faces = "comment TextureFile maps/wall a.png\nelement face 1\nproperty list uchar int vertex_indices\n\
        property list uchar float texcoord\nelement tristrips 1\nproperty list int int vertex_indices\n";
    let colours = (&["uchar red", "uchar green", "uchar blue"][..], " 1 2 3");
    let models: [(&str, Model); 8] = [
        ("obj", obj::square("f 1 2 3 4")),
        ("obj", obj::square(statements)),
        ("ply", ply::binary(false, "\n")),
        ("ply", ply::binary(true, "\r\n")),
        (
            "ply",
            ply::square(colours, faces, "3 0 1 2 6 0 0 1 0 1 1\n5 0 1 3 2 -1\n"),
        ),
        ("stl", stl::binary(b"solid", 2, [0; 2])),
        ("stl", stl::binary(b"COLOR=rgba", 2, [5, 0x8000])),
        (
            "stl",
            stl::text(&[[0., 0., 0.], [1., 0., 0.], [1., 1., 0.]]),
        ),
    ];
    for (index, (target, model)) in models.into_iter().enumerate() {
        model.load_with(&Options::default()).unwrap();
        write(target, &format!("{index}.{target}"), &model.bytes);
    }
}
