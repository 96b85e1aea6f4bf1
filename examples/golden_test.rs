//! A golden-image test, as another project would write it.
//!
//! `cargo test --example golden_test` runs it. After an intended change, look at the page that the failure
//! names, and approve with `KAWARA_UPDATE=1 cargo test --example golden_test`.

use kawara::scene::Shape;
use kawara::{Material, Node, Renderer, Scene, Settings};

/// The code under test. It can be anything that makes geometry.
fn washer() -> Scene {
    let torus = Shape::Torus {
        radius: 1.0,
        tube_radius: 0.3,
        segments: 48,
    };
    let mut scene = Scene::new();
    scene.add(Node::mesh(torus.mesh(), Material::default()));
    scene
}

#[test]
fn the_washer_matches_its_golden() {
    let settings = Settings::new(144, 96);
    kawara::golden::assert_scene_matches(&washer(), &settings, "examples/goldens/washer.png");
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let scene = washer();
    let picture =
        Renderer::new().render(&scene, &scene.framed_camera(1.5), &Settings::new(144, 96))?;
    Ok(kawara::output::save(&picture, "washer.png")?)
}
