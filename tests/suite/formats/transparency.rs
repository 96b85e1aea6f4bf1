//! Repairs of transparency that apply to every format.

use super::gltf_file::Gltf;
use super::{Model, SQUARE, obj, ply, rows};
use kawara::scene::AlphaMode;
use serde_json::{Value, json};

fn png_with_alpha(alpha: u8) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    let image = image::RgbaImage::from_pixel(2, 2, [255, 0, 0, alpha].into());
    image.write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}

fn gltf(material: Value, texture_alpha: u8) -> Model {
    let file = Gltf::textured(json!({"uri": "t.png"})).with("materials", json!([material]));
    file.glb().beside("t.png", png_with_alpha(texture_alpha))
}

const RGBA: [&str; 4] = ["uchar red", "uchar green", "uchar blue", "uchar alpha"];

#[test]
fn a_model_that_would_be_invisible_is_drawn_opaque() {
    let factor = |alpha: f64| json!({"baseColorFactor": [1, 1, 1, alpha]});
    let texture = json!({"baseColorTexture": {"index": 0}});
    let cloud = rows("v ", &SQUARE, " 1 0 0 0").repeat(250) + "v 0 0 0 1 0 0 1\n";
    for model in [
        obj::painted("d 0"),
        obj::painted("d 0.001"),
        obj::painted("map_Kd t.png").beside("t.png", png_with_alpha(0)),
        obj::painted("map_d t.png").beside("t.png", png_with_alpha(0)),
        Model::new("m.obj", cloud),
        ply::square((&RGBA, " 255 0 0 0"), ply::FACE, "4 0 1 2 3"),
        gltf(
            json!({"alphaMode": "BLEND", "pbrMetallicRoughness": factor(0.0)}),
            255,
        ),
        gltf(
            json!({"alphaMode": "MASK", "pbrMetallicRoughness": factor(0.4)}),
            255,
        ),
        gltf(
            json!({"alphaMode": "BLEND", "pbrMetallicRoughness": texture}),
            0,
        ),
        gltf(
            json!({"alphaMode": "MASK", "pbrMetallicRoughness": texture}),
            100,
        ),
    ] {
        let seen = model.repaired("drawn opaque");
        assert_eq!(
            (seen.material().alpha, seen.material().base.a),
            (AlphaMode::Opaque, 1.0)
        );
    }
}

#[test]
fn an_invisible_part_of_a_visible_model_stays_invisible() {
    let model = obj::square("mtllib m.mtl\nusemtl a\nf 1 2 3\nusemtl b\nf 1 3 4");
    let seen = model
        .beside("m.mtl", "newmtl a\nd 0\nnewmtl b\nd 0.05")
        .clean();
    assert_eq!(
        (seen.material().alpha, seen.material().base.a),
        (AlphaMode::Blend, 0.0)
    );
}

#[test]
fn translucent_faces_that_are_doubled_back_to_back_become_single_sided() {
    let library = "newmtl a\nd 0.5\nnewmtl b\nd 0.4\nnewmtl opaque";
    for (faces, expected) in [
        ("usemtl a\nf 1 2 3\nf 3 2 1", &[false][..]),
        (
            "usemtl a\nf 1 2 3 4\ng back\nusemtl b\nf 4 3 2 1",
            &[false, false],
        ),
        ("usemtl a\nf 1 2 3 4", &[true]),
        ("usemtl a\nf 1 2 3 4\nf 3 2 1", &[true]),
        ("usemtl opaque\nf 1 2 3\nf 3 2 1", &[true]),
    ] {
        let seen = obj::square(&format!("mtllib m.mtl\n{faces}"))
            .beside("m.mtl", library)
            .clean();
        let double_sided: Vec<_> = seen
            .parts()
            .iter()
            .map(|part| part.material.double_sided)
            .collect();
        assert_eq!(double_sided, expected, "{faces}");
    }
}
