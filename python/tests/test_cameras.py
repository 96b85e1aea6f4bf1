"""Cameras, and the geometry of the outputs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kawara import Camera, Mesh, Scene, load

K = np.array([[110, 0, 37.25], [0, 95, 31.5], [0, 0, 1]])
QUARTER_ABOUT_X = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


def test_every_pixel_projects_to_itself_through_opencv_parameters():
    scene = Scene("z")
    scene.add(Mesh.sphere(0.3), position=(0.1, 0, 0.2))
    t = np.array([-0.05, 0.25, 1.5])
    camera = Camera.opencv(K, QUARTER_ABOUT_X, t, size=(80, 60))
    frame = scene.render(camera, ("depth", "positions", "normals"))
    v, u = np.nonzero(frame.depth)
    assert len(u) > 1000
    in_camera = frame.positions[v, u] @ QUARTER_ABOUT_X.T + t
    assert_allclose(in_camera[:, 2], frame.depth[v, u], rtol=1e-5)
    assert_allclose((in_camera @ K.T)[:, :2] / in_camera[:, 2:], np.c_[u, v], atol=0.02)
    assert_allclose(frame.normals[v, u], (frame.positions[v, u] - (0.1, 0, 0.2)) / 0.3, atol=0.05)


def test_parameters_read_back_and_a_rodrigues_vector_equals_its_matrix():
    camera = Camera.opencv(K, np.array([[np.pi / 2], [0], [0]]), [[1], [2], [3]], size=(80, 60))
    assert_array_equal(camera.K, K)
    assert_allclose(camera.R, QUARTER_ABOUT_X, atol=1e-15)
    assert_allclose(camera.t, (1, 2, 3))
    assert_allclose(np.linalg.inv(camera.pose)[:3], np.c_[camera.R, camera.t], atol=1e-15)
    assert_allclose(Camera.opencv(K, size=(80, 60)).replace(pose=camera.pose).t, (1, 2, 3))


def test_a_new_size_scales_the_intrinsics(camera):
    assert_allclose(camera.replace(size=(160, 120)).K, [[200, 0, 79.5], [0, 200, 59.5], [0, 0, 1]])


@pytest.mark.parametrize(("up", "eye", "above"), [("y", (0, 0, 3), (0, 1, 0)), ("z", (0, -3, 0), (0, 0, 1))])
def test_look_at_is_upright_and_not_mirrored(up, eye, above):
    scene = Scene(up)
    right, top = (scene.add(Mesh.sphere(0.1), position=position) for position in [(1, 0, 0), above])
    frame = scene.render(Camera.look_at(eye, (0, 0, 0), scene.up, size=(100, 100), fov_degrees=90), "ids")
    centers = [np.argwhere(mask).mean(axis=0) for mask in frame.masks([right, top])]
    assert_allclose(centers, [(49.5, 49.5 + 50 / 3), (49.5 - 50 / 3, 49.5)], atol=0.4)


def test_an_orthographic_camera_ignores_distance(square):
    scene = Scene()
    nodes = [scene.add(square, position=position) for position in [(-0.2, 0, -1), (0.2, 0, -9)]]
    camera = Camera.look_at((0, 0, 0), (0, 0, -1), "y", size=(100, 100), orthographic_height=1)
    assert scene.render(camera, "ids").boxes(nodes).tolist() == [[20, 40, 20, 20], [60, 40, 20, 20]]


def test_clip_planes(camera, square):
    scene = Scene()
    for z in (1, 2):
        scene.add(square, position=(0, 0, z))
    assert scene.render(camera.replace(near=1.5), "depth").depth[30, 40] == pytest.approx(2)
    assert not scene.render(camera.replace(far=0.5), "depth").depth.any()


def test_framing_fills_the_image_with_the_scene_or_one_node(square):
    scene = Scene()
    near = scene.add(square, position=(0, 0, 0))
    far = scene.add(square, position=(5, 0, 0))
    one = scene.render(scene.framed_camera(far, size=(100, 100), direction=(0, 0, -1)), "ids")
    assert one.boxes([near, far]).tolist() == [[-1] * 4, [5, 5, 90, 90]]
    assert scene.render(outputs="ids").masks([near, far]).any(axis=(1, 2)).all()


def test_an_attached_camera_moves_with_its_parent(scene, camera):
    rig = scene.add(position=(0.05, 0, 0))
    held = scene.add(camera.replace(pose=np.eye(4) + np.eye(4, k=2) * [[0], [0.02], [0], [0]]), parent=rig)
    rig.position = (0.1, 0, -0.3)
    assert_allclose(held.camera.pose, held.world_pose)
    assert_allclose(held.camera.t, (-0.1, -0.02, 0.3))
    assert_array_equal(scene.render(held).rgb, scene.render(camera.replace(pose=held.world_pose)).rgb)

    outer = Scene()
    held.name = "held"
    assert outer.add(scene).find("held").camera.size == (80, 60)


def test_a_left_handed_file_is_never_mirrored(tmp_path):
    path = tmp_path / "left.toml"
    path.write_text(
        'version = 1\n[[shape]]\ntype = "sphere"\nradius = 0.1\nposition = [1, 0, 2]\n',
    )
    camera = Camera.look_at((0, 0, 1), (0, 0, 0), "y")
    with pytest.raises(ValueError, match="left-handed"):
        load(path).render(camera)
    scene = Scene()
    scene.add(load(path)).pose = np.eye(4)
    assert_allclose(scene.bounds.mean(axis=0), (1, 0, -2), atol=1e-6)


def test_why_empty(scene, camera):
    assert scene.why_empty(camera) is None
    assert "behind" in scene.why_empty(Camera.opencv(K, t=(0, 0, -9), size=(80, 60)))
