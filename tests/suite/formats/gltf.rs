//! glTF's geometry, nodes and materials.

use super::gltf_file::{BYTE, FLOAT, Gltf, UNSIGNED_BYTE};
use super::{Model, SQUARE, picture, png};
use kawara::Material;
use kawara::math::{DVec3, Lens, Span, Vec2, Vec3};
use kawara::scene::{AlphaMode, Filter, LightKind, Opacity, Topology, Wrap};
use kawara::shading::Shading;
use serde_json::{Value, json};
use std::sync::Arc;

#[test]
fn every_container_gives_the_same_square() {
    let file = Gltf::square();
    let misnamed = Model {
        name: "m.GLTF",
        ..file.glb()
    };
    for model in [
        file.glb(),
        misnamed,
        file.embedded(),
        file.naming("a%20b.bin").beside("a b.bin", &*file.buffer),
    ] {
        assert_eq!(model.clean().area(), 4.0);
    }
    file.naming("lost.bin").refused(&["lost.bin"]);
}

#[test]
fn every_primitive_mode_is_joined_as_it_should_be() {
    let drawn = |mode: u32, indices: [u8; 4]| {
        let mut file = Gltf::square();
        file.primitive()["indices"] = json!(file.accessor("SCALAR", UNSIGNED_BYTE, 4, &indices));
        file.primitive()["mode"] = json!(mode);
        file.glb().clean()
    };
    assert_eq!(drawn(0, [0, 1, 2, 3]).corners(Topology::Points).len(), 4);
    assert_eq!(
        [1, 2, 3].map(|mode| drawn(mode, [0, 1, 2, 3]).corners(Topology::Lines).len() / 2),
        [2, 4, 3]
    );
    assert_eq!(
        [drawn(5, [0, 1, 3, 2]).area(), drawn(6, [0, 1, 2, 3]).area()],
        [4.0; 2]
    );
}

#[test]
fn quantized_interleaved_attributes_are_scaled() {
    let mut file = Gltf::square();
    let bytes = SQUARE.map(|[x, y, _]| {
        [
            (x * 128.0) as i8 as u8,
            (y * 128.0) as i8 as u8,
            0,
            99,
            0,
            255,
            0,
            99,
        ]
    });
    let view = file.view(bytes.as_flattened());
    file.json["bufferViews"][view]["byteStride"] = json!(8);
    for (name, offset, component) in [("POSITION", 0, BYTE), ("COLOR_0", 4, UNSIGNED_BYTE)] {
        let accessor = json!({"bufferView": view, "byteOffset": offset, "componentType": component,
            "normalized": true, "count": 4, "type": "VEC3"});
        file.primitive()["attributes"][name] = json!(file.add("accessors", accessor));
    }
    let seen = file.glb().clean();
    assert_eq!((seen.area(), seen.colours()), (4.0, vec![[0, 255, 0, 255]]));
}

#[test]
fn a_sparse_accessor_patches_its_view_or_zeros() {
    let mut file = Gltf::square();
    let (indices, values) = (
        file.view(&[1, 2]),
        file.view(bytemuck::cast_slice(&[3f32, -1., 0., 3., 1., 0.])),
    );
    file.json["accessors"][0]["sparse"] = json!({"count": 2,
        "indices": {"bufferView": indices, "componentType": UNSIGNED_BYTE}, "values": {"bufferView": values}});
    assert_eq!(file.glb().clean().area(), 8.0);
    file.json["accessors"][0]["bufferView"] = json!(null);
    assert_eq!(file.glb().clean().area(), 3.0);
    file.json["accessors"][0]["count"] = json!(2);
    file.glb().refused(&["accessors[0]", "sparse index 2"]);
}

#[test]
fn a_primitive_keeps_only_the_part_of_a_shared_array_that_it_uses() {
    let mut file = Gltf::rigged();
    file.primitive()["indices"] = json!(file.accessor("SCALAR", UNSIGNED_BYTE, 3, &[3, 1, 2]));
    let mut seen = file.glb().clean();
    seen.0.scene.set_time(2.0);
    assert_eq!(
        (seen.parts()[0].mesh.positions().len(), seen.area()),
        (3, 4.0)
    );
}

#[test]
fn compressed_geometry_is_unpacked() {
    let seen = Gltf::draco().glb().clean();
    assert_eq!(
        (seen.area(), seen.parts()[0].mesh.colours()[0]),
        (4.0, [0.0, 1.0, 0.2, 1.0])
    );
    assert_eq!(Gltf::meshopt().glb().clean().area(), 4.0);
    for mut file in [Gltf::draco(), Gltf::meshopt()] {
        file.buffer.truncate(file.buffer.len() - 15);
        file.glb().refused(&["cut off"]);
    }
}

#[test]
fn what_is_not_supported_is_named() {
    let required = json!(["KHR_materials_unlit", "KHR_texture_basisu"]);
    Gltf::square()
        .with("extensionsRequired", required)
        .glb()
        .refused(&["needs KHR_texture_basisu,"]);
    Gltf::square()
        .with("extensionsUsed", json!(["VENDOR_anything"]))
        .glb()
        .clean();
    Model::new("m.gltf", r#"{"accessors": [{"min": [NaN]}]}"#).refused(&["line 1", "[NaN]"]);
    Model::new(
        "m.gltf",
        r#"{"nodes": {"a": {}}, "asset": {"version": "1.0"}}"#,
    )
    .refused(&["version 1.0"]);
}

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
fn transforms_scale_then_turn_then_move_in_full_precision() {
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
fn a_node_without_a_name_takes_its_meshs_up_to_a_length() {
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
fn a_dangling_reference_does_not_cost_the_mesh() {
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
    let [base, glow] =
        [&first.material.base_map, &first.material.emissive_map].map(|map| map.as_ref().unwrap());
    assert!(Arc::ptr_eq(&base.texture, &glow.texture));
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
            Lens::Orthographic(Span::Vertical(4.0)),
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

#[test]
fn material_factors_are_linear() {
    let with_material = |material| {
        Gltf::textured(json!({}))
            .with("materials", json!([material]))
            .glb()
            .clean()
    };
    let seen = with_material(json!({
        "pbrMetallicRoughness": {"baseColorFactor": [0.5, 0.25, 1, 0.75], "metallicFactor": 0},
        "emissiveFactor": [0.5, 0, 0], "alphaMode": "MASK", "doubleSided": true,
        "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 8}},
    }));
    let material = seen.material();
    assert_eq!(
        (material.base.to_array(), material.emissive.x),
        ([0.5, 0.25, 1.0, 0.75], 4.0)
    );
    assert_eq!(
        (material.alpha, material.double_sided),
        (AlphaMode::Mask(0.5), true)
    );
    assert!(matches!(
        material.shading,
        Shading::MetallicRoughness {
            metallic: 0.0,
            roughness: 1.0
        }
    ));

    let unlit = with_material(
        json!({"emissiveFactor": [1, 1, 1], "extensions": {"KHR_materials_unlit": {}}}),
    );
    assert!(
        matches!(unlit.material().shading, Shading::Unlit)
            && unlit.material().emissive == Vec3::ZERO
    );
}

#[test]
fn transmission_sees_through_what_the_alpha_mode_leaves() {
    let glass = |mode: &str, metallic: f32, transmission: Value| {
        let pbr = json!({"baseColorFactor": [1, 1, 1, 0.5], "baseColorTexture": {"index": 0}, "metallicFactor": metallic});
        let extensions = json!({"KHR_materials_transmission": transmission});
        let material =
            json!({"alphaMode": mode, "pbrMetallicRoughness": pbr, "extensions": extensions});
        let file = Gltf::textured(json!({"uri": "t.png"})).with("materials", json!([material]));
        file.glb()
            .beside("t.png", picture(image::ImageFormat::Png, 0))
            .clean()
            .material()
            .clone()
    };
    for (mode, metallic, wanted) in [
        ("OPAQUE", 0.0, (AlphaMode::Blend, 0.25, Opacity::Solid)),
        ("MASK", 0.0, (AlphaMode::Blend, 0.25, Opacity::Cutout)),
        ("BLEND", 0.0, (AlphaMode::Blend, 0.125, Opacity::Cutout)),
        ("OPAQUE", 1.0, (AlphaMode::Opaque, 0.5, Opacity::Cutout)),
    ] {
        let Material {
            alpha,
            base,
            base_map,
            ..
        } = glass(mode, metallic, json!({"transmissionFactor": 1}));
        assert_eq!(
            (alpha, base.a, base_map.unwrap().texture.opacity()),
            wanted,
            "{mode} {metallic}"
        );
    }
    let patterned = glass(
        "OPAQUE",
        0.0,
        json!({"transmissionFactor": 1, "transmissionTexture": {"index": 0}}),
    );
    assert_eq!((patterned.alpha, patterned.base.a), (AlphaMode::Blend, 1.0));
    assert_eq!(
        patterned.opacity_map.unwrap().texture.opacity(),
        Opacity::Translucent
    );
}

#[test]
fn a_webp_texture_has_its_sampler_and_transform() {
    let mut file = Gltf::textured(json!({"uri": "fallback-that-is-not-read.png"}));
    let view = file.view(&picture(image::ImageFormat::WebP, 255));
    let image = file.add("images", json!({"bufferView": view}));
    file.json["textures"][0] =
        json!({"source": 0, "sampler": 0, "extensions": {"EXT_texture_webp": {"source": image}}});
    file.add(
        "samplers",
        json!({"magFilter": 9728, "minFilter": 9985, "wrapS": 33071, "wrapT": 33648}),
    );
    let transform =
        json!({"offset": [10, 20], "rotation": std::f64::consts::FRAC_PI_2, "scale": [2, 3]});
    file.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] =
        json!({"KHR_texture_transform": transform});
    let seen = file.glb().clean();
    let map = seen.material().base_map.as_ref().unwrap();
    assert_eq!(
        (map.texture.size(), seen.uv_at_bottom_left()),
        ([2, 1], Vec2::new(13.0, 20.0))
    );
    assert_eq!(map.sampler.wrap, [Wrap::Clamp, Wrap::Mirror]);
    assert_eq!(
        (map.sampler.magnify, map.sampler.minify),
        (Filter::Nearest, Filter::Linear)
    );
    assert_eq!(map.sampler.mipmaps, Some(Filter::Nearest));
}

#[test]
fn tangents_are_generated_for_a_normal_map_and_zero_normals_are_computed() {
    let mut file = Gltf::textured(json!({"uri": "t.png"}));
    file.json["materials"][0]["normalTexture"] = json!({"index": 0});
    let zeros = file.add(
        "accessors",
        json!({"componentType": FLOAT, "count": 4, "type": "VEC3"}),
    );
    file.primitive()["attributes"]["NORMAL"] = json!(zeros);
    let seen = file
        .glb()
        .beside("t.png", png())
        .repaired("normals are zero");
    let mesh = &seen.parts()[0].mesh;
    assert_eq!(
        (mesh.normals(), mesh.tangents()),
        (&[Vec3::Z; 4][..], &[[1.0, 0.0, 0.0, 1.0]; 4][..])
    );
}

#[test]
fn specular_glossiness_reflects_what_its_formulas_say() {
    const NAME: &str = "KHR_materials_pbrSpecularGlossiness";
    let file = |material| Gltf::textured(json!({})).with("materials", json!([material]));
    for (diffuse, specular) in [
        (Vec3::Y, Vec3::ZERO),
        (Vec3::ZERO, Vec3::new(1.0, 0.8, 0.3)),
        (Vec3::ONE, Vec3::ONE * 0.5),
    ] {
        let factors =
            json!({"diffuseFactor": diffuse, "specularFactor": specular, "glossinessFactor": 0.75});
        let seen = file(json!({"extensions": {NAME: factors}})).glb().clean();
        let Shading::MetallicRoughness {
            metallic,
            roughness: 0.25,
        } = seen.material().shading
        else {
            panic!()
        };
        let base = seen.material().base.rgb();
        assert!(
            (base * (1.0 - metallic)).abs_diff_eq(diffuse * (1.0 - specular.max_element()), 1e-5)
        );
        assert!(
            Vec3::splat(0.04)
                .lerp(base, metallic)
                .abs_diff_eq(specular.max(Vec3::splat(0.04)), 1e-5)
        );
    }
    let both = file(json!({
        "pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]},
        "extensions": {NAME: {"diffuseFactor": [0, 1, 0, 1], "specularFactor": [0, 0, 0]}},
    }));
    assert_eq!(both.glb().clean().material().base.rgb(), Vec3::X);
    assert_eq!(
        both.with("extensionsRequired", json!([NAME]))
            .glb()
            .clean()
            .material()
            .base
            .rgb(),
        Vec3::Y
    );
}

#[test]
fn a_later_minor_version_is_read_unless_it_says_that_it_cannot_be() {
    let file = |asset| Gltf::square().with("asset", asset).glb();
    assert_eq!(
        file(json!({"version": "2.7", "minVersion": "2.0"}))
            .clean()
            .area(),
        4.0
    );
    file(json!({"version": "2.7", "minVersion": "2.1"})).refused(&["version 2.1"]);
    file(json!({"version": "20.0"})).refused(&["version 20.0"]);
}

#[test]
fn of_two_members_with_one_name_the_later_counts() {
    let twice = Gltf::square()
        .embedded()
        .edited(|text| text.replace("\"mesh\": 0", "\"mesh\": 7, \"mesh\": 0"));
    assert_eq!(twice.clean().area(), 4.0);
}

#[test]
fn a_uri_is_tidied_before_it_is_read() {
    let file = Gltf::square();
    let shouted = file.embedded().edited(|text| {
        text.replace("data:", " DATA:")
            .replace("base64,", "BASE64,\\n")
    });
    assert_eq!(shouted.clean().area(), 4.0);
    assert_eq!(
        file.naming(" a\r\n\t.bin\n")
            .beside("a.bin", file.buffer.clone())
            .clean()
            .area(),
        4.0
    );
}

#[test]
fn vertex_colours_are_held_between_0_and_1() {
    let mut file = Gltf::square();
    let colours = file.floats("VEC3", &[2.0, -1.0, 0.5].repeat(4));
    file.primitive()["attributes"]["COLOR_0"] = json!(colours);
    assert_eq!(
        file.glb().clean().parts()[0].mesh.colours()[0],
        [1.0, 0.0, 0.5, 1.0]
    );
}

#[test]
fn every_way_to_lose_a_texture_is_warned_of_and_puts_a_glow_out() {
    let glowing = |map| {
        Gltf::textured(json!({})).with(
            "materials",
            json!([{"emissiveFactor": [1, 1, 1], "emissiveTexture": map}]),
        )
    };
    let file = glowing(json!({"index": 0}));
    let mut in_linear_light = std::io::Cursor::new(Vec::new());
    image::Rgb32FImage::new(1, 1)
        .write_to(&mut in_linear_light, image::ImageFormat::OpenExr)
        .unwrap();
    let naming = |uri| file.clone().with("images", json!([{"uri": uri}])).glb();
    for model in [
        file.glb(),
        glowing(json!({})).glb(),
        glowing(json!({"index": 9})).glb(),
        file.clone().with("textures", json!([{}])).glb(),
        file.clone().with("images", json!([])).glb(),
        file.clone()
            .with("images", json!([{"bufferView": 9}]))
            .glb(),
        naming("lost.png"),
        naming("a.exr").beside("a.exr", in_linear_light.into_inner()),
    ] {
        assert_eq!(
            model.repaired("is left out").material().emissive,
            Vec3::ZERO
        );
    }
    assert_eq!(
        naming("a.gif")
            .beside("a.gif", picture(image::ImageFormat::Gif, 255))
            .clean()
            .material()
            .emissive,
        Vec3::ONE
    );
}

#[test]
fn long_arrays_are_read_whole_whether_packed_or_strided() {
    let points: Vec<[f32; 3]> = (0..40_000)
        .map(|i| [i as f32, (i % 7) as f32, 0.0])
        .collect();
    for step in [1, 2] {
        let mut file = Gltf::square();
        let accessor = file.floats("VEC3", points.as_flattened());
        file.json["accessors"][accessor]["count"] = json!(points.len() / step);
        file.json["bufferViews"][accessor]["byteStride"] = json!(12 * step);
        *file.primitive() = json!({"attributes": {"POSITION": accessor}, "mode": 0});
        let wanted = points
            .iter()
            .step_by(step)
            .map(|&point| Vec3::from(point).as_dvec3());
        assert!(wanted.eq(file.glb().clean().corners(Topology::Points)));
    }
}
