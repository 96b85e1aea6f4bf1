//! Finding and decoding the images of textures.

use super::*;
use kawara::Colour;
use kawara::math::Vec3;
use kawara::scene::Opacity;

#[test]
fn a_missing_texture_is_white_and_is_reported() {
    let undefined = Dae::new().shader("lambert", &texture("diffuse", "ghost"));
    for (dae, name) in [
        (Dae::new().textured("lost.png"), "lost.png"),
        (undefined, "ghost"),
    ] {
        let scene = repaired(dae.load(), &["model.dae, line", name, "is left out"]);
        let material = &parts(&scene)[0].material;
        assert!(material.base == Colour::WHITE && material.base_map.is_none());
    }
    let emissive = material(
        Dae::new()
            .image("image", "lost.png")
            .shader("lambert", &texture("emission", "image")),
    );
    assert_eq!(emissive.emissive, Vec3::ZERO);
}

#[test]
fn image_formats_are_detected_from_their_contents() {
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

#[test]
fn every_way_to_name_a_textures_image_is_followed() {
    let with_surface = |contents: &str| {
        let mut dae = Dae::new()
            .image("image", "solid.png")
            .shader("lambert", &texture("diffuse", "s"));
        dae.profile += &format!(
            r#"<newparam sid="f"><surface>{contents}</surface></newparam>
            <newparam sid="s"><sampler2D><source>f</source></sampler2D></newparam>"#
        );
        dae
    };
    let naming = |name| {
        Dae::new()
            .image("image", "solid.png")
            .shader("lambert", &texture("diffuse", name))
    };
    for dae in [
        with_surface(r#"<init_planar><all ref="image"/></init_planar>"#),
        with_surface(
            r#"<init_from mip="1">smaller</init_from><init_from mip="0">image</init_from>"#,
        ),
        with_surface("<init_from>solid.png</init_from>"),
        naming("image-sampler"),
        naming("solid.png"),
    ] {
        let scene = dae.scene();
        let map = parts(&scene)[0].material.base_map.as_ref().unwrap();
        assert_eq!(map.texture.size(), [2, 1]);
    }
}
