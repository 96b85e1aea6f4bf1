//! Small files that would need much memory or time.

use super::*;
use kawara::import::{ImportError, Limit, LimitSetting, Limits};

fn load_within(text: &str, limits: Limits) -> Result<Loaded, ImportError> {
    load_bytes(
        "model.dae",
        text.as_bytes(),
        &files(),
        &Options {
            limits,
            ..Options::default()
        },
    )
}

/// Library nodes that each instance the next `copies` times.
fn nested_instances(levels: usize, copies: usize) -> Dae {
    let level = |n| {
        format!(
            r#"<node id="n{n}">{}</node>"#,
            format!(r##"<instance_node url="#n{}"/>"##, n + 1).repeat(copies)
        )
    };
    let library = (0..levels).map(level).collect::<String>()
        + &format!(r#"<node id="n{levels}">{INSTANCE}</node>"#);
    Dae::new()
        .library("nodes", &library)
        .nodes(r##"<node><instance_node url="#n0"/></node>"##)
}

fn nested_elements(levels: usize) -> Dae {
    Dae::new().nodes(&("<node>".repeat(levels) + INSTANCE + &"</node>".repeat(levels)))
}

#[test]
fn each_limit_refuses_names_itself_and_can_be_raised() {
    let text = nested_instances(2, 3).textured("solid.png").text();
    for (limit, needed) in [
        (Limit::FileSize, text.len()),
        (Limit::Elements, text.matches(['<', '=']).count()),
        (Limit::Nesting, 8),
        (Limit::Instances, 24),
        (Limit::Triangles, 2),
        (Limit::DrawnTriangles, 18),
        (Limit::Texels, 2),
        (Limit::TotalTexels, 2),
    ] {
        let within = |value: usize| load_within(&text, Limits::default().with(limit, value as u64));
        assert_says(
            within(needed - 1).unwrap_err(),
            &["the limit of", &format!("--limit {limit}=")],
        );
        assert_eq!(area(&within(needed).unwrap().scene), 36.0);
    }
}

#[test]
fn limits_are_set_by_name() {
    for limit in Limit::all() {
        assert_eq!(
            format!("{limit}=1.5M").parse(),
            Ok(LimitSetting {
                limit,
                value: 1_500_000
            })
        );
    }
    for wrong in ["triangles", "triangles=-1", "triangles=nan", "squares=4"] {
        assert_says(
            wrong.parse::<LimitSetting>().unwrap_err(),
            &[wrong, "file-size"],
        );
    }
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let limits = Limits::default().with(Limit::Nesting, u64::MAX);
    for text in [
        nested_elements(30_000).text(),
        nested_instances(30_000, 1).text(),
    ] {
        assert_says(error(&text), &["--limit nesting="]);
        let small_stack = std::thread::Builder::new().stack_size(256 << 10);
        let loading = small_stack.spawn(move || area(&load_within(&text, limits).unwrap().scene));
        assert_eq!(loading.unwrap().join().unwrap(), 4.0);
    }
}

#[test]
fn reading_one_array_again_and_again_is_counted() {
    let accessor =
        |n| format!(r##"<source id="s{n}"><accessor source="#p-a" stride="3"/></source>"##);
    let primitive = |n| {
        format!(
            "<triangles>{VERTEX}{}<p>0 1 2</p></triangles>",
            input("NORMAL", &format!("s{n}"), 0)
        )
    };
    let mesh = (0..200).map(|n| accessor(n) + &primitive(n)).collect();
    let text = Dae {
        mesh,
        ..Dae::new().positions(&"1 2 3 ".repeat(2000))
    }
    .text();
    let error = load_within(
        &text,
        Limits::default().with(Limit::UnpackedSize, 1_000_000),
    )
    .unwrap_err();
    assert_says(error, &["--limit unpacked-size="]);
}

#[cfg(all(feature = "cli", target_os = "linux"))]
#[test]
fn the_default_limits_refuse_before_two_gigabytes_are_taken() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let write = |name: &str, bytes: &[u8]| std::fs::write(path(name), bytes).unwrap();
    write("instances.dae", nested_instances(70, 10).text().as_bytes());
    write("nesting.dae", nested_elements(100_000).text().as_bytes());
    write(
        "elements.dae",
        Dae::new().nodes(&"<".repeat(17_000_000)).text().as_bytes(),
    );
    write(
        "texels.dae",
        Dae::new().textured("huge.tga").text().as_bytes(),
    );
    write(
        "huge.tga",
        b"\0\0\x0a\0\0\0\0\0\0\0\0\0\xff\xff\xff\xff\x20\x08",
    );
    std::fs::File::create(path("file-size.dae"))
        .unwrap()
        .set_len(3 << 30)
        .unwrap();
    let mut archive = archives::zip(&[("m.dae", b"")]);
    let directory = archive
        .windows(4)
        .rposition(|bytes| bytes == b"PK\x01\x02")
        .unwrap();
    archive[directory + 27] = 0xf0;
    write("unpacked-size.zae", &archive);

    for name in [
        "instances.dae",
        "nesting.dae",
        "elements.dae",
        "texels.dae",
        "file-size.dae",
        "unpacked-size.zae",
    ] {
        let mut shell = std::process::Command::new("sh");
        shell.args([
            "-c",
            r#"ulimit -v 2000000 && exec "$0" info "$1""#,
            env!("CARGO_BIN_EXE_kawara"),
        ]);
        let output = shell
            .arg(path(name))
            .env("RAYON_NUM_THREADS", "2")
            .output()
            .unwrap();
        assert_says(
            String::from_utf8_lossy(&output.stderr),
            &[&format!("--limit {}=", &name[..name.len() - 4])],
        );
        assert_eq!(output.status.code(), Some(2));
    }
}
