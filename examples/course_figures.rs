//! Redraws every figure of the course from `scenes/course`: `cargo run --example course_figures`.

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use kawara::explain::{Explainer, Subject};
use kawara::pipeline::{Break, Breaks};
use kawara::scene::{Overlay, Place, Text, View};
use kawara::{Camera, Picture, Renderer, Scene, Settings, import, output};
use std::error::Error;
use std::path::Path;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const SIZE: [u32; 2] = [640, 400];

fn main() -> Result<()> {
    let renderer = &mut Renderer::new();
    let (scene, camera, settings) = open("yard")?;
    let explainer = Explainer {
        scene: &scene,
        views: &[View {
            camera,
            viewport: settings.picture(),
        }],
        settings: &settings,
    };
    let lessons = [
        (
            "sail:0",
            &["world", "view", "ndc", "screen", "samples", "depth"][..],
        ),
        ("path:0", &["clip"]),
    ];
    for (triangle, names) in lessons {
        let subject = Subject {
            triangle: Some(triangle.parse()?),
            pixel: Some([260, 235]),
            vertex: None,
        };
        for step in explainer
            .lesson(renderer, &subject, SIZE)?
            .steps
            .iter()
            .filter(|step| names.contains(&step.name))
        {
            save(step.name, &step.picture)?;
        }
    }

    let (scene, camera, settings) = open("turns")?;
    save("turns", &renderer.render(&scene, &camera, &settings)?)?;
    save(
        "perspective",
        &correct_and_broken(
            renderer,
            "tiles",
            Break::PerspectiveCorrection,
            "no perspective correction",
        )?,
    )?;
    save(
        "light",
        &correct_and_broken(renderer, "yard", Break::LinearLight, "not in linear light")?,
    )?;
    save(
        "order",
        &correct_and_broken(
            renderer,
            "panes",
            Break::PerPixelAlphaOrder,
            "sorted by object only",
        )?,
    )
}

/// Loads a scene of the course, with its camera and its settings.
fn open(name: &str) -> Result<(Scene, Camera, Settings)> {
    let loaded = import::load(
        Path::new(ROOT).join(format!("scenes/course/{name}.toml")),
        &Default::default(),
    )?;
    let camera = loaded
        .camera
        .and_then(|node| loaded.scene.camera(node))
        .ok_or("the scene has no camera")?;
    Ok((loaded.scene, camera, loaded.settings.unwrap_or_default()))
}

/// Two pictures side by side: the correct one, and one with a part of the pipeline switched off.
fn correct_and_broken(
    renderer: &mut Renderer,
    name: &str,
    part: Break,
    caption: &str,
) -> Result<Picture> {
    let (mut scene, camera, settings) = open(name)?;
    let (width, height) = (352, 220);
    let gap = 8;
    let mut pair = Picture::new(2 * width + gap, height);
    for (left, broken, caption) in [
        (0, Breaks::default(), "correct"),
        (width + gap, part.into(), caption),
    ] {
        let caption = Text {
            size: 14.0,
            background: "#10141d".parse()?,
            ..Text::new(caption)
        };
        scene.overlays = vec![Overlay::new(Place::picture([0.0, 0.0]), caption)];
        let picture = renderer.render(
            &scene,
            &camera,
            &Settings {
                width,
                height,
                broken,
                ..settings
            },
        )?;
        image::imageops::replace(&mut pair, &picture, left.into(), 0);
    }
    Ok(pair)
}

/// These files are shipped, so they are compressed harder than `output::save` would.
fn save(name: &str, picture: &Picture) -> Result<()> {
    let path = Path::new(ROOT).join(format!("docs/course/figures/{name}.png"));
    Ok(output::write_whole(path, |file| {
        let encoder =
            PngEncoder::new_with_quality(file, CompressionType::Best, FilterType::NoFilter);
        picture
            .write_with_encoder(encoder)
            .map_err(std::io::Error::other)
    })?)
}
