//! PLY.

use super::{Model, SQUARE, png, rows};
use kawara::math::{Vec2, Vec3};
use kawara::scene::{AlphaMode, Topology};

pub const FACE: &str = "element face 1\nproperty list uchar int vertex_indices\n";

/// Points with more `properties`, which have the same `values` for each, and then more elements and their rows.
pub fn text(
    points: &[[f64; 3]],
    (properties, values): (&[&str], &str),
    elements: &str,
    more_rows: &str,
) -> Model {
    let properties = ["double x", "double y", "double z"]
        .iter()
        .chain(properties);
    let properties: String = properties
        .map(|property| format!("property {property}\n"))
        .collect();
    let header = format!(
        "ply\nformat ascii 1.0\nelement vertex {}\n{properties}{elements}end_header\n",
        points.len()
    );
    Model::new("m.ply", header + &rows("", points, values) + more_rows)
}

pub fn square(extras: (&[&str], &str), elements: &str, more_rows: &str) -> Model {
    text(
        &SQUARE.map(|corner| corner.map(f64::from)),
        extras,
        elements,
        more_rows,
    )
}

/// The square, among properties and an element that are not read.
pub fn binary(big_endian: bool, line_break: &str) -> Model {
    let format = if big_endian { "big" } else { "little" };
    let header = format!(
        "ply\nformat binary_{format}_endian 1.0\nelement camera 1\nproperty list uint8 int16 lens\nelement vertex 4\n\
        property float64 x\nproperty uchar quality\nproperty short y\nproperty float z\n\
        element face 1\nproperty list ushort uint vertex_index\nend_header\n"
    );
    let mut bytes = header.replace('\n', line_break).into_bytes();
    // The first byte is that of a line feed.
    bytes.extend([10; 21]);
    let mut append = |number: &[u8]| {
        bytes.extend(
            (0..number.len()).map(|i| number[if big_endian { number.len() - 1 - i } else { i }]),
        )
    };
    for [x, y, z] in SQUARE {
        [
            &f64::from(x).to_le_bytes()[..],
            &[7],
            &(y as i16).to_le_bytes(),
            &z.to_le_bytes(),
        ]
        .into_iter()
        .for_each(&mut append);
    }
    append(&4u16.to_le_bytes());
    (0..4u32).for_each(|index| append(&index.to_le_bytes()));
    Model::new("m.ply", bytes)
}

#[test]
fn binary_files_of_either_byte_order_give_the_square() {
    for (big_endian, line_break) in [(false, "\n"), (true, "\n"), (false, "\r\n"), (true, "\r")] {
        let seen = binary(big_endian, line_break).clean();
        assert_eq!(
            (seen.area(), seen.parts()[0].mesh.normals()),
            (4.0, &[Vec3::Z; 4][..])
        );
    }
}

#[test]
fn colours_of_any_type_are_srgb() {
    let orange = [255, 51, 0, 255];
    for (properties, values, expected) in [
        (
            &["uchar red", "uchar green", "uchar blue"][..],
            " 255 51 0",
            orange,
        ),
        (
            &["uchar blue", "uchar green", "uchar red"],
            " 0 0 1",
            [1, 0, 0, 255],
        ),
        (&["float r", "float g", "float b"], " 1 0.2 0", orange),
        (
            &[
                "float diffuse_red",
                "float diffuse_green",
                "float diffuse_blue",
            ],
            " 255 51 0",
            orange,
        ),
        (
            &["ushort red", "ushort green", "ushort blue"],
            " 65535 13107 0",
            orange,
        ),
        (
            &["uchar red", "uchar green", "uchar blue", "uchar alpha"],
            " 255 51 0 99",
            [255, 51, 0, 99],
        ),
        (
            &["float f_dc_0", "float f_dc_1", "float f_dc_2"],
            " 9 -1.0635 -9",
            orange,
        ),
    ] {
        let seen = square((properties, values), FACE, "4 0 1 2 3").clean();
        assert_eq!(
            (seen.colours(), seen.material().alpha == AlphaMode::Blend),
            (vec![expected], expected[3] < 255)
        );
    }
    let faces = "element face 2\nproperty list uchar int vertex_indices\nproperty uchar r\nproperty uchar g\nproperty uchar b\n";
    let seen = square((&[], ""), faces, "3 0 1 2 255 51 0\n3 0 2 3 0 0 255").clean();
    assert_eq!(seen.colours(), [orange, [0, 0, 255, 255]]);
}

#[test]
fn points_edges_and_strips_are_drawn() {
    let plain = |elements: &str, more_rows| square((&[], ""), elements, more_rows).clean();
    assert_eq!(
        plain(&FACE.replace('1', "0"), "")
            .corners(Topology::Points)
            .len(),
        4
    );
    let edges = "element edge 2\nproperty int vertex1\nproperty int vertex2\n";
    assert_eq!(plain(edges, "0 1\n1 2").corners(Topology::Lines).len(), 4);
    assert_eq!(
        plain(
            "element tristrips 1\nproperty list int int vertex_indices\n",
            "8 0 1 3 2 -1 0 1 2"
        )
        .area(),
        6.0
    );
}

#[test]
fn texture_coordinates_are_read_per_vertex_or_per_face_vertex() {
    let by_vertex = square(
        (&["float s", "float t"], " 0.25 0"),
        &format!("comment TextureFile t.png\n{FACE}"),
        "4 0 1 2 3",
    );
    assert_eq!(
        by_vertex.beside("t.png", png()).clean().uv_at_bottom_left(),
        Vec2::new(0.25, 1.0)
    );
    let faces = "comment TextureFile t.png\ncomment TextureFile u.png\nelement face 2\n\
        property list uchar int vertex_indices\nproperty list uchar float texcoord\nproperty int texnumber\n";
    let by_corner = square(
        (&[], ""),
        faces,
        "3 0 1 2 6 0 0 1 0 1 1 1\n3 0 2 3 6 0.5 0.25 1 1 0 1 0",
    );
    let seen = by_corner.beside("t.png", png()).repaired("u.png");
    assert_eq!(
        (seen.area(), seen.parts().len(), seen.uv_at_bottom_left()),
        (4.0, 2, Vec2::new(0.5, 0.75))
    );
}

#[test]
fn defects_are_repaired_or_refused() {
    let faces = |more_rows| square((&[], ""), FACE, more_rows);
    assert_eq!(
        faces("3 0 1 2\n3 0 2 3").repaired("there are 2").area(),
        4.0
    );
    assert_eq!(
        faces("4 0 1 2 3 255")
            .repaired("line 14: a row has more")
            .area(),
        4.0
    );
    let zero_normals = square(
        (&["float nx", "float ny", "float nz"], " 0 0 0"),
        FACE,
        "4 0 1 2 3",
    )
    .clean();
    assert_eq!(zero_normals.parts()[0].mesh.normals(), [Vec3::Z; 4]);
    assert_eq!(
        faces("4 0 1 2 3\nthe end")
            .repaired("line 15: the header does not account")
            .area(),
        4.0
    );
    let commented =
        faces("4 0 1 2 3").edited(|text| text.replace("1.0\nelement", "1.0\nA remark\nelement"));
    assert_eq!(commented.repaired("line 3").area(), 4.0);
    let mut longer = binary(false, "\n");
    longer.bytes.extend(b"\r\n\0");
    longer.clean();
    longer.bytes.push(3);
    assert_eq!(longer.repaired("does not account").area(), 4.0);
    faces("3 0 1 -1").refused(&["line 14", "index -1"]);
    faces("").refused(&["cut off after 0 of its 1"]);
    faces("")
        .edited(|text| text.replace("double y", "real y"))
        .refused(&["line 5", "\"real\""]);
}
