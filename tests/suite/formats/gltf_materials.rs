//! glTF's materials and textures.

use super::gltf_file::{FLOAT, Gltf};
use super::{picture, png};
use kawara::Material;
use kawara::math::{Vec2, Vec3};
use kawara::scene::{AlphaMode, Filter, Opacity, Wrap};
use kawara::shading::Shading;
use serde_json::{Value, json};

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
fn transmission_multiplies_the_coverage_of_the_alpha_mode() {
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
    for (mode, metallic, expected) in [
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
            expected,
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
fn specular_glossiness_keeps_its_diffuse_colour_and_f0() {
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
    let base = both.glb().clean().material().base;
    assert_eq!(base.rgb(), Vec3::Y, "the extension takes precedence");
}

#[test]
fn a_missing_emissive_texture_gives_a_warning_and_no_emission() {
    let emissive_material = |map| {
        Gltf::textured(json!({})).with(
            "materials",
            json!([{"emissiveFactor": [1, 1, 1], "emissiveTexture": map}]),
        )
    };
    let file = emissive_material(json!({"index": 0}));
    let mut in_linear_light = std::io::Cursor::new(Vec::new());
    image::Rgb32FImage::new(1, 1)
        .write_to(&mut in_linear_light, image::ImageFormat::OpenExr)
        .unwrap();
    let naming = |uri| file.clone().with("images", json!([{"uri": uri}])).glb();
    for model in [
        file.glb(),
        emissive_material(json!({})).glb(),
        emissive_material(json!({"index": 9})).glb(),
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
fn a_base_colour_from_0_to_255_is_scaled() {
    let with_colour = |colour: [f32; 4]| {
        Gltf::lit(
            json!({"pbrMetallicRoughness": {"baseColorFactor": colour}}),
            &[],
        )
        .glb()
    };
    for alpha in [1.0, 255.0] {
        let seen = with_colour([255.0, 51.0, 0.0, alpha]).repaired("0 to 255");
        assert_eq!(seen.material().base.to_array(), [1.0, 0.2, 0.0, 1.0]);
    }
    assert_eq!(
        with_colour([2.0, 0.5, 0.0, 1.0]).clean().material().base.g,
        0.5
    );
}

#[test]
fn an_ignored_extension_gets_one_warning_if_it_would_change_the_picture() {
    for (name, active, inactive) in [
        (
            "KHR_materials_sheen",
            json!({"sheenColorFactor": [0, 0, 0.5]}),
            json!({"sheenColorFactor": [0, 0, 0]}),
        ),
        (
            "KHR_materials_clearcoat",
            json!({"clearcoatFactor": 1}),
            json!({"clearcoatRoughnessFactor": 1}),
        ),
        (
            "KHR_materials_iridescence",
            json!({"iridescenceFactor": 1}),
            json!({}),
        ),
        (
            "KHR_materials_volume",
            json!({"thicknessFactor": 1}),
            json!({"thicknessFactor": 0}),
        ),
        (
            "KHR_materials_anisotropy",
            json!({"anisotropyStrength": 1}),
            json!({}),
        ),
        (
            "KHR_materials_specular",
            json!({"specularFactor": 0}),
            json!({"specularColorFactor": [1, 1, 1]}),
        ),
        (
            "KHR_materials_ior",
            json!({"ior": 2.4}),
            json!({"ior": 1.5}),
        ),
        ("VENDOR_materials_fur", json!({}), json!(null)),
    ] {
        let material = |values: &Value| json!({"extensions": {name: values}});
        let mut file = Gltf::lit(material(&inactive), &[]);
        file.add("materials", material(&active));
        file.add("materials", material(&active));
        file.glb().clean();
        let primitives = [1, 2].map(
            |material| json!({"attributes": {"POSITION": 0}, "indices": 2, "material": material}),
        );
        file.json["meshes"][0]["primitives"] = json!(primitives);
        file.glb().repaired(name);
    }

    let with_variant = |material: usize| {
        let mut file = Gltf::lit(json!({}), &[]);
        file.primitive()["extensions"] = json!({"KHR_materials_variants": {"mappings": [{"material": material, "variants": [0]}]}});
        file.glb()
    };
    with_variant(0).clean();
    with_variant(1).repaired("KHR_materials_variants");
    let on_node = |name: &str| {
        Gltf::square()
            .with("nodes", json!([{"mesh": 0, "extensions": {name: {}}}]))
            .glb()
    };
    on_node("KHR_xmp_json_ld").clean();
    on_node("VENDOR_billboard").repaired("VENDOR_billboard");
}
