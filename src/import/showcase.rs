//! The showcase scene, built in so that it runs from anywhere.

use super::{ImportError, Loaded, MemoryResolver, Options, load_bytes};

macro_rules! assets {
    ($($name:literal),* $(,)?) => {
        MemoryResolver::default()
            $(.with(concat!("assets/", $name), &include_bytes!(concat!("../../scenes/assets/", $name))[..]))*
    };
}

/// Loads `scenes/showcase.toml` from the copy that is built into the library. It reads no file.
///
/// # Errors
/// If `options` has limits too low for it.
pub fn showcase(options: &Options) -> Result<Loaded, ImportError> {
    let assets = assets![
        "blossom.png",
        "cherry.dae",
        "glass.png",
        "hills.dae",
        "lacquer.png",
        "lantern.png",
        "moon.png",
        "paper-lantern.toml",
        "pavilion.dae",
        "petals.png",
        "shoji.png",
        "shore.toml",
        "sky.png",
        "smoke.png",
        "stone.png",
        "tile.png",
        "water.png",
    ];
    let loaded = load_bytes(
        "showcase.toml",
        include_bytes!("../../scenes/showcase.toml"),
        &assets,
        options,
    )?;
    Ok(Loaded {
        files: Vec::new(),
        ..loaded
    })
}
