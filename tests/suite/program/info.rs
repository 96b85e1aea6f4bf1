//! `kawara info`.

use super::{Desk, cube, sliding_cube};
use serde_json::{Value, json};

#[test]
fn it_tells_what_is_in_the_file_and_what_was_repaired() {
    let (desk, mut gltf) = (Desk::new(), sliding_cube());
    gltf["nodes"][0]["children"] = json!([3]);
    gltf["nodes"]
        .as_array_mut()
        .unwrap()
        .push(json!({"name": "twin", "mesh": 0, "translation": [0, 3, 0]}));
    (gltf["images"], gltf["textures"]) = (json!([{"uri": "lost.png"}]), json!([{"source": 0}]));
    gltf["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": 0});
    desk.write("twins.gltf", &gltf);

    let info: Value = serde_json::from_str(&desk.succeed("info twins.gltf --json").out).unwrap();
    assert_eq!(
        [
            &info["counts"]["triangles"],
            &info["counts"]["objects"],
            &info["counts"]["meshes"]
        ],
        [24, 6, 3]
    );
    assert_eq!(
        [&info["bounds"]["min"], &info["bounds"]["max"]],
        [&json!([-1.0, -1.0, -1.0]), &json!([1.0, 4.0, 1.0])]
    );
    assert_eq!(
        (&info["cameras"][1]["name"], &info["cameras"][1]["eye"]),
        (&json!("side"), &json!([6.0, 0.0, 0.0]))
    );
    assert_eq!(
        (
            &info["animations"][0]["name"],
            &info["animations"][0]["seconds"]
        ),
        (&json!("slide"), &json!(1.0))
    );
    assert!(
        info["repairs"]
            .as_array()
            .unwrap()
            .iter()
            .any(|repair| repair.as_str().unwrap().contains("lost.png"))
    );

    let text = desk.succeed("info twins.gltf").out;
    for line in [
        "right-handed, y up",
        "24 triangles",
        "-1,-1,-1 to 1,4,1",
        "\n  cube: 12 triangles, material 0 1 2\n    twin: 12 triangles",
        "1 green: unlit, #00ff00, opaque",
        "1 side: perspective, 45.837° high, at 6,0,0 looking along -1,0,0",
        "0 slide: 1 s",
        "lost.png",
    ] {
        assert!(text.contains(line), "no {line:?} in:\n{text}");
    }
}

#[test]
fn long_lists_are_cut_unless_all_is_asked_for() {
    let (desk, mut gltf) = (Desk::new(), cube());
    gltf["nodes"] = (0..100)
        .map(|number| json!({"name": format!("n{number}")}))
        .collect();
    gltf["scenes"][0]["nodes"] = (0..100).collect();
    desk.write("many.gltf", &gltf);
    let cut = desk.succeed("info many.gltf").out;
    assert!(
        cut.contains("and 60 more") && cut.contains("nothing") && !cut.contains("n99"),
        "{cut}"
    );
    assert!(desk.succeed("info many.gltf --all").out.contains("n99"));
}

#[test]
fn names_stay_text() {
    let (desk, mut gltf, name) = (Desk::new(), cube(), "a\u{1b}[2J\nerror: b\u{9b}\u{202e}é");
    gltf["nodes"][1]["name"] = name.into();
    desk.write("odd.gltf", &gltf);
    let json = desk.succeed("info odd.gltf --json").out;
    assert_eq!(
        serde_json::from_str::<Value>(&json).unwrap()["cameras"][0]["name"],
        name
    );
    for printed in [
        json,
        desk.succeed("info odd.gltf").out,
        desk.run("render odd.gltf -o a.png --camera 9").err,
    ] {
        assert!(
            printed.contains('é') && !printed.contains(['\u{1b}', '\u{9b}', '\u{202e}']),
            "{printed:?}"
        );
        assert!(!printed.contains("\nerror: b"), "{printed:?}");
    }
}
