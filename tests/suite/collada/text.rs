//! The same file, as it comes out of different editors, locales and C libraries.

use super::*;

#[test]
fn any_encoding_and_line_ending_gives_the_same_scene() {
    let text = Dae::new()
        .nodes(&format!(r#"<node name="Größe">{INSTANCE}</node>"#))
        .text();
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(bytes)
            .collect()
    };
    let forms: [Vec<u8>; 8] = [
        format!("\u{feff}{text}").into(),
        text.replace('\n', "\r\n").into(),
        format!("\n  {text}\0\0").into(),
        text.replace("?>", "?><!DOCTYPE COLLADA>")
            .replace("0  1", "0 <!-- next -->\t1")
            .into(),
        text.replace("utf-8", "utf-16").into(),
        text.replace("utf-8", "ISO-8859-1")
            .chars()
            .map(|character| character as u8)
            .collect(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for loaded in forms.map(load) {
        assert_eq!((area(&loaded.scene), loaded.warnings), (4.0, Vec::new()));
        assert!(loaded.scene.find("Größe").is_some());
    }
}

#[test]
fn numbers_may_be_spelt_in_many_ways() {
    for positions in [
        "-1. -1e0 0 +1 -.1E+1 -0 1 1 0 -1 1 0",
        "-1, -1, 0, 1, -1, 0, 1, 1, 0, -1,\u{a0}1, 0",
    ] {
        assert_eq!(area(&Dae::new().positions(positions).scene()), 4.0);
    }
    let commas = Dae::new()
        .asset(r#"<unit meter="0,5"/>"#)
        .placed("<scale>1,5 1,0 1</scale>");
    let scene = repaired(
        commas.positions("-1,0 -1 0 1 -1,0 0 1 1 0 -1 1 0").load(),
        &["line 2", "decimal commas"],
    );
    assert_eq!(area(&scene), 1.5);
    assert_says(
        Dae::new().positions("0,0,0 1,0,0 0,1,0").error(),
        &["line 5", "\"0,0,0\"", "not a number"],
    );
}

#[test]
fn unescaped_names_are_read_as_text() {
    for (written, name) in [
        ("Nuts & bolts &amp; &#65;", "Nuts & bolts & A"),
        ("<STL_BINARY>", "<STL_BINARY>"),
        ("a\x02b", "a b"),
    ] {
        let dae = Dae::new().nodes(&format!(
            r#"<!-- it's --><node name="{written}">{INSTANCE}</node>"#
        ));
        assert!(
            repaired(dae.load(), &["line 8", "plain text"])
                .find(name)
                .is_some(),
            "{name}"
        );
    }
}

#[test]
fn a_file_that_is_cut_off_anywhere_is_refused() {
    let text = Dae::new().text();
    for length in 0..text.trim_end().len() {
        assert_says(error(&text[..length]), &["model.dae"]);
    }
    assert_says(error(&text[..700]), &["cut off"]);
}

#[test]
fn other_formats_are_recognised_as_not_collada() {
    assert_says(error(""), &["empty"]);
    assert_says(error("<html></html>"), &["not COLLADA", "<html>"]);
    assert_says(
        error("version https://git-lfs"),
        &["not COLLADA", "git-lfs"],
    );
    assert_says(
        error(r#"<!DOCTYPE a [<!ENTITY b "c">]><COLLADA>&b;</COLLADA>"#),
        &["entity"],
    );
}

#[test]
fn messages_escape_control_characters_and_truncate_long_text() {
    let dangling = |url: &str| format!(r##"<instance_light url="#{url}"/>"##);
    let warning = |url: &str| Dae::new().placed(&dangling(url)).load().warnings[0].to_string();
    assert_says(warning("a\u{9b}2J&#10;b"), &["a\\u{9b}2J\\nb"]);
    assert!(warning(&"x".repeat(100_000)).len() < 2000);
    let many: String = (0..5000)
        .map(|number| dangling(&number.to_string()))
        .collect();
    assert_eq!(Dae::new().placed(&many).load().warnings.len(), 201);
}
