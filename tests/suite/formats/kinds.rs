//! Each kind of fault, in every format where it can occur.

use super::gltf_file::{Gltf, UNSIGNED_BYTE};
use super::{Model, SQUARE, obj, ply, png, rows, stl};
use kawara::import::{Options, load};
use kawara::math::Vec2;
use serde_json::json;

/// One polygon, in each format that has them.
fn polygon(corners: &[[f64; 3]]) -> [Model; 3] {
    let indices = |first: usize| {
        (first..first + corners.len())
            .map(|index| format!(" {index}"))
            .collect::<String>()
    };
    [
        Model::new(
            "m.obj",
            format!("{}f{}\n", rows("v ", corners, ""), indices(1)),
        ),
        ply::text(
            corners,
            (&[], ""),
            ply::FACE,
            &format!("{}{}\n", corners.len(), indices(0)),
        ),
        stl::text(corners),
    ]
}

fn squares() -> [Model; 3] {
    polygon(&SQUARE.map(|corner| corner.map(f64::from)))
}

/// The square with the image at `reference` on it, in each format that has textures.
fn textured(reference: &str) -> [Model; 3] {
    let elements = format!("comment TextureFile {reference}\n{}", ply::FACE);
    [
        Gltf::textured(json!({"uri": reference})).glb(),
        obj::painted(&format!("map_Kd {reference}")),
        ply::square((&["float s", "float t"], " 0 0"), &elements, "4 0 1 2 3"),
    ]
}

#[test]
fn a_concave_polygon_keeps_its_notch() {
    for model in polygon(&[
        [1., 0., 0.],
        [0., 0., 0.],
        [0., 1., 0.],
        [-1., 1., 0.],
        [-1., -1., 0.],
        [1., -1., 0.],
    ]) {
        assert_eq!(model.clean().area(), 3.0, "{}", model.name);
    }
}

#[test]
fn survey_coordinates_keep_their_millimetres() {
    for model in polygon(
        &SQUARE.map(|[x, y, _]| [5e6 + 0.051 * f64::from(x), 4e5 + 0.05 * f64::from(y), 0.0]),
    ) {
        let seen = model.clean();
        assert_eq!(
            (seen.area(), seen.centre()),
            (0.0102, [5e6, 4e5, 0.0]),
            "{}",
            model.name
        );
    }
}

#[test]
fn text_reads_the_same_however_it_was_saved() {
    let encodings: [fn(&str) -> Vec<u8>; 7] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| text.replace('\n', "\r").into(),
        |text| {
            format!(
                "\n \n{}",
                text.replace('\n', " \t\n\n  ").replace(' ', " \t")
            )
            .into()
        },
        |text| text.trim_end().into(),
        |text| format!("{text}\0\0\0").into(),
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_be_bytes)
                .collect()
        },
    ];
    for encode in encodings {
        for model in squares().into_iter().chain([Gltf::square().embedded()]) {
            let bytes = encode(str::from_utf8(&model.bytes).unwrap());
            assert_eq!(Model { bytes, ..model }.clean().area(), 4.0);
        }
        let library = obj::square("mtllib m.mtl\nusemtl a\nf 1 2 3 4")
            .beside("m.mtl", encode("newmtl a\nKd 1 0.2 0\n"));
        assert_eq!(
            library.clean().material().base.to_srgb8(),
            [255, 51, 0, 255]
        );
    }
}

#[test]
fn numbers_read_the_same_however_they_were_typed() {
    for model in squares() {
        for (plain, typed) in [
            (" ", "\u{a0}"),
            ("-1.0", "\u{2212}1"),
            ("1.0 ", "10.E-001 "),
            (".0 ", ".0D+00, "),
        ] {
            assert_eq!(
                model
                    .edited(|text| text.replace(plain, typed))
                    .clean()
                    .area(),
                4.0,
                "{typed}"
            );
        }
        assert_eq!(model.edited(str::to_uppercase).clean().area(), 4.0);
        assert_eq!(
            model
                .edited(|text| text.replace("1.0 ", "0,5 "))
                .repaired("decimal commas")
                .area(),
            1.0
        );
        for not_finite in ["nan", "-1.#IND00", "1.#QNAN", "-nan(ind)", "inf"] {
            model
                .edited(|text| text.replacen("-1.0 1.0", &format!("{not_finite} 1"), 1))
                .repaired("not finite");
        }
    }
}

#[test]
fn an_index_out_of_range_is_named() {
    let mut gltf = Gltf::square();
    for indices in [&[0, 1, 177][..], &[0, 1, 2, 0, 2, 177]] {
        gltf.primitive()["indices"] =
            json!(gltf.accessor("SCALAR", UNSIGNED_BYTE, indices.len(), indices));
        gltf.glb().refused(&["meshes[0].primitives[0]", "177"]);
    }
    obj::square("f 1 2 177").refused(&["line 9", "177"]);
    ply::square((&[], ""), ply::FACE, "3 0 1 177").refused(&["line 14", "177"]);
}

#[test]
fn a_truncated_file_is_refused() {
    let [_, text_ply, text_stl] = squares();
    let (gltf, binary_stl) = (Gltf::square(), stl::binary(b"solid", 2, [0; 2]));
    for mut model in [
        gltf.glb(),
        gltf.embedded(),
        text_ply,
        ply::binary(false, "\n"),
        text_stl,
        binary_stl,
    ] {
        for length in [model.bytes.len() - 25, model.bytes.len() / 2] {
            model.bytes.truncate(length);
            model.refused(&["cut off"]);
        }
    }
    gltf.naming("m.bin")
        .beside("m.bin", &gltf.buffer[..40])
        .refused(&["cut off"]);
}

#[test]
fn nothing_or_a_web_page_under_a_models_name_is_refused() {
    for name in ["m.gltf", "m.glb", "m.obj", "m.stl", "m.ply"] {
        Model::new(name, "<!DOCTYPE html>\n<title>Not found</title>\n").refused(&["this is not"]);
        Model::new(name, "").refused(&["is empty"]);
    }
}

#[test]
fn textures_are_found_as_their_authors_meant() {
    for (reference, guessed) in [
        ("maps/old%20wall.png", false),
        (".\\Maps\\Old Wall.PNG", false),
        ("C:\\Work\\OLD WALL.png", true),
    ] {
        for model in textured(reference).map(|model| model.beside("maps/old wall.png", png())) {
            let seen = if guessed {
                model.repaired("is not where")
            } else {
                model.clean()
            };
            assert_eq!(
                seen.uv_at_bottom_left(),
                Vec2::Y,
                "the bottom row of the image"
            );
        }
    }
}

#[test]
fn a_missing_or_broken_texture_is_named_and_drawn_as_white() {
    for model in textured("lost.png") {
        for seen in [
            model.repaired("lost.png"),
            model
                .clone()
                .beside("lost.png", &png()[..40])
                .repaired("lost.png"),
        ] {
            assert_eq!(
                (seen.area(), seen.material().base.to_srgb8()),
                (4.0, [255; 4])
            );
            assert!(seen.material().base_map.is_none());
        }
    }
}

#[test]
fn nothing_is_read_from_outside_the_models_folder() {
    let root = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| std::fs::write(root.path().join(name), bytes).unwrap();
    std::fs::create_dir(root.path().join("upload")).unwrap();
    write("private.png", &png());
    write("private.bin", &Gltf::square().buffer);
    write("private.mtl", b"newmtl a");
    write(
        "upload/my paints.mtl",
        b"newmtl Paint #2\nmap_Kd ../private.png",
    );
    let others = [
        Gltf::square().naming("../private.bin"),
        obj::square("mtllib ../private.mtl\nusemtl a\nf 1 2 3"),
    ];
    for model in textured("../private.png").into_iter().chain(others) {
        let path = root.path().join("upload").join(model.name);
        std::fs::write(&path, &model.bytes).unwrap();
        let message = load(&path, &Options::default()).map_or_else(
            |error| error.to_string(),
            |loaded| {
                assert!(
                    loaded
                        .files
                        .iter()
                        .all(|file| file.file_stem().unwrap() != "private")
                );
                loaded.warnings[0].to_string()
            },
        );
        assert!(message.contains("--asset-root"), "{message}");
        let allowed = load(
            &path,
            &Options {
                asset_root: Some(root.path().into()),
                ..Options::default()
            },
        )
        .unwrap();
        assert_eq!(allowed.warnings, []);
    }
}
