//! The public API, as another crate uses it. The manual's examples are doctests, and these tests
//! check their results.

use kawara::interactive::{Flight, Frame, Orbit, RenderThread, Snapshot, Walk};
use kawara::lanes::{Simd, Vec3s};
use kawara::math::{DVec3, PlaneError, Rect, Transform};
use kawara::pipeline::{CameraError, EmptyReason, LightChoice};
use kawara::scene::{
    Animation, Channel, FontError, Framing, Interpolation, Light, MeshError, Shape, Target,
    TerrainError, Track, TrackError, UnknownAnimationError, View,
};
use kawara::shading::{Lights, Shader, Shading, Surface};
use kawara::{
    Camera, Colour, Material, Node, NodeId, ParseColourError, RenderError, Renderer, Scene,
    Settings,
};
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

fn sphere() -> Node {
    Node::mesh(
        Shape::Sphere {
            radius: 1.0,
            segments: 24,
        }
        .mesh(),
        Material::default(),
    )
}

fn scene_with(node: Node) -> (Scene, NodeId, Camera) {
    let mut scene = Scene::new();
    let id = scene.add(node);
    let camera = Camera::look_at([0.0, 1.0, -6.0], [0.0; 3], scene.axes);
    (scene, id, camera)
}

/// A compile-time check that these types can be shared between threads.
const _: () = {
    const fn shareable<T: Send + Sync + std::fmt::Debug + 'static>() {}
    const fn error<T: std::error::Error + Send + Sync + 'static>() {}
    shareable::<(
        Scene,
        Renderer,
        Settings,
        Framing,
        RenderThread,
        Snapshot,
        Frame,
        Orbit,
        Walk,
        Flight,
    )>();
    error::<RenderError>();
    error::<ParseColourError>();
    error::<PlaneError>();
    error::<MeshError>();
    error::<TrackError>();
    error::<TerrainError>();
    error::<FontError>();
    error::<UnknownAnimationError>();
    #[cfg(feature = "import")]
    shareable::<(kawara::import::Loaded, kawara::import::Options)>();
    #[cfg(feature = "import")]
    error::<kawara::import::ImportError>();
};

#[test]
fn a_camera_is_one_view_of_the_whole_picture_in_any_buffer() {
    let (scene, _, camera) = scene_with(sphere());
    let settings = Settings::new(40, 30);
    let mut renderer = Renderer::new();
    let picture = renderer.render(&scene, &camera, &settings);
    let view = View {
        camera,
        viewport: settings.picture(),
    };
    assert!(picture == renderer.render(&scene, &view, &settings));
    let mut bytes = vec![7; 40 * 30 * 4];
    let stats = renderer
        .render_into(&scene, &vec![view], &settings, bytes.as_chunks_mut().0)
        .unwrap();
    assert!(!stats.empty && bytes == picture.unwrap().into_raw());
}

#[test]
fn a_moved_node_draws_as_if_built_there_and_keeps_its_mesh() {
    let (mut scene, id, camera) = scene_with(sphere());
    let settings = Settings::new(40, 30);
    let mut renderer = Renderer::new();
    let mesh = scene.node(id).unwrap().parts[0].mesh.clone();
    let mut pictures = BTreeSet::new();
    for x in [0.0, 0.5, -1.0] {
        scene.node_mut(id).unwrap().transform.translation.x = x;
        let moved = renderer.render(&scene, &camera, &settings).unwrap();
        assert!(
            moved
                == Renderer::new()
                    .render(
                        &scene_with(sphere().at([x, 0.0, 0.0])).0,
                        &camera,
                        &settings
                    )
                    .unwrap()
        );
        assert!(
            pictures.insert(moved.into_raw())
                && Arc::ptr_eq(&mesh, &scene.node(id).unwrap().parts[0].mesh)
        );
    }
}

#[test]
fn several_threads_can_draw_a_new_scene_at_once() {
    let (scene, _, camera) = scene_with(sphere());
    let settings = Settings::new(200, 150);
    let expected = Renderer::new().render(&scene_with(sphere()).0, &camera, &settings);
    let start = std::sync::Barrier::new(4);
    std::thread::scope(|threads| {
        for _ in 0..4 {
            threads.spawn(|| {
                start.wait();
                assert!(Renderer::new().render(&scene, &camera, &settings) == expected);
            });
        }
    });
}

#[test]
fn a_custom_shader_runs_only_on_the_callers_thread_pool() {
    struct ThreadRecorder(Arc<Mutex<BTreeSet<Option<String>>>>);
    impl Shader for ThreadRecorder {
        #[inline(always)]
        fn shade<S: Simd>(&self, surface: &Surface<S>, _: Lights<S>) -> Vec3s<S> {
            self.0
                .lock()
                .unwrap()
                .insert(std::thread::current().name().map(Into::into));
            let mut colour = surface.base / 2.0;
            colour *= 3.0;
            colour -= surface.base;
            colour /= kawara::math::Vec3::new(0.5, 0.5, f32::INFINITY);
            colour
        }
    }
    let names = Arc::default();
    let mut node = sphere();
    node.parts[0].material = Material::new(
        Shading::custom(ThreadRecorder(Arc::clone(&names))),
        Colour::WHITE,
    )
    .into();
    let (scene, _, camera) = scene_with(node);
    let pool = kawara::rayon::ThreadPoolBuilder::new()
        .num_threads(3)
        .thread_name(|_| "mine".into())
        .build()
        .unwrap();
    // The studio would add its ambient light.
    let settings = Settings {
        lights: LightChoice::Scene,
        ..Settings::new(400, 300)
    };
    let picture = pool
        .install(|| Renderer::new().render(&scene, &camera, &settings))
        .unwrap();
    assert_eq!(picture[(200, 150)].0, [255, 255, 0, 255]);
    assert_eq!(*names.lock().unwrap(), [Some("mine".into())].into());
}

#[test]
fn a_cleared_branch_is_not_drawn_and_can_be_reused() {
    let (mut scene, kept, camera) = scene_with(sphere().at([-2.0, 0.0, 0.0]));
    let draw = |scene: &Scene| {
        Renderer::new()
            .render(scene, &camera, &Settings::new(40, 30))
            .unwrap()
    };
    let alone = draw(&scene);
    let branch = scene.add(sphere());
    let unrelated = scene.add_under(kept, Node::default().named("unrelated"));
    let child = scene.add_under(branch, Node::default());
    scene.add_under(child, sphere().at([2.0, 0.0, 0.0]));
    let lift = Track::new(vec![0.0], vec![0.0, 9.0, 0.0], Interpolation::Step).unwrap();
    scene.animations.push(Animation::new(
        "lift",
        vec![Channel::new(branch, Target::Translation, lift)],
    ));

    scene.clear_branch(branch);
    assert!(draw(&scene) == alone);
    assert_eq!(scene.find("unrelated"), Some(unrelated));
    *scene.node_mut(branch).unwrap() = sphere();
    scene.set_time(1.0);
    assert!(draw(&scene) != alone && scene.world_from_node(branch) == Transform::IDENTITY);
}

#[test]
fn a_scaled_camera_is_refused_until_its_scale_is_removed() {
    let (scene, _, camera) = scene_with(sphere());
    let settings = Settings::new(8, 8);
    let world_from_view = camera.world_from_view * Transform::from_scale(DVec3::splat(2.0));
    let draw = |camera: Camera| Renderer::new().render(&scene, &camera, &settings);
    let scaled = Camera {
        world_from_view,
        ..camera
    };
    assert_eq!(
        draw(scaled),
        Err(RenderError::Camera(CameraError::NotRigid))
    );
    assert!(draw(scaled.moved_by(&Transform::IDENTITY)) == draw(camera));
}

#[test]
fn a_picture_is_empty_only_if_all_its_views_are() {
    let (scene, _, camera) = scene_with(sphere());
    let settings = Settings::new(16, 8);
    let why = |views: &[View]| Renderer::new().why_empty(&scene, views, &settings).unwrap();
    let away = View {
        camera: Camera::look_at([0.0, 0.0, 6.0], [0.0, 0.0, 7.0], scene.axes),
        viewport: Rect::of_size(8, 8),
    };
    let at = |x| View {
        camera,
        viewport: Rect { x, ..away.viewport },
    };
    assert_eq!(why(&[away, at(8)]), None);
    assert_eq!(why(&[at(16), away]), Some(EmptyReason::BehindCamera));
    assert_eq!([why(&[]), why(&[at(16)])], [Some(EmptyReason::NoView); 2]);
}

#[test]
fn a_spot_light_ends_at_its_angle() {
    let mut scene = Scene::new();
    scene.add(Node::mesh(
        Shape::Plane {
            size: [9.0; 2].into(),
        }
        .mesh(),
        Material::default(),
    ));
    scene.add(
        Node::light(Light::spot([0.0, -1.0, 0.0], 45f32.to_radians(), 9.0)).at([0.0, 1.0, 0.0]),
    );
    let camera = Camera::look_at([0.0, 4.0, 0.0], [0.0; 3], scene.axes);
    let settings = Settings::new(64, 64);
    let picture = Renderer::new().render(&scene, &camera, &settings).unwrap();
    let is_lit = |x| {
        let pixel = camera
            .screen_from_world(DVec3::X * x, settings.picture())
            .unwrap();
        picture[(pixel.x as u32, pixel.y as u32)][0] > 0
    };
    assert_eq!([0.0, 0.9, 1.1].map(is_lit), [true, true, false]);
}

#[test]
fn every_srgb_code_survives_a_round_trip() {
    for code in 0..=255 {
        let codes = [code, 255 - code, code / 2, code];
        assert_eq!(Colour::from_srgb8(codes).to_srgb8(), codes);
    }
}
