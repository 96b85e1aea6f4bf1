//! Texture filters and wrap modes, on images for which the correct result is known.

use super::*;
use image::{RgbImage, RgbaImage};
use kawara::scene::{AlphaMode, Encoding, Filter, Map, Particles, Sampler, Sprite, Texture, Wrap};

fn textured(
    image: impl Into<image::DynamicImage>,
    encoding: Encoding,
    sampler: Sampler,
    margin: f32,
) -> Scene {
    let base_map = Some(Map {
        sampler,
        ..Map::new(Texture::new(image, encoding))
    });
    scene_of([Node::mesh(
        square(margin),
        Material {
            base_map,
            ..unlit(Colour::WHITE)
        },
    )])
}

fn reds(scene: &Scene, side: u32) -> Vec<f32> {
    linear(scene, &facing_square(), &settings(side, side, Samples::One))[..side as usize]
        .iter()
        .map(|pixel| pixel[0])
        .collect()
}

fn assert_close(found: &[f32], expected: &[f32]) {
    assert!(
        found
            .iter()
            .zip(expected)
            .all(|(a, b)| (a - b).abs() < 2e-3),
        "{found:?} is not {expected:?}"
    );
}

#[test]
fn a_copy_at_full_size_keeps_every_code() {
    let mut random = fastrand::Rng::with_seed(1);
    for side in [64, 37] {
        let image = RgbaImage::from_fn(side, side, |x, y| {
            [(y * side + x) as u8, random.u8(..), random.u8(..), 255].into()
        });
        for sampler in [Sampler::NEAREST, Sampler::BILINEAR, Sampler::TRILINEAR] {
            let scene = textured(image.clone(), Encoding::Srgb, sampler, 0.0);
            assert!(
                Renderer::new()
                    .render(&scene, &facing_square(), &Settings::new(side, side))
                    .unwrap()
                    == image,
                "{side} {sampler:?}"
            );
        }
    }
}

#[test]
fn each_wrap_mode_with_each_filter() {
    let black_white = RgbImage::from_fn(2, 1, |x, _| [x as u8 * 255; 3].into());
    let (lo, hi) = (0.25, 0.75);
    let cases = [
        (
            Wrap::Repeat,
            [0., 0., 1., 1., 0., 0., 1., 1., 0., 0., 1., 1.],
            [lo, lo, hi, hi, lo, lo, hi, hi, lo, lo, hi, hi],
        ),
        (
            Wrap::Clamp,
            [0., 0., 0., 0., 0., 0., 1., 1., 1., 1., 1., 1.],
            [0., 0., 0., 0., 0., lo, hi, 1., 1., 1., 1., 1.],
        ),
        (
            Wrap::Mirror,
            [1., 1., 0., 0., 0., 0., 1., 1., 1., 1., 0., 0.],
            [1., hi, lo, 0., 0., lo, hi, 1., 1., hi, lo, 0.],
        ),
    ];
    for (wrap, nearest, bilinear) in cases {
        for (sampler, expected) in [(Sampler::NEAREST, nearest), (Sampler::BILINEAR, bilinear)] {
            let sampler = Sampler {
                wrap: [wrap; 2],
                ..sampler
            };
            assert_close(
                &reds(
                    &textured(black_white.clone(), Encoding::Srgb, sampler, 1.0),
                    12,
                ),
                &expected,
            );
        }
    }
}

#[test]
fn mip_levels_are_means_in_linear_light() {
    for side in [64, 45] {
        let stripes = RgbImage::from_fn(side, side, |x, _| [(x % 2) as u8 * 255; 3].into());
        let scene = textured(stripes, Encoding::Srgb, Sampler::TRILINEAR, 0.0);
        assert_close(&reds(&scene, 1), &[(side / 2) as f32 / side as f32]);
    }
}

#[test]
fn trilinear_weights_two_mip_levels_by_the_level_of_detail() {
    // Level 1 is stripes of black and white; level 2 is grey. Each pixel steps 3 texels, and the second
    // is at 4.5, which is a quarter of a level-1 texel from the centre of a black stripe, towards a white one.
    let stripes = RgbImage::from_fn(48, 48, |x, _| [(x / 2 % 2) as u8 * 255; 3].into());
    let weight_of_grey = libm::log2f(3.0) - 1.0;
    for (mipmaps, expected) in [
        (Filter::Linear, 0.25 + 0.25 * weight_of_grey),
        (Filter::Nearest, 0.5),
    ] {
        let sampler = Sampler {
            mipmaps: Some(mipmaps),
            ..Sampler::TRILINEAR
        };
        assert_close(
            &reds(
                &textured(stripes.clone(), Encoding::Linear, sampler, 0.0),
                16,
            )[1..2],
            &[expected],
        );
    }
}

#[test]
fn edges_on_a_transparent_background_have_no_fringe() {
    let transform = kawara::math::Transform::from_rotation_z(0.4)
        * kawara::math::Transform::from_scale([0.6; 3].into());
    let scene = scene_of([
        Node::mesh(square(0.0), unlit("#e08030".parse().unwrap())).with_transform(transform)
    ]);
    let picture = Renderer::new()
        .render(&scene, &facing_square(), &Settings::new(32, 32))
        .unwrap();
    assert!(picture.pixels().any(|pixel| pixel[3] == 128));
    assert!(
        picture
            .pixels()
            .all(|pixel| pixel.0 == [0; 4] || pixel.0[..3] == [0xe0, 0x80, 0x30])
    );
}

#[test]
fn the_colour_of_transparent_texels_does_not_bleed() {
    let cut_out = RgbaImage::from_fn(16, 16, |x, y| {
        if (x / 3 + y / 5) % 2 == 0 {
            [255; 4]
        } else {
            [0; 4]
        }
        .into()
    });
    let base_map = Some(Map::new(Texture::new(cut_out, Encoding::Srgb)));
    for alpha in [AlphaMode::Blend, AlphaMode::Mask(0.3)] {
        let scene = scene_of([Node::mesh(
            square(0.0),
            Material {
                alpha,
                base_map: base_map.clone(),
                ..unlit(Colour::WHITE)
            },
        )]);
        for side in [5, 50] {
            let picture = Renderer::new()
                .render(&scene, &facing_square(), &Settings::new(side, side))
                .unwrap();
            assert!(picture.pixels().any(|pixel| pixel[3] > 0));
            assert!(
                picture
                    .pixels()
                    .all(|pixel| pixel[3] == 0 || pixel.0[..3] == [255; 3]),
                "{alpha:?} {side}"
            );
        }
    }
}

#[test]
fn an_image_that_is_too_large_is_halved_in_linear_light() {
    let stripes = RgbImage::from_fn(2 * Texture::MAX_SIDE, 1, |x, _| {
        [(x % 2) as u8 * 255; 3].into()
    });
    let half = Colour::from_srgb8([188; 4]).r;
    assert_close(
        &reds(
            &textured(stripes, Encoding::Srgb, Sampler::BILINEAR, 0.0),
            2,
        ),
        &[half; 2],
    );
}

#[test]
fn the_next_frame_of_a_sprite_sheet_does_not_bleed() {
    let red_green = RgbImage::from_fn(8, 4, |x, _| {
        if x < 4 { [255, 0, 0] } else { [0, 255, 0] }.into()
    });
    let base_map = Some(Map::new(Texture::new(red_green, Encoding::Srgb)));
    let material = Material {
        base_map,
        ..unlit(Colour::WHITE)
    }
    .into();
    let sprites = vec![Sprite {
        size: 2.0,
        ..Sprite::default()
    }]
    .into();
    let scene = scene_of([Node::particles(Particles {
        material,
        sprites,
        sheet: [2, 1],
    })]);
    assert_close(&reds(&scene, 32), &[1.0; 32]);
}

#[test]
fn a_thumbnail_reads_the_same_texels_as_a_large_picture() {
    let mut random = fastrand::Rng::with_seed(2);
    let samplers = [
        Sampler::TRILINEAR,
        Sampler::NEAREST,
        Sampler {
            wrap: [Wrap::Clamp, Wrap::Mirror],
            ..Sampler::TRILINEAR
        },
    ];
    // The view is so oblique that the square samples the first three mip levels.
    let camera = Camera::look_at([0.98, -1.02, -0.03], [0.8, -0.9, 0.0], Axes::default());
    for ([width, height], sampler) in [[1024, 512], [701, 658], [658, 699]]
        .into_iter()
        .flat_map(|size| samplers.map(|sampler| (size, sampler)))
    {
        // Dark where it is transparent, so that it has to be premultiplied.
        let image = RgbaImage::from_fn(width, height, |_, _| {
            let alpha = random.u8(..);
            [alpha, random.u8(..), random.u8(..), alpha].into()
        });
        let scene = || {
            let base_map = Some(Map {
                sampler,
                ..Map::new(Texture::new(image.clone(), Encoding::Srgb))
            });
            scene_of([Node::mesh(
                square(0.02),
                Material {
                    base_map,
                    alpha: AlphaMode::Blend,
                    ..unlit(Colour::WHITE)
                },
            )])
        };
        let fresh = scene();
        let used = scene();
        let small = settings(48, 48, Samples::Four);
        linear(&used, &facing_square(), &settings(256, 256, Samples::One));
        let expected = linear(&used, &camera, &small);
        assert!(expected.iter().filter(|pixel| pixel[3] > 0.0).count() > 500);
        for frame in 0..2 {
            assert!(
                linear(&fresh, &camera, &small) == expected,
                "{width}x{height} {sampler:?}, frame {frame}"
            );
        }
    }
}

#[test]
fn an_alpha_cutoff_of_zero_shows_the_colour_of_transparent_texels() {
    let texels = [[255, 0, 0, 0], [0, 255, 0, 255]];
    let image = image::RgbaImage::from_fn(2, 1, |x, _| texels[x as usize].into());
    let material = Material {
        base_map: Some(Map::new(Texture::new(image, Encoding::Srgb))),
        alpha: AlphaMode::Mask(0.0),
        ..unlit(Colour::WHITE)
    };
    let scene = scene_of([Node::mesh(square(0.0), material)]);
    let pixels = linear(&scene, &facing_square(), &settings(2, 2, Samples::One));
    assert_eq!(pixels[..2], [[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0]]);
}
