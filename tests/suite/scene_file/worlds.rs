//! Right-handed worlds, matrices, labels, and what surrounds a scene.

use kawara::import::{ImportError, Loaded, MemoryResolver, Options, load_bytes};
use kawara::math::{DVec3, Rect};
use kawara::{Picture, Renderer, Scene, Settings};

const LEFT: &str = "left-handed y-up";
const Y_UP: &str = "right-handed y-up";
const Z_UP: &str = "right-handed z-up";

const FACES: &str = "['0.png', '1.png', '2.png', '3.png', '4.png', '5.png']";

fn read(axes: &str, text: &str) -> Result<Loaded, ImportError> {
    let mut files = MemoryResolver::default()
        .with("a.obj", &b"v 0 0 0\nv 1 0 0\nv 0 2 3\nf 1 2 3"[..])
        .with(
            "left.toml",
            &b"version = 1\nmesh = { positions = [[1, 2, 3]], points = [0] }"[..],
        );
    // No two images are equal, and none is symmetric.
    for index in 0..6 {
        let texel = |x, y| [x as u8 * 60, y as u8 * 60, 255 - index * 25].into();
        let mut file = std::io::Cursor::new(Vec::new());
        let image = image::RgbImage::from_fn(4, 4, texel);
        image.write_to(&mut file, image::ImageFormat::Png).unwrap();
        files = files.with(format!("{index}.png"), file.into_inner());
    }
    let axes = match axes {
        "" => String::new(),
        _ => format!("axes = '{axes}'"),
    };
    let text = format!("version = 1\n{axes}\n{text}");
    load_bytes("a.toml", text.as_bytes(), &files, &Options::default())
}

fn scene(axes: &str, text: &str) -> Scene {
    read(axes, text).unwrap().scene
}

fn draw(axes: &str, text: &str) -> Picture {
    let mut loaded = read(axes, text).unwrap();
    loaded.scene.set_time(0.5);
    let camera = loaded.scene.camera(loaded.camera.unwrap()).unwrap();
    let settings = Settings {
        width: 160,
        height: 120,
        ..loaded.settings.unwrap()
    };
    let picture = Renderer::new().render(&loaded.scene, &camera, &settings);
    picture.unwrap()
}

fn differences(a: &Picture, b: &Picture) -> usize {
    let differs = |(a, b): &(&image::Rgba<u8>, &image::Rgba<u8>)| {
        (0..4).any(|channel| a[channel].abs_diff(b[channel]) > 8)
    };
    a.pixels().zip(b.pixels()).filter(differs).count()
}

#[test]
fn one_scene_looks_the_same_in_every_world() {
    let text = |axes: &str, eye: [f64; 3]| {
        let world_from_upright = scene(axes, "").axes.world_from_upright();
        let vector = |upright: [f64; 3]| world_from_upright * DVec3::from(upright);
        let at = |x, y, z| format!("{:?}", vector([x, y, z]).to_array());
        let size = |x, y, z| format!("{:?}", vector([x, y, z]).abs().to_array());
        let shapes = ["box", "sphere", "cone", "torus", "capsule", "disc", "plane"];
        let shapes = (shapes.iter().zip(-3..)).map(|(shape, x)| {
            let position = at(1.2 * f64::from(x), 1.0, -1.0);
            format!("{{ type = '{shape}', position = {position}, parent = 'hills', on_ground = true, material = 'm' }},")
        });
        format!(
            "material.m = {{ texture = '0.png', normal_texture = '1.png' }}
            shape = [{}{{ type = 'box', size = {}, position = {}, material.cube_texture = {FACES} }}]
            terrain = {{ name = 'hills', size = {}, grid = 9, material = 'm', colours = ['grey', 'white'] }}
            ground = {{ height = -0.5, size = [16, 12] }}
            skybox.faces = {FACES}
            fog = {{ start = 8, end = 30 }}
            emitter = {{ position = {}, spread = 0, rate = 3, size = 0.5 }}
            light = [{{ type = 'directional', direction = {}, shadows = true }},
                {{ type = 'spot', position = {}, look_at = [0, 0, 0], intensity = 60 }}]
            camera = {{ look_at = [0, 0, 0], fov = 60, keyframes = [{{ time = 0, position = {} }}] }}",
            shapes.collect::<String>(),
            size(1.0, 2.0, 3.0),
            at(3.0, 2.0, 2.0),
            size(10.0, 1.0, 6.0),
            at(-3.0, 1.0, 1.0),
            at(1.0, -2.0, 0.5),
            at(-2.0, 6.0, -1.0),
            at(eye[0], eye[1], eye[2]),
        )
    };
    for eye in [[2.0, 5.0, -8.0], [0.0, 12.0, 0.0]] {
        let expected = draw(LEFT, &text(LEFT, eye));
        for axes in [Y_UP, Z_UP] {
            let count = differences(&draw(axes, &text(axes, eye)), &expected);
            assert!(count < 40, "{axes} from {eye:?}: {count}");
        }
    }

    let heights = [LEFT, Y_UP, Z_UP].map(|axes| {
        let scene = scene(axes, &text(axes, [1.0; 3]));
        let upright = scene.axes.world_from_upright();
        let ground = scene.ground_under(upright * DVec3::new(1.0, 9.0, 2.0));
        let ground = ground.unwrap();
        [ground.position, ground.normal].map(|vector| upright.transpose() * vector)
    });
    assert_eq!(heights, [heights[0]; 3]);
}

#[test]
fn a_model_keeps_its_axes_in_a_right_handed_world() {
    let extreme = |axes, keys: &str| {
        let bounds = scene(axes, &format!("[[model]]\n{keys}")).bounds();
        let is_min = bounds.min.abs().cmpgt(bounds.max.abs());
        DVec3::select(is_min, bounds.min, bounds.max).to_array()
    };
    assert_eq!(extreme(LEFT, "file = 'a.obj'"), [1.0, 2.0, -3.0]);
    assert_eq!(extreme(Y_UP, "file = 'a.obj'"), [1.0, 2.0, 3.0]);
    assert_eq!(extreme(Z_UP, "file = 'a.obj'"), [1.0, 2.0, 3.0]);
    for key in ["upright = true", "up_axis = 'y'"] {
        let keys = format!("file = 'a.obj'\n{key}");
        assert_eq!(extreme(Z_UP, &keys), [1.0, -3.0, 2.0]);
    }
    assert_eq!(extreme(Z_UP, "file = 'left.toml'"), [1.0, 3.0, 2.0]);
}

#[test]
fn every_form_of_a_pose_gives_the_same_transform() {
    for keys in [
        "matrix = [[0, -1, 0, 1], [1, 0, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1]]",
        "matrix = [[0, -1, 0, 1], [1, 0, 0, 2], [0, 0, 1, 3]]",
        "position = [1, 2, 3]\neuler = [0, 0, 90]",
        "position = [1, 2, 3]\naxis_angle = [0, 0, 2, 90]",
        "position = [1, 2, 3]\nrotation_vector = [0, 0, 1.5707963267948966]",
        "position = [1, 2, 3]\nlook_at = [1, 2, 9]\nup = [-1, 0, 0]",
        "position = [1, 2, 3]\nkeyframes = [{ time = 0, axis_angle = [0, 0, 1, 0] }, { time = 4, axis_angle = [0, 0, 1, 360] }]",
        "position = [1, 2, 3]\nkeyframes = [{ time = 0, rotation_vector = [0, 0, 1] }, { time = 2, rotation_vector = [0, 0, 2.141592653589793] }]",
    ] {
        let mut scene = scene(Z_UP, &format!("[[group]]\n{keys}"));
        scene.set_time(1.0);
        let point = scene.world_transforms()[0].transform_point3([10.0, 20.0, 30.0].into());
        assert!(
            point.abs_diff_eq([-19.0, 12.0, 33.0].into(), 1e-9),
            "{keys}"
        );
    }
}

#[test]
fn a_camera_projects_as_its_convention_says() {
    for (convention, point) in [("opencv", [1.0, 2.0, 10.0]), ("opengl", [1.0, -2.0, -10.0])] {
        let text = format!(
            "[[camera]]\nconvention = '{convention}'\n\
             intrinsics = {{ focal = 100, principal_point = [50, 40], image_size = [100, 80] }}"
        );
        let (_, camera) = scene(Z_UP, &text).cameras().next().unwrap();
        let pixel = camera.screen_from_world(point.into(), Rect::of_size(100, 80));
        assert!(pixel.unwrap().abs_diff_eq([60.5, 60.5].into(), 1e-9));
    }
}

#[test]
fn what_could_give_wrong_labels_is_an_error() {
    let identity = "matrix = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]";
    let camera = "[[camera]]\nconvention = 'opencv'";
    for (axes, text, cause) in [
        (
            "",
            &*format!("[[group]]\n{identity}"),
            "needs the world's axes",
        ),
        (
            "",
            "group.axis_angle = [0, 1, 0, 9]",
            "needs the world's axes",
        ),
        ("z-up", "", "right-handed z-up"),
        (Z_UP, "group.axis_angle = [0, 1, 0]", "`rotation_vector`"),
        (Z_UP, "group.axis_angle = [0, 0, 0, 9]", "all zeros"),
        (Z_UP, "group.heading_pitch_bank = [0, 1, 0]", "use `euler`"),
        (
            Z_UP,
            "group.matrix = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [1, 2, 3, 1]]",
            "transposed",
        ),
        (
            Z_UP,
            "group.matrix = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]",
            "four rows",
        ),
        (
            Z_UP,
            &format!("[[group]]\n{identity}\nscale = 2"),
            "`scale`",
        ),
        (
            Z_UP,
            "camera.position = [0, 1, 0]",
            "needs `look_at`, or a `convention`",
        ),
        (Z_UP, &format!("{camera}\nlook_at = [1, 1, 1]"), "not both"),
        (
            Z_UP,
            &format!("{camera}\n{}", identity.replace("[[1", "[[-1")),
            "mirrors",
        ),
        (LEFT, camera, "right-handed"),
        (Z_UP, &format!("{camera}\nscale = -1"), "would be mirrored"),
        (Z_UP, "light.type = 'directional'", "`direction`"),
        (Z_UP, "group.label = -1", "whole number"),
        (
            Z_UP,
            "model = { file = 'a.obj', labels.b = 1 }",
            "no node named",
        ),
        (LEFT, "fog = { start = 2, end = 1 }", "beyond `start`"),
        (LEFT, "skybox.faces = ['0.png']", "a list of 6"),
    ] {
        let error = read(axes, text).unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn nodes_take_labels_and_can_be_hidden() {
    let scene = scene(
        "",
        "model = [{ file = 'a.obj', label = 7, hidden = true }, { file = 'a.obj', label = 8, labels.a = 9 }]",
    );
    let drawn = scene.nodes().filter(|(_, node)| !node.parts.is_empty());
    let drawn = drawn.map(|(id, _)| (scene.label(id), scene.is_hidden(id)));
    assert!(drawn.eq([(Some(7), true), (Some(9), false)]));
}

#[test]
fn the_skybox_and_the_fog_are_drawn() {
    let centre = |text: &str| draw(Z_UP, text)[(80, 60)].0;
    let directions = [
        "1, 0, 0", "-1, 0, 0", "0, 0, 1", "0, 0, -1", "0, 1, 0", "0, -1, 0",
    ];
    for (index, direction) in (0..).zip(directions) {
        let text = format!("skybox.faces = {FACES}\ncamera.look_at = [{direction}]");
        assert_eq!(centre(&text)[2], 255 - index * 25);
    }
    let fogged =
        "fog = { colour = 'red', end = 2 }\nshape = { type = 'box', position = [0, 4, 0] }";
    assert_eq!(
        centre(&format!("{fogged}\ncamera.look_at = [0, 1, 0]")),
        [255, 0, 0, 255]
    );
}

#[test]
fn a_mirror_shows_what_is_reflected_and_lights_take_their_keys() {
    let red_below = |mirror: &str, ball: &str| {
        let text = format!(
            "camera = {{ position = [0, -4, 1], look_at = [0, 0, 0] }}
            shape = [{{ type = 'plane', size = 9, material = {{ shading = 'unlit', colour = 'black', mirror = {mirror} }} }},
                {{ type = 'sphere', position = [0, 0, 1], material = {{ shading = 'unlit', colour = 'red', {ball} }} }}]"
        );
        draw(Z_UP, &text)[(80, 92)][0]
    };
    let mirrors = [
        "true",
        "0.5",
        "{ reflectance = 0.5, background = false }",
        "false",
    ];
    assert_eq!(
        mirrors.map(|mirror| red_below(mirror, "")),
        [255, 188, 188, 0]
    );
    assert_eq!(red_below("true", "reflected = false"), 0);

    let scene = scene(
        "",
        "light = { type = 'spot', intensity = 2, specular = 'red', ambient = 'blue', shadow_extent = 45 }
        shape = { type = 'box', material = { shading = 'gouraud', casts_shadows = false, receives_shadows = false } }",
    );
    let nodes: Vec<_> = scene.nodes().map(|(_, node)| node).collect();
    let (light, material) = (
        nodes[0].light.as_ref().unwrap(),
        &nodes[1].parts[0].material,
    );
    assert_eq!(
        (light.specular, light.ambient),
        (Some([2.0, 0.0, 0.0].into()), [0.0, 0.0, 1.0].into())
    );
    assert_eq!(light.shadow_extent, Some(45f32.to_radians()));
    assert!(matches!(
        material.shading,
        kawara::shading::Shading::Gouraud { .. }
    ));
    assert!(material.casts_shadows == Some(false) && !material.receives_shadows);
}

#[test]
fn lighting_can_be_in_display_space() {
    let grey = |space: &str| {
        let text = format!(
            "render.lighting_space = '{space}'\nlight = {{ type = 'ambient', intensity = 1 }}\ncamera.position = [0, 0, -3]
            render.background = 'black'\nshape = {{ type = 'box', material = {{ shading = 'unlit', opacity = 0.5 }} }}"
        );
        draw(LEFT, &text)[(80, 60)][0]
    };
    assert_eq!(grey("linear"), 188);
    assert!(matches!(grey("display"), 127 | 128));
}
