//! glTF's node hierarchy, cameras and lights.

use super::gltf_file::Gltf;
use super::{Seen, png};
use kawara::Settings;
use kawara::math::{DVec2, DVec3, Lens, Span, Vec3};
use kawara::scene::LightKind;
use serde_json::{Value, json};
use std::sync::Arc;

#[test]
fn nodes_come_depth_first_from_the_default_scene() {
    let nodes = json!([{"name": "d"}, {"name": "c"}, {"name": "a", "children": [3, 1]}, {"name": "b"}, {"name": "no"}]);
    let scenes = json!([{"nodes": [4]}, {"nodes": [2, 0]}]);
    let seen = Gltf::square()
        .with("nodes", nodes)
        .with("scenes", scenes)
        .with("scene", json!(1))
        .glb()
        .clean();
    assert_eq!(
        seen.0
            .scene
            .nodes()
            .map(|(_, node)| &*node.name)
            .collect::<String>(),
        "abcd"
    );
    assert_eq!(
        Gltf::square()
            .with("scenes", json!(null))
            .glb()
            .clean()
            .area(),
        4.0
    );
    assert_eq!(
        Gltf::square()
            .with("scenes", json!(null))
            .with("nodes", json!([]))
            .glb()
            .clean()
            .area(),
        4.0
    );
}

#[test]
fn transforms_scale_then_rotate_then_translate_in_full_precision() {
    let nodes = json!([
        {"children": [1], "translation": [6_000_000.001, 0, 0], "rotation": [0, 0, 1, 1], "scale": [0.5, 1, 1]},
        {"mesh": 0.0, "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 4, 0, 7, 1]},
    ]);
    let seen = Gltf::square().with("nodes", nodes).glb().clean();
    assert_eq!(
        (seen.centre(), seen.area()),
        ([6_000_000.001, 2.0, 7.0], 2.0)
    );
}

#[test]
fn an_unnamed_node_takes_the_truncated_name_of_its_mesh() {
    let mut file = Gltf::square();
    file.json["meshes"][0]["name"] = json!("瓦".repeat(1000));
    assert!(file.glb().clean().0.scene.find(&"瓦".repeat(85)).is_some());
}

#[test]
fn a_cycle_is_refused_and_a_node_listed_twice_is_repaired() {
    let with_nodes = |nodes| Gltf::square().with("nodes", nodes);
    with_nodes(json!([{"name": "loop", "children": [1]}, {"children": [0]}]))
        .glb()
        .refused(&["loop", "itself"]);
    let shared = with_nodes(json!([{"children": [1, 2]}, {"children": [2]}, {"mesh": 0}]));
    assert_eq!(shared.glb().repaired("more than one parent").area(), 8.0);
    let child_and_root = with_nodes(json!([{"children": [1]}, {"mesh": 0}]))
        .with("scenes", json!([{"nodes": [1, 0]}]));
    assert_eq!(child_and_root.glb().repaired("also a child").area(), 4.0);
}

#[test]
fn a_dangling_reference_does_not_lose_the_mesh() {
    for (node, words) in [
        (json!({"mesh": 0, "camera": 7}), "camera 7"),
        (json!({"mesh": 0, "children": [7]}), "node 7"),
        (
            json!({"mesh": 0, "extensions": {"KHR_lights_punctual": {"light": 7}}}),
            "light 7",
        ),
    ] {
        assert_eq!(
            Gltf::square()
                .with("nodes", json!([node]))
                .glb()
                .repaired(words)
                .area(),
            4.0
        );
    }
    for (list, words) in [
        ("materials", "material 0"),
        ("textures", "texture 0"),
        ("images", "image 0"),
    ] {
        assert_eq!(
            Gltf::textured(json!({}))
                .with(list, json!([]))
                .glb()
                .repaired(words)
                .area(),
            4.0
        );
    }
    let mut file = Gltf::square();
    file.primitive()["material"] = json!(-1);
    file.json["accessors"][1]["count"] = json!(3);
    assert_eq!(file.glb().repaired("TEXCOORD_0 has fewer").area(), 4.0);
    file.json["accessors"][0]["count"] = json!(977);
    file.glb().refused(&["accessors[0]", "977"]);
}

#[test]
fn instances_share_their_mesh_and_images_are_decoded_once() {
    let mut file = Gltf::textured(json!({"uri": "t.png"}));
    file.add("textures", json!({"source": 0}));
    file.json["materials"][0]["emissiveTexture"] = json!({"index": 1});
    let (places, sizes) = (
        file.floats("VEC3", &[9., 0., 0., 20., 0., 0.]),
        file.floats("VEC3", &[1., 1., 1., 2., 1., 1.]),
    );
    let attributes = json!({"TRANSLATION": places, "SCALE": sizes});
    file.json["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}});
    let seen = file.glb().beside("t.png", png()).clean();
    assert_eq!((seen.area(), seen.centre()), (12.0, [15.0, 0.0, 0.0]));
    let [first, second] = seen.parts()[..] else {
        panic!()
    };
    assert!(
        Arc::ptr_eq(&first.mesh, &second.mesh) && Arc::ptr_eq(&first.material, &second.material)
    );
    let [base, emissive] =
        [&first.material.base_map, &first.material.emissive_map].map(|map| map.as_ref().unwrap());
    assert!(Arc::ptr_eq(&base.texture, &emissive.texture));
}

#[test]
fn cameras_and_lights_look_down_minus_z() {
    let nodes = json!([{"camera": 0, "children": [1], "extensions": {"KHR_lights_punctual": {"light": 0}}}, {"camera": 1}]);
    let cameras = json!([
        {"name": "hero", "perspective": {"yfov": 0.5, "znear": 0.25}},
        {"orthographic": {"xmag": 9, "ymag": 2, "znear": 0, "zfar": 8}},
    ]);
    let spot = json!({"type": "spot", "color": [1, 0.5, 0], "intensity": 4, "range": 3, "spot": {"outerConeAngle": 0.5}});
    let file = Gltf::square().with("nodes", nodes).with("cameras", cameras);
    let scene = file
        .with(
            "extensions",
            json!({"KHR_lights_punctual": {"lights": [spot]}}),
        )
        .glb()
        .clean()
        .0
        .scene;
    let cameras: Vec<_> = scene
        .cameras()
        .map(|(_, it)| (it.lens, it.near, it.far, it.world_from_view.z_axis))
        .collect();
    assert_eq!(
        cameras[0],
        (
            Lens::Perspective(Span::Vertical(0.5)),
            Some(0.25),
            None,
            DVec3::NEG_Z
        )
    );
    assert_eq!(
        cameras[1],
        (
            Lens::Orthographic(Span::Fit {
                vertical: 4.0,
                aspect: 4.5
            }),
            Some(0.0),
            Some(8.0),
            DVec3::NEG_Z
        )
    );
    let light = scene
        .node(scene.find("hero").unwrap())
        .unwrap()
        .light
        .as_ref()
        .unwrap();
    let LightKind::Spot {
        direction,
        falloff,
        outer_angle,
        ..
    } = light.kind
    else {
        panic!()
    };
    assert_eq!(
        (light.colour, direction, falloff.range, outer_angle),
        (Vec3::new(4., 2., 0.), DVec3::NEG_Z, Some(3.), 0.5)
    );
}

/// The square in node 0, and `node` as a second root. It can use camera 0 and light 0.
fn square_and(node: Value) -> Gltf {
    let lights = json!({"KHR_lights_punctual": {"lights": [{"type": "spot"}]}});
    Gltf::square()
        .with("scenes", json!([{"nodes": [0, 1]}]))
        .with("nodes", json!([{"mesh": 0}, node]))
        .with(
            "cameras",
            json!([{"perspective": {"yfov": 1, "znear": 0.1}}]),
        )
        .with("extensions", lights)
}

fn light(index: Value) -> Value {
    json!({"KHR_lights_punctual": {"light": index}})
}

fn count_cameras_and_lights(seen: &Seen) -> (usize, usize) {
    let scene = &seen.0.scene;
    let lights = scene.nodes().filter(|(_, node)| node.light.is_some());
    (scene.cameras().count(), lights.count())
}

/// Where the first camera shows a point, in pixels.
fn project(file: &Gltf, point: [f64; 3], [width, height]: [u32; 2]) -> DVec2 {
    let (_, camera) = file.glb().clean().0.scene.cameras().next().unwrap();
    let picture = Settings::new(width, height).picture();
    camera
        .screen_from_world(point.into(), picture)
        .unwrap()
        .round()
}

#[test]
fn a_camera_with_an_aspect_ratio_is_never_cropped() {
    // At a distance of 5, both cameras show x from -2 to 2 and y from -1 to 1.
    for camera in [
        json!({"perspective": {"yfov": 2.0 * libm::atan(0.2), "aspectRatio": 2, "znear": 1}}),
        json!({"orthographic": {"xmag": 2, "ymag": 1, "znear": 1, "zfar": 9}}),
    ] {
        let file = square_and(json!({"camera": 0, "translation": [0, 0, 5]}))
            .with("cameras", json!([camera]));
        assert_eq!(
            project(&file, [2.0, 1.0, 0.0], [100, 100]),
            DVec2::new(100.0, 25.0)
        );
        assert_eq!(
            project(&file, [2.0, 1.0, 0.0], [400, 100]),
            DVec2::new(300.0, 0.0)
        );
    }
}

#[test]
fn scale_does_not_change_what_a_camera_shows() {
    let point = [1.0, 2.0, 0.0];
    let plain = square_and(json!({"camera": 0, "translation": [0, 0, 5]}));
    let expected = project(&plain, point, [100, 100]);
    for scale in [[-1, 1, 1], [1, -1, 1], [1, 1, -1], [3, 2, 7], [0, 0, 0]] {
        let file = square_and(json!({"camera": 0, "translation": [0, 0, 5], "scale": scale}));
        assert_eq!(project(&file, point, [100, 100]), expected, "{scale:?}");
    }
    let mut under_mirror = square_and(json!({"scale": [-1, 1, 1], "children": [2]}));
    under_mirror.add("nodes", plain.json["nodes"][1].clone());
    assert_eq!(project(&under_mirror, point, [100, 100]), expected);
}

#[test]
fn scale_does_not_change_a_lights_intensity_range_or_cone() {
    let lit_by = |scale: [i32; 3]| {
        let node =
            json!({"translation": [0.5, 0, 1], "scale": scale, "extensions": light(json!(0))});
        let mut file = square_and(node);
        file.json["extensions"]["KHR_lights_punctual"]["lights"][0]["range"] = json!(2);
        file.glb().clean().linear_colour_at_centre(0.0)
    };
    let expected = lit_by([1, 1, 1]);
    assert!(expected.x > 0.01);
    for scale in [[-1, 1, 1], [9, 9, 9], [2, -5, 3]] {
        assert!(lit_by(scale).abs_diff_eq(expected, 1e-5), "{scale:?}");
    }
}

#[test]
fn a_hidden_node_hides_the_meshes_and_lights_below_it_but_not_the_cameras() {
    let visible = |visible| json!({"KHR_node_visibility": {"visible": visible}});
    let mut file = square_and(json!({"mesh": 0, "children": [2, 3], "extensions": visible(false)}))
        .with("extensionsRequired", json!(["KHR_node_visibility"]));
    file.add("nodes", json!({"mesh": 0, "extensions": visible(true)}));
    file.add("nodes", json!({"camera": 0, "extensions": light(json!(0))}));
    let seen = file.glb().clean();
    assert_eq!(
        (seen.area(), count_cameras_and_lights(&seen)),
        (4.0, (1, 0))
    );

    file.json["nodes"][1]["extensions"] = visible(true);
    let seen = file.glb().clean();
    assert_eq!(
        (seen.area(), count_cameras_and_lights(&seen)),
        (12.0, (1, 1))
    );
}

#[test]
fn a_defect_in_a_camera_or_a_light_does_not_lose_the_model() {
    let camera = |camera: Value| square_and(json!({"camera": 0})).with("cameras", json!([camera]));
    let lights = |lights: Value| {
        let extensions = json!({"KHR_lights_punctual": {"lights": lights}});
        square_and(json!({"extensions": light(json!(0))})).with("extensions", extensions)
    };
    let mut group = square_and(json!({"scale": [1, 1], "children": [2]}));
    group.add("nodes", json!({"camera": 0}));
    for (file, words) in [
        (
            square_and(json!({"camera": 0, "matrix": vec![1; 15]})),
            "matrix is not valid",
        ),
        (
            square_and(json!({"camera": 0, "matrix": vec![0; 16]})),
            "zero or too large",
        ),
        (
            square_and(json!({"camera": 0, "translation": [1e300, 0, 0]})),
            "zero or too large",
        ),
        (
            square_and(json!({"extensions": light(json!(0)), "rotation": "none"})),
            "rotation",
        ),
        (square_and(json!({"camera": "main"})), "not an index"),
        (
            square_and(json!({"extensions": light(json!(-7))})),
            "not an index",
        ),
        (group, "scale is not valid"),
        (
            camera(json!({"perspective": {"yfov": "wide"}})),
            "camera 0 is not valid",
        ),
        (camera(json!(7)), "camera 0 is not valid"),
        (
            lights(json!([{"type": "point", "color": [1, 1]}])),
            "light 0 is not valid",
        ),
        (
            lights(json!([{"type": "point", "intensity": -1}])),
            "negative",
        ),
        (
            lights(json!([{"type": "spot", "spot": {"outerConeAngle": 0}}])),
            "cone angle",
        ),
        (lights(json!([{}])), "not a type of light"),
    ] {
        let seen = file.glb().repaired(words);
        assert_eq!(
            (seen.area(), count_cameras_and_lights(&seen)),
            (4.0, (0, 0)),
            "{words}"
        );
    }
    let no_field_of_view = camera(json!({"perspective": {"yfov": 0}})).glb();
    assert_eq!(no_field_of_view.repaired("field of view").area(), 4.0);
    // There is no way to place a mesh whose own transform is invalid.
    square_and(json!({"mesh": 0, "matrix": vec![1; 15]}))
        .glb()
        .refused(&["nodes[1]", "matrix"]);
}
