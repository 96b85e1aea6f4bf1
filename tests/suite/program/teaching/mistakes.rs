//! The classic mistakes, in the order that a student would meet them: `render` first, then whatever its output suggests.

use super::{Desk, FLAT, ROOT, scene};
use std::fs;

/// Each scene; what `render`, `explain` and the suggested follow-up must say; and the edit that corrects it.
const MISTAKES: [(&str, [&str; 3], [&str; 2]); 5] = [
    (
        "facing-away",
        ["behind the camera"; 3],
        ["look_at = [0, 0, -8]", "look_at = [0, 0, 0]"],
    ),
    (
        "winding",
        [
            "reverse the winding",
            "only back faces",
            "culled as a back face",
        ],
        ["[[0, 2, 1]]", "[[0, 1, 2]]"],
    ),
    (
        "near-plane",
        ["nearer than the near plane"; 3],
        ["near = 5", "near = 1"],
    ),
    (
        "zero-scale",
        ["a scale of 0"; 3],
        ["scale = 0", "scale = 1"],
    ),
    (
        "no-light",
        ["the scene has no light"; 3],
        ["far = 100", "far = 100\n[[light]]\ntype = 'directional'"],
    ),
];

#[test]
fn each_is_named_by_render_and_by_explain_and_no_other_is() {
    let desk = Desk::new();
    for (name, said, [wrong, right]) in MISTAKES {
        let input = scene(&format!("mistakes/{name}.toml"));
        let warned = desk.succeed(&format!("render {input} -o drawn.png")).err;
        let overview = desk.succeed(&format!("explain {input}")).out;
        let suggested = overview
            .lines()
            .map(str::trim)
            .filter(|line| line.starts_with("--"));
        let follow = |line: &str| {
            desk.succeed(&format!(
                "explain {input} {}",
                line.split("   ").next().unwrap()
            ))
            .out
        };
        let closer: String = suggested.map(follow).collect();
        for (stage, output) in [warned, overview, closer].iter().enumerate() {
            let output = output.split_whitespace().collect::<Vec<_>>().join(" ");
            let blamed = MISTAKES
                .iter()
                .filter(|other| output.contains(other.1[stage]))
                .map(|other| other.0);
            assert_eq!(
                blamed.collect::<Vec<_>>(),
                [name],
                "{:?} in {output}",
                said[stage]
            );
        }
        desk.succeed(&format!("explain {input} -o lesson.html --size 64x40"));
        assert!(
            fs::read_to_string(desk.path("lesson.html"))
                .unwrap()
                .contains(said[0]),
            "the lesson on {name}"
        );

        let source = fs::read_to_string(format!("{ROOT}/scenes/mistakes/{name}.toml")).unwrap();
        fs::write(desk.path("corrected.toml"), source.replace(wrong, right)).unwrap();
        assert_eq!(
            desk.succeed("render corrected.toml -o drawn.png").err,
            "",
            "{name}"
        );
        let [red, _, blue, _] = desk.picture("drawn.png")[(320, 200)].0;
        assert!(
            red > 150 && blue < 100,
            "the sail shows once {name} is corrected"
        );
    }
}

#[test]
fn a_black_picture_is_distinguished_from_a_black_object() {
    let desk = Desk::new();
    let warning = |colour: &str, light: &str, output: &str| {
        desk.write_scene(&format!(
            "[[shape]]\ntype = 'box'\nsize = 20\nmaterial.colour = '{colour}'\n[[light]]\ntype = 'directional'\n{light}"
        ));
        desk.succeed(&format!("render scene.toml --size 64 {FLAT} -o {output}"))
            .err
    };
    assert!(warning("red", "direction = [0, 0, -1]", "a.png").contains("no light reaches"));
    assert!(
        warning("red", "direction = [0, 0, -1]", "a.gif --frames 2").contains("no light reaches")
    );
    assert!(warning("red", "intensity = 0", "a.jpg").contains("intensity of 0"));
    assert_eq!(warning("black", "", "a.png"), "");
    assert_eq!(warning("red", "", "a.png --background black"), "");
}

#[test]
fn one_missing_object_among_others_is_explained() {
    let desk = Desk::new();
    let places = [
        ("seen", "[0, 0, 0]", 32),
        ("hidden", "[0, 0, 20]", 1),
        ("aside", "[99, 0, 0]", 1),
        ("behind", "[0, 0, -99]", 1),
        ("flat", "[0, 0, 0]", 0),
    ];
    let shape = |(name, at, scale)| {
        format!("[[shape]]\ntype = 'box'\nname = '{name}'\nposition = {at}\nscale = {scale}\n")
    };
    desk.write_scene(&places.map(shape).concat());
    let overview = desk.explained(&format!("scene.toml --size 64 {FLAT}"));
    let causes = [
        "fills 25.0%",
        "hidden behind others",
        "outside the view",
        "behind the camera",
        "scale of 0",
    ];
    for ((name, ..), cause) in places.into_iter().zip(causes) {
        let object = overview["objects"]
            .as_array()
            .unwrap()
            .iter()
            .find(|object| object["name"] == name)
            .unwrap();
        assert!(object["fate"].as_str().unwrap().contains(cause), "{object}");
    }
}
