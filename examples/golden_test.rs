//! A golden-image test, as another project would write it.
//!
//! `cargo test --example golden_test` runs it. After a change that is meant, look at the page that the failure
//! names, and approve with `KAWARA_UPDATE=1 cargo test --example golden_test`.

use kawara::scene::Shape;
use kawara::{Material, Node, Picture, RenderError, Renderer, Scene, Settings};

/// Stands for the code under test: anything that makes geometry.
fn washer() -> Result<Picture, RenderError> {
    let mut scene = Scene::new();
    scene.add(Node::mesh(
        Shape::Torus {
            radius: 1.0,
            tube_radius: 0.3,
            segments: 48,
        }
        .mesh(),
        Material::default(),
    ));
    Renderer::new().render(&scene, &scene.framed_camera(1.5), &Settings::new(144, 96))
}

#[test]
fn the_washer_looks_as_it_did() {
    kawara::golden::assert_matches(&washer().unwrap(), "examples/goldens/washer.png");
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    Ok(kawara::output::save(&washer()?, "washer.png")?)
}
