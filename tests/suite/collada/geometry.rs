//! Primitives, inputs and accessors, and through them the mesh builder.

use super::*;
use kawara::math::{Vec2, Vec3};

const QUAD: &str = "<vcount>4</vcount><p>0 1 2 3</p>";

#[test]
fn every_kind_of_face_covers_the_square_and_faces_front() {
    for (tag, contents) in [
        ("triangles", "<p>0 1 2 0 2 3</p>"),
        ("triangles", "<p>0 1 2</p><p>0 2 3</p>"),
        ("polylist", QUAD),
        ("polylist", "<vcount>3 0 2 3</vcount><p>0 1 2 1 1 0 2 3</p>"),
        ("polygons", "<p>0 1 2</p><p/><p>0 2 3</p>"),
        ("tristrips", "<p>0 1 3 2</p>"),
        ("tristrips", "<p>0 1 3</p><p>3 1 2</p>"),
        ("trifans", "<p>0 1 2 3</p>"),
    ] {
        assert_eq!(
            area(&Dae::new().primitive(tag, contents).scene()),
            4.0,
            "{tag} {contents}"
        );
    }
}

#[test]
fn lines_and_line_strips_join_the_right_points() {
    for (tag, contents, expected) in [
        ("lines", "<p>0 1 2 3</p>", &[0, 1, 2, 3][..]),
        ("linestrips", "<p>0 1 2</p><p>3 0</p>", &[0, 1, 1, 2, 3, 0]),
    ] {
        let scene = Dae::new().primitive(tag, contents).scene();
        assert_eq!(
            (
                parts(&scene)[0].mesh.topology(),
                parts(&scene)[0].mesh.indices()
            ),
            (Topology::Lines, expected)
        );
    }
}

#[test]
fn a_concave_polygon_keeps_its_notch_wherever_it_starts() {
    for start in 0..6 {
        let corners: String = (0..6)
            .map(|vertex| format!("{} ", (start + vertex) % 6))
            .collect();
        let ell = Dae::new().positions("1 0 0  0 0 0  0 1 0  -1 1 0  -1 -1 0  1 -1 0");
        assert_eq!(
            area(
                &ell.primitive("polygons", &format!("<p>{corners}</p>"))
                    .scene()
            ),
            3.0
        );
    }
}

#[test]
fn random_star_polygons_in_any_plane_keep_their_area_and_winding() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let normal = DVec3::from([(); 3].map(|()| random.f64() - 0.5)).normalize();
        let (across, up) = normal.any_orthonormal_pair();
        let count = random.usize(4..120);
        let point = |vertex: usize| {
            let angle = vertex as f64 / count as f64 * std::f64::consts::TAU;
            (across * libm::cos(angle) + up * libm::sin(angle)) * (0.2 + random.f64())
        };
        let points: Vec<_> = (0..count).map(point).collect();
        let expected: f64 = (0..count)
            .map(|i| points[i].cross(points[(i + 1) % count]).dot(normal))
            .sum();
        let positions: String = points
            .iter()
            .map(|point| format!("{} {} {} ", point.x, point.y, point.z))
            .collect();
        let corners: String = (0..count).map(|vertex| format!("{vertex} ")).collect();
        let scene = Dae::new()
            .positions(&positions)
            .primitive("polygons", &format!("<p>{corners}</p>"))
            .scene();
        let areas: Vec<_> = triangles(&scene)
            .iter()
            .map(|[a, b, c]| (b - a).cross(c - a).dot(normal))
            .collect();
        assert!(
            areas.iter().all(|&area| area > -1e-6)
                && (areas.iter().sum::<f64>() - expected).abs() < 1e-4
        );
    }
}

#[test]
fn holes_are_cut_in_either_winding_order() {
    let holed = Dae::new().positions(&format!("{SQUARE} -.5 -.5 0  -.5 .5 0  .5 .5 0  .5 -.5 0"));
    for (contents, expected) in [
        ("<ph><p>0 1 2 3</p><h>4 5 6 7</h></ph>", 3.0),
        ("<ph><p>0 1 2 3</p><h>7 6 5 4</h><h/></ph>", 3.0),
        (
            "<p>0 1 2</p><ph><p>0 1 2 3</p><h>4 5 6</h></ph><p>0 1 2</p>",
            7.5,
        ),
    ] {
        assert_eq!(
            area(&holed.clone().primitive("polygons", contents).scene()),
            expected,
            "{contents}"
        );
    }
}

#[test]
fn inputs_may_have_any_offsets_in_any_order() {
    let inputs = [
        ("TEXCOORD", "uv", 4),
        ("COLOR", "c", 1),
        ("TEXTANGENT", "n", 3),
        ("NORMAL", "n", 1),
    ];
    let inputs: String = inputs
        .map(|(semantic, id, offset)| input(semantic, id, offset))
        .concat();
    let scene = Dae::new()
        .primitive(
            "triangles",
            &format!("{inputs}<p>0 1 99 0 2  1 1 99 0 1  2 0 99 0 0</p>"),
        )
        .source("uv", "0 0  1 0  1 0.25", 2)
        .source("n", "0 2 0  0 0 1", 3)
        .source("c", "1 0 0  0 0.5 0", 3)
        .scene();
    let mesh = &parts(&scene)[0].mesh;
    assert_eq!(
        mesh.uv_sets()[0],
        [Vec2::new(1.0, 0.75), Vec2::ONE, Vec2::Y],
        "t runs up the image"
    );
    assert_eq!(mesh.normals(), [Vec3::Z, Vec3::Z, Vec3::Y]);
    assert_eq!(mesh.colours()[2], [1.0, 0.0, 0.0, 1.0]);
    assert!(
        (mesh.colours()[0][1] - 0.214).abs() < 1e-3,
        "colours are sRGB"
    );
}

#[test]
fn face_vertices_with_equal_values_share_a_vertex() {
    let contents = input("NORMAL", "n", 1) + "<p>0 0 1 1 2 2  0 3 2 4 3 5</p>";
    let vertices = |normals: &str| {
        let scene = Dae::new()
            .primitive("triangles", &contents)
            .source("n", normals, 3)
            .scene();
        parts(&scene)[0].mesh.positions().len()
    };
    assert_eq!(vertices(&"0 0 1 ".repeat(6)), 4);
    assert_eq!(vertices(&("0 0 1 ".repeat(3) + &"0 1 1 ".repeat(3))), 6);
}

#[test]
fn an_accessor_skips_by_offset_stride_and_unnamed_parameters() {
    let text = Dae::new().positions("7  -1 9 -1 0 9  1 9 -1 0 9  1 9 1 0 9  -1 9 1 0").text().replace(
        r#"count="6" stride="3">"#,
        r#"count="4" offset="1" stride="5"><param name="X"/><param/><param name="Y"/><param name="Z"/>"#,
    );
    let loaded = load(text);
    assert_eq!((area(&loaded.scene), loaded.warnings), (4.0, Vec::new()));
}

#[test]
fn wrong_counts_are_repaired() {
    for (right, wrong) in [
        (r#"count="12""#, r#"count="4""#),
        (r#"count="12""#, r#"count="4000000000""#),
        (r#"count="4""#, r#"count="12""#),
        (r#"count="4""#, r#"count="2""#),
        ("<polylist ", r#"<polylist count="7" "#),
    ] {
        assert_eq!(
            area(&repaired(
                load(Dae::new().text().replace(right, wrong)),
                &["model.dae, line", "count"]
            )),
            4.0
        );
    }
}

#[test]
fn invalid_indices_are_refused_with_their_value_and_location() {
    let normal = input("NORMAL", "n", 1);
    for (tag, contents, words) in [
        (
            "polylist",
            "<vcount>4</vcount><p>0 1 2 977</p>".into(),
            "position index 977",
        ),
        (
            "triangles",
            format!("{normal}<p>0 0 1 0 2 55</p>"),
            "normal index 55",
        ),
        (
            "triangles",
            format!("{normal}<p>0 0 1 0 2</p>"),
            "5 indices",
        ),
        ("lines", "<p>0 4</p>".into(), "index 4"),
        ("triangles", "<p>0 1 -1</p>".into(), "-1"),
        ("triangles", "<p>0 1 -7</p>".into(), "-7"),
        ("triangles", "<p>0 1 99999999999</p>".into(), "99999999999"),
        ("triangles", "<p>0 1 two</p>".into(), "two"),
        (
            "polylist",
            "<vcount>4 4000000000</vcount><p>0 1 2 3</p>".into(),
            "4000000004",
        ),
    ] {
        let error = Dae::new()
            .primitive(tag, &contents)
            .source("n", "0 0 1", 3)
            .error();
        assert_says(error, &["model.dae, line 7, geometry \"g\"", words]);
    }
}

#[test]
fn missing_and_zero_normals_are_computed() {
    let with = |indices: &str| {
        Dae::new().primitive(
            "trifans",
            &format!("{}<p>{indices}</p>", input("NORMAL", "n", 1)),
        )
    };
    for (dae, words) in [
        (
            with("0 0 1 0 2 0 3 0").source("n", "0 0 0", 3),
            "normals are zero",
        ),
        (
            with("0 0 1 1 2 0 3 0").source("n", "0 0 1 -1.#IND00 1.#QNAN nan", 3),
            "normals are zero",
        ),
        (
            with("0 0 1 -1 2 0 3 0").source("n", "0 0 1", 3),
            "or missing",
        ),
        (with("0 0 1 0 2 0 3 0").source("n", "", 3), "empty"),
        (with("0 0 1 0 2 0 3 0"), "\"#n\""),
    ] {
        assert_eq!(
            parts(&repaired(dae.load(), &[words]))[0].mesh.normals(),
            [Vec3::Z; 4]
        );
    }
}

#[test]
fn computed_normals_are_smooth_up_to_the_crease_angle() {
    // A roof whose halves do not share indices, and are cut into unequal numbers of triangles at each end.
    let normals = |drop: f64| {
        let positions = format!(
            "0 0 0  0 1 0  -1 1 {0}  -1 0 {0}  0 0 0  1 0 {0}  1 1 {0}  0 1 0",
            -drop
        );
        let scene = Dae::new()
            .positions(&positions)
            .primitive("polygons", "<p>1 2 3 0</p><p>4 5 6 7</p>")
            .scene();
        let mesh = &parts(&scene)[0].mesh;
        let ridge = mesh
            .positions()
            .iter()
            .zip(mesh.normals())
            .filter(|(position, _)| position.x == 0.0);
        ridge.map(|(_, normal)| normal.x.abs()).collect::<Vec<_>>()
    };
    assert!(
        normals(0.3).iter().all(|&lean| lean < 1e-3),
        "33 degrees is smooth"
    );
    assert!(
        normals(1.0)
            .iter()
            .all(|&lean| (lean - 0.5f32.sqrt()).abs() < 1e-3),
        "90 degrees is sharp"
    );
}

#[test]
fn a_normal_map_gets_tangents_along_u() {
    let bump = format!(
        "<extra><technique>{}</technique></extra>",
        texture("bump", "image")
    );
    let scene = Dae::new()
        .image("image", "solid.png")
        .shader("lambert", &bump)
        .primitive("polylist", &(input("TEXCOORD", "uv", 0) + QUAD))
        .source("uv", "0 0  1 0  1 1  0 1", 2)
        .scene();
    assert_eq!(parts(&scene)[0].mesh.tangents(), [[1.0, 0.0, 0.0, 1.0]; 4]);
    assert!(parts(&scene)[0].material.normal_map.is_some());
}

#[test]
fn survey_coordinates_keep_their_millimetres() {
    let positions = "500000.001 6000000.001 9  500000.003 6000000.001 9  500000.003 6000000.004 9";
    let scene = Dae::new()
        .positions(positions)
        .primitive("triangles", "<p>0 1 2</p>")
        .scene();
    assert_near(triangles(&scene)[0][2], [500_000.003, 6_000_000.004, 9.0]);
    assert_near(scene.bounds().size(), [0.002, 0.003, 0.0]);
}

#[test]
fn unused_and_non_finite_positions_do_not_enlarge_the_bounding_box() {
    assert_near(
        Dae::new()
            .positions(&format!("{SQUARE} 90 90 90"))
            .scene()
            .bounds()
            .max,
        [1.0, 1.0, 0.0],
    );
    let broken = Dae::new()
        .positions(&format!("{SQUARE} inf 0 0"))
        .primitive("triangles", "<p>0 1 2 0 1 4</p>");
    assert_near(
        repaired(broken.load(), &["not finite"]).bounds().max,
        [1.0, 1.0, 0.0],
    );
}

#[test]
fn a_long_list_reads_like_a_short_one() {
    let count = 60_000;
    let positions: String = (0..count)
        .map(|i| format!("{i}.25 {} 0\n", i % 2))
        .collect();
    let indices: String = (0..count).map(|i| format!("{i} ")).collect();
    let scene = Dae::new()
        .positions(&positions)
        .primitive("linestrips", &format!("<p>{indices}</p>"))
        .scene();
    let found = parts(&scene)[0].mesh.positions();
    assert!(found.iter().copied().eq((0..count).map(|i| Vec3::new(
        i as f32 + 0.25,
        (i % 2) as f32,
        0.0
    ))));
}

#[test]
fn geometries_that_reuse_ids_each_keep_their_own_sources() {
    let other = format!(
        r#"<geometry id="big"><mesh>{}<vertices id="v">{}</vertices><trifans>{VERTEX}<p>0 1 2</p></trifans></mesh></geometry>"#,
        source("p", "0 0 0  4 0 0  0 5 0", 3),
        input("POSITION", "p", 0),
    );
    assert_eq!(
        area(
            &Dae::new()
                .library("geometries", &other)
                .placed(r##"<instance_geometry url="#big"/>"##)
                .scene()
        ),
        14.0
    );
}
