//! Tracks, rigs, skins and morphs, compared with values that are computed analytically.

use kawara::math::{Axes, DQuat, DVec2, DVec3, Transform, UpAxis, Vec3};
use kawara::scene::{
    Animation, Channel, Deformer, Influences, Interpolation, Joint, MeshData, MorphTarget,
    Operation, Repeat, Rig, Target, Track, TrackError,
};
use kawara::{Material, Mesh, Node, NodeId, Scene};
use std::sync::Arc;

fn track(times: &[f64], values: &[f64], interpolation: Interpolation) -> Track {
    Track::new(times.into(), values.into(), interpolation).unwrap()
}

fn sample<const N: usize>(track: &Track, time: f64) -> [f64; N] {
    let mut numbers = [f64::NAN; N];
    track.sample(time, &mut numbers);
    numbers
}

#[track_caller]
fn assert_near(found: impl Into<DVec3>, expected: [f64; 3]) {
    let found = found.into();
    assert!(
        found.distance(expected.into()) < 1e-5,
        "{found} is not {expected:?}"
    );
}

/// Moves a node from x = 0 to x = `distance` in one second.
fn translation(name: &str, node: NodeId, distance: f64) -> Animation {
    let track = track(
        &[0.0, 1.0],
        &[0.0, 0.0, 0.0, distance, 0.0, 0.0],
        Interpolation::Linear,
    );
    Animation::new(name, vec![Channel::new(node, Target::Translation, track)])
}

fn x_of(scene: &Scene, node: NodeId) -> f64 {
    scene.world_from_node(node).translation.x
}

#[test]
fn step_and_linear_tracks_hold_their_first_and_last_values() {
    let times = [-9.0, 1.0, 1.5, 2.0, 3.0, 9.0];
    for (interpolation, expected) in [
        (Interpolation::Step, [10., 10., 10., 20., 20., 0.]),
        (Interpolation::Linear, [10., 10., 15., 20., 10., 0.]),
    ] {
        let track = track(&[1.0, 2.0, 4.0], &[10.0, 20.0, 0.0], interpolation);
        assert_eq!(times.map(|time| sample::<1>(&track, time)[0]), expected);
    }
}

#[test]
fn tracks_loop_and_bounce() {
    let ramp = track(&[1.0, 3.0], &[0.0, 8.0], Interpolation::Linear)
        .with_repeat(Repeat::Bounce, Repeat::Loop);
    assert_eq!(
        [0.5, -1.5, 3.5, 6.0].map(|time| sample::<1>(&ramp, time)[0]),
        [2.0, 6.0, 2.0, 4.0]
    );
}

#[test]
fn slerp_rotates_at_a_constant_speed_along_the_shorter_arc() {
    let ends = [DQuat::IDENTITY, -DQuat::from_rotation_z(2.0)].map(|rotation| rotation.to_array());
    let rotation = DQuat::from_array(sample(
        &track(&[0.0, 1.0], ends.as_flattened(), Interpolation::Slerp),
        0.25,
    ));
    assert!(rotation.angle_between(DQuat::from_rotation_z(0.5)) < 1e-6);
}

#[test]
fn a_rotating_matrix_keeps_its_scale_and_handedness() {
    let pose = |angle| {
        Transform::from_rotation_z(angle) * Transform::from_scale(DVec3::new(-2.0, 1.0, 3.0))
    };
    let ends = [0.0, 2.0]
        .map(|angle| Operation::matrix(&pose(angle)).numbers_mut().to_vec())
        .concat();
    let halfway = Operation::Matrix(sample(
        &track(&[0.0, 1.0], &ends, Interpolation::Slerp),
        0.5,
    ));
    assert!(halfway.transform().abs_diff_eq(pose(1.0), 1e-9));
}

#[test]
fn hermite_slopes_are_per_second() {
    let cube = track(&[1.0, 3.0], &[1.0, 27.0], Interpolation::Cubic)
        .with_slopes(&[[3.0; 2], [27.0; 2]])
        .unwrap();
    assert!((sample::<1>(&cube, 1.5)[0] - 3.375).abs() < 1e-9);
    let line = track(&[0.0, 1.0, 3.0], &[0.0, 2.0, 6.0], Interpolation::Cubic).with_smooth_slopes();
    assert!((sample::<1>(&line, 1.5)[0] - 3.0).abs() < 1e-9);
}

#[test]
fn bezier_control_points_also_affect_time() {
    // Along the curve, time is s³ and the value is s.
    let handles = vec![
        [DVec2::ZERO, DVec2::new(0.0, 1.0 / 3.0)],
        [DVec2::new(0.0, 2.0 / 3.0), DVec2::ONE],
    ];
    let root = track(&[0.0, 1.0], &[0.0, 1.0], Interpolation::Cubic)
        .with_handles(handles)
        .unwrap();
    assert!((sample::<1>(&root, 0.027)[0] - 0.3).abs() < 1e-9);
}

#[test]
fn invalid_keyframes_are_refused_and_extreme_times_are_safe() {
    let new = |times: &[f64], values: &[f64]| {
        Track::new(times.into(), values.into(), Interpolation::Cubic)
    };
    assert_eq!(new(&[], &[]), Err(TrackError::Empty));
    assert_eq!(
        new(&[1.0, 0.5], &[0.0; 2]),
        Err(TrackError::Time { key: 1, time: 0.5 })
    );
    assert!(matches!(
        new(&[0.0, 1.0], &[0.0; 3]),
        Err(TrackError::Count { found: 3, .. })
    ));
    for times in [
        &[1.0][..],
        &[1.0, 1.0],
        &[0.0, 1.0, 1.0, 2.0],
        &[-1e308, 1e308],
    ] {
        for repeat in [Repeat::Hold, Repeat::Loop, Repeat::Bounce] {
            let level = new(times, &vec![0.0; times.len()])
                .unwrap()
                .with_repeat(repeat, repeat);
            for time in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1.0, 2.0] {
                let [value] = sample(&level, time);
                assert!(value == 0.0 || times[0] < -1e300, "{times:?} at {time}");
            }
        }
    }
}

#[test]
fn each_operation_gives_the_documented_transform() {
    let moved = |step: Operation, point: DVec3| step.transform().transform_point3(point);
    assert_near(
        moved(Operation::Rotate([0.0, 0.0, 5.0, 90.0]), DVec3::X),
        [0.0, 1.0, 0.0],
    );
    assert_near(
        moved(Operation::Rotate([0.0, 0.0, 0.0, 90.0]), DVec3::X),
        [1.0, 0.0, 0.0],
    );
    assert_near(
        moved(
            Operation::Skew([45.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0]),
            DVec3::Y,
        ),
        [1.0, 1.0, 0.0],
    );
    let look = Operation::LookAt([5.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
    assert_near(moved(look, DVec3::new(1.0, 2.0, -5.0)), [0.0, 2.0, -1.0]);
}

#[test]
fn a_channel_drives_one_value_in_a_list_of_operations() {
    let mut scene = Scene::new();
    let operations = vec![
        Operation::Rotate([0.0, 0.0, 1.0, 0.0]),
        Operation::Translate([2.0, 0.0, 7.0]),
    ];
    let node = scene.add(Node {
        rig: Some(Box::new(Rig {
            operations,
            ..Rig::default()
        })),
        ..Node::default()
    });
    let angle = track(&[0.0, 2.0], &[0.0, 180.0], Interpolation::Linear);
    let channel = Channel::new(node, Target::Operation { index: 0, first: 3 }, angle);
    scene
        .animations
        .push(Animation::new("swing", vec![channel]));
    scene.set_time(1.0);
    assert_near(scene.world_from_node(node).translation, [0.0, 2.0, 7.0]);
}

#[test]
fn by_default_only_the_first_of_conflicting_animations_plays() {
    let mut scene = Scene::new();
    let [fox, door] = [5.0, 6.0].map(|x| scene.add(Node::default().at([x, 0.0, 0.0])));
    scene.animations = vec![
        translation("walk", fox, 1.0),
        translation("run", fox, 2.0),
        translation("open", door, 3.0),
    ];
    scene.select_default_animations();
    scene.set_time(1.0);
    assert_eq!([x_of(&scene, fox), x_of(&scene, door)], [1.0, 3.0]);
    for choice in ["run", "1"] {
        scene.select_animation(choice).unwrap();
        assert_eq!(
            [x_of(&scene, fox), x_of(&scene, door)],
            [2.0, 6.0],
            "the door is back at rest"
        );
    }
    assert!(
        scene
            .select_animation("3")
            .unwrap_err()
            .to_string()
            .contains(r#"1 "run""#)
    );
}

#[test]
fn a_clip_begins_at_zero_and_can_loop_at_another_speed() {
    let mut scene = Scene::new();
    let node = scene.add(Node::default());
    scene
        .animations
        .push(translation("", node, 8.0).clip(0.25, 0.75));
    let x_at = |scene: &mut Scene, time| {
        scene.set_time(time);
        x_of(scene, node)
    };
    assert_eq!(
        [0.0, 0.25, 9.0].map(|time| x_at(&mut scene, time)),
        [2.0, 4.0, 6.0]
    );
    (scene.animations[0].repeat, scene.animations[0].speed) = (Repeat::Loop, 0.5);
    assert_eq!((scene.duration(), x_at(&mut scene, 1.5)), (1.0, 4.0));
}

#[test]
fn a_negative_speed_plays_back_from_the_end() {
    for (clip, expected) in [
        (None, [8.0, 6.0, 0.0]),
        (Some((0.25, 0.75)), [6.0, 4.0, 2.0]),
    ] {
        let mut scene = Scene::new();
        let node = scene.add(Node::default());
        let backwards = Animation {
            speed: -0.5,
            ..translation("", node, 8.0)
        };
        scene
            .animations
            .push(clip.map_or(backwards.clone(), |(start, end)| backwards.clip(start, end)));
        let x_at = |time| {
            scene.set_time(time);
            x_of(&scene, node)
        };
        assert_eq!([0.0, 0.5, 9.0].map(x_at), expected);
    }
}

/// A 1 mm triangle whose vertices are bound to a static joint, a moving joint, and both. Its morph target moves it up by 1.
fn skinned_triangle(place: DVec3) -> (Scene, NodeId) {
    let mut scene = Scene::new();
    let still = scene.add(Node::default().at(place));
    let sliding = scene.add_under(still, Node::default());
    let positions = vec![Vec3::ZERO, Vec3::X * 0.001, Vec3::Y * 0.001];
    let data = MeshData {
        indices: vec![0, 1, 2],
        positions,
        normals: vec![Vec3::Z; 3],
        ..MeshData::default()
    };
    let rest = Arc::new(Mesh::new(data).unwrap());
    let mut influences = Influences::default();
    influences.push([(0, 1.0)]);
    influences.push([(1, 0.5); 7]);
    influences.push([(0, 3.0), (1, 1.0)]);
    let targets = Arc::new(vec![MorphTarget {
        positions: vec![Vec3::Z; 3],
        ..MorphTarget::default()
    }]);
    let rig = Rig {
        weights: vec![0.0],
        joints: Arc::new(
            [still, sliding]
                .map(|node| Joint {
                    node,
                    joint_from_mesh: Transform::IDENTITY,
                })
                .into(),
        ),
        deformers: vec![Deformer {
            part: 0,
            rest: rest.clone(),
            targets,
            influences: Some(Arc::new(influences)),
        }],
        ..Rig::default()
    };
    let skin = scene.add(Node {
        rig: Some(Box::new(rig)),
        ..Node::mesh(rest, Material::default()).at([9.0; 3])
    });
    let mut animation = translation("", sliding, 4.0);
    let lift = track(&[0.0, 2.0], &[0.0, 1.0], Interpolation::Linear);
    animation
        .channels
        .push(Channel::new(skin, Target::Weights { first: 0 }, lift));
    scene.animations.push(animation);
    (scene, skin)
}

fn vertices_of(scene: &Scene, node: NodeId) -> Vec<DVec3> {
    let positions = scene.node(node).unwrap().parts[0].mesh.positions().iter();
    positions
        .map(|position| {
            scene
                .world_from_node(node)
                .transform_point3(position.as_dvec3())
        })
        .collect()
}

#[test]
fn a_mesh_is_morphed_then_skinned_precisely_far_from_the_origin() {
    let place = DVec3::new(6e6, -3e6, 1e6);
    let (mut scene, skin) = skinned_triangle(place);
    scene.set_time(1.0);
    for (vertex, expected) in vertices_of(&scene, skin).iter().zip([
        [0.0, 0.0, 0.5],
        [4.001, 0.0, 0.5],
        [1.0, 0.001, 0.5],
    ]) {
        assert_near(vertex - place, expected);
    }
}

#[test]
fn a_pose_does_not_depend_on_the_poses_before_it() {
    let (mut direct, skin) = skinned_triangle(DVec3::ONE);
    let mut wandering = direct.clone();
    direct.set_time(0.3);
    [1.7, 0.0, 0.9, 0.3]
        .into_iter()
        .for_each(|time| wandering.set_time(time));
    assert_eq!(vertices_of(&direct, skin), vertices_of(&wandering, skin));
}

#[test]
fn normals_follow_their_joints() {
    let (mut scene, skin) = skinned_triangle(DVec3::ZERO);
    scene.nodes_mut().next().unwrap().1.transform =
        Transform::from_rotation_y(std::f64::consts::FRAC_PI_2);
    scene.set_time(0.0);
    assert_near(
        scene.node(skin).unwrap().parts[0].mesh.normals()[2],
        [1.0, 0.0, 0.0],
    );
}

#[test]
fn an_inserted_model_is_upright_and_stays_animated() {
    let (mut model, _) = skinned_triangle(DVec3::ZERO);
    model.axes = Axes::right_handed(UpAxis::Z);
    let mut scene = Scene::new();
    let stand = scene.add(Node::default().at([10.0, 0.0, 0.0]));
    scene.insert(stand, model);
    scene.set_time(1.0);
    let skin = scene.nodes().last().unwrap().0;
    assert_near(vertices_of(&scene, skin)[1], [14.001, 0.5, 0.0]);
}

#[test]
fn every_vertex_of_a_large_mesh_gets_its_own_offset() {
    let positions: Vec<Vec3> = (0..9000).map(|index| Vec3::X * index as f32).collect();
    let offsets = positions
        .iter()
        .map(|position| Vec3::Y * position.x)
        .collect();
    let rest = Arc::new(
        Mesh::new(MeshData {
            positions,
            ..MeshData::default()
        })
        .unwrap(),
    );
    let targets = Arc::new(vec![MorphTarget {
        positions: offsets,
        ..MorphTarget::default()
    }]);
    let deformers = vec![Deformer {
        part: 0,
        rest: rest.clone(),
        targets,
        influences: None,
    }];
    let rig = Rig {
        weights: vec![2.0],
        deformers,
        ..Rig::default()
    };
    let mut scene = Scene::new();
    let node = scene.add(Node {
        rig: Some(Box::new(rig)),
        ..Node::mesh(rest, Material::default())
    });
    scene.set_time(0.0);
    let expected: Vec<DVec3> = (0..9000)
        .map(|index| DVec3::new(1.0, 2.0, 0.0) * f64::from(index))
        .collect();
    assert_eq!(vertices_of(&scene, node), expected);
}
