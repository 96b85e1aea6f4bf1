//! Several outputs, and several pictures, from one call.

use super::random_scene::random_scene;
use super::*;
use kawara::RenderError;
use kawara::math::{DVec3, Rect};
use kawara::pipeline::{Outputs, ShadingMode, Shot};
use kawara::scene::{AlphaMode, Light};

/// An array for every output.
#[derive(Default)]
struct Arrays {
    rgb: Vec<[u8; 3]>,
    rgba: Vec<[u8; 4]>,
    linear: Vec<[f32; 4]>,
    depth: Vec<f32>,
    normals: Vec<Vec3>,
    positions: Vec<DVec3>,
    nodes: Vec<i32>,
    labels: Vec<i32>,
    triangles: Vec<i32>,
    hits: Vec<Option<Hit>>,
}

impl Arrays {
    fn draw(renderer: &mut Renderer, shots: &[Shot], settings: &Settings) -> Self {
        fn filled<T: Clone>(array: &mut Vec<T>, len: usize, value: T) -> Option<&mut [T]> {
            *array = vec![value; len];
            Some(array)
        }
        let len = shots.len() * settings.drawn().area();
        let mut arrays = Self::default();
        let outputs = Outputs {
            rgb: filled(&mut arrays.rgb, len, [7; 3]),
            rgba: filled(&mut arrays.rgba, len, [7; 4]),
            linear: filled(&mut arrays.linear, len, [7.0; 4]),
            depth: filled(&mut arrays.depth, len, 7.0),
            normals: filled(&mut arrays.normals, len, Vec3::ONE),
            positions: filled(&mut arrays.positions, len, DVec3::ONE),
            nodes: filled(&mut arrays.nodes, len, 77),
            labels: filled(&mut arrays.labels, len, 77),
            triangles: filled(&mut arrays.triangles, len, 77),
            hits: filled(&mut arrays.hits, len, None),
        };
        renderer.render_shots(shots, settings, outputs).unwrap();
        arrays
    }
}

fn rgba(scene: &Scene, camera: &Camera, settings: &Settings) -> Vec<[u8; 4]> {
    let picture = Renderer::new().render(scene, camera, settings).unwrap();
    picture.as_chunks().0.to_vec()
}

#[test]
fn outputs_that_are_drawn_together_equal_those_drawn_alone() {
    let mut renderer = Renderer::new();
    for seed in 0..36 {
        let (mut scene, camera) = random_scene(seed, seed % 2 == 0);
        if seed % 4 == 1 {
            // Opaque particles hide surfaces in the colour, but not in the data.
            for (_, node) in scene.nodes_mut() {
                if let Some(particles) = &mut node.particles {
                    std::sync::Arc::make_mut(&mut particles.material).alpha = AlphaMode::Opaque;
                }
            }
        }
        let modes = [ShadingMode::Wireframe, ShadingMode::Tiles];
        let settings = Settings {
            shading: modes.get(seed as usize % 11).copied().unwrap_or_default(),
            background: Colour::linear(0.1, 0.2, 0.3).with_alpha([0.0, 0.5][seed as usize % 2]),
            background_depth: -1.0,
            region: (seed % 5 == 0).then_some(Rect {
                x: 9,
                y: 5,
                width: 130,
                height: 67,
            }),
            ..settings(150, 101, SAMPLE_COUNTS[seed as usize % 3])
        };
        let all = Arrays::draw(&mut renderer, &[Shot::new(&scene, camera)], &settings);

        assert!(all.rgba == rgba(&scene, &camera, &settings), "seed {seed}");
        assert!(
            all.linear == linear(&scene, &camera, &settings),
            "seed {seed}"
        );
        assert!(all.hits == hits(&scene, &camera, &settings), "seed {seed}");
        assert!(all.hits.iter().any(Option::is_some));
        let [r, g, b, a] = settings.background.to_array();
        let over_black = Settings {
            background: Colour::linear(r * a, g * a, b * a),
            ..settings
        };
        let expected = rgba(&scene, &camera, &over_black);
        assert!(
            expected.iter().map(|pixel| &pixel[..3]).eq(&all.rgb),
            "seed {seed}"
        );

        for (index, hit) in all.hits.iter().enumerate() {
            let found = (
                all.depth[index],
                all.normals[index],
                all.nodes[index],
                all.triangles[index],
            );
            let expected = hit.map_or((-1.0, Vec3::ZERO, -1, -1), |hit| {
                (
                    hit.depth,
                    hit.normal,
                    hit.node.index() as i32,
                    hit.primitive as i32,
                )
            });
            assert_eq!(found, expected, "seed {seed}");
            let position = Some(all.positions[index]).filter(|point| !point.is_nan());
            assert_eq!(position, hit.map(|hit| hit.position), "seed {seed}");
        }
    }
}

#[test]
fn data_is_right_under_more_layers_than_a_tile_can_list() {
    // Parallel squares in one mesh are not hidden by each other until they are rasterized.
    let layers = 600;
    let mut data = MeshData::default();
    for layer in 0..layers {
        let first = data.positions.len() as u32;
        let square = square(0.0);
        let tilted = |point: &Vec3| point.with_z(point.x - layer as f32 * 1e-4);
        data.positions.extend(square.positions().iter().map(tilted));
        data.indices
            .extend(square.indices().iter().map(|index| first + index));
    }
    let scene = scene_of([Node::mesh(Mesh::new(data).unwrap(), Material::default())]);
    let settings = settings(128, 128, Samples::Four);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    let shot = Shot::new(&scene, facing_square());
    let all = pool.install(|| Arrays::draw(&mut Renderer::new(), &[shot], &settings));
    assert!(
        all.triangles
            .iter()
            .all(|triangle| triangle / 2 == layers - 1)
    );
}

#[test]
fn each_of_many_shots_is_the_picture_that_it_would_be_alone() {
    let scenes = [0, 4, 8].map(|seed| random_scene(seed, true));
    let mut shots = Vec::new();
    for (scene, camera) in &scenes {
        for step in 0..5 {
            let mut camera = *camera;
            camera.world_from_view.translation +=
                camera.world_from_view.z_axis * f64::from(step - 3);
            shots.push(Shot::new(scene, camera));
        }
    }
    let settings = Settings {
        shadows: true,
        ..Settings::new(84, 84)
    };
    let all = Arrays::draw(&mut Renderer::new(), &shots, &settings);
    let pictures = all.rgba.chunks(84 * 84).zip(all.hits.chunks(84 * 84));
    for (shot, (colour, data)) in shots.iter().zip(pictures) {
        assert!(colour == rgba(shot.scene, &shot.camera, &settings));
        assert!(data == hits(shot.scene, &shot.camera, &settings));
    }
}

#[test]
fn labels_are_inherited_and_a_branch_can_be_hidden_or_drawn_alone() {
    let mut scene = Scene::new();
    let far = scene.add(Node {
        label: Some(40),
        ..Node::default()
    });
    scene.add_under(far, Node::mesh(square(0.0), Material::default()));
    let near = scene.add(Node::mesh(square(0.0), Material::default()).at([1.0, 0.0, -1.0]));
    scene.add_under(near, Node::light(Light::ambient(1.0)));
    scene.add(Node::light(Light::ambient(0.0)));
    let settings = Settings::new(2, 1);
    let camera = facing_square().with_lens(Lens::Orthographic(Span::Vertical(1.0)));
    let draw = |scene: &Scene, only| {
        let mut shot = Shot::new(scene, camera);
        shot.only = only;
        let all = Arrays::draw(&mut Renderer::new(), &[shot], &settings);
        (all.nodes, all.labels, all.rgb[0])
    };
    assert_eq!(draw(&scene, None), (vec![1, 2], vec![40, -1], [255; 3]));
    assert_eq!(
        draw(&scene, Some(far)),
        (vec![1, 1], vec![40, 40], [255; 3])
    );
    assert_eq!(
        draw(&scene, Some(near)),
        (vec![-1, 2], vec![-1, -1], [0; 3])
    );
    scene.node_mut(near).unwrap().hidden = true;
    assert_eq!(draw(&scene, None), (vec![1, 1], vec![40, 40], [0; 3]));
    assert_eq!(draw(&scene, Some(near)).0, [-1, -1]);
}

#[test]
fn a_photograph_shows_unchanged_where_nothing_is_drawn_and_is_blended_in_linear_light() {
    let glass = unlit(Colour::BLACK.with_alpha(0.5));
    let scene = scene_of([
        Node::mesh(square(0.0), glass).at([-1.0, 1.0, 0.0]),
        Node::mesh(square(0.0), unlit(Colour::WHITE)).at([1.0, 1.0, 0.0]),
    ]);
    let photograph =
        Vec::from_iter((0..200 * 200u32).map(|index| [index as u8, (index / 200) as u8, 255]));
    let mut shot = Shot::new(&scene, facing_square());
    shot.background = Some(&photograph);
    for samples in SAMPLE_COUNTS {
        let settings = Settings {
            background: Colour::WHITE,
            ..settings(200, 200, samples)
        };
        let all = Arrays::draw(&mut Renderer::new(), &[shot], &settings);
        assert!(all.rgb[100 * 200..] == photograph[100 * 200..]);
        for row in all.rgb[..100 * 200].chunks(200) {
            assert!(row[..100].iter().all(|pixel| pixel[2].abs_diff(188) <= 1));
            assert_eq!(row[100..], [[255; 3]; 100]);
        }
        assert!(all.rgb.iter().map(|&[r, g, b]| [r, g, b, 255]).eq(all.rgba));
    }
}

#[test]
fn an_array_or_a_photograph_of_the_wrong_length_is_an_error() {
    let scene = Scene::new();
    let mut shots = [Shot::new(&scene, Camera::default()); 2];
    let draw = |shots: &[Shot], depth: &mut [f32]| {
        let outputs = Outputs {
            depth: Some(depth),
            ..Outputs::default()
        };
        Renderer::new()
            .render_shots(shots, &Settings::new(3, 2), outputs)
            .err()
    };
    let wrong = |found, needed| Some(RenderError::BufferLength { found, needed });
    assert_eq!(draw(&shots, &mut [0.0; 6]), wrong(6, 12));
    assert_eq!(draw(&[], &mut []), None);
    shots[1].background = Some(&[[0; 3]; 5]);
    assert_eq!(draw(&shots, &mut [0.0; 12]), wrong(5, 6));
}

#[test]
fn depth_alone_is_empty_if_every_fragment_fails_the_alpha_test() {
    for (cutoff, is_empty) in [(0.4, false), (0.6, true)] {
        let material = Material {
            alpha: AlphaMode::Mask(cutoff),
            ..unlit(Colour::WHITE.with_alpha(0.5))
        };
        let scene = scene_of([Node::mesh(square(0.0), material)]);
        let outputs = Outputs {
            depth: Some(&mut [0.0; 9]),
            ..Outputs::default()
        };
        let stats =
            Renderer::new().render_outputs(&scene, &facing_square(), &Settings::new(3, 3), outputs);
        assert_eq!(stats.unwrap().empty, is_empty);
    }
}
