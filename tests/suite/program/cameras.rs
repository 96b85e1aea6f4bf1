//! Calibrated cameras, saved cameras and many views.

use super::{Desk, GREEN, RED, count};
use kawara::math::DVec3;
use serde_json::json;

const POINTS: [[f64; 3]; 4] = [
    [0.0, 0.0, 0.0],
    [0.7, -0.4, 0.2],
    [-0.55, 0.6, -0.9],
    [0.31, 0.77, 1.0],
];

struct Calibration {
    size: [usize; 2],
    intrinsics: [f64; 4],
    rvec: [f64; 3],
    tvec: [f64; 3],
    /// `cv2.projectPoints(POINTS, rvec, tvec, K, None)`, from OpenCV 5.1.0.
    projected: [[f64; 2]; 4],
}

const CALIBRATIONS: [Calibration; 3] = [
    Calibration {
        size: [640, 480],
        intrinsics: [525.0, 525.0, 319.5, 239.5],
        rvec: [0.0, 0.0, 0.0],
        tvec: [0.0, 0.0, 4.0],
        projected: [
            [319.5, 239.5],
            [407.0, 189.5],
            [226.35484, 341.1129],
            [352.05, 320.35],
        ],
    },
    Calibration {
        size: [1241, 376],
        intrinsics: [718.856, 702.5, 607.1928, 185.2157],
        rvec: [0.3, -0.8, 0.15],
        tvec: [0.4, -0.2, 6.5],
        projected: [
            [651.43009, 163.60032],
            [693.14949, 122.54502],
            [669.49754, 265.73802],
            [582.70009, 205.26136],
        ],
    },
    Calibration {
        size: [480, 720],
        intrinsics: [1400.25, 1380.0, 101.3, 500.9],
        rvec: [2.9, 0.4, -0.7],
        tvec: [0.9, -0.8, 9.0],
        projected: [
            [241.325, 378.23333],
            [316.15238, 452.36168],
            [238.10747, 319.25988],
            [268.29581, 216.27458],
        ],
    },
];

/// Each point lies in a small triangle, whose vertices the rasterizer snaps to 1/256 of a pixel.
/// Interpolating the world positions at three pixels gives the point's subpixel position.
#[test]
fn points_land_within_a_hundredth_of_a_pixel_of_where_opencv_puts_them() {
    let desk = Desk::new();
    let vertices = |[x, y, z]: [f64; 3]| {
        [(-1.0, -1.0), (1.0, -1.0), (0.0, 1.0)]
            .map(|(u, v)| format!("v {} {} {z}\n", x + u * 0.1, y + v * 0.1))
    };
    desk.put(
        "marks.obj",
        POINTS
            .map(|point| vertices(point).concat() + "f -3 -2 -1\n")
            .concat(),
    );
    let list = |numbers: &[f64]| {
        numbers
            .iter()
            .map(f64::to_string)
            .collect::<Vec<_>>()
            .join(",")
    };
    for Calibration {
        size: [width, height],
        intrinsics,
        rvec,
        tvec,
        projected,
    } in CALIBRATIONS
    {
        let camera = format!(
            "--intrinsics {} --rvec {} --tvec {}",
            list(&intrinsics),
            list(&rvec),
            list(&tvec)
        );
        desk.succeed(&format!(
            "render marks.obj --size {width}x{height} {camera} --positions p.npy"
        ));
        let positions = desk.array::<DVec3>("p.npy", "f8", &format!("{height}, {width}, 3"));
        for (point, [u, v]) in POINTS.map(DVec3::from).into_iter().zip(projected) {
            let at = |right: usize, down: usize| {
                positions[(v as usize + down) * width + u as usize + right].truncate()
            };
            let steps = glam::DMat2::from_cols(at(1, 0) - at(0, 0), at(0, 1) - at(0, 0));
            let found = steps.inverse() * (point.truncate() - at(0, 0));
            assert!(
                found.abs_diff_eq([u.fract(), v.fract()].into(), 0.01),
                "{point} is {found} into pixel {u}, {v}"
            );
        }

        let [fx, fy, cx, cy] = intrinsics;
        let (matrix, column) = (
            [[fx, 0.0, cx], [0.0, fy, cy], [0.0, 0.0, 1.0]],
            rvec.map(|number| [number]),
        );
        let entry = json!({"size": [width as f64, height as f64], "intrinsics": matrix, "rotation": column, "translation": tvec});
        desk.write("opencv.json", &json!({"version": 1, "cameras": [entry]}));
        desk.succeed("render marks.obj --camera-file opencv.json --positions q.npy");
        assert!(desk.bytes("p.npy") == desk.bytes("q.npy"));
    }
}

#[test]
fn a_saved_camera_projects_positions_back_onto_their_pixels() {
    let desk = Desk::new();
    desk.succeed(
        "render cube.gltf --size 64x48 --positions p.npy --depth d.npy --save-camera c.json",
    );
    let saved = &desk.json("c.json")["cameras"][0];
    let [k, r] = ["intrinsics", "rotation"]
        .map(|key| serde_json::from_value::<[DVec3; 3]>(saved[key].clone()).unwrap());
    let translation: DVec3 = serde_json::from_value(saved["translation"].clone()).unwrap();
    assert!(
        (r[0].cross(r[1]).dot(r[2]) - 1.0).abs() < 1e-12,
        "a right-handed world gives a true rotation"
    );
    let (positions, depth) = (
        desk.array::<DVec3>("p.npy", "f8", "48, 64, 3"),
        desk.array::<f32>("d.npy", "f4", "48, 64"),
    );
    let seen: Vec<_> = (0..64 * 48).filter(|&at| depth[at].is_finite()).collect();
    assert!(seen.len() > 500);
    for at in seen {
        let camera = DVec3::from(r.map(|row| row.dot(positions[at]))) + translation;
        let pixel = DVec3::from(k.map(|row| row.dot(camera))) / camera.z;
        assert!(
            pixel.abs_diff_eq(DVec3::new((at % 64) as f64, (at / 64) as f64, 1.0), 1e-6),
            "{pixel} at {at}"
        );
        assert!((camera.z - f64::from(depth[at])).abs() < 1e-6);
    }
}

#[test]
fn any_camera_can_be_saved_and_gives_the_same_file_again() {
    let desk = Desk::new();
    let split = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("scenes/split-screen.toml");
    let split = shlex::try_quote(split.to_str().unwrap()).unwrap();
    for (input, camera) in [
        ("cube.gltf", ""),
        ("cube.gltf", "--camera side"),
        (
            "cube.gltf",
            "--eye 3.3,1e-3,-7.1 --target 0.1,0.2,0 --fov 33.3 --near 6.5 --far 90",
        ),
        ("cube.gltf", "--ortho 3.7"),
        (
            "cube.gltf",
            "--intrinsics 70,71,20.2,30.3 --rvec 0.1,0.2,0.3 --tvec 0,0,5",
        ),
        (&split, ""),
    ] {
        desk.succeed(&format!(
            "render {input} -o a.png --size 71x53 --lights studio {camera} --save-camera a.json"
        ));
        desk.succeed(&format!(
            "render {input} -o b.png --lights studio --camera-file a.json --save-camera b.json"
        ));
        assert!(
            desk.bytes("a.png") == desk.bytes("b.png")
                && desk.bytes("a.json") == desk.bytes("b.json"),
            "{camera}"
        );
    }
}

#[test]
fn a_camera_with_its_own_aspect_ratio_is_saved_and_read_exactly() {
    let desk = Desk::new();
    for camera in [
        json!({"type": "perspective", "perspective": {"yfov": 0.4, "aspectRatio": 2.5, "znear": 0.1}}),
        json!({"type": "orthographic", "orthographic": {"xmag": 4, "ymag": 1, "znear": 0.1, "zfar": 9}}),
    ] {
        let mut model = super::cube();
        model["cameras"][0] = camera;
        desk.write("wide.gltf", &model);
        desk.succeed("render wide.gltf -o a.png --size 48 --camera front --save-camera a.json");
        desk.succeed("render wide.gltf -o b.png --camera-file a.json --save-camera b.json");
        assert!(desk.picture("a.png") == desk.picture("b.png"));
        assert_eq!(desk.json("a.json"), desk.json("b.json"));
        let [left, right, ..] = super::extent(&desk.picture("b.png")).unwrap();
        assert!(left > 0 && right < 47, "the cube is cropped");
    }
}

#[test]
fn an_edited_camera_overrides_its_exact_values() {
    let desk = Desk::new();
    let first = desk.draw(
        "cube.gltf",
        "--eye 0,0,9 --target 0,0,0 --save-camera c.json",
    );
    for (key, value) in [
        ("translation", json!([0, 0, 5])),
        ("intrinsics", json!([150, 150, 31.5, 31.5])),
    ] {
        let mut file = desk.json("c.json");
        file["cameras"][0][key] = value;
        desk.write("edited.json", &file);
        assert!(
            count(&desk.draw("cube.gltf", "--camera-file edited.json"), RED)
                > 3 * count(&first, RED),
            "{key}"
        );
    }
}

#[test]
fn views_draws_each_camera_as_it_would_be_drawn_alone() {
    let desk = Desk::new();
    desk.succeed(
        "render cube.gltf --size 32 --turntable --frames 3 -o turn#.png --save-camera turn.json",
    );
    desk.succeed("render cube.gltf --views turn.json -o view#.png --ids ids-#.npy");
    assert!(
        (0..3).all(|view| desk.picture(&format!("view{view}.png"))
            == desk.picture(&format!("turn{view}.png")))
    );
    assert!(desk.path("ids-2.npy").exists() && desk.path("ids.names.json").exists());

    desk.succeed("render cube.gltf --size 64 --views all -o own#.png --save-camera own.json");
    assert!(
        count(&desk.picture("own0.png"), RED) > 0 && count(&desk.picture("own1.png"), GREEN) > 0
    );
    assert!(
        desk.picture("own1.png") == desk.draw("cube.gltf", "--camera-file own.json --camera side")
    );
    desk.fail(
        "render cube.gltf -o a.png --camera-file own.json",
        "has 2 cameras",
    );
}

#[test]
fn a_mistake_in_a_camera_file_is_named() {
    let desk = Desk::new();
    let pose = r#""rotation": [0, 0, 0], "translation": [0, 0, 5]"#;
    for (camera, cause) in [
        (format!(r#"{pose}, "intrinsics": [50, 50, 9, 9]"#), "`size`"),
        (
            format!(r#"{pose}, "size": [9, 9], "intrinsics": [50, 1, 9, 0, 50, 9, 0, 0, 1]"#),
            "no skew",
        ),
        (
            format!(r#"{pose}, "distortion": [0.1, 0, 0, 0]"#),
            "undistort",
        ),
        (format!(r#"{pose}, "fov": 30, "ortho": 2"#), "only one of"),
        (format!(r#"{pose}, "focal": 30"#), "unknown field `focal`"),
        (format!(r#"{pose}, "size": [0, 9]"#), "from 1 up"),
        (
            format!(r#"{pose}, "size": [4000000000, 4000000000]"#),
            "limit",
        ),
        (
            r#""rotation": [2, 0, 0, 0, 2, 0, 0, 0, 2], "translation": [0, 0, 5]"#.into(),
            "not a rotation",
        ),
        (r#""eye": [1, 2, 3]"#.into(), "camera 0: give either"),
    ] {
        desk.put(
            "c.json",
            format!(r#"{{"version": 1, "cameras": [{{{camera}}}]}}"#),
        );
        desk.fail("render cube.gltf -o a.png --camera-file c.json", cause);
    }
    desk.put("c.json", r#"{"version": 2, "cameras": {"new": 1}}"#);
    desk.fail("render cube.gltf -o a.png --views c.json", "update Kawara");
}
