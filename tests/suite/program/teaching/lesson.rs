//! The lesson page. The test in Chromium runs with `cargo test --test suite chromium -- --ignored`.

use super::{Desk, ROOT, scene};
use kawara::explain::{Explainer, Subject};
use kawara::scene::View;
use kawara::{Renderer, Settings};
use serde_json::{Value, json};
use std::fs;
use std::process::Command;

const STEPS: [&str; 11] = [
    "model", "world", "view", "clip", "ndc", "screen", "tiles", "samples", "depth", "shading",
    "blending",
];
const MARK: [u8; 4] = [0xff, 0xc8, 0x3d, 255];
/// A name that would run a script if it were not kept as text.
const MARKUP: &str = "<img src=x onerror=alert(1)>\"'&amp;";

#[test]
fn the_triangle_is_marked_in_every_picture_of_it() {
    let loaded = kawara::import::load(
        format!("{ROOT}/scenes/course/yard.toml"),
        &Default::default(),
    )
    .unwrap();
    let (scene, settings): (_, &Settings) = (&loaded.scene, &loaded.settings.unwrap());
    let views = &[View {
        camera: scene.camera(loaded.camera.unwrap()).unwrap(),
        viewport: settings.picture(),
    }];
    let subjects = [
        (Subject::default(), "sail:0"),
        (
            Subject {
                vertex: "path:2".parse().ok(),
                ..Subject::default()
            },
            "path:0",
        ),
        (
            Subject {
                pixel: Some([420, 200]),
                ..Subject::default()
            },
            "crate:",
        ),
    ];
    for (subject, followed) in subjects {
        let lesson = Explainer {
            scene,
            views,
            settings,
        }
        .lesson(&mut Renderer::new(), &subject, [320, 200])
        .unwrap();
        assert!(lesson.subject.contains(followed), "{}", lesson.subject);
        assert_eq!(
            lesson
                .steps
                .iter()
                .map(|step| step.name)
                .collect::<Vec<_>>(),
            STEPS
        );
        for step in &lesson.steps {
            let marked = crate::program::count(&step.picture, MARK);
            assert!(marked > 30, "{followed} in {}: {marked}", step.name);
            assert!(
                fs::exists(format!("{ROOT}/{}", step.source)).unwrap(),
                "{}",
                step.source
            );
        }
    }
}

#[test]
fn any_scene_makes_a_lesson() {
    let desk = Desk::new();
    let cases = [
        (
            "[[mesh]]\npositions = [[0, 0, 0], [1, 1, 0]]\nlines = [[0, 1]]",
            "--size 1x1",
        ),
        (
            "[[mesh]]\npositions = [[0, 0, 0]]\npoints = [0]",
            "--size 90x30 --samples 1",
        ),
        ("[[emitter]]", "--size 64 --ortho 4"),
        (
            "[[shape]]\ntype = 'box'\nposition = [5e6, 0, 1e17]",
            "--size 64 --eye 0,0,0 --target 0,1,0",
        ),
    ];
    for (tables, options) in cases {
        desk.write_scene(tables);
        desk.succeed(&format!("explain scene.toml -o lesson.html {options}"));
    }
}

/// The page for the course's scene, in which the sail and the sun have markup for names.
fn page_with_markup(desk: &Desk) -> String {
    let yard = fs::read_to_string(format!("{ROOT}/scenes/course/yard.toml")).unwrap();
    let yard = yard
        .replace("\"sail\"", &format!("{MARKUP:?}"))
        .replace("\"sun\"", "'</script><script>alert(2)</script>'");
    fs::write(desk.path("a&b.toml"), yard).unwrap();
    desk.succeed("explain a&b.toml -o lesson.html");
    fs::read_to_string(desk.path("lesson.html")).unwrap()
}

#[test]
fn the_page_needs_no_other_file_and_names_stay_text() {
    let desk = Desk::new();
    let page = page_with_markup(&desk);
    assert!(page.contains("&lt;img src=x") && page.contains("<title>a&amp;b.toml"));
    let tags = [
        "<img",
        "<img alt=",
        "src=\"data:image/webp",
        "<script",
        "<link",
        "url(",
    ]
    .map(|tag| page.matches(tag).count());
    assert_eq!(tags, [STEPS.len(), STEPS.len(), STEPS.len(), 1, 0, 0]);

    let again = |options| {
        desk.succeed(&format!(
            "explain {} -o again.html --size 96x60 {options}",
            scene("course/panes.toml")
        ));
        fs::read(desk.path("again.html")).unwrap()
    };
    assert!(
        again("--threads 1") == again("--threads 3"),
        "one scene gives one page"
    );
}

/// Goes through the page as a reader would, and leaves what it saw as JSON in the title.
const READER: &str = r#"<script>
let alerts = 0;
window.alert = () => alerts++;
addEventListener("load", () => {
  const press = (key) => dispatchEvent(new KeyboardEvent("keydown", { key }));
  const shown = () => [...document.querySelectorAll("section")].filter((step) => step.offsetHeight > 0);
  const where = () => shown().map((step) => step.id).join();
  const steps = [...document.querySelectorAll("nav a")].map(() => {
    const [step, root] = [shown()[0], document.documentElement];
    const [image, numbers] = [step.querySelector("img"), step.querySelector(".numbers")];
    const seen = {
      name: where(),
      link: document.querySelector("[aria-current=step]").textContent,
      width: image.naturalWidth,
      beside: numbers.getBoundingClientRect().left >= image.getBoundingClientRect().right,
      fits: root.scrollWidth <= innerWidth && root.scrollHeight <= innerHeight && numbers.scrollWidth <= numbers.clientWidth,
    };
    press("ArrowRight");
    return seen;
  });
  const click = (id) => () => document.getElementById(id).click();
  const moves = [() => {}, click("back"), () => press("Home"), () => press("ArrowLeft"), click("next"), () => press("PageDown")];
  const visited = moves.map((move) => (move(), where()));
  const subject = document.querySelector("h1 small").textContent;
  document.title = encodeURIComponent(JSON.stringify({ steps, visited, subject, alerts, images: document.images.length }));
});
</script>"#;

#[test]
#[ignore = "needs Chromium"]
fn in_chromium_the_reader_steps_through_it() {
    let desk = Desk::new();
    let page = page_with_markup(&desk);
    fs::write(
        desk.path("read.html"),
        page.replacen("</head>", &format!("{READER}</head>"), 1),
    )
    .unwrap();
    for window in ["1920,1080", "1024,768"] {
        let mut chromium = Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
        chromium.args([
            "--headless",
            "--disable-gpu",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-quic",
        ]);
        chromium.args([
            "--disable-component-update",
            "--disable-sync",
            "--dump-dom",
            &format!("--window-size={window}"),
        ]);
        // Chromium will not start as root with its sandbox on.
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::uid(&fs::metadata(desk.path("read.html")).unwrap()) == 0
        {
            chromium.arg("--no-sandbox");
        }
        chromium
            .arg(format!("--user-data-dir={}", desk.path(window).display()))
            .arg(desk.path("read.html"));
        let dom = String::from_utf8(
            chromium
                .output()
                .expect("chromium is on PATH, or CHROMIUM names it")
                .stdout,
        )
        .unwrap();
        let title = dom
            .split_once("<title>")
            .and_then(|(_, rest)| rest.split_once("</title>"))
            .expect("the page loads")
            .0;
        let seen: Value = serde_json::from_slice(
            &percent_encoding::percent_decode_str(title).collect::<Vec<u8>>(),
        )
        .unwrap();

        let expected = STEPS.map(
            |name| json!({"name": name, "link": name, "width": 1280, "beside": true, "fits": true}),
        );
        assert_eq!(seen["steps"], json!(expected), "in a window of {window}");
        assert_eq!(
            seen["visited"],
            json!(["blending", "shading", "model", "model", "world", "view"])
        );
        assert_eq!(
            (&seen["alerts"], &seen["images"]),
            (&json!(0), &json!(STEPS.len()))
        );
        assert!(
            seen["subject"].as_str().unwrap().contains(MARKUP),
            "{}",
            seen["subject"]
        );
    }
}
