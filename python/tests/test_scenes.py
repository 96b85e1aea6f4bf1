"""Building and changing scenes."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import kawara
from kawara import Light, Material, Mesh, Scene, Texture

TRIANGLE = b"v 0 0 0\nv 1 0 0\nv 0 2 3\nf 1 2 3\n"


def center_color(scene, camera, **options):
    return scene.render(camera, **options).rgb[30, 40].tolist()


@pytest.mark.parametrize("up", ["y", "z"])
def test_a_model_keeps_its_axes(up):
    node = Scene(up).add(kawara.load("a.obj", files={"a.obj": TRIANGLE}))
    assert_array_equal(node.pose, np.eye(4))
    assert_allclose(node.bounds, [(0, 0, 0), (1, 2, 3)])


def test_files_in_memory_and_load_warnings():
    files = {"a.obj": b"mtllib a.mtl\nusemtl red\n" + TRIANGLE, "a.mtl": b"newmtl red\nKd 1 0 0\n"}
    assert kawara.load("a.obj", files=files).children[0].color == pytest.approx((1, 0, 0, 1))
    with pytest.warns(kawara.LoadWarning, match="a.mtl") as caught:
        kawara.load("a.obj", files={"a.obj": files["a.obj"]})
    assert caught[0].filename == __file__


@pytest.mark.parametrize("color", ["#3366cc", (0.2, 0.4, 0.8), np.array([51, 102, 204], np.uint8)])
def test_a_surface_shows_its_color_under_each_unit_light(camera, square, color):
    scene = Scene()
    scene.add(square, position=(0, 0, 1), color=color)
    lamp = scene.add()
    for light in (Light.directional((0, 0, 1)), Light.point(), Light.spot((0, 0, 2)), Light.ambient()):
        lamp.light = light
        assert center_color(scene, camera) == [51, 102, 204]
        lamp.light = lamp.light.replace(color="red")
        assert center_color(scene, camera) == [51, 0, 0]
    lamp.visible = False
    assert center_color(scene, camera, lights="file") == [0, 0, 0]


def test_a_light_casts_shadows(camera, square):
    scene = Scene()
    scene.add(square, position=(0, 0, 1))
    scene.add(square, position=(0.3, 0, 0.7))
    sun = scene.add(Light.directional((-1, 0, 1)))
    assert min(center_color(scene, camera)) > 200
    sun.light = sun.light.replace(shadows=True)
    assert center_color(scene, camera) == [0, 0, 0]


def test_a_texture_is_upright_and_its_alpha_cuts_holes(camera, square):
    image = np.array([[[255, 0, 0, 255], [0, 128, 0, 255]], [[0, 0, 255, 255], [0, 0, 0, 0]]], np.uint8)
    scene = Scene()
    scene.add(square, position=(0, 0, 1), material=Material(texture=Texture(image, filter="nearest"), shading="unlit"))
    assert_array_equal(scene.render(camera, "rgba").rgba[25:36:10, 35:46:10], image)


def test_a_normal_map_is_read_as_linear_data(camera, square):
    scene = Scene()
    flat = Texture(np.full((2, 2, 3), (128, 128, 255), np.uint8))
    node = scene.add(square, position=(0, 0, 1), material=Material(texture=flat))
    scene.add(Light.directional((0, 0, 1)))
    node.material = node.material.replace(normal_texture=flat)
    assert center_color(scene, camera) == [128, 128, 255]


def test_opacity_follows_the_color(camera, square):
    scene = Scene()
    node = scene.add(square, position=(0, 0, 1), color=(1, 1, 1, 0.5))
    assert scene.render(camera, "rgba").rgba[30, 40, 3] in (127, 128)
    node.color = "white"
    assert scene.render(camera, "rgba").rgba[30, 40, 3] == 255


def test_vertex_colors_lines_points_and_quads(camera, square):
    def draw(faces):
        scene = Scene()
        scene.add(Mesh(square.vertices, faces, colors=[(0.2, 0.4, 0.8)] * 4), position=(0, 0, 1))
        frame = scene.render(camera, ("rgb", "depth"), shading="unlit", samples=1)
        assert (frame.rgb[frame.depth > 0] == (51, 102, 204)).all()
        return np.count_nonzero(frame.depth)

    assert [draw([[0, 1, 2, 3]]), draw([[0, 1]]), draw(None)] == [400, pytest.approx(40, abs=4), 16]


@pytest.mark.parametrize(
    ("mesh", "size"),
    [
        (Mesh.box((1, 2, 3)), (1, 2, 3)),
        (Mesh.plane((1, 2)), (1, 2, 0)),
        (Mesh.plane((1, 2), axis="y"), (1, 0, 2)),
        (Mesh.disc(1), (2, 2, 0)),
        (Mesh.sphere(1), (2, 2, 2)),
        (Mesh.cylinder(1, 3, axis="x"), (3, 2, 2)),
        (Mesh.capsule(1, 3), (2, 2, 5)),
        (Mesh.cone(1, 3), (2, 2, 3)),
        (Mesh.torus(1, 0.5), (3, 3, 1)),
    ],
)
def test_shapes_have_their_sizes(mesh, size):
    assert_allclose(np.ptp(mesh.vertices, axis=0), size, atol=0.01)


def test_a_mesh_returns_its_own_arrays_although_creases_split_vertices():
    vertices, faces = np.eye(4, 3, dtype=np.float32), [[0, 1, 2], [0, 3, 1], [1, 3, 2], [2, 3, 0]]
    mesh = Mesh(np.asfortranarray(vertices, ">f8"), np.array(faces, np.int16))
    assert_array_equal(mesh.vertices, vertices)
    assert_array_equal(mesh.faces, faces)


def test_new_vertices_change_one_node_and_its_normals(camera, square):
    scene = Scene()
    moved, kept = (scene.add(square, position=(x, 0, 1)) for x in (0, 0.3))
    moved.vertices = moved.vertices + square.vertices[:, :1] * (0, 0, 1)
    frame = scene.render(camera, "normals")
    assert_allclose(frame.normals[30, 40], np.sqrt(0.5) * np.array([1, 0, -1]), atol=1e-5)
    assert_allclose(frame.normals[30, 70], (0, 0, -1), atol=1e-5)
    assert_array_equal(kept.vertices, square.vertices)


def test_recoloring_changes_one_instance_and_not_what_is_attached_to_it(square):
    model = Scene()
    for x in (0, 1):
        model.add(square, position=(x, 0, 0), color="blue")
    scene = Scene()
    first, second = scene.add(model), scene.add(model)
    attached = scene.add(square, parent=first, color="lime")
    first.color = "red"
    colors = [material.color[:3] for node in (first, second) for _, _, material in node.meshes]
    assert_allclose(colors, [(1, 0, 0), (1, 0, 0), attached.color[:3], (0, 0, 1), (0, 0, 1)], atol=1e-6)
    assert_allclose(attached.color, (0, 1, 0, 1), atol=1e-6)


def test_writing_into_a_returned_array_is_an_error(scene):
    with pytest.raises(ValueError, match="read-only"):
        scene.find("ball").pose[0, 3] = 1


def test_a_removed_node_stays_removed_when_its_index_is_reused(scene, camera, square):
    ball = scene.find("ball")
    child = scene.add(square, parent=ball)
    scene.remove(ball)
    assert np.unique(scene.render(camera, "ids").ids).tolist() == [-1, scene.find("pavilion").id]
    assert {scene.add(square).index for _ in range(2)} == {ball.index, child.index}
    for node in (ball, child):
        assert node not in scene and "removed" in repr(node)
        with pytest.raises(ValueError, match="removed"):
            node.pose = np.eye(4)
        with pytest.raises(ValueError, match="removed"):
            scene.remove(node)


def test_adding_and_removing_leaves_nothing_behind(scene, camera):
    outer = Scene()
    sizes = []
    for _ in range(300):
        node = outer.add(scene)
        outer.add(camera, parent=node)
        outer.remove(node)
        sizes.append(len(pickle.dumps(outer)))
    assert sizes[-1] < sizes[0] + 200


def test_time_poses_an_animation(root):
    scene = kawara.load(root / "scenes/rotations.toml")
    start = scene.render(size=(80, 45)).rgb
    scene.time = scene.duration / 3
    assert scene.animations and (scene.render(size=(80, 45)).rgb != start).any()
    scene.time = 0
    assert_array_equal(scene.render(size=(80, 45)).rgb, start)
    with pytest.raises(ValueError, match="no animation"):
        scene.play("dance")


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_copy_is_equal_independent_and_keeps_its_handles(scene, camera, square, duplicate):
    removed = scene.add(square)
    scene.remove(removed)
    held = scene.add(camera)
    texture = Texture(np.eye(4))
    material = Material(texture=texture, roughness=0.3)
    expected = scene.render(camera, ("rgb", "ids"))
    originals = (scene, scene.find("ball"), held, removed, camera, square, texture, material, Light.point(2), expected)
    other, ball, held, removed, camera, square, texture, material, light, frame = duplicate(originals)

    assert ball in other and removed not in other and light == Light.point(2)
    for view in (held, camera):
        assert_array_equal(other.render(view).rgb, frame.rgb)
    ball.visible = False
    assert (other.render(held).rgb != expected.rgb).any()
    assert_array_equal(scene.render(camera).rgb, expected.rgb)
    other.add(square, position=(0, 0, 0.5), material=material)
    scene.add(originals[5], position=(0, 0, 0.5), material=Material(texture=texture, roughness=0.3))
    scene.find("ball").visible = False
    assert_array_equal(other.render(camera).rgb, scene.render(camera).rgb)


def test_a_pickled_scene_file_keeps_its_settings_and_animation(root):
    scene = kawara.load(root / "scenes/particles.toml")
    other = pickle.loads(pickle.dumps(scene))
    scene.time = other.time = 1.5
    assert_array_equal(other.render(size=(80, 45)).rgb, scene.render(size=(80, 45)).rgb)


def test_a_robot_moves_its_links(root):
    arm = Scene("z").add(kawara.load(root / "examples/python/arm.urdf"), position=(1, 0, 0))
    assert dict(arm.joints) == {"waist": 0, "shoulder": 0, "elbow": 0, "wrist": 0, "grip": 0}
    assert arm.joint_limits["waist"] == (-np.inf, np.inf) and arm.joint_limits["grip"] == (0, 0.045)
    arm.joints = {"shoulder": np.pi / 2}
    arm.joints = {"waist": np.pi / 2, "grip": 0.02}
    assert_allclose(arm.link("hand").world_pose[:3, 3], (1, 0.55, 0.2), atol=1e-12)
    assert_allclose(arm.links["right_finger"].world_pose[:3, 3], (1.025, 0.645, 0.2), atol=1e-12)
    arm.joints = np.arange(5) / 100
    assert list(arm.joints.values()) == [0, 0.01, 0.02, 0.03, 0.04]

    with pytest.raises(KeyError, match="elbo"):
        arm.joints = {"waist": 1, "elbo": 1}
    assert arm.joints["waist"] == 0
    with pytest.raises(TypeError):
        arm.joints["waist"] = 1
    with pytest.raises(KeyError, match="'hand'"):
        arm.link("foot")


def test_a_robot_finds_its_meshes_through_packages(tmp_path):
    for folder in ("robot", "parts"):
        (tmp_path / folder).mkdir()
    (tmp_path / "parts/a.obj").write_bytes(TRIANGLE)
    link = '<link name="a"><visual><geometry><mesh filename="package://kit/a.obj"/></geometry></visual></link>'
    (tmp_path / "robot/a.urdf").write_text(f'<robot name="a">{link}</robot>')
    robot = kawara.load(tmp_path / "robot/a.urdf", packages={"kit": tmp_path / "parts"})
    assert_allclose(robot.bounds, [(0, 0, 0), (1, 2, 3)])


def test_a_mirror_and_a_shadow_catcher(camera, square):
    scene = Scene()
    surface = scene.add(square, position=(0, 0, 1), material=Material("black", mirror=1))
    scene.add(square, position=(0, 0, -1), material=Material("red", shading="unlit"))
    scene.add(Light.directional((0, 0, 1), shadows=True))
    assert center_color(scene, camera) == [255, 0, 0]
    surface.material = Material(shading="shadow-catcher")
    assert_allclose(scene.render(camera, "rgba").rgba[30, 40], (0, 0, 0, 127.5), atol=1)


def test_a_model_is_posed_at_the_time_of_the_scene_that_it_joins(root):
    model = kawara.load(root / "scenes/rotations.toml")
    early, late = Scene(), Scene()
    early.add(model)
    early.time = late.time = model.duration / 3
    late.add(model)
    assert_array_equal([node.pose for node in late.nodes], [node.pose for node in early.nodes])


def test_the_labels_of_a_scene_file_are_ids():
    text = b'version = 1\n[[shape]]\ntype = "box"\n[[shape]]\ntype = "box"\nlabel = 0\n'
    model = kawara.load("a.toml", files={"a.toml": text})
    assert [node.id for node in model.children] == [1, 0]
    assert [node.id for node, _, _ in Scene().add(model, id=9).meshes] == [9, 0]
