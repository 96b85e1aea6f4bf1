//! Draws a square thumbnail of a model, as a file manager or an upload service would.
//!
//! `cargo run --release --example thumbnailer -- MODEL PICTURE [SIDE]`

use kawara::import::{self, Limit, Limits, Options};
use kawara::pipeline::LightChoice;
use kawara::scene::Framing;
use kawara::{Renderer, Settings, output};
use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

fn thumbnail(model: &Path, picture: &Path, side: u32) -> Result<(), Box<dyn Error>> {
    // The files are untrusted, so the limits are lower than the defaults.
    let limits = Limits::default()
        .with(Limit::FileSize, 200 << 20)
        .with(Limit::DrawnTriangles, 20_000_000);
    let mut scene = import::load(
        model,
        &Options {
            limits,
            ..Options::default()
        },
    )?
    .scene;

    let camera = scene.framed_camera(1.0);
    scene.add(Framing::of(&scene).ground());
    let mut settings = Settings {
        lights: LightChoice::Studio,
        shadows: true,
        ..Settings::new(side, side)
    };
    settings.background = output::Format::of(picture)?.background(settings.background);
    let pixels = Renderer::new().render(&scene, &camera, &settings)?;
    output::save(&pixels, picture)?;
    Ok(())
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let side = match arguments.get(2) {
        Some(side) => side.to_str().and_then(|side| side.parse().ok()),
        None => Some(256),
    };
    let result = match (&arguments[..], side) {
        ([model, picture] | [model, picture, _], Some(side)) => {
            thumbnail(model.as_ref(), picture.as_ref(), side)
        }
        _ => Err("usage: thumbnailer MODEL PICTURE [SIDE]".into()),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::from(2)
        }
    }
}
