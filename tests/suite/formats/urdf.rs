//! URDF: kinematics, visuals, and mistakes in the file.

use super::{Model, obj, png, stl};
use kawara::import::{ImportError, Limit, Limits, Options};
use kawara::math::{DVec3, Transform};
use kawara::scene::{AlphaMode, JointError};
use kawara::{NodeId, Scene};
use std::f64::consts::FRAC_PI_2;

pub fn arm() -> Model {
    Model::new("arm.urdf", include_str!("files/arm.urdf"))
}

/// A robot with one link, whose visual has this geometry and material.
pub fn with_visual(geometry: &str, material: &str) -> Model {
    let visual = format!("<visual><geometry>{geometry}</geometry>{material}</visual>");
    let text = format!(r#"<robot name="r"><link name="a">{visual}</link></robot>"#);
    Model::new("r.urdf", text)
}

const GREEN: &str = r#"<material name=""><color rgba="0 1 0 0.5"/></material>"#;

#[track_caller]
fn assert_at(scene: &Scene, robot: NodeId, link: &str, point: [f64; 3], expected: [f64; 3]) {
    let link = scene.robot(robot).unwrap().link(link).unwrap();
    let found = scene.world_from_node(link).transform_point3(point.into());
    assert!(found.abs_diff_eq(expected.into(), 1e-12), "{found}");
}

#[test]
fn every_type_of_joint_moves_its_link() {
    let mut scene = arm().clean().0.scene;
    let (id, _) = scene.robots().next().unwrap();
    assert_at(&scene, id, "right", [0.0; 3], [1.0, -0.1, 0.25]);
    let positions: [(&str, &[f64]); 5] = [
        ("shoulder", &[FRAC_PI_2]),
        ("grip", &[0.2]),
        ("axle", &[FRAC_PI_2]),
        ("table", &[1.0, 2.0, FRAC_PI_2]),
        ("air", &[1.0, 2.0, 3.0, FRAC_PI_2, 0.0, FRAC_PI_2]),
    ];
    scene.set_joints(id, positions).unwrap();
    // Posing an animation does not move the joints.
    scene.set_time(1.0);
    assert_at(&scene, id, "left", [0.0; 3], [-0.2, 1.0, 0.25]);
    assert_at(&scene, id, "right", [0.0; 3], [0.3, 1.0, 0.25]);
    assert_at(&scene, id, "wheel", [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]);
    assert_at(&scene, id, "puck", [1.0, 0.0, 0.0], [1.0, 3.0, 0.0]);
    assert_at(&scene, id, "drone", [0.0, 0.0, 1.0], [2.0, 2.0, 4.0]);

    let both = [("follower", [0.5]), ("grip", [0.0])];
    scene.set_joints(id, both).unwrap();
    assert_at(&scene, id, "right", [0.0; 3], [-0.5, 1.0, 0.25]);
}

#[test]
fn a_wrong_position_moves_no_joint() {
    let mut scene = arm().clean().0.scene;
    let (id, _) = scene.robots().next().unwrap();
    for (name, value, cause) in [
        ("elbow", 1.0, r#"these can move: ["shoulder""#),
        ("mount", 1.0, "is fixed, so it takes no value"),
        ("air", 1.0, "takes 6 values"),
        ("grip", f64::NAN, "not a finite number"),
    ] {
        let error = scene.set_joints(id, [("shoulder", [1.0]), (name, [value])]);
        assert!(error.unwrap_err().to_string().contains(cause), "{name}");
        assert_eq!(
            scene.robot(id).unwrap().position("shoulder").unwrap(),
            [0.0]
        );
    }
    let link = scene.find("left").unwrap();
    let error = scene.set_joints(link, [("grip", [0.0])]);
    assert_eq!(error, Err(JointError::NoRobot));
}

#[test]
fn inserted_robots_move_independently_in_reused_slots() {
    let model = arm().clean().0.scene;
    let mut scene = Scene::new();
    scene.axes = model.axes;
    let spare: Vec<_> = (0..9).map(|_| scene.add(Default::default())).collect();
    for &id in spare.iter().step_by(2) {
        scene.remove(id);
    }
    let first = scene.insert(None, model.clone());
    // The second robot is mounted on the first, like a gripper.
    let second = scene.insert(scene.robot(first).unwrap().link("left"), model);
    (scene.set_joints(first, [("shoulder", [FRAC_PI_2])])).unwrap();
    scene.set_joints(second, [("grip", [0.3])]).unwrap();
    assert_at(&scene, first, "left", [0.0; 3], [0.0, 1.0, 0.25]);
    assert_at(&scene, second, "left", [0.0; 3], [-0.3, 2.0, 0.5]);

    let link = scene.robot(first).unwrap().link("left").unwrap();
    scene.remove(link);
    assert_eq!(scene.add_under(first, Default::default()), link);
    scene.set_joints(first, [("grip", [0.3])]).unwrap();
    assert_eq!(scene.robot(first).unwrap().link("left"), None);
    assert_eq!(scene.node(link).unwrap().transform, Transform::IDENTITY);
}

#[test]
fn shapes_have_their_sizes_and_materials() {
    let seen = arm().clean();
    let colours = seen.parts().into_iter();
    let colours: Vec<_> = colours.map(|it| it.material.base.to_srgb8()).collect();
    let (red, blue) = ([255, 0, 0, 255], [0, 0, 255, 255]);
    assert_eq!(colours, [red, blue, blue, [204, 204, 204, 255]]);
    for (shape, size) in [
        (r#"<box size="1 2 3"/>"#, [1.0, 2.0, 3.0]),
        (r#"<cylinder radius="1" length="5"/>"#, [2.0, 2.0, 5.0]),
        (r#"<sphere radius="2"/>"#, [4.0; 3]),
        (r#"<capsule radius="1" length="5"/>"#, [2.0, 2.0, 7.0]),
    ] {
        let seen = with_visual(shape, GREEN).clean();
        assert!((seen.0.scene.bounds().size()).abs_diff_eq(size.into(), 1e-6));
        assert_eq!(seen.material().alpha, AlphaMode::Blend);
    }
    let texture = r#"<material name="t"><texture filename="t.png"/></material>"#;
    let textured = with_visual(r#"<box size="1 1 1"/>"#, texture).beside("t.png", png());
    assert!(textured.clean().material().base_map.is_some());
}

#[test]
fn a_mesh_keeps_its_own_material_and_its_axes() {
    let base = |name: &str, mesh: Model| {
        let model = with_visual(&format!(r#"<mesh filename="{name}"/>"#), GREEN);
        let model = model.beside("m.mtl", "newmtl own\nKd 1 0 0");
        let seen = model.beside(name, mesh.bytes).clean();
        assert!(seen.colours().is_empty());
        seen.material().base.to_srgb8()
    };
    let green = [0, 255, 0, 128];
    assert_eq!(base("a.obj", obj::square("f 1 2 3 4")), green);
    assert_eq!(base("a.stl", stl::binary(b"COLOR=rgba", 2, [5, 9])), green);
    let own = obj::square("mtllib m.mtl\nusemtl own\nf 1 2 3 4");
    assert_eq!(base("a.obj", own), [255, 0, 0, 255]);

    let collada = |up: &str| {
        let text = format!(
            r##"<COLLADA><asset><unit meter="0.5"/><up_axis>{up}</up_axis></asset>
            <library_geometries><geometry id="g"><mesh><source id="p"><float_array id="f">0 0 0 2 0 0 0 4 6</float_array>
            <technique_common><accessor source="#f" count="3" stride="3"/></technique_common></source>
            <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
            <triangles count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2</p></triangles></mesh></geometry></library_geometries>
            <library_lights><light id="l"><technique_common><point><color>1 1 1</color></point></technique_common></light></library_lights>
            <library_visual_scenes><visual_scene id="s"><node><instance_geometry url="#g"/><instance_light url="#l"/></node></visual_scene></library_visual_scenes>
            <scene><instance_visual_scene url="#s"/></scene></COLLADA>"##
        );
        let model = with_visual(r#"<mesh filename="a.dae" scale="1 1 -2"/>"#, GREEN);
        let seen = model.beside("a.dae", text).clean();
        assert_eq!(seen.material().base.to_srgb8(), green);
        assert!(seen.0.scene.nodes().all(|(_, node)| node.light.is_none()));
        let bounds = seen.0.scene.bounds();
        (bounds.min, bounds.max)
    };
    for up in ["X_UP", "Y_UP", "Z_UP"] {
        assert_eq!(collada(up), (DVec3::Z * -6.0, DVec3::new(1.0, 2.0, 0.0)));
    }
}

#[test]
fn files_as_people_save_them_give_the_same_robot() {
    let bounds = |model: Model| model.load_with(&Options::default()).unwrap().scene.bounds();
    let expected = bounds(arm());
    let edits: [fn(&str) -> String; 7] = [
        |text| format!("\u{feff}\n\n{}", text.replace('\n', "\r\n")),
        |text| text.replace("0.6 0.4 0.2", " .6\t4e-1  +0.2 "),
        |text| text.replace("0.6 0.4 0.2", "0.6, 0.4, 0.2"),
        |text| text.replace("0.6 0.4 0.2", "0.6,0.4,0.2"),
        |text| text.replace("0.6 0.4 0.2", "0,6 0,4 0,2"),
        |text| text.replace("<gazebo>", "<!-- a -- b --><gazebo><sensor:camera/>"),
        |text| {
            text.replace(
                "<robot ",
                r#"<robot xmlns="http://www.ros.org/wiki/xacro" "#,
            )
        },
    ];
    for edit in edits {
        assert_eq!(bounds(arm().edited(edit)), expected);
    }
    let bytes = arm().edited(|text| text.replace("1 0 0 1", "255 0 0"));
    assert_eq!(bytes.clean().material().base.to_srgb8(), [255, 0, 0, 255]);
}

#[test]
fn defects_are_repaired_or_named() {
    let with = |old: &str, new: &str| arm().edited(|text| text.replacen(old, new, 1));
    with(r#"<material name="red"/>"#, r#"<material name="rde"/>"#).repaired("is not defined");
    with("<gazebo>", r#"<link name="loose"/><gazebo>"#).repaired("no joint connects it");
    let scene = with(r#"joint="grip""#, r#"joint="gone""#)
        .repaired("moves independently")
        .0
        .scene;
    assert_eq!(
        scene
            .robots()
            .next()
            .unwrap()
            .1
            .position("follower")
            .unwrap(),
        [-0.1]
    );
    with(r#"<axis xyz="0 0 1""#, r#"<axis xyz="0 0 0""#).repaired("axis is zero");
    with_visual(r#"<mesh filename="gone.stl"/>"#, "").repaired("was not found");
    let itself = with_visual(r#"<mesh filename="r.urdf"/>"#, "");
    (itself.clone().beside("r.urdf", itself.bytes)).repaired("cannot be a link's mesh");

    for (old, new, cause) in [
        (r#"link="boom""#, r#"link="bom""#, r#"did you mean "boom""#),
        (r#"name="puck""#, r#"name="boom""#, "two links have"),
        (r#"name="axle""#, r#"name="grip""#, "two joints have"),
        (r#"link="puck""#, r#"link="boom""#, "child of two joints"),
        (r#"link="world""#, r#"link="left""#, "cycle"),
        (r#"joint="grip""#, r#"joint="follower""#, "cycle"),
        ("revolute", "revolve", "no joint type"),
        ("0 0 0.25", "0 0", r#"joint "shoulder": <origin xyz="#),
        ("0 0 0.25", "0 0 nan", "must be 3 numbers"),
        (r#"radius="0.05""#, "", "needs the attribute radius"),
        ("</robot>", "", "cut off"),
    ] {
        with(old, new).refused(&[cause]);
    }
    Model::new("a.urdf", "<sdf/>").refused(&["not URDF", "<sdf>"]);
    Model::new("a.urdf", "<robot/>").refused(&["no <link>"]);
}

#[test]
fn xacro_is_refused_with_the_command_that_expands_it() {
    Model::new("my arm.urdf.xacro", "").refused(&["xacro 'my arm.urdf.xacro' -o 'my arm.urdf'"]);
    Model::new("arm.xacro", "").refused(&["xacro arm.xacro -o arm.urdf`"]);
    let edits: [fn(&str) -> String; 3] = [
        |text| text.replace("0.25", "${height}"),
        |text| text.replace("<gazebo>", "<xacro:wheel/><gazebo>"),
        |_| "<robot><xacro:wheel/></robot>".into(),
    ];
    for edit in edits {
        (arm().edited(edit)).refused(&["xacro arm.urdf -o arm.expanded.urdf"]);
    }
}

#[test]
fn the_limits_apply() {
    for (limit, value) in [
        (Limit::Nesting, 3),
        (Limit::Instances, 12),
        (Limit::Elements, 50),
        (Limit::DrawnTriangles, 3000),
    ] {
        let options = Options {
            limits: Limits::default().with(limit, value),
            ..Options::default()
        };
        let error = arm().load_with(&options).unwrap_err();
        assert!(matches!(error, ImportError::Limit { source, .. } if source.limit == limit));
    }
}
