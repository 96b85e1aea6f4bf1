//! Determinism: a picture depends only on the scene, the camera and the settings.

use super::random_scene::random_scene;
use super::*;
use kawara::math::Rect;
use kawara::pipeline::{Break, ShadingMode, SimdLevel};

fn bits(pixels: Vec<[f32; 4]>) -> Vec<[u32; 4]> {
    pixels
        .into_iter()
        .map(|pixel| pixel.map(f32::to_bits))
        .collect()
}

#[test]
fn at_every_instruction_set_and_thread_count() {
    let pools = [1, 2, 7].map(|threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
    });
    for seed in 0..9 {
        let (scene, camera) = random_scene(seed, true);
        let settings = settings(301, 203, SAMPLE_COUNTS[seed as usize / 3]);
        let draw = |settings: Settings| {
            let picture = Renderer::new().render(&scene, &camera, &settings).unwrap();
            (
                picture,
                bits(linear(&scene, &camera, &settings)),
                hits(&scene, &camera, &settings),
            )
        };
        let expected = draw(settings);
        assert!(expected.2.iter().any(Option::is_some));
        for (index, simd) in SimdLevel::available().enumerate() {
            let pool = &pools[(index + seed as usize) % 3];
            assert!(
                pool.install(|| draw(Settings { simd, ..settings })) == expected,
                "seed {seed}, {simd:?}"
            );
        }
    }
}

#[test]
fn a_region_is_a_crop_of_the_whole_in_every_shading_mode_and_break() {
    use ShadingMode::*;
    let defaults = Settings::new(190, 140);
    let modes = [
        Lit, Unlit, Wireframe, Depth, Normals, Uvs, Mip, Overdraw, Tiles, Clipped,
    ]
    .map(|mode| Settings {
        shading: mode,
        ..defaults
    });
    let breaks = Break::ALL.iter().map(|&part| Settings {
        broken: part.into(),
        ..defaults
    });
    // One renderer for all, so that anything left over from another frame would show.
    let mut renderer = Renderer::new();
    let mut random = fastrand::Rng::with_seed(3);
    for (seed, settings) in modes
        .into_iter()
        .chain(breaks)
        .chain([defaults; 10])
        .enumerate()
    {
        let (scene, camera) = random_scene(seed as u64, true);
        let settings = Settings {
            samples: SAMPLE_COUNTS[seed % 3],
            ..settings
        };
        let whole = Renderer::new().render(&scene, &camera, &settings).unwrap();
        let x = random.u32(..90);
        let y = random.u32(..70);
        let width = random.u32(1..100);
        let height = random.u32(1..70);
        let part = renderer.render(
            &scene,
            &camera,
            &Settings {
                region: Some(Rect {
                    x,
                    y,
                    width,
                    height,
                }),
                ..settings
            },
        );
        assert!(
            part.unwrap() == image::imageops::crop_imm(&whole, x, y, width, height).to_image(),
            "{settings:?}"
        );
    }
}

#[test]
fn a_viewport_matches_a_whole_picture_of_its_size() {
    let (scene, camera) = random_scene(1, true);
    let alone = Renderer::new()
        .render(&scene, &camera, &Settings::new(71, 90))
        .unwrap();
    let mut picture = kawara::Picture::from_pixel(150, 100, [9; 4].into());
    let view = View {
        camera,
        viewport: Rect {
            x: 33,
            y: 5,
            width: 71,
            height: 90,
        },
    };
    Renderer::new()
        .render_into(
            &scene,
            &[view],
            &Settings::new(150, 100),
            picture.as_chunks_mut().0,
        )
        .unwrap();
    let mut expected = kawara::Picture::new(150, 100);
    image::imageops::replace(&mut expected, &alone, 33, 5);
    assert!(picture == expected);
}

#[test]
fn a_region_of_one_pixel_matches_even_under_an_infinite_light() {
    let sphere = kawara::scene::Shape::Sphere {
        radius: 1.0,
        segments: 16,
    }
    .mesh();
    let material = Material::new(
        Shading::MetallicRoughness {
            metallic: 0.0,
            roughness: 0.5,
        },
        Colour::WHITE,
    );
    let light = kawara::scene::Light::directional([1.0, 0.0, 0.0], f32::INFINITY);
    let scene = scene_of([Node::mesh(sphere, material), Node::light(light)]);
    let mut renderer = Renderer::new();
    let settings = Settings {
        ambient: 0.2,
        ..settings(30, 30, Samples::One)
    };
    let whole = renderer
        .render(&scene, &facing_square(), &settings)
        .unwrap();
    for x in 0..30 {
        let region = Some(Rect {
            x,
            y: 15,
            width: 1,
            height: 1,
        });
        let alone = renderer
            .render(&scene, &facing_square(), &Settings { region, ..settings })
            .unwrap();
        assert_eq!(alone[(0, 0)], whole[(x, 15)], "column {x}");
    }
}

#[test]
fn a_detailed_mesh_within_one_tile_is_the_same_on_many_threads() {
    let ball = kawara::scene::Shape::Sphere {
        radius: 0.2,
        segments: 256,
    };
    let scene = scene_of([Node::mesh(ball.mesh(), Material::default()).at([0.23, 0.3, 0.0])]);
    for samples in SAMPLE_COUNTS {
        let settings = settings(90, 90, samples);
        let [one, many] = [1, 7].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            pool.install(|| {
                (
                    linear(&scene, &facing_square(), &settings),
                    hits(&scene, &facing_square(), &settings),
                )
            })
        });
        assert!(one == many);
        // Its triangles are far smaller than a pixel, and the disc of radius 9 has no hole.
        for (index, (colour, hit)) in one.0.iter().zip(&one.1).enumerate() {
            let pixel = Vec2::new((index % 90) as f32, (index / 90) as f32) + 0.5;
            let outside = pixel.distance(Vec2::new(55.35, 31.5)) - 9.0;
            assert!(outside.abs() < 0.02 || hit.is_some() == (outside < 0.0));
            assert!(outside > -0.7 || colour[3] == 1.0);
        }
    }
}
