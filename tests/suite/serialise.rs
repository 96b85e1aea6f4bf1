//! Scenes to bytes and back.

use kawara::import::{Options, load};
use kawara::scene::{Encoding, Light, Map, Shape, Texture};
use kawara::serialise::{Error, from_bytes, to_bytes};
use kawara::{Camera, Material, Mesh, Node, Renderer, Scene, Settings};
use std::sync::Arc;

fn open(path: &str) -> Scene {
    let path = format!("{}/{path}", env!("CARGO_MANIFEST_DIR"));
    load(path, &Options::default()).unwrap().scene
}

fn draw(scene: &Scene) -> Option<kawara::Picture> {
    let own = scene.cameras().next().map(|(_, camera)| camera);
    let camera = own.unwrap_or_else(|| scene.framed_camera(1.5));
    let settings = Settings::new(96, 64);
    Renderer::new().render(scene, &camera, &settings).ok()
}

#[test]
fn a_copy_draws_and_moves_as_the_original_does() {
    for path in [
        "scenes/showcase.toml",
        "scenes/split-screen.toml",
        "tests/suite/collada/files/rigged.dae",
        "tests/suite/formats/files/arm.urdf",
    ] {
        let mut scene = open(path);
        let spare = scene.add(Node::default());
        scene.add(Node::default());
        scene.remove(spare);
        scene.set_time(0.4);
        let bytes = to_bytes(&scene).unwrap();
        let mut copy: Scene = from_bytes(&bytes).unwrap();
        // Equal bytes show that the same values are shared.
        assert!(to_bytes(&copy).unwrap() == bytes, "{path}");
        assert!(draw(&copy).unwrap() == draw(&scene).unwrap(), "{path}");
        for scene in [&mut scene, &mut copy] {
            assert_eq!(scene.add(Node::default()), spare);
            scene.set_time(0.9);
            for id in scene.robots().map(|(id, _)| id).collect::<Vec<_>>() {
                scene.set_joints(id, [("grip", [0.3])]).unwrap();
            }
        }
        assert!(draw(&copy) == draw(&scene), "{path}");
    }
}

#[test]
fn what_is_shared_is_stored_once_and_stays_shared() {
    let mesh = Arc::new(
        Shape::Sphere {
            radius: 1.0,
            segments: 48,
        }
        .mesh(),
    );
    let texture = Arc::new(Texture::new(image::RgbImage::new(64, 64), Encoding::Srgb));
    let mut scene = Scene::new();
    for _ in 0..20 {
        let material = Material {
            base_map: Some(Map::new(texture.clone())),
            ..Material::default()
        };
        scene.add(Node::mesh(mesh.clone(), material));
    }
    let bytes = to_bytes(&scene).unwrap();
    assert!(bytes.len() < 2 * to_bytes(&(&*mesh, &*texture)).unwrap().len());
    let copy: Scene = from_bytes(&bytes).unwrap();
    let parts: Vec<_> = copy.nodes().map(|(_, node)| &node.parts[0]).collect();
    let [first, last] = [0, 19].map(|index| parts[index].material.base_map.as_ref().unwrap());
    assert!(Arc::ptr_eq(&parts[0].mesh, &parts[19].mesh));
    assert!(Arc::ptr_eq(&first.texture, &last.texture));
    assert!(!Arc::ptr_eq(&parts[0].material, &parts[19].material));

    let camera = Camera::look_at([1.0; 3], [0.0; 3], scene.axes);
    let small = (camera, Light::point(2.0), Settings::new(3, 4));
    assert_eq!(from_bytes(&to_bytes(&small).unwrap()), Ok(small));
}

#[test]
fn damaged_bytes_and_other_versions_are_errors() {
    let bytes = to_bytes(&open("tests/suite/collada/files/rigged.dae")).unwrap();
    for index in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[index] ^= 1 << (index % 8);
        assert!(from_bytes::<Scene>(&flipped).is_err());
        assert!(from_bytes::<Scene>(&bytes[..index]).is_err());
    }
    assert_eq!(from_bytes::<Mesh>(&bytes).unwrap_err(), Error::Corrupt);
    let error = from_bytes::<Scene>(b"Kawara 0.0.1\n").unwrap_err();
    assert_eq!(error, Error::Version("0.0.1".into()));
}

#[test]
fn invalid_contents_with_a_valid_checksum_never_panic() {
    let mut scene = open("tests/suite/collada/files/rigged.dae");
    let mut robot = open("tests/suite/formats/files/arm.urdf");
    for (_, node) in robot.nodes_mut() {
        node.parts.clear();
    }
    let robot = scene.insert(None, robot);
    let bytes = to_bytes(&scene).unwrap();
    let body = bytes.iter().position(|&byte| byte == b'\n').unwrap() + 17;
    let mut random = fastrand::Rng::with_seed(3);
    let mut accepted = 0;
    const ROUNDS: u32 = 3000;
    for _ in 0..ROUNDS {
        let mut bytes = bytes.clone();
        let index = random.usize(body..bytes.len());
        bytes[index] = random.choice([0, 1, 2, 3, 9, 0x7f, 0xff]).unwrap();
        let checksum = twox_hash::XxHash3_128::oneshot(&bytes[body..]);
        bytes[body - 16..body].copy_from_slice(&checksum.to_le_bytes());
        if let Ok(mut scene) = from_bytes::<Scene>(&bytes) {
            accepted += 1;
            scene.set_time(0.6);
            scene.set_joints(robot, [("grip", [0.1])]).ok();
            if accepted % 20 == 0 {
                draw(&scene);
            }
            scene.remove(robot);
        }
    }
    assert!(accepted > 0 && accepted < ROUNDS);
}
