"""Objects of the trimesh package."""

import numpy as np
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import kawara


def draw(item, camera, **options):
    scene = kawara.Scene()
    scene.add(item, position=(0, 0, 1))
    return scene.render(camera, ("rgb", "depth", "triangle_ids", "normals"), **options)


def test_face_colors_and_sharp_edges(camera):
    box = trimesh.creation.box((0.2, 0.2, 0.2))
    box.visual.face_colors = np.random.default_rng(0).integers(0, 256, (12, 3), dtype=np.uint8)
    frame = draw(box, camera, shading="unlit", samples=1)
    faces = frame.triangle_ids[frame.depth > 0]
    assert_array_equal(frame.rgb[frame.depth > 0], box.visual.face_colors[faces, :3])
    assert_allclose(frame.normals[frame.depth > 0], box.face_normals[faces], atol=1e-6)


def test_vertex_colors_and_points(camera):
    ball = trimesh.creation.icosphere(1, 0.1)
    ball.visual.vertex_colors = (51, 102, 204, 255)
    for item in (ball, trimesh.PointCloud(ball.vertices, ball.visual.vertex_colors)):
        frame = draw(item, camera, shading="unlit", samples=1)
        assert np.unique(frame.rgb[frame.depth > 0], axis=0).tolist() == [[51, 102, 204]]


def test_a_path(camera):
    depth = draw(trimesh.load_path([[-0.1, 0, 0], [0.1, 0, 0], [0.1, 0.1, 0]]), camera).depth
    assert_allclose(kawara.bounding_boxes(depth > 0), (30, 29, 21, 11), atol=1)


def test_a_plain_texture_is_upright(camera, square):
    image = np.repeat([[[255, 0, 0]], [[0, 0, 255]]], 8, axis=0).astype(np.uint8)
    visual = trimesh.visual.TextureVisuals(uv=[[0, 1], [0, 0], [1, 0], [1, 1]], image=Image.fromarray(image))
    frame = draw(trimesh.Trimesh(square.vertices, square.faces, visual=visual), camera, shading="unlit")
    assert frame.rgb[[25, 35], 40].tolist() == [[255, 0, 0], [0, 0, 255]]


def test_a_scene_looks_like_the_gltf_file_that_it_exports(camera):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (8, 8, 3), dtype=np.uint8))
    ball = trimesh.creation.icosphere(2, 0.1)
    material = trimesh.visual.material.PBRMaterial(
        baseColorTexture=noise, baseColorFactor=(255, 128, 200, 255), metallicFactor=0.2, emissiveFactor=(0.1, 0, 0)
    )
    ball.visual = trimesh.visual.TextureVisuals(uv=ball.vertices[:, :2] * 4 + 0.5, material=material)
    scene = trimesh.Scene()
    for x in (-0.15, 0.15):
        scene.add_geometry(ball, transform=trimesh.transformations.translation_matrix((x, x / 2, 0)))
    file = kawara.load("a.glb", files={"a.glb": scene.export(file_type="glb", include_normals=True)})
    assert draw(file, camera).depth.any()
    assert_allclose(draw(scene, camera).rgb, draw(file, camera).rgb, atol=1)


def test_trimeshs_placeholder_texture_is_not_used(square):
    mesh = trimesh.Trimesh(square.vertices, square.faces, visual=trimesh.visual.TextureVisuals(uv=np.zeros((4, 2))))
    assert mesh.visual.material.image.size == (2, 2)
    scene = kawara.Scene()
    scene.add(mesh, position=(0, 0, 1))
    camera = kawara.Camera.look_at((0, 0, 0), (0, 0, 1), "y", size=(9, 9))
    assert scene.render(camera, shading="unlit").rgb[4, 4].tolist() == [255, 255, 255]
