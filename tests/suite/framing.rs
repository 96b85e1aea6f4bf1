//! Automatic cameras: everything is in view, it fills the picture, and it is seen from a side that shows it.

use kawara::math::{
    Axes, Bounds, DQuat, DVec3, Handedness, Lens, Rect, Span, Transform, UpAxis, Vec3,
};
use kawara::scene::{AlphaMode, Framing, MeshData, Shape, Topology};
use kawara::{Camera, Colour, Material, Mesh, Node, Scene};
use std::sync::Arc;

pub fn all_axes() -> impl Iterator<Item = Axes> {
    let with_handedness =
        |handedness| [UpAxis::X, UpAxis::Y, UpAxis::Z].map(|up| Axes { handedness, up });
    [Handedness::Left, Handedness::Right]
        .into_iter()
        .flat_map(with_handedness)
}

fn scene_of(axes: Axes, nodes: impl IntoIterator<Item = Node>) -> Scene {
    let mut scene = Scene::new();
    scene.axes = axes;
    for node in nodes {
        scene.add(node);
    }
    scene
}

fn node_of(topology: Topology, positions: Vec<Vec3>, indices: Vec<u32>) -> Node {
    Node::mesh(
        Mesh::new(MeshData {
            topology,
            positions,
            indices,
            ..MeshData::default()
        })
        .unwrap(),
        Material::default(),
    )
}

fn cloud(rng: &mut fastrand::Rng, count: u32) -> Node {
    let stretch = Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 10.0 + 0.05;
    let positions = (0..count)
        .map(|_| (Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5).normalize() * stretch)
        .collect();
    let rotation = DQuat::from_xyzw(rng.f64(), rng.f64(), rng.f64(), rng.f64()).normalize();
    let far_away = DVec3::new(rng.f64(), rng.f64(), rng.f64()) * 1e6;
    node_of(Topology::Points, positions, (0..count).collect())
        .with_transform(Transform::from_rotation_translation(rotation, far_away))
}

/// The bounding box in NDC around every vertex that is drawn.
fn on_screen(scene: &Scene, camera: &Camera, viewport: Rect) -> Bounds {
    let mut seen = Vec::new();
    for ((_, node), transform) in scene.nodes().zip(scene.world_transforms()) {
        for mesh in node.parts.iter().map(|part| &part.mesh) {
            for &index in mesh.indices() {
                let point = transform.transform_point3(mesh.positions()[index as usize].as_dvec3());
                let pixel = camera
                    .screen_from_world(point, viewport)
                    .expect("it is in front of the camera");
                seen.push(viewport.ndc_from_screen(pixel).extend(0.0));
            }
        }
    }
    seen.into_iter().collect()
}

fn max_ndc(seen: Bounds) -> f64 {
    seen.min.abs().max(seen.max.abs()).max_element()
}

#[test]
fn any_shape_is_in_view_is_centred_and_fills_the_picture() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (axes, count) in
        all_axes().flat_map(|axes| [5, 30, 300, 300, 30_000].map(|count| (axes, count)))
    {
        let scene = scene_of(axes, [cloud(&mut rng, count)]);
        let (viewport, framing) = (
            Rect::of_size(rng.u32(100..900), rng.u32(100..900)),
            Framing::of(&scene),
        );
        for lens in [
            Framing::LENS,
            Lens::Perspective(Span::Horizontal(1.2)),
            Lens::Orthographic(Span::Vertical(1.0)),
        ] {
            let seen = on_screen(
                &scene,
                &framing.fit(framing.best_side(lens), viewport.aspect()),
                viewport,
            );
            assert!(
                (0.85..0.95).contains(&max_ndc(seen)),
                "{axes:?} {lens:?} {count}: {seen:?}"
            );
            assert!(
                seen.centre().abs().max_element() < 0.04,
                "{axes:?} {lens:?} {count}: {seen:?}"
            );
        }
    }
}

#[test]
fn a_box_is_seen_from_the_front_right_and_above_and_is_not_mirrored() {
    for axes in all_axes() {
        let scene = scene_of(
            axes,
            [Node::mesh(
                Shape::Box { size: DVec3::ONE }.mesh(),
                Material::default(),
            )],
        );
        let (camera, upright) = (scene.framed_camera(1.0), axes.world_from_upright());
        let eye = upright.transpose() * camera.eye();
        assert!(
            eye.x > 0.0 && eye.y > 0.0 && eye.z < -eye.x,
            "{axes:?}: {eye}"
        );
        assert!(
            (camera.world_from_view.matrix3.determinant() - upright.determinant()).abs() < 1e-9
        );
    }
}

#[test]
fn a_one_sided_triangle_is_seen_from_its_front_whichever_way_it_faces() {
    let mut rng = fastrand::Rng::with_seed(2);
    let along_axes = DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
    let random =
        std::iter::repeat_with(|| (DVec3::new(rng.f64(), rng.f64(), rng.f64()) - 0.5).normalize());
    for front in along_axes.chain(random.take(40)) {
        let (u, v) = front.any_orthonormal_pair();
        let triangle = node_of(
            Topology::Triangles,
            vec![Vec3::ZERO, u.as_vec3(), v.as_vec3()],
            vec![0, 1, 2],
        );
        for axes in all_axes() {
            let forward = scene_of(axes, [triangle.clone()])
                .framed_camera(1.0)
                .world_from_view
                .z_axis;
            assert!(
                forward.dot(u.cross(v)) < -0.38,
                "{axes:?}: looks along {forward} at a face towards {front}"
            );
        }
    }
}

#[test]
fn what_is_not_drawn_does_not_affect_the_framing() {
    let triangle = vec![Vec3::ZERO, Vec3::Y, Vec3::X];
    let plain = scene_of(
        Axes::default(),
        [node_of(
            Topology::Triangles,
            triangle.clone(),
            vec![0, 1, 2],
        )],
    );
    let with_strays = [triangle, vec![Vec3::splat(1e9), Vec3::NAN]].concat();
    let mut cluttered = scene_of(
        Axes::default(),
        [node_of(Topology::Triangles, with_strays, vec![0, 1, 2])],
    );
    cluttered.add(
        plain
            .nodes()
            .next()
            .unwrap()
            .1
            .clone()
            .with_transform(Transform::from_scale(DVec3::ZERO))
            .at([500.0; 3]),
    );
    cluttered.add(Framing::of(&plain).ground());
    assert_eq!(cluttered.framed_camera(1.5), plain.framed_camera(1.5));
}

#[test]
fn an_empty_scene_and_a_single_point_get_a_valid_camera() {
    let point = scene_of(
        Axes::default(),
        [node_of(Topology::Points, vec![Vec3::splat(3.0)], vec![0])],
    );
    assert!(Scene::new().framed_camera(1.0).world_from_view.is_finite());
    assert!(
        max_ndc(on_screen(
            &point,
            &point.framed_camera(1.0),
            Rect::of_size(9, 9)
        )) < 1e-6
    );
}

#[test]
fn instances_beyond_the_point_budget_are_in_view() {
    let ball = Arc::new(
        Shape::Sphere {
            radius: 0.4,
            segments: 24,
        }
        .mesh(),
    );
    let place = |index: u32| [index % 20, index / 20 % 20, index / 400].map(f64::from);
    let scene = scene_of(
        Axes::default(),
        (0..4000).map(|index| Node::mesh(ball.clone(), Material::default()).at(place(index))),
    );
    assert!(4000 * ball.positions().len() > 1 << 20);
    let seen = on_screen(&scene, &scene.framed_camera(1.0), Rect::of_size(500, 500));
    assert!((0.85..0.95).contains(&max_ndc(seen)), "{seen:?}");
}

#[test]
fn a_turntable_and_every_included_pose_stay_in_frame() {
    let (mut rng, viewport) = (fastrand::Rng::with_seed(3), Rect::of_size(400, 300));
    for axes in all_axes() {
        let poses = [0.0, 7.0].map(|x| scene_of(axes, [cloud(&mut rng, 50).at([x, 0.0, 0.0])]));
        let mut framing = Framing::of(&poses[0]);
        framing.include(&poses[1]);
        let camera = framing.fit_turntable(framing.best_side(Framing::LENS), viewport.aspect());
        let turned = (0..100).map(|step| framing.turned(camera, f64::from(step) / 100.0));
        let extents = turned.flat_map(|camera| {
            poses
                .each_ref()
                .map(|pose| max_ndc(on_screen(pose, &camera, viewport)))
        });
        let max = extents.fold(0.0, f64::max);
        assert!((0.85..0.95).contains(&max), "{axes:?}: {max}");
    }
}

#[test]
fn the_ground_faces_up_from_just_under_the_scene() {
    for axes in all_axes() {
        let scene = scene_of(
            axes,
            [Node::mesh(
                Shape::Box {
                    size: DVec3::splat(2.0),
                }
                .mesh(),
                Material::default(),
            )],
        );
        let ground = Framing::of(&scene).ground();
        assert!((-1.01..-1.0).contains(&ground.transform.translation.dot(axes.up())));
        let mesh = &ground.parts[0].mesh;
        for triangle in mesh.indices().as_chunks::<3>().0 {
            let [a, b, c] = triangle.map(|index| mesh.positions()[index as usize].as_dvec3());
            assert!(
                (b - a)
                    .cross(c - a)
                    .normalize()
                    .abs_diff_eq(axes.up(), 1e-6),
                "{axes:?}"
            );
        }
    }
}

#[test]
fn what_cannot_be_seen_does_not_affect_the_framing() {
    let triangle = || {
        node_of(
            Topology::Triangles,
            vec![Vec3::ZERO, Vec3::Y, Vec3::X],
            vec![0, 1, 2],
        )
    };
    let camera_for = |nodes: Vec<Node>| scene_of(Axes::default(), nodes).framed_camera(1.0);
    let plain = camera_for(vec![triangle()]);
    let with_opacity = |alpha, opacity| {
        let material = Material {
            alpha,
            base: Colour::WHITE.with_alpha(opacity),
            ..Material::default()
        };
        Node::mesh(triangle().parts[0].mesh.clone(), material)
    };
    let tiny_line = node_of(
        Topology::Lines,
        vec![Vec3::ZERO, Vec3::X * 1e-4],
        vec![0, 1],
    );
    let sliver = node_of(
        Topology::Triangles,
        vec![Vec3::ZERO, Vec3::X, Vec3::X * 2.0],
        vec![0, 1, 2],
    );
    for invisible in [
        tiny_line.clone(),
        sliver,
        with_opacity(AlphaMode::Blend, 0.0),
        with_opacity(AlphaMode::Mask(0.5), 0.4),
    ] {
        assert_eq!(camera_for(vec![triangle(), invisible.at([50.0; 3])]), plain);
    }

    let point = node_of(Topology::Points, vec![Vec3::ZERO], vec![0]);
    for seen in [
        vec![point],
        vec![with_opacity(AlphaMode::Blend, 0.1)],
        vec![with_opacity(AlphaMode::Opaque, 0.0)],
        vec![tiny_line; 99],
    ] {
        let nodes = seen
            .into_iter()
            .map(|node| node.at([50.0; 3]))
            .chain([triangle()]);
        assert!(
            Framing::of(&scene_of(Axes::default(), nodes))
                .bounds()
                .max
                .z
                > 49.0
        );
    }
    assert_eq!(camera_for(vec![with_opacity(AlphaMode::Blend, 0.0)]), plain);
}

#[test]
fn tight_bounds_touch_the_farthest_vertices() {
    let node = cloud(&mut fastrand::Rng::with_seed(5), 60_000);
    let scene = scene_of(Axes::default(), [node.clone()]);
    let transform = scene.world_transforms()[0];
    let points = node.parts[0]
        .mesh
        .positions()
        .iter()
        .map(|point| transform.transform_point3(point.as_dvec3()));
    assert_eq!(scene.tight_bounds(), points.collect());
    assert!(Scene::new().tight_bounds().is_empty());
}

/// The size of the framed bounding box of a sphere of radius 1 and some more geometry. The geometry is added to
/// the sphere's mesh, and then as a node of its own, and both must give the same size.
#[track_caller]
fn framed_size(topology: Topology, positions: &[Vec3], indices: &[u32]) -> f64 {
    let sphere = Shape::Sphere {
        radius: 1.0,
        segments: 72,
    }
    .mesh();
    let count = sphere.positions().len() as u32;
    let sphere_indices: Vec<u32> = match topology {
        Topology::Points => (0..count).collect(),
        _ => sphere.indices().into(),
    };
    let all_indices = sphere_indices
        .iter()
        .copied()
        .chain(indices.iter().map(|index| index + count));
    let merged = vec![node_of(
        topology,
        [sphere.positions(), positions].concat(),
        all_indices.collect(),
    )];
    let separate = vec![
        node_of(topology, sphere.positions().into(), sphere_indices),
        node_of(topology, positions.into(), indices.into()),
    ];
    let [merged, separate] = [merged, separate].map(|nodes| {
        let size = Framing::of(&scene_of(Axes::default(), nodes))
            .bounds()
            .size();
        size.max_element().round()
    });
    assert_eq!(merged, separate);
    merged
}

#[test]
fn a_few_far_points_do_not_shrink_a_point_cloud() {
    let size = |points: &[Vec3]| {
        framed_size(
            Topology::Points,
            points,
            &Vec::from_iter(0..points.len() as u32),
        )
    };
    assert_eq!(
        size(&[Vec3::X * 6.0, Vec3::Y * -40.0, Vec3::splat(1e6)]),
        2.0
    );
    assert_eq!(size(&Vec3::AXES.map(|axis| axis + 100.0)), 2.0);

    let antenna: Vec<_> = (2..=18).map(|step| Vec3::Y * step as f32 / 2.0).collect();
    assert_eq!(size(&antenna), 10.0);
    let second_object = Bounds {
        min: DVec3::splat(19.0),
        max: DVec3::splat(20.0),
    };
    assert_eq!(
        size(&second_object.corners().map(|corner| corner.as_vec3())),
        21.0
    );
}

#[test]
fn a_stray_vertex_or_a_tiny_far_triangle_does_not_shrink_a_mesh() {
    let size = |triangle: [Vec3; 3]| framed_size(Topology::Triangles, &triangle, &[0, 1, 2]);
    let spike = |length: f32| [Vec3::Y, Vec3::Y + Vec3::X * 0.02, Vec3::Y * length];
    let far_triangle = |side: f32| Vec3::AXES.map(|axis| axis * side + 50.0);
    assert_eq!(size(spike(500.0)), 2.0);
    assert_eq!(size(far_triangle(0.05)), 2.0);

    assert_eq!(size(spike(15.0)), 16.0, "an antenna");
    assert_eq!(size(far_triangle(1.0)), 52.0, "a second object");
    assert_eq!(
        size([Vec3::X * 500.0, Vec3::X * -500.0, Vec3::Z * 500.0]),
        1000.0,
        "a ground plane"
    );
}
