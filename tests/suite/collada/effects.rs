//! Shaders, samplers and transparency.

use super::*;
use kawara::Colour;
use kawara::Material;
use kawara::math::{Vec2, Vec3};
use kawara::scene::{AlphaMode, Filter, Opacity, Sampler, Wrap};
use kawara::shading::Shading;
use std::sync::Arc;

fn material(dae: Dae) -> Material {
    Material::clone(&parts(&dae.load().scene)[0].material)
}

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
    let wanted = Sampler {
        wrap: [Wrap::Mirror, Wrap::Clamp],
        mipmaps: Some(Filter::Nearest),
        ..Sampler::TRILINEAR
    };
    assert_eq!(
        (map.sampler, map.uv_transform),
        (wanted, [Vec2::X * 2.0, Vec2::Y, Vec2::ZERO])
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
    for (tool, mode, colour, factor, wanted) in [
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
            (wanted, wanted < 1.0),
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
fn a_lost_texture_is_white_and_is_named() {
    let undefined = Dae::new().shader("lambert", &texture("diffuse", "ghost"));
    for (dae, name) in [
        (Dae::new().textured("lost.png"), "lost.png"),
        (undefined, "ghost"),
    ] {
        let scene = repaired(dae.load(), &["model.dae, line", name, "is left out"]);
        let material = &parts(&scene)[0].material;
        assert!(material.base == Colour::WHITE && material.base_map.is_none());
    }
    let glow = material(
        Dae::new()
            .image("image", "lost.png")
            .shader("lambert", &texture("emission", "image")),
    );
    assert_eq!(glow.emissive, Vec3::ZERO);
}

#[test]
fn images_are_told_by_their_bytes() {
    let load = |name: &str, bytes: Vec<u8>| {
        let text = Dae::new().textured(name).text();
        load_bytes(
            "m.dae",
            text.as_bytes(),
            &files().with(name, bytes),
            &Options::default(),
        )
        .unwrap()
    };
    for format in [
        ImageFormat::Png,
        ImageFormat::Jpeg,
        ImageFormat::Bmp,
        ImageFormat::Tga,
        ImageFormat::WebP,
    ] {
        let name = if format == ImageFormat::Tga {
            "wrong.png"
        } else {
            "wrong.tga"
        };
        let scene = load(name, picture(&[[9, 9, 9, 255]; 5], format)).scene;
        assert_eq!(
            parts(&scene)[0]
                .material
                .base_map
                .as_ref()
                .unwrap()
                .texture
                .size(),
            [5, 1],
            "{format:?}"
        );
    }
    let unset_alpha = load("a.tga", picture(&[[9, 9, 9, 0]; 5], ImageFormat::Tga)).scene;
    assert_eq!(
        parts(&unset_alpha)[0]
            .material
            .base_map
            .as_ref()
            .unwrap()
            .texture
            .opacity(),
        Opacity::Solid
    );
    let unknown = b"8BPS\0\x01\0\0\0\0\0\0\xff\xff\xff\xff\x18\0".to_vec();
    assert_eq!(
        area(&repaired(
            load("layers.psd", unknown),
            &["layers.psd", "is left out"]
        )),
        4.0
    );
    for length in [0, 20, 45] {
        assert_eq!(
            area(&repaired(
                load("cut.png", png(90)[..length].into()),
                &["cut.png", "is left out"]
            )),
            4.0
        );
    }
}
