//! The features of fixed-function OpenGL: display space, Gouraud shading, cube maps, the skybox and fog.

use super::random_scene::random_scene;
use super::*;
use kawara::math::{DVec3, Mat3, Rect};
use kawara::pipeline::{Break, LightingSpace, SimdLevel};
use kawara::scene::{
    AlphaMode, CubeMap, Encoding, Fog, Light, Map, MipFilter, Mirror, Shape, Skybox, Texture,
};
use std::f32::consts::PI;
use std::sync::Arc;

fn in_display_space(side: u32, samples: Samples) -> Settings {
    Settings {
        lighting_space: LightingSpace::Display,
        background: Colour::BLACK,
        ..settings(side, side, samples)
    }
}

fn pixel(scene: &Scene, camera: &Camera, settings: &Settings, [x, y]: [u32; 2]) -> [u8; 3] {
    let [r, g, b, _] = Renderer::new().render(scene, camera, settings).unwrap()[(x, y)].0;
    [r, g, b]
}

fn texture(side: u32, texel: impl Fn(u32, u32) -> [u8; 3]) -> Texture {
    Texture::new(
        image::RgbImage::from_fn(side, side, |x, y| texel(x, y).into()),
        Encoding::Srgb,
    )
}

/// Red is 40 times the face's number. Green is 255 in its right half, and blue in its lower half.
fn numbered_faces() -> CubeMap {
    let half = |texel: u32| if texel < 8 { 0 } else { 255 };
    CubeMap::new([0, 1, 2, 3, 4, 5].map(|face| texture(16, |x, y| [40 * face, half(x), half(y)])))
}

fn gouraud(specular: f32, base: Colour) -> Material {
    let specular = Vec3::splat(specular);
    Material::new(
        Shading::Gouraud {
            specular,
            shininess: 8.0,
        },
        base,
    )
}

#[test]
fn display_space_filters_lights_and_blends_srgb_values() {
    let checks = Map::new(texture(64, |x, y| {
        [if (x + y) % 2 == 0 { 200 } else { 0 }; 3]
    }));
    let filtered = Material {
        base_map: Some(checks),
        ..unlit(Colour::WHITE)
    };
    let lit = Material::new(
        Shading::Lambert,
        Colour::from_srgb8([200; 4]).with_alpha(1.0),
    );
    let blended = unlit(Colour::from_srgb8([200; 4]).with_alpha(0.5));
    for material in [filtered, lit, blended] {
        let light = Node::light(Light::directional([0.0, 0.0, 1.0], PI / 2.0));
        let scene = scene_of([Node::mesh(square(0.0), material), light]);
        for samples in SAMPLE_COUNTS {
            let display = in_display_space(4, samples);
            let in_linear = Settings {
                lighting_space: LightingSpace::Linear,
                ..display
            };
            let broken = Settings {
                broken: Break::LinearLight.into(),
                ..in_linear
            };
            // Each is half of the code 200, or else half of its light.
            let found = [display, broken, in_linear]
                .map(|settings| pixel(&scene, &facing_square(), &settings, [1, 1])[0]);
            assert_eq!(found, [100, 100, 146]);
        }
    }
}

#[test]
fn display_space_resolves_srgb_values_and_keeps_vertex_colours() {
    let colour = Colour::from_srgb8([200, 100, 2, 255]);
    let mesh = square(0.0);
    let data = MeshData {
        indices: mesh.indices().to_vec(),
        positions: mesh.positions().to_vec(),
        colours: vec![colour.to_array(); 4],
        ..MeshData::default()
    };
    // The square covers the right half of the middle column.
    let scene =
        scene_of([Node::mesh(Mesh::new(data).unwrap(), unlit(Colour::WHITE)).at([1.0, 0.0, 0.0])]);
    let settings = in_display_space(3, Samples::Four);
    assert_eq!(
        pixel(&scene, &facing_square(), &settings, [2, 1]),
        [200, 100, 2]
    );
    assert_eq!(
        pixel(&scene, &facing_square(), &settings, [1, 1]),
        [100, 50, 1]
    );
    assert!((linear(&scene, &facing_square(), &settings)[5][0] - colour.r).abs() < 1e-4);
}

#[test]
fn gouraud_shading_interpolates_opengl_lighting_from_the_vertices() {
    let light = Light {
        specular: Some(Vec3::splat(0.9)),
        ambient: Vec3::splat(0.3),
        ..Light::point(6.0)
    };
    let material = Material {
        emissive: Vec3::splat(0.05),
        ..gouraud(0.7, Colour::linear(0.5, 0.5, 0.5))
    };
    let scene = scene_of([
        Node::mesh(square(0.0), material),
        Node::light(light).at([0.0, 0.0, -1.0]),
    ]);
    // By symmetry all four vertices have this colour, so the centre has it too.
    let l = Vec3::new(-1.0, -1.0, -1.0).normalize();
    let h = (l + Vec3::new(-1.0, -1.0, -5.0).normalize()).normalize();
    let highlight = 0.9 * 0.7 * libm::powf(-h.z, 8.0);
    let expected = 0.05 + (0.3 * 0.5 + (6.0 * 0.5 * -l.z + highlight) / PI) / 3.0;
    for [red, ..] in linear(&scene, &facing_square(), &settings(5, 5, Samples::One)) {
        assert!((red - expected).abs() < 1e-5, "{red} {expected}");
    }
}

#[test]
fn gouraud_shading_clamps_each_pass_before_the_texture_and_is_shadowed_at_each_pixel() {
    let found = |shadows, casts_shadows, receives_shadows| {
        let material = Material {
            base_map: Some(Map::new(texture(1, |_, _| [100; 3]))),
            receives_shadows,
            ..gouraud(0.0, Colour::WHITE)
        };
        // It is outside the picture, and its shadow covers the left half.
        let blocker = Material {
            casts_shadows,
            double_sided: true,
            ..unlit(Colour::WHITE.with_alpha(0.1))
        };
        let scene = scene_of([
            Node::mesh(square(0.0), material),
            Node::mesh(square(0.0), blocker).at([-3.0, 0.0, -2.0]),
            Node::light(Light::ambient(0.6)),
            Node::light(Light {
                shadows,
                ..Light::directional([1.0, 0.0, 1.0], 10.0)
            }),
        ]);
        [8, 24].map(|x| {
            pixel(
                &scene,
                &facing_square(),
                &in_display_space(32, Samples::Four),
                [x, 16],
            )[0]
        })
    };
    assert_eq!(found(false, Some(true), true), [100, 100]);
    assert_eq!(found(true, Some(true), true), [60, 160]);
    assert_eq!(found(true, None, true), [160, 160]);
    assert_eq!(found(true, Some(false), true), [160, 160]);
    assert_eq!(found(true, Some(true), false), [100, 100]);
}

#[test]
fn a_skybox_and_a_cube_map_have_the_layout_of_opengl() {
    let mut sky = Scene::new();
    sky.skybox = Some(Skybox::new(numbered_faces()));
    let inside = Material {
        cube_map: Some(numbered_faces()),
        double_sided: true,
        ..unlit(Colour::WHITE)
    };
    let ball = scene_of([Node::mesh(
        Shape::Sphere {
            radius: 3.0,
            segments: 7,
        }
        .mesh(),
        inside,
    )]);
    // The direction to each face, and to its top edge.
    let faces = [
        (DVec3::X, DVec3::Y),
        (DVec3::NEG_X, DVec3::Y),
        (DVec3::Y, DVec3::NEG_Z),
        (DVec3::NEG_Y, DVec3::Z),
        (DVec3::Z, DVec3::Y),
        (DVec3::NEG_Z, DVec3::Y),
    ];
    for (face, (forward, up)) in (0..).zip(faces) {
        let camera = |eye| Camera {
            world_from_view: kawara::math::Transform::from_cols(
                up.cross(forward),
                up,
                forward,
                eye,
            ),
            lens: Lens::Perspective(Span::Vertical(std::f64::consts::FRAC_PI_2)),
            ..Camera::default()
        };
        for (scene, eye) in [(&sky, DVec3::splat(1e3)), (&ball, DVec3::ZERO)] {
            let settings = settings(16, 16, Samples::One);
            let found =
                [[3, 3], [12, 3], [3, 12]].map(|at| pixel(scene, &camera(eye), &settings, at));
            assert_eq!(
                found,
                [[40 * face, 0, 0], [40 * face, 255, 0], [40 * face, 0, 255]]
            );
        }
    }
    let camera = Camera::default();
    assert!(
        hits(&sky, &camera, &settings(4, 4, Samples::One))
            .iter()
            .all(Option::is_none)
    );
    // With one pixel for a whole face, the last mip level is read.
    let wide = camera.with_lens(Lens::Perspective(Span::Vertical(2.0)));
    assert_eq!(
        pixel(&sky, &wide, &settings(1, 1, Samples::One), [0, 0]),
        [160, 188, 188]
    );
}

#[test]
fn fog_is_linear_in_depth_and_only_fades_additive_light() {
    let fog = Some(Fog {
        colour: Vec3::Z,
        start: 4.0,
        end: 8.0,
    });
    for (alpha, z, expected) in [
        (AlphaMode::Opaque, -2.0, [1.0, 0.0]),
        (AlphaMode::Opaque, 0.0, [0.75, 0.25]),
        (AlphaMode::Opaque, 9.0, [0.0, 1.0]),
        (AlphaMode::Add, 0.0, [0.75, 0.0]),
    ] {
        let material = Material {
            alpha,
            ..unlit(Colour::linear(1.0, 0.0, 0.0))
        };
        let mut scene = scene_of([Node::mesh(square(0.0), material).at([0.0, 0.0, z])]);
        scene.fog = fog;
        let [red, _, blue, _] = linear(&scene, &facing_square(), &settings(1, 1, Samples::One))[0];
        assert_eq!([red, blue], expected);
    }
    let mut scene = Scene::new();
    let mut skybox = Skybox::new(CubeMap::new(
        [(); 6].map(|()| texture(1, |_, _| [255, 0, 0])),
    ));
    scene.fog = fog;
    for (fog_depth, expected) in [
        (None, [1.0, 0.0, 0.0, 1.0]),
        (Some(6.0), [0.5, 0.0, 0.5, 1.0]),
    ] {
        skybox.fog_depth = fog_depth;
        scene.skybox = Some(skybox.clone());
        assert_eq!(
            linear(&scene, &facing_square(), &settings(1, 1, Samples::One)),
            [expected]
        );
    }
}

/// A random scene with all of these features, and a mirror.
fn fixed_function_scene(seed: u64) -> (Scene, Camera, Settings) {
    let (mut scene, camera) = random_scene(seed, true);
    let cube_map = numbered_faces().with_transform(Mat3::from_diagonal(Vec3::new(1.0, 2.0, -3.0)));
    for (id, node) in scene.nodes_mut() {
        if let Some(part) = node.parts.first_mut() {
            let material = Arc::make_mut(&mut part.material);
            material.shading = gouraud(0.5, Colour::WHITE).shading;
            material.cube_map = id.index().is_multiple_of(2).then(|| cube_map.clone());
        }
    }
    let floor = Material {
        mirror: Some(Mirror {
            reflectance: 0.4,
            shows_background: seed < 3,
        }),
        double_sided: true,
        ..Material::default()
    };
    let origin = scene.nodes().next().unwrap().0;
    scene.add_under(
        origin,
        Node::mesh(
            Shape::Plane {
                size: [5.0; 2].into(),
            }
            .mesh(),
            floor,
        ),
    );
    scene.skybox = Some(Skybox::new(cube_map));
    scene.fog = Some(Fog {
        colour: Vec3::splat(0.3),
        start: 1.0,
        end: 12.0,
    });
    let settings = Settings {
        lighting_space: [LightingSpace::Display, LightingSpace::Linear][seed as usize % 2],
        ..settings(90, 70, SAMPLE_COUNTS[seed as usize % 3])
    };
    (scene, camera, settings)
}

#[test]
fn they_give_the_same_bytes_at_every_instruction_set_in_a_region_and_in_a_trace() {
    let mut renderer = Renderer::new();
    let mut reflections = 0;
    for seed in 0..6 {
        let (scene, camera, settings) = fixed_function_scene(seed);
        let whole = renderer.render(&scene, &camera, &settings).unwrap();
        let region = Rect {
            x: 13,
            y: 7,
            width: 50,
            height: 41,
        };
        for simd in SimdLevel::available() {
            let cropped = Settings {
                simd,
                region: Some(region),
                ..settings
            };
            let found = renderer.render(&scene, &camera, &cropped).unwrap();
            let expected =
                image::imageops::crop_imm(&whole, region.x, region.y, region.width, region.height);
            assert!(found == expected.to_image(), "seed {seed}, {simd:?}");
        }
        for at in (0..8).map(|step| [2 + 11 * step, 3 + 9 * step]) {
            let trace = renderer
                .trace_pixel(&scene, &[view(&camera, &settings)], &settings, at)
                .unwrap();
            assert_eq!(trace.encoded, whole[at.into()].0);
            for sample in &trace.samples {
                reflections += usize::from(sample.reflection.is_some());
                assert_eq!(
                    sample
                        .blends
                        .last()
                        .map_or(sample.start, |step| step.result),
                    sample.colour
                );
            }
            for fragment in &trace.fragments {
                assert!(
                    (fragment.fog - ((fragment.depth - 1.0) / 11.0).clamp(0.0, 1.0)).abs() < 1e-5
                );
            }
        }
    }
    assert!(reflections > 0);
}

#[test]
fn a_trace_gives_each_light_of_gouraud_shading() {
    let mut scene = scene_of([
        Node::mesh(square(0.0), gouraud(0.0, Colour::linear(0.5, 0.5, 0.5))),
        Node::light(Light::ambient(0.2)),
        Node::light(Light::directional([0.0, 0.0, 1.0], 0.4 * PI)),
        Node::light(Light::directional([0.0, 0.0, 1.0], 0.6 * PI)),
    ]);
    scene.fog = Some(Fog {
        colour: Vec3::ZERO,
        start: 0.0,
        end: 10.0,
    });
    let settings = settings(3, 3, Samples::One);
    let trace = Renderer::new()
        .trace_pixel(
            &scene,
            &[view(&facing_square(), &settings)],
            &settings,
            [2, 1],
        )
        .unwrap();
    let fragment = &trace.fragments[0];
    let [first, second] = [0, 1].map(|light| fragment.lights[light].reflected.x);
    let found = [
        fragment.base[0],
        fragment.ambient.x,
        first,
        second,
        fragment.fog,
        fragment.colour[0],
    ];
    assert_eq!(
        found.map(|value| (value * 1e4).round() as u32),
        [5000, 1000, 2000, 3000, 5000, 3000]
    );
}

#[test]
fn the_bilinear_mip_filter_samples_an_odd_level_at_the_centres() {
    // Five texels become two, whose centres are at 0.75 and 3.25.
    for (filter, expected) in [(MipFilter::Box, 80), (MipFilter::Bilinear, 150)] {
        let stripes = texture(5, |x, _| [if x % 2 == 1 { 200 } else { 0 }; 3]);
        let base_map = Some(Map::new(stripes.with_mip_filter(filter)));
        let scene = scene_of([Node::mesh(
            square(0.0),
            Material {
                base_map,
                ..unlit(Colour::WHITE)
            },
        )]);
        assert_eq!(
            pixel(
                &scene,
                &facing_square(),
                &in_display_space(1, Samples::One),
                [0, 0]
            ),
            [expected; 3]
        );
    }
}

#[test]
fn explain_names_each_feature() {
    let mirror = Material {
        mirror: Some(Mirror::default()),
        ..gouraud(0.0, Colour::BLACK)
    };
    let mut scene = scene_of([Node::mesh(square(0.0), mirror).at([1.0, 0.0, 0.0])]);
    scene.skybox = Some(Skybox::new(numbered_faces()));
    scene.fog = Some(Fog {
        colour: Vec3::ONE,
        start: 0.0,
        end: 20.0,
    });
    let settings = &in_display_space(3, Samples::Four);
    let views = &[view(&facing_square(), settings)];
    let explainer = kawara::explain::Explainer {
        scene: &scene,
        views,
        settings,
    };
    let explanation = explainer.pixel(&mut Renderer::new(), [1, 1]).unwrap();
    let text = explanation.sheet.to_string();
    for words in [
        "display space",
        "Gouraud",
        "weight of the fog",
        "skybox",
        "seen in the mirror",
    ] {
        assert!(text.contains(words), "{words} is not in {text}");
    }
    assert_eq!(explanation.json["triangles"][0]["fog"], 0.25);
}
