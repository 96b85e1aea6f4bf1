"""The arrays of a frame, masks, backgrounds and files."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import kawara
from kawara import Camera, Material, Scene

# Each output's type, its channels, and its value where nothing is hit.
OUTPUTS = {
    "rgb": (np.uint8, (3,), 0),
    "rgba": (np.uint8, (4,), 0),
    "linear": (np.float32, (4,), 0),
    "depth": (np.float32, (), 0),
    "normals": (np.float32, (3,), 0),
    "positions": (np.float64, (3,), np.nan),
    "ids": (np.int32, (), -1),
    "nodes": (np.int32, (), -1),
    "triangle_ids": (np.int32, (), -1),
}


@pytest.mark.parametrize("name", OUTPUTS)
def test_an_output_alone_in_a_list_in_a_region_and_in_a_notebook(scene, camera, name):
    dtype, channels, background = OUTPUTS[name]
    array = getattr(scene.render(camera, name), name)
    assert (array.dtype, array.shape) == (dtype, (60, 80, *channels))
    assert array.flags.c_contiguous and array.flags.writeable and array.flags.owndata
    assert_array_equal(array[0, 0], background)

    other = camera.replace(pose=np.eye(4) + np.eye(4, k=3) / 10)
    frames = scene.render([other, camera], [name, "depth", "rgb"])
    assert len(frames) == 2
    assert_array_equal(getattr(frames, name)[1], array)
    assert_array_equal(getattr(frames[0], name), getattr(scene.render(other, name), name))
    assert_array_equal(getattr(scene.render(camera, name, region=(30, 20, 25, 30)), name), array[20:50, 30:55])

    shown = Image.open(io.BytesIO(scene.render([camera, other], name)._repr_png_()))
    assert shown.size == (160, 60) and len(np.unique(shown)) > 2


def test_a_scene_shows_in_a_notebook(scene):
    assert_array_equal(Image.open(io.BytesIO(scene._repr_png_())), scene.render(outputs="rgba").rgba)


def test_a_missing_output_says_how_to_get_it(scene, camera):
    with pytest.raises(AttributeError, match=r"outputs=\('rgb', 'depth'\)"):
        _ = scene.render(camera).depth


def test_an_empty_scene_and_an_empty_list(camera):
    assert not Scene().render(camera).rgb.any()
    assert Scene().bounds is None
    assert Scene().render([], size=(8, 6)).rgb.shape == (0, 6, 8, 3)


def test_triangle_ids_index_the_faces_and_nodes_index_the_scene(camera, square):
    scene = Scene()
    node = scene.add(square, position=(0, 0, 1))
    frame = scene.render(camera, ("triangle_ids", "nodes"))
    assert (frame.triangle_ids[38, 32], frame.triangle_ids[22, 48]) == (0, 1)
    assert scene.node(frame.nodes[30, 40]) == node


def test_a_model_has_one_id_unless_a_part_is_given_its_own(scene, camera):
    pavilion, ball = scene.find("pavilion"), scene.find("ball")
    frame = scene.render(camera, ("ids", "nodes"))
    assert np.unique(frame.ids).tolist() == [-1, pavilion.id, ball.id]
    assert len(np.unique(frame.nodes)) > 3
    part = scene.node(frame.nodes[frame.ids == pavilion.id][0])
    part.id = 70
    assert np.unique(scene.render(camera, "ids").ids).tolist() == [-1, pavilion.id, ball.id, 70]

    outer = Scene()
    outer.add(scene, id=5)
    assert np.unique(outer.render(camera, "ids").ids).tolist() == [-1, 5, 70]


def test_automatic_ids_never_merge_with_chosen_ones(square):
    scene = Scene()
    assert [scene.add(square, id=id).id for id in (None, 7, 7, None)] == [0, 7, 7, 8]
    with pytest.raises(ValueError, match="automatic id"):
        scene.add(square, id=8)
    assert len(scene.nodes) == 4
    scene.remove(scene.nodes[3])
    assert scene.add(square, id=8).id == 8


def test_amodal_masks_ignore_occluders_and_attached_objects(camera, square):
    scene = Scene()
    back = scene.add(square, position=(0, 0, 2))
    front = scene.add(square, position=(0.1, 0, -1), parent=back)
    hidden = scene.add(square, position=(0.2, 0, 4))
    objects = [back, front, hidden]
    assert scene.render(camera, "ids").boxes(objects).tolist() == [[35, 25, 5, 10], [40, 20, 20, 20], [-1] * 4]
    masks = scene.amodal_masks(camera, objects)
    assert masks.dtype == bool and masks.sum(axis=(1, 2))[:2].tolist() == [100, 400] and masks[2].any()
    assert kawara.bounding_boxes(masks)[:2].tolist() == [[35, 25, 10, 10], [40, 20, 20, 20]]

    assert scene.amodal_masks(camera, []).shape == (0, 60, 80)
    large = scene.amodal_masks(camera, objects[::-1], size=(960, 720))
    assert kawara.bounding_boxes(large)[1:].tolist() == [[480, 240, 240, 240], [420, 300, 120, 120]]

    other = Camera.opencv(camera.K, t=(0.1, 0, 0), size=camera.size)
    assert_array_equal(scene.amodal_masks([other, camera], objects), [scene.amodal_masks(other, objects), masks])


def test_a_photograph_shows_exactly_where_nothing_is_drawn(camera, square):
    scene = Scene()
    scene.add(square, position=(0, 0, 1), material=Material("red", shading="unlit"))
    photographs = np.random.default_rng(0).integers(0, 256, (2, 60, 80, 3), dtype=np.uint8)
    expected = photographs.copy()
    expected[:, 20:40, 30:50] = (255, 0, 0)
    assert_array_equal(scene.render([camera, camera], background=photographs).rgb, expected)
    assert_array_equal(scene.render([camera, camera], background=photographs[0] / 255).rgb, expected[[0, 0]])
    assert_array_equal(scene.render(camera, background=Image.fromarray(photographs[1])).rgb, expected[1])
    region = scene.render(camera, background=photographs[0], region=(25, 10, 10, 20))
    assert_array_equal(region.rgb, expected[0, 10:30, 25:35])
    assert scene.render(camera, background="#102030").rgb[0, 0].tolist() == [16, 32, 48]


def test_saved_files_read_back_in_pillow_and_numpy(scene, camera, tmp_path):
    frame = scene.render(camera, ("rgb", "rgba", "depth", "ids"))
    for name in ("rgb", "rgba"):
        frame.save(tmp_path / "color.png", name)
        assert_array_equal(Image.open(tmp_path / "color.png"), getattr(frame, name))
        assert_array_equal(kawara.read_image(tmp_path / "color.png"), getattr(frame, name))
    frame.save(tmp_path / "color.jpg")
    assert Image.open(tmp_path / "color.jpg").format == "JPEG"
    frame.save(tmp_path / "ids.npy", "ids")
    assert_array_equal(np.load(tmp_path / "ids.npy"), frame.ids)
    kawara.save_image(tmp_path / "mask.png", frame.ids >= 0)
    assert_array_equal(Image.open(tmp_path / "mask.png"), (frame.ids >= 0) * 255)

    frame.save(tmp_path / "depth.png", "depth")
    millimeters = kawara.read_image(tmp_path / "depth.png")
    assert millimeters.dtype == np.uint16
    assert_array_equal(Image.open(tmp_path / "depth.png"), millimeters)
    assert_allclose(millimeters, frame.depth * 1000, atol=0.501)
    with pytest.raises(ValueError, match="16"):
        kawara.save_depth(tmp_path / "depth.png", frame.depth * 1000)
    assert_array_equal(kawara.read_image(tmp_path / "depth.png"), millimeters)


def test_a_photograph_is_read_upright_and_cropped_to_a_size(tmp_path):
    stored = np.zeros((30, 90, 3), np.uint8)
    stored[:, :30], stored[:, 30:60] = (255, 0, 0), (0, 255, 0)
    exif = Image.Exif()
    exif[274] = 6  # Rotate clockwise to view.
    Image.fromarray(stored).save(tmp_path / "photo.jpg", exif=exif, quality=100, subsampling=0)
    assert_allclose(kawara.read_image(tmp_path / "photo.jpg"), np.rot90(stored, -1), atol=4)
    assert_allclose(kawara.read_image(tmp_path / "photo.jpg", size=(10, 10)), np.full((10, 10, 3), (0, 255, 0)), atol=4)


def test_visible_and_amodal_masks_mean_the_same_by_a_node(camera, square):
    scene = Scene()
    group = scene.add(id=7)
    members = [scene.add(square, position=(x, 0, 2), parent=group) for x in (-0.6, -0.2)]
    twins = [scene.add(square, position=(x, 0, 2), id=5) for x in (0.2, 0.6)]
    nodes = [group, *members, *twins]
    amodal = scene.amodal_masks(camera, nodes)
    assert amodal.sum(axis=(1, 2)).tolist() == [200, 100, 100, 100, 100]
    assert_array_equal(scene.render(camera, "nodes").masks(nodes), amodal)

    frame = scene.render(camera, "ids")
    assert_array_equal(frame.masks(nodes[:3]), amodal[:3])
    assert frame.masks([5]).sum() == 200
    with pytest.raises(ValueError, match="add 'nodes' to the outputs"):
        frame.masks(twins)


def test_a_models_vertices_and_triangles_are_in_its_own_frame(square):
    model = Scene()
    model.add(square, pose=np.diag([10, 10, 10, 1]), position=(0, 0, 3))
    node = Scene().add(model, position=(5, 0, 0))
    expected = square.vertices * 10 + (0, 0, 3)
    assert_allclose(node.vertices, expected, atol=1e-6)
    node.vertices = expected * 2
    assert_allclose(node.bounds, [(3, -2, 6), (7, 2, 6)], atol=1e-5)

    model.add(square)
    vertices, faces = Scene().add(model, position=(5, 0, 0)).triangles()
    assert_allclose(vertices[faces], np.vstack([expected[square.faces], square.vertices[square.faces]]), atol=1e-6)


def test_a_misplaced_option_or_a_path_for_an_image_is_an_error(camera, tmp_path):
    with pytest.raises(AttributeError):
        Scene().background = "red"
    for path in ("kitchen.jpg", tmp_path / "kitchen.jpg"):
        with pytest.raises(TypeError, match="read_image"):
            Scene().render(camera, background=path)
        with pytest.raises(TypeError, match="read_image"):
            Material(texture=path)
    assert Scene().render(camera, background="rgb(100% 0.0% 0%)").rgb[0, 0].tolist() == [255, 0, 0]
