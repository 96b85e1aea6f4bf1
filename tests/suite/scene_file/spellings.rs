//! Other spellings and synonyms of keys and values.

use super::load;
use kawara::{Picture, Renderer, Settings};

const DOCUMENTED: &str = "
[render]
background = 'grey'
[[shape]]
type = 'box'
position = [1, 0, 0]
material = { colour = 'red', double_sided = true, shading = 'metallic-roughness' }
[[shape]]
type = 'disc'
[[terrain]]
grid = 3
size = [4, 1, 4]
colours = ['green']
cliff_colour = 'dimgrey'
[[light]]
type = 'directional'
look_at = [0, -1, 1]
[[overlay]]
type = 'rectangle'
size = 4
anchor = 'centre'
align = 'top-left'
";

fn draw(text: &str) -> Picture {
    let loaded = load(text).unwrap_or_else(|error| panic!("{error}"));
    let settings = Settings {
        width: 48,
        height: 48,
        ..loaded.settings.unwrap()
    };
    Renderer::new()
        .render(&loaded.scene, &loaded.scene.framed_camera(1.0), &settings)
        .unwrap()
}

#[test]
fn each_variant_draws_the_same_picture() {
    let expected = draw(DOCUMENTED);
    for (documented, variant) in [
        ("colour", "color"),
        ("centre", "center"),
        ("grey", "gray"),
        ("'disc'", "'disk'"),
        ("'box'", "'cube'"),
        ("'box'", "'Box'"),
        ("position", "center"),
        ("double_sided", "doubleSided"),
        ("double_sided", "two-sided"),
        ("metallic-roughness", "metallic_roughness"),
        ("top-left", "top left"),
        ("[[shape]]", "[[shapes]]"),
        ("look_at", "target"),
        ("directional", "sun"),
        ("background", "background_color"),
    ] {
        assert!(DOCUMENTED.contains(documented));
        assert!(
            draw(&DOCUMENTED.replace(documented, variant)) == expected,
            "{variant}"
        );
    }
}

#[test]
fn two_spellings_of_one_key_are_an_error() {
    for (text, keys) in [
        (
            "[material.a]\ncolour = 'red'\ncolor = 'red'",
            "`colour` and `color`",
        ),
        (
            "[[group]]\npos = [0, 0, 0]\nposition = [1, 0, 0]",
            "`pos` and `position`",
        ),
        ("[[group]]\n[[groups]]", "`group` and `groups`"),
    ] {
        let message = load(text).unwrap_err().to_string();
        assert!(
            message.contains(&format!("{keys} are the same key")),
            "{message}"
        );
    }
}

#[test]
fn the_users_own_names_are_not_respelt() {
    let scene = load("[material.color]\n[material.colour]\n[[shape]]\ntype = 'box'\nname = 'cube'\nmaterial = 'color'").unwrap().scene;
    let node = scene.node(scene.find("cube").unwrap()).unwrap();
    assert_eq!(node.parts[0].material.name, "color");
}

#[test]
fn a_colour_on_a_shape_is_short_for_a_material() {
    for colour in ["'red'", "'#00f8'"] {
        let short = format!("[[shape]]\ntype = 'cube'\ncolor = {colour}");
        let long = format!("[[shape]]\ntype = 'box'\nmaterial = {{ colour = {colour} }}");
        assert!(draw(&short) == draw(&long) && draw(&short) != draw("[[shape]]\ntype = 'box'"));
        assert!(load(&format!("{long}\ncolour = 'red'")).is_err());
    }
}
