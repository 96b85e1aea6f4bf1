//! Every scene in `scenes/` against its golden picture, byte for byte.
//!
//! `KAWARA_UPDATE=1 cargo test --test suite gallery` rewrites the goldens. Look at each one that changes.

use kawara::import::{self, Loaded, Options};
use kawara::pipeline::SimdLevel;
use kawara::scene::View;
use kawara::{Picture, Renderer, Settings};
use std::path::{Path, PathBuf};

/// Late enough for keyframes and particles to have moved.
const TIME: f64 = 1.25;

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

fn draw(loaded: &Loaded, simd: SimdLevel, threads: usize) -> Picture {
    let Loaded {
        scene,
        settings,
        camera,
        ..
    } = loaded;
    let settings = Settings {
        width: 320,
        height: 180,
        simd,
        ..settings.unwrap()
    };
    let mut scene = scene.clone();
    let viewport = settings.picture();
    let mut picture = Picture::new(settings.width, settings.height);
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .unwrap()
        .install(|| {
            scene.set_time(TIME);
            let mut views = scene.views(viewport);
            if views.is_empty() {
                let camera = camera.and_then(|id| scene.camera(id));
                views.push(View {
                    camera: camera.unwrap_or_else(|| scene.framed_camera(viewport.aspect())),
                    viewport,
                });
            }
            Renderer::new()
                .render_into(&scene, &views, &settings, picture.as_chunks_mut().0)
                .unwrap();
        });
    picture
}

fn load(file: &Path) -> Loaded {
    let loaded = import::load(file, &Options::default()).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(loaded.warnings, []);
    loaded
}

#[test]
fn each_scene_matches_its_golden_at_every_simd_level_and_thread_count() {
    let files = std::fs::read_dir(folder("scenes"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let files: Vec<_> = files
        .filter(|file| {
            file.extension()
                .is_some_and(|extension| extension == "toml")
        })
        .collect();
    assert!(files.len() >= 4);
    let mut differing = Vec::new();
    for file in files {
        let loaded = load(&file);
        let name = Path::new(file.file_name().unwrap()).with_extension("png");
        let golden = folder("tests/goldens").join(&name);
        let picture = draw(&loaded, SimdLevel::Auto, 1);
        kawara::golden::assert_matches(&picture, golden);
        let levels = SimdLevel::available().map(|level| (level, 2));
        for (simd, threads) in levels.chain([(SimdLevel::Auto, 7)]) {
            if draw(&loaded, simd, threads) != picture {
                differing.push(format!(
                    "{} at {simd:?} on {threads} threads",
                    name.display()
                ));
            }
        }
    }
    assert!(
        differing.is_empty(),
        "these differ from their goldens: {differing:#?}"
    );
}

#[test]
fn the_built_in_showcase_is_the_one_on_disk() {
    let built_in = import::showcase(&Options::default()).unwrap();
    assert_eq!(built_in.warnings, []);
    let [built_in, on_disk] = [built_in, load(&folder("scenes/showcase.toml"))]
        .map(|loaded| draw(&loaded, SimdLevel::Auto, 2));
    assert!(built_in == on_disk);
}
