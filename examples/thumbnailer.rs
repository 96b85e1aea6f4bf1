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
    // The files are strangers', so they get less room than usual.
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
    Ok(output::save(
        &Renderer::new().render(&scene, &camera, &settings)?,
        picture,
    )?)
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let side = arguments
        .get(2)
        .map_or(Some(256), |side| side.to_str()?.parse().ok());
    let result = match (&arguments[..], side) {
        ([model, picture] | [model, picture, _], Some(side)) => {
            thumbnail(model.as_ref(), picture.as_ref(), side)
        }
        _ => Err("usage: thumbnailer MODEL PICTURE [SIDE]".into()),
    };
    result
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::from(2), |()| ExitCode::SUCCESS)
}
