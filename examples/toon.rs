//! A custom shading model: toon (cel) shading, with flat bands of light and a black outline at the
//! silhouette.
//!
//! `cargo run --release --example toon` writes toon.png.

use kawara::lanes::{FloatsExt, Simd, SimdFloat, Vec3s};
use kawara::math::Transform;
use kawara::scene::{Light, Shape};
use kawara::shading::{Lights, Shader, Shading, Surface};
use kawara::{Material, Node, Renderer, Scene, Settings};

struct Toon {
    bands: f32,
}

impl Shader for Toon {
    // Inlining compiles the code below once for each SIMD instruction set.
    #[inline(always)]
    fn shade<S: Simd>(&self, surface: &Surface<S>, lights: Lights<S>) -> Vec3s<S> {
        // Each value is a SIMD vector for 16 fragments. So a condition must be written as arithmetic
        // or as a `select`, not as an `if`.
        let mut received = surface.black();
        for light in lights {
            let diffuse = surface.normal.dot(light.to_light).at_least(0.0) * light.strength;
            received += light.colour * ((diffuse * self.bands + 1.0).floor() / (self.bands + 1.0));
        }
        // 0 near the silhouette, where the normal is almost perpendicular to the view, and 1
        // elsewhere.
        let outline_factor = ((surface.normal.dot(surface.to_eye) - 0.25) * 40.0).saturated();
        surface.base * received * (outline_factor * std::f32::consts::FRAC_1_PI)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut scene = Scene::new();
    let torus = Shape::Torus {
        radius: 1.0,
        tube_radius: 0.45,
        segments: 128,
    }
    .mesh();
    let material = Material::new(Shading::custom(Toon { bands: 3.0 }), "tomato".parse()?);
    scene.add(Node::mesh(torus, material).with_transform(Transform::from_rotation_x(-0.5)));
    scene.add(Node::light(Light::directional([1.0, -2.0, 1.0], 4.0)));

    let settings = Settings {
        background: "wheat".parse()?,
        ..Settings::new(800, 600)
    };
    Renderer::new()
        .render(
            &scene,
            &scene.framed_camera(settings.picture().aspect()),
            &settings,
        )?
        .save("toon.png")?;
    Ok(())
}
