//! Rasterization is watertight: a mesh that tiles the screen covers each sample exactly once.

use super::*;
use fastrand::Rng;
use kawara::scene::AlphaMode;

/// If the opaque mesh leaves no background, no sample is missed. If additive blending also gives a
/// mean count of 1, no sample is covered twice.
fn assert_covered_once(
    positions: Vec<Vec3>,
    indices: Vec<u32>,
    camera: &Camera,
    [width, height]: [u32; 2],
    seed: u64,
) {
    let mesh = std::sync::Arc::new(
        Mesh::new(MeshData {
            positions,
            indices,
            ..MeshData::default()
        })
        .unwrap(),
    );
    for samples in SAMPLE_COUNTS {
        for alpha in [AlphaMode::Opaque, AlphaMode::Add] {
            let scene = scene_of([Node::mesh(
                mesh.clone(),
                Material {
                    alpha,
                    double_sided: true,
                    ..unlit(Colour::WHITE)
                },
            )]);
            let counts = linear(&scene, camera, &settings(width, height, samples));
            let wrong = counts.iter().enumerate().find(|(_, pixel)| pixel[0] != 1.0);
            assert_eq!(wrong, None, "seed {seed}, {samples:?}, {alpha:?}");
        }
    }
}

/// The triangles of a grid of vertices, with each cell's diagonal and each triangle's winding at random.
fn triangulate(random: &mut Rng, cells: u32, vertex: impl Fn(u32, u32) -> u32) -> Vec<u32> {
    let mut indices = Vec::new();
    for (x, y) in (0..cells).flat_map(|y| (0..cells).map(move |x| (x, y))) {
        let mut cell = [
            vertex(x, y),
            vertex(x + 1, y),
            vertex(x + 1, y + 1),
            vertex(x, y + 1),
        ];
        cell.rotate_left(random.usize(..2));
        for mut triangle in [[cell[0], cell[1], cell[2]], [cell[0], cell[2], cell[3]]] {
            random.shuffle(&mut triangle);
            indices.extend(triangle);
        }
    }
    indices
}

#[test]
fn a_grid_whose_vertices_and_edges_lie_on_samples() {
    for seed in 0..12 {
        let random = &mut Rng::with_seed(seed);
        let cells = [4, 16, 64, 128][seed as usize % 4];
        // The picture is 128 pixels wide, and every vertex is on the grid of sixteenths that the samples are on.
        let jitter = (128 * 16 / cells / 5) as i32;
        let mut positions = Vec::new();
        for (x, y) in (0..=cells + 2).flat_map(|y| (0..=cells + 2).map(move |x| (x, y))) {
            let mut coordinate = |cell: u32| {
                let sixteenths = if seed < 4 {
                    8
                } else {
                    random.i32(-jitter..=jitter)
                };
                (cell as f32 - 1.0) * 2.0 / cells as f32 - 1.0 + sixteenths as f32 / (16.0 * 64.0)
            };
            positions.push(Vec3::new(coordinate(x), coordinate(y), random.f32()));
        }
        let indices = triangulate(random, cells + 2, |x, y| y * (cells + 3) + x);
        assert_covered_once(positions, indices, &facing_square(), [128, 128], seed);
    }
}

/// A closed surface around the eye, which every ray leaves exactly once, with vertices up to `10^digits` metres away.
fn shell(random: &mut Rng, cells: u32, digits: f32) -> (Vec<Vec3>, Vec<u32>) {
    let side = cells + 1;
    let positions = (0..side * side * side).map(|index| {
        let on_lattice = Vec3::new(
            (index % side) as f32,
            (index / side % side) as f32,
            (index / side / side) as f32,
        );
        let direction = on_lattice - cells as f32 / 2.0 + vector(random, 0.1);
        direction.normalize() * 4.0 * libm::powf(10.0, random.f32() * digits)
    });
    let positions = positions.collect();
    let strides = [1, side, side * side];
    let mut indices = Vec::new();
    for (axis, end) in (0..3).flat_map(|axis| [(axis, 0), (axis, cells)]) {
        indices.extend(triangulate(random, cells, |x, y| {
            end * strides[axis] + x * strides[(axis + 1) % 3] + y * strides[(axis + 2) % 3]
        }));
    }
    (positions, indices)
}

fn assert_shells_cover_once(digits: f32) {
    for seed in 0..24 {
        let random = &mut Rng::with_seed(seed);
        let (positions, indices) = shell(random, [1, 2, 3, 9][seed as usize % 4], digits);
        let lens = Lens::Perspective(Span::Vertical(f64::from(between(random, 0.002, 2.4))));
        let camera = Camera::look_at([0.0; 3], vector(random, 1.0).as_dvec3(), Axes::default())
            .with_lens(lens);
        let camera = Camera {
            near: (seed % 3 == 0).then_some(0.3),
            ..camera
        };
        assert_covered_once(
            positions,
            indices,
            &camera,
            [random.u32(60..200), random.u32(60..140)],
            seed,
        );
    }
}

#[test]
fn a_shell_that_is_clipped_at_the_near_plane_and_the_guard_band() {
    assert_shells_cover_once(1.0);
}

#[test]
fn a_shell_whose_coordinates_are_huge() {
    assert_shells_cover_once(9.0);
    assert_shells_cover_once(30.0);
}

#[test]
fn the_corners_of_the_largest_picture() {
    let side = Settings::MAX_SIDE;
    let (positions, indices) = shell(&mut Rng::with_seed(1), 2, 1.0);
    let material = Material {
        alpha: AlphaMode::Add,
        double_sided: true,
        ..unlit(Colour::WHITE)
    };
    let scene = scene_of([Node::mesh(
        Mesh::new(MeshData {
            positions,
            indices,
            ..MeshData::default()
        })
        .unwrap(),
        material,
    )]);
    let camera = Camera::default().with_lens(Lens::Perspective(Span::Vertical(2.0)));
    for [x, y, width, height] in [
        [0, 0, side, 3],
        [side - 3, 0, 3, side],
        [0, side - 3, side, 3],
        [0, side / 2, side, 3],
    ] {
        let settings = Settings {
            region: Some(kawara::math::Rect {
                x,
                y,
                width,
                height,
            }),
            ..Settings::new(side, side)
        };
        assert!(
            linear(&scene, &camera, &settings)
                .iter()
                .all(|pixel| pixel[0] == 1.0)
        );
    }
}

#[test]
fn a_sample_on_an_edge_follows_the_top_left_rule() {
    // The square's sides pass through the centres of columns and rows 2 and 6.
    let half = kawara::math::Transform::from_scale([0.5; 3].into());
    let scene = scene_of([Node::mesh(square(0.0), unlit(Colour::WHITE))
        .with_transform(half)
        .at([0.125, -0.125, 0.0])]);
    for (index, pixel) in linear(&scene, &facing_square(), &settings(8, 8, Samples::One))
        .into_iter()
        .enumerate()
    {
        assert_eq!(
            pixel[3] == 1.0,
            (2..6).contains(&(index % 8)) && (2..6).contains(&(index / 8)),
            "pixel {index}"
        );
    }
}
