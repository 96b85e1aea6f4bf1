//! The pipeline's guarantees, on seeded random scenes and on scenes whose answer is known.

mod agreement;
mod back_to_back;
mod bad_input;
mod empty;
mod fixed_function;
mod lighting;
mod limits;
mod mirrors;
mod outputs;
mod random_scene;
mod ray_caster;
mod same_bytes;
mod shadows;
mod stray_vertex;
mod strokes;
mod textures;
mod traces;
mod watertight;

use kawara::math::{Axes, Lens, Span, Vec2, Vec3};
use kawara::pipeline::Hit;
use kawara::scene::{MeshData, View};
use kawara::shading::Shading;
use kawara::{Camera, Colour, Material, Mesh, Node, Renderer, Samples, Scene, Settings};

const SAMPLE_COUNTS: [Samples; 3] = [Samples::One, Samples::Four, Samples::Eight];

fn settings(width: u32, height: u32, samples: Samples) -> Settings {
    Settings {
        samples,
        ..Settings::new(width, height)
    }
}

fn view(camera: &Camera, settings: &Settings) -> View {
    View {
        camera: *camera,
        viewport: settings.picture(),
    }
}

/// Renders in linear light, with premultiplied alpha.
fn linear(scene: &Scene, camera: &Camera, settings: &Settings) -> Vec<[f32; 4]> {
    let mut pixels = vec![[f32::NAN; 4]; settings.drawn().area()];
    Renderer::new()
        .render_linear(scene, &[view(camera, settings)], settings, &mut pixels)
        .unwrap();
    pixels
}

fn hits(scene: &Scene, camera: &Camera, settings: &Settings) -> Vec<Option<Hit>> {
    let mut hits = vec![None; settings.drawn().area()];
    Renderer::new()
        .render_hits(scene, &[view(camera, settings)], settings, &mut hits)
        .unwrap();
    hits
}

fn unlit(colour: Colour) -> Material {
    Material::new(Shading::Unlit, colour)
}

fn scene_of(nodes: impl IntoIterator<Item = Node>) -> Scene {
    let mut scene = Scene::new();
    for node in nodes {
        scene.add(node);
    }
    scene
}

/// Two metres wide, in the plane z = 0, facing -z. Its texture coordinates run from `-margin` to `1 + margin`.
fn square(margin: f32) -> Mesh {
    let corners = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y];
    let positions = corners
        .map(|corner| Vec3::new(corner.x * 2.0 - 1.0, 1.0 - corner.y * 2.0, 0.0))
        .to_vec();
    let uvs = corners
        .map(|corner| corner * (1.0 + 2.0 * margin) - margin)
        .to_vec();
    Mesh::new(MeshData {
        indices: vec![0, 1, 2, 0, 2, 3],
        positions,
        uv_sets: vec![uvs],
        ..MeshData::default()
    })
    .unwrap()
}

/// An orthographic camera whose square picture is exactly [`square`].
fn facing_square() -> Camera {
    Camera::look_at([0.0, 0.0, -5.0], [0.0; 3], Axes::default())
        .with_lens(Lens::Orthographic(Span::Vertical(2.0)))
}

fn between(random: &mut fastrand::Rng, min: f32, max: f32) -> f32 {
    min + random.f32() * (max - min)
}

/// A random vector with each component between `-max` and `max`.
fn vector(random: &mut fastrand::Rng, max: f32) -> Vec3 {
    Vec3::from_array([(); 3].map(|()| between(random, -max, max)))
}
