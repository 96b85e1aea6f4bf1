//! Frame times of moving scenes, posing included: `cargo bench --bench scenes`.
//!
//! Each scene plays for five seconds of its own time, at 1280x720 with four samples.

use kawara::import::{self, Loaded, MemoryResolver, Options};
use kawara::{Renderer, Settings};
use std::error::Error;
use std::time::Instant;

const FRAMES: u32 = 300;

/// 100,000 sparks of about four pixels, with drag, each bouncing several times.
const FOUNTAIN: &str = r##"
version = 1
render = { background = "black" }
camera = { position = [0, 3, -9], look_at = [0, 1.8, 0] }
shape = { type = "disc", radius = 8 }

[[emitter]]
rate = 25000
lifetime = 4
speed = [5, 10]
spread = 25
gravity = [0, -9.8, 0]
drag = 0.3
planes = [{ point = [0, 0, 0], normal = [0, 1, 0] }]
size = 0.04
colour = ["white", "orange", "#ff000040"]
"##;

fn main() -> Result<(), Box<dyn Error>> {
    let options = Options::default();
    let load = |text: &str| {
        import::load_bytes(
            "fountain.toml",
            text.as_bytes(),
            &MemoryResolver::default(),
            &options,
        )
    };
    println!(
        "{} threads; medians and the slowest twentieth, in ms",
        rayon::current_num_threads()
    );
    println!(
        "{:<20}{:>10}{:>10}{:>10}{:>10}{:>10}",
        "", "particles", "set_time", "frame", "slow", "frames/s"
    );
    play("showcase", import::showcase(&options)?)?;
    play("blended particles", load(FOUNTAIN)?)?;
    play(
        "additive particles",
        load(&format!("{FOUNTAIN}alpha = 'add'"))?,
    )
}

fn play(
    name: &str,
    Loaded {
        mut scene,
        settings,
        camera,
        ..
    }: Loaded,
) -> Result<(), Box<dyn Error>> {
    let settings = Settings {
        background: settings.unwrap_or_default().background,
        ..Settings::new(1280, 720)
    };
    let (mut renderer, mut pixels) = (Renderer::new(), vec![[0; 4]; settings.picture().area()]);
    let (mut posing, mut whole) = (Vec::new(), Vec::new());
    for frame in 0..FRAMES {
        let start = Instant::now();
        scene.set_time(f64::from(frame) / 60.0);
        posing.push(start.elapsed());
        let camera = camera
            .and_then(|id| scene.camera(id))
            .ok_or("the scene has no camera")?;
        renderer.render_into(&scene, &camera, &settings, &mut pixels)?;
        whole.push(start.elapsed());
    }
    posing.sort();
    whole.sort();
    let middle = whole.len() / 2;
    let [posing, frame, slow] = [posing[middle], whole[middle], whole[whole.len() * 19 / 20]]
        .map(|time| time.as_secs_f64() * 1e3);
    let particles: usize = scene
        .nodes()
        .flat_map(|(_, node)| &node.particles)
        .map(|it| it.sprites.len())
        .sum();
    println!(
        "{name:<20}{particles:>10}{posing:>10.2}{frame:>10.2}{slow:>10.2}{:>10.1}",
        1e3 / frame
    );
    Ok(())
}
