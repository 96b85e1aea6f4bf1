//! What exporters, scanners and scripts write, though the specifications do not allow it.

use super::gltf_file::Gltf;
use super::{Model, SQUARE, Seen, obj, picture, png, rows, stl};
use kawara::math::{Vec2, Vec3};
use kawara::scene::AlphaMode;
use serde_json::json;

fn textured() -> Gltf {
    Gltf::textured(json!({"uri": "t.png"}))
}

fn with_texture(file: &Gltf) -> Model {
    file.glb().beside("t.png", png())
}

/// The square in a material, with this after each position.
fn coloured_obj(statements: &str, colour: &str) -> Model {
    obj::painted(statements)
        .beside("t.png", png())
        .edited(|text| text.replace(" 0.0\n", &format!(" 0.0 {colour}\n")))
}

/// The square, with more lines in the header for its vertices and its face.
fn ply(format: &str, vertex: &str, face: &str, body: impl AsRef<[u8]>) -> Model {
    let header = format!(
        "ply\nformat {format} 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n{vertex}\
         element face 1\nproperty list uchar uchar vertex_indices\n{face}end_header\n"
    );
    Model::new("m.ply", [header.as_bytes(), body.as_ref()].concat())
}

const RGB: &str = "property uchar red\nproperty uchar green\nproperty uchar blue\n";

#[test]
fn a_missing_emissive_map_emits_nothing() {
    let mut file = textured();
    file.json["materials"][0] =
        json!({"emissiveFactor": [1, 1, 1], "emissiveTexture": {"index": 0}});
    assert_eq!(with_texture(&file).clean().material().emissive, Vec3::ONE);
    for model in [file.glb(), obj::painted("Ke 1 1 1\nmap_Ke t.png")] {
        assert_eq!(model.repaired("t.png").material().emissive, Vec3::ZERO);
    }
}

#[test]
fn a_texture_replaces_vertex_colours_unless_it_is_missing() {
    assert!(
        coloured_obj("map_Kd t.png", "0 0 0")
            .clean()
            .colours()
            .is_empty()
    );
    assert_eq!(
        coloured_obj("map_Kd lost.png", "1 0 0")
            .repaired("lost.png")
            .colours(),
        [[255, 0, 0, 255]]
    );
    let body = rows("", &SQUARE, " 9 9 9") + "4 0 1 2 3 8 0 0 1 0 1 1 0 1\n";
    let scan = ply(
        "ascii",
        RGB,
        "property list uchar float texcoord\ncomment TextureFile t.png\n",
        body,
    );
    assert_eq!(scan.repaired("t.png").colours(), [[9, 9, 9, 255]]);
    assert!(scan.beside("t.png", png()).clean().colours().is_empty());
}

#[test]
fn opacity_is_applied_once_from_wherever_it_is_given() {
    let translucent = |statements| {
        obj::painted(statements)
            .beside("t.png", picture(image::ImageFormat::Png, 128))
            .clean()
    };
    assert_eq!(translucent("d 0\nmap_d t.png").material().base.a, 1.0);
    assert!(
        translucent("map_Kd t.png\nmap_d ./t.png")
            .material()
            .opacity_map
            .is_none()
    );
    assert_eq!(
        coloured_obj("Kd 1 1 1", "1 1 1 0.5")
            .clean()
            .material()
            .alpha,
        AlphaMode::Blend
    );
}

#[test]
fn far_positions_are_recentred_in_any_format_despite_an_outlier() {
    let far = SQUARE.map(|[x, y, z]| [x + 500_000.0, y + 4_000_000.0, z]);
    let mut gltf = Gltf::square();
    gltf.primitive()["attributes"]["POSITION"] = json!(gltf.floats("VEC3", far.as_flattened()));
    let mut stl = stl::binary(b"", 1, [0; 2]);
    stl.bytes.truncate(134);
    stl.bytes[96..132].copy_from_slice(bytemuck::cast_slice(&far[..3]));
    for model in [
        gltf.glb(),
        stl,
        Model::new("m.obj", rows("v ", &far, "") + "v 0 0 0\nf 1 2 3 4\n"),
    ] {
        let seen = model.clean();
        assert_eq!(
            seen.centre(),
            [500_000.0, 4_000_000.0, 0.0],
            "{}",
            model.name
        );
        assert!(
            seen.parts()[0]
                .mesh
                .positions()
                .iter()
                .all(|position| position.length() < 3.0),
            "{}",
            model.name
        );
    }
}

#[test]
fn missing_texture_coordinates_are_substituted_or_reported() {
    let mut file = textured();
    file.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["texCoord"] = json!(1);
    assert_eq!(
        with_texture(&file)
            .repaired("no TEXCOORD_1")
            .uv_at_bottom_left(),
        Vec2::Y
    );
    file.primitive()["attributes"] = json!({"POSITION": 0, "TEXCOORD_1": 1});
    assert_eq!(with_texture(&file).clean().uv_at_bottom_left(), Vec2::Y);
    file.primitive()["attributes"] = json!({"POSITION": 0});
    with_texture(&file).repaired("no texture coordinates");
    let bare =
        obj::painted("map_Kd t.png").edited(|text| text.replace("1/1 2/2 3/3 4/4", "1 2 3 4"));
    bare.beside("t.png", png())
        .repaired("no texture coordinates");
}

#[test]
fn a_gltf_file_loads_despite_an_invalid_optional_member() {
    let seen = |object: &str, member: &str, value| -> Seen {
        let mut file = textured();
        file.json.pointer_mut(object).unwrap()[member] = value;
        let seen = with_texture(&file).repaired(member);
        assert_eq!((seen.area(), seen.centre()), (4.0, [0.0; 3]), "{member}");
        seen
    };
    for (member, value) in [
        ("skin", json!(-1)),
        ("matrix", json!([])),
        ("translation", json!([null, 0, 0])),
    ] {
        seen("/nodes/0", member, value);
    }
    for index in [-1, 9] {
        seen("/meshes/0/primitives/0/attributes", "NORMAL", json!(index));
    }
    assert!(
        seen("/nodes/0", "name", json!(5))
            .0
            .scene
            .find("5")
            .is_some()
    );
    assert!(
        seen("/materials/0", "doubleSided", json!(1))
            .material()
            .double_sided
    );
    assert_eq!(
        seen("/materials/0", "emissiveFactor", json!([1, 0, 0, 1]))
            .material()
            .emissive,
        Vec3::X
    );
}

#[test]
fn a_missing_buffer_affects_only_what_reads_it() {
    let mut file = Gltf::square();
    file.animate(0, "translation", "LINEAR", "VEC3", &[0.0; 6]);
    file.json["bufferViews"][4]["buffer"] = json!(1);
    file.json["buffers"] = json!([{"uri": "m.bin"}, {"uri": "motion.bin"}]);
    let model = Model::new("m.gltf", file.json.to_string()).beside("m.bin", file.buffer);
    assert_eq!(model.repaired("motion.bin").area(), 4.0);
}

#[test]
fn padding_in_an_stl_file_changes_nothing() {
    let mut undercounted = stl::binary(b"", 1, [0xcdcd; 2]);
    undercounted.bytes.push(b'\n');
    let seen = undercounted.repaired("there are 2");
    assert_eq!((seen.area(), seen.colours()), (4.0, vec![]));
    let text = stl::text(&SQUARE.map(|corner| corner.map(f64::from)));
    assert_eq!(
        text.edited(|text| text.replacen("solid a", "solid a\0\0\0", 1))
            .clean()
            .area(),
        4.0
    );
}

#[test]
fn ply_colours_and_rows_are_read_as_meant() {
    let vertices = SQUARE
        .map(|corner| [bytemuck::cast_slice::<f32, u8>(&corner), &[140, 130, 20]].concat())
        .concat();
    let signed = ply(
        "binary_little_endian",
        &RGB.replace("uchar", "char"),
        "",
        [vertices, vec![4, 0, 1, 2, 3]].concat(),
    );
    assert_eq!(signed.clean().colours(), [[140, 130, 20, 255]]);
    let white = ply(
        "ascii",
        RGB,
        RGB,
        rows("", &SQUARE, " 255 255 255") + "4 0 1 2 3 255 0 0\n",
    );
    assert_eq!(white.clean().colours(), [[255, 0, 0, 255]]);
    let wrapped = ply("ascii", "", "", rows("", &SQUARE, "") + "4\n0 1 2 3\n");
    assert_eq!(wrapped.clean().area(), 4.0);
    wrapped
        .edited(|text| text.replacen(" 0.0\n", "\n", 1))
        .refused(&["line 10", "missing"]);
}

#[test]
fn obj_indices_and_names_are_read_as_meant() {
    for statements in ["f 1.0 2.0 3.000 4.", "g parts\\\nf 1 2 3\nf 1 3 4"] {
        assert_eq!(obj::square(statements).clean().area(), 4.0, "{statements}");
    }
    obj::square("f 1 2 3.5").refused(&["3.5"]);
    let upper_case = obj::painted("Kd 1 0 0").edited(|text| text.replace("Paint #2", "PAINT #2"));
    assert_eq!(
        upper_case.clean().material().base.to_srgb8(),
        [255, 0, 0, 255]
    );
}
