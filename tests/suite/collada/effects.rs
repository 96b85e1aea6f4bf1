//! Shaders, samplers and transparency.

use super::*;
use kawara::Colour;
use kawara::math::{Vec2, Vec3};
use kawara::scene::{AlphaMode, Filter, Opacity, Sampler, Wrap};
use kawara::shading::Shading;
use std::sync::Arc;

fn colour(channel: &str, colour: &str) -> String {
    format!("<{channel}><color>{colour}</color></{channel}>")
}

fn float(channel: &str, number: f32) -> String {
    format!("<{channel}><float>{number}</float></{channel}>")
}

/// An empty mode is left out.
fn transparent(mode: &str, contents: &str, factor: Option<f32>) -> String {
    let factor = factor
        .map(|factor| float("transparency", factor))
        .unwrap_or_default();
    format!(r#"<transparent opaque="{mode}">{contents}</transparent>{factor}"#)
        .replace(r#" opaque="""#, "")
}

#[test]
fn each_shader_takes_its_srgb_colours() {
    let all = colour("diffuse", "0.5 0 1 0")
        + &colour("specular", "0 1 0")
        + &colour("emission", "1 0 0 1");
    let shiny = all.clone() + &float("shininess", 8.0);
    let phong = material(Dae::new().shader("phong", &shiny));
    assert_eq!(
        (phong.base, phong.emissive, phong.alpha),
        (Colour::srgb(0.5, 0.0, 1.0), Vec3::X, AlphaMode::Opaque)
    );
    assert!(matches!(
        phong.shading,
        Shading::Phong {
            specular: Vec3::Y,
            shininess: 8.0
        }
    ));
    assert!(matches!(
        material(Dae::new().shader("blinn", &shiny)).shading,
        Shading::Blinn { shininess: 8.0, .. }
    ));
    assert!(matches!(
        material(Dae::new().shader("lambert", &shiny)).shading,
        Shading::Lambert
    ));
    assert!(matches!(
        material(Dae::new().shader("phong", &(all + &float("shininess", 0.0)))).shading,
        Shading::Lambert
    ));

    for channel in ["emission", "transparent"] {
        let constant = material(Dae::new().shader("constant", &colour(channel, "0 0 1 1")));
        assert!(matches!(constant.shading, Shading::Unlit));
        assert_eq!(
            (constant.base.rgb(), constant.emissive),
            (Vec3::Z, Vec3::ZERO)
        );
    }
}

#[test]
fn parameters_samplers_and_extras_reach_the_material() {
    let scene = load(SHAPES).scene;
    let material = &parts(&scene)[0].material;
    assert!(
        matches!(
            material.shading,
            Shading::Phong {
                specular: Vec3::X,
                ..
            }
        ),
        "setparam overrides newparam"
    );
    assert!(material.double_sided && material.normal_map.is_some());
    let map = material.base_map.as_ref().unwrap();
    let expected = Sampler {
        wrap: [Wrap::Mirror, Wrap::Clamp],
        mipmaps: Some(Filter::Nearest),
        ..Sampler::TRILINEAR
    };
    assert_eq!(
        (map.sampler, map.uv_transform),
        (expected, [Vec2::X * 2.0, Vec2::Y, Vec2::ZERO])
    );
}

#[test]
fn version_1_5_names_and_embeds_images_its_own_way() {
    let hex: String = png(7).iter().map(|byte| format!("{byte:02X}")).collect();
    for (contents, width) in [
        ("<ref>solid.png</ref>".into(), 2),
        (format!(r#"<hex format="PNG">{hex}</hex>"#), 7),
    ] {
        let mut dae = Dae::new()
            .image("image", &contents)
            .shader("lambert", &texture("diffuse", "s"));
        dae.profile += r##"<newparam sid="s"><sampler2D><instance_image url="#image"/>
            <minfilter>NEAREST</minfilter><magfilter>NEAREST</magfilter><mipfilter>NONE</mipfilter></sampler2D></newparam>"##;
        let map = material(dae).base_map.unwrap();
        assert_eq!(
            (map.texture.size()[0], map.sampler),
            (width, Sampler::NEAREST)
        );
    }
}

#[test]
fn a_texture_uses_the_set_that_it_is_bound_to() {
    let sets = [7, 100]
        .map(|set| input("TEXCOORD", "p", 0).replace("/>", &format!(r#" set="{set}"/>"#)))
        .concat();
    let bound = |set| {
        let bind = format!(
            r#"<bind_vertex_input semantic="UV" input_semantic="TEXCOORD" input_set="{set}"/></instance_m"#
        );
        format!("<node>{}</node>", INSTANCE.replace("</instance_m", &bind))
    };
    let dae = Dae::new()
        .textured("solid.png")
        .primitive("triangles", &(sets + "<p>0 1 2</p>"));
    let scene = dae.nodes(&[100, 7, 5].map(bound).concat()).scene();
    let maps: Vec<_> = parts(&scene)
        .iter()
        .map(|part| part.material.base_map.as_ref().unwrap())
        .collect();
    assert_eq!(
        maps.iter().map(|map| map.uv_set).collect::<Vec<_>>(),
        [1, 0, 0]
    );
    assert!(Arc::ptr_eq(&maps[0].texture, &maps[1].texture));
}

#[test]
fn a_geometry_can_be_double_sided() {
    let extra = "</mesh><extra><technique><double_sided>1</double_sided></technique></extra>";
    assert!(
        parts(&load(Dae::new().text().replace("</mesh>", extra)).scene)[0]
            .material
            .double_sided
    );
    assert!(!material(Dae::new()).double_sided);
}

#[test]
fn opacity_follows_the_mode_and_the_exporter() {
    for (tool, mode, colour, factor, expected) in [
        ("", "A_ONE", "0 0 0 0.5", Some(0.5), 0.25),
        ("", "A_ONE", "0 0 0 1", None, 1.0),
        ("", "A_ONE", "1 1 1 1", Some(0.125), 0.125),
        ("", "A_ZERO", "0 0 0 0.5", Some(0.5), 0.75),
        ("", "RGB_ONE", "0.5 0.5 0.5 1", Some(0.5), 0.25),
        ("", "RGB_ZERO", "0.25 0.25 0.25 0", None, 0.75),
        ("", "RGB_ZERO", "1 1 1 1", Some(0.0), 1.0),
        ("", "", "0 0 0 1", Some(0.25), 0.25),
        ("", "", "1 1 1 1", Some(0.0), 1.0),
        ("Google SketchUp 6.0.515", "", "1 1 1 1", Some(0.25), 0.75),
        ("Google SketchUp 7.0.1", "A_ONE", "1 1 1 1", Some(0.0), 1.0),
        (
            "Google SketchUp 7.1.6",
            "A_ONE",
            "1 1 1 1",
            Some(0.25),
            0.25,
        ),
        ("SketchUp 15.3", "A_ONE", "1 1 1 1", Some(0.25), 0.25),
        ("FBX COLLADA exporter", "", "1 1 1 1", Some(0.25), 0.75),
        (
            "FBX COLLADA exporter",
            "RGB_ZERO",
            "1 1 1 1",
            Some(0.25),
            0.75,
        ),
        (
            "FBX COLLADA exporter",
            "RGB_ZERO",
            "1 1 1 1",
            Some(1.0),
            1.0,
        ),
    ] {
        let shader = transparent(mode, &format!("<color>{colour}</color>"), factor);
        let material = material(Dae::new().written_by(tool).shader("lambert", &shader));
        assert_eq!(
            (material.base.a, material.alpha.is_blended()),
            (expected, expected < 1.0),
            "{tool} {shader}"
        );
    }
    assert_eq!(
        material(Dae::new().shader("lambert", &float("transparency", 0.25)))
            .base
            .a,
        0.25
    );
}

#[test]
fn a_textures_alpha_counts_once_and_only_when_asked() {
    let with = |base: &str, mode: &str, opacity: &str| {
        let shader =
            texture("diffuse", "a") + &transparent(mode, r#"<texture texture="b"/>"#, None);
        let material = material(
            Dae::new()
                .image("a", base)
                .image("b", opacity)
                .shader("lambert", &shader),
        );
        (
            material.alpha,
            material.base_map.unwrap().texture.opacity(),
            material.opacity_map.is_some(),
        )
    };
    let mask = AlphaMode::Mask(0.5);
    assert_eq!(
        with("misty.png", "A_ONE", "misty.png"),
        (AlphaMode::Blend, Opacity::Translucent, false)
    );
    assert_eq!(
        with("cutout.png", "RGB_ZERO", "cutout.png"),
        (mask, Opacity::Cutout, false)
    );
    assert_eq!(
        with("solid.png", "A_ONE", "solid.png"),
        (AlphaMode::Opaque, Opacity::Solid, false)
    );
    assert_eq!(
        with("misty.png", "A_ONE", "mask.png"),
        (mask, Opacity::Solid, true)
    );
    assert_eq!(
        with("solid.png", "RGB_ZERO", "mask.png"),
        (mask, Opacity::Solid, true)
    );
    assert_eq!(
        with("solid.png", "RGB_ZERO", "lost.png").0,
        AlphaMode::Opaque
    );

    assert_eq!(
        material(Dae::new().textured("misty.png")).alpha,
        AlphaMode::Opaque
    );
    assert_eq!(
        material(Dae::new().textured("misty.png").written_by("SketchUp 21.0")).alpha,
        AlphaMode::Blend
    );
}

#[test]
fn a_blinn_shininess_up_to_1_is_a_roughness_except_from_3ds_max() {
    let exponent = |tool: &str, shininess| {
        let shader = colour("specular", "1 1 1") + &float("shininess", shininess);
        match material(Dae::new().written_by(tool).shader("blinn", &shader)).shading {
            Shading::Blinn { shininess, .. } => shininess.round(),
            other => panic!("{other:?}"),
        }
    };
    assert_eq!(
        [0.1, 0.5, 0.9].map(|it| exponent("", it)),
        [198.0, 6.0, 1.0]
    );
    assert_eq!(
        exponent("3dsMax 11 - Feeling ColladaMax v3.05B", 0.25),
        32.0
    );
}

#[test]
fn colours_are_read_in_the_exporters_range_and_colour_space() {
    let diffuse = |tool, values| {
        Dae::new()
            .written_by(tool)
            .shader("lambert", &colour("diffuse", values))
    };
    let srgb = Colour::srgb(1.0, 0.2, 0.0);
    assert_eq!(
        material(diffuse("Blender 3.6.2", "1 0.2 0 1")).base,
        Colour::linear(1.0, 0.2, 0.0)
    );
    assert_eq!(material(diffuse("Blender v:249", "1 0.2 0 1")).base, srgb);
    let scene = repaired(diffuse("", "255 51 0 255").load(), &["0 to 255"]);
    assert_eq!(parts(&scene)[0].material.base, srgb);
}

#[test]
fn a_default_ambient_colour_is_replaced_by_the_diffuse_colour() {
    let ambient = |values, has_ambient_light| {
        let light = r#"<light id="l"><technique_common><ambient/></technique_common></light>"#;
        let instance = if has_ambient_light {
            r##"<instance_light url="#l"/>"##
        } else {
            ""
        };
        let shader = colour("ambient", values) + &colour("diffuse", "1 1 1");
        material(
            Dae::new()
                .library("lights", light)
                .placed(instance)
                .shader("lambert", &shader),
        )
        .ambient
    };
    assert_eq!(
        [ambient("0 0 0 1", true), ambient("0.1 0.1 0.1 1", false)],
        [None; 2]
    );
    assert_eq!(ambient("1 0 0 1", false), Some(Vec3::X));
    assert_eq!(
        ambient("0.1 0.1 0.1 1", true),
        Some(Colour::srgb(0.1, 0.1, 0.1).rgb())
    );
}

#[test]
fn an_ignored_feature_gets_one_warning_if_it_would_change_the_picture() {
    let with = |contents: String| {
        let dae = Dae::new().image("a", "solid.png").image("b", "mask.png");
        dae.shader("phong", &(texture("diffuse", "a") + &contents))
    };
    let mirror = |factor| colour("reflective", "1 1 1") + &float("reflectivity", factor);
    let glass = |opacity| float("transparency", opacity) + &float("index_of_refraction", 1.5);
    for (active, inactive, words) in [
        (mirror(0.5), mirror(0.0), "<reflective>"),
        (glass(0.5), glass(1.0), "refraction"),
        (
            texture("ambient", "b"),
            texture("ambient", "a"),
            "<ambient>",
        ),
        (
            texture("shininess", "b"),
            float("shininess", 9.0),
            "<shininess>",
        ),
    ] {
        repaired(with(active).load(), &[words, "not supported"]);
        with(inactive).scene();
    }
    let other_profile = Dae::new()
        .text()
        .replace("</profile_COMMON>", "</profile_COMMON><profile_GLSL/>");
    repaired(load(other_profile), &["shader profile"]);

    let only_ambient = Dae::new()
        .image("a", "solid.png")
        .shader("phong", &texture("ambient", "a"));
    let scene = repaired(only_ambient.load(), &["used as diffuse"]);
    assert!(parts(&scene)[0].material.base_map.is_some());
}
