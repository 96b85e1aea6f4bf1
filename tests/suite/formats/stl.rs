//! STL.

use super::{Model, SQUARE, rows};
use kawara::math::{UpAxis, Vec3};

/// The square as two facets with zero normals, and these two bytes after each.
pub fn binary(header: &[u8], count: u32, attribute: [u16; 2]) -> Model {
    let mut bytes = header.to_vec();
    bytes.resize(80, b' ');
    bytes.extend(count.to_le_bytes());
    for (corners, attribute) in [[0, 1, 2], [0, 2, 3]].into_iter().zip(attribute) {
        bytes.extend([0; 12]);
        bytes.extend(
            corners
                .iter()
                .flat_map(|&corner| SQUARE[corner])
                .flat_map(f32::to_le_bytes),
        );
        bytes.extend(attribute.to_le_bytes());
    }
    Model::new("m.stl", bytes)
}

/// One facet with any number of vertices.
pub fn text(corners: &[[f64; 3]]) -> Model {
    let corners = rows("  vertex ", corners, "");
    Model::new(
        "m.stl",
        format!(
            "solid a\nfacet normal 0 0 -1\nouter loop\n{corners}endloop\nendfacet\nendsolid a\n"
        ),
    )
}

fn square() -> Model {
    text(&SQUARE.map(|corner| corner.map(f64::from)))
}

#[test]
fn a_binary_file_is_known_whatever_its_header_says() {
    for header in [
        &b"solid part"[..],
        b"solid a\nfacet normal 0 0 1\n",
        b"\xff\xfe",
        b"",
    ] {
        let seen = binary(header, 2, [0; 2]).clean();
        assert_eq!(
            (seen.area(), seen.0.scene.axes.up, seen.colours()),
            (4.0, UpAxis::Z, vec![])
        );
        assert_eq!(
            seen.parts()[0].mesh.normals(),
            [Vec3::Z; 4],
            "stored normals are not trusted"
        );
        assert!(seen.material().double_sided);
    }
}

#[test]
fn a_wrong_count_is_repaired_and_padding_is_skipped() {
    for count in [0, 1, 3, u32::MAX] {
        assert_eq!(
            binary(b"solid", count, [0; 2])
                .repaired("there are 2")
                .area(),
            4.0
        );
    }
    let mut padded = binary(b"solid", 2, [0; 2]);
    padded.bytes.extend(b"\r\n");
    assert_eq!(padded.clean().area(), 4.0);
}

#[test]
fn both_conventions_for_colour_are_read() {
    assert_eq!(
        binary(b"", 2, [0x8000 | 31, 0x2020]).clean().colours(),
        [[0, 0, 255, 255], [255; 4]]
    );
    let materialise = |attribute| {
        binary(b"COLOR=\x00\x33\x00\xff", 2, attribute)
            .clean()
            .colours()
    };
    assert_eq!(
        materialise([31, 0x8000]),
        [[255, 0, 0, 255], [0, 51, 0, 255]]
    );
    assert_eq!(materialise([0; 2]), [[0, 51, 0, 255]]);
}

#[test]
fn text_may_be_laid_out_in_any_way() {
    assert_eq!(
        square()
            .edited(|text| text.replace('\n', " "))
            .clean()
            .area(),
        4.0
    );
    assert_eq!(
        square()
            .edited(|text| text.replace("solid a", "solid vertex facet"))
            .clean()
            .area(),
        4.0
    );
    assert_eq!(
        square().edited(|text| text.repeat(9000)).clean().area(),
        36_000.0,
        "many solids, in several pieces"
    );
    assert_eq!(
        square()
            .edited(|text| text.replace("endsolid a", ""))
            .repaired("endsolid")
            .area(),
        4.0
    );
    square()
        .edited(|text| text.replace("1.0 1.0", "1.0 one"))
        .refused(&["line 6", "\"one\""]);
}
