//! The mesh builder: triangulation, normals and tangents.

use super::gltf_file::Gltf;
use super::{Model, SQUARE, Seen, obj, ply, png, rows};
use kawara::math::Vec3;
use serde_json::json;

/// One polygon in the plane z = 0.
fn polygon(points: impl IntoIterator<Item = [f64; 2]>) -> Model {
    let points: Vec<_> = points.into_iter().map(|[x, y]| [x, y, 0.0]).collect();
    let indices: String = (1..=points.len())
        .map(|index| format!(" {index}"))
        .collect();
    Model::new("m.obj", format!("{}f{indices}\n", rows("v ", &points, "")))
}

fn triangle_count(seen: &Seen) -> usize {
    seen.parts()[0].mesh.primitive_count()
}

#[test]
fn a_comb_with_many_teeth_is_covered_exactly() {
    const TEETH: u32 = 50_000;
    let mut rng = fastrand::Rng::with_seed(1);
    let mut points = vec![[0.0, -1.0]];
    let mut area = f64::from(2 * TEETH);
    for tooth in 0..TEETH {
        let x = f64::from(2 * tooth);
        let height = f64::from(rng.u32(1..1000));
        points.extend([
            [x, height],
            [x + 1.0, height],
            [x + 1.0, 0.0],
            [x + 2.0, 0.0],
        ]);
        area += height;
    }
    points.push([f64::from(2 * TEETH), -1.0]);
    points.reverse();
    let transposed = points.iter().rev().map(|&[x, y]| [y, x]);
    for model in [polygon(transposed), polygon(points.clone())] {
        let seen = model.clean();
        assert_eq!(
            (seen.area(), triangle_count(&seen)),
            (area, points.len() - 2)
        );
    }
}

#[test]
fn a_long_spiral_is_covered_exactly() {
    let side = |offset: f64| {
        (0..40_000).map(move |step| {
            let radius = f64::from(10 + step) + offset;
            [[radius, 0.0], [0.0, radius], [-radius, 0.0], [0.0, -radius]][step as usize % 4]
        })
    };
    let points: Vec<_> = side(1.0).chain(side(0.0).rev()).collect();
    let edges = points.iter().zip(points.iter().cycle().skip(1));
    let shoelace_area: f64 = edges.map(|(a, b)| (a[0] * b[1] - a[1] * b[0]) / 2.0).sum();
    assert_eq!(polygon(points).clean().area(), shoelace_area);
}

#[test]
fn a_hole_joined_to_the_outer_ring_by_a_bridge_stays_open() {
    let outer = [[0., 0.], [3., 0.], [3., 3.], [0., 3.], [0., 0.]];
    let hole = [[1., 1.], [1., 2.], [2., 2.], [2., 1.], [1., 1.]];
    let seen = polygon(outer.into_iter().chain(hole)).clean();
    assert_eq!((seen.area(), triangle_count(&seen)), (8.0, 8));
}

#[test]
fn a_polygon_that_crosses_itself_everywhere_is_drawn_with_a_warning() {
    let mut rng = fastrand::Rng::with_seed(2);
    let tangled = polygon((0..50_000).map(|_| [rng.f64(), rng.f64()]));
    assert_eq!(triangle_count(&tangled.repaired("crosses itself")), 49_998);
}

#[test]
fn a_vertex_of_huge_valence_gets_normals_and_tangents() {
    const TRIANGLES: usize = 100_000;
    let mut text = String::from("mtllib m.mtl\nusemtl a\nv 0 0 0\nvt 0 0\n");
    for index in 0..=TRIANGLES {
        let (y, x) = libm::sincos(std::f64::consts::TAU * index as f64 / TRIANGLES as f64);
        text += &format!("v {x} {y} 0\nvt {x} {y}\n");
        if index > 0 {
            text += "f 1/1 -2/-2 -1/-1\n";
        }
    }
    let disc = Model::new("m.obj", text).beside("m.mtl", "newmtl a\nnorm t.png");
    let seen = disc.beside("t.png", png()).clean();
    let mesh = &seen.parts()[0].mesh;
    assert_eq!(mesh.tangents().len(), TRIANGLES + 2);
    assert!(
        mesh.normals()
            .iter()
            .all(|&normal| normal.abs_diff_eq(Vec3::Z, 1e-6))
    );
    assert!(
        mesh.tangents()
            .iter()
            .all(|&[x, .., sign]| x > 0.999 && sign == 1.0)
    );
}

#[test]
fn generated_tangents_follow_the_normal_maps_transform() {
    for (option, expected) in [
        ("", [1., 0., 0., 1.]),
        ("-s 1 -1", [1., 0., 0., -1.]),
        ("-s -1 1", [-1., 0., 0., -1.]),
    ] {
        let seen = obj::painted(&format!("norm {option} t.png"))
            .beside("t.png", png())
            .clean();
        assert_eq!(seen.parts()[0].mesh.tangents(), [expected; 4], "{option}");
    }
}

#[test]
fn normals_that_oppose_the_winding_are_reversed_in_every_format() {
    let mut gltf = Gltf::square();
    gltf.primitive()["attributes"]["NORMAL"] =
        json!(gltf.floats("VEC3", [[0., 0., -1.]; 4].as_flattened()));
    let normals = ["float nx", "float ny", "float nz"];
    for model in [
        gltf.glb(),
        obj::square("vn 0 0 -1\nf 1//1 2//1 3//1 4//1"),
        ply::square((&normals, " 0 0 -1"), ply::FACE, "4 0 1 2 3"),
    ] {
        let seen = model.repaired("oppose the winding");
        assert_eq!(seen.parts()[0].mesh.normals(), [Vec3::Z; 4]);
    }
}

#[test]
fn with_mixed_winding_each_triangle_gets_normals_on_its_own_front() {
    let seen = obj::square("vn 0 0 1\nf 1//1 2//1 3//1\nf 4//1 3//1 1//1").repaired("oppose");
    let mesh = &seen.parts()[0].mesh;
    let normals = mesh
        .indices()
        .iter()
        .map(|&vertex| mesh.normals()[vertex as usize].z);
    assert_eq!(normals.collect::<Vec<_>>(), [1., 1., 1., -1., -1., -1.]);
}

#[test]
fn normals_that_ignore_their_faces_as_in_foliage_are_kept() {
    let seen = obj::square("vn 0 1 0\nvn 0 0 -1\nf 1//1 2//1 3//1\nf 1//2 3//2 4//2").clean();
    assert!(seen.parts()[0].mesh.normals().contains(&Vec3::NEG_Z));
}

#[test]
fn one_zero_normal_does_not_leave_a_point_cloud_unlit() {
    let text = rows("v ", &SQUARE, "") + "vn 0 0 0\n" + &"vn 0 1 0\n".repeat(3);
    let seen = Model::new("m.obj", text).clean();
    assert_eq!(seen.parts()[0].mesh.normals(), [Vec3::Y; 4]);
}
