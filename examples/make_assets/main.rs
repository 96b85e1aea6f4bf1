//! Writes the models and textures in `scenes/assets`: `cargo run --example make_assets`.
//!
//! Everything is made from formulas and seeded noise, so running it again changes no file.

mod collada;
mod landscape;
mod pavilion;
mod quad_mesh;
mod textures;

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use std::fs;
use std::path::Path;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("scenes/assets");
    fs::create_dir_all(&folder)?;
    for (name, texture) in textures::all() {
        let mut bytes = Vec::new();
        texture.write_with_encoder(PngEncoder::new_with_quality(
            &mut bytes,
            CompressionType::Best,
            FilterType::Adaptive,
        ))?;
        fs::write(folder.join(name), bytes)?;
    }
    fs::write(folder.join("pavilion.dae"), pavilion::model())?;
    fs::write(folder.join("cherry.dae"), landscape::cherry_tree())?;
    fs::write(folder.join("hills.dae"), landscape::hills())?;
    Ok(())
}
