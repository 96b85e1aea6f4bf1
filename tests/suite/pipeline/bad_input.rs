//! Invalid and extreme input is skipped or refused, and does not affect the rest of the picture.

use super::random_scene::random_scene;
use super::*;
use kawara::RenderError;
use kawara::math::{DVec3, Rect, Transform};
use kawara::scene::{Encoding, Light, Map, Particles, Sprite, Texture, Topology};

const EXTREME: [f32; 9] = [
    f32::NAN,
    f32::INFINITY,
    f32::NEG_INFINITY,
    f32::MAX,
    f32::MIN,
    1e-44,
    0.0,
    -1e20,
    1.0,
];

#[test]
fn triangles_that_are_not_finite_or_have_no_area_change_nothing() {
    for seed in 0..6 {
        let (mut scene, camera) = random_scene(seed, false);
        let settings = settings(64, 48, SAMPLE_COUNTS[seed as usize % 3]);
        let camera = Camera {
            near: Some(0.5),
            far: Some(20.0),
            ..camera
        };
        let expected = Renderer::new().render(&scene, &camera, &settings).unwrap();
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut positions = Vec::new();
        for _ in 0..300 {
            let mut vertices = [(); 3].map(|()| vector(random, 3.0));
            match random.u8(..3) {
                0 => vertices[random.usize(..3)][random.usize(..3)] = EXTREME[random.usize(..3)],
                1 => vertices[2] = vertices[random.usize(..2)],
                _ => vertices = [vertices[0]; 3],
            }
            positions.extend(vertices);
        }
        let mesh = Mesh::new(MeshData {
            indices: (0..900).collect(),
            positions,
            ..MeshData::default()
        })
        .unwrap();
        scene.add(Node::mesh(
            mesh,
            Material {
                double_sided: true,
                ..Material::default()
            },
        ));
        for scale in [0.0, f64::NAN, f64::INFINITY] {
            scene.add(
                Node::mesh(square(0.0), Material::default())
                    .with_transform(Transform::from_scale(DVec3::splat(scale))),
            );
        }
        assert!(
            Renderer::new().render(&scene, &camera, &settings).unwrap() == expected,
            "seed {seed}"
        );
    }
}

#[test]
fn extreme_numbers_give_the_same_picture_at_every_instruction_set() {
    for seed in 0..150 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut number = || {
            if random.u8(..12) == 0 {
                EXTREME[random.usize(..EXTREME.len())]
            } else {
                between(random, -2.0, 2.0)
            }
        };
        let mut vector = || Vec3::new(number(), number(), number());
        let mut vectors = || (0..24).map(|_| vector()).collect::<Vec<_>>();
        let [positions, normals, uvs, values] = [(); 4].map(|()| vectors());
        let topology = [
            Topology::Triangles,
            Topology::Triangles,
            Topology::Lines,
            Topology::Points,
        ][seed as usize % 4];
        let uv_sets = vec![uvs.iter().map(|uv| uv.truncate()).collect()];
        let mesh = Mesh::new(MeshData {
            topology,
            indices: (0..24).collect(),
            positions,
            normals,
            uv_sets,
            ..MeshData::default()
        });
        let map = Some(Map::new(Texture::new(
            image::RgbImage::from_pixel(seed as u32 % 5, 3, [90; 3].into()),
            Encoding::Srgb,
        )));
        let material = Material {
            base_map: map.clone(),
            normal_map: map,
            emissive: values[0],
            stroke_width: values[1].x * 3.0,
            ..Material::new(
                Shading::Blinn {
                    specular: values[2],
                    shininess: values[1].y,
                },
                Colour::from(values[3]).with_alpha(values[1].z + 1.0),
            )
        };
        let sprites = vec![Sprite {
            position: values[4],
            size: values[5].x,
            rotation: values[5].y,
            colour: values[6].into(),
            frame: u32::MAX,
        }]
        .into();
        let scene = scene_of([
            Node::mesh(mesh.unwrap(), material).at(values[7].as_dvec3()),
            Node::particles(Particles {
                sprites,
                sheet: [0, seed as u32],
                ..Particles::default()
            }),
            Node::light(Light {
                shadows: seed % 16 == 0,
                ..Light::directional(values[8].as_dvec3(), values[9].x)
            }),
            Node::light(Light::point(values[9].y)).at(values[10].as_dvec3()),
        ]);
        let settings = Settings {
            background: Colour::from(values[11]).with_alpha(values[9].z),
            ..Settings::new(40, 30)
        };
        let camera = Camera::look_at([0.0, 0.0, -2.0], [0.0; 3], Axes::default());
        let draw = |simd| {
            Renderer::new()
                .render(&scene, &camera, &Settings { simd, ..settings })
                .unwrap()
        };
        let pictures: Vec<_> = kawara::pipeline::SimdLevel::available().map(draw).collect();
        assert!(
            pictures.iter().all(|picture| *picture == pictures[0]),
            "seed {seed}"
        );
    }
}

#[test]
fn invalid_settings_and_cameras_are_errors() {
    let scene = Scene::new();
    let defaults = Settings::new(8, 8);
    let error = |camera: Camera, settings: Settings| {
        Renderer::new()
            .render(&scene, &camera, &settings)
            .unwrap_err()
    };
    for [width, height] in [[0, 5], [5, Settings::MAX_SIDE + 1], [u32::MAX; 2]] {
        assert_eq!(
            error(Camera::default(), Settings::new(width, height)),
            RenderError::Size { width, height }
        );
    }
    for region in [
        Rect {
            x: 7,
            y: 0,
            width: 2,
            height: 1,
        },
        Rect::of_size(0, 1),
        Rect {
            x: u32::MAX,
            ..Rect::of_size(9, 1)
        },
    ] {
        assert_eq!(
            error(
                Camera::default(),
                Settings {
                    region: Some(region),
                    ..defaults
                }
            ),
            RenderError::Region(region)
        );
    }
    let lenses = [0.0, -1.0, f64::NAN].into_iter().flat_map(|span| {
        [Lens::Perspective, Lens::Orthographic].map(|lens| lens(Span::Vertical(span)))
    });
    let planes = [(2.0, 1.0), (-1.0, 1.0), (f64::NAN, 1.0)].map(|(near, far)| Camera {
        near: Some(near),
        far: Some(far),
        ..Camera::default()
    });
    for camera in lenses
        .map(|lens| Camera::default().with_lens(lens))
        .chain(planes)
    {
        assert!(
            matches!(error(camera, defaults), RenderError::Camera(_)),
            "{camera:?}"
        );
    }
    let short = Renderer::new().render_into(&scene, &[], &defaults, &mut [[0; 4]; 63]);
    assert_eq!(
        short,
        Err(RenderError::BufferLength {
            found: 63,
            needed: 64
        })
    );
}

#[test]
fn a_far_vertex_does_not_push_the_fitted_planes_past_a_near_triangle() {
    for (z, outlier) in [(0.7, 1e7), (2.0, -1e9), (0.01, 1e30)] {
        let positions = vec![
            Vec3::new(-z, -z, z),
            Vec3::new(0.0, z, z),
            Vec3::new(z, -z, z),
            Vec3::Z * outlier,
        ];
        let mesh = Mesh::new(MeshData {
            indices: vec![0, 1, 2],
            positions,
            ..MeshData::default()
        })
        .unwrap();
        let scene = scene_of([Node::mesh(mesh, unlit(Colour::WHITE))]);
        assert_eq!(
            linear(&scene, &Camera::default(), &Settings::new(3, 3))[4],
            [1.0; 4],
            "{z} {outlier}"
        );
    }
}

#[test]
fn a_thin_triangle_does_not_extrapolate_its_vertex_colours() {
    let positions = vec![
        Vec3::new(-1.0, -0.9, 0.0),
        Vec3::new(1.0, 0.8, 0.0),
        Vec3::new(1.0, 0.78, 0.0),
    ];
    let colours = [0.2, 0.4, 0.2].map(|red| [red, 0.0, 0.0, 1.0]).to_vec();
    let mesh = Mesh::new(MeshData {
        indices: vec![0, 1, 2],
        positions,
        colours,
        ..MeshData::default()
    })
    .unwrap();
    let pixels = linear(
        &scene_of([Node::mesh(mesh, unlit(Colour::WHITE))]),
        &facing_square(),
        &settings(32, 32, Samples::Eight),
    );
    let reds: Vec<_> = pixels
        .iter()
        .filter(|pixel| pixel[3] > 0.0)
        .map(|pixel| pixel[0] / pixel[3])
        .collect();
    assert!(
        reds.len() > 10 && reds.iter().all(|red| (0.199..0.401).contains(red)),
        "{reds:?}"
    );
}
