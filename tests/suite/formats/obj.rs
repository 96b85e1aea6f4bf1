//! OBJ and MTL.

use super::{Model, SQUARE, Seen, picture, png, rows};
use kawara::math::{Vec2, Vec3};
use kawara::scene::{AlphaMode, Topology, Wrap};
use kawara::shading::Shading;

/// The square's vertices and texture coordinates, then some statements.
pub fn square(statements: &str) -> Model {
    Model::new(
        "m.obj",
        format!(
            "{}vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n{statements}\n",
            rows("v ", &SQUARE, "")
        ),
    )
}

/// The square in a material with these statements.
pub fn painted(statements: &str) -> Model {
    square("mtllib my paints.mtl\nusemtl Paint #2\nf 1/1 2/2 3/3 4/4").beside(
        "my paints.mtl",
        format!("newmtl Paint #1\nKd 0 0 0\n\nnewmtl Paint #2\n{statements}\n"),
    )
}

#[test]
fn every_way_to_write_a_face_gives_the_square() {
    for face in [
        "f 1 2 3 4",
        "f 1/1 2/2 3/3 4/4",
        "vn 0 0 1\nf 1//1 2//1 3//1 4//1",
        "f 1/1/1 2/2/1 3/3/1 4/4/1\nvn 0 0 1",
        "f -4/-4 -3/-3 -2/-2 -1/-1\nv 9 9 9",
        "f 1/1 2/2 3/3\nf 1 3 4",
        "f 1 2 3\nf 1/1 3/3 4/4",
        "f 1/0/0 2// 3/ +4 # a remark",
        "# in C:\\models\\\n\tF  1 2 \\\n  3\\\r\n4",
    ] {
        let seen = square(face).clean();
        assert_eq!((seen.area(), seen.centre()), (4.0, [0.0; 3]), "{face}");
        assert!(
            seen.material().double_sided
                && seen.parts()[0]
                    .mesh
                    .normals()
                    .iter()
                    .all(|&it| it == Vec3::Z)
        );
    }
}

#[test]
fn defects_are_repaired_or_refused_by_line() {
    assert_eq!(
        square("f 1//1 2//1 3//1 4//1")
            .repaired("line 9: faces name normals")
            .area(),
        4.0
    );
    assert_eq!(
        square("f 1 2\nf 1 2 3 4")
            .repaired("line 9: a face or line has too few")
            .area(),
        4.0
    );
    assert_eq!(
        square("surf 0 1 0 1 1 2 3 4\nf 1 2 3 4")
            .repaired("free-form")
            .area(),
        4.0
    );
    assert_eq!(
        square("vn 0 0 0\nf 1//1 2//1 3//1 4//1")
            .repaired("normals are zero")
            .area(),
        4.0
    );
    square("f 0 1 2").refused(&["line 9", "index 0"]);
    square("f 1 \\\n2 3\r\nf -5 1 2").refused(&["line 11", "index -5"]);
    square("f 1/977 2/2 3/3").refused(&["texture coordinate index 977"]);
    square("v 1 two 3").refused(&["line 9", "\"two\""]);
    Model::new("m.obj", "v 0 0 0\nv 1 1 1\nf 1 2").refused(&["cut off"]);
}

#[test]
fn objects_become_nodes_and_materials_their_parts() {
    let faces = "mtllib m.mtl\no left wing\nusemtl a\nf 1 2 3\nusemtl b\nf 1 3 4\nusemtl a\nf 1 2 3\ng tail\nl 1 2 3\np 4";
    let seen = square(faces).beside("m.mtl", "newmtl a\nnewmtl b").clean();
    let nodes: Vec<_> = seen
        .0
        .scene
        .nodes()
        .map(|(_, node)| (&*node.name, node.parts.len()))
        .collect();
    assert_eq!(nodes, [("left wing", 2), ("tail", 2)]);
    let parts: Vec<_> = seen
        .parts()
        .iter()
        .map(|it| (&*it.material.name, it.mesh.primitive_count()))
        .collect();
    assert_eq!(parts, [("a", 2), ("b", 1), ("a", 2), ("a", 1)]);
    assert_eq!(
        seen.corners(Topology::Points)[0].to_array(),
        [-1.0, 1.0, 0.0]
    );
}

#[test]
fn a_file_read_in_many_pieces_keeps_its_state_from_one_to_the_next() {
    let padding = format!("# {}\n", "-".repeat(3000));
    let tiles = (0..900).map(|i| {
        let corners = SQUARE.map(|[x, y, z]| [x + 2.0 * i as f32, y, z]);
        let colour = if i == 899 { " 1 0 0" } else { "" };
        format!("{}{padding}f -4 -3 -2 -1\n", rows("v ", &corners, colour))
    });
    let model = Model::new(
        "m.obj",
        format!("mtllib m.mtl\nusemtl a\n{}", tiles.collect::<String>()),
    );
    let seen = model.clone().beside("m.mtl", "newmtl a").clean();
    assert_eq!(
        (seen.area(), seen.centre(), seen.parts().len()),
        (3600.0, [899.0, 0.0, 0.0], 1)
    );
    assert_eq!(seen.colours(), [[255; 4], [255, 0, 0, 255]]);
    model
        .edited(|text| format!("{text}f 1 2 9999"))
        .refused(&["line 5403"]);
}

#[test]
fn vertices_alone_are_a_point_cloud_with_colours_to_1_or_255() {
    for (colour, expected) in [
        (" 1 0.2 0", vec![[255, 51, 0, 255]]),
        (" 255 51 0", vec![[255, 51, 0, 255]]),
        (" 1", vec![]),
    ] {
        let seen = Model::new("m.obj", rows("v ", &SQUARE, colour)).clean();
        assert_eq!(
            (seen.corners(Topology::Points).len(), seen.colours()),
            (4, expected)
        );
    }
}

#[test]
fn colours_are_srgb_and_opacity_comes_from_d_before_tr() {
    let base = |statements| {
        let seen = painted(statements).clean();
        (
            seen.material().base.to_srgb8(),
            seen.material().alpha.is_blended(),
        )
    };
    assert_eq!(base("Kd 1 0.2 0"), ([255, 51, 0, 255], false));
    assert_eq!(base("\tKD 255 51 0 # orange"), ([255, 51, 0, 255], false));
    assert_eq!(base("Kd 0.2\nd 0.2\nTr 0.2"), ([51, 51, 51, 51], true));
    assert_eq!(base("Tr 0.2"), ([255, 255, 255, 204], true));
    assert_eq!(base("Tr 1"), ([255; 4], false));
    assert_eq!(
        painted("Kd spectral a.rfl")
            .repaired("my paints.mtl, line 5")
            .area(),
        4.0
    );
}

#[test]
fn the_shading_model_follows_from_the_statements() {
    let shading = |statements| painted(statements).clean().material().shading.clone();
    assert!(matches!(
        shading("Ks 1 1 1\nNs 50"),
        Shading::Blinn {
            specular: Vec3::ONE,
            shininess: 50.0
        }
    ));
    assert!(matches!(
        shading("Ks 1 1 1\nNs 50\nillum 1"),
        Shading::Lambert
    ));
    assert!(matches!(shading("Ks 1 1 1\nNs 0"), Shading::Lambert));
    assert!(matches!(
        shading("Pr 0.25\nPm 1"),
        Shading::MetallicRoughness {
            metallic: 1.0,
            roughness: 0.25
        }
    ));
}

#[test]
fn map_options_may_come_before_or_after_the_name() {
    for map in [
        "map_Kd -s 2 3 1 -o 0.5 0.25 -clamp on 1 a.png",
        "map_kd 1 a.png -clamp on -o .5 .25 0 -s 2 3",
    ] {
        let seen = painted(&format!("Kd 0 0 0\n{map}"))
            .beside("1 a.png", png())
            .clean();
        assert_eq!(
            (seen.uv_at_bottom_left(), seen.material().base.rgb()),
            (Vec2::new(0.5, 0.75), Vec3::ONE)
        );
        assert_eq!(
            seen.material().base_map.as_ref().unwrap().sampler.wrap,
            [Wrap::Clamp; 2]
        );
    }
    let bump_mapped = painted("map_Bump -bm 0.5 t.png")
        .beside("t.png", png())
        .clean();
    assert_eq!(
        (
            bump_mapped.material().normal_scale,
            bump_mapped.parts()[0].mesh.tangents().len()
        ),
        (0.5, 4)
    );
}

#[test]
fn a_textures_alpha_counts_once() {
    let seen = |statements, alpha| {
        painted(statements)
            .beside("t.png", picture(image::ImageFormat::Png, alpha))
            .clean()
    };
    let alpha = |seen: Seen| (seen.material().alpha, seen.material().opacity_map.is_some());
    assert_eq!(
        alpha(seen("map_Kd t.png", 0)),
        (AlphaMode::Mask(0.5), false)
    );
    assert_eq!(
        alpha(seen("map_Kd t.png\nmap_d t.png", 128)),
        (AlphaMode::Blend, false)
    );
    assert_eq!(alpha(seen("map_d t.png", 128)), (AlphaMode::Blend, true));
}

#[test]
fn materials_are_found_however_their_library_is_named() {
    let name_of = |seen: Seen| seen.material().name.clone();
    let faces = |libraries: &str| square(&format!("{libraries}\nusemtl b\nf 1 2 3 4"));
    assert_eq!(
        name_of(
            faces("mtllib a.mtl b.mtl")
                .beside("a.mtl", "")
                .beside("b.mtl", "newmtl b")
                .clean()
        ),
        "b"
    );
    assert_eq!(
        name_of(faces("").beside("m.mtl", "newmtl b").repaired("m.mtl")),
        "b"
    );
    assert_eq!(faces("mtllib lost.mtl").repaired("lost.mtl").area(), 4.0);
    assert_eq!(
        faces("mtllib a.mtl")
            .beside("a.mtl", "newmtl a")
            .repaired("\"b\" is not defined")
            .area(),
        4.0
    );
    let nested = faces("mtllib sub/a.mtl")
        .beside("sub/a.mtl", "newmtl b\nmap_Kd t.png")
        .beside("sub/t.png", png());
    assert!(
        nested
            .repaired("no texture coordinates")
            .material()
            .base_map
            .is_some()
    );
}

#[test]
fn names_in_an_unknown_encoding_stay_distinct() {
    let mut model = square("mtllib m.mtl").beside(
        "m.mtl",
        &b"newmtl \xba\xec\nKd 1 0 0\nnewmtl \xc0\xb6\nKd 0 0 1"[..],
    );
    model.bytes.extend(b"usemtl \xba\xec\nf 1 2 3 4\n");
    assert_eq!(model.clean().material().base.rgb(), Vec3::X);
}

#[test]
fn files_named_in_latin_1_are_found() {
    let mut model = square("").beside("café.mtl", &b"newmtl a\nmap_Kd b\xe9ton 5%25.png"[..]);
    model
        .bytes
        .extend(b"mtllib caf\xe9.mtl\nusemtl a\nf 1/1 2/2 3/3 4/4\n");
    model.repaired("encoding");
    assert!(
        model
            .beside("béton 5%25.png", png())
            .clean()
            .material()
            .base_map
            .is_some()
    );
}

#[test]
fn smoothing_groups_say_which_edges_are_sharp() {
    // Two faces that meet along the y axis, one facing +z. The other slopes down by `height` over one metre.
    let is_sharp = |height: f32, [first, second]: [&str; 2]| {
        let vertices = rows(
            "v ",
            &[
                [-1., 0., 0.],
                [0., 0., 0.],
                [0., 1., 0.],
                [-1., 1., 0.],
                [1., 0., -height],
            ],
            "",
        );
        let seen = Model::new(
            "m.obj",
            format!("{vertices}{first}\nf 1 2 3 4\n{second}\nf 2 5 3\n"),
        )
        .clean();
        let mesh = &seen.parts()[0].mesh;
        mesh.indices()[..6]
            .iter()
            .all(|&vertex| mesh.normals()[vertex as usize] == Vec3::Z)
    };
    for (statements, at_6_and_80_degrees) in [
        (["", ""], [false, true]),
        (["s 1", ""], [false, false]),
        (["s 2\ns on", "g\ns 1"], [false, false]),
        (["s 1", "s 2"], [true, true]),
        (["s off", ""], [true, true]),
        (["s 1", "s 0"], [true, true]),
        (["", "s 1"], [true, true]),
    ] {
        assert_eq!(
            [0.1, 5.7].map(|height| is_sharp(height, statements)),
            at_6_and_80_degrees,
            "{statements:?}"
        );
    }
    assert_eq!(
        square("s off\nf 1 2 3").clean().parts()[0].mesh.normals(),
        []
    );
    assert_eq!(
        square("vn 1 0 0\ns off\nf 1//1 2//1 3//1").clean().parts()[0]
            .mesh
            .normals(),
        [Vec3::X; 3]
    );
}
