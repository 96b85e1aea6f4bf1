//! glTF's animations, skins and morphs.

use super::Seen;
use super::gltf_file::Gltf;
use serde_json::json;

fn at(time: f64, mut seen: Seen) -> Seen {
    seen.0.scene.set_time(time);
    seen
}

#[test]
fn each_interpolation_gives_its_own_value() {
    let x_at_half_a_second = |interpolation, xs: &[f32]| {
        let mut file = Gltf::square();
        let values: Vec<f32> = xs.iter().flat_map(|&x| [x, 0.0, 0.0]).collect();
        file.animate(0, "translation", interpolation, "VEC3", &values);
        at(0.5, file.glb().clean()).centre()[0]
    };
    assert_eq!(x_at_half_a_second("STEP", &[1.0, 9.0]), 1.0);
    assert_eq!(x_at_half_a_second("LINEAR", &[1.0, 9.0]), 3.0);
    // x = t³, with slopes that must not be read before the first key and after the last.
    assert_eq!(
        x_at_half_a_second("CUBICSPLINE", &[99.0, 0.0, 0.0, 12.0, 8.0, 99.0]),
        0.125
    );
}

#[test]
fn a_rotating_node_keeps_its_negative_scale() {
    let nodes =
        json!([{"children": [1], "scale": [1, -1, 1]}, {"mesh": 0, "translation": [0, 5, 0]}]);
    let mut file = Gltf::square().with("nodes", nodes);
    file.animate(
        0,
        "rotation",
        "LINEAR",
        "VEC4",
        &[0., 0., 0., 1., 0., 0., 0.999_999_9, 1e-7],
    );
    assert_eq!(at(1.0, file.glb().clean()).centre(), [5.0, 0.0, 0.0]);
}

#[test]
fn a_skin_follows_its_joints_and_not_its_node() {
    let rest = Gltf::rigged().glb().clean();
    assert_eq!(
        (rest.area(), rest.centre(), rest.0.scene.duration()),
        (4.0, [0.0; 3], 2.0)
    );
    let posed = at(1.0, rest);
    assert_eq!((posed.area(), posed.centre()), (6.0, [0.0, 0.5, 4.0]));
}

#[test]
fn a_skeleton_that_the_scene_leaves_out_still_moves_its_skin() {
    assert_eq!(
        at(
            1.0,
            Gltf::rigged()
                .with("scenes", json!([{"nodes": [0]}]))
                .glb()
                .clean()
        )
        .area(),
        6.0
    );
    Gltf::rigged()
        .with("skins", json!([{"joints": [1]}]))
        .glb()
        .refused(&["nodes[0]", "joint index 1"]);
    assert_eq!(
        Gltf::rigged()
            .with("skins", json!([]))
            .glb()
            .repaired("skin 0")
            .area(),
        4.0
    );
}

#[test]
fn a_nodes_morph_weights_override_those_of_its_mesh() {
    let mut file = Gltf::rigged().with("animations", json!([]));
    file.json["meshes"][0]["weights"] = json!([0.5]);
    assert_eq!(file.glb().clean().centre()[2], 4.0);
    file.json["nodes"][0]["weights"] = json!([0.25]);
    assert_eq!(file.glb().clean().centre()[2], 2.0);
}

#[test]
fn an_invalid_channel_does_not_affect_the_rest() {
    let mut file = Gltf::rigged();
    file.json["animations"][0]["channels"][0]["target"]["node"] = json!(977);
    let seen = at(1.0, file.glb().repaired("node 977"));
    assert_eq!((seen.area(), seen.centre()[2]), (4.0, 4.0));

    let mut file = Gltf::square();
    file.animate(
        0,
        "scale",
        "LINEAR",
        "VEC3",
        &[1., 1., 1., 3., 1., 1., 9., 9., 9.],
    );
    assert_eq!(
        at(9.0, file.glb().repaired("differ in number")).area(),
        12.0
    );
}

#[test]
fn a_pointer_animates_a_node_as_a_core_channel_does() {
    for (path, pointer, kind, values) in [
        (
            "translation",
            "/nodes/0/translation",
            "VEC3",
            &[0., 0., 0., 2., 4., 6.][..],
        ),
        (
            "rotation",
            "/nodes/0/rotation",
            "VEC4",
            &[0., 0., 0., 1., 0., 0., 0.6, 0.8],
        ),
        ("scale", "/nodes/0/scale", "VEC3", &[1., 1., 1., 2., 3., 4.]),
        ("weights", "/nodes/0/weights", "SCALAR", &[0., 1.]),
        ("weights", "/nodes/0/weights/0", "SCALAR", &[0., 1.]),
    ] {
        let mut file = Gltf::rigged()
            .with("animations", json!([]))
            .with("nodes", json!([{"mesh": 0}, {}]));
        file.animate(0, path, "LINEAR", kind, values);
        let bounds = |file: &Gltf, time| at(time, file.glb().clean()).0.scene.bounds();
        let expected = bounds(&file, 1.0);
        file.point_at(0, pointer);
        assert_eq!(bounds(&file, 1.0), expected, "{pointer}");
        assert_ne!(bounds(&file, 0.0), expected, "{pointer}");
    }
}

#[test]
fn pointers_to_materials_get_one_warning_if_the_material_is_drawn() {
    let pointing_at = |material: usize| {
        let mut file = Gltf::lit(json!({}), &[]);
        for (index, property) in ["alphaCutoff", "normalTexture/scale"]
            .into_iter()
            .enumerate()
        {
            file.animate(0, "pointer", "LINEAR", "SCALAR", &[0.0, 1.0]);
            file.point_at(index, &format!("/materials/{material}/{property}"));
        }
        file.glb()
    };
    pointing_at(0).repaired("KHR_animation_pointer is not supported for materials");
    pointing_at(1).clean();
}

#[test]
fn a_mirrored_or_zero_scale_above_a_skinned_mesh_has_no_effect() {
    for scale in [[-1, 1, 1], [0, 0, 0], [1, 0, 1]] {
        let mut with_child = Gltf::rigged();
        with_child.json["nodes"][0]["children"] = json!([with_child.add("nodes", json!({}))]);
        with_child.json["nodes"][0]["scale"] = json!(scale);
        let mut with_parent = Gltf::rigged().with("scenes", json!([{"nodes": [3, 1]}]));
        with_parent.add("nodes", json!({"children": [0]}));
        let mut animated = with_parent.clone();
        with_parent.json["nodes"][3]["scale"] = json!(scale);
        let keys = [scale.map(|it| 2.0 * it as f32 - 1.0), [1.0; 3]];
        animated.animate(3, "scale", "LINEAR", "VEC3", keys.as_flattened());
        for file in [with_child, with_parent, animated] {
            let posed = at(1.0, file.glb().clean());
            assert_eq!(
                (posed.area(), posed.centre()),
                (6.0, [0.0, 0.5, 4.0]),
                "{scale:?}"
            );
            let picture = posed.linear_colour_at_centre(1.0);
            assert!(picture.x > 0.0, "the front face is drawn");
        }
    }
}
