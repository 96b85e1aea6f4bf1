//! Removing and hiding nodes, and updating vertices.

use kawara::math::{Axes, DVec3, Transform, UpAxis, Vec3};
use kawara::scene::{
    Animation, Channel, Framing, Interpolation, Joint, Overlay, Place, Rig, Shape, Target, Terrain,
    Text, Track,
};
use kawara::{Material, Mesh, Node, NodeId, Scene};
use std::collections::BTreeMap;
use std::sync::Arc;

fn cube() -> Node {
    Node::mesh(Shape::Box { size: DVec3::ONE }.mesh(), Material::default())
}

/// A root with two children, of which the last is lifted by an animation.
fn animated_model() -> Scene {
    let mut model = Scene::new();
    let root = model.add(Node::default());
    model.add_under(root, Node::default());
    let lifted = model.add_under(root, Node::default().named("lifted"));
    let lift = Track::new(vec![0.0], vec![0.0, 9.0, 0.0], Interpolation::Step).unwrap();
    let channels = vec![Channel::new(lifted, Target::Translation, lift)];
    model.animations.push(Animation::new("lift", channels));
    model.animations.push(Animation::new("empty", Vec::new()));
    model
}

#[test]
fn slots_are_reused_in_any_order_and_other_ids_stay_valid() {
    const MAX_LIVE: usize = 40;
    let mut random = fastrand::Rng::with_seed(1);
    let model = animated_model();
    let mut scene = Scene::new();
    // The label and the parent that each live node should have.
    let mut live: BTreeMap<NodeId, (i32, Option<NodeId>)> = BTreeMap::new();
    for step in 0..60_000 {
        let chosen = live.keys().nth(random.usize(..=live.len())).copied();
        if live.len() >= MAX_LIVE || random.u8(..4) == 0 {
            let Some(id) = chosen else { continue };
            let removed = scene.remove(id);
            assert_eq!(removed[0], id);
            for id in removed {
                assert!(live.remove(&id).is_some() && scene.node(id).is_none());
            }
            assert_eq!(scene.remove(id), []);
        } else {
            let id = if random.bool() {
                scene.add_under(chosen, Node::default())
            } else {
                scene.insert(chosen, model.clone())
            };
            assert_eq!(scene.parent(id), chosen);
            for id in scene.branch(id) {
                scene.node_mut(id).unwrap().label = Some(step);
                assert!(live.insert(id, (step, scene.parent(id))).is_none());
            }
        }
        assert!(scene.nodes().len() <= 3 * MAX_LIVE && scene.animations.len() <= MAX_LIVE);
        if step % 50 == 0 {
            scene.set_time(1.0);
            for (&id, &(label, parent)) in &live {
                let node = scene.node(id).unwrap();
                assert_eq!((node.label, scene.parent(id)), (Some(label), parent));
                assert!(parent.is_none_or(|parent| parent < id && live.contains_key(&parent)));
                assert_eq!(node.transform.translation.y == 9.0, node.name == "lifted");
                let children = live.iter().filter(|(_, it)| it.1 == Some(id));
                assert!(scene.children(id).eq(children.map(|(&id, _)| id)));
            }
        }
    }
    for id in live.into_keys() {
        scene.remove(id);
    }
    assert_eq!((scene.nodes().len(), scene.animations.len()), (0, 0));
}

#[test]
fn nothing_refers_to_the_node_that_reuses_a_slot() {
    let mut scene = Scene::new();
    let node = cube();
    let mesh = Arc::downgrade(&node.parts[0].mesh);
    let bone = scene.add(node);
    let joints = vec![Joint {
        node: bone,
        joint_from_mesh: Transform::IDENTITY,
    }];
    let skin = scene.add(Node {
        rig: Some(Box::new(Rig {
            joints: joints.into(),
            ..Rig::default()
        })),
        ..Node::default()
    });
    for node in [bone, skin] {
        let place = Place::on_node(node, DVec3::ZERO);
        scene.overlays.push(Overlay::new(place, Text::new("")));
    }
    scene.remove(bone);
    assert!(mesh.upgrade().is_none());
    assert_eq!(scene.add(cube()), bone);
    assert_eq!(scene.overlays.len(), 1);
    let rig = scene.node(skin).unwrap().rig.as_ref().unwrap();
    assert!(scene.node(rig.joints[0].node).is_none());
}

#[test]
fn a_hidden_branch_has_no_extent_and_labels_are_inherited() {
    let mut scene = Scene::new();
    scene.add(cube());
    let measure = |scene: &Scene| {
        let ground = scene.ground_under([50.0, 9.0, 0.0]);
        let framed = Framing::of(scene).bounds();
        (scene.bounds(), scene.tight_bounds(), framed, ground)
    };
    let alone = measure(&scene);
    let group = scene.add(Node {
        hidden: true,
        label: Some(7),
        ..Node::default().at([50.0, 0.0, 0.0])
    });
    let terrain = Terrain::from_fn([2, 2], DVec3::ONE, |_, _| 1.0).unwrap();
    let child = scene.add_under(group, Node::terrain(terrain, Material::default()));
    assert_eq!(measure(&scene), alone);
    assert!(scene.is_hidden(child) && scene.label(child) == Some(7));
    scene.node_mut(group).unwrap().hidden = false;
    let shown = measure(&scene);
    assert!(shown.0 != alone.0 && shown.1 != alone.1 && shown.2 != alone.2 && shown.3.is_some());
}

fn rotated(vectors: &[Vec3]) -> Vec<Vec3> {
    vectors.iter().map(|it| it.rotate_x(1.0)).collect()
}

fn max_distance(a: &[Vec3], b: &[Vec3]) -> f32 {
    assert_eq!(a.len(), b.len());
    let distances = a.iter().zip(b).map(|(a, b)| a.distance(*b));
    distances.fold(0.0, f32::max)
}

#[test]
fn new_positions_keep_seams_smooth_and_creases_sharp() {
    let cylinder = Shape::Cylinder {
        radius: 1.0,
        height: 1.0,
        segments: 12,
    };
    let mesh = cylinder.mesh();
    let moved = mesh.with_positions(rotated(mesh.positions()), None);
    assert!(max_distance(moved.unwrap().normals(), &rotated(mesh.normals())) < 1e-3);
    assert!(mesh.with_positions(vec![Vec3::ZERO], None).is_err());
}

#[test]
fn shapes_face_outwards_in_every_world() {
    let size = DVec3::new(1.0, 2.0, 3.0);
    for up in [UpAxis::X, UpAxis::Y, UpAxis::Z] {
        let axes = Axes::right_handed(up);
        let mesh: Mesh = Shape::Box { size }.mesh_in(axes);
        assert_eq!(mesh.bounds().size(), size);
        for triangle in mesh.indices().as_chunks::<3>().0 {
            let [a, b, c] = triangle.map(|vertex| mesh.positions()[vertex as usize]);
            let normal = (b - a).cross(c - a).normalize();
            assert!(normal.dot(a) > 0.0 && normal == mesh.normals()[triangle[0] as usize]);
        }
        let plane = Shape::Plane {
            size: [1.0; 2].into(),
        };
        assert_eq!(plane.mesh_in(axes).normals()[0].as_dvec3(), axes.up());
    }
}

#[cfg(feature = "import")]
#[test]
fn a_built_mesh_keeps_the_numbers_of_its_vertices() {
    use kawara::import::{MeshOptions, build_mesh};
    use kawara::scene::{MeshData, MeshError};

    // A tetrahedron, and a first vertex that nothing uses.
    let positions = vec![Vec3::ONE, Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z];
    let data = MeshData {
        indices: vec![1, 3, 2, 1, 2, 4, 1, 4, 3, 2, 3, 4],
        uv_sets: vec![positions.iter().map(|it| it.truncate()).collect()],
        positions: positions.clone(),
        ..MeshData::default()
    };
    let options = MeshOptions {
        tangents: true,
        ..MeshOptions::default()
    };
    let (mesh, warnings) = build_mesh(data.clone(), &options).unwrap();
    assert!(warnings.is_empty() && mesh.positions().starts_with(&positions));
    assert_eq!((mesh.source_vertex_count(), mesh.tangents().len()), (5, 13));
    assert_eq!(mesh.normals()[mesh.indices()[0] as usize], Vec3::NEG_Z);

    let moved = mesh.with_positions(rotated(&positions), None).unwrap();
    assert_eq!(moved.positions(), rotated(mesh.positions()));
    assert!(max_distance(moved.normals(), &rotated(mesh.normals())) < 1e-5);

    // Vertices that start at one point get normals of their own when they separate.
    let collapsed = MeshData {
        positions: vec![Vec3::ZERO; 5],
        ..data.clone()
    };
    let (mesh, _) = build_mesh(collapsed, &MeshOptions::default()).unwrap();
    let opened = mesh.with_positions(positions, None).unwrap();
    assert!(opened.normals()[2].x > 0.5 && opened.normals()[3].y > 0.5);

    let short = MeshData {
        normals: vec![Vec3::Z],
        ..data
    };
    let error = build_mesh(short, &options).unwrap_err();
    assert!(matches!(error, MeshError::AttributeLength { .. }));
}
