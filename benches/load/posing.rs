//! The time that `Scene::set_time` takes to skin, morph and move things.

use crate::files::Torus;
use kawara::math::Transform;
use kawara::scene::{
    Animation, Channel, Deformer, Influences, Interpolation, Joint, MeshData, MorphTarget, Rig,
    Target, Track,
};
use kawara::{Material, Mesh, Node, NodeId, Scene};
use std::sync::Arc;
use std::time::Instant;

const JOINTS: u32 = 64;
const TARGETS: usize = 4;

pub fn report() {
    println!("\n{:<44}{:>10}", "posing", "ms");
    let line = |what: String, scene| println!("{what:<44}{:>10.3}", milliseconds(scene));
    for torus in [20_000, 200_000, 2_000_000].map(Torus::new) {
        let vertices = torus.vertex_count();
        line(
            format!("{vertices} vertices, 4 of {JOINTS} joints each"),
            deformed(torus, true),
        );
        line(
            format!("{vertices} vertices, {TARGETS} morph targets"),
            deformed(torus, false),
        );
    }
    for nodes in [10_000, 100_000] {
        line(format!("{nodes} rotating nodes"), rotating(nodes).0);
    }
}

/// The median time of a pose.
fn milliseconds(mut scene: Scene) -> f64 {
    let time = |frame: u32| {
        let start = Instant::now();
        scene.set_time(f64::from(frame) / 32.0);
        start.elapsed().as_secs_f64() * 1e3
    };
    let mut times: Vec<f64> = (1..32).map(time).collect();
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn track(values: Vec<f64>, interpolation: Interpolation) -> Track {
    Track::new(vec![0.0, 1.0], values, interpolation).expect("two keys")
}

fn rotating(count: u32) -> (Scene, Vec<NodeId>) {
    let mut scene = Scene::new();
    let nodes: Vec<_> = (0..count).map(|_| scene.add(Node::default())).collect();
    let turn = || {
        track(
            vec![0.0, 0.0, 0.0, 1.0, 0.0, 0.6, 0.0, 0.8],
            Interpolation::Slerp,
        )
    };
    let channels = nodes
        .iter()
        .map(|&node| Channel::new(node, Target::Rotation, turn()));
    scene
        .animations
        .push(Animation::new("turn", channels.collect()));
    (scene, nodes)
}

fn deformed(torus: Torus, skinned: bool) -> Scene {
    let (mut scene, joints) = rotating(JOINTS);
    let (positions, normals): (Vec<_>, Vec<_>) =
        torus.vertices().map(|it| (it.position, it.normal)).unzip();
    let target = MorphTarget {
        positions: normals.clone(),
        normals: positions.clone(),
        tangents: Vec::new(),
    };
    let data = MeshData {
        indices: torus.triangles().flatten().collect(),
        positions,
        normals,
        ..MeshData::default()
    };
    let rest = Arc::new(Mesh::new(data).expect("a sound mesh"));
    let mut influences = Influences::default();
    (0..torus.vertex_count())
        .for_each(|vertex| influences.push([0, 1, 2, 3].map(|i| ((vertex / 9 + i) % JOINTS, 1.0))));
    let (targets, influences) = if skinned {
        (vec![], Some(Arc::new(influences)))
    } else {
        (vec![target; TARGETS], None)
    };
    let rig = Rig {
        weights: vec![0.0; TARGETS],
        joints: Arc::new(
            joints
                .into_iter()
                .map(|node| Joint {
                    node,
                    joint_from_mesh: Transform::IDENTITY,
                })
                .collect(),
        ),
        deformers: vec![Deformer {
            part: 0,
            rest: rest.clone(),
            targets: Arc::new(targets),
            influences,
        }],
        ..Rig::default()
    };
    let node = scene.add(Node {
        rig: Some(Box::new(rig)),
        ..Node::mesh(rest, Material::default())
    });
    let weights = track(
        [[0.0; TARGETS], [1.0; TARGETS]].concat(),
        Interpolation::Linear,
    );
    scene.animations[0]
        .channels
        .push(Channel::new(node, Target::Weights { first: 0 }, weights));
    scene
}
