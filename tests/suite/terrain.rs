//! Terrain: height, normal and ray queries agree with the mesh that is drawn.

use kawara::math::{DQuat, DVec3, Plane, Ray, Transform};
use kawara::scene::{Noise, Terrain, TerrainError};
use kawara::{Material, Mesh, Node, Scene};

const SIZE: DVec3 = DVec3::new(30.0, 6.0, 20.0);

fn hills(seed: u64) -> Terrain {
    Terrain::from_noise(
        &Noise {
            seed,
            ..Noise::default()
        },
        [17, 9],
        SIZE,
    )
    .unwrap()
}

/// The ray's nearest intersection, by brute force: its `t` and its normal.
fn cast(mesh: &Mesh, transform: &Transform, ray: &Ray) -> Option<(f64, DVec3)> {
    let hit = |indices: &[u32; 3]| {
        let [a, b, c] = indices
            .map(|index| transform.transform_point3(mesh.positions()[index as usize].as_dvec3()));
        let plane = Plane::through(a, b, c).unwrap();
        let t = plane.meet_ray(ray)?;
        let is_inside = |(from, to): (DVec3, DVec3)| {
            (to - from).cross(ray.at(t) - from).dot(plane.normal()) >= 0.0
        };
        [(a, b), (b, c), (c, a)]
            .into_iter()
            .all(is_inside)
            .then_some((t, plane.normal()))
    };
    mesh.indices()
        .as_chunks()
        .0
        .iter()
        .filter_map(hit)
        .min_by(|a, b| a.0.total_cmp(&b.0))
}

#[test]
fn heights_normals_and_rays_agree_with_the_triangles() {
    let terrain = hills(4);
    let mut rng = fastrand::Rng::with_seed(1);
    let mesh = terrain.mesh();
    let mut point =
        || (DVec3::new(rng.f64(), rng.f64(), rng.f64()) - 0.5) * SIZE * 1.2 + DVec3::Y * 3.0;
    let mut hit_count = 0;
    for _ in 0..400 {
        let origin = point();
        let down = cast(
            &mesh,
            &Transform::IDENTITY,
            &Ray {
                origin: origin.with_y(10.0),
                direction: DVec3::NEG_Y,
            },
        );
        assert_eq!(
            terrain.height_at(origin.x, origin.z).is_some(),
            down.is_some()
        );
        if let Some((t, normal)) = down {
            assert!((terrain.height_at(origin.x, origin.z).unwrap() - (10.0 - t)).abs() < 1e-5);
            assert!(
                terrain
                    .normal_at(origin.x, origin.z)
                    .unwrap()
                    .abs_diff_eq(normal, 1e-5)
            );
        }
        let ray = Ray {
            origin,
            direction: point() - origin,
        };
        match (
            terrain.meet_ray(&ray),
            cast(&mesh, &Transform::IDENTITY, &ray),
        ) {
            (Some(t), Some((expected, _))) if (t - expected).abs() < 1e-5 => hit_count += 1,
            (None, None) => {}
            other => panic!("{ray:?} gives {other:?}"),
        }
    }
    assert!(hit_count > 100);
}

#[test]
fn ground_under_is_vertical_for_any_transform_of_the_terrain() {
    let tilt = DQuat::from_rotation_x(0.2) * DQuat::from_rotation_y(1.0);
    let transform = Transform::from_scale_rotation_translation(
        [2.0, 0.5, 1.0].into(),
        tilt,
        [100.0, -5.0, 0.0].into(),
    );
    let mut scene = Scene::new();
    let parent = scene.add(Node::default().with_transform(transform));
    let node = scene.add_under(parent, Node::terrain(hills(1), Material::default()));
    for step in 0..20 {
        let above = DVec3::new(95.0 + f64::from(step) * 0.51, 50.0, 1.3);
        let (t, normal) = cast(
            &hills(1).mesh(),
            &transform,
            &Ray {
                origin: above,
                direction: DVec3::NEG_Y,
            },
        )
        .unwrap();
        for start in [above, above.with_y(-50.0)] {
            let ground = scene.ground_under(start).unwrap();
            assert_eq!(ground.node, node);
            assert!(ground.position.abs_diff_eq(above.with_y(50.0 - t), 1e-5));
            assert!(ground.normal.abs_diff_eq(normal, 1e-5));
        }
    }
    assert_eq!(scene.ground_under(DVec3::ZERO), None);
    assert_eq!(scene.ground_under(DVec3::NAN), None);
}

#[test]
fn a_height_image_keeps_its_orientation_and_sixteen_bits() {
    let image =
        image::ImageBuffer::<image::Luma<u16>, _>::from_raw(2, 2, vec![65_535, 0, 0, 1]).unwrap();
    let terrain = Terrain::from_image(&image.into(), DVec3::new(2.0, 65_535.0, 2.0)).unwrap();
    assert_eq!(terrain.height_at(-1.0, 1.0), Some(65_535.0));
    assert_eq!(terrain.height_at(1.0, 1.0), Some(0.0));
    assert_eq!(terrain.height_at(1.0, -1.0), Some(1.0));
    assert_eq!(terrain.height_at(1.01, 0.0), None);
}

#[test]
fn noise_depends_on_its_seed_and_spans_the_height_range() {
    assert_eq!(hills(1), hills(1));
    assert_ne!(hills(1), hills(2));
    assert_eq!(hills(3).height_range(), [0.0, SIZE.y]);

    let island = Terrain::from_noise(
        &Noise {
            seed: 3,
            coast: 0.5,
            ..Noise::default()
        },
        [17, 9],
        SIZE,
    )
    .unwrap();
    assert_eq!(
        [island.height_at(15.0, 3.0), island.height_at(2.0, -10.0)],
        [Some(0.0); 2]
    );
    assert_eq!(island.height_at(1.0, 1.0), hills(3).height_at(1.0, 1.0));
}

#[test]
fn invalid_terrain_is_refused() {
    let noise = Noise::default();
    assert_eq!(
        Terrain::from_noise(&noise, [1, 5], SIZE),
        Err(TerrainError::Grid {
            columns: 1,
            rows: 5
        })
    );
    assert!(matches!(
        Terrain::from_noise(&noise, [u32::MAX; 2], SIZE),
        Err(TerrainError::Grid { .. })
    ));
    assert_eq!(
        Terrain::from_noise(&noise, [5, 5], DVec3::Y),
        Err(TerrainError::Size)
    );
    assert_eq!(
        Terrain::from_fn([5, 5], SIZE, |_, _| f64::NAN),
        Err(TerrainError::Size)
    );
}
