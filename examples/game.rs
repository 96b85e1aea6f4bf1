//! A small game loop: roll the ball over the coins with the arrow keys.
//!
//! `cargo run --release --example game`. The scene is built once; each frame only moves nodes.

use kawara::math::{DVec2, DVec3, Transform};
use kawara::scene::{Light, Overlay, Place, Shape, Text};
use kawara::shading::Shading;
use kawara::{Camera, Material, Node, Renderer, Scene, Settings};
use minifb::{Key, Window, WindowOptions};
use std::sync::Arc;
use std::time::Instant;

/// Half the side of the playing field, in metres.
const FIELD: f64 = 5.0;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let shiny = Shading::MetallicRoughness {
        metallic: 0.2,
        roughness: 0.35,
    };
    let mut scene = Scene::new();
    let lawn = Shape::Plane {
        size: DVec2::splat(2.0 * FIELD + 1.0),
    }
    .mesh();
    scene.add(Node::mesh(
        lawn,
        Material::new(Shading::Lambert, "seagreen".parse()?),
    ));
    scene.add(Node::light(Light {
        shadows: true,
        ..Light::directional([1.0, -2.0, 0.6], 2.6)
    }));
    scene.add(Node::light(Light::ambient(0.25)));
    let ball = scene.add(Node::mesh(
        Shape::Sphere {
            radius: 0.4,
            segments: 32,
        }
        .mesh(),
        Material::new(shiny.clone(), "tomato".parse()?),
    ));

    // All the coins share one mesh and one material.
    let coin = Arc::new(
        Shape::Torus {
            radius: 0.25,
            tube_radius: 0.08,
            segments: 24,
        }
        .mesh(),
    );
    let gold = Arc::new(Material::new(shiny, "gold".parse()?));
    let random_position = || {
        DVec3::new(
            (fastrand::f64() * 2.0 - 1.0) * FIELD,
            0.4,
            (fastrand::f64() * 2.0 - 1.0) * FIELD,
        )
    };
    let coins: Vec<_> = (0..6)
        .map(|_| scene.add(Node::mesh(coin.clone(), gold.clone()).at(random_position())))
        .collect();

    let settings = Settings {
        background: "skyblue".parse()?,
        ..Settings::new(960, 540)
    };
    let (width, height) = (settings.width as usize, settings.height as usize);
    let mut window = Window::new("Coins", width, height, WindowOptions::default())?;
    window.set_target_fps(60);
    let mut renderer = Renderer::new();
    let mut pixels = vec![[0; 4]; width * height];
    let mut window_pixels = Vec::new();
    let mut position = DVec3::Y * 0.4;
    let mut velocity = DVec3::ZERO;
    let mut score = 0;
    let mut last_frame = Instant::now();

    while window.is_open() && !window.is_key_down(Key::Escape) {
        let now = Instant::now();
        let seconds = (now - last_frame).as_secs_f64().min(0.1);
        last_frame = now;
        let held = |key| f64::from(u8::from(window.is_key_down(key)));
        let input = DVec3::new(
            held(Key::Right) - held(Key::Left),
            0.0,
            held(Key::Up) - held(Key::Down),
        );
        // Semi-implicit Euler integration, with linear drag.
        velocity += (input * 14.0 - velocity * 2.0) * seconds;
        position = (position + velocity * seconds).clamp(DVec3::splat(-FIELD), DVec3::splat(FIELD));

        scene.node_mut(ball).ok_or("no ball")?.transform.translation = position;
        for &coin in &coins {
            let transform = &mut scene.node_mut(coin).ok_or("no coin")?.transform;
            *transform *= Transform::from_rotation_x(3.0 * seconds);
            if transform.translation.distance(position) < 0.7 {
                transform.translation = random_position();
                score += 1;
            }
        }
        scene.overlays = vec![Overlay::new(
            Place::pixel([16.0, 16.0]),
            Text::new(format!("Coins: {score}")),
        )];

        let camera = Camera::look_at(position + DVec3::new(0.0, 6.0, -8.0), position, scene.axes);
        renderer.render_into(&scene, &camera, &settings, &mut pixels)?;
        // The window takes each pixel as 0RGB in 32 bits.
        window_pixels.clear();
        window_pixels.extend(
            pixels
                .iter()
                .map(|&[r, g, b, _]| u32::from_be_bytes([0, r, g, b])),
        );
        window.update_with_buffer(&window_pixels, width, height)?;
    }
    Ok(())
}
