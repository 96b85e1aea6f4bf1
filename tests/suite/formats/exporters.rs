//! The conventions of particular programs in OBJ, MTL and PLY files.

use super::{Model, SQUARE, Seen, obj, picture, ply, png, rows};
use kawara::math::{UpAxis, Vec3};
use kawara::shading::Shading;

const ORANGE: [u8; 4] = [255, 128, 0, 255];

/// The square in a material from a library that starts with this comment.
fn exported(comment: &str, statements: &str) -> Model {
    let library = format!("# {comment}\nnewmtl Paint #2\n{statements}");
    obj::painted("")
        .beside("my paints.mtl", library)
        .beside("t.png", png())
}

fn base_colour(seen: Seen) -> [u8; 4] {
    seen.material().base.to_srgb8()
}

#[test]
fn files_from_z_up_programs_stand_upright() {
    for (comment, in_obj, in_ply) in [
        ("Rhino", UpAxis::Z, UpAxis::Z),
        (
            "File exported by Rhinoceros Version 7.0",
            UpAxis::Z,
            UpAxis::Z,
        ),
        (
            "Object Export From Tinkercad Server 2015",
            UpAxis::Z,
            UpAxis::Z,
        ),
        (
            "Created by FreeCAD <https://www.freecad.org>",
            UpAxis::Z,
            UpAxis::Z,
        ),
        ("Created by CloudCompare v2.13.2", UpAxis::Z, UpAxis::Z),
        ("Created in Blender version 4.0.2", UpAxis::Y, UpAxis::Z),
        ("Object rhino.obj", UpAxis::Y, UpAxis::Y),
        ("rhino horn", UpAxis::Y, UpAxis::Y),
    ] {
        let obj = obj::square("f 1 2 3").edited(|text| format!("# {comment}\r\n{text}"));
        let ply = ply::square((&[], ""), &format!("comment {comment}\n"), "");
        let up = [obj, ply].map(|model| model.clean().0.scene.axes.up);
        assert_eq!(up, [in_obj, in_ply], "{comment}");
    }
}

#[test]
fn blender_writes_linear_colours() {
    for comment in [
        "Blender 4.2.0 MTL File: 'None'",
        "Blender MTL File: 'a.blend'",
    ] {
        let seen = exported(comment, "Kd 1 0.215861 0\nKe 4 1 0").clean();
        assert_eq!(seen.material().emissive, Vec3::new(4.0, 1.0, 0.0));
        assert_eq!(base_colour(seen), ORANGE);
    }
    assert_eq!(
        base_colour(exported("blender jug", "Kd 1 0.502 0").clean()),
        ORANGE
    );
}

#[test]
fn in_some_programs_a_texture_replaces_the_diffuse_colour() {
    for (comment, expected) in [
        ("Blender MTL File: 'None'", [255; 4]),
        ("3ds Max Wavefront OBJ Exporter v0.97b", [255; 4]),
        ("Exported from SketchUp", [255; 4]),
        ("", ORANGE),
    ] {
        assert_eq!(
            base_colour(exported(comment, "Kd 1 0.502 0\nmap_Kd t.png").clean()),
            expected
        );
    }
}

#[test]
fn illum_0_is_unlit_except_from_tinkercad() {
    let shading = |comment| {
        exported(comment, "Kd 1 0 0\nillum 0.0")
            .clean()
            .material()
            .shading
            .clone()
    };
    assert!(matches!(shading(""), Shading::Unlit));
    assert!(matches!(
        shading("Color definition for Tinkercad Obj File 2015"),
        Shading::Lambert
    ));
}

#[test]
fn opacity_is_read_in_each_programs_convention() {
    let opacity = |model: Model| model.clean().material().base.a;
    assert_eq!(opacity(obj::painted("Tr 0.25\nnewmtl b\nTr 1")), 0.25);
    assert_eq!(
        opacity(obj::painted("Tr 0.25\nnewmtl b\nTr 1\nnewmtl c\nTr 0")),
        0.75
    );
    let filtered = obj::painted("Tf 0.25 0.25 0.25");
    let maya = "# This file uses centimeters as units for non-parametric coordinates.\n";
    assert_eq!(
        opacity(filtered.edited(|text| format!("{maya}{text}"))),
        0.25
    );
    assert_eq!(opacity(filtered), 1.0);
}

#[test]
fn one_outlier_does_not_change_the_range_of_colours() {
    for (usual, outlier) in [
        ("1 0.502 -0.03", "1 0.502 0"),
        ("1 0.502 0", "2.1 0.502 0"),
        ("1 0.502 0", "255 0.502 0"),
        ("255 128 0", "70000 128 -1"),
        ("256 127.6 0", "255 128 0"),
        ("65535 32896 0", "1e9 32896 0"),
    ] {
        let vertices = |before| {
            rows(before, &SQUARE[..3], &format!(" {usual}"))
                + &rows(before, &SQUARE[3..], &format!(" {outlier}"))
        };
        let ply = ply::text(
            &[],
            (&["float r", "float g", "float b"], ""),
            "",
            &vertices(""),
        );
        for model in [
            ply.edited(|text| text.replace("vertex 0", "vertex 4")),
            Model::new("m.obj", vertices("v ")),
        ] {
            assert_eq!(model.clean().colours(), [ORANGE], "{usual}, {outlier}");
        }
    }
    assert_eq!(base_colour(obj::painted("Kd 255 127.6 0").clean()), ORANGE);
    assert_eq!(
        base_colour(obj::painted("Kd 127.6 0 0").clean()),
        [128, 0, 0, 255]
    );
}

#[test]
fn packed_vertex_colours_are_read() {
    let zbrush = obj::square(&format!("#MRGB {}\nf 1 2 3 4", "ffff8000".repeat(4)));
    let as_integer = ply::square((&["uint rgba"], " 4294934528"), "", "");
    let as_float = ply::square(
        (&["float rgb"], &format!(" {:e}", f32::from_bits(0xff8000))),
        "",
        "",
    );
    for model in [zbrush, as_integer, as_float] {
        assert_eq!(model.clean().colours(), [ORANGE]);
    }
}

#[test]
fn a_librarys_only_material_is_used_when_none_is_chosen() {
    let model = |usemtl: &str, library: &str| {
        obj::square(&format!("mtllib a.mtl\n{usemtl}\nf 1 2 3")).beside("a.mtl", library)
    };
    let name = |model: Model, warning| model.repaired(warning).material().name.clone();
    assert_eq!(name(model("", "newmtl a"), "only material"), "a");
    assert_eq!(name(model("usemtl b", "newmtl a"), "only material"), "a");
    assert_eq!(name(model("", "newmtl a\nnewmtl b"), "no usemtl"), "");
    assert_eq!(
        model("usemtl \"b\"", "newmtl a\nnewmtl b")
            .clean()
            .material()
            .name,
        "b"
    );
}

#[test]
fn the_first_library_that_defines_a_material_is_used() {
    let model = obj::square("mtllib a.mtl b.mtl\nusemtl m\nf 1 2 3")
        .beside("a.mtl", "newmtl m\nKd 1 0 0")
        .beside("b.mtl", "newmtl m\nKd 0 0 1");
    assert_eq!(model.clean().material().base.rgb(), Vec3::X);
}

#[test]
fn maps_are_used_from_the_slots_that_exporters_put_them_in() {
    let seen = exported("", "Ns 10\nmap_Ks t.png").clean();
    assert!(matches!(
        seen.material().shading,
        Shading::Blinn {
            specular: Vec3::ONE,
            ..
        }
    ));
    assert!(seen.material().reflectance_map.is_some());
    assert!(
        exported("", "map_Ka t.png")
            .clean()
            .material()
            .base_map
            .is_some()
    );
    let both = exported("", "norm -bm 2 t.png\nbump -bm 3 lost.png").clean();
    assert_eq!(both.material().normal_scale, 2.0);
}

#[test]
fn a_texture_is_found_under_a_similar_name() {
    let has_texture = |seen: Seen| seen.material().base_map.is_some();
    let model = |name: &str| obj::painted(&format!("map_Kd {name}")).beside("old wall.png", png());
    for name in ["\"old wall.png\"", "-s 1 1 'old wall.png'"] {
        assert!(has_texture(model(name).clean()), "{name}");
    }
    for name in [
        "old wall.tga",
        "\"C:\\maps\\OLD WALL.dds\"",
        "old wall",
        "old_wall.png",
    ] {
        assert!(
            has_texture(model(name).repaired("old wall.png\" is used")),
            "{name}"
        );
    }
    let meshlab = ply::square(
        (&["float u", "float v"], " 0 0"),
        "comment TextureFile <this>.png\n",
        "",
    );
    assert!(has_texture(meshlab.beside("m.png", png()).clean()));
}

#[test]
fn tiff_textures_and_png_textures_with_wrong_checksums_are_read() {
    let model = |image: Vec<u8>| obj::painted("map_Kd t").beside("t", image);
    let size = |seen: Seen| seen.material().base_map.as_ref().unwrap().texture.size();
    assert_eq!(
        size(model(picture(image::ImageFormat::Tiff, 255)).clean()),
        [2, 1]
    );
    for checksum in [29, png().len() - 16] {
        let mut damaged = png();
        damaged[checksum..][..4].fill(0);
        assert_eq!(size(model(damaged).repaired("checksum")), [2, 1]);
    }
}

#[test]
fn an_ignored_feature_that_changes_the_look_gets_one_warning() {
    for statement in [
        "map_Pr t.png",
        "map_Ns t.png",
        "refl -type sphere t.png",
        "disp t.png",
        "decal t.png",
        "Ps 1",
        "Pc 0.5",
        "Tf 1 0 0",
    ] {
        let keyword = statement.split(' ').next().unwrap();
        exported("", &format!("{statement}\n{statement}"))
            .repaired(&format!("line 3: {keyword} is not supported"));
    }
    exported("", "map_Kd -mm 0.2 2 t.png").repaired("-mm");
    exported(
        "",
        "Ka 1 1 1\nNi 1.45\nPs 0\nPc 0.0\nPcr 0.03\naniso 0\nTf 1 1 1\nnewmtl unused\ndisp t.png",
    )
    .clean();
    obj::square("usemap wood\nf 1 2 3").repaired("usemap");
    ply::square((&["float scale_0", "float rot_0"], " 1 1"), "", "").repaired("splats");
    ply::square((&["int material_index"], " 0"), "", "").repaired("material_index");
    ply::square((&[], ""), "comment TextureFile t.png\n", "").repaired("no texture coordinates");
}
