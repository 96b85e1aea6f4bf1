"""The examples, and the code in the documentation."""

import doctest
import inspect
import json
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import kawara


def test_the_bop_dataset_agrees_with_its_own_labels(python, root, tmp_path):
    python(root / "examples/python/bop_dataset.py", "out", "--scenes", 1, "--images", 2, "--size", 160, 120)
    folder = tmp_path / "out/train/000000"
    cameras, poses, infos = (
        json.loads((folder / f"scene_{name}.json").read_text()) for name in ("camera", "gt", "gt_info")
    )
    models = json.loads((tmp_path / "out/models/models_info.json").read_text())
    assert models["1"]["diameter"] == pytest.approx(np.linalg.norm([120, 80, 50]))
    assert len(poses) == 2 and min(info["visib_fract"] for image in infos.values() for info in image) < 0.9

    # Draw each object again from the files alone, in millimeters.
    for image, instances in poses.items():
        assert Image.open(folder / f"rgb/{int(image):06}.png").mode == "RGB"
        depth = np.array(Image.open(folder / f"depth/{int(image):06}.png"))
        for instance, (pose, info) in enumerate(zip(instances, infos[image], strict=True)):
            K, R = np.reshape(cameras[image]["cam_K"], (3, 3)), np.reshape(pose["cam_R_m2c"], (3, 3))
            model = kawara.load(tmp_path / f"out/models/obj_{pose['obj_id']:06}.ply")
            alone = model.render(kawara.Camera.opencv(K, R, pose["cam_t_m2c"], size=(160, 120)), "depth").depth
            name = f"{int(image):06}_{instance:06}.png"
            mask, visible = (np.array(Image.open(folder / kind / name)) > 0 for kind in ("mask", "mask_visib"))
            assert np.count_nonzero(mask != (alone > 0)) <= 1
            assert not (visible & ~mask).any() and visible.sum() == info["px_count_visib"]
            assert_allclose(depth[visible & (alone > 0)], alone[visible & (alone > 0)], atol=0.6)
            assert_array_equal(info["bbox_visib"], kawara.bounding_boxes(visible))


def test_pose_refinement_converges(python, root):
    output = python(root / "examples/python/refine_pose.py")
    (first_degrees, first_mm), (degrees, mm) = np.array(re.findall(r"([\d.]+) degrees, ([\d.]+) mm", output), float)
    assert first_degrees > 3 and first_mm > 5
    assert degrees < 0.3 and mm < 0.5


def test_the_wrist_camera_locates_the_cube(python, root, tmp_path):
    output = python(root / "examples/python/wrist_camera.py", "out", "--steps", 3)
    assert_allclose(np.array(re.findall(r"x = (\S+), y = (\S+),", output), float), [(0.42, 0.06)] * 3, atol=0.002)
    assert Image.open(tmp_path / "out/002.png").size == (640, 240)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/python-datasets.md"])
def test_the_code_in_a_page_runs(python, root, tmp_path, page):
    """A page's blocks run in order as one script, with the project's own models under the names that they use."""
    blocks = re.findall(r"^```python\n(.*?)^```", (root / page).read_text(), re.DOTALL | re.MULTILINE)
    assert blocks
    (tmp_path / "arm.urdf").write_bytes((root / "examples/python/arm.urdf").read_bytes())
    (tmp_path / "duck.obj").write_text("v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
    Image.new("RGB", (50, 40), "gray").save(tmp_path / "kitchen.jpg")
    (tmp_path / "page.py").write_text("\n".join(blocks))
    python("-W", "error::UserWarning", "page.py")


def test_the_docstring_example():
    assert doctest.testmod(kawara) == (0, 6)


def test_everything_public_has_a_docstring():
    items = {name: getattr(kawara, name) for name in kawara.__all__ if name != "__version__"}
    for name, item in list(items.items()):
        members = vars(item).items() if inspect.isclass(item) else []
        public = [key for key, member in members if key[0] != "_" and hasattr(member, "__get__")]
        items |= {f"{name}.{key}": getattr(item, key) for key in public}
    assert len(items) > 60
    assert [name for name, item in items.items() if not item.__doc__] == []
