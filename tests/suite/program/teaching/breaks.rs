//! Each `--break` and each debug shading mode, on a scene whose correct and broken pictures can be calculated.

use super::{Desk, FLAT, assert_near, square};
use crate::program::{GREEN, RED, count};
use kawara::Picture;
use std::collections::BTreeSet;

/// A camera at the origin with a field of view of 90 degrees.
const WIDE: &str = "--eye 0,0,0 --target 0,0,1 --fov 90";
/// A floor from z = 2 to 6, with v running along it from 0 to 1.
const FLOOR: &str = "[[mesh]]\npositions = [[-1, -1, 2], [-1, -1, 6], [1, -1, 6], [1, -1, 2]]
    uvs = [[0, 0], [0, 1], [1, 1], [1, 0]]\ntriangles = [[0, 1, 2], [0, 2, 3]]\n";
/// A floor with one vertex behind that camera.
const FLOOR_UNDER_CAMERA: &str =
    "[[mesh]]\npositions = [[0, -1, -2], [-3, -1, 6], [3, -1, 6]]\ntriangles = [[0, 1, 2]]
    material = { double_sided = true }\n";

fn draw(tables: &str, options: &str) -> Picture {
    let desk = Desk::new();
    desk.write_scene(tables);
    desk.draw("scene.toml", options)
}

fn correct_and_broken(tables: &str, options: &str, part: &str) -> [Picture; 2] {
    [
        draw(tables, options),
        draw(tables, &format!("{options} --break {part}")),
    ]
}

fn covered(picture: &Picture) -> usize {
    picture.pixels().filter(|pixel| pixel[3] > 0).count()
}

#[test]
fn without_perspective_correction_coordinates_are_linear_on_screen() {
    let pictures = correct_and_broken(
        FLOOR,
        &format!("{WIDE} --shading uvs"),
        "perspective-correction",
    );
    // Row 42 is 10.5 pixels under the horizon; the floor's ends are 16 and 32 / 6 under it.
    let [in_space, on_screen] = [
        (32.0 / 10.5 - 2.0) / 4.0,
        (16.0 - 10.5) / (16.0 - 32.0 / 6.0),
    ];
    assert_near(
        pictures.map(|picture| picture[(28, 42)][1]),
        &[255.0 * in_space, 255.0 * on_screen],
        1.0,
    );
}

#[test]
fn without_perspective_correction_a_clipped_triangle_is_linear_from_the_clip_plane() {
    let pictures = correct_and_broken(
        FLOOR,
        &format!("{WIDE} --near 3 --shading uvs"),
        "perspective-correction",
    );
    // Row 40 is 8.5 pixels under the horizon. The near plane cuts the floor at v = 0.25, 32 / 3 under it.
    let [in_space, on_screen] = [
        (32.0 / 8.5 - 2.0) / 4.0,
        0.25 + 0.75 * (32.0 / 3.0 - 8.5) / (32.0 / 3.0 - 32.0 / 6.0),
    ];
    assert_near(
        pictures.map(|picture| picture[(28, 40)][1]),
        &[255.0 * in_space, 255.0 * on_screen],
        1.0,
    );
}

#[test]
fn without_the_depth_test_the_last_object_wins() {
    let scene = square("near", 0.0, "colour = 'red'") + &square("far", 5.0, "colour = 'lime'");
    assert_eq!(
        correct_and_broken(&scene, FLAT, "depth-test").map(|picture| picture[(30, 25)].0),
        [RED, GREEN]
    );
}

#[test]
fn without_near_clipping_a_floor_folds_into_the_sky() {
    let [right, broken] = correct_and_broken(FLOOR_UNDER_CAMERA, WIDE, "near-clipping");
    let sky_and_ground = |picture: &Picture| [25, 50].map(|row| picture[(32, row)][3]);
    assert_eq!(
        [sky_and_ground(&right), sky_and_ground(&broken)],
        [[0, 255], [255, 0]]
    );
}

#[test]
fn without_culling_a_back_face_is_drawn() {
    let behind = "--eye 0,0,50 --target 0,0,0 --ortho 64";
    let pictures = correct_and_broken(
        &square("card", 0.0, "colour = 'red'"),
        behind,
        "back-face-culling",
    );
    assert_eq!(pictures.map(|picture| count(&picture, RED)), [0, 32 * 32]);
}

#[test]
fn without_the_fill_rule_a_shared_edge_opens() {
    let pictures = correct_and_broken(
        &square("card", 0.0, "colour = 'red'"),
        &format!("{FLAT} --samples 1"),
        "fill-rule",
    );
    assert_eq!(
        pictures.map(|picture| count(&picture, RED)),
        [32 * 32, 32 * 32 - 32]
    );
}

#[test]
fn without_sub_pixels_an_edge_jumps_to_the_grid() {
    let shifted = "--eye=-0.25,0,-50 --target=-0.25,0,0 --ortho 64";
    let pictures = correct_and_broken(
        &square("card", 0.0, "colour = 'red'"),
        shifted,
        "sub-pixel-precision",
    );
    assert_eq!(
        pictures.map(|picture| [16, 48].map(|column| picture[(column, 25)][3])),
        [[191, 64], [255, 0]]
    );
}

#[test]
fn without_mipmaps_a_fine_checkerboard_aliases() {
    let checks = square(
        "card",
        0.0,
        "texture = { checker = ['black', 'white'], scale = 301 }",
    );
    let greys = |picture: Picture| {
        (17..47)
            .map(|column| picture[(column, 25)][0])
            .collect::<BTreeSet<_>>()
    };
    let [right, broken] = correct_and_broken(&checks, FLAT, "mipmaps").map(greys);
    assert_near(right, &[187.5], 0.5);
    assert_eq!((broken.first(), broken.last()), (Some(&0), Some(&255)));
}

#[test]
fn without_sorting_panes_blend_in_scene_order() {
    let scene = square("near", 0.0, "colour = 'red', opacity = 0.5")
        + &square("far", 5.0, "colour = 'blue', opacity = 0.5");
    let options = format!("{FLAT} --background black");
    let [right, broken] = correct_and_broken(&scene, &options, "alpha-sorting");
    // Half of the light is 188 in sRGB, and a quarter is 137.
    assert_near(right[(30, 25)].0, &[187.5, 0.0, 137.0, 255.0], 0.5);
    assert_near(broken[(30, 25)].0, &[137.0, 0.0, 187.5, 255.0], 0.5);
    assert_eq!(
        draw(&scene, &format!("{options} --break per-pixel-alpha-order")),
        right,
        "sorting objects is enough here"
    );
}

#[test]
fn without_per_pixel_order_one_of_two_crossing_panes_is_always_in_front() {
    let pane = |colour, angle| {
        square(colour, 0.0, &format!("colour = '{colour}', opacity = 0.5"))
            + &format!("euler = [0, {angle}, 0]\n")
    };
    let pictures = correct_and_broken(
        &(pane("red", 30) + &pane("blue", -30)),
        FLAT,
        "per-pixel-alpha-order",
    );
    let [right, broken] = pictures
        .map(|picture| [24, 40].map(|column| picture[(column, 32)][0] > picture[(column, 32)][2]));
    assert_eq!((right, broken[0]), ([false, true], broken[1]));
}

#[test]
fn without_linear_light_a_mixture_is_too_dark() {
    let veil = square("veil", 0.0, "colour = 'white', opacity = 0.5");
    let pictures = correct_and_broken(&veil, &format!("{FLAT} --background black"), "linear-light");
    assert_near(
        pictures.map(|picture| picture[(30, 25)][0]),
        &[187.5, 127.5],
        0.5,
    );
}

#[test]
fn breaks_combine_and_a_wrong_name_lists_the_valid_ones() {
    let desk = Desk::new();
    desk.write_scene(
        &(square("near", 0.0, "colour = 'red'") + &square("far", 5.0, "colour = 'lime'")),
    );
    let both = desk.draw(
        "scene.toml",
        &format!("{FLAT} --samples 1 --break depth-test,fill-rule"),
    );
    assert_eq!(count(&both, GREEN), 32 * 32 - 32);
    assert_eq!(
        desk.draw(
            "scene.toml",
            &format!("{FLAT} --samples 1 --break fill-rule --break depth-test")
        ),
        both
    );
    desk.fail("render scene.toml -o no.png --break depth", "depth-test");
}

#[test]
fn debug_modes_show_edges_normals_and_coordinates() {
    let view = |look| {
        draw(
            &square("card", 0.0, "colour = 'red'"),
            &format!("{FLAT} --shading {look}"),
        )
    };
    let wireframe = view("wireframe");
    assert!(
        wireframe[(31, 32)][0] < 64 && wireframe[(25, 25)].0 == [255; 4],
        "the diagonal is dark and the faces light"
    );
    assert_near(
        view("normals")[(25, 25)].0,
        &[127.5, 127.5, 0.0, 255.0],
        0.5,
    );
    assert_near(
        view("uvs")[(24, 40)].0,
        &[255.0 * 8.5 / 32.0, 255.0 * 24.5 / 32.0, 0.0, 255.0],
        1.0,
    );
}

#[test]
fn the_depth_mode_is_linear_in_z() {
    let picture = draw(FLOOR, &format!("{WIDE} --near 2 --far 6 --shading depth"));
    let grey = |row: u32| 255.0 * (1.0 - 0.9 * (32.0 / (f64::from(row) + 0.5 - 32.0) - 2.0) / 4.0);
    assert_near(
        [38, 42, 46].map(|row| picture[(30, row)][0]),
        &[38, 42, 46].map(grey),
        1.5,
    );
}

/// The first, second and last colours of the scale that counts are shown in.
const HEAT: [[f64; 4]; 3] = [
    [38.0, 64.0, 191.0, 255.0],
    [25.5, 178.5, 204.0, 255.0],
    [255.0; 4],
];

#[test]
fn the_mip_mode_runs_from_blue_for_a_magnified_map_to_white() {
    let level = |scale| {
        let card = square(
            "card",
            0.0,
            &format!("texture = {{ checker = ['black', 'white'], scale = {scale} }}"),
        );
        draw(&card, &format!("{FLAT} --shading mip"))[(25, 25)].0
    };
    assert_near(level(0.01), &HEAT[0], 1.0);
    assert_near(level(1000.0), &HEAT[2], 1.0);
}

#[test]
fn overdraw_counts_hidden_layers_and_tiles_count_triangles() {
    let (one, other) = (
        square("near", 0.0, "colour = 'red'"),
        square("far", 5.0, "colour = 'red'"),
    );
    let options = format!("{FLAT} --shading overdraw");
    assert_near(draw(&one, &options)[(25, 25)].0, &HEAT[0], 1.0);
    assert_near(draw(&(one + &other), &options)[(25, 25)].0, &HEAT[1], 1.0);

    let tile_of = |triangles: usize| {
        let mesh = format!(
            "[[mesh]]\npositions = [[-9, -9, 0], [0, 9, 0], [9, -9, 0]]\ntriangles = {:?}",
            vec![[0, 1, 2]; triangles]
        );
        draw(&mesh, &format!("{FLAT} --shading tiles"))
    };
    assert_near(tile_of(1)[(32, 32)].0, &HEAT[0], 1.0);
    assert_near(tile_of(4096)[(32, 32)].0, &HEAT[2], 1.0);
    assert_eq!(covered(&tile_of(1)), 64 * 64, "the whole tile is coloured");
}

#[test]
fn only_clipped_triangles_are_red() {
    let is_red = |tables| {
        let [r, g, ..] = draw(tables, &format!("{WIDE} --shading clipped"))[(28, 44)].0;
        r / 2 > g
    };
    assert_eq!([FLOOR_UNDER_CAMERA, FLOOR].map(is_red), [true, false]);
}
